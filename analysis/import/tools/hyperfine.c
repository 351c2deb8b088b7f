// hyperfine --export-json. Each command is an arm, and each run a trial. Version 1 has parallel
// arrays, `times` among them; version 2 has `measurements`, one object per run.
#include <string.h>

#include "import/formats.h"

// Under the names of aba's own built-in metrics, so that both versions can be compared.
static const struct {
    const char *key, *name, *unit;
} known[] = {
    {"time_wall_clock", "wall_s", "s"},
    {"time_user", "user_s", "s"},
    {"time_system", "sys_s", "s"},
    {"time_cpu", "cpu_s", "s"},
    {"memory_peak_resident", "max_rss_kb", "KiB"},
};

// A value may stand in a command by chance too, so any choice among this many places is tried.
enum { MOST_PLACES = 8 };

static const char *name_of(const json_t *result)
{
    return json_get_text(result, "name", json_get_text(result, "command", ""));
}

// Version 2 has an object in place of the text.
static const char *value_of(const json_t *parameters, const char *key)
{
    return json_get_text(json_object_get(parameters, key), "value",
                         json_get_text(parameters, key, ""));
}

static char *case_of(json_t *parameters)
{
    GString *name = g_string_new(NULL);
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (parameters, key, value)
        g_string_append_printf(name, "%s%s=%s", name->len ? " " : "", key,
                               value_of(parameters, key));
    return g_string_free(name, FALSE);
}

// The command with {n} in each place of a value whose bit in `kept` is clear.
static char *template_of(const char *command, json_t *parameters, guint kept, guint *places)
{
    GString *text = g_string_new(NULL);
    for (*places = 0; *command;) {
        const char *key = NULL, *found = NULL;
        json_t *value = NULL;
        gsize length = 0;
        json_object_foreach (parameters, key, value) {
            const char *own = value_of(parameters, key);
            if (strlen(own) > length && g_str_has_prefix(command, own))
                found = key, length = strlen(own);
        }
        if (found && !(kept >> MIN(*places, MOST_PLACES) & 1))
            g_string_append_printf(text, "{%s}", found);
        else
            g_string_append_len(text, command, (gssize)(length = 1));
        *places += found != NULL;
        command += length;
    }
    return g_string_free(text, FALSE);
}

static json_t *find_filled(const char *template, const json_t *group)
{
    g_autoptr(GString) text = g_string_new(template);
    json_t *parameters = json_object_get(group, "parameters"), *value = NULL;
    const char *key = NULL;
    json_object_foreach (parameters, key, value) {
        g_autofree char *variable = g_strconcat("{", key, "}", NULL);
        g_string_replace(text, variable, value_of(parameters, key), 0);
    }
    return json_object_get(json_object_get(group, "commands"), text->str);
}

// Gives the template to its command in every group, if each has one that is still free.
static gboolean try_template(const char *template, json_t *groups)
{
    const char *name = NULL;
    json_t *group = NULL;
    json_object_foreach (groups, name, group)
        if (json_array_size(find_filled(template, group)) != 1)
            return FALSE;
    json_object_foreach (groups, name, group)
        json_array_append_new(find_filled(template, group), json_string(template));
    return TRUE;
}

static void find_template(const json_t *result, json_t *groups)
{
    for (guint kept = 0, places = 0; kept < 1U << MIN(places, MOST_PLACES); kept++) {
        g_autofree char *template =
            template_of(name_of(result), json_object_get(result, "parameters"), kept, &places);
        if (try_template(template, groups))
            return;
    }
}

// A scan (-P or -L) is exported with the values filled in, so the commands as they were typed are
// worked out again. Gives [case, arm] for each result, such as ["n=10", "sort {n}"]; or NULL unless
// two or more commands were run with each of two or more sets of values.
static json_t *find_scan(const json_t *results)
{
    g_autoptr(json_t) groups = json_object(); // by case: its parameters, and its commands' pairs
    g_autoptr(json_t) pairs = json_array();
    for (gsize i = 0; i < json_array_size(results); i++) {
        const json_t *result = json_array_get(results, i);
        json_t *parameters = json_object_get(result, "parameters");
        if (!json_object_size(parameters))
            return NULL;
        g_autofree char *name = case_of(parameters);
        if (!json_object_get(groups, name))
            json_object_set_new(groups, name,
                                json_pack("{sO s{}}", "parameters", parameters, "commands"));
        json_array_append_new(pairs, json_pack("[s]", name));
        json_object_set(json_object_get(json_object_get(groups, name), "commands"), name_of(result),
                        json_array_get(pairs, i));
    }
    if (json_object_size(groups) < 2 || json_object_size(groups) == json_array_size(pairs))
        return NULL;
    for (gsize i = 0; i < json_array_size(pairs); i++)
        if (json_array_size(json_array_get(pairs, i)) == 1)
            find_template(json_array_get(results, i), groups);
    for (gsize i = 0; i < json_array_size(pairs); i++)
        if (json_array_size(json_array_get(pairs, i)) == 1)
            return NULL;
    return g_steal_pointer(&pairs);
}

static gsize count_runs(const json_t *result)
{
    const json_t *runs = json_object_get(result, "measurements");
    return json_array_size(runs ? runs : json_object_get(result, "times"));
}

