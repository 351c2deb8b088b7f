// Stored runs and other tools' results, as studies. The format is told from the content.
#pragma once

#include "folder/folder.h"

// Any of these may be NULL.
typedef struct {
    const char *baseline; // the arm to compare with
    char **better;        // each is "lower" or "higher", alone or after "METRIC="
    char **metrics;       // the metrics to judge; the others become info
    // What the columns of a table are, each by its heading or its number.
    char **arm_columns, **case_columns, **ignored_columns;
    const char *trial_column, *status_column;
    const Invocation *typed;  // the command line, which a question repeats with its answers
    gboolean needs_direction; // a claim will be made that depends on which way is better
    gboolean among_files;     // set by read_studies: the files are the arms
    gboolean by_identity;     // for a gate: never pair things whose names differ
    gboolean one_trial;       // it is what one trial of a suite printed
} ReadOptions;

// An array of Study. Each run folder is a study of its own, never pooled with another.
// Other tools' files together make one, the first file being the baseline.
GPtrArray *read_studies(char **paths, const ReadOptions *options, GError **error) MUST_CHECK;

// --baseline, --better and --metric, applied to a study of any origin.
gboolean options_apply(Study *study, const ReadOptions *options, GError **error) MUST_CHECK;

// The command that the user typed, with those flags added, as a shell would take it.
char *options_command(const ReadOptions *options, char **flags);

// The --better flags that confirm each guessed direction of a judged metric, or with `reversed`
// turn each round; NULL if nothing is guessed.
char **options_for_guesses(const Design *design, gboolean reversed);

// Refuses a claim about a metric whose direction is a guess.
gboolean options_check_directions(const Study *study, const ReadOptions *options,
                                  GError **error) MUST_CHECK;
