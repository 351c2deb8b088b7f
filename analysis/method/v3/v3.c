#include "method/v3/v3.h"

#include "base/units.h"
#include "stats/summary.h"

enum { MANY_BLOCKS = 16 };

// With few blocks, no interval is wider than this many times that of the paired t test.
static const double WIDEST = 1.4;
// Arms are unlike in shape when one's spread is this many times the other's.
static const double UNLIKE_SPREAD = 2;
// The tick of times() and /usr/bin/time.
static const double KERNEL_TICK_S = 0.01;

// An exact value has no noise to keep step with, and no cold start.
static void schedule(const BlockPlace *place, GArray *slots)
{
    if (!design_is_exact(place->design) || place->simultaneous || !place->arm_count) {
        v2_schedule(place, slots);
        return;
    }
    guint wanted = 0;
    for (guint i = 0; i < place->arm_count; i++)
        wanted += place->wanted[place->arms[i]];
    if (!place->may_share || !wanted)
        slots_add(slots, place->baseline, KIND_MEASURE);
    for (guint i = 0; i < place->arm_count; i++)
        if (place->wanted[place->arms[i]])
            slots_add(slots, place->arms[i], KIND_MEASURE);
    slots_add(slots, place->baseline, KIND_MEASURE);
}

static double baseline_trials(const Design *design)
{
    return design_is_exact(design) ? 1 : v2_baseline_trials(design);
}

static Interval widened(Interval interval, double low, double high)
{
    return (Interval){interval.value, MIN(interval.low, low), MAX(interval.high, high)};
}

// The test's Z is bounded by the number of draws, so with few its interval can be far wider than
// the data. But blocks that agree much better than the baseline's own trials do may be keeping step
// with a rhythm, and then they bound nothing.
static Interval bound_by_blocks(const Estimate *estimate, Interval interval, double alpha)
{
    const RefinedEstimate *refined = estimate->state;
    g_autoptr(GArray) contrasts = pairing_values(&estimate->of, &(double){0});
    Student plain = stats_mean((double *)contrasts->data, contrasts->len);
    // A window's ends are in fixed places, so only its spacers can be trusted.
    gboolean windows = !refined->draws.chain && !refined->draws.simultaneous;
    plain = windows ? refined->paired : plain;
    if (!(refined->paired.error < 2 * plain.error) || estimate->tick > plain.error)
        return interval;
    Interval tested = interval;
    double reach = WIDEST * stats_half_width(plain, alpha);
    interval.low = MAX(interval.low, plain.value - reach);
    interval.high = MIN(interval.high, plain.value + reach);
    // All n blocks fall on one side of the median with probability 2 / 2^n.
    if (!windows && ldexp(2, -(int)contrasts->len) <= alpha) {
        Moments range = stats_moments((double *)contrasts->data, contrasts->len);
        interval.low = MAX(interval.low, range.least);
        interval.high = MIN(interval.high, range.most);
    }
    // An arm that slows the next trial fools the plain t test, so only the test may show a gain.
    if (selection_metric(&estimate->of)->higher_is_better)
        interval.low = MIN(interval.low, MAX(tested.low, 0));
    else
        interval.high = MAX(interval.high, MIN(tested.high, 0));
    return widened(interval, interval.value, interval.value);
}

// The test assumes that the arms differ by a factor. Where they differ in shape, it estimates
// something between the median and the mean, so the interval takes in that of the medians. Medians
// that merely stray from the test's estimate count only if they are about as precise as it is.
static Interval allow_for_shapes(const Estimate *estimate, Interval interval, double alpha)
{
    const RefinedEstimate *refined = estimate->state;
    Student medians = refined->shapes.median;
    gboolean unlike = refined->shapes.most_spread > UNLIKE_SPREAD * refined->shapes.least_spread;
    gboolean strays = estimate->count >= MANY_BLOCKS &&
                      fabs(medians.value - interval.value) > 0.75 * medians.error &&
                      medians.error < 2.5 * refined->typical.error;
    Interval other = student_interval(medians, alpha);
    return unlike || strays ? widened(interval, other.low, other.high) : interval;
}

