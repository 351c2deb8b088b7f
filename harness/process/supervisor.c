#include "process/supervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "process/connection.h"
#include "process/interrupt.h"
#include "process/keeper.h"
#include "process/load.h"
#include "supervisor/basics.h"
#include "supervisor/family.h"

static Supervisor *start(const Lock *lock, const char *label, gboolean *repaired, GError **error)
{
    g_autoptr(Supervisor) supervisor = g_new(Supervisor, 1);
    *supervisor = (Supervisor){
        .lock = {fcntl(lock->socket, F_DUPFD_CLOEXEC, 0),
                 fcntl(lock->state_dir, F_DUPFD_CLOEXEC, 0)},
        .channel = -1,
        .label = g_strndup(label, 400),
        .text = g_string_new(NULL),
        .streams = streams_new(),
        .turn_streams = g_ptr_array_new_with_free_func((GDestroyNotify)streams_free),
        .keepers = g_ptr_array_new_with_free_func((GDestroyNotify)keeper_free),
        .parked = g_ptr_array_new_with_free_func((GDestroyNotify)load_free),
    };
    sched_getaffinity(0, sizeof supervisor->own_cpus, &supervisor->own_cpus);
    // The age comes first, for sorting. The length is fixed, as it is part of every environment.
    supervisor->marker = g_strdup_printf(RUN_MARKER "=%014" G_GINT64_MODIFIER "x-%07d",
                                         (guint64)(clock_s(CLOCK_BOOTTIME) * 1e6), getpid());
    return connection_open(supervisor, repaired, error) ? g_steal_pointer(&supervisor) : NULL;
}

static GPtrArray *split_lines(const GString *text)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    for (const char *at = text->str, *end; (end = strchr(at, '\n')); at = end + 1)
        g_ptr_array_add(lines, text_printable(at, end - at, FALSE));
    return lines;
}

Supervisor *supervisor_start(const Lock *lock, const char *label, double usual_grace_s,
                             GError **error)
{
    gboolean repaired;
    Supervisor *supervisor = start(lock, label, &repaired, error);
    if (!supervisor)
        return NULL;
    supervisor->usual_grace_s = usual_grace_s;
    g_autoptr(GPtrArray) repairs = split_lines(supervisor->text);
    for (guint i = 0; i < repairs->len; i++)
        notice("repaired after a dead run: %s", (const char *)repairs->pdata[i]);
    return supervisor;
}

GPtrArray *supervisor_repair(GError **error)
{
    gboolean repaired;
    g_auto(Lock) lock = {-1, -1};
    g_autoptr(Supervisor) supervisor =
        lock_take(&lock, LOCK_ALONE, error) ? start(&lock, "aba restore", &repaired, error) : NULL;
    if (!supervisor) {
        g_prefix_error(error, "nothing was changed: ");
        return NULL;
    }
    g_autoptr(GPtrArray) repairs = split_lines(supervisor->text);
    if (repaired)
        return g_steal_pointer(&repairs);
    for (guint i = 0; i < repairs->len; i++)
        notice("%s", (const char *)repairs->pdata[i]);
    (void)error_run(error, "not everything could be put back; the journals are in %s",
                    lock_state_dir());
    return NULL;
}

void supervisor_free(Supervisor *supervisor)
{
    if (!supervisor)
        return;
    g_ptr_array_unref(supervisor->parked);
    g_ptr_array_unref(supervisor->keepers);
    connection_close(supervisor);
    lock_release(&supervisor->lock);
    trace_free(supervisor->trace);
    streams_free(supervisor->streams);
    g_ptr_array_unref(supervisor->turn_streams);
    g_string_free(supervisor->text, TRUE);
    g_free(supervisor->label);
    g_free(supervisor->marker);
    g_free(supervisor);
}

static const char *explain_refusal(int number)
{
    switch (number) {
    case EACCES:
    case EPERM:
        return "permission denied";
    case EINVAL:
        return "the kernel does not accept that value";
    case EROFS:
        return "it is mounted read-only, as in a container";
    case ENODEV:
        return "it is not a regular file, or its device is gone";
    default:
        return g_strerror(number);
    }
}

