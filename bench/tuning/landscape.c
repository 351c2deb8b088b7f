#include "landscape.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

#include "base/rng.h"
#include "engine/loop.h"
#include "spec/bounds.h"
#include "stats/summary.h"

const char *const landscape_names[] = {"needle", "flat", "spread", "rugged", NULL};

enum { DROPPED_RUNS = 2 };

// One replay's truth, the same for both methods.
typedef struct {
    double *times; // by candidate
    guint best;
    gsize start; // in the trace
    guint64 seed;
} Truth;

static Truth draw_truth(const Scenario *scenario, guint replay)
{
    Rng rng = rng_keyed(scenario->seed, scenario->kind, replay);
    Truth truth = {.times = g_new(double, scenario->candidates)};
    truth.start = rng_below(&rng, scenario->trace->len);
    truth.seed = rng_next(&rng);
    guint needle = 1 + rng_below(&rng, scenario->candidates - 1);
    for (guint arm = 0; arm < scenario->candidates; arm++) {
        double chance = rng_uniform(&rng), *time = &truth.times[arm];
        if (scenario->kind == LANDSCAPE_RUGGED)
            *time = exp(gsl_cdf_gaussian_Pinv(chance, 0.1));
        else if (scenario->kind != LANDSCAPE_FLAT && arm == needle)
            *time = 0.9;
        else
            *time = scenario->kind == LANDSCAPE_SPREAD && arm ? 1 + chance / 2 : 1;
        truth.best = *time < truth.times[truth.best] ? arm : truth.best;
    }
    return truth;
}

static void count_pick(Tally *sums, const Truth *truth, guint pick, Interval change)
{
    double real = truth->times[pick] / truth->times[0] - 1;
    sums->found += pick == truth->best;
    sums->miss += truth->times[pick] / truth->times[truth->best] - 1;
    if (pick == 0)
        return;
    sums->claimed++;
    sums->bias += change.value - real;
    sums->covered += change.low <= real && real <= change.high;
}

static Tally averages(Tally sums, guint replays)
{
    return (Tally){sums.found / replays, sums.claimed / replays,   sums.trials / replays,
                   sums.miss / replays,  sums.bias / sums.claimed, sums.covered / sums.claimed};
}

Design *landscape_design(guint candidates, guint cases)
{
    Design *design = design_new("landscape");
    design->method = METHOD_VERSION;
    design->max_blocks = USUAL_TUNING_BLOCKS;
    Factor *factor = design_add_factor(design, "C");
    for (guint level = 0; level < candidates; level++) {
        g_ptr_array_add(factor->levels, g_strdup_printf("%u", level));
        design_add_arm(design, NULL, &level);
    }
    for (guint c = 0; c < cases; c++) {
        g_autofree char *name = g_strdup_printf("case %u", c);
        design_add_case(design, name);
    }
    design_add_metric(design, "time", "us", ROLE_PRIMARY);
    return design;
}

static double plant(Replay *replay, const Trial *trial, guint metric G_GNUC_UNUSED, double noise)
{
    return noise * ((const double *)replay->data)[trial->arm];
}

static void search_once(const Scenario *scenario, const Truth *truth, Tally *sums)
{
    g_autoptr(Study) study = study_new(landscape_design(scenario->candidates, 1));
    g_autoptr(GError) error = NULL;
    g_autoptr(TunePlan) plan = tune_plan_new(study->design, &error);
    g_autoptr(Policy) policy = tune_policy_new(plan, truth->seed, 0);
    Replay replay = replay_of((double *)scenario->trace->data, scenario->trace->len, truth->start);
    replay.plant = plant;
    replay.data = truth->times;
    Loop loop = {.study = study, .policy = policy, .executor = &replay.executor};
    if (!loop_run(&loop, &error))
        g_error("%s", error->message);

    g_autoptr(Policy) reader = tune_policy_new(plan, 0, 0);
    const TuneOutcome *search = tune_policy_outcome(reader, study);
    const Standings *standings = search->cases[0];
    g_assert(search->finished);
    sums->trials += study->trials->len;
    count_pick(sums, truth, standings->winner, standings->candidates[standings->winner].change);
}

Tally landscape_search(const Scenario *scenario)
{
    Tally sums = {0};
    for (guint replay = 0; replay < scenario->replays; replay++) {
        Truth truth = draw_truth(scenario, replay);
        search_once(scenario, &truth, &sums);
        g_free(truth.times);
    }
    return averages(sums, scenario->replays);
}

static void sweep_once(const Scenario *scenario, const Truth *truth, guint runs, Tally *sums)
{
    g_autofree double *values = g_new(double, runs);
    gsize position = truth->start;
    double least = INFINITY, baseline = NAN;
    guint pick = 0;
    for (guint arm = 0; arm < scenario->candidates; arm++) {
        for (guint run = 0; run < runs; run++)
            values[run] = truth->times[arm] *
                          g_array_index(scenario->trace, double, position++ % scenario->trace->len);
        double median = stats_median(values + DROPPED_RUNS, runs - DROPPED_RUNS);
        baseline = arm ? baseline : median;
        pick = median < least ? arm : pick;
        least = MIN(least, median);
    }
    sums->trials += runs * scenario->candidates;
    count_pick(sums, truth, pick, (Interval){least / baseline - 1, NAN, NAN});
}

Tally landscape_sweep(const Scenario *scenario, guint runs)
{
    Tally sums = {.covered = NAN};
    for (guint replay = 0; replay < scenario->replays; replay++) {
        Truth truth = draw_truth(scenario, replay);
        sweep_once(scenario, &truth, MAX(runs, DROPPED_RUNS + 1), &sums);
        g_free(truth.times);
    }
    return averages(sums, scenario->replays);
}
