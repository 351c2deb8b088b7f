#include "histories.h"

#include "base/rng.h"
#include "engine/loop.h"
#include "replay.h"
#include "stats/summary.h"
#include "workflow/bisect/bisect.h"

const char *const history_names[] = {"one-step", "level",  "creep",      "two-steps",
                                     "gain",     "broken", "creep+step", NULL};

static const double MARGIN = 0.03, CONFIDENCE = 0.95;
// The machine moves on during a build, by this many trials.
enum { BUILD_TRIALS = 500, PLAIN_RUNS = 5 };

typedef struct {
    guint count;
    double *times;
    double *steps; // by commit: the step that it makes, or 0
    guint8 *broken;
    guint step_count;
    Rng rng;
    Replay replay;
    guint running[2]; // the commits of the two arms
} PlantedHistory;

static void planted_clear(PlantedHistory *history)
{
    g_free(history->times);
    g_free(history->steps);
    g_free(history->broken);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PlantedHistory, planted_clear)

static void plant_step(PlantedHistory *history, double size)
{
    guint commit;
    do
        commit = 1 + rng_below(&history->rng, history->count - 1);
    while (history->steps[commit] != 0);
    history->steps[commit] = size;
    history->step_count++;
}

static PlantedHistory plant_history(const HistoryScenario *scenario, guint replay)
{
    static const double sizes[][2] = {[HISTORY_ONE_STEP] = {0.1},
                                      [HISTORY_TWO_STEPS] = {0.1, 0.15},
                                      [HISTORY_SMALL_GAIN] = {0.2, -0.06},
                                      [HISTORY_BROKEN] = {0.1},
                                      [HISTORY_CREEP_STEP] = {0.1}};
    guint count = scenario->commits;
    HistoryKind kind = scenario->kind;
    PlantedHistory history = {count, g_new(double, count), g_new0(double, count),
                              g_new0(guint8, count),
                              .rng = rng_keyed(scenario->seed, kind, replay)};
    for (guint i = 0; i < 2 && sizes[kind][i] != 0; i++)
        plant_step(&history, sizes[kind][i]);
    double creep = kind == HISTORY_CREEP || kind == HISTORY_CREEP_STEP ? 0.002 : 0;
    history.times[0] = 1;
    for (guint c = 1; c < count; c++) {
        history.times[c] = history.times[c - 1] * (1 + history.steps[c] + creep);
        history.broken[c] =
            kind == HISTORY_BROKEN && c + 1 < count && rng_below(&history.rng, 5) == 0;
    }
    history.replay = replay_of((double *)scenario->trace->data, scenario->trace->len,
                               rng_below(&history.rng, scenario->trace->len));
    return history;
}

static double plant(Replay *replay, const Trial *trial, guint metric G_GNUC_UNUSED, double noise)
{
    const PlantedHistory *history = replay->data;
    return noise * history->times[history->running[trial->arm]];
}

static gboolean build(PlantedHistory *history, LineEvidence *evidence, Pair pair, guint commit,
                      HistoryTally *sums)
{
    if (evidence->states[commit] == COMMIT_BUILT)
        return TRUE;
    guint built = 0;
    for (guint c = 0; c < evidence->count; c++)
        built += evidence->states[c] == COMMIT_BUILT;
    if (built == MOST_WORKTREES)
        evidence->states[bisect_spare(evidence, pair)] = COMMIT_REMOVED;
    sums->builds++;
    sums->rebuilds += evidence->states[commit] == COMMIT_REMOVED;
    history->replay.position += BUILD_TRIALS;
    evidence->states[commit] = history->broken[commit] ? COMMIT_UNUSABLE : COMMIT_BUILT;
    return !history->broken[commit];
}

// The rules of `aba bisect` when it is given none.
static Design *design_of(const LineEvidence *evidence, Pair pair)
{
    Design *design = design_new("history");
    Factor *factor = design_add_factor(design, "commit");
    for (guint level = 0; level < 2; level++) {
        g_ptr_array_add(factor->levels, g_strdup(level ? "new" : "old"));
        design_add_arm(design, NULL, &level);
    }
    design_add_case(design, "default");
    design_add_metric(design, "time", "us", ROLE_PRIMARY);
    design->method = METHOD_VERSION;
    design->margin = MARGIN;
    design->confidence = CONFIDENCE;
    design->precision = NAN;
    design->open_ended = TRUE;
    pair_set_rules(design, pair, evidence_count_refuted(evidence));
    return design;
}

