// The executor that runs real processes, one after another.
#pragma once

#include "live/progress.h"
#include "live/variant.h"
#include "process/keeper.h"
#include "schedule/executor.h"

// Holds the machine steady through a run: pinned, cool enough, and watched between blocks.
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

typedef struct LiveTrial LiveTrial;     // see parts.h
typedef struct Observation Observation; // see observe.h

// Attends the process of every trial, to talk with it or to measure it. Several processes may be
// launched before any is finished. Any of the functions may be NULL.
typedef struct Attendant Attendant;
struct Attendant {
    // It may change the launch. What it puts there must last until `finished`.
    gboolean (*launching)(Attendant *self, const LiveTrial *trial, Launch *launch, GError **error);
    void (*waiting)(Attendant *self); // aba is about to wait for all that were launched
    // It may change the measurement. Returns a status for a process that exited well, or NULL.
    char *(*finished)(Attendant *self, const LiveTrial *trial, const Finished *finished,
                      Measurement *measured);
    Attendant *next; // in Live.attendants
};

// Tracing may disturb a trial, so one may be run up to three times.
typedef enum {
    ATTEMPT_FIRST,        // traced if it is its variant's first warm-up
    ATTEMPT_SECOND_TRACE, // where two revisions have seemed to be the same program
    ATTEMPT_CLOSING,      // traced, after the last trial
    ATTEMPT_TIMING,       // untraced, for a mode that uses the times of warm-ups
    ATTEMPT_UNTRACED,     // after the traced one has failed; its record replaces that one's
    ATTEMPT_CONFIRMING,   // traced, only to see whether it fails again
} Attempt;

typedef struct {
    Executor executor; // first, so that the loop's pointer to it is a pointer to this
    MachineControl control;
    Variants *variants;
    // Puts a variant's build and setups in place. It sets `status` if its trial cannot be run.
    struct {
        gboolean (*ready)(void *data, const Variant *variant, char **status, GError **error);
        void *data;
        gboolean alternate; // some arms undo each other's, so those cannot be alive together
    } prerequisites;
    // Sees each variant's first process, and returns a note for the run or NULL. It may be NULL.
    char *(*examine)(const Spec *spec, char **argv, const Finished *finished);
    Observation *observation;
    Keeper *setup_keeper;      // holds what the file's own setup hook left running; or NULL
    Attendant *attendants;     // a list, or NULL
    GPtrArray *metrics;        // of one process; they may learn their units from the trials
    gboolean times_warmups;    // their times are used, so a traced one is run again untraced
    gboolean awaits_results;   // a process must hand a mode its results, and runs only in a block
    gboolean passes_output;    // no metrics are read from stdout, which goes to Outcome.printed
    gboolean reads_stdout;     // of timed trials too
    gboolean reads_own_output; // a trial was seen to read the file that stdout is to go to
    gboolean has_output_file;  // it has been found safe to empty that file
    gboolean has_ork_note;     // see ork_trial_note
    Attempt attempt;           // of the trial in hand
    guint64 seed;
    guint trials_begun;
    gint64 origin_us; // when the run would have begun, had it never stopped
    guint failures_noted;
} Live;

// Borrows everything.
Live live_new(MachineControl control, Variants *variants, const Study *study);

// Starts the clock for start_s where the study's trials left it.
void live_start_clock(Live *live, const Study *study);

// After the last trial, gives the variants that need one an untimed trial to be observed in. It is
// no row of the study, and an arm that fails it is refused.
gboolean live_observe_rest(Live *live, Study *study, GError **error) MUST_CHECK;

// How the experiment's processes are launched, with no program yet. With a variant, in its folder
// and environment, and on any CPU; without, as for the setup and cleanup hooks.
Launch live_launch(const Live *live, const Variant *variant, char **argv, guint block);
