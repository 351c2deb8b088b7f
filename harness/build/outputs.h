// The programs that a build's trials name, watched to learn which build wrote them.
#pragma once

#include "live/variant.h"
#include "process/supervisor.h"

// Start with zeros.
typedef struct {
    GPtrArray *programs; // char *: the words of those commands that could be a program's path
    GPtrArray *linked;   // char *: see relink_run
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

// Builds whose code lands at addresses drawn from ABA_SEED, whatever the build system: the compiler
// is pointed at the linker in harness/relink.

// Runs a build so that it links again. `linked` (char *) holds what it linked the last time, which
// is deleted first, and then what it has linked now. `programs` (char *) are the executables that
// the trials name. A build that links nothing is an error, as one that fails is.
gboolean relink_run(Supervisor *supervisor, const char *what, Launch launch, GPtrArray *linked,
                    const GPtrArray *programs, GError **error) MUST_CHECK;
