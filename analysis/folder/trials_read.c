// The one reader of trials.csv. A run can die at any byte, so the end of the file is read with
// suspicion. The file may also have been through a spreadsheet, so its columns are found by name,
// its numbers may be in any local form, and its rows are sorted.
#include <math.h>
#include <string.h>

#include "base/cells.h"
#include "base/number.h"
#include "folder/private.h"
#include "model/names.h"

const char *const trials_fixed_names[] = {"trial", "block",  "case",   "arm",
                                          "kind",  "status", "start_s"};

// start_s and the metrics are the measured columns.
typedef struct {
    Marks marks;
    GArray *doubtful[2]; // guint: the trials whose cell was like "1.258", and like "1,258"
} Measured;

typedef struct {
    Study *study;
    Rows *rows;
    gboolean bare; // there is no run.json, so arms and cases join the design as they are met
    Names *arms, *cases;
    guint width;
    int *columns;       // of the fixed ones, then of the metrics, and then of a bare file's factors
    Measured *measured; // by column, from COLUMN_START
    double *values;     // of the row in hand, likewise
    GArray *numbers;    // double: the trials' own, kept only once they are found out of order
} TrialsReader;

// The header starts with plain names, so the first delimiter in it is the file's. A title may stand
// above it.
Rows *trials_rows(Lines *lines)
{
    enum { MOST_TITLE_LINES = 20 };
    lines_seek(lines, 0);
    const char *header = lines_next(lines);
    while (header && !strcasestr(header, trials_fixed_names[COLUMN_START]))
        header = lines->number > MOST_TITLE_LINES ? NULL : lines_next(lines);
    guint above = header ? lines->number - 1 : 0;
    const char *found = header ? strpbrk(header, ",;\t|") : NULL;
    char delimiter = found ? *found : ',';
    lines_seek(lines, above);
    return rows_new(lines, delimiter);
}

int trials_find_column(const Rows *header, const char *name)
{
    for (guint c = 0; c < header->count; c++)
        if (g_ascii_strcasecmp(header->cells[c], name) == 0)
            return (int)c;
    return NONE;
}

static guint measured_count(const TrialsReader *reader)
{
    return 1 + reader->study->design->metrics->len;
}

static void reader_clear(TrialsReader *reader)
{
    for (guint i = 0; i < 2 * measured_count(reader); i++)
        g_clear_pointer(&reader->measured[i / 2].doubtful[i % 2], g_array_unref);
    names_free(reader->arms);
    names_free(reader->cases);
    g_free(reader->columns);
    g_free(reader->measured);
    g_free(reader->values);
    g_array_unref(reader->numbers);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TrialsReader, reader_clear)

static const char *column_name(const Design *design, guint index)
{
    if (index < FIXED_COLUMNS)
        return trials_fixed_names[index];
    index -= FIXED_COLUMNS;
    return index < design->metrics->len ? design_metric(design, index)->name
                                        : design_factor(design, index - design->metrics->len)->name;
}

static gboolean read_header(TrialsReader *reader, GError **error)
{
    const Design *design = reader->study->design;
    const Rows *rows = reader->rows;
    reader->width = rows->count;
    g_autoptr(GHashTable) headings = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint c = 0; c < rows->count; c++)
        g_hash_table_insert(headings, rows->cells[c], GUINT_TO_POINTER(c + 1));
    guint factors = reader->bare ? design->factors->len : 0;
    for (guint i = 0; i < FIXED_COLUMNS + design->metrics->len + factors; i++) {
        const char *name = column_name(design, i);
        int exact = GPOINTER_TO_INT(g_hash_table_lookup(headings, name)) - 1;
        reader->columns[i] = exact != NONE ? exact : trials_find_column(rows, name);
        if (reader->columns[i] == NONE)
            return lines_error(rows->lines, error,
                               "the header has no column '%s', which run.json "
                               "calls for; to read the table alone, copy it out of the folder",
                               name);
    }
    return TRUE;
}

static const char *cell_at(const TrialsReader *reader, guint index)
{
    return reader->rows->cells[reader->columns[index]];
}

