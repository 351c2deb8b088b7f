// What is in a table's cells, and the facts about each column that hold however it is read.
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

// Gives the first number of the cell, or NaN.
static double count_entry(InputTable *table, InputColumn *column, const char *text)
{
    g_auto(Entry) entry = entry_read(text, FALSE, column->counts_things);
    column->plain &= !*text || (entry.numbers && number_parse(text, &(double){0}));
    column->texts += entry.kind == CELL_TEXT;
    column->blanks += !*text;
    if (!entry.numbers)
        return NAN;
    InputCell cell = cell_read(entry.numbers[0], 0);
    column->lists += entry.numbers[1] && !entry.metrics;
    column->triples +=
        strchr(text, ' ') && table_matches("^[1-9]\\d\\d( [1-9]\\d\\d)+$", text, NULL) &&
        fabs(log(cell_read(strrchr(text, ' '), 0).value / g_ascii_strtod(text, NULL))) < 0.4;
    for (char **number = entry.numbers; *number; number++)
        marks_add(&column->marks, *number);
    if (*cell.unit && (column->unit_in_cells |= !*column->unit)) {
        const char *unit = table_keep(table, units_tidy(cell.unit));
        column->unit_varies |= *column->unit && !g_str_equal(unit, column->unit);
        column->unit = *column->unit ? column->unit : unit;
    }
    return cell.value;
}

static void count_cells(InputTable *table, InputColumn *column)
{
    enum { CLOSELY_READ = 500 };
    char *stem = NULL;
    const char *in_heading = table_keep(table, units_from_heading(column->heading, &stem));
    column->stem = table_keep(table, stem);
    column->unit = column->unit && units_is_known(column->unit)
                       ? table_keep(table, units_tidy(column->unit))
                       : in_heading;
    column->name = table_matches("^(?!-)[^\\x01-\\x1f]+$", column->heading, NULL)
                       ? column->heading
                       : table_keep(table, g_strdup_printf("%u", column->index + 1));
    column->least = column->most = NAN;
    column->values = g_new0(double, table->height);
    const char *first = table_cell(table, column, 0);
    column->clock = table_matches("^\\d\\d:\\d\\d:\\d\\d", first, NULL) ||
                    (!column->index && !*column->unit && table->height > 4 &&
                     table_matches("^4\\d{4}\\b", first, NULL));
    column->plain = column->whole = TRUE;
    column->counts_things =
        words_include(column->heading, WORDS_WORK "|count|cycles|instructions") ||
        direction_of(column->heading, "").higher;
    for (guint row = 0; row < table->height && column + 1 < table->end; row++) {
        const char *text = table_cell(table, column, row);
        double value = 0;
        // Most cells of a long table are plain numbers, which tell nothing new of its decimal mark.
        if (row < CLOSELY_READ || row % 97 == 0 ||
            (!column->marks.point && !column->marks.doubtful && strchr(text, '.')) ||
            !number_parse(text, &value))
            value = count_entry(table, column, text);
        column->clock &= !(value < column->most);
        column->values[row] = value;
        column->numbers += !isnan(value);
        column->whole &= isnan(value) || value == floor(value);
        column->least = fmin(column->least, value);
        column->most = fmax(column->most, value);
    }
}

// Numbers the distinct cells; "DRAM" and "dram" are one. Decimals by the thousand are no labels.
static void find_labels(const InputTable *table, InputColumn *column)
{
    column->labels = g_ptr_array_new();
    column->codes = g_new(guint32, table->height);
    g_autoptr(Names) keys = names_new();
    g_autoptr(GHashTable) spellings = g_hash_table_new(g_str_hash, g_str_equal);
    const char *last = NULL;
    for (guint row = 0, code = 0; row < table->height && column->codes; row++) {
        char *text = (char *)table_cell(table, column, row);
        if (text != last && !(code = GPOINTER_TO_UINT(g_hash_table_lookup(spellings, text)))) {
            g_autofree char *key = column->texts ? words_label_key(text) : NULL;
            code = 1 + (key ? names_add(keys, key) : column->labels->len);
            g_hash_table_insert(spellings, text, GUINT_TO_POINTER(code));
            if (code > column->labels->len)
                g_ptr_array_add(column->labels, text);
        }
        last = text;
        column->codes[row] = code - 1;
        if (code > (column->whole || column->texts ? MOST_LABELS : MOST_LABELS / 20))
            g_clear_pointer(&column->codes, g_free);
    }
    column->distinct = column->codes ? column->labels->len : table->height;
}

