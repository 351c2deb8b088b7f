#include "live/revision.h"

#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "live/program.h"
#include "live/record.h"

enum { LONGEST_COMPARED_TEXT = 4 << 20 };

typedef struct {
    const char *tree; // interned
    gint64 began_ns, ended_ns;
} Work;

// It lasts as long as the process, since a bisection's worktrees outlast its runs.
static GArray *works;

char *revision_tree(const char *directory)
{
    g_autofree char *start = realpath(directory ?: ".", NULL);
    g_autofree char *folder = g_strdup(start ?: "");
    for (char *slash; (slash = strrchr(folder, '/')); *slash = '\0') {
        g_autofree char *marker = g_build_filename(folder, ".git", NULL);
        if (g_file_test(marker, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&folder);
    }
    return g_steal_pointer(&start);
}

void revision_note_work(const char *directory, gint64 began_ns)
{
    g_autofree char *tree = revision_tree(directory);
    Work work = {g_intern_string(tree), began_ns, record_moment_ns()};
    works = g_array_append_val(works ?: g_array_new(FALSE, FALSE, sizeof work), work);
}

// The tree whose build or hook last wrote the file, or NULL.
static const char *maker_of(const char *path)
{
    gint64 changed_ns = record_ctime_ns(path);
    for (guint i = works ? works->len : 0; i-- > 0;) {
        const Work *work = &g_array_index(works, Work, i);
        if (work->began_ns <= changed_ns && changed_ns < work->ended_ns)
            return work->tree;
    }
    return NULL;
}

static gboolean is_newer_than_build(const char *path, const char *tree)
{
    for (guint i = 0; works && i < works->len; i++)
        if (g_str_equal(g_array_index(works, Work, i).tree, tree))
            return record_ctime_ns(path) >= g_array_index(works, Work, i).ended_ns;
    return FALSE;
}

static FTS *walk_begin(const char *tree)
{
    return fts_open((char *[]){(char *)tree, NULL}, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);
}

// The next file or folder outside .git. At the end it closes the walk.
static FTSENT *walk_next(FTS *walk)
{
    FTSENT *entry;
    while ((entry = fts_read(walk)) &&
           (entry->fts_info == FTS_DP || g_str_equal(entry->fts_name, ".git")))
        fts_set(walk, entry, FTS_SKIP);
    if (!entry)
        fts_close(walk);
    return entry;
}

struct Openings {
    int fd;
    gboolean whole;
    GPtrArray *folders; // char *, by watch descriptor
};

static gboolean watch_folder(Openings *self, const char *folder)
{
    int watch = inotify_add_watch(self->fd, folder, IN_OPEN);
    if (watch >= (int)self->folders->len) {
        g_ptr_array_set_size(self->folders, watch + 1);
        self->folders->pdata[watch] = g_strdup(folder);
    }
    return watch >= 0;
}

Openings *openings_watch(const char *tree)
{
    Openings self = {inotify_init1(IN_NONBLOCK | IN_CLOEXEC), TRUE,
                     g_ptr_array_new_with_free_func(g_free)};
    g_autofree char *users = revision_tree(NULL);
    FTS *walk = walk_begin(tree);
    for (const FTSENT *entry; (entry = walk_next(walk));) {
        if (entry->fts_info != FTS_D)
            continue;
        g_autofree char *twin = g_build_filename(users, path_inside(tree, entry->fts_path), NULL);
        self.whole &= watch_folder(&self, entry->fts_path);
        watch_folder(&self, twin);
    }
    return g_memdup2(&self, sizeof self);
}

gboolean openings_finish(Openings *self, GHashTable *files)
{
    gboolean whole = self->whole;
    _Alignas(struct inotify_event) char bytes[4096];
    for (ssize_t got; files && (got = read(self->fd, bytes, sizeof bytes)) > 0;)
        for (const char *at = bytes; at < bytes + got;) {
            const struct inotify_event *event = (const void *)at;
            at += sizeof *event + event->len;
            whole &= !(event->mask & IN_Q_OVERFLOW);
            if (event->mask != IN_OPEN)
                continue;
            g_autofree char *path =
                g_build_filename(self->folders->pdata[event->wd], event->name, NULL);
            if (!g_hash_table_contains(files, path))
                trace_add_file(files, path, path,
                               program_is_compiled(path) ? USE_PROGRAM : USE_READ);
        }
    close(self->fd);
    g_ptr_array_unref(self->folders);
    g_free(self);
    return whole;
}

static char **read_lines(const char *path)
{
    g_autoptr(GBytes) bytes = map_file(path);
    gsize size = bytes ? g_bytes_get_size(bytes) : 0;
    g_autofree char *text = size && size < LONGEST_COMPARED_TEXT
                                ? g_strndup(g_bytes_get_data(bytes, NULL), size)
                                : NULL;
    return g_strsplit(text && strlen(text) == size ? text : "", "\n", -1);
}

// Two texts are versions of one file when at least half of their lines are the same.
static gboolean are_versions(const char *one, const char *other)
{
    g_auto(GStrv) a = read_lines(one);
    g_auto(GStrv) b = read_lines(other);
    g_autoptr(GHashTable) lines = g_hash_table_new(g_str_hash, g_str_equal);
    for (char **line = a; *line; line++)
        if (**line)
            g_hash_table_add(lines, *line);
    guint all = g_hash_table_size(lines), shared = 0;
    for (char **line = b; *line; line++) {
        all += **line != '\0';
        shared += g_hash_table_remove(lines, *line);
    }
    return shared && 4 * shared >= all;
}

// A file's name without the version that may follow ".so".
static char *plain_name(const char *path)
{
    char *name = g_path_get_basename(path), *version = strstr(name, ".so.");
    if (version)
        version[strlen(".so")] = '\0';
    return name;
}

// A trial's files, sorted by whose they are.
typedef struct {
    GHashTable *files;
    const char *tree, *other;
    char *users;         // the user's own tree
    GPtrArray *outside;  // the paths that it read, and that are not its revision's
    FileUse own_uses;    // of those that are
    gboolean has_python; // which lists the current folder whether it imports from it or not
} Usage;

static FileUse uses_of(const Usage *usage, const char *path)
{
    FileUse uses = path ? traced_uses(usage->files, path) : 0;
    return uses & USE_OUTPUT ? 0 : uses;
}

// Whether the outside file at `path` has taken the place of `own`, which has the same name.
static gboolean stands_in(const Usage *usage, const char *path, const char *own)
{
    const char *relative = path_inside(usage->tree, own);
    g_autofree char *twin = g_build_filename(usage->other, relative, NULL);
    g_autofree char *real = realpath(own, NULL);
    if (uses_of(usage, real) & USE_CONTENTS || !g_file_test(twin, G_FILE_TEST_IS_REGULAR) ||
        revision_files_match(own, twin, TRUE) || revision_files_match(own, path, TRUE))
        return FALSE;
    return g_strcmp0(path_inside(usage->users, path), relative) == 0 ||
           (program_is_compiled(path) && program_is_compiled(own)) ||
           revision_files_match(path, twin, TRUE) || are_versions(path, own);
}

static char *find_stand_in(const Usage *usage)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < usage->outside->len; i++) {
        g_ptr_array_add(names, plain_name(usage->outside->pdata[i]));
        g_hash_table_add(known, names->pdata[i]);
    }
    char *reason = NULL;
    FTS *walk = walk_begin(usage->tree);
    for (const FTSENT *entry; (entry = walk_next(walk));) {
        g_autofree char *name = plain_name(entry->fts_name);
        for (guint i = 0; !reason && g_hash_table_contains(known, name) && i < names->len; i++)
            if (g_str_equal(names->pdata[i], name) &&
                stands_in(usage, usage->outside->pdata[i], entry->fts_path))
                reason = g_strdup_printf(
                    "used %s in place of its own %s, which differs between the revisions; reach it "
                    "by a relative path, in the command or a variable such as PYTHONPATH, or give "
                    "a file that both are to share another name",
                    (char *)usage->outside->pdata[i], path_inside(usage->tree, entry->fts_path));
    }
    return reason;
}

