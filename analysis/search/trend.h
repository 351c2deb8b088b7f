// Many runs of one experiment, in order, and where their results moved. Each run keeps its own
// verdicts: trials are never pooled.
#pragma once

#include "verdict/results.h"

enum { DAY = 10, MINUTE = 16 }; // the lengths of "2026-01-31" and "2026-01-31T09:30"

// What one run found of one comparison.
typedef struct {
    guint run;
    const Comparison *comparison; // NULL where the experiment has a single arm
    guint case_index, metric, arm;
    double base, spread; // of the baseline, or of the single arm
    Interval own;        // the single arm's value; its ends are NaN in runs of method 1
    const Study *study;
    const char *commit;          // that the arm was measured at; or NULL
    const char *baseline_commit; // NULL unless the baseline was checked out at one of its own
} TrendPoint;

enum { PART_CASE, PART_METRIC, PART_ARM, PARTS };

typedef struct {
    GArray *points;       // TrendPoint, in order; a run need not have one
    gboolean differences; // changes are in the metric's unit, since some value reaches zero or less
    guint findings;       // how many of the moves are findings in it
    // As its latest run has them:
    const Design *design;
    const Metric *metric;
    const char *names[PARTS];
} TrendSeries;

typedef enum {
    MOVE_CHANGE,         // the arm's change against its baseline moved
    MOVE_OWN_COMMITS,    // one run, whose baseline is a commit of its own, found a change
    MOVE_BASELINE,       // the baseline's value moved, perhaps only because the machine did
    MOVE_BASELINE_ALONE, // the same, while the arm's value stayed and so its change moved
} MoveKind;

typedef struct {
    MoveKind kind;
    const TrendSeries *series;
    const TrendPoint *at;         // the likeliest first point after it
    const TrendPoint *good, *bad; // the last that is surely before it, and the first surely after
    double before, after;         // changes, or differences; for a baseline, its values
} TrendMove;

typedef struct {
    GPtrArray *runs;   // const Results *, borrowed
    GPtrArray *series; // TrendSeries *
    GArray *moves;     // TrendMove, by run
    const Study *latest;
} Trend;

// Finds each three or more runs of one experiment among `all` (Results *, or NULL). It maps each of
// those Results to the array of its trend's runs. They are in the order of their commits if all
// have a place in history, and otherwise of their dates.
GHashTable *trends_find(const GPtrArray *all);

// `runs` are Results of one experiment, in order.
Trend *trend_new(const GPtrArray *runs);
void trend_free(Trend *trend);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trend, trend_free)

// The point's change, or its difference where the series has those; NaN when it is void.
Interval trend_change(const TrendSeries *series, const TrendPoint *point);

// The commit that lies before a move; or NULL.
static inline const char *move_good_commit(const TrendMove *move)
{
    return move->kind == MOVE_OWN_COMMITS ? move->good->baseline_commit : move->good->commit;
}

static inline gboolean move_is_finding(const TrendMove *move)
{
    return move->kind == MOVE_CHANGE || move->kind == MOVE_OWN_COMMITS;
}

static inline const Study *trend_study(const Trend *trend, guint run)
{
    return ((const Results *)trend->runs->pdata[run])->study;
}

static inline const TrendPoint *series_point(const TrendSeries *series, guint index)
{
    return &g_array_index(series->points, TrendPoint, index);
}

static inline const TrendPoint *series_latest(const TrendSeries *series)
{
    return series_point(series, series->points->len - 1);
}

static inline const TrendMove *trend_move(const Trend *trend, guint index)
{
    return &g_array_index(trend->moves, TrendMove, index);
}
