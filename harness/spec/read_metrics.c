// The file's metrics, and the built-in ones.
#include <math.h>
#include <string.h>

#include "base/strv.h"
#include "model/better.h"
#include "spec/detail.h"

static gboolean sets_load(const Node *map)
{
    const Node *load = node_get(map, "load"), *kind = node_get(load, "kind");
    const char *word = kind ? kind->text : load ? load->text : "";
    return node_count(load) > 0 && strcmp(word, "none") != 0 && strcmp(word, "idle") != 0;
}

gboolean pattern_read(const Node *node, GRegex **regex, GError **error)
{
    if (!node)
        return TRUE;
    if (!*node->text)
        return node_error(node, error, "the pattern is empty; give words that the line has");
    g_autoptr(GError) cause = NULL;
    if (strchr(node->text, '\b'))
        return node_error(
            node, error,
            "inside double quotes \\b is a backspace; put the pattern in single quotes");
    *regex = g_regex_new(node->text, G_REGEX_RAW | G_REGEX_MULTILINE, 0, &cause);
    return *regex || node_error(node, error, "%s; correct the pattern", cause->message);
}

// RFC 6901, sections 3 and 4.
static gboolean read_pointer(const Node *node, Locator *locator, GError **error)
{
    if (*node->text && *node->text != '/')
        return node_error(node, error,
                          "a JSON pointer starts with /; write it as in /results/0/mean");
    for (const char *tilde = node->text; (tilde = strchr(tilde, '~')); tilde++)
        if (tilde[1] != '0' && tilde[1] != '1')
            return node_error(
                node, error,
                "~ is special in a JSON pointer; write ~0 for ~, and ~1 for / in a key");
    locator->pointer = g_strsplit(node->text, "/", -1);
    for (char **step = locator->pointer; *step; step++) {
        char *to = *step;
        for (const char *from = *step; *from; from++)
            *to++ = *from != '~' ? *from : *++from == '0' ? '~' : '/';
        *to = '\0';
    }
    return TRUE;
}

static gboolean read_locator(const Node *name, const Node *keys, SourceKind *source,
                             Locator *locator, GError **error)
{
    const Node *regex = node_get(keys, "regex"), *json = node_get(keys, "json");
    const Node *token = node_get(keys, "token"), *stream = node_get(keys, "from");
    locator->optional = node_get_number(keys, "optional", 0) != 0;
    locator->formula = node_get(keys, "formula");
    locator->on_stderr = stream && g_str_equal(stream->text, "stderr");
    int given = (regex != NULL) + (json != NULL) + (token != NULL) + (locator->formula != NULL);
    if (given > 1)
        return node_error(
            name, error,
            "a metric has one source; keep one of `token`, `regex`, `json` and `formula`");
    if (*source == SOURCE_BUILTIN)
        return (given == 0 && !stream) ||
               node_error(name, error,
                          "'%s' is a built-in metric and a column of trials.csv; "
                          "give this one another name",
                          name->text);
    if (locator->formula) {
        *source = SOURCE_FORMULA;
        return !stream || node_error(stream->key, error,
                                     "a formula reads no output; put `from` on the metrics "
                                     "that it uses");
    }
    *source = regex ? SOURCE_REGEX : json ? SOURCE_JSON : SOURCE_TOKEN;
    if (regex || json)
        return regex ? pattern_read(regex, &locator->regex, error)
                     : read_pointer(json, locator, error);
    token = token ? token : name;
    locator->token = g_strdup(token->text);
    return !strpbrk(token->text, "= \t\n") ||
           node_error(
               token, error,
               "'%.200s' cannot be the name in a name=value token; give `token`, `regex` or `json`",
               token->text);
}

static gboolean read_sensor(Spec *spec, guint metric, const Node *keys, GError **error)
{
    const Node *counter = node_get(keys, "counter"), *gauge = node_get(keys, "gauge");
    const Node *file = counter ?: gauge;
    if (!file)
        return TRUE;
    if ((counter && gauge) || node_get(keys, "token") || node_get(keys, "from") ||
        node_get(keys, "optional") ||
        (spec->sources[metric] != SOURCE_TOKEN && spec->sources[metric] != SOURCE_REGEX))
        return node_error(file->key, error,
                          "a metric from a file needs a name of its own, and no other source than "
                          "a `regex` that finds the number there");
    spec->sources[metric] = SOURCE_FILE;
    design_metric(spec->design, metric)->shown = TRUE;
    Scope scope = detail_scope(spec, NONE, NULL);
    Sensor sensor = {(int)metric, scope_read(&scope, file, NULL, error),
                     g_array_index(spec->detail->locators, Locator, metric).regex, counter != NULL};
    g_array_append_val(spec->sensors, sensor);
    return sensor.path != NULL;
}

gboolean spec_measures(const Spec *spec, const char *name)
{
    int metric = design_find(spec->design->metrics, name);
    return metric != NONE && spec->sources[metric] == SOURCE_BUILTIN;
}

