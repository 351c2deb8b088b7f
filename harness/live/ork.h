// All that the harness knows of the worker, aba-ork. To the rest it is a command like any other.
#pragma once

#include "model/study.h"
#include "process/supervisor.h"

// Whether the command is the worker, or a shell's line that starts with it.
gboolean ork_is_worker(char **argv);

// Why a command with that environment (Assignment) cannot take turns, or NULL.
const char *ork_turn_obstacle(char **argv, const GArray *env);

// Likewise for trials that were seen to load a runtime for the NPU, or said that they ran on it.
const char *ork_study_turn_obstacle(const Study *study);

// The command that names the runtime behind `argv`; NULL when that is not the worker.
char **ork_identity_command(char **argv);

// The lock by which the ork authors share a board. aba holds it for a whole session.
typedef struct NpuLock NpuLock;

// NULL on a machine without this NPU. Call it before any trial's environment is made: it sets a
// variable which tells the worker that the lock is held for it.
NpuLock *ork_lock_new(const char *sysfs);
void ork_lock_free(NpuLock *lock);

// Waits up to $ORK_NPU_LOCK_WAIT seconds, unless the lock is held already or was inherited.
gboolean ork_lock_take(NpuLock *lock, GError **error) MUST_CHECK;

// Refuses a command that would wait for that lock.
gboolean ork_check_command(char **argv, GError **error) MUST_CHECK;

// Under sudo a trial runs as the caller, who cannot see that root is using the NPU. Returns the
// command that looks, for root to run first; NULL when `argv` will not use this machine's NPU.
char **ork_guard_command(char **argv);

// Why a trial that ran under the worker's watch cannot count, or NULL.
char *ork_check_trial(const Finished *finished);

// What the worker's watch had to say of a trial of `arm`, such as the NPU's share of the time; or
// NULL.
char *ork_trial_note(const Finished *finished, const char *arm);

// Whether a trial that prints this as `backend=` ran on an imitation of the NPU.
gboolean ork_is_stand_in(const char *backend);

// Appends findings (machine/checkup.h) on the runtime and the NPU, each with what its probe
// printed. Returns the `command` and `env` of an experiment file for a small product that runs here
// and prints call_us.
const char *ork_checkup(const char *soc, json_t *findings);
