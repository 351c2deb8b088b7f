// The one next step that is most likely to bring an answer, chosen from what the run itself saw.
// Notes say only what was seen. A question that is answered gets no advice.
#include "report/experiment/view.h"

#include "base/strv.h"
#include "folder/folder.h"
#include "report/origin.h"

// More trials are the first advice if they take at most the short wait, and are no longer advised
// if they take more than the longest.
enum { SHORT_WAIT_S = 60, LONGEST_WAIT_S = 3600, WARMING_C = 10 };

static const char COOL_IT[] =
    "The machine grew hot. Set system.cool_to in an experiment file, and run again.";

typedef struct {
    const Note *void_reason; // of the first void
    gboolean open;           // more trials could change the answer
    gboolean maybe_layout, coarse;
    double growth;   // how many times its trials the furthest comparison needs; 0 when unknown
    double others;   // the mean number of cores that other work took
    gboolean heated; // the machine throttled, or grew warm
} Doubts;

static void weigh_notes(Doubts *doubts, const Finding *finding)
{
    for (guint i = 0; finding->notes && i < finding->notes->len; i++) {
        const Note *note = &g_array_index(finding->notes, Note, i);
        if (finding->cause && !doubts->void_reason)
            doubts->void_reason = note;
        doubts->maybe_layout |= note->kind == NOTE_LAYOUT;
        doubts->coarse |= note->kind == NOTE_COARSE;
        doubts->open |= note->kind == NOTE_IMPRECISE || note->kind == NOTE_CONTROL_IN_DOUBT;
    }
}

static void weigh_machine(Doubts *doubts, const Study *study)
{
    double sum = 0, count = 0, first_c = NAN;
    for (guint i = 0; i < study->events->len; i++) {
        json_t *readings = study_event(study, i)->readings, *degrees;
        if (!json_is_number(json_object_get(readings, "foreign_cpu")))
            continue;
        sum += json_get_number(readings, "foreign_cpu", 0) +
               json_get_number(readings, "stolen_cpu", 0);
        count++;
        const char *zone;
        double hottest_c = NAN;
        json_object_foreach (json_object_get(readings, "temperatures_c"), zone, degrees)
            hottest_c = fmax(hottest_c, json_number_value(degrees));
        first_c = isnan(first_c) ? hottest_c : first_c;
        doubts->heated |= json_is_true(json_object_get(readings, "throttled")) ||
                          hottest_c - first_c >= WARMING_C;
    }
    doubts->others = sum / fmax(count, 1);
}

// Where there are claims, they are the question, and one can be decided without a verdict.
static Doubts find_doubts(const Results *results)
{
    Doubts doubts = {0};
    weigh_machine(&doubts, results->study);
    for (guint i = 0; i < results->values->len; i++)
        weigh_notes(&doubts, &g_array_index(results->values, OwnValue, i).finding);
    for (guint i = 0; i < results->comparisons->len; i++) {
        const Comparison *one = &g_array_index(results->comparisons, Comparison, i);
        weigh_notes(&doubts, &one->finding);
        doubts.open |= one->finding.verdict == VERDICT_INCONCLUSIVE;
        doubts.growth =
            fmax(doubts.growth, (double)one->trials_needed / MAX(one->finding.trials, 1));
    }
    if (results->claims->len)
        doubts.open = doubts.maybe_layout = FALSE;
    for (guint i = 0; i < results->claims->len; i++)
        doubts.open |= g_array_index(results->claims, ClaimResult, i).lacks_trials;
    return doubts;
}

// Turns help a program that only computes, on one CPU, for at least a few turns.
static gboolean turns_would_help(const Results *results)
{
    const Design *design = results->study->design;
    static const char *const names[] = {"wall_s", "user_s", "sys_s", "cpu_wait_s"};
    gboolean helps =
        results->study->info.experiment.could_slice && results->study->info.started.repeat;
    for (guint i = 0; helps && i < design->cases->len * design->arms->len; i++) {
        double means[G_N_ELEMENTS(names)];
        for (guint m = 0; m < G_N_ELEMENTS(names); m++) {
            const Summary *all =
                results_summary(results, i / design->arms->len, i % design->arms->len,
                                design_find(design->metrics, names[m]));
            means[m] = all ? all->mean : 0;
        }
        double busy = (means[1] + means[2]) / (means[0] - means[3]);
        helps = means[0] > 0.01 && busy > 0.9 && busy < 1.2;
    }
    return helps;
}

