// Reads the system calls of a traced process: the files, sockets and pipes that they used.
#include "process/tracer.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NO_ARGUMENT = -1 };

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

struct stat task_descriptor(const Task *task, int fd)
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
    mode_t mode = task_descriptor(task, (int)result).st_mode;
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

char *task_named_path(const Task *task)
{
    return path_argument(task, find_file_call(task->call.entry.nr));
}

// dash starts no process for a simple command that it cannot find. It only says so, in one write
// for the line and one for the cause, and the script may have sent those to /dev/null.
static void note_missing_command(Tracer *self, Task *task)
{
    const uint64_t *arguments = task->call.entry.args;
    char text[PATH_MAX] = "";
    if (task->call.entry.nr == SYS_write && arguments[2] < sizeof text)
        peek(task, arguments[1], text, arguments[2]);
    if (task->named_a_line && g_str_has_suffix(text, ": not found")) {
        TracedEnd end = {.wait_status = W_EXITCODE(EXIT_NOT_FOUND, 0)};
        g_strlcpy(end.name, task->end.name, sizeof end.name);
        g_array_append_val(self->trace.ends, end);
    }
    task->named_a_line = g_str_has_suffix(text, ": ");
}

static void note_complaint(Tracer *self, Task *task, Task *process)
{
    note_missing_command(self, task);
    if (process->wrote_stderr)
        return;
    process->wrote_stderr = TRUE;
    struct stat out = task_descriptor(task, STDOUT_FILENO);
    process->end.complained = S_ISFIFO(out.st_mode) && out.st_ino != self->trial_out &&
                              task_descriptor(task, STDERR_FILENO).st_ino == self->trial_err;
}

static void note_signal_action(Task *task, Task *process)
{
    const uint64_t *arguments = task->call.entry.args;
    struct {
        void (*handler)(int);
        unsigned long flags;
    } action = {0}; // the start of the kernel's sigaction, which is not laid out as libc's is
    if (arguments[0] == SIGQUIT || arguments[0] == SIGCHLD)
        peek(task, arguments[1], &action, sizeof action);
    // A shell makes a background job ignore SIGQUIT, between its fork and its exec.
    if (arguments[0] == SIGQUIT && !task->has_executed)
        task->end.background = action.handler == SIG_IGN;
    if (arguments[0] == SIGCHLD)
        process->ignores_children = action.handler == SIG_IGN || action.flags & SA_NOCLDWAIT;
}

void task_note_call(Tracer *self, Task *task, Task *process, gint64 result)
{
    guint64 number = task->call.entry.nr;
    const uint64_t *arguments = task->call.entry.args;
    const FileCall *call = find_file_call(number);
    if (call)
        note_file_call(self, task, call, result);
    else if (number == SYS_mmap && arguments[2] & PROT_EXEC && !(arguments[3] & MAP_ANONYMOUS))
        note_descriptor(self, task, (int)arguments[4], USE_LIBRARY);
    else if (number == SYS_getdents64)
        note_descriptor(self, task, (int)arguments[0], USE_LISTING);
    else if ((number == SYS_write || number == SYS_writev) && arguments[0] == STDERR_FILENO)
        note_complaint(self, task, process);
    else if (number == SYS_bind || (number == SYS_getsockname && self->bound_any_port))
        note_bind(self, task, result);
    else if (number == SYS_connect && (result == 0 || result == -EINPROGRESS))
        note_server(self, address_argument(task, 1));
    else if (number == SYS_sendto && result >= 0)
        note_server(self, address_argument(task, 4));
    else if (number == SYS_io_uring_setup && result >= 0)
        keep_first(&self->trace.let_go, "what went through io_uring");
    else if (number == SYS_rt_sigaction && arguments[1] && result == 0)
        note_signal_action(task, process);
}
