// Method 3: method 2's schedule, looks and test, with an estimate that is the median's, and one
// rule by which the arithmetic mean must agree. docs/method.md gives the reasons.
#pragma once

#include "method/v2/v2.h"

extern const Method method_v3;

// An arm's own value is judged by this many parts of its run.
enum { V3_PARTS = 8 };

// 1 if a rise is a loss, and -1 if a fall is.
static inline double v3_loss_sign(const Selection *of)
{
    return selection_metric(of)->higher_is_better ? -1 : 1;
}

// Compares the shapes of the arms' values, once v2_refine_contrast has estimated the typical
// change.
void v3_compare_shapes(const Estimate *estimate, RefinedEstimate *refined);

// The arithmetic mean of values on the selection's scale, given on that scale. For a rate it is the
// harmonic mean, since time is what adds up.
Student v3_mean(const Selection *of, const double *values, guint count);

// The values (double) of the screen trials of one of the contrast's arms, up to this look.
GArray *v3_screen_values(const Selection *of, guint term);

// What follows from a screen that was slower as a whole than the arm's blocks.
typedef struct {
    double loss;           // that cannot be ruled out, on the estimate's scale; or -INFINITY
    guint baseline_trials; // more of them, run alone, may rule it out
} LevelDoubt;

LevelDoubt v3_doubt_level(const Estimate *estimate);

// See Method.screen.
void v3_screen(Answer *answer);
