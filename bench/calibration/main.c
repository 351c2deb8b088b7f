// Replays noise with a known truth through aba's schedule and verdicts, and through its peers'
// methods. Prints a Markdown table, and exits 1 if aba misses a target.
#include <math.h>
#include <stdio.h>

#include "base/rng.h"
#include "methods.h"
#include "noise.h"
#include "stats/summary.h"

enum { DEFAULT_REPLAYS = 2000 };
static const double MOST_VOID = 5, MOST_MISSED = 5, MOST_MISSED_UNLIKE = 7; // percent

typedef struct {
    char *traces, *only;
    int replays, seed, method;
    gboolean quick;
} Options;

typedef struct {
    double percent[COUNTS];
    double trials;
    guint replays;
} Tally;

static const char *const count_names[COUNTS] = {
    "`better` or `worse`",
    "found",
    "`same`",
    "`same` or `better`",
    "`better`",
    "`void`",
    "holds",
    "broken",
    "missed",
    "width",
};

static Tally tally(Peer peer, const Situation *situation, const Noise *noise,
                   const Options *options)
{
    Tally sum = {.replays = options->replays};
    if (options->quick)
        sum.replays = MAX(sum.replays / MAX(situation->arms / 2, 1) / MAX(situation->cases, 1), 1);
    for (guint i = 0; i < sum.replays; i++) {
        Rng rng = rng_keyed(options->seed, g_str_hash(situation->noise), i);
        guint64 seed = rng_next(&rng);
        Showing showing = peer == PEER_ABA ? method_aba(options->method, situation, noise, seed)
                          : peer == PEER_METHOD_2 ? method_aba(2, situation, noise, seed)
                                                  : method_peer(peer, situation, noise, seed);
        for (Count count = 0; count < COUNTS; count++)
            sum.percent[count] += showing.counts[count];
        sum.percent[COUNT_WIDTH] += showing.width;
        sum.trials += (double)showing.trials / sum.replays;
    }
    for (Count count = 0; count < COUNTS; count++)
        sum.percent[count] *= 100.0 / sum.replays;
    return sum;
}

// Whether the planted change is the true one, so that intervals should hold it and checks pass it.
static gboolean is_honest(const Situation *situation)
{
    return situation->quirk != QUIRK_RARE && situation->quirk != QUIRK_REGULAR &&
           situation->quirk != QUIRK_CARRY && situation->quirk != QUIRK_TIRES;
}

static gboolean has_true_change(const Situation *situation)
{
    gboolean rounded = situation->quirk == QUIRK_TICKS || situation->quirk == QUIRK_COARSE;
    return is_honest(situation) && !situation->lone && !(rounded && situation->change != 0);
}

// A quick run has so few replays that it is given two standard errors of grace.
static gboolean meets_targets(const Situation *situation, const Tally *ours, gboolean quick)
{
    double limits[][2] = {
        {ours->percent[situation->count], situation->most > 0 ? situation->most : INFINITY},
        {100 - ours->percent[situation->count], 100 - situation->least},
        {is_honest(situation) ? ours->percent[COUNT_VOID] : 0, MOST_VOID},
        {has_true_change(situation) ? ours->percent[COUNT_MISSED] : 0,
         situation->arm_noise ? MOST_MISSED_UNLIKE : MOST_MISSED},
    };
    for (guint i = 0; i < G_N_ELEMENTS(limits); i++) {
        double limit = limits[i][1];
        if (limits[i][0] >
            limit + (quick && limit < 100 ? 2 * sqrt(limit * (100 - limit) / ours->replays) : 0))
            return FALSE;
    }
    return situation->most_trials == 0 || ours->trials <= situation->most_trials;
}

static void print_target(const Situation *situation)
{
    if (situation->most > 0)
        printf(" ≤ %g", situation->most);
    if (situation->least > 0)
        printf(" ≥ %g", situation->least);
    if (situation->most_trials > 0)
        printf(" (≤ %g)", situation->most_trials);
}

// Method 2 costs as much to replay as the newest, so it runs only where a target refers to it.
static gboolean can_show(Peer peer, const Situation *situation)
{
    if (peer == PEER_METHOD_2)
        return situation->beside_method_2 > 0;
    return !situation->arm_noise && !situation->lone && situation->one_in == 0 &&
           situation->cases < 2 && !situation->extensions && !situation->compare &&
           !situation->sliced && !situation->max_blocks && situation->count != COUNT_SAME &&
           situation->count < COUNT_VOID;
}

