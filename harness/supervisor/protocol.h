// What aba and its supervisor say to each other. Both come from one build, so structs go as they
// are.
#pragma once

#include <sched.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/types.h>

// aba starts it as `aba-supervisor RUN-ID USER LABEL` with these descriptors. The arguments are
// also how other runs learn, through /proc, who holds the lock.
enum { ARGUMENT_RUN_ID = 1, ARGUMENT_USER, ARGUMENT_LABEL, ARGUMENT_COUNT };
enum { FD_CHANNEL = 3, FD_LOCK, FD_STATE_DIR };

// Every process of a run has this variable, with the run's ID as its value.
#define RUN_MARKER "ABA_RUN"

#define TALK_DESCRIPTOR 7 // a shell can name none above 9

typedef enum {
    REQUEST_SET,    // text: path, value
    REQUEST_RUN,    // text: groups, program, folder, argv, envp; descriptors: RUN_*
    REQUEST_KEEP,   // the same under a keeper, which replies on its own channel
    REQUEST_STOP,   // ends the running job early, and has no reply of its own
    REQUEST_COUNT,  // text: the CounterEvents of later trials
    REQUEST_ENLIST, // as REQUEST_RUN, to take turns; the reply says only that it was launched
    REQUEST_TURNS,  // runs the enlisted processes; the reply's text is a Reply for each
} RequestKind;

// Only those that the request has are sent. Without its own, stdin is /dev/null and stdout
// /dev/zero.
enum {
    RUN_OUT_READ,
    RUN_OUT_WRITE,
    RUN_ERR_READ,
    RUN_ERR_WRITE,
    RUN_IN,
    RUN_TRACER, // a socket: the child writes its pid, and waits until the other end is shut
    RUN_TALK,   // a socket, which the child gets as TALK_DESCRIPTOR
    RUN_COPY,   // a file to which a keeper adds all that its process prints, for as long as it can
    RUN_KEEPER, // the channel of a keeper, which makes the pipes that it is not given
    RUN_FD_COUNT
};

typedef struct {
    uint32_t text_bytes; // how much follows
    RequestKind kind;
    uint32_t group_count, argument_count, variable_count;
    int home_cpu;
    bool change_user, keep_children, metered;
    bool awaits_leftovers; // what the process leaves running gets a moment to finish
    bool has_fd[RUN_FD_COUNT];
    uid_t uid;
    gid_t gid;
    double timeout_s, grace_s;
    cpu_set_t cpus;
} SupervisorRequest;

enum { MOST_COUNTERS = 8, MOST_COUNTER_EVENTS = 64 };

// A counter is the sum of its events: one for each kind of core.
typedef struct {
    uint32_t counter;
    uint32_t type; // this and the next as for perf_event_open(2)
    uint64_t config;
} CounterEvent;

typedef struct {
    double count;
    double enabled_ns, running_ns; // the second is less when it had to share the hardware
} CounterReading;

// What is measured of a metered process besides its rusage; NaN where the kernel does not say.
typedef struct {
    double read_bytes, written_bytes;
    double thread_cpu_s, cpu_wait_s; // its main thread's time on a CPU, and in the queue for one
    double asleep_s;                 // if it took turns: about how much of them it spent waiting
    CounterReading counters[MOST_COUNTERS];
} Readout;

typedef enum { STEP_EXEC, STEP_FORK, STEP_CPUS, STEP_USER, STEP_FOLDER, STEP_JOURNAL } Step;

// The supervisor sends one unasked when it has repaired what dead runs left: its text has a line
// for each repair, and `error` says that something is still wrong.
typedef struct {
    uint32_t text_bytes; // how much follows
    uint32_t out_bytes;  // from a keeper, the text is the end of stdout and then the end of stderr
    int error;           // an errno, or 0
    Step failed_step;
    pid_t pid; // of the launched process
    int wait_status;
    int stopped_by; // the signal that suspended it for good, or 0
    bool timed_out;
    bool escaped;             // part of it could not be stopped between its turns
    bool lost_cpu_time;       // it took turns, and `usage` may lack some of its children
    bool ended_itself;        // before anyone asked it to
    pid_t keeper;             // in the supervisor's reply to REQUEST_KEEP
    bool user_space_only;     // in its reply to REQUEST_COUNT
    double started_s, wall_s; // the first is on the monotonic clock
    Readout readout;
    struct rusage usage; // with that of the orphans that finished in time
    double all_cpu_s;    // with that of all orphans
    char leftover[16];   // the name of one that did not finish in time, if they were awaited
} Reply;

// Messages on a stream socket: a fixed head, some text, and a few descriptors.

typedef struct {
    int fds[RUN_FD_COUNT];
    size_t count;
} Descriptors;

// All give false when the other end is gone. `descriptors` may be NULL.
bool channel_send(int channel, const void *head, size_t head_bytes, const void *text,
                  size_t text_bytes, const Descriptors *descriptors);
bool channel_receive(int channel, void *bytes, size_t count, Descriptors *descriptors);

void descriptors_close(Descriptors *descriptors);