static Interval typical_interval(const Estimate *estimate, double alpha)
{
    const RefinedEstimate *refined = estimate->state;
    Interval interval;
    if (refined->tested)
        v2_test_interval(estimate, alpha, &interval);
    else
        interval = estimate_rounded_interval(estimate, alpha);
    if (refined->tested && refined->shapes.known && refined->chosen == SCORES_TYPICAL)
        interval = allow_for_shapes(estimate, interval, alpha);
    if (estimate->count >= FEWEST_TESTED && estimate->count < MANY_BLOCKS)
        interval = bound_by_blocks(estimate, interval, alpha);
    return interval;
}

static Interval contrast_interval(const Estimate *estimate, double alpha)
{
    const RefinedEstimate *refined = estimate->state;
    Interval interval = refined->tail_decides ? student_interval(estimate->student, alpha)
                                              : typical_interval(estimate, alpha);
    gboolean differs =
        (interval.low > 0 || interval.high < 0) &&
        reaches_margin(selection_design(&estimate->of), estimate_change(estimate, interval.value));
    if (refined->hidden > 0 && !differs)
        interval = widened(interval, -refined->hidden, refined->hidden);
    if (estimate->of.logs)
        return interval;
    interval.value = estimate->student.value;
    interval = widened(interval, interval.value, interval.value);
    interval.low = MAX(interval.low, refined->lowest);
    return interval;
}

// The coarsest step that a constant may have been rounded to, as a share of it: its last decimal
// place, or the kernel's tick. It is 0 where no coarse timer can be the cause: the unit is not one
// of time, or the step is under a millisecond, at which real trials always differ.
static double step_of_constant(const Metric *metric, double value)
{
    if (*metric->unit && !units_is_time(metric->unit))
        return 0;
    double kernel = KERNEL_TICK_S * units_factor("s", metric->unit), step = 1;
    if (fabs(remainder(value, kernel)) < 1e-9 * value)
        return kernel / value;
    while (fabs(remainder(value, step)) > 1e-9 * value)
        step /= 10;
    return step < 0.099 * kernel ? 0 : step / value;
}

// Noise that spans several ticks lets a mean see between them. Where most trials give one value,
// any change of under a tick may be hidden. Returns that tick if it reaches the margin, or else 0.
static double hidden_by_rounding(const Estimate *estimate, const GArray *baseline, double median)
{
    const Metric *metric = selection_metric(&estimate->of);
    guint usual = 0;
    for (guint i = 0; i < baseline->len; i++)
        usual += g_array_index(baseline, double, i) == median;
    if (!estimate->of.logs || metric->exact || 2 * usual < baseline->len ||
        !step_of_constant(metric, exp(median)))
        return 0;
    double tick =
        estimate->constant ? log1p(step_of_constant(metric, exp(median))) : estimate->tick;
    return tick >= estimate_margin(estimate) ? tick : 0;
}

// The lowest difference that leaves the arm at zero or more, if no value was under zero.
static double lowest_difference(const Estimate *estimate)
{
    for (guint t = 0; t < estimate->of.contrast->count; t++) {
        g_autoptr(GArray) values = selection_values(&estimate->of, t);
        if (stats_moments((double *)values->data, values->len).least < 0)
            return -INFINITY;
    }
    return estimate->of.contrast->kind == CONTRAST_COMPARISON ? -estimate->base : -INFINITY;
}

static void refine_contrast(Estimate *estimate, EstimateCache *cache)
{
    const Selection *of = &estimate->of;
    double plain = estimate->student.value;
    RefinedEstimate *refined = v2_refine_contrast(estimate, cache, FALSE);
    // Values that reach zero are mostly counts, of which the total matters.
    refined->tail_decides &= of->logs;
    if (refined->tested) {
        refined->chosen = refined->tail_decides ? SCORES_TYPICAL
                          : of->logs            ? refined->chosen
                                                : SCORES_MEAN;
        estimate->student = refined->found.shifts[refined->chosen];
    }
    if (!of->logs) {
        estimate->student.value = plain;
        refined->lowest = lowest_difference(estimate);
    }
    refined->typical = estimate->student;
    v3_compare_shapes(estimate, refined);
    refined->tail_decides &= refined->shapes.known;
    estimate->student = refined->tail_decides ? refined->shapes.mean : estimate->student;
    estimate->costly &= !refined->tail_decides;
    estimate->interval = contrast_interval;
    estimate->statistic = !of->logs || refined->tail_decides ? STATISTIC_MEAN
                          : refined->chosen == SCORES_MEAN   ? STATISTIC_GEOMETRIC_MEAN
                                                             : STATISTIC_MEDIAN;
    g_autoptr(GArray) baseline = selection_values(of, of->contrast->count - 1);
    double *values = (double *)baseline->data;
    refined->hidden = hidden_by_rounding(estimate, baseline,
                                         stats_select(values, baseline->len, baseline->len / 2));
    if (of->logs && estimate->statistic != STATISTIC_GEOMETRIC_MEAN)
        estimate->base = exp(refined->tail_decides ? v3_mean(of, values, baseline->len).value
                                                   : stats_median(values, baseline->len));
}

