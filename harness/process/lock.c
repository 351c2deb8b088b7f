#include "process/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/text.h"
#include "process/interrupt.h"
#include "supervisor/basics.h"
#include "supervisor/family.h"
#include "supervisor/protocol.h"

#define MOMENT_S 0.2     // in which a holder that was just killed, or is just starting, settles
#define CLEANING_UP_S 10 // for the supervisor of a dead aba, even when asked not to wait

typedef struct {
    struct sockaddr_un address;
    socklen_t length;
} Name;

typedef struct {
    int connection; // never accepted: it breaks when the lock is let go. Or -1
    gboolean is_parent, cleaning_up;
    char *description;
} Holder;

static void holder_clear(Holder *holder)
{
    if (holder->connection >= 0)
        close(holder->connection);
    g_free(holder->description);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Holder, holder_clear)

static const char *private_dir(void)
{
    const char *path = g_getenv("ABA_STATE_DIR");
    return path && *path ? path : NULL;
}

const char *lock_state_dir(void)
{
    if (private_dir())
        return private_dir();
    return g_file_test("/var/tmp", G_FILE_TEST_IS_DIR) ? "/var/tmp" : "/tmp";
}

static gboolean open_state_dir(Lock *lock, Name *name, GError **error)
{
    const char *path = lock_state_dir();
    struct stat status;
    if (g_mkdir_with_parents(path, 0777) < 0 ||
        (lock->state_dir = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0 ||
        fstat(lock->state_dir, &status) < 0)
        return error_run(error, "cannot use %s for the journal: %s; set ABA_STATE_DIR to a folder",
                         path, g_strerror(errno));
    g_autofree char *text = private_dir()
                                ? g_strdup_printf("aba-lock-%jx-%jx", (uintmax_t)status.st_dev,
                                                  (uintmax_t)status.st_ino)
                                : g_strdup("aba-lock");
    *name = (Name){{.sun_family = AF_UNIX}, offsetof(struct sockaddr_un, sun_path) + 1};
    name->length += g_strlcpy(name->address.sun_path + 1, text, sizeof name->address.sun_path - 1);
    return TRUE;
}

// The arguments of a supervisor, or NULL when `pid` is hidden or is something else.
static char **supervisor_arguments(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/cmdline", pid);
    g_autofree char *text = NULL;
    gsize length;
    if (!g_file_get_contents(path, &text, &length, NULL))
        return NULL;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    guint count = 0;
    for (const char *at = text; at < text + length; at += strlen(at) + 1, count++) {
        g_autofree char *word = text_printable(at, -1, FALSE);
        g_strv_builder_add(words, word);
    }
    return count == ARGUMENT_COUNT ? g_strv_builder_end(words) : NULL;
}

static void identify(Holder *holder, const struct ucred *peer)
{
    holder->is_parent = process_is_ancestor(peer->pid);
    g_auto(GStrv) words = supervisor_arguments(peer->pid);
    const char *dash = words ? strrchr(words[ARGUMENT_RUN_ID], '-') : NULL;
    Process supervisor;
    if (!dash || !process_read(peer->pid, &supervisor)) {
        holder->description = g_strdup_printf("pid %d, uid %u", peer->pid, peer->uid);
        return;
    }
    holder->is_parent |= g_strcmp0(g_getenv(RUN_MARKER), words[ARGUMENT_RUN_ID]) == 0;
    holder->cleaning_up = supervisor.parent != g_ascii_strtoll(dash + 1, NULL, 10);
    holder->description =
        g_strdup_printf("%s, pid %d, user %s%s", words[ARGUMENT_LABEL],
                        holder->cleaning_up ? supervisor.pid : supervisor.parent,
                        words[ARGUMENT_USER], holder->cleaning_up ? ", still cleaning up" : "");
}

static Holder find_holder(const Name *name)
{
    Holder holder = {.connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)};
    struct ucred peer;
    socklen_t length = sizeof peer;
    if (connect(holder.connection, (const struct sockaddr *)&name->address, name->length) == 0 &&
        getsockopt(holder.connection, SOL_SOCKET, SO_PEERCRED, &peer, &length) == 0) {
        identify(&holder, &peer);
        return holder;
    }
    holder_clear(&holder);
    return (Holder){.connection = -1, .description = g_strdup("it is only just starting")};
}

static gboolean wait_for_change(const Holder *holder, double seconds, GError **error)
{
    struct pollfd broken = {.fd = holder->connection};
    return interrupt_poll(&broken, 1, holder->connection < 0 ? 0.02 : seconds, error) !=
           WAIT_INTERRUPTED;
}

static gboolean acquire(Lock *lock, const Name *name, LockMode mode, GError **error)
{
    double began_s = now_s();
    g_autofree char *named = NULL;
    while (bind(lock->socket, (const struct sockaddr *)&name->address, name->length) < 0) {
        if (errno != EADDRINUSE)
            return error_run(error, "cannot take the machine's lock: %s", g_strerror(errno));
        g_auto(Holder) holder = find_holder(name);
        if (holder.is_parent && mode != LOCK_ALONE) {
            close(lock->socket);
            lock->socket = -1;
            return TRUE;
        }
        gboolean passing = holder.connection < 0 || (holder.cleaning_up && mode != LOCK_WAIT);
        double patience_s = began_s + (passing ? CLEANING_UP_S : MOMENT_S) - now_s();
        if (patience_s <= 0 && mode != LOCK_WAIT)
            return error_run(error, "another run is using this machine (%s)", holder.description);
        if (patience_s <= 0 && g_strcmp0(named, holder.description) != 0 &&
            (!named || holder.connection >= 0)) {
            notice("another run is using this machine (%s); waiting for it", holder.description);
            g_free(named);
            named = g_strdup(holder.description);
        }
        if (!wait_for_change(&holder, patience_s > 0 ? patience_s : INFINITY, error))
            return FALSE;
    }
    return TRUE;
}

// If stderr were closed, the lock's socket would get its number, and messages would go into it.
static void fill_standard_descriptors(void)
{
    int fd;
    while ((fd = open("/dev/null", O_RDWR)) >= 0 && fd <= STDERR_FILENO)
        continue;
    if (fd >= 0)
        close(fd);
}

gboolean lock_take(Lock *lock, LockMode mode, GError **error)
{
    fill_standard_descriptors();
    *lock = (Lock){socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), .state_dir = -1};
    Name name;
    if (open_state_dir(lock, &name, error) && acquire(lock, &name, mode, error))
        return TRUE;
    lock_release(lock);
    return FALSE;
}

void lock_release(Lock *lock)
{
    if (lock->socket >= 0)
        close(lock->socket);
    if (lock->state_dir >= 0)
        close(lock->state_dir);
    *lock = (Lock){-1, -1};
}
