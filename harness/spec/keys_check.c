// Holds a tree to the table of keys.
#include "spec/keys.h"

#include <string.h>

#include "base/strv.h"
#include "base/text.h"

static void check(Node *node, const ValueShape *shape, const char *name, FileKind file);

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

static void refuse_key(const Node *value, const Key *keys)
{
    const Node *key = value->key;
    g_auto(GStrv) names = NULL;
    for (; keys->name; keys++)
        strv_add(&names, keys->name);
    const char *home = find_home(key->text), *trap = traps_explain_character(key->text);
    if (trap)
        node_refuse(key, "unknown key '%.200s'; %s", key->text, trap);
    else if (find_key(keys_file.keys, key->text))
        node_refuse(key, "unknown key '%s' here; it belongs at the top of the file, unindented",
                    key->text);
    else if (home)
        node_refuse(key, "unknown key '%s' here; it belongs in the top-level `%s`", key->text,
                    home);
    else if (value->lone_key && !text_nearest(key->text, (const char **)names))
        node_refuse(key,
                    "unknown key '%.200s'; inside { } a comma ends a value, so put text that "
                    "holds one in quotes",
                    key->text);
    else
        node_refuse_unknown(key, "key", (const char **)names);
}

static void check_entry(Node *value, const ValueShape *shape, FileKind file)
{
    const char *name = node_name(value);
    const Key *key = find_key(shape->keys, name);
    if (!key && !shape->values)
        refuse_key(value, shape->keys);
    else if (!*name)
        node_refuse(value->key, "a name cannot be empty; give it one");
    else if (key && key->file == TUNING_FILE && file != TUNING_FILE)
        node_refuse(value->key,
                    "`%s` acts only in a tuning file, which has `space`; remove or rename it",
                    name);
    else if (key && key->file == EXPERIMENT_FILE && file != EXPERIMENT_FILE)
        node_refuse(value->key,
                    "`%s` does not act in a tuning file, which has `space`; remove one of the two",
                    name);
    else
        check(value, key ? key->shape : shape->values, name, file);
}

static void check_scalar(Node *node, const ValueShape *shape, const char *name)
{
    const char *trap = node->plain && !shape->verbatim ? traps_explain_character(node->text) : NULL;
    if (node->lone_key)
        node_refuse(node->key,
                    "'%.200s' has no value; write `name: value`, and inside { } put text "
                    "that holds a comma in quotes",
                    name);
    else if (node->is_null && !*node->text && !shape->nullable)
        node_refuse(node, "`%s` has no value; give it %s, or remove it", name, shape->scalar->what);
    else if (trap)
        node_refuse(node, "%s", trap);
    else if (!shape->variables || !strchr(node->text, '{'))
        node->number = scalar_read(shape->scalar, node, name, node->text);
}

static void check(Node *node, const ValueShape *shape, const char *name, FileKind file)
{
    static const char *const found[] = {"text", "a list", "a map"};
    gboolean takes_map = shape->keys || shape->values;
    node->shape = shape;
    // `env:` with all its lines commented out is an empty map.
    if (node->is_null && node->key && (takes_map || shape->items))
        node->kind = shape->items ? NODE_LIST : NODE_MAP;
    const char *trap = traps_explain_collection(node);
    gboolean bare_variable = trap && shape->scalar && node_at(node, 0)->lone_key && !shape->items;
    if (node->kind == NODE_TEXT && shape->scalar) {
        check_scalar(node, shape, name);
    } else if (node->kind == NODE_MAP && takes_map && !bare_variable) {
        for (guint i = 0; i < node_count(node) && !node->tree->fault; i++)
            check_entry(node_at(node, i), shape, file);
        for (const Key *key = shape->keys; key && key->name; key++)
            if (key->required && !node_get(node, key->name))
                node_refuse(node, "`%s` lacks `%s`; add %s", name, key->name, key->help);
    } else if (node->kind == NODE_LIST && shape->items) {
        for (guint i = 0; i < node_count(node); i++)
            check(node_at(node, i), shape->items, name, file);
    } else if (shape == &keys_file) {
        node_refuse(node, "an experiment file is %s; `aba new NAME` writes one to start from",
                    shape->what);
    } else {
        node_refuse(node, "%s`%s` must be %s, not %s%s%s", node->key ? "" : "each item of ", name,
                    shape->what || !shape->scalar ? shape->what : shape->scalar->what,
                    found[node->kind], trap ? "; " : "", trap ?: "");
    }
}

void keys_check(Node *root)
{
    check(root, &keys_file, "", node_get(root, "space") ? TUNING_FILE : EXPERIMENT_FILE);
}
