#include "engine/resume.h"

#include "base/file.h"
#include "live/program.h"
#include "live/record.h"
#include "method/trial_index.h"
#include "spec/bounds.h"

enum { DEATHS_OF_A_SUSPECT = 2 };

static gboolean has_checksum(const char *text, const ExperimentInfo *experiment)
{
    g_autofree char *checksum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    return g_strcmp0(checksum, experiment->sha256) == 0;
}

static gboolean same_names(const GPtrArray *now, const GPtrArray *then)
{
    g_autofree const char **a = design_names(now);
    g_autofree const char **b = design_names(then);
    return g_strv_equal(a, b);
}

// A later release may add built-in metrics after those that the run has.
static gboolean same_metrics(const Spec *spec, const GPtrArray *then)
{
    const GPtrArray *now = spec->design->metrics;
    for (guint m = 0; m < now->len; m++)
        if (m < then->len ? design_find(then, design_metric(spec->design, m)->name) != (int)m
                          : spec->sources[m] != SOURCE_BUILTIN)
            return FALSE;
    return then->len <= now->len;
}

static gboolean check_experiment(const Study *study, const Spec *spec, GError **error)
{
    const ExperimentInfo *experiment = &study->info.experiment;
    const Design *now = spec->design, *then = study->design;
    if (!has_checksum(spec->text, experiment) || !same_names(now->arms, then->arms) ||
        (!spec->cases_unknown &&
         (!same_names(now->cases, then->cases) || !same_metrics(spec, then->metrics))))
        return error_input(error,
                           "the experiment has changed since %s began, so its trials would not be "
                           "comparable; undo the change, or start a new run",
                           study->source);
    // The folder has its own copy, so an original that is gone does no harm.
    const char *path = experiment->path;
    g_autofree char *original = path && g_file_test(path, G_FILE_TEST_IS_REGULAR)
                                    ? file_read_text(path, MOST_FILE_BYTES, NULL)
                                    : NULL;
    g_autofree char *copy = folder_file(study->source, FOLDER_EXPERIMENT);
    if (original && !has_checksum(original, experiment))
        return error_input(error,
                           "the experiment %s has changed since this run began; put back "
                           "%s in its place, or start a new run",
                           path, copy);
    return TRUE;
}

gboolean resume_check(const Study *study, const Spec *spec, const MachineInfo *machine,
                      GError **error)
{
    if (study->design->method == 1)
        return error_input(error,
                           "%s was planned by method 1, which runs no more trials; aba analyze "
                           "still reads it. Start a new run, or finish this one with aba 0.1",
                           study->source);
    g_autofree char *change = machine_info_difference(&study->info.machine, machine);
    return check_experiment(study, spec, error) &&
           (!change || error_input(error,
                                   "the machine has changed since this run began: %s. Trials from "
                                   "two machines are not comparable; start a new run",
                                   change));
}

static gboolean has_results(const Study *study)
{
    for (guint i = 0; i < study->trials->len; i++)
        if (study_trial(study, i)->block && !study_trial(study, i)->set_aside)
            return TRUE;
    return FALSE;
}

// Only the user can know whether a change, such as the cure of a failed trial, leaves the speed
// alone.
static gboolean admit_change(Study *study, gboolean accepted, const char *path, GError **error)
{
    g_autofree char *name = g_path_get_basename(path);
    if (!has_results(study))
        return TRUE;
    if (!accepted && !program_is_ours(name))
        return error_input(error,
                           "'%s' has changed since this run began, so its trials would not be "
                           "comparable; put the old one back, or start a new run. If the change "
                           "cannot alter the speed, give --accept-changes",
                           path);
    g_autofree char *note = g_strdup_printf(
        "'%s' changed before trial %u, so these figures mix two versions of it; if that may have "
        "changed the speed, start a new run",
        path, study->trials->len + 1);
    study_keep_note(study, note);
    return TRUE;
}

gboolean resume_check_files(Study *study, gboolean accepted, char **envp, GError **error)
{
    if (!study->trials->len)
        return TRUE;
    g_autoptr(json_t) files = record_lasting_files(study);
    const char *path;
    json_t *then;
    json_object_foreach (files, path, then) {
        if (!record_file_changed(path, then))
            continue;
        if (!admit_change(study, accepted, path, error))
            return FALSE;
        record_let_vary(study, path);
    }
    // A run that has no record still knows its programs by name.
    json_object_foreach (study->info.observed ? NULL : study->info.programs, path, then) {
        g_autofree char *found = program_find(path, envp, NULL, NULL);
        if (json_is_string(then) &&
            g_strcmp0(json_string_value(then), record_sha256(found ?: path)) &&
            !admit_change(study, accepted, path, error))
            return FALSE;
    }
    return TRUE;
}

