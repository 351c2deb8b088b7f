// Revisions checked out beside the user's own tree, with their submodules.
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "build/git.h"

#define GIT_IN(folder, ...) GIT_WORDS("-C", folder, __VA_ARGS__)

static gboolean submodules_check_out(const char *worktree, const char *own, GError **error);

static gboolean git_does(const char *const *arguments, GError **error)
{
    g_autofree char *said = git_run(arguments, error);
    return said != NULL;
}

// A clone of a shallow repository has only what its branches reach, hence the fetch.
static gboolean copy(const char *from, const char *to, const char *commit, GError **error)
{
    return git_does(GIT_IN(to, "clone", "--shared", "--no-checkout", "--", from, "."), error) &&
           git_does(GIT_IN(to, "fetch", "--update-shallow", "origin", commit), error) &&
           git_does(GIT_IN(to, "checkout", "--detach", commit), error);
}

static gboolean check_out(const char *worktree, const char *own, const char *path, GError **error)
{
    g_autofree char *entry = g_strconcat("HEAD:", path, NULL);
    g_autofree char *commit = git_run(GIT_IN(worktree, "rev-parse", "--verify", entry), NULL);
    g_autofree char *to = g_build_filename(worktree, path, NULL);
    // .gitmodules may list one that is gone.
    if (!commit || !g_file_test(to, G_FILE_TEST_IS_DIR) ||
        git_does(GIT_IN(worktree, "ls-tree", entry), NULL))
        return TRUE;
    g_autofree char *from = g_build_filename(own, path, NULL);
    g_autofree char *marker = g_build_filename(from, ".git", NULL);
    gboolean in_use = g_file_test(marker, G_FILE_TEST_EXISTS);
    if (in_use && git_does(GIT_IN(from, "cat-file", "-e", commit), NULL))
        return copy(from, to, commit, error) && submodules_check_out(to, from, error);

    text_warn("fetching commit %.10s of the submodule %s", commit, path);
    g_autoptr(GError) cause = NULL;
    // --init would mark it as active in the configuration that the user's own tree shares.
    if (git_does(GIT_IN(worktree, "-c", "submodule.active=.", "submodule", "update", "--recursive",
                        "--", path),
                 &cause))
        return TRUE;
    if (in_use)
        return error_input(error,
                           "the submodule %s lacks commit %.10s; fetch it there, and try again. %s",
                           path, commit, cause->message);
    text_warn("warning: the submodule %s stays empty; %s", path, cause->message);
    return TRUE;
}

// Git leaves a new worktree's submodules empty. They are copied, at every depth, from the same
// places under `own`, the user's tree, where that has the commits, and are otherwise fetched. One
// that can be had neither way is an error, unless the user's tree does without it too.
static gboolean submodules_check_out(const char *worktree, const char *own, GError **error)
{
    g_autofree char *modules = g_build_filename(worktree, ".gitmodules", NULL);
    if (!g_file_test(modules, G_FILE_TEST_EXISTS))
        return TRUE;
    g_autofree char *listed = git_run(GIT_IN(worktree, "config", "--file", ".gitmodules",
                                             "--get-regexp", "^submodule\\..*\\.path$"),
                                      NULL);
    g_auto(GStrv) lines = g_strsplit(listed ? listed : "", "\n", -1);
    for (char **line = lines; *line; line++) {
        const char *key_end = strstr(*line, ".path ");
        if (key_end && !check_out(worktree, own, key_end + strlen(".path "), error))
            return FALSE;
    }
    return TRUE;
}

#define ROOT_PREFIX "aba-worktrees-"

struct Worktrees {
    json_t *commits;
    char *root;       // made when first needed
    int root_fd;      // locked while this run lives
    GHashTable *made; // Checkout, by revision and build
    guint count;      // of those ever made
};

typedef struct {
    char *top, *folder; // the second answers to the current folder
} Checkout;

// A build may leave folders that cannot be written to, as Go's module cache is.
static void remove_folder(const char *path)
{
    FTS *walk =
        fts_open((char *[]){(char *)path, NULL}, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, NULL);
    for (const FTSENT *entry; (entry = fts_read(walk));)
        if (entry->fts_info == FTS_D)
            chmod(entry->fts_path, 0700);
        else
            remove(entry->fts_path);
    fts_close(walk);
}

// Git will not remove a worktree whose checkout was cut short. It does forget one whose folder is
// gone, and the second --force overrides the lock that such a worktree has.
static void remove_worktree(const char *path)
{
    remove_folder(path);
    g_free(git_run(GIT_WORDS("worktree", "remove", "--force", "--force", path), NULL));
}

