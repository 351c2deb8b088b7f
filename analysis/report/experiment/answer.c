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

static void append_taken(GString *out, char *text)
{
    g_string_append(out, text);
    g_free(text);
}

static void append_name(GString *out, const char *name)
{
    const char *quote = strchr(name, ' ') ? "'" : "";
    g_string_append_printf(out, "%s%s%s", quote, name, quote);
}

static void append_arm(GString *out, const View *view, guint arm)
{
    g_autofree char *name = view_arm_alone(view, arm);
    append_name(out, name);
}

// Names keep their own letter case, so only words of ours get a capital.
static void append_opening(GString *out, const char *words)
{
    g_string_append_c(out, out->len ? words[0] : g_ascii_toupper(words[0]));
    g_string_append(out, words + 1);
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

static const char *adjective(Verdict verdict, gboolean speed)
{
    return !speed ? verdict_names[verdict] : verdict == VERDICT_BETTER ? "faster" : "slower";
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

static char *format_times(const Comparison *comparison)
{
    return quantity_format(exp(size_of(comparison)), "");
}

// How much: "12.3% less time", "3.71 times as long", "gops 4.0% to 9.1% higher". "x% faster" is
// avoided, since readers take it in two ways.
static void append_amount(GString *out, const View *view, const Comparison *least,
                          const Comparison *most)
{
    g_assert(least && most); // a tally has both for each verdict that it counted
    const Metric *metric = metric_of(view, most);
    gboolean rose = (most->finding.verdict == VERDICT_BETTER) == metric->higher_is_better;
    gboolean ratios =
        !finding_is_difference(&least->finding) && !finding_is_difference(&most->finding);
    gboolean in_times = ratios && size_of(least) >= G_LN2 && (rose || is_duration(metric));
    g_autofree char *low = in_times ? format_times(least) : view_change(view, &least->finding);
    g_autofree char *high = in_times ? format_times(most) : view_change(view, &most->finding);
    if (!is_duration(metric))
        g_string_append_printf(out, "%s ", metric->name);
    append_range(out, low + strspn(low, "+-"), high + strspn(high, "+-"));
    if (!is_duration(metric))
        g_string_append(out, in_times ? " times as high" : rose ? " higher" : " lower");
    else if (in_times)
        g_string_append(out, rose ? " times as long" : " times the speed");
    else
        g_string_append(out, rose ? " more time" : " less time");
}

static void append_margin(GString *out, const View *view)
{
    g_autofree char *margin = quantity_setting(view->design->margin);
    g_string_append_printf(out, "within the %s margin", margin);
}

static void append_pair(GString *out, const View *view, const Comparison *comparison,
                        const char *between)
{
    append_arm(out, view, comparison->arm);
    g_string_append(out, between);
    append_arm(out, view, comparison->baseline);
}

static void append_doubt(GString *out, const View *view, const Comparison *comparison)
{
    g_autofree char *interval = view_interval(view, &comparison->finding);
    if (comparison->finding.trials < FEWEST_TRIALS || !*interval)
        g_string_append(out, ": there are too few trials");
    else
        g_string_append_printf(out, ": the change could be anywhere from %s", interval);
}

static void append_metric(GString *out, const char *name)
{
    if (g_str_equal(name, "wall_s"))
        g_string_append(out, " in wall time");
    else
        g_string_append_printf(out, " on %s", name);
}

static void append_scope(GString *out, const View *view, const Tally *tally, gboolean name_metric)
{
    if (name_metric)
        append_metric(out, metric_of(view, tally->first)->name);
    if (tally->total == 2)
        g_string_append(out, " in both cases");
    else if (tally->total > 2)
        g_string_append_printf(out, " in all %u cases", tally->total);
}

// One arm against its baseline on one metric, where every case has the same verdict.
static void append_agreed(GString *out, const View *view, const Tally *tally)
{
    const Comparison *first = tally->first;
    const Metric *metric = metric_of(view, first);
    Verdict verdict = first->finding.verdict;
    if (verdict == VERDICT_VOID) {
        append_opening(out, "there is no answer for ");
        append_pair(out, view, first, " against ");
        append_scope(out, view, tally, TRUE);
        g_string_append_printf(out, ", because %s", void_reason(first->finding.cause));
    } else if (verdict == VERDICT_INCONCLUSIVE) {
        append_opening(out, "it is not known whether ");
        append_pair(out, view, first, " differs from ");
        append_scope(out, view, &(Tally){.first = first}, TRUE);
        if (tally->total == 1)
            append_doubt(out, view, first);
        else
            g_string_append_printf(out, ": none of the %u cases was decided", tally->total);
    } else if (verdict == VERDICT_SAME) {
        append_pair(out, view, first, " is the same as ");
        append_scope(out, view, tally, TRUE);
        g_string_append(out, ", ");
        append_margin(out, view);
    } else {
        g_autofree char *verb =
            g_strdup_printf(" is %s than ", adjective(verdict, is_speed(metric)));
        append_pair(out, view, first, verb);
        append_scope(out, view, tally, is_duration(metric)); // any other is named with its amount
        g_string_append(out, " (");
        append_amount(out, view, tally->least[verdict], tally->most[verdict]);
        g_string_append_c(out, ')');
    }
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
    if (verdict == VERDICT_SAME) {
        g_string_append(out, "the same ");
        append_margin(out, view);
    } else {
        g_string_append(out, adjective(verdict, speed && verdict != VERDICT_INCONCLUSIVE &&
                                                    verdict != VERDICT_VOID));
    }
}

// The same, where the cases disagree.
static void append_mixed(GString *out, const View *view, const Tally *tally)
{
    append_opening(out, "against ");
    append_arm(out, view, tally->first->baseline);
    append_scope(out, view, &(Tally){.first = tally->first}, TRUE);
    g_string_append(out, ", ");
    append_arm(out, view, tally->first->arm);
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
        if (verdict_differs(verdict)) {
            g_string_append(out, " (");
            append_amount(out, view, tally->least[verdict], tally->most[verdict]);
            g_string_append_c(out, ')');
        }
    }
}

static void append_extreme(GString *out, const View *view, const char *what,
                           const Comparison *comparison)
{
    if (!comparison)
        return;
    g_string_append_printf(out, "; the largest %s is ", what);
    append_arm(out, view, comparison->arm);
    if (view_metric(view, comparison->finding.metric) && is_duration(metric_of(view, comparison)))
        append_metric(out, metric_of(view, comparison)->name);
    if (view->design->cases->len > 1) {
        g_string_append(out, " in ");
        append_name(out, view_case(view, comparison->finding.case_index));
    }
    g_string_append(out, " (");
    append_amount(out, view, comparison, comparison);
    g_string_append_c(out, ')');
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
    if (view_only_metric(view))
        append_metric(out, view_only_metric(view));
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
    append_extreme(out, view, "gain", tally.most[VERDICT_BETTER]);
    append_extreme(out, view, "loss", tally.most[VERDICT_WORSE]);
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
        Verdict verdict = effect->finding.verdict;
        if (effect->kind == EFFECT_INTERACTION && verdict_differs(verdict)) {
            g_string_append_printf(out, "; the factors interact (%s)", effect->name);
            return;
        }
    }
}

