#include "remote/wire.h"

#include <glob.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "folder/folder.h"
#include "spec/catalogue.h"
#include "spec/node.h"

enum { MOST_FILES = 2000, MOST_MIB = 256, LONGEST_NAME = 512, DEEPEST = 32 };

#define DIR_VARIABLE "{dir}"

static gboolean add_file(GPtrArray *paths, const char *path)
{
    if (g_ptr_array_find_with_equal_func(paths, path, g_str_equal, NULL))
        return FALSE;
    g_ptr_array_add(paths, g_strdup(path));
    return TRUE;
}

// Inside a folder, hidden files and the folders of earlier runs stay behind.
static void add_tree(GPtrArray *paths, const char *path, guint depth)
{
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        add_file(paths, path);
    if (depth > DEEPEST || (depth && folder_is_whole_run(path)))
        return;
    g_autoptr(GDir) dir = g_dir_open(path, 0, NULL);
    for (const char *name; dir && paths->len <= MOST_FILES && (name = g_dir_read_name(dir));) {
        g_autofree char *child = g_build_filename(path, name, NULL);
        if (*name != '.' && !g_str_equal(name, "aba-runs"))
            add_tree(paths, child, depth + 1);
    }
}

// For glob(3), so that every character stands for itself.
static void append_literal(GString *pattern, const char *text, gsize length)
{
    for (gsize i = 0; i < length; i++)
        g_string_append_printf(pattern, text[i] == '/' ? "%c" : "\\%c", text[i]);
}

// A variable in the name may stand for anything, and so does a shell's own star.
static gboolean add_matches(GPtrArray *paths, const char *dir, const char *name, gsize length)
{
    g_autoptr(GString) pattern = g_string_new(NULL);
    append_literal(pattern, dir, strlen(dir));
    for (const char *at = name; at < name + length; at++) {
        const char *close = *at == '{' ? memchr(at, '}', name + length - at) : NULL;
        if (close || *at == '*')
            g_string_append_c(pattern, '*');
        else
            append_literal(pattern, at, 1);
        at = close ? close : at;
    }
    glob_t found = {0};
    gboolean any = glob(pattern->str, 0, NULL, &found) == 0;
    for (size_t i = 0; any && i < found.gl_pathc; i++) {
        g_autofree char *path = g_canonicalize_filename(found.gl_pathv[i], NULL);
        add_tree(paths, path, 0);
    }
    globfree(&found);
    return any;
}

// `text` follows a {dir}. A name may hold spaces or commas, so the longest that exists is taken.
static void add_named(GPtrArray *paths, const char *dir, const char *text)
{
    if ((*text == '"' || *text == '\'') && text[1] == '/')
        text++;
    if (*text != '/') {
        add_tree(paths, dir, 0);
        return;
    }
    for (gsize length = MIN(strlen(text), LONGEST_NAME); length > 0; length--)
        if (strchr(" \t\n\"'\\,;:)]}|&<>", text[length]) && add_matches(paths, dir, text, length))
            return;
}

static void add_mentioned(GPtrArray *paths, const char *dir, const Node *node)
{
    for (guint i = 0; node->kind != NODE_TEXT && i < node_count(node); i++)
        add_mentioned(paths, dir, node_at(node, i));
    g_auto(GStrv) lines = g_strsplit(node->text, "\n", -1);
    for (char **line = lines; *line; line++) {
        // A script's comment needs no file.
        const char *at = *g_strchug(*line) == '#' ? "" : *line;
        while ((at = strstr(at, DIR_VARIABLE)))
            add_named(paths, dir, at += strlen(DIR_VARIABLE));
    }
}

static gboolean check_size(const GPtrArray *paths, const char *experiment, GError **error)
{
    goffset total = 0;
    for (guint i = 0; i < paths->len; i++) {
        struct stat status;
        total += stat(paths->pdata[i], &status) == 0 ? status.st_size : 0;
    }
    return (paths->len <= MOST_FILES && total <= (goffset)MOST_MIB << 20) ||
           error_input(error,
                       "%s: what it names through {dir} is more than the %d files or %d MiB that "
                       "--host sends; copy large inputs to the board, and name them by their path "
                       "there",
                       experiment, MOST_FILES, MOST_MIB);
}

gboolean upload_add(GPtrArray *paths, const char *experiment, GError **error)
{
    g_autofree char *path = g_canonicalize_filename(experiment, NULL);
    g_autofree char *dir = g_path_get_dirname(path);
    g_autofree char *text = file_read_text(path, MOST_MIB << 20, error);
    if (!text)
        return FALSE;
    add_file(paths, path);
    // Whatever is wrong with the file, the board will say so.
    g_autoptr(NodeTree) tree = node_tree_new();
    const Node *root = node_parse(tree, text, path);
    if (root)
        add_mentioned(paths, dir, root);
    const char *word = node_get_text(root, "confirm");
    g_autofree char *confirm = word ? catalogue_beside(word, dir) : NULL;
    if (confirm && add_file(paths, confirm))
        return upload_add(paths, confirm, error);
    return check_size(paths, experiment, error);
}

char *upload_name(const GPtrArray *paths)
{
    // A sum does not depend on the order in which folders list their files.
    guint64 sum = 0;
    for (guint i = 0; i < paths->len; i++) {
        g_autofree char *origin = g_strconcat(g_get_host_name(), ":", paths->pdata[i], NULL);
        g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, origin, -1);
        digest[12] = '\0';
        sum += g_ascii_strtoull(digest, NULL, 16);
    }
    return g_strdup_printf("files-%012" G_GINT64_MODIFIER "x", sum);
}

gboolean upload_send(const GPtrArray *paths, const char *name, Wire *wire, GError **error)
{
    for (guint i = 0; i < paths->len && !wire->closed; i++) {
        const char *path = paths->pdata[i];
        gsize length;
        g_autofree char *bytes = file_read(path, MOST_MIB << 20, &length, error);
        if (!bytes)
            return FALSE;
        struct stat status;
        int mode = stat(path, &status) == 0 ? (int)(status.st_mode & 0777) : 0666;
        g_autofree char *copy = g_build_filename(name, path, NULL);
        wire_send(wire, "input", json_pack("{so si}", "path", wire_from_text(copy), "mode", mode),
                  bytes, length);
    }
    return TRUE;
}
