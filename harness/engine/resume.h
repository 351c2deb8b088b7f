// Picking up a run that stopped. These change the study alone; its folder catches up afterwards.
#pragma once

#include "folder/folder.h"
#include "live/progress.h"
#include "spec/spec.h"

// An input error unless the experiment and the machine are those that the study began with.
gboolean resume_check(const Study *study, const Spec *spec, const MachineInfo *machine,
                      GError **error) MUST_CHECK;

// Refuses a resume when a file that the trials used has changed, or notes the change if the user
// has `accepted` that. `envp` is that of a trial.
gboolean resume_check_files(Study *study, gboolean accepted, char **envp,
                            GError **error) MUST_CHECK;

// Records what the stop did: the death of the trial in flight, and a broken block set aside.
void resume_record_stop(Study *study, InFlight last, Policy *policy);

// Voids an arm that has been in flight at two deaths, or with `retry` gives it another chance.
void resume_judge_suspects(Study *study, gboolean retry, Progress *progress);

// Giving a run that ended undecided more trials. The looks that it planned keep their share of the
// error budget, and later ones draw on a reserve, so the run's promise holds however often it is
// extended.

typedef struct {
    OptionalNumber time_s;     // from now on
    OptionalNumber max_trials; // in all
    OptionalNumber precision;
} Extension;

static inline gboolean extension_is_asked(const Extension *extension)
{
    return extension->time_s.given || extension->max_trials.given || extension->precision.given;
}

// Raises the limits in the study's design, which is what its folder stores. Call it before a policy
// has seen the study.
gboolean extension_apply(const Extension *extension, Study *study, GError **error) MUST_CHECK;

// Stores a note of it with the run.
void extension_note(const Extension *extension, Study *study);
