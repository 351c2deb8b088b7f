#include "drm/npu.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "watch/watch.h"

enum { LOCK_POLL_US = 20000, FAULT_WINDOW_S = 120, LOG_RECORD_BYTES = 8192 };

/* npu_guard.sh hands its lock to the command as an open descriptor. Locking that descriptor again
 * succeeds, where a new one would wait for our own parent. */
static bool is_inherited(const struct stat *lock)
{
    g_autoptr(GDir) fds = g_dir_open("/proc/self/fd", 0, NULL);
    for (const char *name; fds && (name = g_dir_read_name(fds));) {
        int fd = (int)g_ascii_strtoll(name, NULL, 10);
        struct stat status;
        if (fcntl(fd, F_GETFD) == 0 && fstat(fd, &status) == 0 && status.st_dev == lock->st_dev &&
            status.st_ino == lock->st_ino && flock(fd, LOCK_EX | LOCK_NB) == 0)
            return true;
    }
    return false;
}

static bool take_lock(int fd, const char *path, GError **error)
{
    double wait_s = g_ascii_strtod(g_getenv("ORK_NPU_LOCK_WAIT") ?: "0", NULL);
    double deadline_us = system_now_us() + 1e6 * wait_s;
    for (bool first = true; flock(fd, LOCK_EX | LOCK_NB) != 0; first = false) {
        if (!(system_now_us() < deadline_us))
            return error_fail(error,
                              "another program holds the NPU's lock %s; let it finish, or set "
                              "ORK_NPU_LOCK_WAIT to the seconds to wait",
                              path);
        if (!stop_check(error))
            return false;
        if (first)
            failure_warn("another program holds %s; waiting up to %g s for it", path, wait_s);
        g_usleep(LOCK_POLL_US);
    }
    return true;
}

/* The authors' guard opens the file with O_CREAT, which in /tmp is refused even to root unless root
 * or the caller owns it (fs.protected_regular). So only root makes it, and for everyone. */
static bool lock_authors_file(GError **error)
{
    g_autofree char *path = system_path("/tmp/ork-npu.lock");
    const int flags = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
    bool is_root = geteuid() == 0;
    int fd = open(path, flags);
    if (fd < 0 && errno == ENOENT && !is_root)
        return true;
    if (fd < 0 && errno == ENOENT)
        fd = open(path, flags | O_CREAT, 0666);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return error_fail(error, "cannot open the NPU's lock %s: %s", path, g_strerror(errno));
    bool is_bare_lock = S_ISREG(status.st_mode) && status.st_size == 0 && status.st_nlink == 1;
    if (is_root && is_bare_lock && (fchown(fd, 0, 0) != 0 || fchmod(fd, 0666) != 0))
        failure_warn("cannot open %s to all users: %s", path, g_strerror(errno));
    return flock(fd, LOCK_EX | LOCK_NB) == 0 || is_inherited(&status) || take_lock(fd, path, error);
}

/* Locks the nodes whose names start with `kind`, for when there is no lock file. That keeps other
 * workers out, and the authors' guard stands back from a render node that is open. */
static bool lock_nodes(const DrmDevice *device, const char *kind, GError **error)
{
    for (guint index = 0; index < device->nodes->len; index++) {
        const char *path = device->nodes->pdata[index];
        g_autofree char *name = g_path_get_basename(path);
        int fd = g_str_has_prefix(name, kind) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
        if (fd >= 0 && !take_lock(fd, path, error))
            return false;
    }
    return true;
}

static char *read_process_file(const char *pid, const char *name)
{
    g_autofree char *path = g_build_filename("/proc", pid, name, NULL);
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}

static bool maps_a_node(const char *pid, const DrmDevice *device)
{
    g_autofree char *maps = read_process_file(pid, "maps");
    for (guint index = 0; index < device->nodes->len; index++) {
        g_autofree char *ending = g_strdup_printf(" %s\n", (char *)device->nodes->pdata[index]);
        if (strstr(maps, ending))
            return true;
    }
    return false;
}

/* An open node proves nothing, since a display server opens every card; a mapping does. */
static bool check_no_other_user(const DrmDevice *device, GError **error)
{
    g_autofree char *own = g_strdup_printf("%d", getpid());
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
    for (const char *pid; processes && (pid = g_dir_read_name(processes));) {
        if (!g_ascii_isdigit(pid[0]) || g_str_equal(pid, own) || !maps_a_node(pid, device))
            continue;
        g_autofree char *name = read_process_file(pid, "comm");
        return error_fail(error,
                          "process %s (%s) is using the NPU, and two users wedge it; "
                          "stop that one with SIGTERM, never SIGKILL",
                          pid, g_strchomp(name));
    }
    return true;
}

/* A record reads "priority,sequence,microseconds,flags;text" (Linux, ABI/testing/dev-kmsg). */
static bool is_recent_fault(const char *record, double now_us)
{
    if (!strcasestr(record, "rknpu") ||
        !g_regex_match_simple("job (abort|timeout|commit failed)", record, G_REGEX_RAW, 0))
        return false;
    g_auto(GStrv) fields = g_strsplit(record, ",", 4);
    return g_strv_length(fields) == 4 &&
           now_us - g_ascii_strtod(fields[2], NULL) < FAULT_WINDOW_S * 1e6;
}

static bool check_no_recent_fault(GError **error)
{
    char buffer[LOG_RECORD_BYTES], record[LOG_RECORD_BYTES];
    g_autofree char *path = system_path("/dev/kmsg");
    g_autoptr(FILE) log = fopen(path, "re");
    if (!log || fcntl(fileno(log), F_SETFL, O_NONBLOCK) != 0)
        return true;
    setvbuf(log, buffer, _IOFBF, sizeof buffer);
    double now_us = system_now_us();
    while (fgets(record, sizeof record, log)) {
        if (!is_recent_fault(record, now_us))
            continue;
        const char *text = strchr(g_strchomp(record), ';');
        return error_fail(error,
                          "the NPU may be wedged: the kernel just logged \"%s\"; "
                          "wait %d s, and reboot if it comes back",
                          text ? text + 1 : record, FAULT_WINDOW_S);
    }
    return true;
}

bool guard_acquire(const DrmDevice *device, GError **error)
{
    /* Under `aba-ork watch`, that command holds the locks and has made the checks. */
    if (g_getenv(WATCH_FILE_VARIABLE))
        return true;
    /* aba locks only the render node, so that two workers in one trial keep each other out. */
    bool held = g_getenv(GUARD_HELD_VARIABLE) != NULL;
    return (held || lock_authors_file(error)) && lock_nodes(device, held ? "card" : "", error) &&
           check_no_other_user(device, error) && check_no_recent_fault(error);
}

bool guard_hold(GError **error)
{
    bool is_needed = !g_str_equal(system_soc(), "unknown");
    /* A user who may not open the NPU can still time other things. */
    g_autoptr(DrmDevice) device = is_needed ? device_find(NULL) : NULL;
    if ((is_needed && !lock_authors_file(error)) ||
        (device && !lock_nodes(device, "render", error)))
        return false;
    puts("locked=1");
    fflush(stdout);
    getchar();
    while (device && stop_check(NULL) && !check_no_other_user(device, NULL))
        g_usleep(10 * LOCK_POLL_US);
    return true;
}
