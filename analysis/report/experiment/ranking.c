// The order of three or more arms.
#include "report/experiment/view.h"

enum { FEWEST_RANKED = 3, MOST_RANKED = 1000, MOST_TABLES = 8 };

static gboolean is_ahead(const Design *design, const RankedArm *one, const RankedArm *other)
{
    double larger = fmax(one->value, other->value), smaller = fmin(one->value, other->value);
    // As in a verdict, the later arm is held against the earlier.
    double change = (larger - smaller) / (one->arm < other->arm ? one->value : other->value);
    return one->loss.high < other->loss.low && reaches_margin(design, change);
}

static int compare_contenders(const void *left, const void *right)
{
    const RankedArm *a = left, *b = right;
    return (a->loss.value > b->loss.value) - (a->loss.value < b->loss.value);
}

static GArray *contenders_of(const View *view, const Group *group)
{
    const Metric *metric = design_metric(view->design, group->metric);
    GArray *all = g_array_new(FALSE, FALSE, sizeof(RankedArm));
    RankedArm baseline = {group, group->baseline, .value = group->longest->baseline_value};
    g_array_append_val(all, baseline);
    for (guint i = 0; i < group->count; i++) {
        const Comparison *comparison = group->comparisons[i];
        const Finding *finding = &comparison->finding;
        // Values that reach zero have no multiples.
        if (finding_is_difference(finding))
            return g_array_set_size(all, 0);
        if (finding->verdict == VERDICT_VOID || isnan(finding->change.low))
            continue;
        RankedArm next = {group, comparison->arm, group_arm_value(group, comparison),
                          .loss = interval_negated(as_gain(metric, finding->change))};
        // A check can leave it inconclusive although its interval excludes zero. It then still ties
        // with the baseline.
        if (finding->verdict == VERDICT_INCONCLUSIVE)
            next.loss =
                (Interval){next.loss.value, fmin(next.loss.low, 0), fmax(next.loss.high, 0)};
        g_array_append_val(all, next);
    }
    g_array_sort(all, compare_contenders);
    return all;
}

static void add_places(GArray *places, const View *view, const Group *group)
{
    g_autoptr(GArray) sorted = contenders_of(view, group);
    const RankedArm *all = (const RankedArm *)sorted->data;
    for (guint i = 0; i < sorted->len && sorted->len >= FEWEST_RANKED; i++) {
        RankedArm place = all[i];
        place.relative = place.value / all[0].value;
        place.best = 1;
        place.worst = sorted->len;
        for (guint other = 0; other < sorted->len; other++) {
            place.best += is_ahead(view->design, &all[other], &all[i]);
            place.worst -= is_ahead(view->design, &all[i], &all[other]);
        }
        g_array_append_val(places, place);
    }
}

GArray *ranking_places(const View *view)
{
    GArray *places = g_array_new(FALSE, FALSE, sizeof(RankedArm));
    // With several factors, a file's arms are often conditions to run under, and not rivals.
    if (view->design->factors->len > 1 && !study_is_commands(view->results->study))
        return places;
    for (guint g = 0; g < view->groups->len; g++)
        if (view_group(view, g)->count + 1 >= FEWEST_RANKED &&
            view_group(view, g)->count < MOST_RANKED)
            add_places(places, view, view_group(view, g));
    return places;
}

void ranking_table(Table *table, const View *view)
{
    if (view->groups->len > MOST_TABLES)
        return;
    g_autoptr(GArray) places = ranking_places(view);
    for (guint i = 0; i < places->len; i++) {
        const RankedArm *place = &g_array_index(places, RankedArm, i);
        gboolean opens = i == 0 || place[-1].group != place->group,
                 tied = place->best < place->worst;
        g_autofree char *rank = tied ? g_strdup_printf("%u-%u", place->best, place->worst)
                                     : g_strdup_printf("%u", place->best);
        view_start_row(table, view, place->group->case_index);
        table_text(table, "metric", opens ? view_metric(view, place->group->metric) : NULL);
        table_text(table, "rank", rank);
        table_text(table, view_arm_title(view), view_arm(view, place->arm))->tone =
            place->best == 1 ? TONE_STRONG : TONE_PLAIN;
        table_figure(table, "value", quantity_format_scaled(place->value, place->group->scale));
        table_figure(table, "relative", g_strdup_printf("%.2f×", place->relative));
        table_text(table, "", tied ? "tie" : NULL)->tone = TONE_MUTED;
    }
}
