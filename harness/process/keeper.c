#include "process/keeper.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "supervisor/family.h"

Keeper *keeper_launch(Supervisor *supervisor, const Launch *launch, int in, GError **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) {
        (void)error_run(error, "cannot start %s: %s", launch->program, g_strerror(errno));
        return NULL;
    }
    g_autoptr(Keeper) keeper = g_new0(Keeper, 1);
    keeper->channel = ends[0];
    keeper->err = g_string_new(NULL);
    keeper->trace = launch->traced ? trace_start(NULL, -1) : NULL;
    SupervisorRequest request = connection_describe(supervisor, REQUEST_KEEP, launch);
    Streams streams;
    memset(streams.fds, -1, sizeof streams.fds);
    streams.fds[RUN_IN] = in;
    streams.fds[RUN_KEEPER] = ends[1];
    streams.fds[RUN_COPY] = launch->copy ?: -1;
    gboolean opened = !launch->on_terminal || streams_open_terminal(streams.fds, error);
    Descriptors descriptors = streams_describe(&streams, keeper->trace, &request);
    Reply reply;
    gboolean answered = opened && connection_send(supervisor, &request, &descriptors, error) &&
                        connection_receive(supervisor, &reply, error);
    close(ends[1]);
    for (int i = RUN_OUT_READ; i <= RUN_OUT_WRITE && streams.fds[i] >= 0; i++)
        close(streams.fds[i]);
    if (!answered)
        return NULL;
    if (reply.error) {
        (void)error_run(error, "cannot start %s: %s", launch->program, g_strerror(reply.error));
        return NULL;
    }
    keeper->pid = reply.keeper;
    return g_steal_pointer(&keeper);
}

void keeper_free(Keeper *keeper)
{
    trace_free(keeper->trace);
    g_string_free(keeper->err, TRUE);
    close(keeper->channel);
    g_free(keeper);
}

WaitResult keeper_wait(const Keeper *keeper, double seconds, GError **error)
{
    return interrupt_poll(&(struct pollfd){keeper->channel, POLLIN, 0}, 1, seconds, error);
}

gboolean keeper_has_ended(const Keeper *keeper)
{
    struct pollfd ended = {.fd = keeper->channel, .events = POLLIN};
    return poll(&ended, 1, 0) > 0;
}

void keeper_ask_to_stop(const Keeper *keeper)
{
    shutdown(keeper->channel, SHUT_WR);
}

gboolean keeper_collect(Supervisor *supervisor, const Keeper *keeper, Reply *reply, GString *out,
                        GString *err, GError **error)
{
    if (keeper_wait(keeper, INFINITY, error) == WAIT_INTERRUPTED) {
        keeper_ask_to_stop(keeper);
        if (keeper_wait(keeper, INFINITY, NULL) == WAIT_INTERRUPTED)
            connection_abandon(supervisor);
        return FALSE;
    }
    if (!connection_read_reply(keeper->channel, reply, out)) {
        // The keeper itself was killed, and its process has had SIGTERM for that.
        *reply = (Reply){.wait_status = SIGTERM, .ended_itself = true};
        g_string_truncate(out, 0);
    }
    g_string_truncate(err, 0);
    g_string_append_len(err, out->str + reply->out_bytes, (gssize)(out->len - reply->out_bytes));
    g_string_truncate(out, reply->out_bytes);
    return TRUE;
}

Keeper *keeper_latest(const Supervisor *supervisor)
{
    return supervisor->keepers->pdata[supervisor->keepers->len - 1];
}

int keeper_death(Keeper *keeper)
{
    Reply reply;
    if (!keeper->death && keeper_has_ended(keeper) &&
        connection_read_reply(keeper->channel, &reply, keeper->err)) {
        g_string_erase(keeper->err, 0, reply.out_bytes);
        keeper->death = reply.wait_status;
    }
    return keeper->death;
}

void keeper_stop_traces(const Supervisor *supervisor)
{
    for (guint i = 0; i < supervisor->keepers->len; i++)
        trace_stop(((Keeper *)supervisor->keepers->pdata[i])->trace);
}

gboolean keeper_end(Supervisor *supervisor, Keeper *keeper, GError **error)
{
    if (!keeper_has_ended(keeper))
        keeper->cpu_s = MAX(keeper->cpu_s, family_usage(keeper->pid).cpu_s);
    trace_stop(keeper->trace);
    keeper_ask_to_stop(keeper);
    // It waits for the channel to close, since the report of a death may be in it already.
    struct pollfd closed = {.fd = keeper->channel};
    if (interrupt_poll(&closed, 1, INFINITY, error) == WAIT_INTERRUPTED)
        return FALSE;
    supervisor->reaped_cpu_s += keeper->cpu_s;
    g_ptr_array_remove(supervisor->keepers, keeper);
    return TRUE;
}
