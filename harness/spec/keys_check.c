#include <string.h>

#include "base/text.h"
#include "spec/keys.h"
#include "spec/node.h"

static gboolean check(Node *node, const ValueShape *shape, const char *name, FileKind file,
                      GError **error);

static const Key *find_key(const Key *keys, const char *name)
{
    for (; keys && keys->name; keys++)
        if (strcmp(keys->name, name) == 0)
            return keys;
    return NULL;
}

// The top-level key under which `name` would be known, or NULL. Of several, the last.
static const char *find_home(const char *name)
{
    const char *home = NULL;
    for (const Key *key = keys_file.keys; key->name; key++) {
        const ValueShape *inner = key->shape->values ? key->shape->values : key->shape->items;
        if (find_key(key->shape->keys, name) || (inner && find_key(inner->keys, name)))
            home = key->name;
    }
    return home;
}

static gboolean unknown_key(const Node *value, const Key *keys, GError **error)
{
    const Node *key = value->key;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (; keys->name; keys++)
        g_ptr_array_add(names, (char *)keys->name);
    g_ptr_array_add(names, NULL);
    const char *const *choices = (const char *const *)names->pdata;
    const char *home = find_home(key->text);
    const char *trap = traps_explain_character(key->text);
    if (trap)
        return node_error(key, error, "unknown key '%.200s'; %s", key->text, trap);
    if (find_key(keys_file.keys, key->text))
        return node_error(key, error,
                          "unknown key '%s' here; it belongs at the top of the file, unindented",
                          key->text);
    if (home)
        return node_error(key, error, "unknown key '%s' here; it belongs in the top-level `%s`",
                          key->text, home);
    if (value->lone_key && !text_nearest(key->text, choices))
        return node_error(key, error,
                          "unknown key '%.200s'; inside { } a comma ends a value, so put text that "
                          "holds one in quotes",
                          key->text);
    return node_unknown(key, "key", choices, error);
}

static gboolean check_entry(Node *value, const ValueShape *shape, FileKind file, GError **error)
{
    const char *name = node_name(value);
    const Key *key = find_key(shape->keys, name);
    if (!key && !shape->values)
        return unknown_key(value, shape->keys, error);
    if (!*name)
        return node_error(value->key, error, "a name cannot be empty; give it one");
    if (key && key->file == TUNING_FILE && file != TUNING_FILE)
        return node_error(value->key, error,
                          "`%s` acts only in a tuning file, which has `space`; remove or rename it",
                          name);
    if (key && key->file == EXPERIMENT_FILE && file != EXPERIMENT_FILE)
        return node_error(
            value->key, error,
            "`%s` does not act in a tuning file, which has `space`; remove one of the two", name);
    return check(value, key ? key->shape : shape->values, name, file, error);
}

static gboolean check_map(Node *map, const ValueShape *shape, const char *name, FileKind file,
                          GError **error)
{
    for (guint i = 0; i < node_count(map); i++)
        if (!check_entry(node_at(map, i), shape, file, error))
            return FALSE;
    for (const Key *key = shape->keys; key && key->name; key++)
        if (key->required && !node_get(map, key->name))
            return node_error(map, error, "`%s` lacks `%s`; add %s", name, key->name, key->help);
    return TRUE;
}

static gboolean check_scalar(Node *node, const ValueShape *shape, const char *name, GError **error)
{
    if (node->lone_key)
        return node_error(node->key, error,
                          "'%.200s' has no value; write `name: value`, and inside { } put text "
                          "that holds a comma in quotes",
                          name);
    if (node->is_null && !*node->text && !shape->nullable)
        return node_error(node, error, "`%s` has no value; give it %s, or remove it", name,
                          shape->scalar->what);
    const char *trap = node->plain && !shape->verbatim ? traps_explain_character(node->text) : NULL;
    if (trap)
        return node_error(node, error, "%s", trap);
    return (shape->variables && strchr(node->text, '{')) ||
           scalar_read(shape->scalar, node, name, node->text, &node->number, error);
}

static gboolean check(Node *node, const ValueShape *shape, const char *name, FileKind file,
                      GError **error)
{
    gboolean takes_map = shape->keys || shape->values;
    node->shape = shape;
    // `env:` with all its lines commented out is an empty map.
    if (node->is_null && node->key && (takes_map || shape->items))
        node->kind = shape->items ? NODE_LIST : NODE_MAP;
    if (node->kind == NODE_TEXT && shape->scalar)
        return check_scalar(node, shape, name, error);
    const char *trap = traps_explain_collection(node);
    gboolean bare_variable = trap && shape->scalar && node_at(node, 0)->lone_key && !shape->items;
    if (node->kind == NODE_MAP && takes_map && !bare_variable)
        return check_map(node, shape, name, file, error);
    if (node->kind == NODE_LIST && shape->items) {
        for (guint i = 0; i < node_count(node); i++)
            if (!check(node_at(node, i), shape->items, name, file, error))
                return FALSE;
        return TRUE;
    }
    static const char *const found[] = {"text", "a list", "a map"};
    const char *what = shape->what || !shape->scalar ? shape->what : shape->scalar->what;
    if (shape == &keys_file)
        return node_error(
            node, error, "an experiment file is %s; `aba new NAME` writes one to start from", what);
    return node_error(node, error, "%s`%s` must be %s, not %s%s%s",
                      node->key ? "" : "each item of ", name, what, found[node->kind],
                      trap ? "; " : "", trap ? trap : "");
}

gboolean keys_check(Node *root, FileKind file, GError **error)
{
    return check(root, &keys_file, "", file, error);
}