// Looks for a file that another revision's build wrote, or that was built in the user's tree. Such
// a file is accepted as a driver or as shared data if the revision gives something of its own. What
// an earlier build installed, and this one left alone, is a dependency unless it is a program.
static char *find_foreign_code(const Usage *usage)
{
    gboolean gives_nothing = !(usage->own_uses & USE_CODE) &&
                             revision_looks_alike(usage->files, usage->tree, usage->other);
    for (guint i = 0; i < usage->outside->len; i++) {
        const char *path = usage->outside->pdata[i];
        FileUse uses = uses_of(usage, path);
        gboolean compiled = uses & USE_CODE && program_is_compiled(path);
        gboolean in_other =
            path_inside(usage->other, path) && g_strcmp0(usage->other, usage->users) != 0;
        gboolean replaced = in_other || (maker_of(path) && is_newer_than_build(path, usage->tree));
        gboolean drives = uses & USE_PROGRAM && usage->own_uses & USE_LIBRARY;
        if (replaced ? gives_nothing || (compiled && !drives)
                     : maker_of(path) && gives_nothing && compiled && uses & USE_PROGRAM)
            return g_strdup_printf("used %s, which the build of another revision wrote; have each "
                                   "build write inside its worktree, and use a relative path",
                                   path);
        if (compiled && gives_nothing && path_inside(usage->users, path) &&
            !g_regex_match_simple("/(site-packages|node_modules|\\.[^/]+)/",
                                  path + strlen(usage->users), G_REGEX_RAW, 0))
            return g_strdup_printf(
                "ran %s, from your own tree; build it with --build, and reach it "
                "by a relative path such as ./%s",
                path, path_inside(usage->users, path));
    }
    return NULL;
}

