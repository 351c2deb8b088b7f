// What a tuning found, as the JSON object that docs/tuning.md describes.
#include "report/tune/tune.h"

#include <string.h>

#include "model/better.h"
#include "report/experiment/experiment.h"
#include "report/format/quantity.h"

enum { STATUS_WRONG = 1 };

typedef struct {
    const Study *study;
    const Design *design;
    const Metric *metric;
    const TunePlan *plan;
    const TuneOutcome *search;
} Tuned;

// Names the candidate that failed just before the default did, since it may be the cause.
static char *blame(const Study *study)
{
    guint count = study->trials->len;
    if (count < 2 || study_trial(study, count - 2)->arm == 0 ||
        status_classify(study_status(study, count - 2)) != STATUS_FAILED)
        return g_strdup("");
    return g_strdup_printf(" That was right after the candidate %s failed (%s), which may have "
                           "wedged the machine: recover it, and go on with aba resume.",
                           design_arm(study->design, study_trial(study, count - 2)->arm)->name,
                           study_status(study, count - 2));
}

// Why there is no full answer, or NULL.
static char *find_trouble(const Tuned *tuned, gboolean has_end_to_end, int *status)
{
    const TuneOutcome *search = tuned->search;
    *status = ERROR_RUN;
    if (tuned->study->refusal)
        return g_strdup_printf("The search is void: %s.", tuned->study->refusal);
    if (search->failed_case != NONE) {
        const char *reason = search->cases[search->failed_case]->candidates[0].reason;
        g_autofree char *cause = blame(tuned->study);
        *status = status_classify(reason) == STATUS_ASSERT ? STATUS_WRONG : ERROR_RUN;
        return g_strdup_printf("The default setting failed in case '%s' (%s), so there is nothing "
                               "to compare with.%s",
                               design_case(tuned->design, search->failed_case)->name, reason,
                               cause);
    }
    if (!search->finished || (tuned->plan->confirm && search->overall.arm && !has_end_to_end))
        return g_strdup(tuned->design->method == 1
                            ? "The search is not finished."
                            : "The search is not finished; aba resume goes on with it.");
    for (guint c = 0; c < tuned->plan->cases; c++)
        if (search->cases[c]->verdict == VERDICT_VOID)
            return g_strdup_printf("The leader's comparison in case '%s' is void, so the default "
                                   "stays there and nothing is cached for it.",
                                   design_case(tuned->design, c)->name);
    *status = 0;
    return NULL;
}

static char *conclusion(int verdict, Interval share)
{
    static const char *const openings[] = {
        [VERDICT_INCONCLUSIVE] = "No end-to-end gain was shown: the kernel gain does not carry "
                                 "over, or too little of it to tell from the noise.",
        [VERDICT_BETTER] = "The kernel gain carries over.",
        [VERDICT_SAME] = "The kernel gain does not carry over."};
    if (verdict == VERDICT_WORSE)
        return g_strdup("The kernel gain does not carry over: the setting costs more elsewhere "
                        "than it saves, so keep the default.");
    if (share.high >= 1 && share.low <= 0)
        return g_strconcat(openings[verdict],
                           " These trials put no bound on the kernel's share of the time.", NULL);
    g_autofree char *low = quantity_percent(floor(share.low * 1000) / 1000, 1);
    g_autofree char *high = quantity_percent(ceil(share.high * 1000) / 1000, 1);
    return g_strdup_printf("%s If the setting changes nothing else, the kernel accounts for "
                           "%s%s%sat most %s of the end-to-end time.",
                           openings[verdict], share.low > 0 ? "at least " : "",
                           share.low > 0 ? low : "", share.low > 0 ? " and " : "", high);
}

static void conclude(json_t *comparison, Interval kernel_saving)
{
    int verdict = NONE;
    for (int known = 0; known < VERDICT_VOID; known++)
        if (g_str_equal(verdict_names[known], json_get_text(comparison, "verdict", "")))
            verdict = known;
    gboolean higher = strcmp(json_get_text(comparison, "better", ""), "higher") == 0;
    Interval saving = change_as_saving(change_from_json(comparison), higher);
    json_t *carries = verdict == NONE || verdict == VERDICT_INCONCLUSIVE
                          ? json_null()
                          : json_boolean(verdict == VERDICT_BETTER);
    json_object_update_new(
        comparison, json_pack("{so sn sn}", "carries_over", carries, "kernel_share", "conclusion"));
    if (verdict == NONE || isnan(saving.high) || isnan(kernel_saving.value))
        return;
    Interval share = kernel_share(saving, kernel_saving);
    g_autofree char *sentence = conclusion(verdict, share);
    json_object_set_new(comparison, "conclusion", json_string(sentence));
    if (verdict != VERDICT_WORSE)
        json_object_set_new(comparison, "kernel_share", interval_to_json(share));
}

