// One sentence that answers an experiment's question.
#include "report/experiment/view.h"

#include <string.h>

#include "base/units.h"

enum { VERDICTS = VERDICT_VOID + 1, MOST_CLAUSES = 3 };

// Some comparisons, counted.
typedef struct {
    const Comparison *first;
    guint total, counts[VERDICTS];
    const Comparison *least[VERDICTS], *most[VERDICTS]; // by the size of the change
} Tally;

// Each completes "there is no answer, because".
static const char *const void_reasons[] = {
    [VOID_NOT] = "see the notes",
    [VOID_RETURN] = "the baseline did not return",
    [VOID_CONTROL] = "a control metric moved",
    [VOID_REQUIRE] = "a requirement was not met",
    [VOID_ASSERT] = "a result was wrong",
    [VOID_CEILING] = "the gain is more than the mechanism allows",
    [VOID_LOAD] = "the load did not do its part",
    [VOID_FAILED] = "a trial failed",
    [VOID_REFUSED] = "it could not be measured as asked",
};

void answer_append_name(GString *out, const char *name)
{
    const char *quote = strchr(name, ' ') ? "'" : "";
    g_string_append_printf(out, "%s%s%s", quote, name, quote);
}

static void append_arm(GString *out, const View *view, const char *before, guint arm)
{
    answer_append_name(g_string_append(out, before), view_arm_alone(view, arm));
}

// Names keep their own letter case, so only words of ours get a capital.
static void append_opening(GString *out, const char *words)
{
    g_string_append_printf(out, "%c%s", out->len ? *words : g_ascii_toupper(*words), words + 1);
}

static const Metric *metric_of(const View *view, const Comparison *comparison)
{
    g_assert(comparison);
    return design_metric(view->design, comparison->finding.metric);
}

static gboolean is_duration(const Metric *metric)
{
    return units_is_time(metric->unit) && !metric->higher_is_better;
}

static gboolean is_speed(const Metric *metric)
{
    return is_duration(metric) || (quantity_is_rate(metric->unit) && metric->higher_is_better);
}

static double size_of(const Comparison *comparison)
{
    const Finding *finding = &comparison->finding;
    return fabs(finding_is_difference(finding) ? finding->difference.value
                                               : log1p(finding->change.value));
}

static void tally_add(Tally *tally, const Comparison *comparison)
{
    Verdict verdict = comparison->finding.verdict;
    if (tally->total++ == 0)
        tally->first = comparison;
    if (tally->counts[verdict]++ == 0)
        tally->least[verdict] = tally->most[verdict] = comparison;
    if (size_of(comparison) < size_of(tally->least[verdict]))
        tally->least[verdict] = comparison;
    if (size_of(comparison) > size_of(tally->most[verdict]))
        tally->most[verdict] = comparison;
}

static void append_range(GString *out, const char *least, const char *most)
{
    g_string_append(out, least);
    if (strcmp(least, most) != 0)
        g_string_append_printf(out, " to %s", most);
}

// How much, in brackets: "12.3% less time", "3.71 times as long", "gops 4.0% to 9.1% higher". "x%
// faster" is avoided, since readers take it in two ways.
static void append_amount(GString *out, const View *view, const Comparison *least,
                          const Comparison *most)
{
    g_assert(least && most); // a tally has both for each verdict that it counted
    const Metric *metric = metric_of(view, most);
    gboolean rose = (most->finding.verdict == VERDICT_BETTER) == metric->higher_is_better;
    gboolean ratios =
        !finding_is_difference(&least->finding) && !finding_is_difference(&most->finding);
    gboolean in_times = ratios && size_of(least) >= G_LN2 && (rose || is_duration(metric));
    g_autofree char *low =
        in_times ? quantity_format(exp(size_of(least)), "") : view_change(view, &least->finding);
    g_autofree char *high =
        in_times ? quantity_format(exp(size_of(most)), "") : view_change(view, &most->finding);
    g_string_append(out, " (");
    if (!is_duration(metric))
        g_string_append_printf(out, "%s ", metric->name);
    append_range(out, low + strspn(low, "+-"), high + strspn(high, "+-"));
    if (!is_duration(metric))
        g_string_append(out, in_times ? " times as high)" : rose ? " higher)" : " lower)");
    else if (in_times)
        g_string_append(out, rose ? " times as long)" : " times the speed)");
    else
        g_string_append(out, rose ? " more time)" : " less time)");
}

static void append_metric(GString *out, const char *name)
{
    if (g_strcmp0(name, "wall_s") == 0)
        g_string_append(out, " in wall time");
    else if (name)
        g_string_append_printf(out, " on %s", name);
}

// "faster", "inconclusive", "the same".
static const char *verdict_words(Verdict verdict, gboolean speed)
{
    if (speed && verdict_differs(verdict))
        return verdict == VERDICT_BETTER ? "faster" : "slower";
    return verdict == VERDICT_SAME ? "the same" : verdict_names[verdict];
}

