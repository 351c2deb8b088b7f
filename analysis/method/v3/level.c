// A screen looks for trials that stand out from their neighbours, and none does if the arm has
// turned slow for good, or is slow half the time. Then the screen as a whole is slower than the
// arm's blocks were. The machine may be the cause, so a few baseline trials follow the screen. If
// those are not slow too, the loss counts until later blocks have refuted it.
#include "method/v3/v3.h"

#include "stats/summary.h"

// The last trials of the arm's screen are set against the baseline's next ones.
enum { RECENT_TRIALS = 8, BASELINE_TRIALS = 4 };
static const double RISE_ALPHA = 0.05;

// How many of an arm's screen trials the look after `blocks` may see.
static guint screens_by(const ArmTrials *arm, guint blocks)
{
    return arm_trials_seen(arm, blocks) - MIN(blocks, arm->count);
}

// The blocks that an arm had at the latest of its screens that this look may see; 0 if it has none.
static guint last_screened_at(const Selection *of, guint term)
{
    const ArmTrials *arm = selection_arm(of, term);
    guint count = screens_by(arm, of->blocks);
    return count ? g_array_index(arm->screens, ScreenEntry, count - 1).blocks : 0;
}

static Student mean_of_last(const Selection *of, const GArray *values, guint most)
{
    guint count = MIN(values->len, most);
    if (!count)
        return (Student){NAN, NAN, 1};
    return v3_mean(of, &g_array_index(values, double, values->len - count), count);
}

// The least by which an arm's screen, or the end of it, was worse than the blocks before it.
static double rise_in_screen(const Selection *of, guint term)
{
    g_autoptr(GArray) alone = v3_screen_values(of, term);
    g_autoptr(GArray) in_blocks = selection_values(of, term);
    guint before = g_array_index(selection_arm(of, term)->screens, ScreenEntry, 0).blocks;
    double level = stats_median((double *)in_blocks->data, MIN(before, in_blocks->len)), rise = 0;
    guint stretches[] = {alone->len, RECENT_TRIALS};
    for (guint i = 0; i < G_N_ELEMENTS(stretches); i++) {
        Student mean = mean_of_last(of, alone, stretches[i]);
        // Too few trials to show their scatter are taken as they are.
        double doubt = alone->len < FEWEST_TRIALS ? 0 : stats_half_width(mean, RISE_ALPHA);
        rise = fmax(rise, v3_loss_sign(of) * (mean.value - level) - doubt);
    }
    return rise;
}

// How many more trials the baselines need, from the look after `blocks` on. Their order within a
// look is not asked, or two arms that are each other's baseline in effects would never finish.
static guint baseline_trials_owed(const Selection *of, guint blocks)
{
    guint owed = 0;
    for (guint term = 0; term < of->contrast->count; term++) {
        const ArmTrials *arm = selection_arm(of, term);
        guint since = screens_by(arm, of->blocks) - screens_by(arm, blocks - 1);
        if (of->contrast->terms[term].weight < 0 && since < BASELINE_TRIALS)
            owed = MAX(owed, BASELINE_TRIALS - since);
    }
    return owed;
}

// The contrast of the means of each arm's last values: `of_arm` of them, or `of_baseline`. A mean
// of the blocks' own ratios would not do, since noise alone raises that.
static double latest_contrast(const Selection *of, GArray *(*values_of)(const Selection *, guint),
                              guint of_arm, guint of_baseline)
{
    double contrast = 0;
    for (guint term = 0; term < of->contrast->count; term++) {
        g_autoptr(GArray) values = values_of(of, term);
        double weight = of->contrast->terms[term].weight;
        contrast += weight * mean_of_last(of, values, weight > 0 ? of_arm : of_baseline).value;
    }
    return contrast;
}

LevelDoubt v3_doubt_level(const Estimate *estimate)
{
    const Selection *of = &estimate->of;
    double sign = v3_loss_sign(of), rise = 0;
    guint latest = 0;
    for (guint term = 0; term < of->contrast->count; term++) {
        guint last = last_screened_at(of, term);
        if (!last || of->contrast->terms[term].weight < 0)
            continue;
        rise += of->contrast->terms[term].weight * rise_in_screen(of, term);
        latest = MAX(latest, last);
    }
    if (!(rise > 0))
        return (LevelDoubt){-INFINITY, 0};
    double loss = sign * ((const RefinedEstimate *)estimate->state)->typical.value + rise;
    guint later_blocks = of->blocks - latest;
    gboolean by_blocks = later_blocks >= FEWEST_TRIALS;
    guint owed = by_blocks ? 0 : baseline_trials_owed(of, latest);
    double since = by_blocks
                       ? latest_contrast(of, selection_values, later_blocks, later_blocks)
                       : latest_contrast(of, v3_screen_values, RECENT_TRIALS, BASELINE_TRIALS);
    return (LevelDoubt){owed ? loss : fmin(loss, sign * since), owed};
}
