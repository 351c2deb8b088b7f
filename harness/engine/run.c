#include "engine/session.h"

#include <math.h>

#include "build/git.h"
#include "build/prerequisites.h"
#include "engine/modes.h"
#include "engine/recorder.h"
#include "engine/resume.h"
#include "live/observe.h"
#include "live/program.h"
#include "meters/meters.h"
#include "model/better.h"
#include "model/design.h"
#include "process/interrupt.h"
#include "profile/profile.h"

typedef struct {
    MachineSession *session;
    const RunRequest *request;
    Machine *machine;
    Study *study;
    Recorder *recorder;
} Run;

static MachineInfo identify(const Machine *machine)
{
    g_autoptr(json_t) object = json_pack("{so}", "machine", machine_describe(machine));
    g_auto(RunInfo) info = {0};
    run_info_from_json(&info, object);
    MachineInfo identity = info.machine;
    info.machine = (MachineInfo){0};
    return identity;
}

static Study *new_study(const RunRequest *request, const Machine *machine)
{
    const Spec *spec = request->spec;
    Study *study = study_new(design_copy(spec->design));
    RunInfo *info = &study->info;
    run_info_begin(info);
    info->seed = request->seed;
    info->machine = identify(machine);
    info->experiment.path = g_strdup(spec->path);
    info->experiment.dir = g_strdup(spec->dir);
    info->experiment.sha256 = g_compute_checksum_for_string(G_CHECKSUM_SHA256, spec->text, -1);
    for (guint i = 0; i < spec->notes->len; i++)
        study_keep_note(study, spec->notes->pdata[i]);
    provenance_record(info, request);
    if (request->started)
        info->started = invocation_copy(request->started);
    info->workflow = g_strdup(request->workflow);
    info->workflow_state = json_incref(request->workflow_state);
    return study;
}

static Study *stored_study(const RunRequest *request, const Machine *machine, Folder *folder,
                           GError **error)
{
    g_auto(MachineInfo) identity = identify(machine);
    g_autoptr(Study) study = folder_read(request->folder, error);
    return study && resume_check(study, request->spec, &identity, error) &&
                   extension_apply(&request->extension, study, error) &&
                   folder_take_over(folder, study, error)
               ? g_steal_pointer(&study)
               : NULL;
}

// Makes the folder or, on a resume, marks the gap in it.
static gboolean begin_record(Run *run, GError **error)
{
    const RunRequest *request = run->request;
    Study *study = run->study;
    if (request->resume) {
        g_autofree char *date = run_date_now();
        study->info.state = RUN_RUNNING;
        extension_note(&request->extension, study);
        study_add_event(study, (Event){EVENT_GAP, .trial = study->trials->len + 1, .date = date});
        return folder_save_info(run->recorder->folder, study, error) &&
               recorder_catch_up(run->recorder, error);
    }
    study->source =
        request->folder ? g_strdup(request->folder) : folder_fresh_path(study->design->name);
    run->recorder->folder = folder_create(study->source, study, request->spec->text, error);
    return run->recorder->folder && recorder_catch_up(run->recorder, error);
}

// Only a setup has `ready`, and what it leaves running is kept.
static gboolean run_hook(Live *live, const char *what, char **argv, const Readiness *ready,
                         GError **error)
{
    if (!argv)
        return TRUE;
    Launch launch = live_launch(live, NULL, argv, 0);
    launch.keep_children = launch.traced = ready != NULL;
    if (!server_start(live->control.supervisor, what, launch, ready, error))
        return FALSE;
    live->setup_keeper = ready ? keeper_latest(live->control.supervisor) : NULL;
    return TRUE;
}

