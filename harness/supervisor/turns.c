#include "supervisor/turns.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>
#include <sys/wait.h>
#include <unistd.h>

#include "supervisor/basics.h"
#include "supervisor/family.h"
#include "supervisor/job.h"
#include "supervisor/meter.h"

// All the processes of one trial, to stop and continue as one. A process group would not do, since
// `timeout`, ninja and any daemon leave theirs.

typedef struct {
    pid_t *pids; // parents before their children; the first leads a process group
    size_t count;
    pid_t group;
    pid_t newest_seen; // the last pid that the kernel had given out when its turn began
    bool escaped;      // one of them is another user's, and cannot be stopped
    bool ignores_children;
} TrialTree;

// A thread stops when it next leaves the kernel, which a long system call can put off.
#define LONGEST_STOP_S 1.0
#define STOP_POLL_S 100e-6

enum { MOST_PIDS_TRIED = 256 };

// The last field of /proc/loadavg, or 0.
static pid_t newest_pid(void)
{
    static int fd = -1;
    if (fd < 0)
        fd = open("/proc/loadavg", O_RDONLY | O_CLOEXEC);
    char text[128] = "";
    const char *last = pread(fd, text, sizeof text - 1, 0) > 0 ? strrchr(text, ' ') : NULL;
    return last ? (pid_t)strtol(last, NULL, 10) : 0;
}

static bool has(const TrialTree *tree, pid_t pid)
{
    for (size_t i = 0; i < tree->count; i++)
        if (tree->pids[i] == pid)
            return true;
    return false;
}

static void add(TrialTree *tree, pid_t pid)
{
    tree->pids = resize(tree->pids, tree->count + 1, sizeof *tree->pids);
    tree->pids[tree->count++] = pid;
}

// Only one tree may run at a time, so that a new orphan is known to belong to it.
static TrialTree tree_new(pid_t leader)
{
    TrialTree tree = {.group = leader, .newest_seen = leader};
    add(&tree, leader);
    return tree;
}

// The other trees are stopped, so an orphan that is not must be this one's.
static void adopt(TrialTree *tree, const Process *process)
{
    bool orphan = process->parent == getpid() && !process->keeper && !strchr("TZ", process->state);
    if (!process->is_thread && !has(tree, process->pid) &&
        (orphan || process->group == tree->group || has(tree, process->parent)))
        add(tree, process->pid);
}

// Reading all of /proc would take longer than a turn, so it is done only when pids have wrapped
// round, or a container makes the last one up.
static void find_newborn(TrialTree *tree)
{
    pid_t newest = newest_pid();
    Process process;
    if (newest > 0 && newest >= tree->newest_seen && newest - tree->newest_seen < MOST_PIDS_TRIED) {
        for (pid_t pid = tree->newest_seen + 1; pid <= newest; pid++)
            if (!has(tree, pid) && process_read(pid, &process))
                adopt(tree, &process);
        return;
    }
    ProcessTree family = family_of(getpid(), 0);
    for (size_t i = 0; i < family.count; i++)
        adopt(tree, &family.members[i]);
    free(family.members);
}

static bool inspect(TrialTree *tree, pid_t pid, Process *process)
{
    bool exists = process_read(pid, process);
    tree->ignores_children |= exists && process->ignores_children;
    return exists;
}

static bool has_runnable_thread(pid_t pid)
{
    char path[48];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    DIR *folder = opendir(path);
    bool runnable = false;
    for (const struct dirent *entry; folder && !runnable && (entry = readdir(folder));) {
        Process thread;
        pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);
        runnable = id > 0 && process_read(id, &thread) && thread.state == 'R';
    }
    if (folder)
        closedir(folder);
    return runnable;
}

// It also drops the processes that have ended, before the kernel can reuse their pids.
static bool is_runnable(TrialTree *tree)
{
    bool runnable = false;
    size_t kept = 0;
    for (size_t i = 0; i < tree->count; i++) {
        Process process;
        if (!runnable && !inspect(tree, tree->pids[i], &process))
            continue;
        runnable = runnable || process.state == 'R' ||
                   (process.threads > 1 && has_runnable_thread(process.pid));
        tree->pids[kept++] = tree->pids[i];
    }
    tree->count = kept;
    return runnable;
}

