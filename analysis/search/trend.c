#include "search/trend.h"

#include <string.h>

#include "base/strv.h"
#include "stats/steps.h"

enum { FEWEST_RUNS = 3 };

// --git names an arm after its revision, which may be another one every night.
static char *arm_key(const Study *study, guint arm)
{
    return study_is_commands(study) && study_arm_commit(study, arm)
               ? g_strdup_printf("%u", arm)
               : g_strdup(design_arm(study->design, arm)->name);
}

static void add_point(Trend *trend, GHashTable *by_key, TrendPoint point)
{
    const Study *study = point.study = trend_study(trend, point.run);
    const Design *design = study->design;
    const Metric *metric = design_metric(design, point.metric);
    g_autofree char *arm = arm_key(study, point.arm);
    g_autofree char *baseline =
        point.comparison ? arm_key(study, point.comparison->baseline) : NULL;
    const char *case_name = design_case(design, point.case_index)->name;
    char *key = g_strjoin("\n", case_name, metric->name, metric->unit, arm, baseline, NULL);
    TrendSeries *series = g_hash_table_lookup(by_key, key);
    if (!series) {
        series = g_new0(TrendSeries, 1);
        series->points = g_array_new(FALSE, FALSE, sizeof(TrendPoint));
        g_ptr_array_add(trend->series, series);
    }
    g_hash_table_insert(by_key, key, series);
    series->differences |=
        point.comparison ? isfinite(point.comparison->finding.difference.value) : point.base <= 0;
    series->design = design;
    series->metric = metric;
    series->names[PART_CASE] = case_name;
    series->names[PART_METRIC] = metric->name;
    series->names[PART_ARM] = design_arm(design, point.arm)->name;
    point.commit = study_arm_commit(study, point.arm) ?: study->info.tree.commit;
    if (point.comparison)
        point.baseline_commit = study_arm_commit(study, point.comparison->baseline);
    g_array_append_val(series->points, point);
}

static Interval own_value(const Results *results, const Summary *summary)
{
    for (guint i = 0; i < results->values->len; i++) {
        const OwnValue *own = &g_array_index(results->values, OwnValue, i);
        if (own->finding.case_index == summary->case_index &&
            own->finding.metric == summary->metric)
            return own->value;
    }
    return (Interval){summary->median, NAN, NAN};
}

static void add_run(Trend *trend, GHashTable *by_key, guint run)
{
    const Results *results = trend->runs->pdata[run];
    for (guint i = 0; i < results->comparisons->len; i++) {
        const Comparison *found = &g_array_index(results->comparisons, Comparison, i);
        const Finding *finding = &found->finding;
        add_point(trend, by_key,
                  (TrendPoint){run, found, finding->case_index, finding->metric, found->arm,
                               found->baseline_value, found->spread, .own = {NAN, NAN, NAN}});
    }
    const Design *design = results->study->design;
    for (guint i = 0; design->arms->len == 1 && i < results->summaries->len; i++) {
        const Summary *of = &g_array_index(results->summaries, Summary, i);
        if (design_metric(design, of->metric)->role != ROLE_PRIMARY)
            continue;
        Interval own = own_value(results, of);
        add_point(trend, by_key,
                  (TrendPoint){run, NULL, of->case_index, of->metric, of->arm, own.value,
                               of->deviation / fabs(of->mean), .own = own});
    }
}

Interval trend_change(const TrendSeries *series, const TrendPoint *point)
{
    const Finding *finding = point->comparison ? &point->comparison->finding : NULL;
    if (!finding || finding->verdict == VERDICT_VOID)
        return (Interval){NAN, NAN, NAN};
    Interval change = finding->change;
    if (!series->differences)
        return change;
    return isfinite(finding->difference.value)
               ? finding->difference
               : (Interval){change.value * point->base, change.low * point->base,
                            change.high * point->base};
}

// Runs in a row that had the same baseline. Changes against different commits cannot be compared.
typedef struct {
    const TrendSeries *series;
    guint first, end;
    double alpha, least; // the least step that matters, on the series' scale
    double interval_z;   // half an interval, in standard errors
} Stretch;

// Ratios step on a scale of logarithms.
static double scaled(const TrendSeries *series, double value, double (*logarithm)(double))
{
    return series->differences ? value : logarithm(value);
}

static Student estimate_of(const Stretch *stretch, const TrendPoint *point, MoveKind kind)
{
    const TrendSeries *series = stretch->series;
    // The machine may stay in one state for a whole run, so a run's value gets the error of one
    // trial.
    if (kind == MOVE_BASELINE)
        return (Student){scaled(series, point->base, log),
                         point->spread * (series->differences ? fabs(point->base) : 1), NAN};
    Interval change = trend_change(series, point);
    double width = scaled(series, change.high, log1p) - scaled(series, change.low, log1p);
    return (Student){scaled(series, change.value, log1p), width / 2 / stretch->interval_z, NAN};
}

