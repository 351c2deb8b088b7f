// Each trial is predicted from those before it, which takes out drift and rhythms, and the error of
// that prediction is clipped, which tames heavy tails. Several predictors and clippings are tried,
// and blended by how well each would show a difference between neighbours.
#include "method/v2/v2.h"

#include <gsl/gsl_linalg.h>
#include <gsl/gsl_math.h>

#include "stats/summary.h"

enum { MOST_LAGS = 24, TRIALS_PER_LAG = 5 };
static const guint orders[] = {0, 2, 6, 12, MOST_LAGS};
// The shares of the errors that are left unclipped.
enum { CLIPPINGS = 4 };
static const double unclipped_shares[CLIPPINGS] = {1, 0.9, 0.65, 0.35};
// In the predictor, values count up to this many robust deviations, and each lag's weight is drawn
// towards zero as by this many trials that show nothing.
static const double TAME_DEVIATIONS = 3, RIDGE_TRIALS = 3;

typedef struct {
    double *scores;
    double weight; // the sum of those that went in
} Blend;

typedef struct {
    guint count;
    double *centred, *tame, *errors, *clipped, *scratch;
    // The normal equations of the longest predictor. Each shorter one is their top left corner.
    double gram[MOST_LAGS][MOST_LAGS], products[MOST_LAGS];
    Blend typical, mean;
} Scoring;

static double median_of(const Scoring *self, const double *values)
{
    memcpy(self->scratch, values, self->count * sizeof *values);
    return stats_select(self->scratch, self->count, self->count / 2);
}

static void tame_series(Scoring *self, const double *noise)
{
    double median = median_of(self, noise);
    double bound = TAME_DEVIATIONS * stats_robust_deviation(self->scratch, self->count, median);
    for (guint t = 0; t < self->count; t++) {
        self->centred[t] = noise[t] - median;
        self->tame[t] = CLAMP(self->centred[t], -bound, bound);
    }
}

// Values before the first count as zero, so each entry follows from its neighbour on the diagonal.
static gboolean factor_equations(Scoring *self, guint lags)
{
    const double *x = self->tame;
    guint last = self->count - 1;
    double ridge = 0;
    for (guint lag = 0; lag <= lags; lag++) {
        double sum = 0;
        for (guint t = lag; t <= last; t++)
            sum += x[t] * x[t - lag];
        if (lag)
            self->products[lag - 1] = sum;
        else
            ridge = RIDGE_TRIALS * sum / self->count;
        for (guint i = 0; i + lag < lags; i++) {
            sum -= x[last - i] * x[last - i - lag];
            self->gram[i + lag][i] = sum + (lag ? 0 : ridge);
        }
    }
    if (!(ridge > 0))
        return FALSE;
    gsl_matrix_view gram = gsl_matrix_view_array_with_tda(*self->gram, lags, lags, MOST_LAGS);
    return gsl_linalg_cholesky_decomp1(&gram.matrix) == GSL_SUCCESS;
}

// The error of a prediction is the sum of taps[k] times the value k trials back.
static void fit_taps(Scoring *self, guint lags, double *taps)
{
    taps[0] = 1;
    if (!lags)
        return;
    for (guint k = 0; k < lags; k++)
        taps[k + 1] = -self->products[k];
    gsl_matrix_view gram = gsl_matrix_view_array_with_tda(*self->gram, lags, lags, MOST_LAGS);
    gsl_vector_view weights = gsl_vector_view_array(taps + 1, lags);
    gsl_linalg_cholesky_svx(&gram.matrix, &weights.vector);
}

static void add_scaled(double *restrict sums, const double *restrict values, double factor,
                       guint count)
{
    for (guint t = 0; t < count; t++)
        sums[t] += factor * values[t];
}

static void find_errors(Scoring *self, const double *taps, guint lags)
{
    memcpy(self->errors, self->centred, self->count * sizeof *self->errors);
    for (guint k = 1; k <= lags; k++)
        add_scaled(self->errors + k, self->tame, taps[k], self->count - k);
    double median = lags ? median_of(self, self->errors) : 0;
    for (guint t = 0; t < self->count; t++)
        self->errors[t] -= median;
}

