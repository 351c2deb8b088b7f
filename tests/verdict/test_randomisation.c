// The two facts on which method 2's validity rests: each draw's contrast has the mean and variance
// that the test takes it to have, and the looks together stay within the error budget.
#include <gsl/gsl_cdf.h>

#include "engine/loop.h"
#include "method/v2/v2.h"
#include "replay.h"
#include "schedule/aba_policy.h"
#include "stats/summary.h"

typedef struct {
    guint arms, cases, blocks;
    guint resumed_after; // blocks, or 0
} Shape;

static Design *design_of(const Shape *shape)
{
    Design *design = design_new("test");
    Factor *factor = design_add_factor(design, "x");
    for (guint arm = 0; arm < shape->arms; arm++) {
        g_ptr_array_add(factor->levels, g_strdup_printf("%u", arm));
        design_add_arm(design, NULL, &arm);
    }
    for (guint c = 0; c < shape->cases; c++)
        design_add_case(design, "case");
    design_add_metric(design, "t", "", ROLE_PRIMARY);
    design->method = 2;
    design->max_blocks = design->planned_blocks = shape->blocks;
    return design;
}

static void run_up_to(Study *study, guint blocks, guint64 seed)
{
    static const double flat = 1;
    g_autoptr(Policy) policy = aba_policy_new_fixed(seed);
    Replay replay = replay_of(&flat, 1, 0);
    study->design->max_blocks = blocks;
    g_assert_true(
        loop_run(&(Loop){.study = study, .policy = policy, .executor = &replay.executor}, NULL));
}

// A rhythm of two, a rhythm of three and a drift, which a fixed order would take for a change.
static double figure_at(guint place)
{
    return place % 2 + 2.0 * (place % 3 == 0) + 0.3 * place;
}

static double sum_of_contrasts(const Shape *shape, guint64 seed, double *variance)
{
    g_autoptr(Study) study = study_new(design_of(shape));
    if (shape->resumed_after) {
        run_up_to(study, shape->resumed_after, seed);
        study_add_event(study, (Event){EVENT_GAP, .trial = study->trials->len + 1});
    }
    run_up_to(study, shape->blocks, seed);
    TrialIndex *counted = trial_index_new(study);
    trial_index_update(counted);
    Contrast contrast = {CONTRAST_COMPARISON, .count = 2, .terms = (Term[]){{1, 1}, {0, -1}}};
    Draws draws = draws_new(&(Selection){.counted = counted,
                                         .contrast = &contrast,
                                         .case_index = shape->cases - 1,
                                         .blocks = shape->blocks});
    g_assert_cmpuint(draws.all->len, ==, shape->blocks);
    g_autofree double *figures = g_new(double, draws.series->len);
    for (guint t = 0; t < draws.series->len; t++)
        figures[t] = figure_at(t);
    // The last draw's places may lie past the end of the run.
    double sum = 0, one;
    *variance = 0;
    for (guint i = 0; i + 1 < draws.all->len; i++) {
        sum += draw_contrast(&draws, i, 0, figures, &one);
        *variance += one;
    }
    draws_clear(&draws);
    trial_index_free(counted);
    return sum;
}

static void test_draws_are_fair(void)
{
    enum { SEEDS = 3000 };
    const Shape shapes[] = {{2, 1, 4, 0}, {2, 1, 9, 0}, {2, 3, 14, 0},
                            {2, 1, 8, 4}, {3, 1, 5, 0}, {6, 2, 5, 3}};
    for (guint s = 0; s < G_N_ELEMENTS(shapes); s++) {
        double sum = 0, squares = 0, expected = 0, variance;
        for (guint seed = 0; seed < SEEDS; seed++) {
            double value = sum_of_contrasts(&shapes[s], seed, &variance);
            sum += value;
            squares += value * value;
            expected += variance;
        }
        g_assert_cmpfloat(fabs(sum) / sqrt(expected), <, 3);
        g_assert_cmpfloat_with_epsilon(squares / expected, 1, 0.08);
    }
}

// The share of Gaussian random walks that some look rejects.
static double rejected_share(const Design *design)
{
    enum { WALKS = 20000 };
    LookPlan looks = v2_looks(design);
    double bars[MOST_LOOKS], rejected = 0;
    for (guint k = 0; k < looks.count; k++)
        bars[k] = gsl_cdf_ugaussian_Qinv(
            v2_alphas((Budget){design, looks.blocks[k], 1, 1, 1}).verdict / 2);
    Rng rng = rng_keyed(1, design->planned_blocks, 0);
    for (guint walk = 0; walk < WALKS; walk++) {
        double sum = 0;
        gboolean crossed = FALSE;
        for (guint k = 0, before = 0; k < looks.count && !crossed; before = looks.blocks[k++]) {
            sum += sqrt(looks.blocks[k] - before) * gsl_cdf_ugaussian_Pinv(rng_uniform(&rng));
            crossed = fabs(sum) > bars[k] * sqrt(looks.blocks[k]);
        }
        rejected += crossed;
    }
    return rejected / WALKS;
}

static void test_looks_keep_the_budget(void)
{
    const guint plans[] = {3, 10, 90, 10000};
    for (guint i = 0; i < G_N_ELEMENTS(plans); i++) {
        g_autoptr(Design) design = design_of(&(Shape){2, 1, plans[i], 0});
        design->max_blocks = 100000; // extended far past its plan
        double share = rejected_share(design);
        g_assert_cmpfloat(share, <=, 0.05);
        g_assert_cmpfloat(share, >=, 0.03);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/randomisation/draws-are-fair", test_draws_are_fair);
    g_test_add_func("/randomisation/looks-keep-the-budget", test_looks_keep_the_budget);
    return g_test_run();
}
