#include "suite/parts.h"

#include "base/text.h"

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
        design_add_case(design, GEOMEAN_NAME);
    for (guint i = 0; i < design->claims->len; i++) {
        const char *name = ((const Claim *)spec->design->claims->pdata[i])->case_name;
        Claim *claim = design->claims->pdata[i];
        if (name && (claim->case_index = design_find(design->cases, name)) == NONE)
            return refuse_name("benchmark", name, benchmarks, error);
    }
    return TRUE;
}

// What the file says of a metric stands; the reader fills in the rest.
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

static gboolean add_metrics(Design *design, const Spec *spec, const GPtrArray *outputs,
                            GError **error)
{
    // The built-in metrics come last. They are of the whole process, and so of no benchmark.
    guint named = 0;
    gboolean chosen = FALSE;
    for (; named < design->metrics->len && spec->sources[named] != SOURCE_BUILTIN; named++)
        chosen |= design_metric(design, named)->role == ROLE_PRIMARY;
    g_ptr_array_set_size(design->metrics, (int)named);

    // The wall clock runs on while a process waits for its turn.
    if (design->sliced && !chosen)
        design_add_metric(design, "cpu_time", "", ROLE_PRIMARY);
    chosen |= design->sliced;

    g_autoptr(Names) printed = names_new();
    for (guint i = 0; i < outputs->len; i++) {
        const Design *from = ((const Samples *)outputs->pdata[i])->study->design;
        for (guint m = 0; m < from->metrics->len; m++) {
            const Metric *metric = design_metric(from, m);
            if (names_is_column(design, metric->name))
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
    if (design->sliced && names_find(printed, "cpu_time") == NONE)
        return error_input(error,
                           "a suite takes turns by its CPU time, which only Google Benchmark "
                           "prints; run this one without --sliced");
    for (guint m = 0; m < named; m++)
        if (names_find(printed, design_metric(design, m)->name) == NONE)
            return refuse_name("metric", design_metric(design, m)->name, printed, error);
    for (guint m = 0; m < design->metrics->len; m++)
        if (design_metric(design, m)->role == ROLE_PRIMARY)
            return TRUE;
    return error_input(error, "the suite prints nothing to judge; name a metric with --metric");
}

gboolean suite_design_complete(Design *design, const Spec *spec, const Names *benchmarks,
                               const GPtrArray *outputs, GError **error)
{
    g_autoptr(Names) chosen = names_new();
    for (char **name = spec->benchmarks; name && *name; name++) {
        if (names_find(benchmarks, *name) == NONE)
            return refuse_name("benchmark", *name, benchmarks, error);
        names_add(chosen, *name);
    }
    return add_cases(design, spec, spec->benchmarks ? chosen : benchmarks, error) &&
           add_metrics(design, spec, outputs, error);
}
