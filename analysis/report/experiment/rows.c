// The one model of a row of results, and the tables of verdicts and values that are made of it.
#include "report/experiment/view.h"

#include <string.h>

enum { MOST_ARMS_ACROSS = 4, MOST_LEVELS_ACROSS = 8 };

static ResultRow uncompared_row(guint case_index, guint metric, guint arm, double value)
{
    ResultRow row = {case_index, metric, arm, NONE, .baseline_value = NAN, .spread = NAN};
    row.value = (Interval){value, NAN, NAN};
    return row;
}

static ResultRow row_of_comparison(const Comparison *comparison)
{
    const Finding *finding = &comparison->finding;
    ResultRow row = uncompared_row(finding->case_index, finding->metric, comparison->arm,
                                   comparison->arm_value);
    row.baseline = (int)comparison->baseline;
    row.finding = finding;
    row.baseline_value = comparison->baseline_value;
    row.spread = comparison->spread;
    row.trials = finding->trials;
    return row;
}

GArray *rows_of_results(const Results *results)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(ResultRow));
    for (guint i = 0; i < results->comparisons->len; i++) {
        ResultRow row = row_of_comparison(&g_array_index(results->comparisons, Comparison, i));
        g_array_append_val(rows, row);
    }
    for (guint i = 0; i < results->values->len; i++) {
        const OwnValue *own = &g_array_index(results->values, OwnValue, i);
        ResultRow row = uncompared_row(own->finding.case_index, own->finding.metric, 0, NAN);
        row.finding = &own->finding;
        row.value = own->value;
        row.trials = own->finding.trials;
        g_array_append_val(rows, row);
    }
    for (guint i = 0, judged = rows->len; !judged && i < results->summaries->len; i++) {
        const Summary *all = &g_array_index(results->summaries, Summary, i);
        ResultRow row = uncompared_row(all->case_index, all->metric, all->arm, all->mean);
        row.spread = all->deviation / fabs(all->mean);
        row.trials = all->count;
        if (design_metric(results->study->design, all->metric)->role == ROLE_PRIMARY)
            g_array_append_val(rows, row);
    }
    return rows;
}

// A narrow interval needs more digits than usual, or its two ends would read the same.
static Scale scale_of_value(const View *view, const ResultRow *row)
{
    enum { MOST_MORE_DECIMALS = 3 };
    Scale scale =
        quantity_scale(design_metric(view->design, row->metric)->unit, &row->value.value, 1);
    double width = (row->value.high - row->value.low) * scale.factor;
    for (guint i = 0; i < MOST_MORE_DECIMALS && width > 0 && width < 4 * pow(10, -scale.decimals);
         i++)
        scale.decimals++;
    return scale;
}

static char *format_range(double low, double high, Scale scale)
{
    g_autofree char *from = quantity_format_scaled(low, scale);
    g_autofree char *to = quantity_format_scaled(high, scale);
    if (!*from || !*to)
        return NULL;
    // The unit is said once.
    const char *unit = strchr(from, ' ');
    int length = unit && g_str_has_suffix(to, unit) ? (int)(unit - from) : (int)strlen(from);
    return g_strdup_printf("%.*s to %s", length, from, to);
}

// Whether a lone value's ends are those of the run's parts, and promise no confidence.
static gboolean has_wandered(const ResultRow *row)
{
    return row->finding && row->finding->statistic != STATISTIC_GEOMETRIC_MEAN;
}

char *row_value_sentence(const View *view, const ResultRow *row)
{
    Scale scale = scale_of_value(view, row);
    g_autofree char *value = quantity_format_scaled(row->value.value, scale);
    g_autofree char *range = format_range(row->value.low, row->value.high, scale);
    const char *opening = has_wandered(row) ? " (it wandered over " : " (";
    return g_strconcat(value, range ? opening : NULL, range, ")", NULL);
}

static void add_change(Table *table, const View *view, const Finding *finding, const char *interval)
{
    Tone tone = finding && finding->verdict == VERDICT_VOID ? TONE_MUTED : TONE_PLAIN;
    table_figure(table, "change", finding ? view_change(view, finding) : NULL)->tone = tone;
    table_figure(table, interval, finding ? view_interval(view, finding) : NULL)->tone = tone;
}

void row_add_verdict(Table *table, const View *view, const Finding *finding)
{
    add_change(table, view, finding, view->interval_title);
    g_autofree char *verdict = finding ? view_verdict(view, finding) : g_strdup("baseline");
    table_text(table, "verdict", verdict)->tone =
        finding ? verdict_tone(finding->verdict) : TONE_MUTED;
}

