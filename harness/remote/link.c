// The ssh process that reaches the board.
#include "remote/follower.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/strv.h"
#include "base/text.h"
#include "process/user.h"
#include "supervisor/basics.h"

#define ALIVE_INTERVAL_S 5
enum { ALIVE_COUNT = 3, EXIT_WAIT_S = 2 };

// What `ssh -G` prints: the settings that would apply to the host. It makes no connection.
static char *read_settings(char **ssh, const char *host, GError **error)
{
    g_auto(GStrv) words = STRV_JOIN(ssh, STRV("-G", "--", host));
    g_autofree char *out = NULL, *said = NULL;
    g_autoptr(GError) cause = NULL;
    g_auto(GStrv) envp = user_environment(g_get_environ());
    int status;
    if (!g_spawn_sync(NULL, words, envp, G_SPAWN_SEARCH_PATH, user_child_setup, NULL, &out, &said,
                      &status, &cause)) {
        error_input(error, "--host needs OpenSSH's ssh (Debian: openssh-client): %s",
                    cause->message);
        return NULL;
    }
    if (WIFEXITED(status) && WEXITSTATUS(status) == LINK_FAILED) {
        error_input(error, "ssh refuses that host or its configuration: %s", g_strstrip(said));
        return NULL;
    }
    return g_steal_pointer(&out);
}

static int setting(const char *settings, const char *name)
{
    g_autofree char *key = g_strdup_printf("\n%s ", name);
    const char *found = strstr(settings, key);
    return found ? (int)g_ascii_strtoll(found + strlen(key), NULL, 10) : 0;
}

// ssh hands the name to a shell in ProxyCommand and Match exec, and older releases do not check it.
static gboolean is_host_name(const char *host)
{
    return *host != '-' &&
           g_regex_match_simple("^[^\\x00-\\x20'\"`$\\\\;&<>|(){}]+\\z", host, G_REGEX_RAW, 0);
}

char **link_command(const RemoteRecord *record, double *patience_s, GError **error)
{
    if (!is_host_name(record->host)) {
        g_autofree char *shown = text_printable(record->host, -1, FALSE);
        error_input(error,
                    "--host: '%s' is not a host name; give [USER@]HOST or a name from "
                    "~/.ssh/config, which is also the place for ssh's options",
                    shown);
        return NULL;
    }
    char **ssh = record->ssh_config ? STRV("ssh", "-F", record->ssh_config) : STRV("ssh");
    g_autofree char *settings = read_settings(ssh, record->host, error);
    if (!settings)
        return NULL;
    int interval_s = setting(settings, "serveraliveinterval");
    *patience_s = (double)(interval_s ?: ALIVE_INTERVAL_S) *
                  (setting(settings, "serveralivecountmax") ?: ALIVE_COUNT);
    g_autofree char *agent = g_strconcat(record->remote_aba, " remote-agent", NULL);
    return STRV_JOIN(
        ssh, interval_s ? NULL : STRV("-o", "ServerAliveInterval=" G_STRINGIFY(ALIVE_INTERVAL_S)),
        setting(settings, "connecttimeout") ? NULL : STRV("-o", "ConnectTimeout=10"),
        STRV("-T", "-o", "RemoteCommand=none", "--", record->host, agent));
}

void link_avoid_sharing(char ***command)
{
    static const char *const option = "ControlPath=none";
    if (g_strv_contains((const char *const *)*command, option))
        return;
    g_auto(GStrv) shared = *command;
    *command = STRV_JOIN(STRV(shared[0], "-o", option), shared + 1);
}

// ssh stays in the terminal's group, to ask for a passphrase, and yet must outlive a Ctrl-C, to
// carry the order to stop.
static void prepare_ssh(G_GNUC_UNUSED void *unused)
{
    user_child_setup(NULL);
    signal(SIGINT, SIG_IGN);
    signal(SIGQUIT, SIG_IGN);
}

gboolean link_open(Link *link, char **command, GError **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_run(error, "cannot start ssh: %s", g_strerror(errno));
    link->complaints = memfd_create("ssh-stderr", MFD_CLOEXEC);
    g_autoptr(GError) cause = NULL;
    g_auto(GStrv) envp = user_environment(g_get_environ());
    gboolean started = g_spawn_async_with_fds(
        NULL, command, envp, G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, prepare_ssh, NULL,
        &link->pid, ends[1], ends[1], link->complaints, &cause);
    close(ends[1]);
    if (started) {
        link->wire = wire_new(ends[0], ends[0]);
        return TRUE;
    }
    close(ends[0]);
    close(link->complaints);
    return error_run(error, "cannot start ssh: %s", cause->message);
}

int link_reap(GPid pid, GPid victim, double patience_s)
{
    int status = 0;
    for (double deadline_s = now_s() + patience_s; waitpid(pid, &status, WNOHANG) == 0;
         g_usleep(2000))
        if (now_s() > deadline_s)
            kill(victim, SIGKILL);
    return status;
}

int link_close(Link *link, char **said)
{
    close(link->wire.in);
    wire_clear(&link->wire);
    int status = link_reap(link->pid, link->pid, EXIT_WAIT_S);
    char tail[400];
    off_t size = lseek(link->complaints, 0, SEEK_END);
    ssize_t got = pread(link->complaints, tail, sizeof tail, MAX(size - (off_t)sizeof tail, 0));
    close(link->complaints);
    while (got > 0 && g_ascii_isspace(tail[got - 1]))
        got--;
    *said = text_printable(tail, MAX(got, 0), FALSE);
    return WIFEXITED(status) ? WEXITSTATUS(status) : LINK_FAILED;
}
