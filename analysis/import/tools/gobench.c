// The output of go test -bench, as golang.org/design/14313-benchmark-format defines it: results,
// "key: value" lines that describe the results after them, and "Unit" lines. Of the rest, only what
// tells of a failure is read. Each benchmark is a case, and each unit a metric.
#include <string.h>

#include "base/number.h"
#include "import/formats.h"

// Each result looks at every key, so a log that is full of colons must not add them without end.
enum { MOST_KEYS = 64 };

static const char *const side_keys[] = {"note",      "commit", "branch", "version", "goos",
                                        "toolchain", "goarch", "cpu",    NULL};

static const char *skip_word(const char *text)
{
    text += strcspn(text, " \t");
    return text + strspn(text, " \t");
}

static char **split_words(const char *text)
{
    GPtrArray *words = g_ptr_array_new();
    for (; *text; text = skip_word(text))
        g_ptr_array_add(words, g_strndup(text, strcspn(text, " \t")));
    g_ptr_array_add(words, NULL);
    return (char **)g_ptr_array_free(words, FALSE);
}

static gboolean is_name(const char *text)
{
    return g_str_has_prefix(text, "Benchmark") && !g_ascii_islower(text[strlen("Benchmark")]);
}

// A count of iterations, a value and a unit, and perhaps more.
static gboolean is_figures(const char *text)
{
    const char *value = skip_word(text), *unit = skip_word(value);
    double number = 0;
    return g_ascii_isdigit(*text) && strspn(text, "0123456789") == strcspn(text, " \t") &&
           (number_parse_prefix(value, &number) || g_str_has_prefix(value, "NaN")) && *unit &&
           !g_ascii_isdigit(*unit);
}

// A benchmark's name, followed by its figures or by the tab that goes before them.
static gboolean starts_result(const char *line)
{
    if (!is_name(line))
        return FALSE;
    const char *end = line + strcspn(line, " \t"), *rest = skip_word(line);
    // "Benchmark" alone also heads other tools' tables.
    return end - line == strlen("Benchmark")
               ? is_figures(rest)
               : memchr(end, '\t', rest - end) || (g_ascii_isdigit(*rest) && end[-1] != ':');
}

// The benchmark of a line with "--- FAIL: " or "--- SKIP: " in it, or NULL.
static char *ended_benchmark(const char *line, gboolean *failed)
{
    const char *failure = strstr(line, "--- FAIL: "), *mark = failure ?: strstr(line, "--- SKIP: ");
    const char *name = mark ? mark + strlen("--- FAIL: ") : "";
    *failed = failure != NULL;
    return is_name(name) ? g_strndup(name, strcspn(name, " \t")) : NULL;
}

// For a "key: value" line, replaces `*settings` by a copy that has it. The line is changed.
static void read_setting(json_t **settings, char *line)
{
    gsize length = strcspn(line, ": \tABCDEFGHIJKLMNOPQRSTUVWXYZ");
    if (!g_ascii_islower(*line) || line[length] != ':' || !strchr(" \t", line[length + 1]))
        return;
    line[length] = '\0';
    if (json_object_size(*settings) >= MOST_KEYS && !json_object_get(*settings, line) &&
        !g_strv_contains(side_keys, line))
        return;
    // Earlier results keep the settings that they had.
    json_t *copy = json_copy(*settings);
    json_object_set_new(copy, line, json_from_text(g_strstrip(line + length + 1)));
    json_decref(*settings);
    *settings = copy;
}

// A first pass over the file finds what only the whole of it can tell, and a second reads it.
typedef struct {
    Lines *lines;
    Samples *samples;
    Names *packages;
    Names *sides;   // the keys that tell the sides of a comparison apart
    Names *units;   // "unit property=value"
    Names *parents; // benchmarks with a part that failed or was skipped
    // Of the second pass.
    json_t *settings; // key: its value now
    char *pending;    // a benchmark whose name has come, and whose figures have not
    guint pending_line;
    gboolean explained; // a benchmark of this package has failed
    gboolean failing;   // the package has, and has not been named yet
} GoParser;

