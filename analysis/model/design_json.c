// The design in run.json; docs/run-folder.md describes its fields.
#include "model/better.h"

#include <math.h>
#include <string.h>

static json_t *name_of(const GPtrArray *entries, int index)
{
    return json_from_text(index == NONE ? NULL : *(char **)entries->pdata[index]);
}

static json_t *factor_to_json(const Design *design, guint index)
{
    const Factor *factor = design_factor(design, index);
    return json_pack("{so so}", "name", json_from_text(factor->name), "levels",
                     json_from_texts(factor->levels));
}

static json_t *arm_to_json(const Design *design, guint index)
{
    const Arm *arm = design_arm(design, index);
    json_t *levels = json_array();
    for (guint f = 0; f < design->factors->len; f++)
        json_array_append_new(levels, json_integer(arm->levels[f]));
    return json_pack("{so so}", "name", json_from_text(arm->name), "levels", levels);
}

static json_t *case_to_json(const Design *design, guint index)
{
    const Case *entry = design_case(design, index);
    return json_pack("{so so sf}", "name", json_from_text(entry->name), "size",
                     json_from_number(entry->size), "weight", entry->weight);
}

static json_t *metric_to_json(const Design *design, guint index)
{
    const Metric *metric = design_metric(design, index);
    return json_pack(
        "{so so ss ss sb so so so* so*}", "name", json_from_text(metric->name), "unit",
        json_from_text(metric->unit), "role", role_names[metric->role], "better",
        better_name(metric), "exact", metric->exact, "ceiling", json_from_number(metric->ceiling),
        "reference", json_from_number(metric->reference), "shown",
        metric->shown ? json_true() : NULL, "guessed", metric->better_guessed ? json_true() : NULL);
}

static json_t *ratio_to_json(const Design *design, guint index)
{
    const Ratio *ratio = design->ratios->pdata[index];
    json_t *weights = json_array();
    for (guint arm = 0; arm < design->arms->len; arm++)
        json_array_append_new(weights, json_real(ratio->weights[arm]));
    return json_pack("{so so so}", "name", json_from_text(ratio->name), "weights", weights,
                     "metric", name_of(design->metrics, ratio->metric));
}

static json_t *claim_to_json(const Design *design, guint index)
{
    const Claim *claim = design->claims->pdata[index];
    return json_pack("{so so so so so so so*}", "is", json_from_text(claim->text), "case",
                     name_of(design->cases, claim->case_index), "arm",
                     name_of(design->arms, claim->arm), "metric",
                     name_of(design->metrics, claim->metric), "ratio",
                     name_of(design->ratios, claim->ratio), "soc", json_from_text(claim->soc),
                     "runtime", claim->runtime ? json_from_text(claim->runtime) : NULL);
}

static json_t *fit_to_json(const Design *design)
{
    const Fit *fit = &design->fit;
    if (fit->metric == NONE)
        return json_null();
    return json_pack("{so so so so so*}", "metric", name_of(design->metrics, fit->metric), "size",
                     json_from_text(fit->size_name), "share_arm",
                     name_of(design->arms, fit->share_arm), "min_share",
                     json_from_number(fit->min_share), "crossing",
                     fit->crossing ? json_true() : NULL);
}

// Reads the optional member `key`, which names one of `entries`.
static gboolean read_name(const json_t *object, const char *key, const GPtrArray *entries,
                          int *index, GError **error)
{
    const char *name = json_get_text(object, key, NULL);
    *index = name ? design_find(entries, name) : NONE;
    return !name || *index != NONE || error_input(error, "there is no %s '%s'", key, name);
}

static gboolean read_choice(const json_t *object, const char *key, const char *const *choices,
                            guint *choice, GError **error)
{
    const char *name = json_get_text(object, key, choices[0]);
    for (*choice = 0; choices[*choice]; ++*choice)
        if (strcmp(choices[*choice], name) == 0)
            return TRUE;
    return error_input(error, "'%s' is not a known %s", name, key);
}

static gboolean read_factor(Design *design, const json_t *object, GError **error)
{
    Factor *factor = design_add_factor(design, json_get_text(object, "name", ""));
    const json_t *levels = json_object_get(object, "levels");
    for (gsize i = 0; i < json_array_size(levels); i++) {
        const char *level = json_string_value(json_array_get(levels, i));
        if (!level)
            return error_input(error, "a level of '%s' is not text", factor->name);
        g_ptr_array_add(factor->levels, g_strdup(level));
    }
    return TRUE;
}

