#include <string.h>

#include "base/text.h"
#include "suite/parts.h"

enum { MOST_BENCHMARKS = 5000 };

// Where a format has arms of its own, such as hyperfine's commands, they are benchmarks here.
static char *printed_name(const SuiteProgram *program, const Samples *samples, const Trial *trial)
{
    const Design *design = samples->study->design;
    const char *name = design_case(design, trial->case_index)->name;
    const char *arm = design_arm(design, trial->arm)->name;
    if (samples->tool == TOOL_GO && json_object_get(samples->selectors, name))
        return align_name(name, program->with_scope ? samples->scope : NULL,
                          program->surveyed->suffix);
    if (samples->tool == TOOL_GO || g_str_equal(arm, SAMPLES_DEFAULT))
        return g_strdup(name);
    return g_str_equal(name, SAMPLES_DEFAULT) ? g_strdup(arm) : g_strjoin(" ", name, arm, NULL);
}

static void list_names(SuiteProgram *program)
{
    const Samples *samples = program->surveyed;
    const Study *from = samples->study;
    int time = names_find(samples->metrics, "time");
    program->names = json_object();
    for (guint i = 0; i < from->trials->len; i++) {
        const char *own = design_case(from->design, study_trial(from, i)->case_index)->name;
        g_autofree char *name = printed_name(program, samples, study_trial(from, i));
        double seconds = time == NONE
                             ? NAN
                             : study_value(from, i, time) *
                                   units_factor(design_metric(from->design, time)->unit, "s");
        json_object_set_new(program->names, name,
                            json_pack("{ss ss so}", "case", name, "selector",
                                      json_get_text(samples->selectors, own, own), "seconds",
                                      json_from_number(seconds)));
    }
}

// The arguments in a benchmark's name: the "/64" of "BM_fnv/64", the "[64]" of "a.py::test[64]".
static const char *arguments_of(const char *name)
{
    name = g_strrstr(name, "::") ?: name;
    return name + strcspn(name, "/[ ");
}

// The program's only benchmark with those arguments, or NULL. With NULL, its only one of all.
static json_t *find_by_arguments(const SuiteProgram *program, const char *arguments)
{
    const char *name = NULL;
    json_t *known = NULL, *found = NULL;
    guint count = 0;
    json_object_foreach (program->names, name, known)
        if (!arguments || g_str_equal(arguments_of(name), arguments))
            found = known, count++;
    return count == 1 ? found : NULL;
}

// Gives one case to the benchmark of each arm that has those arguments, if each has just one.
static gboolean pair_up(const SuiteRunner *runner, const char *arguments)
{
    g_autoptr(GString) name = g_string_new(NULL);
    for (guint arm = 0; arm < runner->arms; arm++) {
        const json_t *known = find_by_arguments(&runner->programs[arm], arguments);
        if (!known)
            return FALSE;
        g_string_append_printf(name, "%s%s", arm ? " vs " : "", json_get_text(known, "case", ""));
    }
    for (guint arm = 0; arm < runner->arms; arm++)
        json_object_set_new(find_by_arguments(&runner->programs[arm], arguments), "case",
                            json_string(name->str));
    return TRUE;
}

// Between two builds or programs, another name may well be another job.
static gboolean runs_one_program(const Variants *variants)
{
    const Variant *first = variants->items;
    for (const Variant *other = first; other < first + variants->arms; other++)
        if (other->recipe->git != NULL || g_strcmp0(other->program, first->program) != 0)
            return FALSE;
    return TRUE;
}

// For arms that have no name in common.
static gboolean pair_benchmarks(const SuiteRunner *runner, GError **error)
{
    gboolean may_pair = runs_one_program(runner->live->variants);
    if (may_pair && pair_up(runner, NULL))
        return TRUE;
    guint pairs = 0;
    const char *name = NULL;
    json_t *known = NULL;
    json_object_foreach (runner->programs[0].names, name, known)
        pairs += may_pair && pair_up(runner, arguments_of(name));
    return pairs ||
           error_run(error,
                     "the arms have no benchmark in common: '%s' has '%s', and '%s' has '%s'.\n  "
                     "To compare two benchmarks of one program, let each arm run that program with "
                     "a filter for one of them; those with the same arguments are then paired.",
                     design_arm(runner->live->control.spec->design, 0)->name,
                     json_object_iter_key(json_object_iter(runner->programs[0].names)),
                     design_arm(runner->live->control.spec->design, 1)->name,
                     json_object_iter_key(json_object_iter(runner->programs[1].names)));
}

