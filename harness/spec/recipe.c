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

static void add_assignment(GArray *env, const Scope *scope, const Node *entry)
{
    Assignment assignment = {scope_expand(scope, entry->key, node_name(entry)), NULL};
    const char *name = assignment.name;
    if (!name || (!is_pattern(entry) && (!*name || strpbrk(name, "*?"))))
        node_refuse(entry->key, "this does not name one environment variable");
    else if (strchr(name, '='))
        node_refuse(entry->key,
                    "the name of an environment variable cannot hold =; write `NAME: value`");
    else if (is_pattern(entry) && !entry->is_null)
        node_refuse(entry, "a pattern can only be unset; give it null, or name one variable");
    else if (!entry->is_null)
        assignment.value = scope_expand(scope, entry, entry->text);
    g_array_append_val(env, assignment);
}

// Patterns go first, so that they never undo what is set beside them. A hook has no case or arm, so
// an entry that cannot be filled in for it is left out; a real fault shows in the recipes.
static void add_env(GArray *env, const Scope *scope, const Node *const *maps, guint count)
{
    for (int patterns = TRUE; patterns >= FALSE; patterns--) {
        for (guint m = 0; m < count; m++) {
            const Node *map = node_get(maps[m], "env");
            for (guint i = 0; i < node_count(map) && !spec_failed(scope->spec); i++) {
                if (is_pattern(node_at(map, i)) != patterns)
                    continue;
                add_assignment(env, scope, node_at(map, i));
                if (!scope->arm_name && !node_tree_check(map->tree, NULL))
                    g_array_set_size(env, env->len - 1);
            }
        }
    }
}

static void read_build(Recipe *recipe, const Scope *scope, const Arm *arm, Layers layers)
{
    const Spec *spec = scope->spec;
    const Node *git = layers_get(&layers, "git"), *levels = spec->detail->levels;
    // One worktree serves every case, so the cases' variables are out of a revision's reach.
    Scope own = git ? scope_of(spec, NONE, arm) : *scope;
    recipe->git = git ? scope_read(&own, git, NULL) : NULL;
    if (git && *recipe->git == '-')
        node_refuse(git, "'%.200s' is not a revision; name a branch, a tag or a commit",
                    recipe->git);
    // Beside revisions, the file's `build` is for them alone, and the user's tree runs as it is.
    for (guint i = 0; !git && node_get(layers.maps[0], "build") && i < node_count(levels); i++)
        if (node_get(node_at(levels, i), "git"))
            layers.maps[0] = NULL;
    recipe->build = command_build(&own, layers_get(&layers, "build"));
    if (spec->relink && !recipe->build)
        node_refuse(spec_place(spec, "relink"),
                    "relinking runs each arm's build again, and '%.200s' has none; give it "
                    "`build`, or --build",
                    arm->name);
}

static Readiness read_ready(const Scope *scope, const Node *map)
{
    const Node *node = node_get(map, "ready"), *command = node_get(node, "command");
    if (node && !node_count(node_get(map, "setup")))
        node_refuse(node->key,
                    "`ready` waits for what a `setup` starts; put it beside that `setup`");
    return (Readiness){command ? NULL : node_pattern(node), command_build(scope, command)};
}

// A level's hooks serve all of its arms, so their environment is none of the other levels'.
static void add_hooks(Recipe *recipe, const Scope *scope, const Node *level, guint factor)
{
    const Node *setup = node_get(level, "setup"), *cleanup = node_get(level, "cleanup");
    if (!node_count(setup) && !node_count(cleanup) && !node_get(level, "ready"))
        return;
    Scope own = scope_of(scope->spec, NONE, NULL);
    scope_add(&own, node_get(level, "vars"));
    LevelHooks hooks = {factor, node_name(level),
                        .env = array_new(sizeof(Assignment), assignment_clear)};
    add_env(hooks.env, &own, (const Node *[]){scope->spec->detail->root}, 1);
    add_env(hooks.env, &own, &level, 1);
    hooks.setup = command_build(scope, setup);
    hooks.ready = read_ready(scope, level);
    hooks.cleanup = command_build(scope, cleanup);
    g_array_append_val(recipe->hooks, hooks);
}