// One run of a command, in the form of version 2. They are converted one at a time to save memory.
static json_t *run_of(const json_t *result, gsize index)
{
    const json_t *runs = json_object_get(result, "measurements");
    if (runs)
        return json_incref(json_array_get(runs, index));
    json_t *memory = json_array_get(json_object_get(result, "memory_usage_byte"), index);
    return json_pack("{s{sO? ss} so* sO*}", "time_wall_clock", "value",
                     json_array_get(json_object_get(result, "times"), index), "unit", "second",
                     "memory_peak_resident",
                     memory ? json_pack("{sO ss}", "value", memory, "unit", "byte") : NULL,
                     "exit_code", json_array_get(json_object_get(result, "exit_codes"), index));
}

// -1 for a death by a signal, which hyperfine writes as null.
static double exit_code(const json_t *run)
{
    return json_object_get(run, "exit_code") ? json_get_number(run, "exit_code", -1) : 0;
}

typedef struct {
    gboolean all_exit_1;   // every run of several commands did, as grep and diff may on success
    gboolean memory_grows; // no run's peak is below the one before it
} Pattern;

static Pattern find_pattern(const json_t *results)
{
    Pattern pattern = {json_array_size(results) > 1, TRUE};
    double last = 0;
    for (gsize r = 0; r < json_array_size(results); r++) {
        const json_t *result = json_array_get(results, r);
        for (gsize i = 0; i < count_runs(result); i++) {
            g_autoptr(json_t) run = run_of(result, i);
            double peak =
                json_number_value(json_array_get(json_object_get(result, "memory_usage_byte"), i));
            pattern.all_exit_1 &= exit_code(run) == 1;
            pattern.memory_grows &= peak > 0 && peak >= last;
            last = peak;
        }
    }
    return pattern;
}

static void set_value(Samples *samples, const char *key, const json_t *measured, Role role)
{
    const char *name = key;
    g_autofree char *given = units_tidy(json_get_text(measured, "unit", ""));
    const char *unit = given;
    for (guint i = 0; i < G_N_ELEMENTS(known); i++)
        if (strcmp(key, known[i].key) == 0)
            name = known[i].name, unit = known[i].unit;
    if (json_is_object(measured))
        samples_put(samples, name, role,
                    json_get_number(measured, "value", NAN) * units_factor(given, unit), unit);
}

// `place` is its case and arm in a scan, or NULL.
static gboolean read_command(const json_t *result, const json_t *place, const char *primary,
                             Pattern pattern, const Names *repeated, Samples *samples,
                             GError **error)
{
    const char *name = name_of(result);
    const char *values = json_string_value(json_array_get(place, 0));
    Trial trial = {.start_s = NAN, .case_index = samples_case(samples, values ?: SAMPLES_DEFAULT)};
    // --command-name can give one name to every step of a scan, which its values must tell apart.
    json_t *parameters = json_object_get(result, "parameters"), *value = NULL;
    g_autoptr(GString) arm = g_string_new(*name ? name : "unnamed");
    const char *key = NULL;
    json_object_foreach (parameters, key, value)
        if (!strstr(name, value_of(parameters, key)) || names_find(repeated, name) != NONE)
            g_string_append_printf(arm, " %s=%s", key, value_of(parameters, key));
    trial.arm = place ? samples_arm(samples, json_string_value(json_array_get(place, 1)), NULL)
                      : samples_new_arm(samples, arm->str);
    if (!count_runs(result))
        return error_input(error,
                           "'%s' has a summary but no samples; export them with "
                           "hyperfine --export-json FILE",
                           name);
    for (gsize i = 0; i < count_runs(result); i++) {
        g_autoptr(json_t) run = run_of(result, i);
        if (pattern.memory_grows)
            json_object_del(run, "memory_peak_resident");
        if (isnan(json_get_number(json_object_get(run, primary), "value", NAN)))
            return error_input(error, "run %zu of '%s' has no number for its %s", i + 1, name,
                               primary);
        set_value(samples, primary, json_object_get(run, primary), ROLE_PRIMARY);
        json_object_foreach (run, key, value)
            set_value(samples, key, value, ROLE_INFO);
        double code = exit_code(run);
        g_autofree char *status = code == pattern.all_exit_1 ? NULL
                                  : code < 0                 ? g_strdup("signal")
                                                             : g_strdup_printf("exit %.0f", code);
        samples_add(samples, trial, status);
    }
    return TRUE;
}

gboolean hyperfine_read(const json_t *document, Samples *samples, GError **error)
{
    const json_t *results = json_object_get(document, "results");
    const char *primary = json_get_text(document, "primary_metric", "time_wall_clock");
    Pattern pattern = find_pattern(results);
    // Commands that all fail at once exit with 1 too, and a gate must not pass on those.
    pattern.all_exit_1 &= !samples->options->by_identity;
    if (pattern.all_exit_1)
        study_note(samples->study, "Every run exited with status 1, which was taken as success.");
    if (pattern.memory_grows && json_array_size(results) > 1)
        study_note(samples->study, "Memory is left out: this hyperfine gives the peak of all runs "
                                   "so far, and not each run's own.");
    g_autoptr(Names) seen = names_new(), repeated = names_new();
    for (gsize i = 0; i < json_array_size(results); i++) {
        const char *name = name_of(json_array_get(results, i));
        names_add(names_find(seen, name) == NONE ? seen : repeated, name);
    }
    samples_add_factor(samples, "command");
    g_autoptr(json_t) places = find_scan(results);
    for (gsize i = 0; i < json_array_size(results); i++)
        if (!read_command(json_array_get(results, i), json_array_get(places, i), primary, pattern,
                          repeated, samples, error))
            return FALSE;
    return TRUE;
}
