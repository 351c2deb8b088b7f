#include "base/units.h"

#include <math.h>
#include <string.h>

#include "base/words.h"

typedef enum { LADDER_NONE, LADDER_TIME, LADDER_BINARY, LADDER_DECIMAL } Ladder;

typedef struct {
    const char *name;
    const char *measures;
    double scale;        // a whole multiple of the smallest, so that most factors are exact
    Ladder ladder;       // those of one ladder stand in rising order
    const char *symbols; // the spellings that a report rescales
    const char *words;   // the spellings that are understood in any letter case
    const char *letter;  // understood only where it is known what is measured
} Unit;

static const Unit units[] = {
    {"ps", "time", 1, LADDER_TIME, "ps", "ps", ""},
    {"ns", "time", 1e3, LADDER_TIME, "ns", "ns|nsec|nanosecond|nanoseconds|nanos", ""},
    {"us", "time", 1e6, LADDER_TIME, "µs|us|\u03bcs",
     "us|\u03bcs|usec|\u03bcsec|microsecond|microseconds|micros", ""},
    {"ms", "time", 1e9, LADDER_TIME, "ms", "ms|msec|msecs|millisecond|milliseconds|millis", ""},
    {"s", "time", 1e12, LADDER_TIME, "s|sec|second|seconds", "s|sec|secs|second|seconds", ""},
    {"min", "time", 60e12, LADDER_NONE, "", "min|mins|minute|minutes", "m"},
    {"h", "time", 3600e12, LADDER_NONE, "", "h|hr|hour|hours", ""},
    {"days", "time", 86400e12, LADDER_NONE, "", "", "d"},
    {"B", "size", 8, LADDER_BINARY, "B|byte|bytes", "b|byte|bytes", ""},
    {"kB", "size", 8e3, LADDER_DECIMAL, "kB", "kb", ""},
    {"MB", "size", 8e6, LADDER_DECIMAL, "MB", "mb", ""},
    {"GB", "size", 8e9, LADDER_DECIMAL, "GB", "gb", ""},
    {"TB", "size", 8e12, LADDER_DECIMAL, "TB", "tb", ""},
    {"KiB", "size", 0x8p10, LADDER_BINARY, "KiB", "kib", "k"},
    {"MiB", "size", 0x8p20, LADDER_BINARY, "MiB", "mib", "m"},
    {"GiB", "size", 0x8p30, LADDER_BINARY, "GiB", "gib", "g"},
    {"TiB", "size", 0x8p40, LADDER_BINARY, "TiB", "tib", "t"},
    {"kbit", "size", 1e3, LADDER_NONE, "", "kbit", ""},
    {"Mbit", "size", 1e6, LADDER_NONE, "", "mbit", ""},
    {"Gbit", "size", 1e9, LADDER_NONE, "", "gbit", ""},
    {"Hz", "frequency", 1, LADDER_NONE, "", "hz", ""},
    {"kHz", "frequency", 1e3, LADDER_NONE, "", "khz", ""},
    {"MHz", "frequency", 1e6, LADDER_NONE, "", "mhz", ""},
    {"GHz", "frequency", 1e9, LADDER_NONE, "", "ghz", ""},
    {"MOPS", "operations", 1, LADDER_NONE, "", "mops", ""},
    {"GOPS", "operations", 1e3, LADDER_NONE, "", "gops", ""},
    {"TOPS", "operations", 1e6, LADDER_NONE, "", "tops", ""},
    {"MFLOPS", "flops", 1, LADDER_NONE, "", "mflops", ""},
    {"GFLOPS", "flops", 1e3, LADDER_NONE, "", "gflops", ""},
    {"TFLOPS", "flops", 1e6, LADDER_NONE, "", "tflops", ""},
    {"fps", "frames", 1, LADDER_NONE, "", "fps", ""},
    {"tokens", "tokens", 1, LADDER_NONE, "", "t|tok|token|tokens", ""},
    {"°C", "temperature", 1, LADDER_NONE, "", "°c", "c"},
    {"%", "share", 1, LADDER_NONE, "", "pct|percent", ""},
};

static const Unit *find(const char *text)
{
    // Only its case tells a bit from a byte.
    text = strcmp(text, "Mb") == 0 ? "Mbit" : strcmp(text, "Gb") == 0 ? "Gbit" : text;
    for (guint i = 0; i < G_N_ELEMENTS(units); i++)
        if (strcmp(text, units[i].name) == 0)
            return &units[i];
    if (strpbrk(text, "-+_:,"))
        return NULL;
    g_autofree char *key = words_key(text);
    for (guint i = 0; i < G_N_ELEMENTS(units); i++)
        if (words_key_is(key, units[i].words))
            return &units[i];
    return NULL;
}

