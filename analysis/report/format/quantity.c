#include "report/format/quantity.h"

#include <math.h>
#include <string.h>

#include "base/units.h"

// Three digits show 999.5 as 1000, so that is where the next unit or one decimal fewer begins.
static const double ROUNDS_UP = 0.9995;
static const double SMALLEST_FIXED = 1e-4, LARGEST_FIXED = 1e10, WIDEST_RANGE = 100;

static int decimals_for(double magnitude)
{
    if (!(magnitude > 0) || !isfinite(magnitude))
        return 0;
    int decimals = 2 - (int)floor(log10(magnitude / ROUNDS_UP));
    return CLAMP(decimals, 0, 6);
}

Scale quantity_scale(const char *unit, const double *values, guint count)
{
    double least = 0, most = 0;
    gboolean whole = !units_is_time(unit) && strcmp(unit, "%") != 0; // they are counts
    for (guint i = 0; i < count; i++) {
        double size = fabs(values[i]);
        if (!isfinite(size) || size == 0)
            continue;
        least = least > 0 ? MIN(least, size) : size;
        most = MAX(most, size);
        // A geometric mean of equal counts is off by a rounding error.
        whole &= fabs(size - round(size)) < size * 1e-12;
    }
    Scale scale = {.factor = 1, .symbol = unit, .per = "", .unit = unit};
    scale.apart = most > least * WIDEST_RANGE;
    const char *shown = units_fitting(unit, least > 0 ? least : 1, ROUNDS_UP, &scale.factor);
    if (shown) {
        scale.symbol = shown;
        scale.per = unit + strcspn(unit, "/");
    }
    scale.decimals = whole && scale.factor == 1 ? 0 : decimals_for(least * scale.factor);
    return scale;
}

void quantity_tell_apart(Scale *scale, double one, double other)
{
    for (int more = 0; more <= 6; more++) {
        double shift = scale->factor * pow(10, scale->decimals + more);
        if (round(one * shift) != round(other * shift)) {
            scale->decimals += isfinite(one - other) ? more : 0;
            return;
        }
    }
}

static char *format_number(double value, int decimals, gboolean with_sign, const char *unit)
{
    char format[16], digits[G_ASCII_DTOSTR_BUF_SIZE];
    if (!isfinite(value))
        return g_strdup("");
    if (fabs(value) >= LARGEST_FIXED || decimals < 0)
        g_strlcpy(format, "%.3g", sizeof format);
    else
        g_snprintf(format, sizeof format, "%%.%df", decimals);
    g_ascii_formatd(digits, sizeof digits, format, fabs(value));
    gboolean zero = !digits[strspn(digits, "0.")];
    const char *sign = zero ? "" : value < 0 ? "-" : with_sign ? "+" : "";
    return g_strconcat(sign, digits, unit, NULL);
}

static char *format_scaled(double value, Scale scale, gboolean with_sign)
{
    if (scale.apart)
        scale = quantity_scale(scale.unit, &value, 1);
    value *= scale.factor;
    gboolean joined = !*scale.symbol || strcmp(scale.symbol, "%") == 0;
    gboolean tiny = value != 0 && fabs(value) < SMALLEST_FIXED && scale.decimals > 0;
    g_autofree char *unit = g_strconcat(joined ? "" : " ", scale.symbol, scale.per, NULL);
    return format_number(value, tiny ? -1 : scale.decimals, with_sign, unit);
}

char *quantity_format_scaled(double value, Scale scale)
{
    return format_scaled(value, scale, FALSE);
}

char *quantity_format_signed(double value, Scale scale)
{
    return format_scaled(value, scale, TRUE);
}

char *quantity_format(double value, const char *unit)
{
    return quantity_format_scaled(value, quantity_scale(unit, &value, 1));
}

static char *format_percent(double fraction, int decimals, gboolean with_sign)
{
    return format_number(fraction * 100, fabs(fraction) >= 1 ? 0 : decimals, with_sign, "%");
}

char *quantity_percent(double fraction, int decimals)
{
    return format_percent(fraction, decimals, FALSE);
}

char *quantity_change(double fraction, int decimals)
{
    return format_percent(fraction, decimals, TRUE);
}

char *quantity_setting(double fraction)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    return g_strconcat(g_ascii_formatd(digits, sizeof digits, "%.8g", fraction * 100), "%", NULL);
}

char *quantity_range(char *low, char *high)
{
    g_autofree char *from = low, *to = high;
    return *from && *to ? g_strconcat(from, " to ", to, NULL) : g_strdup("");
}

char *quantity_change_range(Interval change, int decimals)
{
    return quantity_range(quantity_change(change.low, decimals),
                          quantity_change(change.high, decimals));
}

char *quantity_scaled_range(Interval value, Scale scale)
{
    return quantity_range(quantity_format_scaled(value.low, scale),
                          quantity_format_scaled(value.high, scale));
}

char *quantity_interval_title(double confidence)
{
    g_autofree char *level = quantity_setting(confidence);
    return g_strconcat(level, " interval", NULL);
}

json_t *scale_to_json(const char *unit, double value)
{
    Scale scale = quantity_scale(unit, &value, 1);
    g_autofree char *shown = g_strconcat(scale.symbol, scale.per, NULL);
    return json_pack("{so sf}", "unit", json_from_text(shown), "factor", scale.factor);
}

gboolean quantity_is_rate(const char *unit)
{
    return g_str_has_suffix(unit, "/s") || g_str_has_suffix(unit, "/sec") ||
           g_str_has_suffix(unit, "OPS");
}

gboolean quantity_is_speed(const char *unit)
{
    return units_is_time(unit) || quantity_is_rate(unit);
}
