// The cases take turns, so each round gives every arm one value at every size, and so one line.
// The scatter of those lines from round to round gives the intervals.
#include "verdict/parts.h"

#include "stats/summary.h"

typedef struct {
    const ArmTrials *trials;
    double size, mean, weight;
} FitPoint;

// One arm's lines, round by round.
typedef struct {
    guint count;
    double *fixed, *per_size;
    double largest, misfit;
} Rounds;

static void rounds_clear(Rounds *rounds)
{
    g_free(rounds->fixed);
    g_free(rounds->per_size);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Rounds, rounds_clear)

static double round_value(const Study *study, const ArmTrials *trials, guint index)
{
    const BlockEntry *entry = arm_trials_entry(trials, index);
    guint metric = study->design->fit.metric;
    double value = study_value(study, entry->trial, metric);
    return entry_is_anchor(entry) ? (value + study_value(study, entry->closing, metric)) / 2
                                  : value;
}

// Lowers `blocks` to what all the points have. Noise grows with the value, so a point's weight is
// one over its square: the fit is one of relative errors.
static GArray *find_points(const TestPlan *tests, guint arm, guint *blocks)
{
    const Design *design = tests->study->design;
    GArray *points = g_array_new(FALSE, FALSE, sizeof(FitPoint));
    guint asked = *blocks;
    gboolean positive = TRUE;
    for (guint c = 0; c < design->cases->len; c++) {
        FitPoint point = {trial_index_arm(tests->counted, c, arm), design_case(design, c)->size, 0,
                          1};
        g_autoptr(GArray) values =
            trial_index_values(tests->counted, point.trials, design->fit.metric, asked);
        if (isnan(point.size) || !values->len || trial_index_is_spoiled(tests->counted, c, arm) ||
            trial_index_is_spoiled(tests->counted, c, tests->contrasts->baselines[arm]))
            continue;
        point.mean = stats_moments((double *)values->data, values->len).mean;
        positive &= point.mean > 0;
        *blocks = MIN(*blocks, point.trials->count);
        g_array_append_val(points, point);
    }
    for (guint i = 0; positive && i < points->len; i++)
        g_array_index(points, FitPoint, i).weight =
            pow(g_array_index(points, FitPoint, i).mean, -2);
    return points;
}

static double worst_residual(const FitPoint *points, guint count, const Rounds *rounds)
{
    double fixed = stats_moments(rounds->fixed, rounds->count).mean, worst = 0;
    double per_size = stats_moments(rounds->per_size, rounds->count).mean;
    for (guint i = 0; i < count; i++)
        worst = fmax(worst, fabs((fixed + per_size * points[i].size) / points[i].mean - 1));
    return worst;
}

// Weighted least squares. There are no rounds unless two sizes differ.
static Rounds fit_rounds(const TestPlan *tests, guint arm, guint blocks)
{
    g_autoptr(GArray) found = find_points(tests, arm, &blocks);
    const FitPoint *points = (const FitPoint *)found->data;
    double weight = 0, centre = 0, spread = 0, smallest = INFINITY;
    Rounds rounds = {.largest = -INFINITY};
    for (guint i = 0; i < found->len; i++) {
        weight += points[i].weight;
        centre += points[i].weight * points[i].size;
        smallest = MIN(smallest, points[i].size);
        rounds.largest = MAX(rounds.largest, points[i].size);
    }
    if (!(smallest < rounds.largest))
        return rounds;
    centre /= weight;
    for (guint i = 0; i < found->len; i++)
        spread += points[i].weight * pow(points[i].size - centre, 2);

    rounds.fixed = g_new(double, blocks);
    rounds.per_size = g_new(double, blocks);
    for (guint r = 0; r < blocks; r++) {
        double mean = 0, slope = 0;
        for (guint i = 0; i < found->len; i++) {
            double weighted = points[i].weight * round_value(tests->study, points[i].trials, r);
            mean += weighted / weight;
            slope += weighted * (points[i].size - centre) / spread;
        }
        rounds.fixed[rounds.count] = mean - slope * centre;
        rounds.per_size[rounds.count] = slope;
        rounds.count += isfinite(slope) != 0;
    }
    rounds.misfit = rounds.count ? worst_residual(points, found->len, &rounds) : NAN;
    return rounds;
}

static Interval series_interval(const double *values, guint count, double alpha)
{
    g_autofree double *copy = g_memdup2(values, count * sizeof *values);
    Student mean = stats_series_mean(copy, count);
    mean.error = count < FEWEST_TRIALS ? NAN : mean.error;
    return student_interval(mean, alpha);
}

