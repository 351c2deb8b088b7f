// Live runs, from a checked experiment to a run folder. A session holds the machine from its first
// run until it is freed, so that no other aba comes between its runs. Each run puts back what it
// changed before the next begins.
#pragma once

#include "build/git.h"
#include "engine/resume.h"
#include "live/variant.h"
#include "process/supervisor.h"
#include "schedule/policy.h"
#include "spec/commands.h"

typedef struct {
    const char *sysfs; // or NULL
    gboolean no_wait;  // fail when another aba has the machine
    gboolean quiet;    // no progress
} SessionOptions;

typedef struct MachineSession MachineSession;

// The options are copied. The machine is not taken until something needs it.
MachineSession *session_open(const SessionOptions *options);
void session_free(MachineSession *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MachineSession, session_free)

const SessionOptions *session_options(const MachineSession *session);

// Takes the machine, unless the session has it, and starts a supervisor that `label` names to those
// who wait. The caller frees it before the session's next run.
Supervisor *session_supervise(MachineSession *session, const char *label,
                              GError **error) MUST_CHECK;

// All of it is borrowed.
typedef struct {
    const Spec *spec;
    const char *folder;      // NULL for a new one under aba-runs/
    gboolean resume;         // go on with the run in `folder`
    Extension extension;     // of that run
    guint64 seed;            // a resumed run keeps its own
    gboolean retry_suspects; // on resume: run arms again that were suspected of wedging the machine
    gboolean accept_changes; // on resume: go on although a file that the trials use has changed
    gboolean profile;        // see profile/profile.h
    OptionalNumber profile_s;
    Policy *policy; // NULL for the method's own blocks
    // On the monotonic clock, or 0. No block starts after it, unless the policy must finish.
    gint64 deadline_us;
    const Invocation *started; // to resume from, or NULL
    const char *workflow;      // these two go into a new run's RunInfo
    json_t *workflow_state;
    Worktrees *worktrees; // that outlast the run, and are built only once; or NULL
    const char *title;    // or NULL
    // For reports, of an experiment that has no file: what its spec was made from.
    char **commands, **command_flags;
    const char *reference;
    const Overrides *overrides;
} RunRequest;

// Checks the programs, takes the machine, runs the hooks and the trials, and puts all back. It
// judges nothing. `study` is set whenever there is a folder, after an error too; its `source` is
// that folder.
gboolean session_run(MachineSession *session, const RunRequest *request, Study **study,
                     GError **error) MUST_CHECK;

// Refuses to send the trials' output to a file that is known to be something else.
gboolean output_file_check(const RunRequest *request, const Variants *variants,
                           GError **error) MUST_CHECK;

// Gives a new run's information its title, commands and commits, which tell it from the next run.
void provenance_record(RunInfo *info, const RunRequest *request);

// Adds to an error from session_run how to go on with `study`, unless there is none or the error
// says so already. With a study, the error becomes an ERROR_RUN.
void session_offer_resume(const Study *study, GError **error);
