#include "supervisor/journal.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "supervisor/basics.h"
#include "supervisor/family.h"

#define LEFTOVER_PATIENCE_S 5.0
// cpufreq applies a new limit from a work queue, so it can read as before for a moment.
enum { IDLE_PASSES = 4 };
#define PASS_PAUSE_S 0.02

typedef struct {
    const JournalEntry *entry;
    bool moot;     // there is nothing to put back
    bool was_off;  // it differed to begin with
    bool restored; // it read right after the last pass
    int error;     // of the last write
} RestoreState;

static int trimmed_length(const char *bytes, size_t length)
{
    while (length > 0 && isspace((unsigned char)bytes[length - 1]))
        length--;
    return (int)length;
}

// What scaling_setspeed and userspace/set_freq show while they set nothing.
static bool is_placeholder(const char *bytes, size_t length)
{
    int count = trimmed_length(bytes, length);
    return (count == 13 && memcmp(bytes, "<unsupported>", count) == 0) ||
           (count == 9 && memcmp(bytes, "undefined", count) == 0);
}

// Changing a governor removes some files and disables others. Those need no restoring.
static bool reads_right(const JournalEntry *entry)
{
    Value now;
    int error = setting_read(entry->path, &now);
    if (error)
        return error == ENOENT;
    if (now.length == entry->length && memcmp(now.bytes, entry->value, now.length) == 0)
        return true;
    return is_placeholder(now.bytes, now.length) && setting_is_volatile(entry->path);
}

// Newest first, since a later change may depend on an earlier one. Everything is written once even
// if it reads right, because a frequency limit reads as its effective value, not as it was set.
static size_t run_pass(RestoreState *all, size_t count)
{
    for (size_t i = count; i-- > 0;)
        if (!all[i].moot && !all[i].restored)
            all[i].error =
                setting_write(all[i].entry->path, all[i].entry->value, all[i].entry->length);
    size_t wrong = 0;
    for (size_t i = 0; i < count; i++) {
        all[i].restored = all[i].moot || reads_right(all[i].entry);
        wrong += !all[i].restored;
    }
    return wrong;
}

static void run_passes(RestoreState *all, size_t count)
{
    size_t fewest = count + 1;
    for (int idle = 0; idle < IDLE_PASSES; idle++) {
        size_t wrong = run_pass(all, count);
        if (wrong == 0)
            return;
        if (wrong < fewest) {
            fewest = wrong;
            idle = 0;
        }
        poll_until(NULL, 0, now_s() + PASS_PAUSE_S);
    }
}

// Returns whether the entry is done with. A value that the kernel took, but overrules for now (a
// limit under a thermal cap), is: writing it again would change nothing.
static bool conclude(const RestoreState *progress, FILE *log)
{
    const JournalEntry *entry = progress->entry;
    int length = trimmed_length(entry->value, entry->length);
    if (progress->restored) {
        if (log && progress->was_off)
            fprintf(log, "%s is back at %.*s\n", entry->path, length, entry->value);
        return true;
    }
    if (!progress->error) {
        notice("%s was put back to %.*s, but does not read as that", entry->path, length,
               entry->value);
        return true;
    }
    notice("cannot put %s back to %.*s: %s; `aba restore` tries again", entry->path, length,
           entry->value,
           progress->error == ELOOP ? "it now leads through a link" : strerror(progress->error));
    return false;
}

// Writes a line to `log`, if given, for each setting that had to be changed, and tells on stderr of
// any that stays wrong. Returns whether the journal, open as `fd`, is done with.
static bool restore_settings(int fd, const Journal *journal, FILE *log)
{
    RestoreState *all = resize(NULL, journal->count, sizeof *all);
    for (size_t i = 0; i < journal->count; i++) {
        const JournalEntry *entry = &journal->entries[i];
        bool moot = setting_is_volatile(entry->path) &&
                    (!journal->this_boot || is_placeholder(entry->value, entry->length));
        all[i] = (RestoreState){entry, moot, .was_off = !moot && !reads_right(entry)};
    }
    run_passes(all, journal->count);
    bool done = true;
    for (size_t i = 0; i < journal->count; i++)
        if (conclude(&all[i], log))
            journal_tick_off(fd, all[i].entry);
        else
            done = false;
    free(all);
    return done;
}

