#include "process/tracer.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "supervisor/basics.h"
#include "supervisor/family.h"

// Each system call costs some microseconds more. Past this allowance the trial is left to itself.
enum { FREE_CALLS = 100000, CALLS_PER_S = 1000 };

static void task_free(void *task)
{
    g_free(((Task *)task)->program);
    g_free(task);
}

static void read_status(Task *task)
{
    char text[512];
    process_read_file(task->id, "status", text, sizeof text);
    const char *group = strstr(text, "\nTgid:");
    task->process = group ? (pid_t)strtol(group + strlen("\nTgid:"), NULL, 10) : task->id;
    const char *name = group ? text + strlen("Name:\t") : "";
    g_strlcpy(task->end.name, name, MIN(sizeof task->end.name, strcspn(name, "\n") + 1));
}

static Task *task_of(Tracer *self, pid_t id)
{
    Task *task = g_hash_table_lookup(self->tasks, &id);
    if (!task) {
        task = g_new0(Task, 1);
        task->id = id;
        task->began_s = now_s();
        read_status(task);
        g_hash_table_insert(self->tasks, &task->id, task);
    }
    return task;
}

// The kernel would run such a program without its privileges, if it were traced.
static gboolean gains_privileges(const Task *task, const char *program)
{
    g_autofree char *own = g_strdup_printf("/proc/%d", task->id);
    struct stat file, process;
    return stat(program, &file) == 0 && stat(own, &process) == 0 &&
           ((file.st_mode & S_ISUID && file.st_uid != process.st_uid) ||
            (file.st_mode & S_ISGID && file.st_gid != process.st_gid) ||
            getxattr(program, "security.capability", NULL, 0) > 0);
}

typedef enum { FOLLOW, RELEASE_PROCESS, RELEASE_ALL } Reaction;

static Reaction release(Tracer *self, Reaction whom, const char *what)
{
    keep_first(&self->trace.let_go, what);
    return whom;
}

static Reaction on_entry(Tracer *self, Task *task)
{
    guint64 number = task->call.entry.nr;
    self->architecture = self->architecture ?: task->call.arch;
    if (task->call.arch != self->architecture)
        return release(self, RELEASE_PROCESS, "a program for another architecture");
    if ((double)++self->trace.calls > FREE_CALLS + CALLS_PER_S * (now_s() - self->began_s))
        return release(self, RELEASE_ALL, "the rest of a trial with very many system calls");
    if (number == SYS_ptrace)
        return release(self, RELEASE_ALL, "what ran under a debugger or tracer");
    if (number == SYS_clone && task->call.entry.args[0] & CLONE_UNTRACED)
        return release(self, RELEASE_PROCESS, "what followed a sanitizer's leak check");
    if (number == SYS_mount || number == SYS_pivot_root || number == SYS_chroot ||
        number == SYS_setns)
        return release(self, RELEASE_ALL, "what ran in a container");
    if (number != SYS_execve && number != SYS_execveat)
        return FOLLOW;
    Task *process = task_of(self, task->process);
    g_free(process->program);
    process->program = task_named_path(task);
    if (!process->program || !gains_privileges(task, process->program))
        return FOLLOW;
    g_autofree char *what = g_strconcat("what ran under ", process->program, NULL);
    return release(self, RELEASE_PROCESS, what);
}

static Reaction on_call(Tracer *self, Task *task)
{
    CallInfo info = {0};
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    if (ptrace(PTRACE_GET_SYSCALL_INFO, task->id, (void *)sizeof info, &info) < 0)
        return errno == ESRCH ? FOLLOW
                              : release(self, RELEASE_ALL, "anything, as Linux is older than 5.3");
    if (info.op == PTRACE_SYSCALL_INFO_EXIT && task->call.op == PTRACE_SYSCALL_INFO_ENTRY)
        task_note_call(self, task, task_of(self, task->process), info.exit.rval);
    task->call = info;
    return info.op == PTRACE_SYSCALL_INFO_ENTRY ? on_entry(self, task) : FOLLOW;
}

// For a script, the program that was asked for and the one that runs are two files.
static void on_exec(Tracer *self, Task *task)
{
    g_autofree char *link = g_strdup_printf("/proc/%d/exe", task->id);
    g_autofree char *running = g_file_read_link(link, NULL);
    g_autofree char *name = g_steal_pointer(&task->program);
    g_autofree char *asked = name && !path_inside("/proc", name) ? realpath(name, NULL) : NULL;
    if (asked)
        trace_add_file(self->trace.files, asked, name, USE_PROGRAM);
    if (running)
        trace_add_file(self->trace.files, running, running, USE_PROGRAM);
    task->has_executed = TRUE;
    task->call.op = PTRACE_SYSCALL_INFO_NONE;
    read_status(task);
}

static void on_end(Tracer *self, pid_t id, int status)
{
    Task *task = g_hash_table_lookup(self->tasks, &id);
    gboolean is_process = task && task->process == id;
    if (is_process) {
        TracedLife life = {.lasted_s = now_s() - task->began_s};
        g_strlcpy(life.name, task->end.name, sizeof life.name);
        g_array_append_val(self->trace.lives, life);
    }
    if (is_process && status != 0) {
        task->end.wait_status = status;
        task->end.expected |= task->program && !task->wrote_stderr;
        g_array_append_val(self->trace.ends, task->end);
    }
    g_hash_table_remove(self->tasks, &id);
}

