#include "supervisor/job.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "supervisor/basics.h"
#include "supervisor/family.h"
#include "supervisor/journal.h"
#include "supervisor/meter.h"

// How long a suspended process may wait for someone to continue it.
#define SUSPENDED_S 2.0
#define LEFTOVER_LOOK_S 0.001

static int signals = -1;
static pid_t master;

bool job_prepare_process(pid_t parent)
{
    // Signals are blocked rather than ignored, so that one call gives a child the defaults again.
    sigset_t set;
    sigfillset(&set);
    sigprocmask(SIG_SETMASK, &set, NULL);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigemptyset(&set);
    sigaddset(&set, SIGCHLD);
    sigaddset(&set, SIGTERM);
    signals = signalfd(signals, &set, SFD_CLOEXEC | SFD_NONBLOCK);
    master = parent;
    return signals >= 0 && prctl(PR_SET_CHILD_SUBREAPER, 1) == 0;
}

static void read_signals(void)
{
    struct signalfd_siginfo received[2];
    ssize_t bytes = read(signals, received, sizeof received);
    for (ssize_t i = 0; i < bytes / (ssize_t)sizeof received[0]; i++)
        if (received[i].ssi_signo == SIGTERM && master > 1 && getppid() == master)
            kill(master, SIGTERM);
}

bool job_sleep(int channel, double deadline_s)
{
    struct pollfd fds[] = {{.fd = signals, .events = POLLIN}, {.fd = channel, .events = POLLIN}};
    poll_until(fds, 2, deadline_s);
    if (fds[0].revents)
        read_signals();
    return fds[1].revents != 0;
}

static void keep_tail(Tail *tail, const char *bytes, size_t count)
{
    size_t kept = tail->length + count > TAIL_BYTES ? TAIL_BYTES - count : tail->length;
    memmove(tail->bytes, tail->bytes + tail->length - kept, kept);
    memcpy(tail->bytes + kept, bytes, count);
    tail->length = kept + count;
}

// If this were inlined, its buffer would count towards every trial's max_rss_kb.
__attribute__((noinline)) void job_drain(Job *job)
{
    char bytes[TAIL_BYTES];
    for (int stream = 0; stream < 2; stream++) {
        int waiting = 0;
        ioctl(job->outputs[stream], FIONREAD, &waiting);
        for (ssize_t got; waiting > 0; waiting -= (int)got) {
            if ((got = read(job->outputs[stream], bytes, sizeof bytes)) <= 0)
                break;
            if (job->tails)
                keep_tail(&job->tails[stream], bytes, got);
            if (job->copy > 0 && write(job->copy, bytes, got) < 0)
                job->copy = -1;
        }
    }
}

void job_add_usage(Reply *reply, const struct rusage *usage)
{
    struct rusage *sum = &reply->usage;
    timeradd(&sum->ru_utime, &usage->ru_utime, &sum->ru_utime);
    timeradd(&sum->ru_stime, &usage->ru_stime, &sum->ru_stime);
    sum->ru_maxrss = usage->ru_maxrss > sum->ru_maxrss ? usage->ru_maxrss : sum->ru_maxrss;
    sum->ru_minflt += usage->ru_minflt;
    sum->ru_majflt += usage->ru_majflt;
    sum->ru_nvcsw += usage->ru_nvcsw;
    sum->ru_nivcsw += usage->ru_nivcsw;
}

static void record_end(Job *job, pid_t pid, int status, const struct rusage *usage,
                       struct timespec ended)
{
    struct timespec started = job->child.started;
    int64_t wall_ns =
        (int64_t)(ended.tv_sec - started.tv_sec) * 1000000000 + (ended.tv_nsec - started.tv_nsec);
    job->reply.all_cpu_s += usage_cpu_s(usage);
    if (job->running && pid == job->child.pid) {
        job->running = false;
        job->reply.wait_status = status;
    } else if (job->ending && (job->reply.ended_itself || !job->request->metered)) {
        return; // a leftover, and not a part of a trial that was cut short
    } else if (status != 0) {
        job->orphan_status = status;
    }
    job->reply.wall_s = (double)wall_ns / 1e9;
    job_add_usage(&job->reply, usage);
}

