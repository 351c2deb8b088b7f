// What is in a table's cells, and the facts about each column that hold however it is read.
#include <gsl/gsl_sort.h>

#include "import/table/table.h"

enum { LONGEST_ENTRY = 16384 }; // bytes: a list of some thousand trials

gboolean table_matches(const char *pattern, const char *text, GStrv *groups)
{
    static GHashTable *compiled;
    compiled = compiled ? compiled : g_hash_table_new(NULL, NULL);
    if (!g_hash_table_contains(compiled, pattern))
        g_hash_table_insert(compiled, (char *)pattern, g_regex_new(pattern, G_REGEX_RAW, 0, NULL));
    g_autoptr(GMatchInfo) match = NULL;
    gboolean found = g_regex_match(g_hash_table_lookup(compiled, pattern), text, 0, &match);
    if (found && groups)
        *groups = g_match_info_fetch_all(match);
    return found;
}

const char *table_keep(InputTable *table, char *text)
{
    g_autofree char *taken = text;
    return g_string_chunk_insert_const(table->strings, taken);
}

void table_skip(InputTable *table, Skip kind, guint line)
{
    if (!table->skipped[kind]++)
        table->first_skipped[kind] = line;
}

// One number in a form that cell_read takes, or NULL.
static char *spell_out(const char *text, gboolean counts)
{
    g_auto(GStrv) part = NULL;
    double seconds = 0;
    if (table_matches("^([-+\\d.,]+) ?([kKMGTx]|×)i?(/\\w+)?$", text, &part)) {
        static const char scales[] = "KMGT";
        const char *scale = strchr(scales, g_ascii_toupper(*part[2]));
        if (!scale)
            return g_strconcat(part[1], " x", NULL);
        if (counts || *part[2] == 'k')
            return g_strdup_printf("%se%d", part[1], 3 * (int)(scale - scales + 1));
        return g_strdup_printf("%s %ciB%s", part[1], *scale, part[3] ? part[3] : "");
    }
    if (cell_is_number(text))
        return g_strdup(text);
    // The shell's time gives "1m2.5s", and GNU time "1:02.50".
    g_autofree char *pointed = g_strdelimit(g_strdup(text), ",", '.');
    if (table_matches("^(\\d+)(?::([0-5]\\d))?:([0-5]\\d(?:\\.\\d+)?)$", pointed, &part)) {
        for (char **next = part + 1; *next; next++)
            seconds = **next ? 60 * seconds + g_ascii_strtod(*next, NULL) : seconds;
    } else if (!table_matches("^\\d+ ?(h|m|min) ?\\d", text, NULL) ||
               !number_parse_duration(pointed, &seconds)) {
        return NULL;
    }
    return g_strdup_printf("%.0fe-9 s", seconds * 1e9);
}

// A unit after the last number is that of them all.
static char **split(const char *text, gboolean counts, Entry *entry)
{
    entry->metrics = strstr(text, " / ") != NULL;
    g_auto(GStrv) last = NULL;
    static GRegex *gap;
    gap = gap ? gap : g_regex_new("[,;]? +(?=[-\\d])", G_REGEX_RAW, 0, NULL);
    g_auto(GStrv) parts =
        entry->metrics ? g_strsplit(text, " / ", -1) : g_regex_split(gap, text, 0);
    guint count = g_strv_length(parts);
    gboolean has_unit =
        count > 1 && table_matches("^[-\\d.,]+( ?[^-\\d.,]+)$", parts[count - 1], &last);
    g_auto(GStrv) numbers = g_new0(char *, count + 1);
    for (guint i = 0; i < count; i++) {
        gboolean bare = has_unit && !parts[i][strspn(parts[i], "-0123456789.,")];
        g_autofree char *whole = g_strconcat(parts[i], bare ? last[1] : "", NULL);
        if (!(numbers[i] = spell_out(whole, counts)) || !cell_is_number(numbers[i]))
            return NULL;
        InputCell cell = cell_read(numbers[i], 0);
        if (count > 1 && *cell.unit && !units_is_known(cell.unit))
            return NULL; // a date, such as "10 Mar 2025"
    }
    return count ? g_steal_pointer(&numbers) : NULL;
}

