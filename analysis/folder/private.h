// What the reader and the writer of a run folder share.
#pragma once

#include <sys/types.h>

#include "base/rows.h"
#include "folder/folder.h"

// The columns that every trials.csv starts with.
enum {
    COLUMN_TRIAL,
    COLUMN_BLOCK,
    COLUMN_CASE,
    COLUMN_ARM,
    COLUMN_KIND,
    COLUMN_STATUS,
    COLUMN_START,
    FIXED_COLUMNS
};
extern const char *const trials_fixed_names[];

Rows *trials_rows(Lines *lines);                              // from the start of the file
int trials_find_column(const Rows *header, const char *name); // whatever its case; or NONE

// A design without arms gains them, and its cases, from the rows. Unless the run is `finished`, a
// last line without its line end was cut short.
gboolean trials_read(Study *study, Lines *lines, gboolean finished, GError **error) MUST_CHECK;

void rows_append_header(GString *out, const Design *design);
void rows_append_trial(GString *out, const Study *study, guint index);

json_t *event_to_json(const Event *event, const Design *design);
// The event borrows from `object`. FALSE when it is of an unknown kind, or about an unknown arm.
gboolean event_from_json(Event *event, const json_t *object, const Design *design);

// A file that grows by whole lines. Failures return FALSE and leave the reason in errno.
typedef struct {
    const char *name;
    gboolean csv;             // a newline between double quotes ends no line
    guint entries;            // how many of the study's trials or events it holds
    int fd;                   // -1 when closed
    goffset length;           // of its whole lines
    guint lines;              // how many of those it had when opened
    gboolean has_hole;        // there is text after NUL bytes
    gboolean has_stray_lines; // more follows the whole lines than one unfinished line
    gboolean unsynced;
    dev_t device;
    ino_t inode;
} LineFile;

// Opens or creates the file in the folder, and measures it.
gboolean line_file_open(LineFile *file, int folder_fd) MUST_CHECK;

gboolean line_file_starts_with(const LineFile *file, const char *text);

// Whether `path` still names this file, and nothing else has changed its length.
gboolean line_file_is_at(const LineFile *file, const char *path);

// All of the line or, when the disk is full, none of it.
gboolean line_file_append(LineFile *file, const char *line) MUST_CHECK;

gboolean line_file_sync(LineFile *file) MUST_CHECK;
void line_file_close(LineFile *file);
