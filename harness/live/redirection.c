#include "live/parts.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "live/ork.h"

static gboolean check_input(const char *path, const char *output, gboolean may_be_made,
                            GError **error)
{
    struct stat in, out;
    if (stat(path, &in) < 0 || faccessat(AT_FDCWD, path, R_OK, AT_EACCESS) < 0)
        return may_be_made || error_input(error,
                                          "cannot read the trials' input %s: %s; its path is from "
                                          "the folder where aba was started",
                                          path, g_strerror(errno));
    if (!S_ISREG(in.st_mode) && !S_ISCHR(in.st_mode) && !S_ISBLK(in.st_mode))
        return error_input(error,
                           "the input %s is not a file that each trial can read from its start; "
                           "save the data in one",
                           path);
    if (output && S_ISREG(in.st_mode) && stat(output, &out) == 0 && in.st_dev == out.st_dev &&
        in.st_ino == out.st_ino)
        return error_input(error, "%s is both input and output, and would be emptied; name another",
                           output);
    return TRUE;
}

gboolean redirection_check(const Spec *spec, const Variants *variants, GError **error)
{
    for (guint i = 0; i < variants->count; i++) {
        const Recipe *recipe = variants->items[i].recipe;
        if (recipe->input &&
            !check_input(recipe->input, spec->output_path, recipe->prepare != NULL, error))
            return FALSE;
    }
    return TRUE;
}

// Only a trial's `backend=` tells the hardware from a stand-in.
static gboolean asks_for_hardware(const Design *design)
{
    for (guint i = 0; i < design->claims->len; i++)
        if (((const Claim *)design->claims->pdata[i])->soc)
            return TRUE;
    return design->soc != NULL;
}

gboolean redirection_reads_stdout(const Spec *spec, const Variants *variants,
                                  const GPtrArray *metrics)
{
    // A run with fewer metrics was begun by a release that always used a pipe.
    if (spec_reads_stdout(spec) || spec->differ || asks_for_hardware(spec->design) ||
        metrics->len < spec->design->metrics->len)
        return TRUE;
    for (guint i = 0; i < variants->count; i++)
        if (ork_is_worker(variants->items[i].recipe->argv))
            return TRUE;
    return FALSE;
}

// A program's report of itself is short. A long output that holds these words is more likely data.
gboolean redirection_has_tokens(const GString *out)
{
    enum { LONGEST_REPORT = 64 * 1024 };
    if (out->len > LONGEST_REPORT)
        return FALSE;
    g_autofree char *backend = spec_read_token(out->str, out->len, "backend");
    g_autofree char *inert = spec_read_token(out->str, out->len, "inert_env");
    return backend || inert;
}

void redirection_apply(const Spec *spec, const Recipe *recipe, gboolean read, Launch *launch)
{
    launch->input = recipe->input;
    launch->output = spec->output == OUTPUT_NULL ? "/dev/null" : spec->output_path;
    launch->shown = spec->output == OUTPUT_INHERIT;
    launch->unread = spec->output == OUTPUT_NULL || (spec->output != OUTPUT_PIPE && !read);
}