// The record of the end-to-end run, with `carries_over`, `kernel_share` and `conclusion` added to
// each comparison.
static json_t *end_to_end_json(const Tuned *tuned, const json_t *record)
{
    json_t *copy = json_is_object(record) ? json_deep_copy(record) : NULL, *row;
    gsize i;
    json_array_foreach (json_object_get(copy, "comparisons"), i, row)
        conclude(row,
                 change_as_saving(tuned->search->overall.change, tuned->metric->higher_is_better));
    return copy;
}

static json_t *candidate_json(const Tuned *tuned, guint arm)
{
    const Design *design = tuned->design;
    json_t *settings = json_object();
    for (guint f = 0; f < design->factors->len; f++) {
        KnobValue knob = tune_plan_knob(tuned->plan, design, arm, f);
        json_object_set_new(settings, knob.name, json_from_text(knob.value));
    }
    return json_pack("{ss so}", "arm", design_arm(design, arm)->name, "settings", settings);
}

static json_t *with(json_t *object, const char *key, json_t *value)
{
    json_object_set_new(object, key, value);
    return object;
}

static void add_dropouts(json_t *object, const Tuned *tuned, const Standings *standings)
{
    json_t *disqualified = json_array(), *merged = json_array();
    for (guint arm = 0; arm < standings->arms; arm++) {
        const Candidate *candidate = &standings->candidates[arm];
        if (candidate->state == CANDIDATE_DISQUALIFIED)
            json_array_append_new(disqualified, with(candidate_json(tuned, arm), "reason",
                                                     json_from_text(candidate->reason)));
        if (candidate->state == CANDIDATE_MERGED)
            json_array_append_new(merged, with(candidate_json(tuned, arm), "same_as",
                                               candidate_json(tuned, candidate->same_as)));
    }
    guint allowed = standings->arms - standings_count(standings, CANDIDATE_BARRED);
    json_object_update_new(object, json_pack("{si so so}", "candidates", allowed, "disqualified",
                                             disqualified, "merged", merged));
}

json_t *others_to_json(const Standings *standings, const Design *design)
{
    json_t *others = json_array();
    for (guint i = 0; i < standings->others->len; i++) {
        const OtherMetric *other = &g_array_index(standings->others, OtherMetric, i);
        const Metric *metric = design_metric(design, other->metric);
        json_array_append_new(others, json_pack("{ss ss sf sf}", "metric", metric->name, "unit",
                                                metric->unit, "default_value", other->default_value,
                                                "value", other->winner_value));
    }
    return others;
}

static int by_loss(const void *a, const void *b, void *losses)
{
    double first = ((double *)losses)[*(const guint *)a],
           second = ((double *)losses)[*(const guint *)b];
    return (first > second) - (first < second);
}

// All that ran soundly, other than the default and the winner. The best in the race comes first.
static json_t *runners_up_json(const Tuned *tuned, const Standings *standings)
{
    Candidate *candidates = standings->candidates;
    g_autoptr(GArray) arms = g_array_new(FALSE, FALSE, sizeof(guint));
    g_autofree double *losses = g_new(double, standings->arms);
    for (guint arm = 1; arm < standings->arms; arm++) {
        losses[arm] = candidates[arm].value * (tuned->metric->higher_is_better ? -1 : 1);
        if (arm != standings->winner && candidates[arm].state == CANDIDATE_RACED &&
            isfinite(losses[arm]))
            g_array_append_val(arms, arm);
    }
    g_array_sort_with_data(arms, by_loss, losses);
    json_t *list = json_array();
    for (guint i = 0; i < arms->len; i++) {
        guint arm = g_array_index(arms, guint, i);
        json_t *object = candidate_json(tuned, arm);
        change_to_json(object, raced_change(tuned->design, &candidates[arm], candidates));
        json_array_append_new(list, with(object, "trials", json_integer(candidates[arm].trials)));
    }
    return list;
}

