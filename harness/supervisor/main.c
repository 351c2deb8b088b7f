// aba-supervisor: launches and times a run's processes, and cleans up after aba however it ends.
// It uses libc alone and stays small, because a child's peak memory starts at its parent's size.
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <termios.h>
#include <unistd.h>

#include "supervisor/basics.h"
#include "supervisor/family.h"
#include "supervisor/job.h"
#include "supervisor/journal.h"
#include "supervisor/meter.h"
#include "supervisor/turns.h"

// A trial can reach the user's terminal through /dev/tty, and leave it raw or keep it for itself.
static int terminal = -1;
static pid_t own_group;
static struct termios found;
static bool known;

static bool is_as_found(const struct termios *now)
{
    return now->c_iflag == found.c_iflag && now->c_oflag == found.c_oflag &&
           now->c_cflag == found.c_cflag && now->c_lflag == found.c_lflag &&
           memcmp(now->c_cc, found.c_cc, sizeof now->c_cc) == 0;
}

// Puts the terminal back as it was found, unless the user has since given it to another job.
static void terminal_mend(void)
{
    pid_t foreground = terminal < 0 ? -1 : tcgetpgrp(terminal);
    // An interactive shell in a trial takes the terminal, and has no time to give it back if
    // killed.
    if (known && foreground > 0 && foreground != own_group && kill(-foreground, 0) < 0 &&
        errno == ESRCH && tcsetpgrp(terminal, own_group) == 0)
        foreground = own_group;
    struct termios now;
    if (foreground <= 0 || foreground != own_group || tcgetattr(terminal, &now) < 0)
        return;
    // A terminal that was raw from the start belongs to a pager, which puts it back itself.
    if (!known) {
        found = now;
        known = now.c_lflag & ICANON;
    } else if (!is_as_found(&now)) {
        tcsetattr(terminal, TCSANOW, &found);
    }
}

// `owner` is aba's process group.
static void terminal_watch(pid_t owner)
{
    terminal = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    own_group = owner;
    terminal_mend();
}

static const char *run_id;

static void restore(void)
{
    terminal_mend();
    repair_own_run(run_id);
}

static bool greet(void)
{
    // Listening is what lets another run see who holds the lock. Inside a run there is no lock.
    bool nested = listen(FD_LOCK, SOMAXCONN) < 0;
    char *text = NULL;
    size_t length = 0;
    FILE *log = open_memstream(&text, &length);
    if (!log)
        return false;
    Reply reply = {.error = repair_dead_runs(log, nested) ? 0 : EIO};
    fclose(log);
    journal_begin(run_id);
    reply.text_bytes = length;
    bool sent = channel_send(FD_CHANNEL, &reply, sizeof reply, text, length, NULL);
    free(text);
    return sent;
}

// Fills `fds` by RUN_*, with -1 for those that the request lacks. False when some did not arrive.
static bool sort_descriptors(const SupervisorRequest *request, const Descriptors *descriptors,
                             int *fds)
{
    size_t taken = 0;
    for (int i = 0; i < RUN_FD_COUNT; i++)
        fds[i] = request->has_fd[i] ? descriptors->fds[taken++] : -1;
    return taken == descriptors->count;
}

static Reply run(const SupervisorRequest *request, char *text, const int *fds)
{
    Job job = {request, FD_CHANNEL, {fds[RUN_OUT_READ], fds[RUN_ERR_READ]}, .when_stuck = restore};
    if (request->metered)
        meter_open();
    job.child = launch_child(request, text, fds);
    job_wait(&job);
    job_await_leftovers(&job);
    if (request->metered) {
        meter_take_counts(&job.reply.readout);
        meter_close();
    }
    job_end(&job);
    return job.reply;
}

static Reply answer(const SupervisorRequest *request, char *text, const Descriptors *descriptors)
{
    Reply reply = {0};
    int fds[RUN_FD_COUNT];
    if (request->kind == REQUEST_SET)
        reply.error = journal_set(text, text + strlen(text) + 1, &reply.failed_step);
    else if (request->kind == REQUEST_COUNT)
        reply.error = meter_choose_events((void *)text, request->text_bytes / sizeof(CounterEvent),
                                          &reply.user_space_only);
    else if (request->kind == REQUEST_RUN && sort_descriptors(request, descriptors, fds))
        reply = run(request, text, fds);
    else if (request->kind == REQUEST_ENLIST && sort_descriptors(request, descriptors, fds))
        turns_enlist(request, text, fds);
    else if (request->kind != REQUEST_KEEP || !sort_descriptors(request, descriptors, fds))
        reply = (Reply){.error = EMFILE, .failed_step = STEP_FORK};
    else if ((reply.keeper = keeper_start(request, text, fds)) < 0)
        reply = (Reply){.error = errno, .failed_step = STEP_FORK};
    return reply;
}

static void answer_turns(void)
{
    size_t count;
    Reply *replies = turns_take(FD_CHANNEL, &count);
    terminal_mend();
    Reply reply = {.text_bytes = count * sizeof *replies};
    channel_send(FD_CHANNEL, &reply, sizeof reply, replies, reply.text_bytes, NULL);
    free(replies);
}

// Returns the longest grace that any job had.
static double serve(void)
{
    double grace_s = 0;
    SupervisorRequest request;
    Descriptors descriptors = {0};
    char *text = NULL;
    while (channel_receive(FD_CHANNEL, &request, sizeof request, &descriptors)) {
        if (request.kind == REQUEST_STOP)
            continue;
        if (request.kind == REQUEST_TURNS) {
            answer_turns();
            continue;
        }
        text = resize(text, request.text_bytes, 1);
        if (!channel_receive(FD_CHANNEL, text, request.text_bytes, NULL))
            break;
        grace_s = request.grace_s > grace_s ? request.grace_s : grace_s;
        Reply reply = answer(&request, text, &descriptors);
        descriptors_close(&descriptors);
        terminal_mend();
        channel_send(FD_CHANNEL, &reply, sizeof reply, NULL, 0, NULL);
    }
    free(text);
    return grace_s;
}

int main(int argc, char **argv)
{
    if (argc != ARGUMENT_COUNT || fcntl(FD_CHANNEL, F_SETFD, FD_CLOEXEC) < 0 ||
        fcntl(FD_LOCK, F_SETFD, FD_CLOEXEC) < 0 || fcntl(FD_STATE_DIR, F_SETFD, FD_CLOEXEC) < 0) {
        notice("aba-supervisor is started by aba, and is of no use by itself");
        return 2;
    }
    if (!job_prepare_process(getppid())) {
        notice("the supervisor cannot watch its children: %s", strerror(errno));
        return EXIT_FAILURE;
    }
    run_id = argv[ARGUMENT_RUN_ID];
    terminal_watch(getpgid(getppid()));
    if (greet()) {
        double grace_s = serve();
        if (!keeper_wait_for_all(ending_stuck_after_s(grace_s)))
            restore();
        keeper_wait_for_all(INFINITY);
        job_end_strays(grace_s);
    }
    restore();
    return EXIT_SUCCESS;
}