static gboolean run_trials(Run *run, Live *live, GError **error)
{
    const Spec *spec = run->request->spec;
    Recorder *recorder = run->recorder;
    g_auto(ModeStack) modes = {0};
    live_start_clock(live, run->study);
    if (!variants_find_programs(live->variants, TRUE, error) ||
        !redirection_check(live->variants, error) ||
        !output_file_check(run->request, live->variants, error) ||
        !resume_check_files(run->study, run->request->accept_changes, live->variants->items->envp,
                            error))
        return FALSE;
    json_decref(run->study->info.builds);
    run->study->info.builds = builds_number_arms(spec, live->variants);
    if (!modes_wrap(&modes, live, run->study, error) ||
        !spec_settle_directions(spec, run->study->design, run->study->trials->len > 0, error) ||
        !begin_record(run, error))
        return FALSE;
    recorder->progress = progress_begin(run->study, session_options(run->session)->quiet);
    // A display that is redrawn would tangle with what the trials print.
    recorder->progress.on_terminal &= spec->output != OUTPUT_INHERIT;
    recorder->unsettled = spec;
    // What the modes ran to set themselves up is not charged to the time budget.
    live_start_clock(live, run->study);
    Loop loop = {run->study,
                 recorder->policy,
                 modes.executor,
                 &recorder->observer,
                 spec->warmup - MIN(modes.warmups_run, spec->warmup),
                 {machine_control_before_block, machine_control_after_block, &live->control},
                 run->request->deadline_us};
    ProfileRun profile = {live, modes.executor, recorder->policy, run->study,
                          optional_or(run->request->profile_s, NAN)};
    gboolean done = loop_run(&loop, error) && live_observe_rest(live, run->study, error) &&
                    recorder_catch_up(recorder, error);
    observation_finish(live->observation, done);
    return done && (!run->request->profile || profile_run(&profile, error));
}

static gboolean run_between_hooks(Run *run, Live *live, Prerequisites *prerequisites,
                                  GError **error)
{
    const Spec *spec = run->request->spec;
    gboolean done = run_hook(live, "the setup hook", spec->setup, &spec->ready, error) &&
                    prerequisites_begin(prerequisites, error) && run_trials(run, live, error);
    progress_clear(&run->recorder->progress);
    prerequisites_end(prerequisites);
    // The trials are not the worse for a cleanup that fails.
    g_autoptr(GError) untidy = NULL;
    if (!run_hook(live, "the cleanup hook", spec->cleanup, NULL, &untidy))
        progress_say(&run->recorder->progress, "warning: %s", untidy->message);
    return done;
}

// What can be refused without the machine is refused before waiting for it.
static gboolean check_variants(const Spec *spec, Variants *variants, Worktrees *worktrees,
                               GError **error)
{
    for (guint i = 0; i < variants->count; i++) {
        const char *revision = variants->items[i].recipe->git;
        if (revision && !worktrees_resolve(worktrees, revision, error))
            return FALSE;
    }
    return spec->setup || variants_find_programs(variants, FALSE, error);
}

static gboolean run_on_machine(Run *run, GError **error)
{
    const RunRequest *request = run->request;
    g_autoptr(Variants) variants = variants_new(request->spec, run->machine, error);
    g_autoptr(Worktrees) worktrees = worktrees_new(run->study->info.experiment.revisions);
    if (!variants || !check_variants(request->spec, variants, worktrees, error))
        return FALSE;
    g_autoptr(Supervisor) supervisor =
        session_supervise(run->session, run->study->design->name, error);
    if (!supervisor || (request->profile && !profile_check(supervisor, error)))
        return FALSE;
    MachineControl control = {.spec = request->spec,
                              .machine = run->machine,
                              .supervisor = supervisor,
                              .progress = &run->recorder->progress};
    Live live = live_new(control, variants, run->study);
    g_autoptr(Prerequisites) prerequisites = prerequisites_new(&live, run->study);
    g_autoptr(Meters) meters = meters_new(&live, run->machine, run->study, error);
    g_autoptr(Observation) observation = observation_new(&live, run->study);
    live.observation = observation;
    return meters &&
           measurement_begin(supervisor, run->machine, request->spec, run->study, error) &&
           machine_control_begin(&live.control, variants, run->study, error) &&
           prerequisites_check_out(prerequisites, request->worktrees ?: worktrees, error) &&
           run_between_hooks(run, &live, prerequisites, error);
}