// Returns whether any child is left. Keepers do not count: wait4 does not see them.
static bool reap(Job *job, struct timespec woken)
{
    for (;;) {
        int status;
        struct rusage usage;
        pid_t pid = wait4(-1, &status, WNOHANG | WUNTRACED | WCONTINUED, &usage);
        if (pid <= 0)
            return pid == 0;
        if (WIFEXITED(status) || WIFSIGNALED(status)) {
            record_end(job, pid, status, &usage, woken);
        } else if (job->running && pid == job->child.pid) {
            job->stopped_s = WIFSTOPPED(status) ? now_s() : 0;
            job->stop_signal = WIFSTOPPED(status) ? WSTOPSIG(status) : 0;
        }
    }
}

static bool reap_metered(Job *job, struct timespec woken)
{
    if (job->running)
        meter_read_thread(job->child.pid, &job->reply.readout);
    meter_before_reaping(&job->reply.readout);
    bool any_left = reap(job, woken);
    meter_after_reaping(&job->reply.readout);
    return any_left;
}

// Sleeps until something happens, and deals with it. Returns whether the job is to be stopped.
static bool doze(Job *job, double deadline_s, bool heed_requests)
{
    struct pollfd fds[] = {
        {.fd = signals, .events = POLLIN},
        {.fd = job->abandoned ? -1 : job->channel, .events = heed_requests ? POLLIN : 0},
        {.fd = job->outputs[0], .events = POLLIN},
        {.fd = job->outputs[1], .events = POLLIN},
    };
    poll_until(fds, job->tails || job->abandoned ? 4 : 2, deadline_s);
    struct timespec woken;
    clock_gettime(CLOCK_MONOTONIC, &woken);
    if (fds[0].revents) {
        read_signals();
        job->childless = !(job->request->metered ? reap_metered : reap)(job, woken);
    }
    if (fds[2].revents || fds[3].revents)
        job_drain(job);
    if (fds[1].revents & (POLLHUP | POLLERR))
        job->abandoned = true;
    return fds[1].revents != 0;
}

void job_wait(Job *job)
{
    job->running = job->child.pid > 0;
    job->childless = !job->running;
    job->reply.pid = job->child.pid;
    job->reply.started_s =
        (double)job->child.started.tv_sec + (double)job->child.started.tv_nsec / 1e9;
    job->reply.error = job->child.error;
    job->reply.failed_step = job->child.failed_step;
    double timeout_at_s = now_s() + job->request->timeout_s;
    while (job->running) {
        double given_up_s = job->stop_signal ? job->stopped_s + SUSPENDED_S : INFINITY;
        double now = now_s();
        job->reply.timed_out = now >= timeout_at_s;
        if (job->reply.timed_out || now >= given_up_s ||
            doze(job, given_up_s < timeout_at_s ? given_up_s : timeout_at_s, true))
            break;
    }
    job->reply.ended_itself = !job->running;
    job->reply.stopped_by = job->running ? job->stop_signal : 0;
}

double job_leftover_allowance_s(double wall_s)
{
    return wall_s < 0.016 ? 0.004 : wall_s < 4 ? wall_s / 4 : 1;
}

// A helper, such as the other end of a pipe, may be about to exit. Its wait for a CPU on a busy
// machine is not held against it, and so the allowance is spent by CPU time and by sleep.
void job_await_leftovers(Job *job)
{
    if (job->childless || job->running || !job->request->awaits_leftovers)
        return;
    double left_s = job_leftover_allowance_s(job->reply.wall_s), used_s = NAN;
    double given_up_s = now_s() + left_s + SUSPENDED_S;
    while (!job->childless && left_s > 0 && now_s() < given_up_s) {
        double began_s = now_s();
        if (doze(job, began_s + LEFTOVER_LOOK_S, true) || job->childless)
            return;
        ResourceUsage usage = family_usage(getpid());
        left_s -= !usage.runnable        ? now_s() - began_s
                  : usage.cpu_s > used_s ? usage.cpu_s - used_s
                                         : 0;
        used_s = usage.cpu_s;
    }
    ProcessTree family = family_of(getpid(), 0);
    for (size_t i = 0; i < family.count; i++)
        if (family.members[i].state != 'Z')
            snprintf(job->reply.leftover, sizeof job->reply.leftover, "%s", family.members[i].name);
    free(family.members);
}

