// Factors and their levels, a tuning file's space of settings, and the arms that they make.
#include <string.h>

#include "model/names.h"
#include "spec/detail.h"

gboolean column_check(const Spec *spec, const Node *name, const char *what, GError **error)
{
    const Design *design = spec->design;
    if (names_is_column(design, name->text) || design_find(design->metrics, name->text) != NONE ||
        (strcmp(what, "metric") != 0 && builtin_metric_find(name->text)))
        return node_error(name, error,
                          "'%.200s' is already a column of trials.csv; give this %s another name%s",
                          name->text, what,
                          strcmp(what, "metric") == 0 ? ", and say what to read with `token`" : "");
    return TRUE;
}

static gboolean add_factor(Spec *spec, const Node *name, Node *levels, GError **error)
{
    if (spec->design->factors->len == MOST_FACTORS)
        return node_error(name, error,
                          "there are more factors than the limit of %d; split the experiment",
                          MOST_FACTORS);
    if (node_count(levels) == 0)
        return node_error(name, error,
                          "'%.200s' has no levels; list them under it, the baseline first",
                          name->text);
    if (!column_check(spec, name, "factor", error))
        return FALSE;
    Factor *factor = design_add_factor(spec->design, name->text);
    for (guint i = 0; i < node_count(levels); i++) {
        g_ptr_array_add(factor->levels, g_strdup(node_name(node_at(levels, i))));
        g_ptr_array_add(spec->detail->levels, node_at(levels, i));
        detail_declare(spec->detail, node_get(node_at(levels, i), "vars"));
    }
    g_ptr_array_add(spec->detail->factors, levels);
    return TRUE;
}

gboolean factor_add_values(Spec *spec, const Node *values, const char *key, GError **error)
{
    GPtrArray *pool = spec->detail->pool;
    Node *levels = node_new(pool, NODE_MAP, NULL, values);
    for (guint i = 0; i < node_count(values); i++) {
        Node *value = node_at(values, i);
        value->is_null &= spec->tuning != NULL;
        const char *name = value->is_null ? "unset" : *value->text ? value->text : "empty";
        if (node_get(levels, name))
            return node_error(value, error, "'%.200s' is listed twice; remove one", name);
        Node *level = node_new(pool, NODE_MAP, NULL, value);
        level->key = node_new(pool, NODE_TEXT, name, value);
        node_add(levels, level);
        value->key = values->key;
        node_add(node_put(pool, level, key, NODE_MAP, NULL), value);
    }
    return add_factor(spec, values->key, levels, error);
}

// `owners` maps each thing that a level sets, such as env.X, to the factor that sets it.
static gboolean claim_keys(GHashTable *owners, const char *factor, const char *prefix,
                           const Node *map, GError **error)
{
    for (guint i = 0; i < node_count(map); i++) {
        const Node *value = node_at(map, i);
        g_autofree char *path = g_strconcat(prefix, node_name(value), NULL);
        if (g_strv_contains((const char *const[]){"require", "assert", "setup", "cleanup", NULL},
                            path))
            continue;
        if (value->kind == NODE_MAP && strcmp(path, "load") != 0) {
            g_autofree char *inner = g_strconcat(path, ".", NULL);
            if (!claim_keys(owners, factor, inner, value, error))
                return FALSE;
            continue;
        }
        const char *owner = g_hash_table_lookup(owners, path);
        if (owner && owner != factor)
            return node_error(value->key, error,
                              "factors '%s' and '%s' both set `%s`; let one set it, and the other "
                              "a variable that it uses",
                              owner, factor, path);
        g_hash_table_insert(owners, g_steal_pointer(&path), (char *)factor);
    }
    return TRUE;
}

