// Replays recorded noise under known histories, through aba's bisection and a plain one.
#include <math.h>
#include <stdio.h>

#include "base/text.h"
#include "histories.h"
#include "replay.h"

static void print_row(const char *trace, HistoryKind kind, const char *method, HistoryTally tally)
{
    printf("%-13s %-10s %-11s", trace, history_names[kind], method);
    gboolean has_step = kind != HISTORY_LEVEL && kind != HISTORY_CREEP;
    double shares[] = {has_step ? tally.found : NAN, tally.named, tally.innocent, tally.creep,
                       tally.covered};
    for (guint i = 0; i < G_N_ELEMENTS(shares); i++)
        if (isnan(shares[i]))
            printf(" %8s", "-");
        else
            printf(" %8.1f", 100 * shares[i]);
    printf(" %7.0f %7.1f %7.2f\n", tally.trials, tally.builds, tally.rebuilds);
    fflush(stdout);
}

static gboolean run_trace(const char *path, char **kinds, HistoryScenario scenario, GError **error)
{
    g_autoptr(GArray) trace = replay_read_trace(path, error);
    if (!trace)
        return FALSE;
    g_autofree char *name = g_path_get_basename(path);
    scenario.trace = trace;
    for (scenario.kind = 0; history_names[scenario.kind]; scenario.kind++) {
        if (kinds && !g_strv_contains((const char *const *)kinds, history_names[scenario.kind]))
            continue;
        print_row(name, scenario.kind, "aba", histories_bisect(&scenario));
        print_row(name, scenario.kind, "median of 5", histories_halve(&scenario));
    }
    return TRUE;
}

static gboolean run(int argc, char **argv, GError **error)
{
    int replays = 500, commits = 64, seed = 1;
    g_auto(GStrv) kinds = NULL;
    const GOptionEntry entries[] = {
        {"replays", 0, 0, G_OPTION_ARG_INT, &replays, "of each trace and history (500)", "N"},
        {"commits", 0, 0, G_OPTION_ARG_INT, &commits, "in a history, with its ends (64)", "N"},
        {"seed", 0, 0, G_OPTION_ARG_INT, &seed, "of histories and schedules (1)", "N"},
        {"history", 0, 0, G_OPTION_ARG_STRING_ARRAY, &kinds, "only this; may be repeated", "NAME"},
        {0}};
    g_autoptr(GOptionContext) context = g_option_context_new("TRACE...");
    g_option_context_add_main_entries(context, entries, NULL);
    if (!g_option_context_parse(context, &argc, &argv, error))
        return FALSE;
    for (char **kind = kinds; kind && *kind; kind++) {
        g_autofree char *hint = text_suggest(*kind, history_names);
        if (!g_strv_contains(history_names, *kind))
            return error_input(error, "there is no history '%s'; %s", *kind, hint);
    }
    if (argc < 2 || replays < 1 || commits < 3)
        return error_input(error, "give a trace, at least one replay and 3 commits; see --help");

    printf("%-13s %-10s %-11s %8s %8s %8s %8s %8s %7s %7s %7s\n", "trace", "history", "method",
           "found %", "named %", "wrong %", "creep %", "cover %", "trials", "builds", "again");
    HistoryScenario scenario = {.commits = commits, .replays = replays, .seed = seed};
    for (int i = 1; i < argc; i++)
        if (!run_trace(argv[i], kinds, scenario, error))
            return FALSE;
    return TRUE;
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    if (run(argc, argv, &error))
        return 0;
    fprintf(stderr, "bench-bisect: %s\n", error->message);
    return ERROR_INPUT;
}
