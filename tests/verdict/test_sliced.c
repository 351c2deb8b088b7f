// The sliced policy and the judge together, on a simulated machine whose faults are planted.
#include <gsl/gsl_cdf.h>
#include <math.h>
#include <string.h>

#include "engine/loop.h"
#include "engine/modes.h"
#include "engine/resume.h"
#include "verdict/judge.h"

enum { WALL, USER, SYSTEM, ASLEEP, RATE };

// What is planted is in the second arm of the first case.
typedef struct {
    double change;     // a fraction
    double distortion; // a further change, when it takes turns
    double wait_s;     // a sleep, which turns hide
    gboolean wait_seen, fails_in_turns;
    gboolean judges_rate; // in place of the time
    guint cases;          // beyond the first
    guint blocks;         // the most, or 0 for enough to show `same`
    const char *claim;
    gboolean suite;  // each process gives a row to every case that is wanted
    double budget_s; // or 0 for none; a trial takes one second of it
} Planted;

typedef struct {
    Executor executor;
    Planted planted;
    Rng rng;
    double speed; // of the machine during the sliced block
    guint trials_left;
    double clock_s;
} Simulated;

static double noise(Simulated *self, double deviation)
{
    return exp(deviation * gsl_cdf_ugaussian_Pinv(CLAMP(rng_uniform(&self->rng), 1e-9, 1 - 1e-9)));
}

static gboolean run_trial(Executor *executor, const Trial *trial, Outcome *outcome, GError **error)
{
    Simulated *self = (Simulated *)executor;
    if (self->trials_left-- == 0)
        return error_run(error, "stopped");
    Planted planted = trial->arm == 1 && trial->case_index == 0 ? self->planted : (Planted){0};
    double cpu_s = 0.02 * (1 + planted.change) *
                   (trial->took_turns ? self->speed * noise(self, 0.008) * (1 + planted.distortion)
                                      : noise(self, 0.04));
    outcome->start_s = self->clock_s++;
    outcome->values[WALL] = cpu_s + (trial->took_turns ? 0 : planted.wait_s);
    outcome->values[USER] = cpu_s;
    outcome->values[SYSTEM] = 0;
    outcome->values[RATE] = 1 / outcome->values[WALL];
    outcome->values[ASLEEP] = !trial->took_turns  ? planted.wait_s
                              : planted.wait_seen ? planted.wait_s / 3
                                                  : 0;
    outcome->status = trial->took_turns && planted.fails_in_turns ? g_strdup("exit 1") : NULL;
    outcome->excused = trial->took_turns;
    return TRUE;
}

typedef struct {
    RowSink sink;
    RowSink *outer;
    const Block *block;
    guint cases;
} SimulatedSuite;

static gboolean on_starting(RowSink *sink, const Trial *trial, GError **error)
{
    RowSink *outer = ((SimulatedSuite *)sink)->outer;
    return outer->starting(outer, trial, error);
}

// The later cases are too noisy to be decided.
static gboolean split_row(RowSink *sink, Outcome *outcome, const Row *whole,
                          G_GNUC_UNUSED guint count, GError **error)
{
    const SimulatedSuite *self = (SimulatedSuite *)sink;
    for (Row row = *whole; row.trial.case_index < self->cases; row.trial.case_index++) {
        if (self->block->wanted[2 * row.trial.case_index + row.trial.arm] &&
            !self->outer->add(self->outer, outcome, &row, 1, error))
            return FALSE;
        Rng rng = rng_keyed(1, row.trial.case_index, (guint64)row.trial.start_s);
        outcome->values[WALL] = outcome->values[USER] = 1 + rng_uniform(&rng);
    }
    return TRUE;
}

static gboolean run_block(Executor *executor, const Block *block, RowSink *sink, GError **error)
{
    Simulated *self = (Simulated *)executor;
    if (block->simultaneous) {
        if (block_trial(block, 0).kind == KIND_SCREEN)
            g_assert_cmpuint(block->slots->len, ==, 1);
        else
            g_assert_true(block->slots->len == 3 && block_trial(block, 0).arm == 0 &&
                          block_trial(block, 1).arm == 1 && block_trial(block, 2).arm == 0);
        self->speed = noise(self, 0.04);
    }
    SimulatedSuite suite = {{on_starting, split_row}, sink, block, self->planted.cases + 1};
    Block processes = *block;
    processes.case_index = block->wanted ? 0 : block->case_index;
    return executor_run_each(executor, run_trial, RATE + 1, &processes,
                             block->wanted ? &suite.sink : sink, error);
}

