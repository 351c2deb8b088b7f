// --metric, --better and --baseline, applied to a study that has been read.
#include "import/read.h"

#include <math.h>
#include <string.h>

#include "base/strv.h"
#include "base/text.h"
#include "model/better.h"
#include "model/names.h"

static gboolean refuse_name(const Study *study, const char *flag, const char *kind,
                            const char *name, const GPtrArray *entries, GError **error)
{
    g_autofree char *hint = names_suggest(name, entries);
    return error_input(error, "%s: %s has no %s '%s'; %s", flag, study->source, kind, name, hint);
}

// An arm that is a file answers to its path, and to its name without the extension.
static gboolean names_the_file(const char *typed, const char *name)
{
    gsize length = strlen(typed), extra = length - strlen(name);
    if (g_str_has_suffix(typed, name) && extra > 0 && typed[extra - 1] == '/')
        return TRUE;
    return strncmp(typed, name, length) == 0 && name + length == strrchr(name, '.');
}

// The one entry that answers to `typed`, or NONE.
static int find_loosely(const GPtrArray *entries, const char *typed)
{
    g_autofree const char **names = design_names(entries);
    int found = design_find(entries, typed);
    for (guint pass = 0; pass < 2 && found == NONE; pass++)
        for (guint i = 0, count = 0; names[i]; i++)
            if (pass ? names_the_file(typed, names[i]) : g_ascii_strcasecmp(typed, names[i]) == 0)
                found = count++ ? NONE : (int)i;
    return found;
}

static gboolean apply_baseline(Study *study, const char *typed, GError **error)
{
    Design *design = study->design;
    int arm = find_loosely(design->arms, typed);
    // Under `compare` each group has a baseline, so a level of the compared factor names them all.
    for (guint i = 0; design->compare != NONE && arm == NONE && i < design->arms->len; i++)
        if (g_ascii_strcasecmp(typed, design_level(design, i, design->compare)) == 0)
            arm = (int)i;
    if (design->arms->len < 2)
        return error_input(error, "--baseline: %s has only one arm, so nothing is compared with it",
                           study->source);
    if (arm == NONE)
        return refuse_name(study, "--baseline", "arm", typed, design->arms, error);
    g_autofree guint *baselines = design_baselines(design);
    if (baselines[arm] == (guint)arm)
        return TRUE;
    if (design->layout == LAYOUT_BLOCKS) {
        study_note(study,
                   "The blocks were built around '%s'. Against '%s' they are only paired: the "
                   "A-B-A gate is off, and the intervals do not allow for the run's early looks.",
                   design_arm(design, baselines[arm])->name, design_arm(design, arm)->name);
        design->layout = LAYOUT_PAIRED;
    }
    if (design->claims->len)
        study_note(study, "The claims are about the run's own baseline, and are left out.");
    g_ptr_array_set_size(design->claims, 0);
    for (guint m = 0; m < design->metrics->len; m++)
        design_metric(design, m)->ceiling = NAN;
    order_baseline_first(study, arm);
    return TRUE;
}

static gboolean apply_metrics(Study *study, char **names, GError **error)
{
    Design *design = study->design;
    g_autofree guint8 *chosen = g_new0(guint8, design->metrics->len);
    for (; *names; names++) {
        int metric = find_loosely(design->metrics, *names);
        if (metric == NONE)
            return refuse_name(study, "--metric", "metric", *names, design->metrics, error);
        chosen[metric] = TRUE;
    }
    // A claim on every metric was made about those that were primary then.
    gboolean promoted = FALSE;
    for (guint m = 0; m < design->metrics->len; m++) {
        Metric *metric = design_metric(design, m);
        promoted |= chosen[m] && metric->role != ROLE_PRIMARY;
        if (chosen[m] || metric->role == ROLE_PRIMARY)
            metric->role = chosen[m] ? ROLE_PRIMARY : ROLE_INFO;
    }
    for (guint i = design->claims->len; i-- > 0;) {
        const Claim *claim = design->claims->pdata[i];
        if (claim->metric == NONE ? promoted : !chosen[claim->metric]) {
            study_note(study, "Claims about other metrics than those of --metric are left out.");
            g_ptr_array_remove_index(design->claims, i);
        }
    }
    return TRUE;
}