// A spreadsheet saves a merged cell as its label over blanks, so two labels never touch. Blanks
// that take turns with a single label are rather a level without a name, such as "no flags".
static void count_labels(const InputTable *table, InputColumn *column)
{
    gboolean merged = *table_cell(table, column, 0) && 3 * column->blanks >= table->height &&
                      (column->distinct > 2 || column->blanks + 1 == table->height);
    for (guint row = 0; merged && row < table->height &&
                        (!column->texts || column->blanks + column->distinct - 1 < table->height);
         row++)
        merged = !*table_cell(table, column, row) ||
                 (row + 1 < table->height && !*table_cell(table, column, row + 1));
    merged &= column + 2 < table->end && (column->texts || column[1].blanks < column->blanks);
    g_autofree guint *counts = g_new0(guint, column->labels->len);
    for (guint row = 0; row < table->height; row++) {
        if (column->blanks && !*table_cell(table, column, row) && merged)
            column->codes[row] = column->codes[row - 1];
        else if (column->blanks && !*table_cell(table, column, row) && !column->unlabelled)
            column->unlabelled = table_line(table, row);
        counts[column->codes[row]]++;
    }
    column->distinct -= merged;
    column->repeats =
        column->distinct > 1 &&
        2 * column->distinct <=
            (merged || !column->numbers ? table->height : column->numbers + column->texts);
    guint fewest = table->height, most = 0;
    for (guint code = 0; code < column->labels->len; code++)
        fewest = counts[code] ? MIN(fewest, counts[code]) : fewest, most = MAX(most, counts[code]);
    column->even = 4 * fewest >= 3 * most || fewest + 1 == most;
    column->unlabelled *= !column->even;
}

static int compare_numbers(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

// Numbers that somebody chose lie well apart, or count up.
static void find_spacing(const InputTable *table, InputColumn *column)
{
    g_autofree double *values = g_new(double, column->labels->len);
    guint count = 0;
    for (guint row = 0, seen = 0; column->codes && row < table->height; row++)
        if (column->codes[row] == seen && ++seen && !isnan(column->values[row]))
            values[count++] = fabs(column->values[row]);
    qsort(values, count, sizeof *values, compare_numbers);
    column->closest = column->codes ? INFINITY : 1;
    for (guint i = 1; i < count; i++)
        column->closest = fmin(column->closest, values[i] / values[i - 1]);
    column->gapless = column->whole && (column->codes ? count : column->numbers) >=
                                           0.8 * (column->most - column->least + 1);
}

// Whether the last row has a label of its own, and the sum or the mean of each column of numbers.
static gboolean ends_in_total(const InputTable *table)
{
    const InputColumn *first = table->columns;
    guint last = table->height - 1, totals = 0;
    gboolean alone = last > 2 && first->codes && first->texts && isnan(first->values[last]);
    for (guint row = 0; alone && row < last; row++)
        alone = first->codes[row] != first->codes[last];
    // Among names that are all different, a row may well be like the mean of the others.
    gboolean stands_out = column_is_numeric(first) || first->distinct + 2 < table->height;
    for (const InputColumn *column = first + 1; alone && column + 1 < table->end; column++) {
        double sum = 0, value = column->values[last];
        for (guint row = 0; row < last; row++)
            sum += isnan(column->values[row]) ? 0 : column->values[row];
        totals += !isnan(value);
        alone = isnan(value) || fabs(value / sum - 1) < 0.002 ||
                (stands_out && fabs(value * (column->numbers - 1) / sum - 1) < 0.005);
    }
    return alone && totals;
}

void column_clear(InputColumn *column)
{
    g_clear_pointer(&column->labels, g_ptr_array_unref);
    g_free(column->codes);
    g_free(column->values);
    *column = (InputColumn){column->index, column->heading,
                            .unit = column->unit_in_cells ? NULL : column->unit};
}

void columns_survey(InputTable *table)
{
    const InputColumn *counter = NULL;
    EACH_COLUMN (table, column) {
        count_cells(table, column);
        find_labels(table, column);
        find_spacing(table, column);
        if (column->codes)
            count_labels(table, column);
        if (words_are(column->heading, WORDS_TRIAL) &&
            (column_is_numeric(column)
                 ? column->gapless
                 : table_matches("^\\D+[01]$", column->labels->pdata[0], NULL)))
            counter = column;
    }
    if (table->skipped[SKIP_TOTAL])
        return;
    // Among numbered trials, a row that has a word for its number is a warm-up or a summary.
    guint kept = 0, end = table->height - ends_in_total(table);
    for (guint row = 0; row < table->height; row++) {
        const char *number = table_cell(table, counter, row);
        gboolean worded =
            *number && !strchr("123456789", *number) && !g_str_equal(number, counter->heading) &&
            (column_is_numeric(counter) ? number[strspn(number, "0123456789.")] != '\0'
                                        : !strpbrk(number, "0123456789"));
        if (row == end || (worded && (kept || row + 1 < end)))
            table_skip(table, SKIP_TOTAL, table_line(table, row));
        else if (kept++ < row)
            memcpy(table_row(table, kept - 1), table_row(table, row),
                   (table->width + 2) * sizeof(guint32));
    }
    if (kept == table->height)
        return;
    table->height = kept;
    EACH_COLUMN (table, column)
        column_clear(column);
    columns_survey(table);
}

GPtrArray *columns_with(const InputTable *table, Use use)
{
    GPtrArray *found = g_ptr_array_new();
    EACH_COLUMN (table, column)
        if (column->use == use)
            g_ptr_array_add(found, column);
    return found;
}