gboolean supervisor_set(Supervisor *supervisor, const char *path, const char *value, GError **error)
{
    if (supervisor->lost)
        return error_run(error, SUPERVISOR_LOST);
    g_string_printf(supervisor->text, "%s%c%s%s%c", path, '\0', value,
                    g_str_has_suffix(value, "\n") ? "" : "\n", '\0');
    SupervisorRequest request = {.kind = REQUEST_SET};
    Reply reply;
    if (!connection_send(supervisor, &request, NULL, error) ||
        !connection_receive(supervisor, &reply, error))
        return FALSE;
    if (reply.error && reply.failed_step == STEP_JOURNAL)
        return error_run(error, "%s was left alone, since no journal can be kept in %s: %s", path,
                         lock_state_dir(), g_strerror(reply.error));
    if (reply.error)
        return error_run(error, "cannot write %s to %s: %s", value, path,
                         explain_refusal(reply.error));
    return TRUE;
}

gboolean supervisor_count(Supervisor *supervisor, const CounterEvent *events, guint count,
                          int *refusal, gboolean *user_space_only, GError **error)
{
    g_string_append_len(g_string_truncate(supervisor->text, 0), (const char *)events,
                        (gssize)(count * sizeof *events));
    SupervisorRequest request = {.kind = REQUEST_COUNT};
    Reply reply;
    if (!connection_send(supervisor, &request, NULL, error) ||
        !connection_receive(supervisor, &reply, error))
        return FALSE;
    *refusal = reply.error;
    *user_space_only = reply.user_space_only;
    return TRUE;
}

gboolean supervisor_is_lost(const Supervisor *supervisor)
{
    return supervisor->lost;
}

const char *supervisor_marker(const Supervisor *supervisor)
{
    return supervisor->marker;
}

double supervisor_cpu_s(const Supervisor *supervisor)
{
    double cpu_s = supervisor->reaped_cpu_s;
    if (supervisor->pid > 0)
        cpu_s += process_cpu_s(supervisor->pid);
    for (guint i = 0; i < supervisor->parked->len; i++)
        cpu_s += load_cpu_s(supervisor->parked->pdata[i]);
    for (guint i = 0; i < supervisor->keepers->len; i++) {
        Keeper *keeper = supervisor->keepers->pdata[i];
        if (!keeper_has_ended(keeper))
            keeper->cpu_s = MAX(keeper->cpu_s, family_usage(keeper->pid).cpu_s);
        cpu_s += keeper->cpu_s;
    }
    return cpu_s;
}

// Waking an idle CPU for each hand-over costs a twentieth of a short trial. So aba sleeps on the
// trial's own CPU, unless there may be output to read while the trial runs.
static gboolean move_beside(const Supervisor *supervisor, const Launch *launch)
{
    if (launch->home_cpu < 0 || !launch->unread || launch->shown || supervisor->trials_write_stderr)
        return FALSE;
    cpu_set_t home;
    CPU_ZERO(&home);
    CPU_SET(launch->home_cpu, &home);
    return sched_setaffinity(0, sizeof home, &home) == 0;
}

static gboolean run_alone(Supervisor *supervisor, const Launch *launch, Reply *reply,
                          GError **error)
{
    Streams *streams = supervisor->streams;
    if (!streams_open(streams, launch, error))
        return FALSE;
    SupervisorRequest request = connection_describe(supervisor, REQUEST_RUN, launch);
    if (launch->traced) {
        trace_free(supervisor->trace);
        supervisor->trace = trace_start(launch->lookups_in, launch->home_cpu);
    }
    Descriptors descriptors =
        streams_describe(streams, launch->traced ? supervisor->trace : NULL, &request);
    gboolean moved = move_beside(supervisor, launch);
    gboolean ran = connection_send(supervisor, &request, &descriptors, error) &&
                   connection_await(supervisor, &streams, 1, reply, error);
    trace_stop(supervisor->trace);
    if (moved)
        sched_setaffinity(0, sizeof supervisor->own_cpus, &supervisor->own_cpus);
    if (!ran)
        return FALSE;
    supervisor->trials_write_stderr |= launch->metered && streams->err.text->len;
    supervisor->reaped_cpu_s += reply->all_cpu_s;
    return !launch->output || !streams->out.copy_errno ||
           error_run(error, "cannot write a trial's output to %s: %s", launch->output,
                     g_strerror(streams->out.copy_errno));
}

