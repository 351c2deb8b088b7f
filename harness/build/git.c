#include "build/git.h"

#include <string.h>

#include "process/user.h"

char *git_run(const char *const *arguments, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    // The repository's hooks are for the user's own checkouts.
    g_strv_builder_add_many(builder, "git", "-c", "core.hooksPath=/dev/null", NULL);
    g_strv_builder_addv(builder, (const char **)arguments);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    // Inside a git hook this names the user's index, which a checkout would overwrite.
    g_auto(GStrv) envp = user_environment(g_environ_unsetenv(g_get_environ(), "GIT_INDEX_FILE"));
    // There too, these would turn a command for another repository on the user's own.
    if (g_str_equal(arguments[0], "-C"))
        envp = g_environ_unsetenv(g_environ_unsetenv(envp, "GIT_DIR"), "GIT_WORK_TREE");
    g_autofree char *out = NULL;
    g_autofree char *err = NULL;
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

char *git_resolve(const char *revision, GError **error)
{
    g_autofree char *peeled = g_strconcat(revision, "^{commit}", NULL);
    char *commit =
        git_run((const char *[]){"rev-parse", "--verify", "--end-of-options", peeled, NULL}, error);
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
        (const char *[]){"log", "-1", "--no-show-signature", "--format=%H %s", "HEAD", "--", NULL},
        NULL);
    if (!head)
        return (TreeInfo){0};
    // Without the first option, git would rewrite the user's index.
    g_autofree char *changes =
        git_run((const char *[]){"--no-optional-locks", "status", "--porcelain",
                                 "--untracked-files=no", NULL},
                NULL);
    gsize length = strcspn(head, " ");
    return (TreeInfo){.commit = g_strndup(head, length),
                      .subject = g_strdup(g_strchug(head + length)),
                      .dirty = changes && *changes};
}
