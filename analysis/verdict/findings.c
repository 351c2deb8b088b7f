#include "verdict/parts.h"

#include "base/units.h"

// A change is seen four times in five when it is this many errors beyond the interval's reach.
static const double POWER_Z = 0.8416;
// A change at the very margin needs endless trials, so advice assumes this much room.
static const double LEAST_ROOM_IN_MARGINS = 0.25;
// Unused padding has been seen to move a small kernel by a tenth; see docs/layout.md.
static const double LAYOUT_REACH = 0.15;
static const double MOST_TRIALS_ADVISED = 1e9;
enum { FEWEST_FOR_ADVICE = 16 }; // blocks

static double finite_or_nan(double value)
{
    return isfinite(value) ? value : NAN;
}

static Finding finding_of(const Answer *answer)
{
    Interval change = answer->interval, none = {NAN, NAN, NAN};
    return (Finding){
        .case_index = answer->estimate.of.case_index,
        .metric = answer->estimate.of.metric,
        .verdict = answer->verdict,
        .cause = answer->cause,
        .change = {finite_or_nan(change.value), finite_or_nan(change.low),
                   finite_or_nan(change.high)},
        .difference = answer->estimate.of.logs
                          ? none
                          : estimate_interval(&answer->estimate, answer->alphas.verdict),
        .trials = answer->estimate.trials,
        .statistic = answer->estimate.statistic,
        .mean_change = finite_or_nan(answer->mean_change),
        .rarest = answer->rarest,
        .notes = g_array_ref(answer->notes),
    };
}

// How many blocks an interval around a change of that size needs to exclude zero or fit the margin.
static guint trials_to_decide(const Answer *answer, double size, double error)
{
    const Estimate *estimate = &answer->estimate;
    double margin = estimate_margin(estimate);
    double room = size >= margin ? size : MAX(margin - size, LEAST_ROOM_IN_MARGINS * margin);
    double count = estimate->count, freedom = estimate->student.freedom / (count - 1);
    for (double n = count + 1; room > 0 && n < MOST_TRIALS_ADVISED; n = ceil(n * 1.1)) {
        Student then = {0, error * sqrt(count / n), freedom * (n - 1)};
        if (stats_half_width(then, answer->alphas.verdict) + POWER_Z * then.error < room) {
            double digit = pow(10, MAX(floor(log10(n)) - 1, 0));
            return (guint)(ceil(n / digit) * digit);
        }
    }
    return 0;
}

static void explain_inconclusive(const Answer *answer, Comparison *comparison)
{
    const Estimate *estimate = &answer->estimate;
    const Design *design = answer_design(answer);
    GArray *notes = comparison->finding.notes;
    if (estimate->count < FEWEST_TRIALS) {
        comparison->trials_needed = FEWEST_TRIALS;
        notes_add(notes, (Note){NOTE_TOO_FEW_TRIALS, .figures = {FEWEST_TRIALS}});
        return;
    }
    Interval interval = estimate_interval(estimate, answer->alphas.verdict);
    double half = interval.high - interval.value;
    // Slow trials may have stretched the interval that is shown, and they hide changes too.
    if (answer->seen && estimate->of.logs)
        half += fdim(log1p(answer->interval.high) - log1p(answer->interval.low),
                     interval.high - interval.low + 1e-9);
    double error = half / stats_critical_t(answer->alphas.verdict, estimate->student.freedom);
    comparison->detectable =
        finite_or_nan(MAX(design->margin, estimate_change(estimate, half + POWER_Z * error)));
    double size = fabs(estimate->student.value);
    // An undecided run says little about the change, so from method 3 on the advice is for no
    // change, and only where that is plausible and the noise is known.
    if (!method_for(design)->screen)
        comparison->trials_needed = trials_to_decide(answer, size, error);
    else if (estimate->count >= FEWEST_FOR_ADVICE && size < 2 * estimate->student.error &&
             !answer->claimed && !notes->len)
        comparison->trials_needed = trials_to_decide(answer, 0, error);
    if (answer->held || answer->decided || answer->hopeless ||
        (answer->defended && answer->unscreened))
        return;
    gboolean plain = isnan(comparison->detectable);
    notes_add(notes, (Note){plain ? NOTE_DETECTABLE_DIFFERENCE : NOTE_DETECTABLE_CHANGE,
                            .figures = {plain ? half + POWER_Z * error : comparison->detectable,
                                        comparison->trials_needed}});
}

static gboolean rules_out_loss(const Answer *answer)
{
    const Design *design = answer_design(answer);
    double low = as_gain(answer_metric(answer), answer->interval).low;
    return answer->verdict == VERDICT_SAME ||
           (answer->verdict == VERDICT_INCONCLUSIVE && design->claims->len && low < 0 &&
            !reaches_margin(design, low));
}

// Says how rare a slowdown could have been missed. Without a screen that follows from the blocks:
// what strikes a share p of the trials stays out of n of them with probability (1 - p)^n.
static void note_rare_slowdowns(const Answer *answer)
{
    const Design *design = answer_design(answer);
    guint count = answer->estimate.count;
    Note note = {NOTE_RARE_SLOWDOWN, {answer->seen, answer->rarest}, {answer_metric(answer)->unit}};
    gboolean matters =
        answer->defended || answer->verdict == VERDICT_BETTER || rules_out_loss(answer);
    if (!answer->seen) {
        note.figures[0] = count;
        note.figures[1] = 1 - pow(1 - design->confidence, 1.0 / count);
        matters = count < method_for(design)->blocks_for_same && rules_out_loss(answer) &&
                  !answer_metric(answer)->exact;
    }
    if (matters && !answer_is_of_one_program(answer))
        notes_add(answer->notes, note);
}

