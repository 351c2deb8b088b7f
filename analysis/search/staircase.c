// Each result is the sum of the changes in the gaps that it spans, plus noise. A shape is fitted by
// weighted least squares, and scored by Laplace's approximation to its posterior weight.
#include "search/staircase.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_linalg.h>
#include <gsl/gsl_randist.h>
#include <string.h>

#include "stats/summary.h"

// Prior odds against one step, given that the ends differ.
static const double ODDS_OF_NOTHING = 0.02, ODDS_OF_ANOTHER = 0.3, ODDS_OF_CREEP = 0.15;
// The sizes of steps follow a Cauchy distribution whose scale is this many margins.
static const double SIZE_MARGINS = 3;
// Two builds of like code differ a little, by about this share of the margin.
static const double BUILD_NOISE = 0.2;
// A short run can be quiet by luck. So its variance gains its own and the usual one, each times
// this over its blocks.
static const double SHORT_BLOCKS = 1.5;
// A probe is an outlier when it is this many errors from what the others make of it.
static const double OUTLIER_ERRORS = 2.5;
// It keeps the equations solvable where a creep and steps could stand in for each other.
static const double RIDGE = 1e-3;

enum { MOST_TERMS = MOST_STEPS + 1 };

static gboolean counts(const PairResult *result)
{
    return isfinite(result->shift.value) && isfinite(result->shift.error);
}

static double block_variance(const PairResult *result)
{
    return result->shift.error * result->shift.error * result->blocks;
}

static double usual_block_variance(const LineEvidence *evidence)
{
    g_autofree double *variances = g_new0(double, evidence->results->len);
    guint count = 0;
    for (guint i = 0; i < evidence->results->len; i++)
        if (counts(evidence_result(evidence, i)))
            variances[count++] = block_variance(evidence_result(evidence, i));
    return stats_median(variances, MAX(count, 1));
}

static void weigh_results(Staircase *stairs)
{
    const LineEvidence *evidence = stairs->evidence;
    double usual = usual_block_variance(evidence), least = BUILD_NOISE * log1p(evidence->margin);
    stairs->weights = g_new0(double, evidence->results->len);
    for (guint i = 0; i < evidence->results->len; i++) {
        const PairResult *result = evidence_result(evidence, i);
        if (!counts(result))
            continue;
        double doubt = SHORT_BLOCKS / result->blocks;
        double variance = (1 + doubt) * block_variance(result) + doubt * usual;
        stairs->weights[i] = 1 / (variance / result->blocks + least * least);
    }
}

static void list_commits(Staircase *stairs)
{
    const LineEvidence *evidence = stairs->evidence;
    g_autofree guint8 *measured = g_new0(guint8, evidence->count);
    measured[0] = measured[evidence->count - 1] = TRUE;
    for (guint i = 0; i < evidence->results->len; i++) {
        const PairResult *result = evidence_result(evidence, i);
        if (counts(result))
            measured[result->pair.old] = measured[result->pair.new] = TRUE;
    }
    stairs->commits = g_new0(guint, 2 * (gsize)evidence->results->len + 2);
    for (guint commit = 1; commit < evidence->count; commit++)
        if (measured[commit])
            stairs->commits[++stairs->gaps] = commit;
}

static GapSpan gaps_of(const Staircase *stairs, Pair pair)
{
    GapSpan span = {0, 0};
    while (stairs->commits[span.from] < pair.old)
        span.from++;
    while (stairs->commits[span.to] < pair.new)
        span.to++;
    return span;
}

static void add_equations(Staircase *stairs, const PairResult *result, double weight)
{
    GapSpan span = gaps_of(stairs, result->pair);
    for (guint g = span.from; g < span.to; g++) {
        stairs->pulls[g] += weight * result->shift.value;
        for (guint h = span.from; h < span.to; h++)
            stairs->gram[(gsize)g * stairs->gaps + h] += weight;
    }
}

