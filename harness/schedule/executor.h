// An executor runs a block and hands over its rows: from real processes, or from a replayed trace.
// A trial that fails is data. An error means that no more trials can be run.
#pragma once

#include "schedule/policy.h"

// What one process came to. It owns its texts, any of which may be NULL.
typedef struct {
    double start_s;
    guint number;            // by which the live executor's attendants knew it, or 0
    double *values;          // borrowed: one per metric, NaN until set
    char *status;            // NULL when ok, else as in trials.csv
    char *detail;            // for a failure: the command, the cause and the end of its stderr
    gboolean excused;        // its failure does not end the run, since the policy has a remedy
    char *backend, *runtime; // what the trial said that it ran on
    gboolean stand_in;       // that backend only imitates the machine's hardware
    char *note;              // a doubt to store with the run
} Outcome;

void outcome_clear(Outcome *outcome);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Outcome, outcome_clear)

// One line of trials.csv. It borrows everything.
typedef struct {
    Trial trial;
    const char *status; // NULL when ok
    const double *values;
} Row;

// Takes rows one process at a time, so that a crash loses none that were finished.
typedef struct RowSink RowSink;
struct RowSink {
    gboolean (*starting)(RowSink *self, const Trial *trial, GError **error);
    // It may change the outcome's status, which then decides whether the block goes on.
    gboolean (*add)(RowSink *self, Outcome *outcome, const Row *rows, guint count, GError **error);
};

typedef struct Executor Executor;
struct Executor {
    // A block ends at its first process that has a status.
    gboolean (*run)(Executor *self, const Block *block, RowSink *sink, GError **error);
    void (*free)(Executor *self); // or NULL; it does not free an executor that it wraps
};

typedef gboolean (*TrialRunner)(Executor *self, const Trial *trial, Outcome *outcome,
                                GError **error);

// For executors whose trials give one row each, of `metrics` values: runs a block's trials in
// order.
gboolean executor_run_each(Executor *self, TrialRunner runner, guint metrics, const Block *block,
                           RowSink *sink, GError **error) MUST_CHECK;
