#include "method/v2/v2.h"

#include "stats/summary.h"

enum {
    FEWEST_COSTLY = 16, // blocks
    // Beyond these the test costs much time, and so many blocks do not need it.
    MOST_TESTED = 20000,
    MOST_ARMS = 48,
};

// The mean decides when it is this many of its errors from the typical change.
static const double TAIL_ERRORS = 3.5;
// To rule out a loss of the margin in the typical trial, the mean must rule out one of this many.
static const double TAIL_MARGINS = 3;

static void refined_free(void *data)
{
    draws_clear(&((RefinedEstimate *)data)->draws);
    g_free(data);
}

// Half the mean square of the steps from each trial of a baseline to its next. An arm is set
// against its very neighbours, so where those differ more, as in a rhythm of two, they count alone.
static double baseline_variance(const Draws *draws, guint baseline)
{
    double squares[2] = {0}, counts[2] = {0}; // of all steps, and of those between neighbours
    for (gint64 t = 0, before = NONE; t < draws->series->len; t++) {
        if (draws_point(draws, t)->arm != baseline)
            continue;
        for (int i = 0; before != NONE && i <= (before == t - 1); i++) {
            squares[i] +=
                pow(draws_point(draws, t)->residual - draws_point(draws, before)->residual, 2);
            counts[i]++;
        }
        before = t;
    }
    return MAX(squares[0] / MAX(counts[0], 1), squares[1] / MAX(counts[1], 1)) / 2;
}

// Sets each arm against the spacers of its window. Their places are random, whereas the window's
// ends could keep step with a rhythm.
static Student window_mean(const Draws *draws, guint blocks)
{
    g_autofree double *values = g_new(double, draws->series->len);
    g_autofree double *contrasts = g_new0(double, blocks);
    for (guint t = 0; t < draws->series->len; t++)
        values[t] = draws_point(draws, t)->value;
    for (guint i = 0; i < draws->all->len; i++)
        contrasts[(gsize)i * blocks / draws->all->len] +=
            draw_contrast(draws, i, 0, values, &(double){0});
    return stats_mean(contrasts, blocks);
}

// A few blocks can agree by luck, so their error is at least what the baseline's own noise implies.
// The more that floor matters, the more degrees of freedom the baseline's trials add. All are then
// cut by a quarter, because successive t tests on few blocks differ more than the budget assumes.
static Student paired_test(const Estimate *estimate, const Draws *draws)
{
    const Selection *of = &estimate->of;
    gboolean windows = !draws->chain && draws->all->len && draws->all->len % of->blocks == 0;
    Student paired =
        windows && !estimate->constant ? window_mean(draws, of->blocks) : estimate->student;
    guint baseline = selection_anchor(of, arm_trials_entry(selection_arm(of, 0), 0));
    double implied = pairing_rounding_variance(of, 1) * 12 * baseline_variance(draws, baseline) /
                     estimate->count;
    double own = paired.error * paired.error;
    if (MAX(own, implied) > 0 && !estimate->constant) {
        paired.error = sqrt(MAX(own, implied));
        paired.freedom *= 0.75 * (1 + implied / MAX(own, implied));
    }
    return paired;
}

// Clipping hides an arm that is slow now and then. So the interval is stretched on the side of a
// loss until it includes the mean. To pass for no loss, the mean must rule out TAIL_MARGINS too.
static Interval allow_for_tail(const Estimate *estimate, Interval typical, double alpha)
{
    const RefinedEstimate *refined = estimate->state;
    Student mean = refined->found.shifts[SCORES_MEAN];
    gboolean flip = selection_metric(&estimate->of)->higher_is_better;
    Interval loss = flip ? interval_negated(typical) : typical;
    double mean_loss = flip ? -mean.value : mean.value, margin = estimate_margin(estimate);
    if (loss.low > 0 && loss.high > margin)
        return typical;
    loss.high = MAX(loss.high, mean_loss);
    if (loss.high < margin && !(loss.high < 0 && loss.value <= -margin))
        loss.high =
            MAX(loss.high, mean_loss + stats_half_width(mean, alpha) - (TAIL_MARGINS - 1) * margin);
    return flip ? interval_negated(loss) : loss;
}