static void append_margin(GString *out, const View *view)
{
    g_autofree char *margin = quantity_setting(view->design->margin);
    g_string_append_printf(out, " within the %s margin", margin);
}

static void append_doubt(GString *out, const View *view, const Tally *tally)
{
    g_autofree char *interval = view_interval(view, &tally->first->finding);
    if (tally->total > 1)
        g_string_append_printf(out, ": none of the %u cases was decided", tally->total);
    else if (tally->first->finding.trials < FEWEST_TRIALS || !*interval)
        g_string_append(out, ": there are too few trials");
    else
        g_string_append_printf(out, ": the change could be anywhere from %s", interval);
}

// One arm against its baseline on one metric, where every case has the same verdict.
static void append_agreed(GString *out, const View *view, const Tally *tally)
{
    const Comparison *first = tally->first;
    const Metric *metric = metric_of(view, first);
    Verdict verdict = first->finding.verdict;
    gboolean is_void = verdict == VERDICT_VOID, open = verdict == VERDICT_INCONCLUSIVE;
    g_autofree char *verb = g_strdup_printf(" is %s %s ", verdict_words(verdict, is_speed(metric)),
                                            verdict == VERDICT_SAME ? "as" : "than");
    if (is_void || open)
        append_opening(out, is_void ? "there is no answer for " : "it is not known whether ");
    append_arm(out, view, "", first->arm);
    append_arm(out, view, is_void ? " against " : open ? " differs from " : verb, first->baseline);
    if (!verdict_differs(verdict) || is_duration(metric)) // any other is named with its amount
        append_metric(out, metric->name);
    if (tally->total == 2 && !open)
        g_string_append(out, " in both cases");
    else if (tally->total > 2 && !open)
        g_string_append_printf(out, " in all %u cases", tally->total);

    if (is_void)
        g_string_append_printf(out, ", because %s", void_reasons[first->finding.cause]);
    else if (open)
        append_doubt(out, view, tally);
    else if (verdict == VERDICT_SAME)
        append_margin(g_string_append_c(out, ','), view);
    else
        append_amount(out, view, tally->least[verdict], tally->most[verdict]);
}

static const Verdict telling_order[VERDICTS] = {VERDICT_BETTER, VERDICT_WORSE, VERDICT_SAME,
                                                VERDICT_INCONCLUSIVE, VERDICT_VOID};

// What goes before the next `count` of `total` things in a list, when `told` have been named.
static const char *separator(guint told, guint count, guint total)
{
    return told == 0 ? "" : told + count == total ? " and " : ", ";
}

static void append_verdict(GString *out, const View *view, Verdict verdict, gboolean speed)
{
    g_string_append(out, verdict_words(verdict, speed));
    if (verdict == VERDICT_SAME)
        append_margin(out, view);
}

// One arm against its baseline on one metric, where the cases disagree.
static void append_mixed(GString *out, const View *view, const Tally *tally)
{
    append_opening(out, "against ");
    append_arm(out, view, "", tally->first->baseline);
    append_metric(out, metric_of(view, tally->first)->name);
    append_arm(out, view, ", ", tally->first->arm);
    g_string_append(out, " is ");
    for (guint i = 0, told = 0; i < VERDICTS; told += tally->counts[telling_order[i++]]) {
        Verdict verdict = telling_order[i];
        if (tally->counts[verdict] == 0)
            continue;
        g_string_append(out, separator(told, tally->counts[verdict], tally->total));
        append_verdict(out, view, verdict, is_speed(metric_of(view, tally->first)));
        g_string_append_printf(out, " in %u", tally->counts[verdict]);
        if (told == 0)
            g_string_append_printf(out, " of %u cases", tally->total);
        if (verdict_differs(verdict))
            append_amount(out, view, tally->least[verdict], tally->most[verdict]);
    }
}

static void append_extreme(GString *out, const View *view, const char *opening,
                           const Comparison *comparison)
{
    if (!comparison)
        return;
    append_arm(out, view, opening, comparison->arm);
    if (view_metric(view, comparison->finding.metric) && is_duration(metric_of(view, comparison)))
        append_metric(out, metric_of(view, comparison)->name);
    if (view->design->cases->len > 1)
        answer_append_name(g_string_append(out, " in "),
                           view_case(view, comparison->finding.case_index));
    append_amount(out, view, comparison, comparison);
}

