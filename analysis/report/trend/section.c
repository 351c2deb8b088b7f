#include "report/trend/trend.h"

#include "model/better.h"
#include "report/experiment/view.h"
#include "report/origin.h"

enum { MOST_SERIES_ACROSS = 6, MOST_MOVES_TOLD = 20 };

// What a page shows of a trend that may be too large to show whole.
typedef struct {
    const Trend *trend;
    GPtrArray *series; // TrendSeries *: those with findings first
    GPtrArray *moves;  // TrendMove *, numbered from 1 in this order
} TrendView;

static int compare_addresses(const void *left, const void *right)
{
    const TrendMove *a = *(void *const *)left, *b = *(void *const *)right;
    return (a > b) - (a < b);
}

static void choose_shown(const TrendView *view)
{
    const Trend *trend = view->trend;
    gboolean all_fit = trend->series->len <= MOST_SERIES_ACROSS;
    for (int wanted = TRUE; wanted >= FALSE; wanted--) {
        for (guint i = 0; i < trend->series->len && view->series->len < MOST_SERIES_ACROSS; i++) {
            TrendSeries *series = trend->series->pdata[i];
            if ((all_fit || series->findings > 0) == wanted)
                g_ptr_array_add(view->series, series);
        }
        // The latest findings matter most.
        for (guint i = trend->moves->len; i-- > 0 && view->moves->len < MOST_MOVES_TOLD;)
            if (move_is_finding(trend_move(trend, i)) == wanted)
                g_ptr_array_add(view->moves, (void *)trend_move(trend, i));
    }
    g_ptr_array_sort(view->moves, compare_addresses);
}

static const TrendPoint *point_in_run(const TrendSeries *series, guint run)
{
    for (guint i = MIN(run + 1, series->points->len); i-- > 0;)
        if (series_point(series, i)->run <= run)
            return series_point(series, i)->run == run ? series_point(series, i) : NULL;
    return NULL;
}

// "change [1], baseline [2]"
static void add_marks(Table *table, const TrendView *view, guint run)
{
    g_autoptr(GString) text = g_string_new(NULL);
    Tone tone = TONE_MUTED;
    for (int finding = TRUE; finding >= FALSE; finding--) {
        guint marks = 0;
        for (guint i = 0; i < view->moves->len; i++) {
            const TrendMove *move = view->moves->pdata[i];
            if (move->at->run != run || move_is_finding(move) != finding)
                continue;
            if (marks++ == 0)
                g_string_append_printf(text, "%s%s [", text->len ? ", " : "",
                                       finding                ? "change"
                                       : move->at->comparison ? "baseline"
                                                              : "value");
            g_string_append_printf(text, "%s%u", marks > 1 ? "," : "", i + 1);
            tone = finding ? TONE_WARNING : tone;
        }
        g_string_append(text, marks ? "]" : "");
    }
    table_text(table, "moved", text->str)->tone = tone;
}

static Scale base_scale(const TrendSeries *series)
{
    g_autofree double *values = g_new(double, series->points->len);
    for (guint i = 0; i < series->points->len; i++)
        values[i] = series_point(series, i)->base;
    return quantity_scale(series->metric->unit, values, series->points->len);
}

// The functions below take a NULL point for a run that lacks the series.
static char *change_text(const TrendSeries *series, const TrendPoint *point)
{
    if (point && point->comparison && point->comparison->finding.verdict == VERDICT_VOID)
        return g_strdup(verdict_names[VERDICT_VOID]);
    return point ? trend_change_text(series, trend_change(series, point).value) : NULL;
}

static char *interval_text(const TrendSeries *series, const TrendPoint *point)
{
    Interval change = point ? trend_change(series, point) : (Interval){NAN, NAN, NAN};
    return quantity_range(trend_change_text(series, change.low),
                          trend_change_text(series, change.high));
}

