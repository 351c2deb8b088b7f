// A truth planted in noise, and what a method must then say.
#pragma once

#include "replay.h"

// What is counted, as a share of the replays.
typedef enum {
    COUNT_DIFFERS,   // any better or worse
    COUNT_FOUND,     // the right one of the two, in every comparison
    COUNT_SAME,      // in every comparison
    COUNT_NOT_WORSE, // same or better
    COUNT_BETTER,
    COUNT_VOID,   // any
    COUNT_HOLDS,  // every claim
    COUNT_BROKEN, // any claim
    COUNT_MISSED, // any interval without the true change
    COUNT_WIDTH,  // not a share: the interval's width, as a percentage of the paired t interval's
    COUNTS,
} Count;

typedef enum {
    QUIRK_NONE,
    QUIRK_RARE,      // the last arm is `slow` times slower in one trial of `one_in`
    QUIRK_REGULAR,   // the same, in exactly every so many of its trials
    QUIRK_TIRES,     // the same, in all of its trials after so many
    QUIRK_CARRY,     // it slows the next trial by 20%
    QUIRK_STALLS,    // one trial in 50, of any arm, takes 60% longer
    QUIRK_NOISY_ARM, // the noise falls on it alone
    QUIRK_TICKS,     // values are rounded to a tick of about a tenth of them
    QUIRK_COARSE,    // of about a half
    QUIRK_AROUND_0,  // one is taken off each value
    QUIRK_COLD,      // the first trial after other work is 30% slower
} Quirk;

typedef struct {
    const char *title, *noise;
    Count count;
    double least, most; // the target for that count, in percent; `most` is 0 when there is none
    double most_trials; // on average; 0 when there is no target
    double change;      // planted in every arm but the baselines
    Quirk quirk;
    double slow;           // 0 for 3
    guint one_in;          // 0 for 10
    const char *arm_noise; // a series of the other arms' own, scaled to the baseline's median
    double trial_s;        // 0 for a second
    guint stop_blocks;     // the run is cut off after these, whatever it shows
    gboolean sliced;       // a block's trials share one value of the noise, and 1% is their own
    gboolean lone;         // there is one arm, and the noise is scaled to a median of 1
    guint arms, cases, metrics, controls, max_blocks, suite; // 0 for the default
    gboolean factorial, compare; // two factors, the first of two levels; compared within the second
    gboolean higher_is_better;
    guint extensions; // how often an undecided run is extended, each time to twice its length
    // It must be as good as method 2, in at most this share of its trials; 0 for no such target.
    double beside_method_2;
    gboolean falls_short; // it is known to miss its target, which shows but does not fail the run
    const char *claim;
} Situation;

extern const Situation situations[]; // up to one with no title

Design *situation_design(const Situation *situation, guint method);

// One comparison gets 240 trials at most, or 600 if they are cheap.
guint situation_most_trials(const Situation *situation, const Design *design);

// A replay with the situation's truth planted in it. It must not be moved once it is set up.
typedef struct {
    Replay replay;
    const Situation *situation;
    const Design *design;
    guint64 seed;
    double tick_phase, block_noise;
    const GArray *arm_noise; // or NULL
    guint arm_trials, phase; // the last arm's trials so far, and where its regular slow ones fall
    Trial latest, previous;
} Stage;

void stage_init(Stage *stage, const Situation *situation, const Design *design, const GArray *noise,
                guint64 seed);
