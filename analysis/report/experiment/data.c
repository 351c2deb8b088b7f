// An experiment's Results for programs, as JSON and CSV. docs/json.md describes every field.
#include "report/experiment/view.h"

#include "base/strv.h"
#include "model/better.h"
#include "report/functions.h"
#include "report/origin.h"

static void put(json_t *object, const char *key, json_t *value)
{
    json_object_set_new_nocheck(object, key, value);
}

static void put_text(json_t *object, const char *key, const char *text)
{
    put(object, key, json_from_text(text));
}

static void put_number(json_t *object, const char *key, double value)
{
    put(object, key, json_from_number(value));
}

json_t *interval_to_json(Interval interval)
{
    return json_pack("{so so so}", "value", json_from_number(interval.value), "low",
                     json_from_number(interval.low), "high", json_from_number(interval.high));
}

static void put_metric(json_t *row, const Design *design, guint metric)
{
    put_text(row, "metric", design_metric(design, metric)->name);
    put_text(row, "unit", design_metric(design, metric)->unit);
}

static json_t *row_new(const Design *design, guint case_index, guint metric)
{
    json_t *row = json_object();
    put_text(row, "case", design_case(design, case_index)->name);
    put_metric(row, design, metric);
    return row;
}

static void put_finding(json_t *row, const Finding *finding, const Study *study)
{
    static const char *const causes[] = {
        [VOID_RETURN] = "return", [VOID_CONTROL] = "control", [VOID_REQUIRE] = "require",
        [VOID_ASSERT] = "assert", [VOID_CEILING] = "ceiling", [VOID_LOAD] = "load",
        [VOID_FAILED] = "failed", [VOID_REFUSED] = "refused"};
    static const char *const statistics[] = {"geometric mean", "median", "mean"};
    put_text(row, "verdict", verdict_names[finding->verdict]);
    change_to_json(row, finding->change);
    put(row, "trials", json_integer(finding->trials));
    g_autoptr(GPtrArray) notes = notes_of_finding(study, finding);
    put(row, "notes", json_from_texts(notes));
    put(row, "difference",
        finding_is_difference(finding) ? interval_to_json(finding->difference) : json_null());
    put_text(row, "statistic",
             statistics[finding_is_difference(finding) ? STATISTIC_MEAN : finding->statistic]);
    put_number(row, "mean_change", finding->mean_change);
    put_number(row, "rarest", finding->rarest);
    put_text(row, "void_cause", causes[finding->cause]);
}

static json_t *comparison_json(const void *entry, const Study *study)
{
    const Comparison *comparison = entry;
    const Design *design = study->design;
    const Metric *metric = design_metric(design, comparison->finding.metric);
    json_t *row = row_new(design, comparison->finding.case_index, comparison->finding.metric);
    put_text(row, "baseline", design_arm(design, comparison->baseline)->name);
    put_text(row, "arm", design_arm(design, comparison->arm)->name);
    put_number(row, "baseline_value", comparison->baseline_value);
    put_number(row, "arm_value", comparison->arm_value);
    put_finding(row, &comparison->finding, study);
    put_number(row, "spread", comparison->spread);
    put_text(row, "better", better_name(metric));
    put_number(row, "detectable", comparison->detectable);
    put(row, "trials_needed",
        comparison->trials_needed ? json_integer(comparison->trials_needed) : json_null());
    put_number(row, "of_reference", comparison->arm_value / metric->reference);
    return row;
}

static json_t *effect_json(const void *entry, const Study *study)
{
    static const char *const kinds[] = {
        [EFFECT_MAIN] = "main", [EFFECT_INTERACTION] = "interaction", [EFFECT_RATIO] = "ratio"};
    const Effect *effect = entry;
    json_t *row = row_new(study->design, effect->finding.case_index, effect->finding.metric);
    put_text(row, "kind", kinds[effect->kind]);
    put_text(row, "name", effect->name);
    put_finding(row, &effect->finding, study);
    return row;
}

static json_t *own_value_json(const void *entry, const Study *study)
{
    const OwnValue *own = entry;
    json_t *row = row_new(study->design, own->finding.case_index, own->finding.metric);
    put_text(row, "arm", design_arm(study->design, 0)->name);
    put_finding(row, &own->finding, study);
    json_object_update_new(row, interval_to_json(own->value));
    for (char **key = STRV("verdict", "change", "difference", "mean_change"); *key; key++)
        json_object_del(row, *key);
    return row;
}

