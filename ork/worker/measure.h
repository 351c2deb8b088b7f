/* Packs a workload's weight and times calls on it. Only the runtime's call is on the clock.
 * When the timing is over, further calls show the watcher what the NPU is given. */
#pragma once

#include "worker/command.h"
#include "worker/workload.h"

typedef enum { STAGE_HEAP, STAGE_DRAM, STAGE_SRAM } StagePlace;
typedef enum { FETCH_BURST, FETCH_VALUES } StageFetch;

enum { MEASURE_MAX_CALLS = 10000000 }; /* each one's time is kept */

typedef struct {
    int task_bytes; /* of a chain's task; 0 for a plain run of each task in turn */
    int warmup_calls;
    int calls; /* 0: as many as `time_ms` allows, and at least one */
    int time_ms;
    /* Inputs and outputs may be kept in the NPU's own memory, where it can use them with no copy.
     * The CPU then has to put each input there and fetch each output, and that is timed too. */
    int input, output; /* StagePlace */
    int mapping;       /* BufferMapping */
    int fetch;         /* StageFetch */
} MeasurePlan;

typedef struct {
    long calls;
    double mean_us, median_us, min_us, max_us;
    double feed_us, fetch_us; /* means; NaN for a side that stays on the heap */
    double pack_us;           /* of one weight */
    Counters per_call;
    long stalls;        /* calls that took far too long, or were healed; untimed ones too */
    long watched_calls; /* enough to read every weight */
} CallTimings;

bool measure_calls(const Session *session, Workload *workload, const MeasurePlan *plan,
                   CallTimings *result, GError **error) MUST_CHECK;
