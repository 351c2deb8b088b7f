// Tuning. In each case, a race of all candidates nominates a leader. A confirmation, which may stop
// early, then gives its verdict against the default. Last, a measurement of fixed length gives the
// size of the gain; it decides nothing about when to stop, so its estimate is unbiased.
#pragma once

#include "method/schedule.h"
#include "search/search.h"

typedef enum {
    CANDIDATE_BARRED,       // a constraint rules it out for this case
    CANDIDATE_UNTRIED,      // the search was stopped before its first trial
    CANDIDATE_RACED,        // it ran, and always correctly
    CANDIDATE_MERGED,       // it is the same setting as another, which stands for it
    CANDIDATE_DISQUALIFIED, // it was wrong, failed, hung or is suspected of wedging the machine
} CandidateState;

typedef struct {
    CandidateState state;
    guint same_as;       // the candidate that stands for it: itself unless merged
    char *reason;        // when disqualified
    guint trials;        // in the race
    double value, error; // in the race, which flatters the best: in the metric's unit, and relative
    Interval change;     // against the default, from a fixed number of fresh blocks; or NaN
} Candidate;

// A metric that was not tuned, as its medians in the winner's measurement.
typedef struct {
    guint metric;
    double default_value, winner_value;
} OtherMetric;

// What the search found for one case. This is what the cache keeps.
typedef struct {
    guint arms;
    Candidate *candidates; // by arm; arm 0 is the default
    gboolean finished, cached;
    guint leader;    // the challenger that the race put forward, or 0
    Verdict verdict; // of the leader against the default
    guint winner;    // the leader if it was confirmed, or 0
    double default_value, winner_value;
    GArray *others;   // OtherMetric; none when the default stays
    guint trials;     // all that the case took
    GPtrArray *notes; // char *
} Standings;

// Every candidate untried.
Standings *standings_new(guint arms);
void standings_free(Standings *standings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Standings, standings_free)

// The entry of `arm`, or of the candidate that it was merged into.
static inline const Candidate *standings_stand_in(const Standings *standings, guint arm)
{
    return &standings->candidates[standings->candidates[arm].same_as];
}

guint standings_count(const Standings *standings, CandidateState state);

// What is settled before the first trial, besides the design. The folder keeps it, so that nothing
// else is needed to resume or report the search.
typedef struct {
    guint cases, arms;
    guint metric;      // the one that is tuned
    GArray *effective; // guint: metrics that tell which setting a candidate really resolved to
    int *same_as;      // by case, then arm: the first arm with the same recipe; NONE when barred
    GPtrArray *cached; // Standings *, by case; NULL for a case that is to be searched
    json_t *knobs;     // by factor: {"name": ..., "env": true, "values": [null, "512"]}
    char *key;         // the digest of the cases' cache keys when it began
    char *confirm;     // the end-to-end experiment, as the file names it; or NULL
} TunePlan;

// Every candidate is allowed and distinct, nothing is cached, and there are no knobs yet. It is an
// error unless the design has exactly one primary metric.
TunePlan *tune_plan_new(const Design *design, GError **error) MUST_CHECK;
void tune_plan_free(TunePlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TunePlan, tune_plan_free)

typedef struct {
    const char *name;
    const char *value; // NULL is unset
    gboolean is_env;
} KnobValue;

KnobValue tune_plan_knob(const TunePlan *plan, const Design *design, guint arm, guint factor);

static inline int *tune_plan_case(const TunePlan *plan, guint case_index)
{
    return plan->same_as + (gsize)case_index * plan->arms;
}

static inline gboolean tune_plan_all_cached(const TunePlan *plan)
{
    return !g_ptr_array_find(plan->cached, NULL, NULL);
}

// race.c. A search stores no state, because the order of each block's arms shows what the block was
// for. A heat of the race never starts with the default. A confirmation's first block does, and so
// does its first after an interruption; the method may order the others as it likes.
typedef struct {
    guint first, end; // its trials; a warm-up is a block of its own
    gboolean is_heat;
    guint challenger; // if it is a whole and counted block of a confirmation; otherwise 0
} PastBlock;

// Moves on to the next block among the study's first `count` trials, if there is one. Start from
// zero.
gboolean history_next(const Study *study, guint count, PastBlock *block);

// New standings with each candidate's state, as of the study's first `count` trials.
Standings *history_standings(const Study *study, guint count, const TunePlan *plan,
                             guint case_index);

typedef struct {
    const TunePlan *plan;
    guint64 seed;
    guint case_index;
    double most_time_s; // or NaN
} RaceRules;

// Appends the heat that follows the study's first `count` trials to `slots`, or nothing when the
// race is over. Either way it fills in the race's figures in `standings`, and at the end the
// leader.
void race_step(RaceRules rules, const Study *study, guint count, Standings *standings,
               GArray *slots);

// The change that the race's own trials show. It flatters those that came out ahead.
Interval raced_change(const Design *design, const Candidate *candidate, const Candidate *baseline);

// tune.c.
typedef struct {
    guint64 seed;
    guint case_index, challenger;
    gboolean confirms;  // if not, there is only the measurement
    double most_time_s; // for the confirmation; or NaN
} ConfirmationRules;

typedef enum {
    CONFIRMATION_VERDICT,
    CONFIRMATION_MEASUREMENT,
    CONFIRMATION_PARTS
} ConfirmationPart;

// The most blocks that a part may have.
guint confirmation_blocks(const Design *whole, ConfirmationPart part);

// A part as an ordinary experiment of two arms: the default and the challenger.
Design *confirmation_design(const Design *whole, const ConfirmationRules *rules,
                            ConfirmationPart part);

// Whether the study of a part, which has had `blocks`, shows too small a gain to go on.
gboolean confirmation_is_hopeless(const Study *part, guint blocks);

// Whether the measurement contradicts the confirmation, so that the default stays after all.
gboolean measurement_overturns(const Finding *measured, const Design *design);

// The one setting that serves all cases best, for a program that reads its settings once. A case
// counts with its weight times its time. Where higher is better, the time is the reciprocal.
typedef struct {
    guint candidate; // the best by the races, among those that are sound in every case
    guint arm;       // the candidate if its gain stood, or else 0
    Interval change; // the candidate's, in the metric's own direction
    gboolean fresh;  // FALSE when some of `change` rests on a race, for want of anything better
} Overall;

// `all` has the finished standings of each case.
guint overall_candidate(const Design *design, const TunePlan *plan, Standings *const *all);
Overall overall_judge(const Design *design, const TunePlan *plan, Standings *const *all);

// A change in the metric as the fraction of time that it saves.
Interval change_as_saving(Interval change, gboolean higher_is_better);

// The kernel's share of the whole program's time, from the fractions of time that each saved.
Interval kernel_share(Interval whole, Interval kernel);

// Where a search stands.
typedef struct {
    Standings **cases;
    gboolean finished;
    int failed_case; // in which the default itself is disqualified, which ends the search; or NONE
    Overall overall; // when finished
} TuneOutcome;