gboolean v2_test_interval(const Estimate *estimate, double alpha, Interval *found)
{
    const RefinedEstimate *refined = estimate->state;
    *found = student_interval(refined->paired, alpha);
    // With n draws, Z cannot exceed about √n, so the normal curve fails beyond that.
    double bar = stats_critical_z(alpha);
    if (bar * bar > estimate->count)
        return FALSE;
    Interval interval = shift_test_interval(&refined->draws, refined->chosen,
                                            refined->found.shifts[refined->chosen], alpha);
    if (isnan(interval.low) || isnan(interval.high))
        return FALSE;
    double rounding =
        bar * sqrt(pairing_rounding_variance(&estimate->of, estimate->tick) / estimate->count);
    interval.low = MIN(interval.low, interval.value - rounding);
    interval.high = MAX(interval.high, interval.value + rounding);
    *found = interval;
    return TRUE;
}

static Interval interval_with_tail(const Estimate *estimate, double alpha)
{
    const RefinedEstimate *refined = estimate->state;
    Interval interval;
    gboolean clipped =
        v2_test_interval(estimate, alpha, &interval) && refined->chosen != SCORES_MEAN;
    return clipped ? allow_for_tail(estimate, interval, alpha) : interval;
}

// A starting point for the search that outliers cannot move: the median contrast and its error.
static Student rough_start(const Estimate *estimate, const Draws *draws, Student paired)
{
    g_autoptr(GArray) contrasts = pairing_values(&estimate->of, &(double){0});
    double *values = (double *)contrasts->data;
    double error =
        stats_robust_deviation(values, contrasts->len, stats_median(values, contrasts->len)) /
        sqrt(contrasts->len);
    return (Student){draws->rough, error > 0 ? error : paired.error, 0};
}

static void run_test(Estimate *estimate, RefinedEstimate *refined)
{
    const Draws *draws = &refined->draws;
    refined->tested = shift_test_estimate(draws, rough_start(estimate, draws, refined->paired),
                                          &refined->found) ||
                      shift_test_estimate(draws, refined->paired, &refined->found);
    if (!refined->tested)
        return;
    Student typical = refined->found.shifts[SCORES_TYPICAL],
            mean = refined->found.shifts[SCORES_MEAN];
    refined->tail_decides = fabs(mean.value - typical.value) >
                            MAX(TAIL_ERRORS * mean.error, estimate_margin(estimate) / 2);
    // With coarse ticks the typical change is a whole number of them, and only the mean is exact.
    gboolean coarse = estimate->tick > typical.error * sqrt(estimate->count) / 2;
    refined->chosen = refined->tail_decides || coarse ? SCORES_MEAN : SCORES_TYPICAL;
    refined->tail_decides &= !coarse;
    estimate->student = refined->found.shifts[refined->chosen];
    estimate->interval = interval_with_tail;
    estimate->costly = estimate->count >= FEWEST_COSTLY;
}

RefinedEstimate *v2_new_state(Estimate *estimate, EstimateCache *cache)
{
    g_ptr_array_set_free_func(cache, refined_free);
    RefinedEstimate *refined = g_new0(RefinedEstimate, 1);
    g_ptr_array_add(cache, refined);
    estimate->state = refined;
    return refined;
}

RefinedEstimate *v2_refine_contrast(Estimate *estimate, EstimateCache *cache,
                                    gboolean predict_turns)
{
    RefinedEstimate *refined = v2_new_state(estimate, cache);
    refined->draws = draws_new(&estimate->of);
    refined->draws.predicted = predict_turns || !refined->draws.simultaneous;
    estimate->student = refined->paired = paired_test(estimate, &refined->draws);
    if (estimate->constant)
        estimate->interval = estimate_rounded_interval;
    else if (refined->draws.all->len >= FEWEST_TESTED && estimate->count >= FEWEST_TESTED &&
             estimate->count <= MOST_TESTED && estimate->of.counted->arms <= MOST_ARMS)
        run_test(estimate, refined);
    return refined;
}

void v2_note_tail(Answer *answer, double typical, double mean)
{
    const Estimate *estimate = &answer->estimate;
    gboolean decides = ((const RefinedEstimate *)estimate->state)->tail_decides;
    notes_add(answer->notes, (Note){decides ? NOTE_TAIL_DECIDES : NOTE_TAIL_IN_DOUBT,
                                    .figures = {estimate_change(estimate, typical),
                                                estimate_change(estimate, mean)}});
}