// Returns FALSE to let go of every process.
static gboolean on_stop(Tracer *self, Task *task, int status)
{
    int number = WSTOPSIG(status), event = status >> 16;
    long passed_on = 0;
    Reaction reaction = FOLLOW;
    if (number == (SIGTRAP | 0x80))
        reaction = on_call(self, task);
    else if (event == PTRACE_EVENT_EXEC)
        on_exec(self, task);
    else if (event == PTRACE_EVENT_FORK || event == PTRACE_EVENT_VFORK)
        self->trace.discards_children |= task_of(self, task->process)->ignores_children;
    else if (!event)
        passed_on = number;
    if (passed_on == SIGPIPE)
        task_of(self, task->process)->end.expected = TRUE;
    pid_t id = task->id;
    if (reaction == FOLLOW) {
        gboolean suspended = event == PTRACE_EVENT_STOP && number != SIGTRAP;
        ptrace(suspended ? PTRACE_LISTEN : PTRACE_SYSCALL, id, NULL, passed_on);
        return TRUE;
    }
    // Other threads could be detached one by one only by interrupting their system calls.
    Process process;
    g_hash_table_remove(self->tasks, &id);
    return reaction == RELEASE_PROCESS && process_read(id, &process) && process.threads == 1 &&
           ptrace(PTRACE_DETACH, id, NULL, 0L) == 0;
}

// The process waits until the socket is shut, whether it could be seized or not.
static void seize(Tracer *self)
{
    const long options = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEFORK |
                         PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE;
    pid_t pid;
    if (read(self->own_socket, &pid, sizeof pid) == sizeof pid &&
        ptrace(PTRACE_SEIZE, pid, NULL, options) == 0) {
        self->trial_out = task_descriptor(task_of(self, pid), STDOUT_FILENO).st_ino;
        self->trial_err = task_descriptor(task_of(self, pid), STDERR_FILENO).st_ino;
        ptrace(PTRACE_INTERRUPT, pid, NULL, 0L);
    } else {
        keep_first(&self->trace.let_go, "anything, as ptrace is not allowed here");
    }
    shutdown(self->own_socket, SHUT_RDWR);
    self->began_s = now_s();
}

// When this thread ends, the kernel lets go of all that it traces, without disturbing them.
static void *follow(void *data)
{
    Tracer *self = data;
    sigset_t others;
    sigfillset(&others);
    sigdelset(&others, SIGRTMIN);
    pthread_sigmask(SIG_SETMASK, &others, NULL);
    // Under sudo it needs root back. The bare system call changes this thread alone.
    if (getuid() == 0)
        syscall(SYS_setresuid, -1, 0, -1);
    // On the trial's own CPU, no idle one has to be woken for each stop.
    cpu_set_t home;
    CPU_ZERO(&home);
    if (self->cpu >= 0) {
        CPU_SET(self->cpu, &home);
        sched_setaffinity(0, sizeof home, &home);
    }
    seize(self);
    while (!g_atomic_int_get(&self->stopping)) {
        int status;
        pid_t id = waitpid(-1, &status, __WALL | __WNOTHREAD);
        if (id > 0 && !WIFSTOPPED(status))
            on_end(self, id, status);
        else if (id > 0 ? !on_stop(self, task_of(self, id), status) : errno != EINTR)
            break;
    }
    return NULL;
}

static void wake(G_GNUC_UNUSED int number)
{
}

Trace *trace_start(const char *lookups_in, int cpu)
{
    int ends[2] = {-1, -1};
    gboolean paired = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0;
    Tracer *self = g_new(Tracer, 1);
    *self = (Tracer){{.files = trace_files_new(),
                      .ends = g_array_new(FALSE, FALSE, sizeof(TracedEnd)),
                      .lives = g_array_new(FALSE, FALSE, sizeof(TracedLife)),
                      .addresses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                      .socket = ends[0]},
                     .own_socket = ends[1],
                     .cpu = cpu,
                     .lookups_in = g_strdup(lookups_in),
                     .tasks = g_hash_table_new_full(g_int_hash, g_int_equal, NULL, task_free)};
    sigaction(SIGRTMIN, &(struct sigaction){.sa_handler = wake}, NULL);
    self->trace.running = paired && pthread_create(&self->thread, NULL, follow, self) == 0;
    if (!self->trace.running) {
        keep_first(&self->trace.let_go, "anything, as aba could not start a thread");
        shutdown(self->own_socket, SHUT_RDWR);
    }
    return &self->trace;
}

// The signal is repeated, since the thread may get it just before it begins to wait.
void trace_stop(Trace *trace)
{
    Tracer *self = (Tracer *)trace;
    if (!self || !self->trace.running)
        return;
    g_atomic_int_set(&self->stopping, TRUE);
    while (pthread_tryjoin_np(self->thread, NULL) == EBUSY) {
        pthread_kill(self->thread, SIGRTMIN);
        g_usleep(100);
    }
    self->trace.running = FALSE;
}

void trace_free(Trace *trace)
{
    Tracer *self = (Tracer *)trace;
    if (!self)
        return;
    trace_stop(trace);
    close(trace->socket);
    close(self->own_socket);
    g_hash_table_unref(trace->files);
    g_array_unref(trace->ends);
    g_array_unref(trace->lives);
    g_hash_table_unref(trace->addresses);
    g_hash_table_unref(self->tasks);
    g_free(trace->address_taken);
    g_free(trace->let_go);
    g_free(trace->server);
    g_free(self->lookups_in);
    g_free(self);
}
