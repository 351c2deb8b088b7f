// The columns of trials.csv, and what they tell of the design when the file is on its own.
#include <string.h>

#include "base/cells.h"
#include "base/number.h"
#include "base/text.h"
#include "folder/private.h"

static void append_text(GString *out, const char *text)
{
    text_append_csv(g_string_append_c(out, ','), text);
}

static void append_number(GString *out, double value)
{
    number_append(g_string_append_c(out, ','), value);
}

void rows_append_header(GString *out, const Design *design)
{
    g_string_append(out, trials_fixed_names[0]);
    for (guint i = 1; i < FIXED_COLUMNS; i++)
        append_text(out, trials_fixed_names[i]);
    for (guint f = 0; f < design->factors->len; f++)
        append_text(out, design_factor(design, f)->name);
    for (guint m = 0; m < design->metrics->len; m++)
        append_text(out, design_metric(design, m)->name);
    g_string_append_c(out, '\n');
}

void rows_append_trial(GString *out, const Study *study, guint index)
{
    const Design *design = study->design;
    const Trial *trial = study_trial(study, index);
    number_append(out, index + 1);
    append_number(out, trial->block);
    append_text(out, design_case(design, trial->case_index)->name);
    append_text(out, design_arm(design, trial->arm)->name);
    append_text(out, trial->took_turns ? turns_words[design->turns].key : kind_names[trial->kind]);
    append_text(out, study_status(study, index));
    append_number(out, trial->start_s);
    for (guint f = 0; f < design->factors->len; f++)
        append_text(out, design_level(design, trial->arm, f));
    for (guint m = 0; m < design->metrics->len; m++)
        append_number(out, study_value(study, index, m));
    g_string_append_c(out, '\n');
}

gboolean folder_is_trials(Lines *lines)
{
    g_autoptr(Rows) rows = trials_rows(lines);
    gboolean ours = rows_next(rows);
    for (guint i = 0; ours && i < FIXED_COLUMNS; i++)
        ours = trials_find_column(rows, trials_fixed_names[i]) != NONE;
    lines_seek(lines, 0);
    return ours;
}

// `rests` holds the part of each row's arm name that is not yet explained. If most of them start
// with this column's cell, it is the next factor, and they move past it. A typo or two may differ.
static gboolean spell_level(const GPtrArray *sample, guint column, const char **rests)
{
    g_autofree const char **moved = g_new(const char *, sample->len);
    guint matches = 0;
    for (guint row = 0; row < sample->len; row++) {
        const char *level = ((char **)sample->pdata[row])[column], *rest = rests[row];
        gboolean found =
            *level && g_str_has_prefix(rest, level) && strchr("+", rest[strlen(level)]);
        rest += found ? strlen(level) : strcspn(rest, "+");
        moved[row] = rest + (*rest == '+');
        matches += found;
    }
    if (4 * matches < 3 * sample->len)
        return FALSE;
    memcpy(rests, moved, sample->len * sizeof *moved);
    return TRUE;
}

GArray *folder_find_factors(const GPtrArray *sample, guint width, guint arm, gboolean *taken)
{
    GArray *factors = g_array_new(FALSE, FALSE, sizeof(guint));
    g_autofree const char **rests = g_new(const char *, sample->len);
    for (guint row = 0; row < sample->len; row++)
        rests[row] = ((char **)sample->pdata[row])[arm];
    for (guint c = 0; c < width; c++) {
        if (taken[c] || !spell_level(sample, c, rests))
            continue;
        taken[c] = TRUE;
        g_array_append_val(factors, c);
        guint spelled = 0;
        for (guint row = 0; row < sample->len; row++)
            spelled += !*rests[row];
        if (4 * spelled >= 3 * sample->len)
            return factors;
        c = (guint)-1; // the next level can be in any column
    }
    return g_array_set_size(factors, 0);
}

static gboolean holds_numbers(const GPtrArray *sample, guint column)
{
    int lead = 0;
    for (guint row = 0; row < sample->len; row++) {
        CellKind kind = cell_read(((char **)sample->pdata[row])[column], 0).kind;
        lead += (kind == CELL_NUMBER) - (kind == CELL_TEXT);
    }
    return lead >= 0;
}

static gboolean infer_design(Study *study, Lines *lines, GError **error)
{
    enum { SAMPLE_ROWS = 200 };
    g_autoptr(Rows) rows = trials_rows(lines);
    rows_next(rows);
    guint width = rows->count, arm = trials_find_column(rows, trials_fixed_names[COLUMN_ARM]);
    g_auto(GStrv) headings = rows_copy(rows, width);
    g_autofree gboolean *taken = g_new0(gboolean, width);
    for (guint i = 0; i < FIXED_COLUMNS; i++)
        taken[trials_find_column(rows, trials_fixed_names[i])] = TRUE;
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint c = 0; c < width; c++)
        if (*headings[c] && !g_hash_table_add(seen, headings[c]))
            return lines_error(lines, error, "two columns are called '%s'; give each its own name",
                               headings[c]);
    g_autoptr(GPtrArray) sample = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    while (sample->len < SAMPLE_ROWS && rows_next(rows))
        if (rows->count == width && !(lines->unended && sample->len))
            g_ptr_array_add(sample, rows_copy(rows, width));
    if (!sample->len)
        return error_input(error, "%s: there are no samples under its header", lines->path);
    g_autoptr(GArray) factors = folder_find_factors(sample, width, arm, taken);
    for (guint f = 0; f < MAX(factors->len, 1); f++)
        design_add_factor(study->design,
                          headings[factors->len ? g_array_index(factors, guint, f) : arm]);
    for (guint c = 0; c < width; c++) {
        if (taken[c] || !*headings[c])
            continue;
        if (holds_numbers(sample, c))
            design_add_metric(study->design, headings[c], "", ROLE_PRIMARY);
        else
            study_note(study, "Column '%s' holds no numbers, and is left out.", headings[c]);
    }
    return study->design->metrics->len ||
           error_input(error, "%s: no column holds samples", lines->path);
}

Study *folder_read_trials(Lines *lines, GError **error)
{
    g_autofree char *name = g_filename_display_basename(lines->path);
    g_autoptr(Study) study = study_new(design_new(name));
    study->source = g_strdup(lines->path);
    if (!infer_design(study, lines, error) || !trials_read(study, lines, TRUE, error))
        return NULL;
    return g_steal_pointer(&study);
}