static Interval own_range(const Estimate *estimate, double alpha G_GNUC_UNUSED)
{
    return ((const RefinedEstimate *)estimate->state)->range;
}

// With no baseline to cancel the machine's drift, no confidence can be promised. So an arm's own
// value gets the range of the medians and the means of the run's parts.
static void refine_own(Estimate *estimate, EstimateCache *cache)
{
    const Selection *of = &estimate->of;
    g_autoptr(GArray) all = selection_values(of, 0);
    g_autoptr(GArray) alone = v3_screen_values(of, 0);
    g_array_append_vals(all, alone->data, alone->len);
    g_autofree double *copy = g_memdup2(all->data, all->len * sizeof *copy);
    double value = of->logs ? stats_median(copy, all->len) : v3_mean(of, copy, all->len).value;
    Interval range = {value, value, value};
    for (gsize b = 0, batches = MIN(all->len, V3_PARTS); b < batches; b++) {
        guint first = b * all->len / batches, count = (b + 1) * all->len / batches - first;
        double *batch = &g_array_index(all, double, first);
        double median = stats_median(batch, count);
        double mean = estimate->constant && !alone->len ? median : v3_mean(of, batch, count).value;
        range = widened(range, MIN(median, mean), MAX(median, mean));
    }
    v2_new_state(estimate, cache)->range = range;
    estimate->interval = own_range;
    estimate->statistic = of->logs ? STATISTIC_MEDIAN : STATISTIC_MEAN;
}

static void refine(Estimate *estimate, EstimateCache *cache)
{
    (estimate->of.contrast->kind == CONTRAST_OWN ? refine_own : refine_contrast)(estimate, cache);
}

static Interval typical_change(const Estimate *estimate, double alpha)
{
    Interval typical = typical_interval(estimate, alpha);
    return (Interval){expm1(typical.value), expm1(typical.low), expm1(typical.high)};
}

static void check(Answer *answer)
{
    const RefinedEstimate *refined = answer->estimate.state;
    if (!refined)
        return;
    v2_check_return(answer, TRUE);
    answer->has_typical = refined->tail_decides && answer->claimed;
    if (answer->has_typical) {
        answer->typical_for_holding = typical_change(&answer->estimate, answer->alphas.holds);
        answer->typical_for_breaking = typical_change(&answer->estimate, answer->alphas.broken);
    }
    if (refined->hidden > 0 && answer->verdict == VERDICT_INCONCLUSIVE) {
        notes_add(answer->notes, (Note){NOTE_COARSE, .figures = {expm1(refined->hidden)}});
        answer->hopeless =
            answer->estimate.constant && answer->estimate.count >= V2_BLOCKS_FOR_SAME;
    }
}

static gboolean settles(const Answer *answer)
{
    // A range of a few values says little, so it cannot end a run by being narrow.
    if (answer_contrast(answer)->kind == CONTRAST_OWN && !answer->claimed &&
        !answer->estimate.constant && answer->estimate.count < V3_PARTS &&
        v2_elapsed_s(&answer->estimate.of) < V2_CHEAP_S)
        return FALSE;
    return v2_is_answered(answer);
}

const Method method_v3 = {
    .schedule = schedule,
    .baseline_trials = baseline_trials,
    .looks = v2_looks,
    .alphas = v2_alphas,
    .refine = refine,
    .check = check,
    .screen = v3_screen,
    .settles = settles,
    .blocks_for_same = V2_BLOCKS_FOR_SAME,
};
