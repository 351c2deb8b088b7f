// GitHub Flavored Markdown and MediaWiki's wikitext, which differ only in their marks.
#include "report/format/writer.h"

#include <string.h>

#include "base/text.h"

static gboolean is_markdown(const Page *page)
{
    return page->style.format == FORMAT_MARKDOWN;
}

// Marks that mean nothing where they stand are left alone, so that the source stays readable.
static gboolean is_markdown_syntax(const char *text, const char *c, gboolean starts_line)
{
    if (*c == '_')
        return !(c > text && g_ascii_isalnum(c[-1]) && g_ascii_isalnum(c[1]));
    // The headings of hyperfine's tables end in a unit, as in "Mean [ms]", which is no link.
    if ((*c == '[' || *c == ']') && g_regex_match_simple("^\\w+ \\[(m|µ)?s\\]$", text, 0, 0))
        return FALSE;
    // These would make the line a list item, a rule or an underline.
    if (starts_line && c == text && strchr("-+=", *c))
        return TRUE;
    if (starts_line && c > text && (*c == '.' || *c == ')') && (c[1] == ' ' || !c[1]))
        return text + strspn(text, "0123456789") == c;
    return strchr("<>&\\`*[]|~$#{}", *c) != NULL;
}

static gboolean is_wikitext_syntax(const char *text, const char *c, gboolean starts_line)
{
    if (c == text && starts_line && strchr("*#:;-", *c))
        return TRUE;
    // Doubled, these make italics, signatures, switches and header cells. At either end of the
    // text, a quote could pair with those of our own bold.
    if (strchr("'~_!", *c))
        return c == text || !c[1] || c[-1] == *c || c[1] == *c;
    if (*c == ':')
        return c[1] && c[1] != ' ' && !g_ascii_isdigit(c[1]); // http://, mailto:
    if (*c == '=')
        return c == text || !c[1];
    return strchr("<>&|[]{}", *c) != NULL;
}

// GitHub makes a mention of @name and a link of #123 after it has undone any escapes, and spares
// only code. This gives the length of such a word at `c`, or 0.
static int mention_length(const char *text, const char *c)
{
    gboolean starts = *c == '@' ? g_ascii_isalnum(c[1]) : *c == '#' && g_ascii_isdigit(c[1]);
    if (!starts || (*c == '@' && c > text && g_ascii_isalnum(c[-1])))
        return 0;
    return (int)strspn(c, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "@#-/");
}

static void append_escaped(Page *page, const char *raw, gboolean starts_line)
{
    g_autofree char *text = g_strstrip(text_printable(raw, -1, FALSE));
    for (const char *c = text; *c; c++) {
        int mention = is_markdown(page) ? mention_length(text, c) : 0;
        if (mention) {
            g_string_append_printf(page->out, "`%.*s`", mention, c);
            c += mention - 1;
            continue;
        }
        if (!(is_markdown(page) ? is_markdown_syntax : is_wikitext_syntax)(text, c, starts_line))
            g_string_append_c(page->out, *c);
        else if (!is_markdown(page))
            g_string_append_printf(page->out, "&#%d;", *c);
        else if (strchr("<>&", *c))
            markup_append(page->out, (char[]){*c, '\0'});
        else
            g_string_append_printf(page->out, "\\%c", *c);
    }
}

// A fence must be longer than any run of backticks in the code.
static char *fence_for(const char *code, const char *shortest)
{
    GString *fence = g_string_new(shortest);
    while (strstr(code, fence->str))
        g_string_append_c(fence, '`');
    return g_string_free(fence, FALSE);
}

static void append_code_cell(Page *page, const char *text)
{
    g_autofree char *printable = text_printable(text, -1, FALSE), *fence = fence_for(text, "`");
    g_autoptr(GString) code = g_string_new(printable);
    g_string_replace(code, "|", "\\|", 0);
    const char *pad = fence[1] ? " " : "";
    g_string_append_printf(page->out, "%s%s%s%s%s", fence, pad, code->str, pad, fence);
}

// There is no colour, so a tone that stands out is bold.
static void append_toned(Page *page, Tone tone, const char *text, gboolean starts_line)
{
    gboolean bold = tone != TONE_PLAIN && tone != TONE_MUTED && *text;
    const char *mark = !bold ? "" : is_markdown(page) ? "**" : "'''";
    g_string_append(page->out, mark);
    append_escaped(page, text, starts_line);
    g_string_append(page->out, mark);
}

