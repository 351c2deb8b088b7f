// The search on planted histories, under seeded noise.
#include <gsl/gsl_cdf.h>

#include "base/rng.h"
#include "histories.h"
#include "workflow/bisect/bisect.h"

static HistoryTally search_histories(HistoryKind kind)
{
    g_autoptr(GArray) trace = g_array_new(FALSE, FALSE, sizeof(double));
    Rng rng = rng_keyed(1, 0, 0);
    for (guint i = 0; i < 20000; i++) {
        double value = exp(gsl_cdf_gaussian_Pinv(rng_uniform(&rng), 0.01) + sin(i / 300.0) / 10);
        g_array_append_val(trace, value);
    }
    return histories_bisect(
        &(HistoryScenario){trace, kind, .commits = 64, .replays = 5, .seed = 1});
}

static void test_steps_are_found(const void *kind)
{
    HistoryTally tally = search_histories(GPOINTER_TO_UINT(kind));
    g_assert_cmpfloat(tally.found, ==, 1);
    g_assert_cmpfloat(tally.innocent, ==, 0);
    g_assert_cmpfloat(tally.builds, <, 15);
}

static void test_a_creep_names_nothing(void)
{
    HistoryTally tally = search_histories(HISTORY_CREEP);
    g_assert_cmpfloat(tally.named, ==, 0);
    g_assert_cmpfloat(tally.creep, ==, 1);
}

// Results are exact, but for the run with that number, which tells the opposite of the truth.
static guint search_with_lie(guint culprit, guint lie)
{
    g_autoptr(LineEvidence) evidence = evidence_new(32, 0.03);
    for (Pair pair; bisect_next(evidence, &pair);) {
        gboolean lies = evidence->results->len == lie && pair.purpose == PAIR_PROBE;
        double shift = (pair.old < culprit && culprit <= pair.new) != lies ? 0.1 : 0;
        PairResult result = {pair, 12, {shift, 0.015, 11}, .change = {shift, shift, shift}};
        if (pair.purpose != PAIR_PROBE)
            result.verdict = shift > 0 ? VERDICT_WORSE : VERDICT_SAME;
        evidence->states[pair.old] = evidence->states[pair.new] = COMMIT_BUILT;
        g_array_append_val(evidence->results, result);
        g_assert_cmpuint(evidence->results->len, <, 200);
    }
    g_auto(FoundSteps) found = found_steps(evidence, 0.95);
    guint named = 0;
    for (guint i = 0; i < found.steps->len; i++)
        if (step_names_commit(found_step(&found, i))) {
            g_assert_cmpuint(named, ==, 0);
            named = found_step(&found, i)->new;
        }
    return named;
}

static void test_it_recovers_from_a_misleading_run(void)
{
    for (guint culprit = 1; culprit < 32; culprit++)
        for (guint lie = 1; lie <= 5; lie++)
            g_assert_cmpuint(search_with_lie(culprit, lie), ==, culprit);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    const HistoryKind kinds[] = {HISTORY_ONE_STEP, HISTORY_TWO_STEPS, HISTORY_SMALL_GAIN,
                                 HISTORY_BROKEN};
    for (guint i = 0; i < G_N_ELEMENTS(kinds); i++) {
        g_autofree char *path = g_strconcat("/bisect/", history_names[kinds[i]], NULL);
        g_test_add_data_func(path, GUINT_TO_POINTER(kinds[i]), test_steps_are_found);
    }
    g_test_add_func("/bisect/creep", test_a_creep_names_nothing);
    g_test_add_func("/bisect/misleading-run", test_it_recovers_from_a_misleading_run);
    return g_test_run();
}
