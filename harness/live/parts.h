// The parts of a live trial, for this folder and for modes that launch trials in their own way.
#pragma once

#include "live/live.h"
#include "model/builtin_metrics.h"

// A trial from its first hook to its last.
struct LiveTrial {
    Trial trial;
    Variant *variant;
    guint number; // from which its ABA_SEED is drawn
    gboolean traced;
    gboolean concludes; // it has a `conclude` hook, and got far enough to need it
    Keeper *keeper;     // holds what `prepare` left running; or NULL
};

// Does all that comes before a trial's process. The outcome gets a status if it cannot be launched.
gboolean live_begin(Live *live, const Trial *trial, LiveTrial *begun, Outcome *outcome,
                    GError **error) MUST_CHECK;

// How to launch that process. Its environment is valid until the next launch is made.
Launch live_trial_launch(const Live *live, const LiveTrial *begun);

// The hooks (Keeper) that may have left a server for it. The first is the file's setup, or NULL.
static inline GPtrArray *live_keepers(const Live *live, const LiveTrial *begun)
{
    GPtrArray *keepers = g_ptr_array_new();
    g_ptr_array_add(keepers, live->setup_keeper);
    g_ptr_array_extend(keepers, begun->variant->keepers, NULL, NULL);
    if (begun->keeper)
        g_ptr_array_add(keepers, begun->keeper);
    return keepers;
}

// These two tell the attendants that a process is about to be launched, or waited for.
gboolean live_launching(Live *live, const LiveTrial *begun, Launch *launch,
                        GError **error) MUST_CHECK;
void live_waiting(Live *live);

// Does all that comes after it.
gboolean live_conclude(Live *live, const LiveTrial *begun, Outcome *outcome,
                       GError **error) MUST_CHECK;

// Reads a trial's metrics, and holds them to its conditions.
void outcome_fill(Live *live, const LiveTrial *begun, const Launch *launch,
                  const Finished *finished, Measurement *measured, Outcome *outcome);

// Gives an outcome that has a status its detail. `what` is the process that failed: "a trial".
void outcome_fail(const Live *live, const Variant *variant, const char *what, const Launch *launch,
                  const Finished *finished, Outcome *outcome);

// Sets the status "KIND: REASON", unless there is a status already, or no reason.
void outcome_set_status(Outcome *outcome, const char *kind, char *stolen_reason);

// Each of these three says what went wrong in a trial that exited well, or is NULL. They look at
// what it left running and at its servers; at how its processes (TracedEnd) ended; and at how that
// differs from the same command at another revision.
char *failure_outside(const Live *live, const Finished *finished, GPtrArray *keepers);
char *failure_inside(const Spec *spec, const GArray *ends);
char *failure_beside(const Spec *spec, const Sighting *arm, const Sighting *baseline);

// What the shell of any trial, traced or not, has said on stderr of such a failure; or NULL.
char *failure_told(const Spec *spec, const GString *err);

// Which of a later trial's processes failed, although it did most of the first one's work; or NULL.
char *failure_since(const Spec *spec, const Sighting *first, const GArray *ends);

// Whether any stored trial of the variant's arm has failed.
gboolean failure_is_recorded(const Study *study, const Variant *variant);

// Whether a part of a variant's later trials could have failed unseen, so that it needs a closing
// trial. The other two refuse its arm for what that shows: alone, and once all have had theirs.
gboolean closing_is_needed(const Spec *spec, const Study *study, const Variant *variant);
void closing_judge(const Spec *spec, Study *study, Variant *variant, const Finished *finished);
void closing_compare(const Spec *spec, Study *study, const Variant *variant);

// Why the kernel's account of a traced trial lacks part of a metric that is judged; or NULL.
char *failure_of_accounts(const Spec *spec, const Recipe *recipe, const Trace *trace);

// The built-in metrics of a live trial, with the performance counters among them.

#define PERF_PERMISSION_ADVICE                                                                     \
    "  Run aba under sudo, or allow it with: sudo sysctl kernel.perf_event_paranoid=1\n"           \
    "  A container needs --cap-add PERFMON as well."

// Has the supervisor count what the experiment asks for. A counter that this machine lacks, or
// does not let us read, is an error that names the fix. The study may get a note.
gboolean measurement_begin(Supervisor *supervisor, const Machine *machine, const Spec *spec,
                           Study *study, GError **error) MUST_CHECK;

// Without a load's figures, which are NaN.
Measurement measurement_of(const Finished *finished);

// Where a live trial's input and output go. Reading a large output through a pipe can take longer
// than making it, so stdout gets one only when something is going to read it.

// Refuses an input that each trial could not read from its start.
gboolean redirection_check(const Variants *variants, GError **error) MUST_CHECK;

// Whether it is known from the start that stdout must be read. `metrics` are the study's.
gboolean redirection_reads_stdout(const Spec *spec, const Variants *variants,
                                  const GPtrArray *metrics);

void redirection_apply(const Live *live, const LiveTrial *begun, Launch *launch);

// Before the run first empties the file of `output`, keeps a copy unless a trial wrote it.
gboolean redirection_keep_users_file(Live *live, const Launch *launch, GError **error) MUST_CHECK;

// Call it after each process. Once one was seen to read the file of `output`, it returns a status.
char *redirection_end(Live *live, const Launch *launch, const Finished *finished);
