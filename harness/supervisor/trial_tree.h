// All the processes of one trial, to stop and continue as one. A process group would not do, since
// `timeout`, ninja and any daemon leave theirs.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

typedef struct {
    pid_t pid;
    double cpu_s; // its own, when it was last looked at
} TreeMember;

typedef struct {
    TreeMember *members; // parents before their children; the first leads a process group
    size_t count;
    pid_t group;
    pid_t newest_seen; // the last pid that the kernel had given out when its turn began
    bool escaped;      // one of them is another user's, and cannot be stopped
    bool ignores_children;
    double gone_cpu_s; // of those that are members no longer
} TrialTree;

// Only one tree may run at a time, so that a new orphan is known to belong to it. The caller frees
// `members`.
TrialTree tree_new(pid_t leader);

bool tree_has(const TrialTree *tree, pid_t pid);
void tree_continue(TrialTree *tree);

// Whether all its threads wait for something other than a CPU.
bool tree_is_asleep(TrialTree *tree);

// Returns once none of its threads runs.
void tree_stop(TrialTree *tree);

// Takes a last look at a process that has ended, since it may have lived for less than a turn.
void tree_before_reaping(TrialTree *tree, pid_t pid);

// Whether `reaped_cpu_s`, which is what wait4 gave for the whole tree, may lack some of its work.
// The kernel forgets the CPU time of a child whose parent ignores SIGCHLD or sets SA_NOCLDWAIT.
bool tree_lost_cpu_time(TrialTree *tree, double reaped_cpu_s);
