// The experiment that `confirm:` names, run with the default against the best setting overall.
#include "workflow/tune/tune.h"

#include <string.h>

#include "process/interrupt.h"
#include "report/experiment/experiment.h"
#include "spec/catalogue.h"
#include "workflow/experiment.h"

// A record has `experiment`, `comparisons` as in --format json, the exit `status` that it calls
// for, and a `reason` when there is no full answer. `results` and `reason` may be NULL.
static json_t *end_to_end_record(const char *experiment, const Results *results, int status,
                                 const char *reason)
{
    g_autoptr(json_t) verdicts = results ? report_json(results) : json_pack("{s[]}", "comparisons");
    json_t *comparisons = json_object_get(verdicts, "comparisons");
    return json_pack("{so sb si so sO}", "experiment", json_from_text(experiment), "cached", FALSE,
                     "status", status, "reason", json_from_text(reason), "comparisons",
                     comparisons);
}

static gboolean end_to_end_is_answer(const json_t *record, const Design *unused G_GNUC_UNUSED)
{
    const json_t *comparisons = json_object_get(record, "comparisons");
    for (gsize i = 0; i < json_array_size(comparisons); i++)
        if (!json_get_text(json_array_get(comparisons, i), "verdict", NULL))
            return FALSE;
    return json_array_size(comparisons) > 0 && json_get_number(record, "status", 1) == 0;
}

char *end_to_end_locate(const Spec *tuned, GError **error)
{
    const char *word = tuned->tuning->confirm;
    char *path = catalogue_beside(word, tuned->dir) ?: catalogue_locate(word, error);
    if (!path)
        g_prefix_error(error, "confirm: ");
    return path;
}

// An experiment file would read braces as a variable.
static json_t *literal(const char *text)
{
    g_autofree char *escaped = text ? spec_escape(text) : NULL;
    return json_from_text(escaped);
}

static json_t *environment_of(const Spec *spec, guint arm)
{
    g_autoptr(Recipe) recipe = spec_recipe(spec, 0, arm);
    json_t *env = json_object();
    for (guint i = 0; i < recipe->env->len; i++) {
        const Assignment *entry = &g_array_index(recipe->env, Assignment, i);
        json_object_set_new(env, entry->name, literal(entry->value));
    }
    return env;
}

// Besides the knobs themselves, a level sets what the tuning file's `env` derives from them.
static json_t *level_of(const Spec *tuned, const TunePlan *plan, guint arm, guint other_arm)
{
    json_t *env = json_object(), *vars = json_object(), *value;
    g_autoptr(json_t) own = environment_of(tuned, arm);
    g_autoptr(json_t) other = environment_of(tuned, other_arm);
    const char *name;
    json_object_foreach (own, name, value)
        if (!json_equal(value, json_object_get(other, name)))
            json_object_set(env, name, value);
    for (guint f = 0; f < tuned->design->factors->len; f++) {
        KnobValue knob = tune_plan_knob(plan, tuned->design, arm, f);
        json_object_set_new(knob.is_env ? env : vars, knob.name, literal(knob.value));
    }
    return json_pack("{so so}", "env", env, "vars", vars);
}

// The experiment with the arms "default" and "tuned" in place of its own. They differ as arm 0 and
// `arm` of the tuning file do.
static Spec *load(const Tuner *tuner, guint arm, GError **error)
{
    const Spec *tuned = tuner->spec;
    const TunePlan *plan = tuner->plan;
    g_autoptr(json_t) factors =
        json_pack("{s{so so}}", "setting", "default", level_of(tuned, plan, 0, arm), "tuned",
                  level_of(tuned, plan, arm, 0));
    g_autofree char *text = json_to_text(factors, FALSE);
    Spec *spec =
        spec_load(tuner->confirm,
                  &(Overrides){.sets = tuner->request->overrides.sets, .factors = text}, error);
    if (!spec)
        g_prefix_error(error, "confirm: ");
    return spec;
}

gboolean end_to_end_check(const Tuner *tuner, GError **error)
{
    if (!tuner->confirm)
        return TRUE;
    g_autoptr(Spec) spec = load(tuner, tuner->plan->arms - 1, error);
    for (char **set = tuner->request->overrides.sets; spec && set && *set; set++) {
        g_autofree char *name = g_strndup(*set, strcspn(*set, "="));
        if (!spec_uses_variable(tuner->spec, name) && !spec_uses_variable(spec, name))
            return error_input(error, "--set: neither %s nor %s uses a variable '%s'",
                               tuner->spec->design->name, spec->design->name, name);
    }
    return spec != NULL;
}

// Whether putting one knob of `arm` back to its default changes the environment.
static gboolean acts_through_environment(const Spec *tuned, guint arm, guint factor)
{
    const Design *design = tuned->design;
    gsize size = design->factors->len * sizeof(guint);
    g_autofree guint *levels = g_memdup2(design_arm(design, arm)->levels, size);
    levels[factor] = 0;
    for (guint other = 0; other < design->arms->len; other++) {
        if (memcmp(design_arm(design, other)->levels, levels, size) != 0)
            continue;
        g_autoptr(json_t) with = environment_of(tuned, arm);
        g_autoptr(json_t) without = environment_of(tuned, other);
        return !json_equal(with, without);
    }
    return FALSE;
}

