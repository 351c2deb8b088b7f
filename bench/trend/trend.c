// How often a trend marks a move that is not there, and how well it finds one that is. Every run is
// replayed through aba's own loop, from a place of its own in a series of noise.
#include "search/trend.h"

#include <stdio.h>

#include "../calibration/noise.h"
#include "../calibration/situation.h"
#include "engine/loop.h"
#include "schedule/aba_policy.h"
#include "verdict/judge.h"

enum { NIGHTS = 30 };
static const double STEP = 0.1, GAIN = -0.2;

typedef struct {
    const char *title;
    double before, after;
    guint at; // the first night of `after`
} PlantedHistory;

static const PlantedHistory histories[] = {
    {"no change", 0, 0, NIGHTS},
    {"a steady -20%", GAIN, GAIN, NIGHTS},
    {"+10% from night 16", 0, STEP, 15},
    {"+10% from night 28", 0, STEP, 27},
    {"+10% on the last night", 0, STEP, 29},
};

typedef struct {
    guint false_alarms, found, span;
} TrendCounts;

static Results *replay_night(double change, const GArray *noise, guint64 seed)
{
    Situation situation = {.title = "nightly", .change = change};
    Study *study = study_new(situation_design(&situation, METHOD_VERSION));
    Stage stage;
    stage_init(&stage, &situation, study->design, noise, seed);
    g_autoptr(Policy) policy = aba_policy_new(seed);
    if (!loop_run(&(Loop){.study = study, .policy = policy, .executor = &stage.replay.executor},
                  NULL))
        g_error("a replay failed");
    return judge_study(study);
}

static void night_free(void *results)
{
    Study *study = (Study *)((Results *)results)->study;
    results_free(results);
    study_free(study);
}

// A finding is right when the step lies between the two runs that it would have bisected.
static void count_moves(const PlantedHistory *history, const GPtrArray *runs, TrendCounts *counts)
{
    g_autoptr(Trend) trend = trend_new(runs);
    gboolean found = FALSE, wrong = FALSE;
    for (guint i = 0; i < trend->moves->len; i++) {
        const TrendMove *move = trend_move(trend, i);
        if (!move_is_finding(move))
            continue;
        gboolean right = move->good->run < history->at && move->bad->run >= history->at;
        counts->span += right && !found ? move->bad->run - move->good->run : 0;
        found |= right;
        wrong |= !right;
    }
    counts->found += found;
    counts->false_alarms += wrong;
}

// The histories of one round share their nights, which is a fifth of the work.
static void replay_round(const GArray *noise, guint64 round, TrendCounts *counts)
{
    const double changes[] = {0, GAIN, STEP};
    g_autoptr(GPtrArray) nights = g_ptr_array_new_with_free_func(night_free);
    for (guint i = 0; i < G_N_ELEMENTS(changes) * NIGHTS; i++)
        g_ptr_array_add(nights, replay_night(changes[i / NIGHTS], noise, round * 1000 + i));
    for (guint h = 0; h < G_N_ELEMENTS(histories); h++) {
        g_autoptr(GPtrArray) runs = g_ptr_array_new();
        for (guint night = 0; night < NIGHTS; night++) {
            double change = night < histories[h].at ? histories[h].before : histories[h].after;
            guint kind = change == 0 ? 0 : change == GAIN ? 1 : 2;
            g_ptr_array_add(runs, nights->pdata[kind * NIGHTS + night]);
        }
        count_moves(&histories[h], runs, &counts[h]);
    }
}

// Whether the false alarms are within what chance allows of 5%, and a long step is found.
static gboolean measure(const char *name, const GArray *noise, guint rounds)
{
    TrendCounts counts[G_N_ELEMENTS(histories)] = {0};
    for (guint round = 0; round < rounds; round++)
        replay_round(noise, round + 1, counts);
    gboolean kept = TRUE;
    for (guint h = 0; h < G_N_ELEMENTS(histories); h++) {
        printf("| %s | %s | %.1f%% |", name, histories[h].title,
               100.0 * counts[h].false_alarms / rounds);
        if (histories[h].at < NIGHTS)
            printf(" %.1f%% | %.1f |\n", 100.0 * counts[h].found / rounds,
                   (double)counts[h].span / MAX(counts[h].found, 1));
        else
            puts(" | |");
        kept &= counts[h].false_alarms <= 0.05 * rounds + 2 * sqrt(0.05 * rounds);
        kept &= histories[h].at > NIGHTS / 2 || counts[h].found > rounds / 2;
    }
    fflush(stdout);
    return kept;
}

int main(int argc, char **argv)
{
    int rounds = 200;
    g_autofree char *traces = NULL;
    const GOptionEntry options[] = {
        {"histories", 0, 0, G_OPTION_ARG_INT, &rounds, "Of each kind (default: 200)", "N"},
        {"traces", 0, 0, G_OPTION_ARG_FILENAME, &traces, "The folder of recorded noise", "DIR"},
        {0}};
    g_autoptr(GOptionContext) context = g_option_context_new("NOISE...");
    g_option_context_add_main_entries(context, options, NULL);
    g_autoptr(GError) error = NULL;
    gboolean kept = g_option_context_parse(context, &argc, &argv, &error);
    if (kept)
        puts("| Noise | History | A wrong finding | The step found | Nights to bisect |\n"
             "|---|---|---:|---:|---:|");
    for (int i = 1; i < argc && !error; i++) {
        g_autoptr(GArray) noise = noise_new(argv[i], traces, 1, &error);
        kept &= noise && measure(argv[i], noise, MAX(rounds, 1));
    }
    if (error)
        fprintf(stderr, "bench-trend: %s\n", error->message);
    return !kept;
}
