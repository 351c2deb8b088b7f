// The likeliest shape of a line of commits, given all its results together: level but for a few
// steps, and perhaps one stretch that creeps. It only steers the search: a commit is named only
// after fresh trials have confirmed it.
//
// A *gap* lies between two commits that were measured, with none measured in between. All sizes are
// in logarithms.
#pragma once

#include "search/bisect.h"

enum { MOST_STEPS = 24 };

typedef struct {
    guint steps;
    guint gaps[MOST_STEPS];     // ascending
    guint creep_from, creep_to; // the gaps from the one and before the other; equal for no creep
    // What fitting it gives:
    Student sizes[MOST_STEPS + 1]; // of the steps, and then of the whole creep
    double score;                  // the logarithm of its posterior weight
} StairShape;

typedef struct {
    const LineEvidence *evidence; // borrowed
    guint gaps;
    guint *commits;       // gap g lies between commits[g] and commits[g + 1]
    double *weights;      // by result: one over its variance
    double *gram, *pulls; // the normal equations, by gap
    StairShape best;
} Staircase;

// A result spans gaps. A step is a term with one gap, and a creep one that is spread evenly over
// the commits of several.
typedef struct {
    guint from, to;
} GapSpan;

// The line's ends must have a result.
Staircase *staircase_fit(const LineEvidence *evidence);
void staircase_free(Staircase *stairs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Staircase, staircase_free)

// The gaps in which a step of the shape may lie, without passing its neighbours.
GapSpan staircase_room(const Staircase *stairs, const StairShape *shape, guint step);

// By gap, the chance that this step of the best shape lies there; free with g_free. What they lack
// of 1 is the chance that there is no such step.
double *staircase_locate(const Staircase *stairs, guint step);

// A further step in a gap that has none: its size, and the odds that it is there and reaches the
// margin.
Student staircase_further_step(const Staircase *stairs, guint gap, double *odds);

// A measured commit's level against the first, from the results alone.
Student staircase_level(const Staircase *stairs, guint index);

static inline guint staircase_length(const Staircase *stairs, guint from_gap, guint to_gap)
{
    return stairs->commits[to_gap] - stairs->commits[from_gap];
}

static inline gboolean shape_creeps(const StairShape *shape)
{
    return shape->creep_to > shape->creep_from;
}

static inline gboolean shape_has_step(const StairShape *shape, guint gap)
{
    for (guint s = 0; s < shape->steps; s++)
        if (shape->gaps[s] == gap)
            return TRUE;
    return FALSE;
}
