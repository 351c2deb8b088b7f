// What to run for one case and arm, and for the hooks.
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "spec/detail.h"

// The maps that make an arm: the file, and then one level of each factor.
typedef struct {
    const Node *maps[MOST_FACTORS + 1];
    guint count;
} Layers;

// The last value given for `key`, which then counts as used; or NULL.
static const Node *layers_get(const Layers *layers, const char *key)
{
    for (guint i = layers->count; i-- > 0;) {
        Node *node = node_get(layers->maps[i], key);
        if (node) {
            node->used = TRUE;
            return node;
        }
    }
    return NULL;
}

static void assignment_clear(void *data)
{
    Assignment *assignment = data;
    g_free(assignment->name);
    g_free(assignment->value);
}

static void pin_clear(void *data)
{
    Pin *pin = data;
    g_free(pin->device);
    g_free(pin->governor);
}

void readiness_clear(Readiness *ready)
{
    g_clear_pointer(&ready->line, g_regex_unref);
    g_strfreev(ready->argv);
}

static void hooks_clear(void *data)
{
    LevelHooks *hooks = data;
    g_strfreev(hooks->setup);
    g_strfreev(hooks->cleanup);
    readiness_clear(&hooks->ready);
    g_array_unref(hooks->env);
}

static GArray *array_new(guint element_size, GDestroyNotify clear)
{
    GArray *array = g_array_new(FALSE, FALSE, element_size);
    g_array_set_clear_func(array, clear);
    return array;
}

void recipe_free(Recipe *recipe)
{
    if (!recipe)
        return;
    g_strfreev(recipe->argv);
    g_strfreev(recipe->prepare);
    g_strfreev(recipe->conclude);
    g_strfreev(recipe->build);
    g_strfreev(recipe->load.argv);
    g_array_unref(recipe->env);
    g_array_unref(recipe->pins);
    g_array_unref(recipe->hooks);
    g_ptr_array_unref(recipe->requirements);
    g_ptr_array_unref(recipe->assertions);
    g_ptr_array_unref(recipe->formulas);
    g_free(recipe->load.cpus);
    g_free(recipe->cpus);
    g_free(recipe->git);
    g_free(recipe->input);
    g_free(recipe);
}

static gboolean is_pattern(const Node *entry)
{
    return strpbrk(node_name(entry), "*?") != NULL;
}

static gboolean add_assignment(GArray *env, const Scope *scope, const Node *entry, GError **error)
{
    g_autofree char *name = NULL;
    if (!scope_expand(scope, entry->key, node_name(entry), &name, error))
        return FALSE;
    if (!name || (!is_pattern(entry) && (!*name || strpbrk(name, "*?"))))
        return node_error(entry->key, error, "this does not name one environment variable");
    if (strchr(name, '='))
        return node_error(entry->key, error,
                          "the name of an environment variable cannot hold =; write `NAME: value`");
    if (is_pattern(entry) && !entry->is_null)
        return node_error(entry, error,
                          "a pattern can only be unset; give it null, or name one variable");
    Assignment assignment = {0};
    if (!entry->is_null && !scope_expand(scope, entry, entry->text, &assignment.value, error))
        return FALSE;
    assignment.name = g_steal_pointer(&name);
    g_array_append_val(env, assignment);
    return TRUE;
}

// Patterns go first, so that they never undo what is set beside them. With no `error` to set, an
// entry that cannot be filled in is left out.
static gboolean add_env(GArray *env, const Scope *scope, const Node *const *maps, guint count,
                        GError **error)
{
    for (int patterns = TRUE; patterns >= FALSE; patterns--) {
        for (guint m = 0; m < count; m++) {
            const Node *map = node_get(maps[m], "env");
            for (guint i = 0; i < node_count(map); i++)
                if (is_pattern(node_at(map, i)) == patterns &&
                    !add_assignment(env, scope, node_at(map, i), error) && error)
                    return FALSE;
        }
    }
    return TRUE;
}

