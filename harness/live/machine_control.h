// Holds the machine steady through a run: pinned, cool enough, and watched between blocks.
#pragma once

#include "live/progress.h"
#include "live/variant.h"
#include "process/supervisor.h"

typedef struct {
    const Spec *spec;
    Machine *machine;
    Supervisor *supervisor;
    Progress *progress;
    const char *pins_key; // what is pinned now; NULL when it must be pinned again
    guint disturbed;      // blocks in a row
} MachineControl;

// Tries every variant's pins, leaves the first variant's in force, and gives the study its
// settings. What cannot be pinned is an input error under `strict`, or when it is what the arms
// differ in.
gboolean machine_control_begin(MachineControl *control, const Variants *variants, Study *study,
                               GError **error) MUST_CHECK;

gboolean machine_control_before_trial(MachineControl *control, const Variant *variant,
                                      GError **error) MUST_CHECK;

// The two functions of the loop's MachineWatch, whose data is the MachineControl.
gboolean machine_control_before_block(void *data, GError **error) MUST_CHECK;
json_t *machine_control_after_block(void *data, char **disturbance);
