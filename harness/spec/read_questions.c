// What an experiment asks besides its comparisons: ratios between arms, a fit, and claims.
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "spec/detail.h"
#include "spec/keys.h"

// Adds `sign` for each arm in `names`, and an earlier ratio's weights times `sign`.
static gboolean weigh(const Spec *spec, Ratio *ratio, const Node *names, double sign,
                      gboolean inherits_metric, GError **error)
{
    const Design *design = spec->design;
    for (guint i = 0; i < node_count(names); i++) {
        const Node *name = node_at(names, i);
        int index = design_find(design->ratios, name->text);
        const Ratio *earlier = index == NONE ? NULL : design->ratios->pdata[index];
        if (!earlier || earlier == ratio) {
            int arm = detail_find_arm(spec, name, error);
            if (arm == NONE)
                return FALSE;
            ratio->weights[arm] += sign;
            continue;
        }
        for (guint arm = 0; arm < design->arms->len; arm++)
            ratio->weights[arm] += sign * earlier->weights[arm];
        if (!inherits_metric || earlier->metric == NONE)
            continue;
        if (ratio->metric != NONE && ratio->metric != earlier->metric)
            return node_error(name, error,
                              "these ratios are of different metrics; say which with `metric`");
        ratio->metric = earlier->metric;
    }
    return TRUE;
}

static gboolean read_ratio(Spec *spec, const Node *entry, GError **error)
{
    Design *design = spec->design;
    if (g_hash_table_contains(spec->detail->arm_indexes, node_name(entry)))
        return node_error(entry->key, error, "'%.200s' is an arm; give the ratio another name",
                          node_name(entry));
    Ratio *ratio = design_add_ratio(design, node_name(entry));
    const Node *metric = node_get(entry, "metric");
    if (metric && (ratio->metric = detail_find(design->metrics, metric, "metric", error)) == NONE)
        return FALSE;
    if (!weigh(spec, ratio, node_get(entry, "of"), 1, !metric, error) ||
        !weigh(spec, ratio, node_get(entry, "to"), -1, !metric, error))
        return FALSE;
    double sum = 0, size = 0;
    for (guint arm = 0; arm < design->arms->len; arm++) {
        sum += ratio->weights[arm];
        size += fabs(ratio->weights[arm]);
    }
    if (sum != 0 || !isfinite(size))
        return node_error(entry, error,
                          "`of` and `to` must name equally many arms, or the ratio would have a "
                          "unit; even them out");
    return size > 0 ||
           node_error(entry, error,
                      "`of` and `to` cancel, so the ratio is always 1; name different arms");
}

static gboolean read_share(Spec *spec, const Node *node, GError **error)
{
    Fit *fit = &spec->design->fit;
    const Node *arm = node_get(node, "arm"), *share = node_get(node, "min_share");
    if (arm && !share)
        return node_error(arm->key, error,
                          "`arm` acts only with `min_share`; add that, or remove it");
    if (!share || (arm && spec->detail->factors_replaced))
        return TRUE;
    fit->min_share = share->number;
    fit->share_arm = arm ? detail_find_arm(spec, arm, error) : 0;
    return fit->share_arm != NONE;
}

static gboolean read_fit(Spec *spec, const Node *node, GError **error)
{
    Design *design = spec->design;
    const Node *size = node_get(node, "size"), *name = node_get(node, "metric");
    int metric =
        name ? detail_find(design->metrics, name, "metric", error) : detail_sole_metric(design);
    if (metric == NONE)
        return !name && node_error(node, error,
                                   "several metrics are primary; say which to fit with `metric`");
    design->fit.crossing = node_get_number(node, "crossing", 0) != 0;
    gboolean distinct = FALSE;
    for (guint c = 0; c < design->cases->len; c++) {
        Case *entry = design_case(design, c);
        Scope scope = detail_scope(spec, (int)c, NULL);
        if (!condition_calculate(&scope, size, &entry->size, error))
            return FALSE;
        if (!isfinite(entry->size))
            return node_error(
                size, error,
                "the size of case '%s' is not a finite number; check for a division by zero",
                entry->name);
        distinct |= entry->size != design_case(design, 0)->size;
    }
    // --case may leave too few sizes, and the comparisons are still worth running.
    if (!distinct)
        return design->cases->len < node_count(node_get(spec->detail->root, "cases")) ||
               node_error(size, error,
                          "a fit needs at least two distinct sizes; add a case of another size");
    design->fit.metric = metric;
    g_auto(GStrv) without_braces = g_strsplit_set(size->text, "{}", -1);
    design->fit.size_name = g_strjoinv("", without_braces);
    return read_share(spec, node, error);
}