// A mark that may group thousands is read as a decimal one, until settle_marks knows better.
static gboolean read_measured(TrialsReader *reader, guint index, GError **error)
{
    const char *text = cell_at(reader, COLUMN_START + index);
    Measured *column = &reader->measured[index];
    double *value = &reader->values[index];
    *value = NAN;
    if (!*text)
        return TRUE;
    InputCell cell = marks_add(&column->marks, text);
    if (cell.kind != CELL_NUMBER || *cell.unit)
        return cell.kind == CELL_MISSING || number_parse(text, value) ||
               lines_error(reader->rows->lines, error, "'%s' in column '%s' is not a number", text,
                           column_name(reader->study->design, COLUMN_START + index));
    *value = cell.value;
    GArray **trials = &column->doubtful[cell.doubtful == ','];
    if (cell.doubtful && !*trials)
        *trials = g_array_new(FALSE, FALSE, sizeof(guint));
    if (cell.doubtful)
        g_array_append_val(*trials, reader->study->trials->len);
    return TRUE;
}

static gboolean settle_marks(TrialsReader *reader, GError **error)
{
    Study *study = reader->study;
    Marks table = {0};
    for (guint i = 0; i < measured_count(reader); i++)
        marks_merge(&table, &reader->measured[i].marks);
    for (guint i = 0; i < measured_count(reader); i++) {
        const Measured *column = &reader->measured[i];
        char decimal = 0;
        g_autofree char *doubt = NULL;
        gboolean settled =
            marks_choose(&column->marks, &table, reader->rows->delimiter, &decimal, &doubt);
        if (i > 0 && !settled)
            return error_input(error, "%s: %s", reader->rows->lines->path, doubt);
        if (i > 0 && doubt)
            study_note(study, "%s", doubt);
        const GArray *grouped = column->doubtful[decimal == '.'];
        for (guint j = 0; grouped && j < grouped->len; j++) {
            gsize trial = g_array_index(grouped, guint, j);
            double *value = i == 0 ? &study_trial(study, trial)->start_s
                                   : &g_array_index(study->values, double,
                                                    trial * study->design->metrics->len + i - 1);
            *value = round(1000 * *value);
        }
    }
    return TRUE;
}

static gboolean read_count(const TrialsReader *reader, guint index, guint32 *count, GError **error)
{
    const char *text = cell_at(reader, index);
    InputCell cell = cell_read(text, 0);
    double value = cell.doubtful ? round(1000 * cell.value) : cell.value;
    if (cell.kind != CELL_NUMBER || value < 0 || value > G_MAXINT)
        return lines_error(reader->rows->lines, error, "'%s' is not the number of a %s", text,
                           trials_fixed_names[index]);
    *count = (guint32)value;
    return TRUE;
}

static void add_arm(TrialsReader *reader, const char *name)
{
    Design *design = reader->study->design;
    g_autofree guint *levels = g_new0(guint, design->factors->len);
    // The name gives the levels, unless one of them has a + of its own.
    g_auto(GStrv) parts = g_strsplit(name, "+", -1);
    for (guint f = 0; f < design->factors->len; f++) {
        const char *level = g_strv_length(parts) == design->factors->len
                                ? parts[f]
                                : cell_at(reader, FIXED_COLUMNS + design->metrics->len + f);
        GPtrArray *known = design_factor(design, f)->levels;
        if (g_ptr_array_find_with_equal_func(known, level, g_str_equal, &levels[f]))
            continue;
        levels[f] = known->len;
        g_ptr_array_add(known, g_strdup(level));
    }
    design_add_arm(design, name, levels);
}

static gboolean read_name(TrialsReader *reader, guint index, guint32 *found, GError **error)
{
    Names *names = index == COLUMN_ARM ? reader->arms : reader->cases;
    const char *name = cell_at(reader, index);
    int number = names_find(names, name);
    if (number == NONE && reader->bare && *name) {
        number = (int)names_add(names, name);
        if (index == COLUMN_ARM)
            add_arm(reader, name);
        else
            design_add_case(reader->study->design, name);
    }
    *found = number;
    return number != NONE || lines_error(reader->rows->lines, error, "the run has no %s '%s'",
                                         trials_fixed_names[index], name);
}

static gboolean read_kind(const TrialsReader *reader, Trial *trial, GError **error)
{
    const char *text = cell_at(reader, COLUMN_KIND);
    for (trial->kind = KIND_MEASURE; kind_names[trial->kind]; trial->kind++)
        if (g_ascii_strcasecmp(text, kind_names[trial->kind]) == 0)
            return TRUE;
    trial->kind = KIND_MEASURE;
    trial->took_turns = TRUE;
    for (Turns turns = TURNS_NONE + 1; turns < TURNS_COUNT; turns++)
        if (g_ascii_strcasecmp(text, turns_words[turns].key) == 0) {
            reader->study->design->turns = turns;
            return TRUE;
        }
    return lines_error(
        reader->rows->lines, error,
        "'%s' is not a kind of trial; use measure, warmup, spacer, screen, sliced, loop or check",
        text);
}