// What each layer adds to the one before.
static gboolean add_layer(Recipe *recipe, const Scope *scope, const GPtrArray *metrics,
                          const Node *map, GError **error)
{
    return conditions_add(recipe->requirements, scope, metrics, node_get(map, "require"), error) &&
           conditions_add(recipe->assertions, scope, metrics, node_get(map, "assert"), error) &&
           recipe_read_system(recipe, scope, node_get(map, "system"), error);
}

static gboolean add_formulas(Recipe *recipe, const Scope *scope, const Spec *spec, GError **error)
{
    for (guint m = 0; m < spec->detail->locators->len; m++) {
        const Node *formula = g_array_index(spec->detail->locators, Locator, m).formula;
        if (formula && !formulas_add(recipe->formulas, scope, spec, m, formula, error))
            return FALSE;
    }
    return TRUE;
}

// One worktree serves every case, so the cases' variables are out of reach.
static gboolean add_revision(Recipe *recipe, const Spec *spec, const Arm *arm, const Layers *layers,
                             GError **error)
{
    const Node *git = layers_get(layers, "git");
    if (!git)
        return TRUE;
    Scope scope = detail_scope(spec, NONE, arm);
    recipe->git = scope_read(&scope, git, NULL, error);
    if (!recipe->git)
        return FALSE;
    if (*recipe->git == '-')
        return node_error(git, error,
                          "'%.200s' is not a revision; name a branch, a tag or a commit",
                          recipe->git);
    return command_build(&scope, layers_get(layers, "build"), &recipe->build, error);
}

// Beside revisions, the file's `build` is for them alone, and the user's tree runs as it is.
static gboolean add_own_build(Recipe *recipe, const Scope *scope, const Spec *spec,
                              const Layers *layers, GError **error)
{
    Layers reached = *layers;
    const GPtrArray *levels = spec->detail->levels;
    for (guint i = 0; i < levels->len && node_get(reached.maps[0], "build"); i++)
        if (node_get(levels->pdata[i], "git"))
            reached.maps[0] = NULL;
    if (!recipe->git && !command_build(scope, layers_get(&reached, "build"), &recipe->build, error))
        return FALSE;
    return recipe->build || !spec->relink ||
           error_input(error,
                       "relinking runs each arm's build again, and '%.200s' has none; give it "
                       "`build`, or --build",
                       scope->arm_name);
}

static gboolean read_ready(const Scope *scope, const Node *map, Readiness *ready, GError **error)
{
    const Node *node = node_get(map, "ready");
    if (node && !node_count(node_get(map, "setup")))
        return node_error(node->key, error,
                          "`ready` waits for what a `setup` starts; put it beside that `setup`");
    return node && node->kind == NODE_MAP
               ? command_build(scope, node_get(node, "command"), &ready->argv, error)
               : pattern_read(node, &ready->line, error);
}

// A level's hooks serve all of its arms, so their environment is none of the other levels'.
static gboolean add_hooks(Recipe *recipe, const Scope *scope, const Spec *spec, const Arm *arm,
                          GError **error)
{
    for (guint f = 0; f < spec->design->factors->len; f++) {
        const Node *level = detail_level(spec, arm->levels, f);
        const Node *setup = node_get(level, "setup"), *cleanup = node_get(level, "cleanup");
        if (!node_count(setup) && !node_count(cleanup) && !node_get(level, "ready"))
            continue;
        Scope own = detail_scope(spec, NONE, NULL);
        scope_add_first(&own, node_get(level, "vars"));
        LevelHooks hooks = {f, design_factor(spec->design, f)->levels->pdata[arm->levels[f]],
                            .env = array_new(sizeof(Assignment), assignment_clear)};
        add_env(hooks.env, &own, (const Node *[]){spec->detail->root}, 1, NULL);
        add_env(hooks.env, &own, &level, 1, NULL);
        gboolean ok = command_build(scope, setup, &hooks.setup, error) &&
                      read_ready(scope, level, &hooks.ready, error) &&
                      command_build(scope, cleanup, &hooks.cleanup, error);
        g_array_append_val(recipe->hooks, hooks);
        if (!ok)
            return FALSE;
    }
    return TRUE;
}