static void write_heading(Page *page, guint level, const char *text)
{
    g_string_append_printf(page->out, "%.*s ", (int)level, is_markdown(page) ? "###" : "===");
    append_escaped(page, text, FALSE);
    g_string_append_printf(page->out, "%.*s\n", is_markdown(page) ? 0 : (int)level + 1, " ===");
}

static void write_paragraph(Page *page, Tone tone, const char *text)
{
    append_toned(page, tone, text, TRUE);
    g_string_append_c(page->out, '\n');
}

static void write_footer(Page *page, const char *text)
{
    const char *tag = is_markdown(page) ? "sub" : "small";
    g_string_append_printf(page->out, "<%s>", tag);
    append_escaped(page, text, FALSE);
    g_string_append_printf(page->out, "</%s>\n", tag);
}

static void write_list(Page *page, const Item *items, guint count)
{
    for (guint i = 0; i < count; i++) {
        g_string_append(page->out, is_markdown(page) ? "- " : "* ");
        if (items[i].label) {
            append_escaped(page, items[i].label, TRUE);
            g_string_append_c(page->out, ' ');
        }
        write_paragraph(page, TONE_PLAIN, items[i].text);
    }
}

// An empty cell gets nothing, not even what goes before and after it.
static void append_cell(Page *page, const char *before, const Cell *cell, const char *after)
{
    if (!*cell_text(cell) && !cell->detail)
        return;
    g_string_append(page->out, before);
    if (cell->link)
        g_string_append_printf(page->out, is_markdown(page) ? "[" : "[[#" ANCHOR_NAME "|",
                               cell->link);
    if (cell->tone == TONE_CODE && is_markdown(page))
        append_code_cell(page, cell_text(cell));
    else
        append_toned(page, cell->tone, cell_text(cell), FALSE);
    if (cell->link)
        g_string_append_printf(page->out, is_markdown(page) ? "](#" ANCHOR_NAME ")" : "]]",
                               cell->link);
    if (cell->detail) {
        g_string_append(page->out, "<br>");
        append_escaped(page, cell->detail, FALSE);
    }
    g_string_append(page->out, after);
}

static void write_markdown_table(Page *page, const Grid *grid)
{
    for (guint row = 0; row < grid->rows; row++) {
        for (guint column = 0; column < grid->columns; column++) {
            g_string_append(page->out, "| ");
            append_cell(page, "", &grid_row(grid, row)[column], " ");
        }
        for (guint column = 0; row == 0 && column < grid->columns; column++)
            g_string_append_printf(page->out, "%s|---%s", column ? "" : "|\n",
                                   grid->aligns[column] == ALIGN_RIGHT ? ":" : "");
        g_string_append(page->out, "|\n");
    }
}

static void write_wikitext_table(Page *page, const Grid *grid)
{
    g_string_append(page->out, "{| class=\"wikitable\"\n!");
    for (guint row = 0; row < grid->rows; row++) {
        for (guint column = 0; column < grid->columns; column++) {
            gboolean right = row > 0 && grid->aligns[column] == ALIGN_RIGHT;
            g_string_append(page->out, column == 0 ? "" : row == 0 ? " !!" : " ||");
            append_cell(page, right ? " align=\"right\" | " : " ", &grid_row(grid, row)[column],
                        "");
        }
        g_string_append(page->out, row + 1 < grid->rows ? "\n|-\n|" : "\n|}\n");
    }
}

static void write_figure(Page *page, const Figure *figure)
{
    g_autofree char *address = g_uri_escape_string(figure->path, "/", FALSE);
    g_string_append(page->out, "![");
    append_escaped(page, figure->caption, FALSE);
    g_string_append_printf(page->out, "](%s)\n", address);
}

static void write_fenced(Page *page, const char *lines)
{
    g_autofree char *fence = fence_for(lines, "```");
    g_string_append_printf(page->out, "%s%s\n%s\n%s\n", fence,
                           g_str_has_prefix(lines, "aba ") ? "sh" : "", lines, fence);
}

const Writer markdown_writer = {.heading = write_heading,
                                .paragraph = write_paragraph,
                                .footer = write_footer,
                                .list = write_list,
                                .code = write_fenced,
                                .table = write_markdown_table,
                                .figure = write_figure};
// Plots are not linked: MediaWiki shows only images that were uploaded to it.
const Writer mediawiki_writer = {.heading = write_heading,
                                 .paragraph = write_paragraph,
                                 .footer = write_footer,
                                 .list = write_list,
                                 .code = markup_write_code,
                                 .table = write_wikitext_table};
