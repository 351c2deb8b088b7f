// The sets of cases run in passes. The first pass gives each three rounds, so that a run that is
// cut short has something for every case. Each later pass goes further, so that the trials of a
// case lie in a few long stretches, where neighbours can predict each other's noise.
#include "schedule/aba_policy.h"

enum { SECOND_PASS = 12 }; // rounds; each later pass goes twice as far

static guint count_refused(const Design *design)
{
    guint refused = 0;
    for (guint arm = 0; arm < design->arms->len; arm++)
        refused += design_arm(design, arm)->refusal != NULL;
    return refused;
}

static void start(AbaPolicy *self, const Study *study)
{
    const Design *design = study->design;
    self->groups = groups_new(study, self->seed, self->may_look);
    self->groups->in_step = self->policy.serves_many_cases;
    trial_index_update(self->groups->tests->counted);
    gboolean together = design->fit.metric != NONE;
    self->count = together ? 1 : design->cases->len;
    self->sets = g_new(CaseRounds, self->count);
    for (guint i = 0; i < self->count; i++)
        self->sets[i] = rounds_new(self->groups, i, together ? design->cases->len : 1);
    self->spent_s = g_new0(double, self->count);
    self->refused = count_refused(design);
    self->limit = FEWEST_TRIALS;
}

// Plans that left out a refused arm are stale once the refusal is lifted.
static void notice_lifted_refusals(AbaPolicy *self, const Design *design)
{
    if (!self->refused || count_refused(design) >= self->refused)
        return;
    self->refused = count_refused(design);
    for (guint i = 0; i < self->count; i++)
        self->sets[i].planned = FALSE;
    self->limit = FEWEST_TRIALS;
    self->turn = 0;
}

// Claims may need screens after the last block, so they get one more round, which has no blocks.
static guint most_rounds(const AbaPolicy *self)
{
    const TestPlan *tests = self->groups->tests;
    const LookPlan *plan = &tests->looks;
    return plan->count ? plan->blocks[plan->count - 1] + (tests->study->design->claims->len > 0)
                       : 0;
}

static void read_clock(AbaPolicy *self, const Study *study)
{
    for (; self->timed + 1 < study->trials->len; self->timed++) {
        const Trial *trial = study_trial(study, self->timed);
        guint set = self->count > 1 ? trial->case_index : 0;
        double lasted_s = study_budget_taken_s(study, self->timed);
        self->spent_s[set] += lasted_s;
        self->elapsed_s += lasted_s;
    }
}

// The time that each set may use in all: an equal share of what the finished ones left.
// Every set must have had its first pass.
static double allowance_s(AbaPolicy *self, const Design *design)
{
    double left_s = design->time_budget_s;
    guint open = 0;
    for (guint i = 0; i < self->count; i++) {
        if (rounds_advance(&self->sets[i], self->groups, most_rounds(self)))
            open++;
        else
            left_s -= self->spent_s[i];
    }
    return left_s / MAX(open, 1);
}

gboolean aba_policy_must_go_on(const AbaPolicy *self, const CaseRounds *set)
{
    return set->next > 0 || set->round < self->groups->tests->looks.blocks[0];
}

static gboolean has_time(const AbaPolicy *self, guint index, double allowed_s, double budget_s)
{
    const CaseRounds *set = &self->sets[index];
    if (aba_policy_must_go_on(self, set))
        return TRUE;
    double round_s = set->screened != NONE ? 0 : self->spent_s[index] / set->round;
    return self->spent_s[index] + round_s <= allowed_s && self->elapsed_s + round_s <= budget_s;
}

// With no number of trials given, questions that are still open go on for a while.
static gboolean may_go_on(const AbaPolicy *self, const Design *design, const CaseRounds *set)
{
    return set->next > 0 || set->screened != NONE || set->round < design->max_blocks ||
           !design->open_ended || self->elapsed_s < design_open_time_s(design);
}

