#include "engine/loop.h"

#include <string.h>

// A disturbance that spoils this many blocks in a row is not going to pass.
enum { MOST_DISTURBED_BLOCKS = 5 };

typedef struct {
    RowSink sink;
    const Loop *loop;
    guint8 *warm;    // by case and arm
    gboolean whole;  // no process of the block in hand has had a status
    guint disturbed; // blocks in a row
} State;

static gboolean tell_observer(const Loop *loop, GError **error)
{
    return !loop->observer || loop->observer->grown(loop->observer, error);
}

// Appends `answer` to a comma-separated list, unless it is already there.
static void add_answer(char **list, const char *answer)
{
    enum { LONGEST_LIST = 200 };
    if (!answer || (*list && strlen(*list) > LONGEST_LIST))
        return;
    g_auto(GStrv) listed = g_strsplit(*list ? *list : "", ", ", -1);
    if (g_strv_contains((const char **)listed, answer))
        return;
    g_autofree char *known = *list;
    *list = known ? g_strconcat(known, ", ", answer, NULL) : g_strdup(answer);
}

static void record_backend(Study *study, const Outcome *outcome)
{
    add_answer(&study->info.backend, outcome->backend);
    if (study->info.backend)
        add_answer(&study->info.runtime, outcome->runtime);
    study->info.stand_in |= outcome->stand_in;
    if (!outcome->stand_in || !study->design->soc || study->refusal)
        return;
    g_autofree char *name = g_ascii_strup(study->design->soc, -1);
    g_autofree char *reason =
        g_strdup_printf("it needs an %s, but its trials ran on a host library", name);
    study_add_event(study, (Event){EVENT_REFUSE, .arm = NONE, .reason = reason});
}

static gboolean on_starting(RowSink *sink, const Trial *trial, GError **error)
{
    Observer *observer = ((State *)sink)->loop->observer;
    return !observer || observer->starting(observer, trial, error);
}

static gboolean add_rows(RowSink *sink, Outcome *outcome, const Row *rows, guint count,
                         GError **error)
{
    State *state = (State *)sink;
    const Loop *loop = state->loop;
    for (guint i = 0; i < count; i++)
        study_add(loop->study, rows[i].trial, rows[i].status, rows[i].values);
    record_backend(loop->study, outcome);
    if (outcome->note)
        study_keep_note(loop->study, outcome->note);
    state->whole &= !outcome->status;
    if (!tell_observer(loop, error))
        return FALSE;
    if (status_classify(outcome->status) == STATUS_FAILED && !loop->policy->survives_failure &&
        !outcome->excused)
        return error_run(error, "%s", outcome->detail ?: outcome->status);
    return TRUE;
}

static gboolean execute(State *state, const Block *block, GError **error)
{
    return state->loop->executor->run(state->loop->executor, block, &state->sink, error);
}

// Runs those of the block's arms that have not been warmed up yet.
static gboolean warm_up(State *state, const Block *block, GError **error)
{
    // A process that serves many cases warms them all.
    gsize first =
        block->wanted ? 0 : (gsize)block->case_index * state->loop->study->design->arms->len;
    for (guint i = 0; i < block->slots->len && state->whole; i++) {
        guint arm = block_trial(block, i).arm;
        if (state->warm[first + arm])
            continue;
        state->warm[first + arm] = TRUE;
        g_autoptr(GArray) slots = g_array_new(FALSE, FALSE, sizeof(Slot));
        for (guint n = 0; n < state->loop->warmup; n++)
            slots_add(slots, arm, KIND_WARMUP);
        Block warmups = {.case_index = block->case_index, .slots = slots, .wanted = block->wanted};
        if (slots->len && !execute(state, &warmups, error))
            return FALSE;
    }
    return TRUE;
}

// Stores the machine's readings, and sets the block aside if the machine was disturbed.
static gboolean close_block(State *state, guint number, GError **error)
{
    Study *study = state->loop->study;
    const MachineWatch *watch = &state->loop->watch;
    gboolean whole = state->whole;
    g_autofree char *disturbance = NULL;
    g_autoptr(json_t) readings =
        watch->after_block ? watch->after_block(watch->data, &disturbance) : NULL;
    if (readings)
        study_add_event(study, (Event){EVENT_MACHINE, .block = number, .readings = readings});
    // A block that ended early stays: a wrong result is wrong on a hot machine too.
    state->disturbed = disturbance ? state->disturbed + whole : 0;
    if (disturbance && whole)
        study_add_event(study, (Event){EVENT_SET_ASIDE, .block = number, .reason = disturbance});
    if (state->disturbed >= MOST_DISTURBED_BLOCKS) {
        g_autofree char *reason = g_strdup_printf(
            "the machine was disturbed in %u blocks in a row: %s", state->disturbed, disturbance);
        study_add_event(study, (Event){EVENT_REFUSE, .arm = NONE, .reason = reason});
    }
    return tell_observer(state->loop, error);
}

static gboolean run_block(State *state, const Block *block, GError **error)
{
    const MachineWatch *watch = &state->loop->watch;
    return (!watch->before_block || watch->before_block(watch->data, error)) &&
           execute(state, block, error) && close_block(state, block->number, error);
}

// The number of a block that was set aside is not used again, even if its rows were lost.
static guint last_block(const Study *study)
{
    guint last = 0;
    for (guint i = study->trials->len; i-- > 0 && !last;)
        last = study_trial(study, i)->block;
    for (guint i = 0; i < study->events->len; i++)
        if (study_event(study, i)->kind == EVENT_SET_ASIDE)
            last = MAX(last, study_event(study, i)->block);
    return last;
}

static gboolean is_late(const Loop *loop)
{
    return loop->deadline_us && !loop->policy->must_finish && loop->study->trials->len &&
           g_get_monotonic_time() > loop->deadline_us;
}

gboolean loop_run(const Loop *loop, GError **error)
{
    const Study *study = loop->study;
    const Design *design = study->design;
    g_autofree guint8 *warm = g_new0(guint8, (gsize)design->cases->len * design->arms->len);
    g_autoptr(GArray) slots = g_array_new(FALSE, FALSE, sizeof(Slot));
    State state = {{on_starting, add_rows}, loop, .warm = warm};

    for (guint number = last_block(study); !study->refusal;) {
        Block block = {.slots = g_array_set_size(slots, 0)};
        if (is_late(loop) || !loop->policy->next(loop->policy, study, &block))
            break;
        if (block.event) {
            study_add_event(loop->study, *block.event);
            if (!tell_observer(loop, error))
                return FALSE;
            continue;
        }
        state.whole = TRUE;
        if (!warm_up(&state, &block, error))
            return FALSE;
        if (!state.whole)
            continue;
        block.number = block_trial(&block, 0).kind == KIND_WARMUP ? 0 : ++number;
        if (!(block.number ? run_block : execute)(&state, &block, error))
            return FALSE;
    }
    return TRUE;
}
