// Runs pairs of commits on the machine, in worktrees that last from one run to the next.
#pragma once

#include "build/git.h"
#include "workflow/bisect/bisection.h"
#include "workflow/workflow.h"

typedef struct {
    const Request *request; // these three are borrowed
    const Spec *spec;
    MachineSession *session;
    guint arm;
    gint64 deadline_us; // on the monotonic clock
    Bisection *bisection;
    Study *ends; // once they have a folder; the workflow's result owns it
    Worktrees *worktrees;
    GHashTable *built; // the hashes of the commits that have a worktree
} PairRunner;

PairRunner pair_runner_new(const Request *request, const Spec *spec, MachineSession *session);
void pair_runner_clear(PairRunner *runner);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PairRunner, pair_runner_clear)

// Runs or resumes the bisection's first run, whose study joins `result`. `more_trials` extends it.
gboolean pair_runner_ends(PairRunner *runner, OptionalNumber more_trials, WorkflowResult *result,
                          GError **error) MUST_CHECK;

// Runs or resumes its last run, and adds the result to the chain. If one of the two commits is at
// fault, that is marked and the run is dropped, which is no error.
gboolean pair_runner_last(PairRunner *runner, GError **error) MUST_CHECK;

static inline gboolean pair_runner_has_time(const PairRunner *runner)
{
    return g_get_monotonic_time() < runner->deadline_us;
}
