// The search as a policy, under replayed noise: its promises, and that it is pure.
#include <gsl/gsl_cdf.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include "base/rng.h"
#include "engine/loop.h"
#include "landscape.h"
#include "stats/scores.h"

enum { SYNTHETIC_LENGTH = 4096 };

// A slow wave, a rhythm of two and a little white noise.
static GArray *synthetic_trace(void)
{
    GArray *trace = g_array_new(FALSE, FALSE, sizeof(double));
    Rng rng = rng_keyed(1, 0, 0);
    for (guint t = 0; t < SYNTHETIC_LENGTH; t++) {
        double value = exp(0.3 * sin(t * 2 * G_PI / 512) + 0.2 * (t % 2) +
                           gsl_cdf_gaussian_Pinv(rng_uniform(&rng), 0.02));
        g_array_append_val(trace, value);
    }
    return trace;
}

static void test_scores_see_through_drift_and_rhythm(void)
{
    enum { ARMS = 16, ROUNDS = 8 };
    g_autoptr(GArray) trace = synthetic_trace();
    ScoredTrial points[ARMS * ROUNDS];
    guint order[ARMS];
    Rng rng = rng_keyed(2, 0, 0);
    for (guint t = 0; t < G_N_ELEMENTS(points); t++) {
        for (guint arm = 0; t % ARMS == 0 && arm < ARMS; arm++)
            order[arm] = arm;
        if (t % ARMS == 0)
            rng_shuffle(&rng, order, ARMS);
        guint arm = order[t % ARMS];
        points[t] =
            (ScoredTrial){.arm = arm, .loss = 0.05 * arm + log(g_array_index(trace, double, t))};
    }
    g_autofree Score *scores = stats_scores(points, G_N_ELEMENTS(points), ARMS + 1);
    double misses[ARMS];
    for (guint arm = 0; arm < ARMS; arm++)
        misses[arm] = scores[arm].loss - 0.05 * arm;
    // Plain means would scatter by 0.035 from the rhythm alone.
    g_assert_cmpfloat(gsl_stats_sd(misses, 1, ARMS), <, 0.02);
    g_assert_cmpuint(scores[ARMS].trials, ==, 0);
    g_assert_true(isnan(scores[ARMS].loss));
}

static void test_unrecorded_noise(void)
{
    g_autoptr(GArray) trace = synthetic_trace();
    for (guint candidates = 2; candidates <= 32; candidates *= 4) {
        Tally tally = landscape_search(&(Scenario){LANDSCAPE_SPREAD, candidates, 30, 1, trace});
        g_assert_cmpfloat(tally.found, >=, 0.9);
        g_assert_cmpfloat(fabs(tally.bias), <, 0.01);
    }
}

// Each block is also asked of a new policy, as after a resume.
typedef struct {
    Policy policy;
    Policy *lasting;
    const TunePlan *plan;
} Twins;

static gboolean ask_both(Policy *policy, const Study *study, Block *block)
{
    Twins *twins = (Twins *)policy;
    g_autoptr(Policy) fresh = tune_policy_new(twins->plan, 7, 0);
    g_autoptr(GArray) slots = g_array_new(FALSE, FALSE, sizeof(Slot));
    Block other = {.slots = slots};
    gboolean more = twins->lasting->next(twins->lasting, study, block);
    g_assert_cmpint(fresh->next(fresh, study, &other), ==, more);
    g_assert_cmpuint(other.case_index, ==, block->case_index);
    g_assert_cmpmem(slots->data, slots->len * sizeof(Slot), block->slots->data,
                    block->slots->len * sizeof(Slot));
    return more;
}

// Arm 1 wins case 0, arm 2 wins case 1, and arm 3 is best over both.
static double plant_crossed(Replay *replay G_GNUC_UNUSED, const Trial *trial,
                            guint metric G_GNUC_UNUSED, double noise)
{
    static const double times[2][5] = {{1, 0.6, 1.3, 0.8, 0.3}, {1, 1.3, 0.6, 0.8, 0.3}};
    return noise * times[trial->case_index][trial->arm];
}

// Arm 4 is the fastest, but it crashes now and then. Every seventh block is disturbed.
static gboolean run_flaky(Executor *executor, const Trial *trial, Outcome *outcome, GError **error)
{
    if (trial->arm == 4 && trial->block % 9 == 0)
        outcome->status = g_strdup("signal 11");
    return replay_trial(executor, trial, outcome, error);
}

