#include "calls/calls.h"

#include <errno.h>
#include <math.h>
#include <sys/socket.h>

#include "base/install.h"
#include "calls/parts.h"
#include "live/parts.h"
#include "model/names.h"

// One case and arm. Its first process tries out its loops, and so fills this in.
typedef struct {
    char *loop;    // NULL until then
    guint64 calls; // in a turn
} LoopTarget;

typedef struct {
    Executor executor;
    Attendant attendant;
    RowSink sink; // gives the inner executor's rows their case
    Executor *inner;
    Live *live;
    Study *study;
    gboolean loops_are_cases; // so that the experiment, and the inner executor, have only case 0
    LoopTarget *targets;      // by case and arm; NULL while the cases are not known
    LoopPace *paces;          // by case
    GPtrArray *surveyed;      // char *: by arm, the status of the process that listed the loops
    double tryout_s;          // see Looper
    guint8 *waits;            // by case: some process has waited for something in its loop

    // The block in hand.
    const Block *block;
    RowSink *outer;
    TurnPlan plan;
    GPtrArray *loopers, *environments; // of the processes that are alive together
    guint finished;                    // how many of those have been read
    GThread *conductor;
    int home_cpu;
    double turns_s, baseline_call_s; // its time in turns, and its last baseline's result
    gboolean broken;
    char *whereabouts; // of a process that failed
} Calls;

#define CALLS_OF(pointer, member) ((Calls *)((char *)(pointer)-offsetof(Calls, member)))

static LoopTarget *target_of(const Calls *self, guint case_index, guint arm)
{
    return self->targets ? &self->targets[(gsize)case_index * self->live->variants->arms + arm]
                         : NULL;
}

static void *conduct(void *data)
{
    Calls *self = data;
    // On the programs' own CPU, a change of turns need not wake another.
    cpu_set_t home;
    CPU_ZERO(&home);
    CPU_SET(self->home_cpu, &home);
    sched_setaffinity(0, sizeof home, &home);
    loopers_conduct(self->loopers, self->plan);
    return NULL;
}

static void start_conducting(Attendant *attendant)
{
    Calls *self = CALLS_OF(attendant, attendant);
    if (self->loopers->len > self->finished)
        self->conductor = g_thread_new("conductor", conduct, self);
}

// The processes have ended, but something that they left behind may still hold a socket.
static void stop_conducting(Calls *self)
{
    for (guint i = 0; self->conductor && i < self->loopers->len; i++)
        shutdown(((Looper *)self->loopers->pdata[i])->socket, SHUT_RDWR);
    g_clear_pointer(&self->conductor, g_thread_join);
}

static void forget_loopers(Calls *self)
{
    stop_conducting(self);
    g_ptr_array_set_size(self->loopers, 0);
    g_ptr_array_set_size(self->environments, 0);
    self->finished = 0;
}

// Python finds the module there even in a virtual environment.
static char **loop_environment(char **envp)
{
    g_autofree char *folder = install_data("harness/calls/client");
    const char *path = g_environ_getenv(envp, "PYTHONPATH");
    g_autofree char *longer = path && *path ? g_strjoin(":", path, folder, NULL) : g_strdup(folder);
    return g_environ_setenv(g_environ_setenv(g_strdupv(envp), "PYTHONPATH", longer, TRUE),
                            "ABA_LOOP", G_STRINGIFY(TALK_DESCRIPTOR), TRUE);
}

static gboolean launching(Attendant *attendant, const LiveTrial *trial, Launch *launch,
                          GError **error)
{
    Calls *self = CALLS_OF(attendant, attendant);
    if (self->finished)
        forget_loopers(self);
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, launch->talk) < 0)
        return error_run(error, "cannot make a socket for the loop: %s", g_strerror(errno));
    const LoopTarget *target =
        target_of(self, self->block->case_index, trial->trial.arm) ?: &(LoopTarget){0};
    g_ptr_array_add(self->loopers,
                    looper_new(launch->talk[0], target->loop, target->calls * self->plan.stretch,
                               trial->traced ? 0 : self->tryout_s));
    g_ptr_array_add(self->environments, launch->envp = loop_environment(launch->envp));
    self->home_cpu = launch->home_cpu;
    return TRUE;
}

