// A table on its way to a study: sheet.c divides the text into columns, columns.c gathers facts
// about each, meaning.c and arms.c give each a use, and trials.c turns the rows into trials. Where
// they would have to guess, they offer the flags that settle the matter, and table.c tries each.
#pragma once

#include <string.h>

#include "base/cells.h"
#include "base/number.h"
#include "base/rows.h"
#include "base/strv.h"
#include "base/words.h"
#include "import/formats.h"

enum { MOST_COLUMNS = 10000, MOST_ROWS = 10000000, MOST_CELLS = 50000000, MOST_LABELS = 100000 };

#define WORDS_SUCCESS "ok|pass|passed|success|correct"
#define WORDS_FAILURE "fail|failed|crashed|timeout|error"

typedef enum {
    USE_TRIAL = 1 << 0,
    USE_STATUS = 1 << 1,
    USE_METRIC = 1 << 2, // names the metric of the row's values
    USE_UNIT = 1 << 3,   // gives their unit; at most one column has each use up to this
    USE_VALUE = 1 << 4,
    USE_ARM = 1 << 5,
    USE_CASE = 1 << 6,
    USE_LEVEL = 1 << 7, // spells a part of the arm's name, as "on" does of "on+dram"
    USE_NOTHING = 1 << 8,
    USE_FACTOR = 1 << 9, // was set and not measured, and will get one of the other uses
    USE_OPEN = 1 << 10,
    ANY_USE = 2 * USE_OPEN - 1,
} Use;

typedef struct {
    const char *heading, *given_unit; // the latter from a row of units, or NULL
    GPtrArray *labels;          // its distinct cells; past MOST_LABELS, every further cell is one
    GArray *codes;              // guint32, by row: an index of `labels`
    GHashTable *known;          // while rows are added: each spelling's code, plus 1
    Use use;                    // this and the next three belong to one reading
    const char *why;            // it is left out
    gboolean chosen;            // by a flag
    const char *arm, *quantity; // in a wide table, what its values are of
    // What the survey finds.
    const char *name;                             // what a flag calls it
    const char *stem, *unit;                      // the stem is the heading without its unit
    guint numbers, texts, blanks, lists, triples; // counts of cells
    double *values, least, most;                  // by label, the cell's first number or NaN
    gboolean plain, whole, rising, unit_in_cells, unit_varies, counts_things;
    Marks marks;
    gboolean repeats; // it has several labels, with two or more rows each on average
    gboolean even;    // the labels have about as many rows each
    gboolean gapless; // its numbers are whole and consecutive, but for a few
    double closest;   // the least ratio between two of them
} InputColumn;

typedef enum { SKIP_ABOVE, SKIP_PROSE, SKIP_TOTAL, SKIP_MISSING, SKIP_REMARK, SKIPS } Skip;

typedef struct {
    const char *path;
    Samples *samples;      // of the reading in hand
    GStringChunk *strings; // owns the texts
    GArray *lines;         // guint32, by row
    GPtrArray *offers;     // GStrv: more flags, each set of which settles the open question
    const char *question;
    char **flags; // of the reading in hand: pairs of a flag and its value
    enum { SHAPE_LONG, SHAPE_WIDE, SHAPE_ACROSS } shape; // values are metrics, arms or trials
    char delimiter;
    guint width, height;
    gboolean has_header, titled;    // the latter if every section has a title
    InputColumn *columns, *section; // the latter is made up, comes last, and holds those titles
    guint skipped[SKIPS], first_skipped[SKIPS];
} InputTable;

// The first column from `column` on that has one of the uses, or NULL.
static inline InputColumn *column_next(const InputTable *table, InputColumn *column, Use uses)
{
    while (column <= table->section && !(column->use & uses))
        column++;
    return column <= table->section ? column : NULL;
}

#define column_with(table, uses) column_next(table, (table)->columns, uses)
#define EACH_COLUMN(table, column, uses)                                                           \
    for (InputColumn * (column) = column_with(table, uses); (column);                              \
         (column) = column_next(table, (column) + 1, uses))
#define column_code(column, row) g_array_index((column)->codes, guint32, row)
#define column_cell(column, row) ((const char *)(column)->labels->pdata[column_code(column, row)])
#define column_value(column, row) (column)->values[column_code(column, row)]
#define column_is_numeric(column) ((column)->numbers > (column)->texts)
#define table_line(table, row) g_array_index((table)->lines, guint32, row)

// What people write into one cell: "~4 GB/s (cold)", "981M", "1:01", "1.00 1.01 0.99", "80% / 60%".
typedef struct {
    CellKind kind;
    char **numbers;   // each as cell_read takes it; NULL unless the kind is CELL_NUMBER
    gboolean metrics; // they stand between slashes; any others are trials
    char *remark;     // what followed in brackets, or NULL
} Entry;

// With `lists`, "100 110" is two numbers. With `counts`, "5M" is five million and not a size.
Entry entry_read(const char *text, gboolean lists, gboolean counts);
gboolean entry_has_figures(const char *text); // a number, or a mean with its deviation
void entry_clear(Entry *entry);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Entry, entry_clear)

// Whether `text` matches `pattern`, which must be a literal: it is compiled once.
gboolean table_matches(const char *pattern, const char *text, GStrv *groups);
// Takes the text, and frees it with the table. Equal texts give the same pointer.
const char *table_keep(InputTable *table, char *text);
void table_skip(InputTable *table, Skip kind, guint line);
void column_add(InputTable *table, InputColumn *column, const char *text);

gboolean sheet_read(InputTable *table, Lines *lines, GError **error) MUST_CHECK;
void columns_survey(InputTable *table); // and takes out the rows that are no trials
gboolean meaning_find(InputTable *table, GError **error) MUST_CHECK; // FALSE: an error, or offers
gboolean arms_find(InputTable *table) MUST_CHECK;                    // FALSE: offers
gboolean arms_choose_baseline(InputTable *table) MUST_CHECK;
gboolean trials_take(InputTable *table, GError **error) MUST_CHECK;
