// Conditional least squares, the criterion of Cochrane and Orcutt (1949), minimised over the
// levels and the lags' coefficients together by Gauss-Newton steps.
#include "method/v1/v1.h"

#include <gsl/gsl_errno.h>
#include <gsl/gsl_linalg.h>

enum {
    LAGS = REGRESSION_LAGS,
    // The parameters: the coefficients of the lags, c, then the levels of groups 1 and up.
    CONSTANT = LAGS,
    MOST_PARAMETERS = CONSTANT + REGRESSION_MOST_GROUPS,
    // The first two steps are unweighted, as weights need the innovations of a fair fit.
    PLAIN_STEPS = 2,
    STEPS = 4,
};

// A row's variance is taken to be this share of the overall one, and for the rest a moving mean of
// the squared innovations before it, which keeps MEMORY of its value from row to row.
static const double STEADY_SHARE = 0.25, MEMORY = 0.7;
// The precision of a normal prior around zero on each lag's coefficient.
static const double SHRINKAGE = 3;
static const double DAMPING = 1e-3; // in rows

struct Regression {
    guint size; // how many parameters
    double parameters[MOST_PARAMETERS];
    gsize rows[REGRESSION_MOST_GROUPS], all_rows;
    double centre;    // the level of group 0, taken out of every value
    double noise;     // the mean square of the innovations
    double scale;     // the same, weighted and for each degree of freedom
    double *bread;    // J'WJ, and after a step its inverse
    double *meat;     // the sum of the outer products of the rows' scores
    double storage[]; // for those two
};

static double level(const Regression *self, guint group)
{
    return group ? self->parameters[CONSTANT + group] : 0;
}

// Returns the innovation of row `t`. `slopes` gets how its prediction moves with each parameter.
static double linearise(const Regression *self, const Series *series, gsize t, double *slopes)
{
    const double *y = series->values;
    const guint8 *groups = series->groups;
    double innovation = y[t] - self->centre - level(self, groups[t]) - self->parameters[CONSTANT];
    memset(slopes, 0, self->size * sizeof *slopes);
    slopes[CONSTANT + groups[t]] = 1;
    for (guint j = 0; j < LAGS; j++) {
        slopes[j] = y[t - 1 - j] - self->centre - level(self, groups[t - 1 - j]);
        innovation -= self->parameters[j] * slopes[j];
        slopes[CONSTANT + groups[t - 1 - j]] -= self->parameters[j];
    }
    slopes[CONSTANT] = 1; // group 0 has no level, and its place is the constant's
    return innovation;
}

// Only the lower triangles are filled.
static void add_row(Regression *self, const double *slopes, double weight, double pull,
                    double *score)
{
    for (guint i = 0; i < self->size; i++) {
        score[i] += pull * slopes[i];
        for (guint k = 0; k <= i && slopes[i] != 0; k++) {
            self->bread[i * self->size + k] += weight * slopes[i] * slopes[k];
            self->meat[i * self->size + k] += pull * pull * slopes[i] * slopes[k];
        }
    }
}

// A row's weight depends on earlier rows alone, so a slow trial is never discounted for being slow.
static void accumulate(Regression *self, const Series *series, gboolean weighted, double *score)
{
    memset(self->storage, 0, 2 * sizeof(double) * self->size * self->size);
    memset(self->rows, 0, sizeof self->rows);
    self->all_rows = 0;
    double recent = self->noise, squares = 0, weighted_squares = 0, slopes[MOST_PARAMETERS];
    for (gsize t = 0, run = 0; t < series->count; t++) {
        run = isnan(series->values[t]) ? 0 : run + 1;
        if (run <= LAGS)
            continue;
        double innovation = linearise(self, series, t, slopes), square = innovation * innovation;
        double expected = STEADY_SHARE * self->noise + (1 - STEADY_SHARE) * recent;
        double weight = weighted ? self->noise / expected : 1;
        add_row(self, slopes, weight, weight * innovation, score);
        recent = MEMORY * recent + (1 - MEMORY) * square;
        squares += square;
        weighted_squares += weight * square;
        self->rows[series->groups[t]]++;
        self->all_rows++;
    }
    self->noise = squares / (double)self->all_rows;
    self->scale = weighted_squares / ((double)self->all_rows - self->size);
}