Recipe *spec_recipe(const Spec *spec, guint case_index, guint arm_index)
{
    const Arm *arm = design_arm(spec->design, arm_index);
    Layers layers = {.maps = {spec->detail->root}, .count = 1};
    for (guint f = 0; f < spec->design->factors->len; f++)
        layers.maps[layers.count++] = spec_level(spec, arm->levels, f);
    const Node *command = layers_get(&layers, "command"), *input = spec->detail->input;
    if (node_count(command) == 0)
        node_refuse(
            command ?: spec_level(spec, arm->levels, 0)->key,
            "arm '%.200s' has no `command`; give one at the top of the file, or in each level",
            arm->name);
    Scope scope = scope_of(spec, (int)case_index, arm);
    Recipe *recipe = g_new(Recipe, 1);
    *recipe = (Recipe){.env = array_new(sizeof(Assignment), assignment_clear),
                       .pins = array_new(sizeof(Pin), pin_clear),
                       .hooks = array_new(sizeof(LevelHooks), hooks_clear),
                       .requirements = conditions_new(),
                       .assertions = conditions_new(),
                       .formulas = conditions_new(),
                       .load = {.ramp_s = NAN, .min_rate = NAN}};
    // A governor that the file gives for every device takes the default's place.
    const Node *governor = node_get(spec_key(spec, "system"), "governor");
    if (!governor || governor->kind != NODE_TEXT)
        g_array_append_vals(recipe->pins, &(Pin){NULL, g_strdup("performance"), NAN}, 1);
    for (guint i = 0; i < layers.count; i++) {
        conditions_add(recipe->requirements, &scope, node_get(layers.maps[i], "require"));
        conditions_add(recipe->assertions, &scope, node_get(layers.maps[i], "assert"));
        recipe_read_system(recipe, &scope, node_get(layers.maps[i], "system"));
    }
    recipe->argv = command_build(&scope, command);
    recipe->prepare = command_build(&scope, layers_get(&layers, "prepare"));
    recipe->conclude = command_build(&scope, layers_get(&layers, "conclude"));
    add_env(recipe->env, &scope, layers.maps, 1);
    add_env(recipe->env, &scope, layers.maps + 1, layers.count - 1);
    recipe_read_load(recipe, &scope, layers_get(&layers, "load"));
    for (guint m = 0; m < spec->detail->locators->len; m++)
        if (spec->sources[m] == SOURCE_FORMULA)
            formulas_add(recipe->formulas, &scope, m,
                         g_array_index(spec->detail->locators, Locator, m).formula);
    check_built_ins(spec, recipe->formulas);
    if (input && !input->is_null && !g_str_equal(input->text, "null"))
        recipe->input = scope_expand(&scope, input, input->text);
    read_build(recipe, &scope, arm, layers);
    for (guint f = 0; f + 1 < layers.count; f++)
        add_hooks(recipe, &scope, layers.maps[f + 1], f);
    return recipe;
}

void read_hooks(Spec *spec)
{
    const Node *root = spec->detail->root;
    Scope scope = scope_of(spec, NONE, NULL);
    spec->env = array_new(sizeof(Assignment), assignment_clear);
    add_env(spec->env, &scope, &root, 1);
    spec->setup = command_build(&scope, node_get(root, "setup"));
    spec->ready = read_ready(&scope, root);
    spec->cleanup = command_build(&scope, node_get(root, "cleanup"));
}

// What the file or --set gives and no recipe uses is probably a slip.

enum { MOST_SPELLINGS_CHECKED = 100 };

