// A whole tuning as one policy. For each case in turn it runs the race, and then the confirmation
// of its leader. Last, it measures the best setting overall in the cases where that did not lead.
#include "workflow/tune/tune.h"

#include <math.h>

#include "base/rng.h"
#include "method/method.h"
#include "report/experiment/experiment.h"
#include "schedule/aba_policy.h"
#include "verdict/judge.h"

typedef struct {
    Study *study;
    Policy *policy;
    Results *results; // once it is finished
    guint blocks;
    guint follows; // the index, in the whole study, of the trial that would continue this part
    double began_s;
} Part;

// One challenger against the default, in fresh blocks that are run and judged as any experiment of
// two arms is.
typedef struct {
    ConfirmationRules rules;
    Part parts[CONFIRMATION_PARTS];
    ConfirmationPart current;
    GArray *slots;  // the current part's next block
    PastBlock read; // the latest of the whole study
} Confirmation;

// Asks the current part for a block, and moves on when it has none.
static void advance(Confirmation *confirmation)
{
    for (; confirmation->current < CONFIRMATION_PARTS; confirmation->current++) {
        Part *part = &confirmation->parts[confirmation->current];
        Block block = {.slots = g_array_set_size(confirmation->slots, 0)};
        if (!confirmation_is_hopeless(part->study, part->blocks) &&
            part->policy->next(part->policy, part->study, &block))
            return;
        part->results = judge_study(part->study);
    }
}

static void confirmation_free(Confirmation *confirmation)
{
    if (!confirmation)
        return;
    for (ConfirmationPart p = 0; p < CONFIRMATION_PARTS; p++) {
        g_clear_pointer(&confirmation->parts[p].results, results_free);
        policy_free(confirmation->parts[p].policy);
        study_free(confirmation->parts[p].study);
    }
    g_array_unref(confirmation->slots);
    g_free(confirmation);
}

// Takes `old`, or NULL, and gives it back if it has the same challenger and purpose.
static Confirmation *confirmation_for(Confirmation *old, const Design *design,
                                      ConfirmationRules rules)
{
    if (old && old->rules.challenger == rules.challenger && old->rules.confirms == rules.confirms)
        return old;
    confirmation_free(old);
    Confirmation *confirmation = g_new0(Confirmation, 1);
    confirmation->rules = rules;
    confirmation->slots = g_array_new(FALSE, FALSE, sizeof(Slot));
    confirmation->current = rules.confirms ? CONFIRMATION_VERDICT : CONFIRMATION_MEASUREMENT;
    Rng seeds = rng_keyed(rules.seed, G_MAXUINT64 - rules.case_index, rules.challenger);
    for (ConfirmationPart p = 0; p < CONFIRMATION_PARTS; p++) {
        guint64 seed = rng_next(&seeds);
        confirmation->parts[p].study = study_new(confirmation_design(design, &rules, p));
        confirmation->parts[p].policy =
            p == CONFIRMATION_VERDICT ? aba_policy_new(seed) : aba_policy_new_fixed(seed);
    }
    advance(confirmation);
    return confirmation;
}

static void take_block(Part *part, const Study *study, guint first, guint end)
{
    if (part->blocks++ == 0) {
        part->began_s = study_trial(study, first)->start_s;
        part->follows = first;
    }
    for (guint i = first; i < end; i++) {
        const Trial *source = study_trial(study, i);
        Trial trial = {.start_s = source->start_s - part->began_s,
                       .block = part->blocks,
                       .arm = source->arm != 0,
                       .kind = source->kind,
                       .after_gap = source->after_gap || i != part->follows};
        study_add(part->study, trial, NULL,
                  &g_array_index(study->values, double, (gsize)i * study->design->metrics->len));
        part->follows = i + 1;
    }
}

// The method may reuse the baseline trial that ended its last block. If other trials have run
// since, a warm-up is added to the part's study, which tells the method not to.
static void show_interruption(Confirmation *confirmation)
{
    Part *part = &confirmation->parts[confirmation->current];
    guint count = part->study->trials->len, metrics = part->study->design->metrics->len;
    if (!search_rules(part->study->design)->shares_baselines || !count ||
        part->follows == confirmation->read.end ||
        study_trial(part->study, count - 1)->kind == KIND_WARMUP)
        return;
    g_autofree double *values = g_new(double, metrics);
    for (guint m = 0; m < metrics; m++)
        values[m] = NAN;
    Trial other = {.start_s = study_trial(part->study, count - 1)->start_s, .kind = KIND_WARMUP};
    study_add(part->study, other, NULL, values);
    advance(confirmation);
}