Entry entry_read(const char *text, gboolean lists, gboolean counts)
{
    // Of the words, only "n/a" and its kin mean anything.
    if ((g_ascii_isalpha(*text) && g_ascii_tolower(*text) != 'n') || strlen(text) > LONGEST_ENTRY)
        return (Entry){.kind = CELL_TEXT};
    InputCell cell = cell_read(text, 0);
    Entry entry = {.kind = cell.kind};
    gboolean scaled = *cell.unit && strchr("kKMGT", *cell.unit) && !g_ascii_isalpha(cell.unit[1]);
    gboolean settled = cell.kind == CELL_NUMBER ? !scaled && !lists : cell.kind != CELL_TEXT;
    g_auto(GStrv) part = NULL;
    if (settled || !table_matches("^(?:~|≈)? ?([-+.]?\\d(?: *+[^(* ])*+)\\*? *(?:\\((.*)\\))?$",
                                  text, &part)) {
        if (cell.kind == CELL_NUMBER)
            strv_add(&entry.numbers, text);
        return entry;
    }
    g_autofree char *one = lists ? NULL : spell_out(part[1], counts);
    if (one && cell_is_number(one))
        strv_add(&entry.numbers, one);
    else
        entry.numbers = split(part[1], counts, &entry);
    entry.kind = entry.numbers ? CELL_NUMBER : CELL_TEXT;
    entry.remark = g_strdup(part[2]);
    return entry;
}

void entry_clear(Entry *entry)
{
    g_strfreev(entry->numbers);
    g_free(entry->remark);
}

gboolean entry_has_figures(const char *text)
{
    g_auto(Entry) entry = entry_read(text, FALSE, FALSE);
    return entry.kind == CELL_NUMBER || entry.kind == CELL_SUMMARY;
}

// "DRAM" and "dram" get one label, with the first spelling.
void column_add(InputTable *table, InputColumn *column, const char *text)
{
    gboolean labelled = column->labels->len <= MOST_LABELS;
    guint32 code = labelled ? GPOINTER_TO_UINT(g_hash_table_lookup(column->known, text)) : 0;
    char *kept = code ? NULL : g_string_chunk_insert(table->strings, text), *key = kept;
    if (kept && labelled && text[strspn(text, "0123456789.")] && !entry_has_figures(text)) {
        key = (char *)table_keep(table, words_label_key(text));
        code = GPOINTER_TO_UINT(g_hash_table_lookup(column->known, key));
        if (code && table->samples->study->notes->len < 20)
            study_note(table->samples->study, "'%s' was read as '%s'.", text,
                       (char *)column->labels->pdata[code - 1]);
    }
    if (!code)
        g_ptr_array_add(column->labels, kept), code = column->labels->len;
    if (kept && labelled)
        g_hash_table_insert(column->known, kept, GUINT_TO_POINTER(code));
    if (key != kept)
        g_hash_table_insert(column->known, key, GUINT_TO_POINTER(code));
    g_array_append_vals(column->codes, &(guint32){code - 1}, 1);
}

