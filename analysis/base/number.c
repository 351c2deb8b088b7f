#include "base/number.h"

#include <math.h>
#include <string.h>

#include "base/units.h"

const char *number_parse_prefix(const char *text, double *value)
{
    // strtod alone would also take blanks, "inf", "nan" and hexadecimal.
    const char *digits = text + (*text == '-' || *text == '+');
    if (!g_ascii_isdigit(digits[*digits == '.']))
        return NULL;
    char *end = (char *)digits + 1;
    *value = *digits == '0' && (*end == 'x' || *end == 'X') ? 0 : g_ascii_strtod(text, &end);
    return isfinite(*value) ? end : NULL;
}

gboolean number_parse(const char *text, double *value)
{
    const char *end = number_parse_prefix(text, value);
    return end && !*end;
}

gboolean number_parse_count(const char *text, guint64 most, guint64 *value)
{
    return g_ascii_string_to_unsigned(text, 10, 0, most, value, NULL);
}

gboolean number_parse_percent(const char *text, double *fraction)
{
    const char *end = number_parse_prefix(text, fraction);
    if (!end || strcmp(end + strspn(end, " "), "%") != 0)
        return FALSE;
    *fraction /= 100;
    return TRUE;
}

gboolean number_parse_quantity(const char *text, const char *unit, double *value)
{
    const char *typed = number_parse_prefix(text, value);
    return typed && isfinite(*value *= units_typed(typed + strspn(typed, " "), unit));
}

gboolean number_parse_duration(const char *text, double *seconds)
{
    if (number_parse(text, seconds))
        return *seconds >= 0;
    *seconds = 0;
    do {
        double amount = 0;
        text = number_parse_prefix(text, &amount);
        if (!text || amount < 0)
            return FALSE;
        text += strspn(text, " ");
        gsize length = strspn(text, "abcdefghijklmnopqrstuvwxyz");
        g_autofree char *unit = g_strndup(text, length);
        *seconds += amount * units_typed(unit, "s");
        text += length + strspn(text + length, " ");
    } while (*text);
    return isfinite(*seconds);
}

void number_append(GString *out, double value)
{
    // Counts and clock readings have at most nine decimals, and read best without an exponent.
    static const char *const formats[] = {"%.9f", "%.15g", "%.16g", "%.17g"};
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    if (!isfinite(value))
        return;
    guint i = value >= 0 && value < 1e6 ? 0 : 1;
    for (; i < G_N_ELEMENTS(formats); i++) {
        g_ascii_formatd(text, sizeof text, formats[i], value + 0.0); // adding zero turns -0 into 0
        if (g_ascii_strtod(text, NULL) == value)
            break;
    }
    gsize length = strlen(text);
    while (i == 0 && text[length - 1] == '0')
        length--;
    g_string_append_len(out, text, (gssize)length - (text[length - 1] == '.'));
}

char *number_format_duration(double seconds)
{
    long whole = lround(MIN(seconds, 1e9));
    if (seconds < 0.9995)
        return g_strdup_printf("%ld ms", lround(seconds * 1000));
    if (whole < 60)
        return g_strdup_printf("%ld s", whole);
    if (whole < 3600)
        return whole % 60 ? g_strdup_printf("%ld min %ld s", whole / 60, whole % 60)
                          : g_strdup_printf("%ld min", whole / 60);
    return g_strdup_printf("%ld h %ld min", whole / 3600, whole % 3600 / 60);
}
