// Catch2, versions 2 and 3, whose XML report has each benchmark's mean. A benchmark is named after
// its test case and sections, and a subset is one of test cases.
#include <string.h>

#include "suite/tools/adapter.h"

enum { FEWEST_SAMPLES = 10, USUAL_SAMPLES = 100 };

static char *spell(const char *name)
{
    GString *spec = g_string_new(NULL);
    for (; *name; name++)
        g_string_append_printf(spec, "%s%c", strchr("\\,[]~\"", *name) ? "\\" : "", *name);
    return g_string_free(spec, FALSE);
}

// Other words may be flags or names of tests, with which a list of names cannot be combined.
static gboolean has_only_tags(const Call *call)
{
    for (guint i = 0; i < call->words->len; i++)
        if (*(char *)call->words->pdata[i] != '[')
            return FALSE;
    return TRUE;
}

static void ask(Call *call)
{
    call_drop(call, "-r|--reporter|-o|--out");
    call_add(call, "--reporter=xml");
    call_add(call, "--out=%s", call->results);
    if (!call_has(call, "--benchmark-no-analysis"))
        call_add(call, "--benchmark-no-analysis");
    double seconds = call_shorten(call, "--benchmark-(samples|warmup-time)", 0.1);
    if (seconds) {
        double samples = call->slowest_s ? seconds / call->slowest_s : 0;
        call_add(call, "--benchmark-samples=%.0f", CLAMP(samples, FEWEST_SAMPLES, USUAL_SAMPLES));
        call_add(call, "--benchmark-warmup-time=%.0f", 1e3 * seconds / 10);
    }
    g_autofree char *filter = call_filter(call, spell, ",");
    if (!filter || !has_only_tags(call))
        return;
    g_ptr_array_set_size(call->words, 0);
    call_add(call, "%s", filter);
}

typedef struct {
    Samples *samples;
    GPtrArray *path; // char *: the names of the test case, sections and benchmark that are open
    double mean_ns;
} Report;

static gboolean is_part_of_name(const char *element)
{
    return g_strv_contains((const char *[]){"TestCase", "Section", "BenchmarkResults", NULL},
                           element);
}

static void on_start(G_GNUC_UNUSED GMarkupParseContext *context, const char *element,
                     const char **keys, const char **values, void *data,
                     G_GNUC_UNUSED GError **error)
{
    Report *report = data;
    const char *name = "";
    for (; *keys; keys++, values++)
        if (g_str_equal(*keys, "name"))
            name = *values;
        else if (g_str_equal(*keys, "value") && g_str_equal(element, "mean"))
            report->mean_ns = g_ascii_strtod(*values, NULL);
    if (is_part_of_name(element))
        g_ptr_array_add(report->path, g_strdup(name));
}

static void on_end(G_GNUC_UNUSED GMarkupParseContext *context, const char *element, void *data,
                   G_GNUC_UNUSED GError **error)
{
    Report *report = data;
    GPtrArray *path = report->path;
    if (g_str_equal(element, "BenchmarkResults")) {
        g_autoptr(GString) name = g_string_new(NULL);
        for (guint i = 0; i < path->len; i++)
            g_string_append_printf(name, "%s%s", i ? "/" : "", (char *)path->pdata[i]);
        adapter_add_time(report->samples, name->str, path->pdata[0], report->mean_ns, NAN);
        report->mean_ns = NAN;
    }
    if (is_part_of_name(element))
        g_ptr_array_set_size(path, (int)path->len - 1);
}

static Samples *read_results(const char *text, G_GNUC_UNUSED const char *results, GError **error)
{
    static const GMarkupParser parser = {.start_element = on_start, .end_element = on_end};
    g_autoptr(Samples) samples = adapter_samples_new();
    g_autoptr(GPtrArray) path = g_ptr_array_new_with_free_func(g_free);
    Report report = {samples, path, NAN};
    g_autoptr(GMarkupParseContext) context = g_markup_parse_context_new(&parser, 0, &report, NULL);
    return g_markup_parse_context_parse(context, text, -1, error) &&
                   g_markup_parse_context_end_parse(context, error)
               ? g_steal_pointer(&samples)
               : NULL;
}

const Adapter catch2_adapter = {
    "Catch2",
    .inside = {"--benchmark-no-analysis", "libCatch2"},
    .banner = "^benchmark name +samples +iterations|<BenchmarkResults ",
    .time_flag = "--benchmark-samples",
    .ask = ask,
    .read = read_results,
};