// Counts a label that stands in so many rows, and gives its first number or NaN.
static double read_label(InputTable *table, InputColumn *column, const char *text, guint rows)
{
    InputCell cell = {.kind = CELL_TEXT};
    if (!text[strspn(text, "0123456789.")] &&
        (cell = marks_add(&column->marks, text)).kind == CELL_NUMBER)
        return cell.value;
    g_auto(Entry) entry = entry_read(text, FALSE, column->counts_things);
    column->plain &= !*text;
    column->texts += rows * (entry.kind == CELL_TEXT);
    column->blanks += rows * !*text;
    if (!entry.numbers)
        return NAN;
    for (guint i = g_strv_length(entry.numbers); i-- > 0;)
        cell = marks_add(&column->marks, entry.numbers[i]);
    column->lists += rows * (entry.numbers[1] && !entry.metrics);
    if (table_matches("^[1-9]\\d\\d( [1-9]\\d\\d)+$", text, NULL) &&
        fabs(log(g_ascii_strtod(strrchr(text, ' '), NULL) / g_ascii_strtod(text, NULL))) < 0.4)
        column->triples += rows;
    if (*cell.unit && (column->unit_in_cells |= !*column->unit)) {
        const char *unit = table_keep(table, units_tidy(cell.unit));
        column->unit = *column->unit ? column->unit : unit;
        column->unit_varies |= unit != column->unit;
    }
    return cell.value;
}

// Numbers the labels that the rows still have, in their order, and gives how many rows each has.
static guint *renumber(InputColumn *column, guint height)
{
    g_autoptr(GPtrArray) before = column->labels;
    g_autofree guint32 *codes = g_new0(guint32, before->len);
    guint *rows = g_new0(guint, before->len);
    column->labels = g_ptr_array_sized_new(before->len);
    for (guint row = 0; row < height; row++) {
        guint32 *code = &column_code(column, row);
        if (!codes[*code])
            g_ptr_array_add(column->labels, before->pdata[*code]),
                codes[*code] = column->labels->len;
        rows[ *code = codes[*code] - 1]++;
    }
    return rows;
}

// Numbers that somebody chose lie well apart, or count up.
static void find_spacing(InputColumn *column)
{
    guint count = 0, distinct = column->labels->len;
    gboolean few = distinct <= MOST_LABELS / 20;
    g_autofree double *sorted = g_new(double, distinct);
    for (guint code = 0; code < distinct; code++)
        if (!isnan(column->values[code]))
            sorted[count++] = fabs(column->values[code]);
    column->gapless = column->whole && count >= 0.8 * (column->most - column->least + 1);
    gsl_sort(sorted, 1, few ? count : 0);
    column->closest = few ? INFINITY : 1;
    for (guint i = 1; few && i < count; i++)
        column->closest = fmin(column->closest, sorted[i] / sorted[i - 1]);
}

static void survey(InputTable *table, InputColumn *column)
{
    g_autofree guint *rows = renumber(column, table->height);
    guint distinct = column->labels->len, fewest = table->height, most = 0;
    char *stem = NULL;
    const char *unit = table_keep(table, units_from_heading(column->heading, &stem));
    g_clear_pointer(&column->known, g_hash_table_unref);
    g_free(column->values);
    *column = (InputColumn){column->heading,
                            column->given_unit,
                            column->labels,
                            column->codes,
                            .use = USE_OPEN,
                            .stem = table_keep(table, stem),
                            .unit = column->given_unit ?: unit,
                            .values = g_new(double, distinct),
                            .least = NAN,
                            .most = NAN,
                            .plain = TRUE,
                            .whole = TRUE,
                            .rising = TRUE};
    column->name = table_matches("^(?!-)[^\\x01-\\x1f]+$", column->heading, NULL)
                       ? column->heading
                       : table_keep(table, g_strdup_printf("%td", column - table->columns + 1));
    column->counts_things =
        words_include(column->heading, WORDS_WORK "|count|cycles|instructions") ||
        direction_of(column->heading, "").higher;
    for (guint code = 0; code < distinct; code++) {
        double value = column->values[code] =
            column == table->section
                ? NAN
                : read_label(table, column, column->labels->pdata[code], rows[code]);
        column->numbers += rows[code] * !isnan(value);
        column->whole &= isnan(value) || value == floor(value);
        column->rising &= !(value < column->most);
        column->least = fmin(column->least, value), column->most = fmax(column->most, value);
        fewest = MIN(fewest, rows[code]), most = MAX(most, rows[code]);
    }
    column->repeats =
        distinct > 1 &&
        2 * distinct <= (column->numbers ? column->numbers + column->texts : table->height);
    column->even = 4 * fewest >= 3 * most || fewest + 1 == most;
    find_spacing(column);
}

