// The file's metrics, and the built-in ones.
#include <math.h>
#include <string.h>

#include "base/strv.h"
#include "model/better.h"
#include "spec/detail.h"

static gboolean sets_load(const Node *map)
{
    const Node *load = node_get(map, "load"), *kind = node_get(load, "kind") ?: load;
    return node_count(load) > 0 && !g_str_equal(kind->text, "none") &&
           !g_str_equal(kind->text, "idle");
}

// The steps of a JSON pointer: RFC 6901, sections 3 and 4.
static char **read_pointer(const Node *node)
{
    if (*node->text && *node->text != '/')
        node_refuse(node, "a JSON pointer starts with /; write it as in /results/0/mean");
    if (g_regex_match_simple("~(?![01])", node->text, G_REGEX_RAW, 0))
        node_refuse(node, "~ is special in a JSON pointer; write ~0 for ~, and ~1 for / in a key");
    char **steps = g_strsplit(node->text, "/", -1);
    for (char **step = steps; *step; step++) {
        GString *plain = g_string_new(*step);
        g_string_replace(plain, "~1", "/", 0);
        g_string_replace(plain, "~0", "~", 0);
        g_free(*step);
        *step = g_string_free(plain, FALSE);
    }
    return steps;
}

// For a metric that is not built in.
static SourceKind read_locator(const Node *name, const Node *keys, Locator *locator)
{
    const Node *json = node_get(keys, "json"), *stream = node_get(keys, "from");
    *locator = (Locator){.regex = node_pattern(node_get(keys, "regex")),
                         .pointer = json ? read_pointer(json) : NULL,
                         .on_stderr = stream && g_str_equal(stream->text, "stderr"),
                         .optional = node_is_true(keys, "optional"),
                         .formula = node_get(keys, "formula")};
    if (locator->formula && stream)
        node_refuse(stream->key,
                    "a formula reads no output; put `from` on the metrics that it uses");
    if (locator->formula || locator->regex || json)
        return locator->formula ? SOURCE_FORMULA : json ? SOURCE_JSON : SOURCE_REGEX;
    const Node *token = node_get(keys, "token") ?: name;
    locator->token = token->text;
    if (strpbrk(token->text, "= \t\n"))
        node_refuse(
            token,
            "'%.200s' cannot be the name in a name=value token; give `token`, `regex` or `json`",
            token->text);
    return SOURCE_TOKEN;
}

static guint count_keys(const Node *map, char **names)
{
    guint count = 0;
    for (; *names; names++)
        count += node_get(map, *names) != NULL;
    return count;
}

static void read_sensor(Spec *spec, guint metric, const Node *keys)
{
    const Node *counter = node_get(keys, "counter"), *file = counter ?: node_get(keys, "gauge");
    if (!file)
        return;
    if (spec->sources[metric] == SOURCE_BUILTIN ||
        count_keys(keys, STRV("counter", "gauge", "token", "json", "formula", "from", "optional")) >
            1)
        node_refuse(file->key,
                    "a metric from a file needs a name of its own, and no other source than "
                    "a `regex` that finds the number there");
    spec->sources[metric] = SOURCE_FILE;
    design_metric(spec->design, metric)->shown = TRUE;
    Scope scope = scope_of(spec, NONE, NULL);
    Sensor sensor = {(int)metric, scope_read(&scope, file, NULL),
                     g_array_index(spec->detail->locators, Locator, metric).regex, counter != NULL};
    g_array_append_val(spec->sensors, sensor);
}

gboolean spec_measures(const Spec *spec, const char *name)
{
    int metric = design_find(spec->design->metrics, name);
    return metric != NONE && spec->sources[metric] == SOURCE_BUILTIN;
}

static Metric *add_metric(Spec *spec, const char *name, const BuiltinMetric *built_in, Role role)
{
    Metric *metric = design_add_metric(spec->design, name, built_in ? built_in->unit : "", role);
    g_array_set_size(spec->detail->locators, spec->design->metrics->len);
    spec->sources = g_renew(SourceKind, spec->sources, spec->design->metrics->len);
    spec->sources[spec->design->metrics->len - 1] = built_in ? SOURCE_BUILTIN : SOURCE_TOKEN;
    metric->higher_is_better = built_in && built_in->of_load;
    return metric;
}

