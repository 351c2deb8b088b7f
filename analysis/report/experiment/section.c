// The order of the parts in an experiment's report.
#include "report/experiment/view.h"

#include "model/better.h"
#include "report/functions.h"
#include "report/origin.h"

// On a terminal, a table's header is title enough.
static void add_table(Page *page, const View *view, const char *title,
                      void (*fill)(Table *, const View *))
{
    g_autoptr(Table) table = table_new();
    fill(table, view);
    if (table->rows && !page_is_terminal(page))
        page_heading(page, 3, title);
    page_table(page, table);
}

static void add_metric(Page *page, const View *view, const Group *groups, guint count)
{
    const Metric *metric = design_metric(view->design, groups[0].metric);
    g_autoptr(Table) grid = table_new(), list = table_new();
    if (!page_is_terminal(page)) {
        g_autofree char *title =
            g_strdup_printf("%s (%s is better)", metric->name, better_name(metric));
        page_heading(page, 3, title);
        two_factor_table(grid, view, groups, count);
    }
    if (!grid->rows || isfinite(metric->reference))
        verdicts_table(list, view, groups, count, !page_is_terminal(page));
    page_table(page, grid);
    page_table(page, list);
}

static void add_tables(Page *page, const View *view)
{
    add_table(page, view, NULL, legend_table);
    for (guint first = 0, end = 0; first < view->groups->len; first = end) {
        while (end < view->groups->len &&
               view_group(view, end)->metric == view_group(view, first)->metric)
            end++;
        add_metric(page, view, view_group(view, first), end - first);
    }
    add_table(page, view, NULL, uncompared_table);
    add_table(page, view, "CPU time and memory (means)", usage_table);
    add_table(page, view, "Ranking", ranking_table);
    add_table(page, view, "Counters (means)", counters_table);
    add_table(page, view, "Both sides of the load (medians)", load_table);
    add_table(page, view, "Main effects and interactions", effects_table);
    add_table(page, view, "Ratios", ratios_table);
    add_table(page, view, "Fit across the cases", fit_table);
}

static void add_origin(Page *page, const Study *study)
{
    origin_add_credit(page, study);
    g_autofree char *commits = origin_commits(study);
    page_paragraph(page, TONE_PLAIN, commits);
    page_paragraph(page, TONE_MUTED, json_get_text(study->info.observed, "summary", NULL));
}

static void add_footer(Page *page, const View *view)
{
    g_autofree char *origin = origin_footer(view->results->study);
    g_autofree char *confidence = quantity_setting(view->design->confidence);
    g_autofree char *margin = quantity_setting(view->design->margin);
    // A grid has no column to name the confidence in.
    g_autofree char *with_rules =
        g_strdup_printf("%s · %s intervals · margin %s", origin, confidence, margin);
    page_footer(page, page_is_terminal(page) ? origin : with_rules);
}

static void claims_table(Table *table, const View *view)
{
    const Results *results = view->results;
    g_autoptr(GArray) rulings = rulings_list(results);
    for (guint i = 0; results->claims->len && i < rulings->len; i++)
        if (!ruling_is_listed(&g_array_index(rulings, Ruling, i), results) ||
            !results->comparisons->len)
            ruling_add_row(table, &g_array_index(rulings, Ruling, i), NULL, NULL, TRUE);
}

static void add_statistic(Page *page, const View *view)
{
    static const char *const sentences[] = {
        "Changes are in the median, but in the mean for counts, coarse timers and where noted.",
        [STATISTIC_MEDIAN] = "Changes are in the median.",
        [STATISTIC_MEAN] = "Changes are in the mean."};
    if (view->results->comparisons->len && view->design->method > 2 &&
        view->design->layout == LAYOUT_BLOCKS)
        page_paragraph(page, TONE_MUTED, sentences[view->statistic]);
}

// A terminal is read from its last lines, so the answer follows the tables; a page opens with it.
static void add_body(Page *page, const Section *section, const GPtrArray *figures)
{
    const Results *results = section->results;
    gboolean terminal = page_is_terminal(page);
    gboolean listed = benchmarks_are_listed(results) && results->comparisons->len;
    g_autoptr(View) view = view_new(results, terminal);
    g_autofree char *answer = answer_sentence(view);
    if (!terminal) {
        page_paragraph(page, TONE_STRONG, answer);
        add_origin(page, results->study);
        add_table(page, view, "Claims", claims_table);
    }
    if (listed)
        benchmarks_add(page, results, !terminal && results->claims->len);
    else
        add_tables(page, view);
    add_statistic(page, view);
    if (terminal)
        page_paragraph(page, TONE_STRONG, answer);
    if (!listed) {
        moved_add(page, view);
        page_list(page, (const Item *)view->notes->data, view->notes->len);
        notes_add_left_out(page, view->notes_left_out, "every other --format has");
    }
    functions_add(page, results->study);
    advice_add(page, results);
    if (terminal) {
        add_origin(page, results->study);
    } else if (!listed) {
        add_table(page, view, "The parts, and how many times as fast (medians)", parts_table);
        gboolean in_order = results->study->design->layout == LAYOUT_BLOCKS;
        add_table(page, view, in_order ? "Every trial, in the order run" : "Every trial",
                  trials_table);
        add_table(page, view, "Other metrics (medians)", other_metrics_table);
    }
    page_figures(page, figures);
    origin_add_recipe(page, results->study);
    add_footer(page, view);
}

// A run of commands is only named "compare", so its title stands alone. A terminal leaves out a
// title that would only repeat the commands in the table below it.
static char *heading_of(const Section *section, Format format, gboolean one_of_several)
{
    const Study *study = section->study;
    const char *host = one_of_several ? study->info.machine.hostname : NULL;
    g_autofree char *title = origin_title(study);
    if (title && study_is_commands(study)) {
        gboolean repeats = format == FORMAT_TEXT && !one_of_several && !study->info.title &&
                           design_find(study->design->factors, "command") != NONE;
        return repeats ? NULL : JOIN(", on ", title, host);
    }
    gboolean named = one_of_several || (!title && format != FORMAT_TEXT);
    g_autofree char *name = JOIN(" on ", named ? study->design->name : NULL, host);
    return JOIN(": ", name, title);
}

static char *answer_of(const Section *section)
{
    g_autoptr(View) view = view_new(section->results, FALSE);
    return answer_sentence(view);
}

static json_t *json_of(const Section *section)
{
    return report_json(section->results);
}

static const SectionType experiment_type = {
    .heading = heading_of,
    .answer = answer_of,
    .body = add_body,
    .json = json_of,
    .json_list = "experiments",
    .json_pooled = (const char *const[]){"comparisons", "effects", "fits", "summaries", "claims",
                                         "ranking", "values", NULL},
    .csv_header = results_csv_header,
    .csv_rows = results_csv_rows,
    .plot_data = plot_data_json,
    .free = (GDestroyNotify)results_free,
};

Section *report_section(Results *results)
{
    return section_new(&experiment_type, results->study, results, results_status(results));
}

const Results *section_results(const Section *section)
{
    return section->type == &experiment_type ? section->results : NULL;
}

char *report_verdicts(const GPtrArray *all_results, Style style)
{
    g_autoptr(GPtrArray) borrowed = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < all_results->len; i++)
        g_ptr_array_add(borrowed, report_section(all_results->pdata[i]));
    return sections_report(borrowed, style, NULL);
}