static gboolean step(Regression *self, const Series *series, gboolean weighted)
{
    double score[MOST_PARAMETERS] = {0};
    accumulate(self, series, weighted, score);
    guint size = self->size;
    if (self->all_rows < 2 * size || !(self->noise > 0))
        return FALSE;
    // Pulling the coefficients toward zero steadies short series, and costs long ones nothing.
    for (guint j = 0; j < LAGS; j++) {
        self->bread[j * size + j] += SHRINKAGE * self->scale;
        score[j] -= SHRINKAGE * self->scale * self->parameters[j];
    }
    // A group that shows only in the lags of a row or two must not make the step wild.
    for (guint i = CONSTANT; i < size; i++)
        self->bread[i * size + i] += DAMPING;

    gsl_matrix_view bread = gsl_matrix_view_array(self->bread, size, size);
    if (gsl_linalg_cholesky_decomp1(&bread.matrix) != GSL_SUCCESS ||
        gsl_linalg_cholesky_invert(&bread.matrix) != GSL_SUCCESS)
        return FALSE;
    for (guint i = 0; i < size; i++)
        for (guint k = 0; k < size; k++)
            self->parameters[i] += self->bread[i * size + k] * score[k];
    return TRUE;
}

static void start_from_means(Regression *self, const Series *series)
{
    double means[REGRESSION_MOST_GROUPS] = {0}, firsts[REGRESSION_MOST_GROUPS] = {0};
    gsize counts[REGRESSION_MOST_GROUPS] = {0};
    for (gsize t = 0; t < series->count; t++) {
        if (isnan(series->values[t]))
            continue;
        guint group = series->groups[t];
        if (!counts[group]++)
            firsts[group] = series->values[t];
        means[group] += series->values[t] - firsts[group];
    }
    for (guint group = 0; group < series->group_count; group++) {
        means[group] = firsts[group] + means[group] / (double)counts[group];
        self->parameters[CONSTANT + group] = means[group] - means[0];
    }
    self->centre = means[0];
}

Regression *regression_new(const Series *series)
{
    gsl_set_error_handler_off();
    guint size = CONSTANT + series->group_count;
    g_autofree Regression *self = g_malloc0(sizeof *self + 2 * sizeof(double) * size * size);
    self->size = size;
    self->bread = self->storage;
    self->meat = self->storage + size * size;
    start_from_means(self, series);
    for (guint i = 0; i < STEPS; i++)
        if (!step(self, series, i >= PLAIN_STEPS))
            return NULL;
    return g_steal_pointer(&self);
}

gsize regression_rows(const Regression *regression, guint group)
{
    return regression->rows[group];
}

// The larger of two variances: the model's, and the sandwich, which does not trust the weights.
Student regression_contrast(const Regression *regression, const double *weights)
{
    guint size = regression->size;
    double value = 0, model = 0, sandwich = 0, lever[MOST_PARAMETERS] = {0};
    for (guint k = CONSTANT + 1; k < size; k++) {
        value += weights[k - CONSTANT] * regression->parameters[k];
        for (guint i = 0; i < size; i++)
            lever[i] += weights[k - CONSTANT] * regression->bread[k * size + i];
    }
    for (guint i = 0; i < size; i++) {
        model += i > CONSTANT ? weights[i - CONSTANT] * lever[i] : 0;
        for (guint k = 0; k <= i; k++)
            sandwich += (k < i ? 2 : 1) * lever[i] * regression->meat[i * size + k] * lever[k];
    }
    double fewest = INFINITY, rows = (double)regression->all_rows;
    for (guint group = 0; group < size - CONSTANT; group++)
        fewest = weights[group] != 0 ? MIN(fewest, (double)regression->rows[group]) : fewest;
    model *= regression->scale;
    sandwich *= MAX(rows / (rows - size), fewest / (fewest - 1));
    // Where the two agree, the other groups' rows bear out the variance, which earns more freedom.
    double freedom = (fewest - 1) * (1 + pow(MIN(model / sandwich, 1), 3));
    return (Student){value, sqrt(MAX(model, sandwich)), freedom};
}
