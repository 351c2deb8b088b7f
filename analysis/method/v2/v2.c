#include "method/v2/v2.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_randist.h>

// Each look comes an eighth later than the one before, or one block.
enum { LOOK_SPACING = 8, MOST_BLOCKS = 1000000 };

// The share of the budget that is kept for going on past the planned blocks.
static const double RESERVE = 0.15;
// The share of honest experiments that the A-B-A check may void, and so may the controls.
static const double CHECK_BUDGET = 0.01;

static guint next_look(guint blocks)
{
    guint next = blocks + MAX(blocks / LOOK_SPACING, 1);
    return blocks < V2_BLOCKS_FOR_SAME ? MIN(next, V2_BLOCKS_FOR_SAME) : next;
}

static guint first_look(const Design *design)
{
    return MAX(MIN(design->min_blocks, design->max_blocks), FEWEST_TRIALS);
}

LookPlan v2_looks(const Design *design)
{
    LookPlan plan = {0};
    guint most =
        MAX(MAX(design->max_blocks, first_look(design)), (guint)design->open_ended * MOST_BLOCKS);
    for (guint blocks = first_look(design); blocks < most && plan.count + 1 < MOST_LOOKS;
         blocks = next_look(blocks))
        looks_add(&plan, blocks, 1);
    looks_add(&plan, most, 1);
    return plan;
}

// The chance that a standardised random walk is beyond ±bar at some look, while its length grows by
// the factor exp(span). This is Siegmund's approximation (Sequential Analysis, 1985, chapter IV);
// the last factor allows for crossings that come and go between looks.
static double crossing_chance(double bar, double span)
{
    double overshoot = 0.583 * sqrt(log1p(1.0 / LOOK_SPACING));
    return 2 * gsl_cdf_ugaussian_Q(bar) +
           span * bar * gsl_ran_ugaussian_pdf(bar) * exp(-overshoot * bar);
}

// The level of each look that spends `alpha` over the span.
static double common_level(double alpha, double span)
{
    double level = alpha;
    // The ratio of the two changes slowly with the level, so this settles at once.
    for (guint step = 0; step < 4; step++)
        level *= alpha / crossing_chance(stats_critical_z(level), span);
    return level;
}

// Past the plan, a level that falls as 1 / blocks spends in all what a constant one would over a
// span of 1.
static double look_level(Budget budget, double alpha)
{
    guint first = first_look(budget.design);
    double planned = MAX(budget.design->planned_blocks ?: budget.design->max_blocks, first);
    if (budget.blocks <= planned)
        return common_level((1 - RESERVE) * alpha, log(planned / first));
    return common_level(RESERVE * alpha, 1) * planned / budget.blocks;
}

// A claim can be wrong on one side only, so each end of its intervals gets the whole alpha. For
// all claims to hold wrongly, one must, so only `broken` is divided.
Alphas v2_alphas(Budget budget)
{
    double alpha = 1 - budget.design->confidence, batch = MAX(budget.design->batch_size, 1);
    return (Alphas){.verdict = look_level(budget, alpha / budget.sharers),
                    .holds = look_level(budget, MIN(2 * alpha, 0.5)),
                    .broken = look_level(budget, MIN(2 * alpha / budget.asked / batch, 0.5)),
                    .check = look_level(budget, CHECK_BUDGET / budget.asked / batch)};
}

static void refine(Estimate *estimate, EstimateCache *cache)
{
    if (estimate->of.contrast->kind != CONTRAST_OWN)
        v2_refine_contrast(estimate, cache, TRUE);
}

// Says so when a few unusual trials pull the mean away from the typical one.
static void note_tail(Answer *answer, const RefinedEstimate *refined)
{
    const Estimate *estimate = &answer->estimate;
    Student typical = refined->found.shifts[SCORES_TYPICAL],
            mean = refined->found.shifts[SCORES_MEAN];
    gboolean apart = fabs(mean.value - typical.value) >
                     MAX(MAX(estimate_margin(estimate), mean.error), 3 * typical.error);
    if (refined->tail_decides || (apart && refined->chosen == SCORES_TYPICAL))
        v2_note_tail(answer, typical.value, mean.value);
}

static void check(Answer *answer)
{
    const RefinedEstimate *refined = answer->estimate.state;
    if (refined && refined->tested)
        note_tail(answer, refined);
    if (refined)
        v2_check_return(answer, FALSE);
}

// Whether it rules out a loss without showing a gain. An arm that is seldom slow would do so too.
static gboolean passes_for_same(const Answer *answer)
{
    Interval gain = as_gain(answer_metric(answer), answer->for_holding);
    return answer->verdict == VERDICT_SAME ||
           (answer->claimed && answer->verdict == VERDICT_INCONCLUSIVE &&
            (gain.low >= 0 || !reaches_margin(answer_design(answer), gain.low)));
}

double v2_elapsed_s(const Selection *of)
{
    const BlockEntry *last = arm_trials_entry(selection_arm(of, 0), of->blocks - 1);
    const Study *study = of->counted->study;
    return study_trial(study, last->closing)->start_s - study_trial(study, 0)->start_s;
}

static gboolean is_precise(const Answer *answer)
{
    const Design *design = answer_design(answer);
    if (!isnan(design->precision))
        return answer_is_within(answer, design->precision);
    return answer_is_within(answer, design->margin / 2) ||
           !(v2_elapsed_s(&answer->estimate.of) < V2_CHEAP_S * design->arms->len);
}

gboolean v2_is_answered(const Answer *answer)
{
    if (answer_contrast(answer)->kind == CONTRAST_OWN)
        return is_precise(answer);
    // A gate asks only whether its claims hold, which one end of an interval can show.
    gboolean answered =
        answer->verdict != VERDICT_INCONCLUSIVE ||
        (answer->claimed && !answer->held && !isnan(answer_design(answer)->precision));
    return answered && is_precise(answer);
}

static gboolean settles(const Answer *answer)
{
    gboolean too_soon = answer_contrast(answer)->kind != CONTRAST_OWN && passes_for_same(answer) &&
                        answer->estimate.of.blocks < V2_BLOCKS_FOR_SAME &&
                        !answer_metric(answer)->exact;
    return !too_soon && v2_is_answered(answer);
}

const Method method_v2 = {
    .schedule = v2_schedule,
    .baseline_trials = v2_baseline_trials,
    .looks = v2_looks,
    .alphas = v2_alphas,
    .refine = refine,
    .check = check,
    .settles = settles,
    .blocks_for_same = V2_BLOCKS_FOR_SAME,
};