static void check_unused_set(const SpecDetail *detail, const Node *set)
{
    const char *name = node_name(set);
    for (guint f = 0; f < node_count(detail->factors); f++)
        if (node_get(node_get(node_at(node_at(detail->factors, f), 0), "vars"), name))
            node_refuse(set, "'%s' is what the arms of %s vary; change its values in the file",
                        name, detail->label);
    if (node_get(detail->root, "confirm") || detail->factors_replaced)
        return;
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    g_autoptr(GList) names =
        g_list_sort(g_hash_table_get_keys(detail->variables), (GCompareFunc)strcmp);
    for (GList *other = names; other; other = other->next)
        if (!g_strv_contains((const char *[]){name, "dir", "name", NULL}, other->data))
            g_ptr_array_add(others, other->data);
    g_ptr_array_add(others, NULL);
    g_autofree char *hint = text_suggest(name, (const char *const *)others->pdata);
    node_refuse(set, "%s uses no variable '%s'; %s", detail->label, name, hint);
}

// `meant` maps a variable that nothing reads to one nearly like it that something does.
static void check_spelling(const Node *variables, GHashTable *meant)
{
    for (guint i = 0; i < node_count(variables); i++) {
        const Node *key = node_at(variables, i)->key;
        const char *other = g_hash_table_lookup(meant, key->text);
        if (other && !node_get(variables, other))
            node_refuse(key, "nothing reads variable '%s'; did you mean '%s'?", key->text, other);
    }
}

// An unread variable may only label a case. But when it is a slip for one that has a default, the
// cases or arms would silently all get that default.
static void check_variables(const SpecDetail *detail)
{
    g_autoptr(GHashTable) meant = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree char **used = (char **)g_hash_table_get_keys_as_array(detail->used, NULL);
    g_autofree char **all = (char **)g_hash_table_get_keys_as_array(detail->variables, NULL);
    for (guint i = 0; all[i] && g_hash_table_size(meant) < MOST_SPELLINGS_CHECKED; i++) {
        if (g_hash_table_contains(detail->used, all[i]))
            continue;
        const char *nearest = text_nearest(all[i], (const char **)used);
        g_hash_table_insert(meant, all[i], g_strcmp0(nearest, "dir") == 0 ? NULL : (char *)nearest);
    }
    for (guint c = 0; c < node_count(detail->cases); c++)
        check_spelling(node_at(detail->cases, c), meant);
    for (guint i = 0; i < node_count(detail->levels); i++)
        check_spelling(node_get(node_at(detail->levels, i), "vars"), meant);
}

static void check_build(const Node *map)
{
    const Node *build = node_get(map, "build");
    if (build && !build->used)
        node_refuse(
            build->key,
            "this `build` never runs, since every arm that it is for has its own; remove it");
}

static void check_factor(const Node *factor)
{
    gboolean used = factor->kind == NODE_MAP;
    for (guint i = 0; i < node_count(factor); i++) {
        used |= node_at(factor, i)->used;
        check_build(node_at(factor, i));
    }
    if (!used)
        node_refuse(factor->key,
                    "nothing uses {%s}, so its arms would all be the same; put it in the "
                    "command, or write identical levels as {a: {}, b: {}}",
                    node_name(factor));
}

// Every fault is found before anything runs, so that no later recipe can meet one.
void check_recipes(Spec *spec)
{
    const SpecDetail *detail = spec->detail;
    guint arms = spec->design->arms->len;
    for (guint i = 0; i < spec->design->cases->len * arms && !spec_failed(spec); i++) {
        recipe_free(spec_recipe(spec, i / arms, i % arms));
        spec_allows(spec, i / arms, i % arms);
    }
    for (guint i = 0; i < node_count(detail->sets); i++)
        if (!node_at(detail->sets, i)->used)
            check_unused_set(detail, node_at(detail->sets, i));
    const Node *factors = spec_key(spec, "factors");
    for (guint i = 0; i < node_count(factors); i++)
        check_factor(node_at(factors, i));
    if (!detail->factors_replaced) {
        check_variables(detail);
        check_build(detail->root);
    }
}
