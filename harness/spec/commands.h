// Experiments that have no file of their own: commands and flags, or another one at two commits.
#pragma once

#include "spec/spec.h"

// Any of these may be NULL or zero. Braces are plain text, but for those around a list's variable.
typedef struct {
    char **names;     // of the arms, in order
    char **lists;     // a variable, its values with commas between, the next variable, ...
    char **scans;     // a variable, its first value, its last, the next variable, ...
    const char *step; // of the scans
    const char *reference, *reference_name; // a command that goes before the others
    char **revisions;                       // to run the one command in
    char **prepares, **concludes;           // one for all arms, or one for each
    const char *setup, *cleanup, *build, *cpus;
    OptionalNumber runs;
    const char *shell; // a command; or "default", which is sh, or "none"
    gboolean no_shell;
    gboolean python; // the commands are snippets of Python
    const char *python_setup;
} CommandSet;

// `name` is aba's command: under "time", the parameters of one command give it cases, not arms.
// The spec's `text` is the file that would give the same experiment. Errors speak of flags.
Spec *spec_from_commands(const char *name, char **commands, const CommandSet *set,
                         const Overrides *overrides, GError **error) MUST_CHECK;

// What one case and arm of that spec runs, as an object: its `command` or name with the values
// filled in, those values as `parameters`, and a `label` that tells it from all the others.
json_t *commands_describe(const char *name, char **commands, const CommandSet *set,
                          guint case_index, guint arm);

// One arm of an experiment, run at two commits.

typedef struct {
    guint arm;
    const char *commits[2]; // the baseline first
    const char *names[2];   // for their levels
    const char *build;      // a shell's line that replaces the experiment's `build`; or NULL
} RevisionPair;

// An experiment like `base`, with the two commits as its arms. It drops what names other arms: the
// claims, ratios and fit. Its text stays that of `base`, and it has no path.
Spec *spec_at_revisions(const Spec *base, RevisionPair pair, const Overrides *overrides,
                        GError **error) MUST_CHECK;