static gboolean names_source(const Node *keys)
{
    for (char **key = STRV("token", "regex", "json", "formula", "from", "counter", "gauge"); *key;
         key++)
        if (node_get(keys, *key))
            return TRUE;
    return FALSE;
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
static gboolean read_metric(Spec *spec, const Node *name, const Node *keys, gboolean loaded,
                            GHashTable *counters, GError **error)
{
    // Any other name is the program's own, even if aba could count something of that name.
    const BuiltinMetric *built_in = builtin_metric_any(name->text);
    if (built_in && !built_in->reserved && !g_hash_table_contains(counters, name->text) &&
        (built_in->when != WHEN_NAMED || names_source(keys)))
        built_in = NULL;
    const char *unit = node_get_text(keys, "unit");
    if (!column_check(spec, name, "metric", error))
        return FALSE;
    if (built_in && built_in->of_load && !loaded)
        return node_error(
            name, error,
            "'%s' measures a load, and no arm has one; add `load`, or remove the metric",
            name->text);
    if (built_in && unit && *built_in->unit && g_ascii_strcasecmp(unit, built_in->unit) != 0 &&
        !(g_str_equal(built_in->unit, "KiB") && g_ascii_strcasecmp(unit, "kB") == 0))
        return node_error(node_get(keys, "unit"), error, "'%s' is always in %s; remove `unit`",
                          name->text, built_in->unit);
    Metric *metric =
        add_metric(spec, name->text, built_in, (Role)node_get_number(keys, "role", ROLE_PRIMARY));
    if (unit && !*metric->unit) {
        g_free(metric->unit);
        metric->unit = g_strdup(unit);
    }
    metric->higher_is_better = node_get_number(keys, "better", metric->higher_is_better) != 0;
    if (!built_in && !node_get(keys, "better"))
        better_infer(metric);
    metric->exact = node_get_number(keys, "exact", 0) != 0;
    metric->ceiling = node_get_number(keys, "ceiling", NAN);
    metric->reference = node_get_number(keys, "reference", NAN);
    metric->shown = built_in && !built_in->of_load &&
                    (!built_in->reserved || g_hash_table_contains(counters, name->text));
    guint index = spec->design->metrics->len - 1;
    return read_locator(name, keys, &spec->sources[index],
                        &g_array_index(spec->detail->locators, Locator, index), error) &&
           read_sensor(spec, index, keys, error);
}

static gboolean ensure_primary(Design *design, const Node *metrics, const char *usual,
                               GError **error)
{
    for (guint m = 0; m < design->metrics->len; m++)
        if (design_metric(design, m)->role == ROLE_PRIMARY)
            return TRUE;
    const Node *role = node_get(node_get(metrics, usual), "role");
    if (role)
        return node_error(
            role, error,
            "no metric is primary, so there could be no verdict; make one `role: primary`");
    design_metric(design, design_find(design->metrics, usual))->role = ROLE_PRIMARY;
    return TRUE;
}

static gboolean may_be_asked(const BuiltinMetric *built_in)
{
    return !built_in->of_load && (built_in->when == WHEN_ALWAYS || built_in->when >= WHEN_COUNTED);
}

// `list` has commas between its names, which may be spelt as perf does.
static gboolean add_counters(GHashTable *counters, const char *list, const Node *place,
                             GError **error)
{
    g_auto(GStrv) names = g_strsplit(list, ",", -1);
    for (char **name = names; *name; name++) {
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
        Node unknown = *place;
        unknown.text = *name;
        return node_unknown(&unknown, "counter", (const char *const *)known, error);
    }
    return TRUE;
}

static gboolean read_counters(const Spec *spec, char **flags, GHashTable *counters, GError **error)
{
    const Node *listed = node_get(spec->detail->root, "counters");
    for (guint i = 0; i < node_count(listed); i++)
        if (!add_counters(counters, node_at(listed, i)->text, node_at(listed, i), error))
            return FALSE;
    for (; flags && *flags; flags++)
        if (!add_counters(counters, *flags, &(Node){.origin = "--metrics"}, error))
            return FALSE;
    return TRUE;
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

static gboolean add_unnamed(Spec *spec, gboolean loaded, GHashTable *counters, GError **error)
{
    for (const BuiltinMetric *built_in = builtin_metrics; built_in->name; built_in++) {
        gboolean asked = g_hash_table_contains(counters, built_in->name);
        gboolean is_factor = design_find(spec->design->factors, built_in->name) != NONE;
        if (asked && is_factor)
            return error_input(error, "'%s' is both a counter and a factor; rename the factor",
                               built_in->name);
        if ((asked || is_recorded(spec, built_in, loaded)) && !is_factor &&
            design_find(spec->design->metrics, built_in->name) == NONE)
            add_metric(spec, built_in->name, built_in, ROLE_INFO)->shown =
                asked && may_be_asked(built_in);
    }
    return TRUE;
}

gboolean read_metrics(Spec *spec, const Overrides *flags, GError **error)
{
    g_autoptr(GHashTable) counters = g_hash_table_new(g_str_hash, g_str_equal);
    if (!read_counters(spec, flags->counters, counters, error))
        return FALSE;
    if (spec->loop)
        g_hash_table_add(counters, "call_s");
    const Node *metrics = node_get(spec->detail->root, "metrics");
    if (node_count(metrics) > MOST_METRICS)
        return node_error(metrics, error,
                          "there are more metrics than the limit of %d; keep those that you need",
                          MOST_METRICS);
    gboolean loaded = sets_load(spec->detail->root);
    for (guint i = 0; i < spec->detail->levels->len; i++)
        loaded |= sets_load(spec->detail->levels->pdata[i]);
    for (guint i = 0; i < node_count(metrics); i++) {
        const Node *entry = node_at(metrics, i);
        gboolean described = metrics->kind == NODE_MAP;
        if (!read_metric(spec, described ? entry->key : entry, described ? entry : NULL,
                         loaded || spec->detail->factors_replaced, counters, error))
            return FALSE;
    }
    for (char **name = spec->detail->printed_metrics; name && *name; name++)
        if (design_find(spec->design->metrics, *name) == NONE)
            add_metric(spec, *name, NULL, ROLE_PRIMARY)->better_guessed = TRUE;
    return add_unnamed(spec, loaded, counters, error) &&
           ensure_primary(spec->design, metrics, spec->loop ? "call_s" : "wall_s", error);
}
