// The environments of trials. The size of an environment moves the stack, and that alone shifts
// timings (Mytkowicz et al., "Producing wrong data without doing anything obviously wrong!", 2009),
// so all arms get the same size, and it changes from block to block.
#pragma once

#include "spec/spec.h"

#define SEED_VARIABLE "ABA_SEED"

typedef struct Environments Environments;

// Starts from aba's own environment. `as_root` is the experiment's.
Environments *environments_new(gboolean as_root);
void environments_free(Environments *all);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Environments, environments_free)

// The inherited variables after `assignments`. The result belongs to `all`.
char **environments_add(Environments *all, const GArray *assignments);

// Gives ABA_SEED its value for the trial of that number, until the next call.
void environments_draw_seed(Environments *all, guint64 seed, guint trial);

// One of those, with `marker` and ABA_SEED added, and padded to the size and the number of
// variables of the largest, and then by an amount drawn from `seed` and `block`. Valid until the
// next call.
char **environments_padded(Environments *all, char **envp, const char *marker, guint64 seed,
                           guint block);
