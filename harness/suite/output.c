#include "suite/parts.h"

#include "import/formats.h"

static gboolean has_failure(const Samples *samples)
{
    const GPtrArray *statuses = samples->study->statuses;
    for (guint i = 0; i < statuses->len; i++)
        if (status_classify(statuses->pdata[i]) == STATUS_FAILED)
            return TRUE;
    return FALSE;
}

Samples *suite_output_read(Outcome *outcome, const char *arm)
{
    static const ReadOptions options = {.one_trial = TRUE};
    if (!outcome->printed || (outcome->status && !g_str_has_prefix(outcome->status, "exit ")))
        return NULL;
    g_autoptr(GError) cause = NULL;
    g_autoptr(Samples) samples = formats_read_output("stdout", outcome->printed, &options, &cause);
    if (outcome->status && !(samples && has_failure(samples)))
        return NULL;
    g_clear_pointer(&outcome->status, g_free);
    g_clear_pointer(&outcome->detail, g_free);
    if (samples)
        return g_steal_pointer(&samples);
    outcome->status = g_strdup("no results");
    outcome->detail = g_strdup_printf(
        "a trial of '%s' printed no results that aba can read. A suite must print them on standard "
        "output, in a format that aba analyze reads.\n%s",
        arm, cause->message);
    return NULL;
}

// Where a format has arms of its own, such as hyperfine's commands, they are benchmarks here.
char *suite_output_name(const Samples *samples, const Trial *trial, SuiteNaming naming)
{
    const Design *design = samples->study->design;
    const char *name = design_case(design, trial->case_index)->name;
    const char *arm = design_arm(design, trial->arm)->name;
    if (json_object_get(samples->selectors, name))
        return align_name(name, naming.with_scope ? samples->scope : NULL, naming.suffix);
    if (samples->tool == TOOL_GO || g_str_equal(arm, SAMPLES_DEFAULT))
        return g_strdup(name);
    return g_str_equal(name, SAMPLES_DEFAULT) ? g_strdup(arm) : g_strjoin(" ", name, arm, NULL);
}

static void add_values(const Study *from, guint trial, const Design *design, double *sums,
                       guint *counts)
{
    for (guint m = 0; m < from->design->metrics->len; m++) {
        const Metric *metric = design_metric(from->design, m);
        int to = design_find(design->metrics, metric->name);
        if (to == NONE)
            continue;
        const char *unit = design_metric(design, to)->unit;
        double value =
            study_value(from, trial, m) * (*metric->unit ? units_factor(metric->unit, unit) : 1);
        sums[to] += isfinite(value) ? value : 0;
        counts[to] += isfinite(value) != 0;
    }
}

SuiteResults suite_results_new(const Samples *samples, SuiteNaming naming, const Design *design,
                               const Names *cases)
{
    const Study *from = samples->study;
    gsize width = design->metrics->len, count = names_count(cases);
    SuiteResults results = {g_new0(double, count *width), g_new0(char *, count), count};
    g_autofree guint *counts = g_new0(guint, count * width);
    g_autofree guint8 *seen = g_new0(guint8, count);
    for (guint i = 0; i < from->trials->len; i++) {
        const Trial *trial = study_trial(from, i);
        g_autofree char *name = suite_output_name(samples, trial, naming);
        int c = names_find(cases, name);
        if (c == NONE || trial->kind != KIND_MEASURE)
            continue;
        seen[c] = TRUE;
        if (!trial->status)
            add_values(from, i, design, results.values + c * width, counts + c * width);
        else if (!results.statuses[c])
            results.statuses[c] = g_strdup(study_status(from, i));
    }
    for (gsize i = 0; i < count * width; i++)
        results.values[i] = counts[i] ? results.values[i] / counts[i] : NAN;
    for (gsize c = 0; c < count; c++)
        if (!seen[c])
            results.statuses[c] = g_strdup(STATUS_TEXT_ABSENT);
    return results;
}

void suite_results_clear(SuiteResults *results)
{
    for (guint c = 0; c < results->cases; c++)
        g_free(results->statuses[c]);
    g_free(results->statuses);
    g_free(results->values);
}
