/* The commands `watch` and `guard`, which serve other programs that use the NPU. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "worker/command.h"

#define WATCHER_NAME "libork_watch.so"

/* Only on a Rockchip board: elsewhere a DRM node that cannot be opened is some GPU's. */
static bool guard_if_npu(bool *found, GError **error)
{
    if (g_str_equal(system_soc(), "unknown"))
        return true;
    g_autoptr(DrmDevice) device = device_find(error);
    *found = device && device->fd >= 0;
    return device && (!*found || guard_acquire(device, error));
}

static bool run_guard(char **arguments, GError **error)
{
    int backend = BACKEND_AUTO;
    gboolean hold = false;
    const Option options[] = {
        {OPTION_BACKEND(&backend)},
        {"hold", NULL, "Only take the lock, and keep it until stdin closes", .flag = &hold},
        {0},
    };
    if (!options_parse(&command_guard, arguments, options, NULL, error))
        return false;
    return hold ? guard_hold(error) : backend == BACKEND_HOST || guard_if_npu(&(bool){0}, error);
}

static char **watched_environment(int watch_fd, GError **error)
{
    g_autofree char *watcher = library_find_own(WATCHER_NAME, error);
    if (!watcher)
        return NULL;
    /* LD_PRELOAD cannot quote a space or a colon, so such a path is given as a descriptor. */
    g_autofree char *own = g_strdup_printf("/proc/%d/fd", getpid());
    int watcher_fd = strpbrk(watcher, " :") ? open(watcher, O_RDONLY | O_CLOEXEC) : -1;
    g_autofree char *name =
        watcher_fd < 0 ? g_strdup(watcher) : g_strdup_printf("%s/%d", own, watcher_fd);
    g_autofree char *preload = g_strjoin(":", name, g_getenv("LD_PRELOAD"), NULL);
    g_autofree char *file = g_strdup_printf("%s/%d", own, watch_fd);
    char **environment = g_environ_setenv(g_get_environ(), "LD_PRELOAD", preload, true);
    return g_environ_setenv(environment, WATCH_FILE_VARIABLE, file, true);
}

static bool run_to_end(char **command, char **environment, int *status, GError **error)
{
    const GSpawnFlags flags = G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD |
                              G_SPAWN_CHILD_INHERITS_STDIN | G_SPAWN_LEAVE_DESCRIPTORS_OPEN;
    g_autoptr(GError) cause = NULL;
    GPid child;
    if (g_spawn_async(NULL, command, environment, flags, stop_release_in_child, NULL, &child,
                      &cause)) {
        *status = stop_wait_for(child);
        return true;
    }
    if (cause->code != G_SPAWN_ERROR_NOENT)
        return error_fail(error, "cannot start '%s'; is it a program?", command[0]);
    return error_fail(error, "the program '%s' was not found; check the spelling, or install it",
                      command[0]);
}

static bool pass_on_status(char **command, int status, GError **error)
{
    if (WIFSIGNALED(status))
        return error_exit(error, 128 + WTERMSIG(status), "%s was ended by signal %d (%s)",
                          command[0], WTERMSIG(status), strsignal(WTERMSIG(status)));
    return status == 0 || error_exit(error, WEXITSTATUS(status), "%s exited with status %d",
                                     command[0], WEXITSTATUS(status));
}

typedef struct {
    int jobs; /* 0 for all */
    gboolean trace, quiet;
} WatchRequest;

static void report(const Watch *watch, const char *program, bool on_board)
{
    /* The program may have left its last line open. */
    fputc('\n', stderr);
    if (watch->jobs == 0)
        failure_warn("%s submitted nothing to the NPU", program);
    watch_report(watch, stderr);
    metrics_runtime_file(watch->runtime, stderr);
    bool may_have_copied = on_board && watch->buffers > 0 && watch->imported_bytes == 0;
    g_autofree char *trouble = may_have_copied ? device_heap_trouble() : NULL;
    if (trouble)
        fprintf(stderr, WATCH_NOTE "%s\n", trouble);
}

static bool watch_command(char **command, const WatchRequest *request, bool on_board,
                          GError **error)
{
    int fd = memfd_create("aba-ork-watch", MFD_CLOEXEC);
    Watch *watch = fd < 0 ? NULL : watch_new(fd);
    if (!watch)
        return error_fail(error, "cannot share memory with the watcher: %s", g_strerror(errno));
    watch->jobs_to_decode = request->jobs ?: G_MAXLONG;
    watch->trace = request->trace;
    g_auto(GStrv) environment = watched_environment(fd, error);
    timeline_start(&watch->timeline);
    int status = 0;
    if (!environment || !run_to_end(command, environment, &status, error))
        return false;
    if (!request->quiet)
        report(watch, command[0], on_board);
    /* The runtime ignores some failed submits, so the program may have ended well despite this. */
    if (watch->refusal[0])
        return error_fail(error, "%s", watch->refusal);
    return pass_on_status(command, status, error) && knobs_refuse_misread(&watch->variables, error);
}

static bool run_watch(char **arguments, GError **error)
{
    WatchRequest request = {0};
    const Option options[] = {
        {"jobs", "COUNT", "Decode and check only this many jobs", .number = &request.jobs, 1,
         G_MAXINT, "all"},
        {OPTION_TRACE(&request.trace)},
        {"quiet", NULL, "Check the jobs, but print no report", .flag = &request.quiet},
        {0},
    };
    size_t count = 0;
    while (arguments[count] && !g_str_equal(arguments[count], "--"))
        count++;
    g_autofree char **own = g_memdup2(arguments, (count + 1) * sizeof *arguments);
    own[count] = NULL;
    bool has_command = arguments[count] && arguments[count + 1];
    if (!has_command && !g_strv_contains((const char *const *)own, "--help") &&
        !g_strv_contains((const char *const *)own, "-h"))
        return error_refuse(error,
                            "give the command after --, as in `aba-ork watch -- llama-bench`");
    char **command = arguments + count + 1;
    bool on_board = false;
    return options_parse(&command_watch, own, options, NULL, error) &&
           knobs_refuse_misleading(error) && knobs_refuse_unsafe(error) &&
           knobs_refuse_for_model(command, error) && guard_if_npu(&on_board, error) &&
           watch_command(command, &request, on_board, error);
}

const WorkerCommand command_watch = {
    "watch",
    "Run the command after --, and say on stderr what it gave the NPU",
    "  aba-ork watch -- llama-bench -m model.gguf -ngl 0\n",
    run_watch,
};

const WorkerCommand command_guard = {
    "guard",
    "Fail if the NPU is in use or wedged; as root it sees every user",
    "  aba-ork guard\n",
    run_guard,
};
