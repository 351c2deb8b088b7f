// aba tune: look in the cache, search what it lacks, and run the end-to-end experiment.
#include "workflow/experiment.h"

#include "base/text.h"
#include "folder/folder.h"
#include "process/interrupt.h"
#include "report/tune/tune.h"
#include "workflow/tune/tune.h"

static const char RECORD_END_TO_END[] = "confirm";

static void tuner_clear(Tuner *tuner)
{
    g_free(tuner->cache);
    g_free(tuner->confirm);
    tune_plan_free(tuner->plan);
    json_decref(tuner->keys);
    json_decref(tuner->record);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tuner, tuner_clear)

// Takes the cases' keys as things stand now, and gives their digest.
static char *read_keys(Tuner *tuner, GError **error)
{
    json_decref(tuner->keys);
    tuner->keys = keys_of_cases(tuner->spec, tuner->session, error);
    return tuner->keys ? key_digest(tuner->keys) : NULL;
}

static gboolean fits_design(const json_t *result, const Design *design)
{
    g_autoptr(Standings) standings = standings_from_json(result, design);
    return standings != NULL;
}

// Candidates with equal recipes are measured once, and those that the constraints bar never.
static void find_twins(const Spec *spec, guint case_index, int *same_as)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint arm = 0; arm < spec->design->arms->len; arm++) {
        if (!spec_allows(spec, case_index, arm)) {
            same_as[arm] = NONE;
            continue;
        }
        g_autoptr(json_t) description = recipe_describe(spec, case_index, arm);
        g_autofree char *text = json_to_text(description, FALSE);
        void *twin;
        if (g_hash_table_lookup_extended(seen, text, NULL, &twin))
            same_as[arm] = GPOINTER_TO_INT(twin);
        else
            g_hash_table_insert(seen, g_steal_pointer(&text), GUINT_TO_POINTER(arm));
    }
}

static gboolean begin(Tuner *tuner, GError **error)
{
    const Design *design = tuner->spec->design;
    const Tuning *tuning = tuner->spec->tuning;
    TunePlan *plan = tuner->plan = tune_plan_new(design, error);
    if (!plan || !end_to_end_check(tuner, error) || !(plan->key = read_keys(tuner, error)))
        return FALSE;
    g_array_append_vals(plan->effective, tuning->effective->data, tuning->effective->len);
    plan->confirm = g_strdup(tuning->confirm);
    plan->knobs = json_incref(tuning->knobs);
    // Without an `identity`, the cache cannot tell whether a build's sources have changed.
    g_autoptr(Recipe) recipe = spec_recipe(tuner->spec, 0, 0);
    gboolean forced = tuner->request->tune.force || (recipe->build && !tuning->identity);
    if (!tuner->spec->agree && !recipe->assertions->len)
        g_ptr_array_add(tuner->spec->notes,
                        g_strdup("The candidates' results were not checked, so the winner may be "
                                 "fast because it is wrong; give `agree` or `assert`."));
    for (guint c = 0; c < plan->cases; c++) {
        find_twins(tuner->spec, c, tune_plan_case(plan, c));
        // Even a forced run looks, so that an entry that cannot be read is not simply written over.
        g_autoptr(json_t) result =
            cache_get(tuner->cache, json_array_get(tuner->keys, c), fits_design, tuner->spec);
        if (result && !forced)
            plan->cached->pdata[c] = standings_from_json(result, design);
    }
    return tune_plan_all_cached(plan) || cache_prepare(tuner->cache, error);
}

static gboolean take_up(Tuner *tuner, const Study *stored, GError **error)
{
    const Spec *spec = tuner->spec;
    TunePlan *plan = tuner->plan = tune_plan_read(stored, error);
    if (plan && (plan->arms != spec->design->arms->len || plan->cases != spec->design->cases->len))
        return error_input(error, "the experiment has changed since %s began; start a new search",
                           stored->source);
    g_autofree char *digest = plan ? read_keys(tuner, error) : NULL;
    // A setup hook may itself have built the program since the keys were taken.
    if (digest && !spec->setup && g_strcmp0(digest, plan->key) != 0)
        return error_input(error,
                           "the machine, the experiment, its program or its runtime has changed "
                           "since %s began, so the trials would not be comparable; start a new "
                           "search",
                           stored->source);
    return digest != NULL;
}

// Whether all is known without a trial, and no folder was asked for.
static gboolean cache_suffices(Tuner *tuner)
{
    if (tuner->request->run.resume || !tune_plan_all_cached(tuner->plan))
        return FALSE;
    Standings **all = (Standings **)tuner->plan->cached->pdata;
    guint best = tuner->confirm ? overall_judge(tuner->spec->design, tuner->plan, all).arm : 0;
    return (!best || end_to_end_recall(tuner, best)) && !tuner->request->run.folder;
}

// The study is in `result`. There may be one after an error too.
static Study *run_search(Tuner *tuner, guint resumed_at, WorkflowResult *result, GError **error)
{
    Study *study = NULL;
    if (cache_suffices(tuner)) {
        g_ptr_array_add(result->studies, study = study_new(design_copy(tuner->spec->design)));
        for (guint i = 0; i < tuner->spec->notes->len; i++)
            study_keep_note(study, tuner->spec->notes->pdata[i]);
        return study;
    }
    RunRequest run = experiment_request(tuner->request, tuner->spec);
    g_autoptr(Policy) policy = tune_policy_new(tuner->plan, run.seed, resumed_at);
    run.policy = policy;
    g_autoptr(json_t) state = tune_plan_to_json(tuner->plan, tuner->spec->design);
    run.workflow_state = state;
    run.workflow = tune_workflow.name;
    gboolean done = experiment_measure(tuner->session, &run, result, &study, error);
    return done || !interrupt_signal() ? study : NULL;
}

