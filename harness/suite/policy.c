// A suite's cases share their processes, and so their blocks and their time.
#include "suite/suite.h"

#include <math.h>
#include <string.h>

#include "schedule/aba_policy.h"

typedef struct {
    AbaPolicy base;
    double *began_s; // by case: the elapsed time from which its budget counts
    double elapsed_s;
    guint timed; // the trials whose time has been counted
    guint8 *wanted;
    Event event; // the last one asked for
} SuitePolicy;

// A case that starts again in plain blocks has its whole budget from the first of those.
static void read_clock(SuitePolicy *self, const Study *study)
{
    for (; self->timed < self->base.timed; self->timed++) {
        const Trial *trial = study_trial(study, self->timed);
        double *began_s = &self->began_s[trial->case_index];
        if (design_case(study->design, trial->case_index)->fell_back &&
            (trial->took_turns || trial->kind == KIND_CHECK))
            *began_s = NAN;
        else if (isnan(*began_s))
            *began_s = self->elapsed_s;
        self->elapsed_s += study_budget_taken_s(study, self->timed);
    }
}

// After their first rounds, whose draws depend on each other, any two rounds are laid out alike.
static gboolean can_run_together(const BlockPlace *one, const BlockPlace *other)
{
    return (one->round == other->round || MIN(one->round, other->round) >= FEWEST_TRIALS) &&
           one->screens == other->screens && one->baseline == other->baseline &&
           one->may_share == other->may_share && one->simultaneous == other->simultaneous;
}

// A screen of the mean runs every benchmark, so it counts for those that will need one later.
static void share_screen_of_mean(SuitePolicy *self, CaseRounds *const *open, guint count,
                                 const BlockPlace *screen)
{
    const TrialIndex *counted = self->base.groups->tests->counted;
    int geomean = design_geomean(screen->design);
    if (geomean == NONE || !self->wanted[(gsize)geomean * counted->arms + screen->baseline])
        return;
    for (guint i = 0; i < count; i++) {
        guint benchmark = open[i]->first_case;
        self->wanted[(gsize)benchmark * counted->arms + screen->baseline] |=
            !trial_index_is_spoiled(counted, benchmark, screen->baseline) &&
            design_takes_turns(screen->design, benchmark) == screen->simultaneous;
    }
}

// Lays out the block of `open[0]`, for it and for all of the others that are due one like it.
static void lay_out_together(SuitePolicy *self, CaseRounds *const *open, guint count, Block *block)
{
    const BaselineGroups *groups = self->base.groups;
    const TrialIndex *counted = groups->tests->counted;
    g_autofree guint8 *any = g_new0(guint8, counted->arms);
    memset(self->wanted, FALSE, (gsize)counted->cases * counted->arms);
    BlockPlace lead = rounds_next_place(open[0], groups);
    gboolean rounds_differ = FALSE;
    for (guint i = 0; i < count; i++) {
        BlockPlace place = rounds_next_place(open[i], groups);
        if (!can_run_together(&place, &lead))
            continue;
        rounds_differ |= place.round != lead.round;
        guint8 *own = self->wanted + (gsize)place.case_index * counted->arms;
        own[place.baseline] = TRUE;
        for (guint a = 0; a < place.arm_count; a++)
            any[place.arms[a]] |= own[place.arms[a]] = place.wanted[place.arms[a]];
    }
    if (lead.screens)
        share_screen_of_mean(self, open, count, &lead);
    // The draws are the suite's, whichever of its benchmarks are left. One that is ahead has had
    // the draw of the lead's round already, and the test needs a new one.
    lead.case_index = 0;
    lead.round = rounds_differ ? G_MAXUINT - counted->study->trials->len : lead.round;
    lead.wanted = any;
    block_lay_out(block, &lead, groups);
    block->wanted = self->wanted;
}

// The mean is of one process's results, so it cannot take turns once one of those may not.
static gboolean mean_must_fall_back(const Design *design)
{
    int geomean = design_geomean(design);
    for (int c = 0; c < geomean && design_takes_turns(design, geomean); c++)
        if (!design_takes_turns(design, c))
            return TRUE;
    return FALSE;
}

// The cases that are furthest behind go first.
static gboolean next(Policy *policy, const Study *study, Block *block)
{
    SuitePolicy *self = (SuitePolicy *)policy;
    const Design *design = study->design;
    aba_policy_catch_up(&self->base, study);
    if (mean_must_fall_back(design)) {
        self->event = (Event){EVENT_FALL_BACK, .case_index = design_geomean(design),
                              .reason = "one of its benchmarks cannot take turns"};
        block->event = &self->event;
        return TRUE;
    }
    if (!self->wanted) {
        self->wanted = g_new(guint8, (gsize)design->cases->len * design->arms->len);
        self->began_s = g_new0(double, design->cases->len);
    }
    read_clock(self, study);
    g_autofree CaseRounds **open = g_new(CaseRounds *, self->base.count);
    guint count = 0;
    for (guint i = 0; i < self->base.count && !study->refusal; i++) {
        CaseRounds *set = &self->base.sets[i];
        if (!aba_policy_is_open(&self->base, set, design) ||
            (self->elapsed_s - self->began_s[i] >= design->time_budget_s &&
             !aba_policy_must_go_on(&self->base, set)))
            continue;
        open[count++] = set;
        if (rounds_rank(set) < rounds_rank(open[0])) {
            open[count - 1] = open[0];
            open[0] = set;
        }
    }
    if (count)
        lay_out_together(self, open, count, block);
    return count > 0;
}

static void release(Policy *policy)
{
    SuitePolicy *self = (SuitePolicy *)policy;
    aba_policy_clear(&self->base);
    g_free(self->began_s);
    g_free(self->wanted);
    g_free(self);
}

Policy *suite_policy_make(guint64 seed, gboolean may_look)
{
    SuitePolicy self = {.base = aba_policy_init(seed, may_look)};
    self.base.policy.next = next;
    self.base.policy.free = release;
    self.base.policy.serves_many_cases = TRUE;
    return g_memdup2(&self, sizeof self);
}