Recipe *recipe_build(const Spec *spec, guint case_index, guint arm_index, GError **error)
{
    const Arm *arm = design_arm(spec->design, arm_index);
    Layers layers = {.maps = {spec->detail->root}, .count = 1};
    for (guint f = 0; f < spec->design->factors->len; f++)
        layers.maps[layers.count++] = detail_level(spec, arm->levels, f);
    const Node *command = layers_get(&layers, "command");
    if (node_count(command) == 0) {
        node_set_error(
            command ? command : detail_level(spec, arm->levels, 0)->key, error,
            "arm '%.200s' has no `command`; give one at the top of the file, or in each level",
            arm->name);
        return NULL;
    }
    Scope scope = detail_scope(spec, (int)case_index, arm);
    g_autoptr(Recipe) recipe = g_new(Recipe, 1);
    *recipe = (Recipe){.env = array_new(sizeof(Assignment), assignment_clear),
                       .pins = array_new(sizeof(Pin), pin_clear),
                       .hooks = array_new(sizeof(LevelHooks), hooks_clear),
                       .requirements = conditions_new(),
                       .assertions = conditions_new(),
                       .formulas = conditions_new(),
                       .load = {.ramp_s = NAN, .min_rate = NAN}};
    // A governor that the file gives for every device takes the default's place.
    const Node *governor = node_get(node_get(layers.maps[0], "system"), "governor");
    if (!governor || governor->kind != NODE_TEXT)
        g_array_append_vals(recipe->pins, &(Pin){NULL, g_strdup("performance"), NAN}, 1);
    for (guint i = 0; i < layers.count; i++)
        if (!add_layer(recipe, &scope, spec->design->metrics, layers.maps[i], error))
            return NULL;
    gboolean ok =
        command_build(&scope, command, &recipe->argv, error) &&
        command_build(&scope, layers_get(&layers, "prepare"), &recipe->prepare, error) &&
        command_build(&scope, layers_get(&layers, "conclude"), &recipe->conclude, error) &&
        add_env(recipe->env, &scope, layers.maps, 1, error) &&
        add_env(recipe->env, &scope, layers.maps + 1, layers.count - 1, error) &&
        recipe_read_load(recipe, &scope, layers_get(&layers, "load"), error) &&
        add_formulas(recipe, &scope, spec, error) &&
        recipe_read_input(recipe, &scope, spec->detail->input, error) &&
        add_revision(recipe, spec, arm, &layers, error) &&
        add_own_build(recipe, &scope, spec, &layers, error) &&
        add_hooks(recipe, &scope, spec, arm, error);
    return ok ? g_steal_pointer(&recipe) : NULL;
}

Recipe *spec_recipe(const Spec *spec, guint case_index, guint arm)
{
    g_autoptr(GError) error = NULL;
    Recipe *recipe = recipe_build(spec, case_index, arm, &error);
    if (!recipe)
        g_error("a recipe that was checked has failed: %s", error->message);
    return recipe;
}

gboolean read_hooks(Spec *spec, GError **error)
{
    const Node *root = spec->detail->root;
    Scope scope = detail_scope(spec, NONE, NULL);
    spec->env = array_new(sizeof(Assignment), assignment_clear);
    // What depends on a case or an arm is left out here. A real fault shows in the recipes.
    add_env(spec->env, &scope, &root, 1, NULL);
    return command_build(&scope, node_get(root, "setup"), &spec->setup, error) &&
           read_ready(&scope, root, &spec->ready, error) &&
           command_build(&scope, node_get(root, "cleanup"), &spec->cleanup, error);
}

// Every fault is found before anything runs, so that spec_recipe cannot fail.

enum { MOST_SPELLINGS_CHECKED = 100 };

