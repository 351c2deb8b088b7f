// The method's own blocks for one pair of commits, for as long as the search wants them.
#include "workflow/bisect/bisect.h"

#include "engine/modes.h"

enum { FEWEST_PROBE_BLOCKS = 4 };

typedef struct {
    Policy policy;
    Policy *blocks;
    const LineEvidence *evidence;
    Pair pair;
    BisectTarget target;
    guint asked_at; // the blocks at which the search last said to go on
} PairPolicy;

// The search is asked after every block at first, and later whenever the run has grown by a fifth.
static gboolean is_wanted(PairPolicy *self, const Study *study)
{
    int case_index = design_find(study->design->cases, self->target.case_name);
    if (self->pair.purpose == PAIR_ENDS || case_index == NONE)
        return TRUE;
    TrialIndex *counted = trial_index_new(study);
    trial_index_update(counted);
    guint blocks = trial_index_arm(counted, case_index, 1)->count;
    gboolean due = blocks >= FEWEST_PROBE_BLOCKS && blocks > self->asked_at + self->asked_at / 5;
    gboolean wanted = !due || bisect_still_wants(self->evidence,
                                                 pair_estimate(counted, self->pair, self->target));
    trial_index_free(counted);
    if (due && wanted)
        self->asked_at = blocks;
    return wanted;
}

static gboolean next(Policy *policy, const Study *study, Block *block)
{
    PairPolicy *self = (PairPolicy *)policy;
    return is_wanted(self, study) && self->blocks->next(self->blocks, study, block);
}

static guint64 trials_left(Policy *policy, const Study *study)
{
    Policy *blocks = ((PairPolicy *)policy)->blocks;
    return blocks->trials_left(blocks, study);
}

static gboolean ends_whole(Policy *policy, const Study *study, guint first)
{
    Policy *blocks = ((PairPolicy *)policy)->blocks;
    return blocks->ends_whole(blocks, study, first);
}

static void release(Policy *policy)
{
    policy_free(((PairPolicy *)policy)->blocks);
    g_free(policy);
}

Policy *pair_policy_new(const Design *design, const LineEvidence *evidence, Pair pair,
                        BisectTarget target, guint64 seed)
{
    Policy *blocks = modes_policy_new(design, seed, pair.purpose != PAIR_PROBE);
    PairPolicy self = {.policy = {.next = next,
                                  .trials_left = trials_left,
                                  .ends_whole = ends_whole,
                                  .free = release,
                                  .serves_many_cases = blocks->serves_many_cases,
                                  .must_finish = blocks->must_finish && pair.purpose != PAIR_PROBE},
                       .blocks = blocks,
                       .evidence = evidence,
                       .pair = pair,
                       .target = target};
    return g_memdup2(&self, sizeof self);
}
