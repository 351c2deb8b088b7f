#include "spec/catalogue.h"

#include <string.h>

#include "base/install.h"
#include "base/text.h"

#define ENDING ".yaml"

static int by_name(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

char **catalogue_names(void)
{
    g_autofree char *folder = install_data("experiments");
    g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
    GPtrArray *names = g_ptr_array_new();
    for (const char *file; dir && (file = g_dir_read_name(dir));)
        if (g_str_has_suffix(file, ENDING))
            g_ptr_array_add(names, g_strndup(file, strlen(file) - strlen(ENDING)));
    g_ptr_array_sort(names, by_name);
    g_ptr_array_add(names, NULL);
    return (char **)g_ptr_array_free(names, FALSE);
}

char *catalogue_path(const char *name)
{
    g_autofree char *folder = install_data("experiments");
    return g_strconcat(folder, "/", name, ENDING, NULL);
}

static gboolean is_file(const char *path)
{
    return g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_DIR);
}

// A program and its experiment often share a name, and `aba run sort` means sort.yaml.
char *catalogue_locate(const char *word, GError **error)
{
    g_autofree char *with_ending = g_strconcat(word, ENDING, NULL);
    g_auto(GStrv) names = catalogue_names();
    if (is_file(with_ending))
        return g_steal_pointer(&with_ending);
    if (is_file(word))
        return g_strdup(word);
    if (g_strv_contains((const char **)names, word))
        return catalogue_path(word);

    const char *nearest = text_nearest(word, (const char **)names);
    if (g_file_test(word, G_FILE_TEST_IS_DIR))
        error_input(error,
                    "%s is a folder, not an experiment file; for a stored run, see aba analyze and "
                    "aba resume",
                    word);
    else if (nearest)
        error_input(error, "there is no file or installed experiment '%s'; did you mean '%s'?",
                    word, nearest);
    else
        error_input(error,
                    "there is no file or installed experiment '%s'; aba list shows those "
                    "installed, and aba new writes one",
                    word);
    return NULL;
}

char *catalogue_beside(const char *word, const char *dir)
{
    g_autofree char *bare = g_canonicalize_filename(word, dir);
    g_autofree char *path = g_strconcat(bare, is_file(bare) ? "" : ENDING, NULL);
    return is_file(path) ? g_steal_pointer(&path) : NULL;
}
