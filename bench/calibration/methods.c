#include "methods.h"

#include <gsl/gsl_sort_double.h>

#include "engine/loop.h"
#include "schedule/aba_policy.h"
#include "verdict/judge.h"

enum { GROUPED_TRIALS = 100, FIRST_ROUNDS = 50, MORE_ROUNDS = 10, MOST_ROUNDS = 300 };
static const double PEER_ALPHA = 0.05;

static Showing showing_new(void)
{
    return (Showing){.counts = {[COUNT_FOUND] = TRUE, [COUNT_SAME] = TRUE, [COUNT_HOLDS] = TRUE}};
}

static void count_verdict(Showing *showing, const Situation *situation, Verdict verdict)
{
    gboolean gain = (situation->change > 0) == situation->higher_is_better;
    gboolean *counts = showing->counts;
    counts[COUNT_DIFFERS] |= verdict_differs(verdict);
    counts[COUNT_FOUND] &= verdict == (gain ? VERDICT_BETTER : VERDICT_WORSE);
    counts[COUNT_SAME] &= verdict == VERDICT_SAME;
    counts[COUNT_NOT_WORSE] |= verdict == VERDICT_SAME || verdict == VERDICT_BETTER;
    counts[COUNT_BETTER] |= verdict == VERDICT_BETTER;
    counts[COUNT_VOID] |= verdict == VERDICT_VOID;
}

// The method's own policy, but for a block that would go past a number of trials.
typedef struct {
    Policy policy, *inner;
    guint most_trials, blocks_left;
} CappedPolicy;

static gboolean next_within_cap(Policy *policy, const Study *study, Block *block)
{
    CappedPolicy *self = (CappedPolicy *)policy;
    return self->blocks_left-- && self->inner->next(self->inner, study, block) &&
           study->trials->len + block->slots->len <= self->most_trials;
}

static void replay(Study *study, Stage *stage)
{
    g_autoptr(Policy) policy = aba_policy_make(stage->seed, !stage->situation->stop_blocks);
    CappedPolicy capped = {{.next = next_within_cap},
                           policy,
                           situation_most_trials(stage->situation, study->design),
                           stage->situation->stop_blocks ?: G_MAXUINT};
    if (!loop_run(
            &(Loop){.study = study, .policy = &capped.policy, .executor = &stage->replay.executor},
            NULL))
        g_error("a replay failed");
}

// Of the t interval of each trial of the arm against its two neighbours, at the last look's level.
static double paired_width(const Results *results)
{
    const Study *study = results->study;
    g_autofree double *pairs = g_new(double, study->trials->len);
    guint count = 0;
    for (guint i = 0; i < study->trials->len; i++)
        if (study_trial(study, i)->arm)
            pairs[count++] = log(study_value(study, i, 0)) -
                             log(study_value(study, i - 1, 0) * study_value(study, i + 1, 0)) / 2;
    double alpha = g_array_index(results->looks, Look, results->looks->len - 1).alpha;
    return 2 * stats_half_width(stats_mean(pairs, count), alpha);
}

Showing method_aba(guint method, const Situation *situation, const Noise *noise, guint64 seed)
{
    g_autoptr(Study) study = study_new(situation_design(situation, method));
    Stage stage;
    stage_init(&stage, situation, study->design, noise->common, seed);
    stage.arm_noise = noise->arms;
    replay(study, &stage);
    study->design->planned_blocks = study->design->planned_blocks ?: study->design->max_blocks;
    for (guint i = 0; i < situation->extensions; i++) {
        study->design->max_blocks *= 2;
        study_add_event(study, (Event){EVENT_GAP, .trial = study->trials->len + 1});
        replay(study, &stage);
    }

    g_autoptr(Results) results = judge_study(study);
    Showing showing = showing_new();
    showing.trials = study->trials->len;
    for (guint i = 0; i < results->comparisons->len; i++) {
        const Finding *finding = &g_array_index(results->comparisons, Comparison, i).finding;
        count_verdict(&showing, situation, finding->verdict);
        double truth = finding->statistic == STATISTIC_MEAN && noise->arms ? noise->mean_change
                                                                           : situation->change;
        showing.counts[COUNT_MISSED] |=
            finding->change.low > truth + 1e-9 || finding->change.high < truth - 1e-9;
        if (situation->count == COUNT_WIDTH)
            showing.width =
                (log1p(finding->change.high) - log1p(finding->change.low)) / paired_width(results);
    }
    for (guint i = 0; i < results->effects->len && situation->change == 0; i++)
        count_verdict(&showing, situation,
                      g_array_index(results->effects, Effect, i).finding.verdict);
    for (guint i = 0; i < results->claims->len; i++) {
        ClaimState state = g_array_index(results->claims, ClaimResult, i).state;
        showing.counts[COUNT_HOLDS] &= state == CLAIM_HOLDS;
        showing.counts[COUNT_BROKEN] |= state == CLAIM_BROKEN;
    }
    return showing;
}

