// What must be in place for a variant's trials: its build, and its levels' setup hooks. Each runs
// once, unless another undoes it, as when two builds write one program or two servers answer one
// command. Those alternate: each runs again before its own trials, so that no trial meets
// another's.
#pragma once

#include "build/git.h"
#include "live/live.h"

typedef struct Prerequisites Prerequisites;

// Borrows everything. The study gets notes.
Prerequisites *prerequisites_new(const Spec *spec, Variants *variants, Supervisor *supervisor,
                                 Progress *progress, Study *study);
void prerequisites_free(Prerequisites *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Prerequisites, prerequisites_free)

// Gives the variants with a revision their worktrees, and builds those that are new.
gboolean prerequisites_check_out(Prerequisites *self, Worktrees *worktrees,
                                 GError **error) MUST_CHECK;

// Runs every build and setup once, so that a fault shows before any trial. A search leaves its
// builds until a candidate is tried. From then on, `live` puts them in place before each trial.
gboolean prerequisites_begin(Prerequisites *self, Live *live, GError **error) MUST_CHECK;

// Runs the levels' cleanup hooks, last first. One that fails is a warning.
void prerequisites_end(Prerequisites *self);
