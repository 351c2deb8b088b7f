#include "machine/private.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <math.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/file.h"
#include "base/number.h"

// A server has several files for each of hundreds of CPUs, and the usual limit is 1024 descriptors.
enum { HIGHEST_KEPT_FD = 400, LARGEST_FILE = 65536 };

gboolean sysfs_is_live(const char *path)
{
    struct statfs status;
    return statfs(path, &status) == 0 && status.f_type == SYSFS_MAGIC;
}

void attribute_init(Attribute *attribute, const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    attribute->path = g_intern_string(path);
    attribute->fd = open(attribute->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    attribute->exists = attribute->fd >= 0;
    // A plain file may be replaced, and a kept descriptor would go on showing the old one.
    if (attribute->exists && (attribute->fd > HIGHEST_KEPT_FD || !sysfs_is_live(attribute->path))) {
        close(attribute->fd);
        attribute->fd = -1;
    }
}

void attribute_clear(Attribute *attribute)
{
    if (attribute->path && attribute->fd >= 0)
        close(attribute->fd);
}

const char *attribute_text(Attribute *attribute)
{
    if (!attribute->exists)
        return NULL;
    int fd = attribute->fd;
    if (fd < 0 && (fd = open(attribute->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)) < 0)
        return NULL;
    ssize_t length = pread(fd, attribute->text, sizeof attribute->text - 1, 0);
    if (fd != attribute->fd)
        close(fd);
    attribute->text[MAX(length, 0)] = '\0';
    return *g_strstrip(attribute->text) ? attribute->text : NULL;
}

static double number_or_nan(const char *text)
{
    double value;
    return text && number_parse(text, &value) ? value : NAN;
}

double attribute_number(Attribute *attribute)
{
    return number_or_nan(attribute_text(attribute));
}

char *sysfs_text(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    gsize length;
    g_autofree char *text = file_read(path, LARGEST_FILE, &length, NULL);
    if (!text)
        return NULL;
    for (gsize i = 0; i < length; i++)
        if (!text[i])
            text[i] = ' ';
    return *g_strstrip(text) ? g_steal_pointer(&text) : NULL;
}

double sysfs_number(const char *folder, const char *name)
{
    g_autofree char *text = sysfs_text(folder, name);
    return number_or_nan(text);
}

static int compare_paths(const void *first, const void *second)
{
    return strverscmp(*(char *const *)first, *(char *const *)second);
}

GPtrArray *sysfs_list(const char *root, const char *folder, const char *prefix)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *parent = g_build_filename(root, folder, NULL);
    g_autoptr(GDir) dir = g_dir_open(parent, 0, NULL);
    for (const char *name; dir && (name = g_dir_read_name(dir));)
        if (!prefix || (g_str_has_prefix(name, prefix) && g_ascii_isdigit(name[strlen(prefix)])))
            g_ptr_array_add(paths, g_build_filename(parent, name, NULL));
    g_ptr_array_sort(paths, compare_paths);
    return paths;
}