// Each test gives the sign of a significant change, or 0.
static int welch(const double *baseline, const double *arm, guint count)
{
    Student parts[] = {stats_mean(arm, count), stats_mean(baseline, count)};
    parts[1].value = -parts[1].value;
    Student change = stats_sum(parts, 2);
    return fabs(change.value) > stats_half_width(change, PEER_ALPHA) ? (change.value > 0 ? 1 : -1)
                                                                     : 0;
}

// The normal approximation, corrected for ties.
static int mann_whitney(const double *baseline, const double *arm, guint count)
{
    double values[2 * GROUPED_TRIALS], in_arm[2 * GROUPED_TRIALS], ranks = 0, ties = 0;
    guint all = 2 * count;
    for (guint i = 0; i < all; i++) {
        values[i] = i < count ? baseline[i] : arm[i - count];
        in_arm[i] = i >= count;
    }
    gsl_sort2(values, 1, in_arm, 1, all);
    for (guint first = 0, end = 0; first < all; first = end) {
        double tied_in_arm = 0;
        for (; end < all && values[end] == values[first]; end++)
            tied_in_arm += in_arm[end];
        ranks += tied_in_arm * (first + 1 + end) / 2;
        ties += pow(end - first, 3) - (end - first);
    }
    double excess = ranks - count * (all + 1) / 2.0;
    double variance = count * count / 12.0 * (all + 1 - ties / (all * (all - 1.0)));
    return fabs(excess) > stats_critical_z(PEER_ALPHA) * sqrt(variance) ? (excess > 0 ? 1 : -1) : 0;
}

// One case's values, by arm and metric.
typedef struct {
    Stage *stage;
    guint case_index, arms, metrics, rounds;
    double (*values)[MOST_ROUNDS];
} Sheet;

static void run_trial(const Sheet *sheet, guint arm, guint round)
{
    double values[8];
    g_assert(sheet->metrics <= G_N_ELEMENTS(values));
    Executor *executor = &sheet->stage->replay.executor;
    replay_trial(executor, &(Trial){.case_index = sheet->case_index, .arm = arm},
                 &(Outcome){.values = values}, NULL);
    for (guint m = 0; m < sheet->metrics; m++)
        sheet->values[arm * sheet->metrics + m][round] = values[m];
}

// Counts the verdicts into `showing`, and returns whether every comparison is significant.
static gboolean test_sheet(const Sheet *sheet, Peer peer, Showing *showing)
{
    const Situation *situation = sheet->stage->situation;
    gboolean all = TRUE;
    for (guint arm = 1; arm < sheet->arms; arm++)
        for (guint m = 0; m < sheet->metrics - situation->controls; m++) {
            int sign = (peer == PEER_MANN_WHITNEY ? mann_whitney : welch)(
                sheet->values[m], sheet->values[arm * sheet->metrics + m], sheet->rounds);
            count_verdict(showing, situation,
                          !sign                                       ? VERDICT_INCONCLUSIVE
                          : (sign > 0) == situation->higher_is_better ? VERDICT_BETTER
                                                                      : VERDICT_WORSE);
            all &= sign != 0;
        }
    return all;
}

static void run_grouped(Sheet *sheet)
{
    sheet->rounds = GROUPED_TRIALS;
    for (guint arm = 0; arm < sheet->arms; arm++)
        for (guint round = 0; round < sheet->rounds; round++)
            run_trial(sheet, arm, round);
}

static void run_round_robin(Sheet *sheet)
{
    Showing ignored = showing_new();
    for (guint until = FIRST_ROUNDS; until <= MOST_ROUNDS; until += MORE_ROUNDS) {
        for (; sheet->rounds < until; sheet->rounds++)
            for (guint arm = 0; arm < sheet->arms; arm++)
                run_trial(sheet, arm, sheet->rounds);
        if (test_sheet(sheet, PEER_ROUND_ROBIN, &ignored))
            return;
    }
}

Showing method_peer(Peer peer, const Situation *situation, const Noise *noise, guint64 seed)
{
    g_autoptr(Design) design = situation_design(situation, METHOD_VERSION);
    Stage stage;
    stage_init(&stage, situation, design, noise->common, seed);
    Showing showing = showing_new();
    guint arms = design->arms->len, metrics = design->metrics->len;
    g_autofree void *values = g_new(double, (gsize)MOST_ROUNDS *arms *metrics);
    for (guint c = 0; c < design->cases->len; c++) {
        Sheet sheet = {&stage, c, arms, metrics, 0, values};
        (peer == PEER_ROUND_ROBIN ? run_round_robin : run_grouped)(&sheet);
        test_sheet(&sheet, peer, &showing);
    }
    showing.trials = stage.replay.trials;
    return showing;
}
