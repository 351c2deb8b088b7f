// Several files as one comparison: each file is an arm, and their cases are matched by name.
#include "import/formats.h"

#include <string.h>

static Samples *file_at(const GPtrArray *files, guint index)
{
    return files->pdata[index];
}

char *align_name(const char *name, const char *scope, const char *suffix)
{
    gsize cut = suffix && g_str_has_suffix(name, suffix) ? strlen(suffix) : 0;
    return g_strdup_printf("%s%.*s", scope ?: "", (int)(strlen(name) - cut), name);
}

// Go names a package only where a file has several, and ends each name in GOMAXPROCS.
static void align_go(const GPtrArray *files)
{
    const Samples *first = files->pdata[0];
    gboolean some_qualified = FALSE, suffixes_differ = FALSE;
    for (guint f = 0; f < files->len; f++) {
        const Samples *file = files->pdata[f];
        some_qualified |= file->qualified;
        if (file->scope && first->scope && !g_str_equal(file->scope, first->scope))
            study_note(first->study, "The files are of different packages: %.*s and %s",
                       (int)strlen(first->scope) - 1, first->scope, file->scope);
        if (!file->suffix || !first->suffix || g_str_equal(file->suffix, first->suffix))
            continue;
        suffixes_differ = TRUE;
        study_note(first->study,
                   "The names were matched without their suffix, which is '%s' in %s and '%s' in "
                   "%s. That is GOMAXPROCS, so the machines or their settings differ.",
                   first->suffix, first->study->source, file->suffix, file->study->source);
    }
    for (guint f = 0; f < files->len; f++) {
        Samples *file = files->pdata[f];
        for (guint c = 0; c < file->study->design->cases->len; c++) {
            char **name = &design_case(file->study->design, c)->name;
            // A case without a selector stands for a package that failed, and keeps its name.
            g_autofree char *before = json_object_get(file->selectors, *name) ? *name : NULL;
            if (before)
                *name = align_name(before, some_qualified ? file->scope : NULL,
                                   suffixes_differ ? file->suffix : NULL);
        }
    }
}

// A key that a Go benchmark printed may be a setting, or just a seed or a path. A setting would
// have one of its values in another file too.
static void pool_doubtful_arms(const GPtrArray *files, Samples *file)
{
    gboolean pooled = file->arms_in_doubt;
    for (guint f = 0; f < files->len; f++)
        for (guint arm = 0; pooled && arm < names_count(file->arms) && file_at(files, f) != file;
             arm++)
            pooled = names_find(file_at(files, f)->arms, names_at(file->arms, arm)) == NONE;
    if (!pooled)
        return;
    Study *study = file->study;
    g_autofree char *list = names_quote(file->arms->list);
    study_note(study, "The results of %s were pooled over %s, which no other file has.",
               study->source, list);
    for (guint i = 0; i < study->trials->len; i++)
        study_trial(study, i)->arm = 0;
    g_ptr_array_set_size(study->design->arms, 1);
    g_free(design_arm(study->design, 0)->name);
    design_arm(study->design, 0)->name = g_strdup(SAMPLES_DEFAULT);
}

// How the cases of different files are matched, from the strictest way to the loosest. A gate takes
// only those that pair things by what they are; see is_allowed.
typedef enum {
    MATCH_NAME,    // the same case and arm
    MATCH_VARIANT, // the same after the first slash: BM_old/64 and BM_new/64
    MATCH_ONLY,    // each file has just one
    MATCH_CASE,    // the same case; the first file has one arm, and the others have other arms
    MATCH_NONE,
} Match;

// The name that a trial's case gets once the files are merged.
static char *case_name(const Design *design, const Trial *trial, Match match, gboolean with_arm)
{
    const char *name = design_case(design, trial->case_index)->name;
    const char *arm = design_arm(design, trial->arm)->name;
    if (match == MATCH_VARIANT && strchr(name, '/'))
        name = strchr(name, '/') + 1;
    if (match == MATCH_ONLY)
        return g_strdup(SAMPLES_DEFAULT);
    if (match == MATCH_CASE || !with_arm || strcmp(arm, SAMPLES_DEFAULT) == 0)
        return g_strdup(name);
    return strcmp(name, SAMPLES_DEFAULT) == 0 ? g_strdup(arm) : g_strdup_printf("%s %s", name, arm);
}

static gboolean same_group(const Trial *a, const Trial *b)
{
    return a->case_index == b->case_index && a->arm == b->arm;
}