static Names *list_cases(const SuiteRunner *runner)
{
    Names *cases = names_new();
    const char *name = NULL;
    json_t *known = NULL;
    for (guint arm = 0; arm < runner->arms; arm++)
        json_object_foreach (runner->programs[arm].names, name, known)
            names_add(cases, json_get_text(known, "case", ""));
    return cases;
}

Names *suite_name_benchmarks(SuiteRunner *runner, GError **error)
{
    gboolean with_scope = FALSE, any_failed = FALSE;
    gsize printed = 0;
    for (guint arm = 0; arm < runner->arms; arm++) {
        with_scope |= runner->programs[arm].surveyed->qualified;
        any_failed |= suite_count_failures(runner->programs[arm].surveyed) > 0;
    }
    for (guint arm = 0; arm < runner->arms; arm++) {
        runner->programs[arm].with_scope = with_scope;
        list_names(&runner->programs[arm]);
        printed += json_object_size(runner->programs[arm].names);
    }
    g_autoptr(Names) cases = list_cases(runner);
    if (runner->arms == 1 || names_count(cases) < printed || any_failed ||
        names_count(cases) > MOST_BENCHMARKS)
        return g_steal_pointer(&cases);
    return pair_benchmarks(runner, error) ? list_cases(runner) : NULL;
}

static gboolean refuse_name(const char *kind, const char *name, const Names *known, GError **error)
{
    g_autofree const char **names = g_new0(const char *, names_count(known) + 1);
    for (guint i = 0; i < names_count(known); i++)
        names[i] = names_at(known, i);
    g_autofree char *hint = text_suggest(name, names);
    return error_input(error, "the suite has no %s '%s'; %s", kind, name, hint);
}

static gboolean add_cases(Design *design, const Spec *spec, const Names *benchmarks, GError **error)
{
    if (names_count(benchmarks) > MOST_BENCHMARKS)
        return error_input(error,
                           "the suite has %u benchmarks, and the limit is %d; choose some with "
                           "the program's own filter",
                           names_count(benchmarks), MOST_BENCHMARKS);
    if (names_find(benchmarks, GEOMEAN_NAME) != NONE)
        return error_input(error, "the suite has a result called '" GEOMEAN_NAME "', which is "
                                  "aba's name for the mean of all; leave it out, or rename it");
    g_ptr_array_set_size(design->cases, 0);
    for (guint i = 0; i < names_count(benchmarks); i++)
        design_add_case(design, names_at(benchmarks, i));
    if (names_count(benchmarks) > 1)
        design_add_case(design, GEOMEAN_NAME)->is_geomean = TRUE;
    const char *missing = design_place_claims(design, spec->design);
    return !missing || refuse_name("benchmark", missing, benchmarks, error);
}

// What the experiment file says of a metric stands, and the tool's reader fills in the rest.
static void adopt_metric(Design *design, const Metric *printed, gboolean chosen)
{
    int index = design_find(design->metrics, printed->name);
    Metric *metric = index != NONE ? design_metric(design, index)
                                   : design_add_metric(design, printed->name, "",
                                                       chosen ? ROLE_INFO : printed->role);
    if (!*metric->unit) {
        g_free(metric->unit);
        metric->unit = g_strdup(printed->unit);
    }
    if (index == NONE || metric->better_guessed) {
        metric->higher_is_better = printed->higher_is_better;
        metric->better_guessed = printed->better_guessed;
    }
    metric->exact |= printed->exact;
}

