// One HTML page that needs no other file and runs no script.
#include "report/format/writer.h"

#include <string.h>

#include "base/text.h"

static const char style_sheet[] =
    "body { max-width: 60rem; margin: 2.5rem auto; padding: 0 1rem; color: #1f2328;\n"
    "  background: #fff; font: 16px/1.5 system-ui, sans-serif; overflow-wrap: break-word }\n"
    "h1, h2, h3 { line-height: 1.25 }\n"
    "h2 { font-size: 1.4rem }\n"
    "* + h2 { margin-top: 3.5rem }\n"
    "h3 { margin: 1.75rem 0 .25rem; font-size: 1rem }\n"
    "p.strong, p.warning { padding: .6rem .9rem; border-left: 4px solid #0072b2;\n"
    "  background: #f2f7fb; font-weight: 500 }\n"
    "p.warning { border-color: #e69f00; background: #fdf6e7; color: inherit }\n"
    ".table { margin: 1rem 0; overflow-x: auto }\n"
    "h3 + .table { margin-top: 0 }\n"
    "table { border-collapse: collapse; font-size: .93rem; font-variant-numeric: tabular-nums }\n"
    "th, td { padding: .35rem .7rem; border-bottom: 1px solid #dde1e6; text-align: left;\n"
    "  vertical-align: top }\n"
    "th { border-bottom: 2px solid #9aa3ad; vertical-align: bottom; font-weight: 600 }\n"
    ".right { text-align: right }\n"
    "td.right { white-space: nowrap }\n"
    "td small { display: block; min-width: 9rem; font-weight: normal }\n"
    ".strong, .good, .bad, .warning { font-weight: 600 }\n"
    ".good { color: #0072b2 }\n"
    ".bad { color: #b84a00 }\n"
    ".warning { color: #8a6100 }\n"
    ".muted, small, figcaption, footer { color: #59636e }\n"
    "ul { padding-left: 1.2rem; font-size: .93rem }\n"
    "pre { padding: .6rem .9rem; background: #f4f5f7; white-space: pre-wrap }\n"
    "figure { margin: 2.25rem 0 }\n"
    "figure svg { max-width: 100%; height: auto }\n"
    "figcaption, footer { font-size: .85rem }\n"
    "footer { margin-top: 1.5rem; padding-top: .5rem; border-top: 1px solid #dde1e6 }\n";

static const char *const tone_classes[] = {"", "strong", "muted", "good", "bad", "warning", ""};

void markup_append(GString *out, const char *text)
{
    g_autofree char *printable = text_printable(text, -1, FALSE);
    for (const char *next = printable; *next; next = g_utf8_next_char(next)) {
        gunichar c = g_utf8_get_char(next);
        if (c == '<' || c == '>' || c == '&')
            g_string_append(out, c == '<' ? "&lt;" : c == '>' ? "&gt;" : "&amp;");
        else if (c == '"')
            g_string_append(out, "&quot;");
        else // XML has no way to write the last two code points of the basic plane
            g_string_append_unichar(out, c == 0xFFFE || c == 0xFFFF ? 0xFFFD : c);
    }
}

void markup_fill_in(GString *out, const char *markup, ...)
{
    va_list texts;
    va_start(texts, markup);
    for (const char *gap; (gap = strstr(markup, "%s")); markup = gap + strlen("%s"))
        markup_append(g_string_append_len(out, markup, gap - markup), va_arg(texts, const char *));
    g_string_append(out, markup);
    va_end(texts);
}

static void append_element(GString *out, const char *tag, const Cell *cell, Align align)
{
    g_autofree char *classes =
        JOIN(" ", align == ALIGN_RIGHT ? "right" : NULL, tone_classes[cell->tone]);
    markup_fill_in(out, *classes ? "<%s class=\"%s\">" : "<%s%s>", tag, classes);
    if (cell->link)
        g_string_append_printf(out, "<a href=\"#" ANCHOR_NAME "\">", cell->link);
    markup_append(out, cell_text(cell));
    g_string_append(out, cell->link ? "</a>" : "");
    if (cell->detail)
        markup_fill_in(out, " <small>%s</small>", cell->detail);
    g_string_append_printf(out, "</%s>", tag);
}

static void append_line(GString *out, const char *tag, Tone tone, const char *text)
{
    append_element(out, tag, &(Cell){.text = (char *)text, .tone = tone}, ALIGN_LEFT);
    g_string_append_c(out, '\n');
}

static void write_heading(Page *page, guint level, const char *text)
{
    const char tag[] = {'h', (char)('0' + level), '\0'};
    append_line(page->out, tag, TONE_PLAIN, text);
}

static void write_paragraph(Page *page, Tone tone, const char *text)
{
    append_line(page->out, "p", tone, text);
}

static void write_footer(Page *page, const char *text)
{
    append_line(page->out, "footer", TONE_PLAIN, text);
}

void markup_write_code(Page *page, const char *lines)
{
    g_auto(GStrv) each = g_strsplit(lines, "\n", -1);
    g_string_append(page->out, "<pre>");
    for (guint i = 0; each[i]; i++)
        markup_append(g_string_append(page->out, i ? "\n" : ""), each[i]);
    g_string_append(page->out, "</pre>\n");
}

static void write_list(Page *page, const Item *items, guint count)
{
    g_string_append(page->out, "<ul>\n");
    for (guint i = 0; i < count; i++) {
        g_autofree char *text = JOIN(" ", items[i].label, items[i].text);
        append_line(page->out, "li", TONE_PLAIN, text);
    }
    g_string_append(page->out, "</ul>\n");
}

static void write_table(Page *page, const Grid *grid)
{
    g_string_append(page->out, "<div class=\"table\"><table>\n<thead>");
    for (guint row = 0; row < grid->rows; row++) {
        g_string_append(page->out, "<tr>");
        for (guint i = 0; i < grid->columns; i++)
            append_element(page->out, row ? "td" : "th", &grid_row(grid, row)[i], grid->aligns[i]);
        g_string_append(page->out, row ? "</tr>\n" : "</tr></thead>\n<tbody>\n");
    }
    g_string_append(page->out, "</tbody>\n</table></div>\n");
}

static void write_figure(Page *page, const Figure *figure)
{
    g_string_append_printf(page->out, "<figure>\n%s", figure->svg);
    markup_fill_in(page->out, "<figcaption>%s</figcaption>\n</figure>\n", figure->caption);
}

static void enclose(Page *page, const char *title)
{
    g_autoptr(GString) head =
        g_string_new("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                     "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n");
    append_line(head, "title", TONE_PLAIN, title);
    g_string_append_printf(head, "<style>\n%s</style>\n</head>\n<body>\n", style_sheet);
    g_string_prepend(page->out, head->str);
    g_string_append(page->out, "</body>\n</html>\n");
}

const Writer html_writer = {.heading = write_heading,
                            .paragraph = write_paragraph,
                            .footer = write_footer,
                            .list = write_list,
                            .code = markup_write_code,
                            .table = write_table,
                            .figure = write_figure,
                            .enclose = enclose};
