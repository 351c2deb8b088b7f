// JMH's -rf json. Each benchmark, with its parameters, is a case, and each mode a metric. A fork is
// one process, and so one trial: the mean of its iterations.
#include <string.h>

#include "import/formats.h"

static const struct {
    const char *mode, *metric;
} modes[] = {{"thrpt", "throughput"},
             {"avgt", "time"},
             {"sample", "sampled_time"},
             {"ss", "single_shot_time"}};

static int by_text(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

// "demo.Sum.loop size=10 threads=4", whatever the order of the parameters.
static char *case_name(const json_t *benchmark)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    json_t *parameters = json_object_get(benchmark, "params"), *value = NULL;
    const char *key = NULL;
    json_object_foreach (parameters, key, value)
        g_ptr_array_add(words, json_is_number(value)
                                   ? g_strdup_printf("%s=%.15g", key, json_number_value(value))
                                   : g_strjoin("=", key, json_get_text(parameters, key, ""), NULL));
    g_ptr_array_sort(words, by_text);
    g_ptr_array_insert(words, 0, g_strdup(json_get_text(benchmark, "benchmark", "unnamed")));
    if (json_get_number(benchmark, "threads", 1) != 1)
        g_ptr_array_add(words,
                        g_strdup_printf("threads=%.0f", json_get_number(benchmark, "threads", 1)));
    g_ptr_array_add(words, NULL);
    return g_strjoinv(" ", (char **)words->pdata);
}

static const json_t *forks_of(const json_t *measured)
{
    return json_object_get(measured, "rawData") ?: json_object_get(measured, "rawDataHistogram");
}

// An iteration is a number or, in the mode "sample", pairs of a value and how often it came.
static double fork_mean(const json_t *fork)
{
    double sum = 0, count = 0;
    for (gsize i = 0; i < json_array_size(fork); i++) {
        const json_t *iteration = json_array_get(fork, i);
        if (!json_is_array(iteration)) {
            sum += json_is_number(iteration) ? json_number_value(iteration) : NAN;
            count++;
        }
        for (gsize b = 0; b < json_array_size(iteration); b++) {
            const json_t *bin = json_array_get(iteration, b), *value = json_array_get(bin, 0);
            double times = json_number_value(json_array_get(bin, 1));
            sum += json_is_number(value) ? json_number_value(value) * times : NAN;
            count += times;
        }
    }
    return count > 0 ? sum / count : NAN;
}

// What takes a score in "ops/ms" to ops/s, or one in "us/op" to ns; NaN for any other unit.
static double unit_factor(const char *unit, gboolean rate)
{
    if (rate ? !g_str_has_prefix(unit, "ops/") : !g_str_has_suffix(unit, "/op"))
        return NAN;
    g_autofree char *time = rate ? g_strdup(unit + 4) : g_strndup(unit, strlen(unit) - 3);
    double seconds = g_str_equal(time, "day") ? 86400 : units_factor(time, "s");
    return rate ? 1 / seconds : seconds * 1e9;
}

// Profilers add these, such as gc.alloc.rate.norm. Older versions put a dot before the name.
static void put_secondary(const json_t *benchmark, gsize fork, Samples *samples)
{
    json_t *all = json_object_get(benchmark, "secondaryMetrics"), *measured = NULL;
    const char *key = NULL;
    json_object_foreach (all, key, measured)
        if (strchr(key, '.') && !strstr(key, "p0.") && !strstr(key, "p1."))
            samples_put(samples, g_str_has_prefix(key, "·") ? key + strlen("·") : key, ROLE_INFO,
                        fork_mean(json_array_get(forks_of(measured), fork)),
                        json_get_text(measured, "scoreUnit", ""));
}

static gboolean read_benchmark(const json_t *benchmark, Samples *samples, GError **error)
{
    g_autofree char *name = case_name(benchmark);
    const json_t *primary = json_object_get(benchmark, "primaryMetric"), *forks = forks_of(primary);
    const char *mode = json_get_text(benchmark, "mode", ""), *metric = NULL;
    const char *unit = json_get_text(primary, "scoreUnit", "");
    for (guint i = 0; i < G_N_ELEMENTS(modes); i++)
        metric = g_str_equal(mode, modes[i].mode) ? modes[i].metric : metric;
    gboolean rate = metric == modes[0].metric;
    double factor = unit_factor(unit, rate);
    if (!metric || isnan(factor))
        return error_input(error,
                           "'%s' has the mode '%s' and the unit '%s', which JMH never writes", name,
                           mode, unit);
    json_object_set(samples->selectors, name, json_object_get(benchmark, "benchmark"));
    if (!json_array_size(forks))
        samples_add_named(samples, name, SAMPLES_DEFAULT,
                          "unread: it has a score and no rawData; export it with -rf json");
    for (gsize f = 0; f < json_array_size(forks); f++) {
        double mean = fork_mean(json_array_get(forks, f));
        int m = samples_put(samples, metric, ROLE_PRIMARY, mean * factor, rate ? "ops/s" : "ns");
        if (m != NONE)
            samples_set_better(samples, m, rate ? BETTER_HIGHER : BETTER_LOWER);
        put_secondary(benchmark, f, samples);
        samples_add_named(samples, name, SAMPLES_DEFAULT,
                          isnan(mean) ? "unread: a fork has no number for an iteration" : NULL);
    }
    if (json_array_size(forks) < FEWEST_TRIALS)
        study_note(samples->study, "For a verdict, run JMH with more forks: -f 5.");
    return TRUE;
}

gboolean jmh_read(const json_t *benchmarks, Samples *samples, GError **error)
{
    study_note(samples->study, "Each fork of JMH counts as one trial, the mean of its iterations.");
    for (gsize i = 0; i < json_array_size(benchmarks); i++)
        if (!read_benchmark(json_array_get(benchmarks, i), samples, error))
            return FALSE;
    return TRUE;
}