// A single comparison has room for its values and its verdict.
static void add_detailed_cells(Table *table, const TrendSeries *series, const TrendPoint *point,
                               Scale scale, gboolean with_arm)
{
    g_autofree char *title = quantity_interval_title(series->design->confidence);
    const Comparison *found = point ? point->comparison : NULL;
    table_figure(table, "baseline", quantity_format_scaled(found ? point->base : NAN, scale));
    table_figure(table, "arm",
                 quantity_format_scaled(found && with_arm ? found->arm_value : NAN, scale));
    table_figure(table, "change", change_text(series, point));
    table_figure(table, title, interval_text(series, point));
    table_text(table, "verdict", found ? verdict_names[found->finding.verdict] : NULL)->tone =
        found ? verdict_tone(found->finding.verdict) : TONE_PLAIN;
    table_make_spare(table);
}

static void fill_brief_cell(Cell *cell, const TrendSeries *series, const TrendPoint *point,
                            Scale scale)
{
    if (!point)
        return;
    const Comparison *found = point->comparison;
    g_autofree char *range =
        found ? interval_text(series, point) : quantity_scaled_range(point->own, scale);
    cell->text = found ? change_text(series, point) : quantity_format_scaled(point->base, scale);
    cell->detail = *cell->text && *range ? g_steal_pointer(&range) : NULL;
    cell->tone = found ? verdict_tone(found->finding.verdict) : TONE_PLAIN;
}

static char *run_commit(const TrendView *view, guint run)
{
    for (guint i = 0; i < view->series->len; i++) {
        const TrendPoint *point = point_in_run(view->series->pdata[i], run);
        if (point)
            return trend_short_commit(point);
    }
    return NULL;
}

static Table *runs_table(const TrendView *view, gboolean terminal)
{
    const Trend *trend = view->trend;
    const TrendSeries *const *series = (const TrendSeries **)view->series->pdata;
    gboolean detailed = trend->series->len == 1 && series_latest(series[0])->comparison;
    Scale scales[MOST_SERIES_ACROSS];
    Table *table = table_new();
    g_autoptr(GPtrArray) labels = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < view->series->len; i++) {
        g_ptr_array_add(labels, trend_series_label(trend, series[i]));
        scales[i] = base_scale(series[i]);
    }
    for (guint run = 0; run < trend->runs->len; run++) {
        g_autofree char *date = trend_date(trend, run), *commit = run_commit(view, run);
        table_add_row(table);
        table_text(table, "date", date);
        table_text(table, "commit", commit);
        for (guint i = 0; i < view->series->len; i++) {
            const TrendPoint *point = point_in_run(series[i], run);
            if (detailed)
                add_detailed_cells(table, series[i], point, scales[i], !terminal);
            else
                fill_brief_cell(table_figure(table, labels->pdata[i], NULL), series[i], point,
                                scales[i]);
        }
        add_marks(table, view, run);
    }
    return table;
}

// What the table's figures are of, which its narrow columns have no room to say.
static void add_subject(Page *page, const TrendView *view)
{
    if (view->series->len == 0)
        return;
    const Trend *trend = view->trend;
    const TrendSeries *series = view->series->pdata[0];
    const TrendPoint *point = series_latest(series);
    g_autoptr(GString) text = g_string_new(NULL);
    if (!point->comparison)
        g_string_append(text, "Each figure is a run's value, with its interval.");
    else if (trend->series->len == 1)
        g_string_printf(text, "%s (%s is better) of %s against %s.", series->metric->name,
                        better_name(series->metric), series->names[PART_ARM],
                        design_arm(series->design, point->comparison->baseline)->name);
    else
        g_string_append(text, "Each figure is a change against the baseline, with its interval.");
    if (view->series->len < trend->series->len)
        g_string_append_printf(text,
                               " These are %u of %u comparisons, and first those that moved; "
                               "--format json and csv have all.",
                               view->series->len, trend->series->len);
    page_paragraph(page, TONE_MUTED, text->str);
}

