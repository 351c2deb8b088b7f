// A tuning's plan, the rules that confirm a leader, and the best setting over all cases.
#include "search/tune.h"

#include <math.h>

#include "method/method.h"
#include "verdict/judge.h"

TunePlan *tune_plan_new(const Design *design, GError **error)
{
    TunePlan plan = {.cases = design->cases->len, .arms = design->arms->len};
    guint primaries = 0;
    for (guint m = 0; m < design->metrics->len; m++)
        if (design_metric(design, m)->role == ROLE_PRIMARY && primaries++ == 0)
            plan.metric = m;
    if (primaries != 1) {
        error_input(error,
                    "a search needs one primary metric, and %s has %u; give the others "
                    "`role: info` or `role: control`",
                    design->name, primaries);
        return NULL;
    }
    plan.effective = g_array_new(FALSE, FALSE, sizeof(guint));
    plan.same_as = g_new(int, (gsize)plan.cases *plan.arms);
    for (gsize i = 0; i < (gsize)plan.cases * plan.arms; i++)
        plan.same_as[i] = (int)(i % plan.arms);
    plan.cached = g_ptr_array_new_with_free_func((GDestroyNotify)standings_free);
    g_ptr_array_set_size(plan.cached, (int)plan.cases);
    return g_memdup2(&plan, sizeof plan);
}

void tune_plan_free(TunePlan *plan)
{
    if (!plan)
        return;
    g_array_unref(plan->effective);
    g_free(plan->same_as);
    g_ptr_array_unref(plan->cached);
    json_decref(plan->knobs);
    g_free(plan->key);
    g_free(plan->confirm);
    g_free(plan);
}

KnobValue tune_plan_knob(const TunePlan *plan, const Design *design, guint arm, guint factor)
{
    const json_t *knob = json_array_get(plan->knobs, factor);
    const json_t *value =
        json_array_get(json_object_get(knob, "values"), design_arm(design, arm)->levels[factor]);
    return (KnobValue){json_get_text(knob, "name", design_factor(design, factor)->name),
                       json_string_value(value), json_is_true(json_object_get(knob, "env"))};
}

guint confirmation_blocks(const Design *design, ConfirmationPart part)
{
    return part == CONFIRMATION_VERDICT ? design->max_blocks
                                        : CLAMP(search_rules(design)->measured_blocks,
                                                design->min_blocks, design->max_blocks);
}

Design *confirmation_design(const Design *whole, const ConfirmationRules *rules,
                            ConfirmationPart part)
{
    Design *design = design_new(whole->name);
    Factor *factor = design_add_factor(design, "setting");
    for (guint level = 0; level < 2; level++) {
        const char *name = design_arm(whole, level ? rules->challenger : 0)->name;
        g_ptr_array_add(factor->levels, g_strdup(name));
        design_add_arm(design, NULL, &level);
    }
    design_add_case(design, design_case(whole, rules->case_index)->name);
    for (guint m = 0; m < whole->metrics->len; m++) {
        Metric *copy = g_memdup2(design_metric(whole, m), sizeof *copy);
        copy->name = g_strdup(copy->name);
        copy->unit = g_strdup(copy->unit);
        g_ptr_array_add(design->metrics, copy);
    }
    design->method = whole->method;
    design->precision = INFINITY; // the measurement gives the size
    design->margin = whole->margin;
    design->tail = whole->tail;
    design->confidence = whole->confidence;
    design->min_blocks = design->max_blocks = design->planned_blocks =
        confirmation_blocks(whole, part);
    if (part == CONFIRMATION_VERDICT) {
        // Each case gets one chance to show a false gain, so they share the error budget.
        design->confidence = 1 - (1 - whole->confidence) / whole->cases->len;
        design->min_blocks = whole->min_blocks;
        design->time_budget_s = rules->most_time_s;
        design->planned_blocks =
            MIN(whole->planned_blocks ?: whole->max_blocks, search_rules(whole)->planned_blocks);
        // Three blocks can leave even a fourfold gain in doubt.
        if (!isnan(rules->most_time_s))
            design->min_blocks =
                CLAMP(search_rules(whole)->fewest_in_time, whole->min_blocks, whole->max_blocks);
    }
    return design;
}

// It is asked once, when `same` first becomes possible.
gboolean confirmation_is_hopeless(const Study *part, guint blocks)
{
    const Design *design = part->design;
    if (!search_rules(design)->drops_small_gains || blocks != method_for(design)->blocks_for_same ||
        blocks < design->min_blocks)
        return FALSE;
    g_autoptr(Results) results = judge_study(part);
    const Finding *finding = &g_array_index(results->comparisons, Comparison, 0).finding;
    return as_gain(design_metric(design, finding->metric), finding->change).value <
           design->margin / 2;
}

