// A job is one launched process, from its start until nothing that it started is left.
#pragma once

#include <time.h>

#include "supervisor/protocol.h"

typedef struct {
    pid_t pid; // also its process group; 0 when there is no process
    struct timespec started;
    int error;
    Step failed_step;
} Child;

// Starts one process, with as little as possible between the start of the clock and its exec.
// `text` is the request's, and `fds` are by RUN_*, with -1 for those that it lacks.
Child launch_child(const SupervisorRequest *request, char *text, const int *fds);

enum { TAIL_BYTES = 8192 };

typedef struct {
    char bytes[TAIL_BYTES];
    size_t length;
} Tail;

typedef struct {
    const SupervisorRequest *request;
    int channel;    // anything to read on it, or its end, stops the job
    int outputs[2]; // the read ends of stdout and stderr
    // Keeps the last bytes of each. If NULL, aba reads the pipes itself for as long as it lives.
    Tail *tails;
    int copy;                 // see RUN_COPY; or not above 0
    void (*when_stuck)(void); // called once when aba is gone and something will not end; or NULL
    Child child;

    bool running;      // the launched process has not been reaped
    bool childless;    // it has been reaped, and so have all its descendants
    bool ending;       // whatever dies from now on was ended by us
    int orphan_status; // the wait status of the last orphan that failed, or 0
    bool abandoned;    // aba is gone
    int stop_signal;   // not 0 while it is suspended
    double stopped_s;  // since when
    Reply reply;
} Job;

// Makes this process a subreaper that no signal but SIGKILL ends. SIGTERM is passed on to `parent`,
// if not 0, who will close the channel.
bool job_prepare_process(pid_t parent);

// Sleeps until a child changes its state, `channel` (or -1) has anything to read, or the deadline.
// Returns whether it was the channel.
bool job_sleep(int channel, double deadline_s);

// Waits until the process has ended, timed out, or is to be stopped.
void job_wait(Job *job);

// Gives what the process left running a moment to finish, and counts that as part of its time. If
// that is not enough, the reply names a leftover.
void job_await_leftovers(Job *job);

// How long that moment is, after a process that ran for `wall_s`.
double job_leftover_allowance_s(double wall_s);

// Adds what a reaped process has used to a reply.
void job_add_usage(Reply *reply, const struct rusage *usage);

// Ends and reaps whatever is left. The reply is complete after it.
void job_end(Job *job);

// Reads what is in the pipes now into the tails.
void job_drain(Job *job);

// Ends children that belong to no job: those that took turns, or those of a killed keeper.
void job_end_strays(double grace_s);

// A keeper is a copy of the supervisor that looks after one long-lived job: a load, or a hook whose
// children stay. As the subreaper of that job it takes in the job's orphans, so that every orphan
// that reaches the supervisor is a trial's.

// Returns the keeper's pid, or -1 with errno set. The keeper replies on its own channel when the
// process has ended, and ends all that it has when that channel has anything to read, or closes.
// With `keep_children` it replies once more, with that one's status, if one of the children fails.
pid_t keeper_start(const SupervisorRequest *request, char *text, const int *fds);

// False when one is still there after `seconds`.
bool keeper_wait_for_all(double seconds);
