#include "workflow/bisect/pair.h"

#include "engine/modes.h"
#include "method/method.h"
#include "verdict/judge.h"
#include "workflow/bisect/search.h"

enum {
    FEWEST_PROBE_BLOCKS = 4,
    FEWEST_CONFIRMING_BLOCKS = 6,
    MOST_ALIASED_BLOCKS = 32,
    // Where no `trials` is given. A build is wasted if its run gives up early.
    MOST_DECIDING_BLOCKS = 150,
};

// Unless a precision is given, a confirmation goes on until it knows its step to this share of
// itself, and a large step to ten percent.
static const double STEP_PRECISION = 0.75, COARSEST = 0.1;

void pair_set_rules(Design *design, Pair pair, guint refuted)
{
    guint most = MAX(MOST_DECIDING_BLOCKS, design->min_blocks);
    if (design->open_ended || (!isnan(design->time_budget_s) && design->max_blocks > most))
        design->max_blocks = most;
    design->open_ended = FALSE;
    design->time_budget_s = NAN; // that is the whole search's
    if (pair.purpose == PAIR_PROBE) {
        design->min_blocks = FEWEST_TRIALS;
        design->max_blocks = MOST_PROBE_BLOCKS;
    }
    design->planned_blocks = design->max_blocks;
    if (pair.purpose != PAIR_CONFIRM) {
        // No interval is narrow enough to end a probe; the search does that.
        design->precision = pair.purpose == PAIR_PROBE ? 1e-9 : INFINITY;
        return;
    }
    // A confirmation counts in one direction only, so the k-th that could name an innocent commit
    // errs with chance alpha / (k (k + 1)). Those add up to alpha.
    design->confidence = 1 - (1 - design->confidence) * 2 / ((refuted + 1) * (refuted + 2));
    design->min_blocks = CLAMP(FEWEST_CONFIRMING_BLOCKS, design->min_blocks, design->max_blocks);
    if (isnan(design->precision))
        design->precision =
            MAX(design->margin, MIN(STEP_PRECISION * fabs(expm1(pair.expected)), COARSEST));
}

// The method's estimate from all the blocks so far, with no regard to its planned looks.
static PairResult estimate_shift(const TrialIndex *counted, Pair pair, BisectTarget target)
{
    const Design *design = counted->study->design;
    PairResult result = {pair, .shift = {NAN, NAN, 0}, .change = {NAN, NAN, NAN}};
    int case_index = design_find(design->cases, target.case_name);
    int metric = design_find(design->metrics, target.metric);
    if (case_index == NONE || metric == NONE)
        return result;
    result.blocks = trial_index_arm(counted, case_index, 1)->count;
    if (result.blocks < FEWEST_TRIALS)
        return result;
    Contrast contrast = {CONTRAST_COMPARISON, NULL, NONE, 2, (Term[]){{1, 1}, {0, -1}}};
    EstimateCache cache = {0};
    Estimate estimate =
        estimate_make((Selection){counted, case_index, metric, &contrast, .blocks = result.blocks},
                      method_for(design)->refine, &cache);
    if (estimate.of.logs && estimate.count)
        result.shift = estimate.student;
    // The rough error misses a second value that fits as well, which a rhythm can give a short run.
    if (estimate.of.logs && estimate.interval && result.blocks < MOST_ALIASED_BLOCKS) {
        Interval tested = estimate_interval(&estimate, 0.05);
        double reach = MAX(tested.high - tested.value, tested.value - tested.low);
        result.shift.error = MAX(result.shift.error, MIN(reach, 1) / 3);
    }
    if (cache.data)
        cache.free(cache.data);
    return result;
}

PairResult pair_read(const Study *study, Pair pair, BisectTarget target)
{
    const Design *design = study->design;
    TrialIndex *counted = trial_index_new(study);
    trial_index_update(counted);
    PairResult result = estimate_shift(counted, pair, target);
    trial_index_free(counted);
    result.spent = result.blocks >= design->max_blocks;
    if (pair.purpose == PAIR_PROBE)
        return result;
    g_autoptr(Results) results = judge_study(study);
    for (guint i = 0; i < results->comparisons->len; i++) {
        const Finding *finding = &g_array_index(results->comparisons, Comparison, i).finding;
        if (g_str_equal(design_case(design, finding->case_index)->name, target.case_name) &&
            g_str_equal(design_metric(design, finding->metric)->name, target.metric)) {
            result.verdict = finding->verdict;
            result.change = finding->change;
        }
    }
    return result;
}

typedef struct {
    Policy policy;
    Policy *blocks;
    const Chain *chain;
    Pair pair;
    BisectTarget target;
    gint64 deadline_us;
    guint asked_at; // the blocks at which the search last said to go on
} PairPolicy;

// The search is asked at every block at first, and later at every fifth part more.
static gboolean is_wanted(PairPolicy *self, const Study *study)
{
    int case_index = design_find(study->design->cases, self->target.case_name);
    if (self->pair.purpose == PAIR_ENDS || case_index == NONE)
        return TRUE;
    TrialIndex *counted = trial_index_new(study);
    trial_index_update(counted);
    guint blocks = trial_index_arm(counted, case_index, 1)->count;
    gboolean due = blocks >= FEWEST_PROBE_BLOCKS && blocks > self->asked_at + self->asked_at / 5;
    gboolean wanted =
        !due || bisect_still_wants(self->chain, estimate_shift(counted, self->pair, self->target));
    trial_index_free(counted);
    if (due && wanted)
        self->asked_at = blocks;
    return wanted;
}

static gboolean next(Policy *policy, const Study *study, Block *block)
{
    PairPolicy *self = (PairPolicy *)policy;
    gboolean may_stop = self->pair.purpose == PAIR_PROBE || !self->blocks->must_finish;
    if (may_stop && study->trials->len && g_get_monotonic_time() > self->deadline_us)
        return FALSE;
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

Policy *pair_policy_new(const Design *design, const Chain *chain, Pair pair, BisectTarget target,
                        guint64 seed, gint64 deadline_us)
{
    Policy *blocks = modes_policy_new(design, seed, pair.purpose != PAIR_PROBE);
    PairPolicy self = {.policy = {.next = next,
                                  .trials_left = trials_left,
                                  .ends_whole = ends_whole,
                                  .free = release,
                                  .serves_many_cases = blocks->serves_many_cases},
                       .blocks = blocks,
                       .chain = chain,
                       .pair = pair,
                       .target = target,
                       .deadline_us = deadline_us};
    return g_memdup2(&self, sizeof self);
}
