#include "process/streams.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "base/file.h"

enum { USUAL_PIPE_BYTES = 64 * 1024, LARGE_PIPE_BYTES = 1024 * 1024, LONGEST_LINE = 64 * 1024 };

static Capture capture_new(gsize head_bytes, gsize tail_bytes)
{
    return (Capture){g_string_new(NULL), head_bytes, tail_bytes, .copy_to = -1};
}

static void capture_clear(Capture *capture)
{
    g_string_free(capture->text, TRUE);
}

void capture_reset(Capture *capture)
{
    g_string_truncate(capture->text, 0);
    capture->cut = capture->numbers_cut = FALSE;
    capture->copy_errno = 0;
}

static gboolean has_digit(const char *bytes, gsize length)
{
    for (int digit = '0'; digit <= '9'; digit++)
        if (memchr(bytes, digit, length))
            return TRUE;
    return FALSE;
}

// A metric may be anywhere, so a stretch with a number in it joins the start that is kept.
static void drop_middle(Capture *capture)
{
    gsize excess = capture->text->len - capture->head_bytes - capture->tail_bytes;
    const char *middle = capture->text->str + capture->head_bytes;
    // The lines at its two edges are trimmed away with it.
    if (capture->keeps_numbers && !capture->numbers_cut &&
        has_digit(middle - LONGEST_LINE, excess + 2 * (gsize)LONGEST_LINE) &&
        !(capture->numbers_cut = capture->head_bytes > MOST_WHOLE_BYTES)) {
        capture->head_bytes += excess;
        return;
    }
    g_string_erase(capture->text, (gssize)capture->head_bytes, (gssize)excess);
    capture->cut = TRUE;
    capture->seam = capture->head_bytes;
}

static void read_waiting(GString *text, int pipe)
{
    int waiting = 0;
    if (ioctl(pipe, FIONREAD, &waiting) < 0 || waiting <= 0)
        return;
    // A process that fills the pipe is being held up by us.
    if (waiting > USUAL_PIPE_BYTES / 2 && waiting <= USUAL_PIPE_BYTES)
        fcntl(pipe, F_SETPIPE_SZ, LARGE_PIPE_BYTES);
    gsize length = text->len;
    g_string_set_size(text, length + waiting);
    ssize_t got = read(pipe, text->str + length, waiting);
    g_string_truncate(text, length + MAX(got, 0));
}

void streams_drain(Streams *streams, int stream)
{
    Capture *capture = stream ? &streams->err : &streams->out;
    struct pollfd more = {streams->fds[stream ? RUN_ERR_READ : RUN_OUT_READ], POLLIN, 0};
    GString *text = capture->text;
    gsize length = text->len;
    // A terminal gives out 4 KiB at a time, and holds far less than a large pipe.
    for (int reads = streams->listener ? LARGE_PIPE_BYTES / 4096 : 1; reads > 0;) {
        read_waiting(text, more.fd);
        reads = reads > 1 && poll(&more, 1, 0) > 0 ? reads - 1 : 0;
    }
    if (streams->listener && text->len > length)
        streams->heard_enough |= streams->listener->heard(streams->listener, stream,
                                                          text->str + length, text->len - length);
    if (capture->copy_to >= 0 && !capture->copy_errno &&
        !file_write_all(capture->copy_to, text->str + length, text->len - length))
        capture->copy_errno = errno;
    if (text->len > capture->head_bytes + 2 * capture->tail_bytes)
        drop_middle(capture);
}

// How many of at most `most` bytes to drop, going from `from` in steps of `step`, to come to the
// end of a line, or failing that of a word.
static gsize distance_to_break(const char *from, int step, gsize most)
{
    gsize to_space = most;
    for (gsize distance = 0; distance < most; distance++, from += step) {
        if (*from == '\n')
            return distance;
        if (to_space == most && (g_ascii_isspace(*from) || *from == '\0'))
            to_space = distance;
    }
    return to_space;
}

// Where the middle was dropped, trims both sides so that no half of a line or word looks whole.
static void capture_finish(Capture *capture)
{
    if (!capture->cut)
        return;
    GString *text = capture->text;
    gsize seam = capture->seam;
    gsize before = seam ? distance_to_break(text->str + seam - 1, -1, LONGEST_LINE) + 1 : 0;
    gsize most_after = MIN(LONGEST_LINE, capture->tail_bytes / 2);
    gsize after = distance_to_break(text->str + seam, 1, most_after) + 1;
    g_string_erase(text, (gssize)(seam - before), (gssize)(before + after));
    if (seam)
        g_string_insert_c(text, (gssize)(seam - before), '\n');
}

enum { END_BYTES = 2 * 1024 * 1024 };

Streams *streams_new(void)
{
    Streams streams = {.output_file = -1,
                       .out = capture_new(END_BYTES, END_BYTES),
                       .err = capture_new(END_BYTES, END_BYTES)};
    memset(streams.fds, -1, sizeof streams.fds);
    return g_memdup2(&streams, sizeof streams);
}

void streams_free(Streams *streams)
{
    streams_close(streams);
    capture_clear(&streams->out);
    capture_clear(&streams->err);
    g_free(streams);
}

