// Only an arm's own trials can show that it is slow now and then, so it runs alone until it has
// enough. This decides how many that is, and stretches the interval to what they show.
#include "method/v3/v3.h"

#include <gsl/gsl_cdf.h>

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

// Stretches an interval of the change to include a loss, which is on the estimate's scale.
static void stretch_to(const Estimate *estimate, double loss, Interval *change)
{
    if (v3_loss_sign(&estimate->of) > 0)
        change->high = MAX(change->high, estimate_change(estimate, loss));
    else
        change->low = MIN(change->low, estimate_change(estimate, -loss));
}

// Stretches the interval on the side of a loss to include the mean. For an arm that `passes`, the
// mean's own error counts too.
static void allow_for_mean(const Answer *answer, gboolean forgiven, gboolean passes, double alpha,
                           Interval *change)
{
    const Estimate *estimate = &answer->estimate;
    const RefinedEstimate *refined = estimate->state;
    Student mean = refined->shapes.screened[forgiven], own = refined->shapes.arm_only[forgiven];
    double sign = v3_loss_sign(&estimate->of), margin = estimate_margin(estimate);
    double loss = sign * mean.value;
    if (passes) {
        gboolean parted =
            loss - sign * refined->typical.value > MAX(margin, 3 * refined->typical.error);
        alpha = parted ? alpha : (1 - answer_design(answer)->confidence) / 2;
        double bound = MIN(loss + stats_half_width(mean, alpha),
                           sign * own.value + stats_half_width(own, alpha));
        loss = MAX(loss, bound - (parted ? 0 : (MEAN_MARGINS - 1) * margin));
    }
    stretch_to(estimate, loss, change);
}

static void allow_for_level(Answer *answer)
{
    const Estimate *estimate = &answer->estimate;
    LevelDoubt doubt = v3_doubt_level(estimate);
    Interval before = answer->for_holding;
    stretch_to(estimate, doubt.loss, &answer->interval);
    stretch_to(estimate, doubt.loss, &answer->for_holding);
    if (answer->for_holding.low == before.low && answer->for_holding.high == before.high)
        return;
    answer->baseline_screens = doubt.baseline_trials;
    double change = estimate_change(estimate, v3_loss_sign(&estimate->of) * doubt.loss);
    if (doubt.loss > estimate_margin(estimate))
        notes_add(answer->notes, (Note){NOTE_SLOW_SCREEN, .figures = {change}});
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
    if (passes && !own)
        allow_for_level(answer);
    answer->screen_to = wanted >= seen + 1 ? (guint)MIN(wanted, 1e9) : 0;
    answer->seen = seen;
    answer->rarest = forgiven ? gsl_cdf_beta_Pinv(design->confidence, 2, seen - 1)
                              : 1 - pow(1 - design->confidence, 1.0 / seen);
}