static void add_moves(Page *page, const TrendView *view)
{
    for (guint i = 0; i < view->moves->len; i++) {
        g_autofree char *label = g_strdup_printf("[%u]", i + 1);
        g_autofree char *text = trend_move_sentence(view->trend, view->moves->pdata[i]);
        g_auto(GStrv) command = trend_bisect_command(view->trend, view->moves->pdata[i]);
        page_list(page, &(Item){label, text}, 1);
        if (command)
            page_command(page, (const char **)command);
    }
    guint rest = view->trend->moves->len - view->moves->len;
    if (rest)
        page_say(page, TONE_MUTED, "--format json has %u more move%s.", rest, rest == 1 ? "" : "s");
}

// A terminal is read from its last lines, so the answer follows the table; a page opens with it.
static void add_body(Page *page, const Section *section, const GPtrArray *figures)
{
    const Trend *trend = section->results;
    gboolean terminal = page_is_terminal(page);
    g_autoptr(GPtrArray) series = g_ptr_array_new(), moves = g_ptr_array_new();
    TrendView view = {trend, series, moves};
    choose_shown(&view);
    g_autofree char *answer = trend_answer(trend), *footer = trend_footer(trend);
    g_autoptr(Table) table = runs_table(&view, terminal);
    if (!terminal) {
        page_paragraph(page, TONE_STRONG, answer);
        add_moves(page, &view);
        page_figures(page, figures);
    }
    add_subject(page, &view);
    page_table(page, table);
    if (terminal) {
        page_paragraph(page, TONE_STRONG, answer);
        add_moves(page, &view);
    }
    origin_add_credit(page, section->study);
    page_footer(page, footer);
}

static char *heading_of(const Section *section, G_GNUC_UNUSED Format format,
                        gboolean one_of_several)
{
    g_autofree char *title = trend_title(section->results);
    const char *host = section->study->info.machine.hostname;
    gboolean one_host =
        g_strcmp0(host, trend_study(section->results, 0)->info.machine.hostname) == 0;
    return JOIN(", on ", title, one_of_several && one_host ? host : NULL);
}

static char *answer_of(const Section *section)
{
    return trend_answer(section->results);
}

// CSV has the rows of the runs themselves.
static const SectionType trend_type = {
    .heading = heading_of,
    .answer = answer_of,
    .body = add_body,
    .json = trend_json,
    .json_list = "trends",
    .plot_data = trend_plot_data,
    .free = (GDestroyNotify)trend_free,
};

static void free_if_trend(void *section)
{
    if (((Section *)section)->type == &trend_type)
        section_free(section);
}

static GPtrArray *with_trends(const GPtrArray *sections, gboolean keep_runs)
{
    g_autoptr(GPtrArray) results = g_ptr_array_new();
    for (guint i = 0; i < sections->len; i++)
        g_ptr_array_add(results, (void *)section_results(sections->pdata[i]));
    g_autoptr(GHashTable) trend_of = trends_find(results);
    g_autoptr(GHashTable) placed = g_hash_table_new(NULL, NULL);
    GPtrArray *all = g_ptr_array_new_with_free_func(free_if_trend);
    for (guint i = 0; keep_runs && i < sections->len; i++)
        g_ptr_array_add(all, sections->pdata[i]);
    for (guint i = 0; i < sections->len; i++) {
        Section *section = sections->pdata[i];
        GPtrArray *runs = g_hash_table_lookup(trend_of, section->results);
        if (runs && g_hash_table_add(placed, runs)) {
            Trend *trend = trend_new(runs);
            int status = results_status(runs->pdata[runs->len - 1]);
            g_ptr_array_add(all, section_new(&trend_type, trend->latest, trend, status));
        } else if (!runs && !keep_runs) {
            g_ptr_array_add(all, section);
        }
    }
    return all;
}

GPtrArray *trends_gather(const GPtrArray *sections)
{
    return with_trends(sections, FALSE);
}

GPtrArray *trends_append(const GPtrArray *sections)
{
    return with_trends(sections, TRUE);
}