static void add_compact_verdict(Table *table, const View *view, const ResultRow *row,
                                gboolean claims)
{
    Finding shown = row->finding ? *row->finding : (Finding){.verdict = VERDICT_VOID};
    // A claim has an interval of its own, and the row should agree with what it says.
    if (row->claim && row->claim->claim->kind < CLAIM_AT_LEAST)
        shown.change = row->claim->seen;
    add_change(table, view, row->finding ? &shown : NULL,
               claims ? "interval" : view->interval_title);
    Cell *cell = table_text(table, claims ? "claim" : "verdict",
                            row->claim ? claim_state_names[row->claim->state]
                                       : verdict_names[shown.verdict]);
    if (!row->claim || row->claim->state != CLAIM_HOLDS)
        cell->tone = row->claim ? claim_tone(row->claim->state) : verdict_tone(shown.verdict);
}

// Where nothing is compared, the values themselves are the result.
static double add_own_figures(Table *table, const View *view, const ResultRow *row, Scale scale)
{
    const Summary *all = view_summary(view, row->case_index, row->arm, row->metric)
                             ?: &(Summary){.median = NAN, .least = NAN, .deviation = NAN};
    table_figure(table, "median", row->finding ? NULL : quantity_format_scaled(all->median, scale));
    table_figure(table, has_wandered(row) ? "wandered over" : view->interval_title,
                 format_range(row->value.low, row->value.high, scale));
    table_figure(table, "range", format_range(all->least, all->most, scale));
    return all->deviation / fabs(all->mean);
}

void row_add(Table *table, const View *view, const ResultRow *row, Scale scale, RowColumns columns)
{
    const Metric *metric = design_metric(view->design, row->metric);
    const Case *its_case = design_case(view->design, row->case_index);
    gboolean compared = row->baseline != NONE;
    if (columns.compact) {
        table_add_row(table);
        table_text(table, "benchmark", its_case->name)->tone =
            its_case->is_geomean ? TONE_STRONG : TONE_PLAIN;
    } else {
        view_start_row(table, view, row->case_index);
    }
    table_text(table, columns.arm, columns.arm ? view_arm(view, row->arm) : NULL);
    table_text(table, columns.metric, columns.metric ? metric->name : NULL);
    table_figure(table, columns.baseline,
                 columns.baseline ? quantity_format_scaled(row->baseline_value, scale) : NULL);
    table_figure(table, columns.value, quantity_format_scaled(row->value.value, scale))->tone =
        compared ? TONE_PLAIN : TONE_STRONG;
    if (columns.compact) {
        table_make_spare(table);
        add_compact_verdict(table, view, row, columns.claims);
        return;
    }
    g_autofree char *reference = quantity_format(metric->reference, metric->unit);
    g_autofree char *title = g_strconcat("of ", columns.metric ? "reference" : reference, NULL);
    table_figure(table, title, quantity_percent(row->value.value / metric->reference, 1));
    double spread = compared ? row->spread : add_own_figures(table, view, row, scale);
    if (compared)
        row_add_verdict(table, view, row->finding);
    table_figure(table, "spread", quantity_percent(spread, view->decimals));
    table_make_spare(table);
    table_figure(table, "trials",
                 compared && !row->finding ? NULL : g_strdup_printf("%u", row->trials));
    // A value has no verdict unless it is void, but it may have notes.
    g_autofree char *marks = !compared && row->finding ? view_verdict(view, row->finding) : NULL;
    if (marks)
        table_text(table, "", row->finding->cause ? marks : strchr(marks, '['))->tone =
            verdict_tone(row->finding->verdict);
}

void uncompared_table(Table *table, const View *view)
{
    static const char *const titles[] = {"value", "median", "mean"};
    if (view->groups->len)
        return;
    g_autoptr(GArray) rows = rows_of_results(view->results);
    for (guint i = 0; i < rows->len; i++) {
        const ResultRow *row = &g_array_index(rows, ResultRow, i);
        RowColumns columns = {row->finding ? NULL : view_arm_title(view), "metric",
                              .value = !row->finding ? "mean" : titles[view->statistic]};
        row_add(table, view, row, scale_of_value(view, row), columns);
    }
}

static void add_arms_down(Table *table, const View *view, const Group *groups, guint count)
{
    RowColumns columns = {view_arm_title(view),
                          .value = design_metric(view->design, groups->metric)->name};
    for (const Group *group = groups; group < groups + count; group++) {
        ResultRow row = uncompared_row(group->case_index, group->metric, group->baseline,
                                       group->longest->baseline_value);
        row.baseline = (int)group->baseline;
        row_add(table, view, &row, group->scale, columns);
        for (guint i = 0; i < group->count; i++) {
            row = row_of_comparison(group->comparisons[i]);
            row.value.value = group_arm_value(group, group->comparisons[i]);
            row_add(table, view, &row, group->scale, columns);
        }
    }
}