// A spreadsheet saves a merged cell as its label over blanks, so two labels never touch. Blanks
// that take turns with a single label are rather a level without a name, such as "no flags".
static void fill_merged_cells(InputTable *table, InputColumn *column)
{
    guint height = table->height, filled = height - column->blanks;
    gboolean names = column->texts >= column->numbers;
    gboolean merged = *column_cell(column, 0) && 3 * column->blanks >= height &&
                      (column->labels->len > 2 || filled == 1) && column + 1 < table->section &&
                      (names || column[1].blanks < column->blanks);
    gboolean names_once = names && filled + 1 == column->labels->len;
    for (guint row = 0; merged && !names_once && row < height; row++)
        merged = !*column_cell(column, row) || (row + 1 < height && !*column_cell(column, row + 1));
    for (guint row = 1; merged && row < height; row++)
        column_code(column, row) = column_code(column, row - !*column_cell(column, row));
    if (merged)
        survey(table, column);
}

static gboolean counts_trials(const InputColumn *column)
{
    return words_are(column->heading, "trial|run|block") &&
           (column_is_numeric(column) ? column->gapless
                                      : table_matches("^\\D+[01]$", column_cell(column, 0), NULL));
}

// Whether the last row has a label of its own, and the sum or the mean of each column of numbers.
static gboolean ends_in_total(const InputTable *table)
{
    InputColumn *first = table->columns;
    guint last = table->height - 1, totals = 0;
    gboolean alone = last > 2 && first->texts && isnan(column_value(first, last));
    for (guint row = 0; alone && row < last; row++)
        alone = column_code(first, row) != column_code(first, last);
    // Among names that are all different, a row may well be like the mean of the others.
    gboolean stands_out = column_is_numeric(first) || first->labels->len + 2 < table->height;
    for (const InputColumn *column = first + 1; alone && column < table->section; column++) {
        double sum = 0, value = column_value(column, last);
        for (guint row = 0; row < last; row++)
            sum += isnan(column_value(column, row)) ? 0 : column_value(column, row);
        totals += !isnan(value);
        alone = isnan(value) || fabs(value / sum - 1) < 0.002 ||
                (stands_out && fabs(value * (column->numbers - 1) / sum - 1) < 0.005);
    }
    return alone && totals;
}

// Among numbered trials, a row that has a word for its number is a warm-up or a summary.
static gboolean is_worded(const InputColumn *counter, const char *cell)
{
    return *cell && !strchr("123456789", *cell) && !g_str_equal(cell, counter->heading) &&
           (column_is_numeric(counter) ? cell[strspn(cell, "0123456789.")] != '\0'
                                       : !strpbrk(cell, "0123456789"));
}

void columns_survey(InputTable *table)
{
    const InputColumn *counter = NULL;
    EACH_COLUMN (table, column, ANY_USE) {
        survey(table, column);
        counter = counts_trials(column) ? column : counter;
    }
    guint kept = 0, end = table->height - ends_in_total(table);
    for (guint row = 0; row < table->height; row++) {
        if (row == end ||
            (counter && is_worded(counter, column_cell(counter, row)) && (kept || row + 1 < end))) {
            table_skip(table, SKIP_TOTAL, table_line(table, row));
        } else if (kept++ < row) {
            table_line(table, kept - 1) = table_line(table, row);
            EACH_COLUMN (table, column, ANY_USE)
                column_code(column, kept - 1) = column_code(column, row);
        }
    }
    table->height = kept;
    EACH_COLUMN (table, column, table->skipped[SKIP_TOTAL] ? ANY_USE : 0)
        survey(table, column);
    EACH_COLUMN (table, column, ANY_USE)
        fill_merged_cells(table, column);
}
