// The estimates of a run that is still going, each with a gauge on which its interval narrows.
#include "report/experiment/view.h"

#include "base/text.h"

enum { NAME_WIDTH = 20, VALUE_WIDTH = 10, CHANGE_WIDTH = 8, INTERVAL_WIDTH = 18, GAUGE_SIDE = 9 };

// The gauge reaches this many margins to either side, and doubles until every change is on it. It
// does not follow the intervals, or they would never seem to narrow.
static const double LEAST_REACH = 4;

static void append_cell(GString *line, const char *text, guint width, Align align)
{
    g_autofree char *shown = text_shorten(text, width);
    int padding = (int)(width - text_width(shown)), before = align == ALIGN_RIGHT ? padding : 0;
    g_string_append_printf(line, "%*s%s%*s ", before, "", shown, padding - before, "");
}

static double gauge_reach(const View *view, const GPtrArray *groups)
{
    double reach = LEAST_REACH * fmax(view->design->margin, 0.001);
    for (guint g = 0; g < groups->len; g++) {
        const Group *group = groups->pdata[g];
        for (guint i = 0; i < group->count; i++) {
            double size = fabs(log1p(group->comparisons[i]->finding.change.value));
            while (isfinite(size) && size > reach * 0.8)
                reach *= 2;
        }
    }
    return reach;
}

// From -GAUGE_SIDE to GAUGE_SIDE, and one more for what lies beyond.
static int gauge_place(double change, double reach)
{
    double place = change <= -1 ? -INFINITY : round(log1p(change) / reach * GAUGE_SIDE);
    return (int)CLAMP(place, -GAUGE_SIDE - 1, GAUGE_SIDE + 1);
}

static void append_gauge(GString *line, Interval change, double reach)
{
    if (isnan(change.low) || isnan(change.high) || isnan(change.value))
        return;
    int low = gauge_place(change.low, reach), high = gauge_place(change.high, reach);
    int value = gauge_place(change.value, reach);
    for (int at = -GAUGE_SIDE; at <= GAUGE_SIDE; at++) {
        gboolean inside = at >= low && at <= high;
        g_string_append(line, at == value                     ? "●"
                              : at == -GAUGE_SIDE && low < at ? "<"
                              : at == GAUGE_SIDE && high > at ? ">"
                              : at == 0                       ? (inside ? "┿" : "│")
                              : inside                        ? "━"
                                                              : "·");
    }
}

static GString *line_new(const View *view, guint arm, char *value)
{
    GString *line = g_string_new(NULL);
    append_cell(line, view_arm_alone(view, arm), NAME_WIDTH, ALIGN_LEFT);
    append_cell(line, value, VALUE_WIDTH, ALIGN_RIGHT);
    g_free(value);
    return line;
}

static void add_line(GPtrArray *lines, GString *line)
{
    g_ptr_array_add(lines, g_strchomp(g_string_free(line, FALSE)));
}

static void add_group(GPtrArray *lines, const View *view, const Group *group, double reach)
{
    GString *line = line_new(view, group->baseline,
                             quantity_format_scaled(group->longest->baseline_value, group->scale));
    g_string_append(line, "baseline");
    if (design_case(view->design, group->case_index)->is_geomean)
        g_string_append(line, " (geometric mean of the benchmarks)");
    add_line(lines, line);
    for (guint i = 0; i < group->count; i++) {
        const Comparison *comparison = group->comparisons[i];
        const Finding *finding = &comparison->finding;
        g_autofree char *change = view_change(view, finding);
        g_autofree char *interval = view_interval(view, finding);
        line = line_new(view, comparison->arm,
                        quantity_format_scaled(group_arm_value(group, comparison), group->scale));
        append_cell(line, change, MAX(CHANGE_WIDTH, text_width(change)), ALIGN_RIGHT);
        append_cell(line, interval, MAX(INTERVAL_WIDTH, text_width(interval)), ALIGN_RIGHT);
        if (!finding_is_difference(finding))
            append_gauge(line, finding->change, reach);
        add_line(lines, line);
    }
}

static void add_lone_arm(GPtrArray *lines, const View *view, guint case_index)
{
    const GArray *values = view->results->values;
    for (guint i = 0; i < values->len && lines->len == 0; i++) {
        const OwnValue *own = &g_array_index(values, OwnValue, i);
        if (own->finding.case_index != case_index)
            continue;
        Interval value = own->value;
        Scale scale =
            quantity_scale(design_metric(view->design, own->finding.metric)->unit, &value.value, 1);
        g_autofree char *interval = quantity_scaled_range(value, scale);
        GString *line = line_new(view, 0, quantity_format_scaled(value.value, scale));
        append_cell(line, interval, CHANGE_WIDTH + 1 + INTERVAL_WIDTH, ALIGN_RIGHT);
        append_gauge(line, (Interval){0, value.low / value.value - 1, value.high / value.value - 1},
                     LEAST_REACH * view->design->margin);
        add_line(lines, line);
    }
}

char **so_far_lines(const Results *results, guint case_index, guint most)
{
    g_autoptr(View) view = view_new(results, FALSE);
    // A suite's trial serves all its benchmarks, so their mean is shown.
    if (design_geomean(view->design) != NONE)
        case_index = (guint)design_geomean(view->design);
    g_autoptr(GPtrArray) groups = g_ptr_array_new();
    for (guint g = 0; g < view->groups->len; g++) {
        const Group *group = view_group(view, g);
        if (group->case_index == case_index && group->metric == view_group(view, 0)->metric)
            g_ptr_array_add(groups, (void *)group);
    }
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    for (guint g = 0; g < groups->len && lines->len <= most; g++)
        add_group(lines, view, groups->pdata[g], gauge_reach(view, groups));
    add_lone_arm(lines, view, case_index);
    if (lines->len > most) {
        g_ptr_array_set_size(lines, (int)MAX(most, 1) - 1);
        if (most > 0)
            g_ptr_array_add(
                lines, g_strdup_printf("and %u more arms", view->design->arms->len - (most - 1)));
    }
    g_ptr_array_add(lines, NULL);
    return (char **)g_ptr_array_free(lines, FALSE);
}
