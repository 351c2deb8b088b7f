// What aba asks of the benchmark programs that it knows: results that it can read, a short time for
// each benchmark, and only the benchmarks that are still open. What the user has set stays.
#pragma once

#include "import/samples.h"
#include "live/variant.h"
#include "schedule/executor.h"
#include "spec/spec.h"

// Many short trials beat a few long ones: noise comes between processes, and drifts.
#define SUITE_GBENCH_S 0.01
#define SUITE_GO_S 0.02

typedef struct {
    Variant *variant;    // borrowed; its recipe's argv and its envp are replaced
    char **argv, **envp; // as the user gave them; the second is borrowed
} SuiteCommand;

typedef struct {
    Tool tool;                  // TOOL_OTHER until a trial has shown it
    const GPtrArray *selectors; // char *: the benchmarks to run; NULL for all
    gboolean warms_up;          // some benchmark is so slow that it would be timed cold
} SuiteChoice;

SuiteCommand suite_command_new(Variant *variant);
void suite_command_clear(SuiteCommand *command);

// Sets up the variant's next trials.
void suite_command_apply(const SuiteCommand *command, SuiteChoice choice,
                         Environments *environments);

// A sentence on the time that aba gave each benchmark, or NULL if it gave none.
char *suite_command_note(const SuiteCommand *command, Tool tool);

// What one process of a suite printed, as one result for each benchmark.

// Reads it with the readers of `aba analyze`. NULL when the trial failed as a whole, and then
// `outcome` says why. An exit status that a failed benchmark accounts for is taken out of it.
Samples *suite_output_read(Outcome *outcome, const char *arm);

// How a process's cases and arms become the names of benchmarks.
typedef struct {
    gboolean with_scope; // the suite has several of Go's packages
    const char *suffix;  // Go's GOMAXPROCS in this arm, or NULL
} SuiteNaming;

char *suite_output_name(const Samples *samples, const Trial *trial, SuiteNaming naming);

typedef struct {
    double *values;  // by case, then metric: the mean of its repetitions, or NaN
    char **statuses; // by case: NULL when ok, and STATUS_TEXT_ABSENT when it is not there
    guint cases;
} SuiteResults;

// Arranged by the design's metrics, and by `cases`, which are its cases.
SuiteResults suite_results_new(const Samples *samples, SuiteNaming naming, const Design *design,
                               const Names *cases);
void suite_results_clear(SuiteResults *results);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SuiteResults, suite_results_clear)

// A suite's cases and metrics, which are not known until each arm has been run once.

enum { MOST_BENCHMARKS = 5000 };

// Completes `design`, a copy of the spec's. `benchmarks` become its cases, with the geometric mean
// after them, and `outputs` (Samples) give the metrics.
gboolean suite_design_complete(Design *design, const Spec *spec, const Names *benchmarks,
                               const GPtrArray *outputs, GError **error) MUST_CHECK;
