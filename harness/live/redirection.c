#include "live/parts.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "live/ork.h"

static gboolean check_input(const char *path, gboolean may_be_made, GError **error)
{
    struct stat in;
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
    return TRUE;
}

gboolean redirection_check(const Variants *variants, GError **error)
{
    for (guint i = 0; i < variants->count; i++) {
        const Recipe *recipe = variants->items[i].recipe;
        if (recipe->input && !check_input(recipe->input, recipe->prepare != NULL, error))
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
    // Without a warm-up of each arm, only the timed trials can be compared.
    if (spec->agree && (spec->tuning || !spec->warmup))
        return TRUE;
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
    if (out->len > SHORT_OUTPUT_BYTES)
        return FALSE;
    g_autofree char *backend = spec_read_token(out->str, out->len, "backend");
    g_autofree char *inert = spec_read_token(out->str, out->len, "inert_env");
    return backend || inert;
}

void redirection_apply(const Spec *spec, const Recipe *recipe, gboolean read, gboolean warmup,
                       Launch *launch)
{
    // A warm-up is not timed, so it costs nothing to see what it prints.
    read |= warmup;
    launch->input = recipe->input;
    // A warm-up leaves the file alone, since its trace may show that the trials read it.
    const char *file = warmup && !recipe->conclude ? NULL : spec->output_path;
    launch->output = spec->output == OUTPUT_NULL ? "/dev/null" : file;
    launch->read_whole = spec->agree != NULL;
    launch->keeps_numbers = spec_reads_stdout(spec);
    launch->shown = spec->output == OUTPUT_INHERIT;
    launch->unread = spec->output == OUTPUT_NULL || (spec->output != OUTPUT_PIPE && !read);
}

char *redirection_find_clash(Live *live, const Finished *finished)
{
    const char *output = live->control.spec->output_path;
    g_autofree char *path = finished->trace && output ? realpath(output, NULL) : NULL;
    const TracedFile *file = path ? g_hash_table_lookup(finished->trace->files, path) : NULL;
    live->reads_own_output |= file && file->uses & (USE_READ | USE_LIBRARY | USE_PROGRAM) &&
                              g_file_test(path, G_FILE_TEST_IS_REGULAR);
    return live->reads_own_output
               ? g_strdup_printf("it reads %s, which its output would empty; name another output",
                                 output)
               : NULL;
}