static gboolean refuse_hardware(Run *run, GError **error)
{
    g_autofree char *soc = g_ascii_strup(run->study->design->soc, -1);
    RunInfo *info = &run->study->info;
    const char *found = info->machine.soc ? info->machine.soc : info->machine.cpu;
    g_autofree char *reason =
        g_strdup_printf("it needs an %s, and this machine is %s", soc, found ? found : "another");
    info->settings =
        (MachineSettings){.known = TRUE, .summary = g_strdup("not pinned: nothing was run")};
    if (!begin_record(run, error))
        return FALSE;
    study_add_event(run->study, (Event){EVENT_REFUSE, .arm = NONE, .reason = reason});
    return recorder_catch_up(run->recorder, error);
}

static gboolean has_more(const Run *run)
{
    g_autoptr(GArray) slots = g_array_new(FALSE, FALSE, sizeof(Slot));
    Block block = {.slots = slots};
    Policy *policy = run->recorder->policy;
    return !run->study->refusal && policy->next(policy, run->study, &block);
}

static gboolean carry_out(Run *run, GError **error)
{
    const RunRequest *request = run->request;
    const char *soc = run->study->design->soc;
    gboolean right_hardware = !soc || study_ran_on(run->study, soc);
    if (!request->resume)
        return right_hardware ? run_on_machine(run, error) : refuse_hardware(run, error);
    // A disturbance that voided the run may have passed.
    if (right_hardware && run->study->refusal)
        study_add_event(run->study, (Event){EVENT_REFUSE, .arm = NONE});
    Recorder *recorder = run->recorder;
    resume_record_stop(run->study, folder_take_in_flight(recorder->folder), recorder->policy);
    if (!recorder_catch_up(recorder, error))
        return FALSE;
    resume_judge_suspects(run->study, request->retry_suspects, &recorder->progress);
    if (!recorder_catch_up(recorder, error))
        return FALSE;
    if (has_more(run) || (request->profile && !run->study->profiles))
        return run_on_machine(run, error);
    return !extension_is_asked(&request->extension) || run->study->info.state != RUN_DONE ||
           error_input(error,
                       "there is nothing to add to %s: its questions are settled, or the time "
                       "is too short for a block. For narrower intervals, give --precision",
                       request->folder);
}

// Only after the trials, since a unit that they print may settle a direction.
static void note_guesses(Study *study)
{
    for (gboolean higher = FALSE; higher <= TRUE; higher++) {
        g_autofree char *note = better_guess_note(study->design, higher, "give the metric better:");
        if (note)
            study_keep_note(study, note);
    }
}

static gboolean finish_record(Run *run, gboolean done, GError **error)
{
    note_guesses(run->study);
    run->study->info.state = done ? RUN_DONE : interrupt_signal() ? RUN_INTERRUPTED : RUN_FAILED;
    Folder *folder = run->recorder->folder;
    return folder_sync(folder, error) && folder_save_info(folder, run->study, error);
}

gboolean session_run(MachineSession *session, const RunRequest *request, Study **study_out,
                     GError **error)
{
    *study_out = NULL;
    interrupt_watch();
    g_autoptr(Machine) machine = machine_open(session_options(session)->sysfs, error);
    if (!machine ||
        (!request->resume && request->folder && !folder_check_free(request->folder, error)))
        return FALSE;
    // The folder is locked before it is read, so that no other writer adds to it meanwhile.
    g_autoptr(Folder) stored = request->resume ? folder_open(request->folder, error) : NULL;
    if (request->resume && !stored)
        return FALSE;
    g_autoptr(Study) study =
        stored ? stored_study(request, machine, stored, error) : new_study(request, machine);
    if (!study)
        return FALSE;
    g_autoptr(Policy) blocks =
        request->policy ? NULL : modes_policy_new(study->design, study->info.seed, TRUE);
    g_autoptr(Recorder) recorder =
        recorder_new(study, blocks ? blocks : request->policy, session_options(session)->quiet);
    recorder->folder = g_steal_pointer(&stored);

    Run run = {session, request, machine, study, recorder};
    gboolean done = carry_out(&run, error);
    // A resume that was refused leaves the folder saying what it said.
    gboolean refused = !done && error && (*error)->code == ERROR_INPUT;
    if (!recorder->folder || (refused && request->resume))
        return FALSE;
    gboolean finished = finish_record(&run, done, done ? error : NULL);
    *study_out = refused ? NULL : g_steal_pointer(&study);
    return done && finished;
}
