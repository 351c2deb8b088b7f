// The sentences for the notes of a judged study.
#include "report/experiment/view.h"

#include <string.h>

#include "model/names.h"

// In a sentence, {n0} is the note's first name. {c0}, {p0}, {v0} and {i0} are its first figure as
// a change, a percentage, a value and a whole number.
#define SIGN_FLIPS ", from {c0} ({n0}) to {c1} ({n1}): it is noise, or no one answer fits all."
#define SOMETHING_ELSE ": something else differs between the arms."
static const char *const sentences[] = {
    [NOTE_TEXT] = "{n0}",
    [NOTE_REQUIRE] = "A requirement was not met in {n0} ({n1}).",
    [NOTE_ASSERT] = "A result was wrong in {n0} ({n1}).",
    [NOTE_LOAD] = "The load did not do its part in {n0} ({n1}).",
    [NOTE_FAILED] = "A trial failed in {n0} ({n1}).",
    [NOTE_REFUSED] = "Not measured as asked: {n0}",
    [NOTE_NO_RETURN] = "The baseline did not return: it is {c0} after the other arms, which could "
                       "explain the result.",
    [NOTE_CONTROL_MOVED] =
        "The control {n0} moved too, {c0}, though the factor cannot touch it" SOMETHING_ELSE,
    [NOTE_OVER_CEILING] = "{n0} gained {p0}, more than its ceiling of {p1} allows" SOMETHING_ELSE,
    [NOTE_FIXED_COST] = "At the largest size only {p0} of {n0} in {n1} grows with {n2}, and {p1} "
                        "is required: the fixed cost hides what is asked.",
    [NOTE_RETURN_SKEWS] = "The baseline is {c0} after the other arms, which skews the change but "
                          "does not explain it.",
    [NOTE_RETURN_IN_DOUBT] = "The baseline may not return: it is {c0} after the other arms, which "
                             "could explain the result.",
    [NOTE_CONTROL_ZERO] = "The control {n0} is unchecked: it is always zero.",
    [NOTE_CONTROL_EMPTY] = "The control {n0} is unchecked: it has no values here.",
    [NOTE_CONTROL_IN_DOUBT] = "The control {n0} may have moved too, {c0}.",
    [NOTE_CEILING_IN_DOUBT] =
        "{n0} seems to gain more than its ceiling of {p0}, which would be noise.",
    [NOTE_FLIPS_WITH_CASE] = "The sign of the change flips across the cases" SIGN_FLIPS,
    [NOTE_FLIPS_WITH_FACTOR] = "The sign of the effect of {n2} flips across {n3}" SIGN_FLIPS,
    [NOTE_FLIPS_WITH_FACTORS] =
        "The sign of the effect of {n2} flips across other factors" SIGN_FLIPS,
    [NOTE_TOO_FEW_TRIALS] = "Too few trials: a verdict needs at least {i0} of each arm.",
    [NOTE_DETECTABLE_CHANGE] = "These trials could have shown a change of {p0}.",
    [NOTE_DETECTABLE_DIFFERENCE] = "These trials could have shown a difference of {v0}.",
    [NOTE_RARE_SLOWDOWN] =
        "With {i0} trials, a slowdown that strikes under {p1} of the time could have been missed.",
    [NOTE_COARSE] = "Most trials gave one value, so rounding could hide a change of {p0}.",
    [NOTE_IMPRECISE] = "The run ended before it reached a precision of {p0}.",
    [NOTE_TAIL_DECIDES] = "A typical trial changes by {c0}, but a few unusual ones move the mean "
                          "by {c1}. The verdict is about the mean.",
    [NOTE_TAIL_IN_DOUBT] = "A typical trial changes by {c0}, but with a few unusual ones the mean "
                           "moves by {c1}. That may be chance.",
    [NOTE_SLOW_SCREEN] = "After its first blocks, the arm ran alone, and then changed by {c0}. "
                         "More blocks would show whether the machine was the cause.",
    [NOTE_SLOW_FIRST] = "The first trial was much slower than the rest, {c0}.",
    [NOTE_DRIFT] = "The baseline drifted {c0} over the run, which interleaving cancels.",
    [NOTE_LONE_DRIFT] = "The value drifted {c0} over the run, so a longer run may give another.",
    [NOTE_HUMPS] = "The values form two humps, {p0} apart.",
    [NOTE_OUTLIER] = "{i0} of {i1} trials is an outlier, and was kept.",
    [NOTE_OUTLIERS] = "{i0} of {i1} trials are outliers, and were kept.",
    [NOTE_LAYOUT] =
        "Between two builds, a change of this size can come from where the linker put the code.",
    [NOTE_MANY_INTERACTIONS] =
        "The {i0} interactions are too many to estimate; use fewer levels, or set `compare`.",
    [NOTE_ARM_VOID] = "{n0} is void ({n1}).",
    [NOTE_LONE_ARM] =
        "An interval of one arm covers only the noise seen during this run. Heat, other work or "
        "another day can move the value further, so compare within one run.",
    [NOTE_LONE_RANGE] = "The value wandered that far among the parts of this one run. The next run "
                        "may well fall outside, so compare within one run.",
    [NOTE_NOTHING_MEASURED] = "nothing was measured that it could be about",
    [NOTE_UNSCREENED] = "{i0} trials cannot rule out a slowdown that strikes {p1} of the time; "
                        "allow more, or raise --tail",
    [NOTE_NO_RESULT] = "a result is missing from {n0} ({n1})",
    [NOTE_CASE_GONE] = "it is not in {n0}; if it was removed on purpose, pass --allow-missing",
    [NOTE_METRIC_GONE] = "{n0} has no {n1}; if it was removed on purpose, pass --allow-missing",
};