// Learns how to run a case and arm from the loop as it was tried out. Returns a status, or NULL.
static char *adopt_loop(Calls *self, guint case_index, guint arm, const LoopRecord *loop,
                        double *call_s)
{
    gboolean discount = !loop_summarise(loop, FALSE).waits;
    LoopSummary seen = loop_summarise(loop, discount);
    LoopTarget *target = target_of(self, case_index, arm);
    *target = (LoopTarget){g_strdup(loop->name), pace_calls(seen.fastest_s)};
    // Arms of like speed make the very same calls, in case a call's cost depends on its number.
    guint64 baseline =
        target_of(self, case_index, self->live->variants->items[arm].baseline->arm)->calls;
    if (baseline <= 4 * target->calls && target->calls <= 4 * baseline)
        target->calls = baseline;
    LoopPace *pace = &self->paces[case_index];
    pace->turn_s = fmax(pace->turn_s, seen.call_s * (double)target->calls);
    pace->slows_later |= loop_slows_later(loop, discount);
    pace->within += seen.variance;
    pace->within_count++;
    self->waits[case_index] |= seen.waits;
    *call_s = seen.call_s;
    if (seen.fastest_s > loop->empty_s + fmax(loop->empty_s / 4, 0.5e-9))
        return NULL;
    return g_strdup_printf(
        "require: the loop does some work, but a call takes %.1f ns, as an empty "
        "one does; the compiler may have removed it, which aba_keep() prevents",
        seen.fastest_s * 1e9);
}

static char *time_loop(Calls *self, const LiveTrial *trial, const LoopRecord *loop, double *call_s)
{
    guint case_index = self->block->case_index;
    LoopSummary whole = loop_summarise(loop, FALSE);
    self->waits[case_index] |= whole.waits;
    // What interrupts a program that waits or has helpers may be its own doing.
    LoopSummary seen = loop_summarise(loop, trial->variant->serial && !self->waits[case_index]);
    LoopPace *pace = &self->paces[case_index];
    pace->within += seen.variance * self->plan.stretch;
    pace->within_count++;
    self->turns_s += whole.call_s * g_array_index(loop->turns, TurnTime, 0).calls *
                     (self->plan.warmups + self->plan.timed);
    if (trial->variant->baseline == trial->variant) {
        if (self->baseline_call_s > 0 && seen.call_s > 0) {
            pace->between += pow(log(seen.call_s / self->baseline_call_s), 2) / 2 -
                             seen.variance / loop->turns->len;
            pace->between_count++;
        }
        self->baseline_call_s = seen.call_s;
    }
    // Plain trials keep every turn as it was, so that they check that too.
    *call_s = self->block->simultaneous ? seen.call_s : whole.call_s;
    return NULL;
}

static char *find_fault(const Looper *looper)
{
    if (looper->fault)
        return g_strdup(looper->fault);
    if (looper->inside)
        return g_strdup("it left its loop early; a loop must run until aba ends it");
    if (!looper->loops->len)
        return g_strdup("it never reached a loop; --loop needs `while (aba_loop())` from aba.h, "
                        "or `for _ in aba.loop()`");
    if (looper->wanted && !looper_find(looper, looper->wanted))
        return g_strdup_printf("require: it has a loop called '%s', but it has none",
                               looper->wanted);
    return NULL;
}

static char *finished(Attendant *attendant, const LiveTrial *trial, const Finished *process,
                      Measurement *measured)
{
    Calls *self = CALLS_OF(attendant, attendant);
    stop_conducting(self);
    // Processes are read in the order of their launch.
    const Looper *looper = self->loopers->pdata[self->finished++];
    if (!self->whereabouts && looper->inside)
        self->whereabouts = g_strdup("inside its timed loop");
    else if (!self->whereabouts && !looper->loops->len)
        self->whereabouts = g_strdup("before it had reached a timed loop");
    measured->span = looper->span;
    char *fault = find_fault(looper);
    if (fault || !self->targets || process->trace)
        return fault;
    if (looper->wanted)
        return time_loop(self, trial, looper_find(looper, looper->wanted), &measured->call_s);
    if (looper->loops->len > 1)
        return g_strdup("it has several loops, which would be cases, and the experiment has cases "
                        "or a search of its own; have the command enter only one");
    return adopt_loop(self, self->block->case_index, trial->trial.arm, looper->loops->pdata[0],
                      &measured->call_s);
}

static gboolean on_starting(RowSink *sink, const Trial *trial, GError **error)
{
    Calls *self = CALLS_OF(sink, sink);
    Trial own = *trial;
    own.case_index = self->block->case_index;
    return !self->outer || self->outer->starting(self->outer, &own, error);
}

