// Builds whose code lands at addresses drawn from ABA_SEED, whatever the build system: the compiler
// is pointed at the linker in harness/relink. A build is made to link again by making its programs
// look old. They stay so, and any later build then makes plain ones, even if aba was killed.
#pragma once

#include "live/variant.h"
#include "process/supervisor.h"

// One build, over a run.
typedef struct Relinker Relinker;
Relinker *relinker_new(Supervisor *supervisor, const char *what, Study *study);
void relinker_free(Relinker *self);

// Builds plainly. After relinker_move, that leaves the tree as if aba had never been there.
gboolean relinker_build(Relinker *self, Launch launch, GError **error) MUST_CHECK;
gboolean relinker_has_moved(const Relinker *self);

// Builds so that the code in a variant's `record` (see live/record.h) moves. It is an error if none
// of it does, and the study gets a note if some does not.
gboolean relinker_move(Relinker *self, Launch launch, json_t *record, GError **error) MUST_CHECK;
