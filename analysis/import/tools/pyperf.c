// pyperf's JSON. Each benchmark is a case. A run is one process, and so one trial: the mean of its
// values. Metadata that the benchmarks share is kept once, at the top.
#include "import/formats.h"

static const char *metadata(const json_t *document, const json_t *benchmark, const char *key,
                            const char *fallback)
{
    const char *shared = json_get_text(json_object_get(document, "metadata"), key, fallback);
    return json_get_text(json_object_get(benchmark, "metadata"), key, shared);
}

static gboolean read_benchmark(const json_t *document, const json_t *benchmark, Samples *samples,
                               GError **error)
{
    const char *name = metadata(document, benchmark, "name", SAMPLES_DEFAULT);
    const char *unit = metadata(document, benchmark, "unit", "second");
    gboolean time = g_str_equal(unit, "second"), size = g_str_equal(unit, "byte");
    const json_t *runs = json_object_get(benchmark, "runs");
    for (gsize r = 0; r < json_array_size(runs); r++) {
        const json_t *run = json_array_get(runs, r);
        // They were called samples before version 1.0.
        const json_t *values = json_object_get(run, "values") ?: json_object_get(run, "samples");
        gsize count = json_array_size(values);
        if (!count) // a calibration run has only warm-ups
            continue;
        double mean = 0;
        for (gsize i = 0; i < count; i++) {
            if (!json_is_number(json_array_get(values, i)))
                return error_input(error, "a value in run %zu of '%s' is not a number", r + 1,
                                   name);
            mean += json_number_value(json_array_get(values, i)) / (double)count;
        }
        if (count > 1)
            study_note(samples->study, "pyperf takes several values inside one process; each "
                                       "process counts as one trial, the mean of its values.");
        samples_put(samples,
                    time   ? "time"
                    : size ? "memory"
                           : "count",
                    ROLE_PRIMARY, mean,
                    time   ? "s"
                    : size ? "B"
                           : "");
        samples_add_named(samples, name, SAMPLES_DEFAULT, NULL);
    }
    if (names_find(samples->cases, name) == NONE)
        samples_add_named(samples, name, SAMPLES_DEFAULT,
                          "unread: it has only warm-ups; let pyperf finish, with -o FILE");
    return TRUE;
}

gboolean pyperf_read(const json_t *document, Samples *samples, GError **error)
{
    const json_t *benchmarks = json_object_get(document, "benchmarks");
    for (gsize i = 0; i < json_array_size(benchmarks); i++)
        if (!read_benchmark(document, json_array_get(benchmarks, i), samples, error))
            return FALSE;
    return TRUE;
}