static gboolean have_same_arms(const Group *groups, guint count)
{
    for (guint g = 1; g < count; g++) {
        if (groups[g].baseline != groups[0].baseline || groups[g].count != groups[0].count)
            return FALSE;
        for (guint i = 0; i < groups[0].count; i++)
            if (groups[g].comparisons[i]->arm != groups[0].comparisons[i]->arm)
                return FALSE;
    }
    return TRUE;
}

static void fill_baseline(Cell *cell, const View *view, const Group *group)
{
    g_autofree char *spread = quantity_percent(group->longest->spread, view->decimals);
    cell->text = quantity_format_scaled(group->longest->baseline_value, group->scale);
    cell->detail = JOIN(", spread ", "baseline", spread);
}

static void fill_compared(Cell *cell, const View *view, const Group *group, guint index)
{
    const Finding *finding = &group->comparisons[index]->finding;
    g_autofree char *value =
        quantity_format_scaled(group_arm_value(group, group->comparisons[index]), group->scale);
    g_autofree char *verdict = view_verdict(view, finding);
    g_autofree char *change = view_change(view, finding);
    g_autofree char *interval = view_interval(view, finding);
    cell->text = JOIN(", ", value, verdict);
    cell->tone = verdict_tone(finding->verdict);
    if (*change)
        cell->detail = *interval ? g_strdup_printf("%s (%s)", change, interval) : g_strdup(change);
}

static void add_arms_across(Table *table, const View *view, const Group *group)
{
    const char *baseline = view_arm_alone(view, group->baseline);
    if (group->count == 1) {
        const char *arm = view_arm_alone(view, group->longest->arm);
        ResultRow row = row_of_comparison(group->longest);
        row_add(table, view, &row, group->scale, (RowColumns){.baseline = baseline, .value = arm});
        return;
    }
    GString *trials = g_string_new(NULL);
    view_start_row(table, view, group->case_index);
    fill_baseline(table_figure(table, baseline, NULL), view, group);
    for (guint i = 0; i < group->count; i++) {
        const char *arm = view_arm_alone(view, group->comparisons[i]->arm);
        fill_compared(table_figure(table, arm, NULL), view, group, i);
        g_string_append_printf(trials, "%s%u", i ? ", " : "",
                               group->comparisons[i]->finding.trials);
    }
    table_figure(table, "trials", g_string_free(trials, FALSE));
}

void verdicts_table(Table *table, const View *view, const Group *groups, guint count, gboolean wide)
{
    // One case reads better with its arms down the page, where a reference has its column too.
    if (wide && count > 1 && groups->count < MOST_ARMS_ACROSS && have_same_arms(groups, count) &&
        isnan(design_metric(view->design, groups->metric)->reference))
        for (guint g = 0; g < count; g++)
            add_arms_across(table, view, &groups[g]);
    else
        add_arms_down(table, view, groups, count);
}

// The grid of the last case fills the last rows. NULL when another arm has these levels too.
static Cell *grid_cell(const Table *table, const Design *design, guint arm)
{
    const guint *levels = design_arm(design, arm)->levels;
    guint first_row = table->rows - design_factor(design, 0)->levels->len;
    Cell *cell = table_cell(table, first_row + levels[0], 2 + levels[1]);
    return cell->text ? NULL : cell;
}

static void fill_grid(Table *table, const View *view, const Group *group)
{
    Cell *cell = grid_cell(table, view->design, group->baseline);
    if (cell)
        fill_baseline(cell, view, group);
    for (guint i = 0; i < group->count; i++) {
        cell = grid_cell(table, view->design, group->comparisons[i]->arm);
        if (cell)
            fill_compared(cell, view, group, i);
    }
}

void two_factor_table(Table *table, const View *view, const Group *groups, guint count)
{
    if (view->design->factors->len != 2)
        return;
    const Factor *down = design_factor(view->design, 0), *across = design_factor(view->design, 1);
    if (down->levels->len < 2 || across->levels->len < 2 ||
        across->levels->len > MOST_LEVELS_ACROSS)
        return;
    table_add_column(table, "case", ALIGN_LEFT);
    table_add_column(table, down->name, ALIGN_LEFT);
    for (guint level = 0; level < across->levels->len; level++) {
        g_autofree char *title = g_strjoin(": ", across->name, across->levels->pdata[level], NULL);
        table_add_column(table, title, ALIGN_RIGHT);
    }
    for (guint g = 0; g < count; g++) {
        gboolean new_case = g == 0 || groups[g - 1].case_index != groups[g].case_index;
        for (guint level = 0; new_case && level < down->levels->len; level++) {
            view_start_row(table, view, groups[g].case_index);
            table_add(table, down->levels->pdata[level]);
        }
        fill_grid(table, view, &groups[g]);
    }
}