gboolean units_is_known(const char *unit)
{
    g_auto(GStrv) parts = g_strsplit(unit, "/", 2);
    if (!parts[0] || !parts[1])
        return parts[0] && find(parts[0]);
    // "b/a" is a ratio of two columns, not bytes per a.
    return (find(parts[1]) && g_str_equal(find(parts[1])->measures, "time")) ||
           (find(parts[0]) && strlen(parts[1]) > 1);
}

char *units_tidy(const char *unit)
{
    g_auto(GStrv) parts = g_strsplit(unit, "/", 2);
    for (char **part = parts; *part; part++) {
        const Unit *known = find(g_strstrip(*part));
        if (known) {
            g_free(*part);
            *part = g_strdup(known->name);
        }
    }
    return g_strjoinv("/", parts);
}

static double part_factor(const char *from, const char *to)
{
    const Unit *a = find(from), *b = find(to);
    if (a && b && strcmp(a->measures, b->measures) == 0)
        return a->scale / b->scale;
    return g_ascii_strcasecmp(from, to) == 0 ? 1 : NAN;
}

double units_factor(const char *from, const char *to)
{
    if (strcmp(from, to) == 0)
        return 1;
    g_auto(GStrv) a = g_strsplit(from, "/", 2);
    g_auto(GStrv) b = g_strsplit(to, "/", 2);
    if (g_strv_length(a) != g_strv_length(b))
        return NAN;
    return part_factor(a[0], b[0]) / (a[1] ? part_factor(a[1], b[1]) : 1);
}

double units_typed(const char *typed, const char *to)
{
    g_autofree char *lower = g_ascii_strdown(typed, -1);
    const Unit *wanted = find(to);
    for (const Unit *unit = units; unit < units + G_N_ELEMENTS(units); unit++)
        if (strcmp(unit->measures, wanted->measures) == 0 &&
            (words_key_is(lower, unit->words) || words_key_is(lower, unit->letter)))
            return unit->scale / wanted->scale;
    return NAN;
}

// The unit before any slash, if a report rescales it.
static const Unit *find_symbol(const char *text)
{
    g_autofree char *symbol = g_strndup(text, strcspn(text, "/"));
    for (guint i = 0; i < G_N_ELEMENTS(units); i++)
        if (words_key_is(symbol, units[i].symbols))
            return &units[i];
    return NULL;
}

// In seconds or bytes.
static double size_of(const Unit *unit)
{
    return unit->scale / (unit->ladder == LADDER_TIME ? 1e12 : 8);
}

const char *units_fitting(const char *unit, double amount, double threshold, double *factor)
{
    const Unit *given = find_symbol(unit), *best = NULL;
    for (guint i = 0; given && i < G_N_ELEMENTS(units); i++)
        if (units[i].ladder == given->ladder &&
            (!best || amount * size_of(given) >= size_of(&units[i]) * threshold))
            best = &units[i];
    if (!best)
        return NULL;
    *factor = size_of(given) / size_of(best);
    return strcmp(best->name, "us") == 0 ? "µs" : best->name;
}

gboolean units_is_time(const char *unit)
{
    const Unit *found = find_symbol(unit);
    return found && found->ladder == LADDER_TIME;
}

// The first pattern that gives a known unit wins. Group 1 is the stem; the others, joined by a
// slash, are the unit.
static const char *const heading_patterns[] = {
    "^(.*?)[ _]*[([]([^()[\\]]+)[)\\]]$",
    "^(?:(.*?)[ _]+)?([^ _]+)[ _]per[ _]([^ _]+)$",
    ("^(?:(.*?)[ _]+)?([kmg]i?b|bytes|" WORDS_WORK ")(?<!\\bop|_op)[ _](s|sec)$"),
    "^()(rows|lines|samples|iters|iterations|elements)[ _](s|sec)$",
    "^(?:(.*?)(?:,? in |,? +|_| / ))?(?!(?:b|h|t|min|ps|tokens?)$)([^ _]+)$",
};

char *units_from_heading(const char *heading, char **stem)
{
    static GRegex *patterns[G_N_ELEMENTS(heading_patterns)];
    for (guint i = 0; i < G_N_ELEMENTS(patterns); i++) {
        if (!patterns[i])
            patterns[i] = g_regex_new(heading_patterns[i], G_REGEX_CASELESS, 0, NULL);
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match(patterns[i], heading, 0, &match))
            continue;
        g_auto(GStrv) groups = g_match_info_fetch_all(match);
        g_autofree char *unit = g_strjoinv("/", groups + 2);
        if (units_is_known(unit)) {
            *stem = g_strdup(groups[1]);
            return units_tidy(unit);
        }
    }
    *stem = g_strdup(heading);
    return g_strdup("");
}
