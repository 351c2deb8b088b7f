// Text as people save and type it.
#pragma once

#include "base/error.h"

// The one of `choices` (NULL-terminated) that `word` probably misspells, or NULL.
const char *text_nearest(const char *word, const char *const *choices);

// "did you mean 'x'?" when a choice is near, and otherwise a list of the choices.
char *text_suggest(const char *word, const char *const *choices);

// Valid UTF-8 that is safe on a terminal: control characters become spaces or escapes.
// With `keep_lines`, newlines stay.
char *text_printable(const char *bytes, gssize length, gboolean keep_lines);

enum { TEXT_COLUMNS = 80 }; // all that aba prints for people fits in these

// The columns that printable UTF-8 takes on a terminal.
guint text_width(const char *text);

// One printable line as lines of at most `width` columns, of which there is at least one. It breaks
// at spaces, and inside a word only when that is wider than a line.
char **text_wrap(const char *text, guint width);

// The printable form in at most `width` columns. The middle goes, since commands often differ only
// at their ends.
char *text_shorten(const char *text, guint width);

// One printable line in at most `width` columns, without its end.
char *text_cut(const char *text, guint width);

// Prints the printable form of whole lines on stdout. One that is too long goes on, indented.
void text_print(const char *text);

// Prints the prefix, the printable form of the message and a newline on stderr. A terminal gets it
// wrapped; a log gets each line whole, so that it can be searched.
void text_say(const char *prefix, const char *format, ...) G_GNUC_PRINTF(2, 3);
#define text_tell(...) text_say("", __VA_ARGS__)
#define text_warn(...) text_say("aba: ", __VA_ARGS__)

// For commands and files that will be posted: the values of names such as API_TOKEN become HIDDEN.
char *text_hide_secrets(const char *text);

// Appends one CSV field, quoted when RFC 4180 asks for it and otherwise verbatim.
void text_append_csv(GString *out, const char *field);

// The words joined into a command that a shell would split back into them.
char *text_shell_join(const char *const *words);
