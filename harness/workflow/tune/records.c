// Standings and plans as JSON, which is how the cache and the run folder keep them.
#include "workflow/tune/tune.h"

#include <math.h>

#include "folder/folder.h"
#include "report/experiment/experiment.h"
#include "report/tune/tune.h"

static const char *const state_names[] = {"barred", "untried", "raced", "merged", "disqualified"};

// The index of `name` among `count` names, or NONE.
static int name_index(const char *const *names, guint count, const char *name)
{
    for (guint i = 0; i < count; i++)
        if (g_strcmp0(names[i], name) == 0)
            return (int)i;
    return NONE;
}

static json_t *candidate_to_json(const Candidate *candidate, const Design *design)
{
    json_t *object = json_pack("{ss}", "fate", state_names[candidate->state]);
    if (candidate->state == CANDIDATE_MERGED)
        json_object_set_new(object, "same_as",
                            json_from_text(design_arm(design, candidate->same_as)->name));
    if (candidate->state == CANDIDATE_DISQUALIFIED)
        json_object_set_new(object, "reason", json_from_text(candidate->reason));
    if (candidate->state == CANDIDATE_RACED)
        json_object_update_new(object, json_pack("{si so so}", "trials", candidate->trials, "value",
                                                 json_from_number(candidate->value), "error",
                                                 json_from_number(candidate->error)));
    if (!isnan(candidate->change.value))
        change_to_json(object, candidate->change);
    return object;
}

// The file may have lost a metric since, or changed its unit: neither is in the cache's key.
static void others_from_json(Standings *standings, const json_t *record, const Design *design)
{
    EACH_ELEMENT (entry, record, "other_metrics") {
        int metric = design_find(design->metrics, json_get_text(entry, "metric", NULL));
        OtherMetric other = {metric, json_get_number(entry, "default_value", NAN),
                             json_get_number(entry, "value", NAN)};
        if (metric != NONE && isfinite(other.default_value + other.winner_value) &&
            g_str_equal(design_metric(design, metric)->unit, json_get_text(entry, "unit", "")))
            g_array_append_val(standings->others, other);
    }
}

json_t *standings_to_json(const Standings *standings, const Design *design)
{
    json_t *candidates = json_object();
    for (guint arm = 0; arm < standings->arms; arm++)
        if (standings->candidates[arm].state != CANDIDATE_BARRED)
            json_object_set_new(candidates, design_arm(design, arm)->name,
                                candidate_to_json(&standings->candidates[arm], design));
    return json_pack("{ss ss ss so so si so so so}", "winner",
                     design_arm(design, standings->winner)->name, "leader",
                     design_arm(design, standings->leader)->name, "verdict",
                     verdict_names[standings->verdict], "default_value",
                     json_from_number(standings->default_value), "winner_value",
                     json_from_number(standings->winner_value), "trials", standings->trials,
                     "notes", json_from_texts(standings->notes), "candidates", candidates,
                     "other_metrics", others_to_json(standings, design));
}

static gboolean read_arm(const json_t *object, const char *key, const Design *design, guint *arm)
{
    int found = design_find(design->arms, json_get_text(object, key, NULL));
    *arm = MAX(found, 0);
    return found != NONE;
}

static gboolean read_candidate(const json_t *object, const Design *design, Candidate *candidate)
{
    int state = object ? name_index(state_names, G_N_ELEMENTS(state_names),
                                    json_get_text(object, "fate", NULL))
                       : CANDIDATE_BARRED;
    if (state == NONE)
        return FALSE;
    candidate->state = state;
    candidate->reason = g_strdup(json_get_text(object, "reason", NULL));
    candidate->trials = count_at(object, "trials");
    candidate->value = json_get_number(object, "value", NAN);
    candidate->error = json_get_number(object, "error", NAN);
    candidate->change = change_from_json(object);
    if (state == CANDIDATE_MERGED)
        return read_arm(object, "same_as", design, &candidate->same_as);
    return state != CANDIDATE_DISQUALIFIED || candidate->reason;
}

