// One version of the statistics. A stored run names its method and is always judged by it, so a
// released method never changes. A better one gets a folder beside v1/ and a row in method.c.
#pragma once

#include "method/answer.h"
#include "method/schedule.h"

enum { MOST_LOOKS = 128 };

// When a run may look at its results, and what part of the error budget each look gets. Method 1's
// parts sum to one. Later methods set each look's level in another way, and give every part as 1.
typedef struct {
    guint count;              // 0 leaves the whole budget to one look at the end
    guint blocks[MOST_LOOKS]; // rising, from the design's least to its most
    double parts[MOST_LOOKS];
} LookPlan;

static inline void looks_add(LookPlan *plan, guint blocks, double part)
{
    plan->blocks[plan->count] = blocks;
    plan->parts[plan->count++] = part;
}

// The part for the look after exactly `blocks`; 0 when none is planned there.
double looks_part(const LookPlan *plan, guint blocks);

// The part for a last look after `blocks`: all that earlier looks have not spent.
double looks_left(const LookPlan *plan, guint blocks);

// What a method needs to know to set the levels of one question at one look.
typedef struct {
    const Design *design;
    guint blocks;   // at this look
    double part;    // the look's, in the plan
    double sharers; // the questions among which this one's budget is divided
    double asked;   // all questions, with those that only claims ask
} Budget;

typedef struct {
    // Appends the block's trials to `slots` (Slot). NULL for a method that runs no more trials.
    void (*schedule)(const BlockPlace *place, GArray *slots);
    double (*baseline_trials)(const Design *design); // in an average block, spacers too
    LookPlan (*looks)(const Design *design);
    Alphas (*alphas)(Budget budget);
    Refine *refine;
    // The A-B-A check. It sees an answer that has its verdict, and may void it or hold it back.
    void (*check)(Answer *answer);
    // Allows for an arm that is slow now and then: it may stretch the answer's intervals, and ask
    // for trials of the arm alone. NULL for a method that only waits for `blocks_for_same`.
    void (*screen)(Answer *answer);
    // Whether an answer needs no more trials, given that no check and no claim is waiting for any.
    gboolean (*settles)(const Answer *answer);
    guint blocks_for_same; // with fewer, an arm that is slow now and then may have gone unseen
} Method;

// The design's method, whose version the readers have checked. Data that aba did not schedule has
// one of its own, with a single look: only `looks`, `alphas` and `blocks_for_same` are set.
const Method *method_for(const Design *design);