// Children go on first and stop last, so that no parent sees one of them stopped.
static void tree_continue(TrialTree *tree)
{
    tree->newest_seen = newest_pid();
    for (size_t i = tree->count; i-- > 0;)
        kill(tree->pids[i], SIGCONT);
}

// Whether all its threads wait for something other than a CPU. It looks twice, since work may pass
// from one process to another while they are being read.
static bool tree_is_asleep(TrialTree *tree)
{
    for (int pass = 0; pass < 2; pass++) {
        find_newborn(tree);
        if (is_runnable(tree))
            return false;
    }
    return true;
}

// Returns once none of its threads runs. A fork may be under way until then, so it looks for new
// processes again after each round of signals.
static void tree_stop(TrialTree *tree)
{
    double given_up_s = now_s() + LONGEST_STOP_S;
    find_newborn(tree);
    for (size_t stopped = 0; stopped < tree->count && now_s() < given_up_s; find_newborn(tree)) {
        for (size_t i = 0; i < tree->count; i++)
            tree->escaped |= kill(tree->pids[i], SIGSTOP) < 0 && errno == EPERM;
        while (!tree->escaped && is_runnable(tree) && now_s() < given_up_s)
            job_sleep(-1, now_s() + STOP_POLL_S);
        stopped = tree->count;
    }
}

#define TURN_S 0.002
#define LEFTOVER_SLACK_S 0.2 // on a busy machine, many turns pass without a CPU

typedef struct {
    pid_t pid; // 0 once it has ended
    TrialTree tree;
    double timeout_s;
    bool awaits_leftovers;
    double leftovers_until_s; // of its wall_s: what it left running gets turns until then
    Reply reply;              // its wall_s is the sum of its turns
} Runner;

static Runner *runners;
static size_t runner_count;
static double longest_grace_s;
static bool self_paced; // they get their turns from aba, and are never stopped

// The length is random. A fixed one could keep step with the timer tick, or always miss a short
// sleep.
static double draw_turn_s(void)
{
    static unsigned short state[3] = {1, 2, 3};
    return TURN_S * (0.5 + erand48(state));
}

// A process that was exiting as it was stopped ends in another's turn.
static Runner *runner_of(pid_t pid, Runner *current)
{
    for (size_t i = 0; i < runner_count; i++)
        if (runners[i].pid == pid)
            return &runners[i];
    return current;
}

static void reap(Runner *current)
{
    for (;;) {
        siginfo_t ended = {0};
        if (waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) < 0 || !ended.si_pid)
            return;
        Runner *runner = runner_of(ended.si_pid, current);
        Reply *reply = &runner->reply;
        if (runner->pid == ended.si_pid)
            meter_read_thread(runner->pid, &reply->readout);
        // It may have lived for less than a turn, and so never have been read.
        if (!self_paced)
            inspect(&runner->tree, ended.si_pid, &(Process){0});
        int status;
        struct rusage usage;
        meter_before_reaping(&reply->readout);
        wait4(ended.si_pid, &status, 0, &usage);
        meter_after_reaping(&reply->readout);
        reply->all_cpu_s += usage_cpu_s(&usage);
        job_add_usage(reply, &usage);
        if (runner->pid == ended.si_pid) {
            runner->pid = 0;
            reply->wait_status = status;
            runner->leftovers_until_s =
                reply->wall_s + job_leftover_allowance_s(reply->wall_s) + LEFTOVER_SLACK_S;
            reply->ended_itself = true;
        }
    }
}

// Whether its own process is alive, or one that it left and that is awaited.
static bool is_alive(Runner *runner, Process *leftover)
{
    if (runner->pid || !runner->awaits_leftovers)
        return runner->pid;
    for (size_t i = 0; i < runner->tree.count; i++)
        if (process_read(runner->tree.pids[i], leftover) && leftover->state != 'Z')
            return true;
    runner->awaits_leftovers = false;
    return false;
}

