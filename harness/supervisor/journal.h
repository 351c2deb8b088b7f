// What a run has changed, and what was there before. Each run has a file of its own in the state
// folder, and holds a lock on that file for as long as it lives. The file is a line
//     aba journal 1 BOOT-ID
// and then, for each setting, in the order of their first change,
//     STATE PATH-BYTES VALUE-BYTES \n PATH \n VALUE \n
// where STATE is `+` until the value has been put back, and `-` from then on.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/types.h>

#include "supervisor/protocol.h"

#define JOURNAL_PREFIX "aba-journal-" // the run's ID follows
enum { JOURNAL_HEAD_BYTES = 51 };     // the first line

typedef struct {
    const char *path, *value;
    size_t length;
    off_t offset; // of its state
} JournalEntry;

typedef struct {
    char *text;
    JournalEntry *entries; // those not yet put back
    size_t count;
    bool this_boot;
} Journal;

// A journal that cannot be made is an error only once a setting is to be changed.
void journal_begin(const char *run_id);

// Changes a setting, once its first value is safely on disk. Returns 0 or an errno.
int journal_set(const char *path, const char *value, Step *failed_step);

// Unlocks this run's journal, so that it can be replayed like that of a dead run.
void journal_disown(void);

// Reads a journal, up to the last whole entry. False when the file is not one.
bool journal_read(int fd, Journal *journal);
bool journal_tick_off(int fd, const JournalEntry *entry);
void journal_clear(Journal *journal);

// A setting is a file that holds one value: an attribute in sysfs, or a plain file that stands for
// one.

enum { SETTING_MOST_BYTES = 4096 }; // a page, which is all that sysfs gives

typedef struct {
    char bytes[SETTING_MOST_BYTES];
    size_t length;
} Value;

// `path` must have no link in it: one that has gained a link since it was journalled is refused.
// All three return 0 or an errno.
int setting_read(const char *path, Value *value);
int setting_write(const char *path, const char *bytes, size_t length);
int setting_check_writable(const char *path);

// Whether the kernel holds it, so that a reboot resets it.
bool setting_is_volatile(const char *path);

// Repairing undoes what dead runs have left: first their processes, and then their settings.

// At the start of a run. It writes a line to `log` for each repair, tells on stderr of what it
// cannot repair, and returns whether all is well. A journal of another user's is never replayed;
// inside another run it is not even mentioned, as it is likely that run's.
bool repair_dead_runs(FILE *log, bool nested);

// At the end of a run: its own settings, and those of runs that died inside it.
void repair_own_run(const char *run_id);