// Keeps the "-8" that all names so far end in.
static void share_procs(char **procs, const char *name)
{
    const char *dash = strrchr(name, '-');
    guint64 count = 0;
    const char *own = dash && number_parse_count(dash + 1, G_MAXUINT16, &count) ? dash : "";
    if (!*procs)
        *procs = g_strdup(own);
    else if (!g_str_equal(*procs, own))
        **procs = '\0';
}

typedef struct {
    json_t *firsts; // benchmark: the settings of its first result
    json_t *seen;   // a key that changed within a benchmark: its results by benchmark and value
    guint results;
} GoTally;

static void tally_result(GoTally *tally, json_t *settings, const char *printed)
{
    g_autofree char *name = g_strjoin(" ", json_get_text(settings, "pkg", ""), printed, NULL);
    if (!json_object_get(tally->firsts, name))
        json_object_set(tally->firsts, name, settings);
    const json_t *first = json_object_get(tally->firsts, name);
    const char *key = NULL;
    json_t *value = NULL;
    tally->results++;
    json_object_foreach (settings, key, value) {
        if (json_equal(value, json_object_get(first, key)) || strstr(key, "date") ||
            strstr(key, "time") || strstr(key, "stamp"))
            continue;

        if (!json_object_get(tally->seen, key))
            json_object_set_new(tally->seen, key, json_object());
        json_t *counts = json_object_get(tally->seen, key);
        g_autofree char *pair = g_strjoin(" ", name, json_string_value(value), NULL);
        json_object_set_new(counts, pair, json_real(json_get_number(counts, pair, 0) + 1));
    }
}

// A benchmark that prints "seed: 94" looks like a setting, but no setting has a new value for
// nearly every result.
static void find_sides(GoParser *parser, const GoTally *tally)
{
    g_autoptr(GPtrArray) printed = g_ptr_array_new();
    const char *key = NULL, *pair = NULL;
    json_t *counts = NULL, *count = NULL;
    gboolean any_known = FALSE;
    json_object_foreach (tally->seen, key, counts) {
        double results = 0, values = (double)json_object_size(counts);
        json_object_foreach (counts, pair, count)
            results += json_number_value(count);
        any_known |= g_strv_contains(side_keys, key);
        if (!g_strv_contains(side_keys, key) && results < 2 * values &&
            (values > 1 || tally->results > 2 * json_object_size(tally->firsts)))
            g_ptr_array_add(printed, (char *)key);
        else
            names_add(parser->sides, key);
    }
    parser->samples->arms_in_doubt = !any_known && names_count(parser->sides);
    g_autofree char *list = names_quote(printed);
    if (printed->len)
        study_note(parser->samples->study,
                   "What changes from one result to the next was taken as printed by the "
                   "benchmark, and not as a setting: %s.",
                   list);
}

static void add_units(Names *units, const char *line)
{
    g_auto(GStrv) words = split_words(line);
    for (guint i = 2; words[1] && words[i]; i++) {
        g_autofree char *entry = g_strjoin(" ", words[1], words[i], NULL);
        names_add(units, entry);
    }
}

static void survey(GoParser *parser)
{
    Samples *samples = parser->samples;
    g_autoptr(json_t) settings = json_object(), firsts = json_object(), seen = json_object();
    GoTally tally = {firsts, seen, 0};
    g_autofree char *failed_procs = NULL;
    for (char *line; (line = lines_next(parser->lines));) {
        const char *text = line + strspn(line, " \t");
        gboolean failed = FALSE;
        g_autofree char *ended = ended_benchmark(text, &failed);
        g_autofree char *name = starts_result(text) ? g_strndup(text, strcspn(text, " \t")) : NULL;
        if (name || ended)
            names_add(parser->packages, json_get_text(settings, "pkg", ""));
        if (name) {
            // A line that was cut short may have lost its end.
            if (*skip_word(text))
                share_procs(&samples->suffix, name);
            tally_result(&tally, settings, name);
        } else if (g_str_has_prefix(line, "Unit ")) {
            add_units(parser->units, line);
        } else if (!ended) {
            read_setting(&settings, line);
        }
        if (ended)
            share_procs(&failed_procs, ended);
        for (char *slash; ended && (slash = strrchr(ended, '/'));)
            *slash = '\0', names_add(parser->parents, ended);
    }
    samples->suffix = samples->suffix ?: g_strdup(failed_procs ?: "");
    samples->qualified = names_count(parser->packages) > 1;
    if (names_count(parser->packages) == 1 && *names_at(parser->packages, 0))
        samples->scope = g_strconcat(names_at(parser->packages, 0), ".", NULL);
    find_sides(parser, &tally);
}

