// A bisection's commits and runs, and what the trials of one run show.
#include "search/bisect.h"

#include "method/method.h"
#include "verdict/judge.h"

// Unless a precision is given, a confirmation goes on until it knows its step to this share of
// itself, and a large step to ten percent.
static const double STEP_PRECISION = 0.75, COARSEST = 0.1;

LineEvidence *evidence_new(guint count, double margin)
{
    LineEvidence evidence = {count, g_new0(CommitState, count),
                             g_array_new(FALSE, FALSE, sizeof(PairResult)), margin};
    return g_memdup2(&evidence, sizeof evidence);
}

void evidence_free(LineEvidence *evidence)
{
    if (!evidence)
        return;
    g_free(evidence->states);
    g_array_unref(evidence->results);
    g_free(evidence);
}

guint evidence_count_refuted(const LineEvidence *evidence)
{
    guint count = 0;
    for (guint i = 0; i < evidence->results->len; i++)
        count += evidence_result(evidence, i)->pair.purpose == PAIR_CONFIRM &&
                 !pair_confirms(evidence_result(evidence, i));
    return count;
}

void pair_set_rules(Design *design, Pair pair, guint refuted)
{
    guint most = MAX(search_rules(design)->most_deciding, design->min_blocks);
    if (design->open_ended || (!isnan(design->time_budget_s) && design->max_blocks > most))
        design->max_blocks = most;
    design->open_ended = FALSE;
    design->time_budget_s = NAN; // that is the whole search's
    if (pair.purpose == PAIR_PROBE) {
        design->min_blocks = FEWEST_TRIALS;
        design->max_blocks = MOST_PROBE_BLOCKS;
    }
    design->planned_blocks = design->max_blocks;
    if (pair.purpose != PAIR_CONFIRM) {
        // No interval is narrow enough to end a probe; the search does that.
        design->precision = pair.purpose == PAIR_PROBE ? 1e-9 : INFINITY;
        return;
    }
    // A confirmation counts in one direction only, so the k-th that could name an innocent commit
    // errs with chance alpha / (k (k + 1)). Those add up to alpha.
    design->confidence = 1 - (1 - design->confidence) * 2 / ((refuted + 1) * (refuted + 2));
    design->min_blocks =
        CLAMP(search_rules(design)->fewest_confirming, design->min_blocks, design->max_blocks);
    if (isnan(design->precision))
        design->precision =
            MAX(design->margin, MIN(STEP_PRECISION * fabs(expm1(pair.expected)), COARSEST));
}

PairResult pair_estimate(const TrialIndex *counted, Pair pair, BisectTarget target)
{
    const Design *design = counted->study->design;
    PairResult result = {pair, .shift = {NAN, NAN, 0}, .change = {NAN, NAN, NAN}};
    int case_index = design_find(design->cases, target.case_name);
    int metric = design_find(design->metrics, target.metric);
    if (case_index == NONE || metric == NONE)
        return result;
    result.blocks = trial_index_arm(counted, case_index, 1)->count;
    if (result.blocks < FEWEST_TRIALS)
        return result;
    Contrast contrast = {CONTRAST_COMPARISON, NULL, NONE, 2, (Term[]){{1, 1}, {0, -1}}};
    g_autoptr(GPtrArray) cache = g_ptr_array_new();
    Estimate estimate =
        estimate_make((Selection){counted, case_index, metric, &contrast, .blocks = result.blocks},
                      method_for(design)->refine, cache);
    if (estimate.of.logs && estimate.count)
        result.shift = estimate.student;
    // With a rhythm in the noise, a short run can fit a second value as well. Only the tested
    // interval shows that.
    if (estimate.of.logs && estimate.interval &&
        result.blocks < search_rules(design)->most_aliased) {
        Interval tested = estimate_interval(&estimate, 0.05);
        double reach = MAX(tested.high - tested.value, tested.value - tested.low);
        result.shift.error = MAX(result.shift.error, MIN(reach, 1) / 3);
    }
    return result;
}

PairResult pair_read(const Study *study, Pair pair, BisectTarget target)
{
    const Design *design = study->design;
    TrialIndex *counted = trial_index_new(study);
    trial_index_update(counted);
    PairResult result = pair_estimate(counted, pair, target);
    trial_index_free(counted);
    result.spent = result.blocks >= design->max_blocks;
    if (pair.purpose == PAIR_PROBE)
        return result;
    g_autoptr(Results) results = judge_study(study);
    for (guint i = 0; i < results->comparisons->len; i++) {
        const Finding *finding = &g_array_index(results->comparisons, Comparison, i).finding;
        if (g_str_equal(design_case(design, finding->case_index)->name, target.case_name) &&
            g_str_equal(design_metric(design, finding->metric)->name, target.metric)) {
            result.verdict = finding->verdict;
            result.change = finding->change;
        }
    }
    return result;
}