// Takes in the blocks that the study has gained.
static void confirmation_update(Confirmation *confirmation, const Study *study)
{
    PastBlock *block = &confirmation->read;
    while (confirmation->current < CONFIRMATION_PARTS &&
           history_next(study, study->trials->len, block)) {
        if (study_trial(study, block->first)->case_index != confirmation->rules.case_index ||
            block->challenger != confirmation->rules.challenger)
            continue;
        take_block(&confirmation->parts[confirmation->current], study, block->first, block->end);
        advance(confirmation);
    }
    if (confirmation->current < CONFIRMATION_PARTS)
        show_interruption(confirmation);
}

// NULL while the part is unfinished.
static const Comparison *confirmation_outcome(const Confirmation *confirmation,
                                              ConfirmationPart part)
{
    const Results *results = confirmation->parts[part].results;
    return results ? &g_array_index(results->comparisons, Comparison, 0) : NULL;
}

static void confirmation_next(const Confirmation *confirmation, GArray *slots)
{
    for (guint i = 0; i < confirmation->slots->len; i++) {
        Slot slot = g_array_index(confirmation->slots, Slot, i);
        slot.arm = slot.arm ? confirmation->rules.challenger : 0;
        g_array_append_val(slots, slot);
    }
}

// If nothing stops early. NULL is a confirmation that has yet to begin.
static guint64 confirmation_trials_left(const Confirmation *confirmation, const Design *design)
{
    double blocks = 0;
    for (guint p = confirmation ? confirmation->current : 0; p < CONFIRMATION_PARTS; p++)
        blocks += (double)confirmation_blocks(design, p) -
                  (confirmation ? confirmation->parts[p].blocks : 0);
    return (guint64)(MAX(blocks, 0) * (1 + method_for(design)->baseline_trials(design)));
}

// Of a case's part of the time budget. The rest is left for the measurement.
static const double RACE_SHARE = 0.5, CONFIRMATION_SHARE = 0.3;
enum { USUAL_RACE_TRIALS = 4 }; // per candidate, for the progress line

// What is remembered of a case between blocks, only to save working it out again.
typedef struct {
    Standings *standings;
    Confirmation *confirmation;
    GArray *heat; // Slot: the next one; empty when the race is over
} CaseState;

typedef struct {
    Policy policy;
    TuneOutcome search; // its standings are borrowed from `cases` or from the plan
    const TunePlan *plan;
    guint64 seed;
    CaseState *cases;
    guint resumed_at;
    guint read, excluded; // the trials that the states have taken in, and count_excluded of them
} Searcher;

static double case_time_s(const Searcher *self, const Design *design)
{
    guint searched = 0;
    for (guint c = 0; c < self->plan->cases; c++)
        searched += !self->plan->cached->pdata[c];
    return design->time_budget_s / searched;
}

static Confirmation *confirmation_of(Searcher *self, const Study *study, guint case_index,
                                     guint challenger)
{
    CaseState *state = &self->cases[case_index];
    ConfirmationRules rules = {self->seed, case_index, challenger,
                               challenger == state->standings->leader,
                               CONFIRMATION_SHARE * case_time_s(self, study->design)};
    state->confirmation = confirmation_for(state->confirmation, study->design, rules);
    confirmation_update(state->confirmation, study);
    return state->confirmation;
}

static void settle(Standings *standings, const Confirmation *confirmation, const Design *design)
{
    const Comparison *confirmed = confirmation_outcome(confirmation, CONFIRMATION_VERDICT);
    const Comparison *measured = confirmation_outcome(confirmation, CONFIRMATION_MEASUREMENT);
    if (!confirmed)
        return;
    standings->verdict = confirmed->finding.verdict;
    standings->default_value = standings->winner_value = confirmed->baseline_value;
    gboolean overturned = standings->verdict == VERDICT_BETTER && measured &&
                          measurement_overturns(&measured->finding, design);
    g_ptr_array_unref(standings->notes);
    standings->notes = notes_text((overturned ? measured : confirmed)->finding.notes);
    standings->finished = standings->verdict != VERDICT_BETTER || measured;
    if (standings->verdict != VERDICT_BETTER || !measured)
        return;
    if (overturned) {
        standings->verdict = measured->finding.verdict;
        g_ptr_array_add(standings->notes,
                        g_strdup("The leader was confirmed, but further blocks overturned that."));
        return;
    }
    standings->winner = standings->leader;
    standings->default_value = measured->baseline_value;
    standings->winner_value = measured->arm_value;
    standings->candidates[standings->winner].change = measured->finding.change;
}

