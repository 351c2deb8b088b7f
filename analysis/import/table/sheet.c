// A table's text as a grid: how its cells are separated, where its header is, and which lines are
// not part of it.
#include "import/table/table.h"

enum { HEAD_ROWS = 200, HEAD_VOTES = 50, LATE_HEADER = 12, FEWEST_PROSE_LINES = 10 };

#define OPEN_QUOTE "%s:%u: a quote opens on this line and never closes; close it"
#define LOG_ADVICE                                                                                 \
    "%s: this is a log or other text, with no samples in a table; to get them, let aba run the "   \
    "program from an experiment file whose metric has a regex, as in "                             \
    "metrics: {time: {regex: 'Time = ([0-9.]+)', unit: ms}}"

typedef struct {
    char **cells; // without the empty ones at the end
    guint width, padded_width, line, figures;
} HeadRow;

// The top of a table, as one delimiter splits it.
typedef struct {
    char delimiter; // 0 when each line is one cell
    HeadRow rows[HEAD_ROWS];
    int count, votes;  // the rows, and those of them that this delimiter finds figures in
    int agreeing;      // those of the latter that have the usual width
    guint width;       // that width
    int first, header; // the first row of data; the header, or NONE
    guint unclosed;    // the line of a quote that never closes, or 0
} Head;

static gboolean is_one_value(const char *cell)
{
    g_auto(Entry) entry = entry_read(cell, FALSE, FALSE);
    return entry.numbers && !entry.numbers[1];
}

static char *unit_in(const char *cell)
{
    g_autofree char *bare = g_strdelimit(g_strdup(cell), "()[]#", ' ');
    return units_tidy(g_strstrip(bare));
}

static gboolean is_units(const HeadRow *row)
{
    gboolean all = TRUE;
    for (guint i = 0; all && i < row->width; i++) {
        g_autofree char *unit = unit_in(row->cells[i]);
        // Columns may well be called "a", "b" or "t".
        all = cell_read(unit, 0).kind == CELL_MISSING ||
              (units_is_known(unit) && (row->cells[i][1] || strchr("s%", *row->cells[i])));
    }
    return all;
}

static guint count_cells(char **cells, guint width, gboolean (*test)(const char *))
{
    guint count = 0;
    for (guint i = 0; i < width; i++)
        count += test(cells[i]);
    return count;
}

static guint filled_width(const Rows *rows)
{
    guint width = rows->count;
    while (width > 1 && !*rows->cells[width - 1])
        width--;
    return width;
}

// A comment, a rule or a code fence. But "#1" can number a trial, and "#N/A" is a missing value.
static gboolean is_decoration(const char *cell, guint width)
{
    if (cell[0] == '#')
        return (width == 1 || !g_ascii_isdigit(cell[1])) && cell_read(cell, 0).kind != CELL_MISSING;
    return !g_ascii_isalnum(*cell) && table_matches("^```|^[-=_~]{3}[-=_~+ ]*$", cell, NULL);
}

// Whether the row goes on with rising round numbers, as "sort,100,1000,4096" does.
static gboolean heads_with_steps(const HeadRow *row)
{
    guint64 last = 0;
    for (guint i = 1; i < row->width; i++) {
        guint64 step = 0;
        if (!number_parse_count(row->cells[i], G_MAXINT64, &step) || step <= last ||
            (step % 10 && step & (step - 1) && step != last + 1))
            return FALSE;
        last = step;
    }
    return row->width > 3 || words_are(row->cells[0], "|arm|case");
}

