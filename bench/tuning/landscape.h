// Searches over candidates whose true speeds are known, under replayed noise.
#pragma once

#include "replay.h"
#include "workflow/tune/tune.h"

typedef enum {
    LANDSCAPE_NEEDLE, // one candidate takes 10% less time than all the others
    LANDSCAPE_FLAT,   // all are equal
    LANDSCAPE_SPREAD, // as the needle, but the others take up to 50% longer than the default
    LANDSCAPE_RUGGED, // the logarithms of the times are normal, with a deviation of 0.1
} LandscapeKind;
extern const char *const landscape_names[]; // by LandscapeKind, NULL-terminated

typedef struct {
    LandscapeKind kind;
    guint candidates, replays;
    guint64 seed;
    const GArray *trace; // double
} Scenario;

// Shares are of all replays. A miss is how much more time the pick takes than the best candidate.
typedef struct {
    double found;   // share that picked the best candidate
    double claimed; // share that reported a gain
    double trials;  // mean
    double miss;    // mean
    double bias;    // mean of the reported change less the true one, where a gain was reported
    double covered; // share of those whose interval holds the true change; NaN without intervals
} Tally;

Tally landscape_search(const Scenario *scenario);

// The ork authors' method: `runs` of each in turn, the first two dropped, the lowest median.
Tally landscape_sweep(const Scenario *scenario, guint runs);

// A design of one factor with that many levels, named from "0", and the one metric "time".
Design *landscape_design(guint candidates, guint cases);
