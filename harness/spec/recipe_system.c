// A recipe's CPUs, clocks and load.
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "machine/machine.h"
#include "spec/detail.h"
#include "spec/keys.h"

// Replaces `*cpus` when `node` gives any, with a list that has no spaces.
static gboolean read_cpus(const Scope *scope, const Node *node, char **cpus, GError **error)
{
    if (node_count(node) == 0)
        return TRUE;
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < node_count(node); i++) {
        g_autofree char *item = scope_read(scope, node_at(node, i), NULL, error);
        if (!item)
            return FALSE;
        g_string_append_printf(list, "%s%s", i ? "," : "", item);
    }
    g_string_replace(list, " ", "", 0);
    g_free(*cpus);
    *cpus = g_strdup(list->str);
    double unused = 0;
    return scalar_read(&scalar_cpus, node, "cpus", *cpus, &unused, error);
}

static gboolean add_pins(GArray *pins, const Scope *scope, const Node *system, const char *key,
                         GError **error)
{
    const Node *node = node_get(system, key);
    for (guint i = 0; i < node_count(node); i++) {
        const Node *value = node_at(node, i);
        double number = NAN;
        g_autofree char *text = scope_read(scope, value, &number, error);
        if (!text)
            return FALSE;
        Pin pin = {node->kind == NODE_MAP ? g_strdup(node_name(value)) : NULL, NULL, NAN};
        if (strcmp(key, "governor") == 0)
            pin.governor = g_steal_pointer(&text);
        else
            pin.frequency_hz = number;
        g_array_append_val(pins, pin);
    }
    return TRUE;
}

gboolean recipe_read_system(Recipe *recipe, const Scope *scope, const Node *system, GError **error)
{
    return read_cpus(scope, node_get(system, "cpus"), &recipe->cpus, error) &&
           add_pins(recipe->pins, scope, system, "governor", error) &&
           add_pins(recipe->pins, scope, system, "frequency", error);
}

static gboolean read_command(LoadSpec *load, const Scope *scope, const Node *node, GError **error)
{
    if (!command_build(scope, node, &load->argv, error))
        return FALSE;
    load->kind = load->argv ? LOAD_COMMAND : LOAD_NONE;
    return TRUE;
}

// A kind, or else a command. A word that is nearly a kind and is no program is a slip.
static gboolean read_word(LoadSpec *load, const Scope *scope, const Node *node, GError **error)
{
    g_autofree char *word = scope_read(scope, node, NULL, error);
    if (!word)
        return FALSE;
    load->kind = g_str_equal(word, "spin")     ? LOAD_SPIN
                 : g_str_equal(word, "memory") ? LOAD_MEMORY
                                               : LOAD_NONE;
    if (g_strv_contains(scalar_load_kind.choices, word))
        return TRUE;
    const char *nearest = strpbrk(word, " /") ? NULL : text_nearest(word, scalar_load_kind.choices);
    g_autofree char *program = nearest ? g_find_program_in_path(word) : NULL;
    if (nearest && !program && !strchr(node->text, '{'))
        return node_error(node, error, "'%s' is no kind of load and no program; did you mean '%s'?",
                          word, nearest);
    return read_command(load, scope, node, error);
}

static gboolean read_number(const Scope *scope, const Node *map, const char *key, double *value,
                            GError **error)
{
    const Node *node = node_get(map, key);
    g_autofree char *text = node ? scope_read(scope, node, value, error) : NULL;
    return !node || text;
}

// With a kind that varies, the keys are there for the kinds that they act on.
static gboolean check_keys_act(LoadKind kind, const Node *map, GError **error)
{
    const char *written = node_get_text(map, "kind");
    for (guint i = 0; i < node_count(map) && !(written && strchr(written, '{')); i++) {
        const char *key = node_name(node_at(map, i));
        if ((kind == LOAD_NONE && strcmp(key, "kind") != 0) ||
            (kind == LOAD_COMMAND && strcmp(key, "threads") == 0) ||
            (kind != LOAD_MEMORY && (strcmp(key, "buffer") == 0 || strcmp(key, "rate") == 0)))
            return node_error(node_at(map, i)->key, error,
                              "`%s` does not act on this kind of load; remove it", key);
    }
    return TRUE;
}

static gboolean read_map(LoadSpec *load, const Scope *scope, const Node *map, GError **error)
{
    const Node *kind = node_get(map, "kind"), *command = node_get(map, "command");
    if (!kind == !command)
        return node_error(map, error, "a load has either `kind` or `command`; give one of the two");
    double threads = 0, buffer = 0;
    gboolean ok =
        (kind ? read_word(load, scope, kind, error) : read_command(load, scope, command, error)) &&
        check_keys_act(load->kind, map, error) &&
        read_cpus(scope, node_get(map, "cpus"), &load->cpus, error) &&
        read_number(scope, map, "threads", &threads, error) &&
        read_number(scope, map, "buffer", &buffer, error) &&
        read_number(scope, map, "ramp", &load->ramp_s, error) &&
        read_number(scope, map, "min_rate", &load->min_rate, error) &&
        read_number(scope, map, "rate", &load->rate, error);
    load->paced = load->kind == LOAD_MEMORY && node_get(map, "rate");
    // A load that fell short of its rate would not be what its case says.
    if (load->paced && isnan(load->min_rate))
        load->min_rate = 0.9 * load->rate;
    load->threads = ok ? (guint)threads : 0;
    load->buffer_bytes = ok ? (guint64)buffer : 0;
    return ok;
}

// Which CPUs are big is the machine's to say, so `big` against numbers is left to the run.
static gboolean cpus_overlap(const char *first, const char *second)
{
    cpu_set_t a, b;
    if (!cpulist_parse(first, &a) || !cpulist_parse(second, &b))
        return strcmp(first, second) == 0;
    CPU_AND(&a, &a, &b);
    return CPU_COUNT(&a) > 0;
}

gboolean recipe_read_load(Recipe *recipe, const Scope *scope, const Node *node, GError **error)
{
    LoadSpec *load = &recipe->load;
    if (node_count(node) == 0)
        return TRUE;
    if (node->kind != NODE_MAP)
        return node->kind == NODE_TEXT ? read_word(load, scope, node, error)
                                       : read_command(load, scope, node, error);
    if (!read_map(load, scope, node, error))
        return FALSE;
    if (load->cpus && recipe->cpus && cpus_overlap(load->cpus, recipe->cpus))
        return node_error(node_get(node, "cpus"), error,
                          "the load's CPUs (%s) overlap the trial's (%s), which would measure the "
                          "scheduler; give each its own",
                          load->cpus, recipe->cpus);
    return TRUE;
}
