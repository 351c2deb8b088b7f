// What is odd about the values: drift, outliers, two groups, or a change that points both ways.
#include "verdict/parts.h"

#include "stats/summary.h"

enum { SAMPLE = 1024, FEWEST_FOR_OUTLIERS = 6 };

// An outlier is this many robust deviations from the median, and this fraction of it. Even a few
// well-behaved values seldom reach both.
static const double OUTLIER_DEVIATIONS = 8, OUTLIER_FRACTION = 0.25;
static const double DRIFT_ALPHA = 0.001;
static const double LEAST_DRIFT = 0.05, LEAST_HUMP_GAP = 0.1;

// The change from the start of the fitted line to its end, which stay within the values seen.
static double find_drift(const double *values, guint count, Moments moments)
{
    g_autofree double *order = g_new(double, count);
    for (guint i = 0; i < count; i++)
        order[i] = i;
    Student slope = stats_slope(order, values, count);
    double reach = slope.value * (count - 1) / 2;
    double start = CLAMP(moments.mean - reach, moments.least, moments.most);
    double end = CLAMP(moments.mean + reach, moments.least, moments.most);
    double drift = (end - start) / fabs(start);
    gboolean real = count >= 2 * FEWEST_TRIALS && isfinite(drift) &&
                    fabs(slope.value) > stats_half_width(slope, DRIFT_ALPHA);
    return real && fabs(drift) >= LEAST_DRIFT ? drift : 0;
}

// `first` is the value that came first; by now `values` may be in any order.
static void find_oddities(Diagnostics *found, const Metric *metric, const double *values,
                          double first, double median)
{
    double sample[SAMPLE], low, high;
    guint count = found->count, taken = MIN(count, SAMPLE);
    // Steps of the golden ratio spread a sample over all the values, and lock onto no rhythm.
    for (guint i = 0; i < taken; i++)
        sample[i] = values[count <= SAMPLE ? i : (gsize)(fmod(i * 0.6180339887498949, 1) * count)];
    if (stats_two_humps(sample, taken, &low, &high) && low > 0 &&
        high / low - 1 >= LEAST_HUMP_GAP) {
        found->humps = high / low - 1;
        return;
    }
    double far = MAX(OUTLIER_DEVIATIONS * stats_robust_deviation(sample, taken, median),
                     OUTLIER_FRACTION * median);
    double sign = metric->higher_is_better ? -1 : 1;
    guint outliers = 0, as_bad = 0;
    for (guint i = 0; i < count; i++) {
        outliers += fabs(values[i] - median) > far;
        as_bad += sign * (values[i] - first) >= 0;
    }
    if (sign * (first - median) > far && as_bad == 1) {
        found->slow_first = first / median - 1;
        outliers--;
    }
    found->outliers = outliers;
}

static Diagnostics diagnostics_of(const Design *design, Summary *summary, double *values)
{
    const Metric *metric = design_metric(design, summary->metric);
    Moments moments = stats_moments(values, summary->count);
    summary->mean = moments.mean;
    summary->deviation = sqrt(moments.variance);
    summary->least = moments.least;
    summary->most = moments.most;
    Diagnostics found = {.count = summary->count,
                         .spread =
                             summary->deviation == 0 ? 0 : summary->deviation / fabs(moments.mean)};
    gboolean searched = metric->role == ROLE_PRIMARY && summary->deviation > 0;
    // Other tools' files need not keep their values in the order measured.
    if (searched && design->layout != LAYOUT_UNPAIRED)
        found.drift = find_drift(values, found.count, moments);
    double first = values[0];
    summary->median = stats_median(values, summary->count);
    if (searched && found.count >= FEWEST_FOR_OUTLIERS && summary->median > 0)
        find_oddities(&found, metric, values, first, summary->median);
    return found;
}

Diagnostics *diagnostics_case(const TrialIndex *counted, guint case_index, Results *results)
{
    const Design *design = counted->study->design;
    guint metrics = design->metrics->len;
    Diagnostics *all = g_new0(Diagnostics, (gsize)counted->arms * metrics);
    for (guint arm = 0; arm < counted->arms; arm++)
        for (guint m = 0; m < metrics; m++) {
            g_autoptr(GArray) values = trial_index_values(
                counted, trial_index_arm(counted, case_index, arm), m, G_MAXUINT);
            if (!values->len)
                continue;
            Summary summary = {case_index, arm, m, .count = values->len};
            all[arm * metrics + m] = diagnostics_of(design, &summary, (double *)values->data);
            g_array_append_val(results->summaries, summary);
        }
    return all;
}