static gboolean read_arm(Design *design, const json_t *object, GError **error)
{
    g_autofree guint *levels = g_new0(guint, design->factors->len);
    for (guint f = 0; f < design->factors->len; f++) {
        const json_t *level = json_array_get(json_object_get(object, "levels"), f);
        levels[f] = (guint)json_integer_value(level);
        if (!json_is_integer(level) || levels[f] >= design_factor(design, f)->levels->len)
            return error_input(error, "an arm has no level of '%s'",
                               design_factor(design, f)->name);
    }
    design_add_arm(design, json_get_text(object, "name", NULL), levels);
    return TRUE;
}

static gboolean read_case(Design *design, const json_t *object, GError **error)
{
    Case *entry = design_add_case(design, json_get_text(object, "name", ""));
    // No benchmark may have this name.
    entry->is_geomean = design->suite && g_str_equal(entry->name, GEOMEAN_NAME);
    entry->size = json_get_number(object, "size", NAN);
    entry->weight = json_get_number(object, "weight", 1);
    return entry->weight >= 0 || error_input(error, "'%s' has a negative weight", entry->name);
}

static gboolean read_metric(Design *design, const json_t *object, GError **error)
{
    guint role = 0, better = 0;
    if (!read_choice(object, "role", role_names, &role, error) ||
        !read_choice(object, "better", (const char *[]){"lower", "higher", NULL}, &better, error))
        return FALSE;
    Metric *metric = design_add_metric(design, json_get_text(object, "name", ""),
                                       json_get_text(object, "unit", ""), role);
    metric->higher_is_better = better == 1;
    metric->better_guessed = json_is_true(json_object_get(object, "guessed"));
    metric->shown = json_is_true(json_object_get(object, "shown"));
    metric->exact = json_is_true(json_object_get(object, "exact"));
    metric->ceiling = json_get_number(object, "ceiling", NAN);
    metric->reference = json_get_number(object, "reference", NAN);
    return TRUE;
}

static gboolean read_ratio(Design *design, const json_t *object, GError **error)
{
    Ratio *ratio = design_add_ratio(design, json_get_text(object, "name", ""));
    const json_t *weights = json_object_get(object, "weights");
    for (guint arm = 0; arm < design->arms->len; arm++)
        ratio->weights[arm] = json_number_value(json_array_get(weights, arm));
    return read_name(object, "metric", design->metrics, &ratio->metric, error);
}

static gboolean read_claim(Design *design, const json_t *object, GError **error)
{
    Claim *claim = design_add_claim(design, json_get_text(object, "is", ""), error);
    if (!claim)
        return FALSE;
    claim->soc = g_strdup(json_get_text(object, "soc", NULL));
    claim->runtime = g_strdup(json_get_text(object, "runtime", NULL));
    return read_name(object, "case", design->cases, &claim->case_index, error) &&
           read_name(object, "arm", design->arms, &claim->arm, error) &&
           read_name(object, "metric", design->metrics, &claim->metric, error) &&
           read_name(object, "ratio", design->ratios, &claim->ratio, error);
}

static gboolean read_fit(Design *design, const json_t *object, GError **error)
{
    design->fit.size_name = g_strdup(json_get_text(object, "size", NULL));
    design->fit.min_share = json_get_number(object, "min_share", NAN);
    design->fit.crossing = json_is_true(json_object_get(object, "crossing"));
    return read_name(object, "metric", design->metrics, &design->fit.metric, error) &&
           read_name(object, "share_arm", design->arms, &design->fit.share_arm, error);
}

static gboolean read_rules(Design *design, const json_t *object, GError **error)
{
    design->question = g_strdup(json_get_text(object, "question", NULL));
    design->soc = g_strdup(json_get_text(object, "soc", NULL));
    design->margin = json_get_number(object, "margin", design->margin);
    design->tail = json_get_number(object, "tail", NAN);
    design->confidence = json_get_number(object, "confidence", design->confidence);
    design->time_budget_s = json_get_number(object, "time_budget_s", NAN);
    double suite = json_get_number(object, "suite", 1);
    double fewest = json_get_number(object, "min_blocks", design->min_blocks);
    double most = json_get_number(object, "max_blocks", design->max_blocks);
    if (design->margin < 0 || design->tail <= 0 || design->tail > 1 || design->confidence <= 0 ||
        design->confidence >= 1 || suite < 1 || suite > G_MAXINT || fewest < FEWEST_TRIALS ||
        most < fewest || most > G_MAXINT)
        return error_input(error,
                           "margin, tail, confidence, suite or a block count is out of range");
    design->batch_size = (guint)suite;
    design->min_blocks = (guint)fewest;
    design->max_blocks = (guint)most;
    design->planned_blocks =
        (guint)CLAMP(json_get_number(object, "planned_blocks", 0), 0, G_MAXINT);
    for (Turns turns = TURNS_NONE + 1; turns < TURNS_COUNT; turns++)
        if (json_is_true(json_object_get(object, turns_words[turns].key)))
            design->turns = turns;
    design->open_ended = json_is_true(json_object_get(object, "open_ended"));
    gboolean cheap = g_str_equal(json_get_text(object, "precision", ""), "auto");
    design->precision = cheap ? NAN : json_get_number(object, "precision", INFINITY);
    return read_choice(object, "layout", layout_names, &design->layout, error) &&
           read_name(object, "compare", design->factors, &design->compare, error);
}

