#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/strv.h"

static int read_into(int fd, GString *bytes, gsize limit)
{
    char chunk[65536];
    for (ssize_t got; (got = read(fd, chunk, sizeof chunk));) {
        if (got < 0 && errno != EINTR)
            return errno;
        if (got > 0 && bytes->len + got >= limit)
            return EFBIG;
        g_string_append_len(bytes, chunk, MAX(got, 0));
    }
    return 0;
}

char *file_read(const char *path, gsize limit, gsize *length, GError **error)
{
    g_autoptr(GString) bytes = g_string_new(NULL);
    struct stat about = {0};
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    int failure = fd < 0 || fstat(fd, &about) != 0 ? errno : 0;
    limit = S_ISREG(about.st_mode) ? limit : MIN(limit, MOST_PIPED_BYTES);
    if (!failure)
        failure = (guint64)about.st_size > limit
                      ? EFBIG
                      : read_into(fd, bytes, limit + S_ISREG(about.st_mode));
    if (fd >= 0)
        close(fd);
    g_autofree char *size =
        failure == EFBIG ? g_format_size_full(limit, G_FORMAT_SIZE_IEC_UNITS) : NULL;
    if (failure) {
        error_input(error,
                    size ? "%s: the file is larger than the limit of %s" : "%s: cannot read it: %s",
                    path, size ?: g_strerror(failure));
        return NULL;
    }
    if (length)
        *length = bytes->len;
    return g_string_free(g_steal_pointer(&bytes), FALSE);
}

gboolean file_check_text(const char *path, char *bytes, gsize length, GError **error)
{
    const char *bad = NULL;
    if (g_utf8_validate_len(bytes, length, &bad)) {
        if (g_str_has_prefix(bytes, "\xEF\xBB\xBF"))
            memmove(bytes, bytes + 3, strlen(bytes) - 2);
        return TRUE;
    }
    if (g_str_has_prefix(bytes, "\x1F\x8B"))
        return error_input(error, "%s: this file is compressed; unpack it with gunzip first", path);
    if (g_str_has_prefix(bytes, "PK\x03\x04") || g_str_has_prefix(bytes, "\xD0\xCF\x11\xE0"))
        return error_input(error, "%s: this is a workbook or an archive; save the sheet as CSV",
                           path);
    guint line = 1;
    for (const char *at = bytes; at < bad; at++)
        line += *at == '\n';
    if (!*bad && line > 1)
        return error_input(error, "%s:%u: this file is damaged, or is not text: it has NUL bytes",
                           path, line);
    g_autofree char *quoted = g_shell_quote(path);
    return error_input(error,
                       "%s:%u: this is not a text file in UTF-8. If it is in another encoding, "
                       "such as WINDOWS-1252, UTF-16 or GBK, name that after -f: iconv -f %s -t "
                       "UTF-8 %s > converted",
                       path, line, memchr(bytes, 0, length) ? "UTF-16" : "WINDOWS-1252", quoted);
}

char *file_read_text(const char *path, gsize limit, GError **error)
{
    gsize length = 0;
    g_autofree char *text = file_read(path, limit, &length, error);
    if (!text || !file_check_text(path, text, length, error))
        return NULL;
    g_autoptr(GRegex) line_end = g_regex_new("\r\n?", G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(line_end, text, -1, 0, "\n", 0, NULL);
}

static gboolean write_durably(const char *path, const char *bytes, gssize length, GError **error)
{
    g_autoptr(GError) cause = NULL;
    return g_file_set_contents_full(path, bytes, length,
                                    G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                    0666, &cause) ||
           error_run(error, "cannot write %s: %s", path, cause->message);
}

gboolean file_replace(const char *path, const char *text, GError **error)
{
    g_autofree char *resolved = realpath(path, NULL);
    struct stat before;
    gboolean existed = stat(path, &before) == 0;
    // A device or a pipe, such as /dev/null, is written to and not replaced.
    if (existed && !S_ISREG(before.st_mode) && !S_ISDIR(before.st_mode)) {
        FILE *stream = fopen(path, "we");
        gboolean written = stream && fputs(text, stream) >= 0;
        return (stream && fclose(stream) == 0 && written) ||
               error_run(error, "cannot write %s: %s", path, g_strerror(errno));
    }
    return write_durably(resolved ?: path, text, -1, error) &&
           (!existed || chmod(path, before.st_mode & 07777) == 0 ||
            error_run(error, "cannot keep the mode of %s: %s", path, g_strerror(errno)));
}

char *file_keep_copy(const char *path, GError **error)
{
    gsize length = 0;
    g_autofree char *bytes = file_read(path, G_MAXINT, &length, error);
    for (guint number = 1; bytes; number++) {
        g_autofree char *copy = g_strdup_printf("%s.replaced-%u", path, number);
        if (!g_file_test(copy, G_FILE_TEST_EXISTS))
            return write_durably(copy, bytes, (gssize)length, error) ? g_steal_pointer(&copy)
                                                                     : NULL;
    }
    return NULL;
}

gboolean file_write_all(int fd, const void *bytes, gsize length)
{
    const char *next = bytes;
    while (length > 0) {
        ssize_t written = write(fd, next, length);
        if (written < 0 && errno != EINTR)
            return FALSE;
        if (written > 0) {
            next += written;
            length -= written;
        }
    }
    return TRUE;
}

gboolean file_is_named(const char *path, char **words)
{
    struct stat file, other;
    gboolean named = FALSE;
    for (gboolean exists = stat(path, &file) == 0; exists && words && *words; words++) {
        g_auto(GStrv) pieces = g_strsplit_set(*words, " \t\n\"'=@,:;<>|&()", -1);
        g_auto(GStrv) quoted = NULL;
        g_shell_parse_argv(*words, NULL, &quoted, NULL);
        g_auto(GStrv) names = STRV_JOIN(STRV(*words), pieces, quoted);
        for (char **name = names; *name; name++)
            named |= stat(*name, &other) == 0 && other.st_dev == file.st_dev &&
                     other.st_ino == file.st_ino;
    }
    return named;
}
