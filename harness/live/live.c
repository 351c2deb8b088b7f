#include "live/live.h"

#include <math.h>

#include "live/observe.h"
#include "live/program.h"
#include "live/revision.h"
#include "process/interrupt.h"
#include "process/load.h"
#include "supervisor/basics.h"

static const double SOLO_S = 0.2;
// Of the CPU time of a process that counts as having one thread, this share is its main thread's.
static const double MAIN_THREAD_SHARE = 0.995;

Launch live_launch(const Live *live, const Variant *variant, char **argv, guint block)
{
    const Spec *spec = live->control.spec;
    return (Launch){
        .argv = argv,
        .envp = environments_padded(live->variants->environments,
                                    variant ? variant->envp : live->variants->hook_envp,
                                    supervisor_marker(live->control.supervisor), live->seed, block),
        .directory = variant ? variant->directory : NULL,
        .home_cpu = -1,
        .as_root = spec->as_root,
        .timeout_s = spec->timeout_s,
        .grace_s = spec->grace_s,
    };
}

// How to run a trial's own command, one of its hooks, or its load. Each gets the trial's ABA_SEED.
static Launch placed_launch(const Live *live, const LiveTrial *begun, const char *program,
                            char **argv)
{
    environments_draw_seed(live->variants->environments, live->seed, begun->number);
    Launch launch = live_launch(live, begun->variant, argv, begun->trial.block);
    launch.program = program;
    launch.cpus = &begun->variant->cpus;
    launch.home_cpu = begun->variant->home_cpu;
    return launch;
}

// Runs something untimed, whose failure is the trial's, with a status that starts with `kind`.
static gboolean run_untimed(Live *live, const LiveTrial *begun, const char *kind, const char *what,
                            const Launch *launch, Outcome *outcome, GError **error)
{
    Finished finished;
    if (!supervisor_run(live->control.supervisor, launch, &finished, error))
        return FALSE;
    outcome->status = program_status(&finished);
    if (outcome->status) {
        outcome_fail(live, begun->variant, what, launch, &finished, outcome);
        outcome_set_status(outcome, kind, g_steal_pointer(&outcome->status));
    }
    return TRUE;
}

static gboolean prepare(Live *live, const LiveTrial *begun, Outcome *outcome, GError **error)
{
    const Variant *variant = begun->variant;
    Launch launch = placed_launch(live, begun, variant->prepare_program, variant->recipe->prepare);
    launch.keep_children = variant->recipe->conclude != NULL;
    launch.traced = launch.keep_children && begun->traced;
    return run_untimed(live, begun, "prepare", "the prepare hook", &launch, outcome, error);
}

gboolean live_conclude(Live *live, const LiveTrial *begun, Outcome *outcome, GError **error)
{
    if (!begun->concludes)
        return TRUE;
    const Variant *variant = begun->variant;
    Launch launch =
        placed_launch(live, begun, variant->conclude_program, variant->recipe->conclude);
    // The hook runs after a trial that failed too, whose own status then stands.
    g_auto(Outcome) ignored = {0};
    return run_untimed(live, begun, "conclude", "the conclude hook", &launch,
                       outcome->status ? &ignored : outcome, error) &&
           (!begun->keeper || keeper_end(live->control.supervisor, begun->keeper, error));
}

static gboolean guard(Live *live, const LiveTrial *begun, Outcome *outcome, GError **error)
{
    Launch launch = placed_launch(live, begun, begun->variant->guard[0], begun->variant->guard);
    launch.as_root = TRUE;
    return run_untimed(live, begun, "guard", "the check before a trial", &launch, outcome, error);
}

static Load *start_load(Live *live, const LiveTrial *begun, GError **error)
{
    const Variant *variant = begun->variant;
    Launch launch = placed_launch(live, begun, variant->load_program, variant->recipe->load.argv);
    launch.cpus = &variant->load_cpus;
    return load_start(live->control.supervisor, &variant->recipe->load, launch, error);
}

// Measures the load alone, once in each block.
static gboolean run_solo(Live *live, const LiveTrial *begun, Outcome *outcome, GError **error)
{
    Variant *variant = begun->variant;
    if (variant->solo_block == begun->trial.block + 1)
        return TRUE;
    Load *load = start_load(live, begun, error);
    if (!load)
        return FALSE;
    gboolean slept = interrupt_sleep(SOLO_S, error);
    char *shortfall = NULL;
    gboolean stopped = load_stop(load, &variant->solo_rate, &shortfall, slept ? error : NULL);
    double least = variant->recipe->load.min_rate;
    if (!shortfall && variant->solo_rate < least)
        shortfall = g_strdup_printf("alone it reached %.3g, short of its min_rate of %.3g",
                                    variant->solo_rate, least);
    outcome_set_status(outcome, "load", shortfall);
    variant->solo_block = begun->trial.block + 1;
    return slept && stopped;
}