static gboolean store_winners(Tuner *tuner, const Study *study, const TuneOutcome *search,
                              GError **error)
{
    // The next lookup will see the programs as the hooks left them.
    g_autofree char *digest = NULL;
    if (tuner->spec->setup && study->trials->len && !(digest = read_keys(tuner, error)))
        return FALSE;
    for (guint c = 0; c < tuner->plan->cases; c++) {
        const Standings *standings = search->cases[c];
        if (!standings->finished || standings->cached || standings->verdict == VERDICT_VOID ||
            standings->candidates[0].state != CANDIDATE_RACED)
            continue;
        g_autoptr(json_t) result = standings_to_json(standings, study->design);
        if (!cache_put(tuner->cache, json_array_get(tuner->keys, c), result, tuner->spec, study,
                       error))
            return FALSE;
    }
    return TRUE;
}

static gboolean keep(const Study *study, const char *name, const json_t *record, GError **error)
{
    return !study->source || !record || folder_write_record(study->source, name, record, error);
}

// Caches the winners and runs the end-to-end experiment. There are results after an error too.
static json_t *conclude(Tuner *tuner, const Study *study, GError **error)
{
    g_autoptr(Policy) policy = tune_policy_new(tuner->plan, 0, 0);
    const TuneOutcome *search = tune_policy_outcome(policy, study);
    gboolean ok = study->refusal || store_winners(tuner, study, search, error);
    if (!study->refusal && search->overall.arm && tuner->confirm && tuner->keys)
        ok = end_to_end_settle(tuner, study, search->overall.arm, ok ? error : NULL) && ok;
    ok = keep(study, RECORD_END_TO_END, tuner->record, ok ? error : NULL) && ok;
    json_t *results = tuning_results(study, tuner->plan, search, tuner->record);
    keep(study, RECORD_VERDICTS, results, ok ? error : NULL);
    return results;
}

// Formats that are read by programs do not show what went wrong.
static void show_trouble(const json_t *results)
{
    const char *reason = json_get_text(json_object_get(results, "end_to_end"), "reason", NULL);
    const char *trouble = json_get_text(results, "trouble", reason);
    if (trouble && json_get_number(results, "status", 0) != 0)
        text_warn("%s", trouble);
}

static gboolean tune_spec(const Request *request, const Spec *spec, MachineSession *session,
                          WorkflowResult *result, GError **error)
{
    if (!spec->tuning)
        return error_input(error,
                           "%s has no `space` to search; put one in place of `factors`, or run it "
                           "with aba run",
                           request->operands[0]);
    if (request->tune.export && request->output.format.given)
        return error_input(error, "--export and --format each say what to print; give one");
    g_auto(Tuner) tuner = {request, spec, session, .cache = cache_locate(request->tune.cache)};
    if (spec->tuning->confirm && !(tuner.confirm = end_to_end_locate(spec, error)))
        return FALSE;
    g_autoptr(Study) stored = request->run.resume ? folder_read(request->run.folder, error) : NULL;
    if (request->run.resume ? !stored || !take_up(&tuner, stored, error) : !begin(&tuner, error))
        return FALSE;

    // Whatever was found is reported, though something went wrong on the way.
    GError *cause = NULL;
    Study *study = run_search(&tuner, stored ? stored->trials->len : 0, result, &cause);
    if (study) {
        Section *section = tuning_section(study, conclude(&tuner, study, cause ? NULL : &cause));
        g_ptr_array_add(result->sections, section);
        if (request->tune.export)
            result->text = tuning_exports(section->results);
        else if (request_format(request) != FORMAT_TEXT && !interrupt_signal())
            show_trouble(section->results);
    }
    if (cause)
        g_propagate_error(error, cause);
    return !cause;
}

static gboolean tune_file(const Request *request, MachineSession *session, WorkflowResult *result,
                          GError **error)
{
    g_autoptr(Spec) spec = experiment_load(request, request->operands[0], error);
    return spec && tune_spec(request, spec, session, result, error);
}

// A finished search opens with the results that it stored. Any other is worked out from its trials.
static Section *tune_read(const Study *study, GError **error)
{
    g_autoptr(json_t) stored = folder_read_record(study->source, RECORD_VERDICTS, NULL);
    if (tuning_is_finished(stored, study))
        return tuning_section(study, g_steal_pointer(&stored));
    GError *damage = NULL;
    g_autoptr(json_t) record = folder_read_record(study->source, RECORD_END_TO_END, &damage);
    if (damage)
        g_propagate_error(error, damage);
    g_autoptr(TunePlan) plan = damage ? NULL : tune_plan_read(study, error);
    if (!plan)
        return NULL;
    g_autoptr(Policy) policy = tune_policy_new(plan, 0, 0);
    return tuning_section(study,
                          tuning_results(study, plan, tune_policy_outcome(policy, study), record));
}

const Workflow tune_workflow = {"tune", tune_file, tune_spec, tune_read};