static gboolean could_be_header(const Head *head, const HeadRow *row)
{
    const HeadRow *end = head->rows + head->count;
    // A row whose label comes back among the data is data itself, however little it looks it.
    for (const HeadRow *other = row + 1; other < end; other++)
        if (*row->cells[0] && other->figures && g_str_equal(other->cells[0], row->cells[0]) &&
            !g_strv_equal((const char **)other->cells, (const char **)row->cells))
            return FALSE;
    if (row->width == 1)
        return head->width == 1 && !row->figures && !is_decoration(row->cells[0], 1);
    if ((row->cells[0][0] != '#' && is_decoration(row->cells[0], row->width)) ||
        (head->header != NONE && is_units(row)))
        return FALSE;
    // Numbers can head columns too, as in "size,1,2,4" above a row of numbers alone.
    return !row->figures || (row - head->rows == head->first &&
                             (head->header == NONE || row[-1].width < row->width) &&
                             !entry_has_figures(row->cells[0]) &&
                             (row[1].figures == row->width || heads_with_steps(row)));
}

// The header is the last full row of words above the data. Export details before it may have a
// number of their own, so it may also follow a gap soon after what looked like data.
static void find_header(Head *head)
{
    for (int i = 0; i < head->count && head->first == NONE; i++) {
        const HeadRow *row = &head->rows[i];
        if (row->figures &&
            (row->width == head->width || (row->figures == row->width && row->width > 1)))
            head->first = i;
    }
    gboolean full = FALSE;
    for (int i = 0, data = 0; i < MIN(head->first + LATE_HEADER, head->count - 1) && data < 3;
         i++) {
        const HeadRow *row = &head->rows[i];
        gboolean fits = row->width >= head->width, late = i > head->first;
        gboolean spoilt = full && row->line == row[-1].line + 1 &&
                          (words_are(row->cells[row->width - 1], WORDS_FAILURE) ||
                           table_matches("^[<>~]?\\d", row->cells[row->width - 1], NULL));
        if ((fits || !full) && !spoilt && could_be_header(head, row) &&
            (!late || (fits && head->width > 1 && (!full || row->line > row[-1].line + 1))))
            head->header = i, full = fits;
        else if (row->figures && row->width == head->width)
            data += row->figures > 1 || (i && g_str_equal(row->cells[0], row[-1].cells[0])) ? 3 : 1;
    }
}

static gboolean read_head(Head *head, Lines *lines, guint start, GError **error)
{
    guint widths[HEAD_VOTES];
    g_autoptr(Rows) rows = rows_new(lines, head->delimiter ? head->delimiter : '\t');
    lines_seek(lines, start);
    while (head->votes < HEAD_VOTES && head->count < HEAD_ROWS && rows_next(rows)) {
        guint width = filled_width(rows);
        head->unclosed = rows->unclosed ? rows->first_line : 0;
        if (width > MOST_COLUMNS)
            return lines_error(lines, error,
                               "this line has more cells than the limit of %d; put each value on a "
                               "line of its own",
                               MOST_COLUMNS);
        HeadRow *row = &head->rows[head->count++];
        *row = (HeadRow){rows_copy(rows, width), width, rows->count, lines->number, 0};
        if (!is_decoration(row->cells[0], width))
            row->figures =
                count_cells(row->cells, width, head->delimiter ? entry_has_figures : is_one_value);
        if ((head->delimiter ? rows->count < 2 && !rows->fenced : width > 1) || !row->figures)
            continue;
        widths[head->votes++] = width;
        int count = 0;
        for (int i = 0; i < head->votes; i++)
            count += widths[i] == width;
        if (count >= head->agreeing)
            head->width = width, head->agreeing = count;
    }
    find_header(head);
    return TRUE;
}

static gboolean is_headed(const Head *head)
{
    return head->header != NONE && head->rows[head->header].width >= head->width;
}

