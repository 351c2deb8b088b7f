// What to run next. A policy is pure: its answer depends on its seed and on the study alone, with
// randomness keyed by block, so a resumed run goes on with the same schedule. It may keep a cache.
#pragma once

#include "method/schedule.h"

// The loop numbers blocks and adds warm-ups; the policy gives the rest.
typedef struct {
    guint number; // 0 for a warm-up
    guint case_index;
    GArray *slots;         // Slot, spacers first; empty when handed to the policy
    gboolean simultaneous; // its processes are alive together, so their order means nothing
    // If set, each process gives a row to several cases: those that are true here, by case and arm.
    const guint8 *wanted;
    const Event *event; // if set, record this event and run no trial
} Block;

// The trial in that slot of the block, before it has run.
static inline Trial block_trial(const Block *block, guint index)
{
    const Slot *slot = &g_array_index(block->slots, Slot, index);
    return (Trial){.block = block->number,
                   .case_index = block->case_index,
                   .arm = slot->arm,
                   .kind = slot->kind,
                   .took_turns = block->simultaneous != FALSE};
}

typedef struct Policy Policy;
struct Policy {
    // Fills in the next block, or returns FALSE when the run is over. The study may end in a block
    // that was cut short or set aside: that one counts for nothing, and is asked for again.
    // What the block points to is borrowed until the next call.
    gboolean (*next)(Policy *self, const Study *study, Block *block);
    // About how many more trials there will be if nothing stops early, as of the last `next`.
    guint64 (*trials_left)(Policy *self, const Study *study);
    // For a resume: whether the study's last block, which begins at trial `first` and whose trials
    // are all ok, has every trial that was asked for.
    gboolean (*ends_whole)(Policy *self, const Study *study, guint first);
    void (*free)(Policy *self);
    // Whether a failed trial is only data to this policy. If not, it ends the run.
    gboolean survives_failure;
    gboolean serves_many_cases; // its blocks have `wanted`
    gboolean must_finish;       // it checks its result last, so a run that is cut short has none
};

// Without `may_look` a policy reads no values, and asks for the blocks of a run that never stops
// early.
typedef Policy *(*PolicyMaker)(guint64 seed, gboolean may_look);

static inline void policy_free(Policy *policy)
{
    policy->free(policy);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Policy, policy_free)
