// A table on its way to a study: sheet.c makes a grid of the text, columns.c gathers facts about
// each column, meaning.c gives each a use, and trials.c turns the rows into trials. Where meaning.c
// would have to guess, it offers the flags that settle the matter, and table.c tries each of them.
#pragma once

#include <string.h>

#include "base/cells.h"
#include "base/number.h"
#include "base/rows.h"
#include "base/strv.h"
#include "base/words.h"
#include "import/formats.h"

enum { MOST_COLUMNS = 10000, MOST_ROWS = 10000000, MOST_CELLS = 50000000, MOST_LABELS = 100000 };

#define WORDS_OLD "old|before|baseline|original|base|control|reference|stock"
#define WORDS_NEW "new|after|patched|candidate|tuned|optimized|optimised|pr"
#define WORDS_TRIAL "trial|run|block"
#define WORDS_SUCCESS "ok|pass|passed|success|correct"
#define WORDS_FAILURE "fail|failed|crashed|timeout|error"

typedef enum {
    // At most one column has each of the uses before USE_VALUE.
    USE_TRIAL,
    USE_STATUS,
    USE_METRIC, // names the metric of the row's values
    USE_UNIT,   // gives their unit
    USE_VALUE,
    USE_ARM,
    USE_CASE,
    USE_LEVEL, // spells a part of the arm's name, as "on" does of "on+dram"
    USE_NOTHING,
    USE_FACTOR, // was set and not measured, and will get one of the other uses
    USE_OPEN,
} Use;

// What the columns of values are: metrics, arms or trials.
typedef enum { SHAPE_LONG, SHAPE_WIDE, SHAPE_ACROSS } TableShape;

typedef struct {
    guint index;
    const char *heading, *stem, *unit;            // the stem is the heading without its unit
    const char *name;                             // what a flag calls it
    guint numbers, texts, blanks, lists, triples; // counts of cells
    double *values, least, most;                  // by row, the cell's first number or NaN
    gboolean clock; // times of day or a spreadsheet's day numbers, in order
    gboolean plain, whole, unit_in_cells, unit_varies, counts_things;
    Marks marks;
    char decimal;
    GPtrArray *labels; // the first spelling of each distinct cell
    guint32 *codes;    // by row, an index of `labels`; NULL when there are too many
    guint distinct;
    gboolean repeats; // it has several labels, with two or more rows each on average
    gboolean even;    // the labels have about as many rows each
    gboolean gapless; // its numbers are whole and consecutive, but for a few
    double closest;   // the least ratio between two of them
    guint unlabelled; // the line of a stray blank among its labels, or 0
    // The rest belongs to one reading.
    Use use;
    const char *why;            // it is left out
    gboolean chosen;            // by a flag
    const char *arm, *quantity; // in a wide table, what its values are of
} InputColumn;

typedef enum { SKIP_ABOVE, SKIP_PROSE, SKIP_TOTAL, SKIP_MISSING, SKIP_REMARK, SKIPS } Skip;

typedef struct {
    const char *path;
    GStringChunk *strings; // owns the small texts
    char delimiter;
    guint width, height;
    gboolean has_header, titled; // the latter if every section has a title
    GString *text;               // the cells, each with a NUL after it
    GArray *cells; // guint32, by row: where each cell and the section's title start, then the line
    guint skipped[SKIPS], first_skipped[SKIPS];
    InputColumn *columns, *end; // the last one is made up, and holds the titles of the sections
    // The rest belongs to one reading.
    Samples *samples;
    char **flags; // pairs of a flag and its value
    TableShape shape;
    InputColumn *single[USE_VALUE];
    GPtrArray *offers; // GStrv: more flags, each set of which settles the first open question
    const char *question;
} InputTable;

#define EACH_COLUMN(table, column)                                                                 \
    for (InputColumn * (column) = (table)->columns; (column) < (table)->end; (column)++)
#define COLUMN_AT(columns, i) ((InputColumn *)(columns)->pdata[i])

static inline guint32 *table_row(const InputTable *table, guint row)
{
    return &g_array_index(table->cells, guint32, (gsize)row * (table->width + 2));
}

static inline const char *table_cell(const InputTable *table, const InputColumn *column, guint row)
{
    return column ? table->text->str + table_row(table, row)[column->index] : "";
}

#define table_line(table, row) table_row(table, row)[(table)->width + 1]
#define column_is_numeric(column) ((column)->numbers > (column)->texts)

// What people write into one cell: "~4 GB/s (cold)", "981M", "1:01", "1.00 1.01 0.99", "80% / 60%".
typedef struct {
    CellKind kind;
    char **numbers;   // each as cell_read takes it; NULL unless the kind is CELL_NUMBER
    gboolean metrics; // they stand between slashes; any others are trials
    char *remark;     // what followed in brackets, or NULL
} Entry;

// With `lists`, "100 110" is two numbers. With `counts`, "5M" is five million and not a size.
Entry entry_read(const char *text, gboolean lists, gboolean counts);
void entry_clear(Entry *entry);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Entry, entry_clear)

// Whether `text` matches `pattern`, which must be a literal: it is compiled once.
gboolean table_matches(const char *pattern, const char *text, GStrv *groups);
const char *table_keep(InputTable *table, char *text); // takes it, and frees it with the table
void table_skip(InputTable *table, Skip kind, guint line);

gboolean sheet_read(InputTable *table, Lines *lines, Study *study, GError **error) MUST_CHECK;
void columns_survey(InputTable *table); // and takes out the rows that are no trials
void column_clear(InputColumn *column);
GPtrArray *columns_with(const InputTable *table, Use use);

// This gives FALSE with either an error or offers.
gboolean meaning_find(InputTable *table, GError **error) MUST_CHECK;
gboolean meaning_choose_baseline(InputTable *table, Study *study) MUST_CHECK;
gboolean trials_take(InputTable *table, GError **error) MUST_CHECK;
