#include "base/rows.h"

#include <csv.h>
#include <string.h>

#include "base/words.h"

Rows *rows_new(Lines *lines, char delimiter)
{
    Rows rows = {lines, delimiter, .list = g_ptr_array_new(), .unquoted = g_string_chunk_new(4096)};
    // Without the option, an empty line would not end a row.
    csv_init(rows.parser = g_new(struct csv_parser, 1), CSV_REPALL_NL);
    return g_memdup2(&rows, sizeof rows);
}

void rows_free(Rows *rows)
{
    if (!rows)
        return;
    g_string_chunk_free(rows->unquoted);
    csv_free(rows->parser);
    g_free(rows->parser);
    g_ptr_array_unref(rows->list);
    g_free(rows);
}

static void add_cell(Rows *rows, char *cell)
{
    g_ptr_array_add(rows->list, cell);
    rows->cells = (char **)rows->list->pdata, rows->count = rows->list->len;
}

static void on_cell(void *cell, size_t length, void *rows)
{
    add_cell(rows, g_string_chunk_insert_len(((Rows *)rows)->unquoted, length ? cell : "",
                                             (gssize)length));
}

static void on_end(G_GNUC_UNUSED int terminator, void *rows)
{
    ((Rows *)rows)->unclosed = FALSE;
}

// A quoted cell may hold line ends, so this reads on until the record is whole.
static void split_csv(Rows *rows, char *line)
{
    struct csv_parser *parser = rows->parser;
    csv_set_delim(parser, rows->delimiter);
    g_string_chunk_clear(rows->unquoted);
    for (rows->unclosed = TRUE; line; line = rows->unclosed ? lines_next(rows->lines) : NULL) {
        const char *end = rows->lines->unended ? "\n" : rows->lines->ending;
        // libcsv would grow a long cell by 128 bytes at a time, and may copy it each time.
        csv_set_blk_size(parser, csv_get_buffer_size(parser) + rows->lines->length + 2);
        csv_parse(parser, line, rows->lines->length, on_cell, on_end, rows);
        csv_parse(parser, end, strlen(end), on_cell, on_end, rows);
    }
    csv_fini(parser, on_cell, NULL, rows);
}

static void split_at_blanks(Rows *rows, char *line)
{
    char *rest = NULL;
    for (char *word = strtok_r(line, " \t", &rest); word; word = strtok_r(NULL, " \t", &rest))
        add_cell(rows, word);
}

static void split_at_gaps(Rows *rows, char *line)
{
    for (char *gap;; line = gap + 1) {
        line += strspn(line, " ");
        if ((gap = strstr(line, "  ")))
            *gap = '\0';
        add_cell(rows, g_strchomp(line));
        if (!gap)
            break;
    }
}

static void split_markdown(Rows *rows, char *line)
{
    line = g_strstrip(line);
    if (strchr(line, '-') && !line[strspn(line, "|+-: \t")])
        return;
    rows->fenced = *line == '|';
    char *from = line + rows->fenced;
    while (*from) {
        char *cell = from, *to = from;
        for (; *from && *from != '|'; from++) {
            from += from[0] == '\\' && g_ascii_ispunct(from[1]);
            *to++ = *from;
        }
        from += *from == '|';
        *to = '\0';
        add_cell(rows, words_without_emphasis(g_strstrip(cell)));
    }
}

static gboolean is_blank(const Rows *rows)
{
    for (guint i = 0; i < rows->count; i++)
        if (rows->cells[i][0] > ' ' || rows->cells[i][strspn(rows->cells[i], " \t\x1A")])
            return FALSE;
    return TRUE;
}

gboolean rows_next(Rows *rows)
{
    for (char *line; (line = lines_next(rows->lines));) {
        rows->count = rows->list->len = 0;
        rows->first_line = rows->lines->number;
        rows->unclosed = FALSE;
        if (rows->delimiter == '|')
            split_markdown(rows, line);
        else if (rows->delimiter == ' ')
            split_at_blanks(rows, line);
        else if (rows->delimiter == ROWS_GAPS)
            split_at_gaps(rows, line);
        else
            split_csv(rows, line);
        if (!is_blank(rows))
            return TRUE;
    }
    return FALSE;
}

char **rows_copy(const Rows *rows, guint width)
{
    char **cells = g_new0(char *, width + 1);
    for (guint i = 0; i < width; i++)
        cells[i] = g_strdup(rows_cell(rows, (int)i));
    return cells;
}
