// What must be in place for a variant's trials: its build, and its levels' setup hooks. Each runs
// once, unless another undoes it, as when two builds write one program or two servers answer one
// command. Those alternate: each runs again before its own trials, so that no trial meets
// another's.
#pragma once

#include "build/git.h"
#include "live/live.h"

typedef struct Prerequisites Prerequisites;

// Borrows everything. The study gets notes.
Prerequisites *prerequisites_new(Live *live, Study *study);
void prerequisites_free(Prerequisites *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Prerequisites, prerequisites_free)

// Gives the variants with a revision their worktrees, and builds those that are new.
gboolean prerequisites_check_out(Prerequisites *self, Worktrees *worktrees,
                                 GError **error) MUST_CHECK;

// Runs every build and setup once, so that a fault shows before any trial. A search leaves its
// builds until a candidate is tried. From then on, they are put in place before each trial.
gboolean prerequisites_begin(Prerequisites *self, GError **error) MUST_CHECK;

// Runs the levels' cleanup hooks, last first. One that fails is a warning.
void prerequisites_end(Prerequisites *self);

// outputs.c: the programs that a build's trials name, watched to learn which build wrote them.

// Start with zeros.
typedef struct {
    GPtrArray *programs; // char *: the words of those commands that could be a program's path
    char *stamp;         // of those that were executable files at the last look
    gboolean any;        // there was one
    gboolean wrote;      // this build has been seen to change one
} BuildOutputs;

void build_outputs_clear(BuildOutputs *outputs);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BuildOutputs, build_outputs_clear)

// `directory` is where the command runs, or NULL.
void build_outputs_add_command(BuildOutputs *outputs, char **argv, const char *directory);

// Whether any of the programs has changed since the last look.
gboolean build_outputs_changed(BuildOutputs *outputs);

// Whether two variants' builds differ in their commands, or in a variable that compilers read.
gboolean builds_must_differ(const Variant *one, const Variant *other);

// For RunInfo.builds: an object that gives each arm the number of its compiled code. NULL when the
// arms share one, or when each trial has a layout of its own.
json_t *builds_number_arms(const Spec *spec, const Variants *variants);

// relink.c: builds whose code lands at addresses drawn from ABA_SEED, whatever the build system.
// The compiler is pointed at the linker in harness/relink, and programs are made to look old, so
// that they are linked again. They stay old: any later build makes plain ones, even after a kill.

// One build, over a run.
typedef struct Relinker Relinker;
Relinker *relinker_new(Supervisor *supervisor, const char *what, Study *study);
void relinker_free(Relinker *self);

// Builds plainly. After relinker_move, that leaves the tree as if aba had never been there.
gboolean relinker_build(Relinker *self, Launch launch, GError **error) MUST_CHECK;
gboolean relinker_has_moved(const Relinker *self);

// Builds so that the code in a variant's `record` (see live/record.h) moves. It is an error if none
// of it does, and the study gets a note if some does not.
gboolean relinker_move(Relinker *self, Launch launch, json_t *record, GError **error) MUST_CHECK;