static void read_differ(Spec *spec)
{
    const Node *names = node_get(spec->detail->root, "differ");
    guint count = node_count(names);
    spec->differ = count ? g_new0(char *, count + 1) : NULL;
    for (guint i = 0; i < count; i++)
        spec->differ[i] = g_strdup(node_at(names, i)->text);
}

gboolean read_contrasts(Spec *spec, GError **error)
{
    read_differ(spec);
    const Node *root = spec->detail->root, *ratios = node_get(root, "ratios"),
               *fit = node_get(root, "fit");
    if (node_count(ratios) > MOST_RATIOS)
        return node_error(ratios, error,
                          "there are more ratios than the limit of %d; keep those that you need",
                          MOST_RATIOS);
    for (guint i = 0; i < node_count(ratios); i++)
        if (!read_ratio(spec, node_at(ratios, i), error))
            return FALSE;
    return !fit || read_fit(spec, fit, error);
}

// `expect`: claims, each narrowed to the comparisons that it is about.

static gboolean narrow_metric(Spec *spec, const Node *entry, Claim *claim, GError **error)
{
    const Design *design = spec->design;
    const Node *name = node_get(entry, "metric");
    int own = claim->ratio == NONE ? NONE : ((Ratio *)design->ratios->pdata[claim->ratio])->metric;
    if (!name) {
        gboolean has_amount = claim->kind >= CLAIM_BETTER_BY && claim->kind <= CLAIM_AT_MOST;
        return !has_amount || own != NONE || detail_sole_metric(design) != NONE ||
               node_error(entry, error,
                          "several metrics are primary, so '%s' must say which; write {metric: "
                          "NAME, is: \"%s\"}",
                          claim->text, claim->text);
    }
    claim->metric = detail_find(design->metrics, name, "metric", error);
    if (claim->metric == NONE)
        return FALSE;
    return own == NONE || own == claim->metric ||
           node_error(
               name, error,
               "the claim matches no comparison, since that ratio is of '%s'; remove `metric`",
               design_metric(design, own)->name);
}

static gboolean narrow_ratio(Spec *spec, const Node *entry, Claim *claim, GError **error)
{
    const Node *name = node_get(entry, "ratio");
    if (!name)
        return TRUE;
    if (node_get(entry, "arm"))
        return node_error(name, error, "a claim is about an arm or a ratio; keep one of the two");
    claim->ratio = detail_find(spec->design->ratios, name, "ratio", error);
    return claim->ratio != NONE;
}

static void copy_for_level(Design *design, Claim *claim, guint level)
{
    for (guint arm = 0; arm < design->arms->len; arm++) {
        if (design_arm(design, arm)->levels[design->compare] != level)
            continue;
        Claim *copy = claim;
        if (claim->arm != NONE) {
            copy = g_memdup2(claim, sizeof *claim);
            copy->text = g_strdup(claim->text);
            copy->soc = g_strdup(claim->soc);
            copy->runtime = g_strdup(claim->runtime);
            g_ptr_array_add(design->claims, copy);
        }
        copy->arm = (int)arm;
    }
}

static gboolean narrow_arm(Spec *spec, const guint *baselines, const Node *name, Claim *claim,
                           GError **error)
{
    Design *design = spec->design;
    if (!name)
        return TRUE;
    gboolean is_arm = g_hash_table_contains(spec->detail->arm_indexes, name->text);
    guint level = 0;
    if (!is_arm && design->compare != NONE &&
        g_ptr_array_find_with_equal_func(design_factor(design, design->compare)->levels, name->text,
                                         g_str_equal, &level))
        copy_for_level(design, claim, level);
    else if ((claim->arm = detail_find_arm(spec, name, error)) == NONE)
        return FALSE;
    // A baseline is compared with nothing, but has a value of its own.
    return claim->kind == CLAIM_AT_LEAST || claim->kind == CLAIM_AT_MOST ||
           baselines[claim->arm] != (guint)claim->arm ||
           node_error(name, error,
                      "the claim matches no comparison, since '%s' is a baseline; name an arm that "
                      "is compared with it",
                      name->text);
}

