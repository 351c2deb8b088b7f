#include "stats/summary.h"

#include <math.h>

#include <gsl/gsl_fit.h>
#include <gsl/gsl_sort_double.h>

// Two passes, the second correcting the rounding of the first, so that a large offset costs no
// digits and a constant has a variance of exactly zero.
Moments stats_moments(const double *values, gsize count)
{
    Moments moments = {.least = values[0], .most = values[0]};
    double n = (double)count, offset = 0, residue = 0, squares = 0;
    for (gsize i = 0; i < count; i++) {
        offset += values[i] - values[0];
        moments.least = MIN(moments.least, values[i]);
        moments.most = MAX(moments.most, values[i]);
    }
    double mean = values[0] + offset / n;
    for (gsize i = 0; i < count; i++) {
        residue += values[i] - mean;
        squares += (values[i] - mean) * (values[i] - mean);
    }
    moments.mean = mean + residue / n;
    moments.variance = count > 1 ? MAX(squares - residue * residue / n, 0) / (n - 1) : NAN;
    return moments;
}

// Moves the values under `bound` to the front, and returns how many they are. The loop has no
// branch to mispredict, which makes it several times faster than GSL's on noise.
static gsize partition(double *values, gsize count, double bound)
{
    gsize below = 0;
    for (gsize i = 0; i < count; i++) {
        double value = values[i];
        values[i] = values[below];
        values[below] = value;
        below += value < bound;
    }
    return below;
}

double stats_select(double *values, gsize count, gsize rank)
{
    while (count > 1) {
        double a = values[count / 4], b = values[count / 2], c = values[3 * count / 4];
        double pivot = MAX(MIN(a, b), MIN(MAX(a, b), c));
        gsize below = partition(values, count, pivot);
        if (!below) {
            below = partition(values, count, nextafter(pivot, INFINITY));
            if (!below || rank < below)
                return pivot;
        }
        if (rank < below) {
            count = below;
        } else {
            values += below;
            count -= below;
            rank -= below;
        }
    }
    return *values;
}

double stats_median(double *values, gsize count)
{
    if (!count)
        return 0;
    double upper = stats_select(values, count, count / 2);
    return count % 2 ? upper : (stats_select(values, count / 2, count / 2 - 1) + upper) / 2;
}

enum { FEWEST_IN_HUMP = 5 };
static const double LEAST_HUMP_SHARE = 0.15;
// Cut in two, a bell curve has its halves 1.3 sums of deviations apart, and a flat one 1.7.
static const double HUMP_SEPARATION = 3;
static const double NORMAL_MEDIAN_DEVIATION = 0.6744897501960817;

double stats_tick(double *values, gsize count)
{
    gsl_sort(values, 1, count);
    double tick = INFINITY;
    gboolean tied = FALSE;
    for (gsize i = 1; i < count; i++) {
        if (values[i] == values[i - 1])
            tied = TRUE;
        else
            tick = MIN(tick, values[i] - values[i - 1]);
    }
    return tied && isfinite(tick) ? tick : 0;
}

double stats_robust_deviation(double *values, gsize count, double median)
{
    for (gsize i = 0; i < count; i++)
        values[i] = fabs(values[i] - median);
    return stats_median(values, count) / NORMAL_MEDIAN_DEVIATION;
}

// The cut that leaves the most variance between the two sides.
static gsize best_cut(const double *sorted, gsize count)
{
    double mean = stats_moments(sorted, count).mean, below = 0, best = 0;
    gsize cut = 0;
    for (gsize i = 1; i < count; i++) {
        below += sorted[i - 1] - mean;
        double between = below * below / ((double)i * (double)(count - i));
        if (between > best) {
            best = between;
            cut = i;
        }
    }
    return cut;
}

gboolean stats_two_humps(double *values, gsize count, double *low, double *high)
{
    gsl_sort(values, 1, count);
    gsize cut = best_cut(values, count), smaller = MIN(cut, count - cut);
    if (smaller < FEWEST_IN_HUMP || (double)smaller < LEAST_HUMP_SHARE * (double)count)
        return FALSE;
    Moments below = stats_moments(values, cut), above = stats_moments(values + cut, count - cut);
    *low = below.mean;
    *high = above.mean;
    return *high - *low > HUMP_SEPARATION * (sqrt(below.variance) + sqrt(above.variance));
}

Student stats_slope(const double *x, const double *y, gsize count)
{
    double slope, variance, unused[4];
    gsl_fit_linear(x, 1, y, 1, count, unused, &slope, unused + 1, unused + 2, &variance,
                   unused + 3);
    return (Student){slope, sqrt(variance), (double)count - 2};
}