static gboolean pass_row(RowSink *sink, Outcome *outcome, const Row *rows, guint count,
                         GError **error)
{
    Calls *self = CALLS_OF(sink, sink);
    self->broken |= outcome->status != NULL;
    if (outcome->detail && self->whereabouts && !g_str_has_prefix(outcome->status, "it ")) {
        g_autofree char *detail = outcome->detail;
        outcome->detail = g_strdup_printf("%s\n  it ended %s", detail, self->whereabouts);
    }
    Row row = rows[0];
    row.trial.case_index = self->block->case_index;
    if (self->outer)
        return self->outer->add(self->outer, outcome, &row, count, error);
    if (status_classify(outcome->status) == STATUS_FAILED)
        return error_run(error, "%s", outcome->detail ?: outcome->status);
    if (outcome->note)
        study_keep_note(self->study, outcome->note);
    g_ptr_array_add(self->surveyed, g_strdup(outcome->status));
    return TRUE;
}

static gboolean run_processes(Calls *self, const Block *block, GError **error)
{
    forget_loopers(self);
    g_clear_pointer(&self->whereabouts, g_free);
    self->block = block;
    self->turns_s = self->baseline_call_s = 0;
    Block inner = *block;
    inner.case_index = self->loops_are_cases ? 0 : block->case_index;
    gboolean ran = self->inner->run(self->inner, &inner, &self->sink, error);
    stop_conducting(self);
    return ran;
}

static gboolean try_out(Calls *self, guint case_index, guint arm, GError **error)
{
    g_autoptr(GArray) slots = g_array_new(FALSE, FALSE, sizeof(Slot));
    slots_add(slots, arm, KIND_WARMUP);
    return run_processes(self, &(Block){.case_index = case_index, .slots = slots}, error);
}

static gboolean run_block(Executor *executor, const Block *block, RowSink *outer, GError **error)
{
    enum { PLAN_KEY = 0x6c6f6f70 };
    Calls *self = (Calls *)executor;
    self->outer = outer;
    self->broken = FALSE;
    for (guint i = 0; i < block->slots->len && !self->broken; i++) {
        guint arm = block_trial(block, i).arm;
        if (!target_of(self, block->case_index, arm)->loop &&
            !try_out(self, block->case_index, arm, error))
            return FALSE;
    }
    if (self->broken)
        return TRUE;
    LoopPace *pace = &self->paces[block->case_index];
    self->plan = pace_plan(pace, self->study->design->margin,
                           rng_keyed(self->live->seed, PLAN_KEY, self->live->trials_begun));
    gint64 began_us = g_get_monotonic_time();
    if (!run_processes(self, block, error))
        return FALSE;
    double start_s = fmax((double)(g_get_monotonic_time() - began_us) / 1e6 - self->turns_s, 0) /
                     block->slots->len;
    pace->start_s = pace->blocks++ ? fmin(pace->start_s, start_s) : start_s;
    return TRUE;
}

static void make_tables(Calls *self)
{
    gsize cases = self->study->design->cases->len;
    self->targets = g_new0(LoopTarget, cases * self->live->variants->arms);
    self->paces = g_new0(LoopPace, cases);
    self->waits = g_new0(guint8, cases);
}

static gboolean refuse_name(const char *name, const Names *loops, GError **error)
{
    g_autofree char *known = names_quote(loops->list);
    return error_input(error, "the baseline has no loop '%s'; it has %s", name, known);
}

// The baseline's loops become the cases, or those of them that were asked for.
static gboolean list_cases(Design *design, const Spec *spec, const Looper *baseline, GError **error)
{
    g_autoptr(Names) loops = names_new();
    for (guint i = 0; i < baseline->loops->len; i++)
        names_add(loops, ((const LoopRecord *)baseline->loops->pdata[i])->name);
    g_ptr_array_set_size(design->cases, 0);
    for (guint i = 0; i < names_count(loops); i++)
        if (!spec->benchmarks ||
            g_strv_contains((const char **)spec->benchmarks, names_at(loops, i)))
            design_add_case(design, names_at(loops, i));
    for (char **name = spec->benchmarks; name && *name; name++)
        if (names_find(loops, *name) == NONE)
            return refuse_name(*name, loops, error);
    const char *missing = design_place_claims(design, spec->design);
    return !missing || refuse_name(missing, loops, error);
}

