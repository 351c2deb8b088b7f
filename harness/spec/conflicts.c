// What each mode (engine/modes.h) cannot be combined with.
#include <string.h>

#include "spec/detail.h"

// Each has a process of its own alive at once, and two pipes.
enum { MOST_ARMS_IN_TURNS = 32 };

static gboolean is_sliced(const Spec *spec)
{
    return spec->design->turns == TURNS_SLICED;
}

static gboolean is_suite(const Spec *spec)
{
    return spec->design->suite;
}

static gboolean is_search(const Spec *spec)
{
    return spec->tuning != NULL;
}

static gboolean has_one_arm(const Spec *spec)
{
    return spec->design->arms->len < 2;
}

static gboolean has_too_many_arms(const Spec *spec)
{
    return spec->design->turns && spec->design->arms->len > MOST_ARMS_IN_TURNS;
}

static gboolean has_load(const Spec *spec)
{
    return spec->design->turns && design_find(spec->design->metrics, "load_rate") != NONE;
}

static gboolean keeps_output(const Spec *spec)
{
    return spec->design->turns && (spec->output == OUTPUT_FILE || spec->output == OUTPUT_INHERIT);
}

static gboolean compares_output(const Spec *spec)
{
    return spec->agree != NULL;
}

static gboolean times_part(const Spec *spec)
{
    return spec->from || spec->until;
}

static gboolean has_probes(const Spec *spec)
{
    gboolean any = spec->sensors->len > 0;
    for (const BuiltinMetric *metric = builtin_metrics; metric->name; metric++)
        any |= metric->when >= WHEN_ASKED && spec_measures(spec, metric->name);
    return any;
}

static const struct {
    const char *modes;                     // their keys, each between spaces
    const char *key;                       // of the file or of a level; or NULL
    gboolean (*applies)(const Spec *spec); // in place of a key
    const char *why;
} conflicts[] = {
    {" suite ", "cases", NULL, "its benchmarks are the cases; write an experiment for each input"},
    {" suite ", NULL, compares_output, "a suite prints its timings, so its outputs cannot agree"},
    {" suite ", "fit", NULL, "its benchmarks have no sizes; remove one of the two"},
    {" suite ", "space", NULL, "a search has one figure to go by; remove one of the two"},
    {" suite ", "assert", NULL,
     "a trial has many results; let the benchmark itself report an error"},
    {" suite ", "require", NULL,
     "a trial has many results; let the benchmark itself report an error"},
    {" sliced ", NULL, is_search, "the candidates of a search cannot take turns"},
    {" sliced ", NULL, has_one_arm, "a single arm has nothing to take turns with"},
    {" sliced loop ", NULL, has_too_many_arms, "more than 32 arms cannot take turns"},
    {" sliced loop ", NULL, has_load, "a load would run beside every arm that takes turns"},
    {" sliced loop ", NULL, keeps_output, "trials that take turns would mix their output"},
    {" sliced loop suite ", NULL, times_part,
     "`from` and `until` time one process that runs alone"},
    {" sliced loop suite ", NULL, has_probes,
     "the memory of a tree, servers, energy and files are measured over one piece of work that "
     "runs alone"},
    {" loop ", NULL, is_sliced, "a timed loop takes turns by itself, and cannot be sliced as well"},
    {" loop ", NULL, is_suite,
     "a suite times its own benchmarks; named loops are cases without it"},
};

static gboolean refuse(const Spec *spec, const char *mode, const char *why, GError **error)
{
    const Node *key = node_get(spec->detail->root, mode);
    return key && key->number != 0
               ? node_error(key, error, "%s; remove `%s`", why, mode)
               : error_input(error, "--%s: %s; run without that flag", mode, why);
}

static const Node *find_key(const Spec *spec, const char *key)
{
    const Node *node = node_get(spec->detail->root, key);
    for (guint i = 0; !node && i < spec->detail->levels->len; i++)
        node = node_get(spec->detail->levels->pdata[i], key);
    return node;
}

static gboolean check_mode(const Spec *spec, const char *mode, GError **error)
{
    for (guint i = 0; i < G_N_ELEMENTS(conflicts); i++) {
        if (!strstr(conflicts[i].modes, mode))
            continue;
        const Node *node = conflicts[i].key ? find_key(spec, conflicts[i].key) : NULL;
        if (node)
            return node_error(node->key, error, "a %s cannot have `%s`: %s", mode, conflicts[i].key,
                              conflicts[i].why);
        if (conflicts[i].applies && conflicts[i].applies(spec))
            return refuse(spec, mode, conflicts[i].why, error);
    }
    return TRUE;
}

