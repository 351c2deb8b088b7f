// The test follows the typical trial, and users pay the mean. The two part when an arm is slow now
// and then, which shows in how far its trials lie from their neighbours in time.
#include "method/v3/v3.h"

#include "stats/summary.h"

enum { NEIGHBOURS = 4, LONGEST_RHYTHM = 24 }; // on each side; in trials

Student v3_mean(const Selection *of, const double *values, guint count)
{
    if (!of->logs)
        return stats_mean(values, count);
    double sign = v3_loss_sign(of);
    g_autofree double *times = g_new(double, count);
    for (guint i = 0; i < count; i++)
        times[i] = exp(sign * values[i]);
    Student mean = stats_mean(times, count);
    return (Student){sign * log(mean.value), mean.error / mean.value, mean.freedom};
}

GArray *v3_screen_values(const Selection *of, guint term)
{
    const GArray *screens = selection_arm(of, term)->screens;
    GArray *values = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint i = 0; screens && i < screens->len; i++) {
        const ScreenEntry *entry = &g_array_index(screens, ScreenEntry, i);
        double value = study_value(of->counted->study, entry->trial, of->metric);
        // The blocks chose the scale, and a later value may be too small for it.
        double scaled = of->logs ? log(MAX(value, 1e-30)) : value;
        if (entry->blocks <= of->blocks && isfinite(value))
            g_array_append_val(values, scaled);
    }
    return values;
}

// The distance at which trials are most alike. A rhythm must do clearly better than a shorter one.
static guint find_rhythm(const double *noise, guint count)
{
    guint rhythm = 1;
    double least = INFINITY;
    for (guint lag = 1; lag <= MIN(count / 4, LONGEST_RHYTHM); lag++) {
        double steps = 0;
        for (guint t = lag; t < count; t++)
            steps += fabs(noise[t] - noise[t - lag]);
        if (steps / (count - lag) < 0.75 * least) {
            least = steps / (count - lag);
            rhythm = lag;
        }
    }
    return rhythm;
}

// How far a trial lies above the median of its neighbours.
static double excess_at(const double *noise, guint count, guint t, guint rhythm)
{
    double near[2 * NEIGHBOURS];
    guint found = 0;
    for (guint step = rhythm; step <= NEIGHBOURS * rhythm; step += rhythm) {
        if (step <= t)
            near[found++] = noise[t - step];
        if (t + step < count)
            near[found++] = noise[t + step];
    }
    return found ? noise[t] - stats_median(near, found) : 0;
}

// A simultaneous trial has its whole block for neighbours.
static double excess_in_block(const Draws *draws, const double *noise, guint t)
{
    guint first = t, end = t, block = draws_trial(draws, t)->block;
    while (first && draws_trial(draws, first - 1)->block == block)
        first--;
    while (end < draws->series->len && draws_trial(draws, end)->block == block)
        end++;
    g_autofree double *others = g_memdup2(noise + first, (end - first) * sizeof *noise);
    return noise[t] - stats_median(others, end - first);
}

// The median, with the error that the values on either side of it imply (McKean and Schrader,
// 1984). It reorders `values`.
static Student median_of(double *values, guint count)
{
    guint outside = (guint)MAX((count + 1) / 2.0 - sqrt(count), 1) - 1;
    double steps = count - 1 - 2.0 * outside, errors = steps / sqrt(count);
    double high = stats_select(values, count, count - 1 - outside);
    double low = stats_select(values, count, outside);
    return (Student){stats_median(values, count), (high - low) / (2 * errors), steps};
}

// The shape of one arm's values, from how far each lies above its neighbours.
typedef struct {
    Student median, mean; // in the blocks
    double spread;        // the mean distance from that median
    Student screened[2];  // the mean with the screens: of all, and with the worst one forgiven
} Shape;