Standings *standings_from_json(const json_t *record, const Design *design)
{
    g_autoptr(Standings) standings = standings_new(design->arms->len);
    int verdict = name_index(verdict_names, VERDICT_VOID, json_get_text(record, "verdict", NULL));
    if (verdict == NONE || !read_arm(record, "winner", design, &standings->winner) ||
        !read_arm(record, "leader", design, &standings->leader))
        return NULL;
    const json_t *candidates = json_object_get(record, "candidates");
    for (guint arm = 0; arm < standings->arms; arm++)
        if (!read_candidate(json_object_get(candidates, design_arm(design, arm)->name), design,
                            &standings->candidates[arm]))
            return NULL;
    if (standings->candidates[0].state != CANDIDATE_RACED ||
        standings->candidates[standings->winner].state != CANDIDATE_RACED)
        return NULL;

    standings->verdict = verdict;
    standings->finished = standings->cached = TRUE;
    standings->default_value = json_get_number(record, "default_value", NAN);
    standings->winner_value = json_get_number(record, "winner_value", NAN);
    standings->trials = count_at(record, "trials");
    others_from_json(standings, record, design);
    notes_from_json(standings->notes, record, NULL);
    return g_steal_pointer(&standings);
}

// Only the exceptions are written: null for a barred arm, or the arm that it is the same as.
static json_t *case_to_json(const TunePlan *plan, const Design *design, guint case_index)
{
    if (plan->cached->pdata[case_index])
        return json_pack("{so}", "cached",
                         standings_to_json(plan->cached->pdata[case_index], design));
    const int *same_as = tune_plan_case(plan, case_index);
    json_t *exceptions = json_object();
    for (guint arm = 0; arm < plan->arms; arm++)
        if (same_as[arm] != (int)arm)
            json_object_set_new(exceptions, design_arm(design, arm)->name,
                                same_as[arm] == NONE
                                    ? json_null()
                                    : json_string(design_arm(design, same_as[arm])->name));
    return json_pack("{so}", "same_as", exceptions);
}

json_t *tune_plan_to_json(const TunePlan *plan, const Design *design)
{
    json_t *effective = json_array(), *cases = json_array();
    for (guint i = 0; i < plan->effective->len; i++) {
        guint metric = g_array_index(plan->effective, guint, i);
        json_array_append_new(effective, json_string(design_metric(design, metric)->name));
    }
    for (guint c = 0; c < plan->cases; c++)
        json_array_append_new(cases, case_to_json(plan, design, c));
    return json_pack("{sO so so so so}", "knobs", plan->knobs, "effective", effective, "cases",
                     cases, "key", json_from_text(plan->key), "confirm",
                     json_from_text(plan->confirm));
}

static gboolean read_case(TunePlan *plan, const Design *design, guint case_index,
                          const json_t *object)
{
    const json_t *cached = json_object_get(object, "cached");
    if (cached) {
        plan->cached->pdata[case_index] = standings_from_json(cached, design);
        return plan->cached->pdata[case_index] != NULL;
    }
    const json_t *exceptions = json_object_get(object, "same_as");
    int *same_as = tune_plan_case(plan, case_index);
    for (guint arm = 1; arm < plan->arms; arm++) {
        const json_t *other = json_object_get(exceptions, design_arm(design, arm)->name);
        if (other)
            same_as[arm] = design_find(design->arms, json_string_value(other));
        if (same_as[arm] > (int)arm)
            return FALSE;
    }
    return json_is_object(exceptions);
}

static gboolean read_plan(TunePlan *plan, const Design *design, const json_t *object)
{
    EACH_ELEMENT (name, object, "effective") {
        int metric = design_find(design->metrics, json_string_value(name));
        if (metric == NONE)
            return FALSE;
        g_array_append_val(plan->effective, metric);
    }
    for (guint c = 0; c < plan->cases; c++)
        if (!read_case(plan, design, c, json_array_get(json_object_get(object, "cases"), c)))
            return FALSE;
    plan->key = g_strdup(json_get_text(object, "key", NULL));
    plan->confirm = g_strdup(json_get_text(object, "confirm", NULL));
    plan->knobs = json_incref(json_object_get(object, "knobs"));
    return json_array_size(plan->knobs) == design->factors->len;
}

TunePlan *tune_plan_read(const Study *stored, GError **error)
{
    g_autoptr(TunePlan) plan = tune_plan_new(stored->design, error);
    if (plan && read_plan(plan, stored->design, stored->info.workflow_state))
        return g_steal_pointer(&plan);
    if (plan)
        error_input(error,
                    "%s: started.tuning does not fit the design; restore the file, or tune again",
                    folder_file_names[FOLDER_INFO]);
    g_prefix_error(error, "%s: ", stored->source);
    return NULL;
}
