// Follows a live study: writes what it gains to the folder, and tells the user how it is going.
#pragma once

#include "engine/loop.h"
#include "folder/folder.h"
#include "live/progress.h"
#include "spec/spec.h"

typedef struct {
    Observer observer; // first, so that the loop's pointer to it is a pointer to this
    const Study *study;
    Folder *folder;
    Policy *policy;
    const Spec *unsettled; // its claims await the units of the first trial that succeeds; or NULL
    Progress progress;
    guint events_seen;
    gsize learned_saved; // how much of what the trials told of themselves is in run.json
    gboolean careful;    // sync before every trial: this machine has died under the run before
    guint8 *arm_has_run; // by arm
    gint64 started_us;   // of the trial before
} Recorder;

// Borrows its arguments. The folder is set once there is one, and then belongs to the recorder.
Recorder *recorder_new(const Study *study, Policy *policy, gboolean quiet);
void recorder_free(Recorder *recorder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recorder, recorder_free)

gboolean recorder_catch_up(Recorder *recorder, GError **error) MUST_CHECK;