// Each selection leaves the smaller errors in front, so the next need look no further.
static void find_bounds(const Scoring *self, double bounds[CLIPPINGS])
{
    for (guint t = 0; t < self->count; t++)
        self->scratch[t] = fabs(self->errors[t]);
    bounds[0] = INFINITY;
    for (gsize i = 1, among = self->count; i < CLIPPINGS; i++) {
        gsize rank = (gsize)(unclipped_shares[i] * (self->count - 1));
        bounds[i] = stats_select(self->scratch, among, rank);
        among = rank + 1;
    }
}

static void blend_add(Blend *blend, const double *scores, guint count, double slope, double merit)
{
    double weight = gsl_pow_4(merit);
    add_scaled(blend->scores, scores, weight / slope, count);
    blend->weight += weight;
}

// A shift in one trial also spoils the predictions of the next ones, so its score is the sum of
// all those errors, each by its tap. `steps` is the size of the noise, which keeps merits near 1.
static void try_clipping(Scoring *self, const double *taps, guint lags, double bound, double steps)
{
    double inside = 0, total = 0;
    for (guint t = 0; t < self->count; t++) {
        total += self->clipped[t] = CLAMP(self->errors[t], -bound, bound);
        inside += self->clipped[t] == self->errors[t];
    }
    for (guint t = 0; t < self->count; t++)
        self->clipped[t] -= total / self->count;
    double *scores = self->scratch, scatter = 0, gain = taps[0] * taps[0];
    memcpy(scores, self->clipped, self->count * sizeof *scores);
    for (guint k = 1; k <= lags; k++) {
        add_scaled(scores, self->clipped + k, taps[k], self->count - k);
        gain += taps[k] * (taps[k] - taps[k - 1]);
    }
    for (guint t = 1; t < self->count; t++)
        scatter += (scores[t] - scores[t - 1]) * (scores[t] - scores[t - 1]);
    double slope = gain * inside / self->count, merit = slope * slope * steps / scatter;
    if (!(scatter > 1e-20 * steps))
        return;
    blend_add(&self->typical, scores, self->count, slope, merit);
    // An outlier is kept out of the predictions, so its own error is all that there is of it.
    if (isinf(bound))
        blend_add(&self->mean, self->clipped, self->count, 1, merit);
}

void score_series(const double *noise, guint count, gboolean predicted, double *typical,
                  double *mean)
{
    g_autofree double *room = g_new(double, (gsize)5 * count);
    Scoring self = {.count = count,
                    .centred = room,
                    .tame = room + count,
                    .errors = room + (gsize)2 * count,
                    .clipped = room + (gsize)3 * count,
                    .scratch = room + (gsize)4 * count,
                    .typical = {memset(typical, 0, count * sizeof *typical), 0},
                    .mean = {memset(mean, 0, count * sizeof *mean), 0}};
    double steps = 0, taps[MOST_LAGS + 1], bounds[CLIPPINGS];
    for (guint t = 1; t < count; t++)
        steps += (noise[t] - noise[t - 1]) * (noise[t] - noise[t - 1]);
    tame_series(&self, noise);
    guint most_lags = predicted ? MIN(count / TRIALS_PER_LAG, MOST_LAGS) : 0;
    if (most_lags && !factor_equations(&self, most_lags))
        most_lags = 0;
    for (guint i = 0; i < G_N_ELEMENTS(orders) && orders[i] <= most_lags; i++) {
        fit_taps(&self, orders[i], taps);
        find_errors(&self, taps, orders[i]);
        find_bounds(&self, bounds);
        for (guint j = 0; j < CLIPPINGS; j++)
            try_clipping(&self, taps, orders[i], bounds[j], steps);
    }
    for (guint t = 0; t < count && self.mean.weight > 0; t++) {
        typical[t] /= self.typical.weight;
        mean[t] /= self.mean.weight;
    }
}