static void keep_number(TrialsReader *reader, double number)
{
    guint count = reader->study->trials->len;
    if (!reader->numbers->len && number == count)
        return;
    while (reader->numbers->len + 1 < count)
        g_array_append_vals(reader->numbers, &(double){reader->numbers->len + 1}, 1);
    g_array_append_val(reader->numbers, number);
}

static gboolean read_row(TrialsReader *reader, GError **error)
{
    Trial trial = {0};
    guint32 number = 0;
    if (!read_count(reader, COLUMN_TRIAL, &number, error) ||
        !read_count(reader, COLUMN_BLOCK, &trial.block, error) ||
        !read_name(reader, COLUMN_CASE, &trial.case_index, error) ||
        !read_name(reader, COLUMN_ARM, &trial.arm, error) || !read_kind(reader, &trial, error))
        return FALSE;
    for (guint i = 0; i < measured_count(reader); i++)
        if (!read_measured(reader, i, error))
            return FALSE;
    trial.start_s = reader->values[0];
    const char *status = cell_at(reader, COLUMN_STATUS);
    gboolean ok = !*status || g_ascii_strcasecmp(status, "ok") == 0;
    study_add(reader->study, trial, ok ? NULL : status, reader->values + 1);
    keep_number(reader, number);
    return TRUE;
}

static gboolean read_rows(TrialsReader *reader, gboolean finished, GError **error)
{
    Rows *rows = reader->rows;
    const Lines *lines = rows->lines;
    const char *name = reader->bare ? lines->path : "trials.csv";
    gboolean cut = FALSE;
    for (gboolean header = TRUE; !cut && rows_next(rows); header = FALSE) {
        if (g_str_has_prefix(rows->cells[0], "```"))
            continue;
        gboolean whole = finished && !header && !lines->zero_tail && rows->count == reader->width;
        cut = rows->unclosed || (lines->unended && !whole);
        // An editor may have given the cut row a line end.
        if (!cut && !header && rows->count != reader->width) {
            guint number = lines->number, count = rows->count;
            cut = count < reader->width && !rows_next(rows);
            if (!cut)
                return error_input(error,
                                   "%s:%u: this row has %u cells and the header has %u; "
                                   "repair or remove it",
                                   lines->path, number, count, reader->width);
        }
        if (!cut && !(header ? read_header : read_row)(reader, error))
            return FALSE;
        if (!cut && lines->unended)
            study_note(reader->study,
                       "The last row of %s has no line end; if the file was cut, the last value "
                       "in it is wrong.",
                       name);
    }
    if (cut)
        study_note(reader->study, "The last row of %s was cut short, and is left out.", name);
    if (lines->zero_tail)
        study_note(reader->study, "%s ends in NUL bytes, as after a power cut; they are left out.",
                   name);
    return TRUE;
}

gboolean trials_read(Study *study, Lines *lines, gboolean finished, GError **error)
{
    const Design *design = study->design;
    g_autoptr(Rows) rows = trials_rows(lines);
    g_auto(TrialsReader) reader = {
        .study = study,
        .rows = rows,
        .bare = design->arms->len == 0,
        .arms = names_of(design->arms),
        .cases = names_of(design->cases),
        .columns = g_new0(int, FIXED_COLUMNS + design->metrics->len + design->factors->len),
        .measured = g_new0(Measured, 1 + design->metrics->len),
        .values = g_new0(double, 1 + design->metrics->len),
        .numbers = g_array_new(FALSE, FALSE, sizeof(double)),
    };
    lines->last_pass = TRUE;
    if (!read_rows(&reader, finished, error) || !settle_marks(&reader, error))
        return FALSE;
    if (reader.numbers->len)
        order_trials(study, reader.numbers, FALSE);
    const double *numbers = (double *)reader.numbers->data;
    for (guint i = 1; i < reader.numbers->len; i++)
        if (numbers[i] == numbers[i - 1])
            return error_input(
                error,
                "%s: trial %.0f comes twice; remove one of them, or keep each run in a file "
                "of its own",
                lines->path, numbers[i]);
    return TRUE;
}