// A run that was killed could not remove its worktrees. Its lock on their root went with it.
static void remove_abandoned(void)
{
    g_autofree char *list = git_run(GIT_WORDS("worktree", "list", "--porcelain"), NULL);
    g_auto(GStrv) lines = g_strsplit(list ? list : "", "\n", -1);
    for (char **line = lines; *line; line++) {
        if (!g_str_has_prefix(*line, "worktree "))
            continue;
        const char *path = *line + strlen("worktree ");
        g_autofree char *root = g_path_get_dirname(path);
        g_autofree char *root_name = g_path_get_basename(root);
        if (!g_str_has_prefix(root_name, ROOT_PREFIX))
            continue;
        int fd = open(root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (fd < 0 ? errno == ENOENT : flock(fd, LOCK_EX | LOCK_NB) == 0) {
            remove_worktree(path);
            rmdir(root);
        }
        if (fd >= 0)
            close(fd);
    }
}

static void checkout_free(void *data)
{
    Checkout *checkout = data;
    remove_worktree(checkout->top);
    g_free(checkout->top);
    g_free(checkout->folder);
    g_free(checkout);
}

Worktrees *worktrees_new(json_t *commits)
{
    Worktrees all = {json_incref(commits), .root_fd = -1,
                     .made = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, checkout_free)};
    return g_memdup2(&all, sizeof all);
}

void worktrees_free(Worktrees *all)
{
    if (!all)
        return;
    g_hash_table_unref(all->made);
    if (all->root)
        rmdir(all->root);
    if (all->root_fd >= 0)
        close(all->root_fd);
    json_decref(all->commits);
    g_free(all->root);
    g_free(all);
}

gboolean worktrees_resolve(Worktrees *all, const char *revision, GError **error)
{
    if (json_get_text(all->commits, revision, NULL))
        return TRUE;
    g_autofree char *commit = git_resolve(revision, error);
    if (commit)
        json_object_set_new(all->commits, revision, json_from_text(commit));
    return commit != NULL;
}

static gboolean make_root(Worktrees *all, GError **error)
{
    remove_abandoned();
    all->root = g_build_filename(g_get_tmp_dir(), ROOT_PREFIX "XXXXXX", NULL);
    if (g_mkdtemp(all->root))
        all->root_fd = open(all->root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return (all->root_fd >= 0 && flock(all->root_fd, LOCK_EX) == 0) ||
           error_run(error, "cannot make %s: %s; set TMPDIR", all->root, g_strerror(errno));
}

// An untracked file may be a build's product from before the last edit, which the build must redo.
static void age_new_files(const char *worktree)
{
    g_autofree char *added = git_run(
        GIT_IN(worktree, "diff", "--name-only", "--no-renames", "--diff-filter=A", "HEAD~"), NULL);
    g_auto(GStrv) names = g_strsplit(added ?: "", "\n", -1);
    for (char **name = names; *name; name++) {
        g_autofree char *plain = git_unquote(*name);
        g_autofree char *path = g_build_filename(worktree, plain, NULL);
        // Archivers refuse a time before 1980.
        struct timespec year_2000 = {.tv_sec = 946684800};
        utimensat(AT_FDCWD, path, (struct timespec[]){year_2000, year_2000}, AT_SYMLINK_NOFOLLOW);
    }
}

static gboolean fill_checkout(Checkout *checkout, const char *revision, const char *commit,
                              GError **error)
{
    g_autofree char *within = git_run(GIT_WORDS("rev-parse", "--show-prefix"), error);
    if (!within ||
        !git_does(GIT_WORDS("worktree", "add", "--detach", "--", checkout->top, commit), error))
        return FALSE;
    if (g_str_equal(revision, WORKING_TREE))
        age_new_files(checkout->top);
    checkout->folder = g_build_filename(checkout->top, within, NULL);
    g_autofree char *own = git_run(GIT_WORDS("rev-parse", "--show-toplevel"), NULL);
    return submodules_check_out(checkout->top, own ?: ".", error) &&
           (g_file_test(checkout->folder, G_FILE_TEST_IS_DIR) ||
            error_input(error, "revision '%s' has no folder %s; start aba higher in the repository",
                        revision, within));
}

const char *worktrees_get(Worktrees *all, const char *revision, const char *build, gboolean *fresh,
                          GError **error)
{
    g_autofree char *key = g_strconcat(revision, "\n", build, NULL);
    Checkout *checkout = g_hash_table_lookup(all->made, key);
    *fresh = checkout == NULL;
    if (checkout)
        return checkout->folder;
    if (!worktrees_resolve(all, revision, error) || (!all->root && !make_root(all, error)))
        return NULL;
    checkout = g_new0(Checkout, 1);
    // The paths have one length, so that they shift nothing in one arm alone.
    checkout->top = g_strdup_printf("%s/%03u", all->root, all->count++);
    g_hash_table_insert(all->made, g_strdup(key), checkout);
    if (fill_checkout(checkout, revision, json_get_text(all->commits, revision, ""), error))
        return checkout->folder;
    g_hash_table_remove(all->made, key);
    return NULL;
}

static gboolean is_of_revision(void *key, G_GNUC_UNUSED void *value, void *revision)
{
    return g_str_has_prefix(key, revision) && ((char *)key)[strlen(revision)] == '\n';
}

gboolean worktrees_has(const Worktrees *all, const char *revision)
{
    return g_hash_table_find(all->made, is_of_revision, (char *)revision) != NULL;
}

void worktrees_drop(Worktrees *all, const char *revision)
{
    g_hash_table_foreach_remove(all->made, is_of_revision, (char *)revision);
}
