#include "turns/turns.h"

#include <string.h>

#include "live/ork.h"
#include "verdict/judge.h"

enum { CHECK_ORDER_KEY = 0x636865636b, REVIEW_GROWTH = 16 };

typedef struct {
    GArray *trials;    // guint: indices in the study
    guint next_review; // when there are this many; each review reads them all
    char *failure;     // of a sliced trial, or NULL
    int unchecked;     // the first arm that the last review wanted a check of, or NONE
} CaseInTurns;

typedef struct {
    Policy policy;
    guint64 seed;
    PolicyMaker make;
    Policy *blocks;
    guint plain_cases;  // when `blocks` began to read the study
    CaseInTurns *cases; // NULL until the study is known
    guint case_count, trials_read;
    gboolean checked; // the latest trial was a check
    guint *baselines;
    Event event; // the last one asked for
    char *reason;
    guint8 *wanted; // for a check that serves many cases
} TurnsPolicy;

static void catch_up(TurnsPolicy *self, const Study *study)
{
    const Design *design = study->design;
    if (!self->cases) {
        self->case_count = design->cases->len;
        self->cases = g_new0(CaseInTurns, self->case_count);
        for (guint c = 0; c < self->case_count; c++)
            self->cases[c].trials = g_array_new(FALSE, FALSE, sizeof(guint));
        self->baselines = design_baselines(design);
    }
    for (; self->trials_read < study->trials->len; self->trials_read++) {
        const Trial *trial = study_trial(study, self->trials_read);
        CaseInTurns *its_case = &self->cases[trial->case_index];
        self->checked = trial->kind == KIND_CHECK;
        g_array_append_val(its_case->trials, self->trials_read);
        if (trial->took_turns && trial->status && !its_case->failure)
            its_case->failure = g_strdup_printf(
                "'%s' failed when it took turns (%s); its copies may share a file or a port",
                design_arm(design, trial->arm)->name, study_status(study, self->trials_read));
    }
    // A policy's study may only grow, and trials that it had counted are now set aside.
    guint plain_cases = 0;
    for (guint c = 0; c < self->case_count; c++)
        plain_cases += !design_takes_turns(design, c);
    if (plain_cases != self->plain_cases) {
        policy_free(self->blocks);
        self->blocks = self->make(self->seed, TRUE);
        self->plain_cases = plain_cases;
    }
}

// Cases that stop together must start again together.
static gboolean fall_back(TurnsPolicy *self, const Design *design, guint case_index,
                          char *stolen_reason, Block *block)
{
    g_free(self->reason);
    self->reason = stolen_reason;
    gboolean all = design->fit.metric != NONE;
    self->event = (Event){EVENT_FALL_BACK, .case_index = all ? NONE : (int)case_index,
                          .reason = self->reason};
    g_array_set_size(block->slots, 0);
    block->event = &self->event;
    return TRUE;
}

// Where a process serves many cases, one block checks every case that waits for a check of this
// arm.
static gboolean check(TurnsPolicy *self, const Design *design, guint case_index, Block *block)
{
    int arm = self->cases[case_index].unchecked;
    guint order[] = {self->baselines[arm], arm}, arms = design->arms->len;
    Rng rng = rng_keyed(self->seed, CHECK_ORDER_KEY, self->trials_read);
    rng_shuffle(&rng, order, G_N_ELEMENTS(order));
    *block = (Block){.case_index = case_index, .slots = g_array_set_size(block->slots, 0)};
    for (guint i = 0; i < G_N_ELEMENTS(order); i++)
        slots_add(block->slots, order[i], KIND_CHECK);
    if (!self->policy.serves_many_cases)
        return TRUE;
    g_free(self->wanted);
    block->wanted = self->wanted = g_new0(guint8, (gsize)self->case_count * arms);
    for (gsize c = 0; c < self->case_count; c++)
        if (self->cases[c].unchecked == arm)
            self->wanted[c * arms + order[0]] = self->wanted[c * arms + order[1]] = TRUE;
    return TRUE;
}

// Returns the case's fault, or NULL.
static char *review_case(TurnsPolicy *self, const Study *study, CaseInTurns *its_case,
                         gboolean final)
{
    guint count = its_case->trials->len;
    if (!final && count < its_case->next_review)
        return NULL;
    for (guint arm = 0; arm < study->design->arms->len; arm++) {
        if (self->baselines[arm] == arm)
            continue;
        TurnsReview found = turns_review(study, its_case->trials, arm, self->baselines[arm], final);
        if (found.fault)
            return found.fault;
        if (found.wants_check && its_case->unchecked == NONE)
            its_case->unchecked = (int)arm;
    }
    if (its_case->unchecked == NONE)
        its_case->next_review = count + count / REVIEW_GROWTH;
    return NULL;
}

