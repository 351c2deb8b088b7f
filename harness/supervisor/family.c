#include "supervisor/family.h"

#include <dirent.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "supervisor/basics.h"

// Fields of /proc/PID/stat, numbered as in proc(5).
enum {
    FIELD_PARENT = 4,
    FIELD_GROUP = 5,
    FIELD_FLAGS = 9,
    FIELD_CHILD_USER = 16,
    FIELD_CHILD_SYSTEM = 17,
    FIELD_THREADS = 20,
    FIELD_START = 22,
    FIELD_IGNORED_SIGNALS = 33,
    FIELD_EXIT_SIGNAL = 38,
};

#define PF_FORKNOEXEC 0x40 // one of those flags

static bool parse_stat(const char *text, Process *process)
{
    // The name may hold anything, brackets too.
    const char *open = strchr(text, '(');
    char *at = strrchr(text, ')');
    if (!open || !at || strlen(at) < 4)
        return false;
    snprintf(process->name, sizeof process->name, "%.*s", (int)(at - open - 1), open + 1);
    process->state = at[2];
    at += 3;
    unsigned long long fields[FIELD_EXIT_SIGNAL + 1];
    for (int field = FIELD_PARENT; field <= FIELD_EXIT_SIGNAL; field++)
        fields[field] = strtoull(at, &at, 10);
    process->parent = (pid_t)fields[FIELD_PARENT];
    process->group = (pid_t)fields[FIELD_GROUP];
    process->born_ticks = fields[FIELD_START];
    process->threads = (unsigned)fields[FIELD_THREADS];
    process->is_thread = (int)fields[FIELD_EXIT_SIGNAL] == -1;
    process->only_forked = fields[FIELD_FLAGS] & PF_FORKNOEXEC;
    process->keeper = fields[FIELD_EXIT_SIGNAL] == 0;
    process->ignores_children = fields[FIELD_IGNORED_SIGNALS] & 1 << (SIGCHLD - 1);
    process->reaped_cpu_s = (double)(fields[FIELD_CHILD_USER] + fields[FIELD_CHILD_SYSTEM]) /
                            (double)sysconf(_SC_CLK_TCK);
    return true;
}

void process_read_file(pid_t pid, const char *name, char *text, size_t room)
{
    char path[48];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? 0 : read(fd, text, room - 1);
    text[length > 0 ? length : 0] = '\0';
    if (fd >= 0)
        close(fd);
}

bool process_read(pid_t pid, Process *process)
{
    char text[1024];
    process_read_file(pid, "stat", text, sizeof text);
    process->pid = pid;
    return parse_stat(text, process);
}

double process_cpu_s(pid_t pid)
{
    clockid_t clock;
    return clock_getcpuclockid(pid, &clock) == 0 ? clock_s(clock) : 0;
}

bool process_is_ancestor(pid_t pid)
{
    Process process = {.parent = getppid()};
    while (process.parent != pid)
        if (!process_read(process.parent, &process))
            return false;
    return pid > 0;
}

ProcessTree family_everyone(void)
{
    ProcessTree all = {0};
    size_t room = 0;
    DIR *folder = opendir("/proc");
    if (!folder)
        return all;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (all.count == room) {
            room = 2 * room + 64;
            all.members = resize(all.members, room, sizeof(Process));
        }
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0 && process_read(pid, &all.members[all.count]))
            all.count++;
    }
    closedir(folder);
    return all;
}

static pid_t spared;

void family_spare(pid_t pid)
{
    spared = pid;
}

// Moves the children of `parent` from the rest of `all` to the end of its first `count` members.
static size_t gather(ProcessTree all, size_t count, pid_t parent, bool keepers,
                     unsigned long long born_ticks)
{
    for (size_t i = count; i < all.count; i++) {
        Process child = all.members[i];
        if (child.parent != parent || child.pid == spared || child.born_ticks < born_ticks ||
            (child.keeper && !keepers))
            continue;
        all.members[i] = all.members[count];
        all.members[count++] = child;
    }
    return count;
}

ProcessTree family_of(pid_t root, unsigned long long born_ticks)
{
    ProcessTree all = family_everyone();
    size_t count = gather(all, 0, root, false, born_ticks);
    for (size_t i = 0; i < count; i++)
        count = gather(all, count, all.members[i].pid, true, 0);
    return (ProcessTree){all.members, count};
}

