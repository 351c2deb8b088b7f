#include "stats/steps.h"

#include <math.h>

#include "stats/summary.h"

// The median distance between two normal values, in standard deviations.
static const double MEDIAN_DISTANCE = 0.954;
// Places whose fit is within this of the best make a 95% region: -2 log(1 - sqrt(0.95)). See
// Siegmund, "Confidence sets in change-point problems" (1988).
static const double PLAUSIBLE_MISFIT = 7.35;

// Of the weights, and of the weighted values, before each index.
typedef struct {
    double weight, value;
} RunningSum;

static double level(const RunningSum *sums, guint first, guint end)
{
    return (sums[end].value - sums[first].value) / (sums[end].weight - sums[first].weight);
}

// How much better than zero one level fits these values.
static double level_gain(const RunningSum *sums, guint first, guint end)
{
    return level(sums, first, end) * (sums[end].value - sums[first].value);
}

// The square of a step's size in its standard errors.
static double step_gain(const RunningSum *sums, guint first, guint at, guint end)
{
    double size = level(sums, at, end) - level(sums, first, at);
    return size * size /
           (1 / (sums[at].weight - sums[first].weight) + 1 / (sums[end].weight - sums[at].weight));
}

// These are lower medians, so that one step among three values does not pass for their noise.
static double least_error(const double *values, const double *errors, guint count)
{
    g_autofree double *scratch = g_memdup2(errors, count * sizeof *errors);
    double usual = stats_select(scratch, count, (count - 1) / 2);
    for (guint i = 1; i < count; i++)
        scratch[i - 1] = fabs(values[i] - values[i - 1]);
    double step = stats_select(scratch, count - 1, (count - 2) / 2);
    return count < 3 ? usual : fmax(usual, step / MEDIAN_DISTANCE);
}

// The bounds (guint), from 0 to `count`, of the levels that fit best when each step has a price.
static GArray *partition(const RunningSum *sums, guint count, double price)
{
    g_autofree double *best = g_new0(double, count + 1);
    g_autofree guint *starts = g_new0(guint, count + 1);
    for (guint end = 1; end <= count; end++) {
        best[end] = -INFINITY;
        for (guint first = 0; first < end; first++) {
            double gain = best[first] + level_gain(sums, first, end) - price;
            starts[end] = gain > best[end] ? first : starts[end];
            best[end] = fmax(gain, best[end]);
        }
    }
    GArray *bounds = g_array_new(FALSE, FALSE, sizeof(guint));
    g_array_append_val(bounds, count);
    while (count > 0) {
        count = starts[count];
        g_array_prepend_val(bounds, count);
    }
    return bounds;
}

// The smallest goes first, so that small steps one way add up to one that counts.
static void merge_small_steps(GArray *bounds, const RunningSum *sums, double price, double least)
{
    for (guint weakest = 1; weakest;) {
        const guint *at = (const guint *)bounds->data;
        double smallest = INFINITY;
        weakest = 0;
        for (guint i = 1; i + 1 < bounds->len; i++) {
            double size = fabs(level(sums, at[i], at[i + 1]) - level(sums, at[i - 1], at[i]));
            if (size < smallest && (size < least * (1 - 1e-9) ||
                                    step_gain(sums, at[i - 1], at[i], at[i + 1]) < price)) {
                smallest = size;
                weakest = i;
            }
        }
        if (weakest)
            g_array_remove_index(bounds, weakest);
    }
}

static LevelStep locate(const RunningSum *sums, guint first, guint at, guint end)
{
    LevelStep step = {at, at, at, level(sums, first, at), level(sums, at, end)};
    double bar = step_gain(sums, first, at, end) - PLAUSIBLE_MISFIT;
    for (guint other = first + 1; other < end; other++)
        if (step_gain(sums, first, other, end) > bar) {
            step.earliest = MIN(step.earliest, other);
            step.latest = MAX(step.latest, other);
        }
    return step;
}

GArray *stats_steps(const double *values, const double *errors, guint count, double alpha,
                    double least)
{
    GArray *steps = g_array_new(FALSE, FALSE, sizeof(LevelStep));
    if (count < 2)
        return steps;
    // Exact values still need a finite weight.
    double floor = fmax(least_error(values, errors, count), fmax(least / 1000, 1e-12));
    g_autofree RunningSum *sums = g_new0(RunningSum, count + 1);
    for (guint i = 0; i < count; i++) {
        double weight = pow(fmax(errors[i], floor), -2);
        sums[i + 1] =
            (RunningSum){sums[i].weight + weight, sums[i].value + weight * (values[i] - values[0])};
    }
    // Each place where a step could be gets an equal share of alpha.
    double price = pow(stats_critical_z(alpha / (count - 1)), 2);
    g_autoptr(GArray) bounds = partition(sums, count, price);
    merge_small_steps(bounds, sums, price, least);
    const guint *at = (const guint *)bounds->data;
    for (guint i = 1; i + 1 < bounds->len; i++) {
        LevelStep step = locate(sums, at[i - 1], at[i], at[i + 1]);
        step.before += values[0];
        step.after += values[0];
        g_array_append_val(steps, step);
    }
    return steps;
}
