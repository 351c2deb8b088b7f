// One connection to the board: it starts the job if need be, and takes in what the agent sends.
#include "remote/follower.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#include "base/strv.h"
#include "base/text.h"
#include "folder/folder.h"
#include "process/interrupt.h"
#include "supervisor/basics.h"

enum {
    TICK_MS = 100,
    EXTRA_RESTARTS = 10, // besides those after --recover: a watchdog can restart a board too
    SILENT_PATIENCES = 8,
    STOP_PATIENCE_S = 5,
};

typedef struct {
    Follower *follower;
    RemoteRecord *record;
    Link link;
    gboolean greeted, heard; // the agent has said hello; and the job's state
    gboolean starting, stop_sent, done;
} Connection;

static gboolean greet(Connection *connection, const Message *message, GError **error)
{
    const char *version = json_get_text(message->header, "version", "?");
    if (json_get_number(message->header, "protocol", 0) != WIRE_PROTOCOL ||
        !g_str_equal(version, ABA_VERSION))
        return error_input(error,
                           "%s has aba %s, and this is aba " ABA_VERSION
                           "; install the same version on both, or name another with --remote-aba",
                           connection->record->host, version);
    connection->greeted = connection->follower->met = TRUE;
    wire_send(&connection->link.wire, "open",
              json_pack("{so}", "job", wire_from_text(connection->record->job)), NULL, 0);
    return TRUE;
}

static char *files_folder(const RemoteRecord *record)
{
    g_autofree char *jobs = g_path_get_dirname(record->job);
    return g_build_filename(jobs, record->files, NULL);
}

// The board's messages name its own copies of the files; the user knows the ones here.
static char *with_local_paths(const Connection *connection, const char *bytes, gsize length)
{
    GString *text = g_string_new_len(bytes, (gssize)length);
    g_autofree char *out = g_build_filename(connection->record->job, JOB_OUT, NULL);
    g_autofree char *files = files_folder(connection->record);
    g_string_replace(text, out, connection->follower->folder, 0);
    g_string_replace(text, files, "", 0);
    return g_string_free(text, FALSE);
}

static void show_stderr(const Connection *connection)
{
    Follower *follower = connection->follower;
    const GString *text = follower->stderr_text;
    const char *start = text->str + follower->stderr_shown;
    const char *newline = memrchr(start, '\n', text->len - follower->stderr_shown);
    if (!follower->ours || !newline)
        return;
    g_autofree char *lines = with_local_paths(connection, start, newline + 1 - start);
    g_autofree char *shown = text_printable(lines, -1, TRUE);
    fputs(shown, stderr);
    follower->stderr_shown += newline + 1 - start;
}

static void take_stderr(const Connection *connection, const Message *message)
{
    GString *text = connection->follower->stderr_text;
    gsize offset = (gsize)json_integer_value(json_object_get(message->header, "offset"));
    if (!connection->starting && offset <= text->len)
        g_string_overwrite_len(text, offset, message->bytes, (gssize)message->length);
    show_stderr(connection);
}

// The time that an extension adds is added once, however often the board restarts.
static char **words_to_resume(const Follower *follower, const char *out)
{
    char **words = STRV_JOIN(STRV("resume", out));
    for (char **flag = follower->flags; *flag; flag++)
        if (!follower->ours || !g_str_has_prefix(*flag, "--time="))
            strv_add(&words, *flag);
    return words;
}

static char **words_to_start(const Follower *follower)
{
    const RemoteRecord *record = follower->record;
    g_autofree char *out = g_build_filename(record->job, JOB_OUT, NULL);
    if (!record->words || folder_is_run(follower->folder))
        return words_to_resume(follower, out);
    // A batch is not a run folder; it is started again, and finds its runs.
    gboolean is_batch =
        g_strcmp0(record->words[0], "check") == 0 && record->operands && record->operands[1];
    char **words = STRV_JOIN(record->words, follower->flags, is_batch ? STRV("--continue") : NULL,
                             STRV("--out", out, "--"));
    g_autofree char *files = files_folder(record);
    for (char **operand = record->operands; operand && *operand; operand++) {
        g_autofree char *copy = g_build_filename(files, *operand, NULL);
        gboolean sent =
            record->sent && g_strv_contains((const char *const *)record->sent, *operand);
        strv_add(&words, sent ? copy : *operand);
    }
    return words;
}

static gboolean start(Connection *connection, JobState state, GError **error)
{
    Follower *follower = connection->follower;
    Wire *wire = &connection->link.wire;
    if (follower->ours && ++follower->restarts > connection->record->retries + EXTRA_RESTARTS)
        return error_run(error,
                         "the run on %s has died %u times; look at the board, then go on with: %s",
                         connection->record->host, follower->restarts, follower->resume_command);
    if (follower->ours)
        text_warn("the run on %s died; resuming it", connection->record->host);
    if ((state == JOB_NEW || !follower->upload_sent) &&
        !upload_send(follower->uploads, connection->record->files, wire, error))
        return FALSE;
    // A power cut can take the last rows from the board after they have arrived here.
    g_autoptr(GHashTable) cursors = mirror_cursors_new();
    mirror_send(follower->folder, cursors, wire);
    g_auto(GStrv) words = words_to_start(follower);
    wire_send(wire, "start", json_pack("{so}", "words", wire_from_words(words)), NULL, 0);
    g_string_truncate(follower->stderr_text, 0);
    follower->stderr_shown = 0;
    connection->starting = TRUE;
    return TRUE;
}

