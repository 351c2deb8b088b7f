// A variant is one case and arm, ready to launch: its recipe, environment, CPUs and programs. All
// of it is worked out once, so that none of that work is done between trials.
#pragma once

#include "live/environment.h"
#include "machine/machine.h"

typedef struct {
    Recipe *recipe;
    char **envp;
    const char *directory; // a worktree, or NULL
    char *program, *prepare_program, *conclude_program, *load_program;
    cpu_set_t cpus, load_cpus;
    int home_cpu;
    const char *pins_key; // equal pointers for equal pins
    guint solo_block;     // one more than the block in which `solo_rate` was measured
    double solo_rate;
    char **inert; // the settings that its last trial said it ignores; NULL before its first
    gboolean failure_noted; // in the first case's: an exit status of this arm has been ignored
    gboolean examined;      // see Live.examine
    char **marks;       // what that trial printed for each of the file's `differ`; "" for nothing
    gboolean noted;     // see ork_trial_note
    char **agreed;      // in arm 0: what the trials of its case must print for each of `agree`
    guint agreed_by;    // the arm that printed it first
    char **guard;       // see ork_guard_command; or NULL
    gboolean serial;    // its last trial that ran alone did all its work in one thread
    GPtrArray *keepers; // Keeper, borrowed: of the level setups in place for its trial; or NULL
} Variant;

typedef struct {
    guint count, arms;
    Variant *items;   // by case, then arm
    guint *baselines; // by arm
    Environments *environments;
    char **hook_envp;
} Variants;

// CPUs or devices that this machine lacks are input errors.
Variants *variants_new(const Spec *spec, const Machine *machine, GError **error) MUST_CHECK;
void variants_free(Variants *variants);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Variants, variants_free)

// Finds the programs not yet found. Until `built`, it passes over variants that have something
// to build or set up.
gboolean variants_find_programs(Variants *variants, gboolean built, GError **error) MUST_CHECK;

static inline Variant *variants_get(const Variants *variants, guint case_index, guint arm)
{
    return &variants->items[(gsize)case_index * variants->arms + arm];
}
