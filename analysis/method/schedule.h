// What a method is told when it lays out a block.
#pragma once

#include "base/rng.h"
#include "model/study.h"

typedef struct {
    guint arm;
    TrialKind kind;
} Slot;

typedef enum { AFTER_NOTHING, AFTER_OTHER_WORK, AFTER_OWN_BLOCK } Predecessor;

typedef struct {
    const Design *design;
    guint64 seed;
    guint case_index, baseline;
    guint round;       // the blocks that this baseline has had in this case
    const guint *arms; // the others that are compared with it, stopped or not
    guint arm_count;
    const guint8 *wanted;  // by arm: whether it runs in this block
    Predecessor after;     // what the latest counted block was
    gboolean screens;      // the block is one trial of `baseline` alone, which is then any arm
    gboolean may_share;    // this baseline closed the block before, and nothing has come between
    gboolean simultaneous; // its trials run at the same time, so their order means nothing
} BlockPlace;

// Stored runs are resumed with these streams, so they must not change. A method numbers its own.
enum { STREAM_LANES = 1, FIRST_METHOD_STREAM };

static inline Rng schedule_stream(const BlockPlace *place, guint stream, guint round)
{
    return rng_keyed(place->seed, (guint64)place->case_index << 32 | place->baseline,
                     (guint64)stream << 32 | round);
}

static inline void slots_add(GArray *slots, guint arm, TrialKind kind)
{
    g_array_append_vals(slots, &(Slot){arm, kind}, 1);
}
