// A text file, line by line, in UTF-8 and with any line ends. It is held in
// memory, so a pipe can be rewound like a file.
#pragma once

#include "base/file.h"

typedef struct {
    char *path;
    guint number;       // of the line in hand, from 1
    gsize length;       // of that line
    const char *ending; // of that line: LF, CR LF or CR
    gboolean unended;   // it is the last, and has no line end
    gboolean zero_tail; // the file ends in NUL bytes, as after a power cut; they were left out
    gboolean last_pass; // set this when no seek will follow: what has been read is then freed
    // Private.
    char *text;
    gsize size, next;
    GString *line;
} Lines;

// "-" is standard input. A file that aba wrote may hold a program's raw bytes or half a character,
// which with `repair` become U+FFFD.
Lines *lines_open(const char *path, gboolean repair, GError **error) MUST_CHECK;
// Takes `text`, which is UTF-8. `label` stands for the path.
Lines *lines_of_text(const char *label, char *text);
void lines_free(Lines *lines);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lines, lines_free)

// The next line without its end, which the caller may change and use until the next call.
// NULL at the end of the file.
char *lines_next(Lines *lines);

// Goes to just after line `number`; 0 is the start of the file.
void lines_seek(Lines *lines, guint number);

// Sets an input error that starts with the file and the line in hand, and gives FALSE.
#define lines_error(lines, error, ...)                                                             \
    (error_input(error, __VA_ARGS__),                                                              \
     g_prefix_error(error, "%s:%u: ", (lines)->path, (lines)->number), error_false())
