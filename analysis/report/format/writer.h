// What page.c asks of each format. An operation that a format has no use for is NULL.
#pragma once

#include "report/format/page.h"

// A table as it is shown: the titles are its first row, and unused columns are gone.
typedef struct {
    guint rows, columns;
    Cell *cells; // row by row; their text is the table's
    Align *aligns;
    int spare; // the column to do without where there is no room, or -1
} Grid;

typedef struct {
    void (*heading)(Page *page, guint level, const char *text);
    void (*paragraph)(Page *page, Tone tone, const char *text);
    void (*footer)(Page *page, const char *text);
    void (*list)(Page *page, const Item *items, guint count);
    void (*table)(Page *page, const Grid *grid);
    void (*figure)(Page *page, const Figure *figure);
    void (*code)(Page *page, const char *lines);
    void (*command)(Page *page, const char *const *words); // without it, a command is code
    void (*enclose)(Page *page, const char *title);
} Writer;

extern const Writer text_writer, csv_writer, markdown_writer, mediawiki_writer, html_writer,
    asciidoc_writer, orgmode_writer;

static inline const Cell *grid_row(const Grid *grid, guint row)
{
    return grid->cells + (gsize)row * grid->columns;
}

// Lines as a <pre> element.
void markup_write_code(Page *page, const char *lines);

#define ANCHOR_NAME "run-%u"

// Appends text for an HTML or XML element, or for an attribute in double quotes.
void markup_append(GString *out, const char *text);

// Appends `markup` with each %s in it replaced by the next text, which is escaped in that way.
void markup_fill_in(GString *out, const char *markup, ...) G_GNUC_PRINTF(2, 3);
