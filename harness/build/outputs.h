// The programs that a build's trials name, watched to learn which build wrote them.
#pragma once

#include "live/variant.h"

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
