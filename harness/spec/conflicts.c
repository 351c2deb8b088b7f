// What each mode (engine/modes.h) cannot be combined with.
#include <string.h>

#include "spec/detail.h"

// Each has a process of its own alive at once, and two pipes.
enum { MOST_ARMS_IN_TURNS = 32 };

// The value of that key in the file, or else in any level; or NULL.
static const Node *find_key(const Spec *spec, const char *key)
{
    const Node *node = spec_key(spec, key);
    for (guint i = 0; !node && i < node_count(spec->detail->levels); i++)
        node = node_get(node_at(spec->detail->levels, i), key);
    return node;
}

static gboolean has_probes(const Spec *spec)
{
    gboolean any = spec->sensors->len > 0;
    for (const BuiltinMetric *metric = builtin_metrics; metric->name; metric++)
        any |= metric->when >= WHEN_ASKED && spec_measures(spec, metric->name);
    return any;
}

static void refuse(const Spec *spec, const char *mode, const char *why)
{
    if (node_is_true(spec->detail->root, mode))
        node_refuse(spec_key(spec, mode), "%s; remove `%s`", why, mode);
    else
        spec_refuse(spec, "--%s: %s; run without that flag", mode, why);
}

static void check_mode(const Spec *spec, const char *mode)
{
    const Design *design = spec->design;
    const char *many_results = "a trial has many results; let the benchmark itself report an error";
    gboolean keeps_output = spec->output == OUTPUT_FILE || spec->output == OUTPUT_INHERIT;
    const struct {
        const char *modes, *why;
        gboolean applies;
        const char *key; // in place of `applies`: a key of the file or of a level
    } conflicts[] = {
        {"suite", "its benchmarks are the cases; write an experiment for each input",
         .key = "cases"},
        {"suite", "a suite prints its timings, so its outputs cannot agree",
         .applies = !!spec->agree},
        {"suite", "its benchmarks have no sizes; remove one of the two", .key = "fit"},
        {"suite", "a search has one figure to go by; remove one of the two", .key = "space"},
        {"suite", many_results, .key = "assert"},
        {"suite", many_results, .key = "require"},
        {"sliced", "the candidates of a search cannot take turns", .applies = !!spec->tuning},
        {"sliced", "a single arm has nothing to take turns with", .applies = design->arms->len < 2},
        {"sliced loop", "more than 32 arms cannot take turns",
         .applies = design->turns && design->arms->len > MOST_ARMS_IN_TURNS},
        {"sliced loop", "a load would run beside every arm that takes turns",
         .applies = design->turns && design_find(design->metrics, "load_rate") != NONE},
        {"sliced loop", "trials that take turns would mix their output",
         .applies = design->turns && keeps_output},
        {"sliced loop suite", "`from` and `until` time one process that runs alone",
         .applies = spec->from || spec->until},
        {"sliced loop suite",
         "the memory of a tree, servers, energy and files are measured over one piece of work that "
         "runs alone",
         .applies = has_probes(spec)},
        {"loop", "a timed loop takes turns by itself, and cannot be sliced as well",
         .applies = design->turns == TURNS_SLICED},
        {"loop", "a suite times its own benchmarks; named loops are cases without it",
         .applies = design->suite},
    };
    for (guint i = 0; i < G_N_ELEMENTS(conflicts); i++) {
        if (!strstr(conflicts[i].modes, mode))
            continue;
        const Node *node = conflicts[i].key ? find_key(spec, conflicts[i].key) : NULL;
        if (node)
            node_refuse(node->key, "a %s cannot have `%s`: %s", mode, conflicts[i].key,
                        conflicts[i].why);
        if (conflicts[i].applies)
            refuse(spec, mode, conflicts[i].why);
    }
}

static void check_built_in(const Spec *spec, const char *name)
{
    // aba chooses how many calls a process makes, so whatever grows with them says nothing.
    if (spec->loop && !g_str_equal(name, "call_s") && !g_str_equal(name, "max_rss_kb")) {
        g_autofree char *why = g_strdup_printf(
            "%s is of the whole process, whose length aba chooses; a loop is judged by call_s",
            name);
        refuse(spec, "loop", why);
    }
    // The kernel's accounts are of the whole process, in which a change to the part could be lost.
    const BuiltinMetric *built_in = builtin_metric_any(name);
    if ((spec->from || spec->until) && !built_in->of_load && built_in->when < WHEN_ASKED &&
        !g_str_equal(name, "wall_s"))
        node_refuse(spec_place(spec, "metrics"),
                    "%s is of the whole process, and not of the part that `from` and "
                    "`until` mark; give it and any formula of it `role: info`, or remove those",
                    name);
}

void check_built_ins(const Spec *spec, const GPtrArray *formulas)
{
    for (guint m = 0; m < spec->design->metrics->len; m++)
        if (spec->sources[m] == SOURCE_BUILTIN && formulas_judge(formulas, spec->design, m))
            check_built_in(spec, design_metric(spec->design, m)->name);
}

// For a metric that the program itself measures.
static void check_clock(const Spec *spec, const Metric *metric)
{
    const char *name = metric->name;
    if (!spec->design->turns || (spec->loop && metric->role == ROLE_INFO) ||
        (spec->design->suite &&
         (g_str_equal(name, "cpu_time") || g_str_equal(name, "real_time"))) ||
        node_get_number(node_get(spec_key(spec, "metrics"), name), "wall_clock", TRUE) == 0)
        return;
    g_autofree char *why = g_strdup_printf(
        "the program may read '%s' off a wall clock, which runs on while it is stopped. If that is "
        "CPU time or a count, give the metric `wall_clock: false`. If not, it cannot take turns",
        name);
    refuse(spec, turns_words[spec->design->turns].key, why);
}

void check_conflicts(Spec *spec)
{
    Design *design = spec->design;
    // A timed loop needs no rival, so a search and a lone arm run it in plain blocks.
    if (design->turns == TURNS_LOOP && (spec->tuning || design->arms->len < 2))
        design->turns = TURNS_NONE;
    if (spec->loop)
        check_mode(spec, "loop");
    if (design->suite)
        check_mode(spec, "suite");
    if (design->turns == TURNS_SLICED)
        check_mode(spec, "sliced");
    const Node *listed = spec_key(spec, "metrics");
    for (guint m = 0; m < design->metrics->len; m++) {
        const Metric *metric = design_metric(design, m);
        if (design->suite && m < node_count(listed) && spec->sources[m] != SOURCE_TOKEN)
            node_refuse(node_at(listed, m),
                        "a suite's metrics are those that it prints for each benchmark, "
                        "such as cpu_time or ns/op; give only such names");
        if (spec->sources[m] != SOURCE_BUILTIN && spec->sources[m] != SOURCE_FORMULA)
            check_clock(spec, metric);
    }
}

// It errs on the side of no, since some obstacles show only once the arms have been built.
gboolean spec_could_slice(const Spec *spec)
{
    Design design = *spec->design;
    Spec sliced = *spec;
    sliced.design = &design;
    design.turns = TURNS_SLICED;
    check_conflicts(&sliced);
    gboolean could = node_tree_check(spec->detail->tree, NULL) && !spec->design->turns &&
                     !design.suite && !design.soc;
    for (guint i = 0; i < node_count(spec->detail->levels); i++)
        could &= !node_get(node_at(spec->detail->levels, i), "system");
    return could && !find_key(spec, "setup") && (!find_key(spec, "build") || find_key(spec, "git"));
}
