// Waiting for a line of output, and for a server to be ready.
#include "meters/meters.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/strv.h"
#include "live/program.h"
#include "supervisor/basics.h"

enum { LONGEST_LINE = 64 * 1024 };
static const double RETRY_S = 0.01, PATIENCE_S = 5;

// A program that sees a terminal may colour its words.
static gboolean line_matches(const char *line, gsize length, const GRegex *pattern)
{
    static GRegex *colour;
    if (!memchr(line, '\033', length))
        return g_regex_match_full(pattern, line, (gssize)length, 0, 0, NULL, NULL);
    colour = colour ?: g_regex_new("\\e\\[[0-9;?]*[A-Za-z]", G_REGEX_RAW, 0, NULL);
    g_autofree char *plain = g_regex_replace_literal(colour, line, (gssize)length, 0, "", 0, NULL);
    return plain && g_regex_match(pattern, plain, 0, NULL);
}

gboolean lines_find(GString *unread, const GRegex *pattern)
{
    gsize done = 0;
    gboolean found = FALSE;
    for (gsize at = 0; at < unread->len && !found; at++) {
        gboolean ends = unread->str[at] == '\n' || unread->str[at] == '\r';
        if (!ends && at + 1 < unread->len)
            continue;
        found = line_matches(unread->str + done, at + !ends - done, pattern);
        if (ends || found || at - done > LONGEST_LINE)
            done = at + 1;
    }
    g_string_erase(unread, 0, (gssize)done);
    return found;
}

static gboolean has_printed(int copy, off_t *offset, GString *unread, const GRegex *pattern)
{
    char bytes[4096];
    for (ssize_t got; (got = pread(copy, bytes, sizeof bytes, *offset)) > 0; *offset += got)
        if (lines_find(g_string_append_len(unread, bytes, got), pattern))
            return TRUE;
    return FALSE;
}

static gboolean try_command(Supervisor *supervisor, Launch launch, char **argv, gboolean *succeeded,
                            GError **error)
{
    g_autofree char *program = program_find(argv[0], launch.envp, launch.directory, error);
    launch.program = program;
    launch.argv = argv;
    launch.keep_children = launch.traced = FALSE;
    Finished finished;
    if (!program || !supervisor_run(supervisor, &launch, &finished, error))
        return FALSE;
    *succeeded = !finished.wait_status && !finished.timed_out;
    return TRUE;
}

static GString *describe_output(int copy)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(copy, FALSE, NULL);
    GString bytes = {.str = file ? g_mapped_file_get_contents(file) : NULL,
                     .len = file ? g_mapped_file_get_length(file) : 0};
    GString *out = g_string_new(NULL);
    program_append_tail(out, "output", &bytes);
    return out;
}

static gboolean await_ready(Supervisor *supervisor, const char *what, const Launch *launch,
                            const Readiness *ready, GError **error)
{
    Keeper *keeper = keeper_latest(supervisor);
    g_autoptr(GString) unread = g_string_new(NULL);
    g_autofree char *sign =
        ready->line ? g_strdup_printf("a line that matches '%s'", g_regex_get_pattern(ready->line))
                    : g_strdup("its `ready` command to succeed");
    double began_s = now_s();
    off_t offset = 0;
    for (gboolean told = FALSE; interrupt_sleep(RETRY_S, error);) {
        // With a `ready` command the hook may end early, having had a daemon start the server.
        gboolean ended = keeper_death(keeper) || (ready->line && keeper_has_ended(keeper));
        gboolean is_ready = ready->line && has_printed(launch->copy, &offset, unread, ready->line);
        if (ready->argv && !try_command(supervisor, *launch, ready->argv, &is_ready, error))
            return FALSE;
        if (is_ready && !keeper->death)
            return TRUE;
        if (ended || now_s() - began_s > launch->timeout_s) {
            g_autoptr(GString) output = describe_output(launch->copy);
            return error_run(error, "%s %s while aba waited for %s%s", what,
                             ended ? "ended" : "reached the `timeout`", sign, output->str);
        }
        if (!told && (told = now_s() - began_s > PATIENCE_S))
            notice("%s has started; still waiting for %s", what, sign);
    }
    return FALSE;
}

// Whether it is a shell's script that starts a job with &, and so returns by itself.
static gboolean has_background_job(char **argv)
{
    return program_is_called(argv[0], "sh$") && g_strcmp0(argv[1], "-c") == 0 && argv[2] &&
           g_regex_match_simple("(?<![&<>|])&(\\s|\\)|$)", argv[2], G_REGEX_RAW, 0);
}

gboolean server_start(Supervisor *supervisor, const char *what, Launch launch,
                      const Readiness *ready, GError **error)
{
    if (!ready || (!ready->line && !ready->argv))
        return program_run(supervisor, what, launch, error);
    g_autofree char *program = program_find(launch.argv[0], launch.envp, launch.directory, error);
    if (!program)
        return FALSE;
    g_auto(GStrv) detached = STRV_JOIN(STRV("/bin/sh", "-c", "\"$@\" &", "sh"), launch.argv);
    Launch hook = launch;
    hook.argv = has_background_job(launch.argv) ? launch.argv : detached;
    hook.on_terminal = ready->line != NULL;
    hook.copy = launch.copy = memfd_create("output", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (hook.copy < 0)
        return error_run(error, "cannot keep the output of %s: %s", what, g_strerror(errno));
    gboolean done = program_run(supervisor, what, hook, error) &&
                    await_ready(supervisor, what, &launch, ready, error);
    // The keeper stops copying once a write has failed.
    fcntl(hook.copy, F_ADD_SEALS, F_SEAL_GROW);
    close(hook.copy);
    return done;
}