// The covariance of the gaps' changes, if each is free to have its own.
static double *free_covariance(const Staircase *stairs)
{
    gsize count = stairs->gaps;
    double *cells = g_memdup2(stairs->gram, sizeof(double) * count * count);
    for (gsize g = 0; g < count; g++)
        cells[g * count + g] += RIDGE;
    gsl_matrix matrix = gsl_matrix_view_array(cells, count, count).matrix;
    gsl_linalg_cholesky_decomp1(&matrix);
    gsl_linalg_cholesky_invert(&matrix);
    return cells;
}

static Student free_change(const Staircase *stairs, const double *covariance, GapSpan span)
{
    double value = 0, variance = 0;
    for (gsize g = span.from; g < span.to; g++)
        for (guint h = 0; h < stairs->gaps; h++) {
            value += covariance[g * stairs->gaps + h] * stairs->pulls[h];
            variance += h >= span.from && h < span.to ? covariance[g * stairs->gaps + h] : 0;
        }
    return (Student){value, sqrt(variance), INFINITY};
}

// A probe that the other results contradict would be averaged with them into a shape that none of
// them shows. So the worst such is taken to be as uncertain as it is far out.
static gboolean discount_outlier(Staircase *stairs)
{
    g_autofree double *covariance = free_covariance(stairs);
    double worst = OUTLIER_ERRORS, distance = 0;
    int outlier = NONE;
    for (guint i = 0; i < stairs->evidence->results->len; i++) {
        const PairResult *result = evidence_result(stairs->evidence, i);
        if (result->pair.purpose != PAIR_PROBE || stairs->weights[i] == 0)
            continue;
        Student all = free_change(stairs, covariance, gaps_of(stairs, result->pair));
        double from_others = 1 - stairs->weights[i] * all.error * all.error;
        double residual = fabs(result->shift.value - all.value);
        if (from_others > 0.01 && residual * sqrt(stairs->weights[i] / from_others) > worst) {
            worst = residual * sqrt(stairs->weights[i] / from_others);
            distance = residual / from_others;
            outlier = (int)i;
        }
    }
    if (outlier == NONE)
        return FALSE;
    double weight = 1 / (1 / stairs->weights[outlier] + distance * distance);
    add_equations(stairs, evidence_result(stairs->evidence, outlier),
                  weight - stairs->weights[outlier]);
    stairs->weights[outlier] = weight;
    return TRUE;
}

static GapSpan span_of(const StairShape *shape, guint term)
{
    return term < shape->steps ? (GapSpan){shape->gaps[term], shape->gaps[term] + 1}
                               : (GapSpan){shape->creep_from, shape->creep_to};
}

static double share_of(const Staircase *stairs, GapSpan span, guint gap)
{
    return (double)staircase_length(stairs, gap, gap + 1) /
           staircase_length(stairs, span.from, span.to);
}

static double product_of(const Staircase *stairs, GapSpan a, GapSpan b)
{
    double sum = 0;
    for (guint g = a.from; g < a.to; g++)
        for (guint h = b.from; h < b.to; h++)
            sum += share_of(stairs, a, g) * share_of(stairs, b, h) *
                   stairs->gram[(gsize)g * stairs->gaps + h];
    return sum;
}

// Sets the sizes, and gives the logarithm of the likelihood with their doubt integrated out.
static double solve(const Staircase *stairs, const GapSpan *spans, guint terms, Student *sizes)
{
    g_autofree double *cells = g_new0(double, (gsize)terms *(terms + 1));
    double *pulls = cells + (gsize)terms * terms;
    for (guint i = 0; i < terms; i++) {
        for (guint g = spans[i].from; g < spans[i].to; g++)
            pulls[i] += share_of(stairs, spans[i], g) * stairs->pulls[g];
        for (guint j = 0; j <= i; j++)
            cells[i * terms + j] = product_of(stairs, spans[i], spans[j]) + (i == j ? RIDGE : 0);
    }
    gsl_matrix matrix = gsl_matrix_view_array(cells, terms, terms).matrix;
    gsl_linalg_cholesky_decomp1(&matrix);
    double score = 0;
    for (guint i = 0; i < terms; i++)
        score += log(sqrt(2 * G_PI) / cells[i * terms + i]);
    gsl_linalg_cholesky_invert(&matrix);
    for (guint i = 0; i < terms; i++) {
        sizes[i] = (Student){0, sqrt(cells[i * terms + i]), INFINITY};
        for (guint j = 0; j < terms; j++)
            sizes[i].value += cells[i * terms + j] * pulls[j];
        score += sizes[i].value * pulls[i] / 2;
    }
    return score;
}

