// Method 2: a randomisation test, whose error rate rests on the schedule's own draws and on no
// model of the noise. docs/method.md gives the argument.
#pragma once

#include "method/method.h"

extern const Method method_v2;

// v2.c: the looks and their levels. All looks together, with those of any extension, stay within
// the error budget.

// An arm that is slow one time in ten stays hidden this long in under 1% of runs.
enum { V2_BLOCKS_FOR_SAME = 48 };

LookPlan v2_looks(const Design *design);
Alphas v2_alphas(Budget budget);

// With no precision given, a run goes on after its verdict for this long for each arm.
#define V2_CHEAP_S 3.0

// The run's clock at the selection's last trial, so that a stored run takes the same steps.
double v2_elapsed_s(const Selection *of);

// Whether it has a verdict, or all that its claims need, and is as precise as was asked.
gboolean v2_is_answered(const Answer *answer);

// schedule.c: where an arm's trials go. The test must know the exact chances of each draw.

// Between two trials of the arm in a chain, there are this many of the baseline at most.
enum { LONGEST_GAP = 3 };

// Whether the design's blocks form a chain, in which the number of baselines before each trial of
// the arm is drawn. Otherwise each block is a window, in which the order is drawn.
gboolean v2_is_chain(const Design *design);

// The chance of each gap from 1 up, in the block that has `round` others before it.
void v2_gap_chances(guint round, guint previous_gap, double chances[LONGEST_GAP]);

void v2_schedule(const BlockPlace *place, GArray *slots);
double v2_baseline_trials(const Design *design);

// draws.c: the trials of one estimate as a series, and the draws that placed the arms in it. A draw
// lists the places that an arm might have had, and the one that it got.

// One trial of the series.
typedef struct {
    guint32 trial;
    guint arm;
    double value;    // on the selection's scale
    double residual; // the same, less its arm's rough level
    double shift;    // how much it rises when the contrast does by 1
} SeriesPoint;

typedef struct {
    guint point; // its index, which may be past the end of the series
    double chance;
    double weight; // in the draw's contrast; a draw's weights sum to zero
} DrawPlace;

typedef struct {
    guint first, count; // among the places
    // The contrast's variance over all that might have been drawn, as a multiple of the variance
    // of the score at one place that is picked by those chances.
    double variance_factor;
} Draw;

typedef struct {
    const Study *study;
    GArray *series; // SeriesPoint, in the order run
    GArray *places; // DrawPlace
    GArray *all;    // Draw; there is none where the test does not apply
    double rough;   // the contrast of the rough levels
    gboolean chain, simultaneous;
    gboolean predicted; // each score allows for the trials before it
} Draws;

// The test does not apply where a value is missing, or the contrast sets arms against each other
// that were never in one block.
Draws draws_new(const Selection *selection);
void draws_clear(Draws *draws);

// A figure for each point gives each draw a contrast, and the variance of that. With a `lag` of 1
// it is the contrast of the trials that follow the draw's places.
double draw_contrast(const Draws *draws, guint index, guint lag, const double *figures,
                     double *variance);

static inline const SeriesPoint *draws_point(const Draws *draws, guint index)
{
    return &g_array_index(draws->series, SeriesPoint, index);
}

static inline const Trial *draws_trial(const Draws *draws, guint index)
{
    return study_trial(draws->study, draws_point(draws, index)->trial);
}

// score.c: gives each trial of a series of noise a score, which would be high if that trial alone
// had been shifted up. Any scores that depend only on the noise are valid; better ones add power.

// Fills two sets of `count` scores, both in the noise's own unit. Outliers move the `typical` ones
// little, and the `mean` ones in full. Only if `predicted` do they allow for drift and rhythms.
void score_series(const double *noise, guint count, gboolean predicted, double *typical,
                  double *mean);

// shift_test.c: the randomisation test of "the contrast is d", and the estimates and intervals that
// follow from it. If the contrast is d, taking d off the arms' values leaves the noise, which is
// the same whatever was drawn. Each draw's contrast of the noise's scores then has a mean of zero
// and a known variance.

typedef enum { SCORES_TYPICAL, SCORES_MEAN, SCORE_KINDS } ScoreKind;

typedef struct {
    // The d at which the draws' contrasts sum to zero, and about what error that has.
    Student shifts[SCORE_KINDS];
    // At that d, how far the trial after an arm's is shifted. Its size is rough, but as a multiple
    // of its error it is a randomisation test too.
    Student aftermath;
} ShiftEstimates;

// `start` is a rough estimate with an error. FALSE when the noise is too regular to score.
gboolean shift_test_estimate(const Draws *draws, Student start, ShiftEstimates *estimates);

// The d on either side of the estimate at which the test begins to reject, at the level `alpha`.
// An end is NaN when there are too few draws to reject any d.
Interval shift_test_interval(const Draws *draws, ScoreKind kind, Student estimate, double alpha);

// refine.c: chooses the test that gives the interval.

// With fewer blocks, the draws are too few for the normal curve, and a t test stands in.
enum { FEWEST_TESTED = 8 };

// Method 3's estimates of the contrast, from how far each trial lies from its neighbours.
typedef struct {
    Student median, mean; // in the blocks
    // The mean with the screens: of all trials, and with each arm's worst one forgiven.
    Student screened[2];
    Student arm_only[2];              // the same, if the baseline had no slow trials
    double least_spread, most_spread; // among the arms
    gboolean known;
} Shapes;

// The `state` of an estimate of method 2 or 3.
typedef struct {
    Draws draws;
    Student paired;       // the t test of the first few looks
    gboolean tested;      // the randomisation test applies
    ShiftEstimates found; // once `tested`
    ScoreKind chosen;
    gboolean tail_decides; // the mean is so far from the typical trial that it is reported
    // The rest is method 3's.
    Student typical; // the estimate, unless the tail decides
    Shapes shapes;
    double hidden;  // a tick that is too coarse for the margin, or 0
    double lowest;  // that a difference can be
    Interval range; // of an arm's own value
} RefinedEstimate;

// Each gives the estimate a `state` that the cache owns: an empty one, or the test's findings.
// Simultaneous trials are stored in the order of their arms, so a predictor takes the very change
// for a rhythm and removes it. Only method 2, whose figures must stay, asks to `predict_turns`.
RefinedEstimate *v2_new_state(Estimate *estimate, EstimateCache *cache);
RefinedEstimate *v2_refine_contrast(Estimate *estimate, EstimateCache *cache,
                                    gboolean predict_turns);

// Finds the interval of a `tested` estimate, with no allowance for slow trials. Where the test
// cannot reach that level, it gives the paired t test's and returns FALSE.
gboolean v2_test_interval(const Estimate *estimate, double alpha, Interval *found);

// Notes that the typical trial and the mean differ. Both changes are on the estimate's scale.
void v2_note_tail(Answer *answer, double typical, double mean);

// return_check.c: the A-B-A check, which asks whether the baseline is the same after a trial of the
// arm as after one of its own. The estimate must have its `state`. If `wary`, any
// shift that matters holds back a pass until the check has enough blocks.
void v2_check_return(Answer *answer, gboolean wary);
