// Metrics out of what a trial printed. The bytes may be anything, NULs included.
#include <math.h>
#include <string.h>

#include "base/number.h"
#include "base/strv.h"
#include "base/text.h"
#include "base/units.h"
#include "model/better.h"
#include "spec/detail.h"

// One value as a trial printed it.
typedef struct {
    char *text;          // what the token, the pattern or the pointer gave; NULL for nothing
    char *after;         // what follows that in the output, where a unit may stand; or NULL
    const char *pattern; // the regular expression that found it, or NULL
    char *cut_from;      // the longer number of which the pattern took only a part; or NULL
} Printed;

enum { LONGEST_QUOTED = 40 };

static void printed_clear(Printed *printed)
{
    g_free(printed->text);
    g_free(printed->after);
    g_free(printed->cut_from);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Printed, printed_clear)

// The word at `*at`, with "ms per token" as "ms/token"; `*at` moves past it. NULL when there is
// none, or when it names the next value, as in "min=3" and "min: 3".
static char *take_word(const char **at)
{
    static GRegex *word;
    if (!word)
        word = g_regex_new(
            "^(?:[ \t]|\xC2\xA0|\xE2\x80\xAF)*+([%A-Za-z\x80-\xFF][/_A-Za-z\x80-\xFF]*+)"
            "(?: per ([A-Za-z]++))?(?![=:]|\\d+[=:])",
            G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(word, *at, 0, &match))
        return NULL;
    g_auto(GStrv) groups = g_match_info_fetch_all(match);
    if (!g_utf8_validate(groups[0], -1, NULL))
        return NULL;
    *at += strlen(groups[0]);
    // The m of 1m30s.
    return g_str_equal(groups[1], "m") && g_ascii_isdigit(**at) ? g_strdup("min")
                                                                : g_strjoinv("/", groups + 1);
}

static const char *without_prefix(const char *unit)
{
    return g_str_has_prefix(unit, "µ") ? unit + strlen("µ")
                                       : unit + (*unit && unit[1] && strchr("numkKMGT", *unit));
}

// A word after a number may be prose. It counts as a unit when aba knows it, when it is a bare
// multiplier, and when it is the metric's own with another prefix, as Gbps is to Mbps.
static gboolean is_unit(const char *word, const char *unit)
{
    return units_is_known(word) || g_str_equal(without_prefix(word), unit) ||
           g_str_equal(word, without_prefix(unit)) ||
           g_str_equal(without_prefix(word), without_prefix(unit)) ||
           g_regex_match_simple("^([kKMG]|[kKMGT]?(bps|ops)|[mµuk]?[WJ])$", word, 0, 0);
}

// What follows the slash in "ns/op" only says what was timed, and either side may leave it out.
static char *without_subject(const char *unit)
{
    const char *slash = strchr(unit, '/');
    return slash && isnan(units_factor(slash + 1, "s")) ? g_strndup(unit, slash - unit)
                                                        : g_strdup(unit);
}

static double factor_between(const char *from, const char *unit)
{
    g_auto(GStrv) parts = g_strsplit(unit, " per ", 2);
    g_autofree char *to = g_strjoinv("/", parts);
    if (!strchr(from, '/') == !strchr(to, '/'))
        return units_factor(from, to);
    g_autofree char *bare_from = without_subject(from), *bare_to = without_subject(to);
    return units_factor(bare_from, bare_to);
}

// A duration may go on in ever smaller units: "1m2.5s", "1 min 30 s". Returns those parts in
// `unit`, and moves `*at` past them.
static double take_smaller_parts(const char **at, const char *unit)
{
    const char *next = *at + (**at == ' ');
    double amount = 0;
    if (!(units_factor(unit, "s") > 1) || !g_ascii_isdigit(*next) ||
        !(next = number_parse_prefix(next, &amount)))
        return 0;
    g_autofree char *smaller = take_word(&next);
    if (!smaller || !(units_factor(smaller, unit) < 1))
        return 0;
    *at = next;
    return (amount + take_smaller_parts(at, smaller)) * units_factor(smaller, unit);
}

// So that 1.1 s is 1100 ms, and not 1100.0000000000002.
static double without_rounding_error(double value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    return g_ascii_strtod(g_ascii_formatd(text, sizeof text, "%.15g", value), NULL);
}

// A name such as latency_ms says better than the first value which unit is meant.
static void adopt_unit(Metric *metric, const char *unit)
{
    g_autofree char *stem = NULL;
    g_autofree char *named = units_from_heading(metric->name, &stem);
    g_free(metric->unit);
    metric->unit = units_tidy(*named && !isnan(units_factor(unit, named)) ? named : unit);
    if (metric->better_guessed)
        better_infer(metric);
}

