#include "remote/wire.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

enum { CHUNK_BYTES = 1 << 20, DEEPEST = 3 };

// How much of a file has been sent.
typedef struct {
    struct stat seen;
    off_t sent;
} Cursor;

GHashTable *mirror_cursors_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

static gboolean is_log(const char *path)
{
    return g_str_has_suffix(path, ".csv") || g_str_has_suffix(path, ".jsonl");
}

static gboolean is_document(const char *path)
{
    return (g_str_has_suffix(path, ".json") || g_str_has_suffix(path, ".yaml")) &&
           !g_str_equal(path, MIRROR_RECORD);
}

static void send_piece(Wire *wire, const char *path, off_t offset, const char *bytes, gsize length)
{
    json_t *fields =
        json_pack("{so sI}", "path", wire_from_text(path), "offset", (json_int_t)offset);
    wire_send(wire, "file", fields, bytes, length);
}

// A power cut can leave a file at its full length with zeros for its last rows.
static gsize whole_lines(const char *bytes, gsize length)
{
    const char *newline = memrchr(bytes, '\n', strnlen(bytes, length));
    return newline ? newline + 1 - bytes : 0;
}

static void send_log(Wire *wire, const char *path, const char *file, Cursor *cursor)
{
    int fd = open(file, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    g_autofree char *chunk = g_malloc(CHUNK_BYTES);
    for (;;) {
        ssize_t got = pread(fd, chunk, CHUNK_BYTES, cursor->sent);
        gsize length = got > 0 ? whole_lines(chunk, got) : 0;
        if (!length || wire->closed)
            break;
        send_piece(wire, path, cursor->sent, chunk, length);
        cursor->sent += (off_t)length;
    }
    close(fd);
}

static void send_file(GHashTable *cursors, Wire *wire, const char *path, const char *file,
                      const struct stat *status)
{
    Cursor *cursor = g_hash_table_lookup(cursors, path);
    if (!cursor)
        g_hash_table_insert(cursors, g_strdup(path), cursor = g_new0(Cursor, 1));
    gboolean same_file = status->st_ino == cursor->seen.st_ino;
    if (same_file && status->st_size == cursor->seen.st_size &&
        memcmp(&status->st_mtim, &cursor->seen.st_mtim, sizeof status->st_mtim) == 0)
        return;
    cursor->seen = *status;
    if (is_log(path)) {
        if (!same_file || status->st_size < cursor->sent)
            cursor->sent = 0;
        send_log(wire, path, file, cursor);
        return;
    }
    gsize length;
    g_autofree char *bytes = file_read(file, G_MAXINT, &length, NULL);
    if (bytes && *bytes)
        send_piece(wire, path, 0, bytes, length);
}

// In order of name, events.jsonl is read before trials.csv, so no event arrives before its trials.
static void send_folder(const char *root, GHashTable *cursors, Wire *wire, const char *path,
                        guint depth)
{
    g_autofree char *folder = g_build_filename(root, path, NULL);
    g_autofree struct dirent **entries = NULL;
    for (int i = 0, count = scandir(folder, &entries, NULL, alphasort); i < count; i++) {
        g_autofree struct dirent *entry = entries[i];
        g_autofree char *child = g_build_filename(path, entry->d_name, NULL);
        g_autofree char *file = g_build_filename(folder, entry->d_name, NULL);
        struct stat status;
        if (g_strv_contains((const char *[]){".", "..", NULL}, entry->d_name) ||
            lstat(file, &status) != 0)
            continue;
        if (S_ISDIR(status.st_mode) && depth < DEEPEST)
            send_folder(root, cursors, wire, child, depth + 1);
        else if (S_ISREG(status.st_mode) && (is_log(child) || is_document(child)))
            send_file(cursors, wire, child, file, &status);
    }
}

void mirror_send(const char *root, GHashTable *cursors, Wire *wire)
{
    send_folder(root, cursors, wire, "", 0);
}

static gboolean merge_log(int fd, const char *path, const Message *message, MirrorRole role,
                          GError **error)
{
    off_t offset = json_integer_value(json_object_get(message->header, "offset"));
    if (offset < 0 || lseek(fd, 0, SEEK_END) < offset)
        return error_run(error, "%s was cut short while it was being mirrored", path);
    g_autofree char *present = g_malloc(message->length + 1);
    ssize_t got = pread(fd, present, message->length, offset);
    ssize_t same = 0;
    while (same < got && present[same] == message->bytes[same])
        same++;
    gboolean differs = same < got;
    if (differs && role == MIRROR_FOLLOW && present[same]) {
        g_autofree char *copy = file_keep_copy(path, error);
        if (!copy)
            return FALSE;
        text_warn("warning: %s differed from the board's; what it held is in %s", path, copy);
    }
    if (got < 0 || (differs && ftruncate(fd, offset + same) != 0) ||
        !file_write_all(fd, message->bytes + same, message->length - same))
        return error_run(error, "cannot write %s: %s", path, g_strerror(errno));
    return TRUE;
}

gboolean mirror_receive(const char *folder, const Message *message, MirrorRole role, GError **error)
{
    g_autofree char *name = wire_to_text(json_object_get(message->header, "path"));
    g_auto(GStrv) parts = g_strsplit(name ?: "..", "/", -1);
    if (g_strv_contains((const char *const *)parts, ".."))
        return error_run(error, "refusing a file that would land outside %s", folder);
    g_autofree char *path = g_build_filename(folder, name, NULL),
                    *parent = g_path_get_dirname(path);
    if (g_mkdir_with_parents(parent, 0777) != 0)
        return error_run(error, "cannot make %s: %s", parent, g_strerror(errno));
    if (role == MIRROR_UPLOAD || !is_log(path)) {
        g_autofree char *present =
            role == MIRROR_REPAIR ? file_read(path, G_MAXINT, NULL, NULL) : NULL;
        int mode = role == MIRROR_UPLOAD
                       ? (int)json_get_number(message->header, "mode", 0666) & 0777
                       : 0666;
        g_autoptr(GError) cause = NULL;
        return (present && *present) ||
               g_file_set_contents_full(
                   path, message->bytes, (gssize)message->length,
                   G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, mode, &cause) ||
               error_run(error, "cannot write %s: %s", path, cause->message);
    }
    int fd = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (fd < 0)
        return error_run(error, "cannot write %s: %s", path, g_strerror(errno));
    gboolean merged = merge_log(fd, path, message, role, error);
    close(fd);
    return merged;
}
