#include "folder/private.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// A power cut can leave zeros where the last lines should be; nothing after them counts.
static gboolean measure_whole_lines(LineFile *file)
{
    char chunk[65536];
    gboolean quoted = FALSE, zeros = FALSE;
    ssize_t got = 0;
    for (goffset at = 0; (got = pread(file->fd, chunk, sizeof chunk, at)) > 0; at += got) {
        for (ssize_t i = 0; i < got; i++) {
            file->has_hole |= zeros && chunk[i];
            zeros |= !chunk[i];
            quoted ^= file->csv && chunk[i] == '"';
            if (chunk[i] != '\n')
                continue;
            file->has_stray_lines = quoted || zeros;
            if (!file->has_stray_lines) {
                file->length = at + i + 1;
                file->lines++;
            }
        }
    }
    return got == 0;
}

gboolean line_file_open(LineFile *file, int folder_fd)
{
    *file = (LineFile){
        file->name, file->csv, file->entries,
        .fd = openat(folder_fd, file->name, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666)};
    struct stat status;
    if (file->fd < 0 || fstat(file->fd, &status) != 0)
        return FALSE;
    file->device = status.st_dev;
    file->inode = status.st_ino;
    return measure_whole_lines(file);
}

gboolean line_file_is_at(const LineFile *file, const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && status.st_dev == file->device &&
           status.st_ino == file->inode && status.st_size == file->length;
}

gboolean line_file_starts_with(const LineFile *file, const char *text)
{
    gsize length = strlen(text);
    g_autofree char *start = g_malloc(length + 1);
    return pread(file->fd, start, length, 0) == (ssize_t)length && memcmp(start, text, length) == 0;
}

gboolean line_file_append(LineFile *file, const char *line)
{
    gsize length = strlen(line);
    if (!file_write_all(file->fd, line, length)) {
        int cause = errno;
        if (ftruncate(file->fd, file->length) == 0)
            errno = cause;
        return FALSE;
    }
    file->length += (goffset)length;
    file->unsynced = TRUE;
    return TRUE;
}

gboolean line_file_sync(LineFile *file)
{
    // Some file systems have no sync, and say EINVAL.
    if (file->unsynced && fdatasync(file->fd) != 0 && errno != EINVAL)
        return FALSE;
    file->unsynced = FALSE;
    return TRUE;
}

void line_file_close(LineFile *file)
{
    if (file->fd >= 0)
        close(file->fd);
    file->fd = -1;
}