// Lines such as "1,5" or "100 110" are one number each, or two. Only a header can tell for sure.
static Head *choose_split(Head *split, Head *single, Study *study, GError **error)
{
    gboolean all_numbers = split->rows[split->first].figures == split->width;
    if (split->width > 1 && (all_numbers ? is_headed(split) : split->votes > single->votes))
        return split;
    if (!all_numbers || split->width < 2 || split->votes < single->votes || single->header != NONE)
        return single;
    gboolean proved = FALSE, counts_up = split->votes > 2;
    double start = cell_read(split->rows[split->first].cells[0], 0).value - split->first;
    for (int i = split->first; i < MIN(split->count, single->count); i++) {
        proved |= cell_read(single->rows[i].cells[0], 0).decimal == ',';
        counts_up &= cell_read(split->rows[i].cells[0], 0).value == start + i;
    }
    const HeadRow *row = &single->rows[single->first];
    if (!proved || counts_up) {
        error_input(error,
                    "%s:%u: '%s' is ambiguous: it could be one number or %u; add a header line "
                    "that names each column",
                    study->source, row->line, row->cells[0], split->width);
        return NULL;
    }
    study_note(study,
               "Lines such as '%s' were read as one number with a decimal comma; if they are "
               "two columns, add a header line.",
               row->cells[0]);
    return single;
}

// The rarer a delimiter is inside cells, the sooner it is believed.
enum { BY_BAR, BY_TAB, BY_SEMICOLON, BY_COMMA, BY_NOTHING, BY_BLANKS, BY_GAPS, WAYS };

// Sentences split at blanks too, but into rows of many words, of uneven lengths or with "x = 1".
static gboolean is_log(const Head *head)
{
    int wordy = 0, prose = 0;
    for (const HeadRow *row = head->rows; row < head->rows + head->count; row++) {
        g_autofree char *line = g_strjoinv(" ", row->cells);
        prose += !row->figures && row->width > 1 && !is_decoration(row->cells[0], 1);
        wordy += row->figures && (table_matches("\\S ?(=|: ) ?\\d", line, NULL) ||
                                  (head->delimiter == ' ' && row->width > row->figures + 2));
    }
    if (head->delimiter == ' ' && prose > 2 && prose >= head->votes)
        return TRUE;
    return 2 * wordy > head->votes &&
           (!is_headed(head) || head->rows[head->header].width > head->width + 1 ||
            (head->delimiter == ' ' && (head->agreeing < head->votes || head->header > 0)));
}

static Head *choose_head(Head *heads, Study *study, GError **error)
{
    int most = 0, way = 0;
    Head *single = &heads[BY_NOTHING], *blanks = &heads[BY_BLANKS], *gaps = &heads[BY_GAPS];
    for (guint i = 0; i < BY_BLANKS; i++)
        most = MAX(most, heads[i].votes);
    // Prose splits at blanks too, so that way must do much better than the others.
    most = blanks->votes > 4 * most ? blanks->votes : most;
    while (most && 2 * heads[way].votes <= most)
        way++;
    way = way == BY_NOTHING && blanks->votes >= single->votes ? BY_BLANKS : way;
    // Where wider gaps keep every row in step with the header, a cell may hold single blanks.
    if (way == BY_BLANKS && gaps->agreeing >= blanks->votes && is_headed(gaps) &&
        gaps->rows[gaps->header].width == gaps->width)
        return gaps;
    if (!most || is_log(&heads[way]) ||
        (single->count == 1 && blanks->width > 4 && is_log(blanks))) {
        error_input(error,
                    single->count > 1 || most ? LOG_ADVICE
                    : single->count           ? "%s: there are no samples in it"
                                              : "%s: the file is empty",
                    study->source);
        return NULL;
    }
    gboolean doubtful =
        (way == BY_COMMA || way == BY_BLANKS) && 2 * single->votes > heads[way].votes;
    return doubtful ? choose_split(&heads[way], single, study, error) : &heads[way];
}

// A data set may come after a page of description, with figures of its own. Its last line is then
// the header. Gives the line before that, or 0.
static guint skip_description(Lines *lines)
{
    guint prose = 0, last_prose = 0, earlier = 0, run = 0;
    for (char *line; run < HEAD_VOTES && lines->number < HEAD_ROWS && (line = lines_next(lines));) {
        if (!*g_strstrip(line) || is_decoration(line, 1))
            continue;
        gboolean data = !line[strspn(line, "0123456789.eE+- \t")];
        prose += !data && table_matches("^\\S+\\s+\\S+\\s", line, NULL);
        last_prose = data ? last_prose : lines->number;
        earlier += data ? 0 : run;
        run = data ? run + 1 : 0;
    }
    return prose >= FEWEST_PROSE_LINES && run >= FEWEST_TRIALS && !earlier ? last_prose - 1 : 0;
}

