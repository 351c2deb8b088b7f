#include "base/json.h"

#include <math.h>

#include "base/file.h"

json_t *json_from_number(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *json_from_text(const char *text)
{
    if (!text)
        return json_null();
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string_nocheck(valid);
}

json_t *json_from_texts(const GPtrArray *texts)
{
    json_t *array = json_array();
    for (guint i = 0; texts && i < texts->len; i++)
        json_array_append_new(array, json_from_text(texts->pdata[i]));
    return array;
}

double json_get_number(const json_t *object, const char *key, double fallback)
{
    const json_t *member = json_object_get(object, key);
    return json_is_number(member) ? json_number_value(member) : fallback;
}

const char *json_get_text(const json_t *object, const char *key, const char *fallback)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : fallback;
}

char *json_to_text(const json_t *value, gboolean indented)
{
    g_autofree char *dumped = json_dumps(value, JSON_ENCODE_ANY | JSON_INDENT(indented ? 2 : 0));
    return g_strconcat(dumped ?: "null", "\n", NULL);
}

json_t *json_read_file(const char *path, GError **error)
{
    g_autofree char *text = file_read_text(path, MOST_JSON_BYTES, error);
    if (!text)
        return NULL;
    json_error_t cause;
    json_t *value = json_loads(text, 0, &cause);
    if (!value)
        error_input(error, "%s:%d:%d: not valid JSON: %s", path, cause.line, cause.column,
                    cause.text);
    return value;
}

gboolean json_write_file(const char *path, const json_t *value, GError **error)
{
    g_autofree char *text = json_to_text(value, TRUE);
    return file_replace(path, text, error);
}
