// A trial's stdin and stdout.
#include "live/parts.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "live/ork.h"

// Any bytes may be a trial's output, so aba knows its own file by the nanoseconds that it gives the
// file's date. Whoever else writes to the file changes them.
enum { OUTPUT_MARK_NS = 2746 };
enum { SHORT_OUTPUT_BYTES = 64 * 1024 };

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
    // A stored run with fewer metrics was begun by 0.1, which always used a pipe. So must its
    // resume.
    if (spec_reads_stdout(spec) || spec->differ || spec->agree || asks_for_hardware(spec->design) ||
        metrics->len < spec->design->metrics->len)
        return TRUE;
    for (guint i = 0; i < variants->count; i++)
        if (ork_is_worker(variants->items[i].recipe->argv))
            return TRUE;
    return FALSE;
}

// Whether a program says on stdout what it ran on, or what it ignored. Such a report is short.
// A long output that holds these words is more likely data.
static gboolean has_tokens(const GString *out)
{
    if (out->len > SHORT_OUTPUT_BYTES)
        return FALSE;
    g_autofree char *backend = spec_read_token(out->str, out->len, "backend");
    g_autofree char *inert = spec_read_token(out->str, out->len, "inert_env");
    return backend || inert;
}

void redirection_apply(const Live *live, const LiveTrial *begun, Launch *launch)
{
    const Spec *spec = live->control.spec;
    const Recipe *recipe = begun->variant->recipe;
    // A warm-up is not timed, so it costs nothing to see what it prints.
    gboolean warmup = begun->trial.kind == KIND_WARMUP, read = live->reads_stdout || warmup;
    launch->input = recipe->input;
    // A warm-up leaves the file alone, since its trace may show that the trials read it.
    const char *file = warmup && !recipe->conclude ? NULL : spec->output_path;
    launch->output = spec->output == OUTPUT_NULL ? "/dev/null" : file;
    launch->read_whole = spec->agree != NULL;
    launch->keeps_numbers = spec_reads_stdout(spec);
    launch->shown = spec->output == OUTPUT_INHERIT;
    launch->unread = spec->output == OUTPUT_NULL || (spec->output != OUTPUT_PIPE && !read);
}

static gboolean is_regular(const char *path, struct stat *file)
{
    return path && stat(path, file) == 0 && S_ISREG(file->st_mode);
}

gboolean redirection_keep_users_file(Live *live, const Launch *launch, GError **error)
{
    struct stat file;
    if (!live->has_output_file && is_regular(launch->output, &file) && file.st_size > 0 &&
        file.st_mtim.tv_nsec != OUTPUT_MARK_NS) {
        mode_t usual = umask(~file.st_mode & 0777); // so that a private file stays private
        g_autofree char *copy = file_keep_copy(launch->output, error);
        umask(usual);
        g_prefix_error(error, "cannot keep what is in %s, so remove it or name another output: ",
                       launch->output);
        if (!copy)
            return FALSE;
        progress_say(live->control.progress, "what %s held is kept as %s", launch->output, copy);
    }
    live->has_output_file |= launch->output != NULL;
    return TRUE;
}

char *redirection_end(Live *live, const Launch *launch, const Finished *finished)
{
    live->reads_stdout |= has_tokens(finished->out);
    struct stat file;
    const char *output = live->control.spec->output_path;
    if (!is_regular(output, &file))
        return NULL;
    struct timespec marked[] = {{.tv_nsec = UTIME_OMIT}, {file.st_mtim.tv_sec, OUTPUT_MARK_NS}};
    if (launch->output)
        utimensat(AT_FDCWD, output, marked, 0);
    g_autofree char *path = finished->trace ? realpath(output, NULL) : NULL;
    live->reads_own_output |= path && traced_uses(finished->trace->files, path) & USE_CONTENTS;
    if (!live->reads_own_output)
        return NULL;
    return g_strdup_printf("it reads %s, which its output would empty; name another output",
                           output);
}
