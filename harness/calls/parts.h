// The conversation with a program's timed loop, and the choice of how long it lasts.
#pragma once

#include "base/error.h"
#include "base/rng.h"
#include "model/builtin_metrics.h"

typedef struct {
    double calls;
    double wall_s;
    double held_s; // for which it was ready to run but had no CPU; NaN if it waited for something
} TurnTime;

// How long a thorough tryout lasts, and every process of a loop whose cost rose in it.
#define LONG_LOOP_S 0.2

// One timed loop of one process.
typedef struct {
    char *name;
    double empty_s;    // what a call would cost with nothing in the loop
    GArray *turns;     // TurnTime; those that only warmed it up are left out
    guint first_turns; // in a tryout, those that a brief one would have had
} LoopRecord;

// aba's end of one process.
typedef struct {
    int socket;
    const char *wanted; // the loop to time, or NULL to try out each one
    guint64 calls;      // in each turn of that loop
    double tryout_s;    // the least time for which each loop is tried out
    GPtrArray *loops;   // LoopRecord: all that it has entered, in order
    gboolean inside;    // it is in the last of those
    char *fault;        // how it broke the protocol, or NULL
    TimedSpan span;
} Looper;

// Takes the socket.
Looper *looper_new(int socket, const char *wanted, guint64 calls, double tryout_s);
void looper_free(Looper *looper);
const LoopRecord *looper_find(const Looper *looper, const char *name); // or NULL

typedef struct {
    guint warmups, timed; // turns of each process
    guint stretch;        // how many times its usual calls each turn has
    Rng order;            // of the processes in each round
} TurnPlan;

// Gives the loopers their turns, and returns when each has had them all, has ended, or has broken
// the protocol.
void loopers_conduct(GPtrArray *loopers, TurnPlan plan);

// The mean time of a call, and how its turns scatter, as a variance relative to that mean.
typedef struct {
    double call_s, fastest_s, variance;
    gboolean waits; // in some turn it waited for something
} LoopSummary;

// With `discount`, turns that the kernel interrupted count as the program alone would have made
// them.
LoopSummary loop_summarise(const LoopRecord *loop, gboolean discount);

// Whether the whole of a tryout cost more for each call than its first turns did, as when a list
// grows or a collector runs. Short processes would never meet that cost.
gboolean loop_slows_later(const LoopRecord *loop, gboolean discount);

// What has been seen of one case, from which the length of its next processes is chosen.
typedef struct {
    double turn_s;                 // the longest of its arms'
    double start_s;                // what a process costs besides its turns
    double within, within_count;   // the sum of processes' variances, and their number
    double between, between_count; // likewise for the variances between processes of one arm
    guint blocks;
    gboolean slows_later; // in some arm
} LoopPace;

// The calls that fill a turn.
guint64 pace_calls(double call_s);

// `margin` is the smallest change that matters, as a fraction.
TurnPlan pace_plan(const LoopPace *pace, double margin, Rng rng);
