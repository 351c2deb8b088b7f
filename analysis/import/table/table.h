// A table on its way to a study: sheet.c makes a grid of the text, columns.c gathers facts about
// each column, meaning.c and arms.c give each a use, and trials.c turns the rows into trials. Where
// a step would have to guess, it offers the flags that settle the matter, and table.c tries each of
// them.
#pragma once

#include "base/cells.h"
#include "base/rows.h"
#include "base/strv.h"
#include "base/words.h"
#include "import/formats.h"

enum { MOST_COLUMNS = 10000, MOST_ROWS = 10000000, MOST_CELLS = 50000000, MOST_LABELS = 100000 };

// Beside aba's own nouns and the units, these are the only words that the reader knows.
#define WORDS_BASELINE "baseline|old|before|original"
#define WORDS_OLD WORDS_BASELINE "|base|control|reference|stock"
#define WORDS_NEW "new|after|patched|candidate|tuned|optimized|optimised|pr"
#define WORDS_PASSED "ok|pass|passed|success|correct|valid"
#define WORDS_FAILED "fail|failed|failure|crash|crashed|timeout|error|oom|killed|wrong"
#define WORDS_CENTRE "mean|average|avg|median|geomean|total|sum"
#define WORDS_SPREAD "stddev|stdev|std|sd|sem|deviation|variance"
#define WORDS_STATISTIC WORDS_CENTRE "|" WORDS_SPREAD "|min|max|p50|p90|p95|p99"

typedef enum {
    // At most one column has each of the first uses.
    USE_TRIAL,
    USE_BLOCK,
    USE_KIND,
    USE_STATUS,
    USE_METRIC, // names the metric of the row's values
    USE_UNIT,   // gives their unit
    USE_VALUE,
    USE_ARM,
    USE_CASE,
    USE_LEVEL, // spells a part of the arm's name, as "on" does of "on+dram"
    USE_NOTHING,
    USE_FACTOR, // will be the arm or a case
    USE_OPEN,
} Use;

// What the columns of values are: metrics, arms or trials.
typedef enum { SHAPE_LONG, SHAPE_WIDE, SHAPE_ACROSS } TableShape;

typedef struct {
    guint index;
    const char *heading, *stem, *unit; // the stem is the heading without its unit
    const char *name;                  // what a flag calls it
    guint numbers, texts, summaries, blanks, clocks, lists, triples; // counts of cells
    double least, most, least_in_unit, most_in_unit; // the latter of cells that give a unit
    gboolean plain, whole, unit_varies, counts_things;
    Marks marks;
    char decimal;
    GPtrArray *labels; // the first spelling of each distinct cell
    guint32 *codes;    // by row, an index of `labels`; NULL when there are too many
    guint distinct;
    gboolean repeats;  // it has several labels, with two or more rows each on average
    gboolean balanced; // every label has the same number of rows
    gboolean even;     // or nearly, as when a few rows are missing
    gboolean ordered;  // its numbers first appear in rising or in falling order
    gboolean round;    // they are like 2500 and 4096
    gboolean spaced;   // no two are within a tenth of each other
    gboolean gapless;  // they are whole and consecutive, but for a few
    guint unlabelled;  // the line of a stray blank among its labels, or 0
    // The rest belongs to one reading.
    Use use;
    const char *why;            // it is left out
    gboolean chosen;            // by a flag
    const char *arm, *quantity; // in a wide table, what its values are of
} InputColumn;

typedef enum {
    SKIP_ABOVE,
    SKIP_PROSE,
    SKIP_TOTAL,
    SKIP_WARMUP,
    SKIP_MISSING,
    SKIP_REMARK,
    SKIPS
} Skip;

typedef struct {
    const char *path;
    GStringChunk *strings; // owns the small texts
    char delimiter;
    guint width, height;
    gboolean has_header, titled; // the latter if every section has a title
    GString *text;               // the cells, each with a NUL after it
    GArray *cells; // guint32, by row: where each cell and the section's title start, then the line
    struct {
        guint count, first_line;
    } skipped[SKIPS];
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

static inline guint32 *table_row(const InputTable *table, guint row)
{
    return &g_array_index(table->cells, guint32, (gsize)row * (table->width + 2));
}

static inline guint table_line(const InputTable *table, guint row)
{
    return table_row(table, row)[table->width + 1];
}

static inline const char *table_cell(const InputTable *table, const InputColumn *column, guint row)
{
    return column ? table->text->str + table_row(table, row)[column->index] : "";
}

static inline void table_skip(InputTable *table, Skip kind, guint line)
{
    if (!table->skipped[kind].count++)
        table->skipped[kind].first_line = line;
}

// What people write into one cell: "~4 GB/s (cold)", "981M", "1:01", "1.00 1.01 0.99", "80% / 60%".
typedef struct {
    CellKind kind;
    char **numbers;   // each as cell_read takes it; NULL unless the kind is CELL_NUMBER
    gboolean metrics; // they stand between slashes; any others are trials
    gboolean clock;   // it could be a time of day
    char *remark;     // what followed in brackets, or NULL
} Entry;

// With `lists`, "100 110" is two numbers. With `counts`, "5M" is five million and not a size.
Entry entry_read(const char *text, gboolean lists, gboolean counts);
void entry_clear(Entry *entry);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Entry, entry_clear)
double entry_number(const char *text); // the first in the cell, or NaN

// Whether `text` matches `pattern`, which must be a literal: it is compiled once.
gboolean table_matches(const char *pattern, const char *text, GStrv *groups);
const char *table_keep(InputTable *table, char *text); // takes it, and frees it with the table

gboolean sheet_read(InputTable *table, Lines *lines, Study *study, GError **error) MUST_CHECK;
void columns_survey(InputTable *table); // and takes out the rows of totals and warm-ups
GPtrArray *columns_with(const InputTable *table, Use use);
gboolean column_has(const InputColumn *column, const char *words); // in some label
gboolean column_says_ok(const InputColumn *column, const char *status);

guint meaning_count_groups(const InputTable *table, const InputColumn *except); // of the factors
void arms_mark_columns(InputTable *table); // numbered trials, and the levels in the arms' names
gboolean arms_are_named(const InputTable *table);
// Whether the names are like "old" and "new", or are versions. Headings may also say "off" and
// "on".
gboolean arms_are_sides(const GPtrArray *names, gboolean headings);

// These give FALSE with either an error or offers.
gboolean meaning_find(InputTable *table, GError **error) MUST_CHECK;
gboolean arms_find(InputTable *table) MUST_CHECK;
gboolean trials_take(InputTable *table, GError **error) MUST_CHECK;

// Adds a flag to the last offer, or with a `question` starts another offer. Gives FALSE.
gboolean table_offer(InputTable *table, const char *question, const char *flag, const char *value);
gboolean table_flagged(const InputTable *table, const char *flag, const char *value); // NULL: any