static gboolean is_in_block(const Block *block, guint case_index, guint arms)
{
    return block->wanted ? memchr(block->wanted + (gsize)case_index * arms, TRUE, arms) != NULL
                         : case_index == block->case_index;
}

// Reviews the block's cases, or when `final` all of them. Returns whether it has put a check or a
// fall-back in the block's place.
static gboolean review(TurnsPolicy *self, const Study *study, gboolean final, Block *block)
{
    const Design *design = study->design;
    int due = NONE;
    for (guint c = 0; c < self->case_count; c++) {
        CaseInTurns *its_case = &self->cases[c];
        its_case->unchecked = NONE;
        if (!design_takes_turns(design, c) || (due != NONE && !self->policy.serves_many_cases) ||
            (!final && !is_in_block(block, c, design->arms->len)))
            continue;
        char *fault = review_case(self, study, its_case, final);
        if (fault)
            return fall_back(self, design, c, fault, block);
        if (due == NONE && its_case->unchecked != NONE)
            due = (int)c;
    }
    return due != NONE && check(self, design, due, block);
}

static gboolean confirm_claims(TurnsPolicy *self, const Study *study, Block *block)
{
    g_autoptr(Results) results = study->design->claims->len ? judge_study(study) : NULL;
    for (guint i = 0; results && i < results->claims->len; i++) {
        const ClaimResult *claim = &g_array_index(results->claims, ClaimResult, i);
        if (claim->unconfirmed)
            return fall_back(self, study->design, claim->case_index,
                             g_strdup_printf("the claim '%s' was broken in turns, which only "
                                             "plain blocks can confirm",
                                             claim->claim->text),
                             block);
    }
    return FALSE;
}

static gboolean next(Policy *policy, const Study *study, Block *block)
{
    TurnsPolicy *self = (TurnsPolicy *)policy;
    const Design *design = study->design;
    catch_up(self, study);
    for (guint c = 0; c < self->case_count; c++)
        if (self->cases[c].failure && design_takes_turns(design, c))
            return fall_back(self, design, c, g_strdup(self->cases[c].failure), block);
    // A case's first check shows what it runs on, and comes before its first turns.
    const char *obstacle = self->checked ? ork_study_turn_obstacle(study) : NULL;
    for (guint c = 0; obstacle && c < self->case_count; c++)
        if (design_takes_turns(design, c))
            return fall_back(self, design, c, g_strdup(obstacle), block);
    if (self->blocks->next(self->blocks, study, block)) {
        review(self, study, FALSE, block);
        return TRUE;
    }
    return !study->refusal &&
           (confirm_claims(self, study, block) || review(self, study, TRUE, block));
}

static guint64 trials_left(Policy *policy, const Study *study)
{
    Policy *blocks = ((TurnsPolicy *)policy)->blocks;
    return blocks->trials_left(blocks, study);
}

// Half a check is passed over, and needs no setting aside.
static gboolean ends_whole(Policy *policy, const Study *study, guint first)
{
    Policy *blocks = ((TurnsPolicy *)policy)->blocks;
    return study_trial(study, first)->kind == KIND_CHECK ||
           blocks->ends_whole(blocks, study, first);
}

static void release(Policy *policy)
{
    TurnsPolicy *self = (TurnsPolicy *)policy;
    for (guint c = 0; c < self->case_count; c++) {
        g_array_unref(self->cases[c].trials);
        g_free(self->cases[c].failure);
    }
    policy_free(self->blocks);
    g_free(self->cases);
    g_free(self->baselines);
    g_free(self->reason);
    g_free(self->wanted);
    g_free(self);
}

Policy *turns_policy_new(PolicyMaker make, guint64 seed)
{
    Policy *blocks = make(seed, TRUE);
    TurnsPolicy self = {{.next = next,
                         .trials_left = trials_left,
                         .ends_whole = ends_whole,
                         .free = release,
                         .serves_many_cases = blocks->serves_many_cases,
                         .must_finish = TRUE},
                        .seed = seed,
                        .make = make,
                        .blocks = blocks};
    return g_memdup2(&self, sizeof self);
}
