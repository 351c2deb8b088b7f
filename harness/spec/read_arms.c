// Factors and their levels, a tuning file's space of settings, and the arms that they make.
#include <string.h>

#include "model/names.h"
#include "spec/detail.h"

void column_check(const Spec *spec, const Node *name, const char *what)
{
    const Design *design = spec->design;
    gboolean is_metric = g_str_equal(what, "metric");
    if (names_is_column(design, name->text) || design_find(design->metrics, name->text) != NONE ||
        (!is_metric && builtin_metric_find(name->text)))
        node_refuse(name, "'%.200s' is already a column of trials.csv; give this %s another name%s",
                    name->text, what, is_metric ? ", and say what to read with `token`" : "");
}

static void add_factor(Spec *spec, const Node *name, Node *levels)
{
    if (spec->design->factors->len == MOST_FACTORS)
        node_refuse(name, "there are more factors than the limit of %d; split the experiment",
                    MOST_FACTORS);
    if (node_count(levels) == 0)
        node_refuse(name, "'%.200s' has no levels; list them under it, the baseline first",
                    name->text);
    column_check(spec, name, "factor");
    Factor *factor = design_add_factor(spec->design, name->text);
    for (guint i = 0; i < node_count(levels); i++) {
        g_ptr_array_add(factor->levels, g_strdup(node_name(node_at(levels, i))));
        node_add(spec->detail->levels, node_at(levels, i));
        variables_declare(spec, node_get(node_at(levels, i), "vars"));
    }
    node_add(spec->detail->factors, levels);
}

// Spells a list of values out as levels, each of which sets one under `key`: "vars" or "env".
static Node *levels_from_values(const Spec *spec, const Node *values, const char *key)
{
    Node *levels = node_new(values, NODE_MAP, NULL);
    for (guint i = 0; i < node_count(values); i++) {
        Node *value = node_at(values, i), *level = node_new(value, NODE_MAP, NULL);
        value->is_null &= spec->tuning != NULL;
        const char *name = value->is_null ? "unset" : *value->text ? value->text : "empty";
        if (node_get(levels, name))
            node_refuse(value, "'%.200s' is listed twice; remove one", name);
        level->key = node_new(value, NODE_TEXT, name);
        node_add(levels, level);
        value->key = values->key;
        node_add(node_put(level, key, NODE_MAP, NULL), value);
    }
    return levels;
}

// No two factors may set the same thing. `owners` maps each, such as env.X, to its factor.
static void check_owners(GHashTable *owners, const char *factor, const char *prefix,
                         const Node *map)
{
    static const char *const additive[] = {"require", "assert", "setup", "ready", "cleanup", NULL};
    for (guint i = 0; i < node_count(map); i++) {
        const Node *value = node_at(map, i);
        g_autofree char *path = g_strconcat(prefix, node_name(value), NULL);
        if (g_strv_contains(additive, path))
            continue;
        if (value->kind == NODE_MAP && !g_str_equal(path, "load")) {
            g_autofree char *inner = g_strconcat(path, ".", NULL);
            check_owners(owners, factor, inner, value);
            continue;
        }
        const char *owner = g_hash_table_lookup(owners, path);
        if (owner && owner != factor)
            node_refuse(value->key,
                        "factors '%s' and '%s' both set `%s`; let one set it, and the other "
                        "a variable that it uses",
                        owner, factor, path);
        g_hash_table_insert(owners, g_steal_pointer(&path), (char *)factor);
    }
}

static void add_knob(Spec *spec, const Node *list, const char *key)
{
    if (strpbrk(node_name(list), "*?"))
        node_refuse(list->key, "a knob cannot be a pattern; give the whole name");
    add_factor(spec, list->key, levels_from_values(spec, list, key));
    json_t *values = json_array();
    for (guint i = 0; i < node_count(list); i++) {
        // A winner is printed and exported as it is written, so it must mean just that.
        Node *value = node_at(list, i);
        value->literal = TRUE;
        json_array_append_new(values, json_from_text(value->is_null ? NULL : value->text));
    }
    json_array_append_new(spec->tuning->knobs,
                          json_pack("{ss sb so}", "name", node_name(list), "env",
                                    g_str_equal(key, "env"), "values", values));
    g_hash_table_add(spec->detail->variables, list->key->text);
}

// A tuning file has this in place of factors.
static void read_space(Spec *spec, const Node *space)
{
    spec->tuning = g_new(Tuning, 1);
    *spec->tuning = (Tuning){json_array(), .effective = g_array_new(FALSE, TRUE, sizeof(guint))};
    for (guint i = 0; i < node_count(space); i++) {
        const Node *knobs = node_at(space, i);
        for (guint k = 0; k < node_count(knobs) && !spec_failed(spec); k++)
            add_knob(spec, node_at(knobs, k), node_name(knobs));
    }
    if (spec->design->factors->len == 0)
        node_refuse(space, "`space` is empty; list what to try, as in {vars: {threads: [1, 2]}}");
}

