// A variant is one case and arm, ready to launch: its recipe, environment, CPUs and programs. All
// of it is worked out once, so that none of that work is done between trials.
#pragma once

#include "live/environment.h"
#include "machine/machine.h"

// What a variant's observed trial was seen to do.
typedef struct {
    GHashTable *files;  // TracedFile; NULL before its first trial
    GArray *ends;       // TracedEnd
    GArray *lives;      // TracedLife; NULL unless it was traced
    char *tree;         // its worktree, or NULL
    char *server;       // the address of one that it reached, and no level started; or NULL
    gint64 began_ns;    // see record_moment_ns
    char *lost_product; // a program that it ran, and that another revision has replaced; or NULL
    gint64 lost_product_ns;  // that file's date as its next trial begins
    gboolean traced;         // it has had its traced trial
    gboolean whole;          // and all of that was seen
    gboolean was_quiet;      // it wrote nothing to stderr
    gboolean spoke_later;    // although it was quiet, a later trial was not
    gboolean idle;           // it used nothing of its worktree
    gboolean alike_at_first; // its first trace was like its baseline's, and a second is due
    gboolean identical;      // to its baseline, in both
} Sighting;

typedef struct Variant Variant;
struct Variant {
    guint case_index, arm;
    const char *name;  // of its arm
    Variant *baseline; // in the same case; a baseline is its own
    Recipe *recipe;
    char **envp;
    const char *directory; // a worktree, or NULL
    GPtrArray *left_out;   // char *: see git_left_out; NULL but for the working tree
    char *program, *prepare_program, *conclude_program, *load_program;
    char **guard; // see ork_guard_command; or NULL
    cpu_set_t cpus, load_cpus;
    int home_cpu;
    const char *pins_key; // equal pointers for equal pins

    // The rest is learnt from its trials.
    Sighting seen;
    GPtrArray *keepers; // Keeper, borrowed: of the level setups in place for its trial
    guint solo_block;   // one more than the block in which `solo_rate` was measured
    double solo_rate;
    char **inert;  // the settings that its last trial said it ignores; NULL before its first
    char **marks;  // what that trial printed for each of the file's `differ`; "" for nothing
    char **agreed; // in arm 0: what the trials of its case must print for each of `agree`
    const Variant *agreed_by; // the one that printed it first
    gboolean failure_noted;   // in case 0: an exit status of this arm has been ignored
    gboolean examined;        // see Live.examine
    gboolean serial;          // its last trial that ran alone did all its work in one thread
};

typedef struct {
    guint count, arms;
    Variant *items; // by case, then arm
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
