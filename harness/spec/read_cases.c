// Variables from --set, and the cases.
#include <string.h>

#include "spec/detail.h"

static void read_sets(Spec *spec, char **sets)
{
    Node *map = spec->detail->sets = node_from_flag(spec->detail->tree, "--set", NODE_MAP, NULL);
    // Backwards, so that the last one given wins.
    for (guint i = sets ? g_strv_length(sets) : 0; i-- > 0;) {
        const char *equals = strchr(sets[i], '=');
        g_autofree char *name = g_strndup(sets[i], strcspn(sets[i], "="));
        if (!equals || !*name)
            node_refuse(map, "'%s' is not VAR=VALUE; write it as in --set M=256", sets[i]);
        else if (!node_get(map, name))
            node_put(map, name, NODE_TEXT, equals + 1)->literal = TRUE;
    }
    variables_declare(spec, map);
}

// `sets` may be NULL, for the name as the file has it.
static char *name_case(const Node *labels, const Node *variables, const Node *sets)
{
    if (node_get(labels, "name"))
        return g_strdup(node_get_text(labels, "name"));
    GString *name = g_string_new(node_count(variables) ? "" : "default");
    for (guint i = 0; i < node_count(variables); i++) {
        const Node *variable = node_at(variables, i), *set = node_get(sets, node_name(variable));
        g_string_append_printf(name, "%s%s=%s", i ? " " : "", node_name(variable),
                               (set ? set : variable)->text);
    }
    return g_string_free(name, FALSE);
}

// `written` and `offered` collect the names without and with --set applied.
static void read_case(Spec *spec, const Node *entry, char **only, GHashTable *written,
                      GHashTable *offered)
{
    SpecDetail *detail = spec->detail;
    Node *labels = node_new(entry, NODE_MAP, NULL), *variables = node_new(entry, NODE_MAP, NULL);
    for (guint i = 0; i < node_count(entry); i++) {
        Node *value = node_at(entry, i);
        value->literal =
            g_str_equal(node_name(value), "name") || g_str_equal(node_name(value), "weight");
        value->is_null &= !value->literal;
        node_add(value->literal ? labels : variables, value);
    }
    variables_declare(spec, entry);
    char *own_name = name_case(labels, variables, NULL);
    if (!g_hash_table_add(written, own_name))
        node_refuse(entry, "two cases are called '%.200s'; give each a `name` of its own",
                    own_name);
    if (!*own_name)
        node_refuse(entry, "a case's name cannot be empty; give it one, or remove `name`");
    if (!g_hash_table_contains(detail->case_indexes, own_name))
        g_hash_table_insert(detail->case_indexes, g_strdup(own_name), NULL);
    // --set can make two unnamed cases the same, and then one is enough.
    char *name = name_case(labels, variables, detail->sets);
    if (!g_hash_table_add(offered, name) ||
        (only && !g_strv_contains((const char *const *)only, name)))
        return;
    design_add_case(spec->design, name)->weight = node_get_number(labels, "weight", 1);
    node_add(detail->cases, variables);
    node_add(detail->case_labels, labels);
    g_hash_table_insert(detail->case_indexes, g_strdup(name),
                        GUINT_TO_POINTER(spec->design->cases->len));
}

void read_cases(Spec *spec)
{
    const Overrides *flags = spec->detail->flags;
    read_sets(spec, flags->sets);
    variables_declare(spec, spec_key(spec, "vars"));
    const Node *cases = spec_key(spec, "cases");
    if (cases && node_count(cases) == 0)
        node_refuse(cases, "`cases` is empty; add a case, or remove the key");
    char **only = flags->cases && *flags->cases ? flags->cases : NULL;
    if (spec->cases_unknown)
        spec->benchmarks = g_strdupv(g_steal_pointer(&only));
    g_autoptr(GHashTable) written = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) offered = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (!cases)
        read_case(spec, node_new(spec->detail->root, NODE_MAP, NULL), only, written, offered);
    for (guint i = 0; i < node_count(cases); i++)
        read_case(spec, node_at(cases, i), only, written, offered);
    g_autofree const char **names = (const char **)g_hash_table_get_keys_as_array(offered, NULL);
    for (; only && *only; only++)
        if (!g_hash_table_contains(offered, *only))
            node_refuse_unknown(node_from_flag(spec->detail->tree, "--case", NODE_TEXT, *only),
                                "case", names);
}
