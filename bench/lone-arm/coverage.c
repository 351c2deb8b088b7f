// How often the range of a lone arm holds the truth, on recorded noise: lone-arm-coverage
// TRACE...
#include <math.h>
#include <stdio.h>

#include "engine/loop.h"
#include "replay.h"
#include "schedule/aba_policy.h"
#include "stats/summary.h"
#include "verdict/judge.h"

enum { REPLAYS = 400, NEARBY_RUNS = 5 };
static const double TRIAL_S = 0.01;

// As aba time has it when no flag is given.
static Design *default_design(void)
{
    Design *design = design_new("time");
    g_ptr_array_add(design_add_factor(design, "command")->levels, g_strdup("only"));
    design_add_arm(design, NULL, (guint[]){0});
    design_add_case(design, "default");
    design_add_metric(design, "wall_s", "s", ROLE_PRIMARY);
    design->method = METHOD_VERSION;
    design->precision = NAN;
    design->open_ended = TRUE;
    return design;
}

static double median(const GArray *noise, gsize first, gsize count)
{
    g_autofree double *values = g_new(double, count);
    for (gsize i = 0; i < count; i++)
        values[i] = g_array_index(noise, double, (first + i) % noise->len);
    return stats_median(values, count);
}

static gboolean holds(Interval interval, double truth)
{
    return interval.low <= truth && truth <= interval.high;
}

static void print_row(const char *name, const GArray *noise)
{
    double whole = median(noise, 0, noise->len);
    double trials = 0, width = 0, of_nearby = 0, of_whole = 0;
    for (guint seed = 0; seed < REPLAYS; seed++) {
        gsize first = (gsize)seed * noise->len / REPLAYS;
        Replay replay = replay_of((double *)noise->data, noise->len, first);
        replay.trial_s = TRIAL_S;
        g_autoptr(Study) study = study_new(default_design());
        g_autoptr(Policy) policy = aba_policy_new(seed);
        if (!loop_run(&(Loop){.study = study, .policy = policy, .executor = &replay.executor},
                      NULL))
            g_error("a replay failed");
        g_autoptr(Results) results = judge_study(study);
        Interval value = g_array_index(results->values, OwnValue, 0).value;
        trials += study->trials->len;
        width += (value.high - value.low) / 2 / value.value;
        of_nearby += holds(value, median(noise, first, (gsize)NEARBY_RUNS * study->trials->len));
        of_whole += holds(value, whole);
    }
    printf("| %s | %.0f | %.1f%% | %.0f%% | %.0f%% |\n", name, trials / REPLAYS,
           100 * width / REPLAYS, 100 * of_nearby / REPLAYS, 100 * of_whole / REPLAYS);
}

int main(int argc, char **argv)
{
    puts("| Series | Trials | Half-width | Holds a run five times as long | Holds the whole series "
         "|\n"
         "|---|---:|---:|---:|---:|");
    for (int i = 1; i < argc; i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(GArray) noise = replay_read_trace(argv[i], &error);
        if (!noise) {
            g_printerr("%s\n", error->message);
            return 2;
        }
        g_autofree char *name = g_path_get_basename(argv[i]);
        print_row(name, noise);
    }
    return 0;
}
