// Headings, sentences and tables, written in any of aba's formats. Whatever goes in is plain text
// and stays so: no caller escapes anything. CSV keeps only the tables.
#pragma once

#include <glib.h>

typedef enum {
    FORMAT_TEXT,
    FORMAT_JSON,
    FORMAT_CSV,
    FORMAT_MARKDOWN,
    FORMAT_MEDIAWIKI,
    FORMAT_HTML,
    FORMAT_ASCIIDOC, // these two hold only a table, and --format does not offer them
    FORMAT_ORGMODE,
} Format;
extern const char *const format_names[]; // by Format, NULL-terminated

typedef struct {
    Format format;
    gboolean colour; // for text
} Style;

// The format that a file's ending stands for, in any letter case. FALSE when it stands for none.
gboolean format_from_path(const char *path, Format *format);

typedef enum { ALIGN_LEFT, ALIGN_RIGHT } Align;

// A tone only stresses what the words already say, so a format may drop it.
typedef enum {
    TONE_PLAIN,
    TONE_STRONG,
    TONE_MUTED,
    TONE_GOOD,
    TONE_BAD,
    TONE_WARNING,
    TONE_CODE
} Tone;

typedef struct {
    char *text;
    char *detail; // a second, smaller line; or NULL
    Tone tone;
    guint link; // the number of a page_anchor to link to, or 0
} Cell;

typedef struct {
    char *title;
    Align align;
    gboolean spare; // left out on a terminal that has no room for it
} Column;

// A table of plain text, in no format yet. Only CSV shows a column whose cells are all empty.
typedef struct {
    GArray *columns; // Column
    GArray *cells;   // Cell, row by row
    guint rows;
    guint filled;      // the cells of the last row that were given
    const char *group; // see table_start_group
} Table;

Table *table_new(void);
void table_free(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

// Columns may be declared before the rows. A terminal shows no header when every title is empty.
void table_add_column(Table *table, const char *title, Align align);

// Starts a row of empty cells.
void table_add_row(Table *table);

// Each fills the row's next cell, which stays valid until the next row. NULL leaves it empty.
Cell *table_add(Table *table, const char *text);
Cell *table_take(Table *table, char *text);
Cell *table_add_number(Table *table, double value); // every digit, for CSV; empty for NaN

// Without declared columns, the cells of the first row make them. Each of these fills the next
// cell, which stays valid until the one after it.
Cell *table_text(Table *table, const char *title, const char *text); // aligned left
Cell *table_figure(Table *table, const char *title, char *figure);   // aligned right; takes it
void table_make_spare(Table *table);                                 // the column last filled

// Starts a row whose first cell is `name`, or is empty if the row above has the same one.
void table_start_group(Table *table, const char *title, const char *name);

static inline Cell *table_cell(const Table *table, guint row, guint column)
{
    return &g_array_index(table->cells, Cell, (gsize)row * table->columns->len + column);
}

static inline const char *cell_text(const Cell *cell)
{
    return cell->text ? cell->text : "";
}

typedef struct {
    Style style;
    GString *out;
    gboolean embedded; // in somebody else's page, where headings would upset the outline
} Page;

typedef struct {
    char *label; // "[1]"; or NULL for a plain bullet
    char *text;
} Item;

typedef struct {
    char *name; // of its files, without the ending
    char *caption;
    char *path; // of an image, relative to the page; or NULL when there is none to link to
    char *svg;  // an <svg> element of our own making, for HTML; or NULL
} Figure;

// Any format but JSON.
Page *page_new(Style style);

// Headings and paragraphs are left out when their text is NULL or empty.
void page_heading(Page *page, guint level, const char *text); // level 1 to 3
void page_paragraph(Page *page, Tone tone, const char *text); // wrapped on a terminal
void page_footer(Page *page, const char *text);               // small print, on one line
// A paragraph, formatted as by printf.
void page_say(Page *page, Tone tone, const char *format, ...) G_GNUC_PRINTF(3, 4);
void page_list(Page *page, const Item *items, guint count);
void page_notes(Page *page, const GPtrArray *texts); // char *, as a list without labels
// A command for a shell, in a form that can be pasted.
void page_command(Page *page, const char *const *words);
void page_code(Page *page, const char *lines);   // with secrets hidden; not on a terminal
void page_anchor(Page *page, guint number);      // for a cell to link to
void page_table(Page *page, const Table *table); // writes nothing when it has no rows
void page_figure(Page *page, const Figure *figure);
void page_figures(Page *page, const GPtrArray *figures); // Figure *; or NULL

// Markdown and HTML hide what stands between these two behind a line such as "3 notes".
gboolean page_can_fold(const Page *page);
void page_fold(Page *page, const char *format, ...) G_GNUC_PRINTF(2, 3);
void page_unfold(Page *page);

static inline gboolean page_is_terminal(const Page *page)
{
    return page->style.format == FORMAT_TEXT;
}

// A new text of those given, with `between` them. Any that is NULL or empty is left out.
#define JOIN(between, ...)                                                                         \
    join_texts(between, (const char *[]){__VA_ARGS__},                                             \
               G_N_ELEMENTS(((const char *[]){__VA_ARGS__})))
static inline char *join_texts(const char *between, const char *const *texts, gsize count)
{
    GString *joined = g_string_new(NULL);
    for (gsize i = 0; i < count; i++)
        if (texts[i] && *texts[i])
            g_string_append(g_string_append(joined, joined->len ? between : ""), texts[i]);
    return g_string_free(joined, FALSE);
}

// Frees the page and returns its text. With a `title`, HTML is a whole document that needs no
// other file; with NULL it is a fragment.
char *page_finish(Page *page, const char *title);
