#include "process/trace.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "supervisor/basics.h"
#include "supervisor/family.h"

// Each system call costs some microseconds more. Past this allowance the trial is left to itself.
enum { FREE_CALLS = 100000, CALLS_PER_S = 1000 };
enum { NO_ARGUMENT = -1 };

typedef struct __ptrace_syscall_info CallInfo;

// One thread. What concerns its whole process is kept in the task of the main thread.
typedef struct {
    pid_t id, process;
    CallInfo call; // the entry of the system call that it is in
    TracedEnd end;
    char *program; // the path in its last execve, until that has succeeded
    gboolean has_executed, wrote_stderr;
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

// The system calls that name a file, and which of their arguments say what.
typedef struct {
    guint64 number;
    FileUse use;
    int folder, path, flags;
} FileCall;

static const FileCall file_calls[] = {
    {SYS_openat, USE_READ, 0, 1, 2},
    {SYS_openat2, USE_READ, 0, 1, 2},
    {SYS_execve, USE_PROGRAM, NO_ARGUMENT, 0, NO_ARGUMENT},
    {SYS_execveat, USE_PROGRAM, 0, 1, NO_ARGUMENT},
    {SYS_statx, USE_LOOKUP, 0, 1, NO_ARGUMENT},
    {SYS_faccessat, USE_LOOKUP, 0, 1, NO_ARGUMENT},
    {SYS_faccessat2, USE_LOOKUP, 0, 1, NO_ARGUMENT},
    {SYS_readlinkat, USE_LOOKUP, 0, 1, NO_ARGUMENT},
    {SYS_chdir, USE_LOOKUP, NO_ARGUMENT, 0, NO_ARGUMENT},
#ifdef SYS_newfstatat
    {SYS_newfstatat, USE_LOOKUP, 0, 1, NO_ARGUMENT},
#endif
#ifdef SYS_open // aarch64 has only the calls above
    {SYS_open, USE_READ, NO_ARGUMENT, 0, 1},
    {SYS_stat, USE_LOOKUP, NO_ARGUMENT, 0, NO_ARGUMENT},
    {SYS_lstat, USE_LOOKUP, NO_ARGUMENT, 0, NO_ARGUMENT},
    {SYS_access, USE_LOOKUP, NO_ARGUMENT, 0, NO_ARGUMENT},
    {SYS_readlink, USE_LOOKUP, NO_ARGUMENT, 0, NO_ARGUMENT},
#endif
};

const char *path_inside(const char *folder, const char *path)
{
    const char *rest = folder && g_str_has_prefix(path, folder) ? path + strlen(folder) : "x";
    return *rest == '/' ? rest + 1 : *rest ? NULL : rest;
}

GHashTable *trace_files_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

void trace_add_file(GHashTable *files, const char *path, const char *name, FileUse use)
{
    TracedFile *file = g_hash_table_lookup(files, path);
    if (!file) {
        file = g_malloc0(sizeof *file + strlen(name) + 1);
        memcpy(file->name, name, strlen(name));
        g_hash_table_insert(files, g_strdup(path), file);
    }
    file->uses |= use == USE_OUTPUT && file->uses & USE_READ ? 0 : use;
}

static void keep_first(char **kept, const char *text)
{
    if (!*kept)
        *kept = g_strdup(text);
}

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
        read_status(task);
        g_hash_table_insert(self->tasks, &task->id, task);
    }
    return task;
}

// A text may end just before a page that is not mapped. The part up to there is still copied.
static gboolean peek(const Task *task, guint64 address, void *bytes, gsize most)
{
    struct iovec to = {bytes, most};
    struct iovec from = {(void *)(guintptr)address, most}; // NOLINT(performance-no-int-to-ptr)
    return process_vm_readv(task->id, &to, 1, &from, 1, 0) > 0;
}

static char *descriptor_link(const Task *task, int fd)
{
    return fd == AT_FDCWD ? g_strdup_printf("/proc/%d/cwd", task->id)
                          : g_strdup_printf("/proc/%d/fd/%d", task->id, fd);
}

static char *descriptor_path(const Task *task, int fd)
{
    g_autofree char *link = descriptor_link(task, fd);
    return g_file_read_link(link, NULL);
}

static struct stat descriptor_status(const Task *task, int fd)
{
    g_autofree char *link = descriptor_link(task, fd);
    struct stat status;
    return stat(link, &status) == 0 ? status : (struct stat){0};
}

static char *absolute_path(const Task *task, int folder, const char *path)
{
    g_autofree char *base = *path == '/' ? g_strdup("/") : descriptor_path(task, folder);
    return base && *base == '/' ? g_canonicalize_filename(path, base) : NULL;
}

static char *path_argument(const Task *task, const FileCall *call)
{
    const uint64_t *arguments = task->call.entry.args;
    char path[PATH_MAX] = "";
    if (!peek(task, arguments[call->path], path, sizeof path - 1))
        return NULL;
    int folder = call->folder == NO_ARGUMENT ? AT_FDCWD : (int)arguments[call->folder];
    return absolute_path(task, folder, path);
}

// "port 80" or a socket's path; NULL for other kinds, and for a port that the kernel is to choose.
static char *address_argument(const Task *task, int index)
{
    const uint64_t *arguments = task->call.entry.args;
    union {
        struct sockaddr_un local;
        struct sockaddr_in internet; // IPv6 has its port in the same place
        char bytes[sizeof(struct sockaddr_un) + 1];
    } address = {.bytes = ""};
    if (!arguments[index] ||
        !peek(task, arguments[index], &address, MIN(arguments[index + 1], sizeof address.local)))
        return NULL;
    int family = address.local.sun_family, port = ntohs(address.internet.sin_port);
    const char *path = address.local.sun_path;
    if (family == AF_UNIX)
        return *path ? absolute_path(task, AT_FDCWD, path) : g_strconcat("@", path + 1, NULL);
    return (family == AF_INET || family == AF_INET6) && port ? g_strdup_printf("port %d", port)
                                                             : NULL;
}

