// Reads an experiment: as it is written, with other factors, or at two commits.
#include <string.h>

#include "base/file.h"
#include "base/strv.h"
#include "spec/commands.h"
#include "spec/detail.h"

static void locator_clear(void *data)
{
    Locator *locator = data;
    g_clear_pointer(&locator->regex, g_regex_unref);
    g_strfreev(locator->pointer);
}

static void sensor_clear(void *data)
{
    g_free(((Sensor *)data)->path);
}

Spec *spec_new(const char *label, const char *dir)
{
    g_autofree char *name = g_filename_display_basename(label);
    char *ending = strrchr(name, '.');
    if (ending && ending > name)
        *ending = '\0';
    Spec *spec = g_new0(Spec, 1);
    spec->dir = dir ? g_strdup(dir) : g_get_current_dir();
    spec->design = design_new(name);
    spec->notes = g_ptr_array_new_with_free_func(g_free);
    spec->sensors = g_array_new(FALSE, FALSE, sizeof(Sensor));
    g_array_set_clear_func(spec->sensors, sensor_clear);
    NodeTree *tree = node_tree_new();
    SpecDetail *detail = spec->detail = g_new(SpecDetail, 1);
    *detail = (SpecDetail){
        .label = g_strdup(label),
        .tree = tree,
        .built_ins = node_from_flag(tree, NULL, NODE_MAP, NULL),
        .variables = g_hash_table_new(g_str_hash, g_str_equal),
        .used = g_hash_table_new(g_str_hash, g_str_equal),
        .factors = node_from_flag(tree, NULL, NODE_LIST, NULL),
        .levels = node_from_flag(tree, NULL, NODE_LIST, NULL),
        .cases = node_from_flag(tree, NULL, NODE_LIST, NULL),
        .case_labels = node_from_flag(tree, NULL, NODE_LIST, NULL),
        .case_indexes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .arm_indexes = g_hash_table_new(g_str_hash, g_str_equal),
        .locators = g_array_new(FALSE, TRUE, sizeof(Locator)),
    };
    g_array_set_clear_func(detail->locators, locator_clear);
    node_put(detail->built_ins, "dir", NODE_TEXT, spec->dir)->literal = TRUE;
    return spec;
}

static void detail_free(SpecDetail *detail)
{
    g_hash_table_unref(detail->variables);
    g_hash_table_unref(detail->used);
    g_hash_table_unref(detail->case_indexes);
    g_hash_table_unref(detail->arm_indexes);
    g_array_unref(detail->locators);
    node_tree_free(detail->tree);
    g_free(detail->label);
    g_free(detail);
}

static void tuning_free(Tuning *tuning)
{
    json_decref(tuning->knobs);
    g_array_unref(tuning->effective);
    g_free(tuning->confirm);
    g_strfreev(tuning->identity);
    g_free(tuning);
}

void spec_free(Spec *spec)
{
    if (!spec)
        return;
    g_free(spec->path);
    g_free(spec->dir);
    g_free(spec->text);
    design_free(spec->design);
    g_free(spec->sources);
    g_free(spec->output_path);
    g_ptr_array_unref(spec->notes);
    g_strfreev(spec->differ);
    g_strfreev(spec->agree);
    g_strfreev(spec->benchmarks);
    g_strfreev(spec->setup);
    g_strfreev(spec->cleanup);
    readiness_clear(&spec->ready);
    g_clear_pointer(&spec->from, g_regex_unref);
    g_clear_pointer(&spec->until, g_regex_unref);
    g_array_unref(spec->sensors);
    g_clear_pointer(&spec->env, g_array_unref);
    g_clear_pointer(&spec->tuning, tuning_free);
    detail_free(spec->detail);
    g_free(spec);
}

static Node *map_without(const Node *map, char **names)
{
    Node *copy = node_new(map, NODE_MAP, NULL);
    copy->key = map->key;
    for (guint i = 0; map->kind == NODE_MAP && i < node_count(map); i++)
        if (!g_strv_contains((const char **)names, node_name(node_at(map, i))))
            node_add(copy, node_at(map, i));
    return copy;
}

static void read_keys(Spec *spec)
{
    SpecDetail *detail = spec->detail;
    Node *factors = detail->flags->factors && detail->root->kind == NODE_MAP
                        ? node_parse(detail->tree, detail->flags->factors, "the replaced factors")
                        : NULL;
    if (factors) {
        factors->key = node_new(factors, NODE_TEXT, "factors");
        detail->root = map_without(detail->root, STRV("factors", "compare", "ratios"));
        node_add(detail->root, factors);
        detail->factors_replaced = TRUE;
    }
    keys_check(detail->root);
}

