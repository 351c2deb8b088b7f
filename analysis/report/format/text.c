// The terminal. Its width is not consulted, so that a study always prints the same text.
#include "report/format/writer.h"

#include <string.h>

#include "base/text.h"

enum { COLUMN_GAP = 2 };

// How a table fits a terminal's 80 columns. Each of these is tried only while it is still too wide:
//   1. a first column that names groups of rows goes on lines above them, unless 2 is enough;
//   2. the spare column is left out;
//   3. a last column of prose goes under its row;
//   4. text wraps within its column;
//   5. a first column of any other names goes on lines above its rows;
//   6. the columns that remain follow in further panes, each of which repeats the first.
typedef struct {
    const Grid *grid;
    char **texts;  // printable, row by row
    guint *widths; // by column; 0 for one that does not stand beside the others
    gboolean titled, first_above, last_below;
    guint indent;
    guint end;            // the columns from here on do not stand beside the others
    guint *pane, in_pane; // the columns that are being written side by side, and how many
} TextLayout;

static const char *text_in(const TextLayout *layout, guint row, guint column)
{
    return layout->texts[(gsize)row * layout->grid->columns + column];
}

enum {
    NARROWEST_PROSE = 32, // a sentence in fewer columns than these is hard to read
    NARROWEST_WRAPPED = 16,
    WIDEST_IN_PANE = 36, // so that a pane holds the first column and one more
};

static char *cell_line(const Cell *cell)
{
    g_autofree char *both = JOIN(", ", cell->text, cell->detail);
    return text_printable(both, -1, FALSE);
}

// How many columns too wide it is; negative when there is room to spare.
static int excess(const TextLayout *layout)
{
    int total = (int)layout->indent - COLUMN_GAP;
    for (guint column = 0; column < layout->end; column++)
        total += layout->widths[column] ? (int)layout->widths[column] + COLUMN_GAP : 0;
    return total - TEXT_COLUMNS;
}

// Such a column is empty in the rows that belong to the group above.
static gboolean first_names_groups(const TextLayout *layout)
{
    const Grid *grid = layout->grid;
    if (!layout->titled || grid->columns < 3 || grid->aligns[0] != ALIGN_LEFT)
        return FALSE;
    for (guint row = 2; row < grid->rows; row++)
        if (!*text_in(layout, row, 0))
            return TRUE;
    return FALSE;
}

// A titled column stays under its title.
static gboolean last_is_cramped(const TextLayout *layout)
{
    guint last = layout->end - 1;
    return !layout->titled && last > 1 && layout->grid->aligns[last] == ALIGN_LEFT &&
           (int)layout->widths[last] - excess(layout) < NARROWEST_PROSE;
}

// Takes from the widest column of text, again and again. It changes nothing unless that is enough.
static gboolean wrap_text(TextLayout *layout)
{
    gsize size = layout->grid->columns * sizeof *layout->widths;
    g_autofree guint *before = g_memdup2(layout->widths, size);
    for (int over = excess(layout); over > 0; over--) {
        guint *widest = NULL;
        for (guint column = 0; column < layout->end; column++)
            if (layout->grid->aligns[column] == ALIGN_LEFT &&
                layout->widths[column] > (widest ? *widest : NARROWEST_WRAPPED))
                widest = &layout->widths[column];
        if (!widest) {
            memcpy(layout->widths, before, size);
            return FALSE;
        }
        --*widest;
    }
    return TRUE;
}

static void put_first_above(TextLayout *layout)
{
    layout->first_above = TRUE;
    layout->widths[0] = 0;
    layout->indent = COLUMN_GAP;
}