// Fieller's interval: the ratios R for which a t test finds the mean of y - R x to be zero.
// There is no ratio when the mean of x could itself be zero.
static Interval ratio_change(const double *y, const double *x, guint count, double alpha)
{
    Moments over = stats_moments(y, count), under = stats_moments(x, count);
    double ratio = over.mean / under.mean, squares = 0, products = 0;
    if (!isfinite(ratio) || count < FEWEST_TRIALS)
        return (Interval){isfinite(ratio) ? ratio - 1 : NAN, NAN, NAN};
    for (guint i = 0; i < count; i++) {
        squares += pow(y[i] - ratio * x[i], 2) / (count - 1);
        products += (y[i] - ratio * x[i]) * (x[i] - under.mean) / (count - 1);
    }
    double reach = pow(stats_critical_t(alpha, count - 1), 2) / count;
    double firm = under.mean * under.mean - reach * under.variance;
    if (!(firm > 0))
        return (Interval){NAN, NAN, NAN};
    double middle = ratio - 1 - reach * products / firm;
    double half = sqrt(pow(reach * products, 2) + firm * reach * squares) / firm;
    return (Interval){ratio - 1, middle - half, middle + half};
}

static Line line_of(const TestPlan *tests, guint arm, const Rounds *rounds, double alpha)
{
    Interval none = {NAN, NAN, NAN};
    Line line = {.arm = arm,
                 .baseline = tests->contrasts->baselines[arm],
                 .fixed = series_interval(rounds->fixed, rounds->count, alpha),
                 .per_size = series_interval(rounds->per_size, rounds->count, alpha),
                 .fixed_change = none,
                 .per_size_change = none,
                 .crossing = none,
                 .misfit = rounds->misfit};
    double growing = line.per_size.value * rounds->largest;
    line.share = growing / (line.fixed.value + growing);
    return line;
}

gboolean fit_settles(const TestPlan *tests, guint blocks)
{
    const Design *design = tests->study->design;
    double alpha = test_plan_alphas(tests, TRUE, blocks, looks_part(&tests->looks, blocks)).verdict;
    for (guint arm = 0; arm < design->arms->len; arm++) {
        g_auto(Rounds) rounds = fit_rounds(tests, arm, blocks);
        if (rounds.count < blocks)
            continue;
        Line line = line_of(tests, arm, &rounds, alpha);
        double allowed =
            design->margin * fabs(line.fixed.value + line.per_size.value * rounds.largest);
        if (line.fixed.high - line.fixed.value > allowed ||
            (line.per_size.high - line.per_size.value) * fabs(rounds.largest) > allowed)
            return FALSE;
    }
    return TRUE;
}

// Two lines meet where the gap between their fixed parts is made up by the gap between their
// slopes.
static Interval crossing(const Rounds *own, const Rounds *base, guint count, double alpha)
{
    g_autofree double *lead = g_new(double, count), *closing = g_new(double, count);
    for (guint r = 0; r < count; r++) {
        lead[r] = own->fixed[r] - base->fixed[r];
        closing[r] = base->per_size[r] - own->per_size[r];
        // Rounding alone would have parallel lines cross, far away.
        double height = fabs(base->fixed[r]) + fabs(base->per_size[r] * base->largest);
        if (fabs(closing[r] * base->largest) < 1e-9 * height)
            closing[r] = 0;
    }
    Interval change = ratio_change(lead, closing, count, alpha);
    return (Interval){change.value + 1, change.low + 1, change.high + 1};
}

static void compare_lines(const TestPlan *tests, Line *line, const Rounds *rounds, double alpha)
{
    g_auto(Rounds) base = fit_rounds(tests, line->baseline, G_MAXUINT);
    guint count = MIN(rounds->count, base.count);
    if (!count)
        return;
    line->fixed_change = ratio_change(rounds->fixed, base.fixed, count, alpha);
    line->per_size_change = ratio_change(rounds->per_size, base.per_size, count, alpha);
    line->crossing = crossing(rounds, &base, count, alpha);
}

void fit_conclude(const TestPlan *tests, Results *results)
{
    const Design *design = tests->study->design;
    for (guint arm = 0; arm < design->arms->len && design->fit.metric != NONE; arm++) {
        g_auto(Rounds) rounds = fit_rounds(tests, arm, G_MAXUINT);
        if (!rounds.count || tests->study->refusal)
            continue;
        double planned = looks_part(&tests->looks, rounds.count);
        double part = planned > 0 ? planned : looks_left(&tests->looks, rounds.count);
        double alpha = test_plan_alphas(tests, TRUE, rounds.count, part).verdict;
        Line line = line_of(tests, arm, &rounds, alpha);
        if (line.baseline != arm)
            compare_lines(tests, &line, &rounds, alpha);
        g_array_append_val(results->lines, line);
    }
}

Note fit_shortfall(const Results *results)
{
    const Design *design = results->study->design;
    const Fit *fit = &design->fit;
    for (guint i = 0; i < results->lines->len; i++) {
        const Line *line = &g_array_index(results->lines, Line, i);
        if ((int)line->arm == fit->share_arm && line->share < fit->min_share - 1e-9)
            return (Note){NOTE_FIXED_COST,
                          {line->share, fit->min_share},
                          {design_metric(design, fit->metric)->name,
                           design_arm(design, line->arm)->name,
                           fit->size_name ? fit->size_name : "size"}};
    }
    return (Note){0};
}