gboolean measurement_overturns(const Finding *measured, const Design *design)
{
    Interval gain = as_gain(design_metric(design, measured->metric), measured->change);
    return measured->verdict == VERDICT_WORSE || measured->verdict == VERDICT_VOID ||
           (search_rules(design)->drops_small_gains && gain.high < design->margin);
}

static double time_of(const Design *design, const TunePlan *plan, guint case_index, double value)
{
    double weight = design_case(design, case_index)->weight;
    if (!design_metric(design, plan->metric)->higher_is_better)
        return weight * value;
    return value > 0 ? weight / value : INFINITY;
}

static gboolean wins_every_case(const TunePlan *plan, Standings *const *all, guint arm)
{
    for (guint c = 0; c < plan->cases; c++)
        if (all[c]->candidates[arm].same_as != all[c]->winner)
            return FALSE;
    return TRUE;
}

// NaN for a candidate that is not sound in every case.
static double total_time(const Design *design, const TunePlan *plan, Standings *const *all,
                         guint arm)
{
    double total = 0;
    for (guint c = 0; c < plan->cases; c++) {
        const Candidate *candidate = standings_stand_in(all[c], arm);
        if (candidate->state != CANDIDATE_RACED)
            return NAN;
        total += time_of(design, plan, c, candidate->value);
    }
    return total;
}

guint overall_candidate(const Design *design, const TunePlan *plan, Standings *const *all)
{
    for (guint arm = 0; arm < plan->arms; arm++)
        if (wins_every_case(plan, all, arm))
            return arm;
    guint best = 0;
    for (guint arm = 1; arm < plan->arms; arm++)
        if (total_time(design, plan, all, arm) < total_time(design, plan, all, best))
            best = arm;
    return best;
}

Interval change_as_saving(Interval change, gboolean higher_is_better)
{
    if (!higher_is_better)
        return interval_negated(change);
    return (Interval){1 - 1 / (1 + change.value), 1 - 1 / (1 + change.low),
                      1 - 1 / (1 + change.high)};
}

// The cases were measured apart, so their errors add as squares.
static Interval total_change(const Design *design, const TunePlan *plan, Standings *const *all,
                             guint arm, gboolean *fresh)
{
    gboolean higher = design_metric(design, plan->metric)->higher_is_better;
    double total = 0, saved = 0, below = 0, above = 0;
    for (guint c = 0; c < plan->cases; c++) {
        double time = fabs(time_of(design, plan, c, all[c]->default_value));
        const Candidate *candidate = standings_stand_in(all[c], arm);
        total += time;
        if (candidate == all[c]->candidates)
            continue;
        Interval change = candidate->change;
        if (isnan(change.value)) {
            change = raced_change(design, candidate, all[c]->candidates);
            *fresh = FALSE;
        }
        if (plan->cases == 1)
            return change;
        Interval saving = change_as_saving(change, higher);
        saved += time * saving.value;
        below = hypot(below, time * (saving.value - saving.low));
        above = hypot(above, time * (saving.high - saving.value));
    }
    // Turns the saving back into a change, by applying change_as_saving to the negated saving.
    Interval cost = {-saved / total, -(saved + above) / total, -(saved - below) / total};
    return interval_negated(change_as_saving(cost, higher));
}

static double within_whole(double share)
{
    return CLAMP(share, 0, 1) + 0; // adding zero turns -0 into 0
}

// A kernel that takes the share s of the time, and saves the fraction k of its own, saves s * k of
// the whole (Amdahl's law). The bounds take the least favourable end of each interval.
Interval kernel_share(Interval whole, Interval kernel)
{
    return (Interval){within_whole(whole.value / kernel.value),
                      kernel.high > 0 ? within_whole(whole.low / kernel.high) : 0,
                      kernel.low > 0 ? within_whole(whole.high / kernel.low) : 1};
}

Overall overall_judge(const Design *design, const TunePlan *plan, Standings *const *all)
{
    Overall overall = {overall_candidate(design, plan, all), .fresh = TRUE};
    if (!overall.candidate)
        return overall;
    overall.change = total_change(design, plan, all, overall.candidate, &overall.fresh);
    gboolean higher = design_metric(design, plan->metric)->higher_is_better;
    if (wins_every_case(plan, all, overall.candidate) ||
        change_as_saving(overall.change, higher).low > 0)
        overall.arm = overall.candidate;
    return overall;
}