static gboolean add_metrics(Design *design, const Spec *spec, const SuiteRunner *runner,
                            GError **error)
{
    // The built-in metrics come last. They are of the whole process, and so of no benchmark.
    guint named = 0;
    gboolean chosen = FALSE;
    for (; named < design->metrics->len && spec->sources[named] != SOURCE_BUILTIN; named++)
        chosen |= design_metric(design, named)->role == ROLE_PRIMARY;
    g_ptr_array_set_size(design->metrics, (int)named);

    g_autoptr(Names) printed = names_new();
    for (guint arm = 0; arm < runner->arms; arm++) {
        const Design *from = runner->programs[arm].surveyed->study->design;
        for (guint m = 0; m < from->metrics->len; m++) {
            const Metric *metric = design_metric(from, m);
            if (names_is_column(design, metric->name) ||
                g_str_equal(metric->name, ITERATIONS_METRIC))
                continue;
            names_add(printed, metric->name);
            adopt_metric(design, metric, chosen);
            const char *unit =
                design_metric(design, design_find(design->metrics, metric->name))->unit;
            if (*metric->unit && isnan(units_factor(metric->unit, unit)))
                return error_input(error, "the suite prints '%s' in %s, which is not a kind of %s",
                                   metric->name, metric->unit, unit);
        }
    }
    for (guint m = 0; m < named; m++)
        if (names_find(printed, design_metric(design, m)->name) == NONE)
            return refuse_name("metric", design_metric(design, m)->name, printed, error);
    for (guint m = 0; m < design->metrics->len; m++)
        if (design_metric(design, m)->role == ROLE_PRIMARY)
            return TRUE;
    return error_input(error, "the suite prints nothing to judge; name a metric with --metric");
}

gboolean suite_complete_design(const SuiteRunner *runner, const Names *benchmarks, Design *design,
                               GError **error)
{
    const Spec *spec = runner->live->control.spec;
    g_autoptr(Names) chosen = names_new();
    for (char **name = spec->benchmarks; name && *name; name++) {
        if (names_find(benchmarks, *name) == NONE)
            return refuse_name("benchmark", *name, benchmarks, error);
        names_add(chosen, *name);
    }
    return add_cases(design, spec, spec->benchmarks ? chosen : benchmarks, error) &&
           add_metrics(design, spec, runner, error);
}

// Adds one repetition to the running means of case `c`. `counts` are those of its values so far.
static void add_repetition(SuiteResults *results, gsize c, const Study *from, guint trial,
                           const Design *design, guint *counts)
{
    for (guint m = 0; m < from->design->metrics->len; m++) {
        const Metric *metric = design_metric(from->design, m);
        double value = study_value(from, trial, m);
        int to = design_find(design->metrics, metric->name);
        if (g_str_equal(metric->name, ITERATIONS_METRIC))
            results->iterations[c] = fmin(results->iterations[c], value);
        if (to != NONE && *metric->unit)
            value *= units_factor(metric->unit, design_metric(design, to)->unit);
        if (to == NONE || !isfinite(value))
            continue;
        double *mean = &results->values[c * design->metrics->len + to];
        *mean = counts[to]++ ? *mean + (value - *mean) / counts[to] : value;
    }
}

void suite_results_fill(SuiteResults *results, const SuiteRunner *runner, guint arm,
                        const Samples *samples, const Design *design)
{
    gsize width = design->metrics->len, count = design->cases->len;
    if (!results->cases) {
        *results = (SuiteResults){g_new(double, count *width), g_new(double, count),
                                  g_new0(char *, count), count};
        for (gsize i = 0; i < count * width; i++)
            results->values[i] = results->iterations[i / width] = NAN;
        for (gsize c = 0; c < count; c++)
            results->statuses[c] = g_strdup(STATUS_TEXT_ABSENT);
    }
    const SuiteProgram *program = &runner->programs[arm];
    g_autofree guint *counts = g_new0(guint, count * width);
    for (guint i = 0; samples && i < samples->study->trials->len; i++) {
        const Study *from = samples->study;
        const Trial *trial = study_trial(from, i);
        g_autofree char *name = printed_name(program, samples, trial);
        int c = names_find(runner->cases,
                           json_get_text(json_object_get(program->names, name), "case", name));
        if (c == NONE || trial->kind != KIND_MEASURE || (runner->running && !runner->running[c]))
            continue;
        if (g_strcmp0(results->statuses[c], STATUS_TEXT_ABSENT) == 0)
            g_clear_pointer(&results->statuses[c], g_free);
        if (!trial->status)
            add_repetition(results, c, from, i, design, counts + c * width);
        else if (!results->statuses[c])
            results->statuses[c] = g_strdup(study_status(from, i));
    }
}

void suite_results_clear(SuiteResults *results)
{
    for (guint c = 0; c < results->cases; c++)
        g_free(results->statuses[c]);
    g_free(results->statuses);
    g_free(results->iterations);
    g_free(results->values);
}
