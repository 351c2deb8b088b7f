#include "method/v1/v1.h"

#include "stats/summary.h"

typedef struct {
    guint blocks;
    double weight;
} Stop;

// Dense at first, where one more block is a large part of the cost. After these, each look comes
// half as late again as the one before.
static const Stop stops[] = {{3, 8},  {4, 10}, {5, 10}, {6, 8},  {8, 8},  {10, 7}, {12, 7},
                             {15, 6}, {19, 6}, {24, 5}, {30, 4}, {36, 6}, {48, 5}};
static const double LATE_WEIGHT = 3;
static const double LEAST_LAST_PART = 0.15;

static Stop stop_at(guint index)
{
    if (index < G_N_ELEMENTS(stops))
        return stops[index];
    double blocks = stop_at(index - 1).blocks * 1.5;
    return (Stop){(guint)MIN(blocks, G_MAXUINT), LATE_WEIGHT};
}

static LookPlan plan_looks(const Design *design)
{
    LookPlan plan = {0};
    guint most = MAX(design->max_blocks, FEWEST_TRIALS);
    guint least = CLAMP(design->min_blocks, FEWEST_TRIALS, most), next = 0;
    while (stop_at(next).blocks <= least && least < most)
        next++;
    if (least < most)
        looks_add(&plan, least, stop_at(next - 1).weight);
    for (; least < most && stop_at(next).blocks < most; next++)
        looks_add(&plan, stop_at(next).blocks, stop_at(next).weight);

    double total = 0, last = MAX(LEAST_LAST_PART, 1.5 / (plan.count + 1.5));
    for (guint i = 0; i < plan.count; i++)
        total += plan.parts[i];
    for (guint i = 0; i < plan.count; i++)
        plan.parts[i] *= (1 - last) / total;
    looks_add(&plan, most, last);
    return plan;
}

// The share of honest experiments that the A-B-A check may void, and so may the controls.
static const double CHECK_BUDGET = 0.01;

Alphas v1_alphas(Budget budget)
{
    double alpha = (1 - budget.design->confidence) * budget.part / budget.sharers;
    guint batch = MAX(budget.design->batch_size, 1);
    return (Alphas){.verdict = alpha,
                    .holds = alpha,
                    .broken = alpha / batch,
                    .check = CHECK_BUDGET * budget.part / budget.asked / batch};
}

// Periodic noise can keep step with the blocks for a while and mimic a shift. Without this factor
// on the error, noise of period four voids 5% of honest runs.
static const double RHYTHM_ALLOWANCE = 1.5;
// Evidence at this level is reason to go on, though not to void.
static const double RETURN_SUSPICION = 0.05;
// Shares of a change that the shift could account for.
static const double SOME = 0.25, MUCH = 0.5;

static gboolean excludes_zero(Student estimate, double alpha)
{
    return fabs(estimate.value) > stats_half_width(estimate, alpha);
}

// How far the baseline closes its blocks from where it opened them, beyond what a steady drift
// accounts for. Taking the smaller of the raw and the corrected figure keeps the noise of the
// correction from raising alarms.
static Student baseline_shift(const Estimate *estimate, const ArmTrials *arm)
{
    guint blocks = estimate->of.blocks, count = 0;
    g_autofree double *gaps = g_new(double, 3 * (gsize)blocks);
    double *places = gaps + blocks, *openings = places + blocks, span = 0;
    for (guint i = 0; i < blocks; i++) {
        const BlockEntry *entry = arm_trials_entry(arm, i);
        places[count] = entry->opening;
        openings[count] = selection_value(&estimate->of, entry->opening);
        gaps[count] = selection_value(&estimate->of, entry->closing) - openings[count];
        if (!isfinite(gaps[count]))
            continue;
        span += entry->closing - entry->opening;
        count++;
    }
    if (count < FEWEST_TRIALS)
        return (Student){0};
    Student shift = stats_correlated_mean(gaps, count);
    double corrected = shift.value - stats_slope(places, openings, count).value * span / count;
    if (corrected * shift.value <= 0)
        shift.value = 0;
    else if (fabs(corrected) < fabs(shift.value))
        shift.value = corrected;
    shift.error = MAX(shift.error, estimate->tick / sqrt(6.0 * count));
    return shift;
}