static gboolean check_set(const SpecDetail *detail, const Node *set, GError **error)
{
    const char *name = node_name(set);
    if (set->used)
        return TRUE;
    for (guint f = 0; f < detail->factors->len; f++)
        if (node_get(node_get(node_at(detail->factors->pdata[f], 0), "vars"), name))
            return node_error(set, error,
                              "'%s' is what the arms of %s vary; change its values in the file",
                              name, detail->label);
    if (node_get(detail->root, "confirm") || detail->factors_replaced)
        return TRUE;
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    g_autoptr(GList) names =
        g_list_sort(g_hash_table_get_keys(detail->variables), (GCompareFunc)strcmp);
    for (GList *other = names; other; other = other->next)
        if (strcmp(other->data, name) != 0 && strcmp(other->data, "dir") != 0 &&
            strcmp(other->data, "name") != 0)
            g_ptr_array_add(others, other->data);
    g_ptr_array_add(others, NULL);
    g_autofree char *hint = text_suggest(name, (const char *const *)others->pdata);
    return node_error(set, error, "%s uses no variable '%s'; %s", detail->label, name, hint);
}

// `meant` maps a variable that nothing reads to one nearly like it that something does.
static gboolean check_spelling(const Node *variables, GHashTable *meant, GError **error)
{
    for (guint i = 0; i < node_count(variables); i++) {
        const Node *key = node_at(variables, i)->key;
        const char *other = g_hash_table_lookup(meant, key->text);
        if (other && !node_get(variables, other))
            return node_error(key, error, "nothing reads variable '%s'; did you mean '%s'?",
                              key->text, other);
    }
    return TRUE;
}

static GHashTable *find_misspelt(const SpecDetail *detail)
{
    GHashTable *meant = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree const char **used =
        (const char **)g_hash_table_get_keys_as_array(detail->used, NULL);
    g_autofree char **all = (char **)g_hash_table_get_keys_as_array(detail->variables, NULL);
    for (guint i = 0; all[i] && g_hash_table_size(meant) < MOST_SPELLINGS_CHECKED; i++) {
        if (g_hash_table_contains(detail->used, all[i]))
            continue;
        const char *nearest = text_nearest(all[i], used);
        g_hash_table_insert(meant, all[i], g_strcmp0(nearest, "dir") == 0 ? NULL : (char *)nearest);
    }
    return meant;
}

// An unread variable may only label a case. But when it is a slip for one that has a default, the
// cases or arms would silently all get that default.
static gboolean check_variables(const SpecDetail *detail, GError **error)
{
    g_autoptr(GHashTable) meant = find_misspelt(detail);
    for (guint c = 0; c < detail->cases->len; c++)
        if (!check_spelling(detail->cases->pdata[c], meant, error))
            return FALSE;
    for (guint i = 0; i < detail->levels->len; i++)
        if (!check_spelling(node_get(detail->levels->pdata[i], "vars"), meant, error))
            return FALSE;
    return TRUE;
}

static gboolean check_build(const Node *map, GError **error)
{
    const Node *build = node_get(map, "build");
    return !build || build->used ||
           node_error(
               build->key, error,
               "this `build` never runs, since every arm that it is for has its own; remove it");
}

static gboolean check_factor(const Node *factor, GError **error)
{
    gboolean used = factor->kind == NODE_MAP;
    for (guint i = 0; i < node_count(factor); i++) {
        used |= node_at(factor, i)->used;
        if (!check_build(node_at(factor, i), error))
            return FALSE;
    }
    return used || node_error(factor->key, error,
                              "nothing uses {%s}, so its arms would all be the same; put it in the "
                              "command, or write identical levels as {a: {}, b: {}}",
                              node_name(factor));
}

gboolean check_recipes(const Spec *spec, GError **error)
{
    const SpecDetail *detail = spec->detail;
    for (guint c = 0; c < spec->design->cases->len; c++)
        for (guint arm = 0; arm < spec->design->arms->len; arm++) {
            g_autofree char *failure = NULL;
            g_autoptr(Recipe) recipe = recipe_build(spec, c, arm, error);
            if (!recipe ||
                !space_check(spec, c, design_arm(spec->design, arm)->levels, &failure, error))
                return FALSE;
        }
    for (guint i = 0; i < node_count(detail->sets); i++)
        if (!check_set(detail, node_at(detail->sets, i), error))
            return FALSE;
    const Node *factors = node_get(detail->root, "factors");
    for (guint i = 0; i < node_count(factors); i++)
        if (!check_factor(node_at(factors, i), error))
            return FALSE;
    return detail->factors_replaced ||
           (check_variables(detail, error) && check_build(detail->root, error));
}