gboolean spec_read(Spec *spec, Node *root, const Overrides *overrides, GError **error)
{
    static void (*const steps[])(Spec *) = {
        read_keys,       read_rules,   read_cases,  read_factors, read_arms,
        read_streams,    read_metrics, read_hooks,  read_tuning,  read_contrasts,
        check_conflicts, read_claims,  read_warmup, check_recipes};
    static const Overrides none;
    spec->detail->root = root;
    spec->detail->flags = overrides ?: &none;
    for (guint i = 0; i < G_N_ELEMENTS(steps) && !spec_failed(spec); i++)
        steps[i](spec);
    spec->detail->flags = NULL;
    return node_tree_check(spec->detail->tree, error);
}

Spec *spec_parse(const char *text, const char *label, const char *dir, const Overrides *overrides,
                 GError **error)
{
    g_autoptr(Spec) spec = spec_new(label, dir);
    if (strlen(text) > MOST_FILE_BYTES)
        spec_refuse(spec, "%s: the file is larger than the limit of %d MiB", label,
                    MOST_FILE_BYTES >> 20);
    spec->text = g_strdup(text);
    Node *root = node_parse(spec->detail->tree, text, spec->detail->label);
    return spec_read(spec, root, overrides, error) ? g_steal_pointer(&spec) : NULL;
}

gboolean spec_is_meant(const char *path)
{
    g_autofree char *text = file_read_text(path, MOST_FILE_BYTES, NULL);
    if (!text)
        return FALSE;
    g_autoptr(NodeTree) tree = node_tree_new();
    const Node *root = node_parse(tree, text, path);
    for (const Key *key = keys_file.keys; key->name; key++) {
        g_autofree char *line = g_strconcat("\n", key->name, ":", NULL);
        if (root ? node_get(root, key->name) != NULL
                 : g_str_has_prefix(text, line + 1) || strstr(text, line))
            return TRUE;
    }
    return FALSE;
}

Spec *spec_load(const char *path, const Overrides *overrides, GError **error)
{
    g_autofree char *text = file_read_text(path, MOST_FILE_BYTES, error);
    if (!text)
        return NULL;
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autofree char *dir = g_path_get_dirname(absolute);
    Spec *spec = spec_parse(text, path, dir, overrides, error);
    if (spec)
        spec->path = g_steal_pointer(&absolute);
    return spec;
}

Spec *spec_at_revisions(const Spec *base, RevisionPair pair, const Overrides *overrides,
                        GError **error)
{
    g_autoptr(Spec) spec = spec_new(base->detail->label, base->dir);
    spec->text = g_strdup(base->text);
    spec->detail->factors_replaced = TRUE;
    const Node *file = node_parse(spec->detail->tree, spec->text, spec->detail->label);
    if (!node_tree_check(spec->detail->tree, error))
        return NULL;
    const char *build = pair.build ? "build" : NULL;
    Node *root =
        map_without(file, STRV("factors", "compare", "ratios", "expect", "fit", "question", build));
    Node *factors = node_put(root, "factors", NODE_MAP, NULL);
    gboolean taken = design_find(base->design->factors, "commit") != NONE ||
                     design_find(base->design->metrics, "commit") != NONE;
    Node *commits = node_put(factors, taken ? "bisected" : "commit", NODE_MAP, NULL);
    for (guint i = 0; i < 2; i++)
        node_put(node_put(commits, pair.names[i], NODE_MAP, NULL), "git", NODE_TEXT,
                 pair.commits[i]);
    // Each factor keeps the arm's level alone, unless that only named a revision.
    const Node *all = node_get(file, "factors");
    for (guint f = 0; f < node_count(all); f++) {
        const Node *factor = node_at(all, f);
        Node *level = node_at(factor, design_arm(base->design, pair.arm)->levels[f]);
        if (factor->kind != NODE_MAP || node_count(level = map_without(level, STRV("git", build))))
            node_add(node_put(factors, node_name(factor), factor->kind, NULL), level);
    }
    Node *words = build ? node_put(root, build, NODE_LIST, NULL) : NULL;
    for (char **word = STRV("/bin/sh", "-c", pair.build); words && *word; word++)
        node_put(words, NULL, NODE_TEXT, *word)->literal = TRUE;
    return spec_read(spec, root, overrides, error) ? g_steal_pointer(&spec) : NULL;
}