void read_factors(Spec *spec)
{
    Design *design = spec->design;
    const Node *factors = spec_key(spec, "factors"), *compare = spec_key(spec, "compare");
    if (spec_key(spec, "space")) {
        read_space(spec, spec_key(spec, "space"));
    } else if (!factors) {
        // Where nothing varies, the one arm is named after the file.
        Node *levels = node_new(spec->detail->root, NODE_MAP, NULL);
        node_put(levels, design->name, NODE_MAP, NULL);
        add_factor(spec, node_new(levels, NODE_TEXT, "command"), levels);
    } else if (node_count(factors) == 0) {
        node_refuse(factors, "`factors` is empty; add one, as in `factors: {threads: [1, 2]}`, or "
                             "remove it to measure a single arm");
    }
    g_autoptr(GHashTable) owners = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < node_count(factors) && !spec_failed(spec); i++) {
        Node *factor = node_at(factors, i);
        Node *levels =
            factor->kind == NODE_LIST ? levels_from_values(spec, factor, "vars") : factor;
        add_factor(spec, factor->key, levels);
        for (guint level = 0; level < node_count(levels); level++)
            check_owners(owners, node_name(factor), "", node_at(levels, level));
    }
    design->compare = node_find(compare, design->factors, "factor");
    if (compare && design->compare != NONE &&
        design_factor(design, design->compare)->levels->len < 2)
        node_refuse(compare, "'%s' has one level, so there is nothing to compare; add another",
                    compare->text);
}

void read_tuning(Spec *spec)
{
    const Node *effective = spec_key(spec, "effective"), *confirm = spec_key(spec, "confirm");
    if (!spec->tuning)
        return;
    for (guint i = 0; i < node_count(effective); i++) {
        int metric = node_find(node_at(effective, i), spec->design->metrics, "metric");
        g_array_append_val(spec->tuning->effective, metric);
    }
    Scope scope = scope_of(spec, NONE, NULL);
    spec->tuning->confirm = confirm ? scope_expand(&scope, confirm, confirm->text) : NULL;
    spec->tuning->identity = command_build(&scope, spec_key(spec, "identity"));
}

// The first constraint that these levels break in this case, or NULL.
static char *broken_constraint(const Spec *spec, guint case_index, const guint *levels)
{
    if (!spec_key(spec, "constraints"))
        return NULL;
    Scope scope = scope_of(spec, (int)case_index, &(Arm){.name = "any", .levels = (guint *)levels});
    for (guint f = 0; f < spec->design->factors->len; f++)
        scope_add(&scope, node_get(spec_level(spec, levels, f), "env"));
    scope.constrains = TRUE;
    g_autoptr(GPtrArray) conditions = conditions_new();
    conditions_add(conditions, &scope, spec_key(spec, "constraints"));
    return conditions_check(conditions, NULL);
}

static gboolean allows(const Spec *spec, guint case_index, const guint *levels)
{
    g_autofree char *failure = broken_constraint(spec, case_index, levels);
    return !failure;
}

gboolean spec_allows(const Spec *spec, guint case_index, guint arm)
{
    return allows(spec, case_index, design_arm(spec->design, arm)->levels);
}

// The last factor varies fastest. FALSE after the last combination.
static gboolean next_levels(const Design *design, guint *levels)
{
    for (guint f = design->factors->len; f-- > 0;) {
        if (++levels[f] < design_factor(design, f)->levels->len)
            return TRUE;
        levels[f] = 0;
    }
    return FALSE;
}

// The arms are the combinations of levels that the constraints admit in some case.
void read_arms(Spec *spec)
{
    Design *design = spec->design;
    guint levels[MOST_FACTORS] = {0};
    for (guint c = 0; c < design->cases->len; c++) {
        g_autofree char *failure = broken_constraint(spec, c, levels);
        if (failure)
            node_refuse(spec_key(spec, "constraints"),
                        "the default setting breaks a constraint in case '%s' (%s); list "
                        "values that meet them first",
                        design_case(design, c)->name, failure);
    }
    const Node *varied = spec_key(spec, spec->tuning ? "space" : "factors");
    const Node *place = varied ? varied->key : spec->detail->root;
    double arms = 1;
    for (guint f = 0; f < design->factors->len; f++)
        arms *= design_factor(design, f)->levels->len;
    if (arms > MOST_ARMS)
        node_refuse(place, "these make %.6g arms, above the limit of %d; use fewer levels", arms,
                    MOST_ARMS);
    if (arms * design->cases->len > MOST_ARMS_BY_CASES)
        node_refuse(place, "%.0f arms x %u cases is above the limit of %d; split the experiment",
                    arms, design->cases->len, MOST_ARMS_BY_CASES);
    gsize name_bytes = 0;
    do {
        gboolean admitted = FALSE;
        for (guint c = 0; !admitted && c < design->cases->len; c++)
            admitted = allows(spec, c, levels);
        if (!admitted)
            continue;
        char *name = design_add_arm(design, NULL, levels)->name;
        if (!g_hash_table_insert(spec->detail->arm_indexes, name,
                                 GUINT_TO_POINTER(design->arms->len)))
            node_refuse(
                place,
                "two arms would be called '%.200s', since + joins their levels; rename a level",
                name);
        if ((name_bytes += strlen(name)) > 4 * (gsize)MOST_FILE_BYTES)
            node_refuse(place,
                        "the arms' names are too long for so many arms; shorten the levels' names");
    } while (!spec_failed(spec) && next_levels(design, levels));
    if (spec->tuning && design->arms->len < 2)
        node_refuse(place,
                    "there is only one candidate, so there is nothing to compare; add a second "
                    "value, or loosen the constraints");
}
