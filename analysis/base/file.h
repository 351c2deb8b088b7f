// Whole files in and out.
#pragma once

#include "base/error.h"

// A pipe has a lower limit, because it must be read into memory to find that it is too large.
enum { MOST_INPUT_BYTES = 1 << 30, MOST_PIPED_BYTES = 256 << 20, MOST_JSON_BYTES = 256 << 20 };

// The bytes of a file or pipe, with a NUL after them. More than `limit` bytes is an error.
char *file_read(const char *path, gsize limit, gsize *length, GError **error) MUST_CHECK;

// The one place where bytes become text. It drops a BOM, and refuses what is not UTF-8 with a
// message that says how to convert it.
gboolean file_check_text(const char *path, char *bytes, gsize length, GError **error) MUST_CHECK;

// A file's text, checked so, with \n line ends.
char *file_read_text(const char *path, gsize limit, GError **error) MUST_CHECK;

// Replaces `path` atomically and durably. It keeps an existing file's mode, and follows a link.
gboolean file_replace(const char *path, const char *text, GError **error) MUST_CHECK;

// Saves the bytes of a file that is about to lose some, beside it as PATH.replaced-N, and returns
// that name.
char *file_keep_copy(const char *path, GError **error) MUST_CHECK;

// Writes all `length` bytes. On failure errno says why.
gboolean file_write_all(int fd, const void *bytes, gsize length) MUST_CHECK;

// Whether one of `words` names the existing file at `path`, under any of its names. A word may be a
// whole command, or have a form such as if=FILE or <FILE. `words` may be NULL.
gboolean file_is_named(const char *path, char **words);
