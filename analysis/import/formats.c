#include "import/formats.h"

#include <string.h>

// Results can follow a long log, but not one without end.
enum { MOST_LINES_SEARCHED = 5000, MOST_HEADER_LINES = 200, LONGEST_HEADER = 4096 };

#define PERF_STAT_ADVICE                                                                           \
    "perf stat gives one total or mean, and no samples; let aba run the command, with aba compare"

// Exports that look like tables, and have only aggregates or mix them with samples.
static const struct {
    const char *header_pattern, *advice;
} summaries[] = {
    {"^\"?command\"?[,;]\"?mean\"?[,;]\"?stddev|^\\|\\s*Command\\s*\\|\\s*Mean \\[|"
     "^\\s+Time \\(mean ± σ\\):",
     "this hyperfine output has only means and ranges, no samples; export them with "
     "hyperfine --export-json FILE"},
    {"avg_ts\"?[,;]\\s*\"?stddev_ts\"?(?!\\s*:)|^\\|\\s*model\\s*\\|.*\\|\\s*test\\s*\\|\\s*t/"
     "s\\s*\\|",
     "this llama-bench output has only means and deviations, no samples; export them with "
     "llama-bench -o json"},
    {"^name,iterations,real_time,cpu_time|^Benchmark\\s+Time\\s+CPU\\s+Iterations",
     "aba takes Google Benchmark's samples from its JSON only; export them with "
     "--benchmark_out=FILE --benchmark_repetitions=10"},
    {"│.*vs base|,CI,vs base,|^name\\s+old \\S+/op\\s+new ",
     "this is benchstat's summary, with no samples; give aba the output of go test -bench, as "
     "benchstat was given"},
    {"\"Action\":\\s*\"(start|run|output)\"",
     "this is the event stream of go test -json; save the samples by running go test -bench "
     "without -json"},
    {"^\"?Benchmark\"?[,;\t]\"?Mode\"?[,;\t].*Score|^Benchmark\\s.*\\bMode\\s.*Score\\s",
     "this JMH output has only means and errors, no samples; export them with -rf json"},
    {"^\\s*Performance counter stats for |^[\\d.,]+[,;]msec[,;](task|cpu)-clock|"
     "^\\d+[,;]{2}(cycles|instructions)\\S*[,;]",
     PERF_STAT_ADVICE},
    {"^Name \\(time in \\S+\\)\\s+\\w+|^name,min,max,mean,stddev,median,iqr",
     "this pytest-benchmark output has only means and ranges, no samples; export them with "
     "pytest --benchmark-json FILE"},
    {"\\stime:\\s+\\[[\\d.]+ \\S+ [\\d.]+ \\S+ [\\d.]+ \\S+\\]",
     "this Criterion output has only estimates, no samples; give aba a sample.json or raw.csv from "
     "target/criterion"},
    {"^test \\S+\\s+\\.\\.\\. bench:",
     "cargo bench gives only a median and a range, no samples; run it under aba compare, with a "
     "metric for each benchmark"},
    {"^\\W*(Type\\W+)?Method\\W.*\\WMean\\W+Error\\W+StdDev\\b",
     "this BenchmarkDotNet report has only means and errors, no samples; export them with "
     "--exporters json"},
    {"^real\\s+\\d+m[\\d.,]+s$|^[\\d.]+user [\\d.]+system ",
     "this is the text of the shell's time, with no samples in a table; let aba run the command, "
     "with aba compare"},
    {"Mean \\+- std dev: ",
     "this pyperf output has only means and deviations, no samples; export them with -o FILE"},
    {"^case,.*metric,.*baseline,.*verdict",
     "these are aba's verdicts, with no samples; give aba the run folder"},
};

typedef gboolean (*FormatReader)(Lines *lines, Samples *samples, GError **error);

static const char *advise(const char *line)
{
    static GRegex *patterns[G_N_ELEMENTS(summaries)];
    for (guint i = 0; i < G_N_ELEMENTS(summaries); i++) {
        if (!patterns[i])
            patterns[i] = g_regex_new(summaries[i].header_pattern, G_REGEX_CASELESS, 0, NULL);
        if (g_regex_match(patterns[i], line, 0, NULL))
            return summaries[i].advice;
    }
    return NULL;
}

// A format is known by a key of the first item in its list, or by a key beside that list.
static const struct {
    JsonReader *read;
    const char *list; // or NULL for the items of all the file's arrays, which it then takes as one
    const char *in_item, *beside;
} json_formats[] = {
    {llama_read, NULL, "n_prompt", NULL},
    {jmh_read, NULL, "primaryMetric", NULL},
    {hyperfine_read, "results", "command", NULL},
    {hyperfine_read, "results", "times", NULL},
    {pyperf_read, "benchmarks", "runs", NULL},
    {pytest_read, "benchmarks", "stats", "machine_info"},
    {gbench_read, "benchmarks", "run_type", "context"},
    {gbench_read, "benchmarks", "real_time", NULL},
    {criterion_read, "times", NULL, "iters"},
    {dotnet_read, "Benchmarks", NULL, "HostEnvironmentInfo"},
};