// Where nothing varies, the one arm is named after the file.
static gboolean add_lone_arm(Spec *spec, GError **error)
{
    GPtrArray *pool = spec->detail->pool;
    const Node *root = spec->detail->root;
    Node *levels = node_new(pool, NODE_MAP, NULL, root);
    node_put(pool, levels, spec->design->name, NODE_MAP, NULL);
    return add_factor(spec, node_new(pool, NODE_TEXT, "command", root), levels, error);
}

gboolean read_factors(Spec *spec, GError **error)
{
    const Node *root = spec->detail->root, *factors = node_get(root, "factors");
    if (factors && node_count(factors) == 0)
        return node_error(factors, error,
                          "`factors` is empty; add one, as in `factors: {threads: [1, 2]}`, or "
                          "remove it to measure a single arm");
    if (!factors && !add_lone_arm(spec, error))
        return FALSE;
    g_autoptr(GHashTable) owners = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < node_count(factors); i++) {
        Node *factor = node_at(factors, i);
        if (factor->kind == NODE_LIST ? !factor_add_values(spec, factor, "vars", error)
                                      : !add_factor(spec, factor->key, factor, error))
            return FALSE;
        const Node *levels = spec->detail->factors->pdata[i];
        for (guint level = 0; level < node_count(levels); level++)
            if (!claim_keys(owners, node_name(factor), "", node_at(levels, level), error))
                return FALSE;
    }
    Design *design = spec->design;
    const Node *compare = node_get(root, "compare");
    if (compare &&
        (design->compare = detail_find(design->factors, compare, "factor", error)) == NONE)
        return FALSE;
    return !compare || design_factor(design, design->compare)->levels->len > 1 ||
           node_error(compare, error,
                      "'%s' has one level, so there is nothing to compare; add another",
                      compare->text);
}

// What a tuning file has in place of factors, and besides.

static gboolean add_knob(Spec *spec, const Node *list, const char *key, GError **error)
{
    if (strpbrk(node_name(list), "*?"))
        return node_error(list->key, error, "a knob cannot be a pattern; give the whole name");
    if (!factor_add_values(spec, list, key, error))
        return FALSE;
    Knob knob = {node_name(list), strcmp(key, "env") == 0};
    g_array_append_val(spec->tuning->knobs, knob);
    GPtrArray *values = g_ptr_array_new();
    g_ptr_array_add(spec->tuning->values, values);
    for (guint i = 0; i < node_count(list); i++) {
        // A winner is printed and exported as it is written, so it must mean just that.
        Node *value = node_at(list, i);
        value->literal = TRUE;
        g_ptr_array_add(values, value->is_null ? NULL : value->text);
    }
    g_hash_table_add(spec->detail->variables, list->key->text);
    return TRUE;
}

gboolean space_check(const Spec *spec, guint case_index, const guint *levels, char **failure,
                     GError **error)
{
    const Node *constraints = node_get(spec->detail->root, "constraints");
    *failure = NULL;
    if (!constraints)
        return TRUE;
    Scope scope =
        detail_scope(spec, (int)case_index, &(Arm){.name = "any", .levels = (guint *)levels});
    for (guint f = 0; f < spec->detail->factors->len; f++)
        scope_add_first(&scope, node_get(detail_level(spec, levels, f), "env"));
    scope.constrained = spec->detail->root;
    g_autoptr(GPtrArray) conditions = conditions_new();
    if (!conditions_add(conditions, &scope, NULL, constraints, error))
        return FALSE;
    *failure = conditions_check(conditions, NULL);
    return TRUE;
}

gboolean spec_allows(const Spec *spec, guint case_index, guint arm)
{
    g_autofree char *failure = NULL;
    return space_check(spec, case_index, design_arm(spec->design, arm)->levels, &failure, NULL) &&
           !failure;
}

static gboolean check_default(const Spec *spec, GError **error)
{
    const guint first[MOST_FACTORS] = {0};
    for (guint c = 0; c < spec->design->cases->len; c++) {
        g_autofree char *failure = NULL;
        if (!space_check(spec, c, first, &failure, error))
            return FALSE;
        if (failure)
            return node_error(node_get(spec->detail->root, "constraints"), error,
                              "the default setting breaks a constraint in case '%s' (%s); list "
                              "values that meet them first",
                              design_case(spec->design, c)->name, failure);
    }
    return TRUE;
}