static gboolean take_state(Connection *connection, const Message *message, GError **error)
{
    Follower *follower = connection->follower;
    char *job = connection->heard ? NULL : wire_to_text(json_object_get(message->header, "job"));
    connection->heard = TRUE;
    if (job) {
        g_free(follower->record->job);
        follower->record->job = job;
        if (!record_write(follower->record, follower->folder, error))
            return FALSE;
    }
    if (connection->starting)
        return TRUE;
    JobState state = (JobState)json_integer_value(json_object_get(message->header, "state"));
    int wait_status = (int)json_integer_value(json_object_get(message->header, "wait_status"));
    gboolean exited = state == JOB_ENDED && WIFEXITED(wait_status);
    // A job is started again if it had failed before `aba resume`, or if it is to be extended.
    gboolean finished = exited && (follower->ours || !follower->resume ||
                                   (WEXITSTATUS(wait_status) < ERROR_INPUT && !follower->extends));
    // A job that a shutdown or a crash killed is resumed, but somebody sent SIGINT on purpose.
    if (follower->ours && !interrupt_signal() && state == JOB_ENDED && WIFSIGNALED(wait_status) &&
        WTERMSIG(wait_status) == SIGINT)
        return error_run(error, "the run was interrupted on %s; to go on: %s",
                         connection->record->host, follower->resume_command);
    if (state == JOB_RUNNING && follower->extends && !follower->ours)
        return error_input(error,
                           "the run is still going on %s; follow it with: %s, "
                           "and extend it when it has ended",
                           connection->record->host, follower->resume_command);
    if (state == JOB_RUNNING || finished)
        follower->ours = TRUE;
    show_stderr(connection);
    if (state == JOB_RUNNING)
        return TRUE;
    if (!finished && !interrupt_signal())
        return start(connection, state, error);
    follower->status = WEXITSTATUS(wait_status);
    follower->out = with_local_paths(connection, message->bytes, message->length);
    connection->done = TRUE;
    return TRUE;
}

static gboolean handle(Connection *connection, const Message *message, GError **error)
{
    if (g_str_equal(message->type, "hello"))
        return greet(connection, message, error);
    if (g_str_equal(message->type, "file"))
        return mirror_receive(connection->follower->folder, message, MIRROR_FOLLOW, error);
    if (g_str_equal(message->type, "state"))
        return take_state(connection, message, error);
    if (g_str_equal(message->type, "error"))
        return error_run(error, "on %s: %s", connection->record->host,
                         json_get_text(message->header, "message", ""));
    if (g_str_equal(message->type, "stderr"))
        take_stderr(connection, message);
    if (g_str_equal(message->type, "started")) {
        connection->starting = FALSE;
        connection->follower->ours = connection->follower->upload_sent = TRUE;
    }
    return TRUE;
}

// Returns whether to stay connected. SIGHUP only means that the terminal is gone, so the run goes
// on.
static gboolean heed_signal(Connection *connection, double silent_s)
{
    Follower *follower = connection->follower;
    if (!interrupt_signal())
        return TRUE;
    gboolean fresh = !interrupt_check_new(NULL);
    follower->abandoned = interrupt_signal() == SIGHUP || (fresh && connection->stop_sent);
    if (follower->abandoned)
        return FALSE;
    if (!connection->greeted)
        return follower->met && silent_s < STOP_PATIENCE_S;
    if (!connection->stop_sent) {
        text_warn("stopping the run on %s", connection->record->host);
        wire_send(&connection->link.wire, "stop", NULL, NULL, 0);
    }
    connection->stop_sent = TRUE;
    return TRUE;
}

static gboolean converse(Connection *connection, GError **error)
{
    double heard_s = now_s();
    while (!connection->done && !connection->link.wire.closed &&
           heed_signal(connection, now_s() - heard_s)) {
        gboolean came = wire_wait(&connection->link.wire, TICK_MS);
        for (Message message; !connection->done && wire_take(&connection->link.wire, &message);)
            if (!handle(connection, &message, error))
                return FALSE;
        if (came)
            heard_s = now_s();
        // sshd can go on answering keep-alives on a board whose disk has hung. Before the first
        // contact, the silence may be a user typing a passphrase.
        if (connection->follower->met &&
            now_s() - heard_s > SILENT_PATIENCES * connection->follower->patience_s) {
            link_avoid_sharing(&connection->follower->command);
            break;
        }
    }
    return TRUE;
}

ConnectionEnd connection_make(Follower *follower, GError **error)
{
    Connection connection = {.follower = follower, .record = follower->record};
    if (!link_open(&connection.link, follower->command, error))
        return CONNECTION_FAILED;
    gboolean fine = converse(&connection, error);
    g_free(follower->said);
    follower->ssh_status = link_close(&connection.link, &follower->said);
    if (!fine)
        return CONNECTION_FAILED;
    return connection.done    ? CONNECTION_DONE
           : connection.heard ? CONNECTION_DROPPED
                              : CONNECTION_UNANSWERED;
}
