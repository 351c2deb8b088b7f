// Numbers as people and spreadsheets write them: "1 100,5 µs", "−3", "12%".
#pragma once

#include <glib.h>

typedef enum {
    CELL_TEXT,
    CELL_NUMBER,
    CELL_MISSING, // empty, "-", "n/a", "NaN", "#DIV/0!"
    CELL_SUMMARY, // "1.5 ± 0.7"
} CellKind;

typedef struct {
    CellKind kind;
    double value;
    char unit[24];
    char decimal;   // the decimal mark that this cell proves, '.' or ','; or 0
    char doubtful;  // the mark of "1,234" or "1.234", which could also group thousands; or 0
    gboolean whole; // it has neither mark
} InputCell;

// `decimal` is the mark to assume in a doubtful cell; with 0, its mark is a decimal one.
InputCell cell_read(const char *text, char decimal);

static inline gboolean cell_is_number(const char *text)
{
    return cell_read(text, 0).kind == CELL_NUMBER;
}

// What the cells of a column, or of a table, show of its decimal mark. Start with zeros.
typedef struct {
    gboolean point, comma;          // proved by some cell
    char doubtful;                  // the mark of the first doubtful cell, or 0
    char example[32];               // that cell
    double doubtful_sum, whole_sum; // of the values, with marks read as decimal
    guint doubtful_count, whole_count;
} Marks;

InputCell marks_add(Marks *marks, const char *text); // gives cell_read(text, 0)
void marks_merge(Marks *marks, const Marks *more);

// Chooses the decimal mark of a column, from its cells, the whole table's and the delimiter. Where
// that is a guess, `doubt` gets a note; where not even that will do, it gets an error, with FALSE.
gboolean marks_choose(const Marks *column, const Marks *table, char delimiter, char *decimal,
                      char **doubt);
