#include "live/revision.h"

#include <string.h>

#include "live/program.h"
#include "live/record.h"

typedef struct {
    const char *tree; // interned
    gint64 began_ns, ended_ns;
} Work;

// It lasts as long as the process, since a bisection's worktrees outlast its runs.
static GArray *works;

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

// A trial's files, sorted by whose they are.
typedef struct {
    GHashTable *files;
    const char *tree, *other;
    char *users;         // the user's own tree
    GPtrArray *outside;  // the paths that it read, and that are not its revision's
    FileUse own_uses;    // of those that are
    gboolean has_python; // which lists the current folder whether it imports from it or not
} Usage;

// Looks for a file that another revision's build wrote, or that was built in the user's tree. Such
// a file is accepted as a driver or as shared data if the revision gives something of its own. What
// an earlier build installed, and this one left alone, is a dependency unless it is a program.
static char *find_foreign_code(const Usage *usage)
{
    gboolean gives_nothing = !(usage->own_uses & USE_CODE) &&
                             revision_looks_alike(usage->files, usage->tree, usage->other);
    for (guint i = 0; i < usage->outside->len; i++) {
        const char *path = usage->outside->pdata[i];
        FileUse uses = input_uses(usage->files, path);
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
                      ((input_uses(usage->files, path) & USE_PROGRAM) != 0);
        best = score > most ? path : best;
        most = MAX(most, score);
    }
    return best;
}

static void sort_files(Usage *usage)
{
    g_autoptr(GList) paths = g_list_sort(g_hash_table_get_keys(usage->files), (GCompareFunc)strcmp);
    for (const GList *each = paths; each; each = each->next) {
        FileUse uses = input_uses(usage->files, each->data) & ~USE_LOOKUP;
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
        char *reason =
            usage.other ? stand_ins_check(seen, other, outside) ?: find_foreign_code(&usage) : NULL;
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