static void fit(TextLayout *layout)
{
    int spare = layout->grid->spare;
    int spare_width = spare < 0 ? 0 : (int)layout->widths[spare] + COLUMN_GAP;
    if (excess(layout) > spare_width && first_names_groups(layout))
        put_first_above(layout);
    if (excess(layout) > 0 && spare >= 0)
        layout->widths[spare] = 0;
    if (excess(layout) > 0 && last_is_cramped(layout)) {
        layout->last_below = TRUE;
        layout->end--;
    }
    if (wrap_text(layout))
        return;
    if (layout->titled && layout->grid->aligns[0] == ALIGN_LEFT &&
        excess(layout) <= (int)layout->widths[0]) {
        put_first_above(layout);
        return;
    }
    for (guint column = 0; column < layout->end; column++)
        layout->widths[column] = MIN(layout->widths[column], WIDEST_IN_PANE);
}

// Fills the pane with the columns from `next` on that fit, and returns the first that does not.
static guint fill_pane(TextLayout *layout, guint next)
{
    guint key = layout->first_above, used = layout->indent + layout->widths[key];
    layout->pane[0] = key;
    layout->in_pane = 1;
    for (next = MAX(next, key + 1); next < layout->end; next++) {
        if (!layout->widths[next])
            continue;
        if ((used += COLUMN_GAP + layout->widths[next]) > TEXT_COLUMNS)
            break;
        layout->pane[layout->in_pane++] = next;
    }
    return next;
}

// Appends `spaces` and then the text.
static void append_toned(Page *page, guint spaces, Tone tone, const char *text)
{
    static const char *const codes[] = {
        [TONE_STRONG] = "1", [TONE_MUTED] = "2",      [TONE_GOOD] = "1;32",
        [TONE_BAD] = "1;31", [TONE_WARNING] = "1;33", [TONE_CODE] = NULL};
    g_string_append_printf(page->out, "%*s", (int)spaces, "");
    if (page->style.colour && codes[tone] && *text)
        g_string_append_printf(page->out, "\033[%sm%s\033[0m", codes[tone], text);
    else
        g_string_append(page->out, text);
}

// The line so far takes `indent` columns, and so does the margin of the lines after it.
static void append_wrapped(Page *page, Tone tone, const char *text, guint indent)
{
    g_autofree char *printable = text_printable(text, -1, FALSE);
    g_auto(GStrv) lines = text_wrap(printable, TEXT_COLUMNS - indent);
    for (guint i = 0; lines[i]; i++) {
        append_toned(page, i ? indent : 0, tone, lines[i]);
        g_string_append_c(page->out, '\n');
    }
}

static void write_paragraph(Page *page, Tone tone, const char *text)
{
    append_wrapped(page, tone, text, 0);
}

static void write_heading(Page *page, guint level G_GNUC_UNUSED, const char *text)
{
    append_wrapped(page, TONE_STRONG, text, 0);
}

// A long footer breaks only between its parts.
static void write_footer(Page *page, const char *text)
{
    static const char between[] = " · ";
    g_autofree char *printable = text_printable(text, -1, FALSE);
    g_auto(GStrv) parts = g_strsplit(printable, between, -1);
    g_autoptr(GString) line = g_string_new(NULL);
    for (char **part = parts; *part; part++) {
        g_string_append_printf(line, "%s%s", line->len ? between : "", *part);
        if (part[1] &&
            text_width(line->str) + text_width(between) + text_width(part[1]) <= TEXT_COLUMNS)
            continue;
        append_wrapped(page, TONE_MUTED, line->str, 0);
        g_string_truncate(line, 0);
    }
}

static void write_list(Page *page, const Item *items, guint count)
{
    for (guint i = 0; i < count; i++) {
        const char *label = items[i].label ? items[i].label : "Note:";
        append_toned(page, 0, TONE_MUTED, label);
        g_string_append_c(page->out, ' ');
        append_wrapped(page, TONE_PLAIN, items[i].text, text_width(label) + 1);
    }
}

// A word is never broken and keeps its own line ends, since either would change the command.
static void write_command(Page *page, const char *const *words)
{
    enum { INDENT = 4 };
    guint column = 0;
    for (guint i = 0; words[i]; i++) {
        // Only a first word needs quotes for an = in it.
        g_autofree char *joined = text_shell_join((const char *[]){"x", words[i], NULL});
        g_autofree char *word = text_printable(joined + strlen("x "), -1, TRUE);
        guint gap = i ? 1 : INDENT;
        if (i && column + gap + text_width(word) + (words[i + 1] ? 2 : 0) > TEXT_COLUMNS) {
            g_string_append(page->out, " \\\n");
            column = 0;
            gap = INDENT + 2;
        }
        append_toned(page, gap, TONE_PLAIN, word);
        column += gap + text_width(word);
    }
    g_string_append_c(page->out, '\n');
}