// Lets it run until `until_s`, and stops it. Returns false when `channel` has something to read.
static bool finish_turn(Runner *runner, double began_s, double until_s, int channel)
{
    bool called = false, had_ended = !runner->pid;
    Process leftover;
    while ((had_ended ? is_alive(runner, &leftover) : runner->pid) && !called &&
           now_s() < until_s) {
        called = job_sleep(channel, until_s);
        reap(runner);
    }
    Reply *reply = &runner->reply;
    if (runner->pid && tree_is_asleep(&runner->tree)) {
        reap(runner); // or else it may only just have ended
        reply->readout.asleep_s += runner->pid ? TURN_S : 0;
    }
    tree_stop(&runner->tree);
    reply->wall_s += now_s() - began_s;
    reap(runner);
    meter_take_counts(&reply->readout);
    reply->escaped = runner->tree.escaped;
    reply->ignores_children = runner->tree.ignores_children;
    reply->timed_out = runner->pid && reply->wall_s >= runner->timeout_s;
    if (!runner->pid && is_alive(runner, &leftover) && reply->wall_s >= runner->leftovers_until_s)
        memcpy(reply->leftover, leftover.name, sizeof reply->leftover);
    return !called;
}

void turns_enlist(const SupervisorRequest *request, char *text, const int *fds)
{
    if (runner_count == 0)
        meter_open();
    meter_take_counts(&(Readout){0}); // discards what a hook has counted
    Child child = launch_child(request, text, fds);
    runners = resize(runners, runner_count + 1, sizeof *runners);
    Runner *runner = &runners[runner_count++];
    *runner = (Runner){
        .pid = child.pid,
        .timeout_s = request->timeout_s,
        .awaits_leftovers = child.pid && request->awaits_leftovers,
        .reply = {.pid = child.pid, .error = child.error, .failed_step = child.failed_step}};
    longest_grace_s = request->grace_s > longest_grace_s ? request->grace_s : longest_grace_s;
    self_paced = fds[RUN_TALK] >= 0;
    if (!child.pid || self_paced)
        return;
    runner->tree = tree_new(child.pid);
    double began_s = (double)child.started.tv_sec + (double)child.started.tv_nsec * 1e-9;
    finish_turn(runner, began_s, began_s + draw_turn_s(), -1);
}

static bool wants_turn(const Runner *runner)
{
    return (runner->pid || runner->awaits_leftovers) && !runner->reply.timed_out &&
           !*runner->reply.leftover;
}

// A round's turns are of one length, so that like programs stay at the same point of their work.
// The last one left is still stopped and continued, so that every turn costs the same.
static void go_round(int channel)
{
    double turn_s = TURN_S;
    for (size_t i = 0, passed = 0; passed < runner_count; i = (i + 1) % runner_count) {
        Runner *runner = &runners[i];
        turn_s = i == 0 ? draw_turn_s() : turn_s;
        passed = wants_turn(runner) ? 0 : passed + 1;
        if (passed)
            continue;
        double began_s = now_s();
        tree_continue(&runner->tree);
        if (!finish_turn(runner, began_s, began_s + turn_s, channel))
            return;
    }
}

// Each has the time of all, since it spends the others' turns waiting.
static void await_all(int channel)
{
    double began_s = now_s(), until_s = began_s + runners->timeout_s * (double)runner_count;
    bool called = false;
    for (Runner *runner = runners; runner < runners + runner_count; runner++) {
        for (reap(runner); runner->pid && !called && now_s() < until_s; reap(runner))
            called = job_sleep(channel, until_s);
        runner->reply.timed_out = runner->pid;
        runner->reply.wall_s = now_s() - began_s;
    }
}

Reply *turns_take(int channel, size_t *count)
{
    (self_paced && runner_count ? await_all : go_round)(channel);
    if (runner_count > 0)
        meter_close();
    job_end_strays(longest_grace_s);
    Reply *replies = resize(NULL, runner_count, sizeof *replies);
    for (size_t i = 0; i < runner_count; i++) {
        replies[i] = runners[i].reply;
        free(runners[i].tree.pids);
    }
    *count = runner_count;
    runner_count = 0;
    return replies;
}