static bool has_variable(pid_t pid, const char *variable)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/environ", pid);
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    char *entry = NULL;
    size_t room = 0;
    bool found = false;
    while (!found && getdelim(&entry, &room, '\0', file) > 0)
        found = strcmp(entry, variable) == 0;
    free(entry);
    fclose(file);
    return found;
}

// When a run's supervisor was killed with it, only the marker still tells which processes were its.
// They get no SIGKILL: nobody knows any more whether that would be safe.
static bool end_leftovers(const char *run_id, FILE *log)
{
    char marker[NAME_MAX + sizeof RUN_MARKER + 1];
    snprintf(marker, sizeof marker, RUN_MARKER "=%s", run_id);
    ProcessTree all = family_everyone();
    size_t count = 0;
    for (size_t i = 0; i < all.count; i++) {
        pid_t pid = all.members[i].pid;
        if (pid == getpid() || !has_variable(pid, marker) || process_is_ancestor(pid))
            continue;
        kill(pid, SIGTERM);
        kill(pid, SIGCONT);
        all.members[count++] = all.members[i];
    }
    bool ended = true;
    double deadline_s = now_s() + LEFTOVER_PATIENCE_S;
    for (size_t i = 0; i < count; i++) {
        const Process *process = &all.members[i];
        bool alive;
        while ((alive = has_variable(process->pid, marker)) && now_s() < deadline_s)
            poll_until(NULL, 0, now_s() + 0.01);
        if (alive)
            notice("%s (pid %d), which a dead run left, has not ended on SIGTERM; end it yourself",
                   process->name, process->pid);
        else
            fprintf(log, "%s (pid %d) is ended\n", process->name, process->pid);
        ended &= !alive;
    }
    free(all.members);
    return ended;
}

// Anyone can put a file in the state folder, so only one that nobody else can have written counts.
static bool is_ours(const struct stat *status)
{
    return S_ISREG(status->st_mode) && status->st_uid == geteuid() && status->st_nlink == 1 &&
           !(status->st_mode & (S_IWGRP | S_IWOTH));
}

static bool replay(int fd, const char *name, FILE *log)
{
    Journal journal;
    bool well = journal_read(fd, &journal);
    if (!well) {
        if (log)
            notice("%s in the state folder is not a journal that this aba can read", name);
    } else {
        if (log && journal.this_boot)
            well = end_leftovers(name + strlen(JOURNAL_PREFIX), log);
        if (restore_settings(fd, &journal, log))
            unlinkat(FD_STATE_DIR, name, 0);
        else
            well = false;
    }
    journal_clear(&journal);
    return well;
}

static bool repair_one(const char *name, FILE *log, bool mention_others)
{
    struct stat status;
    if (fstatat(FD_STATE_DIR, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return true;
    if (!is_ours(&status)) {
        if (!mention_others || status.st_size <= JOURNAL_HEAD_BYTES)
            return true;
        notice("a dead run's journal, %s, is not this user's alone and was left as it is; its "
               "owner (uid %u) can run `%saba restore`",
               name, status.st_uid, status.st_uid == 0 ? "sudo " : "");
        return false;
    }
    int fd = openat(FD_STATE_DIR, name, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return true;
    bool dead = flock(fd, LOCK_EX | LOCK_NB) == 0 && fstat(fd, &status) == 0 && is_ours(&status);
    bool well = !dead || replay(fd, name, log);
    close(fd);
    return well;
}

static int is_journal(const struct dirent *entry)
{
    return strncmp(entry->d_name, JOURNAL_PREFIX, strlen(JOURNAL_PREFIX)) == 0;
}

// Run IDs sort by age. The newest is undone first, since the values that it saved may be those that
// an older run had set.
static bool repair_since(const char *run_id, FILE *log, bool mention_others)
{
    struct dirent **entries = NULL;
    bool well = true;
    for (int i = scandirat(FD_STATE_DIR, ".", &entries, is_journal, alphasort); i-- > 0;) {
        const char *name = entries[i]->d_name;
        if (strcmp(name + strlen(JOURNAL_PREFIX), run_id) >= 0)
            well &= repair_one(name, log, mention_others);
        free(entries[i]);
    }
    free(entries);
    return well;
}

bool repair_dead_runs(FILE *log, bool nested)
{
    return repair_since("", log, !nested);
}

void repair_own_run(const char *run_id)
{
    journal_disown();
    repair_since(run_id, NULL, false);
}