// For more comparisons than can be told one by one.
static void append_overview(GString *out, const View *view)
{
    Tally tally = {0};
    gboolean speed = TRUE;
    for (guint i = 0; i < view->sorted->len; i++) {
        tally_add(&tally, view->sorted->pdata[i]);
        speed &= is_speed(metric_of(view, view->sorted->pdata[i]));
    }
    gboolean agreed = tally.total > 0 && tally.counts[tally.first->finding.verdict] == tally.total;
    if (agreed && tally.total == 2)
        g_string_append(out, "Both comparisons");
    else
        g_string_append_printf(out, "%s %u comparisons", agreed ? "All" : "Of", tally.total);
    append_metric(out, view->only_metric);
    g_string_append(out, agreed ? " are " : ", ");
    for (guint i = 0, told = 0; i < VERDICTS; told += tally.counts[telling_order[i++]]) {
        guint count = tally.counts[telling_order[i]];
        if (count == 0)
            continue;
        g_string_append(out, separator(told, count, tally.total));
        if (!agreed)
            g_string_append_printf(out, "%u %s ", count, count == 1 ? "is" : "are");
        append_verdict(out, view, telling_order[i], speed);
    }
    append_extreme(out, view, "; the largest gain is ", tally.most[VERDICT_BETTER]);
    append_extreme(out, view, "; the largest loss is ", tally.most[VERDICT_WORSE]);
}

// Fills one tally for each arm and metric. Returns how many, or 0 when they are too many.
static guint tally_by_arm(const View *view, Tally tallies[MOST_CLAUSES])
{
    guint used = 0;
    for (guint i = 0; i < view->sorted->len; i++) {
        const Comparison *next = view->sorted->pdata[i];
        guint at = 0;
        while (at < used && (tallies[at].first->arm != next->arm ||
                             tallies[at].first->finding.metric != next->finding.metric))
            at++;
        if (at == MOST_CLAUSES)
            return 0;
        used = MAX(used, at + 1);
        tally_add(&tallies[at], next);
    }
    return used;
}

static void append_comparisons(GString *out, const View *view)
{
    Tally tallies[MOST_CLAUSES] = {0};
    guint count = tally_by_arm(view, tallies), decided = 0;
    for (guint i = 0; i < count; i++)
        decided += tallies[i].total - tallies[i].counts[VERDICT_INCONCLUSIVE] -
                   tallies[i].counts[VERDICT_VOID];
    if (count == 0 || (count > 1 && decided == 0)) {
        append_overview(out, view);
        return;
    }
    for (guint i = 0; i < count; i++) {
        g_string_append(out, i ? "; " : "");
        if (tallies[i].counts[tallies[i].first->finding.verdict] == tallies[i].total)
            append_agreed(out, view, &tallies[i]);
        else
            append_mixed(out, view, &tallies[i]);
    }
}

// An interaction changes what the comparisons mean, so one that was shown belongs in the answer.
static void append_interaction(GString *out, const View *view)
{
    for (guint i = 0; i < view->results->effects->len; i++) {
        const Effect *effect = &g_array_index(view->results->effects, Effect, i);
        if (effect->kind == EFFECT_INTERACTION && verdict_differs(effect->finding.verdict)) {
            g_string_append_printf(out, "; the factors interact (%s)", effect->name);
            return;
        }
    }
}

// Later ratios are made of earlier ones, so only the last is told, and only if it has the same
// verdict in every case.
static void append_ratio(GString *out, const View *view)
{
    const Effect *last = NULL;
    double least = INFINITY, most = -INFINITY;
    for (guint i = view->results->effects->len; i-- > 0;) {
        const Effect *effect = &g_array_index(view->results->effects, Effect, i);
        if (effect->kind != EFFECT_RATIO || (last && strcmp(effect->name, last->name) != 0))
            continue;
        last = last ? last : effect;
        const Finding *finding = &effect->finding;
        if (finding->verdict != last->finding.verdict || finding->verdict == VERDICT_VOID ||
            finding->metric != last->finding.metric || !isfinite(finding->change.value))
            return;
        least = fmin(least, 1 + finding->change.value);
        most = fmax(most, 1 + finding->change.value);
    }
    if (!last)
        return;
    g_autofree char *low = quantity_percent(least, 1), *high = quantity_percent(most, 1);
    answer_append_name(g_string_append(out, "; the ratio "), last->name);
    append_range(g_string_append(out, " is "), low, high);
    g_string_append_printf(out, " (%s)", verdict_names[last->finding.verdict]);
}

// Only a single line is told here. Several are left to their table.
static void append_fit(GString *out, const View *view)
{
    const Line *line = &g_array_index(view->results->lines, Line, 0);
    const Metric *metric = design_metric(view->design, view->design->fit.metric);
    g_autofree char *fixed = quantity_format(line->fixed.value, metric->unit);
    g_autofree char *slope = quantity_format(fabs(line->per_size.value), metric->unit);
    g_autofree char *size = view_times_size(view);
    g_string_append_printf(out, "%s%s fits %s %c %s %s", out->len ? "; " : "", metric->name, fixed,
                           line->per_size.value < 0 ? '-' : '+', slope, size);
}