static char *complain(const Metric *metric, const char *text, const char *fault)
{
    gsize length = strlen(text);
    g_autofree char *shown = text_printable(text, (gssize)MIN(length, LONGEST_QUOTED), FALSE);
    return g_strdup_printf("bad metric %s: '%s%s' %s", metric->name, shown,
                           length > LONGEST_QUOTED ? "..." : "", fault);
}

// `rest` is the part of the text that follows its number.
static char *apply_unit(const Printed *printed, const char *rest, Metric *metric, double *value)
{
    if (*metric->unit && g_str_equal(rest + strspn(rest, " "), metric->unit))
        return NULL;
    g_autofree char *tail = g_strconcat(rest, printed->after, NULL);
    const char *at = tail;
    // As in "1.2 (s)" and "1.2 [s]".
    if (!*rest && g_regex_match_simple("^ ?[([][^ ]+[])]", at, G_REGEX_RAW, 0))
        at = strpbrk(at, "([") + 1;
    g_autofree char *word = take_word(&at);
    if (!word || !is_unit(word, metric->unit))
        return *rest ? complain(metric, printed->text, "is not a number") : NULL;
    double amount = *value + copysign(take_smaller_parts(&at, word), *value);
    if (at < tail + strlen(rest))
        return complain(metric, printed->text, "is not a number");
    if (!*metric->unit)
        adopt_unit(metric, units_factor(word, "s") > 1 && amount != *value ? "s" : word);

    double factor = factor_between(word, metric->unit);
    // A pattern that spells out the word leaves it no room to vary, and the unit is only a label.
    if (isnan(factor) && !*rest && printed->pattern && strstr(printed->pattern, word) &&
        !strchr(printed->pattern, '|') && !units_is_known(metric->unit))
        return NULL;
    *value = factor == 1 ? amount : without_rounding_error(amount * factor);
    if (isfinite(*value))
        return NULL;
    g_autofree char *whole = g_strdup_printf("%.*s%.*s", (int)(rest - printed->text), printed->text,
                                             (int)(at - tail), tail);
    g_autofree char *fault = g_strdup_printf("does not convert to %s", metric->unit);
    return complain(metric, whole, fault);
}

// Returns NULL, or a status for trials.csv, and then `*value` is NaN. A metric without a unit takes
// the first one that is printed with it, so that later values are converted to that.
static char *printed_read(const Printed *printed, Metric *metric, double *value)
{
    const char *rest = printed->text ? number_parse_prefix(printed->text, value) : NULL;
    char *status = NULL;
    if (!printed->text)
        status = g_strdup_printf("missing metric %s", metric->name);
    else if (!rest)
        status = complain(metric, printed->text, "is not a number");
    else if (printed->cut_from)
        status = complain(metric, printed->cut_from, "is matched only in part by the pattern");
    else
        status = apply_unit(printed, rest, metric, value);
    if (status)
        *value = NAN;
    return status;
}

enum { LONGEST_VALUE = 1024, LONGEST_CONTEXT = 64 };

static gboolean is_blank(char c)
{
    return (guchar)c <= ' ';
}

// A comma before a digit stays in, so that 1,234 is refused and not read as 1.
static gboolean ends_value(const char *at, const char *end)
{
    if (*at == ',')
        return at + 1 == end || !g_ascii_isdigit(at[1]);
    return is_blank(*at) || strchr(";)]}|\"'", *at);
}

static char *text_after(const char *at, const char *end)
{
    return g_strndup(at, MIN(end - at, LONGEST_CONTEXT));
}

static Printed token_value(const char *start, const char *end)
{
    end = end - start > LONGEST_VALUE ? start + LONGEST_VALUE : end;
    if (start < end && (*start == '"' || *start == '\'')) {
        const char *close = memchr(start + 1, *start, end - start - 1);
        if (close)
            return (Printed){.text = g_strndup(start + 1, close - start - 1)};
    }
    const char *at = start;
    while (at < end && !ends_value(at, end))
        at++;
    return (Printed){g_strndup(start, at - start), .after = text_after(at, end)};
}

