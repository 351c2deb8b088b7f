#include "situation.h"

#include <math.h>

#include <gsl/gsl_cdf.h>

#include "base/rng.h"

// A chain has 2.8 trials to a block on average.
enum { MOST_TRIALS = 240, MOST_CHEAP_TRIALS = 600, CHAIN_BLOCKS = 90 };

static void add_factor(Design *design, const char *name, guint levels)
{
    Factor *factor = design_add_factor(design, name);
    for (guint level = 0; level < levels; level++)
        g_ptr_array_add(factor->levels, g_strdup_printf("%s%u", name, level));
}

Design *situation_design(const Situation *situation, guint method)
{
    Design *design = design_new(situation->title);
    guint arms = situation->lone ? 1 : MAX(situation->arms, 2),
          first = situation->factorial ? 2 : arms;
    add_factor(design, "a", first);
    if (situation->factorial)
        add_factor(design, "b", arms / first);
    for (guint arm = 0; arm < arms; arm++)
        design_add_arm(design, NULL, (guint[]){arm % first, arm / first});
    for (guint c = 0; c < MAX(situation->cases, 1); c++)
        design_add_case(design, "case");
    for (guint m = 0; m < MAX(situation->metrics, 1); m++)
        design_add_metric(design, "metric", "", ROLE_PRIMARY)->higher_is_better =
            situation->higher_is_better;
    for (guint m = 0; m < situation->controls; m++)
        design_add_metric(design, "control", "", ROLE_CONTROL);
    if (situation->claim && !design_add_claim(design, situation->claim, NULL))
        g_error("not a claim: %s", situation->claim);
    design->compare = situation->compare ? 0 : NONE;
    design->batch_size = MAX(situation->suite, 1);
    design->method = method;
    design->turns = situation->sliced ? TURNS_SLICED : TURNS_NONE;
    design->open_ended = situation->trial_s > 0;
    design->planned_blocks = design->open_ended ? OPEN_PLAN_BLOCKS : 0;
    if (arms == 2 && !design->open_ended)
        design->max_blocks = CHAIN_BLOCKS;
    design->max_blocks = situation->max_blocks ? situation->max_blocks : design->max_blocks;
    return design;
}

guint situation_most_trials(const Situation *situation, const Design *design)
{
    gboolean alone = design->arms->len == 2 && design->cases->len == 1;
    guint most = design->open_ended ? MOST_CHEAP_TRIALS : MOST_TRIALS;
    return alone && !situation->extensions ? most : G_MAXUINT;
}

static gboolean is_baseline(const Stage *stage, guint arm)
{
    return stage->situation->compare ? arm % 2 == 0 : arm == 0;
}

static gboolean follows_other_work(const Stage *stage, const Trial *trial)
{
    return stage->previous.case_index != trial->case_index ||
           (stage->situation->compare && stage->previous.arm / 2 != trial->arm / 2);
}

static double plant(Replay *replay, const Trial *trial, guint metric, double noise)
{
    Stage *stage = replay->data;
    if (metric == 0) {
        stage->previous = stage->latest;
        stage->latest = *trial;
    }
    guint last = stage->design->arms->len - 1;
    gboolean touched = !is_baseline(stage, trial->arm) &&
                       design_metric(stage->design, metric)->role == ROLE_PRIMARY;
    const Situation *situation = stage->situation;
    Rng rng = rng_keyed(stage->seed, replay->trials, 1);
    // A series' own drift would leave no one truth, so its values are drawn in any order.
    if (stage->arm_noise)
        noise = touched ? g_array_index(stage->arm_noise, double,
                                        rng_below(&rng, stage->arm_noise->len))
                        : replay->noise[rng_below(&rng, replay->length)];
    if (situation->sliced && !stage->arm_noise) {
        stage->block_noise = stage->previous.block == trial->block ? stage->block_noise : noise;
        noise = stage->block_noise * (1 + 0.01 * gsl_cdf_ugaussian_Pinv(rng_uniform(&rng)));
    }
    double factor = touched ? 1 + situation->change : 1, value = noise * factor;
    double slow = (situation->slow ?: 3) * value;
    guint one_in = situation->one_in ?: 10;
    switch (situation->quirk) {
    case QUIRK_RARE:
        return trial->arm == last && rng_below(&rng, one_in) == 0 ? slow : value;
    case QUIRK_STALLS:
        return rng_below(&rng, 50) == 0 ? 1.6 * value : value;
    case QUIRK_TIRES:
        return trial->arm == last && stage->arm_trials++ >= one_in ? slow : value;
    case QUIRK_REGULAR:
        return trial->arm == last && (stage->phase + stage->arm_trials++) % one_in == 0 ? slow
                                                                                        : value;
    case QUIRK_CARRY:
        return stage->previous.arm == last ? 1.2 * value : value;
    case QUIRK_NOISY_ARM:
        return trial->arm == last ? value : factor;
    case QUIRK_TICKS:
        return round(value * (10 + stage->tick_phase));
    case QUIRK_COARSE:
        return round(value * (2 + stage->tick_phase));
    case QUIRK_AROUND_0:
        return value - 1;
    case QUIRK_COLD:
        return follows_other_work(stage, trial) ? 1.3 * value : value;
    default:
        return value;
    }
}

void stage_init(Stage *stage, const Situation *situation, const Design *design, const GArray *noise,
                guint64 seed)
{
    Rng rng = rng_keyed(seed, 0, 0);
    guint position = rng_below(&rng, noise->len);
    *stage = (Stage){.replay = replay_of((const double *)noise->data, noise->len, position),
                     .situation = situation,
                     .design = design,
                     .seed = seed,
                     .tick_phase = rng_uniform(&rng)};
    stage->phase = rng_below(&rng, G_MAXINT);
    stage->replay.trial_s = situation->trial_s ?: 1;
    stage->replay.metrics = design->metrics->len;
    stage->replay.plant = plant;
    stage->replay.data = stage;
}