static double elapsed_s(const Live *live)
{
    return (double)(g_get_monotonic_time() - live->origin_us) / 1e6;
}

Launch live_trial_launch(const Live *live, const LiveTrial *begun)
{
    Launch launch =
        placed_launch(live, begun, begun->variant->program, begun->variant->recipe->argv);
    launch.metered = TRUE;
    redirection_apply(live, begun, &launch);
    return launch;
}

gboolean live_launching(Live *live, const LiveTrial *begun, Launch *launch, GError **error)
{
    for (Attendant *each = live->attendants; each; each = each->next)
        if (each->launching && !each->launching(each, begun, launch, error))
            return FALSE;
    return redirection_keep_users_file(live, launch, error);
}

void live_waiting(Live *live)
{
    for (Attendant *each = live->attendants; each; each = each->next)
        if (each->waiting)
            each->waiting(each);
}

static gboolean measure(Live *live, const LiveTrial *begun, Outcome *outcome, GError **error)
{
    Variant *variant = begun->variant;
    Load *load = NULL;
    if (variant->recipe->load.kind != LOAD_NONE && !(load = start_load(live, begun, error)))
        return FALSE;
    outcome->start_s = elapsed_s(live);
    Finished finished;
    Launch timed = live_trial_launch(live, begun);
    gboolean ran = live_launching(live, begun, &timed, error);
    if (ran)
        live_waiting(live);
    ran = ran && supervisor_run(live->control.supervisor, &timed, &finished, error);
    double rate = NAN;
    g_autofree char *shortfall = NULL;
    if ((load && !load_stop(load, &rate, &shortfall, ran ? error : NULL)) || !ran)
        return FALSE;

    Measurement measured = measurement_of(&finished);
    if (load) {
        measured.load_rate = rate;
        measured.load_solo = variant->solo_rate;
        measured.load_share = variant->solo_rate > 0 ? 100 * rate / variant->solo_rate : NAN;
    }
    variant->serial =
        finished.readout.thread_cpu_s >= MAIN_THREAD_SHARE * usage_cpu_s(&finished.usage);
    outcome_fill(live, begun, &timed, &finished, &measured, outcome);
    outcome_set_status(outcome, "load", g_steal_pointer(&shortfall));
    return TRUE;
}

gboolean live_begin(Live *live, const Trial *trial, LiveTrial *begun, Outcome *outcome,
                    GError **error)
{
    Variant *variant = variants_get(live->variants, trial->case_index, trial->arm);
    const Recipe *recipe = variant->recipe;
    *begun = (LiveTrial){*trial, variant, ++live->trials_begun,
                         .traced = observation_begin_trial(live->observation, trial, variant)};
    environments_draw_seed(live->variants->environments, live->seed, begun->number);
    if (!live->prerequisites.ready(live->prerequisites.data, variant, &outcome->status, error))
        return FALSE;
    outcome->start_s = elapsed_s(live);
    if (!machine_control_before_trial(&live->control, variant, error))
        return FALSE;
    if (recipe->load.kind != LOAD_NONE && !run_solo(live, begun, outcome, error))
        return FALSE;
    if (!outcome->status && recipe->prepare && !prepare(live, begun, outcome, error))
        return FALSE;
    begun->concludes = !outcome->status && recipe->conclude;
    if (begun->concludes && recipe->prepare)
        begun->keeper = keeper_latest(live->control.supervisor);
    return outcome->status || !variant->guard || guard(live, begun, outcome, error);
}

static gboolean attempt(Live *live, const Trial *trial, Attempt kind, Outcome *outcome,
                        GError **error)
{
    for (guint m = 0; m < live->metrics->len; m++)
        outcome->values[m] = NAN;
    live->trials_begun -= kind != ATTEMPT_FIRST; // so that it keeps its seed
    live->attempt = kind;
    LiveTrial begun;
    gboolean ran = live_begin(live, trial, &begun, outcome, error) &&
                   (outcome->status || measure(live, &begun, outcome, error)) &&
                   live_conclude(live, &begun, outcome, error) &&
                   observation_check_resume(live->observation, error);
    live->attempt = ATTEMPT_FIRST;
    return ran;
}