// `typed` is "METRIC=higher", or just "higher". The latter is for the judged metrics whose
// direction is a guess, so it turns a known one round only if no other is judged.
static gboolean apply_better(Study *study, const char *typed, GError **error)
{
    Design *design = study->design;
    const char *equals = strrchr(typed, '='), *way = equals ? equals + 1 : typed;
    gboolean higher = g_str_equal(way, "higher");
    if (!higher && !g_str_equal(way, "lower"))
        return error_input(error, "--better: '%s' is neither lower nor higher", way);
    g_autofree char *name = equals ? g_strndup(typed, equals - typed) : NULL;
    int named = name ? find_loosely(design->metrics, name) : NONE, judged = 0;
    if (name && named == NONE)
        return refuse_name(study, "--better", "metric", name, design->metrics, error);
    for (guint m = 0; m < design->metrics->len; m++)
        judged += design_metric(design, m)->role == ROLE_PRIMARY;
    for (guint m = 0; m < design->metrics->len; m++) {
        Metric *metric = design_metric(design, m);
        if (name ? (int)m != named : metric->role != ROLE_PRIMARY)
            continue;
        if (name || judged == 1 || metric->better_guessed) {
            metric->higher_is_better = higher;
            metric->better_guessed = FALSE;
        } else if (metric->higher_is_better != higher) {
            study_note(study,
                       "%s is still better for '%s'; only --better METRIC=%s turns it round.",
                       higher ? "Lower" : "Higher", metric->name, way);
        }
    }
    return TRUE;
}

char *options_command(const ReadOptions *options, char **flags)
{
    const Invocation *typed = options->typed;
    char **before = STRV("aba", typed ? typed->command : "analyze"),
         **words = typed ? typed->arguments : NULL;
    gboolean has_end = words && g_strv_contains((const char *const *)words, "--");
    g_auto(GStrv) all = has_end ? STRV_JOIN(before, flags, words) : STRV_JOIN(before, words, flags);
    return text_shell_join((const char *const *)all);
}

char **options_for_guesses(const Design *design, gboolean reversed)
{
    char **flags = NULL;
    for (guint m = 0; m < design->metrics->len && design->arms->len > 1; m++) {
        const Metric *metric = design_metric(design, m);
        if (metric->role != ROLE_PRIMARY || !metric->better_guessed)
            continue;
        g_autofree char *way = g_strdup_printf(
            "%s=%s", metric->name, metric->higher_is_better != reversed ? "higher" : "lower");
        strv_add(&flags, "--better");
        strv_add(&flags, way);
    }
    return flags;
}

gboolean options_check_directions(const Study *study, const ReadOptions *options, GError **error)
{
    g_auto(GStrv) guessed = options_for_guesses(study->design, FALSE),
                  reversed = options_for_guesses(study->design, TRUE);
    if (!guessed || !options->needs_direction)
        return TRUE;
    g_autofree char *one = options_command(options, guessed),
                    *other = options_command(options, reversed);
    return error_input(error,
                       "%s: the claim depends on which way is better, and a name such as '%.*s' "
                       "does not say. Give each direction, as in:\n    %s\n    %s",
                       study->source, (int)(strrchr(guessed[1], '=') - guessed[1]), guessed[1], one,
                       other);
}

gboolean options_apply(Study *study, const ReadOptions *options, GError **error)
{
    if (options->metrics && options->metrics[0] && !apply_metrics(study, options->metrics, error))
        return FALSE;
    // The bare form goes first, so that one with a name wins wherever it stands.
    for (gboolean named = FALSE; named <= TRUE; named++)
        for (char **typed = options->better; typed && *typed; typed++)
            if ((strchr(*typed, '=') != NULL) == named && !apply_better(study, *typed, error))
                return FALSE;
    // A run folder has kept its own note on the guesses.
    for (gboolean higher = FALSE; higher <= TRUE && !study->info.format; higher++) {
        g_autofree char *note = better_guess_note(study->design, higher, "pass --better");
        if (note)
            study_note(study, "%s", note);
    }
    return !options->baseline || apply_baseline(study, options->baseline, error);
}
