// What the files of aba bisect share.
#pragma once

#include "build/git.h"
#include "schedule/policy.h"
#include "search/bisect.h"
#include "workflow/workflow.h"

// policy.c. It borrows its arguments.
Policy *pair_policy_new(const Design *design, const LineEvidence *evidence, Pair pair,
                        BisectTarget target, guint64 seed);

// record.c.
json_t *bisection_to_json(const Bisection *bisection);
gboolean bisection_save(const Bisection *bisection, const char *folder, GError **error) MUST_CHECK;

// With the results of all its runs. A last run that has no folder yet is left out.
Bisection *bisection_read(const Study *ends, GError **error) MUST_CHECK;

// The results that a finished bisection stored; NULL if it is unfinished or they are damaged.
json_t *bisection_stored_results(const Study *ends);

// ancestry.c lists commits (BisectCommit *) of the current folder's repository, oldest first.
// From `good` to `bad`, by first parents wherever those lead back to `good`.
GPtrArray *ancestry_between(const char *good, const char *bad, GError **error) MUST_CHECK;

// The branch that ends in `tip`, by first parents, from the commit at which it leaves the history
// of `known` (NULL-terminated). It is empty when there is nothing new in it.
GPtrArray *ancestry_branch(const char *tip, char **known, GError **error) MUST_CHECK;

BisectCommit *ancestry_commit(const char *revision, GError **error) MUST_CHECK;

// runner.c runs pairs of commits on the machine, in worktrees that last from one run to the next.
typedef struct {
    const Request *request; // these three are borrowed
    const Spec *spec;
    MachineSession *session;
    guint arm;
    gint64 deadline_us; // on the monotonic clock
    Bisection *bisection;
    Study *ends; // once they have a folder; the workflow's result owns it
    Worktrees *worktrees;
    GHashTable *built;  // the hashes of the commits that have a worktree
    double build_bytes; // the most room that one worktree and its build have taken
} PairRunner;

PairRunner pair_runner_new(const Request *request, const Spec *spec, MachineSession *session);
void pair_runner_clear(PairRunner *runner);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PairRunner, pair_runner_clear)

// Runs or resumes the bisection's first run, whose study joins `result`. `more_trials` extends it.
gboolean pair_runner_ends(PairRunner *runner, OptionalNumber more_trials, WorkflowResult *result,
                          GError **error) MUST_CHECK;

// Runs or resumes its last run, and adds the result to the evidence. If one of the two commits is
// at fault, that is marked and the run is dropped, which is no error.
gboolean pair_runner_last(PairRunner *runner, GError **error) MUST_CHECK;

static inline gboolean pair_runner_has_time(const PairRunner *runner)
{
    return g_get_monotonic_time() < runner->deadline_us;
}
