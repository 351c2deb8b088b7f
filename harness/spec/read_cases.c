// Variables from --set, and the cases.
#include <string.h>

#include "spec/detail.h"

static gboolean read_sets(Spec *spec, char **sets, GError **error)
{
    SpecDetail *detail = spec->detail;
    Node place = {.origin = "--set"};
    detail->sets = node_new(detail->pool, NODE_MAP, NULL, &place);
    // Backwards, so that the last one given wins.
    for (guint i = sets ? g_strv_length(sets) : 0; i-- > 0;) {
        const char *equals = strchr(sets[i], '=');
        if (!equals || equals == sets[i])
            return node_error(&place, error, "'%s' is not VAR=VALUE; write it as in --set M=256",
                              sets[i]);
        g_autofree char *name = g_strndup(sets[i], equals - sets[i]);
        if (!node_get(detail->sets, name))
            node_put(detail->pool, detail->sets, name, NODE_TEXT, equals + 1)->literal = TRUE;
    }
    detail_declare(detail, detail->sets);
    detail_declare(detail, node_get(detail->root, "vars"));
    return TRUE;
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
static gboolean read_case(Spec *spec, const Node *entry, char **only, GHashTable *written,
                          GHashTable *offered, GError **error)
{
    SpecDetail *detail = spec->detail;
    Node *labels = node_new(detail->pool, NODE_MAP, NULL, entry);
    Node *variables = node_new(detail->pool, NODE_MAP, NULL, entry);
    for (guint i = 0; i < node_count(entry); i++) {
        Node *value = node_at(entry, i);
        value->literal =
            g_str_equal(node_name(value), "name") || g_str_equal(node_name(value), "weight");
        value->is_null &= !value->literal;
        node_add(value->literal ? labels : variables, value);
    }
    detail_declare(detail, entry);
    char *own_name = name_case(labels, variables, NULL);
    if (!g_hash_table_add(written, own_name))
        return node_error(entry, error,
                          "two cases are called '%.200s'; give each a `name` of its own", own_name);
    if (!*own_name)
        return node_error(entry, error,
                          "a case's name cannot be empty; give it one, or remove `name`");
    if (!g_hash_table_contains(detail->case_indexes, own_name))
        g_hash_table_insert(detail->case_indexes, g_strdup(own_name), NULL);
    // --set can make two unnamed cases the same, and then one is enough.
    char *name = name_case(labels, variables, detail->sets);
    if (!g_hash_table_add(offered, name) ||
        (only && !g_strv_contains((const char *const *)only, name)))
        return TRUE;
    design_add_case(spec->design, name)->weight = node_get_number(labels, "weight", 1);
    g_ptr_array_add(detail->cases, variables);
    g_ptr_array_add(detail->case_labels, labels);
    g_hash_table_insert(detail->case_indexes, g_strdup(name), GUINT_TO_POINTER(detail->cases->len));
    return TRUE;
}

gboolean read_cases(Spec *spec, const Overrides *flags, GError **error)
{
    if (!read_sets(spec, flags->sets, error))
        return FALSE;
    SpecDetail *detail = spec->detail;
    Node *cases = node_get(detail->root, "cases");
    if (cases && node_count(cases) == 0)
        return node_error(cases, error, "`cases` is empty; add a case, or remove the key");
    char **only = flags->cases && *flags->cases ? flags->cases : NULL;
    if (spec->cases_unknown)
        spec->benchmarks = g_strdupv(g_steal_pointer(&only));
    g_autoptr(GHashTable) written = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) offered = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Node *plain = node_new(detail->pool, NODE_MAP, NULL, detail->root);
    for (guint i = 0; i < MAX(node_count(cases), 1); i++)
        if (!read_case(spec, cases ? node_at(cases, i) : plain, only, written, offered, error))
            return FALSE;
    for (; only && *only; only++) {
        if (g_hash_table_contains(offered, *only))
            continue;
        g_autofree const char **names =
            (const char **)g_hash_table_get_keys_as_array(offered, NULL);
        return node_unknown(&(Node){.origin = "--case", .text = *only}, "case", names, error);
    }
    return TRUE;
}
