#include "supervisor/trial_tree.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "supervisor/basics.h"
#include "supervisor/family.h"
#include "supervisor/job.h"

// A thread stops when it next leaves the kernel, which a long system call can put off.
#define LONGEST_STOP_S 1.0
#define STOP_POLL_S 100e-6
#define CPU_ROUNDING_S 500e-6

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

bool tree_has(const TrialTree *tree, pid_t pid)
{
    for (size_t i = 0; i < tree->count; i++)
        if (tree->members[i].pid == pid)
            return true;
    return false;
}

static void add(TrialTree *tree, pid_t pid)
{
    tree->members = resize(tree->members, tree->count + 1, sizeof *tree->members);
    tree->members[tree->count++] = (TreeMember){.pid = pid};
}

TrialTree tree_new(pid_t leader)
{
    TrialTree tree = {.group = leader, .newest_seen = leader};
    add(&tree, leader);
    return tree;
}

// The other trees are stopped, so an orphan that is not must be this one's.
static void adopt(TrialTree *tree, const Process *process)
{
    bool orphan = process->parent == getpid() && !process->keeper && !strchr("TZ", process->state);
    if (!process->is_thread && !tree_has(tree, process->pid) &&
        (orphan || process->group == tree->group || tree_has(tree, process->parent)))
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
            if (!tree_has(tree, pid) && process_read(pid, &process))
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
        if (!runnable && !inspect(tree, tree->members[i].pid, &process)) {
            tree->gone_cpu_s += tree->members[i].cpu_s;
            continue;
        }
        runnable = runnable || process.state == 'R' ||
                   (process.threads > 1 && has_runnable_thread(process.pid));
        tree->members[kept++] = tree->members[i];
    }
    tree->count = kept;
    return runnable;
}

// Children go on first and stop last, so that no parent sees one of them stopped.
void tree_continue(TrialTree *tree)
{
    tree->newest_seen = newest_pid();
    for (size_t i = tree->count; i-- > 0;)
        kill(tree->members[i].pid, SIGCONT);
}

// It looks twice, since work may pass from one process to another while they are being read.
bool tree_is_asleep(TrialTree *tree)
{
    for (int pass = 0; pass < 2; pass++) {
        find_newborn(tree);
        if (is_runnable(tree))
            return false;
    }
    return true;
}

static void note_cpu_times(TrialTree *tree)
{
    for (TreeMember *each = tree->members; each < tree->members + tree->count; each++) {
        double cpu_s = process_cpu_s(each->pid);
        each->cpu_s = cpu_s > each->cpu_s ? cpu_s : each->cpu_s;
    }
}

// A fork may be under way until all are stopped, so it looks for new processes again after each
// round of signals.
void tree_stop(TrialTree *tree)
{
    double given_up_s = now_s() + LONGEST_STOP_S;
    find_newborn(tree);
    for (size_t stopped = 0; stopped < tree->count && now_s() < given_up_s; find_newborn(tree)) {
        for (size_t i = 0; i < tree->count; i++)
            tree->escaped |= kill(tree->members[i].pid, SIGSTOP) < 0 && errno == EPERM;
        while (!tree->escaped && is_runnable(tree) && now_s() < given_up_s)
            job_sleep(-1, now_s() + STOP_POLL_S);
        stopped = tree->count;
    }
    note_cpu_times(tree);
}

void tree_before_reaping(TrialTree *tree, pid_t pid)
{
    inspect(tree, pid, &(Process){0});
    note_cpu_times(tree);
}

// What is left running may itself have reaped those that are gone, so then nothing can be told.
bool tree_lost_cpu_time(TrialTree *tree, double reaped_cpu_s)
{
    return tree->ignores_children ||
           (!is_runnable(tree) && !tree->count && tree->gone_cpu_s > reaped_cpu_s + CPU_ROUNDING_S);
}