static void take_other_metrics(Standings *standings, const Confirmation *confirmation,
                               const Design *design, guint tuned)
{
    const Results *results = confirmation->parts[CONFIRMATION_MEASUREMENT].results;
    for (guint m = 0; m < design->metrics->len; m++) {
        const Summary *usual = results_summary(results, 0, 0, (int)m),
                      *won = results_summary(results, 0, 1, (int)m);
        if (m != tuned && usual && won && isfinite(usual->median + won->median))
            g_array_append_vals(standings->others, &(OtherMetric){m, usual->median, won->median},
                                1);
    }
}

static RaceRules race_rules(const Searcher *self, const Design *design, guint case_index)
{
    return (RaceRules){self->plan, self->seed, case_index, RACE_SHARE * case_time_s(self, design)};
}

static void read_case(Searcher *self, const Study *study, guint case_index)
{
    CaseState *state = &self->cases[case_index];
    standings_free(state->standings);
    Standings *standings = history_standings(study, study->trials->len, self->plan, case_index);
    self->search.cases[case_index] = state->standings = standings;

    race_step(race_rules(self, study->design, case_index), study, study->trials->len, standings,
              g_array_set_size(state->heat, 0));
    if (state->heat->len || standings->candidates[0].state != CANDIDATE_RACED)
        return;
    // With no rival there is no race, and the default's last trial is all that is known of it.
    for (guint i = study->trials->len; isnan(standings->candidates[0].value) && i-- > 0;)
        if (study_trial(study, i)->case_index == case_index && study_trial(study, i)->arm == 0)
            standings->candidates[0].value = study_value(study, i, self->plan->metric);
    standings->default_value = standings->winner_value = standings->candidates[0].value;
    if (standings->leader)
        settle(standings, confirmation_of(self, study, case_index, standings->leader),
               study->design);
    else
        standings->finished = TRUE;
    if (standings->winner)
        take_other_metrics(standings, state->confirmation, study->design, self->plan->metric);
}

// An event can set a block aside or refuse an arm after its trials were read. This sum then
// changes.
static guint count_excluded(const Study *study, guint trials)
{
    guint count = 0;
    for (guint i = 0; i < trials; i++)
        count += study_trial(study, i)->set_aside;
    for (guint arm = 0; arm < study->design->arms->len; arm++)
        count += design_arm(study->design, arm)->refusal ? arm + 1 : 0;
    return count;
}

static void forget(Searcher *self)
{
    self->read = 0;
    for (guint c = 0; c < self->plan->cases; c++) {
        g_clear_pointer(&self->cases[c].standings, standings_free);
        g_clear_pointer(&self->cases[c].confirmation, confirmation_free);
    }
}

static void read_study(Searcher *self, const Study *study)
{
    if (self->excluded != count_excluded(study, self->read))
        forget(self);
    g_autofree gboolean *changed = g_new0(gboolean, self->plan->cases);
    for (; self->read < study->trials->len; self->read++)
        changed[study_trial(study, self->read)->case_index] = TRUE;
    self->excluded = count_excluded(study, self->read);
    self->search.failed_case = NONE;
    for (guint c = self->plan->cases; c-- > 0;) {
        if (self->plan->cached->pdata[c])
            self->search.cases[c] = self->plan->cached->pdata[c];
        else if (changed[c] || !self->cases[c].standings)
            read_case(self, study, c);
        if (self->search.cases[c]->candidates[0].state == CANDIDATE_DISQUALIFIED)
            self->search.failed_case = (int)c;
    }
}

// Measures the best setting overall in each case that was searched now.
static gboolean next_for_overall(Searcher *self, const Study *study, Block *block)
{
    guint best = overall_candidate(study->design, self->plan, self->search.cases);
    for (guint c = 0; c < self->plan->cases; c++) {
        guint arm = self->search.cases[c]->candidates[best].same_as;
        if (self->search.cases[c]->cached || arm == 0)
            continue;
        Confirmation *confirmation = confirmation_of(self, study, c, arm);
        const Comparison *measured = confirmation_outcome(confirmation, CONFIRMATION_MEASUREMENT);
        if (!measured) {
            block->case_index = c;
            confirmation_next(confirmation, block->slots);
            return TRUE;
        }
        self->search.cases[c]->candidates[arm].change = measured->finding.change;
    }
    return FALSE;
}

