// The lines of a table, as cells.
#pragma once

#include "base/lines.h"

// The delimiter of cells that stand two or more blanks apart.
enum { ROWS_GAPS = 1 };

typedef struct {
    Lines *lines;      // borrowed
    char delimiter;    // , ; or tab: RFC 4180. | is Markdown; a space is any run of blanks
    char **cells;      // of the row in hand, without padding; valid until the next row
    guint count;       // at least 1
    guint first_line;  // where it starts
    gboolean unclosed; // the file ended inside a quoted cell of this row
    gboolean fenced;   // this Markdown row starts with a |
    // Private.
    GPtrArray *list;
    struct csv_parser *parser;
    GStringChunk *unquoted;
} Rows;

Rows *rows_new(Lines *lines, char delimiter);
void rows_free(Rows *rows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rows, rows_free)

// Moves to the next row that has anything in it. FALSE at the end.
gboolean rows_next(Rows *rows);

// Exactly `width` cells of the row in hand, NULL-terminated.
char **rows_copy(const Rows *rows, guint width);

// "" past the end of a short row, and for a column of NONE.
static inline const char *rows_cell(const Rows *rows, int column)
{
    return (guint)column < rows->count ? rows->cells[column] : "";
}
