// Finds the top folder of a checkout, and walks through it.
#include "live/revision.h"

#include <stdlib.h>
#include <string.h>

char *revision_tree(const char *directory)
{
    g_autofree char *start = realpath(directory ?: ".", NULL);
    g_autofree char *folder = g_strdup(start ?: "");
    for (char *slash; (slash = strrchr(folder, '/')); *slash = '\0') {
        g_autofree char *marker = g_build_filename(folder, ".git", NULL);
        if (g_file_test(marker, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&folder);
    }
    return g_steal_pointer(&start);
}

FTS *walk_begin(const char *tree)
{
    return fts_open((char *[]){(char *)tree, NULL}, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);
}

FTSENT *walk_next(FTS *walk)
{
    FTSENT *entry;
    while ((entry = fts_read(walk)) &&
           (entry->fts_info == FTS_DP || g_str_equal(entry->fts_name, ".git")))
        fts_set(walk, entry, FTS_SKIP);
    if (!entry)
        fts_close(walk);
    return entry;
}
