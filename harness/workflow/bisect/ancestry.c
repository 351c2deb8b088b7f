// Asks git for the lines of commits that a bisection searches.
#include "workflow/bisect/bisect.h"

#include "base/strv.h"
#include "base/text.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BisectCommit, bisect_commit_free)

static GPtrArray *commits_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)bisect_commit_free);
}

// Unlike `git log`, rev-list reads none of the user's settings for display.
static GPtrArray *list_commits(char **arguments, GError **error)
{
    g_auto(GStrv) words =
        STRV_JOIN(STRV("rev-list", "--encoding=UTF-8", "--format=%H,%P,%s"), arguments, STRV("--"));
    g_autofree char *out = git_run((const char *const *)words, error);
    if (!out)
        return NULL;
    GPtrArray *commits = commits_new();
    g_auto(GStrv) lines = g_strsplit(out, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, ",", 3);
        if (g_strv_length(fields) < 3)
            continue;
        BisectCommit commit = {g_strdup(fields[0]), text_printable(fields[2], -1, FALSE),
                               g_strsplit(fields[1], " ", -1), NULL};
        g_ptr_array_add(commits, g_memdup2(&commit, sizeof commit));
    }
    return commits;
}

BisectCommit *ancestry_commit(const char *revision, GError **error)
{
    g_autofree char *hash = git_resolve(revision, error);
    g_autoptr(GPtrArray) commits = hash ? list_commits(STRV("--max-count=1", hash), error) : NULL;
    if (commits && !commits->len)
        error_input(error, "git does not describe the commit '%s'", revision);
    return commits && commits->len ? g_ptr_array_steal_index(commits, 0) : NULL;
}

static BisectCommit *copy_of(const BisectCommit *commit)
{
    BisectCommit copy = {g_strdup(commit->hash), g_strdup(commit->subject),
                         g_strdupv(commit->parents), NULL};
    return g_memdup2(&copy, sizeof copy);
}

static GPtrArray *walk_back(const BisectCommit *good, const BisectCommit *bad, GPtrArray *between)
{
    g_autoptr(GHashTable) by_hash = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_insert(by_hash, good->hash, (void *)good);
    for (guint i = 0; i < between->len; i++)
        g_hash_table_insert(by_hash, ((BisectCommit *)between->pdata[i])->hash, between->pdata[i]);
    g_autoptr(GSList) oldest_first = NULL;
    for (const BisectCommit *commit = bad, *parent; commit; commit = parent) {
        oldest_first = g_slist_prepend(oldest_first, copy_of(commit));
        parent = NULL;
        for (char **hash = commit->parents; *hash && !parent; hash++)
            parent = g_hash_table_lookup(by_hash, *hash);
    }
    GPtrArray *line = commits_new();
    for (GSList *item = oldest_first; item; item = item->next)
        g_ptr_array_add(line, item->data);
    return line;
}

static GPtrArray *descendants(const BisectCommit *from, const BisectCommit *to, GError **error)
{
    return list_commits(STRV("--ancestry-path", to->hash, "--not", from->hash), error);
}

GPtrArray *ancestry_between(const char *good_name, const char *bad_name, GError **error)
{
    g_autoptr(BisectCommit) good = ancestry_commit(good_name, error);
    g_autoptr(BisectCommit) bad = good ? ancestry_commit(bad_name, error) : NULL;
    if (!bad)
        return NULL;
    g_autoptr(GPtrArray) between = descendants(good, bad, error);
    if (!between || between->len)
        return between ? walk_back(good, bad, between) : NULL;

    g_autoptr(GPtrArray) backwards = descendants(bad, good, NULL);
    if (g_str_equal(good->hash, bad->hash))
        error_input(error, "'%s' and '%s' are one commit; give an older one first", good_name,
                    bad_name);
    else if (backwards && backwards->len)
        error_input(error,
                    "'%s' is newer than '%s'; give the older commit first, even if it is the "
                    "slower",
                    good_name, bad_name);
    else
        error_input(error,
                    "'%s' is not an ancestor of '%s'; start from where they fork, which `git "
                    "merge-base` prints (a shallow clone may need `git fetch --unshallow`)",
                    good_name, bad_name);
    return NULL;
}

GPtrArray *ancestry_branch(const char *tip, char **known, GError **error)
{
    g_auto(GStrv) arguments =
        STRV_JOIN(STRV("--first-parent", "--reverse", (char *)tip, "--not"), known);
    g_autoptr(GPtrArray) line = list_commits(arguments, error);
    if (!line)
        return NULL;
    // A history that was merged in whole has no fork.
    const char *fork = line->len ? ((BisectCommit *)line->pdata[0])->parents[0] : NULL;
    BisectCommit *start = fork ? ancestry_commit(fork, error) : NULL;
    if (fork && !start)
        return NULL;
    if (start)
        g_ptr_array_insert(line, 0, start);
    if (line->len == 1)
        g_ptr_array_set_size(line, 0);
    return g_steal_pointer(&line);
}