// Runs each arm once, and gives a study without trials a warm-up of every case from that.
static gboolean survey(Calls *self, GError **error)
{
    Study *study = self->study;
    Design *design = study->design;
    const Spec *spec = self->live->control.spec;
    g_autoptr(GPtrArray) by_arm = g_ptr_array_new_with_free_func((GDestroyNotify)looper_free);
    g_autoptr(GPtrArray) statuses = self->surveyed = g_ptr_array_new_with_free_func(g_free);
    gboolean named = spec->benchmarks != NULL, fresh = study->trials->len == 0;
    for (guint i = 0; i < spec->design->claims->len; i++)
        named |= ((const Claim *)spec->design->claims->pdata[i])->case_name != NULL;
    for (guint arm = 0; arm < design->arms->len; arm++) {
        if (!try_out(self, 0, arm, error))
            return FALSE;
        // A hook or a build may have given it a status before it could start.
        if (!self->loopers->len)
            return error_run(error, "'%s' could not be run: %s", design_arm(design, arm)->name,
                             (char *)statuses->pdata[arm]);
        Looper *looper = g_ptr_array_steal_index(self->loopers, 0);
        g_ptr_array_add(by_arm, looper);
        named |= looper->loops->len > 1;
    }
    // A study that has a folder is being resumed, and keeps its cases.
    if (named && !study->source && !list_cases(design, spec, by_arm->pdata[0], error))
        return FALSE;
    make_tables(self);
    g_autofree double *values = g_new(double, design->metrics->len);
    for (guint m = 0; m < design->metrics->len; m++)
        values[m] = NAN;
    double *call_s = &values[design_find(design->metrics, "call_s")];
    for (guint i = 0; i < design->cases->len * by_arm->len; i++) {
        Trial trial = {.case_index = i / by_arm->len, .arm = i % by_arm->len, .kind = KIND_WARMUP};
        const Looper *looper = by_arm->pdata[trial.arm];
        const char *name = design_case(design, trial.case_index)->name;
        const LoopRecord *loop =
            named || !looper->loops->len ? looper_find(looper, name) : looper->loops->pdata[0];
        *call_s = NAN;
        g_autofree char *status =
            loop ? adopt_loop(self, trial.case_index, trial.arm, loop, call_s)
                 : g_strdup_printf("require: it has a loop called '%s', but it has none", name);
        if (fresh)
            study_add(study, trial, statuses->pdata[trial.arm] ?: status, values);
    }
    return TRUE;
}

static void release(Executor *executor)
{
    Calls *self = (Calls *)executor;
    forget_loopers(self);
    self->live->attendants = self->attendant.next;
    for (gsize i = 0;
         self->targets && i < self->study->design->cases->len * self->live->variants->arms; i++)
        g_free(self->targets[i].loop);
    g_free(self->targets);
    g_free(self->paces);
    g_free(self->waits);
    g_free(self->whereabouts);
    g_ptr_array_unref(self->loopers);
    g_ptr_array_unref(self->environments);
    g_free(self);
}

// Only a run that wants the soonest verdict, and guards against no slowdown, is spared a long
// tryout.
static gboolean is_thorough(const Spec *spec, const Design *design)
{
    gboolean thorough = spec->tuning || !isinf(design->precision);
    for (guint i = 0; i < design->claims->len; i++)
        thorough |= claim_can_be_overturned(design->claims->pdata[i]);
    return thorough;
}

Executor *calls_executor_new(Executor *inner, Live *live, Study *study, GError **error)
{
    Calls *self = g_new(Calls, 1);
    *self = (Calls){{run_block, release},
                    {launching, start_conducting, finished, live->attendants},
                    {on_starting, pass_row},
                    inner,
                    live,
                    study,
                    .loops_are_cases = live->control.spec->cases_unknown,
                    .tryout_s = is_thorough(live->control.spec, study->design) ? LONG_LOOP_S : 0,
                    .loopers = g_ptr_array_new_with_free_func((GDestroyNotify)looper_free),
                    .environments = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev)};
    live->times_warmups = live->awaits_results = TRUE;
    live->attendants = &self->attendant;
    if (!self->loops_are_cases) {
        make_tables(self);
    } else if (!survey(self, error)) {
        release(&self->executor);
        return NULL;
    }
    return &self->executor;
}