// Every commit is as likely as any other to be a step. A creep is less likely for each of its ends
// that had to be chosen among the gaps.
static double prior_of(const Staircase *stairs, const StairShape *shape, guint term)
{
    GapSpan span = span_of(shape, term);
    double length = staircase_length(stairs, span.from, span.to);
    double margin = log1p(stairs->evidence->margin);
    Student size = shape->sizes[term];
    double odds = gsl_ran_cauchy_pdf(size.value, hypot(SIZE_MARGINS * margin, size.error)) *
                  (term ? ODDS_OF_ANOTHER : 1);
    if (term < shape->steps)
        return odds * length / (stairs->evidence->count - 1);
    // If each commit moves the metric by this much, they are steps and not a creep.
    if (fabs(size.value) / length > margin / 2)
        return 0;
    return odds * ODDS_OF_CREEP / (span.from > 0 ? stairs->gaps : 1) /
           (span.to < stairs->gaps ? stairs->gaps : 1);
}

static StairShape fitted(const Staircase *stairs, StairShape shape)
{
    guint terms = shape.steps + shape_creeps(&shape);
    GapSpan spans[MOST_TERMS];
    for (guint i = 0; i < terms; i++)
        spans[i] = span_of(&shape, i);
    shape.score = terms ? solve(stairs, spans, terms, shape.sizes) : log(ODDS_OF_NOTHING);
    for (guint i = 0; i < terms; i++)
        shape.score += log(prior_of(stairs, &shape, i));
    return shape;
}

static StairShape without_step(StairShape shape, guint step)
{
    memmove(shape.gaps + step, shape.gaps + step + 1, (--shape.steps - step) * sizeof(guint));
    return shape;
}

static StairShape with_step(StairShape shape, guint gap)
{
    guint at = shape.steps++;
    for (; at > 0 && shape.gaps[at - 1] > gap; at--)
        shape.gaps[at] = shape.gaps[at - 1];
    shape.gaps[at] = gap;
    return shape;
}

static void try_shape(const Staircase *stairs, StairShape shape, StairShape *best)
{
    shape = fitted(stairs, shape);
    if (shape.score > best->score + 1e-9)
        *best = shape;
}

static void try_creep(const Staircase *stairs, StairShape shape, gint64 from, gint64 to,
                      StairShape *best)
{
    shape.creep_from = (guint)from;
    shape.creep_to = (guint)to;
    if (from >= 0 && to <= stairs->gaps && to - from >= 2)
        try_shape(stairs, shape, best);
}

GapSpan staircase_room(const Staircase *stairs, const StairShape *shape, guint step)
{
    return (GapSpan){step ? shape->gaps[step - 1] + 1 : 0,
                     step + 1 < shape->steps ? shape->gaps[step + 1] : stairs->gaps};
}

static void try_other_steps(const Staircase *stairs, const StairShape *shape, StairShape *best)
{
    for (guint g = 0; g < stairs->gaps && shape->steps < MOST_STEPS; g++)
        if (!shape_has_step(shape, g))
            try_shape(stairs, with_step(*shape, g), best);
    for (guint s = 0; s < shape->steps; s++) {
        StairShape rest = without_step(*shape, s);
        GapSpan room = staircase_room(stairs, shape, s);
        try_shape(stairs, rest, best);
        for (guint g = room.from; g < room.to; g++)
            if (g != shape->gaps[s])
                try_shape(stairs, with_step(rest, g), best);
    }
}