static gboolean run_flaky_block(Executor *self, const Block *block, RowSink *sink, GError **error)
{
    return executor_run_each(self, run_flaky, ((Replay *)self)->metrics, block, sink, error);
}

static json_t *disturb(void *data G_GNUC_UNUSED, char **disturbance)
{
    static guint blocks;
    *disturbance = ++blocks % 7 == 0 ? g_strdup("throttled") : NULL;
    return NULL;
}

static void test_policy_is_pure(void)
{
    g_autoptr(GArray) trace = synthetic_trace();
    g_autoptr(Study) study = study_new(landscape_design(5, 2));
    g_autoptr(TunePlan) plan = tune_plan_new(study->design, NULL);
    g_autoptr(Policy) lasting = tune_policy_new(plan, 7, 0);
    Twins twins = {{.next = ask_both, .survives_failure = TRUE}, lasting, plan};
    Replay replay = replay_of((double *)trace->data, trace->len, 0);
    replay.executor.run = run_flaky_block;
    replay.plant = plant_crossed;
    Loop loop = {.study = study,
                 .policy = &twins.policy,
                 .executor = &replay.executor,
                 .watch.after_block = disturb};
    g_assert_true(loop_run(&loop, NULL));

    g_autoptr(Policy) reader = tune_policy_new(plan, 0, 0);
    const TuneOutcome *search = tune_policy_outcome(reader, study);
    g_assert_true(search->finished);
    for (guint c = 0; c < 2; c++) {
        g_assert_cmpuint(search->cases[c]->winner, ==, c + 1);
        g_assert_cmpstr(search->cases[c]->candidates[4].reason, ==, "signal 11");
    }
    g_assert_cmpuint(search->overall.arm, ==, 3);
    g_assert_true(search->overall.fresh);
}

// Equal candidates would race for thousands of trials; at a millisecond each, this allows 600.
static void test_time_budget(void)
{
    g_autoptr(GArray) trace = synthetic_trace();
    g_autoptr(Study) study = study_new(landscape_design(24, 2));
    study->design->time_budget_s = 0.6;
    study->design->margin = 0.001;
    study->design->max_blocks = 10000;
    g_autoptr(TunePlan) plan = tune_plan_new(study->design, NULL);
    g_autoptr(Policy) policy = tune_policy_new(plan, 1, 0);
    Replay replay = replay_of((double *)trace->data, trace->len, 0);
    g_assert_true(
        loop_run(&(Loop){.study = study, .policy = policy, .executor = &replay.executor}, NULL));
    g_assert_cmpuint(study->trials->len, >=, 300);
    g_assert_cmpuint(study->trials->len, <=, 600);
}

typedef struct {
    const char *name;
    double most_trials;
} Recorded;

static void test_recorded_noise(const void *data)
{
    const Recorded *recorded = data;
    g_autofree char *path = g_strdup_printf("%s/noise/%s.txt", SHARED_DIR, recorded->name);
    if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
        g_test_skip("the recorded noise is not beside the checkout");
        return;
    }
    g_autoptr(GArray) trace = replay_read_trace(path, NULL);
    Tally needle = landscape_search(&(Scenario){LANDSCAPE_NEEDLE, 48, 200, 1, trace});
    g_assert_cmpfloat(needle.found, >=, 0.9);
    g_assert_cmpfloat(needle.trials, <=, recorded->most_trials);
    g_assert_cmpfloat(fabs(needle.bias), <=, 0.01);
    // How often a gain is claimed does not depend on the number of candidates, and few are quick.
    Tally flat = landscape_search(&(Scenario){LANDSCAPE_FLAT, 4, 200, 1, trace});
    g_assert_cmpfloat(flat.claimed, <=, 0.05);
}

int main(int argc, char **argv)
{
    static const Recorded traces[] = {{"pinned", 240}, {"unpinned", 900}, {"bursty", 400}};
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/score/drift-and-rhythm", test_scores_see_through_drift_and_rhythm);
    g_test_add_func("/search/unrecorded-noise", test_unrecorded_noise);
    g_test_add_func("/search/pure", test_policy_is_pure);
    g_test_add_func("/search/time-budget", test_time_budget);
    for (guint i = 0; i < G_N_ELEMENTS(traces); i++) {
        g_autofree char *name = g_strconcat("/search/recorded/", traces[i].name, NULL);
        g_test_add_data_func(name, &traces[i], test_recorded_noise);
    }
    return g_test_run();
}