static void run_pair(PlantedHistory *history, LineEvidence *evidence, Pair pair, HistoryTally *sums)
{
    BisectTarget target = {"default", "time"};
    g_autoptr(Study) study = study_new(design_of(evidence, pair));
    study->info.seed = rng_next(&history->rng);
    g_autoptr(Policy) policy =
        pair_policy_new(study->design, evidence, pair, target, study->info.seed);
    history->running[0] = pair.old;
    history->running[1] = pair.new;
    history->replay.plant = plant;
    history->replay.data = history;
    Loop loop = {
        .study = study, .policy = policy, .executor = &history->replay.executor, .warmup = 1};
    g_autoptr(GError) error = NULL;
    if (!loop_run(&loop, &error))
        g_error("%s", error->message);
    sums->trials += study->trials->len;
    PairResult result = pair_read(study, pair, target);
    g_array_append_val(evidence->results, result);
}

// Whether it holds a step, and is as narrow as the commits that build allow.
static gboolean is_right(const PlantedHistory *history, guint old, guint new)
{
    gboolean holds = FALSE;
    for (guint c = old + 1; c <= new; c++) {
        holds |= history->steps[c] != 0;
        if (c < new && !history->broken[c])
            return FALSE;
    }
    return holds;
}

static void count_steps(const PlantedHistory *history, const FoundSteps *found, HistoryTally *sums,
                        double *confirmed)
{
    guint right = 0, named = 0, innocent = 0;
    for (guint i = 0; i < found->steps->len; i++) {
        const FoundStep *step = found_step(found, i);
        if (step->state != STEP_CONFIRMED)
            continue;
        double real = history->times[step->new] / history->times[step->old] - 1;
        right += is_right(history, step->old, step->new);
        named += step_names_commit(step);
        innocent += step_names_commit(step) && history->steps[step->new] == 0;
        sums->covered += step->change.low <= real && real <= step->change.high;
        ++*confirmed;
    }
    sums->found += right == history->step_count;
    sums->named += named > 0;
    sums->innocent += innocent > 0;
    sums->creep += found->creeps;
}

static HistoryTally averages(HistoryTally sums, double replays, double confirmed)
{
    return (HistoryTally){sums.found / replays,  sums.named / replays,     sums.innocent / replays,
                          sums.creep / replays,  sums.covered / confirmed, sums.trials / replays,
                          sums.builds / replays, sums.rebuilds / replays};
}

HistoryTally histories_bisect(const HistoryScenario *scenario)
{
    HistoryTally sums = {0};
    double confirmed = 0;
    for (guint replay = 0; replay < scenario->replays; replay++) {
        g_auto(PlantedHistory) history = plant_history(scenario, replay);
        g_autoptr(LineEvidence) evidence = evidence_new(history.count, MARGIN);
        for (Pair pair; bisect_next(evidence, &pair);)
            if (build(&history, evidence, pair, pair.old, &sums) &&
                build(&history, evidence, pair, pair.new, &sums))
                run_pair(&history, evidence, pair, &sums);
        g_auto(FoundSteps) found = found_steps(evidence, CONFIDENCE);
        count_steps(&history, &found, &sums, &confirmed);
    }
    return averages(sums, scenario->replays, confirmed);
}

// NaN when it does not build.
static double plain_median(PlantedHistory *history, guint commit, HistoryTally *sums)
{
    Replay *replay = &history->replay;
    sums->builds++;
    replay->position += BUILD_TRIALS;
    if (history->broken[commit])
        return NAN;
    double values[PLAIN_RUNS];
    for (guint i = 0; i < PLAIN_RUNS; i++)
        values[i] = history->times[commit] * replay->noise[replay->position++ % replay->length];
    sums->trials += PLAIN_RUNS;
    return stats_median(values, PLAIN_RUNS);
}

static void halve_once(PlantedHistory *history, HistoryTally *sums)
{
    guint old = 0, new = history->count - 1;
    double good = plain_median(history, old, sums), bad = plain_median(history, new, sums);
    if (fabs(bad / good - 1) < MARGIN) {
        sums->found += history->step_count == 0;
        return;
    }
    g_autofree guint8 *tried = g_new0(guint8, history->count);
    for (guint skipped = 0; skipped < new - old - 1;) {
        guint inside = new - old - 1, commit = old + 1 + (inside / 2 + skipped) % inside;
        double value = tried[commit] ? NAN : plain_median(history, commit, sums);
        tried[commit] = TRUE;
        skipped = isnan(value) ? skipped + 1 : 0;
        if (!isnan(value))
            *(fabs(value - good) < fabs(value - bad) ? &old : &new) = commit;
    }
    sums->found += history->step_count == 1 && is_right(history, old, new);
    sums->named += new == old + 1;
    sums->innocent += new == old + 1 && history->steps[new] == 0;
}

HistoryTally histories_halve(const HistoryScenario *scenario)
{
    HistoryTally sums = {0};
    for (guint replay = 0; replay < scenario->replays; replay++) {
        g_auto(PlantedHistory) history = plant_history(scenario, replay);
        halve_once(&history, &sums);
    }
    return averages(sums, scenario->replays, NAN);
}