static void try_other_creeps(const Staircase *stairs, const StairShape *shape, StairShape *best)
{
    gint64 from = shape->creep_from, to = shape->creep_to;
    try_creep(stairs, *shape, 0, stairs->gaps, best);
    for (guint s = 0; s < shape->steps; s++) {
        StairShape rest = without_step(*shape, s);
        gint64 gap = shape->gaps[s];
        if (shape_creeps(shape)) {
            try_creep(stairs, rest, MIN(from, gap), MAX(to, gap + 1), best);
            continue;
        }
        try_creep(stairs, rest, gap - 1, gap + 1, best);
        try_creep(stairs, rest, gap, gap + 2, best);
        if (s < rest.steps)
            try_creep(stairs, without_step(rest, s), gap, rest.gaps[s] + 1, best);
    }
    if (!shape_creeps(shape))
        return;
    for (gint64 move = -1; move <= 1; move += 2) {
        try_creep(stairs, *shape, from + move, to, best);
        try_creep(stairs, *shape, from, to + move, best);
    }
    StairShape level = *shape;
    level.creep_from = level.creep_to = 0;
    try_shape(stairs, level, best);
}

// Takes the best single change until none helps.
static StairShape climb(const Staircase *stairs, StairShape start)
{
    StairShape best = fitted(stairs, start), last;
    do {
        last = best;
        try_other_steps(stairs, &last, &best);
        try_other_creeps(stairs, &last, &best);
    } while (best.score > last.score);
    return best;
}

Staircase *staircase_fit(const LineEvidence *evidence)
{
    Staircase *stairs = g_new0(Staircase, 1);
    stairs->evidence = evidence;
    weigh_results(stairs);
    list_commits(stairs);
    stairs->gram = g_new0(double, (gsize)stairs->gaps * stairs->gaps);
    stairs->pulls = g_new0(double, stairs->gaps);
    for (guint i = 0; i < evidence->results->len; i++)
        if (stairs->weights[i] > 0)
            add_equations(stairs, evidence_result(evidence, i), stairs->weights[i]);
    for (guint i = 0; i < evidence->results->len && discount_outlier(stairs); i++)
        continue;
    stairs->best = climb(stairs, (StairShape){0});
    // A creep is a good first guess at two steps, and no single change leads from it to them.
    if (shape_creeps(&stairs->best)) {
        StairShape steps = {0};
        for (guint n = 0; n < 2; n++) {
            StairShape more = {.score = -INFINITY};
            try_other_steps(stairs, &steps, &more);
            steps = more;
        }
        try_shape(stairs, climb(stairs, steps), &stairs->best);
    }
    return stairs;
}

void staircase_free(Staircase *stairs)
{
    g_free(stairs->commits);
    g_free(stairs->weights);
    g_free(stairs->gram);
    g_free(stairs->pulls);
    g_free(stairs);
}

double *staircase_locate(const Staircase *stairs, guint step)
{
    const StairShape *best = &stairs->best;
    StairShape rest = without_step(*best, step);
    GapSpan room = staircase_room(stairs, best, step);
    double total = exp(fitted(stairs, rest).score - best->score);
    double *chances = g_new0(double, stairs->gaps);
    for (guint g = room.from; g < room.to; g++) {
        StairShape moved = fitted(stairs, with_step(rest, g));
        double weight = exp(moved.score - best->score);
        total += weight;
        // A far smaller step elsewhere is another way of there being none.
        if (moved.sizes[step].value / best->sizes[step].value > 1.0 / 3)
            chances[g] = weight;
    }
    for (guint g = 0; g < stairs->gaps; g++)
        chances[g] /= total;
    return chances;
}

Student staircase_further_step(const Staircase *stairs, guint gap, double *odds)
{
    *odds = 0;
    if (stairs->best.steps == MOST_STEPS)
        return (Student){0, INFINITY, INFINITY};
    StairShape more = fitted(stairs, with_step(stairs->best, gap));
    guint step = 0;
    while (more.gaps[step] != gap)
        step++;
    Student size = more.sizes[step];
    double margin = log1p(stairs->evidence->margin);
    *odds = exp(more.score - stairs->best.score) *
            (gsl_cdf_gaussian_Q(margin - size.value, size.error) +
             gsl_cdf_gaussian_Q(margin + size.value, size.error));
    return size;
}

Student staircase_level(const Staircase *stairs, guint index)
{
    g_autofree double *covariance = free_covariance(stairs);
    return free_change(stairs, covariance, (GapSpan){0, index});
}