static Printed find_token(const char *out, gsize length, const char *name)
{
    gsize name_length = strlen(name);
    for (gsize left = length; left > name_length;) {
        const char *equals = memrchr(out + name_length, '=', left - name_length);
        if (!equals)
            break;
        const char *start = equals - name_length;
        if (memcmp(start, name, name_length) == 0 &&
            (start == out || is_blank(start[-1]) || strchr(",;([{|\"'", start[-1])))
            return token_value(equals + 1, out + length);
        left = equals - out;
    }
    return (Printed){0};
}

char *spec_read_token(const char *out, gsize length, const char *name)
{
    g_auto(Printed) printed = find_token(out, length, name);
    return g_steal_pointer(&printed.text);
}

typedef struct {
    int start, end;
} ByteRange;

// The number, as any locale or clock might write it, of which `group` is only a part; or NULL. A
// pattern that itself spells out a separator beside its group, as for a column of CSV, means it.
static char *find_cut(Captured stream, ByteRange group, ByteRange match)
{
    static GRegex *numbers;
    if (!numbers)
        numbers = g_regex_new(
            "(?<![A-Za-z0-9_])(?:(?<![-.])[-.]|-\\.)?\\d+"
            "(?:(?:[.,:'_]|\xC2\xA0|\xE2\x80[\x99\xAF])\\d+)*(?:[eE][-+]?\\d+)?|\\d+(?:\\.\\d+)?",
            G_REGEX_RAW, 0, NULL);
    const char *text = stream.text;
    int from = MAX(group.start - LONGEST_CONTEXT, 0);
    gsize to = MIN((gsize)group.end + LONGEST_CONTEXT, stream.length);
    g_autoptr(GMatchInfo) found = NULL;
    g_regex_match_full(numbers, text, (gssize)to, from, 0, &found, NULL);
    for (ByteRange number; g_match_info_matches(found); g_match_info_next(found, NULL)) {
        g_match_info_fetch_pos(found, 0, &number.start, &number.end);
        gboolean cut_start = number.start < group.start && number.end > group.start &&
                             (match.start == group.start || g_ascii_isdigit(text[group.start - 1]));
        gboolean cut_end = number.start < group.end && number.end > group.end &&
                           (match.end == group.end || g_ascii_isdigit(text[group.end]));
        if (cut_start || cut_end)
            return g_match_info_fetch(found, 0);
    }
    return NULL;
}

// The first group that took part in the last match, or all of it for a pattern without groups.
static Printed find_match(const GRegex *regex, Captured stream)
{
    g_autoptr(GMatchInfo) match = NULL;
    ByteRange last = {-1, -1}, whole = last;
    int groups = g_regex_get_capture_count(regex);
    g_regex_match_full(regex, stream.text, (gssize)MIN(stream.length, G_MAXINT), 0,
                       G_REGEX_MATCH_NOTEMPTY, &match, NULL);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        for (int group = groups > 0; group <= groups; group++) {
            int from = -1, to = -1;
            if (g_match_info_fetch_pos(match, group, &from, &to) && from >= 0 && to >= from) {
                last = (ByteRange){from, to};
                g_match_info_fetch_pos(match, 0, &whole.start, &whole.end);
                break;
            }
        }
    }
    if (last.start < 0)
        return (Printed){0};
    return (Printed){g_strndup(stream.text + last.start, MIN(last.end - last.start, LONGEST_VALUE)),
                     text_after(stream.text + last.end, stream.text + stream.length),
                     g_regex_get_pattern(regex), find_cut(stream, last, whole)};
}

// RFC 6901, section 4. The first step is the nothing before the first slash.
static const json_t *follow(const json_t *value, char **steps)
{
    for (steps += *steps != NULL; value && *steps; steps++) {
        guint64 index = 0;
        if (!json_is_array(value))
            value = json_object_get(value, *steps);
        else if (number_parse_count(*steps, G_MAXUINT, &index) && (**steps != '0' || !(*steps)[1]))
            value = json_array_get(value, index);
        else
            value = NULL;
    }
    return value;
}

static char *as_text(const json_t *value)
{
    if (json_is_string(value))
        return g_strdup(json_string_value(value));
    if (json_is_boolean(value))
        return g_strdup(json_is_true(value) ? "1" : "0");
    if (!json_is_number(value))
        return g_strdup(json_is_null(value) ? "null" : json_is_array(value) ? "[...]" : "{...}");
    GString *text = g_string_new(NULL);
    number_append(text, json_number_value(value));
    return g_string_free(text, FALSE);
}

static void collect(const json_t *document, const GArray *locators, GPtrArray *texts)
{
    for (guint m = 0; m < locators->len; m++) {
        char **steps = g_array_index(locators, Locator, m).pointer;
        const json_t *value = steps ? follow(document, steps) : NULL;
        if (value) {
            g_free(texts->pdata[m]);
            texts->pdata[m] = as_text(value);
        }
    }
}

