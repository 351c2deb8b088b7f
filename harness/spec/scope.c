// Variables, and text with {variables} in it.
#include <string.h>

#include "base/text.h"
#include "spec/detail.h"

enum { MOST_DEPTH = 16, LONGEST_NAME = 200 };

void variables_declare(const Spec *spec, const Node *map)
{
    for (guint i = 0; i < node_count(map); i++)
        g_hash_table_add(spec->detail->variables, node_at(map, i)->key->text);
}

gboolean spec_uses_variable(const Spec *spec, const char *name)
{
    return g_hash_table_contains(spec->detail->used, name);
}

char *spec_escape(const char *text)
{
    GString *escaped = g_string_new(text);
    g_string_replace(escaped, "{", "{{", 0);
    g_string_replace(escaped, "}", "}}", 0);
    return g_string_free(escaped, FALSE);
}

void scope_add(Scope *scope, const Node *layer)
{
    g_assert(scope->layer_count < G_N_ELEMENTS(scope->layers));
    if (layer)
        scope->layers[scope->layer_count++] = layer;
}

Scope scope_of(const Spec *spec, int case_index, const Arm *arm)
{
    const SpecDetail *detail = spec->detail;
    gboolean has_case = case_index != NONE;
    Scope scope = {spec, .case_name = has_case ? design_case(spec->design, case_index)->name : NULL,
                   .arm_name = arm ? arm->name : NULL,
                   .shell = node_is_true(detail->root, "shell")};
    scope_add(&scope, detail->built_ins);
    scope_add(&scope, has_case ? node_at(detail->case_labels, case_index) : NULL);
    scope_add(&scope, spec_key(spec, "vars"));
    scope_add(&scope, has_case ? node_at(detail->cases, case_index) : NULL);
    scope_add(&scope, detail->sets);
    for (guint f = 0; arm && f < spec->design->factors->len; f++) {
        const Node *level = spec_level(spec, arm->levels, f);
        scope_add(&scope, node_get(level, "vars"));
        scope.shell = node_get_number(level, "shell", scope.shell) != 0;
    }
    return scope;
}

const Node *scope_find(const Scope *scope, const Node *place, const char *name)
{
    for (guint i = scope->layer_count; i-- > 0;) {
        Node *variable = node_get(scope->layers[i], name);
        if (!variable)
            continue;
        if (!variable->used)
            g_hash_table_add(scope->spec->detail->used, variable->key->text);
        variable->used = TRUE;
        return variable;
    }
    if (!g_hash_table_contains(scope->spec->detail->variables, name))
        return NULL;
    const char *every = scope->case_name ? "arm" : scope->arm_name ? "case" : "case and arm";
    if (scope->case_name && scope->arm_name)
        node_refuse(place,
                    "variable '%s' has no value for case '%s' and arm '%s'; give it a default "
                    "under `vars`",
                    name, scope->case_name, scope->arm_name);
    else
        node_refuse(place,
                    "variable '%s' has no value here, since this is the same for every %s; "
                    "give it one under `vars`",
                    name, every);
    return NULL;
}

// The name in the braces that `text` starts with, when they look like a variable; or NULL.
static char *braced_name(GHashTable *known, const char *text)
{
    gsize length = strcspn(text + 1, "{}");
    if (text[1 + length] != '}' || length > LONGEST_NAME)
        return NULL;
    g_autofree char *name = g_strndup(text + 1, length);
    gboolean identifier = length > 0 && !g_ascii_isdigit(*name) &&
                          strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_") == length;
    return identifier || g_hash_table_contains(known, name) ? g_steal_pointer(&name) : NULL;
}

static void refuse_unknown(GHashTable *known, const Node *node, const char *name)
{
    g_autofree const char **names = (const char **)g_hash_table_get_keys_as_array(known, NULL);
    const char *nearest = text_nearest(name, names);
    g_autofree char *hint = nearest ? g_strdup_printf("did you mean {%s}? Or", nearest)
                                    : g_strdup("define it under `vars`, or");
    node_refuse(node, "unknown variable {%s}; %s write {{%s}} to keep the braces", name, hint,
                name);
}

static void insert_plainly(GString *out, const char *value, void *only_unset)
{
    g_string_append(out, value ?: "");
    if (only_unset && value)
        *(gboolean *)only_unset = FALSE;
}

typedef struct {
    const Scope *scope;
    guint depth; // of variables within variables
    gsize spent; // bytes made so far, at every depth, so that nested variables cannot explode
} Expansion;

static char *expand(Expansion *expansion, const Node *node, const char *text, Inserter insert,
                    void *context);

// The variable's value, or NULL when it is unset.
static char *look_up(Expansion *expansion, const Node *node, const char *name)
{
    const Node *variable = scope_find(expansion->scope, node, name);
    char *value = NULL;
    if (!variable)
        refuse_unknown(expansion->scope->spec->detail->variables, node, name);
    else if (expansion->depth == MOST_DEPTH)
        node_refuse(node, "variable '%s' is defined in terms of itself; write its value out", name);
    else if (!variable->is_null) {
        expansion->depth++;
        value = expand(expansion, variable, variable->text, insert_plainly, NULL);
        expansion->depth--;
    }
    expansion->spent += strlen(name) + strlen(value ?: "");
    if (expansion->spent > MOST_EXPANDED_BYTES)
        node_refuse(
            node,
            "variables make this text larger than the limit of 1 MiB; put the data in a file");
    return value;
}

static char *expand(Expansion *expansion, const Node *node, const char *text, Inserter insert,
                    void *context)
{
    const Spec *spec = expansion->scope->spec;
    if (node->literal || !strpbrk(text, "{}"))
        return g_strdup(text);
    GString *out = g_string_new(NULL);
    guint open = 0; // braces that were let through, whose closing ones are then no escape
    for (const char *next = text; *next && !spec_failed(spec); next++) {
        gboolean doubled = next[0] == next[1] && (*next == '{' || (*next == '}' && open == 0));
        gboolean may_name = *next == '{' && !doubled && (next == text || next[-1] != '$');
        g_autofree char *name = may_name ? braced_name(spec->detail->variables, next) : NULL;
        if (name) {
            g_autofree char *value = look_up(expansion, node, name);
            insert(out, value, context);
            next += strlen(name) + 1;
            continue;
        }
        g_string_append_c(out, *next);
        if (doubled)
            next++;
        else if (*next == '{')
            open++;
        else if (*next == '}' && open > 0)
            open--;
    }
    return g_string_free(out, FALSE);
}

char *scope_expand_with(const Scope *scope, const Node *node, const char *text, Inserter insert,
                        void *context)
{
    return expand(&(Expansion){.scope = scope}, node, text, insert, context);
}

char *scope_expand(const Scope *scope, const Node *node, const char *text)
{
    gboolean only_unset = *text != '\0';
    g_autofree char *out = scope_expand_with(scope, node, text, insert_plainly, &only_unset);
    return only_unset && !*out ? NULL : g_steal_pointer(&out);
}

char *scope_read(const Scope *scope, const Node *node, double *number)
{
    char *text = scope_expand_with(scope, node, node->text, insert_plainly, NULL);
    double value =
        scalar_read(node->shape->scalar, node, node->key ? node_name(node) : "cpus", text);
    if (number)
        *number = value;
    return text;
}
