#include "build/prerequisites.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/install.h"
#include "live/program.h"
#include "live/record.h"
#include "live/revision.h"

#define MOVED_SECTION ".text.relinked" // see harness/relink/ld
#define ASIDE_ENDING ".aba-aside"

// Each table is a set of real paths.
struct Relinker {
    Supervisor *supervisor;
    char *what;
    Study *study;
    GHashTable *made;     // all that the build has been seen to link
    GHashTable *moved;    // what now has gaps in it
    GHashTable *unmoved;  // what trials use, and the build does not link
    gboolean ignores_age; // the build links again only what is missing, as cargo does
};

static GHashTable *path_set_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

Relinker *relinker_new(Supervisor *supervisor, const char *what, Study *study)
{
    Relinker self = {supervisor,     g_strdup(what), study, path_set_new(),
                     path_set_new(), path_set_new(), FALSE};
    return g_memdup2(&self, sizeof self);
}

void relinker_free(Relinker *self)
{
    g_hash_table_unref(self->made);
    g_hash_table_unref(self->moved);
    g_hash_table_unref(self->unmoved);
    g_free(self->what);
    g_free(self);
}

gboolean relinker_has_moved(const Relinker *self)
{
    return g_hash_table_size(self->moved) > 0;
}

static const struct timespec LONG_AGO = {.tv_sec = 1};

static void set_modified(const char *path, struct timespec when)
{
    utimensat(AT_FDCWD, path, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, when}, 0);
}

static gboolean has_gaps(const char *path)
{
    g_autoptr(GBytes) file = map_file(path);
    return file && g_bytes_get_size(file) &&
           memmem(g_bytes_get_data(file, NULL), g_bytes_get_size(file), MOVED_SECTION,
                  sizeof MOVED_SECTION);
}

static gboolean run_logged(Relinker *self, Launch launch, gboolean plain, GError **error)
{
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
    envp = g_environ_setenv(envp, "ABA_RELINK_PLAIN", plain ? "1" : "", TRUE);
    launch.envp = envp = g_environ_setenv(envp, "ABA_RELINK_LOG", log, TRUE);
    gboolean built = program_run(self->supervisor, self->what, launch, error);
    g_autofree char *text = NULL;
    g_auto(GStrv) lines =
        g_strsplit(g_file_get_contents(log, &text, NULL, NULL) ? text : "", "\n", -1);
    unlink(log);
    for (char **line = lines; *line; line++) {
        // What is gone was temporary, as a configure script's tests are.
        g_autofree char *made =
            g_file_test(*line, G_FILE_TEST_IS_REGULAR) ? realpath(*line, NULL) : NULL;
        if (made && !plain)
            g_hash_table_add(self->moved, g_strdup(made));
        // Adding it again would free the first copy, which try_moving may be using.
        if (made && !g_hash_table_contains(self->made, made))
            g_hash_table_add(self->made, g_steal_pointer(&made));
    }
    return built;
}

// Makes `paths` look old or missing for one build, and puts back those that it did not make again.
// `remade` gets the others.
static gboolean rebuild(Relinker *self, Launch launch, gboolean plain, const GList *paths,
                        GHashTable *remade, GError **error)
{
    g_autofree struct stat *before = g_new0(struct stat, g_list_length((GList *)paths));
    struct stat *old = before, now;
    for (const GList *each = paths; each; each = each->next, old++) {
        g_autofree char *aside = g_strconcat(each->data, ASIDE_ENDING, NULL);
        if (stat(each->data, old) == 0 && !(self->ignores_age && rename(each->data, aside) == 0))
            set_modified(each->data, LONG_AGO);
    }
    gboolean built = run_logged(self, launch, plain, error);
    old = before;
    for (const GList *each = paths; each; each = each->next, old++) {
        g_autofree char *aside = g_strconcat(each->data, ASIDE_ENDING, NULL);
        gboolean exists = stat(each->data, &now) == 0;
        if (self->ignores_age)
            (void)(exists ? unlink(aside) : rename(aside, each->data));
        if (exists && now.st_mtim.tv_sec != LONG_AGO.tv_sec)
            g_hash_table_add(remade, g_strdup(each->data));
        else if (old->st_nlink)
            set_modified(each->data, old->st_mtim);
    }
    return built;
}

