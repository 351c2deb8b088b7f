// The output of go test -bench, as golang.org/design/14313-benchmark-format defines it: results,
// "key: value" lines that describe the results after them, and "Unit" lines. Of the rest, only what
// tells of a failure is read. Each benchmark is a case, and each unit a metric.
#include <string.h>

#include "base/number.h"
#include "import/formats.h"
#include "import/tools/go_survey.h"

typedef struct {
    Lines *lines;
    Samples *samples;
    const GoSurvey *survey;
    json_t *settings; // key: its value now
    char *pending;    // a benchmark whose name has come, and whose figures have not
    guint pending_line;
    gboolean explained; // a benchmark of this package has failed
    gboolean failing;   // the package has, and has not been named yet
} GoParser;

static guint arm_of(const GoParser *parser)
{
    const Names *sides = parser->survey->sides;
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
    const char *bare = printed + strlen("Benchmark"), *procs = parser->survey->procs;
    gboolean qualify = names_count(parser->survey->packages) > 1 && *package;
    g_autofree char *name =
        g_strconcat(qualify ? package : "", qualify ? "." : "", *bare ? bare : printed,
                    g_str_has_suffix(printed, procs) ? "" : procs, NULL);
    json_object_set_new(parser->samples->selectors, name, json_from_text(printed));
    add_trial(parser, name, status);
}

static gboolean unit_has(const GoParser *parser, const char *unit, const char *property)
{
    g_autofree char *key = g_strjoin(" ", unit, property, NULL);
    return names_find(parser->survey->units, key) != NONE;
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
    g_auto(GStrv) words = go_split_words(figures);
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
    if (names_find(parser->survey->parents, name) == NONE)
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
    if (g_str_has_prefix(line, "FAIL") && g_ascii_isspace(line[4]) && *go_skip_word(line)) {
        g_auto(GStrv) words = go_split_words(line);
        give_up_pending(parser);
        parser->failing = TRUE;
        end_package(parser, words[1]);
    } else if (g_str_has_prefix(line, "--- FAIL") || g_str_has_prefix(line, "panic: ")) {
        parser->failing = TRUE;
    } else if (!parser->pending || g_str_has_prefix(line, "pkg:")) {
        if (g_str_has_prefix(line, "pkg:"))
            give_up_pending(parser);
        go_read_setting(&parser->settings, line);
    }
}

// What a benchmark prints comes between its name and its figures.
static void take_line(GoParser *parser, char *line)
{
    const char *text = line + strspn(line, " \t");
    gboolean failed = FALSE;
    g_autofree char *ended = go_outcome(text, &failed);
    if (go_starts_result(text)) {
        give_up_pending(parser);
        parser->pending = g_strndup(text, strcspn(text, " \t"));
        parser->pending_line = parser->lines->number;
        text = go_skip_word(text);
        parser->failing |= g_str_has_prefix(text, "panic: ");
    }
    if (ended)
        take_outcome(parser, ended, failed);
    else if (parser->pending && go_is_figures(text))
        take_figures(parser, text);
    else
        take_other(parser, line);
}

gboolean gobench_is_result(const char *line)
{
    gboolean failed = FALSE;
    g_autofree char *ended = go_outcome(line, &failed);
    return ended || (go_starts_result(line) && go_is_figures(go_skip_word(line))) ||
           (go_starts_result(line) && strchr(line, '\t') && strchr(line, '-')) ||
           g_str_has_prefix(line, "goarch: ");
}

gboolean gobench_read(Lines *lines, Samples *samples, G_GNUC_UNUSED GError **error)
{
    g_auto(GoSurvey) survey = go_survey(lines);
    GoParser parser = {lines, samples, &survey, json_object(), NULL, 0, FALSE, FALSE};
    samples->tool = TOOL_GO;
    lines_seek(lines, 0);
    for (char *line; (line = lines_next(lines));)
        take_line(&parser, line);
    give_up_pending(&parser);
    end_package(&parser, json_get_text(parser.settings, "pkg", "go test"));
    json_decref(parser.settings);

    if (names_count(survey.packages) == 1 && *names_at(survey.packages, 0))
        samples->scope = g_strconcat(names_at(survey.packages, 0), ".", NULL);
    samples->suffix = g_strdup(survey.procs);
    samples->qualified = names_count(survey.packages) > 1;
    samples->arms_in_doubt = survey.sides_in_doubt;
    g_autofree char *printed = names_quote(survey.printed->list);
    if (names_count(survey.printed))
        study_note(samples->study,
                   "What changes from one result to the next was taken as printed by the "
                   "benchmark, and not as a setting: %s.",
                   printed);
    if (samples->study->trials->len > names_count(samples->cases) * names_count(samples->arms))
        samples_note_repeats(samples, "go test -count");
    return TRUE;
}
