// Figures for people: a fitting unit, three significant digits, and a point under every locale.
// Every function gives an empty string for a figure that does not exist.
#pragma once

#include "verdict/results.h"

// How to show values that stand together, so that they share a unit and their points line up.
// It borrows the unit that it was made from.
typedef struct {
    double factor;      // from the metric's own unit
    const char *symbol; // "ms"
    const char *per;    // "/op", or ""
    int decimals;
    const char *unit; // the metric's own
    gboolean apart;   // the values are too unlike to share a unit, so each gets its own
} Scale;

Scale quantity_scale(const char *unit, const double *values, guint count);
// Adds decimals, up to six, until these two values read differently.
void quantity_tell_apart(Scale *scale, double one, double other);
char *quantity_format_scaled(double value, Scale scale);
char *quantity_format_signed(double value, Scale scale); // "+1.23 ms"

// 0.00123 "s" gives "1.23 ms"; 2048 "KiB" gives "2.00 MiB". A unit that is not known stays.
char *quantity_format(double value, const char *unit);

char *quantity_percent(double fraction, int decimals); // 0.074 gives "7.4%"
char *quantity_change(double fraction, int decimals);  // "+7.4%"
char *quantity_setting(double fraction);               // as it was typed: "3%", "99.9%"

// "+1.2% to +3.4%", from two of the texts above, which it takes.
char *quantity_range(char *low, char *high);
char *quantity_change_range(Interval change, int decimals);
char *quantity_scaled_range(Interval value, Scale scale);

char *quantity_interval_title(double confidence); // "95% interval"

// For a plot: the `unit` to show such a value in, and the `factor` to that.
json_t *scale_to_json(const char *unit, double value);

gboolean quantity_is_rate(const char *unit);  // "GB/s", "GOPS"
gboolean quantity_is_speed(const char *unit); // a time or a rate
