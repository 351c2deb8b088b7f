// Whether an arm at a git revision really used that revision, judged by the files that it touched.
// Every table here is of TracedFile, and every tree is the real path of a checkout's top folder.
#pragma once

#include "process/trace.h"

// The tree that holds `directory`, or the current folder if that is NULL.
char *revision_tree(const char *directory);

// Notes that a build or hook has worked in `directory` from `began_ns` (see record_moment_ns) until
// now. What it wrote outside the tree in that time belongs to the revision too.
void revision_note_work(const char *directory, gint64 began_ns);

// Sees which files anybody opens in a tree, or in the same folders of the user's own tree. It works
// where tracing cannot follow, as under sudo or in a container.
typedef struct Openings Openings;
Openings *openings_watch(const char *tree);

// Adds those files to `files`, unless it is NULL, and frees it. FALSE if it may have missed some.
gboolean openings_finish(Openings *openings, GHashTable *files);

// Which outside file a trial used in place of `tree`'s own, and the mend; or NULL. `other` is the
// tree that it is compared with, or NULL. If it used nothing of `tree` at all, `unused` gets such a
// reason too, but only if `files` are the `whole` of what it used.
char *revision_find_misuse(GHashTable *files, gboolean whole, const char *tree, const char *other,
                           char **unused);

// Whether all that a trial read, listed or looked up in `tree` is the same in `other`.
gboolean revision_looks_alike(GHashTable *files, const char *tree, const char *other);
