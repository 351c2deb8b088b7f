#include "process/connection.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/install.h"
#include "process/keeper.h"
#include "process/user.h"
#include "supervisor/basics.h"
#include "supervisor/family.h"

// Its own process group keeps it from what is sent to aba's. It stays in the session, so that a
// hook can use the terminal's cached sudo password.
static void set_up_supervisor(G_GNUC_UNUSED void *unused)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    setpgid(0, 0);
    // Trials inherit this stdout. It discards as /dev/null does, but grep and others skip their
    // work when they see that one.
    dup2(open("/dev/zero", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
    user_child_setup_root(NULL);
}

static gboolean spawn(Supervisor *supervisor, int channel, GError **error)
{
    g_autofree char *program = install_helper("aba-supervisor");
    const char *id = strchr(supervisor->marker, '=') + 1;
    const User *invoker = user_invoker();
    const char *user = invoker && invoker->name ? invoker->name : g_get_user_name();
    const char *argv[] = {program, id, user, supervisor->label, NULL};

    const Lock *lock = &supervisor->lock;
    int sources[] = {channel, lock->socket >= 0 ? lock->socket : lock->state_dir, lock->state_dir};
    int targets[] = {FD_CHANNEL, FD_LOCK, FD_STATE_DIR};
    g_autoptr(GError) failure = NULL;
    if (!g_spawn_async_with_pipes_and_fds(NULL, argv, NULL,
                                          G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL,
                                          set_up_supervisor, NULL, -1, -1, -1, sources, targets, 3,
                                          &supervisor->pid, NULL, NULL, NULL, &failure))
        return error_run(error, "cannot start aba's supervisor: %s", failure->message);
    Process process;
    supervisor->born_ticks = process_read(supervisor->pid, &process) ? process.born_ticks : 0;
    return TRUE;
}

gboolean connection_read_reply(int channel, Reply *reply, GString *text)
{
    if (!channel_receive(channel, reply, sizeof *reply, NULL))
        return FALSE;
    g_string_set_size(text, reply->text_bytes);
    return channel_receive(channel, text->str, text->len, NULL);
}

gboolean connection_open(Supervisor *supervisor, gboolean *repaired, GError **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return error_run(error, "cannot start aba's supervisor: %s", g_strerror(errno));
    // Should the supervisor be killed, its children come to aba.
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    signal(SIGCHLD, SIG_DFL); // were it ignored, nothing would tell how the supervisor ended
    supervisor->channel = ends[0];
    gboolean spawned = spawn(supervisor, ends[1], error);
    close(ends[1]);
    if (!spawned)
        return FALSE;
    Reply reply;
    if (!connection_read_reply(supervisor->channel, &reply, supervisor->text))
        return error_run(error, "aba's supervisor ended as soon as it was started");
    *repaired = reply.error == 0;
    return TRUE;
}

void connection_abandon(Supervisor *supervisor)
{
    if (supervisor->channel >= 0)
        close(supervisor->channel);
    supervisor->channel = -1;
    supervisor->pid = 0;
}

// Returns FALSE when the supervisor was killed, and so has left its work undone.
static gboolean await_exit(Supervisor *supervisor)
{
    shutdown(supervisor->channel, SHUT_WR);
    struct pollfd closed = {.fd = supervisor->channel};
    // One signal, say a Ctrl-C that comes just now, is no reason to leave before all is restored.
    gboolean patient = !interrupt_signal() || !interrupt_check_new(NULL);
    WaitResult result = interrupt_poll(&closed, 1, INFINITY, NULL);
    if (result == WAIT_INTERRUPTED && patient)
        result = interrupt_poll(&closed, 1, INFINITY, NULL);
    int status = 0;
    if (result == WAIT_READY && supervisor->pid > 0)
        TEMP_FAILURE_RETRY(waitpid(supervisor->pid, &status, 0));
    connection_abandon(supervisor);
    return status == 0;
}

static gboolean reap_orphans(unsigned long long born_ticks)
{
    ProcessTree family = family_of(getpid(), born_ticks);
    gboolean alive = FALSE;
    for (size_t i = 0; i < family.count; i++)
        alive |= waitpid(family.members[i].pid, NULL, WNOHANG) <= 0;
    free(family.members);
    return alive;
}

static void end_orphans(const Supervisor *supervisor)
{
    Ending ending = {.grace_s = supervisor->longest_grace_s, .born_ticks = supervisor->born_ticks};
    while (reap_orphans(ending.born_ticks) &&
           interrupt_poll(NULL, 0, ending_advance(&ending) - now_s(), NULL) != WAIT_INTERRUPTED)
        continue;
    ending_clear(&ending);
}

// A new supervisor repairs from the journal of the one that was killed.
static void replace(Supervisor *supervisor)
{
    end_orphans(supervisor);
    gboolean repaired;
    if (!connection_open(supervisor, &repaired, NULL)) {
        notice("the settings could not be put back; run `aba restore`");
        connection_abandon(supervisor);
    }
}

void connection_close(Supervisor *supervisor)
{
    if (supervisor->channel >= 0 && !await_exit(supervisor))
        replace(supervisor);
    if (supervisor->channel >= 0)
        await_exit(supervisor);
    prctl(PR_SET_CHILD_SUBREAPER, 0);
}

// Called while the trial's pipes are still open, since closing them could kill it as it cleans up.
static gboolean recover(Supervisor *supervisor, GError **error)
{
    supervisor->lost = TRUE;
    // Reaping the orphans here would take their stops away from a tracer, and leave them stopped.
    trace_stop(supervisor->trace);
    for (guint i = 0; i < supervisor->keepers->len; i++)
        trace_stop(((Keeper *)supervisor->keepers->pdata[i])->trace);
    await_exit(supervisor);
    replace(supervisor);
    return error_run(error, SUPERVISOR_LOST);
}

gboolean connection_send(Supervisor *supervisor, SupervisorRequest *request,
                         const Descriptors *descriptors, GError **error)
{
    if (supervisor->channel < 0)
        return error_run(error, "the supervisor is still waiting for a process to end");
    request->text_bytes = supervisor->text->len;
    return channel_send(supervisor->channel, request, sizeof *request, supervisor->text->str,
                        supervisor->text->len, descriptors) ||
           recover(supervisor, error);
}

gboolean connection_receive(Supervisor *supervisor, Reply *reply, GError **error)
{
    return connection_read_reply(supervisor->channel, reply, supervisor->text) ||
           recover(supervisor, error);
}

gboolean connection_drain(int awaited, Streams **streams, guint count, double timeout_s,
                          GError **error)
{
    struct pollfd *fds = g_newa(struct pollfd, 1 + 2 * count);
    fds[0] = (struct pollfd){.fd = awaited, .events = POLLIN};
    double until_s = now_s() + timeout_s;
    gboolean had_enough = count && streams[0]->heard_enough;
    for (guint i = 0; i < 2 * count; i++)
        fds[1 + i] = (struct pollfd){.fd = streams[i / 2]->fds[i % 2 ? RUN_ERR_READ : RUN_OUT_READ],
                                     .events = POLLIN};
    do {
        if (interrupt_poll(fds, 1 + 2 * count, until_s - now_s(), error) == WAIT_INTERRUPTED)
            return FALSE;
        for (guint i = 0; i < 2 * count; i++)
            if (fds[1 + i].revents)
                streams_drain(streams[i / 2], (int)(i % 2));
        if (!had_enough && count && streams[0]->heard_enough)
            break;
    } while (!fds[0].revents && now_s() < until_s);
    return TRUE;
}

// A second signal means that the user will not wait for the processes to end.
void connection_stop_early(Supervisor *supervisor, Streams **streams, guint count)
{
    SupervisorRequest stop = {.kind = REQUEST_STOP};
    Reply reply;
    channel_send(supervisor->channel, &stop, sizeof stop, NULL, 0, NULL);
    if (!connection_drain(supervisor->channel, streams, count, INFINITY, NULL))
        connection_abandon(supervisor);
    else if (connection_receive(supervisor, &reply, NULL))
        supervisor->reaped_cpu_s += reply.all_cpu_s;
}

gboolean connection_await(Supervisor *supervisor, Streams **streams, guint count, Reply *reply,
                          GError **error)
{
    gboolean drained = connection_drain(supervisor->channel, streams, count, INFINITY, error);
    if (drained && count && streams[0]->heard_enough) {
        // How its processes take being ended is no part of the trial.
        trace_stop(supervisor->trace);
        channel_send(supervisor->channel, &(SupervisorRequest){.kind = REQUEST_STOP},
                     sizeof(SupervisorRequest), NULL, 0, NULL);
        drained = connection_drain(supervisor->channel, streams, count, INFINITY, error);
    }
    if (drained)
        return connection_receive(supervisor, reply, error);
    connection_stop_early(supervisor, streams, count);
    return FALSE;
}

static guint append_words(GString *text, const char *const *words)
{
    guint count = 0;
    for (; words[count]; count++)
        g_string_append_len(text, words[count], (gssize)strlen(words[count]) + 1);
    return count;
}

// Some variables say where aba was started: make reads PWD, and a git hook is given the user's own
// index and repository. In another folder they would lead a process back there.
static char **environment_in(const char *directory, char **envp)
{
    static const char *const of_git[] = {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE",
                                         "GIT_COMMON_DIR", "GIT_PREFIX"};
    char **moved = g_strdupv(envp);
    for (guint i = 0; i < G_N_ELEMENTS(of_git); i++)
        moved = g_environ_unsetenv(moved, of_git[i]);
    return g_environ_setenv(moved, "PWD", directory, TRUE);
}

SupervisorRequest connection_describe(Supervisor *supervisor, RequestKind kind,
                                      const Launch *launch)
{
    SupervisorRequest request = {
        .kind = kind,
        .home_cpu = launch->home_cpu,
        .keep_children = launch->keep_children,
        .metered = launch->metered,
        .awaits_leftovers = launch->awaits_leftovers,
        .timeout_s = launch->timeout_s,
        .grace_s = isnan(launch->grace_s) ? supervisor->usual_grace_s : launch->grace_s,
        .cpus = launch->cpus ? *launch->cpus : supervisor->own_cpus,
    };
    supervisor->longest_grace_s = MAX(supervisor->longest_grace_s, request.grace_s);
    GString *text = g_string_truncate(supervisor->text, 0);
    const User *user = launch->as_root ? NULL : user_invoker();
    if (user) {
        request.change_user = true;
        request.uid = user->uid;
        request.gid = user->gid;
        request.group_count = user->group_count;
        g_string_append_len(text, (const char *)user->groups, user->group_count * sizeof(gid_t));
    }
    append_words(
        text, (const char *[]){launch->program, launch->directory ? launch->directory : "", NULL});
    g_auto(GStrv) moved =
        launch->directory ? environment_in(launch->directory, launch->envp) : NULL;
    request.argument_count = append_words(text, (const char **)launch->argv);
    request.variable_count = append_words(text, (const char **)(moved ?: launch->envp));
    return request;
}
