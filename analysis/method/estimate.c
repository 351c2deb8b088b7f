#include "method/estimate.h"

#include "stats/summary.h"

// A timer's tick shows in this many values, or not at all.
enum { TICK_SAMPLE = 128 };

GArray *selection_values(const Selection *selection, guint term)
{
    GArray *array = trial_index_values(selection->counted, selection_arm(selection, term),
                                       selection->metric, selection->blocks);
    double *values = (double *)array->data;
    for (guint i = 0; selection->logs && i < array->len; i++)
        values[i] = log(values[i]);
    return array;
}

guint selection_anchor(const Selection *selection, const BlockEntry *entry)
{
    return study_trial(selection->counted->study, entry->opening)->arm;
}

double selection_anchor_mean(const Selection *selection, const BlockEntry *entry)
{
    double opening = selection_value(selection, entry->opening);
    return (opening + selection_value(selection, entry->closing)) / 2;
}

// An arm that missed some blocks is set against the anchors of the blocks that it was in.
static double block_value(const Selection *selection, const ArmTrials *arm, guint index)
{
    const BlockEntry *entry = arm_trials_entry(arm, index);
    if (entry_is_anchor(entry))
        return selection_anchor_mean(selection, entry);
    guint anchor = selection_anchor(selection, entry);
    const ArmTrials *anchors = trial_index_arm(selection->counted, selection->case_index, anchor);
    double value = selection_value(selection, entry->trial);
    if (index >= anchors->count || arm_trials_entry(anchors, index)->opening == entry->opening)
        return value;
    return value - selection_anchor_mean(selection, entry) +
           selection_anchor_mean(selection, arm_trials_entry(anchors, index));
}

static guint32 block_of(const Selection *selection, const ArmTrials *arm, guint index)
{
    return study_trial(selection->counted->study, arm_trials_entry(arm, index)->trial)->block;
}

// The mean of the arm's values with that block number, or NaN. `cursor` only moves forward, so a
// block that is asked for twice counts once.
static double paired_value(const Selection *selection, const ArmTrials *arm, guint32 block,
                           guint *cursor)
{
    double sum = 0, count = 0;
    for (; *cursor < arm->count && block_of(selection, arm, *cursor) <= block; ++*cursor) {
        if (block_of(selection, arm, *cursor) < block)
            continue;
        double value = selection_value(selection, arm_trials_entry(arm, *cursor)->trial);
        sum += isnan(value) ? 0 : value;
        count += !isnan(value);
    }
    return count > 0 ? sum / count : NAN;
}

GArray *pairing_values(const Selection *selection, double *base)
{
    const Contrast *contrast = selection->contrast;
    const ArmTrials *first = selection_arm(selection, 0);
    gboolean paired = selection_design(selection)->layout == LAYOUT_PAIRED;
    guint blocks = paired ? first->count : selection->blocks, kept = 0;
    GArray *array = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(double)), blocks);
    double *values = (double *)array->data, negative = 0;
    g_autofree double *bases = g_new0(double, blocks);
    for (guint t = 0; t < contrast->count; t++)
        negative += MIN(contrast->terms[t].weight, 0);
    for (guint t = 0; t < contrast->count; t++) {
        const ArmTrials *arm = selection_arm(selection, t);
        double weight = contrast->terms[t].weight, in_base = MIN(weight, 0) / negative;
        for (guint i = 0, cursor = 0; i < blocks; i++) {
            double value =
                paired ? paired_value(selection, arm, block_of(selection, first, i), &cursor)
                       : block_value(selection, arm, i);
            values[i] += weight * value;
            bases[i] += in_base * value;
        }
    }
    for (guint i = 0; i < blocks; i++) {
        values[kept] = values[i];
        bases[kept] = bases[i];
        kept += !isnan(values[i]);
    }
    *base = kept ? stats_moments(bases, kept).mean : NAN;
    return g_array_set_size(array, kept);
}

double pairing_variance(const Selection *selection, guint term, double variance)
{
    double weight = selection->contrast->terms[term].weight;
    return weight * weight * variance /
           (entry_is_anchor(arm_trials_entry(selection_arm(selection, term), 0)) ? 2 : 1);
}

// Rounding to a tick adds a variance of tick^2 / 12 to each trial.
double pairing_rounding_variance(const Selection *selection, double tick)
{
    double squares = 0;
    for (guint t = 0; t < selection->contrast->count; t++)
        squares += pairing_variance(selection, t, 1);
    return squares * tick * tick / 12;
}

// Chooses the scale, and returns the size of the largest value.
static double survey(Estimate *estimate)
{
    double least = INFINITY, largest = 0;
    estimate->of.logs = FALSE;
    estimate->constant = TRUE;
    for (guint t = 0; t < estimate->of.contrast->count; t++) {
        g_autoptr(GArray) array = selection_values(&estimate->of, t);
        const double *values = (double *)array->data;
        for (guint i = 0; i < array->len; i++) {
            least = MIN(least, values[i]);
            largest = MAX(largest, fabs(values[i]));
            estimate->constant &= values[i] == values[0];
        }
    }
    estimate->of.logs = least > 0;
    return largest;
}

static double find_tick(Selection head)
{
    double sample[TICK_SAMPLE];
    guint count = 0;
    head.blocks = MIN(head.blocks, MAX(TICK_SAMPLE / 2 / head.contrast->count, FEWEST_TRIALS));
    for (guint t = 0; t < head.contrast->count && count < TICK_SAMPLE; t++) {
        g_autoptr(GArray) values = selection_values(&head, t);
        for (guint i = 0; i < values->len && count < TICK_SAMPLE; i++)
            sample[count++] = g_array_index(values, double, i);
    }
    return stats_tick(sample, count);
}

