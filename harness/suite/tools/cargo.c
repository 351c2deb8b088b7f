// cargo bench, whose programs may be Criterion's or libtest's. The script cargo-runner tells them
// apart and gives each its flags. Criterion writes a folder for each benchmark. libtest prints a
// line, and has no setting for its time.
#include <dirent.h>

#include "base/install.h"
#include "suite/tools/adapter.h"

static void ask(Call *call)
{
    call_set(call, "CRITERION_HOME", "%s", call->results);
    if (!call->tool)
        return;
    g_autofree char *runner = install_data("harness/suite/cargo-runner");
    g_autofree char *names = call_filter(call, NULL, " ");
    g_autofree char *pattern = call_filter(call, adapter_pattern, "|");
    double seconds =
        call_shorten(call, "--(warm-up-time|measurement-time|sample-size|quick)", 0.02);
    call_add(call, "--config=target.'cfg(all())'.runner=['sh', '''%s''']", runner);
    call_set(call, "ABA_CARGO_SECONDS", "%g", seconds);
    call_set(call, "ABA_CARGO_NAMES", "%s", names ?: "");
    call_set(call, "ABA_CARGO_PATTERN", "%s", pattern ?: "");
}

static void add_criterion_result(const char *folder, Samples *samples)
{
    g_autofree char *about_path = g_build_filename(folder, "benchmark.json", NULL);
    g_autofree char *sample_path = g_build_filename(folder, "sample.json", NULL);
    g_autoptr(json_t) about = json_read_file(about_path, NULL);
    g_autoptr(json_t) sample = json_read_file(sample_path, NULL);
    g_autoptr(Samples) own = adapter_samples_new();
    if (!about || !sample || !criterion_read(sample, own, NULL))
        return;
    // Its samples have ever more iterations, and the first few are too short to count as much.
    const json_t *counts = json_object_get(sample, "iters");
    double total = 0, iterations = 0;
    for (guint i = 0; i < own->study->trials->len; i++) {
        iterations += json_number_value(json_array_get(counts, i));
        total += json_number_value(json_array_get(counts, i)) * study_value(own->study, i, 0);
    }
    const char *name = json_get_text(about, "full_id", "unnamed");
    adapter_add_time(samples, name, name, total / iterations, iterations);
}

// In the order of their paths, so that benchmarks of one name are always numbered alike.
static void add_criterion_results(const char *folder, Samples *samples)
{
    if (g_str_has_suffix(folder, "/new"))
        add_criterion_result(folder, samples);
    struct dirent **entries = NULL;
    for (int i = 0, count = scandir(folder, &entries, NULL, alphasort); i < count; i++) {
        g_autofree char *path = g_build_filename(folder, entries[i]->d_name, NULL);
        if (!g_strv_contains((const char *[]){".", "..", NULL}, entries[i]->d_name))
            add_criterion_results(path, samples);
        free(entries[i]);
    }
    free(entries);
}

static Samples *read_results(const char *text, const char *results, G_GNUC_UNUSED GError **error)
{
    Samples *samples = adapter_samples_new();
    add_criterion_results(results, samples);
    g_autoptr(Names) of_criterion = names_of(samples->study->design->cases);
    g_autoptr(GPtrArray) lines =
        adapter_matches("^test (.*\\S) +\\.\\.\\. (?:bench: +([\\d,.]+) ns/iter|FAILED)", text);
    for (guint i = 0; i < lines->len; i++) {
        char **groups = lines->pdata[i];
        g_autoptr(GString) digits = g_string_new(groups[2]);
        g_string_replace(digits, ",", "", 0);
        // Criterion prints such lines too, if it is asked to.
        if (names_find(of_criterion, groups[1]) == NONE)
            adapter_add_time(samples, groups[1], groups[1],
                             digits->len ? g_ascii_strtod(digits->str, NULL) : NAN, NAN);
    }
    return samples;
}

const Adapter cargo_adapter = {
    "cargo bench",
    .command = "cargo( \\+.*)? bench",
    .banner = "\\stime: +\\[[\\d.]+ \\S+ [\\d.]+ \\S+ [\\d.]+ \\S+\\]|^test .* \\.\\.\\. bench:",
    .time_flag = "--measurement-time",
    .ask = ask,
    .read = read_results,
};