static gboolean run_kept(Supervisor *supervisor, const Launch *launch, Reply *reply, GError **error)
{
    Keeper *keeper = keeper_launch(supervisor, launch, -1, error);
    if (!keeper)
        return FALSE;
    g_ptr_array_add(supervisor->keepers, keeper);
    Streams *streams = supervisor->streams;
    capture_reset(&streams->out);
    capture_reset(&streams->err);
    if (!keeper_collect(supervisor, keeper, reply, streams->out.text, streams->err.text, error))
        return FALSE;
    keeper->cpu_s = reply->all_cpu_s;
    g_string_assign(keeper->err, streams->err.text->str);
    if (!launch->keep_children) {
        supervisor->reaped_cpu_s += keeper->cpu_s;
        g_ptr_array_remove(supervisor->keepers, keeper);
    }
    return TRUE;
}

gboolean supervisor_run(Supervisor *supervisor, const Launch *launch, Finished *finished,
                        GError **error)
{
    // A job of the supervisor's own would end the enlisted processes along with its own.
    gboolean kept = launch->keep_children || supervisor->enlisted;
    Reply reply;
    gboolean ran = supervisor->lost && !supervisor->loss_reported
                       ? error_run(error, SUPERVISOR_LOST)
                       : interrupt_check_new(error) &&
                             (kept ? run_kept : run_alone)(supervisor, launch, &reply, error);
    supervisor->loss_reported = supervisor->lost;
    streams_close(supervisor->streams);
    if (!ran)
        return FALSE;
    *finished = streams_finish(supervisor->streams, launch, &reply);
    finished->trace = launch->traced && !kept ? supervisor->trace : NULL;
    return TRUE;
}

gboolean supervisor_enlist(Supervisor *supervisor, const Launch *launch, GError **error)
{
    if (supervisor->lost)
        return error_run(error, SUPERVISOR_LOST);
    if (supervisor->enlisted == supervisor->turn_streams->len)
        g_ptr_array_add(supervisor->turn_streams, streams_new());
    Streams *streams = supervisor->turn_streams->pdata[supervisor->enlisted++];
    if (!interrupt_check_new(error) || !streams_open(streams, launch, error))
        return FALSE;
    SupervisorRequest request = connection_describe(supervisor, REQUEST_ENLIST, launch);
    Descriptors descriptors = streams_describe(streams, NULL, &request);
    Reply reply;
    if (!connection_send(supervisor, &request, &descriptors, error) ||
        !connection_receive(supervisor, &reply, error))
        return FALSE;
    if (reply.error)
        return error_run(error, "cannot start %s: %s", launch->program, g_strerror(reply.error));
    if (!launch->talk[1])
        return TRUE;
    // With this copy closed, the socket also tells of a process that ends without a word.
    close(streams->fds[RUN_TALK]);
    streams->fds[RUN_TALK] = -1;
    return connection_drain(launch->talk[0], &streams, 1, launch->timeout_s, error);
}

static gboolean take_turns(Supervisor *supervisor, gboolean dismissed, GError **error)
{
    Streams **streams = (Streams **)supervisor->turn_streams->pdata;
    SupervisorRequest request = {.kind = REQUEST_TURNS};
    g_string_truncate(supervisor->text, 0);
    Reply reply;
    gboolean done = connection_send(supervisor, &request, NULL, error);
    if (done && dismissed)
        connection_stop_early(supervisor, streams, supervisor->enlisted);
    else if (done)
        done = connection_await(supervisor, streams, supervisor->enlisted, &reply, error);
    while (supervisor->enlisted > 0)
        streams_close(streams[--supervisor->enlisted]);
    supervisor->loss_reported = supervisor->lost;
    return done;
}

gboolean supervisor_take_turns(Supervisor *supervisor, Finished *finished, GError **error)
{
    guint count = supervisor->enlisted;
    if (!take_turns(supervisor, FALSE, error))
        return FALSE;
    g_assert(supervisor->text->len == count * sizeof(Reply));
    for (guint i = 0; i < count; i++) {
        Reply reply;
        memcpy(&reply, supervisor->text->str + i * sizeof reply, sizeof reply);
        supervisor->reaped_cpu_s += reply.all_cpu_s;
        finished[i] = streams_finish(supervisor->turn_streams->pdata[i],
                                     &(Launch){.directory = "its folder"}, &reply);
    }
    return TRUE;
}

void supervisor_dismiss(Supervisor *supervisor)
{
    take_turns(supervisor, TRUE, NULL);
}