// Makes the columns, and gives the last line before the data.
static guint take_header(InputTable *table, const Head *head, guint start, const char **title)
{
    gboolean headed = table->has_header = head->header != NONE;
    int top = headed ? head->header : head->first;
    const HeadRow *row = &head->rows[top], *units = row + 1;
    table->delimiter = head->delimiter ?: '\t';
    table->skipped[SKIP_ABOVE] = top + start;
    table->first_skipped[SKIP_ABOVE] = start ? 1 : head->rows[0].line;
    *title = top ? table_keep(table, g_strjoinv(" ", row[-1].cells)) : NULL;
    // gnuplot and numpy put the header in a comment; some data sets put "Data:" before it.
    char **header = row->cells + (head->delimiter == ' ' && row->width > head->width &&
                                  table_matches("^#$|:$", row->cells[0], NULL));
    guint named = g_strv_length(header);
    table->width = headed ? MAX(named, MIN(head->width, row->padded_width)) : head->width;
    gboolean has_units = headed && table->width > 1 && is_units(units);
    table->columns = g_new0(InputColumn, table->width + 1);
    table->section = table->columns + table->width;
    for (guint i = 0; i <= table->width; i++) {
        const char *given =
            i < named ? header[i] + (!i && g_str_has_prefix(*header, "# ") ? 2 : 0) : "";
        char *heading = i == table->width  ? g_strdup("section")
                        : headed           ? g_strdup(given)
                        : table->width > 1 ? g_strdup_printf("column %u", i + 1)
                                           : g_strdup("value");
        const char *unit =
            has_units && i < units->width ? table_keep(table, unit_in(units->cells[i])) : "";
        table->columns[i] = (InputColumn){table_keep(table, heading),
                                          units_is_known(unit) ? unit : NULL,
                                          g_ptr_array_new(),
                                          g_array_new(FALSE, FALSE, sizeof(guint32)),
                                          g_hash_table_new(g_str_hash, g_str_equal),
                                          .use = USE_OPEN};
    }
    return has_units ? units->line : headed ? row->line : top ? row[-1].line : start;
}

static gboolean repeats_header(const InputTable *table, const Rows *rows)
{
    // Files joined with cat keep their byte order marks.
    const char *first = rows->cells[0] + (g_str_has_prefix(rows->cells[0], "\xEF\xBB\xBF") ? 3 : 0);
    for (guint i = 0; i < table->width; i++)
        if (!g_str_equal(i ? rows_cell(rows, (int)i) : first, table->columns[i].heading))
            return FALSE;
    return TRUE;
}

// Whether a cell of the row in hand starts or ends where its heading does. `from` moves along the
// header's line, past that heading.
static gboolean stands_under(const Rows *rows, const char *cell, const char *header,
                             const char *heading, const char **from)
{
    const char *place = strstr(*from, heading) ?: *from;
    glong shift = g_utf8_pointer_to_offset(header, place) -
                  g_utf8_pointer_to_offset(rows->lines->line->str, cell);
    *from = g_str_has_prefix(place, heading) ? place + strlen(heading) : place;
    return *from > place &&
           (!shift || shift == g_utf8_strlen(cell, -1) - g_utf8_strlen(heading, -1));
}

