#include "remote/wire.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"

Wire wire_new(int in, int out)
{
    return (Wire){.in = in, .out = out, .received = g_string_new(NULL)};
}

void wire_clear(Wire *wire)
{
    g_string_free(wire->received, TRUE);
    json_decref(wire->header);
}

void wire_send(Wire *wire, const char *type, json_t *fields, const char *bytes, gsize length)
{
    g_autoptr(json_t) header = fields ? fields : json_object();
    json_object_set_new(header, "aba", json_string(type));
    json_object_set_new(header, "bytes", json_integer((json_int_t)length));
    g_autofree char *text = json_to_text(header, FALSE);
    // The first newline ends whatever a login script left unfinished.
    g_autofree char *line = g_strconcat("\n", text, NULL);
    if (wire->closed || !file_write_all(wire->out, line, strlen(line)) ||
        !file_write_all(wire->out, bytes, length))
        wire->closed = TRUE;
}

gboolean wire_wait(Wire *wire, int timeout_ms)
{
    g_string_erase(wire->received, 0, (gssize)wire->consumed);
    wire->consumed = 0;
    if (poll(&(struct pollfd){wire->in, POLLIN, 0}, 1, timeout_ms) <= 0)
        return FALSE;
    char chunk[65536];
    ssize_t got = read(wire->in, chunk, sizeof chunk);
    if (got > 0)
        g_string_append_len(wire->received, chunk, got);
    else if (got == 0 || (errno != EINTR && errno != EAGAIN))
        wire->closed = TRUE;
    return got > 0;
}

gboolean wire_take(Wire *wire, Message *message)
{
    const char *end = wire->received->str + wire->received->len;
    for (;;) {
        const char *line = wire->received->str + wire->consumed;
        const char *newline = memchr(line, '\n', end - line);
        if (!newline)
            return FALSE;
        json_decref(wire->header);
        const json_t *header = wire->header = json_loadb(line, newline - line, 0, NULL);
        const char *type = json_get_text(header, "aba", NULL);
        gsize length = type ? (gsize)json_integer_value(json_object_get(header, "bytes")) : 0;
        if (length > (gsize)(end - newline - 1))
            return FALSE;
        wire->consumed += newline + 1 - line + length;
        if (type) {
            *message = (Message){header, type, newline + 1, length};
            return TRUE;
        }
    }
}

json_t *wire_from_text(const char *text)
{
    g_autofree char *escaped =
        text ? g_uri_escape_string(text, " !\"#$&'()*+,/:;<=>?@[\\]^`{|}", TRUE) : NULL;
    return json_from_text(escaped);
}

char *wire_to_text(const json_t *value)
{
    return json_is_string(value) ? g_uri_unescape_string(json_string_value(value), NULL) : NULL;
}

json_t *wire_from_words(char *const *words)
{
    json_t *array = json_array();
    for (; words && *words; words++)
        json_array_append_new(array, wire_from_text(*words));
    return array;
}

char **wire_to_words(const json_t *array)
{
    size_t size = json_array_size(array);
    char **words = size ? g_new0(char *, size + 1) : NULL;
    for (size_t i = 0, count = 0; i < size; i++)
        if ((words[count] = wire_to_text(json_array_get(array, i))))
            count++;
    return words;
}
