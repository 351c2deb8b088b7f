// Blocks whose processes are alive together and take turns on a CPU, so that they meet the same
// noise. docs/sliced.md says what that measures.
#pragma once

#include "live/live.h"

// Runs simultaneous blocks, and gives the others to `inner`.
// Arms that cannot be alive together are an input error.
Executor *turns_executor_new(Executor *inner, Live *live, Study *study, GError **error);

// The blocks of a policy from `make`, with plain ones mixed in as a check. A case that fails the
// check, or has a broken claim, starts again with plain blocks.
Policy *turns_policy_new(PolicyMaker make, guint64 seed);

// Whether taking turns distorts a comparison. It does for work that waits, which goes on waiting
// while it is stopped, and for work that loses its cache at each turn.
typedef struct {
    gboolean wants_check; // the arm should have another plain block before the run goes on
    char *fault;          // why its sliced trials cannot be trusted, or NULL; the caller frees it
} TurnsReview;

// `trials` (guint) are the indices of one case's trials. With `final`, no more sliced blocks are
// coming, so all the checks that a result needs are due.
TurnsReview turns_review(const Study *study, const GArray *trials, guint arm, guint baseline,
                         gboolean final);