static void note_server(Tracer *self, char *stolen_address)
{
    g_autofree char *address = stolen_address;
    // libc asks these for names, and sends them its log.
    if (address && !g_hash_table_contains(self->trace.addresses, address) &&
        !g_regex_match_simple("^(/var)?/run/(nscd|systemd)/|^/dev/log$", address, G_REGEX_RAW, 0))
        keep_first(&self->trace.server, address);
}

static void note_bind(Tracer *self, const Task *task, gint64 result)
{
    g_autofree char *address = address_argument(task, 1);
    self->bound_any_port |= !address;
    if (!address || (result != 0 && result != -EADDRINUSE))
        return;
    g_free(self->trace.address_taken);
    self->trace.address_taken = result ? g_strdup(address) : NULL;
    if (result == 0)
        g_hash_table_add(self->trace.addresses, g_steal_pointer(&address));
}

static void note_file_call(Tracer *self, const Task *task, const FileCall *call, gint64 result)
{
    gboolean opened = call->use == USE_READ && result >= 0;
    g_autofree char *name = opened || self->lookups_in ? path_argument(task, call) : NULL;
    if (name && path_inside(self->lookups_in, name))
        trace_add_file(self->trace.files, name, name, USE_LOOKUP);
    if (!opened)
        return;
    guint64 flags = task->call.entry.args[call->flags];
    if (call->number == SYS_openat2)
        peek(task, flags, &flags, sizeof flags);
    g_autofree char *path = descriptor_path(task, (int)result);
    mode_t mode = descriptor_status(task, (int)result).st_mode;
    gboolean fresh = flags & (O_TRUNC | O_EXCL);
    if (!path || !name)
        keep_first(&self->trace.let_go, "a program that hides its files");
    else if (S_ISFIFO(mode) && *path == '/')
        note_server(self, g_steal_pointer(&path));
    else if (S_ISREG(mode) && !(flags & O_PATH) && (fresh || (flags & O_ACCMODE) != O_WRONLY))
        trace_add_file(self->trace.files, path, name, fresh ? USE_OUTPUT : USE_READ);
}

static void note_descriptor(Tracer *self, const Task *task, int fd, FileUse use)
{
    g_autofree char *path = fd >= 0 ? descriptor_path(task, fd) : NULL;
    if (path && (use != USE_LISTING || path_inside(self->lookups_in, path)))
        trace_add_file(self->trace.files, path, path, use);
}

static const FileCall *find_file_call(guint64 number)
{
    for (const FileCall *call = file_calls; call < file_calls + G_N_ELEMENTS(file_calls); call++)
        if (call->number == number)
            return call;
    return NULL;
}

static void note_complaint(Tracer *self, const Task *task)
{
    Task *process = task_of(self, task->process);
    if (process->wrote_stderr)
        return;
    process->wrote_stderr = TRUE;
    struct stat out = descriptor_status(task, STDOUT_FILENO);
    process->end.complained = S_ISFIFO(out.st_mode) && out.st_ino != self->trial_out &&
                              descriptor_status(task, STDERR_FILENO).st_ino == self->trial_err;
}

static void on_return(Tracer *self, Task *task, gint64 result)
{
    guint64 number = task->call.entry.nr;
    const uint64_t *arguments = task->call.entry.args;
    const FileCall *call = find_file_call(number);
    void (*handler)(int) = SIG_DFL;
    if (call)
        note_file_call(self, task, call, result);
    else if (number == SYS_mmap && arguments[2] & PROT_EXEC && !(arguments[3] & MAP_ANONYMOUS))
        note_descriptor(self, task, (int)arguments[4], USE_LIBRARY);
    else if (number == SYS_getdents64)
        note_descriptor(self, task, (int)arguments[0], USE_LISTING);
    else if ((number == SYS_write || number == SYS_writev) && arguments[0] == STDERR_FILENO)
        note_complaint(self, task);
    else if (number == SYS_bind || (number == SYS_getsockname && self->bound_any_port))
        note_bind(self, task, result);
    else if (number == SYS_connect && (result == 0 || result == -EINPROGRESS))
        note_server(self, address_argument(task, 1));
    else if (number == SYS_sendto && result >= 0)
        note_server(self, address_argument(task, 4));
    else if (number == SYS_io_uring_setup && result >= 0)
        keep_first(&self->trace.let_go, "what went through io_uring");
    // A shell makes a background job ignore SIGQUIT, between its fork and its exec.
    else if (number == SYS_rt_sigaction && arguments[0] == SIGQUIT && arguments[1] &&
             !task->has_executed && peek(task, arguments[1], (void *)&handler, sizeof handler))
        task->end.background = handler == SIG_IGN;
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
    process->program = path_argument(task, find_file_call(number));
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
        on_return(self, task, info.exit.rval);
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
    if (task && task->process == id && status != 0) {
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
        self->trial_out = descriptor_status(task_of(self, pid), STDOUT_FILENO).st_ino;
        self->trial_err = descriptor_status(task_of(self, pid), STDERR_FILENO).st_ino;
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
    g_hash_table_unref(trace->addresses);
    g_hash_table_unref(self->tasks);
    g_free(trace->address_taken);
    g_free(trace->let_go);
    g_free(trace->server);
    g_free(self->lookups_in);
    g_free(self);
}
