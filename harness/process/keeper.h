// aba's end of a keeper (see supervisor/job.h): a process that runs beside the trials.
#pragma once

#include "process/connection.h"
#include "process/interrupt.h"

typedef struct {
    pid_t pid;
    int channel;  // readable once the process has ended
    double cpu_s; // used by all that it launched, when last looked at
    Trace *trace; // or NULL
    int death;    // the wait status of a process that a hook left running, once it has failed
    GString *err; // the end of the hook's stderr, when it returned or at that death
} Keeper;

// `in` becomes the process's stdin, unless it is negative.
Keeper *keeper_launch(Supervisor *supervisor, const Launch *launch, int in,
                      GError **error) MUST_CHECK;

// Without waiting for it, lets the keeper end all that it has.
void keeper_free(Keeper *keeper);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Keeper, keeper_free)

WaitResult keeper_wait(const Keeper *keeper, double seconds, GError **error); // for its end
gboolean keeper_has_ended(const Keeper *keeper);
void keeper_ask_to_stop(const Keeper *keeper);

// Waits for the end of the process, which an interruption brings about. What it printed last is
// then in `out` and `err`.
gboolean keeper_collect(Supervisor *supervisor, const Keeper *keeper, Reply *reply, GString *out,
                        GString *err, GError **error) MUST_CHECK;

// The keeper of the last launch that had `keep_children`. It belongs to the supervisor.
Keeper *keeper_latest(const Supervisor *supervisor);

// Brings `death` up to date for such a keeper, and returns it.
int keeper_death(Keeper *keeper);

// Stops tracing under every keeper, so that no timed trial meets a server that is slowed by it.
void keeper_stop_traces(const Supervisor *supervisor);

// Ends all that such a keeper holds, waits for that, and frees it.
gboolean keeper_end(Supervisor *supervisor, Keeper *keeper, GError **error) MUST_CHECK;