// In the order in which they can be read: each may refer to those before it.
static const struct {
    const char *key;
    gsize offset;
    gboolean required;
    json_t *(*write)(const Design *, guint);
    gboolean (*read)(Design *, const json_t *, GError **);
} lists[] = {
    {"factors", offsetof(Design, factors), FALSE, factor_to_json, read_factor},
    {"arms", offsetof(Design, arms), TRUE, arm_to_json, read_arm},
    {"cases", offsetof(Design, cases), TRUE, case_to_json, read_case},
    {"metrics", offsetof(Design, metrics), TRUE, metric_to_json, read_metric},
    {"ratios", offsetof(Design, ratios), FALSE, ratio_to_json, read_ratio},
    {"claims", offsetof(Design, claims), FALSE, claim_to_json, read_claim},
};

json_t *design_to_json(const Design *design)
{
    json_t *object = json_pack(
        "{so so ss so sf sf si si si so so so}", "name", json_from_text(design->name), "question",
        json_from_text(design->question), "layout", layout_names[design->layout], "compare",
        name_of(design->factors, design->compare), "margin", design->margin, "confidence",
        design->confidence, "suite", design->batch_size, "min_blocks", design->min_blocks,
        "max_blocks", design->max_blocks, "time_budget_s", json_from_number(design->time_budget_s),
        "soc", json_from_text(design->soc), "fit", fit_to_json(design));
    if (design->turns)
        json_object_set_new(object, turns_words[design->turns].key, json_true());
    if (!isnan(design->tail))
        json_object_set_new(object, "tail", json_real(design->tail));
    if (design->method > 1)
        json_object_update_new(
            object, json_pack("{si sb so}", "planned_blocks", design->planned_blocks, "open_ended",
                              design->open_ended, "precision",
                              isnan(design->precision)   ? json_string("auto")
                              : isinf(design->precision) ? json_string("none")
                                                         : json_real(design->precision)));
    // The key "suite" holds the size of a batch.
    if (design->suite)
        json_object_set_new(object, "benchmarks",
                            json_pack("{sb}", "allow_missing", design->allow_missing));
    for (guint i = 0; i < G_N_ELEMENTS(lists); i++) {
        json_t *array = json_array();
        const GPtrArray *entries = G_STRUCT_MEMBER(GPtrArray *, design, lists[i].offset);
        for (guint j = 0; j < entries->len; j++)
            json_array_append_new(array, lists[i].write(design, j));
        json_object_set_new(object, lists[i].key, array);
    }
    return object;
}

static gboolean read_design(Design *design, const json_t *object, GError **error)
{
    const json_t *benchmarks = json_object_get(object, "benchmarks");
    design->suite = json_is_object(benchmarks);
    design->allow_missing = json_is_true(json_object_get(benchmarks, "allow_missing"));
    for (guint i = 0; i < G_N_ELEMENTS(lists); i++) {
        const json_t *array = json_object_get(object, lists[i].key);
        if (lists[i].required && json_array_size(array) == 0)
            return error_input(error, "it lists no %s", lists[i].key);
        for (gsize j = 0; j < json_array_size(array); j++)
            if (!lists[i].read(design, json_array_get(array, j), error))
                return FALSE;
    }
    return read_rules(design, object, error) &&
           read_fit(design, json_object_get(object, "fit"), error);
}

Design *design_from_json(const json_t *object, GError **error)
{
    g_autoptr(Design) design = design_new(json_get_text(object, "name", ""));
    if (read_design(design, object, error))
        return g_steal_pointer(&design);
    g_prefix_error(error, "the design is damaged: ");
    return NULL;
}

Design *design_copy(const Design *design)
{
    g_autoptr(json_t) object = design_to_json(design);
    Design *copy = design_from_json(object, NULL);
    g_assert(copy);
    copy->method = design->method;
    return copy;
}
