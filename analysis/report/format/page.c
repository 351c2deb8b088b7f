#include "report/format/page.h"

#include <string.h>

#include "base/text.h"
#include "report/format/writer.h"

const char *const format_names[] = {"text", "json", "csv", "markdown", "mediawiki", "html", NULL};

gboolean format_from_path(const char *path, Format *format)
{
    static const struct {
        const char *ending;
        Format format;
    } endings[] = {{".txt", FORMAT_TEXT},
                   {".json", FORMAT_JSON},
                   {".csv", FORMAT_CSV},
                   {".md", FORMAT_MARKDOWN},
                   {".markdown", FORMAT_MARKDOWN},
                   {".wiki", FORMAT_MEDIAWIKI},
                   {".mediawiki", FORMAT_MEDIAWIKI},
                   {".mw", FORMAT_MEDIAWIKI},
                   {".html", FORMAT_HTML},
                   {".htm", FORMAT_HTML}};
    const char *ending = strrchr(path, '.');
    for (guint i = 0; ending && i < G_N_ELEMENTS(endings); i++) {
        if (g_ascii_strcasecmp(ending, endings[i].ending) == 0) {
            *format = endings[i].format;
            return TRUE;
        }
    }
    return FALSE;
}

static const Writer *writer_of(const Page *page)
{
    static const Writer *const writers[] = {
        [FORMAT_TEXT] = &text_writer,         [FORMAT_CSV] = &csv_writer,
        [FORMAT_MARKDOWN] = &markdown_writer, [FORMAT_MEDIAWIKI] = &mediawiki_writer,
        [FORMAT_HTML] = &html_writer,         [FORMAT_ASCIIDOC] = &asciidoc_writer,
        [FORMAT_ORGMODE] = &orgmode_writer};
    return writers[page->style.format];
}

Page *page_new(Style style)
{
    g_assert(style.format != FORMAT_JSON);
    Page page = {.style = style, .out = g_string_new(NULL)};
    return g_memdup2(&page, sizeof page);
}

// Every format has an empty line between its blocks.
static Page *next_block(Page *page)
{
    if (page->out->len > 0)
        g_string_append_c(page->out, '\n');
    return page;
}

void page_heading(Page *page, guint level, const char *text)
{
    if (page->embedded)
        page_paragraph(page, level < 3 ? TONE_STRONG : TONE_PLAIN, text);
    else if (writer_of(page)->heading && text && *text)
        writer_of(page)->heading(next_block(page), level, text);
}

void page_paragraph(Page *page, Tone tone, const char *text)
{
    if (writer_of(page)->paragraph && text && *text)
        writer_of(page)->paragraph(next_block(page), tone, text);
}

void page_footer(Page *page, const char *text)
{
    if (writer_of(page)->footer)
        writer_of(page)->footer(next_block(page), text);
}

void page_list(Page *page, const Item *items, guint count)
{
    if (writer_of(page)->list && count > 0)
        writer_of(page)->list(next_block(page), items, count);
}

void page_say(Page *page, Tone tone, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    page_paragraph(page, tone, text);
}

void page_notes(Page *page, const GPtrArray *texts)
{
    g_autofree Item *items = g_new0(Item, texts->len);
    for (guint i = 0; i < texts->len; i++)
        items[i].text = texts->pdata[i];
    page_list(page, items, texts->len);
}

void page_command(Page *page, const char *const *words)
{
    g_autofree char *line = text_shell_join(words);
    if (writer_of(page)->command)
        writer_of(page)->command(next_block(page), words);
    else
        page_code(page, line);
}

void page_code(Page *page, const char *lines)
{
    g_autofree char *raw = text_printable(lines, -1, TRUE);
    g_autofree char *printable = g_strchomp(text_hide_secrets(raw));
    if (writer_of(page)->code)
        writer_of(page)->code(next_block(page), printable);
}

void page_anchor(Page *page, guint number)
{
    if (!page_is_terminal(page))
        g_string_append_printf(next_block(page)->out, "<span id=\"" ANCHOR_NAME "\"></span>\n",
                               number);
}

static gboolean is_unused(const Table *table, guint column)
{
    for (guint row = 0; row < table->rows; row++)
        if (*cell_text(table_cell(table, row, column)) || table_cell(table, row, column)->detail)
            return FALSE;
    return TRUE;
}

void page_table(Page *page, const Table *table)
{
    // A script that reads CSV needs the header even when no row follows.
    if (table->rows == 0 && page->style.format != FORMAT_CSV)
        return;
    g_autofree guint *shown = g_new(guint, table->columns->len);
    g_autofree Align *aligns = g_new(Align, table->columns->len);
    g_autofree Cell *cells = g_new(Cell, table->cells->len + table->columns->len);
    Grid grid = {.rows = table->rows + 1, .cells = cells, .aligns = aligns, .spare = -1};
    const Column *columns = (Column *)table->columns->data;
    for (guint column = 0; column < table->columns->len; column++) {
        if (page->style.format != FORMAT_CSV && is_unused(table, column))
            continue;
        cells[grid.columns] = (Cell){.text = columns[column].title};
        aligns[grid.columns] = columns[column].align;
        if (columns[column].spare)
            grid.spare = (int)grid.columns;
        shown[grid.columns++] = column;
    }
    for (gsize i = 0; i < (gsize)table->rows * grid.columns; i++)
        cells[grid.columns + i] = *table_cell(table, i / grid.columns, shown[i % grid.columns]);
    writer_of(page)->table(next_block(page), &grid);
}

void page_figure(Page *page, const Figure *figure)
{
    if (writer_of(page)->figure && (page->style.format == FORMAT_HTML ? figure->svg : figure->path))
        writer_of(page)->figure(next_block(page), figure);
}

void page_figures(Page *page, const GPtrArray *figures)
{
    for (guint i = 0; figures && i < figures->len; i++)
        page_figure(page, figures->pdata[i]);
}

gboolean page_can_fold(const Page *page)
{
    return page->style.format == FORMAT_MARKDOWN || page->style.format == FORMAT_HTML;
}

void page_fold(Page *page, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *summary = g_markup_vprintf_escaped(format, arguments);
    va_end(arguments);
    if (page_can_fold(page))
        g_string_append_printf(page->out, "\n<details><summary>%s</summary>\n", summary);
}

void page_unfold(Page *page)
{
    if (page_can_fold(page))
        g_string_append(page->out, "\n</details>\n");
}

char *page_finish(Page *page, const char *title)
{
    if (writer_of(page)->enclose && title)
        writer_of(page)->enclose(page, title);
    char *text = g_string_free(page->out, FALSE);
    g_free(page);
    return text;
}