// Names the variables that `arm` changes and the experiment never reads; NULL when there are none.
static char *unread_note(const Spec *spec, const Spec *tuned, const TunePlan *plan, guint arm)
{
    GString *names = g_string_new(NULL);
    for (guint f = 0; f < tuned->design->factors->len; f++) {
        KnobValue knob = tune_plan_knob(plan, tuned->design, arm, f);
        if (design_arm(tuned->design, arm)->levels[f] && !knob.is_env &&
            !spec_uses_variable(spec, knob.name) && !acts_through_environment(tuned, arm, f))
            g_string_append_printf(names, "%s{%s}", names->len ? ", " : "", knob.name);
    }
    g_autofree char *list = g_string_free(names, names->len == 0);
    return list ? g_strdup_printf(
                      "It does not read %s, so that part of the setting was not tested.", list)
                : NULL;
}

static gboolean arms_differ(const Spec *spec)
{
    for (guint c = 0; c < spec->design->cases->len; c++) {
        g_autoptr(json_t) one = recipe_describe(spec, c, 0), other = recipe_describe(spec, c, 1);
        if (!json_equal(one, other))
            return TRUE;
    }
    return FALSE;
}

// The kernel's keys are part of it, since a new runtime changes the whole program too.
static json_t *key_of(const Tuner *tuner, const Spec *spec, GError **error)
{
    json_t *own = keys_of_cases(spec, tuner->session, error);
    g_autofree char *kernel = key_digest(tuner->keys);
    return own ? json_pack("{ss so}", "kernel", kernel, "end_to_end", own) : NULL;
}

// The record, if it can be had without a trial; or NULL.
static json_t *record_at_hand(const Tuner *tuner, const Spec *spec)
{
    if (!arms_differ(spec))
        return end_to_end_record(spec->design->name, NULL, 0,
                                 "The end-to-end experiment was not run: it reads none of the "
                                 "settings that changed.");
    g_autoptr(json_t) key = key_of(tuner, spec, NULL);
    json_t *record = key ? cache_get(tuner->cache, key, end_to_end_is_answer, spec) : NULL;
    // The cache cannot tell whether a build's sources have changed, so such an entry is not used.
    g_autoptr(Recipe) recipe = spec_recipe(spec, 0, 0);
    if (tuner->request->tune.force || recipe->build)
        g_clear_pointer(&record, json_decref);
    json_object_set_new(record, "cached", json_true());
    return record;
}

gboolean end_to_end_recall(Tuner *tuner, guint arm)
{
    g_autoptr(Spec) spec = load(tuner, arm, NULL);
    tuner->record = spec ? record_at_hand(tuner, spec) : NULL;
    return tuner->record != NULL;
}

// A report wraps its paragraphs, so a message's own lines are joined.
static json_t *record_of_failure(const char *name, const char *message)
{
    g_auto(GStrv) lines = g_strsplit(message, "\n", -1);
    g_autoptr(GString) reason = g_string_new(NULL);
    g_string_printf(reason,
                    "The end-to-end experiment %s could not run, so the gain is known for the "
                    "kernel only. The winners are cached: put this right and tune again, and only "
                    "that experiment runs. The cause:",
                    name);
    for (char **line = lines; *line; line++)
        g_string_append_printf(reason, "%s %s", g_str_has_suffix(reason->str, ":") ? "" : ";",
                               g_strstrip(*line));
    return end_to_end_record(name, NULL, ERROR_RUN, reason->str);
}

// Sets the record, unless it is interrupted, and caches it if it is an answer.
static gboolean measure(Tuner *tuner, const RunRequest *run, GError **error)
{
    const char *name = run->spec->design->name;
    g_autoptr(Study) study = NULL;
    g_autoptr(GError) cause = NULL;
    gboolean done = session_run(tuner->session, run, &study, &cause);
    g_autoptr(Results) results = study ? experiment_conclude(study, done ? &cause : NULL) : NULL;
    if (cause && interrupt_signal()) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return FALSE;
    }
    int status = cause ? ERROR_RUN : results_status(results);
    tuner->record = cause ? record_of_failure(name, cause->message)
                          : end_to_end_record(name, results, status,
                                              status ? "The end-to-end comparison is void." : NULL);
    if (!end_to_end_is_answer(tuner->record, NULL))
        return TRUE;
    g_autoptr(json_t) key = key_of(tuner, run->spec, error);
    return key && cache_put(tuner->cache, key, tuner->record, run->spec, study, error);
}

gboolean end_to_end_settle(Tuner *tuner, const Study *search, guint arm, GError **error)
{
    g_autoptr(Spec) spec = load(tuner, arm, error);
    if (!spec)
        return FALSE;
    g_autofree char *folder = g_build_filename(search->source, "confirm", NULL);
    RunRequest run = experiment_request(tuner->request, spec);
    run.folder = folder;
    run.resume = search->source && g_file_test(folder, G_FILE_TEST_IS_DIR);
    run.started = NULL;
    if (!tuner->record && !run.resume)
        tuner->record = record_at_hand(tuner, spec);
    gboolean ok = tuner->record || measure(tuner, &run, error);

    g_autofree char *note = unread_note(spec, tuner->spec, tuner->plan, arm);
    json_object_set_new(tuner->record, "notes", json_pack("[s*]", note));
    if (spec->design->confidence != search->design->confidence)
        json_object_set_new(tuner->record, "confidence", json_real(spec->design->confidence));
    return ok;
}