// Ratios build on earlier ones, so the last is what the question comes down to. It is told when its
// cases agree on a verdict.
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
    g_string_append(out, "; the ratio ");
    append_name(out, last->name);
    g_string_append(out, " is ");
    append_range(out, low, high);
    g_string_append_printf(out, " (%s)", verdict_names[last->finding.verdict]);
}

// Only a single line is told here. Several are left to their table.
static void append_fit(GString *out, const View *view)
{
    const Line *line = &g_array_index(view->results->lines, Line, 0);
    const Fit *fit = &view->design->fit;
    const Metric *metric = design_metric(view->design, fit->metric);
    g_string_append_printf(out, "%s%s fits ", out->len ? "; " : "", metric->name);
    append_taken(out, quantity_format(line->fixed.value, metric->unit));
    g_string_append(out, line->per_size.value < 0 ? " - " : " + ");
    append_taken(out, quantity_format(fabs(line->per_size.value), metric->unit));
    append_taken(g_string_append_c(out, ' '), view_times_size(view));
}

static void append_crossing(GString *out, const View *view, const Line *line)
{
    const Design *design = view->design;
    g_string_append(out, out->len ? "; the lines of " : "The lines of ");
    append_name(out, design_arm(design, line->arm)->name);
    g_string_append(out, " and ");
    append_name(out, design_arm(design, line->baseline)->name);
    if (!isfinite(line->crossing.low)) {
        g_string_append(out, " were not shown to cross");
        return;
    }
    g_autofree char *at = quantity_format(line->crossing.value, "");
    g_autofree char *low = quantity_format(line->crossing.low, "");
    g_autofree char *high = quantity_format(line->crossing.high, "");
    g_string_append_printf(out, " cross where %s is %s (%s to %s)",
                           design->fit.size_name ? design->fit.size_name : "the size", at, low,
                           high);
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
    if (view_only_metric(view))
        append_metric(out, view_only_metric(view));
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
        g_string_append(out, view->results->summaries->len == 0 ? "No trial gave a value"
                             : view->design->arms->len == 1
                                 ? "There is only one arm, so nothing was compared"
                                 : "Nothing could be compared");
    return g_string_free(g_string_append_c(out, '.'), FALSE);
}