void diagnostics_note(const Diagnostics *baseline, const Diagnostics *arm, const Metric *metric,
                      GArray *notes)
{
    double first = baseline->slow_first != 0 ? baseline->slow_first : arm->slow_first;
    if (first != 0)
        notes_add(notes, (Note){NOTE_SLOW_FIRST, .figures = {first}, .names = {metric->unit}});
    if (baseline->drift != 0)
        notes_add(notes, (Note){NOTE_DRIFT, .figures = {baseline->drift}});
    else if (baseline->humps > 0 || arm->humps > 0)
        notes_add(notes, (Note){NOTE_HUMPS, .figures = {MAX(baseline->humps, arm->humps)}});
    guint outliers = baseline->outliers + arm->outliers;
    if (outliers)
        notes_add(notes, (Note){outliers == 1 ? NOTE_OUTLIER : NOTE_OUTLIERS,
                                .figures = {outliers, baseline->count + arm->count}});
}

// A change smaller than this share of the margin has no sign worth speaking of.
static const double LEAST_SHARE_OF_MARGIN = 0.25;

// The ends of a set of changes, and the comparisons that hold them.
typedef struct {
    double change[2];
    Comparison *at[2];
} Span;

static gboolean has_sign(const Comparison *comparison)
{
    return comparison->finding.verdict != VERDICT_VOID &&
           comparison->finding.trials >= FEWEST_TRIALS && comparison->finding.change.value > -1;
}

static void span_add(Span *span, Comparison *comparison, double change)
{
    guint end = change > 0;
    if (fabs(change) > fabs(span->change[end])) {
        span->change[end] = change;
        span->at[end] = comparison;
    }
}

static gboolean span_flips(const Span *span, const Design *design)
{
    return span->at[0] && span->at[1] &&
           MIN(-span->change[0], span->change[1]) >= LEAST_SHARE_OF_MARGIN * design->margin;
}

// The note's first two names are the places of the two ends.
static void span_note(const Span *span, Note note)
{
    note.figures[0] = span->change[0];
    note.figures[1] = span->change[1];
    for (guint end = 0; end < 2; end++)
        notes_add(span->at[end]->finding.notes, note);
}

static void note_across_cases(Results *results)
{
    const Design *design = results->study->design;
    gsize count = (gsize)design->metrics->len * design->arms->len;
    g_autofree Span *spans = g_new0(Span, count);
    for (guint i = 0; i < results->comparisons->len; i++) {
        Comparison *one = &g_array_index(results->comparisons, Comparison, i);
        if (has_sign(one))
            span_add(&spans[one->finding.metric * design->arms->len + one->arm], one,
                     one->finding.change.value);
    }
    for (gsize i = 0; i < count; i++) {
        const Span *span = &spans[i];
        if (span_flips(span, design))
            span_note(
                span,
                (Note){NOTE_FLIPS_WITH_CASE,
                       .names = {design_case(design, span->at[0]->finding.case_index)->name,
                                 design_case(design, span->at[1]->finding.case_index)->name}});
    }
}

// `by_arm` holds the comparisons of one case and metric that have a sign.
static void note_factor(const Design *design, const Contrasts *contrasts, Comparison **by_arm,
                        guint f)
{
    const Factor *factor = design_factor(design, f);
    g_autofree Span *spans = g_new0(Span, factor->levels->len);
    for (guint arm = 0; arm < design->arms->len; arm++) {
        guint partner = contrasts_partner(contrasts, design, arm, f);
        if (!by_arm[arm] || partner == arm ||
            (partner != by_arm[arm]->baseline && !by_arm[partner]))
            continue;
        double start = by_arm[partner] ? by_arm[partner]->finding.change.value : 0;
        span_add(&spans[design_arm(design, arm)->levels[f]], by_arm[arm],
                 (1 + by_arm[arm]->finding.change.value) / (1 + start) - 1);
    }
    for (guint level = 1; level < factor->levels->len; level++) {
        const Span *span = &spans[level];
        gboolean two = design->factors->len == 2;
        if (span_flips(span, design))
            span_note(span,
                      (Note){two ? NOTE_FLIPS_WITH_FACTOR : NOTE_FLIPS_WITH_FACTORS,
                             .names = {design_arm(design, span->at[0]->arm)->name,
                                       design_arm(design, span->at[1]->arm)->name, factor->name,
                                       two ? design_factor(design, 1 - f)->name : NULL}});
    }
}

static void note_across_levels(Results *results, const Contrasts *contrasts)
{
    const Design *design = results->study->design;
    Comparison *all = (Comparison *)results->comparisons->data;
    for (guint first = 0, end = 0; first < results->comparisons->len; first = end) {
        g_autofree Comparison **by_arm = g_new0(Comparison *, design->arms->len);
        for (; end < results->comparisons->len &&
               all[end].finding.case_index == all[first].finding.case_index &&
               all[end].finding.metric == all[first].finding.metric;
             end++)
            by_arm[all[end].arm] = has_sign(&all[end]) ? &all[end] : NULL;
        for (guint f = 0; f < design->factors->len; f++)
            if (contrasts_cover(design, f))
                note_factor(design, contrasts, by_arm, f);
    }
}

void flips_note(Results *results, const Contrasts *contrasts)
{
    // A suite's benchmarks ask different questions, so their signs need not agree.
    if (design_geomean(results->study->design) == NONE)
        note_across_cases(results);
    if (contrasts->factorial)
        note_across_levels(results, contrasts);
}