// TrendMove, whose levels are still on the series' scale.
static GArray *find_steps(const Stretch *stretch, MoveKind kind)
{
    guint count = 0, most = stretch->end - stretch->first;
    g_autofree double *values = g_new(double, most), *errors = g_new(double, most);
    g_autofree const TrendPoint **points = g_new(const TrendPoint *, most);
    for (guint i = stretch->first; i < stretch->end; i++) {
        points[count] = series_point(stretch->series, i);
        Student estimate = estimate_of(stretch, points[count], kind);
        values[count] = estimate.value;
        errors[count] = estimate.error;
        count += isfinite(estimate.value) && isfinite(estimate.error);
    }
    g_autoptr(GArray) steps = stats_steps(values, errors, count, stretch->alpha, stretch->least);
    GArray *moves = g_array_new(FALSE, FALSE, sizeof(TrendMove));
    for (guint i = 0; i < steps->len; i++) {
        LevelStep step = g_array_index(steps, LevelStep, i);
        const TrendPoint *good = points[step.earliest - 1], *bad = points[step.latest];
        TrendMove move = {kind, stretch->series, points[step.at], good,
                          bad,  step.before,     step.after};
        g_array_append_val(moves, move);
    }
    return moves;
}

// A step of the baseline at the same place that accounts for the move, so that the arm's own value
// stayed about where it was; or NULL.
static TrendMove *explanation(const TrendMove *move, GArray *of_baseline)
{
    double size = move->after - move->before;
    for (guint i = 0; i < of_baseline->len; i++) {
        TrendMove *other = &g_array_index(of_baseline, TrendMove, i);
        if (other->good < move->bad && move->good < other->bad &&
            fabs(size + other->after - other->before) < fabs(size) / 3)
            return other;
    }
    return NULL;
}

static void add_move(Trend *trend, TrendMove move)
{
    double (*unscale)(double) = move.kind == MOVE_CHANGE ? expm1 : exp;
    move.before = scaled(move.series, move.before, unscale);
    move.after = scaled(move.series, move.after, unscale);
    g_array_append_val(trend->moves, move);
}

// Of the series that share a baseline, only one has `tells_baseline`, so that its moves are listed
// once.
static void find_moves(Trend *trend, TrendSeries *series, const Stretch *stretch,
                       gboolean tells_baseline)
{
    const TrendPoint *first = series_point(series, stretch->first);
    Verdict verdict = first->comparison ? first->comparison->finding.verdict : VERDICT_VOID;
    if (stretch->end - stretch->first == 1 && first->baseline_commit && verdict_differs(verdict)) {
        TrendMove move = {
            MOVE_OWN_COMMITS, series, first, first, first, 0, trend_change(series, first).value};
        g_array_append_val(trend->moves, move);
        series->findings++;
    }
    g_autoptr(GArray) of_change = find_steps(stretch, MOVE_CHANGE);
    g_autoptr(GArray) of_baseline = find_steps(stretch, MOVE_BASELINE);
    for (guint i = 0; i < of_change->len; i++) {
        const TrendMove *move = &g_array_index(of_change, TrendMove, i);
        TrendMove *cause = explanation(move, of_baseline);
        if (cause)
            cause->kind = MOVE_BASELINE_ALONE;
        else
            add_move(trend, *move);
        series->findings += !cause;
    }
    for (guint i = 0; i < of_baseline->len; i++) {
        const TrendMove *move = &g_array_index(of_baseline, TrendMove, i);
        if (tells_baseline || move->kind == MOVE_BASELINE_ALONE)
            add_move(trend, *move);
    }
}

static gboolean share_baseline(const TrendPoint *one, const TrendPoint *other)
{
    return one->comparison && other->comparison && one->run == other->run &&
           one->case_index == other->case_index && one->metric == other->metric &&
           one->comparison->baseline == other->comparison->baseline;
}

static void examine_series(Trend *trend, guint index)
{
    TrendSeries *series = trend->series->pdata[index];
    const TrendPoint *latest = series_latest(series);
    const Design *design = series->design;
    gboolean tells_baseline =
        index == 0 ||
        !share_baseline(series_point(series, 0), series_point(trend->series->pdata[index - 1], 0));
    Stretch stretch = {.series = series,
                       .least = series->differences ? design->margin * fmax(fabs(latest->base), 0)
                                                    : log1p(design->margin),
                       .interval_z = stats_critical_z(1 - design->confidence)};
    for (guint count = series->points->len; stretch.end < count; stretch.first = stretch.end) {
        const char *commit = series_point(series, stretch.first)->baseline_commit;
        while (stretch.end < count &&
               g_strcmp0(commit, series_point(series, stretch.end)->baseline_commit) == 0)
            stretch.end++;
        // The whole trend has one error budget, which its series and stretches share.
        stretch.alpha =
            (1 - design->confidence) / trend->series->len * (stretch.end - stretch.first) / count;
        find_moves(trend, series, &stretch, tells_baseline);
    }
}