static void append_figure(GString *text, char style, double figure)
{
    if (style == 'c' && isinf(figure)) {
        g_string_append(text, figure > 0 ? "up from zero" : "down from zero");
        return;
    }
    const char *format = style == 'c'                         ? "%.1f"
                         : style == 'p' && fabs(figure) < 0.1 ? "%.2g"
                         : style == 'v' && fabs(figure) < 1e4 ? "%.4g"
                                                              : "%.0f";
    double shown = style == 'c' ? 100 * fabs(figure) : style == 'p' ? 100 * figure : figure;
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(digits, sizeof digits, fabs(shown) < 1e15 ? format : "%.3g", shown);
    const char *sign = style != 'c' || g_str_equal(digits, "0.0") ? "" : figure < 0 ? "-" : "+";
    g_string_append_printf(text, "%s%s%s", sign, digits, strchr("cp", style) ? "%" : "");
}

void note_fill_in(GString *text, const char *sentence, const Note *note)
{
    for (const char *open; (open = strchr(sentence, '{')); sentence = open + strlen("{n0}")) {
        g_string_append_len(text, sentence, open - sentence);
        if (open[1] == 'n')
            g_string_append(text, note->names[open[2] - '0']);
        else
            append_figure(text, open[1], note->figures[open[2] - '0']);
    }
    g_string_append(text, sentence);
}

// Two notes say "slow" only of a time or a rate. Their first name is the unit of their metric.
static const char *opening(const Note *note)
{
    if (note->kind == NOTE_RARE_SLOWDOWN && !quantity_is_speed(note->names[0]))
        return "With {i0} trials, a bad value that comes under {p1} of the time could have been "
               "missed.";
    if (note->kind == NOTE_SLOW_FIRST && !quantity_is_speed(note->names[0]))
        return "The first trial was much worse than the rest, {c0}.";
    return sentences[note->kind];
}

char *note_text(const Note *note)
{
    GString *text = g_string_new(NULL);
    note_fill_in(text, opening(note), note);
    if (note->kind == NOTE_REFUSED && !g_str_has_suffix(text->str, "."))
        g_string_append_c(text, '.');
    return g_string_free(text, FALSE);
}

static void add_once(GPtrArray *texts, char *stolen)
{
    if (g_ptr_array_find_with_equal_func(texts, stolen, g_str_equal, NULL))
        g_free(stolen);
    else
        g_ptr_array_add(texts, stolen);
}

static GPtrArray *add_notes(GPtrArray *texts, const GArray *notes)
{
    for (guint i = 0; notes && i < notes->len; i++)
        add_once(texts, note_text(&g_array_index(notes, Note, i)));
    return texts;
}

static GPtrArray *add_study_notes(GPtrArray *texts, const Study *study)
{
    for (guint i = 0; i < study->notes->len; i++)
        add_once(texts, g_strdup(study->notes->pdata[i]));
    return texts;
}

GPtrArray *notes_text(const GArray *notes)
{
    return add_notes(g_ptr_array_new_with_free_func(g_free), notes);
}

GPtrArray *notes_of_finding(const Study *study, const Finding *finding)
{
    return add_study_notes(notes_text(finding->notes), study);
}

GPtrArray *notes_of_results(const Results *results)
{
    return add_notes(add_study_notes(notes_text(NULL), results->study), results->notes);
}

enum { MOST_ON_TERMINAL = 8, MOST_IN_MARKDOWN = 40, MOST_ALIKE_LISTED = 3 };

// Names its case, arm and metric, but only those of which the design has several.
static char *subject_of(const Design *design, const Comparison *comparison)
{
    const Finding *finding = &comparison->finding;
    return JOIN(" ", design->cases->len > 1 ? design_case(design, finding->case_index)->name : NULL,
                design->arms->len > 2 ? design_arm(design, comparison->arm)->name : NULL,
                design_only_primary(design) == NONE ? design_metric(design, finding->metric)->name
                                                    : NULL);
}