gboolean read_space(Spec *spec, GError **error)
{
    const Node *space = node_get(spec->detail->root, "space");
    spec->tuning = g_new(Tuning, 1);
    *spec->tuning =
        (Tuning){.knobs = g_array_new(FALSE, TRUE, sizeof(Knob)),
                 .values = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
                 .effective = g_array_new(FALSE, TRUE, sizeof(guint))};
    for (guint i = 0; i < node_count(space); i++) {
        const Node *knobs = node_at(space, i);
        for (guint k = 0; k < node_count(knobs); k++)
            if (!add_knob(spec, node_at(knobs, k), node_name(knobs), error))
                return FALSE;
    }
    if (spec->tuning->knobs->len == 0)
        return node_error(space, error,
                          "`space` is empty; list what to try, as in {vars: {threads: [1, 2]}}");
    return check_default(spec, error);
}

gboolean read_tuning(Spec *spec, GError **error)
{
    const Node *root = spec->detail->root, *effective = node_get(root, "effective");
    const Node *confirm = node_get(root, "confirm");
    Tuning *tuning = spec->tuning;
    if (!tuning)
        return TRUE;
    for (guint i = 0; i < node_count(effective); i++) {
        int metric = detail_find(spec->design->metrics, node_at(effective, i), "metric", error);
        if (metric == NONE)
            return FALSE;
        g_array_append_val(tuning->effective, metric);
    }
    Scope scope = detail_scope(spec, NONE, NULL);
    return (!confirm || scope_expand(&scope, confirm, confirm->text, &tuning->confirm, error)) &&
           command_build(&scope, node_get(root, "identity"), &tuning->identity, error);
}

// The arms: every combination of levels that the constraints admit.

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

gboolean read_arms(Spec *spec, GError **error)
{
    Design *design = spec->design;
    const Node *varied = node_get(spec->detail->root, spec->tuning ? "space" : "factors");
    const Node *place = varied ? varied->key : spec->detail->root;
    double arms = 1;
    for (guint f = 0; f < design->factors->len; f++)
        arms *= design_factor(design, f)->levels->len;
    if (arms > MOST_ARMS)
        return node_error(place, error,
                          "these make %.6g arms, above the limit of %d; use fewer levels", arms,
                          MOST_ARMS);
    if (arms * design->cases->len > MOST_ARMS_BY_CASES)
        return node_error(place, error,
                          "%.0f arms x %u cases is above the limit of %d; split the experiment",
                          arms, design->cases->len, MOST_ARMS_BY_CASES);
    guint levels[MOST_FACTORS] = {0};
    gsize name_bytes = 0;
    do {
        gboolean admitted = FALSE;
        for (guint c = 0; !admitted && c < design->cases->len; c++) {
            g_autofree char *failure = NULL;
            if (!space_check(spec, c, levels, &failure, error))
                return FALSE;
            admitted = !failure;
        }
        if (!admitted)
            continue;
        char *name = design_add_arm(design, NULL, levels)->name;
        if (!g_hash_table_insert(spec->detail->arm_indexes, name,
                                 GUINT_TO_POINTER(design->arms->len)))
            return node_error(
                place, error,
                "two arms would be called '%.200s', since + joins their levels; rename a level",
                name);
        name_bytes += strlen(name);
        if (name_bytes > 4 * (gsize)MOST_FILE_BYTES)
            return node_error(
                place, error,
                "the arms' names are too long for so many arms; shorten the levels' names");
    } while (next_levels(design, levels));
    return design->arms->len > 1 || !spec->tuning ||
           node_error(place, error,
                      "there is only one candidate, so there is nothing to compare; add a second "
                      "value, or loosen the constraints");
}
