// The statistics of the three searches: tuning (tune.h), bisection (bisect.h) and trends (trend.h).
// They are pure functions of studies, and use no files, processes or clock.
//
// A search that is resumed, or opened before it has finished, is worked out again from its trials,
// so it must follow the rules that it began with. Whatever differs between releases is therefore a
// field of SearchRules, chosen by the version of the run's method.
#pragma once

#include "verdict/results.h"

typedef struct {
    guint since_method; // the first version of the method that has these rules

    // Tuning.
    guint most_raced;      // trials of one candidate in the race, unless there is a time budget
    guint planned_blocks;  // of the confirmation, at most
    guint fewest_in_time;  // blocks of the confirmation, however short the time budget is
    guint measured_blocks; // of the measurement: enough to model the noise, and under 50 trials
    // Whether a leader is dropped as soon as its gain looks too small to matter. That can only
    // lower the chance of a false gain.
    gboolean drops_small_gains;
    // Whether the method's blocks share a baseline trial, so that it must be told of interruptions.
    gboolean shares_baselines;

    // Bisection, in blocks.
    guint fewest_confirming;
    guint most_deciding; // of the ends or a confirmation, unless the experiment sets `trials`
    guint most_aliased;  // a run this short may fit a rhythm in the noise, and gets a wider error
} SearchRules;

static inline const SearchRules *search_rules(const Design *design)
{
    static const SearchRules versions[] = {
        {1, G_MAXUINT, 120, 0, 12, FALSE, FALSE, 6, 150, 32},
        {2, 60, 120, 6, 16, TRUE, TRUE, 6, 150, 32},
    };
    const SearchRules *rules = versions + G_N_ELEMENTS(versions) - 1;
    while (rules > versions && rules->since_method > design->method)
        rules--;
    return rules;
}
