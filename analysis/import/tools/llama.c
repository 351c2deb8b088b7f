// llama-bench -o json and -o jsonl. Each test (pp512, tg128 @ d4096) is a case, and each setting
// that takes several values for one test is a factor.

#include <string.h>

#include "base/number.h"
#include "import/formats.h"

// What names the test, what it measured, and what only follows from another setting.
static const char *const not_settings[] = {
    "n_prompt",   "n_gen",      "n_depth",        "test_time",    "avg_ns",
    "stddev_ns",  "avg_ts",     "stddev_ts",      "samples_ns",   "samples_ts",
    "model_type", "model_size", "model_n_params", "build_number", NULL};

// As llama-bench's own table has it.
static char *test_name(const json_t *test)
{
    double prompt = json_get_number(test, "n_prompt", 0), gen = json_get_number(test, "n_gen", 0);
    double depth = json_get_number(test, "n_depth", 0);
    GString *name = g_string_new(NULL);
    if (prompt > 0)
        g_string_append_printf(name, "pp%.0f", prompt);
    if (gen > 0 || prompt <= 0)
        g_string_append_printf(name, "%stg%.0f", prompt > 0 ? "+" : "", gen);
    if (depth > 0)
        g_string_append_printf(name, " @ d%.0f", depth);
    return g_string_free(name, FALSE);
}

static char *level_of(const json_t *test, const char *key)
{
    const json_t *value = json_object_get(test, key);
    GString *level = g_string_new(key);
    g_string_append_c(level, '=');
    if (json_is_number(value))
        number_append(level, json_number_value(value));
    else
        g_string_append(level, json_is_boolean(value) ? (json_is_true(value) ? "1" : "0")
                                                      : json_get_text(test, key, ""));
    return g_string_free(level, FALSE);
}

static void find_factors(const json_t *tests, Names *factors)
{
    g_autoptr(json_t) firsts = json_object();
    for (gsize i = 0; i < json_array_size(tests); i++) {
        json_t *test = json_array_get(tests, i), *value = NULL;
        g_autofree char *name = test_name(test);
        const json_t *first = json_object_get(firsts, name);
        const char *key = NULL;
        if (!first) {
            json_object_set(firsts, name, test);
            continue;
        }
        // A setting that only a later build knows is no choice of the user's.
        json_object_foreach (test, key, value)
            if (!g_strv_contains(not_settings, key) && json_object_get(first, key) &&
                !json_equal(value, json_object_get(first, key)))
                names_add(factors, key);
    }
}

static guint arm_of(const json_t *test, const Names *factors, Samples *samples)
{
    if (!names_count(factors))
        return samples_arm(samples, SAMPLES_DEFAULT, NULL);
    g_auto(GStrv) levels = g_new0(char *, names_count(factors) + 1);
    for (guint f = 0; f < names_count(factors); f++)
        levels[f] = level_of(test, names_at(factors, f));
    g_autofree char *name = g_strjoinv("+", levels);
    return samples_arm(samples, name, (const char *const *)levels);
}

static gboolean read_test(const json_t *test, const Names *factors, Samples *samples,
                          GError **error)
{
    g_autofree char *name = test_name(test);
    const json_t *rates = json_object_get(test, "samples_ts");
    const json_t *values = rates ? rates : json_object_get(test, "samples_ns");
    double tokens = json_get_number(test, "n_prompt", 0) + json_get_number(test, "n_gen", 0);
    if (!json_array_size(values))
        return error_input(error,
                           "%s has a mean but no samples; export them with "
                           "llama-bench -o json",
                           name);
    Trial trial = {.start_s = NAN,
                   .case_index = samples_case(samples, name),
                   .arm = arm_of(test, factors, samples)};
    for (gsize i = 0; i < json_array_size(values); i++) {
        double value = json_number_value(json_array_get(values, i));
        double rate = rates ? value : tokens * 1e9 / value;
        if (!(rate > 0 && isfinite(rate)))
            return error_input(error, "sample %zu of %s is not a positive number", i + 1, name);
        samples_set(samples, 0, rate);
        samples_add(samples, trial, NULL);
    }
    if (json_array_size(values) > 1)
        samples_note_repeats(samples, "llama-bench");
    return TRUE;
}

