#include "build/git.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/strv.h"
#include "folder/folder.h"
#include "live/program.h"
#include "process/user.h"

// An untracked file that is larger than this is taken for data or a product, and not for source.
enum { LARGEST_NEW_SOURCE = 1 << 20 };

// `index` is a file to use in place of the repository's index, or NULL.
static char *run_with_index(const char *index, const char *const *arguments, GError **error)
{
    // The repository's hooks are for the user's own checkouts.
    g_auto(GStrv) argv =
        STRV_JOIN(STRV("git", "-c", "core.hooksPath=/dev/null"), (char **)arguments);
    // Inside a git hook this names the user's index, which a checkout would overwrite.
    g_auto(GStrv) envp = user_environment(g_environ_unsetenv(g_get_environ(), "GIT_INDEX_FILE"));
    if (index)
        envp = g_environ_setenv(envp, "GIT_INDEX_FILE", index, TRUE);
    // A hook has these too, and they would turn a command for another repository on the user's.
    if (g_str_equal(arguments[0], "-C"))
        envp = g_environ_unsetenv(g_environ_unsetenv(envp, "GIT_DIR"), "GIT_WORK_TREE");
    g_autofree char *out = NULL, *err = NULL;
    g_autoptr(GError) cause = NULL;
    int status = 0;
    if (!g_spawn_sync(NULL, argv, envp, G_SPAWN_SEARCH_PATH, user_child_setup, NULL, &out, &err,
                      &status, &cause))
        error_input(error, "cannot run git: %s", cause->message);
    else if (status != 0)
        error_input(error, "git says: %s", g_strstrip(err));
    else
        return g_strchomp(g_steal_pointer(&out));
    return NULL;
}

char *git_run(const char *const *arguments, GError **error)
{
    return run_with_index(NULL, arguments, error);
}

// A program that was built before the last edit must not pass for a build of it.
static gboolean is_new_source(const char *path)
{
    g_autoptr(GBytes) file = map_file(path);
    return g_file_test(path, G_FILE_TEST_IS_SYMLINK) ||
           (file && g_bytes_get_size(file) <= LARGEST_NEW_SOURCE && !program_is_compiled(path));
}

static gboolean is_in_run_folder(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    return folder_is_whole_run(folder);
}

char *git_unquote(const char *name)
{
    g_autofree char *inner = *name == '"' ? g_strndup(name + 1, strlen(name) - 2) : NULL;
    return inner ? g_strcompress(inner) : g_strdup(name);
}

// Git overlooks edits to a file that is marked assume-unchanged or skip-worktree, but a build would
// not. So those that are there are entered afresh. A sparse checkout lacks the others on purpose.
static gboolean add_marked_files(const char *index, GError **error)
{
    g_autofree char *listed = run_with_index(index, GIT_WORDS("ls-files", "-v", ":/"), error);
    g_auto(GStrv) lines = g_strsplit(listed ?: "", "\n", -1);
    g_auto(GStrv) marked = NULL;
    for (char **line = lines; *line; line++) {
        g_autofree char *path = git_unquote(*line + strlen("H "));
        if (strchr("hsS", **line) && g_file_test(path, G_FILE_TEST_IS_REGULAR))
            strv_add(&marked, path);
    }
    if (!marked)
        return listed != NULL;
    g_auto(GStrv) remove = STRV_JOIN(STRV("update-index", "--force-remove", "--"), marked);
    g_auto(GStrv) add = STRV_JOIN(STRV("update-index", "--add", "--"), marked);
    g_autofree char *removed = run_with_index(index, (const char **)remove, error);
    g_autofree char *added = removed ? run_with_index(index, (const char **)add, error) : NULL;
    return added != NULL;
}

// The untracked files that git does not ignore, and that are source or are not. Run folders are
// aba's own, and count as neither.
static GPtrArray *list_new_files(gboolean source, GError **error)
{
    g_autofree char *others =
        git_run(GIT_WORDS("ls-files", "--others", "--exclude-standard", ":/"), error);
    if (!others)
        return NULL;
    g_auto(GStrv) lines = g_strsplit(others, "\n", -1);
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    for (char **line = lines; *line; line++) {
        g_autofree char *path = git_unquote(*line);
        if (!is_in_run_folder(path) && is_new_source(path) == source)
            g_ptr_array_add(paths, g_steal_pointer(&path));
    }
    return paths;
}