static void estimate_own(Estimate *estimate)
{
    g_autoptr(GArray) values = selection_values(&estimate->of, 0);
    estimate->count = estimate->trials = MIN(values->len, estimate->of.blocks);
    if (values->len)
        estimate->student = stats_series_mean((double *)values->data, values->len);
    estimate->base = estimate->student.value;
}

static void estimate_unpaired(Estimate *estimate)
{
    const Contrast *contrast = estimate->of.contrast;
    g_autofree Student *parts = g_new(Student, contrast->count);
    double base = 0, negative = 0;
    estimate->count = G_MAXUINT;
    for (guint t = 0; t < contrast->count; t++) {
        double weight = contrast->terms[t].weight;
        g_autoptr(GArray) values = selection_values(&estimate->of, t);
        guint count = values->len;
        Student mean = count ? stats_mean((double *)values->data, count) : (Student){NAN, NAN, NAN};
        parts[t] = (Student){weight * mean.value, weight * mean.error, mean.freedom};
        base += weight < 0 ? parts[t].value : 0;
        negative += MIN(weight, 0);
        estimate->count = MIN(estimate->count, count);
        estimate->trials = t == 0 ? count : estimate->trials;
    }
    estimate->student = stats_sum(parts, contrast->count);
    estimate->base = base / negative;
}

static void estimate_paired(Estimate *estimate)
{
    g_autoptr(GArray) values = pairing_values(&estimate->of, &estimate->base);
    estimate->count = estimate->trials = values->len;
    if (values->len)
        estimate->student = stats_mean((double *)values->data, values->len);
}

void estimate_raise_error(Estimate *estimate, double block_variance)
{
    estimate->student.error = MAX(estimate->student.error, sqrt(block_variance / estimate->count));
}

// Two constants one step apart may be one value, rounded both ways.
static gboolean may_be_rounding(const Estimate *estimate)
{
    if (!estimate->constant || estimate->of.contrast->count != 2 || estimate->student.value == 0)
        return FALSE;
    Selection raw = estimate->of;
    raw.logs = FALSE;
    g_autoptr(GArray) arm = selection_values(&raw, 0);
    g_autoptr(GArray) other = selection_values(&raw, 1);
    double first = g_array_index(arm, double, 0);
    double steps = first / (first - g_array_index(other, double, 0));
    return !(fabs(steps - round(steps)) > 1e-6);
}

// If one value rounds up with probability p, all n trials of the arm go one way and all 2n of the
// baseline the other with probability p^n (1 - p)^2n + p^2n (1 - p)^n, which is about (4/27)^n
// at worst.
Interval estimate_rounded_interval(const Estimate *estimate, double alpha)
{
    Estimate wary = *estimate;
    if (may_be_rounding(estimate) && pow(4.0 / 27, wary.count) > alpha)
        estimate_raise_error(&wary, pairing_rounding_variance(&wary.of, wary.student.value));
    return student_interval(wary.student, alpha);
}

double estimate_margin(const Estimate *estimate)
{
    double margin = selection_design(&estimate->of)->margin;
    return estimate->of.logs ? log1p(margin) : margin * fabs(estimate->base);
}

Estimate estimate_make(Selection selection, Refine *refine, EstimateCache *cache)
{
    const Design *design = selection_design(&selection);
    selection.blocks = design->layout == LAYOUT_BLOCKS ? selection.blocks : G_MAXUINT;
    Estimate estimate = {.of = selection, .student = {NAN, NAN, NAN}, .base = NAN};
    double largest = survey(&estimate);
    if (selection.contrast->kind == CONTRAST_OWN)
        estimate_own(&estimate);
    else if (design->layout == LAYOUT_UNPAIRED)
        estimate_unpaired(&estimate);
    else
        estimate_paired(&estimate);
    estimate.base = estimate.of.logs ? exp(estimate.base) : estimate.base;
    if (!estimate.count)
        return estimate;

    // With weights such as a third, equal values cancel only to within a rounding error.
    if (fabs(estimate.student.value) < 1e-13 * (estimate.of.logs ? 1 : largest))
        estimate.student.value = 0;
    if (estimate.constant)
        estimate.student.error = 0;
    if (estimate.constant && selection_metric(&selection)->exact)
        return estimate;
    if (estimate.count < FEWEST_TRIALS) {
        estimate.student.error = NAN;
        return estimate;
    }
    estimate.tick = estimate.constant ? 0 : find_tick(estimate.of);
    if (refine)
        refine(&estimate, cache);
    estimate_raise_error(&estimate, pairing_rounding_variance(&estimate.of, estimate.tick));
    return estimate;
}

Interval estimate_interval(const Estimate *estimate, double alpha)
{
    return estimate->interval ? estimate->interval(estimate, alpha)
                              : student_interval(estimate->student, alpha);
}

double estimate_change(const Estimate *estimate, double figure)
{
    if (estimate->of.logs)
        return expm1(figure);
    return figure == 0 ? 0 : figure / fabs(estimate->base);
}

Interval estimate_change_interval(const Estimate *estimate, double alpha)
{
    Interval scaled = estimate_interval(estimate, alpha);
    return (Interval){estimate_change(estimate, scaled.value),
                      estimate_change(estimate, scaled.low),
                      estimate_change(estimate, scaled.high)};
}
