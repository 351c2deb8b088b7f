#include "import/samples.h"

#include <string.h>

#include "model/builtin_metrics.h"

Samples *samples_new(const char *source, const ReadOptions *options)
{
    g_autofree char *name = g_filename_display_basename(source);
    Samples samples = {
        .study = study_new(design_new(name)),
        .options = options,
        .arms = names_new(),
        .cases = names_new(),
        .metrics = names_new(),
        .levels = g_ptr_array_new_with_free_func((GDestroyNotify)names_free),
        .selectors = json_object(),
        .pending = g_array_new(FALSE, FALSE, sizeof(double)),
    };
    samples.study->source = g_strdup(source);
    samples.study->design->layout = LAYOUT_UNPAIRED;
    return g_memdup2(&samples, sizeof samples);
}

void samples_free(Samples *samples)
{
    if (!samples)
        return;
    study_free(samples->study);
    names_free(samples->arms);
    names_free(samples->cases);
    names_free(samples->metrics);
    g_ptr_array_unref(samples->levels);
    g_array_unref(samples->pending);
    g_free(samples->scope);
    g_free(samples->suffix);
    json_decref(samples->selectors);
    json_decref(samples->document);
    g_free(samples);
}

void samples_add_factor(Samples *samples, const char *name)
{
    design_add_factor(samples->study->design, name);
    g_ptr_array_add(samples->levels, names_new());
}

guint samples_arm(Samples *samples, const char *name, const char *const *levels)
{
    Design *design = samples->study->design;
    guint arm = names_add(samples->arms, name);
    if (arm < design->arms->len)
        return arm;
    if (!design->factors->len)
        samples_add_factor(samples, "arm");
    g_autofree guint *numbers = g_new(guint, design->factors->len);
    for (guint f = 0; f < design->factors->len; f++) {
        const char *level = levels ? levels[f] : name;
        GPtrArray *known = design_factor(design, f)->levels;
        numbers[f] = names_add(samples->levels->pdata[f], level);
        if (numbers[f] == known->len)
            g_ptr_array_add(known, g_strdup(level));
    }
    design_add_arm(design, name, numbers);
    return arm;
}

guint samples_new_arm(Samples *samples, const char *name)
{
    g_autofree char *unique = g_strdup(name);
    for (guint n = 2; names_find(samples->arms, unique) != NONE; n++) {
        g_free(unique);
        unique = g_strdup_printf("%s (%u)", name, n);
    }
    return samples_arm(samples, unique, NULL);
}

guint samples_case(Samples *samples, const char *name)
{
    guint index = names_add(samples->cases, name);
    if (index == samples->study->design->cases->len)
        design_add_case(samples->study->design, name);
    return index;
}

// Gives every trial so far a place, after its `width` values, for one more.
static void widen(Study *study, guint width)
{
    g_array_set_size(study->values, study->trials->len * (width + 1));
    double *values = (double *)study->values->data;
    for (gsize trial = study->trials->len; trial-- > 0;) {
        memmove(values + trial * (width + 1), values + trial * width, width * sizeof *values);
        values[trial * (width + 1) + width] = NAN;
    }
}

guint samples_metric(Samples *samples, const char *name, const char *unit, Role role)
{
    guint metric = names_add(samples->metrics, name);
    if (metric < samples->pending->len)
        return metric;
    widen(samples->study, metric);
    design_add_metric(samples->study->design, name, unit, role);
    samples_set_better(samples, metric, BETTER_UNKNOWN);
    g_array_append_vals(samples->pending, &(double){NAN}, 1);
    return metric;
}

void samples_add(Samples *samples, Trial trial, const char *status)
{
    study_add(samples->study, trial, status, (double *)samples->pending->data);
    for (guint metric = 0; metric < samples->pending->len; metric++)
        samples_set(samples, metric, NAN);
}

int samples_put(Samples *samples, const char *metric, Role role, double value, const char *unit)
{
    if (names_count(samples->metrics) >= MOST_METRICS &&
        names_find(samples->metrics, metric) == NONE)
        return NONE;
    guint m = samples_metric(samples, metric, unit, role);
    samples_set(samples, m,
                value * units_factor(unit, design_metric(samples->study->design, m)->unit));
    return (int)m;
}

