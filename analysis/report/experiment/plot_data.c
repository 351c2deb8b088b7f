// What analysis/plots draws from: the JSON object, with the design as run.json has it, a `footer`,
// and `panels` that hold the trials of the first cases in a unit fit to be shown.
#include "report/experiment/view.h"

#include "report/origin.h"

enum { MOST_PANELS = 12 };

// NULL when there is nothing to draw. Each point is [trial, arm, value, whether it counts].
static json_t *panel_json(const Study *study, guint case_index, guint metric)
{
    g_autoptr(json_t) points = json_array();
    double sum = 0;
    for (guint i = 0, process = 0; i < study->trials->len; i++) {
        const Trial *trial = study_trial(study, i);
        process += study_starts_process(study, i);
        double value = study_value(study, i, metric);
        if (trial->case_index != case_index || trial->kind == KIND_WARMUP || !isfinite(value))
            continue;
        sum += fabs(value);
        json_array_append_new(points, json_pack("[i, i, f, b]", process, trial->arm, value,
                                                !trial->set_aside && trial->status == 0 &&
                                                    trial->kind != KIND_CHECK));
    }
    if (json_array_size(points) == 0)
        return NULL;
    const Metric *about = design_metric(study->design, metric);
    json_t *panel = scale_to_json(about->unit, sum / (double)json_array_size(points));
    json_object_update_new(panel,
                           json_pack("{so so sO}", "case",
                                     json_from_text(design_case(study->design, case_index)->name),
                                     "metric", json_from_text(about->name), "points", points));
    return panel;
}

// By case: whether it has a void or a change. All false when every case has room for its panels.
static gboolean *cases_to_show_first(const Results *results)
{
    const Design *design = results->study->design;
    gboolean *first = g_new0(gboolean, design->cases->len);
    gsize panels = 0;
    for (guint m = 0; m < design->metrics->len; m++)
        panels += design_metric(design, m)->role == ROLE_PRIMARY ? design->cases->len : 0;
    for (guint i = 0; panels > MOST_PANELS && i < results->comparisons->len; i++) {
        const Finding *finding = &g_array_index(results->comparisons, Comparison, i).finding;
        first[finding->case_index] |= finding_stands_out(finding);
    }
    return first;
}

static void add_panels(json_t *object, const Results *results)
{
    const Design *design = results->study->design;
    json_t *panels = json_array();
    g_autofree gboolean *first = cases_to_show_first(results);
    gboolean more = FALSE;
    guint cases = design->cases->len;
    for (guint turn = 0; turn < 2 * cases && !more; turn++) {
        guint c = turn % cases;
        for (guint m = 0; first[c] == (turn < cases) && m < design->metrics->len && !more; m++) {
            if (design_metric(design, m)->role != ROLE_PRIMARY)
                continue;
            more = json_array_size(panels) == MOST_PANELS;
            json_t *panel = more ? NULL : panel_json(results->study, c, m);
            if (panel)
                json_array_append_new(panels, panel);
        }
    }
    json_object_set_new(object, "panels", panels);
    json_object_set_new(object, "more_panels", json_boolean(more));
}

// A line through the arms of a group must start from one baseline, as a table's rows do.
static void share_baselines(json_t *rows, const Results *results)
{
    g_autoptr(View) view = view_new(results, FALSE);
    for (guint g = 0; g < view->groups->len; g++) {
        const Group *group = view_group(view, g);
        for (guint i = 0; i < group->count; i++) {
            const Comparison *comparison = group->comparisons[i];
            json_t *row =
                json_array_get(rows, comparison - (Comparison *)results->comparisons->data);
            json_object_set_new(row, "baseline_value",
                                json_from_number(group->longest->baseline_value));
            json_object_set_new(row, "arm_value",
                                json_from_number(group_arm_value(group, comparison)));
        }
    }
}

// The unit to show each primary metric in, and the factor to it, by the first value seen.
static json_t *scales_json(const Results *results)
{
    json_t *scales = json_object();
    for (guint i = 0; i < results->summaries->len; i++) {
        const Summary *summary = &g_array_index(results->summaries, Summary, i);
        const Metric *metric = design_metric(results->study->design, summary->metric);
        if (metric->role == ROLE_PRIMARY && !json_object_get(scales, metric->name))
            json_object_set_new(scales, metric->name, scale_to_json(metric->unit, summary->median));
    }
    return scales;
}

json_t *plot_data_json(const Section *section)
{
    g_autofree char *footer = origin_footer(section->study);
    json_t *object = report_json(section->results);
    json_object_set_new(object, "footer", json_from_text(footer));
    json_object_update_missing_new(object, design_to_json(section->study->design));
    json_object_set_new(object, "scales", scales_json(section->results));
    share_baselines(json_object_get(object, "comparisons"), section->results);
    add_panels(object, section->results);
    return object;
}
