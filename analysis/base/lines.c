#include "base/lines.h"

#include <string.h>

Lines *lines_open(const char *path, gboolean repair, GError **error)
{
    gsize size = 0;
    g_autofree char *text =
        file_read(strcmp(path, "-") ? path : "/dev/stdin", MOST_INPUT_BYTES, &size, error);
    if (!text)
        return NULL;
    gsize used = size;
    while (used > 0 && !text[used - 1])
        used--;
    gboolean zero_tail = used < size;
    if (repair && strlen(text) == used) {
        g_autofree char *raw = text;
        used = strlen(text = g_utf8_make_valid(raw, -1));
    }
    if (!file_check_text(path, text, used, error))
        return NULL;
    Lines *lines = lines_of_text(path, g_steal_pointer(&text));
    lines->zero_tail = zero_tail;
    return lines;
}

Lines *lines_of_text(const char *label, char *text)
{
    Lines lines = {g_strdup(label), .text = text, .size = strlen(text), .line = g_string_new(NULL)};
    return g_memdup2(&lines, sizeof lines);
}

void lines_free(Lines *lines)
{
    if (!lines)
        return;
    g_string_free(lines->line, TRUE);
    g_free(lines->text);
    g_free(lines->path);
    g_free(lines);
}

char *lines_next(Lines *lines)
{
    // A quarter at a time keeps the copying linear.
    if (lines->last_pass && lines->next > lines->size / 4) {
        lines->size -= lines->next;
        memmove(lines->text, lines->text + lines->next, lines->size + 1);
        lines->text = g_realloc(lines->text, lines->size + 1);
        lines->next = 0;
    }
    if (lines->next == lines->size)
        return NULL;
    const char *start = lines->text + lines->next;
    lines->length = strcspn(start, "\r\n");
    const char *end = start + lines->length;
    lines->ending = !*end ? "" : *end == '\n' ? "\n" : end[1] == '\n' ? "\r\n" : "\r";
    lines->unended = !*end;
    lines->next += lines->length + strlen(lines->ending);
    lines->number++;
    return g_string_append_len(g_string_truncate(lines->line, 0), start, lines->length)->str;
}

void lines_seek(Lines *lines, guint number)
{
    g_assert(!lines->last_pass);
    lines->next = lines->number = 0;
    while (lines->number < number && lines_next(lines))
        continue;
}
