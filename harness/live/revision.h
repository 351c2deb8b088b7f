// Whether an arm at a git revision really used that revision, judged by the files that it touched.
// Every table here is of TracedFile, and every tree is the real path of a checkout's top folder.
#pragma once

#include <fts.h>

#include "live/parts.h"

// tree.c. The tree that holds `directory`, or the current folder if that is NULL.
char *revision_tree(const char *directory);

// Gives each file and folder of a tree outside .git, and closes the walk at its end.
FTS *walk_begin(const char *tree);
FTSENT *walk_next(FTS *walk);

// Notes that a build or hook has worked in `directory` from `began_ns` (see record_moment_ns) until
// now. What it wrote outside the tree in that time belongs to the revision too.
void revision_note_work(const char *directory, gint64 began_ns);

// openings.c. Sees which files anybody opens in a tree, in the same folders of the user's own tree,
// and under the folders `elsewhere`, which may be NULL.
typedef struct Openings Openings;
Openings *openings_watch(const char *tree, char **elsewhere);

// Adds those files to `files`, unless it is NULL, and frees it. FALSE if it may have missed some.
gboolean openings_finish(Openings *openings, GHashTable *files);

// Why a variant's sighting shows that it did not run its own revision, with the mend; or NULL.
// `opened_known` says that no file of its tree was opened unseen.
char *revision_find_misuse(const Variants *variants, Variant *variant, gboolean opened_known);

// Compares each arm and baseline of which `variant` is the later to be seen. The study learns which
// other arms are void. Returns why this one is, or NULL.
char *revision_compare(const Live *live, Study *study, const Variant *variant);

// Refuses the arm, and returns TRUE, if a process has failed in it and not in its baseline.
gboolean revision_refuse_lone_failure(const Spec *spec, Study *study, const Variant *arm);

// A first trial may leave a cache that sends later ones to other files. So arms that were alike in
// it are identical only if they still are once a second trace has been added to the variant's
// sighting. `whole` says that this trial succeeded, and that all of it was seen.
gboolean revision_needs_second_trace(const Variants *variants, const Variant *variant);
void revision_compare_again(const Variants *variants, Study *study, const Variant *variant,
                            gboolean whole);

// stand_ins.c. Why a sighting shows that an outside file took the place of one that differs in the
// tree `other`; or NULL. `outside` has the paths that the trial read and that are not its own. The
// other two functions go round the first build in a worktree.
char *stand_ins_check(const Sighting *seen, const char *other, const GPtrArray *outside);
Openings *stand_ins_watch_build(const Launch *launch);
void stand_ins_keep_build(const char *directory, Openings *openings);

// shared_products.c. Why a variant's sighting shows that it used what another revision's trial
// made; or NULL. If it has replaced a program that another arm made, that arm must make it again in
// its next trial. The other two functions go round every trial, and `after` says why it did not.
char *shared_products_check(const Variants *variants, const Variant *variant);
void shared_products_before(Sighting *seen);
char *shared_products_after(Sighting *seen);

// left_out.c. Why a variant's sighting shows that it lacked a file of the working tree; or NULL.
char *left_out_check(const Variant *variant);

// With `as_code`, programs are compared by what would be loaded.
gboolean revision_files_match(const char *one, const char *other, gboolean as_code);

// Whether all that a trial read, listed or looked up in `tree` is the same in `other`.
gboolean revision_looks_alike(GHashTable *files, const char *tree, const char *other);

// How a file was used, unless it was made before anything read it.
static inline FileUse input_uses(GHashTable *files, const char *path)
{
    FileUse uses = traced_uses(files, path);
    return uses & USE_OUTPUT ? 0 : uses;
}

static inline gboolean same_command(const Variant *one, const Variant *other)
{
    return g_strv_equal((const char **)one->recipe->argv, (const char **)other->recipe->argv) &&
           g_strv_equal((const char **)one->envp, (const char **)other->envp);
}

static inline gboolean has_hooks(const Recipe *recipe)
{
    return recipe->hooks->len || recipe->prepare || recipe->conclude;
}