gboolean relinker_build(Relinker *self, Launch launch, GError **error)
{
    g_autoptr(GHashTable) moved = g_steal_pointer(&self->moved);
    g_autoptr(GHashTable) remade = path_set_new();
    g_autoptr(GList) paths = g_hash_table_get_keys(moved);
    self->moved = path_set_new();
    return rebuild(self, launch, TRUE, paths, remade, error);
}

// The machine code that the trials use and that may be the build's. Where none was seen, as in a
// container, that is all that the build links.
static GHashTable *find_own_code(const Relinker *self, const char *directory, json_t *record)
{
    GHashTable *own = path_set_new();
    g_autofree char *tree = revision_tree(directory);
    const char *name;
    json_t *entry;
    json_object_foreach (json_object_get(record, "files"), name, entry) {
        g_autofree char *path = g_canonicalize_filename(name, tree);
        if ((path_inside(tree, path) || g_hash_table_contains(self->made, path)) &&
            !g_hash_table_contains(self->unmoved, path) && program_is_compiled(path) &&
            !g_str_equal(json_get_text(entry, "use", ""), "read"))
            g_hash_table_add(own, g_steal_pointer(&path));
    }
    g_autoptr(GList) made = g_hash_table_size(own) || !json_object_get(record, "unseen")
                                ? NULL
                                : g_hash_table_get_keys(self->made);
    for (const GList *each = made; each; each = each->next)
        g_hash_table_add(own, g_strdup(each->data));
    return own;
}

// Adds to `moving` those of `own` that get new addresses.
static gboolean try_moving(Relinker *self, Launch launch, const GList *own, GHashTable *moving,
                           GError **error)
{
    // A program that is a copy is made again only after the one that it is a copy of.
    g_autoptr(GList) paths = self->ignores_age ? g_hash_table_get_keys(self->made) : NULL;
    for (const GList *each = own; each; each = each->next)
        if (!self->ignores_age || !g_hash_table_contains(self->made, each->data))
            paths = g_list_prepend(paths, each->data);
    g_autoptr(GHashTable) remade = path_set_new();
    gboolean built = rebuild(self, launch, FALSE, paths, remade, error);
    for (const GList *each = own; each; each = each->next)
        if (g_hash_table_contains(remade, each->data) && has_gaps(each->data)) {
            g_hash_table_add(moving, each->data);
            g_hash_table_add(self->moved, g_strdup(each->data));
        }
    g_autoptr(GList) moved = g_hash_table_get_keys(self->moved);
    for (const GList *each = moved; each; each = each->next)
        set_modified(each->data, LONG_AGO);
    return built;
}

gboolean relinker_move(Relinker *self, Launch launch, json_t *record, GError **error)
{
    g_autoptr(GHashTable) code = find_own_code(self, launch.directory, record);
    g_autoptr(GList) own = g_list_sort(g_hash_table_get_keys(code), (GCompareFunc)strcmp);
    g_autoptr(GHashTable) moving = g_hash_table_new(g_str_hash, g_str_equal);
    if (own && !try_moving(self, launch, own, moving, error))
        return FALSE;
    if (own && !g_hash_table_size(moving) && !self->ignores_age && g_hash_table_size(self->made)) {
        self->ignores_age = TRUE;
        if (!try_moving(self, launch, own, moving, error))
            return FALSE;
    }
    if (!g_hash_table_size(moving))
        return error_run(error,
                         "%s linked nothing that its trials run%s%s. Relinking needs gcc or clang, "
                         "with GNU ld or lld; if the build is only up to date, delete what it made",
                         self->what, own ? ", such as " : "", own ? (char *)own->data : "");
    for (const GList *each = own; each; each = each->next) {
        if (g_hash_table_contains(moving, each->data))
            continue;
        g_hash_table_add(self->unmoved, g_strdup(each->data));
        g_autofree char *name = g_path_get_basename(each->data);
        g_autofree char *note = g_strdup_printf(
            "The trials also run %s, which the build did not link again, so it kept one layout.",
            name);
        study_keep_note(self->study, note);
    }
    return TRUE;
}
