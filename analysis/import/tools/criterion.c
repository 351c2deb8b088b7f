// Criterion.rs: raw.csv, or several joined, and sample.json. A sample times many iterations, and
// later samples more of them, so a trial is a sample's time divided by its count.
#include <string.h>

#include "base/cells.h"
#include "base/rows.h"
#include "base/words.h"
#include "import/formats.h"

enum { RAW_GROUP, RAW_FUNCTION, RAW_VALUE, RAW_TOTAL, RAW_UNIT, RAW_COUNT, RAW_COLUMNS };
static const char *const headings[RAW_COLUMNS] = {
    "group", "function", "value", "sample_measured_value", "unit", "iteration_count"};

// A heading may have been retyped, as "Iteration Count".
static char *plain_heading(const char *text)
{
    return g_strdelimit(g_ascii_strdown(text, -1), " -", '_');
}

gboolean criterion_is_header(const char *line)
{
    g_autofree char *lower = plain_heading(line);
    return strstr(lower, headings[RAW_COUNT]) &&
           (strstr(lower, headings[RAW_TOTAL]) || strstr(lower, "sample_time_nanos"));
}

// FALSE when this row is not a header.
static gboolean read_header(const Rows *rows, int *columns)
{
    int found[RAW_COLUMNS];
    for (guint h = 0; h < RAW_COLUMNS; h++) {
        found[h] = NONE;
        for (guint i = 0; i < rows->count; i++) {
            g_autofree char *heading = plain_heading(rows->cells[i]);
            if (g_str_equal(heading, headings[h]) ||
                (h == RAW_TOTAL && g_str_equal(heading, "sample_time_nanos")))
                found[h] = (int)i;
        }
    }
    if (found[RAW_TOTAL] == NONE || found[RAW_COUNT] == NONE)
        return FALSE;
    memcpy(columns, found, sizeof found);
    return TRUE;
}

// As Criterion's own report has it: group/function/value.
static char *case_name(const Rows *rows, const int *columns)
{
    GString *name = g_string_new(NULL);
    for (guint h = RAW_GROUP; h <= RAW_VALUE; h++)
        if (*rows_cell(rows, columns[h]))
            g_string_append_printf(name, "%s%s", name->len ? "/" : "", rows_cell(rows, columns[h]));
    return g_string_free(name->len ? name : g_string_append(name, SAMPLES_DEFAULT), FALSE);
}

static void add_sample(Samples *samples, const char *name, double value, const char *given)
{
    g_autofree char *composed = g_utf8_normalize(*given ? given : "ns", -1, G_NORMALIZE_NFC),
                    *unit = units_tidy(composed);
    int metric =
        samples_put(samples, units_is_time(unit) ? "time" : unit, ROLE_PRIMARY, value, unit);
    if (metric != NONE)
        samples_set_better(samples, metric, BETTER_LOWER);
    samples_add_named(samples, name, SAMPLES_DEFAULT, NULL);
}

// A mark that could be either groups thousands here: both columns hold whole numbers.
static double read_amount(const Rows *rows, int column)
{
    InputCell cell = cell_read(rows_cell(rows, column), 0);
    if (cell.doubtful)
        cell = cell_read(rows_cell(rows, column), cell.doubtful == ',' ? '.' : ',');
    return cell.kind == CELL_NUMBER && !*cell.unit ? cell.value : NAN;
}

// Moves to the next row that is no header, and gives its benchmark's name; NULL at the end.
static char *next_row(Rows *rows, int *columns, guint *width)
{
    while (rows_next(rows)) {
        if (read_header(rows, columns))
            *width = rows->count;
        else if (!g_str_has_prefix(rows->cells[0], "```"))
            return case_name(rows, columns);
    }
    return NULL;
}

// A benchmark can be called "sum", but Criterion never takes fewer than ten samples of one. Fewer
// rows than that, under such a name or under none, are what a spreadsheet worked out.
static gboolean is_total(const char *name, GHashTable *counts)
{
    enum { FEWEST_SAMPLES = 10 };
    g_autofree char *last = g_path_get_basename(name);
    return g_hash_table_size(counts) > 1 &&
           GPOINTER_TO_UINT(g_hash_table_lookup(counts, name)) < FEWEST_SAMPLES &&
           (g_str_equal(name, SAMPLES_DEFAULT) || words_are(last, "mean|average|median|total|sum"));
}

gboolean criterion_read_csv(Lines *lines, Samples *samples, GError **error)
{
    char *header = lines_next(lines);
    while (!criterion_is_header(header))
        header = lines_next(lines);
    const char *delimiter = strpbrk(header, ",;\t|");
    g_autoptr(Rows) rows = rows_new(lines, delimiter ? *delimiter : ' ');
    guint above = lines->number - 1, width = 0, totals = 0, first_total = 0;
    int columns[RAW_COLUMNS] = {NONE, NONE, NONE, NONE, NONE, NONE};
    g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    lines_seek(lines, above);
    for (char *name; (name = next_row(rows, columns, &width));) {
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, name));
        g_hash_table_insert(counts, name, GUINT_TO_POINTER(count + 1));
    }
    lines_seek(lines, above);
    for (char *next; (next = next_row(rows, columns, &width));) {
        g_autofree char *name = next;
        double total = read_amount(rows, columns[RAW_TOTAL]),
               count = read_amount(rows, columns[RAW_COUNT]);
        for (guint i = width; i < rows->count; i++)
            total = *rows->cells[i] ? NAN : total;
        if (is_total(name, counts))
            first_total = totals++ ? first_total : lines->number;
        else if (total >= 0 && count >= 1)
            add_sample(samples, name, total / count, rows_cell(rows, columns[RAW_UNIT]));
        else
            return lines_error(lines, error,
                               "this row is not a sample with its iteration_count; remove it, or "
                               "run the benchmark again");
    }
    if (totals)
        study_note(samples->study, "Rows of totals or means left out: %u, the first on line %u.",
                   totals, first_total);
    spellings_reconcile(samples->study);
    names_free(samples->cases);
    samples->cases = names_of(samples->study->design->cases);
    samples_note_repeats(samples, "Criterion");
    return TRUE;
}

gboolean criterion_read(const json_t *document, Samples *samples, GError **error)
{
    const json_t *counts = json_object_get(document, "iters");
    const json_t *totals = json_object_get(document, "times");
    for (gsize i = 0; i < MAX(json_array_size(counts), json_array_size(totals)); i++) {
        double count = json_number_value(json_array_get(counts, i));
        if (count < 1 || !json_is_number(json_array_get(totals, i)))
            return error_input(error, "sample %zu lacks its time or its count", i + 1);
        add_sample(samples, SAMPLES_DEFAULT, json_number_value(json_array_get(totals, i)) / count,
                   "ns");
    }
    samples_note_repeats(samples, "Criterion");
    return TRUE;
}
