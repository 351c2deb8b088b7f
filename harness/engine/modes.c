#include "engine/modes.h"

#include "calls/calls.h"
#include "schedule/aba_policy.h"
#include "suite/suite.h"
#include "turns/turns.h"

typedef struct {
    gboolean (*applies)(const Spec *spec);
    Executor *(*wrap)(Executor *inner, Live *live, Study *study, GError **error);
    guint warmups;      // that `wrap` gives each arm
    PolicyMaker blocks; // replaces the usual choice of blocks; or NULL
    Policy *(*check)(PolicyMaker blocks, guint64 seed); // adds blocks of its own to those; or NULL
} Mode;

static gboolean takes_turns(const Spec *spec)
{
    return spec->design->turns != TURNS_NONE;
}

static gboolean has_timed_loop(const Spec *spec)
{
    return spec->loop;
}

static gboolean is_suite(const Spec *spec)
{
    return spec->design->suite;
}

// Each wraps those before it.
static const Mode modes[] = {
    {takes_turns, turns_executor_new, .check = turns_policy_new},
    {has_timed_loop, calls_executor_new, .warmups = 1},
    {is_suite, suite_executor_new, .warmups = 1, .blocks = suite_policy_make},
};

Policy *modes_policy_new(const Design *design, guint64 seed, gboolean may_look)
{
    Mode all = {.blocks = aba_policy_make};
    for (const Mode *mode = modes; mode < modes + G_N_ELEMENTS(modes); mode++) {
        // Only what a stored design records may decide its schedule.
        if (!mode->applies(&(Spec){.design = (Design *)design}))
            continue;
        all.blocks = mode->blocks ?: all.blocks;
        all.check = mode->check ?: all.check;
    }
    return all.check ? all.check(all.blocks, seed) : all.blocks(seed, may_look);
}

gboolean modes_wrap(ModeStack *stack, Live *live, Study *study, GError **error)
{
    *stack = (ModeStack){&live->executor, g_ptr_array_new(), 0};
    live->examine = suite_warning;
    for (const Mode *mode = modes; mode < modes + G_N_ELEMENTS(modes); mode++) {
        if (!mode->applies(live->control.spec))
            continue;
        stack->executor = mode->wrap(stack->executor, live, study, error);
        if (!stack->executor)
            return FALSE;
        g_ptr_array_add(stack->wrappers, stack->executor);
        stack->warmups_run += mode->warmups;
    }
    return TRUE;
}

void modes_clear(ModeStack *stack)
{
    for (guint i = stack->wrappers ? stack->wrappers->len : 0; i-- > 0;) {
        Executor *wrapper = stack->wrappers->pdata[i];
        wrapper->free(wrapper);
    }
    g_clear_pointer(&stack->wrappers, g_ptr_array_unref);
}