static json_t *line_json(const void *entry, const Study *study)
{
    const Line *line = entry;
    const Design *design = study->design;
    json_t *row = json_object();
    put_metric(row, design, design->fit.metric);
    put_text(row, "size", design->fit.size_name);
    put_text(row, "baseline", design_arm(design, line->baseline)->name);
    put_text(row, "arm", design_arm(design, line->arm)->name);
    put(row, "fixed", interval_to_json(line->fixed));
    put(row, "per_size", interval_to_json(line->per_size));
    put(row, "fixed_change", interval_to_json(line->fixed_change));
    put(row, "per_size_change", interval_to_json(line->per_size_change));
    if (design->fit.crossing)
        put(row, "crossing", interval_to_json(line->crossing));
    put_number(row, "share", line->share);
    put_number(row, "misfit", line->misfit);
    return row;
}

static json_t *summary_json(const void *entry, const Study *study)
{
    const Summary *summary = entry;
    json_t *row = row_new(study->design, summary->case_index, summary->metric);
    put_text(row, "arm", design_arm(study->design, summary->arm)->name);
    put_text(row, "role", role_names[design_metric(study->design, summary->metric)->role]);
    put(row, "count", json_integer(summary->count));
    put_number(row, "mean", summary->mean);
    put_number(row, "median", summary->median);
    put_number(row, "stddev", summary->deviation);
    put_number(row, "min", summary->least);
    put_number(row, "max", summary->most);
    return row;
}

static json_t *claim_result_json(const void *entry, const Study *study)
{
    const ClaimResult *result = entry;
    const Design *design = study->design;
    int ratio = result->claim->ratio;
    json_t *row = row_new(design, result->case_index, result->metric);
    put_text(row, "arm", result->arm == NONE ? NULL : design_arm(design, result->arm)->name);
    put_text(row, "ratio", ratio == NONE ? NULL : ((Ratio *)design->ratios->pdata[ratio])->name);
    put_text(row, "claim", result->claim->text);
    put_text(row, "state", claim_state_names[result->state]);
    g_autofree char *reason = claim_reason(study, result);
    put_text(row, "reason", reason);
    put(row, "lacks_trials", json_boolean(result->lacks_trials));
    return row;
}

static void add_rows(json_t *object, const char *key, GArray *entries,
                     json_t *(*convert)(const void *entry, const Study *study), const Study *study)
{
    json_t *rows = json_array();
    put(object, key, rows);
    g_autoptr(json_t) experiment = json_from_text(study->design->name);
    g_autoptr(json_t) host = json_from_text(study->info.machine.hostname);
    gsize size = g_array_get_element_size(entries);
    for (guint i = 0; i < entries->len; i++) {
        json_t *row = convert(entries->data + i * size, study);
        put(row, "experiment", json_incref(experiment));
        put(row, "host", json_incref(host));
        json_array_append_new(rows, row);
    }
}

static json_t *place_json(const void *entry, const Study *study)
{
    const RankedArm *place = entry;
    json_t *row = row_new(study->design, place->group->case_index, place->group->metric);
    put_text(row, "arm", design_arm(study->design, place->arm)->name);
    put_number(row, "value", place->value);
    put_number(row, "relative", place->relative);
    put(row, "best_rank", json_integer(place->best));
    put(row, "worst_rank", json_integer(place->worst));
    return row;
}

static void add_moved(json_t *rows, const View *view)
{
    const GArray *comparisons = view->results->comparisons;
    for (guint i = 0; i < comparisons->len; i++) {
        g_autoptr(GArray) moved = moved_with(view, &g_array_index(comparisons, Comparison, i));
        json_t *list = json_array();
        put(json_array_get(rows, i), "moved", list);
        for (guint m = 0; m < moved->len; m++) {
            const MovedMetric *move = &g_array_index(moved, MovedMetric, m);
            json_t *row = json_object();
            put_metric(row, view->design, move->metric);
            put_number(row, "baseline_value", move->before);
            put_number(row, "arm_value", move->after);
            json_array_append_new(list, row);
        }
    }
}

static json_t *commits_json(const Study *study)
{
    json_t *commits = json_object();
    for (guint arm = 0; arm < study->design->arms->len; arm++)
        if (study_arm_commit(study, arm))
            json_object_set_new(commits, design_arm(study->design, arm)->name,
                                json_from_text(study_arm_commit(study, arm)));
    return commits;
}

static json_t *copy_or_null(const json_t *object, const char *key)
{
    return json_deep_copy(json_object_get(object, key)) ?: json_null();
}