static gboolean read_tests(json_t *tests, const Names *factors, Samples *samples, GError **error)
{
    samples->tool = TOOL_LLAMA;
    samples->document = json_incref(tests);
    for (guint f = 0; f < names_count(factors); f++)
        samples_add_factor(samples, names_at(factors, f));
    samples_metric(samples, "tokens_per_s", "tokens/s", ROLE_PRIMARY);
    for (gsize i = 0; i < json_array_size(tests); i++)
        if (!read_test(json_array_get(tests, i), factors, samples, error))
            return FALSE;
    if (samples->study->trials->len == names_count(samples->cases) * names_count(samples->arms))
        study_note(samples->study, "Each test ran once; for a verdict, run llama-bench with -r 5.");
    return TRUE;
}

gboolean llama_read(const json_t *tests, Samples *samples, GError **error)
{
    g_autoptr(Names) factors = names_new();
    find_factors(tests, factors);
    return read_tests((json_t *)tests, factors, samples, error);
}

static json_t *tests_of(const GPtrArray *files, guint file)
{
    return ((Samples *)files->pdata[file])->document;
}

// A model is the same wherever it is kept, so only as much of its path stays as tells it from the
// file's other models.
static void shorten_models(json_t *tests)
{
    g_autoptr(Names) paths = names_new();
    json_t *test = NULL;
    gsize i = 0;
    json_array_foreach (tests, i, test)
        names_add(paths, json_get_text(test, "model_filename", ""));
    g_ptr_array_add(paths->list, NULL);
    json_array_foreach (tests, i, test) {
        const char *path = json_get_text(test, "model_filename", NULL);
        g_autofree char *label = path ? names_path_label((char **)paths->list->pdata, path) : NULL;
        if (label)
            json_object_set_new(test, "model_filename", json_string(label));
    }
}

// What differs between the files and within none may be the change that is asked about, or a slip.
static void note_differences(const GPtrArray *files, const Names *factors)
{
    json_t *first = json_array_get(tests_of(files, 0), 0), *value = NULL;
    g_autoptr(GPtrArray) differences = g_ptr_array_new_with_free_func(g_free);
    for (guint file = 1; file < files->len; file++) {
        const json_t *other = json_array_get(tests_of(files, file), 0);
        const char *key = NULL;
        json_object_foreach (first, key, value) {
            if (g_strv_contains(not_settings, key) || g_str_equal(key, "build_commit") ||
                names_find(factors, key) != NONE || !json_object_get(other, key) ||
                json_equal(value, json_object_get(other, key)))
                continue;
            g_autofree char *before = level_of(first, key), *after = level_of(other, key);
            g_ptr_array_add(differences,
                            g_strconcat(before, " against ", after + strlen(key) + 1, NULL));
        }
    }
    g_autofree char *list = names_join(differences, "");
    if (differences->len)
        study_note(((Samples *)files->pdata[0])->study, "The files differ in their settings: %s.",
                   list);
}

gboolean llama_align(GPtrArray *files, GError **error)
{
    g_autoptr(Names) factors = names_new();
    const char *model = json_get_text(json_array_get(tests_of(files, 0), 0), "model_type", "");
    gboolean models_differ = FALSE;
    for (guint file = 0; file < files->len; file++) {
        if (!tests_of(files, file))
            return TRUE;
        models_differ |= !g_str_equal(
            model, json_get_text(json_array_get(tests_of(files, file), 0), "model_type", ""));
    }
    for (guint file = 0; file < files->len; file++) {
        shorten_models(tests_of(files, file));
        find_factors(tests_of(files, file), factors);
    }
    if (((Samples *)files->pdata[0])->options->by_identity &&
        names_find(factors, "model_filename") == NONE && models_differ)
        names_add(factors, "model_type");
    for (guint file = 0; file < files->len; file++) {
        g_autoptr(Samples) before = files->pdata[file];
        Samples *after = files->pdata[file] = samples_new(before->study->source, before->options);
        for (guint i = 0; i < before->study->notes->len; i++)
            study_note(after->study, "%s", (char *)before->study->notes->pdata[i]);
        if (!read_tests(before->document, factors, after, error))
            return FALSE;
    }
    note_differences(files, factors);
    return TRUE;
}