static void add_status(ResourceUsage *usage, pid_t pid)
{
    static const char sleeps_key[] = "\nvoluntary_ctxt_switches:";
    char text[8192];
    process_read_file(pid, "status", text, sizeof text);
    const char *sleeps = strstr(text, sleeps_key);
    usage->sleeps += sleeps ? strtoull(sleeps + strlen(sleeps_key), NULL, 10) : 0;
    usage->runnable |= strstr(text, "\nState:\tR") || strstr(text, "\nState:\tt");
}

ResourceUsage family_usage(pid_t root)
{
    ProcessTree family = family_of(root, 0);
    Process head;
    ResourceUsage usage = {.cpu_s = process_read(root, &head) ? head.reaped_cpu_s : 0};
    for (size_t i = 0; i < family.count; i++) {
        usage.cpu_s += process_cpu_s(family.members[i].pid) + family.members[i].reaped_cpu_s;
        add_status(&usage, family.members[i].pid);
    }
    free(family.members);
    return usage;
}

#define PATIENCE_S 1.0
#define STUCK_S 5.0

// Just after a fork, the parent's handler may swallow the signal, as a shell's trap does. So a
// program that the child has started since then has not been asked.
static bool was_asked(const Ending *ending, const Process *process)
{
    for (size_t i = 0; i < ending->asked_count; i++)
        if (ending->asked[i].pid == process->pid &&
            ending->asked[i].only_forked == process->only_forked)
            return true;
    return false;
}

static void ask(pid_t target)
{
    kill(target, SIGTERM);
    kill(target, SIGCONT); // a suspended process would not act on it
}

static bool has_group(const ProcessTree *family, pid_t group)
{
    for (size_t i = 0; i < family->count; i++)
        if (family->members[i].group == group)
            return true;
    return false;
}

// After the first round only orphans get SIGTERM. A new process whose parent is alive was likely
// started by that parent to clean up.
static void ask_family(Ending *ending, const ProcessTree *family, bool first)
{
    bool as_group = first && ending->group > 0 && has_group(family, ending->group);
    if (as_group)
        ask(-ending->group);
    ending->asked = resize(ending->asked, ending->asked_count + family->count, sizeof(Process));
    pid_t self = getpid();
    for (size_t i = 0; i < family->count; i++) {
        const Process *member = &family->members[i];
        if (!first && (member->parent != self || was_asked(ending, member)))
            continue;
        // Not member->group: one that has left the group since that was read missed its signal.
        if (!as_group || getpgid(member->pid) != ending->group)
            ask(member->pid);
        ending->asked[ending->asked_count++] = *member;
    }
}

static void tell(Ending *ending, const Process *process, double waited_s)
{
    if (ending->told)
        return;
    if (isinf(ending->grace_s) && waited_s >= PATIENCE_S)
        notice("waiting for %s (pid %d) to end after SIGTERM; with `grace: never` it is not killed",
               process->name, process->pid);
    else if (waited_s >= ending->grace_s + PATIENCE_S)
        notice("waiting for %s (pid %d), which SIGKILL has not ended: it is another user's, or "
               "stuck in a driver",
               process->name, process->pid);
    else
        return;
    ending->told = true;
}

double ending_advance(Ending *ending)
{
    bool first = ending->began_s == 0;
    ProcessTree family = family_of(getpid(), ending->born_ticks);
    if (first)
        ending->began_s = now_s();
    ask_family(ending, &family, first);
    double waited_s = now_s() - ending->began_s;
    for (size_t i = 0; i < family.count && waited_s >= ending->grace_s; i++)
        kill(family.members[i].pid, SIGKILL);
    if (family.count > 0)
        tell(ending, &family.members[0], waited_s);
    free(family.members);

    // Nothing announces a new orphan, so look again: soon at first, and then ever more rarely.
    double next_s = waited_s + (waited_s < 2 ? 0.01 + waited_s / 4 : 0.5);
    if (waited_s < ending->grace_s && next_s > ending->grace_s)
        next_s = ending->grace_s;
    return ending->began_s + next_s;
}

double ending_stuck_after_s(double grace_s)
{
    return STUCK_S + (isinf(grace_s) ? 0 : grace_s);
}

void ending_clear(Ending *ending)
{
    free(ending->asked);
}
