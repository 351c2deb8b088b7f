// What the two halves of the tracer share. trace.c follows the processes, and trace_calls.c reads
// what their system calls did.
#pragma once

#include <pthread.h>
#include <stdint.h>
#include <sys/ptrace.h>
#include <sys/stat.h>

#include "process/trace.h"

typedef struct __ptrace_syscall_info CallInfo;

// One thread. What concerns its whole process is kept in the task of the main thread.
typedef struct {
    pid_t id, process;
    CallInfo call; // the entry of the system call that it is in
    TracedEnd end;
    double began_s;
    char *program; // the path in its last execve, until that has succeeded
    gboolean has_executed, wrote_stderr, ignores_children;
    gboolean named_a_line; // its last write to stderr could open a shell's complaint: "sh: 1: "
} Task;

typedef struct {
    Trace trace;
    pthread_t thread;
    gint stopping;
    int own_socket, cpu;
    char *lookups_in;
    GHashTable *tasks;          // Task, by thread ID
    ino_t trial_out, trial_err; // of the first process's stdout and stderr
    guint32 architecture;
    gboolean bound_any_port; // a process has let the kernel choose one, and will ask which
    double began_s;
} Tracer;

static inline void keep_first(char **kept, const char *text)
{
    if (!*kept)
        *kept = g_strdup(text);
}

// Adds to the trace what the task's system call did, now that it has returned. `process` is the
// task of its main thread.
void task_note_call(Tracer *self, Task *task, Task *process, gint64 result);

// The absolute path that the task's system call names, as execve does; NULL if it cannot be read.
char *task_named_path(const Task *task);

// What one of the task's descriptors is open on; all zero if that cannot be seen.
struct stat task_descriptor(const Task *task, int fd);