static Study *run(Planted planted, guint seed, guint most_trials)
{
    Design *design = design_new("test");
    Factor *factor = design_add_factor(design, "arm");
    for (guint arm = 0; arm < 2; arm++) {
        g_ptr_array_add(factor->levels, g_strdup(arm ? "new" : "old"));
        design_add_arm(design, NULL, &arm);
    }
    for (guint c = 0; c <= planted.cases; c++)
        design_add_case(design, c ? "other" : "first");
    const char *names[] = {"wall_s", "user_s", "sys_s", "asleep_s"};
    for (guint m = 0; m < G_N_ELEMENTS(names); m++)
        design_add_metric(design, names[m], "s",
                          m == WALL && !planted.judges_rate ? ROLE_PRIMARY : ROLE_INFO);
    design_add_metric(design, "rate", "ops/s", planted.judges_rate ? ROLE_PRIMARY : ROLE_INFO)
        ->higher_is_better = TRUE;
    g_assert_true(!planted.claim || design_add_claim(design, planted.claim, NULL));
    design->method = METHOD_VERSION;
    design->turns = TURNS_SLICED;
    design->suite = planted.suite;
    design->time_budget_s = planted.budget_s ?: NAN;
    design->max_blocks = planted.blocks ? planted.blocks : 50;

    Study *study = study_new(design);
    g_autoptr(Policy) policy = modes_policy_new(design, seed, TRUE);
    Simulated machine = {
        {.run = run_block}, planted, rng_keyed(seed, 1, 2), .trials_left = most_trials};
    Loop loop = {.study = study, .policy = policy, .executor = &machine.executor};
    g_assert_cmpint(loop_run(&loop, NULL), ==, most_trials == G_MAXUINT);
    return study;
}

static const Finding *finding_of(const Results *results)
{
    return &g_array_index(results->comparisons, Comparison, 0).finding;
}

static ClaimState claim_of(const Results *results, guint index)
{
    return g_array_index(results->claims, ClaimResult, index).state;
}

static gboolean says(const Study *study, const char *words)
{
    for (guint i = 0; i < study->notes->len; i++)
        if (strstr(study->notes->pdata[i], words))
            return TRUE;
    return FALSE;
}

static void test_no_change(void)
{
    guint differed = 0;
    for (guint seed = 0; seed < 8; seed++) {
        g_autoptr(Study) study = run((Planted){.claim = "not worse"}, seed, G_MAXUINT);
        g_autoptr(Results) results = judge_study(study);
        // After a false alarm, these few plain blocks may not decide.
        g_assert_true(claim_of(results, 0) == CLAIM_HOLDS || !design_takes_turns(study->design, 0));
        differed += finding_of(results)->change.low > 0 || finding_of(results)->change.high < 0;
        guint checks = 0;
        for (guint i = 0; i < study->trials->len; i++)
            checks += study_trial(study, i)->kind == KIND_CHECK;
        g_assert_cmpuint(checks, >=, 12);
        g_assert_cmpint(says(study, "Trials were sliced"), ==,
                        design_takes_turns(study->design, 0));
    }
    g_assert_cmpuint(differed, <=, 1);
}

static void test_false_alarms(void)
{
    guint fell_back = 0;
    for (guint seed = 0; seed < 300; seed++) {
        g_autoptr(Study) study = run((Planted){.blocks = 6}, seed, G_MAXUINT);
        fell_back += !design_takes_turns(study->design, 0);
    }
    g_assert_cmpuint(fell_back, <=, 9);
}

static void test_error_rate_at_the_margin(void)
{
    guint held = 0;
    for (guint seed = 0; seed < 20; seed++) {
        Planted planted = {.change = 0.0301, .blocks = 12, .claim = "not worse"};
        g_autoptr(Study) study = run(planted, seed, G_MAXUINT);
        g_autoptr(Results) results = judge_study(study);
        held += claim_of(results, 0) == CLAIM_HOLDS;
    }
    g_assert_cmpuint(held, <=, 2);
}

static void test_a_true_change_stays_sliced(void)
{
    for (guint seed = 0; seed < 4; seed++) {
        g_autoptr(Study) study = run((Planted){.change = -0.3, .blocks = 12}, seed, G_MAXUINT);
        g_autoptr(Results) results = judge_study(study);
        g_assert_true(design_takes_turns(study->design, 0));
        g_assert_cmpfloat_with_epsilon(finding_of(results)->change.value, -0.3, 0.02);
    }
}

static void test_faults_give_the_plain_answer(void)
{
    static const struct {
        Planted planted;
        double change;
        const char *reason;
    } faults[] = {
        {{.change = -0.05, .distortion = 0.17}, -0.05, "may lose its cache"},
        {{.change = 4.35, .distortion = -0.17}, 4.35, "may lose its cache"},
        {{.change = 0.2, .distortion = -0.167}, 0.2, "may lose its cache"},
        {{.distortion = 2}, 0, "or read a wall clock"},
        {{.wait_s = 0.03, .wait_seen = TRUE}, 1.5, "'new' waits"},
        {{.wait_s = 0.002}, 0.1, "'new' waits"},
        {{.fails_in_turns = TRUE}, 0, "'new' failed when it took turns (exit 1)"},
    };
    for (guint i = 0; i < 2 * G_N_ELEMENTS(faults); i++) {
        guint fault = i % G_N_ELEMENTS(faults);
        Planted planted = faults[fault].planted;
        planted.blocks = 12;
        g_autoptr(Study) study = run(planted, i, G_MAXUINT);
        g_autoptr(Results) results = judge_study(study);
        g_assert_true(says(study, faults[fault].reason));
        g_assert_cmpint(results_status(results), ==, 0);
        g_assert_cmpfloat_with_epsilon(log1p(finding_of(results)->change.value),
                                       log1p(faults[fault].change), 0.07);
    }
}

