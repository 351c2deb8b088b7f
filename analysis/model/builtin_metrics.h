// The metrics that aba measures itself, for any command. Each is one row of a table.
#pragma once

#include <sys/resource.h>

#include "model/design.h"

typedef enum {
    COUNTER_INSTRUCTIONS,
    COUNTER_CYCLES,
    COUNTER_CACHE_MISSES,
    COUNTER_BRANCH_MISSES,
    COUNTER_MINOR_FAULTS,
    COUNTER_CPU_MIGRATIONS,
    COUNTER_TASK_CLOCK,
    COUNTER_COUNT,
} PerfCounter;

// The timed turns of a program's own loop, on the monotonic clock.
typedef struct {
    gint64 from_us, until_us;
    double calls; // 0 without a loop
} TimedSpan;

// All that is known of a trial from outside it.
typedef struct {
    double wall_s;
    struct rusage usage; // with that of the descendants that were waited for
    // The load's throughput beside the trial and alone in that block, and the first as a percentage
    // of the second; NaN without a load.
    double load_rate, load_solo, load_share;
    double page_faults, context_switches, read_bytes, written_bytes, cpu_wait_s, exit_code,
        asleep_s;
    double call_s; // of one call in the program's own timed loop
    TimedSpan span;
    double counts[COUNTER_COUNT];
    double tree_rss_kb, server_cpu_s, server_rss_kb, energy_j;
    const double *from_files; // by metric, for those with a `counter` or a `gauge`; or NULL
} Measurement;

typedef enum { STORED_DOUBLE, STORED_LONG, STORED_TIMEVAL } StoredAs;
typedef enum {
    WHEN_ALWAYS,
    WHEN_FAILURE_IS_IGNORED,
    WHEN_SLICED,
    WHEN_LOOPED,
    WHEN_COUNTED,
    WHEN_ASKED, // like a counter, by `counters` or --metrics
    WHEN_NAMED, // by those, or just by its name under `metrics`
} RecordedWhen;

typedef struct {
    const char *name, *unit;
    StoredAs type;
    gsize offset;     // in a Measurement
    gboolean of_load; // it exists only where some arm has a load, and higher is better
    // Its name never means anything else. The other names give way to a user's metric or factor.
    gboolean reserved;
    gboolean needs_wait; // a child counts in it only if its parent waits for it
    RecordedWhen when;
} BuiltinMetric;

extern const BuiltinMetric builtin_metrics[]; // in the order of trials.csv; a NULL name ends it

const BuiltinMetric *builtin_metric_find(const char *name); // a reserved one, or NULL
const BuiltinMetric *builtin_metric_any(const char *name);  // or NULL
// The one that a design's metric is named after, or NULL. Other tools also have columns such as
// `cycles`, so a name that is not reserved counts only beside aba's own max_rss_kb.
const BuiltinMetric *builtin_metric_at(const Design *design, guint metric);
PerfCounter builtin_metric_counter(const BuiltinMetric *metric); // of one that is WHEN_COUNTED
double builtin_metric_value(const BuiltinMetric *metric, const Measurement *measured);
