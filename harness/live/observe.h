// Checks that trials do what was meant. One untimed trial of each variant is traced, and its record
// (see record.h) is kept with the run. Every trial is checked for leftovers and dead servers.
#pragma once

#include "live/parts.h"

// It attends `live`'s trials from now on, and borrows everything.
Observation *observation_new(Live *live, Study *study);
void observation_free(Observation *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Observation, observation_free)

// Call it before a trial's first hook. Returns whether that trial is to be traced.
gboolean observation_begin_trial(Observation *self, const Trial *trial, Variant *variant);

// Whether the trial that has just ended with `status` was traced, and should be run again without.
gboolean observation_wants_untraced(const Observation *self, const char *status);

// An error once a resumed run has been seen to use another program or library than it did.
gboolean observation_check_resume(const Observation *self, GError **error) MUST_CHECK;

// Whether a variant has had trials but no warm-up, and the answer depends on what it runs.
gboolean observation_is_owed(const Observation *self, const Variant *variant);

// Completes the record, and notes the files that changed during the run.
void observation_finish(Observation *self, gboolean run_is_done);
