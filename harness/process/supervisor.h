// aba's end of the supervisor: a small program, started once per run, that launches and times
// processes, holds the machine's lock, and puts everything back when aba goes, however it goes.
#pragma once

#include "process/lock.h"
#include "process/trace.h"
#include "supervisor/protocol.h"

typedef struct Supervisor Supervisor;

// Starts it under a lock that the caller holds, and repairs what a dead run left. `label` names
// this run to those who wait for the lock.
Supervisor *supervisor_start(const Lock *lock, const char *label, double usual_grace_s,
                             GError **error) MUST_CHECK;

// Stops what is left, restores the settings, and returns when that is done.
void supervisor_free(Supervisor *supervisor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Supervisor, supervisor_free)

// Journals the file's present value, unless it has one already, and then writes `value`.
gboolean supervisor_set(Supervisor *supervisor, const char *path, const char *value,
                        GError **error) MUST_CHECK;

// Sets the events that metered launches count. `refusal` gets the kernel's errno, or 0.
gboolean supervisor_count(Supervisor *supervisor, const CounterEvent *events, guint count,
                          int *refusal, gboolean *user_space_only, GError **error) MUST_CHECK;

// Whether it has been killed. The next launch then reports that.
gboolean supervisor_is_lost(const Supervisor *supervisor);

// A variable that every child must have, as NAME=VALUE: by it, a run inside a trial knows not to
// wait for this one.
const char *supervisor_marker(const Supervisor *supervisor);

// CPU seconds used so far by the supervisor and by all that it has launched.
double supervisor_cpu_s(const Supervisor *supervisor);

enum { MOST_WHOLE_BYTES = 256 << 20 };

// Hears what a process prints as it comes, with `stream` 0 for stdout and 1 for stderr.
typedef struct Listener Listener;
struct Listener {
    // If it returns TRUE, aba ends the process, and that is no failure.
    gboolean (*heard)(Listener *self, int stream, const char *bytes, gsize length);
};

typedef struct {
    const char *program; // a path: there is no search
    char **argv, **envp;
    const char *directory;  // or NULL for aba's own
    const cpu_set_t *cpus;  // or NULL for aba's own
    int home_cpu;           // where it starts, or -1 for anywhere
    gboolean as_root;       // under sudo: stay root, and do not become the invoking user
    gboolean keep_children; // for a setup hook: what it leaves running lives until the run ends
    double timeout_s;       // infinity for none
    double grace_s;         // from SIGTERM to SIGKILL; infinity for never, NaN for the usual
    gboolean metered;       // for a trial: fill in its Readout
    const char *input;      // a file for its stdin, or NULL for /dev/null
    const char *output;     // a file for its stdout, or NULL
    gboolean unread;        // its stdout needs no pipe, and goes straight to that file or /dev/zero
    gboolean read_whole;    // its stdout is not cut before MOST_WHOLE_BYTES
    gboolean keeps_numbers; // likewise, except for stretches that have no digit
    gboolean shown;         // aba passes its stdout and stderr on to its own
    int talk[2]; // if set, a socket pair; the launch takes the second, and gives it to the process
    gboolean awaits_leftovers; // what it leaves running gets a moment to finish, as part of it
    gboolean traced;           // see trace.h; with `keep_children`, its keeper has the trace
    const char *lookups_in;    // for the trace; or NULL
    gboolean on_terminal; // its stdout is a terminal, to which programs write each line at once
    Listener *listener;   // for a process that runs alone; or NULL
    int copy;             // with `keep_children`, a file that gets all of its output; or 0
} Launch;

// The text is borrowed until the next launch; it has a NUL after it, and may have some within.
typedef struct {
    pid_t pid;
    double started_s, wall_s; // the first is on the monotonic clock
    struct rusage usage;
    Readout readout;
    int wait_status;
    int exec_errno; // not 0 when the program could not be started
    gboolean timed_out;
    gboolean cut_short;     // its listener had it ended
    gboolean escaped;       // it took turns, and part of it could not be stopped
    gboolean lost_cpu_time; // it took turns, and `usage` may lack some of its children
    const GString *out;     // stdout; past a few MiB, its start and its end, cut at line ends
    gboolean out_cut;
    gboolean numbers_cut; // although the launch was to keep them
    const GString *err;   // the end of stderr
    char leftover[16];    // the name of an awaited process that was still running; or empty
    Trace *trace;         // if it was traced; borrowed until the next traced launch
} Finished;

// Runs one process to its end, and then ends whatever it left behind. It is an error only when the
// supervisor is gone or aba is interrupted (see interrupt.h); the process is stopped first.
// After either has been reported once it works again, so that a cleanup hook can run.
gboolean supervisor_run(Supervisor *supervisor, const Launch *launch, Finished *finished,
                        GError **error) MUST_CHECK;

// What `aba restore` does: repairs what a dead run left. Returns what was put back (char *).
GPtrArray *supervisor_repair(GError **error) MUST_CHECK;

// Processes can also take turns (see supervisor/turns.h).

// Launches a process, which is stopped after its first turn. One with `talk` is not stopped, and
// runs until it first speaks. Until they have run or been dismissed, supervisor_run still works,
// for hooks, but keeps only the end of what they print.
gboolean supervisor_enlist(Supervisor *supervisor, const Launch *launch, GError **error) MUST_CHECK;

// Runs all that were enlisted to their ends, and fills `finished` in that order. The texts are
// borrowed until the next enlisting. Errors are as for supervisor_run.
gboolean supervisor_take_turns(Supervisor *supervisor, Finished *finished,
                               GError **error) MUST_CHECK;

// Ends them instead.
void supervisor_dismiss(Supervisor *supervisor);