static gboolean refuse_document(const json_t *document, GError **error)
{
    if (json_object_get(document, "comparisons") || json_object_get(document, "design"))
        return error_input(error, "this file of aba's has no samples; give aba the run folder");
    if (json_object_get(json_object_get(document, "mean"), "point_estimate"))
        return error_input(error, "these are Criterion's estimates, with no samples; give aba the "
                                  "sample.json or raw.csv beside them");
    if (json_object_get(document, "counter-value"))
        return error_input(error, PERF_STAT_ADVICE);
    return error_input(error, "this JSON has no samples that aba knows; it reads the JSON of "
                              "hyperfine, Google Benchmark, llama-bench, pyperf, pytest-benchmark, "
                              "JMH, Criterion and BenchmarkDotNet, and others as CSV");
}

static gboolean read_documents(const json_t *documents, Samples *samples, GError **error)
{
    g_autoptr(json_t) items = json_array();
    gsize count = json_array_size(documents);
    for (gsize i = 0; i < count; i++) {
        json_t *document = json_array_get(documents, i);
        (json_is_array(document) ? json_array_extend : json_array_append)(items, document);
    }
    const json_t *first = json_array_get(documents, 0);
    for (guint f = 0; f < G_N_ELEMENTS(json_formats); f++) {
        const json_t *list =
            json_formats[f].list ? json_object_get(first, json_formats[f].list) : items;
        if (!json_object_get(json_array_get(list, 0), json_formats[f].in_item) &&
            !(list && json_object_get(first, json_formats[f].beside)))
            continue;
        if (list == items)
            return json_formats[f].read(items, samples, error);
        // In a file they may be old and new. One trial of a suite may well run several programs.
        if (count > 1 && !samples->options->one_trial)
            return error_input(error,
                               "it holds %zu exports, one after another; keep each in a file "
                               "of its own",
                               count);
        for (gsize i = 0; i < count; i++)
            if (!json_formats[f].read(json_array_get(documents, i), samples, error))
                return FALSE;
        return TRUE;
    }
    return refuse_document(first, error);
}

static gboolean read_json(Lines *lines, Samples *samples, GError **error)
{
    g_autoptr(json_t) documents = documents_read(lines, samples->study, error);
    gboolean read = documents && read_documents(documents, samples, error);
    if (documents && !read)
        g_prefix_error(error, "%s: ", lines->path);
    return read;
}

// A tool may print its table of means and then its JSON, so a summary is refused only at the end.
static FormatReader detect(Lines *lines, GError **error)
{
    if (folder_is_trials(lines))
        return bare_run_read;
    gboolean json = FALSE;
    const char *advice = NULL;
    for (char *line; lines->number < MOST_LINES_SEARCHED && (line = lines_next(lines));) {
        if (gobench_is_result(line))
            return gobench_read;
        if (lines->number <= MOST_HEADER_LINES && criterion_is_header(line))
            return criterion_read_csv;
        if (!advice && lines->length < LONGEST_HEADER && (advice = advise(line)) &&
            documents_start(line))
            break;
        json |= documents_start(line);
    }
    if (json || !advice)
        return json ? read_json : table_read;
    error_input(error, "%s: %s", lines->path, advice);
    return NULL;
}

// Failed trials count as samples here, so that a gate reports them instead of a bad file.
static gboolean check_samples(const Study *study, GError **error)
{
    for (guint i = 0; i < study->trials->len && study->design->metrics->len; i++)
        if (status_classify(study_status(study, i)) != STATUS_ABSENT)
            return TRUE;
    if (!study->trials->len || !study_trial(study, 0)->status)
        return error_input(error, "%s: there are no samples in it", study->source);
    return error_input(error, "%s: there are no samples in it; '%s' is %s", study->source,
                       design_case(study->design, 0)->name, study_status(study, 0));
}

static Samples *read_lines(Lines *stolen, const ReadOptions *options, GError **error)
{
    g_autoptr(Lines) lines = stolen;
    FormatReader reader = lines ? detect(lines, error) : NULL;
    if (!reader)
        return NULL;
    lines_seek(lines, 0);
    g_autoptr(Samples) samples = samples_new(lines->path, options);
    // A filter may leave a suite with only what is skipped.
    return reader(lines, samples, error) && ((options->one_trial && samples->study->trials->len) ||
                                             check_samples(samples->study, error))
               ? g_steal_pointer(&samples)
               : NULL;
}

Samples *formats_read(const char *path, const ReadOptions *options, GError **error)
{
    return read_lines(lines_open(path, FALSE, error), options, error);
}

Samples *formats_read_output(const char *label, const char *text, const ReadOptions *options,
                             GError **error)
{
    return read_lines(lines_of_text(label, g_utf8_make_valid(text, -1)), options, error);
}