static const char *skip_blanks(const char *at, const char *end)
{
    while (at < end && (*at == ' ' || *at == '\t' || *at == '\r'))
        at++;
    return at;
}

// The document at `at`, if it runs to the end of a line or to another object: "[3] done" is a log
// line. `*stop` is where reading ended, either way.
static json_t *load(const char *at, const char *end, const char **stop)
{
    json_error_t where = {0};
    g_autoptr(json_t) document = json_loadb(at, end - at,
                                            JSON_DISABLE_EOF_CHECK | JSON_DECODE_ANY |
                                                JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL,
                                            &where);
    *stop = skip_blanks(at + CLAMP(where.position, 1, end - at), end);
    gboolean whole = *stop == end || **stop == '\n' || (**stop == '{' && *at == '{');
    return whole ? g_steal_pointer(&document) : NULL;
}

// JSON is one document or one per line, with log lines around them. For each of `locators`, this
// gives the text at its pointer in the last document that has anything there; or NULL.
static GPtrArray *read_json(const GArray *locators, const char *out, gsize length)
{
    GPtrArray *texts = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_set_size(texts, (int)locators->len);
    const char *end = out + length;
    // The indented rest of a document that broke off must not pass for documents of its own.
    gboolean in_wreck = FALSE;
    for (const char *line = out; line < end;) {
        const char *at = skip_blanks(line, end), *stop = at;
        in_wreck &= at > line;
        g_autoptr(json_t) document = NULL;
        if (!in_wreck && at < end &&
            (*at == '{' || *at == '[' || *at == '-' || g_ascii_isdigit(*at)))
            document = load(at, end, &stop);
        if (document) {
            collect(document, locators, texts);
            line = stop;
            continue;
        }
        // Go on from the line where it broke, which may start the next document.
        const char *newline = stop > at ? memrchr(at, '\n', stop - at - 1) : NULL;
        in_wreck |= newline != NULL;
        newline = newline ? newline : memchr(at, '\n', end - at);
        line = newline ? newline + 1 : end;
    }
    return texts;
}

static gboolean is_printed(SourceKind source)
{
    return source == SOURCE_TOKEN || source == SOURCE_REGEX || source == SOURCE_JSON;
}

gboolean spec_reads_stdout(const Spec *spec)
{
    for (guint m = 0; m < spec->design->metrics->len; m++)
        if (is_printed(spec->sources[m]) &&
            !g_array_index(spec->detail->locators, Locator, m).on_stderr)
            return TRUE;
    return FALSE;
}

json_t *spec_describe_sources(const Spec *spec)
{
    json_t *sources = json_object();
    for (guint m = 0; m < spec->design->metrics->len; m++) {
        const char *name = design_metric(spec->design, m)->name;
        const Node *keys = node_get(spec_key(spec, "metrics"), name);
        for (char **key = STRV("token", "regex", "json", "from"); *key; key++) {
            g_autofree char *path = g_strconcat(name, ".", *key, NULL);
            if (node_get(keys, *key))
                json_object_set_new(sources, path, json_from_text(node_get_text(keys, *key)));
        }
    }
    return sources;
}

char *spec_read_metrics(const Spec *spec, GPtrArray *metrics, Captured out, Captured err,
                        double *values)
{
    g_autoptr(GPtrArray) out_json = NULL, err_json = NULL;
    char *status = NULL;
    for (guint m = 0; m < spec->design->metrics->len; m++) {
        if (!is_printed(spec->sources[m]))
            continue;
        const Locator *locator = &g_array_index(spec->detail->locators, Locator, m);
        Captured stream = locator->on_stderr ? err : out;
        stream.text = stream.text ? stream.text : "";
        GPtrArray **json = locator->on_stderr ? &err_json : &out_json;
        if (locator->pointer && !*json)
            *json = read_json(spec->detail->locators, stream.text, stream.length);
        g_auto(Printed) printed = locator->pointer ? (Printed){.text = g_strdup((*json)->pdata[m])}
                                  : locator->regex
                                      ? find_match(locator->regex, stream)
                                      : find_token(stream.text, stream.length, locator->token);
        if (printed.text)
            g_strstrip(printed.text);
        g_autofree char *problem = printed_read(&printed, metrics->pdata[m], &values[m]);
        if (!status && (printed.text || !locator->optional))
            status = g_steal_pointer(&problem);
    }
    return status;
}
