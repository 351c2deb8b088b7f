// A mode is a way to run a block other than one process after another: in turns, or as a suite. It
// wraps the live executor, and has a part in the policy. Modes combine, except as spec/conflicts.c
// says. To add one, write a folder and add a row to the table in modes.c.
#pragma once

#include "live/live.h"

// The policy for a design's modes. Without `may_look` it reads no values, unless a mode needs them.
Policy *modes_policy_new(const Design *design, guint64 seed, gboolean may_look);

// The live executor inside those of the design's modes.
typedef struct {
    Executor *executor;  // the outermost
    GPtrArray *wrappers; // Executor, owned
    guint warmups_run;   // of each arm, while the modes were set up
} ModeStack;

// A mode may run trials here, and complete the study's design, so it comes before the run's folder.
gboolean modes_wrap(ModeStack *stack, Live *live, Study *study, GError **error) MUST_CHECK;
void modes_clear(ModeStack *stack);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ModeStack, modes_clear)