static gboolean trace_again(Live *live, const Trial *trial, GError **error)
{
    if (!revision_needs_second_trace(live->variants,
                                     variants_get(live->variants, trial->case_index, trial->arm)))
        return TRUE;
    g_autofree double *values = g_new(double, live->metrics->len);
    g_auto(Outcome) unused = {.values = values};
    return attempt(live, trial, ATTEMPT_SECOND_TRACE, &unused, error);
}

// A traced trial that fails is run again untraced. If it then passes, a third attempt is traced
// again, and tracing is blamed only if that fails too.
static gboolean run_trial(Executor *self, const Trial *trial, Outcome *outcome, GError **error)
{
    Live *live = (Live *)self;
    if (!attempt(live, trial, ATTEMPT_FIRST, outcome, error))
        return FALSE;
    gboolean untraced = observation_wants_untraced(live->observation, outcome->status);
    if (!outcome->status && !trace_again(live, trial, error))
        return FALSE;
    if (!untraced)
        return TRUE;
    g_autofree double *values = g_new(double, live->metrics->len);
    g_auto(Outcome) first = *outcome;
    g_auto(Outcome) third = {.values = values};
    *outcome = (Outcome){.values = first.values, .note = g_steal_pointer(&first.note)};
    if (!attempt(live, trial, first.status ? ATTEMPT_UNTRACED : ATTEMPT_TIMING, outcome, error))
        return FALSE;
    if (!first.status || outcome->status)
        return TRUE;
    if (!attempt(live, trial, ATTEMPT_CONFIRMING, &third, error))
        return FALSE;
    if (!third.status) {
        outcome->status = g_steal_pointer(&first.status);
        outcome->detail = g_steal_pointer(&first.detail);
    }
    return TRUE;
}

static gboolean run_closing_trials(Live *live, Study *study, GError **error)
{
    g_autofree double *values = g_new(double, live->metrics->len);
    const Variants *variants = live->variants;
    for (guint i = 0; i < variants->count && !study->refusal; i++) {
        const Variant *variant = &variants->items[i];
        Trial trial = {.case_index = variant->case_index, .arm = variant->arm, .kind = KIND_WARMUP};
        g_auto(Outcome) unused = {.values = values};
        if (closing_is_needed(live->control.spec, study, variant) &&
            !attempt(live, &trial, ATTEMPT_CLOSING, &unused, error))
            return FALSE;
    }
    for (guint i = 0; i < variants->count && !study->refusal; i++)
        closing_compare(live->control.spec, study, &variants->items[i]);
    return TRUE;
}

gboolean live_observe_rest(Live *live, Study *study, GError **error)
{
    if (!live->awaits_results && !run_closing_trials(live, study, error))
        return FALSE;
    g_autofree double *values = g_new(double, live->metrics->len);
    for (guint i = 0; i < live->variants->count && !study->refusal; i++) {
        const Variant *variant = &live->variants->items[i];
        Trial trial = {.case_index = variant->case_index, .arm = variant->arm, .kind = KIND_WARMUP};
        if (!observation_is_owed(live->observation, variant))
            continue;
        g_auto(Outcome) outcome = {.values = values};
        if (!run_trial(&live->executor, &trial, &outcome, error))
            return FALSE;
        if (!outcome.status)
            continue;
        g_autofree char *reason = status_classify(outcome.status) == STATUS_VOID
                                      ? g_strdup(outcome.status + strlen(STATUS_PREFIX_VOID))
                                      : g_strdup_printf("an untimed trial of '%s' failed: %s",
                                                        variant->name, outcome.status);
        study_add_event(study, (Event){EVENT_REFUSE, .arm = (int)trial.arm, .reason = reason});
    }
    return TRUE;
}

static gboolean run_block(Executor *self, const Block *block, RowSink *sink, GError **error)
{
    return executor_run_each(self, run_trial, ((Live *)self)->metrics->len, block, sink, error);
}

Live live_new(MachineControl control, Variants *variants, const Study *study)
{
    GPtrArray *metrics = study->design->metrics;
    return (Live){{.run = run_block},
                  control,
                  variants,
                  .metrics = metrics,
                  .reads_stdout = study->info.backend ||
                                  redirection_reads_stdout(control.spec, variants, metrics),
                  .seed = study->info.seed};
}

void live_start_clock(Live *live, const Study *study)
{
    guint count = live->trials_begun = study->trials->len;
    double spent_s = count ? study_trial(study, count - 1)->start_s : 0;
    int wall = design_find(study->design->metrics, "wall_s");
    if (count && wall != NONE)
        spent_s += fmax(study_value(study, count - 1, wall), 0);
    live->origin_us = g_get_monotonic_time() - (gint64)(fmax(spent_s, 0) * 1e6);
}
