// Reconnecting, and bringing a dead board back.
#include "remote/follower.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/number.h"
#include "base/text.h"
#include "process/interrupt.h"
#include "process/user.h"
#include "supervisor/basics.h"

#define PAUSE_S 0.5

void follower_clear(Follower *follower)
{
    g_clear_pointer(&follower->record, record_free);
    g_free(follower->folder);
    g_free(follower->resume_command);
    g_strfreev(follower->flags);
    g_strfreev(follower->command);
    g_free(follower->out);
    g_free(follower->said);
}

static const char *last_words(const Follower *follower)
{
    return *follower->said ? follower->said : "it went silent";
}

// A board that refuses the login is alive, and cutting its power would not help.
static gboolean was_turned_away(const Follower *follower)
{
    return g_regex_match_simple("Permission denied|Host key verification|authentication failures",
                                follower->said, G_REGEX_RAW, 0);
}

static gboolean check_first_try(const Follower *follower, GError **error)
{
    const RemoteRecord *record = follower->record;
    if (follower->ssh_status != LINK_FAILED)
        return error_input(error,
                           "cannot start aba on %s as '%s' (exit %d): %s. Install aba " ABA_VERSION
                           " there, or say how to start it with --remote-aba",
                           record->host, record->remote_aba, follower->ssh_status,
                           *follower->said ? follower->said : "no aba answered");
    if (record->recover && record->retries && !was_turned_away(follower))
        return TRUE;
    return error_run(error, "cannot connect to %s: %s", record->host, last_words(follower));
}

static void own_group(G_GNUC_UNUSED void *unused)
{
    setpgid(0, 0);
    signal(SIGPIPE, SIG_DFL);
    user_child_setup(NULL);
}

// A command that fails may still have done its job, so the board gets its time either way.
static void run_recover(const RemoteRecord *record)
{
    char *argv[] = {"/bin/sh", "-c", record->recover, NULL};
    g_auto(GStrv) envp =
        g_environ_setenv(user_environment(g_get_environ()), "ABA_HOST", record->host, TRUE);
    g_autoptr(GError) error = NULL;
    GPid pid;
    if (g_spawn_async_with_fds(NULL, argv, envp, G_SPAWN_DO_NOT_REAP_CHILD, own_group, NULL, &pid,
                               -1, STDERR_FILENO, -1, &error)) {
        // It is not interrupted, or a Ctrl-C could leave the plug switched off.
        int status = link_reap(pid, -pid, MAX(record->wait_s, 60));
        if (status == 0)
            return;
        error_run(&error, WIFEXITED(status) ? "exit %d" : "signal %d",
                  WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status));
    }
    text_warn("warning: --recover failed: %s", error->message);
}

static gboolean give_up(const Follower *follower, guint recoveries, GError **error)
{
    const RemoteRecord *record = follower->record;
    g_autofree char *tried = recoveries ? g_strdup_printf(", and --recover has been run %u time%s",
                                                          recoveries, recoveries == 1 ? "" : "s")
                                        : g_strdup("");
    if (!follower->met && !follower->resume)
        return error_run(error, "%s does not answer (%s)%s", record->host, last_words(follower),
                         tried);
    return error_run(error,
                     "%s does not answer (%s)%s. The trials so far are kept; when the board is "
                     "back, run: %s",
                     record->host, last_words(follower), tried, follower->resume_command);
}

static gboolean follow(Follower *follower, GError **error)
{
    const RemoteRecord *record = follower->record;
    guint recoveries = 0;
    double deadline_s = 0;
    for (;;) {
        gboolean last_try = interrupt_signal() != 0;
        ConnectionEnd end = connection_make(follower, error);
        if (end == CONNECTION_FAILED)
            return FALSE;
        if (interrupt_signal() &&
            (end == CONNECTION_DONE || last_try || !follower->met || follower->abandoned)) {
            if (end != CONNECTION_DONE && follower->met)
                text_warn("the run may still be going on %s; to find it again, run: %s",
                          record->host, follower->resume_command);
            return interrupt_check(error);
        }
        if (end == CONNECTION_DONE)
            return TRUE;
        if (!follower->met && deadline_s == 0 && !check_first_try(follower, error))
            return FALSE;
        gboolean may_recover = record->recover && recoveries < record->retries;
        if (end == CONNECTION_DROPPED || deadline_s == 0) {
            text_warn("no connection to %s (%s); trying again", record->host, last_words(follower));
            deadline_s = now_s() +
                         (may_recover ? MIN(follower->patience_s, record->wait_s) : record->wait_s);
        } else if (now_s() > deadline_s && !interrupt_signal()) {
            if (!may_recover || was_turned_away(follower))
                return give_up(follower, recoveries, error);
            g_autofree char *wait = number_format_duration(record->wait_s);
            text_warn("%s does not answer; running --recover (%u of %u), then waiting up to "
                      "%s",
                      record->host, ++recoveries, record->retries, wait);
            run_recover(record);
            deadline_s = now_s() + record->wait_s;
        }
        if (!interrupt_signal())
            g_usleep((gulong)((end == CONNECTION_DROPPED ? 0.1 : PAUSE_S) * G_USEC_PER_SEC));
    }
}

gboolean follower_run(Follower *follower, GError **error)
{
    RemoteRecord *record = follower->record;
    const char *folder = follower->folder;
    g_autoptr(GPtrArray) uploads = follower->uploads = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) stderr_text = g_string_new(NULL);
    follower->stderr_text = stderr_text;
    for (char **path = record->sent; path && *path; path++)
        if (g_file_test(*path, G_FILE_TEST_EXISTS) && !upload_add(uploads, *path, error))
            return FALSE;
    record->files = record->files ?: upload_name(uploads);
    if (!(follower->command = link_command(record, &follower->patience_s, error)))
        return FALSE;
    int lock = g_mkdir_with_parents(folder, 0777) == 0
                   ? open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC)
                   : -1;
    if (lock < 0)
        return error_input(error, "cannot create %s: %s; choose another place with --out", folder,
                           g_strerror(errno));
    gboolean taken = flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    interrupt_watch();
    sighandler_t on_pipe = signal(SIGPIPE, SIG_IGN);
    gboolean done =
        taken ? error_run(error, "%s is being written by another aba; let it finish, or stop it",
                          folder)
              : follow(follower, error);
    signal(SIGPIPE, on_pipe);
    close(lock);
    return done;
}
