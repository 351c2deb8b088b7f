// Text on a terminal: its width, its wrapping, and messages.
#include "base/text.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static guint character_width(const char *at)
{
    gunichar c = g_utf8_get_char(at);
    return c < 0x80 ? 1 : g_unichar_iszerowidth(c) ? 0 : g_unichar_iswide(c) ? 2 : 1;
}

guint text_width(const char *text)
{
    guint width = 0;
    for (; *text; text = g_utf8_next_char(text))
        width += character_width(text);
    return width;
}

// The end of the longest start of `text` that fits.
static const char *end_within(const char *text, guint width)
{
    for (guint used = 0; *text && (used += character_width(text)) <= width;)
        text = g_utf8_next_char(text);
    return text;
}

// Where a line that may reach to `limit` should end: at a space, or else after a part of a path or
// of an arm's name.
static const char *find_break(const char *text, const char *limit)
{
    const char *first_word = text + strspn(text, " ");
    for (const char *at = limit; at > first_word; at--)
        if (*at == ' ')
            return at;
    for (const char *at = limit; at > text + (limit - text) / 2; at--)
        if (strchr("/+,_-", at[-1]))
            return at;
    return limit > text ? limit : g_utf8_next_char(text);
}

char **text_wrap(const char *text, guint width)
{
    GPtrArray *lines = g_ptr_array_new();
    // A command that ends a sentence is not broken, so that it can be pasted.
    const char *colon = strstr(text, ": aba ");
    do {
        const char *end = end_within(text, width);
        if (*end && colon && end > colon)
            end = text > colon ? strchr(text, '\0') : colon + 1;
        end = *end ? find_break(text, end) : end;
        char *line = g_strndup(text, end - text);
        g_ptr_array_add(lines, *end ? g_strchomp(line) : line);
        text = end + strspn(end, " ");
    } while (*text);
    g_ptr_array_add(lines, NULL);
    return (char **)g_ptr_array_free(lines, FALSE);
}

char *text_shorten(const char *text, guint width)
{
    g_autofree char *line = text_printable(text, -1, FALSE);
    guint whole = text_width(line);
    if (whole <= width)
        return g_steal_pointer(&line);
    const char *head_end = end_within(line, width / 2), *tail = line;
    for (guint kept = (MAX(width, 1) - 1) / 2; whole > kept; tail = g_utf8_next_char(tail))
        whole -= character_width(tail);
    return g_strdup_printf("%.*s…%s", (int)(head_end - line), line, tail);
}

char *text_cut(const char *text, guint width)
{
    if (!*end_within(text, width))
        return g_strdup(text);
    return g_strdup_printf("%.*s…", (int)(end_within(text, MAX(width, 1) - 1) - text), text);
}

void text_print(const char *text)
{
    enum { HANG = 4 };
    g_autofree char *printable = g_strchomp(text_printable(text, -1, TRUE));
    g_auto(GStrv) paragraphs = g_strsplit(printable, "\n", -1);
    for (char **paragraph = paragraphs; *paragraph; paragraph++) {
        guint indent = MIN(strspn(*paragraph, " "), TEXT_COLUMNS / 2) + HANG;
        g_auto(GStrv) head = text_wrap(*paragraph, TEXT_COLUMNS);
        puts(head[0]);
        g_auto(GStrv) rest =
            text_wrap(g_strchug(*paragraph + strlen(head[0])), TEXT_COLUMNS - indent);
        for (char **line = rest; *line && **line; line++)
            printf("%*s%s\n", (int)indent, "", *line);
    }
}

void text_say(const char *prefix, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *printable = text_printable(message, -1, TRUE);
    if (!isatty(STDERR_FILENO)) {
        fprintf(stderr, "%s%s\n", prefix, printable);
        return;
    }
    guint indent = strlen(prefix);
    g_auto(GStrv) paragraphs = g_strsplit(printable, "\n", -1);
    for (char **paragraph = paragraphs; *paragraph; paragraph++) {
        // A command stays on one line, so that it can be pasted.
        g_auto(GStrv) lines = g_str_has_prefix(*paragraph, "    aba ")
                                  ? g_strsplit(*paragraph, "\n", -1)
                                  : text_wrap(*paragraph, TEXT_COLUMNS - indent);
        for (char **line = lines; *line; line++, prefix = "")
            fprintf(stderr, "%-*s%s\n", (int)indent, prefix, *line);
    }
}