GPtrArray *git_left_out(void)
{
    return list_new_files(FALSE, NULL);
}

// Returns the tree of the tracked files as they are, and of new source files.
static char *write_working_tree(const char *index, const char *list, GError **error)
{
    g_autoptr(GPtrArray) sources = list_new_files(TRUE, error);
    g_autoptr(GString) added = g_string_new(NULL);
    for (guint i = 0; sources && i < sources->len; i++)
        g_string_append_len(added, sources->pdata[i], (gssize)strlen(sources->pdata[i]) + 1);
    if (!sources || !g_file_set_contents(list, added->str, (gssize)added->len, error) ||
        !add_marked_files(index, error))
        return NULL;
    g_autofree char *updated = run_with_index(index, GIT_WORDS("add", "--update", ":/"), error);
    const char *const *add_listed = GIT_WORDS("--literal-pathspecs", "add", "--pathspec-file-nul",
                                              "--pathspec-from-file", list);
    g_autofree char *taken = updated ? run_with_index(index, add_listed, error) : NULL;
    return taken ? run_with_index(index, GIT_WORDS("write-tree"), error) : NULL;
}

// It works on a copy of the index, so that what the user has staged stays as it is.
static char *commit_working_tree(GError **error)
{
    g_autofree char *status =
        git_run(GIT_WORDS("--no-optional-locks", "status", "--porcelain=v2", "-uno"), error);
    if (status && g_regex_match_simple("^1 \\S+ S.M", status, G_REGEX_RAW | G_REGEX_MULTILINE, 0)) {
        error_input(error, "a submodule has uncommitted changes, which the revision . cannot "
                           "hold; commit them there first");
        return NULL;
    }
    g_autofree char *own =
        status ? git_run(GIT_WORDS("rev-parse", "--git-path", "index"), error) : NULL;
    g_autofree char *folder = own ? g_dir_make_tmp("aba-index-XXXXXX", error) : NULL;
    if (!folder)
        return NULL;
    g_autofree char *index = g_build_filename(folder, "index", NULL);
    g_autofree char *list = g_build_filename(folder, "new", NULL);
    // Git goes by the index's own time to know which files may have changed unnoticed.
    g_autofree char *bytes = NULL;
    gsize size;
    struct stat original;
    if (stat(own, &original) == 0 && g_file_get_contents(own, &bytes, &size, NULL) &&
        g_file_set_contents(index, bytes, (gssize)size, NULL))
        utimensat(AT_FDCWD, index, (struct timespec[]){original.st_atim, original.st_mtim}, 0);
    g_autofree char *tree = write_working_tree(index, list, error);
    unlink(index);
    unlink(list);
    rmdir(folder);
    return tree ? git_run(GIT_WORDS("-c", "user.name=aba", "-c", "user.email=aba@localhost",
                                    "commit-tree", "-p", "HEAD", "-m", "Uncommitted changes", tree),
                          error)
                : NULL;
}

char *git_resolve(const char *revision, GError **error)
{
    if (g_str_equal(revision, WORKING_TREE))
        return commit_working_tree(error);
    g_autofree char *peeled = g_strconcat(revision, "^{commit}", NULL);
    char *commit = git_run(GIT_WORDS("rev-parse", "--verify", "--end-of-options", peeled), error);
    if (!commit)
        g_prefix_error(error,
                       "'%s' is not a revision of a repository here (a shallow clone may need "
                       "`git fetch`); ",
                       revision);
    return commit;
}

TreeInfo git_describe_tree(void)
{
    g_autofree char *head = git_run(
        GIT_WORDS("log", "-1", "--no-show-signature", "--format=%H %s", "HEAD", "--"), NULL);
    if (!head)
        return (TreeInfo){0};
    // Without the first option, git would rewrite the user's index.
    g_autofree char *changes =
        git_run(GIT_WORDS("--no-optional-locks", "status", "--porcelain", "-uno"), NULL);
    gsize length = strcspn(head, " ");
    return (TreeInfo){.commit = g_strndup(head, length),
                      .subject = g_strdup(g_strchug(head + length)),
                      .dirty = changes && *changes};
}
