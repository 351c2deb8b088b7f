// Google Benchmark's JSON. Each benchmark is a case, and each repetition a trial.

#include <string.h>

#include "base/words.h"
#include "import/formats.h"

// Numbers in a row that are not measurements.
#define BOOKKEEPING                                                                                \
    "family_index|per_family_instance_index|repetitions|repetition_index|threads|iterations|real_" \
    "time|complexity_n"

static gboolean has_sibling(Names *names, const char *name, gsize stem, const char *suffix)
{
    g_autofree char *sibling = g_strdup_printf("%.*s%s", (int)stem, name, suffix);
    return names_find(names, sibling) != NONE;
}

// Old versions mark an aggregate only by a suffix. A benchmark's own name can end in _mean too,
// but then no _stddev stands beside it.
static gboolean is_aggregate(const json_t *row, Names *names)
{
    const char *name = json_get_text(row, "name", ""), *suffix = strrchr(name, '_');
    if (json_object_get(row, "run_type"))
        return strcmp(json_get_text(row, "run_type", ""), "iteration") != 0;
    return suffix && (strcmp(suffix, "_BigO") == 0 || strcmp(suffix, "_RMS") == 0 ||
                      (has_sibling(names, name, suffix - name, "_mean") &&
                       has_sibling(names, name, suffix - name, "_stddev")));
}

// FALSE when the row has no time.
static gboolean put_values(json_t *row, Samples *samples)
{
    g_autofree char *unit = units_tidy(json_get_text(row, "time_unit", "ns"));
    const char *key = NULL;
    json_t *value = json_object_get(row, "real_time");
    if (!units_is_time(unit) || !json_is_number(value))
        return FALSE;
    samples_put(samples, "real_time", ROLE_PRIMARY, json_number_value(value), unit);
    samples_put_iterations(samples, json_object_get(row, "aggregate_name")
                                        ? NAN
                                        : json_get_number(row, "iterations", NAN));
    json_object_foreach (row, key, value)
        if (json_is_number(value) && !words_key_is(key, BOOKKEEPING))
            samples_put(samples, key, ROLE_INFO, json_number_value(value),
                        g_str_equal(key, "cpu_time")           ? unit
                        : g_str_equal(key, "bytes_per_second") ? "B/s"
                        : g_str_equal(key, "items_per_second") ? "items/s"
                                                               : "");
    return TRUE;
}

// Repetitions of one benchmark have one place among the families; two of one name do not.
static gboolean has_namesake(const json_t *row, const char *name, json_t *firsts)
{
    const json_t *first = json_object_get(firsts, name);
    if (!first)
        json_object_set(firsts, name, (json_t *)row);
    return first &&
           json_get_number(first, "family_index", 0) != json_get_number(row, "family_index", 0);
}

static void read_row(json_t *row, const char *name, json_t *firsts, Samples *samples)
{
    g_autofree char *status = NULL;
    if (json_is_true(json_object_get(row, "error_occurred")))
        status = g_strdup_printf("error: %s", json_get_text(row, "error_message", "no message"));
    else if (json_is_true(json_object_get(row, "skipped")))
        status = g_strdup_printf("skipped: %s", json_get_text(row, "skip_message", "no message"));
    else if (has_namesake(row, name, firsts))
        status = g_strdup("unread: two benchmarks have this name; rename one");
    else if (!put_values(row, samples))
        status = g_strdup("unread: it has no real_time in a unit of time");
    samples_add_named(samples, name, SAMPLES_DEFAULT, status);
}

gboolean gbench_read(const json_t *document, Samples *samples, G_GNUC_UNUSED GError **error)
{
    const json_t *rows = json_object_get(document, "benchmarks");
    g_autoptr(Names) names = names_new(), aggregated = names_new();
    g_autoptr(json_t) firsts = json_object();
    samples->tool = TOOL_GBENCH;
    for (gsize i = 0; i < json_array_size(rows); i++)
        names_add(names, json_get_text(json_array_get(rows, i), "name", ""));
    for (gsize i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        const char *name = json_get_text(row, "name", "unnamed");
        if (!is_aggregate(row, names)) {
            read_row(row, name, firsts, samples);
            continue;
        }
        // A benchmark's repetitions come before its mean, unless it reports only aggregates.
        g_autofree char *stem = g_strndup(name, MAX(strlen(name), 5) - strlen("_mean"));
        if (!g_str_has_suffix(name, "_mean") || names_find(samples->cases, stem) != NONE)
            continue;
        if (samples->options->one_trial)
            read_row(row, stem, firsts, samples);
        else
            names_add(aggregated, stem);
    }
    for (guint i = 0; i < names_count(aggregated); i++)
        if (names_find(samples->cases, names_at(aggregated, i)) == NONE)
            samples_add_named(
                samples, names_at(aggregated, i), SAMPLES_DEFAULT,
                "unread: it has only aggregates; export the samples with "
                "--benchmark_repetitions=10 --benchmark_report_aggregates_only=false");
    samples_metric(samples, "real_time", "ns", ROLE_PRIMARY);
    if (samples->study->trials->len > names_count(samples->cases))
        samples_note_repeats(samples, "Google Benchmark");
    else
        study_note(samples->study, "Each benchmark ran once; for a verdict, run them with "
                                   "--benchmark_repetitions=10.");
    return TRUE;
}
