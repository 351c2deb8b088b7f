// --export-json and the other exports: the times of aba compare and aba time in the formats that
// hyperfine writes, so that scripts made for those keep working.
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/cli.h"
#include "method/trial_index.h"
#include "report/experiment/experiment.h"

static Table *table_for_programs(json_t *entries)
{
    static const char *const figures[] = {"mean",   "stddev", "median", "user",
                                          "system", "min",    "max"};
    g_autoptr(Table) table = table_new();
    table_add_column(table, "command", ALIGN_LEFT);
    for (guint i = 0; i < G_N_ELEMENTS(figures); i++)
        table_add_column(table, figures[i], ALIGN_RIGHT);
    const char *name;
    json_t *value, *entry;
    json_object_foreach (json_object_get(json_array_get(entries, 0), "parameters"), name, value) {
        g_autofree char *title = g_strconcat("parameter_", name, NULL);
        table_add_column(table, title, ALIGN_LEFT);
    }
    size_t row;
    json_array_foreach (entries, row, entry) {
        table_add_row(table);
        table_add(table, json_get_text(entry, "command", ""));
        for (guint i = 0; i < G_N_ELEMENTS(figures); i++)
            table_add_number(table, json_get_number(entry, figures[i], 0));
        json_object_foreach (json_object_get(entry, "parameters"), name, value)
            table_add(table, json_string_value(value));
    }
    return g_steal_pointer(&table);
}

static double mean_at(const json_t *entry)
{
    return json_get_number(entry, "mean", NAN);
}

static int compare_means(const void *left, const void *right)
{
    double a = mean_at(*(json_t *const *)left), b = mean_at(*(json_t *const *)right);
    return (a > b) - (a < b);
}

static const struct TimeUnit {
    const char *symbol;
    double factor;
    int decimals;
} time_units[] = {{"µs", 1e6, 1}, {"ms", 1e3, 1}, {"s", 1, 3}};

// As in hyperfine, ± is a standard deviation, and a ratio's is propagated from those of its parts.
static void add_row(Table *table, const struct TimeUnit *unit, const json_t *entry,
                    const json_t *reference)
{
    static const char *const figures[][2] = {{"mean", "Mean"}, {"min", "Min"}, {"max", "Max"}};
    double deviation = json_get_number(entry, "stddev", 0);
    table_add_row(table);
    table_text(table, "Command", json_get_text(entry, "label", ""))->tone = TONE_CODE;
    for (guint i = 0; i < G_N_ELEMENTS(figures); i++) {
        g_autofree char *title = g_strdup_printf("%s [%s]", figures[i][1], unit->symbol);
        double value = json_get_number(entry, figures[i][0], 0) * unit->factor;
        table_figure(table, title,
                     i ? g_strdup_printf("%.*f", unit->decimals, value)
                       : g_strdup_printf("%.*f ± %.*f", unit->decimals, value, unit->decimals,
                                         deviation * unit->factor));
    }
    double ratio = mean_at(entry) / mean_at(reference);
    double error = ratio * hypot(deviation / mean_at(entry),
                                 json_get_number(reference, "stddev", 0) / mean_at(reference));
    table_figure(table, "Relative",
                 entry == reference ? g_strdup("1.00")
                                    : g_strdup_printf("%.2f ± %.2f", ratio, error));
    table_text(table, "Verdict", json_get_text(entry, "verdict", NULL));
}

static Table *table_for_people(const Request *request, json_t *entries)
{
    enum { SORT_BY_MEAN = 2 };
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    const json_t *first = json_array_get(entries, 0), *reference = first;
    for (size_t i = 0; i < json_array_size(entries); i++) {
        g_ptr_array_add(rows, json_array_get(entries, i));
        if (!request->commands.reference && mean_at(rows->pdata[i]) < mean_at(reference))
            reference = rows->pdata[i];
    }
    if (request->exports.sort.value == SORT_BY_MEAN)
        g_ptr_array_sort(rows, compare_means);
    const struct TimeUnit *unit = &time_units[(int)optional_or(
        request->exports.unit, (mean_at(first) >= 1e-3) + (mean_at(first) >= 1))];
    Table *table = table_new();
    for (guint i = 0; i < rows->len; i++)
        add_row(table, unit, rows->pdata[i], reference);
    return table;
}

static char *export_table(const Request *request, ExportKind kind, json_t *entries)
{
    static const Format formats[] = {[EXPORT_CSV] = FORMAT_CSV,
                                     [EXPORT_MARKDOWN] = FORMAT_MARKDOWN,
                                     [EXPORT_ASCIIDOC] = FORMAT_ASCIIDOC,
                                     [EXPORT_ORGMODE] = FORMAT_ORGMODE};
    g_autoptr(Table) table =
        kind == EXPORT_CSV ? table_for_programs(entries) : table_for_people(request, entries);
    Page *page = page_new((Style){.format = formats[kind]});
    page_table(page, table);
    return page_finish(page, NULL);
}