// The set that runs the next block, or NULL when the run is over.
static CaseRounds *choose(AbaPolicy *self, const Design *design)
{
    gboolean timed = !isnan(design->time_budget_s);
    double allowed_s = NAN;
    // A set that ran out of time gets more when another finishes, so the passes start over.
    if (timed && self->limit > FEWEST_TRIALS) {
        self->limit = SECOND_PASS;
        self->turn = 0;
    }
    for (guint most = most_rounds(self);; self->turn = 0) {
        if (timed && self->limit > FEWEST_TRIALS && isnan(allowed_s))
            allowed_s = allowance_s(self, design);
        for (; self->turn < self->count; self->turn++)
            if (rounds_advance(&self->sets[self->turn], self->groups, MIN(self->limit, most)) &&
                may_go_on(self, design, &self->sets[self->turn]) &&
                (!timed || has_time(self, self->turn, allowed_s, design->time_budget_s)))
                return &self->sets[self->turn];
        if (self->limit >= most)
            return NULL;
        self->limit = CLAMP(2 * (guint64)self->limit, SECOND_PASS, G_MAXUINT);
    }
}

gboolean aba_policy_is_open(AbaPolicy *self, CaseRounds *set, const Design *design)
{
    return rounds_advance(set, self->groups, most_rounds(self)) && may_go_on(self, design, set);
}

void aba_policy_catch_up(AbaPolicy *self, const Study *study)
{
    if (!self->groups)
        start(self, study);
    g_assert(self->groups->tests->study == study);
    trial_index_update(self->groups->tests->counted);
    read_clock(self, study);
    notice_lifted_refusals(self, study->design);
}

static gboolean next(Policy *policy, const Study *study, Block *block)
{
    AbaPolicy *self = (AbaPolicy *)policy;
    aba_policy_catch_up(self, study);
    const CaseRounds *set = study->refusal ? NULL : choose(self, study->design);
    if (!set)
        return FALSE;
    BlockPlace place = rounds_next_place(set, self->groups);
    block_lay_out(block, &place, self->groups);
    return TRUE;
}

// The trials up to the most blocks, or as many as the time allows, but at least the first look's.
static guint64 trials_left(Policy *policy, const Study *study)
{
    AbaPolicy *self = (AbaPolicy *)policy;
    if (!self->groups)
        start(self, study);
    guint most = most_rounds(self), least = self->groups->tests->looks.blocks[0];
    guint64 left = 0, owed = 0;
    for (guint i = 0; i < self->count; i++) {
        const CaseRounds *set = &self->sets[i];
        guint end = study->design->max_blocks;
        if (study->design->open_ended && set->round >= end)
            end =
                (guint)MIN(set->round * design_open_time_s(study->design) / self->elapsed_s, most);
        left += (guint64)((end - MIN(set->round, end)) * set->round_trials);
        owed += (guint64)((least - MIN(set->round, least)) * set->round_trials);
    }
    double affordable =
        (study->design->time_budget_s - self->elapsed_s) * self->timed / self->elapsed_s;
    return affordable < (double)left ? MAX((guint64)MAX(affordable, 0), owed) : left;
}

static gboolean ends_whole(G_GNUC_UNUSED Policy *policy, const Study *study,
                           G_GNUC_UNUSED guint first)
{
    TrialIndex *counted = trial_index_new(study);
    trial_index_update(counted);
    gboolean closed = counted->latest_anchor + 1 == study->trials->len;
    trial_index_free(counted);
    return closed;
}

void aba_policy_clear(AbaPolicy *self)
{
    for (guint i = 0; i < self->count; i++)
        rounds_clear(&self->sets[i]);
    g_free(self->sets);
    g_free(self->spent_s);
    groups_free(self->groups);
}

static void release(Policy *policy)
{
    aba_policy_clear((AbaPolicy *)policy);
    g_free(policy);
}

AbaPolicy aba_policy_init(guint64 seed, gboolean may_look)
{
    return (AbaPolicy){
        {.next = next, .trials_left = trials_left, .ends_whole = ends_whole, .free = release},
        .seed = seed,
        .may_look = may_look};
}

Policy *aba_policy_make(guint64 seed, gboolean may_look)
{
    AbaPolicy self = aba_policy_init(seed, may_look);
    return g_memdup2(&self, sizeof self);
}
