// The record of what each case and arm was seen to use. It is RunInfo.observed, so it is stored in
// run.json; docs/run-folder.md gives the layout. A record is
//
//     {"files": {PATH: {"use": "program" | "library" | "read", "digest": TEXT, "varies": true}},
//      "ends": ["grep: exit 1", ...], "unseen": TEXT}
//
// PATH is absolute, or starts with "./" at the top of the arm's own worktree. `varies` marks a file
// that was written for that very trial, by a hook, a build or the trial itself. `unseen` is there
// when the record may lack something.
#pragma once

#include "live/variant.h"
#include "model/study.h"
#include "process/trace.h"

// Borrowed; NULL until that variant has had a trial. A suite's whole process has case 0.
json_t *record_of(const Study *study, const Variant *variant);

// Replaces it. Equal records are stored once.
void record_keep(Study *study, const Variant *variant, json_t *record);

// A time by which files can be told apart: those changed from now on have a ctime that is no less.
gint64 record_moment_ns(void);
gint64 record_ctime_ns(const char *path); // 0 when there is no such file

// The "files" of a record, from a table of TracedFile. `worktree` may be NULL. What has changed
// since `began_ns` varies.
json_t *record_files(GHashTable *traced, const char *worktree, gint64 began_ns);

// Adds to such a table the files that its command names, which are known without tracing it.
void record_add_named(GHashTable *traced, const Variant *variant);

// What the kernel or the system's own services write is no input of the user's.
gboolean record_is_system_state(const char *path);

// A file's SHA-256, or NULL if it cannot be read. Each version of a file is read only once.
const char *record_sha256(const char *path);

// Whether the file at an absolute path has changed since its entry was made. It is FALSE for one
// that varies, and for a worktree's, which the commit pins.
gboolean record_file_changed(const char *path, const json_t *entry);

// The files of all a study's records that do not vary, in one object; and the first of such files
// that has changed, or NULL.
json_t *record_lasting_files(const Study *study);
const char *record_find_changed(json_t *files);

// Marks a file as one that varies, in every record.
void record_let_vary(Study *study, const char *path);

// One line for reports: what differed between the arms, and what was not seen. Or NULL.
char *record_summary(const Study *study);
