// What one look at the trials says about one question.
#pragma once

#include "method/estimate.h"
#include "method/note.h"

typedef enum {
    VERDICT_INCONCLUSIVE,
    VERDICT_BETTER,
    VERDICT_WORSE,
    VERDICT_SAME,
    VERDICT_VOID,
} Verdict;

typedef enum {
    VOID_NOT,
    VOID_RETURN, // the baseline did not come back
    VOID_CONTROL,
    VOID_REQUIRE,
    VOID_ASSERT,
    VOID_CEILING,
    VOID_LOAD,
    VOID_FAILED,  // a trial failed
    VOID_REFUSED, // wrong hardware, a disturbed machine or a suspected wedge
} VoidCause;

// The chances of error that one question is allowed at one look. Each counts both tails.
typedef struct {
    double verdict;
    double holds, broken; // for the intervals that support a claim, and that contradict it
    double check;         // for a void by the A-B-A check, and again for one by the controls
} Alphas;

typedef struct {
    Estimate estimate;
    Alphas alphas;
    // Of the change, at the first three alphas; for an arm's own value, of that.
    Interval interval, for_holding, for_breaking;
    // Where those are of the mean, a claim must also hold for the typical trial.
    gboolean has_typical;
    Interval typical_for_holding, typical_for_breaking;
    Verdict verdict;
    VoidCause cause;
    gboolean claimed;  // a claim is about it
    gboolean held;     // the A-B-A check is in doubt, so it has no verdict and decides no claim
    gboolean waiting;  // a check wants more trials, whatever the verdict
    gboolean hopeless; // no number of trials would decide it
    GArray *notes;     // Note
    // The rest is for a method that screens.
    gboolean decided;       // it has claims, and each holds or is broken
    gboolean defended;      // a claim holds that a rare slowdown would overturn
    gboolean unscreened;    // it has too few trials to rule out a slowdown as rare as `tail`
    guint seen;             // the arm's trials, screens included
    guint screen_to;        // how many it should have before the answer stands; 0 if it has enough
    guint baseline_screens; // more trials of the baseline alone, which may explain a slow screen
    double mean_change, rarest; // see Finding
} Answer;

static inline const Design *answer_design(const Answer *answer)
{
    return selection_design(&answer->estimate.of);
}

static inline const Metric *answer_metric(const Answer *answer)
{
    return selection_metric(&answer->estimate.of);
}

static inline const Contrast *answer_contrast(const Answer *answer)
{
    return answer->estimate.of.contrast;
}

static inline gboolean answer_wants_screens(const Answer *answer)
{
    return answer->screen_to || answer->baseline_screens;
}

// Rounding must not decide whether 103 against 100 reaches 3%.
static inline gboolean at_least(double value, double limit)
{
    return value >= limit - 1e-11 * fabs(limit);
}

static inline gboolean reaches_margin(const Design *design, double change)
{
    return change != 0 && at_least(fabs(change), design->margin);
}

static inline double design_tail(const Design *design)
{
    return isnan(design->tail) ? DEFAULT_TAIL : design->tail;
}

// A change, signed so that more is better.
static inline Interval as_gain(const Metric *metric, Interval change)
{
    return metric->higher_is_better ? change : interval_negated(change);
}

// Whether both ends of the interval are within that fraction of the estimate.
static inline gboolean answer_is_within(const Answer *answer, double precision)
{
    Interval seen = answer->interval;
    double reach = fmax(seen.high - seen.value, seen.value - seen.low);
    double whole = answer_contrast(answer)->kind == CONTRAST_OWN ? fabs(seen.value)
                   : answer->estimate.of.logs                    ? 1 + seen.value
                                                                 : fmax(1, fabs(1 + seen.value));
    // No number of trials makes a change from zero any more precise.
    gboolean from_zero = answer->estimate.base == 0;
    return isinf(precision) || from_zero || reach <= precision * whole;
}

// Whether it compares two builds that were seen to run and read the very same bytes. Trials that
// differ by much count for more than that, since something may have escaped notice.
static inline gboolean answer_is_of_one_program(const Answer *answer)
{
    const Study *study = answer->estimate.of.counted->study;
    const Contrast *contrast = answer_contrast(answer);
    const json_t *identical = json_object_get(study->info.observed, "identical");
    if (!identical || contrast->kind != CONTRAST_COMPARISON)
        return FALSE;
    const char *baseline =
        json_get_text(identical, design_arm(study->design, contrast->terms[0].arm)->name, "");
    return g_str_equal(baseline, design_arm(study->design, contrast->terms[1].arm)->name) &&
           answer->estimate.count >= FEWEST_TRIALS && fabs(answer->interval.value) < 0.25;
}

// Makes it void, with the reason as its only note.
static inline void answer_void(Answer *answer, VoidCause cause, Note reason)
{
    answer->verdict = VERDICT_VOID;
    answer->cause = cause;
    notes_add(g_array_set_size(answer->notes, 0), reason);
}