// It takes the excesses in the blocks, and adds those of the screens. The rhythm comes from the
// blocks too: in a run of the arm alone, a slowdown of every tenth trial would pass for one.
static Shape shape_of(const Selection *of, guint term, GArray *excesses, guint rhythm)
{
    Shape shape = {.median = median_of((double *)excesses->data, excesses->len)};
    shape.mean = v3_mean(of, (double *)excesses->data, excesses->len);
    for (guint i = 0; i < excesses->len; i++)
        shape.spread +=
            fabs(g_array_index(excesses, double, i) - shape.median.value) / excesses->len;
    g_autoptr(GArray) alone = v3_screen_values(of, term);
    // In a screen of few periods, a slow trial would have too few neighbours to stand out from.
    rhythm = alone->len < NEIGHBOURS * rhythm ? 1 : rhythm;
    for (guint t = 0; t < alone->len; t++) {
        double excess = excess_at((double *)alone->data, alone->len, t, rhythm);
        g_array_append_val(excesses, excess);
    }
    double *all = (double *)excesses->data;
    shape.screened[0] = alone->len ? v3_mean(of, all, excesses->len) : shape.mean;
    guint last = excesses->len - 1;
    gboolean up = v3_loss_sign(of) > 0;
    double second_worst = stats_select(all, last + 1, up ? last - 1 : 1);
    all[up ? last : 0] = second_worst;
    shape.screened[1] = v3_mean(of, all, last + 1);
    return shape;
}

static void add_term(Student *sum, Student term, double weight)
{
    *sum =
        stats_sum((Student[]){*sum, {weight * term.value, weight * term.error, term.freedom}}, 2);
}

void v3_compare_shapes(const Estimate *estimate, RefinedEstimate *refined)
{
    const Selection *of = &estimate->of;
    const Draws *draws = &refined->draws;
    guint count = draws->series->len;
    Student typical = {estimate->student.value, 0, INFINITY};
    g_autofree double *noise = g_new(double, count);
    for (guint t = 0; t < count; t++)
        noise[t] = draws_point(draws, t)->residual -
                   (typical.value - draws->rough) * draws_point(draws, t)->shift;
    guint rhythm = draws->simultaneous ? 1 : find_rhythm(noise, count);
    Shapes all = {
        typical, typical, {typical, typical}, {typical, typical}, .least_spread = INFINITY};
    Student medians = {0, 0, INFINITY};
    for (guint term = 0; term < of->contrast->count; term++) {
        g_autoptr(GArray) excesses = g_array_new(FALSE, FALSE, sizeof(double));
        for (guint t = 0; t < count; t++) {
            if (draws_point(draws, t)->arm != of->contrast->terms[term].arm)
                continue;
            double excess = draws->simultaneous ? excess_in_block(draws, noise, t)
                                                : excess_at(noise, count, t, rhythm);
            g_array_append_val(excesses, excess);
        }
        if (excesses->len < FEWEST_TRIALS)
            return;
        Shape shape = shape_of(of, term, excesses, rhythm);
        double weight = of->contrast->terms[term].weight;
        g_autoptr(GArray) values = selection_values(of, term);
        add_term(&medians, median_of((double *)values->data, values->len), weight);
        add_term(&all.median, shape.median, weight);
        add_term(&all.mean, shape.mean, weight);
        for (guint i = 0; i < 2; i++) {
            // Slow trials of the baseline can only help the arm, so they may be left out.
            Student none = {v3_loss_sign(of) * MIN(v3_loss_sign(of) * shape.screened[i].value, 0),
                            0, 1};
            add_term(&all.screened[i], shape.screened[i], weight);
            add_term(&all.arm_only[i], weight > 0 ? shape.screened[i] : none, weight);
        }
        all.least_spread = MIN(all.least_spread, shape.spread);
        all.most_spread = MAX(all.most_spread, shape.spread);
    }
    // One trial of each block is its median, so many excesses are zero and show no error.
    if (draws->simultaneous) {
        g_autoptr(GArray) contrasts = pairing_values(of, &(double){0});
        all.median = median_of((double *)contrasts->data, contrasts->len);
    }
    // The neighbours' noise blurs an arm's shape, so they are used only if they cancel much drift.
    all.median = medians.error < 1.5 * all.median.error ? medians : all.median;
    all.known = TRUE;
    refined->shapes = all;
}
