// Which way a metric is better, when nobody has said: the one rule for tables, other tools' files
// and live runs. A cost is better lower, and work done for a cost is better higher.
#pragma once

#include "model/design.h"

typedef struct {
    gboolean higher;
    gboolean guessed; // the name and unit do not settle it, so the output must say what was assumed
} Direction;

// With "" for the unit, the name may hold one: "tokens_per_s", "time (ms)".
Direction direction_of(const char *name, const char *unit);

// Sets `higher_is_better` and `better_guessed` from the metric's name and unit.
void better_infer(Metric *metric);

static inline const char *better_name(const Metric *metric)
{
    return metric->higher_is_better ? "higher" : "lower";
}

// A sentence on the primary metrics whose direction was guessed to be `higher`, or lower, that ends
// with `remedy` and the other direction. NULL when there are none.
char *better_guess_note(const Design *design, gboolean higher, const char *remedy);
