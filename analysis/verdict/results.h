// What a study shows. Every figure travels with its doubts. Indices refer to the study's design;
// a figure that does not exist is NaN.
#pragma once

#include "method/answer.h"

extern const char *const verdict_names[]; // by Verdict

// One contrast, judged.
typedef struct {
    guint case_index, metric;
    Verdict verdict;
    VoidCause cause;
    Interval change;     // arm / baseline - 1
    Interval difference; // arm - baseline in the metric's unit, where values reach zero or less
    guint trials;        // behind this estimate, per arm
    Statistic statistic; // that the change, and the arms' values, are of
    double mean_change;  // of the arithmetic mean, where the method works that out
    double rarest; // a slowdown that strikes a smaller share of the trials could have been missed
    GArray *notes; // Note; a void's reason comes first
} Finding;

typedef struct {
    Finding finding;
    guint baseline, arm;
    double baseline_value, arm_value; // the finding's statistic of each
    double spread;                    // the baseline's standard deviation, as a fraction
    double detectable;                // when inconclusive: the change that it could have seen
    guint trials_needed; // when inconclusive: about how many would decide; 0 if unknown
} Comparison;

typedef enum { EFFECT_MAIN, EFFECT_INTERACTION, EFFECT_RATIO } EffectKind;

typedef struct {
    Finding finding;
    EffectKind kind;
    char *name; // "regcmd: sram vs dram", "pingpong x regcmd", or the ratio's own
} Effect;

// A lone arm's value. With the median goes the range over which it varied, and with the geometric
// mean a confidence interval.
typedef struct {
    Finding finding; // it has no change, and no verdict but void
    Interval value;  // in the metric's unit
} OwnValue;

// The design's fit, for one arm.
typedef struct {
    guint arm, baseline;
    Interval fixed, per_size;               // a and b, in the metric's unit
    Interval fixed_change, per_size_change; // against the baseline's; NaN for a baseline
    double share;                           // b * size / (a + b * size) at the largest size
    double misfit;                          // the worst residual, as a fraction of its value
    Interval crossing; // the size at which it meets the baseline's; NaN if they may be parallel
} Line;

// The counted trials of one case, arm and metric, of any role. None where there are no values.
typedef struct {
    guint case_index, arm, metric;
    guint count;
    double mean, median, deviation, least, most; // deviation has n - 1
} Summary;

typedef enum { CLAIM_HOLDS, CLAIM_BROKEN, CLAIM_UNDECIDED } ClaimState;
extern const char *const claim_state_names[]; // by ClaimState

// One claim, held against one comparison or ratio.
typedef struct {
    const Claim *claim;
    guint case_index, metric;
    int arm; // NONE for a claim on a ratio
    ClaimState state;
    gboolean lacks_trials; // undecided for that reason alone: no void, failure or wrong hardware
    Interval seen;         // the change; for a claim on an arm's own value, that
    VoidCause cause;
    Note obstacle;           // why that is void, or why nothing was seen; or NOTE_NONE
    gboolean held;           // see Answer
    const char *missing_soc; // the hardware that it is about, if the trials ran elsewhere
    gboolean other_runtime;  // the trials did not all name a runtime that it is about
    gboolean unconfirmed;    // undecided, since only trials in turns have shown it broken
} ClaimResult;

// A planned look that was taken, for events.jsonl.
typedef struct {
    guint case_index, baseline, blocks;
    double alpha; // what each contrast spent on it
} Look;

typedef struct {
    const Study *study;  // borrowed
    GArray *comparisons; // Comparison, by case, then metric, then arm; primary metrics only
    GArray *effects;     // Effect
    GArray *values;      // OwnValue, by case, then metric
    GArray *lines;       // Line
    GArray *summaries;   // Summary, by case, then arm, then metric
    GArray *claims;      // ClaimResult
    GArray *looks;       // Look
    GArray *notes;       // Note: about the whole, beside the study's own
} Results;

Results *results_new(const Study *study); // empty
void results_free(Results *results);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Results, results_free)

// NULL when that arm has no values there, or the arm or the metric is NONE.
const Summary *results_summary(const Results *results, guint case_index, guint arm, guint metric);

static inline gboolean verdict_differs(Verdict verdict)
{
    return verdict == VERDICT_BETTER || verdict == VERDICT_WORSE;
}

// The exit status that the findings call for: 1 for a failed assert; else 3 for a failed trial or
// a void that no claim expects; else 0. Whether claims hold does not enter.
int results_status(const Results *results);