static int compare_moves(const void *left, const void *right)
{
    const TrendMove *a = left, *b = right;
    return (a->at->run > b->at->run) - (a->at->run < b->at->run);
}

static void series_free(void *series)
{
    g_array_unref(((TrendSeries *)series)->points);
    g_free(series);
}

Trend *trend_new(const GPtrArray *runs)
{
    Trend *trend = g_new0(Trend, 1);
    trend->runs = g_ptr_array_new();
    trend->series = g_ptr_array_new_with_free_func(series_free);
    trend->moves = g_array_new(FALSE, FALSE, sizeof(TrendMove));
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint run = 0; run < runs->len; run++) {
        g_ptr_array_add(trend->runs, runs->pdata[run]);
        trend->latest = trend_study(trend, run);
        add_run(trend, by_key, run);
    }
    for (guint i = 0; i < trend->series->len; i++)
        examine_series(trend, i);
    g_array_sort(trend->moves, compare_moves);
    return trend;
}

void trend_free(Trend *trend)
{
    g_array_unref(trend->moves);
    g_ptr_array_unref(trend->series);
    g_ptr_array_unref(trend->runs);
    g_free(trend);
}

// What runs must share to be of one experiment, on one machine or on one kind of machine. Runs
// with other --set values are a sweep and not a history.
static char *trend_key(const Study *study, gboolean by_host)
{
    const RunInfo *info = &study->info;
    // Older runs of commands have them only as the names of their arms, or among their arguments.
    g_autofree const char **arms = design_names(study->design->arms);
    char **commands = info->experiment.commands;
    if (!commands && study_is_commands(study))
        commands = study_arm_commit(study, 0) ? info->started.arguments : (char **)arms;
    const char *machine = by_host ? info->machine.hostname : info->machine.cpu;
    g_auto(GStrv) parts =
        STRV_JOIN(STRV(study->design->name, info->title ?: "", machine ?: "", info->backend ?: ""),
                  info->experiment.overrides, commands);
    return g_strjoinv("\n", parts);
}

// `entry` points into an array of Results *.
static const RunInfo *info_at(const void *entry)
{
    return &(*(const Results *const *)entry)->study->info;
}

static int compare_dates(const void *left, const void *right)
{
    return strcmp(info_at(left)->date, info_at(right)->date);
}

// The runners of a CI service have a new name every night, so runs on one kind of machine make a
// trend too. But several on one day are more likely a comparison of boards.
static gboolean on_separate_days(const GPtrArray *runs)
{
    for (guint i = 1; i < runs->len; i++)
        if (strncmp(info_at(&runs->pdata[i - 1])->date, info_at(&runs->pdata[i])->date, DAY) == 0)
            return FALSE;
    return TRUE;
}

static int compare_places(const void *left, const void *right)
{
    guint a = info_at(left)->history_place, b = info_at(right)->history_place;
    return (a > b) - (a < b);
}

static void group_runs(const GPtrArray *all, gboolean by_host, GHashTable *trend_of)
{
    g_autoptr(GHashTable) by_key =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < all->len; i++) {
        Results *results = all->pdata[i];
        if (!results || !results->study->info.date || g_hash_table_contains(trend_of, results))
            continue;
        g_autofree char *key = trend_key(results->study, by_host);
        if (!g_hash_table_contains(by_key, key))
            g_hash_table_insert(by_key, g_strdup(key), g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(by_key, key), results);
    }
    GHashTableIter groups;
    g_hash_table_iter_init(&groups, by_key);
    for (GPtrArray *runs; g_hash_table_iter_next(&groups, NULL, (void **)&runs);) {
        g_ptr_array_sort(runs, compare_dates);
        if (runs->len < FEWEST_RUNS || (!by_host && !on_separate_days(runs)))
            continue;
        gboolean in_history = TRUE;
        for (guint i = 0; i < runs->len; i++) {
            g_hash_table_insert(trend_of, runs->pdata[i], g_ptr_array_ref(runs));
            in_history &= info_at(&runs->pdata[i])->history_place > 0;
        }
        // Old commits may have been measured after new ones. Runs of one commit stay by date.
        if (in_history)
            g_ptr_array_sort(runs, compare_places);
    }
}

GHashTable *trends_find(const GPtrArray *all)
{
    GHashTable *trend_of =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    group_runs(all, TRUE, trend_of);
    group_runs(all, FALSE, trend_of);
    return trend_of;
}