static Names *case_names(const Study *study, Match match, gboolean with_arm)
{
    Names *names = names_new();
    for (guint i = 0; i < study->trials->len; i++) {
        if (i > 0 && same_group(study_trial(study, i - 1), study_trial(study, i)))
            continue;
        g_autofree char *name = case_name(study->design, study_trial(study, i), match, with_arm);
        names_add(names, name);
    }
    return names;
}

static gboolean is_allowed(const GPtrArray *files, Match match)
{
    const Samples *first = files->pdata[0];
    if (match == MATCH_CASE)
        return first->study->design->arms->len == 1 && first->tool != TOOL_LLAMA;
    if (match == MATCH_NAME || !first->options->by_identity)
        return TRUE;
    guint named = 0;
    // hyperfine's commands name no benchmark: they are arms, and may well differ from file to file.
    for (guint file = 0; file < files->len; file++) {
        const Design *design = file_at(files, file)->study->design;
        named +=
            design->cases->len > 1 || !g_str_equal(design_case(design, 0)->name, SAMPLES_DEFAULT);
    }
    return match == MATCH_ONLY && named <= 1;
}

// A way is good when it keeps each file's cases apart, and each file shares one with the first.
static gboolean is_good_match(const GPtrArray *files, Match match, gboolean with_arm)
{
    g_autoptr(Names) first = NULL;
    for (guint file = 0; file < files->len; file++) {
        const Study *study = file_at(files, file)->study;
        g_autoptr(Names) names = case_names(study, match, with_arm);
        gboolean loses = FALSE, shares = file == 0;
        if (match == MATCH_VARIANT || match == MATCH_ONLY) {
            g_autoptr(Names) apart = case_names(study, MATCH_NAME, with_arm);
            loses = names_count(names) < names_count(apart);
        }
        for (guint i = 0; i < names_count(names) && !shares; i++)
            shares = names_find(first, names_at(names, i)) != NONE;
        if (loses || !shares)
            return FALSE;
        first = file ? first : g_steal_pointer(&names);
    }
    return TRUE;
}

static int only_primary(const Design *design)
{
    int found = NONE;
    for (guint m = 0; m < design->metrics->len; m++) {
        if (design_metric(design, m)->role == ROLE_PRIMARY && found != NONE)
            return NONE;
        found = design_metric(design, m)->role == ROLE_PRIMARY ? (int)m : found;
    }
    return found;
}

// A name that does not say what was measured.
static gboolean is_generic(const Metric *metric)
{
    return g_ascii_strcasecmp(metric->name, "value") == 0 ||
           g_ascii_strcasecmp(metric->name, "time") == 0;
}

// Finds a file's metric among the merged ones, by its name in any letter case. If each side
// measures just one thing, the two match whatever their names.
static guint match_metric(Samples *whole, const Samples *file, guint index)
{
    const Design *design = whole->study->design;
    const Metric *metric = design_metric(file->study->design, index);
    for (guint m = 0; m < design->metrics->len && whole->study->trials->len; m++)
        if (g_ascii_strcasecmp(design_metric(design, m)->name, metric->name) == 0)
            return m;
    int only = whole->study->trials->len ? only_primary(design) : NONE;
    if (only != NONE && only_primary(file->study->design) == (int)index &&
        (!whole->options->by_identity || is_generic(metric) ||
         is_generic(design_metric(design, only)))) {
        study_note(whole->study, "'%s' of %s was compared with '%s'.", metric->name,
                   file->study->source, design_metric(design, only)->name);
        return only;
    }
    return samples_metric(whole, metric->name, metric->unit, metric->role);
}

static gboolean merge_metrics(Samples *whole, const Samples *file, guint *metrics, double *factors,
                              GError **error)
{
    guint known = names_count(whole->metrics);
    gboolean shares = known == 0;
    for (guint m = 0; m < file->study->design->metrics->len; m++) {
        const Metric *from = design_metric(file->study->design, m);
        metrics[m] = match_metric(whole, file, m);
        Metric *to = design_metric(whole->study->design, metrics[m]);
        shares |= metrics[m] < known;
        to->exact |= from->exact;
        if (!from->better_guessed)
            samples_set_better(whole, metrics[m],
                               from->higher_is_better ? BETTER_HIGHER : BETTER_LOWER);
        factors[m] = *from->unit && *to->unit ? units_factor(from->unit, to->unit) : 1;
        if (isnan(factors[m]))
            return error_input(error,
                               "%s: '%s' is in %s, which cannot be compared with the %s of "
                               "the files before it",
                               file->study->source, from->name, from->unit, to->unit);
        if (!*from->unit != !*to->unit)
            study_note(whole->study, "One file gives no unit for '%s'; it was taken to be %s%s.",
                       to->name, from->unit, to->unit);
    }
    g_autofree char *list = names_quote(whole->metrics->list);
    return shares || error_input(error,
                                 "%s: it has no metric in common with the files before it, "
                                 "among %s; give them the same names",
                                 file->study->source, list);
}