static void test_a_rate_that_falls_in_turns_may_come_from_a_wall_clock(void)
{
    Planted planted = {.distortion = 2, .judges_rate = TRUE, .blocks = 12};
    g_autoptr(Study) study = run(planted, 1, G_MAXUINT);
    g_assert_false(design_takes_turns(study->design, 0));
    g_assert_true(says(study, "times worse when it takes turns"));
}

static void test_a_broken_claim_is_confirmed_in_its_own_case(void)
{
    Planted planted = {.change = 0.2, .cases = 1, .claim = "not worse"};
    g_autoptr(Study) study = run(planted, 1, G_MAXUINT);
    g_autoptr(Results) results = judge_study(study);
    g_assert_true(claim_of(results, 0) == CLAIM_BROKEN && claim_of(results, 1) == CLAIM_HOLDS);
    g_assert_true(!design_takes_turns(study->design, 0) && design_takes_turns(study->design, 1));
    g_assert_true(says(study, "The figures of first are from plain blocks"));

    guint first_plain = 0;
    while (study_trial(study, first_plain)->kind != KIND_MEASURE ||
           study_trial(study, first_plain)->took_turns)
        first_plain++;
    for (guint stop = 1; stop <= first_plain; stop += 7) {
        g_autoptr(Study) cut = run(planted, 1, stop);
        g_autoptr(Results) early = judge_study(cut);
        g_assert_cmpint(claim_of(early, 0), ==, CLAIM_UNDECIDED);
    }
}

static void test_a_claim_that_only_turns_break_is_not_broken(void)
{
    for (guint seed = 0; seed < 4; seed++) {
        Planted planted = {.distortion = 0.05, .blocks = 12, .claim = "not worse"};
        g_autoptr(Study) study = run(planted, seed, G_MAXUINT);
        g_autoptr(Results) results = judge_study(study);
        g_assert_cmpint(claim_of(results, 0), !=, CLAIM_BROKEN);
    }
}

static void test_a_suite_that_has_spent_its_time_still_confirms_a_broken_claim(void)
{
    Planted planted = {.change = 0.1,
                       .cases = 1,
                       .blocks = 1000,
                       .claim = "not worse",
                       .suite = TRUE,
                       .budget_s = 150};
    g_autoptr(Study) study = run(planted, 1, G_MAXUINT);
    g_autoptr(Results) results = judge_study(study);
    g_assert_cmpint(claim_of(results, 0), ==, CLAIM_BROKEN);
    g_assert_cmpint(claim_of(results, 1), ==, CLAIM_UNDECIDED);
}

static void test_plain_blocks_get_the_whole_time_and_an_extension_only_its_own(void)
{
    Planted planted = {
        .change = 0.03, .wait_s = 0.03, .blocks = 1000, .claim = "<= 0.0507", .budget_s = 60};
    g_autoptr(Study) study = run(planted, 1, G_MAXUINT);
    guint plain = 0;
    for (guint i = 0; i < study->trials->len; i++)
        plain += !study_trial(study, i)->took_turns && study_trial(study, i)->kind != KIND_CHECK;
    g_assert_false(design_takes_turns(study->design, 0));
    g_assert_cmpfloat_with_epsilon(plain, 60, 4);
    g_assert_true(
        extension_apply(&(Extension){.time_s = {.given = TRUE, .value = 10}}, study, NULL));
    g_assert_cmpfloat_with_epsilon(study->design->time_budget_s, 70, 5);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/sliced/no-change", test_no_change);
    g_test_add_func("/sliced/false-alarms", test_false_alarms);
    g_test_add_func("/sliced/margin", test_error_rate_at_the_margin);
    g_test_add_func("/sliced/true-change", test_a_true_change_stays_sliced);
    g_test_add_func("/sliced/faults", test_faults_give_the_plain_answer);
    g_test_add_func("/sliced/rate", test_a_rate_that_falls_in_turns_may_come_from_a_wall_clock);
    g_test_add_func("/sliced/confirmed", test_a_broken_claim_is_confirmed_in_its_own_case);
    g_test_add_func("/sliced/unconfirmed", test_a_claim_that_only_turns_break_is_not_broken);
    g_test_add_func("/sliced/suite-time",
                    test_a_suite_that_has_spent_its_time_still_confirms_a_broken_claim);
    g_test_add_func("/sliced/time",
                    test_plain_blocks_get_the_whole_time_and_an_extension_only_its_own);
    return g_test_run();
}
