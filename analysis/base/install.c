#include "base/install.h"

char *install_program_dir(void)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    return g_path_get_dirname(self ?: ".");
}

// In a build tree, `in_checkout` or else `name` beside the program. Otherwise `name` in `folder`,
// which is given from the program's own.
static char *find(const char *folder, const char *name, const char *in_checkout)
{
    g_autofree char *program_dir = install_program_dir(), *checkout = NULL;
    g_autofree char *marker = g_build_filename(program_dir, "analysis/base/source-dir", NULL);
    if (g_file_get_contents(marker, &checkout, NULL, NULL))
        return g_build_filename(in_checkout ? g_strchomp(checkout) : program_dir,
                                in_checkout ?: name, NULL);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_canonicalize_filename(path, program_dir);
}

char *install_helper(const char *name)
{
    return find(ABA_LIBEXEC_DIR, name, NULL);
}

char *install_data(const char *source_path)
{
    g_autofree char *name = g_path_get_basename(source_path);
    return find(ABA_DATA_DIR, name, source_path);
}
