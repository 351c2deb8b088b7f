#include "live/program.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/install.h"
#include "base/number.h"
#include "base/text.h"
#include "spec/spec.h"

enum { TAIL_LINES = 12, TAIL_BYTES = 1500 };

static gboolean can_run(const char *path)
{
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
           faccessat(AT_FDCWD, path, X_OK, AT_EACCESS) == 0;
}

static char *path_within(const char *directory, const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return directory && !g_path_is_absolute(path) ? g_build_filename(directory, path, NULL)
                                                  : g_steal_pointer(&path);
}

gboolean program_is_ours(const char *name)
{
    if (!g_str_has_prefix(name, "aba-"))
        return g_str_equal(name, "aba");
    g_autofree char *own = install_program_dir(), *path = g_build_filename(own, name, NULL);
    return can_run(path);
}

static char *search_path(const char *name, char **envp, const char *directory)
{
    g_autofree char *own = program_is_ours(name) ? install_program_dir() : NULL;
    const char *path = g_environ_getenv(envp, "PATH") ?: "/usr/bin:/bin";
    g_autofree char *list = own ? g_strconcat(own, ":", path, NULL) : g_strdup(path);
    g_auto(GStrv) folders = g_strsplit(list, ":", -1);
    for (char **folder = folders; *folder; folder++) {
        g_autofree char *candidate = path_within(directory, **folder ? *folder : ".", name);
        if (can_run(candidate))
            return g_steal_pointer(&candidate);
    }
    return NULL;
}

char *program_find(const char *name, char **envp, const char *directory, GError **error)
{
    g_autofree char *here = path_within(directory, "", name);
    gboolean is_path = strchr(name, '/') != NULL;
    char *found =
        is_path ? g_strdup(can_run(here) ? here : NULL) : search_path(name, envp, directory);
    if (found)
        return found;

    if (!is_path && can_run(here))
        error_input(error, "the program '%s' is not in PATH; for the one here, write ./%s", name,
                    name);
    else if (!is_path)
        error_input(error,
                    "the program '%s' was not found in PATH; check the spelling, or install it. "
                    "A shell's own commands need `shell: true` or --shell",
                    name);
    else if (g_file_test(here, G_FILE_TEST_EXISTS))
        error_input(error, "'%s' is not a program that can be run; chmod +x may be missing", name);
    else
        error_input(error,
                    "the program '%s' was not found; commands run in the folder where aba was "
                    "started, and {dir} is the experiment file's",
                    name);
    return NULL;
}

gboolean program_is_called(const char *program, const char *pattern)
{
    g_autofree char *name = g_path_get_basename(program);
    return g_regex_match_simple(pattern, name, G_REGEX_RAW, 0);
}

GBytes *map_file(const char *path)
{
    g_autoptr(GMappedFile) file =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_mapped_file_new(path, FALSE, NULL) : NULL;
    return file ? g_mapped_file_get_bytes(file) : NULL;
}

gboolean program_is_compiled(const char *path)
{
    g_autoptr(GBytes) file = map_file(path);
    return file && g_bytes_get_size(file) > SELFMAG &&
           memcmp(g_bytes_get_data(file, NULL), ELFMAG, SELFMAG) == 0;
}

char **program_inner_command(char **argv)
{
    gboolean is_shell_line =
        program_is_called(argv[0], "^(ba|da|z)?sh$") && g_strcmp0(argv[1], "-c") == 0 && argv[2];
    g_auto(GStrv) words = NULL;
    if (!is_shell_line || !g_shell_parse_argv(argv[2], NULL, &words, NULL))
        return g_strdupv(argv);
    char **first = words;
    while (first[1] && (strchr(*first, '=') || program_is_called(*first, "^(exec|env)$")))
        first++;
    return g_strdupv(first);
}

char *program_token(const Finished *finished, const char *name)
{
    return spec_read_token(finished->out->str, finished->out->len, name)
               ?: spec_read_token(finished->err->str, finished->err->len, name);
}

char *program_status(const Finished *finished)
{
    if (finished->exec_errno)
        return g_strdup("cannot start");
    if (finished->timed_out)
        return g_strdup("timeout");
    if (WIFSIGNALED(finished->wait_status))
        return g_strdup_printf("signal %d", WTERMSIG(finished->wait_status));
    int code = WEXITSTATUS(finished->wait_status);
    return code ? g_strdup_printf("exit %d", code) : NULL;
}

void program_append_tail(GString *out, const char *title, const GString *bytes)
{
    gsize end = bytes->len;
    while (end > 0 && g_ascii_isspace(bytes->str[end - 1]))
        end--;
    gsize start = end;
    for (guint lines = 1; start > 0 && end - start < TAIL_BYTES; start--)
        if (bytes->str[start - 1] == '\n' && ++lines > TAIL_LINES)
            break;
    if (start == end) {
        g_string_append_printf(out, "\n  its %s was empty", title);
        return;
    }
    g_autofree char *text = text_printable(bytes->str + start, (gssize)(end - start), TRUE);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_string_append_printf(out, "\n  the end of its %s:", title);
    for (char **line = lines; *line; line++)
        g_string_append_printf(out, "\n    %s", *line);
}

static void append_cause(GString *out, const Launch *launch, const Finished *finished)
{
    if (finished->exec_errno) {
        gboolean script = finished->exec_errno == ENOEXEC || finished->exec_errno == ENOENT;
        g_string_append_printf(out, " (%s%s)", g_strerror(finished->exec_errno),
                               script ? "; if it is a script, check its #! line" : "");
    } else if (finished->timed_out) {
        g_autofree char *limit = number_format_duration(launch->timeout_s);
        g_string_append_printf(out, " after %s; raise `timeout` if it needs longer", limit);
    } else if (WIFSIGNALED(finished->wait_status)) {
        g_string_append_printf(out, " (%s)", g_strsignal(WTERMSIG(finished->wait_status)));
    }
}

char *program_describe(const char *what, const char *status, const Launch *launch,
                       const Finished *finished)
{
    GString *out = g_string_new(NULL);
    g_string_printf(out, "%s failed: %s", what, status);
    append_cause(out, launch, finished);
    g_autofree char *command = text_shell_join((const char *const *)launch->argv);
    g_string_append_printf(out, "\n  command: %s", command);
    // When the process itself did well, the fault is in what it printed.
    g_autofree char *own_status = program_status(finished);
    if (!own_status)
        program_append_tail(out, "stdout", finished->out);
    if (!own_status && finished->out_cut)
        g_string_append(out, "\n  its stdout was so long that only its start and end were read");
    if (!finished->exec_errno)
        program_append_tail(out, "stderr", finished->err);
    return g_string_free(out, FALSE);
}

const GString *program_output(Supervisor *supervisor, const char *what, Launch launch,
                              GError **error)
{
    g_autofree char *program = program_find(launch.argv[0], launch.envp, launch.directory, error);
    if (!program) {
        g_prefix_error(error, "%s: ", what);
        return NULL;
    }
    launch.program = program;
    Finished finished;
    if (!supervisor_run(supervisor, &launch, &finished, error))
        return NULL;
    g_autofree char *status = program_status(&finished);
    if (!status)
        return finished.out;
    g_autofree char *description = program_describe(what, status, &launch, &finished);
    error_run(error, "%s", description);
    return NULL;
}