static gboolean next_counted(Searcher *self, const Study *study, Block *block)
{
    for (guint c = 0; c < self->plan->cases; c++) {
        if (self->search.cases[c]->finished)
            continue;
        const CaseState *state = &self->cases[c];
        block->case_index = c;
        if (state->heat->len)
            g_array_append_vals(block->slots, state->heat->data, state->heat->len);
        else if (state->standings->leader)
            confirmation_next(confirmation_of(self, study, c, state->standings->leader),
                              block->slots);
        return TRUE;
    }
    return next_for_overall(self, study, block);
}

// A trial of the default alone. If that fails the search is over, so the loop may report it in
// full.
static gboolean run_default(Searcher *self, guint case_index, Block *block)
{
    self->policy.survives_failure = FALSE;
    block->case_index = case_index;
    g_array_set_size(block->slots, 0);
    g_array_append_vals(block->slots, &(Slot){0, KIND_WARMUP}, 1);
    return TRUE;
}

static gboolean next(Policy *policy, const Study *study, Block *block)
{
    Searcher *self = (Searcher *)policy;
    guint count = study->trials->len;
    gboolean resuming = count == self->resumed_at;
    policy->survives_failure = TRUE;
    read_study(self, study);

    // A default that failed gets another try after a resume: the machine may have been rebooted.
    if (self->search.failed_case != NONE)
        return resuming && !design_arm(study->design, 0)->refusal &&
               status_classify(
                   self->search.cases[self->search.failed_case]->candidates[0].reason) !=
                   STATUS_ASSERT &&
               run_default(self, self->search.failed_case, block);
    // After a crash or a hang, make sure of the machine before another candidate takes the blame.
    if (count && status_classify(study_status(study, count - 1)) == STATUS_FAILED)
        return run_default(self, study_trial(study, count - 1)->case_index, block);
    if (!next_counted(self, study, block))
        return FALSE;
    if (resuming || self->search.cases[block->case_index]->candidates[0].state == CANDIDATE_UNTRIED)
        run_default(self, block->case_index, block);
    return TRUE;
}

static guint64 trials_left(Policy *policy, const Study *study)
{
    const Searcher *self = (Searcher *)policy;
    guint64 left = 0, race = (guint64)USUAL_RACE_TRIALS * self->plan->arms;
    for (guint c = 0; c < self->plan->cases; c++) {
        const CaseState *state = &self->cases[c];
        if (state->heat->len)
            left += race - MIN(race, state->standings->trials);
        if (state->standings && !state->standings->finished)
            left += confirmation_trials_left(state->confirmation, study->design);
    }
    return left;
}

static gboolean ends_whole(Policy *policy, const Study *study, guint first)
{
    const Searcher *self = (Searcher *)policy;
    const Trial *opening = study_trial(study, first);
    PastBlock last = {0};
    while (history_next(study, study->trials->len, &last))
        continue;
    if (!last.is_heat)
        return last.challenger != 0;
    // The race chose its entrants before they were warmed up.
    guint before = first;
    while (before > 0 && study_trial(study, before - 1)->kind == KIND_WARMUP)
        before--;
    g_autoptr(Standings) standings =
        history_standings(study, before, self->plan, opening->case_index);
    g_autoptr(GArray) slots = g_array_new(FALSE, FALSE, sizeof(Slot));
    race_step(race_rules(self, study->design, opening->case_index), study, before, standings,
              slots);
    return slots->len <= study->trials->len - first;
}

static void release(Policy *policy)
{
    Searcher *self = (Searcher *)policy;
    forget(self);
    for (guint c = 0; c < self->plan->cases; c++)
        g_array_unref(self->cases[c].heat);
    g_free(self->cases);
    g_free(self->search.cases);
    g_free(self);
}

Policy *tune_policy_new(const TunePlan *plan, guint64 seed, guint resumed_at)
{
    Searcher self = {{next, trials_left, ends_whole, release, .survives_failure = TRUE},
                     {.cases = g_new0(Standings *, plan->cases)},
                     plan,
                     seed,
                     g_new0(CaseState, plan->cases),
                     .resumed_at = resumed_at};
    for (guint c = 0; c < plan->cases; c++)
        self.cases[c].heat = g_array_new(FALSE, FALSE, sizeof(Slot));
    return g_memdup2(&self, sizeof self);
}

const TuneOutcome *tune_policy_outcome(Policy *policy, const Study *study)
{
    Searcher *self = (Searcher *)policy;
    TuneOutcome *outcome = &self->search;
    g_autoptr(GArray) slots = g_array_new(FALSE, FALSE, sizeof(Slot));
    read_study(self, study);
    outcome->finished =
        outcome->failed_case == NONE && !next_counted(self, study, &(Block){.slots = slots});
    if (outcome->finished)
        outcome->overall = overall_judge(study->design, self->plan, outcome->cases);
    return outcome;
}
