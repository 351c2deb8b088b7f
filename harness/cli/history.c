// Asks git in which order the commits of stored runs were made.
#include "base/strv.h"
#include "build/git.h"
#include "cli/cli.h"

// The commit that the run measured: that of its last arm, or else of the checkout. It may be NULL.
static const char *commit_of(const Study *study)
{
    const char *commit =
        study_arm_commit(study, study->design->arms->len - 1) ?: study->info.tree.commit;
    return commit && g_regex_match_simple("^[0-9a-f]{40,64}\\z", commit, G_REGEX_RAW, 0) ? commit
                                                                                         : NULL;
}

// What git prints in `folder`, as lines; none if it fails.
static char **ask_git(const char *folder, char **words, char **commits, char **after)
{
    g_auto(GStrv) all = STRV_JOIN(STRV("-C", folder), words, commits, after);
    g_autofree char *out = git_run((const char *const *)all, NULL);
    return g_strsplit(out ?: "", "\n", -1);
}

// Those of `commits` that the repository has, with the commits between them, parents first.
static char **history_in(const char *folder, char **commits, guint *found)
{
    // Without --missing, a partial clone would try to fetch the others.
    g_auto(GStrv) known =
        ask_git(folder, STRV("rev-list", "--no-walk", "--ignore-missing", "--missing=allow-any"),
                commits, NULL);
    *found = g_strv_length(known);
    if (*found < 2)
        return NULL;
    g_auto(GStrv) fork = ask_git(folder, STRV("merge-base", "--octopus"), known, NULL);
    g_autofree char *earlier = fork[0] ? g_strconcat(fork[0], "^@", NULL) : NULL;
    return ask_git(folder, STRV("rev-list", "--date-order", "--reverse"), known,
                   STRV("--not", earlier));
}

void history_place_runs(const GPtrArray *studies)
{
    g_autoptr(GHashTable) set = g_hash_table_new(g_str_hash, g_str_equal);
    const char *began_in = NULL;
    for (guint i = 0; i < studies->len; i++) {
        const Study *study = studies->pdata[i];
        if (commit_of(study)) {
            g_hash_table_add(set, (char *)commit_of(study));
            began_in = study->info.started.directory;
        }
    }
    guint count, here = 0, there = 0;
    g_autofree char **commits = (char **)g_hash_table_get_keys_as_array(set, &count);
    g_auto(GStrv) ours = count > 1 ? history_in(".", commits, &here) : NULL;
    g_auto(GStrv) theirs =
        count > MAX(here, 1) && began_in ? history_in(began_in, commits, &there) : NULL;
    char **history = there > here ? theirs : ours;
    g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; history && history[i]; i++)
        g_hash_table_insert(places, history[i], GUINT_TO_POINTER(i + 1));
    for (guint i = 0; i < studies->len; i++) {
        Study *study = studies->pdata[i];
        study->info.history_place =
            GPOINTER_TO_UINT(g_hash_table_lookup(places, commit_of(study) ?: ""));
    }
}
