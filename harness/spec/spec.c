#include <math.h>
#include <string.h>

#include "base/file.h"
#include "spec/detail.h"
#include "spec/keys.h"

static void locator_clear(void *data)
{
    Locator *locator = data;
    g_free(locator->token);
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
    SpecDetail *detail = spec->detail = g_new(SpecDetail, 1);
    *detail = (SpecDetail){
        .label = g_strdup(label),
        .pool = node_pool_new(),
        .variables = g_hash_table_new(g_str_hash, g_str_equal),
        .used = g_hash_table_new(g_str_hash, g_str_equal),
        .factors = g_ptr_array_new(),
        .levels = g_ptr_array_new(),
        .cases = g_ptr_array_new(),
        .case_labels = g_ptr_array_new(),
        .case_indexes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .arm_indexes = g_hash_table_new(g_str_hash, g_str_equal),
        .locators = g_array_new(FALSE, TRUE, sizeof(Locator)),
    };
    g_array_set_clear_func(detail->locators, locator_clear);
    Node place = {.origin = detail->label};
    detail->built_ins = node_new(detail->pool, NODE_MAP, NULL, &place);
    node_put(detail->pool, detail->built_ins, "dir", NODE_TEXT, spec->dir)->literal = TRUE;
    detail_declare(detail, detail->built_ins);
    return spec;
}

static void detail_free(SpecDetail *detail)
{
    g_hash_table_unref(detail->variables);
    g_hash_table_unref(detail->used);
    g_hash_table_unref(detail->case_indexes);
    g_hash_table_unref(detail->arm_indexes);
    g_ptr_array_unref(detail->factors);
    g_ptr_array_unref(detail->levels);
    g_ptr_array_unref(detail->cases);
    g_ptr_array_unref(detail->case_labels);
    g_array_unref(detail->locators);
    g_ptr_array_unref(detail->pool);
    g_free(detail->label);
    g_free(detail);
}

static void tuning_free(Tuning *tuning)
{
    g_array_unref(tuning->knobs);
    g_ptr_array_unref(tuning->values);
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
    g_clear_pointer(&spec->detail, detail_free);
    g_free(spec);
}

static gboolean replace_factors(SpecDetail *detail, const char *text, GError **error)
{
    Node *factors = node_parse(detail->pool, text, "the replaced factors", error);
    if (!factors)
        return FALSE;
    Node *root = node_new(detail->pool, NODE_MAP, NULL, detail->root);
    factors->key = node_new(detail->pool, NODE_TEXT, "factors", factors);
    node_add(root, factors);
    for (guint i = 0; i < node_count(detail->root); i++) {
        Node *entry = node_at(detail->root, i);
        if (!g_strv_contains((const char *const[]){"factors", "compare", "ratios", NULL},
                             node_name(entry)))
            node_add(root, entry);
    }
    detail->root = root;
    detail->factors_replaced = TRUE;
    return TRUE;
}

gboolean spec_read(Spec *spec, Node *root, const Overrides *overrides, GError **error)
{
    SpecDetail *detail = spec->detail;
    detail->root = root;
    if (overrides->factors && root->kind == NODE_MAP &&
        !replace_factors(detail, overrides->factors, error))
        return FALSE;
    return keys_check(detail->root, node_get(root, "space") ? TUNING_FILE : EXPERIMENT_FILE,
                      error) &&
           read_rules(spec, overrides, error) && read_cases(spec, overrides, error) &&
           (node_get(root, "space") ? read_space(spec, error) : read_factors(spec, error)) &&
           read_arms(spec, error) && read_streams(spec, overrides, error) &&
           read_metrics(spec, overrides, error) && check_output(spec, error) &&
           read_hooks(spec, error) && read_tuning(spec, error) && read_contrasts(spec, error) &&
           check_conflicts(spec, error) && read_claims(spec, error) &&
           read_warmup(spec, overrides) && check_recipes(spec, error);
}

Spec *spec_parse(const char *text, const char *label, const char *dir, const Overrides *overrides,
                 GError **error)
{
    if (strlen(text) > MOST_FILE_BYTES) {
        error_input(error, "%s: the file is larger than the limit of %d MiB", label,
                    MOST_FILE_BYTES >> 20);
        return NULL;
    }
    g_autoptr(Spec) spec = spec_new(label, dir);
    spec->text = g_strdup(text);
    Node *root = node_parse(spec->detail->pool, text, spec->detail->label, error);
    gboolean ok = root && spec_read(spec, root, overrides ? overrides : &(Overrides){0}, error);
    return ok ? g_steal_pointer(&spec) : NULL;
}

gboolean spec_is_meant(const char *path)
{
    g_autofree char *text = file_read_text(path, MOST_FILE_BYTES, NULL);
    if (!text)
        return FALSE;
    g_autoptr(GPtrArray) pool = node_pool_new();
    const Node *root = node_parse(pool, text, path, NULL);
    for (const Key *key = keys_file.keys; key->name; key++) {
        g_autofree char *line = g_strconcat("\n", key->name, ":", NULL);
        if (root ? root->kind == NODE_MAP && node_get(root, key->name)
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