static guint arm_of(const GoParser *parser)
{
    const Names *sides = parser->sides;
    g_autoptr(GString) name = g_string_new(NULL);
    gboolean noted = names_find(sides, "note") != NONE;
    for (guint i = 0; i < names_count(sides); i++) {
        const char *key = names_at(sides, i);
        if (!noted || strcmp(key, "note") == 0)
            g_string_append_printf(name, "%s%s", name->len ? " " : "",
                                   json_get_text(parser->settings, key, ""));
    }
    return samples_arm(parser->samples, name->len ? name->str : SAMPLES_DEFAULT, NULL);
}

static void add_trial(GoParser *parser, const char *name, const char *status)
{
    if (!names_count(parser->samples->metrics))
        samples_metric(parser->samples, "ns/op", "ns", ROLE_PRIMARY);
    Trial trial = {
        .start_s = NAN, .case_index = samples_case(parser->samples, name), .arm = arm_of(parser)};
    samples_add(parser->samples, trial, status);
}

// `printed` starts with "Benchmark". Go leaves GOMAXPROCS out of some messages.
static void add_benchmark(GoParser *parser, const char *printed, const char *status)
{
    const char *package = json_get_text(parser->settings, "pkg", "");
    const char *bare = printed + strlen("Benchmark"), *procs = parser->samples->suffix;
    gboolean qualify = parser->samples->qualified && *package;
    g_autofree char *name =
        g_strconcat(qualify ? package : "", qualify ? "." : "", *bare ? bare : printed,
                    g_str_has_suffix(printed, procs) ? "" : procs, NULL);
    json_object_set_new(parser->samples->selectors, name, json_from_text(printed));
    add_trial(parser, name, status);
}

static gboolean unit_has(const GoParser *parser, const char *unit, const char *property)
{
    g_autofree char *key = g_strjoin(" ", unit, property, NULL);
    return names_find(parser->units, key) != NONE;
}

static void set_value(GoParser *parser, const char *given, double value)
{
    // "B/op" is bytes, and every time per operation is ns/op, whichever unit a tool wrote it in.
    g_autofree char *amount =
        g_str_has_suffix(given, "/op") ? g_strndup(given, strlen(given) - 3) : g_strdup(given);
    double to_ns = strcmp(amount, given) == 0 ? NAN : units_factor(amount, "ns");
    int metric = isnan(to_ns)
                     ? samples_put(parser->samples, given, ROLE_PRIMARY, value,
                                   units_is_known(amount) ? amount : "")
                     : samples_put(parser->samples, "ns/op", ROLE_PRIMARY, value * to_ns, "ns");
    if (metric == NONE)
        return;
    if (unit_has(parser, given, "assume=exact"))
        design_metric(parser->samples->study->design, metric)->exact = TRUE;
    if (unit_has(parser, given, "better=higher"))
        samples_set_better(parser->samples, metric, BETTER_HIGHER);
    if (unit_has(parser, given, "better=lower"))
        samples_set_better(parser->samples, metric, BETTER_LOWER);
}

// The first of the words that does not belong in "value unit value unit", or NULL.
static const char *stray_word(char **pairs)
{
    static const char *const no_numbers[] = {"NaN", "+Inf", "-Inf", NULL};
    double value = 0;
    for (; pairs[0]; pairs += 2)
        if (!pairs[1] || g_ascii_isdigit(*pairs[1]) ||
            !(number_parse(pairs[0], &value) ||
              (g_strv_contains(no_numbers, pairs[0]) && !g_str_equal(pairs[1], "ns/op"))))
            return pairs[0];
    return NULL;
}

