// A run's trials.csv without its run.json, perhaps edited by hand. The folder's reader gives the
// trials, and the rest of the design is worked out from them.
#include "base/words.h"

#include "import/formats.h"
#include "model/builtin_metrics.h"

// Any part of "group/function" or of "level+level" may have been respelt.
static char *name_key(const char *name)
{
    g_auto(GStrv) parts = g_strsplit_set(name, "/+", -1);
    for (char **part = parts; *part; part++) {
        g_autofree char *written = *part;
        *part = words_label_key(written);
    }
    return g_strjoinv("/", parts);
}

static guint32 *entry_of(const Study *study, guint trial, gboolean cases)
{
    return cases ? &study_trial(study, trial)->case_index : &study_trial(study, trial)->arm;
}

// For each name, gives the index of the name that was meant: its own, unless it is a slip.
static guint *find_meant(Study *study, const char **names, const guint *trials, guint count)
{
    enum { MOST_NOTES = 20 };
    g_autoptr(Names) keys = names_new();
    g_autofree guint *key_of = g_new(guint, count), *usual = g_new(guint, count);
    for (guint i = 0; i < count; i++) {
        g_autofree char *key = name_key(names[i]);
        guint known = names_count(keys);
        key_of[i] = names_add(keys, key);
        if (key_of[i] == known || trials[i] > trials[usual[key_of[i]]])
            usual[key_of[i]] = i;
    }
    guint *meant = g_new(guint, count);
    for (guint i = 0, notes = 0; i < count; i++) {
        guint other = usual[key_of[i]];
        meant[i] = trials[i] < MIN(FEWEST_TRIALS, trials[other]) ? other : i;
        if (other == i || notes++ >= MOST_NOTES)
            continue;
        if (meant[i] == other)
            study_note(study, "'%s' was read as '%s'.", names[i], names[other]);
        else
            study_note(study, "'%s' and '%s' were kept apart; if they are one, spell them alike.",
                       names[other], names[i]);
    }
    return meant;
}

static void reconcile(Study *study, gboolean cases)
{
    GPtrArray *entries = cases ? study->design->cases : study->design->arms;
    guint count = entries->len, kept = 0;
    g_autofree const char **names = design_names(entries);
    g_autofree guint *trials = g_new0(guint, count), *order = g_new(guint, count);
    for (guint i = 0; i < study->trials->len; i++)
        trials[*entry_of(study, i, cases)]++;
    g_autofree guint *meant = find_meant(study, names, trials, count);
    for (guint i = 0; i < study->trials->len; i++)
        *entry_of(study, i, cases) = meant[*entry_of(study, i, cases)];
    for (guint i = 0, end = count; i < count; i++)
        order[meant[i] == i ? kept++ : --end] = i;
    (cases ? order_cases : order_arms)(study, order);
    g_ptr_array_set_size(entries, (int)kept);
}

void spellings_reconcile(Study *study)
{
    const Design *design = study->design;
    reconcile(study, TRUE);
    reconcile(study, FALSE);
    // Levels are in the order of the arms, so those that only a slip had come last, and are cut.
    for (guint f = 0; f < design->factors->len; f++) {
        guint used = 0;
        for (guint arm = 0; arm < design->arms->len; arm++)
            used = MAX(used, design_arm(design, arm)->levels[f] + 1);
        g_ptr_array_set_size(design_factor(design, f)->levels, (int)used);
    }
}

// A case that has plain measured trials after sliced ones had stopped taking turns.
static void infer_slicing(Study *study)
{
    Design *design = study->design;
    for (guint i = 0; i < study->trials->len; i++) {
        const Trial *trial = study_trial(study, i);
        if (!trial->took_turns && trial->kind == KIND_MEASURE &&
            design_takes_turns(design, trial->case_index))
            study_add_event(study, (Event){EVENT_FALL_BACK, .case_index = (int)trial->case_index,
                                           .reason = "the run's events.jsonl says why"});
    }
}

// "Max RSS KB" is aba's own max_rss_kb, and no metric of the user's to be judged.
static void restore_name(Design *design, Metric *metric)
{
    g_autofree char *key = g_strdelimit(words_key(metric->name), " ", '_');
    const BuiltinMetric *built_in = builtin_metric_find(key);
    if (!built_in || built_in->of_load || design_find(design->metrics, built_in->name) != NONE)
        return;
    g_free(metric->name);
    metric->name = g_strdup(built_in->name);
}

gboolean bare_run_read(Lines *lines, Samples *samples, GError **error)
{
    Study *study = folder_read_trials(lines, error);
    if (!study)
        return FALSE;
    study_free(samples->study);
    samples->study = study;
    samples->own_format = TRUE;
    for (guint m = 0; m < study->design->metrics->len; m++) {
        Metric *metric = design_metric(study->design, m);
        restore_name(study->design, metric);
        const BuiltinMetric *built_in = builtin_metric_at(study->design, m);
        g_autofree char *stem = NULL;
        g_free(metric->unit);
        metric->unit =
            built_in ? g_strdup(built_in->unit) : units_from_heading(metric->name, &stem);
        better_infer(metric);
    }
    samples_judge_as_run(samples);
    spellings_reconcile(study);
    infer_slicing(study);
    if (study->trials->len)
        layout_infer(study, TRUE, TRUE);
    return TRUE;
}