// The outside file that was most likely meant to be the revision's.
static const char *find_suspect(const Usage *usage)
{
    const char *best = "no file";
    for (guint i = 0, most = 0; i < usage->outside->len; i++) {
        const char *path = usage->outside->pdata[i];
        gboolean installed = path_inside("/usr", path) || path_inside("/etc", path);
        guint score = 1 + 4 * (path_inside(usage->users, path) != NULL) + 2 * !installed +
                      ((uses_of(usage, path) & USE_PROGRAM) != 0);
        best = score > most ? path : best;
        most = MAX(most, score);
    }
    return best;
}

static void sort_files(Usage *usage)
{
    g_autoptr(GList) paths = g_list_sort(g_hash_table_get_keys(usage->files), (GCompareFunc)strcmp);
    for (const GList *each = paths; each; each = each->next) {
        FileUse uses = uses_of(usage, each->data) & ~USE_LOOKUP;
        usage->has_python |= uses & USE_PROGRAM && program_is_called(each->data, "^python[0-9.]*$");
        if (path_inside(usage->tree, each->data) ||
            (!path_inside("/proc", each->data) &&
             g_strcmp0(maker_of(each->data), usage->tree) == 0))
            usage->own_uses |= uses;
        else if (uses)
            g_ptr_array_add(usage->outside, each->data);
    }
}

static gboolean used_nothing(const Usage *usage, const char *other)
{
    if (usage->has_python)
        return !(usage->own_uses & USE_CONTENTS);
    return !usage->own_uses && (!other || revision_looks_alike(usage->files, usage->tree, other));
}

char *revision_find_misuse(const Variants *variants, Variant *variant, gboolean opened_known)
{
    Sighting *seen = &variant->seen;
    g_autofree char *users = revision_tree(NULL);
    g_autoptr(GPtrArray) outside = g_ptr_array_new();
    Usage usage = {seen->files, seen->tree, .users = users, .outside = outside};
    sort_files(&usage);
    gboolean has_rival = FALSE, idle = FALSE;
    for (guint arm = 0; arm < variants->arms; arm++) {
        const Variant *rival = variants_get(variants, variant->case_index, arm);
        if (rival == variant || (rival->baseline != variant && variant->baseline != rival))
            continue;
        g_autofree char *other = revision_tree(rival->directory);
        usage.other = g_strcmp0(other, seen->tree) ? other : NULL;
        char *reason = usage.other ? find_stand_in(&usage) ?: find_foreign_code(&usage) : NULL;
        if (reason)
            return reason;
        // Work may reach the revision although no file of its tree is opened: through what a hook
        // started, or through an image that the build named for this arm.
        gboolean whole = seen->whole || (opened_known && !has_hooks(variant->recipe) &&
                                         (!variant->recipe->build || same_command(variant, rival)));
        idle |= whole && used_nothing(&usage, usage.other);
        has_rival = TRUE;
    }
    seen->idle = has_rival ? idle : seen->whole && used_nothing(&usage, NULL);
    // One case among several may be a control, which is meant to use nothing of the revision.
    for (guint i = variant->arm; i < variants->count; i += variants->arms)
        if (!variants->items[i].seen.idle)
            return NULL;
    return g_strdup_printf("used nothing of its own worktree or build, and ran %s; it starts in "
                           "that worktree, so name what is to be measured by a relative path",
                           find_suspect(&usage));
}