// One for each of the times: whole numbers after scaling by `factor`, or with 0 as they are. A
// metric that the run lacks, such as exit_code when no failure is ignored, gives zeros.
static json_t *values_json(const TrialIndex *counted, const Summary *wall, const char *name,
                           double factor)
{
    int metric = design_find(counted->study->design->metrics, name);
    const ArmTrials *trials = trial_index_arm(counted, wall->case_index, wall->arm);
    g_autoptr(GArray) values =
        trial_index_values(counted, trials, MAX(metric, 0), metric == NONE ? 0 : G_MAXUINT);
    json_t *array = json_array();
    for (guint i = 0; i < wall->count; i++) {
        double value = i < values->len ? g_array_index(values, double, i) : 0;
        json_array_append_new(array, factor > 0 ? json_integer((json_int_t)(value * factor))
                                                : json_real(value));
    }
    return array;
}

static double mean_of(const Results *results, const Summary *wall, const char *name)
{
    int metric = design_find(results->study->design->metrics, name);
    const Summary *summary = results_summary(results, wall->case_index, wall->arm, metric);
    return summary ? summary->mean : NAN;
}

// What aba adds to hyperfine's fields.
static void add_verdict(json_t *entry, const Results *results, const Summary *wall)
{
    for (guint i = 0; i < results->comparisons->len; i++) {
        const Comparison *comparison = &g_array_index(results->comparisons, Comparison, i);
        const Finding *found = &comparison->finding;
        if (found->case_index != wall->case_index || found->metric != wall->metric)
            continue;
        if (comparison->baseline == wall->arm)
            json_object_set_new(entry, "verdict", json_string("baseline"));
        if (comparison->arm == wall->arm)
            json_object_update_new(
                entry, change_to_json(json_pack("{ss}", "verdict", verdict_names[found->verdict]),
                                      found->change));
    }
}

// One entry for each case and arm that has times, by case. It is what the JSON holds.
static json_t *gather(const Request *request, const Results *results)
{
    TrialIndex *counted = trial_index_new(results->study);
    trial_index_update(counted);
    int metric = design_find(results->study->design->metrics, "wall_s");
    json_t *entries = json_array();
    for (guint i = 0; i < results->summaries->len; i++) {
        const Summary *wall = &g_array_index(results->summaries, Summary, i);
        if ((int)wall->metric != metric)
            continue;
        json_t *entry = commands_describe(request->started.command, request->operands,
                                          &request->commands, wall->case_index, wall->arm);
        json_object_update_new(
            entry, json_pack("{sf so sf so so sf sf so so so}", "mean", wall->mean, "stddev",
                             json_from_number(wall->deviation), "median", wall->median, "user",
                             json_from_number(mean_of(results, wall, "user_s")), "system",
                             json_from_number(mean_of(results, wall, "sys_s")), "min", wall->least,
                             "max", wall->most, "times", values_json(counted, wall, "wall_s", 0),
                             "memory_usage_byte", values_json(counted, wall, "max_rss_kb", 1024),
                             "exit_codes", values_json(counted, wall, "exit_code", 1)));
        if (json_object_size(json_object_get(entry, "parameters")) == 0)
            json_object_del(entry, "parameters");
        add_verdict(entry, results, wall);
        json_array_append_new(entries, entry);
    }
    trial_index_free(counted);
    return entries;
}

static gboolean is_stdout(const char *path)
{
    return path && (g_str_equal(path, "-") || g_str_equal(path, "/dev/stdout"));
}

gboolean exports_check(const Request *request, GError **error)
{
    const Flag *mode = request_find(request, FLAG_NO_TIMES);
    for (ExportKind kind = 0; kind < EXPORT_KINDS; kind++) {
        const char *path = request->exports.paths[kind];
        if (path && mode)
            return error_input(error,
                               "the --export flags write the times of whole commands, which --%s "
                               "does not keep; use --format json or csv",
                               mode->name);
        if (!path || is_stdout(path))
            continue;
        g_autofree char *folder = g_path_get_dirname(path);
        if (!*path || g_file_test(path, G_FILE_TEST_IS_DIR))
            return error_input(error, "cannot export to '%s'; name a file", path);
        // The run makes the folder of --out.
        if (g_strcmp0(folder, request->run.folder) != 0 &&
            access(g_file_test(path, G_FILE_TEST_EXISTS) ? path : folder, W_OK) != 0)
            return error_input(error, "cannot export to %s: %s", path, g_strerror(errno));
    }
    return TRUE;
}

gboolean exports_take_stdout(const Request *request)
{
    for (ExportKind kind = 0; kind < EXPORT_KINDS; kind++)
        if (is_stdout(request->exports.paths[kind]))
            return TRUE;
    return FALSE;
}

gboolean exports_write(const Request *request, const Results *results, GError **error)
{
    g_autoptr(json_t) file = NULL;
    for (ExportKind kind = 0; kind < EXPORT_KINDS; kind++) {
        const char *path = request->exports.paths[kind];
        if (!path)
            continue;
        file = file ?: json_pack("{so}", "results", gather(request, results));
        json_t *entries = json_object_get(file, "results");
        g_autofree char *text =
            kind == EXPORT_JSON ? json_to_text(file, TRUE) : export_table(request, kind, entries);
        if (is_stdout(path))
            fputs(text, stdout);
        else if (!file_replace(path, text, error))
            return FALSE;
    }
    return TRUE;
}
