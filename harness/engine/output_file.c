// The file that `output` or --output sends the trials' stdout to, which each trial empties.
#include "engine/session.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/strv.h"
#include "folder/folder.h"

// Returns what else the file is known to be, or NULL. Of an unknown one, live/redirection.c keeps a
// copy.
static const char *find_other_use(const char *path, const Spec *spec, const Variants *variants)
{
    g_autofree char *real = realpath(path, NULL);
    struct stat file;
    if (!real || stat(real, &file) != 0 || !S_ISREG(file.st_mode) || file.st_size == 0)
        return NULL;
    for (guint i = 0; i < variants->count; i++) {
        const Recipe *recipe = variants->items[i].recipe;
        if (file_is_named(real, STRV(recipe->input)))
            return "both input and output";
        if (file_is_named(real, recipe->argv) || file_is_named(real, recipe->prepare) ||
            file_is_named(real, recipe->build))
            return "named by a command of this run";
    }
    g_autofree char *folder = g_path_get_dirname(real), *name = g_path_get_basename(real);
    if (folder_is_run(folder))
        return "part of a run folder";
    if (file_is_named(real, STRV(spec->path)) ||
        (g_regex_match_simple("\\.ya?ml$", name, G_REGEX_RAW, 0) && spec_is_meant(real)))
        return "an experiment file";
    g_autofree char *tracked = git_run(
        (const char *[]){"-C", folder, "--literal-pathspecs", "ls-files", "--", name, NULL}, NULL);
    return tracked && *tracked ? "tracked by git" : NULL;
}

gboolean output_file_check(const RunRequest *request, const Variants *variants, GError **error)
{
    const char *path = request->spec->output_path;
    if (!path || request->resume)
        return TRUE;
    const char *use = folder_owns(path, request->folder)
                          ? "part of a run folder"
                          : find_other_use(path, request->spec, variants);
    return !use ||
           error_input(error, "%s is %s, and would be emptied; name another output", path, use);
}
