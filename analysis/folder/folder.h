// The run folder, read and written; docs/run-folder.md describes it. No other code knows its files.
#pragma once

#include "base/lines.h"
#include "model/study.h"

// Reading.

typedef enum {
    FOLDER_INFO,
    FOLDER_TRIALS,
    FOLDER_EVENTS,
    FOLDER_VERDICTS,
    FOLDER_EXPERIMENT,
} FolderFile;
extern const char *const folder_file_names[]; // by FolderFile, NULL-terminated

char *folder_file(const char *path, FolderFile file); // its path
gboolean folder_has(const char *path, FolderFile file);
gboolean folder_is_run(const char *path);

// For a folder that the user did not name as a run, since a project may have a run.json of its own.
gboolean folder_is_whole_run(const char *path);
char **folder_resume_words(const char *path);
char *folder_resume_command(const char *path); // "aba resume PATH", quoted for a shell

// Whether `path` is one of those files in a run folder, or in `planned`, which may be NULL.
gboolean folder_owns(const char *path, const char *planned);

// The folder that `path` is, or whose trials, run information or verdicts it names. NULL for any
// other file, and for a folder that holds trials without their run information.
char *folder_find(const char *path);

// A last line that was cut short is left out, with a note.
Study *folder_read(const char *path, GError **error) MUST_CHECK;
// The design and the run information alone: a study without trials or events.
Study *folder_read_info(const char *path, GError **error) MUST_CHECK;

// A trials.csv on its own, known by its header. Its trials read as they do in the folder, in the
// order run. The design has the factors, and the arms and cases as they were met; its metrics are
// primary and have no unit, and the rest of it is for the caller to infer.
gboolean folder_is_trials(Lines *lines);
Study *folder_read_trials(Lines *lines, GError **error) MUST_CHECK;

// An arm's name is its levels joined by +, so the factors are the columns that spell column `arm`.
// Gives their numbers (guint) from a `sample` of rows (char **). It passes over the columns that
// are `taken`, and adds to them.
GArray *folder_find_factors(const GPtrArray *sample, guint width, guint arm, gboolean *taken);

// A record is JSON that a workflow keeps in the folder as NAME.json. Reading gives NULL without an
// error when there is none, and writing replaces it atomically.
#define RECORD_VERDICTS "verdicts"
#define RECORD_PROFILE "profile" // Study.profiles
json_t *folder_read_record(const char *path, const char *name, GError **error) MUST_CHECK;
gboolean folder_write_record(const char *path, const char *name, const json_t *record,
                             GError **error) MUST_CHECK;

// Writing.

typedef struct Folder Folder;

// The domain of a failure to add to the folder, whose message already says how to go on.
#define FOLDER_WRITE_ERROR (folder_write_error_quark())
GQuark folder_write_error_quark(void);

// Whether a run may be written at `path`: nothing is there, or an empty folder.
gboolean folder_check_free(const char *path, GError **error) MUST_CHECK;

// A path under aba-runs/ that is not taken.
char *folder_fresh_path(const char *name);

// Makes the folder for a study that has no trials yet. A new one appears whole or not at all.
Folder *folder_create(const char *path, const Study *study, const char *experiment_text,
                      GError **error) MUST_CHECK;

// Opens a folder to add to it. It is an error while another aba has it open. Read the folder after
// this, which mends what a power cut did, and then take it over.
Folder *folder_open(const char *path, GError **error) MUST_CHECK;

// Readies the trials.csv that `study` was read from for more rows. One that an editor or a
// spreadsheet has saved in another form is written anew, and a copy of it is kept. The study loses
// the reader's notes, which were about the folder as it was found.
gboolean folder_take_over(Folder *folder, Study *study, GError **error) MUST_CHECK;

// An orderly close also withdraws the record of the trial in flight.
void folder_free(Folder *folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Folder, folder_free)

typedef struct {
    guint trial; // from 1; 0 when none was in flight
    guint case_index, arm;
} InFlight;

// What was last started before a writer died. It is told only once.
InFlight folder_take_in_flight(Folder *folder);

// Records the trial that is about to start. Everything is synced first when `durably` is set,
// or when a second has passed since the last sync.
gboolean folder_start_trial(Folder *folder, InFlight trial, gboolean durably,
                            GError **error) MUST_CHECK;

// Appends the trials, and then the events, that the study has gained. An event that changes the
// verdicts is synced at once.
gboolean folder_catch_up(Folder *folder, const Study *study, GError **error) MUST_CHECK;

// Stores the study's design and run information as they are now, atomically.
gboolean folder_save_info(Folder *folder, const Study *study, GError **error) MUST_CHECK;

gboolean folder_sync(Folder *folder, GError **error) MUST_CHECK;