static void set_broken_block_aside(Study *study, Policy *policy)
{
    guint count = study->trials->len;
    if (count == 0 || study_trial(study, count - 1)->set_aside)
        return;
    guint block = study_trial(study, count - 1)->block, first = count - 1;
    while (block && first > 0 && study_trial(study, first - 1)->block == block)
        first--;
    StatusClass status = status_classify(study_status(study, count - 1));
    gboolean failed = status == STATUS_FAILED && !policy->survives_failure;
    if (failed || (status == STATUS_OK && block && !policy->ends_whole(policy, study, first)))
        study_add_event(
            study, (Event){EVENT_SET_ASIDE, .block = block, .trial = block ? 0 : count,
                           .reason = failed ? "a trial failed in it" : "the run stopped in it"});
}

void resume_record_stop(Study *study, InFlight last, Policy *policy)
{
    // With its row written, the trial had ended and aba died between two.
    if (last.trial == study->trials->len + 1 && last.arm < study->design->arms->len &&
        last.case_index < study->design->cases->len)
        study_add_event(study, (Event){EVENT_DEATH, .trial = last.trial,
                                       .case_index = (int)last.case_index, .arm = (int)last.arm});
    set_broken_block_aside(study, policy);
}

// Since the arm was last given another chance. Sets `left_behind` when the run has gone on since
// the arm was voided: it cannot catch up with blocks that the others have run without it.
static guint count_deaths(const Study *study, int arm, gboolean *left_behind)
{
    guint deaths = 0;
    gboolean refused = FALSE;
    for (guint i = 0; i < study->events->len; i++) {
        const Event *event = study_event(study, i);
        deaths += event->kind == EVENT_DEATH && event->arm == arm;
        *left_behind |= refused && event->kind == EVENT_GAP;
        if (event->kind == EVENT_REFUSE && event->arm == arm) {
            refused = event->reason != NULL;
            deaths = refused ? deaths : 0;
            *left_behind = FALSE;
        }
    }
    return deaths;
}

void resume_judge_suspects(Study *study, gboolean retry, Progress *progress)
{
    for (int index = 0; index < (int)study->design->arms->len; index++) {
        const Arm *arm = design_arm(study->design, index);
        gboolean left_behind = FALSE;
        guint deaths = count_deaths(study, index, &left_behind);
        if (retry && left_behind)
            progress_say(progress, "the run went on without '%s'; to try it again, start a new one",
                         arm->name);
        if (deaths < DEATHS_OF_A_SUSPECT || left_behind || (arm->refusal && !retry))
            continue;
        g_autofree char *reason = g_strdup_printf("'%s' is suspected of wedging the machine: it "
                                                  "was running at %u crashes, and is not run again",
                                                  arm->name, deaths);
        if (!retry)
            progress_say(progress, "%s", reason);
        study_add_event(study,
                        (Event){EVENT_REFUSE, .arm = index, .reason = retry ? NULL : reason});
    }
}

// Baselines and warm-ups aside, the most trials that an arm has had in one case.
static guint most_blocks(const Study *study)
{
    TrialIndex *counted = trial_index_new(study);
    trial_index_update(counted);
    guint most = 0;
    for (guint c = 0; c < counted->cases; c++)
        for (guint arm = 0; arm < counted->arms; arm++)
            most = MAX(most, trial_index_arm(counted, c, arm)->count);
    trial_index_free(counted);
    return most;
}

static double spent_s(const Study *study)
{
    double sum_s = 0;
    for (guint i = 0; i < study->trials->len; i++)
        sum_s += study_budget_taken_s(study, i);
    return sum_s;
}

gboolean extension_apply(const Extension *extension, Study *study, GError **error)
{
    if (!extension_is_asked(extension))
        return TRUE;
    Design *design = study->design;
    // The same limit again is how a run goes on that was cut off while it was being extended.
    guint most = (guint)extension->max_trials.value, done = most_blocks(study);
    gboolean repeated = most == design->max_blocks && study->info.state != RUN_DONE;
    if (extension->max_trials.given && !repeated && most < MAX(done + 1, design->min_blocks))
        return error_input(error,
                           "--max-trials counts the %u trials that an arm has had already; give "
                           "%u or more",
                           done, MAX(done + 1, design->min_blocks));
    design->planned_blocks = design->planned_blocks ?: design->max_blocks;
    design->precision = optional_or(extension->precision, design->precision);
    design->max_blocks = (guint)optional_or(extension->max_trials, design->max_blocks);
    design->open_ended = !extension->max_trials.given;
    design->time_budget_s = spent_s(study) + optional_or(extension->time_s, NAN);
    return TRUE;
}

void extension_note(const Extension *extension, Study *study)
{
    if (!extension_is_asked(extension))
        return;
    g_autofree char *note =
        g_strdup_printf("The run was extended after trial %u, which its intervals allow for.",
                        study_processes(study));
    study_keep_note(study, note);
}