static char *advise_more_trials(const Results *results, const Doubts *doubts, char ***command)
{
    const Study *study = results->study;
    const RunInfo *info = &study->info;
    if (!info->started.command || !study->source)
        return g_strdup("Take more samples of each arm, and analyze them together.");
    if (study->design->method == 1)
        return g_strdup("Start a new run, since one of aba's first method cannot be extended.");
    double spent_s = study->trials->len ? study_trial(study, study->trials->len - 1)->start_s : 0;
    // Without an estimate, plan for four times the trials, which halve the interval.
    double needed_s = fmax(spent_s * ((doubts->growth > 0 ? doubts->growth : 4) - 1), 0);
    if (needed_s > SHORT_WAIT_S && turns_would_help(results)) {
        *command = STRV_JOIN(STRV("aba", info->started.command, "--sliced"), info->started.repeat);
        return g_strdup("The arms only compute, so turns would cut the noise. Unless they write to "
                        "one file, run:");
    }
    gboolean crowded = doubts->others >= fmax(0.3, 0.1 * info->machine.cpus);
    if (needed_s > SHORT_WAIT_S && doubts->heated && !crowded)
        return g_strdup(COOL_IT);
    if (needed_s > LONGEST_WAIT_S && !crowded)
        return g_strdup(
            "More trials would take hours. Run again with a wider --margin, if one would serve.");
    g_autofree char *time =
        g_strdup_printf("%.0fmin", CLAMP(ceil(needed_s / 60), 1, crowded ? 5 : 60));
    g_auto(GStrv) resume = folder_resume_words(study->source);
    *command = STRV_JOIN(resume, STRV("--time", time));
    return crowded ? g_strdup_printf("Other work took %.1f of the machine's cores. Stop it if you "
                                     "can, and add trials:",
                                     doubts->others)
                   : g_strdup("Add trials:");
}

// NULL when there is none. Other voids than these say for themselves what went wrong.
static char *next_step(const Results *results, char ***command)
{
    const Study *study = results->study;
    Doubts doubts = find_doubts(results);
    NoteKind reason = doubts.void_reason ? doubts.void_reason->kind : NOTE_NONE;
    if (study->info.started.command && study->info.state != RUN_DONE)
        return NULL; // its note says how to finish it
    if (reason == NOTE_NO_RETURN && doubts.heated)
        return g_strdup(COOL_IT);
    if (reason == NOTE_NO_RETURN)
        return g_strdup(
            "Reset what an arm leaves behind, such as files or caches, in a prepare hook.");
    if (reason == NOTE_FIXED_COST)
        return g_strdup("Use larger sizes.");
    if (results_status(results) != 0)
        return NULL;
    if (doubts.open && doubts.coarse)
        return g_strdup(
            "Time more work or print more digits. If the metric is a count, declare it `exact`.");
    if (doubts.open)
        return advise_more_trials(results, &doubts, command);
    return doubts.maybe_layout
               ? g_strdup("To rule out the layout of the code, run again with --relink.")
               : NULL;
}

void advice_add(Page *page, const Results *results)
{
    g_auto(GStrv) command = NULL;
    g_autofree char *text = next_step(results, &command);
    if (text)
        page_say(page, TONE_PLAIN, "Next step: %s", text);
    if (command)
        page_command(page, (const char *const *)command);
}

json_t *advice_to_json(const Results *results)
{
    g_auto(GStrv) command = NULL;
    g_autofree char *text = next_step(results, &command);
    return text ? json_pack("{so so}", "text", json_from_text(text), "command",
                            command_to_json(command))
                : json_null();
}
