// The trials of one case that enter an estimate, and the size and error that they give a contrast.
#pragma once

#include "method/contrast.h"
#include "method/trial_index.h"
#include "stats/student.h"

// The first `blocks` entries of each of a contrast's arms, which all must have; for data without
// blocks, G_MAXUINT. Later trials do not enter, so an estimate never changes once it can be made.
typedef struct {
    const TrialIndex *counted;
    guint case_index, metric;
    const Contrast *contrast;
    guint blocks;
    gboolean logs; // the scale; FALSE where a value reaches zero or less
} Selection;

// A trial's value on that scale; NaN where it has none.
static inline double selection_value(const Selection *selection, guint trial)
{
    double value = study_value(selection->counted->study, trial, selection->metric);
    return !isfinite(value) ? NAN : selection->logs ? log(value) : value;
}

static inline const Design *selection_design(const Selection *selection)
{
    return selection->counted->study->design;
}

static inline const Metric *selection_metric(const Selection *selection)
{
    return design_metric(selection_design(selection), selection->metric);
}

// The arm that opened and closed an entry's block, and the mean of those two trials.
guint selection_anchor(const Selection *selection, const BlockEntry *entry);
double selection_anchor_mean(const Selection *selection, const BlockEntry *entry);

// The trials of the arm in one of the contrast's terms.
static inline const ArmTrials *selection_arm(const Selection *selection, guint term)
{
    return trial_index_arm(selection->counted, selection->case_index,
                           selection->contrast->terms[term].arm);
}

// That arm's values (double) on the scale, in order; see trial_index_values.
GArray *selection_values(const Selection *selection, guint term);

// Where the arms took turns: the contrast (double) in each block that has all its values. `base`
// gets the mean of its negative side in those blocks.
GArray *pairing_values(const Selection *selection, double *base);

// The variance of one block's contrast, if each trial of that term's arm has `variance`.
double pairing_variance(const Selection *selection, guint term, double variance);

// The variance that rounding each value to a tick adds to one block's contrast.
double pairing_rounding_variance(const Selection *selection, double tick);

typedef struct {
    double value, low, high;
} Interval;

// What an estimate is an estimate of. Before method 3, and for other tools' data, it is the first.
typedef enum { STATISTIC_GEOMETRIC_MEAN, STATISTIC_MEDIAN, STATISTIC_MEAN } Statistic;

typedef struct Estimate Estimate;
struct Estimate {
    Selection of;
    Statistic statistic;
    Student student;   // on the selection's scale; no error when there are too few trials
    double base;       // the mean of the side that is compared against, in the metric's unit
    guint count;       // the fewest trials that any of its arms gave
    guint trials;      // those that its first arm gave
    gboolean constant; // within each arm
    double tick;       // the step that the values were rounded to, on the same scale; or 0
    // A method's own way to an interval, or NULL for Student's. With one, the error in `student`
    // serves only to advise on how many trials would decide.
    Interval (*interval)(const Estimate *estimate, double alpha);
    const void *state; // what that function needs; the cache owns it
    gboolean costly;   // that function is slow, and `student` gives about the same
};

// What a method keeps for the estimates of one case. It starts empty, and the method sets the
// function that frees its entries.
typedef GPtrArray EstimateCache;

// Improves on the plain mean. It is called for aba's own blocks, once there are three.
typedef void Refine(Estimate *estimate, EstimateCache *cache);

// It sets `selection.logs` itself, from the values.
Estimate estimate_make(Selection selection, Refine *refine, EstimateCache *cache);

// Makes the error at least that of blocks with this variance.
void estimate_raise_error(Estimate *estimate, double block_variance);

// Student's interval, widened between two constants that could be one value, rounded up and down.
Interval estimate_rounded_interval(const Estimate *estimate, double alpha);

// The design's margin on the estimate's scale.
double estimate_margin(const Estimate *estimate);

// On the estimate's own scale. The ends are NaN when there are too few trials.
Interval estimate_interval(const Estimate *estimate, double alpha);

// A figure on that scale as a change: a fraction of the base. Infinite when the base is zero.
double estimate_change(const Estimate *estimate, double figure);
Interval estimate_change_interval(const Estimate *estimate, double alpha);

static inline Interval student_interval(Student student, double alpha)
{
    double half = stats_half_width(student, alpha);
    return (Interval){student.value, student.value - half, student.value + half};
}

static inline Interval interval_negated(Interval interval)
{
    return (Interval){-interval.value, -interval.high, -interval.low};
}