// The largest shift among the blocks of the answer's arms. `crowded` tells whether an arm had
// others beside it, which then inherit what the baseline does.
static Student worst_shift(const Answer *answer, gboolean *crowded)
{
    const Contrast *contrast = answer_contrast(answer);
    Student worst = {0};
    gint64 seen = NONE;
    *crowded = contrast->count > 2;
    for (guint t = 0; t < contrast->count; t++) {
        const ArmTrials *arm = selection_arm(&answer->estimate.of, t);
        const BlockEntry *first = arm_trials_entry(arm, 0);
        if (entry_is_anchor(first) || first->opening == seen)
            continue;
        seen = first->opening;
        *crowded |= first->closing - first->opening > 2 || contrast->terms[t].weight < 0;
        Student shift = baseline_shift(&answer->estimate, arm);
        worst = fabs(shift.value) > fabs(worst.value) ? shift : worst;
    }
    return worst;
}

// The share of a change that `bias` accounts for. Where there is no change to speak of, it is all
// or nothing, as the bias could hide one or not.
static double explained_share(const Answer *answer, double bias, gboolean either_way)
{
    const Estimate *estimate = &answer->estimate;
    double value = estimate->student.value;
    if (reaches_margin(answer_design(answer), answer->interval.value))
        return either_way ? fabs(bias / value) : -bias / value;
    double unbiased = value + (either_way ? copysign(bias, value) : bias);
    return reaches_margin(answer_design(answer), estimate_change(estimate, unbiased));
}

// The A-B-A check: whether the baseline closes its blocks where it opened them.
// One of a block's two baselines carries the shift, so the estimate is off by half of it.
static void check_return(Answer *answer)
{
    gboolean crowded;
    Student shift = worst_shift(answer, &crowded);
    if (shift.value == 0)
        return;
    double share = explained_share(answer, shift.value / 2, crowded);
    double change = estimate_change(&answer->estimate, shift.value);
    gboolean decided = answer->verdict != VERDICT_INCONCLUSIVE;
    gboolean large = reaches_margin(answer_design(answer), change);
    if (!large && !(decided && share > SOME))
        return;

    Student wary = {shift.value, RHYTHM_ALLOWANCE * shift.error, shift.freedom};
    gboolean sure = excludes_zero(wary, answer->alphas.check);
    if (sure && share > SOME) {
        answer_void(answer, VOID_RETURN, (Note){NOTE_NO_RETURN, .figures = {change}});
    } else if (sure) {
        notes_add(answer->notes, (Note){NOTE_RETURN_SKEWS, .figures = {change}});
    } else if ((decided && share > MUCH) ||
               (share > SOME && excludes_zero(shift, RETURN_SUSPICION))) {
        answer->held = TRUE;
        answer->verdict = VERDICT_INCONCLUSIVE;
        notes_add(answer->notes, (Note){NOTE_RETURN_IN_DOUBT, .figures = {change}});
    }
}

static gboolean settles(const Answer *answer)
{
    if (answer->verdict == VERDICT_SAME)
        return answer->estimate.of.blocks >= V1_BLOCKS_FOR_SAME || answer_metric(answer)->exact;
    return answer->verdict != VERDICT_INCONCLUSIVE || answer_contrast(answer)->kind == CONTRAST_OWN;
}

// The two ends of a block, and one spacer on average.
static double baseline_trials(const Design *design G_GNUC_UNUSED)
{
    return 3;
}

const Method method_v1 = {
    .baseline_trials = baseline_trials,
    .looks = plan_looks,
    .alphas = v1_alphas,
    .refine = v1_refine,
    .check = check_return,
    .settles = settles,
    .blocks_for_same = V1_BLOCKS_FOR_SAME,
};
