// The parts of a suite, for this folder alone.
#pragma once

#include "live/live.h"
#include "suite/tools/adapter.h"

// process.c: launching the program in the way that its adapter asks, and reading what it gave.

// What is known of one arm's program.
typedef struct {
    const Adapter *adapter; // NULL until its command or its first output has shown it
    gboolean shortened;     // its benchmarks get less time than the tool would give them
    gboolean ask_again;     // its first process showed a tool that it had not been asked as
    gboolean builds_one;    // its command builds just one program each time
    Samples *surveyed;      // what its first process gave
    json_t *names;          // by the name that it prints: {"case", "selector", "seconds"}
    gboolean with_scope;    // the suite has several of Go's packages, so names include theirs
} SuiteProgram;

typedef struct {
    Attendant attendant;
    Live *live;
    Executor *inner;
    SuiteProgram *programs; // by arm
    guint arms;
    char *folder;          // for the results files
    GHashTable *processes; // those launched and not yet taken, by their trials' numbers
    Names *cases;          // the study's; NULL during the survey
    // What the next processes are asked for.
    Pace pace;
    const guint8 *running; // by case; NULL for all that the program has
} SuiteRunner;

// From now on, it attends each of `live`'s trials.
SuiteRunner *suite_runner_new(Live *live, Executor *inner, GError **error);
void suite_runner_free(SuiteRunner *runner);

// Runs the block's processes. `sink` should take each one's results.
gboolean suite_runner_run(SuiteRunner *runner, const Block *block, RowSink *sink,
                          GError **error) MUST_CHECK;

// What that process gave. NULL when it failed as a whole, and then `outcome` says why. An exit
// status that a failed benchmark accounts for is taken out of it.
Samples *suite_runner_take(SuiteRunner *runner, Outcome *outcome);

guint suite_count_failures(const Samples *samples);

// Runs an arm once, outside the study. Its failing as a whole is an error.
Samples *suite_runner_try(SuiteRunner *runner, guint arm, GError **error);

// benchmarks.c: from what the programs call their results to the study's cases and metrics.

// Fills in the surveyed programs' `names`, and returns all the cases that those lead to.
Names *suite_name_benchmarks(SuiteRunner *runner, GError **error);

// Completes `design`, a copy of the spec's. `benchmarks` become its cases, with the geometric mean
// after them, and the survey gives the metrics.
gboolean suite_complete_design(const SuiteRunner *runner, const Names *benchmarks, Design *design,
                               GError **error) MUST_CHECK;

// One process's results, by case.
typedef struct {
    double *values;     // by case, then metric: the mean of its repetitions, or NaN
    double *iterations; // the fewest in any of those repetitions, or NaN
    char **statuses;    // NULL when ok, and STATUS_TEXT_ABSENT when it is not there
    guint cases;
} SuiteResults;

// Sets the results of the cases that are running, and first makes room if `results` is all zero.
// `samples` may be NULL.
void suite_results_fill(SuiteResults *results, const SuiteRunner *runner, guint arm,
                        const Samples *samples, const Design *design);
void suite_results_clear(SuiteResults *results);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SuiteResults, suite_results_clear)

// pace.c

// Sets `paces` (Pace, by case) for the benchmarks in `cases`, by trying them, and notes what it
// chose.
gboolean suite_choose_paces(SuiteRunner *runner, Study *study, const guint8 *cases, guint8 *paces,
                            GError **error) MUST_CHECK;