static gboolean add_row(InputTable *table, const Rows *rows, const char *header, GError **error)
{
    guint filled = filled_width(rows), next = 0;
    // Blanks cannot show which cell of a short row is missing, so each must stand under its
    // heading.
    gboolean gapped =
        (table->delimiter == ' ' || table->delimiter == ROWS_GAPS) && filled < table->width;
    const char *from = header;
    for (InputColumn *column = table->columns; column < table->section; column++) {
        gboolean present =
            next < filled &&
            (!gapped || stands_under(rows, rows->cells[next], header, column->heading, &from));
        column_add(table, column, present ? rows->cells[next++] : "");
    }
    g_array_append_val(table->lines, rows->lines->number);
    if (next < filled)
        return lines_error(
            rows->lines, error,
            gapped ? "this row has %u of %u cells, and blanks do not show which are missing; write "
                     "- in their places"
                   : "this row has %u cells, and the table %u columns; name every column, and "
                     "quote cells that hold the separator (as decimal commas do)",
            filled, table->width);
    return (table->height < MOST_ROWS && (gsize)table->height++ * table->width < MOST_CELLS) ||
           lines_error(rows->lines, error,
                       "the table goes past the limit of %d rows or %d cells; judge it in parts",
                       MOST_ROWS, MOST_CELLS);
}

// A title, a gap or the header once more begins another section.
static gboolean read_body(InputTable *table, Lines *lines, guint start, const char *title,
                          GError **error)
{
    g_autoptr(Rows) rows = rows_new(lines, table->delimiter);
    lines_seek(lines, start - table->has_header);
    g_autofree char *header = g_strdup(table->has_header ? lines_next(lines) : "");
    gboolean named_rows = words_are(table->columns->heading, "arm|case");
    const char *section = NULL;
    table->titled = lines->last_pass = TRUE;
    while (rows_next(rows)) {
        if (rows->unclosed)
            return error_input(error, OPEN_QUOTE, table->path, rows->first_line);
        guint filled = filled_width(rows);
        // An arm or a case without any values must not vanish as if it were a title.
        gboolean prose =
            is_decoration(rows->cells[0], table->width) ||
            (filled < table->width &&
             !count_cells(rows->cells, MIN(filled, 8), entry_has_figures) &&
             (table->delimiter == ' ' || (filled == 1 && (rows->count == 1 || !named_rows))));
        g_auto(GStrv) words = prose ? rows_copy(rows, filled) : NULL;
        title = prose ? table_keep(table, g_strjoinv(" ", words)) : title;
        if (prose || repeats_header(table, rows)) {
            table_skip(table, SKIP_PROSE, lines->number);
            continue;
        }
        if (!section || rows->first_line > table_line(table, table->height - 1) + 1) {
            table->titled &= title != NULL;
            section = title ? title + strspn(title, "# ")
                            : table_keep(table, g_strdup_printf("line %u", lines->number));
            title = NULL;
        }
        column_add(table, table->section, section);
        if (!add_row(table, rows, header, error))
            return FALSE;
    }
    return table->height ||
           error_input(error, "%s: there are no samples under its header", table->path);
}

gboolean sheet_read(InputTable *table, Lines *lines, GError **error)
{
    static const char delimiters[WAYS] = {'|', '\t', ';', ',', 0, ' ', ROWS_GAPS};
    guint start = skip_description(lines);
    g_autofree Head *heads = g_new0(Head, WAYS);
    const char *title = NULL;
    gboolean read = TRUE;
    for (guint i = 0; i < WAYS && read; i++) {
        heads[i] = (Head){delimiters[i], .first = NONE, .header = NONE};
        read = read_head(&heads[i], lines, start, error);
    }
    if (read && heads[BY_COMMA].unclosed && !heads[BY_BAR].votes && !heads[BY_BLANKS].votes &&
        !heads[BY_SEMICOLON].votes)
        read = error_input(error, OPEN_QUOTE, table->path, heads[BY_COMMA].unclosed);
    Head *chosen = read ? choose_head(heads, table->samples->study, error) : NULL;
    if (chosen)
        start = take_header(table, chosen, start, &title);
    for (guint i = 0; i < WAYS; i++)
        for (int row = 0; row < heads[i].count; row++)
            g_strfreev(heads[i].rows[row].cells);
    return chosen && read_body(table, lines, start, title, error);
}
