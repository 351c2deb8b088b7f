// The flags become the tree that a file would, and go through the same checks.
#include "spec/commands.h"

#include <string.h>

#include "base/strv.h"
#include "spec/detail.h"
#include "spec/parameters.h"

enum { LONGEST_NAME = 200 };

typedef struct {
    const CommandSet *set;
    char **commands;              // with --reference first
    GArray *parameters;           // Parameter
    gboolean varies_by_parameter; // their combinations are the arms; otherwise they are cases
    gboolean has_sh;              // the file says `shell: true`
    char **shell;                 // the words that start another shell, or NULL
} Draft;

static void draft_clear(Draft *draft)
{
    g_strfreev(draft->commands);
    g_strfreev(draft->shell);
    g_clear_pointer(&draft->parameters, g_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Draft, draft_clear)

static guint count(char **list)
{
    return list ? g_strv_length(list) : 0;
}

static gboolean draft_begin(Draft *draft, const char *name, char **commands, const CommandSet *set,
                            GError **error)
{
    const char *shell = set->shell ?: "none";
    *draft = (Draft){.set = set,
                     .commands = STRV_JOIN(STRV(set->reference), commands),
                     .parameters = parameters_read(set->lists, set->scans, set->step, error),
                     .has_sh = g_str_equal(shell, "default") || g_str_equal(shell, "sh")};
    draft->varies_by_parameter =
        count(draft->commands) == 1 && !set->revisions && !g_str_equal(name, "time");
    if (!draft->parameters)
        return FALSE;
    if (draft->has_sh || g_str_equal(shell, "none") ||
        g_shell_parse_argv(shell, NULL, &draft->shell, NULL))
        return TRUE;
    return error_input(error, "--shell='%s' is not a command; name a shell, as in --shell=bash",
                       shell);
}

static gboolean has_variable(const Draft *draft, const char *text)
{
    for (; text && *text; text++)
        if (parameters_find(draft->parameters, text) >= 0)
            return TRUE;
    return FALSE;
}

// The name that -n or --reference-name gives to an arm, or NULL.
static const char *given_name(const Draft *draft, guint arm)
{
    char **names = draft->set->names;
    if (draft->set->reference && arm-- == 0)
        return draft->set->reference_name;
    if (draft->varies_by_parameter && count(names) == 1 && has_variable(draft, names[0]))
        return names[0];
    return arm < count(names) ? names[arm] : NULL;
}

static gboolean check_flags(const Draft *draft, const Overrides *overrides, GError **error)
{
    const CommandSet *set = draft->set;
    guint arms = count(set->revisions ?: draft->commands);
    if (set->revisions && count(draft->commands) > 1)
        return error_input(
            error,
            "--git runs one command in each revision, and there are %u here; put it in quotes",
            count(draft->commands));
    if (draft->varies_by_parameter && !draft->parameters->len)
        return error_input(error, "aba compare needs two commands or more, or one with -L, -P or "
                                  "--git. To time just one, use aba time");
    if (set->reference_name && !set->reference)
        return error_input(error, "--reference-name goes with --reference");
    if (set->names && draft->varies_by_parameter && draft->parameters->len > 1)
        return error_input(error, "with several lists or scans, their values name the arms; "
                                  "leave out -n");
    guint nameable = draft->varies_by_parameter ? parameters_combinations(draft->parameters)
                                                : arms - (set->reference != NULL);
    if (count(set->names) > nameable)
        return error_input(error, "there are more names (-n) than commands to name");
    if (count(set->prepares) > 1 && count(set->prepares) != arms)
        return error_input(error, "give --prepare once, or once for each command");
    if (count(set->concludes) > 1 && count(set->concludes) != arms)
        return error_input(error, "give --conclude once, or once for each command");
    if (set->no_shell && (draft->has_sh || draft->shell))
        return error_input(error, "--shell and -N contradict each other");
    if (set->python_setup && !set->python)
        return error_input(error, "--python-setup goes with --python");
    if (set->runs.given && (overrides->min_trials.given || overrides->max_trials.given))
        return error_input(
            error, "--runs sets both --min-trials and --max-trials; give one or the others");
    // Run once for each value, the last setup could undo the others without a sign.
    if (has_variable(draft, set->setup) || has_variable(draft, set->cleanup))
        return error_input(
            error, "--setup and --cleanup run once for all values of -L and -P, "
                   "since their trials take turns; use --build, or use --prepare and --conclude, "
                   "which run with each trial");
    return TRUE;
}

static void put_template(const Draft *draft, Node *parent, const char *name, const char *text)
{
    g_autoptr(GString) out = g_string_new(NULL);
    while (*text) {
        int index = parameters_find(draft->parameters, text);
        gsize length = 1;
        if (index >= 0) {
            parameter_at(draft->parameters, index)->used = TRUE;
            length = strlen(parameter_at(draft->parameters, index)->name) + 2;
        } else if (*text == '{' || *text == '}') {
            g_string_append_c(out, *text);
        }
        g_string_append_len(out, text, (gssize)length);
        text += length;
    }
    node_put(parent, name, NODE_TEXT, out->str);
}

// The value of a list stays text, whatever braces it holds.
static void put_value(Node *parent, const char *name, const char *value)
{
    g_autofree char *escaped = spec_escape(value);
    node_put(parent, name, NODE_TEXT, escaped);
}

static void put_words(const Draft *draft, Node *map, const char *name, char **words)
{
    Node *list = node_put(map, name, NODE_LIST, NULL);
    for (; *words; words++)
        put_template(draft, list, NULL, *words);
}

// With no `shell`, the file's own rule says how the text is run.
static void put_command(const Draft *draft, Node *map, const char *name, char **shell,
                        const char *text)
{
    g_auto(GStrv) words = STRV_JOIN(shell, STRV("-c", text));
    if (shell)
        put_words(draft, map, name, words);
    else
        put_template(draft, map, name, text);
}

// What an arm runs. A snippet goes to calls/client/aba.py.
static void put_work(const Draft *draft, Node *map, const char *text)
{
    static const char runner[] = "import aba, sys; aba.run_snippet(*sys.argv[1:])";
    if (draft->set->python)
        put_words(draft, map, "command",
                  STRV("python3", "-c", runner, text, draft->set->python_setup));
    else
        put_command(draft, map, "command", draft->shell, text);
}

// Hooks are not timed, so they can always have a shell. One with a variable follows --shell, which
// is what keeps the variable's value one word.
static void put_hook(const Draft *draft, Node *map, const char *name, const char *text)
{
    gboolean follows_file = draft->has_sh || has_variable(draft, text);
    if (text)
        put_command(draft, map, name, draft->shell ?: follows_file ? NULL : STRV("/bin/sh"), text);
}

static Node *put_level(Node *factor, const char *name)
{
    g_autofree char *short_name =
        g_utf8_substring(name, 0, MIN(g_utf8_strlen(name, -1), LONGEST_NAME));
    g_autofree char *unique = g_strdup(short_name);
    for (guint n = 2; node_get(factor, unique); n++) {
        g_free(unique);
        unique = g_strdup_printf("%s (%u)", short_name, n);
    }
    return node_put(factor, unique, NODE_MAP, NULL);
}

static void put_levels(const Draft *draft, Node *factor, char **words)
{
    const CommandSet *set = draft->set;
    for (guint i = 0; i < count(words); i++) {
        Node *level = put_level(factor, given_name(draft, i) ?: words[i]);
        if (set->revisions)
            put_template(draft, level, "git", words[i]);
        else
            put_work(draft, level, words[i]);
        put_hook(draft, level, "prepare", count(set->prepares) > 1 ? set->prepares[i] : NULL);
        put_hook(draft, level, "conclude", count(set->concludes) > 1 ? set->concludes[i] : NULL);
    }
}

static void put_parameters_as_factors(const Draft *draft, Node *factors)
{
    for (guint p = 0; p < draft->parameters->len; p++) {
        const Parameter *parameter = parameter_at(draft->parameters, p);
        Node *factor = node_put(factors, parameter->name, NODE_MAP, NULL);
        for (guint i = 0; parameter->values[i]; i++) {
            const char *value = parameter->values[i], *given = given_name(draft, i);
            g_autofree char *name =
                given ? parameters_fill(draft->parameters, given, i) : g_strdup(value);
            Node *level = put_level(factor, *name ? name : "(empty)");
            put_value(node_put(level, "vars", NODE_MAP, NULL), parameter->name, value);
        }
    }
}

static void put_arms(const Draft *draft, Node *root)
{
    char **revisions = draft->set->revisions;
    const GArray *parameters = draft->parameters;
    if (revisions || draft->varies_by_parameter)
        put_work(draft, root, draft->commands[0]);
    Node *factors = node_put(root, "factors", NODE_MAP, NULL);
    if (draft->varies_by_parameter) {
        put_parameters_as_factors(draft, factors);
        return;
    }
    put_levels(draft, node_put(factors, revisions ? "revision" : "command", NODE_MAP, NULL),
               revisions ?: draft->commands);
    Node *cases = parameters->len ? node_put(root, "cases", NODE_LIST, NULL) : NULL;
    for (guint i = 0, total = parameters_combinations(parameters); cases && i < total; i++) {
        Node *one = node_put(cases, NULL, NODE_MAP, NULL);
        for (guint p = 0; p < parameters->len; p++)
            put_value(one, parameter_at(parameters, p)->name, parameters_value(parameters, p, i));
    }
}

static void put_rules(const Draft *draft, Node *root)
{
    const CommandSet *set = draft->set;
    put_hook(draft, root, "setup", set->setup);
    put_hook(draft, root, "cleanup", set->cleanup);
    put_hook(draft, root, "build", set->build);
    put_hook(draft, root, "prepare", count(set->prepares) == 1 ? set->prepares[0] : NULL);
    put_hook(draft, root, "conclude", count(set->concludes) == 1 ? set->concludes[0] : NULL);
    g_autofree char *runs = g_strdup_printf("%.0f", set->runs.value);
    if (draft->has_sh)
        node_put(root, "shell", NODE_TEXT, "true")->plain = TRUE;
    if (set->python)
        node_put(root, "loop", NODE_TEXT, "true")->plain = TRUE;
    if (set->runs.given)
        node_put(root, "trials", NODE_TEXT, runs);
    if (set->cpus)
        node_put(node_put(root, "system", NODE_MAP, NULL), "cpus", NODE_TEXT, set->cpus)->origin =
            "--cpus";
}

static json_t *to_json(const Node *node)
{
    if (node->kind == NODE_TEXT)
        return node->plain ? json_true() : json_string(node->text);
    json_t *json = node->kind == NODE_MAP ? json_object() : json_array();
    for (guint i = 0; i < node_count(node); i++)
        if (node->kind == NODE_MAP)
            json_object_set_new(json, node_name(node_at(node, i)), to_json(node_at(node, i)));
        else
            json_array_append_new(json, to_json(node_at(node, i)));
    return json;
}

// JSON is YAML, but for a few characters that YAML refuses, or takes for the end of a line.
static char *to_yaml(const Node *root)
{
    g_autoptr(json_t) file = to_json(root);
    g_autofree char *json = json_to_text(file, TRUE);
    GString *yaml = g_string_new(NULL);
    for (const char *at = json; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        if (c >= 0x7f && c <= 0xffff && (!g_unichar_isprint(c) || g_unichar_isspace(c)))
            g_string_append_printf(yaml, "\\u%04x", c);
        else
            g_string_append_unichar(yaml, c);
    }
    return g_string_free(yaml, FALSE);
}

Spec *spec_from_commands(const char *name, char **commands, const CommandSet *set,
                         const Overrides *overrides, GError **error)
{
    g_autoptr(Spec) spec = spec_new(name, NULL);
    g_auto(Draft) draft = {0};
    if (!draft_begin(&draft, name, commands, set, error) || !check_flags(&draft, overrides, error))
        return NULL;
    Node *root = node_from_flag(spec->detail->tree, NULL, NODE_MAP, NULL);
    put_arms(&draft, root);
    put_rules(&draft, root);
    for (guint i = 0; i < draft.parameters->len; i++) {
        const Parameter *parameter = parameter_at(draft.parameters, i);
        if (!parameter->used)
            spec_refuse(spec, "%s %s: no command has {%s} in it", parameter->flag, parameter->name,
                        parameter->name);
    }
    spec->text = to_yaml(root);
    return spec_read(spec, root, overrides, error) ? g_steal_pointer(&spec) : NULL;
}

json_t *commands_describe(const char *name, char **commands, const CommandSet *set,
                          guint case_index, guint arm)
{
    g_auto(Draft) draft = {0};
    if (!draft_begin(&draft, name, commands, set, NULL))
        return NULL;
    guint combination = draft.varies_by_parameter ? arm : case_index;
    const char *text = draft.commands[MIN(arm, count(draft.commands) - 1)];
    const char *given = given_name(&draft, arm);
    g_autofree char *command = parameters_fill(draft.parameters, given ?: text, combination);
    g_autoptr(GString) label = g_string_new(command);
    json_t *values = json_object();
    for (guint p = 0; p < draft.parameters->len; p++) {
        const char *variable = parameter_at(draft.parameters, p)->name;
        const char *value = parameters_value(draft.parameters, p, combination);
        g_autofree char *braced = g_strconcat("{", variable, "}", NULL);
        json_object_set_new(values, variable, json_from_text(value));
        if (!strstr(given ?: text, braced) && !(given && draft.varies_by_parameter))
            g_string_append_printf(label, " (%s = %s)", variable, value);
    }
    if (set->revisions)
        json_object_set_new(values, "revision", json_from_text(set->revisions[arm]));
    if (set->revisions && !given)
        g_string_append_printf(label, " (revision = %s)", set->revisions[arm]);
    return json_pack("{so so so}", "command", json_from_text(set->revisions ? label->str : command),
                     "label", json_from_text(label->str), "parameters", values);
}