static gboolean check_suite_metrics(const Spec *spec, GError **error)
{
    const Node *metrics = node_get(spec->detail->root, "metrics");
    for (guint m = 0; m < node_count(metrics); m++)
        if (spec->sources[m] != SOURCE_TOKEN)
            return node_error(node_at(metrics, m), error,
                              "a suite's metrics are those that it prints for each benchmark, "
                              "such as cpu_time or ns/op; give only such names");
    return TRUE;
}

static gboolean check_clocks(const Spec *spec, GError **error)
{
    for (guint m = 0; m < spec->design->metrics->len; m++) {
        const char *name = design_metric(spec->design, m)->name;
        const Node *keys = node_get(node_get(spec->detail->root, "metrics"), name);
        if (spec->sources[m] == SOURCE_BUILTIN || spec->sources[m] == SOURCE_FORMULA ||
            (spec->design->suite &&
             (g_str_equal(name, "cpu_time") || g_str_equal(name, "real_time"))) ||
            (spec->loop && design_metric(spec->design, m)->role == ROLE_INFO) ||
            node_get_number(keys, "wall_clock", TRUE) == 0)
            continue;
        g_autofree char *why = g_strdup_printf("the program may read '%s' off a wall clock, which "
                                               "runs on while it is stopped. If that is "
                                               "CPU time or a count, give the metric `wall_clock: "
                                               "false`. If not, it cannot take turns",
                                               name);
        return refuse(spec, turns_words[spec->design->turns].key, why, error);
    }
    return TRUE;
}

// aba chooses how many calls a process makes, so whatever grows with them says nothing.
static gboolean check_loop_metrics(const Spec *spec, GError **error)
{
    for (guint m = 0; m < spec->design->metrics->len; m++) {
        const Metric *metric = design_metric(spec->design, m);
        if (metric->role == ROLE_INFO || spec->sources[m] != SOURCE_BUILTIN ||
            g_str_equal(metric->name, "call_s") || g_str_equal(metric->name, "max_rss_kb"))
            continue;
        g_autofree char *why = g_strdup_printf(
            "%s is of the whole process, whose length aba chooses; a loop is judged by call_s",
            metric->name);
        return refuse(spec, "loop", why, error);
    }
    return TRUE;
}

// The kernel's accounts are of the whole process, in which a change to the part could be lost.
static gboolean check_part_metrics(const Spec *spec, GError **error)
{
    for (guint m = 0; times_part(spec) && m < spec->design->metrics->len; m++) {
        const Metric *metric = design_metric(spec->design, m);
        const BuiltinMetric *built_in = builtin_metric_any(metric->name);
        if (metric->role != ROLE_INFO && spec->sources[m] == SOURCE_BUILTIN && !built_in->of_load &&
            built_in->when < WHEN_ASKED && !g_str_equal(metric->name, "wall_s"))
            return error_input(error,
                               "%s is of the whole process, and not of the part that `from` and "
                               "`until` mark; give it `role: info`, or remove those",
                               metric->name);
    }
    return TRUE;
}

gboolean check_conflicts(Spec *spec, GError **error)
{
    Design *design = spec->design;
    // A timed loop needs no rival, so these run it in plain blocks.
    if (design->turns == TURNS_LOOP && (is_search(spec) || has_one_arm(spec)))
        design->turns = TURNS_NONE;
    if (spec->loop && !(check_mode(spec, "loop", error) && check_loop_metrics(spec, error)))
        return FALSE;
    if (design->suite && !(check_mode(spec, "suite", error) && check_suite_metrics(spec, error)))
        return FALSE;
    return check_part_metrics(spec, error) &&
           (!is_sliced(spec) || check_mode(spec, "sliced", error)) &&
           (!design->turns || check_clocks(spec, error));
}

// It errs on the side of no, since some obstacles show only once the arms have been built.
gboolean spec_could_slice(const Spec *spec)
{
    Design design = *spec->design;
    Spec sliced = *spec;
    sliced.design = &design;
    design.turns = TURNS_SLICED;
    gboolean could =
        !spec->design->turns && !design.suite && !design.soc && check_conflicts(&sliced, NULL);
    for (guint i = 0; i < spec->detail->levels->len; i++)
        could &= !node_get(spec->detail->levels->pdata[i], "system");
    return could && !find_key(spec, "setup") && (!find_key(spec, "build") || find_key(spec, "git"));
}