static void note_precision(const Answer *answer)
{
    double precision = answer_design(answer)->precision;
    if (!isnan(precision) && !answer_is_within(answer, precision))
        notes_add(answer->notes, (Note){NOTE_IMPRECISE, .figures = {precision}});
}

static gboolean may_be_layout(const Study *study, const Comparison *comparison)
{
    const Design *design = study->design;
    const Finding *finding = &comparison->finding;
    const Metric *metric = design_metric(design, finding->metric);
    json_t *one = json_object_get(study->info.builds, design_arm(design, comparison->arm)->name);
    json_t *other =
        json_object_get(study->info.builds, design_arm(design, comparison->baseline)->name);
    gboolean is_speed = !*metric->unit || units_is_time(metric->unit) || metric->higher_is_better;
    return one && other && !json_equal(one, other) && is_speed && metric->role == ROLE_PRIMARY &&
           verdict_differs(finding->verdict) && comparison->spread != 0 &&
           fabs(finding->change.value) < LAYOUT_REACH;
}

// The arm's value must agree with the change that is reported. While trials are few, that change
// may come from another estimate than `student`.
static double arm_value_of(const Answer *answer, const Finding *finding)
{
    const Estimate *estimate = &answer->estimate;
    if (!estimate->of.logs)
        return estimate->base + finding->difference.value;
    gboolean of_student = answer->interval.value == expm1(estimate->student.value);
    return estimate->base *
           (of_student ? exp(estimate->student.value) : 1 + answer->interval.value);
}

static void add_comparison(Results *results, const Answer *answer, const Diagnostics *diagnostics)
{
    const Estimate *estimate = &answer->estimate;
    const Term *terms = answer_contrast(answer)->terms;
    guint metrics = answer_design(answer)->metrics->len, metric = answer->estimate.of.metric;
    const Diagnostics *arm = &diagnostics[terms[0].arm * metrics + metric];
    const Diagnostics *baseline = &diagnostics[terms[1].arm * metrics + metric];
    Comparison comparison = {
        .finding = finding_of(answer),
        .baseline = terms[1].arm,
        .arm = terms[0].arm,
        .baseline_value = estimate->base,
        .spread = baseline->count ? finite_or_nan(baseline->spread) : NAN,
        .detectable = NAN,
    };
    comparison.arm_value = arm_value_of(answer, &comparison.finding);
    if (answer->verdict == VERDICT_INCONCLUSIVE)
        explain_inconclusive(answer, &comparison);
    if (answer->verdict != VERDICT_VOID) {
        note_precision(answer);
        if (may_be_layout(results->study, &comparison))
            notes_add(answer->notes, (Note){.kind = NOTE_LAYOUT});
        note_rare_slowdowns(answer);
        diagnostics_note(baseline, arm, answer_metric(answer), answer->notes);
    }
    g_array_append_val(results->comparisons, comparison);
}

static void add_own_value(Results *results, const Answer *answer, const Diagnostics *diagnostics)
{
    const Interval none = {NAN, NAN, NAN};
    OwnValue own = {finding_of(answer), answer->cause ? none : answer->interval};
    own.finding.change = own.finding.difference = none;
    g_array_append_val(results->values, own);
    if (answer->cause)
        return;
    if (isnan(own.value.low))
        notes_add(answer->notes, (Note){NOTE_TOO_FEW_TRIALS, .figures = {FEWEST_TRIALS}});
    else
        note_precision(answer);
    const Diagnostics *found = &diagnostics[own.finding.metric];
    if (found->drift != 0)
        notes_add(answer->notes, (Note){NOTE_LONE_DRIFT, .figures = {found->drift}});
    diagnostics_note(&(Diagnostics){0}, found, answer_metric(answer), answer->notes);
    if (answer->defended)
        note_rare_slowdowns(answer);
    gboolean is_range = answer->estimate.statistic != STATISTIC_GEOMETRIC_MEAN;
    if (own.value.low < own.value.high)
        notes_add(results->notes, (Note){.kind = is_range ? NOTE_LONE_RANGE : NOTE_LONE_ARM});
}

void findings_add(Results *results, const Answer *answer, const Diagnostics *diagnostics)
{
    static const EffectKind kinds[] = {[CONTRAST_MAIN] = EFFECT_MAIN,
                                       [CONTRAST_INTERACTION] = EFFECT_INTERACTION,
                                       [CONTRAST_RATIO] = EFFECT_RATIO};
    const Contrast *contrast = answer_contrast(answer);
    if (contrast->kind == CONTRAST_COMPARISON) {
        add_comparison(results, answer, diagnostics);
    } else if (contrast->kind == CONTRAST_OWN) {
        add_own_value(results, answer, diagnostics);
    } else {
        Effect effect = {finding_of(answer), kinds[contrast->kind], g_strdup(contrast->name)};
        g_array_append_val(results->effects, effect);
    }
}
