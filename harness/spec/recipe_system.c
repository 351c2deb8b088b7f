// A recipe's CPUs, clocks and load.
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "machine/machine.h"
#include "spec/detail.h"

// Replaces `*cpus` when `node` gives any, with a list that has no spaces.
static void read_cpus(const Scope *scope, const Node *node, char **cpus)
{
    if (node_count(node) == 0)
        return;
    GString *list = g_string_new(NULL);
    for (guint i = 0; i < node_count(node); i++) {
        g_autofree char *item = scope_read(scope, node_at(node, i), NULL);
        g_string_append_printf(list, "%s%s", i ? "," : "", item);
    }
    g_string_replace(list, " ", "", 0);
    g_free(*cpus);
    *cpus = g_string_free(list, FALSE);
    scalar_read(&scalar_cpus, node, "cpus", *cpus);
}

static void add_pins(GArray *pins, const Scope *scope, const Node *node, gboolean is_governor)
{
    for (guint i = 0; i < node_count(node); i++) {
        const Node *value = node_at(node, i);
        Pin pin = {node->kind == NODE_MAP ? g_strdup(node_name(value)) : NULL, NULL, NAN};
        if (is_governor)
            pin.governor = scope_read(scope, value, NULL);
        else
            g_free(scope_read(scope, value, &pin.frequency_hz));
        g_array_append_val(pins, pin);
    }
}

void recipe_read_system(Recipe *recipe, const Scope *scope, const Node *system)
{
    read_cpus(scope, node_get(system, "cpus"), &recipe->cpus);
    add_pins(recipe->pins, scope, node_get(system, "governor"), TRUE);
    add_pins(recipe->pins, scope, node_get(system, "frequency"), FALSE);
}

static void read_command(LoadSpec *load, const Scope *scope, const Node *node)
{
    load->argv = command_build(scope, node);
    load->kind = load->argv ? LOAD_COMMAND : LOAD_NONE;
}

// A kind, or else a command. A word that is nearly a kind and is no program is a slip.
static void read_word(LoadSpec *load, const Scope *scope, const Node *node)
{
    g_autofree char *word = scope_read(scope, node, NULL);
    load->kind = g_str_equal(word, "spin")     ? LOAD_SPIN
                 : g_str_equal(word, "memory") ? LOAD_MEMORY
                                               : LOAD_NONE;
    if (g_strv_contains(scalar_load_kind.choices, word))
        return;
    const char *nearest = strpbrk(word, " /") ? NULL : text_nearest(word, scalar_load_kind.choices);
    g_autofree char *program = nearest ? g_find_program_in_path(word) : NULL;
    if (nearest && !program && !strchr(node->text, '{'))
        node_refuse(node, "'%s' is no kind of load and no program; did you mean '%s'?", word,
                    nearest);
    read_command(load, scope, node);
}

static double read_number(const Scope *scope, const Node *map, const char *key, double value)
{
    if (node_get(map, key))
        g_free(scope_read(scope, node_get(map, key), &value));
    return value;
}

// If the kind is a variable, a key may be there for another of its values, and is let be.
static void check_keys_act(LoadKind kind, const Node *map)
{
    const char *written = node_get_text(map, "kind");
    for (guint i = 0; i < node_count(map) && !(written && strchr(written, '{')); i++) {
        const char *key = node_name(node_at(map, i));
        if ((kind == LOAD_NONE && !g_str_equal(key, "kind")) ||
            (kind == LOAD_COMMAND && g_str_equal(key, "threads")) ||
            (kind != LOAD_MEMORY && (g_str_equal(key, "buffer") || g_str_equal(key, "rate"))))
            node_refuse(node_at(map, i)->key, "`%s` does not act on this kind of load; remove it",
                        key);
    }
}

static void read_map(LoadSpec *load, const Scope *scope, const Node *map)
{
    const Node *kind = node_get(map, "kind"), *command = node_get(map, "command");
    if (!kind == !command)
        node_refuse(map, "a load has either `kind` or `command`; give one of the two");
    else if (kind)
        read_word(load, scope, kind);
    else
        read_command(load, scope, command);
    check_keys_act(load->kind, map);
    read_cpus(scope, node_get(map, "cpus"), &load->cpus);
    load->threads = (guint)read_number(scope, map, "threads", 0);
    load->buffer_bytes = (guint64)read_number(scope, map, "buffer", 0);
    load->ramp_s = read_number(scope, map, "ramp", NAN);
    load->rate = read_number(scope, map, "rate", 0);
    load->paced = load->kind == LOAD_MEMORY && node_get(map, "rate");
    // A load that fell short of its rate would not be what its case says.
    load->min_rate = read_number(scope, map, "min_rate", load->paced ? 0.9 * load->rate : NAN);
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

void recipe_read_load(Recipe *recipe, const Scope *scope, const Node *node)
{
    LoadSpec *load = &recipe->load;
    if (node_count(node) == 0)
        return;
    if (node->kind == NODE_TEXT)
        read_word(load, scope, node);
    else if (node->kind == NODE_LIST)
        read_command(load, scope, node);
    else
        read_map(load, scope, node);
    if (load->cpus && recipe->cpus && cpus_overlap(load->cpus, recipe->cpus))
        node_refuse(node_get(node, "cpus"),
                    "the load's CPUs (%s) overlap the trial's (%s), which would measure the "
                    "scheduler; give each its own",
                    load->cpus, recipe->cpus);
}
