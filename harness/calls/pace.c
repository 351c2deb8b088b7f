// What a process's turns come to, and how many the next one should have.
#include "calls/parts.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

// Long enough to dwarf the reading of the clock, and far shorter than a neighbour's time slice.
static const double TURN_S = 0.00015;
enum { FEWEST_TURNS = 4, MOST_CALLS = 1 << 22, BLOCKS_PER_DOUBLING = 10, MOST_DOUBLINGS = 4 };
enum { TURNS_IN_A_START = 50 }; // turns are made longer until no more would fit in that time
static const double LONGEST_TURNS_S = 0.5; // of one process, unless its start takes longer

// A turn that was kept off its CPU for this share of its time counts as interrupted.
static const double INTERRUPTED_SHARE = 0.02;
// One whose own time is this many times the usual was slow as well, and must count as slow.
static const double SLOW_RATIO = 1.5;
// The standard error of a process's mean is kept under this share, so that rare slow calls show in
// nearly every process, and not as rare slow processes.
static const double COARSEST_MEAN = 0.1;
// A rise in the cost of a call of less than this share may be the machine's.
static const double LEAST_RISE = 0.05;

static gboolean was_interrupted(const TurnTime *turn)
{
    return turn->held_s > INTERRUPTED_SHARE * turn->wall_s;
}

// The usual length of a turn, or NaN if most were interrupted. The program itself may then be the
// cause, as when each call wakes a server that takes over its CPU.
static double usual_turn_s(const GArray *turns)
{
    g_autofree double *clean = g_new(double, turns->len);
    gsize count = 0;
    for (guint i = 0; i < turns->len; i++)
        if (!was_interrupted(&g_array_index(turns, TurnTime, i)))
            clean[count++] = g_array_index(turns, TurnTime, i).wall_s;
    return 2 * count >= turns->len ? gsl_stats_median(clean, 1, count) : NAN;
}

LoopSummary loop_summarise(const LoopRecord *loop, gboolean discount)
{
    const GArray *turns = loop->turns;
    LoopSummary summary = {.fastest_s = INFINITY};
    g_autofree double *call_s = g_new(double, turns->len);
    double usual_s = discount ? usual_turn_s(turns) : NAN;
    for (guint i = 0; i < turns->len; i++) {
        const TurnTime *turn = &g_array_index(turns, TurnTime, i);
        double own_s = turn->wall_s - turn->held_s, counted_s = turn->wall_s;
        if (was_interrupted(turn) && !isnan(usual_s))
            counted_s = own_s > SLOW_RATIO * usual_s ? own_s : usual_s;
        call_s[i] = counted_s / turn->calls;
        summary.fastest_s = fmin(summary.fastest_s, call_s[i]);
        summary.waits |= isnan(turn->held_s);
    }
    summary.call_s = gsl_stats_mean(call_s, 1, turns->len);
    // Where most turns were interrupted, their scatter is the machine's, and more would not cure
    // it.
    if (turns->len > 1 && summary.call_s > 0 && !(discount && isnan(usual_s)))
        summary.variance = gsl_stats_variance(call_s, 1, turns->len) / pow(summary.call_s, 2);
    return summary;
}

gboolean loop_slows_later(const LoopRecord *loop, gboolean discount)
{
    g_autoptr(GArray) first = g_array_set_size(g_array_copy(loop->turns), loop->first_turns);
    return loop_summarise(loop, discount).call_s >
           (1 + LEAST_RISE) * loop_summarise(&(LoopRecord){.turns = first}, discount).call_s;
}

guint64 pace_calls(double call_s)
{
    return (guint64)fmin(ceil(TURN_S / call_s), MOST_CALLS);
}

TurnPlan pace_plan(const LoopPace *pace, double margin, Rng rng)
{
    double within = pace->within / pace->within_count;
    // Scatter between processes that is below the margin is not worth longer ones.
    double between = fmax(pace->between / pace->between_count, margin * margin);
    double start_turns = pace->start_s / pace->turn_s;
    // The least variance for the time spent, in two-stage sampling (Cochran, Sampling Techniques).
    double turns = sqrt(within / between * start_turns);
    // Longer processes meet rarer slow calls. They are cheap beside a long start, and a difference
    // that is plain has been found before the later blocks.
    double doublings = MIN(pace->blocks / BLOCKS_PER_DOUBLING, MOST_DOUBLINGS);
    double least = fmax(start_turns / 3, exp2(doublings) * FEWEST_TURNS * TURN_S / pace->turn_s);
    turns = fmax(fmax(turns, least), fmax(within / pow(COARSEST_MEAN, 2), FEWEST_TURNS));
    turns = fmax(turns, pace->slows_later ? LONG_LOOP_S / pace->turn_s : 0);
    turns = fmin(turns, fmax(LONGEST_TURNS_S, pace->start_s) / pace->turn_s);
    // What is slow to start often has a device, and a GPU takes 0.1 ms to change hands.
    guint stretch = (guint)fmax(start_turns / TURNS_IN_A_START, 1);
    guint timed = (guint)ceil(turns / stretch);
    // A warm-up of random length keeps the timed turns out of step with any rhythm of the calls.
    guint warmups = 1 + (guint)rng_below(&rng, 1 + timed / 3);
    return (TurnPlan){warmups, timed, stretch, rng};
}