void samples_add_named(Samples *samples, const char *case_name, const char *arm, const char *status)
{
    Trial trial = {.start_s = NAN, .case_index = samples_case(samples, case_name)};
    trial.arm = samples_arm(samples, arm, NULL);
    samples_add(samples, trial, status);
}

void samples_judge_as_run(Samples *samples)
{
    const Design *design = samples->study->design;
    gboolean has_others = FALSE;
    for (guint pass = 0; pass < 2 && design->metrics->len > 1; pass++) {
        for (guint m = 0; m < design->metrics->len; m++) {
            Metric *metric = design_metric(design, m);
            const BuiltinMetric *built_in = builtin_metric_at(design, m);
            has_others |= !built_in || built_in->of_load;
            if (built_in && !built_in->of_load && (has_others || built_in != builtin_metrics))
                metric->role = ROLE_INFO;
        }
    }
}

void samples_note_repeats(Samples *samples, const char *tool)
{
    study_note(samples->study,
               "%s repeats a benchmark inside one process, so its samples miss what changes from "
               "one launch to the next, and the intervals may be too narrow.",
               tool);
}

// A case that an arm never ran has no comparison, which would be easy to overlook.
static void note_one_sided_cases(Study *study)
{
    const Design *design = study->design;
    g_autofree guint *first_arm = g_new0(guint, design->cases->len);
    g_autofree guint8 *sides = g_new0(guint8, design->cases->len);
    for (guint i = 0; i < study->trials->len; i++) {
        const Trial *trial = study_trial(study, i);
        if (!sides[trial->case_index])
            first_arm[trial->case_index] = trial->arm;
        if (sides[trial->case_index] < 2)
            sides[trial->case_index] = 1 + (first_arm[trial->case_index] != trial->arm);
    }
    g_autoptr(GPtrArray) lonely = g_ptr_array_new_with_free_func(g_free);
    for (guint c = 0; c < design->cases->len; c++)
        if (sides[c] == 1)
            g_ptr_array_add(lonely, g_strdup_printf("%s (only in %s)", design_case(design, c)->name,
                                                    design_arm(design, first_arm[c])->name));
    g_autofree char *list = names_join(lonely, "");
    if (lonely->len)
        study_note(study, "On one side only, so not compared: %s.", list);
}

static void note_absences(Study *study)
{
    g_autoptr(Names) absent = names_new();
    for (guint i = 0; i < study->trials->len; i++) {
        const Trial *trial = study_trial(study, i);
        if (!trial->status || status_classify(study_status(study, i)) != STATUS_ABSENT)
            continue;
        g_autofree char *entry = g_strdup_printf(
            "%s (%s)", design_case(study->design, trial->case_index)->name, study_status(study, i));
        names_add(absent, entry);
    }
    g_autofree char *list = names_join(absent->list, "");
    if (names_count(absent))
        study_note(study, "Left out: %s.", list);
}

// An arm without a name of its own is called after its file.
static void name_only_arm(Design *design)
{
    Arm *arm = design_arm(design, 0);
    if (strcmp(arm->name, SAMPLES_DEFAULT) != 0)
        return;
    g_free(arm->name);
    arm->name = g_strdup(design->name);
    g_ptr_array_set_size(design_factor(design, 0)->levels, 0);
    g_ptr_array_add(design_factor(design, 0)->levels, g_strdup(design->name));
}

Study *samples_finish(Samples *samples)
{
    Study *study = samples->study;
    note_absences(study);
    if (study->design->arms->len == 1) {
        name_only_arm(study->design);
        study_note(study, "There is only one arm, so nothing is compared; to compare, give two "
                          "files: aba analyze OLD NEW.");
        return g_steal_pointer(&samples->study);
    }
    note_one_sided_cases(study);
    if (samples->assumes_pairs)
        study_note(study, "Trials with the same number were paired, as having run side by side; if "
                          "one arm ran after the other, drift cannot be told from effect.");
    if (study->design->layout == LAYOUT_UNPAIRED)
        study_note(study, "These trials are not known to be interleaved, so the test is unpaired "
                          "and drift cannot be told from effect; aba compare interleaves them.");
    return g_steal_pointer(&samples->study);
}