static Tone cell_tone(const TextLayout *layout, guint row, guint column)
{
    return row ? grid_row(layout->grid, row)[column].tone : TONE_MUTED;
}

// `wrapped` has the lines of each cell, or NULL once they are used up. Returns whether any remain.
static gboolean write_line(Page *page, const TextLayout *layout, guint row, char ***wrapped)
{
    guint owed = layout->indent; // spaces, written only when something follows them
    gboolean more = FALSE;
    for (guint i = 0; i < layout->in_pane; i++) {
        guint column = layout->pane[i], room = layout->widths[column];
        const char *text = *wrapped[i] ? *wrapped[i]++ : "";
        guint padding = room - MIN(text_width(text), room);
        guint before = layout->grid->aligns[column] == ALIGN_RIGHT ? padding : 0;
        owed += before;
        if (*text) {
            append_toned(page, owed, cell_tone(layout, row, column), text);
            owed = 0;
        }
        owed += padding - before + COLUMN_GAP;
        more |= *wrapped[i] != NULL;
    }
    g_string_append_c(page->out, '\n');
    return more;
}

// A cell that has lines to itself, above or below its row.
static void write_apart(Page *page, const TextLayout *layout, guint row, guint column, guint indent)
{
    const char *text = text_in(layout, row, column);
    if (row == 0 || !*text)
        return;
    append_toned(page, indent, TONE_PLAIN, "");
    append_wrapped(page, cell_tone(layout, row, column), text, indent);
}

static void write_row(Page *page, const TextLayout *layout, guint row)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new_full(layout->in_pane, (GDestroyNotify)g_strfreev);
    for (guint i = 0; i < layout->in_pane; i++)
        g_ptr_array_add(cells, text_wrap(text_in(layout, row, layout->pane[i]),
                                         layout->widths[layout->pane[i]]));
    g_autofree char ***rest = g_memdup2(cells->pdata, layout->in_pane * sizeof *rest);
    if (layout->first_above)
        write_apart(page, layout, row, 0, 0);
    while (write_line(page, layout, row, rest))
        continue;
    if (layout->last_below && layout->pane[layout->in_pane - 1] == layout->end - 1)
        write_apart(page, layout, row, layout->end, layout->indent + 2 * COLUMN_GAP);
}

static void write_table(Page *page, const Grid *grid)
{
    gsize count = (gsize)grid->rows * grid->columns;
    g_auto(GStrv) texts = g_new0(char *, count + 1);
    g_autofree guint *widths = g_new0(guint, grid->columns), *pane = g_new(guint, grid->columns);
    TextLayout layout = {grid, texts, widths, .end = grid->columns, .pane = pane};
    for (gsize i = 0; i < count; i++) {
        texts[i] = cell_line(&grid->cells[i]);
        guint *widest = &widths[i % grid->columns], width = text_width(texts[i]);
        // One past the limit tells that it does not fit, and bounds the work of narrowing it.
        *widest = CLAMP(width, MAX(*widest, 1), TEXT_COLUMNS + 1);
        layout.titled |= i < grid->columns && width > 0;
    }
    fit(&layout);
    for (guint next = layout.first_above; next < layout.end;) {
        if (next > (guint)layout.first_above)
            g_string_append_c(page->out, '\n');
        next = fill_pane(&layout, next);
        for (guint row = layout.titled ? 0 : 1; row < grid->rows; row++)
            write_row(page, &layout, row);
    }
}

const Writer text_writer = {.heading = write_heading,
                            .paragraph = write_paragraph,
                            .footer = write_footer,
                            .list = write_list,
                            .command = write_command,
                            .table = write_table};