static gboolean read_claim(Spec *spec, const guint *baselines, const Node *entry, GError **error)
{
    Design *design = spec->design;
    if (spec->detail->factors_replaced && (node_get(entry, "arm") || node_get(entry, "ratio")))
        return TRUE;
    const Node *is = entry->kind == NODE_MAP ? node_get(entry, "is") : entry;
    g_autoptr(GError) cause = NULL;
    guint before = design->claims->len;
    Claim *claim = design_add_claim(design, is->text, &cause);
    if (!claim)
        return node_error(is, error, "%s", cause->message);
    if (design->arms->len == 1 && claim->kind != CLAIM_AT_LEAST && claim->kind != CLAIM_AT_MOST)
        return node_error(is, error,
                          "'%s' is about a comparison, and there is only one arm; add a second "
                          "under `factors`, or claim a value, as in '>= 1000'",
                          claim->text);
    if (node_get(entry, "soc"))
        claim->soc = g_ascii_strdown(node_get_text(entry, "soc"), -1);
    claim->runtime = g_strdup(node_get_text(entry, "runtime"));
    const Node *case_name = node_get(entry, "case");
    if (case_name && spec->cases_unknown)
        claim->case_name = g_intern_string(((const Node *)g_steal_pointer(&case_name))->text);
    void *found = NULL;
    if (case_name &&
        !g_hash_table_lookup_extended(spec->detail->case_indexes, case_name->text, NULL, &found))
        return detail_find(design->cases, case_name, "case", error) != NONE;
    claim->case_index = GPOINTER_TO_INT(found) - 1;
    if (!narrow_ratio(spec, entry, claim, error) || !narrow_metric(spec, entry, claim, error) ||
        !narrow_arm(spec, baselines, node_get(entry, "arm"), claim, error))
        return FALSE;
    if (case_name && !found) // the flags left the case out
        g_ptr_array_set_size(design->claims, (int)before);
    return design->claims->len <= MOST_CLAIMS ||
           node_error(entry, error,
                      "there are more claims than the limit of %d; make fewer, wider ones",
                      MOST_CLAIMS);
}

gboolean read_claims(Spec *spec, GError **error)
{
    const Node *expect = node_get(spec->detail->root, "expect");
    if (!expect)
        return TRUE;
    g_autofree guint *baselines = design_baselines(spec->design);
    if (expect->kind != NODE_LIST)
        return read_claim(spec, baselines, expect, error);
    for (guint i = 0; i < node_count(expect); i++)
        if (!read_claim(spec, baselines, node_at(expect, i), error))
            return FALSE;
    return TRUE;
}

// A claim such as `not worse` turns round with its metric's direction, which must not be a guess.

gboolean claim_has_direction(const Claim *claim)
{
    return claim->kind != CLAIM_SAME && claim->kind <= CLAIM_WORSE_BY;
}

static const Metric *find_guess(const Design *design, const Claim *claim)
{
    int about = claim->metric == NONE && claim->ratio != NONE
                    ? ((Ratio *)design->ratios->pdata[claim->ratio])->metric
                    : claim->metric;
    for (guint m = 0; claim_has_direction(claim) && m < design->metrics->len; m++) {
        const Metric *metric = design_metric(design, m);
        if (metric->better_guessed &&
            (about == NONE ? metric->role == ROLE_PRIMARY : about == (int)m))
            return metric;
    }
    return NULL;
}

// `typed` is "METRIC=higher", or just "higher" for every guess.
static gboolean apply_better(Design *design, const char *typed, GError **error)
{
    const char *equals = strrchr(typed, '='), *way = equals ? equals + 1 : typed;
    g_autofree char *name = equals ? g_strndup(typed, equals - typed) : NULL;
    const Node *place = &(Node){.origin = "--better", .text = name};
    int named = NONE;
    double higher = 0;
    if (!scalar_read(&scalar_better, place, NULL, way, &higher, error) ||
        (name && (named = detail_find(design->metrics, place, "metric", error)) == NONE))
        return FALSE;
    for (guint m = 0; m < design->metrics->len; m++) {
        Metric *metric = design_metric(design, m);
        if (name ? named == (int)m : metric->better_guessed) {
            metric->higher_is_better = higher != 0;
            metric->better_guessed = FALSE;
        }
    }
    return TRUE;
}

gboolean spec_settle_directions(const Spec *spec, Design *design, GError **error)
{
    for (char **typed = spec->detail->better; typed && *typed; typed++)
        if (!apply_better(design, *typed, error))
            return FALSE;
    for (guint i = 0; i < design->claims->len; i++) {
        const Claim *claim = design->claims->pdata[i];
        const Metric *metric = find_guess(design, claim);
        if (!metric)
            continue;
        g_autofree char *word = text_shell_join((const char *[]){metric->name, NULL});
        g_autofree char *remedy =
            spec->path
                ? g_strdup_printf("Under `metrics`, write `%s: {better: higher}` or "
                                  "`{better: lower}`%s",
                                  metric->name,
                                  design->suite ? ", and list every other metric to judge" : "")
                : g_strdup_printf("Add --better %s=higher or --better %s=lower", word, word);
        return error_input(error,
                           "%s: the claim '%s' depends on which way is better for '%s', and "
                           "neither its name nor its unit says. %s",
                           spec->detail->label, claim->text, metric->name, remedy);
    }
    return TRUE;
}
