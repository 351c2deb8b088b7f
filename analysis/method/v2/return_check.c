#include "method/v2/v2.h"

// A shift of this many errors is reason to go on, though not to void. An arm that slows the next
// trial makes a false gain, and is far likelier than its opposite, so a gain is held sooner.
static const double SUSPICIOUS = 2, SUSPICIOUS_FOR_GAIN = 1, SUSPICIOUS_IF_WARY = 0.5;

// A rhythm can keep step with a few blocks, and the test has little power in them. So until there
// are this many, the plain estimate can hold a verdict back, and nothing is void.
enum { BLOCKS_FOR_VOID = 16 };

static gboolean has_enough(const Estimate *estimate)
{
    return estimate->count >= MIN(BLOCKS_FOR_VOID, selection_design(&estimate->of)->max_blocks);
}

static gboolean is_undisturbed(const Draws *draws, guint t, guint baseline)
{
    return draws_point(draws, t)->arm == baseline &&
           (!t || draws_point(draws, t - 1)->arm == baseline);
}

// The line through the undisturbed baselines on either side, which cancels drift.
static double baseline_at(const Draws *draws, gint64 before, gint64 after, guint t)
{
    if (before == NONE || after == draws->series->len)
        return draws_point(draws, before == NONE ? after : before)->value;
    double share = (double)(t - before) / (double)(after - before);
    return (1 - share) * draws_point(draws, before)->value +
           share * draws_point(draws, after)->value;
}

// The steps from each of some trials to the next of them.
typedef struct {
    double count, latest, squares;
} Steps;

static void steps_add(Steps *steps, double value)
{
    steps->squares += steps->count++ > 0 ? pow(value - steps->latest, 2) : 0;
    steps->latest = value;
}

// The baselines just after the arm, against those that follow no arm.
static Student plain_aftermath(const Draws *draws, guint arm, guint baseline)
{
    Steps disturbed = {0}, undisturbed = {0};
    gint64 before = NONE, after = NONE, count = draws->series->len;
    double sum = 0;
    for (guint t = 0; t < count; t++) {
        const SeriesPoint *point = draws_point(draws, t);
        while (after < count && (after <= t || !is_undisturbed(draws, after, baseline)))
            after++;
        if (is_undisturbed(draws, t, baseline)) {
            before = t;
            steps_add(&undisturbed, point->value);
        } else if (point->arm == baseline && draws_point(draws, t - 1)->arm == arm &&
                   (before != NONE || after < count)) {
            sum += point->value - baseline_at(draws, before, after, t);
            steps_add(&disturbed, point->value);
        }
    }
    double steps = disturbed.count + undisturbed.count - 2;
    if (!disturbed.count || steps < 1)
        return (Student){0};
    double variance = (disturbed.squares + undisturbed.squares) / steps / 2;
    // Neighbouring steps share a trial, which leaves them two thirds of their degrees of freedom.
    return (Student){sum / disturbed.count,
                     sqrt(variance / disturbed.count + variance / undisturbed.count),
                     MAX(steps * 2 / 3, 1)};
}

// Of the contrast's arms, the largest shift that one leaves behind.
static Student aftermath(const Estimate *estimate)
{
    const RefinedEstimate *refined = estimate->state;
    Student worst = {0};
    for (guint t = 0; t < estimate->of.contrast->count; t++) {
        const BlockEntry *first = arm_trials_entry(selection_arm(&estimate->of, t), 0);
        if (entry_is_anchor(first))
            continue;
        Student found = plain_aftermath(&refined->draws, estimate->of.contrast->terms[t].arm,
                                        selection_anchor(&estimate->of, first));
        worst = fabs(found.value) >= fabs(worst.value) ? found : worst;
    }
    // The test is the better evidence, but its clipping understates a large shift.
    if (refined->tested && has_enough(estimate) &&
        estimate->of.contrast->kind == CONTRAST_COMPARISON) {
        Student tested = refined->found.aftermath;
        double scale = tested.value ? MAX(worst.value / tested.value, 1) : 1;
        worst = (Student){scale * tested.value, scale * tested.error, tested.freedom};
    }
    worst.error = MAX(worst.error, estimate->tick / sqrt(6.0 * estimate->count));
    return worst;
}

// About half of the baselines follow the arm, so a shift in them moves the estimate by half of it.
// That matters when it is a quarter of a change, or could hide one of the margin.
static gboolean shift_matters(const Answer *answer, double shift)
{
    double value = answer->estimate.student.value, bias = shift / 2;
    gboolean either_way = answer_contrast(answer)->kind != CONTRAST_COMPARISON;
    if (reaches_margin(answer_design(answer), answer->interval.value))
        return (either_way ? fabs(bias / value) : -bias / value) > 0.25;
    double unbiased = value + (either_way ? copysign(bias, value) : bias);
    return reaches_margin(answer_design(answer), estimate_change(&answer->estimate, unbiased));
}

void v2_check_return(Answer *answer, gboolean wary)
{
    // Simultaneous trials have no order.
    if (((const RefinedEstimate *)answer->estimate.state)->draws.simultaneous)
        return;
    Student shift = aftermath(&answer->estimate);
    double change = estimate_change(&answer->estimate, shift.value);
    gboolean matters = shift_matters(answer, shift.value);
    if (!matters && !reaches_margin(answer_design(answer), change))
        return;
    double least_gain = as_gain(answer_metric(answer), answer->for_holding).low;
    double suspicious = least_gain > 0 ? SUSPICIOUS_FOR_GAIN : SUSPICIOUS;
    if (wary && least_gain > -answer_design(answer)->margin && !has_enough(&answer->estimate))
        suspicious = 0;
    else if (wary && least_gain > 0)
        suspicious = SUSPICIOUS_IF_WARY;
    double errors = fabs(shift.value) / shift.error;
    if (has_enough(&answer->estimate) && errors > SUSPICIOUS &&
        errors > stats_critical_t(answer->alphas.check, shift.freedom)) {
        if (matters)
            answer_void(answer, VOID_RETURN, (Note){NOTE_NO_RETURN, .figures = {change}});
        else
            notes_add(answer->notes, (Note){NOTE_RETURN_SKEWS, .figures = {change}});
    } else if (matters && errors > suspicious) {
        answer->held = TRUE;
        answer->verdict = VERDICT_INCONCLUSIVE;
        notes_add(answer->notes, (Note){NOTE_RETURN_IN_DOUBT, .figures = {change}});
    }
}