void job_end(Job *job)
{
    job->ending = true;
    Ending ending = {.grace_s = job->request->grace_s, .group = job->child.pid};
    for (double next_s = 0; !job->childless; doze(job, next_s, false)) {
        if (now_s() >= next_s)
            next_s = ending_advance(&ending);
        if (job->abandoned && job->when_stuck &&
            now_s() - ending.began_s > ending_stuck_after_s(ending.grace_s)) {
            job->when_stuck();
            job->when_stuck = NULL;
        }
    }
    ending_clear(&ending);
}

void job_end_strays(double grace_s)
{
    SupervisorRequest request = {.grace_s = grace_s};
    Job job = {.request = &request, .channel = -1, .outputs = {-1, -1}};
    job.childless = !reap(&job, job.child.started);
    job_end(&job);
}

static void send_reply(Job *job)
{
    job_drain(job);
    char text[2 * TAIL_BYTES];
    const Tail *out = &job->tails[0], *err = &job->tails[1];
    memcpy(text, out->bytes, out->length);
    memcpy(text + out->length, err->bytes, err->length);
    job->reply.out_bytes = out->length;
    job->reply.text_bytes = out->length + err->length;
    channel_send(job->channel, &job->reply, sizeof job->reply, text, job->reply.text_bytes, NULL);
}

// Waits until all that a hook has left running has ended, or is to be stopped.
static void linger(Job *job)
{
    while (!job->childless && !job->orphan_status)
        if (doze(job, INFINITY, true))
            return;
    job->reply.wait_status = job->orphan_status;
    if (job->orphan_status)
        send_reply(job);
    while (!job->childless && !doze(job, INFINITY, true))
        continue;
}

static _Noreturn void keep(const SupervisorRequest *request, char *text, const int *fds)
{
    prctl(PR_SET_NAME, "aba-keeper");
    close(FD_CHANNEL);
    close(FD_LOCK);
    journal_disown();

    int out[2] = {fds[RUN_OUT_READ], fds[RUN_OUT_WRITE]}, err[2];
    if (!job_prepare_process(0) || (out[0] < 0 && pipe2(out, O_CLOEXEC) < 0) ||
        pipe2(err, O_CLOEXEC) < 0)
        _exit(EXIT_FAILURE);
    // Opening /dev/stdout takes permission on the pipe.
    if (request->change_user &&
        (fchown(out[1], request->uid, -1) < 0 || fchown(err[0], request->uid, -1) < 0))
        _exit(EXIT_FAILURE);
    Tail tails[2] = {0};
    Job job = {request, fds[RUN_KEEPER], {out[0], err[0]}, .tails = tails, .copy = fds[RUN_COPY]};
    int own_fds[RUN_FD_COUNT];
    memcpy(own_fds, fds, sizeof own_fds);
    own_fds[RUN_OUT_WRITE] = out[1];
    own_fds[RUN_ERR_WRITE] = err[1];
    job.child = launch_child(request, text, own_fds);
    job_wait(&job);
    if (request->keep_children && job.reply.ended_itself) {
        send_reply(&job);
        linger(&job);
        job_end(&job);
    } else {
        job_end(&job);
        send_reply(&job);
    }
    _exit(EXIT_SUCCESS);
}

pid_t keeper_start(const SupervisorRequest *request, char *text, const int *fds)
{
    while (waitpid(-1, NULL, WNOHANG | __WCLONE) > 0)
        continue;
    // A fork with no signal at its end. Plain wait4 overlooks such children, so one call still
    // tells the supervisor that a trial has left nothing behind.
    pid_t pid = (pid_t)syscall(SYS_clone, 0, NULL, NULL, NULL, NULL);
    if (pid == 0)
        keep(request, text, fds);
    return pid;
}

bool keeper_wait_for_all(double seconds)
{
    double began_s = now_s();
    while (waitpid(-1, NULL, WNOHANG | __WCLONE) >= 0) {
        double waited_s = now_s() - began_s;
        if (waited_s >= seconds)
            return false;
        poll_until(NULL, 0, now_s() + (waited_s < 1 ? 0.001 : 0.1));
    }
    return true;
}