static json_t *winner_json(const Tuned *tuned, guint case_index)
{
    const Standings *standings = tuned->search->cases[case_index];
    const Case *entry = design_case(tuned->design, case_index);
    gboolean decided = standings->finished && !tuned->study->refusal;
    const char *verdict = decided && standings->leader ? verdict_names[standings->verdict] : NULL;
    json_t *object = json_pack("{ss sn sn}", "case", entry->name, "arm", "settings");
    if (decided)
        json_object_update_new(object, candidate_json(tuned, standings->winner));
    double none = decided ? 0 : NAN;
    change_to_json(object, standings->winner ? standings->candidates[standings->winner].change
                                             : (Interval){none, none, none});
    json_object_update_new(object,
                           json_pack("{sb sb so so so? ss? sf si}", "cached", standings->cached,
                                     "confirmed", standings->winner != 0, "default_value",
                                     json_from_number(standings->default_value), "value",
                                     json_from_number(standings->winner_value), "leader",
                                     verdict ? candidate_json(tuned, standings->leader) : NULL,
                                     "verdict", verdict, "weight", entry->weight, "trials",
                                     standings->cached ? 0 : standings->trials));
    add_dropouts(object, tuned, standings);
    with(object, "other_metrics", others_to_json(standings, tuned->design));
    with(object, "runners_up", decided ? runners_up_json(tuned, standings) : json_array());
    return with(object, "notes", json_from_texts(standings->notes));
}

static json_t *overall_json(const Tuned *tuned)
{
    const Overall *overall = &tuned->search->overall;
    json_t *object = candidate_json(tuned, overall->arm);
    change_to_json(object, overall->arm ? overall->change : (Interval){0, 0, 0});
    json_t *leader = overall->candidate ? candidate_json(tuned, overall->candidate) : NULL;
    if (leader)
        change_to_json(leader, overall->change);
    const char *note = overall->fresh ? NULL
                                      : "In some cached cases this setting was only raced, which "
                                        "can flatter it; --force measures it afresh.";
    json_object_update_new(object, json_pack("{sb so? s[s*]}", "confirmed", overall->arm != 0,
                                             "leader", leader, "notes", note));
    return object;
}

json_t *tuning_results(const Study *study, const TunePlan *plan, const TuneOutcome *outcome,
                       const json_t *end_to_end)
{
    const Design *design = study->design;
    const Metric *metric = design_metric(design, plan->metric);
    Tuned tuned = {study, design, metric, plan, outcome};
    json_t *winners = json_array(), *whole = end_to_end_json(&tuned, end_to_end);
    for (guint c = 0; c < design->cases->len; c++)
        json_array_append_new(winners, winner_json(&tuned, c));
    int status;
    g_autofree char *trouble = find_trouble(&tuned, whole != NULL, &status);
    double whole_status = json_get_number(whole, "status", 0);
    if (whole_status > 0)
        status = whole_status == STATUS_WRONG ? STATUS_WRONG : ERROR_RUN;
    g_autofree char *origin = study->trials->len ? origin_footer(study) : NULL;
    return json_pack("{so so ss ss ss sf sf so si so so so so so? so? si so}", "experiment",
                     json_from_text(design->name), "question", json_from_text(design->question),
                     "metric", metric->name, "unit", metric->unit, "better", better_name(metric),
                     "margin", design->margin, "confidence", design->confidence, "folder",
                     json_from_text(study->source), "trials", study->trials->len, "origin",
                     json_from_text(origin), "default", candidate_json(&tuned, 0), "notes",
                     json_from_texts(study->notes), "winners", winners, "overall",
                     outcome->finished && !study->refusal ? overall_json(&tuned) : NULL,
                     "end_to_end", whole, "status", status, "trouble", json_from_text(trouble));
}

gboolean tuning_is_finished(const json_t *results, const Study *study)
{
    const json_t *winners = json_object_get(results, "winners");
    return json_is_object(json_object_get(results, "overall")) &&
           json_get_number(results, "trials", -1) == study->trials->len &&
           json_array_size(winners) == study->design->cases->len &&
           json_object_get(json_array_get(winners, 0), "runners_up");
}
