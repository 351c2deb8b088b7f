// The git repository of the current folder.
#pragma once

#include "base/error.h"
#include "base/json.h"
#include "model/run_info.h"

// Runs git as the user who started aba, and returns what it printed without the last newline.
char *git_run(const char *const *arguments, GError **error);
#define GIT_WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

// Git quotes an unusual name as C would, and reads it back in the same form.
char *git_unquote(const char *name);

// The revision that stands for the user's files as they are.
#define WORKING_TREE "."

// The hash of the commit that a revision names. One that does not exist is an input error. For
// WORKING_TREE it makes a commit that no branch points to, as `git stash create` does.
char *git_resolve(const char *revision, GError **error) MUST_CHECK;

// The new files that such a commit lacks although git does not ignore them, as named from the
// current folder; or NULL.
GPtrArray *git_left_out(void);

// All zero outside a repository, and where there is no git.
TreeInfo git_describe_tree(void);

// Revisions of the repository that aba was started in, checked out beside the user's own tree.

typedef struct Worktrees Worktrees;

// `commits` maps revisions to commits. What it holds already is kept, so that a resumed run builds
// the same code though a branch has moved; the rest is added to it.
Worktrees *worktrees_new(json_t *commits);

// Removes the worktrees, and their entries in the repository.
void worktrees_free(Worktrees *all);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Worktrees, worktrees_free)

// A revision that does not exist is an input error.
gboolean worktrees_resolve(Worktrees *all, const char *revision, GError **error) MUST_CHECK;

// The folder that answers to the current one in a worktree of a revision. There is one
// worktree for each revision and `build`; `fresh` says whether this call made it.
const char *worktrees_get(Worktrees *all, const char *revision, const char *build, gboolean *fresh,
                          GError **error) MUST_CHECK;

// Whether the revision has a worktree, for any build; and their removal.
gboolean worktrees_has(const Worktrees *all, const char *revision);
void worktrees_drop(Worktrees *all, const char *revision);
