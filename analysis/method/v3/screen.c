// The test follows the typical trial, and users pay the mean. The two part when an arm is slow now
// and then, which shows in how far its trials lie from their neighbours in time. An arm's own
// trials can show that, so it runs alone until it has enough; baselines are only added when there
// is something to explain.
#include "method/v3/v3.h"

#include <gsl/gsl_cdf.h>

#include "stats/summary.h"

enum { NEIGHBOURS = 4, LONGEST_RHYTHM = 24 }; // on each side; in trials

// A slowdown as frequent as `tail` may stay hidden for this share of the error budget. The rest is
// for the test.
static const double HIDDEN_SHARE = 0.2;
// One slow trial may be the machine's doing. It is forgiven after this many times the usual trials,
// when a slowdown as frequent as `tail` is as sure to have struck twice.
static const double FORGIVING = 1.45;
// While the trials take no longer than this, they go on to a tenth of `tail`.
static const double CHEAP_FOR_CLAIM_S = 3, CHEAP_S = 0.5;
// What a whole run may spend on screens that no claim asks for.
static const double UNCLAIMED_S = 60;
// What it may spend past a limit on trials, on the screens that its claims need.
static const double OVERRUN_S = 600;
// A claim on an arm's own value is decided only after watching it for this long. A machine can run
// for seconds at nearly twice or half its usual speed, so a limit within that factor takes longer.
static const double WATCH_S = 3, CLOSE_WATCH_S = 10, CLOSE_FACTOR = 2;
// The mean is noisier than the median. Until the two part, it need only rule out this many margins,
// at a level that does not pay for the repeated looks.
static const double MEAN_MARGINS = 3;

static double loss_sign(const Selection *of)
{
    return selection_metric(of)->higher_is_better ? -1 : 1;
}

