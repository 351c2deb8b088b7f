#include "method/v2/v2.h"

// The draws' contrasts, for one d.
typedef struct {
    double sum;
    double variance; // of that sum, as the schedule gives it
    double scatter;  // the same, as the contrasts' own scatter gives it
} ContrastSum;

static ContrastSum sum_contrasts(const Draws *draws, guint lag, const double *scores)
{
    ContrastSum total = {0};
    double count = draws->all->len, squares = 0;
    for (guint i = 0; i < draws->all->len; i++) {
        double variance, contrast = draw_contrast(draws, i, lag, scores, &variance);
        total.sum += contrast;
        total.variance += variance;
        squares += contrast * contrast;
    }
    total.scatter = MAX(squares - total.sum * total.sum / count, 0) * count / (count - 1);
    return total;
}

enum { SUM_AFTERMATH = SCORE_KINDS, SUMS };

static void test_shift(const Draws *draws, double shift, ContrastSum sums[SUMS])
{
    guint count = draws->series->len;
    g_autofree double *noise = g_new(double, (gsize)3 * count);
    double *typical = noise + count, *mean = typical + count;
    for (guint t = 0; t < count; t++)
        noise[t] =
            draws_point(draws, t)->residual - (shift - draws->rough) * draws_point(draws, t)->shift;
    score_series(noise, count, draws->predicted, typical, mean);
    sums[SCORES_TYPICAL] = sum_contrasts(draws, 0, typical);
    sums[SCORES_MEAN] = sum_contrasts(draws, 0, mean);
    sums[SUM_AFTERMATH] = sum_contrasts(draws, 1, typical);
}

// How fast the sum falls as d rises, if each score rises as its own trial does.
static double plain_slope(const Draws *draws)
{
    g_autofree double *shifts = g_new(double, draws->series->len);
    for (guint t = 0; t < draws->series->len; t++)
        shifts[t] = draws_point(draws, t)->shift;
    return sum_contrasts(draws, 0, shifts).sum;
}

// Where a line of that slope, midway between the sums on either side of `shift`, is zero.
static Student root_of(ContrastSum below, ContrastSum above, double shift, double slope)
{
    double variance = MAX(below.variance + above.variance, below.scatter + above.scatter) / 2;
    return (Student){shift + (below.sum + above.sum) / 2 / slope, sqrt(variance) / slope, 0};
}

// The shift in the trial after the arm's. The estimate has already absorbed part of it, so the
// slope is reduced by that part.
static Student aftermath_at(const ContrastSum below[SUMS], const ContrastSum above[SUMS],
                            double step, double freedom)
{
    ContrastSum low = below[SUM_AFTERMATH], high = above[SUM_AFTERMATH];
    double fall = below[SCORES_TYPICAL].sum - above[SCORES_TYPICAL].sum;
    double sum = low.sum + (high.sum - low.sum) * below[SCORES_TYPICAL].sum / fall;
    double variance = MAX(low.variance + high.variance, low.scatter + high.scatter) / 2;
    double slope = fall / (2 * step) * (1 - MIN(pow((high.sum - low.sum) / fall, 2), 0.5));
    return (Student){sum / slope, sqrt(variance) / slope, freedom};
}

gboolean shift_test_estimate(const Draws *draws, Student start, ShiftEstimates *found)
{
    enum { MOST_STEPS = 10 };
    double shift = start.value, step = start.error;
    Student *estimates = found->shifts;
    for (guint i = 0; i < MOST_STEPS && step > 0; i++) {
        ContrastSum below[SUMS], above[SUMS];
        test_shift(draws, shift - step, below);
        test_shift(draws, shift + step, above);
        for (ScoreKind kind = 0; kind < SCORE_KINDS; kind++) {
            double slope = (below[kind].sum - above[kind].sum) / (2 * step);
            // The step suits the typical trial. Over so short a one, a slight change in the
            // predictor of large errors can pass for a steep slope, and so hide the tail.
            if (kind == SCORES_MEAN)
                slope = plain_slope(draws);
            estimates[kind] = root_of(below[kind], above[kind], shift, slope);
            estimates[kind].freedom = draws->all->len - 1;
        }
        found->aftermath = aftermath_at(below, above, step, draws->all->len - 1);
        const Student *typical = &estimates[SCORES_TYPICAL];
        double move = typical->value - shift;
        // Clipping makes the sum uneven, so it may rise over a short step.
        if (!(typical->error > 0 && isfinite(move) && estimates[SCORES_MEAN].error > 0)) {
            step *= 2;
            continue;
        }
        if (fabs(move) <= step && (step <= 2.5 * typical->error || i + 1 == MOST_STEPS))
            return TRUE;
        shift += CLAMP(move, -3 * step, 3 * step);
        step = fabs(move) > 3 * step ? 2 * step
               : fabs(move) > step   ? step
                                     : MAX(typical->error, step / 4);
    }
    return FALSE;
}

typedef struct {
    const Draws *draws;
    ScoreKind kind;
    double from, direction;
    double normal_bar, student_bar;
} EndSearch;

// Above 1 where the test rejects the shift at that distance. The schedule's variance is right if
// the arms differ by a constant; the scatter also allows for an arm that is noisier than the rest.
static double evidence(const EndSearch *search, double distance)
{
    ContrastSum sums[SUMS];
    test_shift(search->draws, search->from + search->direction * distance, sums);
    ContrastSum sum = sums[search->kind];
    double bar =
        MAX(search->normal_bar * sqrt(sum.variance), search->student_bar * sqrt(sum.scatter));
    return bar > 0 ? -search->direction * sum.sum / bar : 0;
}

// Regula falsi, which keeps clear of the bracket's ends. The end that is returned is one that the
// test rejects.
static double find_end(const EndSearch *search, double error)
{
    enum { MOST_WIDENINGS = 12, MOST_STEPS = 8 };
    double near = 0, at_near = 0, far = search->student_bar * error, at_far = evidence(search, far);
    for (guint i = 0; at_far < 1; i++) {
        if (i == MOST_WIDENINGS)
            return NAN;
        near = far;
        at_near = at_far;
        far *= 1.25 + 0.25 * i;
        at_far = evidence(search, far);
    }
    for (guint i = 0; i < MOST_STEPS && far - near > 0.02 * far && at_far > 1.01; i++) {
        double share = (1.003 - at_near) / (at_far - at_near);
        double middle = near + CLAMP(share, 0.15, 0.95) * (far - near);
        double at_middle = evidence(search, middle);
        *(at_middle < 1 ? &near : &far) = middle;
        *(at_middle < 1 ? &at_near : &at_far) = at_middle;
    }
    return search->from + search->direction * far;
}

Interval shift_test_interval(const Draws *draws, ScoreKind kind, Student estimate, double alpha)
{
    double z = stats_critical_z(alpha), t = stats_critical_t(alpha, estimate.freedom);
    EndSearch down = {draws, kind, estimate.value, -1, z, t};
    EndSearch up = {draws, kind, estimate.value, 1, z, t};
    return (Interval){estimate.value, find_end(&down, estimate.error),
                      find_end(&up, estimate.error)};
}