static gboolean merge_file(Samples *whole, const Samples *file, const char *label, Match match,
                           gboolean with_arm, GError **error)
{
    const Study *study = file->study;
    guint width = study->design->metrics->len, case_index = 0;
    g_autofree guint *metrics = g_new0(guint, width);
    g_autofree double *factors = g_new0(double, width);
    for (guint i = 0; i < study->notes->len; i++)
        study_note(whole->study, "%s", (char *)study->notes->pdata[i]);
    if (!merge_metrics(whole, file, metrics, factors, error))
        return FALSE;
    // With MATCH_CASE, an arm keeps its own name where it has one.
    g_autofree guint *arms = g_new0(guint, study->design->arms->len);
    for (guint arm = 0; arm < study->design->arms->len; arm++) {
        const char *name = design_arm(study->design, arm)->name;
        gboolean keeps = match == MATCH_CASE && !g_str_equal(name, SAMPLES_DEFAULT);
        arms[arm] =
            arm && match != MATCH_CASE ? arms[0] : samples_new_arm(whole, keeps ? name : label);
    }
    for (guint i = 0; i < study->trials->len; i++) {
        const Trial *from = study_trial(study, i);
        if (i == 0 || !same_group(from - 1, from)) {
            g_autofree char *name = case_name(study->design, from, match, with_arm);
            case_index = samples_case(whole, name);
        }
        for (guint m = 0; m < width; m++)
            samples_set(whole, metrics[m], study_value(study, i, m) * factors[m]);
        Trial trial = {NAN, .case_index = case_index, .arm = arms[from->arm], .kind = from->kind};
        samples_add(whole, trial, from->status ? study_status(study, i) : NULL);
    }
    return TRUE;
}

static char *example(const Samples *file)
{
    return case_name(file->study->design, study_trial(file->study, 0), MATCH_NAME, TRUE);
}

Samples *merge_files(GPtrArray *files, GError **error)
{
    g_auto(GStrv) paths = g_new0(char *, files->len + 1);
    gboolean with_arm = FALSE;
    if (!llama_align(files, error))
        return NULL;
    align_go(files);
    for (guint file = 0; file < files->len; file++) {
        pool_doubtful_arms(files, files->pdata[file]);
        paths[file] = g_strdup(file_at(files, file)->study->source);
        with_arm |= file_at(files, file)->study->design->arms->len > 1 ||
                    file_at(files, file)->tool == TOOL_LLAMA;
    }
    Match match = MATCH_NAME;
    while (match < MATCH_NONE &&
           !(is_allowed(files, match) && is_good_match(files, match, with_arm)))
        match++;
    g_autofree char *first = example(files->pdata[0]), *second = example(files->pdata[1]);
    if (match == MATCH_NONE) {
        error_input(error,
                    "%s and %s have no benchmark in common: the first has '%s', and the second "
                    "'%s'; give them the same names, or analyze each file alone",
                    paths[0], files->len > 2 ? "one of the other files" : paths[1], first, second);
        return NULL;
    }
    g_autofree char *source = g_strjoinv(", ", paths);
    g_autoptr(Samples) whole = samples_new(source, file_at(files, 0)->options);
    g_autoptr(GPtrArray) labels = g_ptr_array_new_with_free_func(g_free);
    samples_add_factor(whole, match == MATCH_CASE ? "arm" : "file");
    if (match == MATCH_VARIANT || match == MATCH_ONLY)
        study_note(whole->study,
                   "The files have no name in common, so '%s' was matched with '%s'%s.", first,
                   second, match == MATCH_VARIANT ? ", and so on" : "");
    else if (match == MATCH_NAME && file_at(files, 0)->study->design->arms->len > 1)
        study_note(whole->study, "The files are compared with each other, so the arms inside them "
                                 "became cases; to compare those, give one file.");
    for (guint file = 0; file < files->len; file++) {
        g_autoptr(Samples) samples = g_steal_pointer(&files->pdata[file]);
        g_ptr_array_add(labels, names_path_label(paths, samples->study->source));
        if (!merge_file(whole, samples, labels->pdata[file], match, with_arm, error))
            return NULL;
    }
    g_free(whole->study->design->name);
    whole->study->design->name = names_join(labels, "");
    return g_steal_pointer(&whole);
}
