#include "build/outputs.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/install.h"
#include "live/program.h"

typedef struct {
    Supervisor *supervisor;
    const char *what;
    Launch launch;
    GPtrArray *linked; // char *
    GPtrArray *used;   // char *: shared libraries in the build's own tree; NULL to list none
} Relinking;

static void add_library(const Relinking *self, const char *path)
{
    g_autofree char *real = realpath(path, NULL);
    g_autofree char *tree = realpath(self->launch.directory ?: ".", NULL);
    if (real && tree && g_str_has_prefix(real, tree) && real[strlen(tree)] == '/' &&
        !g_ptr_array_find_with_equal_func(self->used, real, g_str_equal, NULL))
        g_ptr_array_add(self->used, g_steal_pointer(&real));
}

static void add_used(const Relinking *self, const char *path)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    if (!folder)
        add_library(self, path);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *library = g_build_filename(path, name, NULL);
        if (g_str_has_suffix(name, ".so"))
            add_library(self, library);
    }
}

static gboolean run_logged(const Relinking *self, GError **error)
{
    Launch launch = self->launch;
    g_autofree char *log = NULL;
    g_autoptr(GError) cause = NULL;
    int fd = g_file_open_tmp("aba-relink-XXXXXX", &log, &cause);
    if (fd < 0)
        return error_run(error, "%s; set TMPDIR", cause->message);
    close(fd);
    g_autofree char *linkers = install_helper("harness/relink");
    g_autofree char *path =
        g_strjoin(":", linkers, g_environ_getenv(launch.envp, "COMPILER_PATH"), NULL);
    g_auto(GStrv) envp = g_environ_setenv(g_strdupv(launch.envp), "COMPILER_PATH", path, TRUE);
    launch.envp = envp = g_environ_setenv(envp, "ABA_RELINK_LOG", log, TRUE);
    gboolean built = program_run(self->supervisor, self->what, launch, error);
    g_autofree char *text = NULL;
    g_auto(GStrv) lines =
        g_strsplit(g_file_get_contents(log, &text, NULL, NULL) ? text : "", "\n", -1);
    unlink(log);
    for (char **line = lines; *line; line++)
        if (g_str_has_prefix(*line, "made "))
            g_ptr_array_add(self->linked, g_strdup(*line + strlen("made ")));
        else if (self->used && g_str_has_prefix(*line, "used "))
            add_used(self, *line + strlen("used "));
    return built;
}

static void set_modified(const char *path, struct timespec when)
{
    utimensat(AT_FDCWD, path, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, when}, 0);
}

// The build finds these up to date, and nothing says whether it makes them. They are made to look
// old and not deleted, since one of them may be nothing that it can make again.
static gboolean run_with_aged(const Relinking *self, const GPtrArray *programs, GError **error)
{
    static const struct timespec long_ago = {.tv_sec = 1};
    g_autofree struct stat *before = g_new0(struct stat, programs->len);
    for (guint i = 0; i < programs->len; i++)
        if (program_is_compiled(programs->pdata[i]) && stat(programs->pdata[i], &before[i]) == 0)
            set_modified(programs->pdata[i], long_ago);
    gboolean built = run_logged(self, error);
    struct stat after;
    for (guint i = 0; i < programs->len; i++)
        if (stat(programs->pdata[i], &after) == 0 && after.st_mtim.tv_sec == long_ago.tv_sec)
            set_modified(programs->pdata[i], before[i].st_mtim);
    return built;
}

static gboolean was_linked(const Relinking *self, const char *real_path)
{
    for (guint i = 0; i < self->linked->len; i++) {
        g_autofree char *real = realpath(self->linked->pdata[i], NULL);
        if (g_strcmp0(real, real_path) == 0)
            return TRUE;
    }
    return FALSE;
}

// A library that was up to date would keep one layout for the whole run. Linking it may name more.
static gboolean link_libraries(const Relinking *self, GError **error)
{
    for (guint seen = 0; seen < self->used->len;) {
        g_autoptr(GPtrArray) left = g_ptr_array_new();
        for (; seen < self->used->len; seen++)
            if (!was_linked(self, self->used->pdata[seen]))
                g_ptr_array_add(left, self->used->pdata[seen]);
        if (left->len && !run_with_aged(self, left, error))
            return FALSE;
    }
    return TRUE;
}

gboolean relink_run(Supervisor *supervisor, const char *what, Launch launch, GPtrArray *linked,
                    const GPtrArray *programs, GError **error)
{
    g_autoptr(GPtrArray) used = linked->len ? NULL : g_ptr_array_new_with_free_func(g_free);
    Relinking self = {supervisor, what, launch, linked, used};
    for (guint i = 0; i < linked->len; i++)
        if (g_file_test(linked->pdata[i], G_FILE_TEST_IS_REGULAR))
            unlink(linked->pdata[i]);
    g_ptr_array_set_size(linked, 0);
    if (!run_logged(&self, error) || (!linked->len && !run_with_aged(&self, programs, error)) ||
        (used && !link_libraries(&self, error)))
        return FALSE;
    return linked->len ||
           error_run(
               error,
               "%s linked nothing that aba could move. Relinking needs gcc or clang, with GNU "
               "ld or lld; if the build is only up to date, delete what it made",
               what);
}
