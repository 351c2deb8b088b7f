// The one loop behind run, check, tune, resume and the benchmarks. The policy asks for a block, the
// executor runs it, the study gains its trials and events, and an observer may follow the study.
#pragma once

#include "schedule/executor.h"

typedef struct Observer Observer;
struct Observer {
    gboolean (*starting)(Observer *self, const Trial *trial, GError **error);
    gboolean (*grown)(Observer *self, GError **error); // by trials or events
};

// Watches the machine around each block that counts.
typedef struct {
    gboolean (*before_block)(void *data, GError **error);
    // Returns the machine's readings, or NULL. Sets `disturbance` if the block cannot be trusted.
    json_t *(*after_block)(void *data, char **disturbance);
    void *data;
} MachineWatch;

typedef struct {
    Study *study;
    Policy *policy;
    Executor *executor;
    Observer *observer; // or NULL
    guint warmup;       // trials of each case and arm before its first counted one
    MachineWatch watch; // either of its functions may be NULL
    gint64 deadline_us; // see RunRequest
} Loop;

// Adds trials to the study until the policy is done. A block ends at its first trial that is not
// ok. A failed trial is an error too, unless the policy survives failure; its row is kept.
gboolean loop_run(const Loop *loop, GError **error) MUST_CHECK;