static gboolean print_row(const Situation *situation, const Noise *noise, const Options *options)
{
    Tally ours = tally(PEER_ABA, situation, noise, options);
    gboolean met = meets_targets(situation, &ours, options->quick);
    Tally earlier = {0};
    if (!options->quick && can_show(PEER_METHOD_2, situation))
        earlier = tally(PEER_METHOD_2, situation, noise, options);
    // Two methods part ways on the same replays, so each figure has a percent of grace.
    if (earlier.replays && situation->most == 0)
        met &= ours.percent[situation->count] >= earlier.percent[situation->count] - 1 &&
               ours.trials <= 1.01 * situation->beside_method_2 * earlier.trials;
    printf("| %s | %s | %u | %s |", situation->title, situation->noise, ours.replays,
           count_names[situation->count]);
    print_target(situation);
    printf(" | **%.1f** (%.0f)%s | %.1f |", ours.percent[situation->count], ours.trials,
           met ? "" : " MISSED", ours.percent[COUNT_VOID]);
    printf(has_true_change(situation) ? " %.1f |" : " |", 100 - ours.percent[COUNT_MISSED]);
    for (Peer peer = PEER_METHOD_2; peer < PEERS; peer++) {
        if (options->quick || !can_show(peer, situation)) {
            printf(" |");
            continue;
        }
        Tally theirs = peer == PEER_METHOD_2 ? earlier : tally(peer, situation, noise, options);
        printf(peer == PEER_METHOD_2      ? " %.1f (%.0f) |"
               : peer == PEER_ROUND_ROBIN ? " %.0f (%.0f) |"
                                          : " %.0f |",
               theirs.percent[situation->count], theirs.trials);
    }
    printf("\n");
    fflush(stdout);
    return met || situation->falls_short;
}

static gboolean is_chosen(const Situation *situation, const Options *options)
{
    g_autofree char *name = g_strdup_printf("%s | %s", situation->title, situation->noise);
    return (!options->only || g_regex_match_simple(options->only, name, 0, 0)) &&
           (options->traces || !noise_is_recorded(situation->arm_noise ?: situation->noise));
}

// Scales the series to a median of 1, and returns its mean.
static double normalise(GArray *series)
{
    double *values = (double *)series->data;
    g_autofree double *copy = g_memdup2(values, series->len * sizeof *values);
    double median = stats_median(copy, series->len);
    for (guint i = 0; i < series->len; i++)
        values[i] /= median;
    return stats_moments(values, series->len).mean;
}

static gboolean print_table(const Options *options, gboolean *all_met, GError **error)
{
    puts("| Truth | Noise | Replays | Counted | Target | aba | Void | Cover | Method 2 | Welch | "
         "Mann-Whitney | Round-robin |\n|---|---|---|---|---|---|---|---|---|---|---|---|");
    for (const Situation *situation = situations; situation->title; situation++) {
        if (!is_chosen(situation, options))
            continue;
        g_autoptr(GArray) common =
            noise_new(situation->noise, options->traces, options->seed, error);
        g_autoptr(GArray) own =
            common && situation->arm_noise
                ? noise_new(situation->arm_noise, options->traces, options->seed + 1, error)
                : NULL;
        if (!common || (situation->arm_noise && !own))
            return FALSE;
        double mean = own || situation->lone ? normalise(common) : NAN;
        Noise noise = {common, own, own ? normalise(own) / mean - 1 : NAN};
        *all_met &= print_row(situation, &noise, options);
    }
    return TRUE;
}

static gboolean parse_options(Options *options, int argc, char **argv, GError **error)
{
    const GOptionEntry entries[] = {
        {"traces", 0, 0, G_OPTION_ARG_FILENAME, &options->traces,
         "The folder of pinned.txt, unpinned.txt, bursty.txt and public/; without it, synthetic "
         "noise only",
         "DIR"},
        {"replays", 0, 0, G_OPTION_ARG_INT, &options->replays, "For each row (2000)", "N"},
        {"seed", 0, 0, G_OPTION_ARG_INT, &options->seed, "Of the noise and the schedules (1)", "N"},
        {"method", 0, 0, G_OPTION_ARG_INT, &options->method, "Its version (the newest)", "N"},
        {"only", 0, 0, G_OPTION_ARG_STRING, &options->only, "Rows whose 'truth | noise' matches",
         "REGEX"},
        {"quick", 0, 0, G_OPTION_ARG_NONE, &options->quick,
         "No peers, fewer replays of large designs, and grace for the sampling error", NULL},
        {0},
    };
    g_autoptr(GOptionContext) context =
        g_option_context_new("- hold the verdicts to their promise");
    g_option_context_add_main_entries(context, entries, NULL);
    if (!g_option_context_parse(context, &argc, &argv, error))
        return FALSE;
    if (argc > 1 || options->replays < 1 || options->method < 2 || options->method > METHOD_VERSION)
        return error_input(error, "give only options, and at least one replay; see --help");
    return TRUE;
}

int main(int argc, char **argv)
{
    Options options = {.replays = DEFAULT_REPLAYS, .seed = 1, .method = METHOD_VERSION};
    g_autoptr(GError) error = NULL;
    gboolean all_met = TRUE;
    if (!parse_options(&options, argc, argv, &error) || !print_table(&options, &all_met, &error))
        fprintf(stderr, "calibration: %s\n", error->message);
    g_free(options.traces);
    g_free(options.only);
    return error ? ERROR_INPUT : !all_met;
}
