// The formats that hold nothing but tables: CSV, AsciiDoc and Org mode.
#include "report/format/writer.h"

#include <string.h>

#include "base/number.h"
#include "base/text.h"

// A spreadsheet runs a cell that starts with one of these, even after blanks. A number is safe.
static gboolean is_formula(const char *text)
{
    double number = 0;
    const char *first = text + strspn(text, " \n");
    return *first && strchr("=+-@", *first) && !number_parse(text, &number);
}

static void write_csv_table(Page *page, const Grid *grid)
{
    for (gsize i = 0; i < (gsize)grid->rows * grid->columns; i++) {
        g_autofree char *text = text_printable(cell_text(&grid->cells[i]), -1, TRUE);
        g_autofree char *defused = is_formula(text) ? g_strconcat("'", text, NULL) : NULL;
        text_append_csv(page->out, defused ? defused : text);
        g_string_append_c(page->out, (i + 1) % grid->columns ? ',' : '\n');
    }
}

const Writer csv_writer = {.table = write_csv_table};

// AsciiDoc and Org mode show the tables of --export-asciidoc and --export-orgmode.
static void append_cell(Page *page, const Cell *cell, const char *bar, const char *open,
                        const char *close)
{
    g_autofree char *printable = text_printable(cell_text(cell), -1, FALSE);
    g_autoptr(GString) text = g_string_new(printable);
    g_string_replace(text, "|", bar, 0);
    gboolean code = cell->tone == TONE_CODE;
    g_string_append_printf(page->out, "| %s%s%s ", code ? open : "", text->str, code ? close : "");
}

static void write_asciidoc_table(Page *page, const Grid *grid)
{
    for (guint column = 0; column < grid->columns; column++)
        g_string_append_printf(page->out, "%s%c", column ? "," : "[cols=\"",
                               grid->aligns[column] == ALIGN_RIGHT ? '>' : '<');
    g_string_append(page->out, "\"]\n|===");
    for (guint i = 0; i < grid->rows * grid->columns; i++) {
        g_string_append(page->out, i && i % grid->columns == 0 ? "\n\n" : "\n");
        append_cell(page, &grid->cells[i], "\\|", "`+", "+`");
    }
    g_string_append(page->out, "\n|===\n");
}

static void write_orgmode_table(Page *page, const Grid *grid)
{
    for (guint row = 0; row < grid->rows; row++) {
        for (guint column = 0; column < grid->columns; column++)
            append_cell(page, &grid_row(grid, row)[column], "¦", "=", "=");
        for (guint column = 0; row == 0 && column < grid->columns; column++)
            g_string_append(page->out, column ? "+--" : "|\n|--");
        g_string_append(page->out, "|\n");
    }
}

const Writer asciidoc_writer = {.table = write_asciidoc_table};
const Writer orgmode_writer = {.table = write_orgmode_table};