// `keys` is NULL for a metric that is only named.
static void read_metric(Spec *spec, const Node *name, const Node *keys, gboolean loaded,
                        GHashTable *counters)
{
    guint sources = count_keys(keys, STRV("token", "regex", "json", "formula"));
    gboolean is_printed = sources || node_get(keys, "from");
    gboolean is_counted = g_hash_table_contains(counters, name->text);
    // Any other name is the program's own, even if aba could count something of that name.
    const BuiltinMetric *built_in = builtin_metric_any(name->text);
    if (built_in && !built_in->reserved && !is_counted &&
        (built_in->when != WHEN_NAMED || is_printed || count_keys(keys, STRV("counter", "gauge"))))
        built_in = NULL;
    const char *unit = node_get_text(keys, "unit");
    column_check(spec, name, "metric");
    if (built_in && built_in->of_load && !loaded)
        node_refuse(name,
                    "'%s' measures a load, and no arm has one; add `load`, or remove the metric",
                    name->text);
    if (built_in && unit && *built_in->unit && g_ascii_strcasecmp(unit, built_in->unit) != 0 &&
        !(g_str_equal(built_in->unit, "KiB") && g_ascii_strcasecmp(unit, "kB") == 0))
        node_refuse(node_get(keys, "unit"), "'%s' is always in %s; remove `unit`", name->text,
                    built_in->unit);
    if (sources > 1)
        node_refuse(name,
                    "a metric has one source; keep one of `token`, `regex`, `json` and `formula`");
    if (built_in && is_printed)
        node_refuse(
            name,
            "'%s' is a built-in metric and a column of trials.csv; give this one another name",
            name->text);
    guint index = spec->design->metrics->len;
    Metric *metric =
        add_metric(spec, name->text, built_in, (Role)node_get_number(keys, "role", ROLE_PRIMARY));
    if (unit && !*metric->unit) {
        g_free(metric->unit);
        metric->unit = g_strdup(unit);
    }
    metric->higher_is_better = node_get_number(keys, "better", metric->higher_is_better) != 0;
    if (!built_in && !node_get(keys, "better"))
        better_infer(metric);
    metric->exact = node_is_true(keys, "exact");
    metric->ceiling = node_get_number(keys, "ceiling", NAN);
    metric->reference = node_get_number(keys, "reference", NAN);
    metric->shown = built_in && !built_in->of_load && (!built_in->reserved || is_counted);
    if (!built_in)
        spec->sources[index] =
            read_locator(name, keys, &g_array_index(spec->detail->locators, Locator, index));
    read_sensor(spec, index, keys);
}

static void ensure_primary(Design *design, const Node *metrics, const char *usual)
{
    for (guint m = 0; m < design->metrics->len; m++)
        if (design_metric(design, m)->role == ROLE_PRIMARY)
            return;
    const Node *role = node_get(node_get(metrics, usual), "role");
    if (role)
        node_refuse(role,
                    "no metric is primary, so there could be no verdict; make one `role: primary`");
    design_metric(design, design_find(design->metrics, usual))->role = ROLE_PRIMARY;
}

static gboolean may_be_asked(const BuiltinMetric *built_in)
{
    return !built_in->of_load && (built_in->when == WHEN_ALWAYS || built_in->when >= WHEN_COUNTED);
}