json_t *report_json(const Results *results)
{
    const Study *study = results->study;
    g_autoptr(json_t) info = run_info_to_json(&study->info);
    const json_t *settings = json_object_get(info, "settings");
    g_autoptr(View) view = view_new(results, FALSE);
    g_autofree char *answer = answer_sentence(view);
    json_t *head = json_object();
    put_text(head, "experiment", study->design->name);
    put_text(head, "question", study->design->question);
    g_autofree char *title = origin_title(study);
    put_text(head, "title", title ?: study->design->name);
    put_text(head, "answer", answer);
    put_number(head, "margin", study->design->margin);
    put_number(head, "confidence", study->design->confidence);
    put_text(head, "backend", study->info.backend);
    put_text(head, "host", study->info.machine.hostname);
    put(head, "machine", copy_or_null(info, "machine"));
    put(head, "pinned", copy_or_null(settings, "pinned"));
    put(head, "governors", copy_or_null(settings, "summary"));
    put(head, "date", copy_or_null(info, "date"));
    put(head, "tree", copy_or_null(info, "tree"));
    put(head, "commits", commits_json(study));
    put_text(head, "source", study->info.credit);
    put_text(head, "folder", study->source);
    if (study->reading)
        put_text(head, "reading", study->reading);
    g_autoptr(GPtrArray) notes = notes_of_results(results);
    put(head, "notes", json_from_texts(notes));
    put(head, "next_step", advice_to_json(results));
    add_rows(head, "comparisons", results->comparisons, comparison_json, study);
    add_rows(head, "effects", results->effects, effect_json, study);
    add_rows(head, "values", results->values, own_value_json, study);
    add_rows(head, "fits", results->lines, line_json, study);
    add_rows(head, "summaries", results->summaries, summary_json, study);
    add_rows(head, "claims", results->claims, claim_result_json, study);
    add_moved(json_object_get(head, "comparisons"), view);
    g_autoptr(GArray) places = ranking_places(view);
    add_rows(head, "ranking", places, place_json, study);
    return functions_to_json(head, study);
}

void table_add_interval(Table *table, Interval interval)
{
    table_add_number(table, interval.value);
    table_add_number(table, interval.low);
    table_add_number(table, interval.high);
}

const char results_csv_header[] =
    "case,metric,unit,baseline,arm,baseline_value,arm_value,verdict,change,low,high,trials,"
    "spread,notes,difference,difference_low,difference_high,of_reference,experiment,host,"
    "backend,date,source,title,commit,arm_low,arm_high";

static void add_csv_row(Table *table, const Study *study, const ResultRow *row)
{
    const Design *design = study->design;
    const Metric *metric = design_metric(design, row->metric);
    const Finding *finding =
        row->finding ?: &(Finding){.change = {NAN, NAN, NAN}, .difference = {NAN, NAN, NAN}};
    table_add_row(table);
    table_add(table, design_case(design, row->case_index)->name);
    table_add(table, metric->name);
    table_add(table, metric->unit);
    table_add(table, row->baseline == NONE ? NULL : design_arm(design, row->baseline)->name);
    table_add(table, design_arm(design, row->arm)->name);
    table_add_number(table, row->baseline_value);
    table_add_number(table, row->value.value);
    table_add(table, row->baseline == NONE ? NULL : verdict_names[finding->verdict]);
    table_add_interval(table, finding->change);
    table_take(table, g_strdup_printf("%u", row->trials));
    table_add_number(table, row->spread);
    g_autoptr(GPtrArray) notes = notes_of_finding(study, finding);
    g_ptr_array_add(notes, NULL);
    table_take(table, g_strjoinv(" ", (char **)notes->pdata));
    table_add_interval(table, finding->difference);
    table_add_number(table, row->value.value / metric->reference);
    table_add(table, design->name);
    table_add(table, study->info.machine.hostname);
    table_add(table, study->info.backend);
    table_take(table, origin_date(study));
    table_add(table, study->info.credit);
    table_take(table, origin_title(study) ?: g_strdup(design->name));
    table_add(table, study_arm_commit(study, row->arm) ?: study->info.tree.commit);
    table_add_number(table, row->value.low);
    table_add_number(table, row->value.high);
}

void results_csv_rows(Table *table, const Section *section)
{
    g_autoptr(GArray) rows = rows_of_results(section->results);
    for (guint i = 0; i < rows->len; i++)
        add_csv_row(table, section->study, &g_array_index(rows, ResultRow, i));
}
