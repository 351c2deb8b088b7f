#include "supervisor/turns.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>
#include <sys/wait.h>

#include "supervisor/basics.h"
#include "supervisor/family.h"
#include "supervisor/job.h"
#include "supervisor/meter.h"
#include "supervisor/trial_tree.h"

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
        if (runners[i].pid == pid || tree_has(&runners[i].tree, pid))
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
        if (!self_paced)
            tree_before_reaping(&runner->tree, ended.si_pid);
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
        if (process_read(runner->tree.members[i].pid, leftover) && leftover->state != 'Z')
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
    for (size_t i = 0; i < runner_count; i++) {
        Reply *reply = &runners[i].reply;
        reply->lost_cpu_time = tree_lost_cpu_time(&runners[i].tree, reply->all_cpu_s);
    }
    job_end_strays(longest_grace_s);
    Reply *replies = resize(NULL, runner_count, sizeof *replies);
    for (size_t i = 0; i < runner_count; i++) {
        replies[i] = runners[i].reply;
        free(runners[i].tree.members);
    }
    *count = runner_count;
    runner_count = 0;
    return replies;
}
