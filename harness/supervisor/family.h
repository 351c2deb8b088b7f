// Processes and their descendants: what /proc shows of them, and how they are ended.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

typedef struct {
    pid_t pid, parent, group;
    char name[16];
    char state; // as in ps: R, S, D, T, Z
    unsigned threads;
    bool is_thread;                // of another process
    bool only_forked;              // it still runs its parent's program
    bool keeper;                   // it sends no signal when it ends (see job.h)
    bool ignores_children;         // so the kernel reaps them, and forgets their CPU time
    unsigned long long born_ticks; // since boot
    double reaped_cpu_s;           // of the children that it has waited for
} Process;

typedef struct {
    Process *members;
    size_t count;
} ProcessTree;

// Reads /proc/PID/NAME. Leaves `text` empty when the process is gone.
void process_read_file(pid_t pid, const char *name, char *text, size_t room);

bool process_read(pid_t pid, Process *process);
double process_cpu_s(pid_t pid);     // without its children; 0 when it is gone
bool process_is_ancestor(pid_t pid); // of this process

// Every process on the machine. The caller frees `members`, here and below.
ProcessTree family_everyone(void);

// The descendants of `root`, without its children that are keepers or older than `born_ticks`, and
// without what descends from those.
ProcessTree family_of(pid_t root, unsigned long long born_ticks);

// Leaves one more process out of every family, until the next call; 0 is none.
void family_spare(pid_t pid);

typedef struct {
    double cpu_s; // living or not
    // Of the main threads of the living:
    bool runnable;             // one of them has a CPU, or waits for one or for a tracer
    unsigned long long sleeps; // how often they have given up a CPU of their own accord
} ResourceUsage;

// Sums over the family of `root`.
ResourceUsage family_usage(pid_t root);

// Ends every descendant of this process, which must be a subreaper. Each gets SIGTERM once, and
// SIGKILL only when the grace has passed. The caller reaps them.
typedef struct {
    double grace_s;                // infinity for never
    pid_t group;                   // a process group to signal as one, or 0
    unsigned long long born_ticks; // older children are spared, as keepers are

    double began_s;
    Process *asked; // those that have had their SIGTERM, as they were then
    size_t asked_count;
    bool told;
} Ending;

// Sends the signals that are due, and says on stderr what it waits for once that takes long.
// Returns the time by which to call it again, if anything is still alive.
double ending_advance(Ending *ending);

// After this many seconds a process counts as stuck: it has survived SIGKILL, or will never get it.
double ending_stuck_after_s(double grace_s);

void ending_clear(Ending *ending);
