// BenchmarkDotNet's JSON. Each benchmark is a case, and each iteration a trial, whose value is
// already in nanoseconds for one operation.
#include "import/formats.h"

gboolean dotnet_read(const json_t *document, Samples *samples, GError **error)
{
    const json_t *benchmarks = json_object_get(document, "Benchmarks"), *benchmark = NULL;
    samples_metric(samples, "time", "ns", ROLE_PRIMARY);
    samples_note_repeats(samples, "BenchmarkDotNet");
    gsize index = 0;
    g_autoptr(Names) names = names_new();
    json_array_foreach (benchmarks, index, benchmark)
        names_add(names, json_get_text(benchmark, "FullName", ""));
    // A benchmark has one FullName under every job, such as two runtimes. DisplayInfo adds the job.
    const char *key = names_count(names) < json_array_size(benchmarks) ? "DisplayInfo" : "FullName";
    json_array_foreach (benchmarks, index, benchmark) {
        const char *name = json_get_text(benchmark, key, "unnamed");
        const json_t *statistics = json_object_get(benchmark, "Statistics");
        const json_t *values = json_object_get(statistics, "OriginalValues");
        if (!json_array_size(values))
            samples_add_named(samples, name, SAMPLES_DEFAULT,
                              json_is_object(statistics)
                                  ? "unread: it has only means; update BenchmarkDotNet"
                                  : "failed: it has no statistics");
        for (gsize i = 0; i < json_array_size(values); i++) {
            if (!json_is_number(json_array_get(values, i)))
                return error_input(error, "value %zu of '%s' is not a number", i + 1, name);
            samples_set(samples, 0, json_number_value(json_array_get(values, i)));
            samples_add_named(samples, name, SAMPLES_DEFAULT, NULL);
        }
    }
    return TRUE;
}
