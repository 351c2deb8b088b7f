// The executor for simultaneous blocks. The supervisor stops and continues their processes, unless
// those take turns by themselves.
#include "turns/turns.h"

#include <math.h>
#include <string.h>

#include "base/rng.h"
#include "live/ork.h"
#include "live/parts.h"
#include "supervisor/basics.h"

// One process of the block in hand.
typedef struct {
    LiveTrial begun;
    Outcome outcome;
} Participant;

typedef struct {
    Executor executor;
    Executor *inner;
    Live *live;
    Participant *next; // whose outcome is handed over next
} TurnsExecutor;

static const char *find_obstacle(const Live *live)
{
    const Variants *variants = live->variants;
    for (guint i = 0; i < variants->count; i++) {
        const Variant *variant = &variants->items[i];
        const Variant *baseline = variant->baseline;
        const char *obstacle = ork_turn_obstacle(variant->recipe->argv, variant->recipe->env);
        if (obstacle)
            return obstacle;
        if (variant->pins_key != baseline->pins_key || !CPU_EQUAL(&variant->cpus, &baseline->cpus))
            return "the arms differ in their CPUs or clocks";
    }
    return live->prerequisites.alternate ? "the arms share one built program or one server" : NULL;
}

// Programs of one thread are all kept on one CPU, since another may not be as fast at that moment.
static gboolean fits_one_cpu(const Live *live, const Block *block)
{
    for (guint i = 0; i < block->slots->len; i++)
        if (!variants_get(live->variants, block->case_index, block_trial(block, i).arm)->serial)
            return FALSE;
    return TRUE;
}

// Each is launched straight after its own hooks, before the next one's can undo their work.
static gboolean enlist(Live *live, Trial trial, gboolean on_one_cpu, Participant *one,
                       GError **error)
{
    if (!live_begin(live, &trial, &one->begun, &one->outcome, error))
        return FALSE;
    if (one->outcome.status)
        return TRUE;
    Launch launch = live_trial_launch(live, &one->begun);
    cpu_set_t home;
    CPU_ZERO(&home);
    CPU_SET(launch.home_cpu, &home);
    launch.cpus = on_one_cpu ? &home : launch.cpus;
    return live_launching(live, &one->begun, &launch, error) &&
           supervisor_enlist(live->control.supervisor, &launch, error);
}

static void read_outcome(Live *live, Participant *one, const Finished *finished)
{
    if (finished->escaped || finished->lost_cpu_time) {
        one->outcome.status =
            g_strdup(finished->escaped ? "a process of another user's could not be stopped"
                                       : "it has the kernel discard its children's CPU time");
        return;
    }
    Measurement measured = measurement_of(finished);
    // The rest of a turn went to the change of turns or to a neighbour, or was a wait, which the
    // check looks for. Threads that work side by side use more CPU time than their turns last.
    measured.wall_s = fmin(finished->wall_s, usage_cpu_s(&finished->usage));
    measured.asleep_s = finished->readout.asleep_s;
    // A screen has no others to wait for, so all of its sleep is seen, and is part of its time.
    if (one->begun.trial.kind == KIND_SCREEN)
        measured.wall_s += measured.asleep_s;
    measured.context_switches = NAN; // nearly all are aba's doing
    Launch launch = live_trial_launch(live, &one->begun);
    outcome_fill(live, &one->begun, &launch, finished, &measured, &one->outcome);
}

static gboolean take_turns(Live *live, const Block *block, Participant *all, GError **error)
{
    enum { TURN_ORDER_KEY = 0x7475726e };
    guint count = block->slots->len;
    g_autofree guint *order = g_new(guint, count);
    for (guint i = 0; i < count; i++)
        order[i] = i;
    // The method's test rests on this draw.
    Rng rng = rng_keyed(live->seed, TURN_ORDER_KEY, block->number);
    rng_shuffle(&rng, order, count);
    gboolean on_one_cpu = fits_one_cpu(live, block);
    for (guint i = 0; i < count; i++)
        if (!enlist(live, block_trial(block, order[i]), on_one_cpu, &all[order[i]], error)) {
            supervisor_dismiss(live->control.supervisor);
            return FALSE;
        }
    g_autofree Finished *finished = g_new(Finished, count);
    live_waiting(live);
    if (!supervisor_take_turns(live->control.supervisor, finished, error))
        return FALSE;
    double start_s = all[order[0]].outcome.start_s;
    for (guint i = 0, launched = 0; i < count; i++) {
        Participant *one = &all[order[i]];
        one->outcome.start_s = start_s;
        if (!one->outcome.status)
            read_outcome(live, one, &finished[launched++]);
    }
    for (guint i = 0; i < count; i++)
        if (!live_conclude(live, &all[i].begun, &all[i].outcome, error))
            return FALSE;
    return TRUE;
}

static gboolean hand_over(Executor *executor, G_GNUC_UNUSED const Trial *trial, Outcome *outcome,
                          G_GNUC_UNUSED GError **error)
{
    TurnsExecutor *self = (TurnsExecutor *)executor;
    Outcome *kept = &self->next++->outcome;
    kept->values = memcpy(outcome->values, kept->values, self->live->metrics->len * sizeof(double));
    *outcome = *kept;
    *kept = (Outcome){0};
    // Taking turns may be the cause of a failure, which plain blocks will show.
    outcome->excused = TRUE;
    return TRUE;
}

static gboolean run_block(Executor *executor, const Block *block, RowSink *sink, GError **error)
{
    TurnsExecutor *self = (TurnsExecutor *)executor;
    if (!block->simultaneous)
        return self->inner->run(self->inner, block, sink, error);
    gsize count = block->slots->len, width = self->live->metrics->len;
    g_autofree Participant *all = self->next = g_new0(Participant, count);
    g_autofree double *values = g_new(double, count *width);
    for (gsize i = 0; i < count * width; i++)
        values[i] = NAN;
    for (gsize i = 0; i < count; i++)
        all[i].outcome.values = values + i * width;
    gboolean ran = take_turns(self->live, block, all, error) &&
                   executor_run_each(executor, hand_over, width, block, sink, error);
    for (gsize i = 0; i < count; i++)
        outcome_clear(&all[i].outcome);
    return ran;
}

static void release(Executor *self)
{
    g_free(self);
}

Executor *turns_executor_new(Executor *inner, Live *live, Study *study, GError **error)
{
    const char *obstacle = find_obstacle(live);
    if (obstacle) {
        const char *key = turns_words[study->design->turns].key;
        error_input(error, "these trials cannot take turns: %s; remove --%s or `%s`", obstacle, key,
                    key);
        return NULL;
    }
    return g_memdup2(&(TurnsExecutor){{run_block, release}, inner, live, NULL},
                     sizeof(TurnsExecutor));
}
