// The inside of a Supervisor, for the files of this folder: the process, and the channel to it.
#pragma once

#include "process/lock.h"
#include "process/streams.h"

#define SUPERVISOR_LOST "aba's supervisor was killed, so the run cannot go on"

struct Supervisor {
    Lock lock; // aba holds it too, so that it outlasts a supervisor that is killed
    pid_t pid;
    int channel; // -1 once the supervisor is gone, or left to itself
    unsigned long long born_ticks;
    gboolean lost; // one was killed, and the present one is only there for the cleanup hook
    gboolean loss_reported; // by supervisor_run
    char *label, *marker;
    gboolean trials_write_stderr;
    cpu_set_t own_cpus;
    double usual_grace_s, longest_grace_s;
    double reaped_cpu_s;
    GString *text;           // of the last request or reply
    Trace *trace;            // of the last traced launch that had no keeper
    Streams *streams;        // of the last launch
    GPtrArray *turn_streams; // Streams: of the processes that last took turns
    guint enlisted;          // how many of those are alive
    GPtrArray *keepers;      // Keeper: those that live until the run ends
    GPtrArray *parked;       // the built-in loads (see load.h)
};

// Starts the supervisor, under the lock. `text` then has a line for each thing that it repaired,
// and `repaired` says whether that was everything.
gboolean connection_open(Supervisor *supervisor, gboolean *repaired, GError **error) MUST_CHECK;

// Lets the supervisor clean up, and waits for that. If it was killed, cleans up in its place.
void connection_close(Supervisor *supervisor);

// Sends `request` with the supervisor's `text`; receives a reply, whose text replaces it.
// When the supervisor has been killed, both end its processes and restore the settings, and fail.
gboolean connection_send(Supervisor *supervisor, SupervisorRequest *request,
                         const Descriptors *descriptors, GError **error) MUST_CHECK;
gboolean connection_receive(Supervisor *supervisor, Reply *reply, GError **error) MUST_CHECK;
gboolean connection_read_reply(int channel, Reply *reply, GString *text) MUST_CHECK;

// Reads the processes' pipes until `awaited` can be read, the time is up, or a listener has just
// heard enough. It fails if aba is interrupted.
gboolean connection_drain(int awaited, Streams **streams, guint count, double timeout_s,
                          GError **error) MUST_CHECK;

// Reads the processes' pipes until the reply to their request comes. If aba is interrupted, it ends
// them with connection_stop_early, and fails.
gboolean connection_await(Supervisor *supervisor, Streams **streams, guint count, Reply *reply,
                          GError **error) MUST_CHECK;
void connection_stop_early(Supervisor *supervisor, Streams **streams, guint count);

// Stops using the supervisor without waiting for it. It will clean up by itself.
void connection_abandon(Supervisor *supervisor);

// Describes `launch` in a request and in the supervisor's `text`.
SupervisorRequest connection_describe(Supervisor *supervisor, RequestKind kind,
                                      const Launch *launch);