void bisect_commit_free(BisectCommit *commit)
{
    g_free(commit->hash);
    g_free(commit->subject);
    g_strfreev(commit->parents);
    g_free(commit->fault);
    g_free(commit);
}

static void line_free(void *data)
{
    BisectLine *line = data;
    g_ptr_array_unref(line->commits);
    evidence_free(line->evidence);
    g_free(line);
}

static void run_clear(void *data)
{
    g_free(((BisectRun *)data)->folder);
}

Bisection *bisection_new(const char *arm)
{
    Bisection bisection = {g_strdup(arm), g_ptr_array_new_with_free_func(line_free),
                           g_array_new(FALSE, FALSE, sizeof(BisectRun)), .next_folder = 1};
    g_array_set_clear_func(bisection.runs, run_clear);
    return g_memdup2(&bisection, sizeof bisection);
}

void bisection_free(Bisection *bisection)
{
    if (!bisection)
        return;
    g_free(bisection->arm);
    g_ptr_array_unref(bisection->lines);
    g_array_unref(bisection->runs);
    g_free(bisection->case_name);
    g_free(bisection->metric);
    g_free(bisection);
}

BisectLine *bisection_add_line(Bisection *bisection, GPtrArray *commits, int outer, guint merge,
                               double margin)
{
    BisectLine line = {commits, outer, merge, evidence_new(commits->len, margin)};
    g_ptr_array_add(bisection->lines, g_memdup2(&line, sizeof line));
    return bisection_line(bisection, bisection->lines->len - 1);
}

// Ranks the comparisons of the ends: a difference first, then void, inconclusive and same. Within a
// rank, the larger change comes first.
static double urgency(const Finding *finding)
{
    static const double ranks[] = {[VERDICT_SAME] = 0,
                                   [VERDICT_INCONCLUSIVE] = 1,
                                   [VERDICT_VOID] = 2,
                                   [VERDICT_BETTER] = 3,
                                   [VERDICT_WORSE] = 3};
    double size = fabs(log1p(finding->change.value));
    return ranks[finding->verdict] + (isfinite(size) ? size / (1 + size) : 0);
}

static void choose_target(Bisection *bisection, const Study *ends)
{
    g_autoptr(Results) results = judge_study(ends);
    const Finding *chosen = NULL;
    for (guint i = 0; i < results->comparisons->len; i++) {
        const Finding *finding = &g_array_index(results->comparisons, Comparison, i).finding;
        if (!chosen || urgency(finding) > urgency(chosen))
            chosen = finding;
    }
    const Design *design = ends->design;
    guint metric = 0;
    while (metric + 1 < design->metrics->len && design_metric(design, metric)->role != ROLE_PRIMARY)
        metric++;
    g_free(bisection->case_name);
    g_free(bisection->metric);
    bisection->case_name =
        g_strdup(design->cases->len ? design_case(design, chosen ? chosen->case_index : 0)->name
                                    : "default");
    bisection->metric = g_strdup(design_metric(design, chosen ? chosen->metric : metric)->name);
}

void bisection_take_result(Bisection *bisection, guint index, const Study *study)
{
    const BisectRun *run = bisection_run(bisection, index);
    if (index == 0)
        choose_target(bisection, study);
    PairResult result = pair_read(study, run->pair, bisection_target(bisection));
    g_array_append_val(bisection_line(bisection, run->line)->evidence->results, result);
}

void bisection_reopen(Bisection *bisection)
{
    const BisectRun *last = bisection_run(bisection, bisection->runs->len - 1);
    GArray *results = bisection_line(bisection, last->line)->evidence->results;
    g_array_set_size(results, results->len - 1);
}

void bisect_line_refresh(BisectLine *line, GHashTable *built)
{
    LineEvidence *evidence = line->evidence;
    for (guint c = 0; c < evidence->count; c++)
        evidence->states[c] = COMMIT_UNTRIED;
    for (guint i = 0; i < evidence->results->len; i++) {
        Pair pair = evidence_result(evidence, i)->pair;
        evidence->states[pair.old] = evidence->states[pair.new] = COMMIT_REMOVED;
    }
    for (guint c = 0; c < evidence->count; c++) {
        const BisectCommit *commit = line_commit(line, c);
        if (commit->fault)
            evidence->states[c] = COMMIT_UNUSABLE;
        else if (evidence->states[c] == COMMIT_REMOVED && built &&
                 g_hash_table_contains(built, commit->hash))
            evidence->states[c] = COMMIT_BUILT;
    }
}
