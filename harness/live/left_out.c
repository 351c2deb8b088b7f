// The copy of the working tree lacks the user's new files that are large or compiled. Most of those
// are stray data or old products, so only a trial can show that one is part of the change.
#include "live/revision.h"

#include <stdlib.h>
#include <string.h>

// Whether the trial looked in vain for the file, or for a folder on the way to it.
static gboolean was_asked_for(GHashTable *files, const char *path)
{
    g_autofree char *part = g_strdup(path);
    for (; *part && !g_file_test(part, G_FILE_TEST_EXISTS); *strrchr(part, '/') = '\0')
        if (traced_uses(files, part) == USE_LOOKUP)
            return TRUE;
    return FALSE;
}

// A pattern such as plugins/*.so shows as a listing of the folder, and a use of files of that type.
static gboolean would_have_matched(GHashTable *files, const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    const char *type = strrchr(path + strlen(folder), '.');
    g_autoptr(GDir) listing =
        type && traced_uses(files, folder) & USE_LISTING ? g_dir_open(folder, 0, NULL) : NULL;
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *sibling = g_build_filename(folder, name, NULL);
        FileUse uses = traced_uses(files, sibling);
        if (g_str_has_suffix(name, type) && uses & USE_CONTENTS && !(uses & USE_OUTPUT))
            return TRUE;
    }
    return FALSE;
}

char *left_out_check(const Variant *variant)
{
    GHashTable *files = variant->seen.files;
    g_autofree char *folder = realpath(variant->directory, NULL);
    for (guint i = 0; folder && variant->left_out && i < variant->left_out->len; i++) {
        const char *name = variant->left_out->pdata[i];
        g_autofree char *path = g_canonicalize_filename(name, folder);
        if (!g_file_test(path, G_FILE_TEST_EXISTS) && !(traced_uses(files, path) & USE_OUTPUT) &&
            (was_asked_for(files, path) || would_have_matched(files, path)))
            return g_strdup_printf("would have used %s, which is new, and was left out of the "
                                   "revision . for being large or compiled; `git add` it if it is "
                                   "part of the change, or else have git ignore it",
                                   name);
    }
    return NULL;
}