static void append_crossing(GString *out, const View *view, const Line *line)
{
    const Design *design = view->design;
    g_string_append(out, out->len ? "; the lines of " : "The lines of ");
    answer_append_name(out, design_arm(design, line->arm)->name);
    answer_append_name(g_string_append(out, " and "), design_arm(design, line->baseline)->name);
    if (!isfinite(line->crossing.low)) {
        g_string_append(out, " were not shown to cross");
        return;
    }
    g_autofree char *at = quantity_format(line->crossing.value, "");
    g_autofree char *low = quantity_format(line->crossing.low, "");
    g_autofree char *high = quantity_format(line->crossing.high, "");
    g_string_append_printf(out, " cross where %s is %s (%s to %s)",
                           design->fit.size_name ?: "the size", at, low, high);
    gboolean above = FALSE, below = FALSE;
    for (guint c = 0; c < design->cases->len; c++) {
        above |= design_case(design, c)->size >= line->crossing.value;
        below |= design_case(design, c)->size <= line->crossing.value;
    }
    if (!above || !below)
        g_string_append(out, ", which is outside the range measured");
}

// A lone arm's value; with several cases, the least and the most.
static void append_values(GString *out, const View *view, const GArray *rows, guint metric)
{
    const ResultRow *least = NULL, *most = NULL;
    for (guint i = 0; i < rows->len; i++) {
        const ResultRow *row = &g_array_index(rows, ResultRow, i);
        if (row->metric != metric || !row->finding || !isfinite(row->value.value))
            continue;
        least = !least || row->value.value < least->value.value ? row : least;
        most = !most || row->value.value > most->value.value ? row : most;
    }
    if (!least || !most)
        return;
    g_autofree char *low = row_value_sentence(view, least), *high = row_value_sentence(view, most);
    g_string_append_printf(out, "%s%s is %s", out->len ? "; " : "",
                           design_metric(view->design, metric)->name, low);
    if (view_case(view, least->case_index))
        g_string_append_printf(out, " for %s", view_case(view, least->case_index));
    if (least != most)
        g_string_append_printf(out, ", up to %s for %s", high, view_case(view, most->case_index));
}

// "20 results: 1 worse, 19 same. Their geometric mean is +0.5% (+0.1% to +0.9%)"
static void append_benchmarks(GString *out, const View *view)
{
    static const Verdict order[] = {VERDICT_VOID, VERDICT_WORSE, VERDICT_BETTER, VERDICT_SAME,
                                    VERDICT_INCONCLUSIVE};
    Tally all = {0}, means = {0};
    for (guint i = 0; i < view->sorted->len; i++) {
        const Comparison *next = view->sorted->pdata[i];
        tally_add(design_case(view->design, next->finding.case_index)->is_geomean ? &means : &all,
                  next);
    }
    g_string_append_printf(out, "%u result%s", all.total, all.total == 1 ? "" : "s");
    append_metric(out, view->only_metric);
    for (guint i = 0, listed = 0; i < VERDICTS; i++)
        if (all.counts[order[i]])
            g_string_append_printf(out, "%s %u %s", listed++ ? "," : ":", all.counts[order[i]],
                                   verdict_names[order[i]]);
    const Finding *mean = means.total == 1 ? &means.first->finding : NULL;
    if (mean && mean->verdict != VERDICT_VOID && isfinite(mean->change.low)) {
        g_autofree char *change = view_change(view, mean), *interval = view_interval(view, mean);
        g_string_append_printf(out, ". Their geometric mean is %s (%s)", change, interval);
    }
}

char *answer_sentence(const View *view)
{
    const GArray *lines = view->results->lines;
    GString *out = g_string_new(NULL);
    if (view->sorted->len > 0 && benchmarks_are_listed(view->results)) {
        append_benchmarks(out, view);
    } else if (view->sorted->len > 0) {
        append_comparisons(out, view);
        append_interaction(out, view);
        append_ratio(out, view);
    } else {
        g_autoptr(GArray) rows = rows_of_results(view->results);
        for (guint metric = 0; metric < view->design->metrics->len; metric++)
            append_values(out, view, rows, metric);
    }
    if (lines->len == 1 && isfinite(g_array_index(lines, Line, 0).fixed.value))
        append_fit(out, view);
    for (guint i = 0; i < lines->len && view->design->fit.crossing; i++) {
        const Line *line = &g_array_index(lines, Line, i);
        if (line->arm != line->baseline)
            append_crossing(out, view, line);
    }
    if (out->len == 0)
        g_string_append(out, !view->results->summaries->len ? "No trial gave a value"
                             : view->design->arms->len > 1
                                 ? "Nothing could be compared"
                                 : "There is only one arm, so nothing was compared");
    return g_string_free(g_string_append_c(out, '.'), FALSE);
}