// Hundreds of comparisons may each have a note of one of these kinds, which would crowd out the
// rest. Past a few, the one with the middle figure stands for them all.
static const NoteKind alike_kinds[] = {NOTE_DETECTABLE_CHANGE, NOTE_DRIFT,    NOTE_HUMPS,
                                       NOTE_OUTLIER,           NOTE_OUTLIERS, NOTE_SLOW_FIRST,
                                       NOTE_RARE_SLOWDOWN};

typedef struct {
    const Comparison *comparison;
    const Note *note;
} Noted;

static int by_figure(const void *first, const void *second)
{
    double a = ((const Noted *)first)->note->figures[0];
    double b = ((const Noted *)second)->note->figures[0];
    return (a > b) - (a < b);
}

// NULL if there are few.
static char *sum_up(const Results *results, NoteKind kind)
{
    const Study *study = results->study;
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(Noted));
    for (guint i = 0; i < results->comparisons->len; i++) {
        const Comparison *comparison = &g_array_index(results->comparisons, Comparison, i);
        const GArray *notes = comparison->finding.notes;
        for (guint n = 0; n < notes->len; n++)
            if (g_array_index(notes, Note, n).kind == kind)
                g_array_append_vals(all, &(Noted){comparison, &g_array_index(notes, Note, n)}, 1);
    }
    if (all->len <= MOST_ALIKE_LISTED)
        return NULL;
    g_array_sort(all, by_figure);
    Noted middle = g_array_index(all, Noted, all->len / 2);
    g_autofree char *subject = subject_of(study->design, middle.comparison);
    g_autofree char *text = note_text(middle.note);
    return g_strdup_printf("%s, and %u more like it: %s", subject, all->len - 1, text);
}

// Adds `subject` to the subjects of each of the finding's notes, but for the kinds in `summed_up`.
static void add_finding(Names *texts, GPtrArray *subjects, const Finding *finding,
                        const char *subject, const gboolean *summed_up)
{
    for (guint i = 0; finding->notes && i < finding->notes->len; i++) {
        const Note *note = &g_array_index(finding->notes, Note, i);
        if (summed_up && summed_up[note->kind])
            continue;
        g_autofree char *text = note_text(note);
        guint number = names_add(texts, text);
        if (number == subjects->len)
            g_ptr_array_add(subjects, g_ptr_array_new_with_free_func(g_free));
        GPtrArray *list = subjects->pdata[number];
        if (*subject && !(list->len && g_str_equal(list->pdata[list->len - 1], subject)))
            g_ptr_array_add(list, g_strdup(subject));
    }
}

GPtrArray *notes_with_subjects(const Results *results)
{
    const Study *study = results->study;
    g_autoptr(Names) texts = names_new();
    g_autoptr(GPtrArray) subjects =
        g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    gboolean summed_up[G_N_ELEMENTS(sentences)] = {0};
    GPtrArray *all = notes_of_results(results);
    for (guint i = 0; i < G_N_ELEMENTS(alike_kinds); i++) {
        char *summary = sum_up(results, alike_kinds[i]);
        summed_up[alike_kinds[i]] = summary != NULL;
        if (summary)
            g_ptr_array_add(all, summary);
    }
    // The notes on what changed or is void come first, because they matter most.
    for (int changed = TRUE; changed >= FALSE; changed--)
        for (guint i = 0; i < results->comparisons->len; i++) {
            const Comparison *comparison = &g_array_index(results->comparisons, Comparison, i);
            g_autofree char *subject = subject_of(study->design, comparison);
            if (changed == finding_stands_out(&comparison->finding))
                add_finding(texts, subjects, &comparison->finding, subject, summed_up);
        }
    for (guint i = 0; i < results->effects->len; i++) {
        const Effect *effect = &g_array_index(results->effects, Effect, i);
        add_finding(texts, subjects, &effect->finding, effect->name, NULL);
    }
    for (guint i = 0; i < subjects->len; i++) {
        g_autofree char *list = names_join(subjects->pdata[i], "");
        g_ptr_array_add(all, JOIN(": ", list, names_at(texts, i)));
    }
    return all;
}

void notes_add_left_out(Page *page, guint count, const char *formats_with_all)
{
    if (count)
        page_say(page, TONE_MUTED, "%u more note%s left out here; %s them all.", count,
                 count == 1 ? " is" : "s are", formats_with_all);
}

void notes_add_with_subjects(Page *page, const Results *results)
{
    g_autoptr(GPtrArray) all = notes_with_subjects(results), whole = notes_of_results(results);
    Format format = page->style.format;
    guint most = format == FORMAT_TEXT       ? whole->len + MOST_ON_TERMINAL
                 : format == FORMAT_MARKDOWN ? whole->len + MOST_IN_MARKDOWN
                                             : all->len;
    guint left_out = all->len - MIN(all->len, most);
    g_ptr_array_set_size(all, (int)(all->len - left_out));
    page_notes(page, all);
    notes_add_left_out(page, left_out, "--format html and json have");
}