// `figures` starts with the count of iterations.
static void take_figures(GoParser *parser, const char *figures)
{
    g_autofree char *name = g_steal_pointer(&parser->pending);
    g_auto(GStrv) words = split_words(figures);
    const char *stray = stray_word(words + 1);
    g_autofree char *status =
        stray ? g_strdup_printf("unread: %s:%u: '%.40s' is not a value followed by its unit",
                                parser->lines->path, parser->lines->number, stray)
              : NULL;
    double value = 0;
    for (char **pair = words + 1; !stray && pair[0]; pair += 2)
        if (number_parse(pair[0], &value))
            set_value(parser, pair[1], value);
    if (names_count(parser->samples->metrics))
        samples_put_iterations(parser->samples, g_ascii_strtod(words[0], NULL));
    add_benchmark(parser, name, status);
}

static void give_up_pending(GoParser *parser)
{
    g_autofree char *name = g_steal_pointer(&parser->pending);
    if (!name)
        return;
    g_autofree char *status = g_strdup_printf("unread: %s:%u has its name and no result",
                                              parser->lines->path, parser->pending_line);
    add_benchmark(parser, name, status);
}

static void take_outcome(GoParser *parser, const char *name, gboolean failed)
{
    if (parser->pending && g_str_has_prefix(parser->pending, name))
        g_clear_pointer(&parser->pending, g_free);
    parser->explained |= failed;
    // A benchmark fails with any of its parts, which have lines of their own.
    if (names_find(parser->parents, name) == NONE)
        add_benchmark(parser, name, failed ? "error: it failed" : "skipped: by b.Skip");
}

// A failed test or build, or a panic, keeps benchmarks from running that nothing then names.
static void end_package(GoParser *parser, const char *package)
{
    if (parser->failing && !parser->explained)
        add_trial(parser, package, "error: go test failed, so benchmarks may not have run");
    parser->failing = parser->explained = FALSE;
}

static void take_other(GoParser *parser, char *line)
{
    if (g_str_has_prefix(line, "FAIL") && g_ascii_isspace(line[4]) && *skip_word(line)) {
        g_auto(GStrv) words = split_words(line);
        give_up_pending(parser);
        parser->failing = TRUE;
        end_package(parser, words[1]);
    } else if (g_str_has_prefix(line, "--- FAIL") || g_str_has_prefix(line, "panic: ")) {
        parser->failing = TRUE;
    } else if (!parser->pending || g_str_has_prefix(line, "pkg:")) {
        if (g_str_has_prefix(line, "pkg:"))
            give_up_pending(parser);
        read_setting(&parser->settings, line);
    }
}

// What a benchmark prints comes between its name and its figures.
static void take_line(GoParser *parser, char *line)
{
    const char *text = line + strspn(line, " \t");
    gboolean failed = FALSE;
    g_autofree char *ended = ended_benchmark(text, &failed);
    if (starts_result(text)) {
        give_up_pending(parser);
        parser->pending = g_strndup(text, strcspn(text, " \t"));
        parser->pending_line = parser->lines->number;
        text = skip_word(text);
        parser->failing |= g_str_has_prefix(text, "panic: ");
    }
    if (ended)
        take_outcome(parser, ended, failed);
    else if (parser->pending && is_figures(text))
        take_figures(parser, text);
    else
        take_other(parser, line);
}

gboolean gobench_is_result(const char *line)
{
    gboolean failed = FALSE;
    g_autofree char *ended = ended_benchmark(line, &failed);
    return ended || (starts_result(line) && is_figures(skip_word(line))) ||
           (starts_result(line) && strchr(line, '\t') && strchr(line, '-')) ||
           g_str_has_prefix(line, "goarch: ");
}

gboolean gobench_read(Lines *lines, Samples *samples, G_GNUC_UNUSED GError **error)
{
    g_autoptr(Names) packages = names_new(), sides = names_new(), units = names_new(),
                     parents = names_new();
    GoParser parser = {lines, samples, packages, sides, units, parents, .settings = json_object()};
    survey(&parser);
    samples->tool = TOOL_GO;
    lines_seek(lines, 0);
    for (char *line; (line = lines_next(lines));)
        take_line(&parser, line);
    give_up_pending(&parser);
    end_package(&parser, json_get_text(parser.settings, "pkg", "go test"));
    json_decref(parser.settings);
    if (samples->study->trials->len > names_count(samples->cases) * names_count(samples->arms))
        samples_note_repeats(samples, "go test -count");
    return TRUE;
}