Student v3_mean(const Selection *of, const double *values, guint count)
{
    if (!of->logs)
        return stats_mean(values, count);
    double sign = loss_sign(of);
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
    gboolean up = loss_sign(of) > 0;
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
            Student none = {loss_sign(of) * MIN(loss_sign(of) * shape.screened[i].value, 0), 0, 1};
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

// How long one of the arm's processes lasts, and how many rows it gives. The first may be cold or
// slow, so it is the shorter of two.
static double process_s(const Selection *of, double *rows)
{
    const Study *study = of->counted->study;
    double least_s = INFINITY;
    for (guint i = 0; i < 2; i++) {
        guint first = arm_trials_entry(selection_arm(of, 0), i)->trial, end = first;
        double start_s = study_trial(study, first)->start_s;
        while (first && study_trial(study, first - 1)->start_s == start_s)
            first--;
        while (end + 1 < study->trials->len && study_trial(study, end)->start_s == start_s)
            end++;
        least_s = fmin(least_s, study_trial(study, end)->start_s - start_s);
        *rows = end - first;
    }
    return MAX(least_s, 1e-4);
}

// What strikes a share p of the trials stays out of n of them with probability (1 - p)^n.
static double trials_to_see(double share, double miss)
{
    return ceil(log(miss) / log1p(-share));
}

static double trials_for_tail(const Design *design)
{
    return trials_to_see(design_tail(design), HIDDEN_SHARE * (1 - design->confidence));
}

static double watch_s(const Answer *answer)
{
    const GPtrArray *claims = answer_design(answer)->claims;
    for (guint i = 0; i < claims->len; i++) {
        const Claim *claim = claims->pdata[i];
        if (claim_is_on_value(claim) &&
            fabs(log(claim->amount / answer->interval.value)) < log(CLOSE_FACTOR))
            return CLOSE_WATCH_S;
    }
    return WATCH_S;
}

// The trials that an arm should have before it passes, and the most that it may have to forgive a
// slow one.
typedef struct {
    double wanted, most;
} Quota;

static Quota quota_of(const Answer *answer)
{
    const Design *design = answer_design(answer);
    gboolean own = answer_contrast(answer)->kind == CONTRAST_OWN;
    double rows, each_s = process_s(&answer->estimate.of, &rows);
    // The time of one more trial of every arm in every case.
    double round_s = each_s * design->cases->len * MAX(design->arms->len - 1, 1) /
                     CLAMP(rows, 1, design->cases->len);
    double needed = trials_for_tail(design), wanted = needed;
    double cheap_s = answer->defended ? CHEAP_FOR_CLAIM_S : isinf(design->precision) ? 0 : CHEAP_S;
    // Constant values come from a count or a stand-in, not from a clock.
    if (design_tail(design) < 1 && !answer->estimate.constant)
        wanted = MAX(needed, MIN(trials_to_see(design_tail(design) / 10, 1 - design->confidence),
                                 cheap_s / each_s));
    if (!answer->defended && (own || isnan(design->tail)))
        wanted = own ? 0 : MIN(wanted, UNCLAIMED_S / round_s);
    if (own && !answer->estimate.constant)
        wanted = MAX(wanted, MAX(watch_s(answer) / each_s, V3_PARTS));

    double limit = design->open_ended ? INFINITY : design->max_blocks;
    double overrun = answer->defended && (needed - limit) * round_s <= OVERRUN_S ? needed : 0;
    return (Quota){MIN(wanted, MAX(limit, overrun)), MAX(limit, FORGIVING * overrun)};
}

// The fewest trials among the arms whose slowdown would be a loss.
static guint trials_seen(const Selection *of)
{
    guint fewest = G_MAXUINT;
    for (guint t = 0; t < of->contrast->count; t++)
        if (of->contrast->terms[t].weight > 0)
            fewest = MIN(fewest, arm_trials_seen(selection_arm(of, t), of->blocks));
    return fewest;
}

// Stretches the interval on the side of a loss to include the mean. For an arm that `passes`, the
// mean's own error counts too.
static void allow_for_mean(const Answer *answer, gboolean forgiven, gboolean passes, double alpha,
                           Interval *change)
{
    const Estimate *estimate = &answer->estimate;
    const RefinedEstimate *refined = estimate->state;
    Student mean = refined->shapes.screened[forgiven], own = refined->shapes.arm_only[forgiven];
    double sign = loss_sign(&estimate->of), margin = estimate_margin(estimate);
    double loss = sign * mean.value;
    if (passes) {
        gboolean parted =
            loss - sign * refined->typical.value > MAX(margin, 3 * refined->typical.error);
        alpha = parted ? alpha : (1 - answer_design(answer)->confidence) / 2;
        double bound = MIN(loss + stats_half_width(mean, alpha),
                           sign * own.value + stats_half_width(own, alpha));
        loss = MAX(loss, bound - (parted ? 0 : (MEAN_MARGINS - 1) * margin));
    }
    if (sign > 0)
        change->high = MAX(change->high, estimate_change(estimate, loss));
    else
        change->low = MIN(change->low, estimate_change(estimate, -loss));
}

static void note_mean(Answer *answer, Student mean)
{
    const Estimate *estimate = &answer->estimate;
    const RefinedEstimate *refined = estimate->state;
    Student typical = refined->typical;
    mean = refined->tail_decides ? refined->shapes.mean : mean;
    answer->mean_change = estimate_change(estimate, mean.value);
    if (refined->tail_decides ||
        (estimate->statistic == STATISTIC_MEDIAN &&
         fabs(mean.value - typical.value) > MAX(estimate_margin(estimate), 3 * typical.error)))
        v2_note_tail(answer, typical.value, mean.value);
}

void v3_screen(Answer *answer)
{
    const Estimate *estimate = &answer->estimate;
    const RefinedEstimate *refined = estimate->state;
    const Design *design = answer_design(answer);
    const Metric *metric = answer_metric(answer);
    gboolean own = answer_contrast(answer)->kind == CONTRAST_OWN;
    gboolean passes = answer->defended || answer->verdict == VERDICT_SAME ||
                      answer->verdict == VERDICT_BETTER || (own && answer->claimed);
    guint seen = trials_seen(&estimate->of);
    gboolean forgiven = FALSE;
    answer->unscreened = !metric->exact && seen < trials_for_tail(design);
    if (!refined || metric->exact)
        return;
    Quota quota = passes ? quota_of(answer) : (Quota){0};
    double wanted = quota.wanted;
    const Shapes *shapes = &refined->shapes;
    if (shapes->known) {
        // One slow trial that moves the mean this much is forgiven only after a longer screen.
        double worst = fabs(shapes->arm_only[0].value - shapes->arm_only[1].value);
        if (worst > estimate_margin(estimate) / 2 && seen >= floor(wanted)) {
            wanted = MIN(FORGIVING * wanted, quota.most);
            forgiven = seen >= floor(MAX(wanted, FORGIVING * trials_for_tail(design)));
        }
        note_mean(answer, shapes->screened[0]);
    }
    if (shapes->known && (passes || answer->verdict != VERDICT_WORSE)) {
        allow_for_mean(answer, forgiven, passes, answer->alphas.verdict, &answer->interval);
        allow_for_mean(answer, forgiven, passes, answer->alphas.holds, &answer->for_holding);
    }
    answer->screen_to = wanted >= seen + 1 ? (guint)MIN(wanted, 1e9) : 0;
    answer->seen = seen;
    answer->rarest = forgiven ? gsl_cdf_beta_Pinv(design->confidence, 2, seen - 1)
                              : 1 - pow(1 - design->confidence, 1.0 / seen);
}
