#include "supervisor/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "supervisor/basics.h"

// Returns a descriptor, or minus an errno. The file is looked at before it is really opened, and
// then opened through /proc, so nothing can be swapped in between.
static int open_directly(const char *path, int flags)
{
    int handle = open(path, O_PATH | O_CLOEXEC);
    if (handle < 0)
        return -errno;
    char link[32], reached[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", handle);
    struct stat status;
    int fd;
    if (readlink(link, reached, sizeof reached - 1) < 0 || strcmp(reached, path) != 0)
        fd = -ELOOP;
    else if (fstat(handle, &status) < 0 || !S_ISREG(status.st_mode))
        fd = -ENODEV;
    else if ((fd = open(link, flags | O_CLOEXEC)) < 0)
        fd = -errno;
    close(handle);
    return fd;
}

int setting_read(const char *path, Value *value)
{
    int fd = open_directly(path, O_RDONLY);
    if (fd < 0)
        return -fd;
    ssize_t length = read(fd, value->bytes, sizeof value->bytes);
    int error = length < 0 ? errno : length == sizeof value->bytes ? EFBIG : 0;
    value->length = error ? 0 : length;
    close(fd);
    return error;
}

int setting_write(const char *path, const char *bytes, size_t length)
{
    int fd = open_directly(path, O_WRONLY);
    if (fd < 0)
        return -fd;
    ssize_t written = write(fd, bytes, length);
    int error = written < 0 ? errno : (size_t)written < length ? ENOSPC : 0;
    // Cut afterwards, so that a reader never finds the file empty.
    if (!error && !setting_is_volatile(path) && ftruncate(fd, (off_t)length) < 0)
        error = errno;
    close(fd);
    return error;
}

int setting_check_writable(const char *path)
{
    int fd = open_directly(path, O_WRONLY);
    if (fd < 0)
        return -fd;
    close(fd);
    return 0;
}

bool setting_is_volatile(const char *path)
{
    struct statfs system;
    return statfs(path, &system) == 0 &&
           (system.f_type == SYSFS_MAGIC || system.f_type == PROC_SUPER_MAGIC ||
            system.f_type == DEBUGFS_MAGIC);
}

#define MAGIC "aba journal 1 "
enum { BOOT_ID_BYTES = 36, HEAD_BYTES = JOURNAL_HEAD_BYTES, MOST_BYTES = 1 << 24 };
_Static_assert(HEAD_BYTES == sizeof MAGIC + BOOT_ID_BYTES, "the first line, with its newline");

static struct {
    int fd, error;
    off_t length;
    char **paths;
    size_t count;
} own = {.fd = -1};

static void make_head(char head[HEAD_BYTES])
{
    memcpy(head, MAGIC, sizeof MAGIC);
    char *id = head + strlen(MAGIC);
    int fd = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
    if (fd < 0 || read(fd, id, BOOT_ID_BYTES) != BOOT_ID_BYTES)
        memset(id, '?', BOOT_ID_BYTES);
    if (fd >= 0)
        close(fd);
    id[BOOT_ID_BYTES] = '\n';
}

// A write that fails half way is cut off again, or it would hide the entries after it.
static int append(const char *bytes, size_t count)
{
    ssize_t written = pwrite(own.fd, bytes, count, own.length);
    if (written == (ssize_t)count) {
        own.length += written;
        return 0;
    }
    int error = written < 0 ? errno : ENOSPC;
    return ftruncate(own.fd, own.length) < 0 ? errno : error;
}

void journal_begin(const char *run_id)
{
    char name[NAME_MAX], head[HEAD_BYTES];
    snprintf(name, sizeof name, JOURNAL_PREFIX "%s", run_id);
    make_head(head);
    own.fd = openat(FD_STATE_DIR, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    own.error = own.fd < 0 || flock(own.fd, LOCK_EX) < 0 ? errno : append(head, sizeof head);
}

static bool has_entry(const char *path)
{
    for (size_t i = 0; i < own.count; i++)
        if (strcmp(own.paths[i], path) == 0)
            return true;
    return false;
}

static int add_entry(const char *path, const Value *value)
{
    char entry[PATH_MAX + SETTING_MOST_BYTES + 32];
    size_t length = sprintf(entry, "+ %zu %zu\n%s\n", strlen(path), value->length, path);
    memcpy(entry + length, value->bytes, value->length);
    length += value->length;
    entry[length++] = '\n';
    int error = own.error ? own.error : append(entry, length);
    if (error)
        return error;
    if (fdatasync(own.fd) < 0 || (own.count == 0 && fsync(FD_STATE_DIR) < 0 && errno != EINVAL))
        return errno;
    own.paths = resize(own.paths, own.count + 1, sizeof *own.paths);
    own.paths[own.count++] = strcpy(resize(NULL, strlen(path) + 1, 1), path); // NOLINT: it fits
    return 0;
}

int journal_set(const char *path, const char *value, Step *failed_step)
{
    char real[PATH_MAX];
    if (!realpath(path, real))
        return errno;
    if (!has_entry(real)) {
        Value before = {0};
        int error = setting_check_writable(real);
        if (error || (error = setting_read(real, &before)))
            return error;
        if ((error = add_entry(real, &before))) {
            *failed_step = STEP_JOURNAL;
            return error;
        }
    }
    return setting_write(real, value, strlen(value));
}

void journal_disown(void)
{
    if (own.fd >= 0)
        close(own.fd);
    own.fd = -1;
    own.error = EBADF;
}

// Returns where the next entry starts, or NULL when this one is not whole.
static char *parse_entry(char *at, const char *end, JournalEntry *entry)
{
    if (*at != '+' && *at != '-')
        return NULL;
    size_t path_bytes = strtoul(at + 1, &at, 10), value_bytes = strtoul(at, &at, 10);
    if (*at != '\n' || path_bytes >= PATH_MAX || value_bytes > SETTING_MOST_BYTES ||
        (size_t)(end - at) < path_bytes + value_bytes + 3)
        return NULL;
    char *path = at + 1, *value = path + path_bytes + 1;
    if (path[path_bytes] != '\n' || value[value_bytes] != '\n')
        return NULL;
    path[path_bytes] = '\0';
    *entry = (JournalEntry){path, value, .length = value_bytes};
    return value + value_bytes + 1;
}

bool journal_read(int fd, Journal *journal)
{
    *journal = (Journal){0};
    struct stat status;
    if (fstat(fd, &status) < 0 || status.st_size > MOST_BYTES)
        return false;
    char *text = journal->text = resize(NULL, status.st_size + 1, 1);
    if (pread(fd, text, status.st_size, 0) != status.st_size)
        return false;
    text[status.st_size] = '\0';
    // Until the first entry nothing is synced, and a power cut can leave it short, or all zeros.
    if (status.st_size < HEAD_BYTES || *text == '\0')
        return true;
    char head[HEAD_BYTES];
    make_head(head);
    if (memcmp(text, MAGIC, strlen(MAGIC)) != 0)
        return false;
    journal->this_boot = memcmp(text, head, HEAD_BYTES) == 0;
    JournalEntry entry;
    for (char *at = text + HEAD_BYTES, *next;
         (next = parse_entry(at, text + status.st_size, &entry)); at = next) {
        if (*at == '-')
            continue;
        entry.offset = at - text;
        journal->entries = resize(journal->entries, journal->count + 1, sizeof entry);
        journal->entries[journal->count++] = entry;
    }
    return true;
}

bool journal_tick_off(int fd, const JournalEntry *entry)
{
    return pwrite(fd, "-", 1, entry->offset) == 1;
}

void journal_clear(Journal *journal)
{
    free(journal->text);
    free(journal->entries);
}