// `list` has commas between its names, which may be spelt as perf does.
static void add_counters(GHashTable *counters, const Node *list)
{
    g_auto(GStrv) names = g_strsplit(list->text, ",", -1);
    for (char **name = names; *name && !list->tree->fault; name++) {
        g_strdelimit(g_strstrip(*name), "-", '_');
        const BuiltinMetric *built_in =
            builtin_metric_any(g_str_equal(*name, "task_clock") ? "task_clock_s"
                               : g_str_equal(*name, "energy")   ? "energy_j"
                                                                : *name);
        if (built_in && may_be_asked(built_in)) {
            g_hash_table_add(counters, (char *)built_in->name);
            continue;
        }
        g_auto(GStrv) known = NULL;
        for (built_in = builtin_metrics; built_in->name; built_in++)
            if (!built_in->reserved && may_be_asked(built_in))
                strv_add(&known, built_in->name);
        node_refuse_unknown(node_new(list, NODE_TEXT, *name), "counter",
                            (const char *const *)known);
    }
}

static gboolean is_recorded(const Spec *spec, const BuiltinMetric *built_in, gboolean loaded)
{
    if (built_in->reserved)
        return loaded || !built_in->of_load;
    // How much a process with a timed loop does in all is aba's choice, and says nothing.
    return !g_hash_table_contains(spec->detail->variables, built_in->name) &&
           ((built_in->when == WHEN_ALWAYS && !spec->loop) ||
            (built_in->when == WHEN_FAILURE_IS_IGNORED && spec->ignores_failure) ||
            (built_in->when == WHEN_SLICED && spec->design->turns == TURNS_SLICED));
}

static void add_unnamed(Spec *spec, gboolean loaded, GHashTable *counters)
{
    for (const BuiltinMetric *built_in = builtin_metrics; built_in->name; built_in++) {
        gboolean asked = g_hash_table_contains(counters, built_in->name);
        gboolean is_factor = design_find(spec->design->factors, built_in->name) != NONE;
        if (asked && is_factor)
            node_refuse(spec_place(spec, spec->tuning ? "space" : "factors"),
                        "'%s' is both a counter and a factor; rename the factor", built_in->name);
        if ((asked || is_recorded(spec, built_in, loaded)) && !is_factor &&
            design_find(spec->design->metrics, built_in->name) == NONE)
            add_metric(spec, built_in->name, built_in, ROLE_INFO)->shown =
                asked && may_be_asked(built_in);
    }
}

void read_metrics(Spec *spec)
{
    const SpecDetail *detail = spec->detail;
    const Node *listed = spec_key(spec, "counters"), *metrics = spec_key(spec, "metrics");
    g_autoptr(GHashTable) counters = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < node_count(listed); i++)
        add_counters(counters, node_at(listed, i));
    for (char **list = detail->flags->counters; list && *list; list++)
        add_counters(counters, node_from_flag(detail->tree, "--metrics", NODE_TEXT, *list));
    if (spec->loop)
        g_hash_table_add(counters, "call_s");
    if (node_count(metrics) > MOST_METRICS)
        node_refuse(metrics,
                    "there are more metrics than the limit of %d; keep those that you need",
                    MOST_METRICS);
    gboolean loaded = sets_load(detail->root);
    for (guint i = 0; i < node_count(detail->levels); i++)
        loaded |= sets_load(node_at(detail->levels, i));
    for (guint i = 0; i < node_count(metrics) && !spec_failed(spec); i++) {
        const Node *entry = node_at(metrics, i);
        gboolean described = metrics->kind == NODE_MAP;
        read_metric(spec, described ? entry->key : entry, described ? entry : NULL,
                    loaded || detail->factors_replaced, counters);
    }
    char **chosen = detail->flags->wanted_metrics ?: detail->flags->suite_metrics;
    for (; spec->design->suite && chosen && *chosen; chosen++)
        if (design_find(spec->design->metrics, *chosen) == NONE)
            add_metric(spec, *chosen, NULL, ROLE_PRIMARY)->better_guessed = TRUE;
    add_unnamed(spec, loaded, counters);
    if (!spec_failed(spec))
        ensure_primary(spec->design, metrics, spec->loop ? "call_s" : "wall_s");
    if (spec->output == OUTPUT_NULL && (spec->agree || spec_reads_stdout(spec)))
        node_refuse(spec_place(spec, "output"),
                    "%s, so it cannot go to null; remove `output` or --output",
                    spec->agree ? "the trials' output is to be compared"
                                : "metrics are read from the trials' stdout");
}