// Fresh pipes each time, so that nothing one trial does to them can reach the next. aba keeps the
// write ends open too: the end of the process then wakes nobody but the supervisor.
static gboolean open_pipe(int *ends, GError **error)
{
    return pipe2(ends, O_CLOEXEC) == 0 ||
           error_run(error, "cannot make a pipe: %s", g_strerror(errno));
}

gboolean streams_open_terminal(int *ends, GError **error)
{
    int flags = O_RDWR | O_NOCTTY | O_CLOEXEC;
    struct termios mode;
    if ((ends[0] = posix_openpt(flags)) < 0 || unlockpt(ends[0]) < 0 ||
        (ends[1] = open(ptsname(ends[0]), flags)) < 0 || tcgetattr(ends[1], &mode) < 0)
        return error_run(error, "cannot open a terminal for the output: %s; mount /dev/pts",
                         g_strerror(errno));
    cfmakeraw(&mode);
    tcsetattr(ends[1], TCSANOW, &mode);
    return TRUE;
}

static gboolean open_file(const char *path, int flags, int *fd, GError **error)
{
    return !path || (*fd = open(path, flags | O_CLOEXEC | O_NOCTTY, 0666)) >= 0 ||
           error_run(error, "cannot open %s for a trial's %s: %s", path,
                     flags == O_RDONLY ? "input" : "output", g_strerror(errno));
}

gboolean streams_open(Streams *streams, const Launch *launch, GError **error)
{
    capture_reset(&streams->out);
    capture_reset(&streams->err);
    streams->out.head_bytes = launch->read_whole ? MOST_WHOLE_BYTES - 2 * END_BYTES : END_BYTES;
    streams->out.keeps_numbers = launch->keeps_numbers;
    int *fds = streams->fds;
    gboolean piped = launch->shown || !launch->unread;
    fds[RUN_TALK] = launch->talk[1] ?: -1;
    if (!open_file(launch->input, O_RDONLY, &fds[RUN_IN], error) ||
        !open_file(launch->output, O_WRONLY | O_CREAT | O_TRUNC,
                   piped ? &streams->output_file : &fds[RUN_OUT_WRITE], error))
        return FALSE;
    streams->out.copy_to = launch->shown ? STDOUT_FILENO : streams->output_file;
    streams->err.copy_to = launch->shown ? STDERR_FILENO : -1;
    streams->listener = launch->listener;
    streams->heard_enough = FALSE;
    return (!piped ||
            (launch->on_terminal ? streams_open_terminal : open_pipe)(&fds[RUN_OUT_READ], error)) &&
           open_pipe(&fds[RUN_ERR_READ], error);
}

static void close_once(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

void streams_close(Streams *streams)
{
    for (int i = 0; i < RUN_FD_COUNT; i++)
        close_once(&streams->fds[i]);
    close_once(&streams->output_file);
}

Descriptors streams_describe(const Streams *streams, const Trace *trace, SupervisorRequest *request)
{
    Descriptors descriptors = {0};
    for (int i = 0; i < RUN_FD_COUNT; i++) {
        int fd = i == RUN_TRACER && trace ? trace->socket : streams->fds[i];
        if ((request->has_fd[i] = fd >= 0))
            descriptors.fds[descriptors.count++] = fd;
    }
    return descriptors;
}

static void explain(const Reply *reply, const Launch *launch, GString *err)
{
    if (reply->stopped_by == SIGTTIN || reply->stopped_by == SIGTTOU)
        g_string_append(err, "\n(aba ended it: it was waiting to use the terminal)\n");
    else if (reply->stopped_by)
        g_string_append(err, "\n(aba ended it: it was suspended, and nothing continued it)\n");
    else if (reply->error && reply->failed_step == STEP_FOLDER)
        g_string_append_printf(err, "(aba could not enter %s)\n", launch->directory);
    else if (reply->error && reply->failed_step == STEP_CPUS)
        g_string_append(err, "(aba could not give it its CPUs)\n");
    else if (reply->error && reply->failed_step == STEP_USER)
        g_string_append(err, "(aba could not become the user who ran sudo)\n");
}

Finished streams_finish(Streams *streams, const Launch *launch, const Reply *reply)
{
    capture_finish(&streams->out);
    capture_finish(&streams->err);
    explain(reply, launch, streams->err.text);
    Finished finished = {
        .pid = reply->pid,
        .started_s = reply->started_s,
        .wall_s = reply->wall_s,
        .usage = reply->usage,
        .readout = reply->readout,
        // What ended it was the suspension, however it took the SIGTERM that followed.
        .wait_status = reply->stopped_by ? reply->stopped_by : reply->wait_status,
        .exec_errno = reply->error,
        .timed_out = reply->timed_out,
        .escaped = reply->escaped,
        .lost_cpu_time = reply->lost_cpu_time,
        .out = streams->out.text,
        .out_cut = streams->out.cut,
        .numbers_cut = streams->out.numbers_cut,
        .err = streams->err.text,
    };
    finished.cut_short = streams->heard_enough && !reply->ended_itself && !reply->timed_out;
    if (finished.cut_short)
        finished.wait_status = 0;
    else if (reply->timed_out && streams->listener)
        g_string_append(streams->err.text,
                        "\n(aba was watching its output for `from` or `until`)\n");
    memcpy(finished.leftover, reply->leftover, sizeof finished.leftover);
    return finished;
}
