// What an experiment asks besides its comparisons: ratios between arms, a fit, and claims.
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "spec/detail.h"

static int find_arm(const Spec *spec, const Node *name)
{
    int found = GPOINTER_TO_INT(g_hash_table_lookup(spec->detail->arm_indexes, name->text));
    return found ? found - 1 : node_find(name, spec->design->arms, "arm");
}

// Adds `sign` for each arm in `names`, and an earlier ratio's weights times `sign`.
static void weigh(const Spec *spec, Ratio *ratio, const Node *names, double sign,
                  gboolean inherits_metric)
{
    const Design *design = spec->design;
    for (guint i = 0; i < node_count(names) && !spec_failed(spec); i++) {
        const Node *name = node_at(names, i);
        int index = design_find(design->ratios, name->text);
        const Ratio *earlier = index == NONE ? NULL : design->ratios->pdata[index];
        if (!earlier || earlier == ratio) {
            int arm = find_arm(spec, name);
            if (arm != NONE)
                ratio->weights[arm] += sign;
            continue;
        }
        for (guint arm = 0; arm < design->arms->len; arm++)
            ratio->weights[arm] += sign * earlier->weights[arm];
        if (!inherits_metric || earlier->metric == NONE)
            continue;
        if (ratio->metric != NONE && ratio->metric != earlier->metric)
            node_refuse(name, "these ratios are of different metrics; say which with `metric`");
        ratio->metric = earlier->metric;
    }
}

static void read_ratio(Spec *spec, const Node *entry)
{
    Design *design = spec->design;
    if (g_hash_table_contains(spec->detail->arm_indexes, node_name(entry)))
        node_refuse(entry->key, "'%.200s' is an arm; give the ratio another name",
                    node_name(entry));
    Ratio *ratio = design_add_ratio(design, node_name(entry));
    const Node *metric = node_get(entry, "metric");
    ratio->metric = node_find(metric, design->metrics, "metric");
    weigh(spec, ratio, node_get(entry, "of"), 1, !metric);
    weigh(spec, ratio, node_get(entry, "to"), -1, !metric);
    double sum = 0, size = 0;
    for (guint arm = 0; arm < design->arms->len; arm++) {
        sum += ratio->weights[arm];
        size += fabs(ratio->weights[arm]);
    }
    if (sum != 0 || !isfinite(size))
        node_refuse(entry, "`of` and `to` must name equally many arms, or the ratio would have a "
                           "unit; even them out");
    if (size == 0)
        node_refuse(entry, "`of` and `to` cancel, so the ratio is always 1; name different arms");
}

static void read_fit(Spec *spec, const Node *node)
{
    Design *design = spec->design;
    const Node *size = node_get(node, "size"), *name = node_get(node, "metric");
    int metric = name ? node_find(name, design->metrics, "metric") : design_only_primary(design);
    if (metric == NONE)
        node_refuse(node, "several metrics are primary; say which to fit with `metric`");
    design->fit.crossing = node_is_true(node, "crossing");
    gboolean distinct = FALSE;
    for (guint c = 0; c < design->cases->len; c++) {
        Case *entry = design_case(design, c);
        Scope scope = scope_of(spec, (int)c, NULL);
        if (!isfinite(entry->size = condition_calculate(&scope, size)))
            node_refuse(
                size, "the size of case '%s' is not a finite number; check for a division by zero",
                entry->name);
        distinct |= entry->size != design_case(design, 0)->size;
    }
    // --case may leave too few sizes, and the comparisons are still worth running.
    if (!distinct && design->cases->len >= node_count(spec_key(spec, "cases")))
        node_refuse(size, "a fit needs at least two distinct sizes; add a case of another size");
    if (!distinct)
        return;
    design->fit.metric = metric;
    g_auto(GStrv) without_braces = g_strsplit_set(size->text, "{}", -1);
    design->fit.size_name = g_strjoinv("", without_braces);
    const Node *arm = node_get(node, "arm"), *share = node_get(node, "min_share");
    if (arm && !share)
        node_refuse(arm->key, "`arm` acts only with `min_share`; add that, or remove it");
    if (share && !(arm && spec->detail->factors_replaced)) {
        design->fit.min_share = share->number;
        design->fit.share_arm = arm ? find_arm(spec, arm) : 0;
    }
}

void read_contrasts(Spec *spec)
{
    const Node *ratios = spec_key(spec, "ratios");
    if (node_count(ratios) > MOST_RATIOS)
        node_refuse(ratios, "there are more ratios than the limit of %d; keep those that you need",
                    MOST_RATIOS);
    for (guint i = 0; i < node_count(ratios) && !spec_failed(spec); i++)
        read_ratio(spec, node_at(ratios, i));
    if (spec_key(spec, "fit"))
        read_fit(spec, spec_key(spec, "fit"));
}

// `expect`: claims, each narrowed to the comparisons that it is about.

// The metric of the ratio that the claim is about, or NONE.
static int metric_of_ratio(const Design *design, const Claim *claim)
{
    return claim->ratio == NONE ? NONE : ((Ratio *)design->ratios->pdata[claim->ratio])->metric;
}

static void narrow_metric(const Design *design, const Node *entry, Claim *claim)
{
    const Node *name = node_get(entry, "metric");
    int own = metric_of_ratio(design, claim);
    gboolean has_amount = claim->kind >= CLAIM_BETTER_BY && claim->kind <= CLAIM_AT_MOST;
    claim->metric = node_find(name, design->metrics, "metric");
    if (!name && has_amount && own == NONE && design_only_primary(design) == NONE)
        node_refuse(entry,
                    "several metrics are primary, so '%s' must say which; write {metric: "
                    "NAME, is: \"%s\"}",
                    claim->text, claim->text);
    if (name && own != NONE && own != claim->metric)
        node_refuse(name,
                    "the claim matches no comparison, since that ratio is of '%s'; remove `metric`",
                    design_metric(design, own)->name);
}

// A claim about a level of the `compare` factor becomes one claim for each arm with that level.
static void copy_for_level(Design *design, Claim *claim, guint level)
{
    for (guint arm = 0; arm < design->arms->len; arm++) {
        if (design_arm(design, arm)->levels[design->compare] != level)
            continue;
        Claim *copy = claim;
        if (claim->arm != NONE) {
            copy = g_memdup2(claim, sizeof *claim);
            copy->text = g_strdup(claim->text);
            copy->case_name = g_strdup(claim->case_name);
            copy->soc = g_strdup(claim->soc);
            copy->runtime = g_strdup(claim->runtime);
            g_ptr_array_add(design->claims, copy);
        }
        copy->arm = (int)arm;
    }
}

static void narrow_arm(Spec *spec, const guint *baselines, const Node *name, Claim *claim)
{
    Design *design = spec->design;
    gboolean is_arm = g_hash_table_contains(spec->detail->arm_indexes, name->text);
    guint level = 0;
    if (!is_arm && design->compare != NONE &&
        g_ptr_array_find_with_equal_func(design_factor(design, design->compare)->levels, name->text,
                                         g_str_equal, &level))
        copy_for_level(design, claim, level);
    else
        claim->arm = find_arm(spec, name);
    // A baseline is compared with nothing, but has a value of its own.
    if (claim->arm != NONE && !claim_is_on_value(claim) &&
        baselines[claim->arm] == (guint)claim->arm)
        node_refuse(name,
                    "the claim matches no comparison, since '%s' is a baseline; name an arm that "
                    "is compared with it",
                    name->text);
}

static void read_claim(Spec *spec, const guint *baselines, const Node *entry)
{
    Design *design = spec->design;
    const Node *arm = node_get(entry, "arm"), *ratio = node_get(entry, "ratio");
    if (spec->detail->factors_replaced && (arm || ratio))
        return;
    const Node *is = node_get(entry, "is") ?: entry, *case_name = node_get(entry, "case");
    g_autoptr(GError) cause = NULL;
    guint before = design->claims->len;
    Claim *claim = design_add_claim(design, is->text, &cause);
    if (!claim) {
        node_refuse(is, "%s", cause->message);
        return;
    }
    if (design->arms->len == 1 && !claim_is_on_value(claim))
        node_refuse(is,
                    "'%s' is about a comparison, and there is only one arm; add a second "
                    "under `factors`, or claim a value, as in '>= 1000'",
                    claim->text);
    if (node_get(entry, "soc"))
        claim->soc = g_ascii_strdown(node_get_text(entry, "soc"), -1);
    claim->runtime = g_strdup(node_get_text(entry, "runtime"));
    if (case_name && spec->cases_unknown) {
        g_free(claim->case_name);
        claim->case_name = g_strdup(case_name->text);
        case_name = NULL;
    }
    void *found = NULL;
    if (case_name &&
        !g_hash_table_lookup_extended(spec->detail->case_indexes, case_name->text, NULL, &found))
        node_find(case_name, design->cases, "case");
    claim->case_index = GPOINTER_TO_INT(found) - 1;
    if (ratio && arm)
        node_refuse(ratio, "a claim is about an arm or a ratio; keep one of the two");
    claim->ratio = node_find(ratio, design->ratios, "ratio");
    narrow_metric(design, entry, claim);
    if (arm)
        narrow_arm(spec, baselines, arm, claim);
    if (case_name && !found) // the flags left the case out
        g_ptr_array_set_size(design->claims, (int)before);
    if (design->claims->len > MOST_CLAIMS)
        node_refuse(entry, "there are more claims than the limit of %d; make fewer, wider ones",
                    MOST_CLAIMS);
}

void read_claims(Spec *spec)
{
    const Node *expect = spec_key(spec, "expect");
    g_autofree guint *baselines = expect ? design_baselines(spec->design) : NULL;
    if (expect && expect->kind == NODE_MAP)
        read_claim(spec, baselines, expect);
    else
        for (guint i = 0; expect && i < node_count(expect) && !spec_failed(spec); i++)
            read_claim(spec, baselines, node_at(expect, i));
}

// `typed` is "METRIC=higher", or just "higher" for every metric whose direction is a guess.
static void apply_better(NodeTree *tree, Design *design, const char *typed)
{
    const char *equals = strrchr(typed, '=');
    g_autofree char *name = g_strndup(typed, equals ? equals - typed : 0);
    const Node *place = node_from_flag(tree, "--better", NODE_TEXT, name);
    gboolean higher = scalar_read(&scalar_better, place, NULL, equals ? equals + 1 : typed) != 0;
    int named = node_find(equals ? place : NULL, design->metrics, "metric");
    for (guint m = 0; m < design->metrics->len; m++) {
        Metric *metric = design_metric(design, m);
        if (equals ? named == (int)m : metric->better_guessed) {
            metric->higher_is_better = higher;
            metric->better_guessed = FALSE;
        }
    }
}

static void refuse_guess(const Spec *spec, const Claim *claim, const char *metric)
{
    g_autofree char *word = text_shell_join((const char *[]){metric, NULL});
    const char *others = spec->design->suite ? ", and list every other metric to judge" : "";
    g_autofree char *remedy =
        spec->path ? g_strdup_printf(
                         "Under `metrics`, write `%s: {better: higher}` or `{better: lower}`%s",
                         metric, others)
                   : g_strdup_printf("Add --better %s=higher or --better %s=lower", word, word);
    spec_refuse(spec,
                "%s: the claim '%s' depends on which way is better for '%s', and neither its name "
                "nor its unit says. %s",
                spec->detail->label, claim->text, metric, remedy);
}

gboolean spec_settle_directions(const Spec *spec, Design *design, gboolean has_run, GError **error)
{
    for (char **typed = spec->detail->better; typed && *typed; typed++)
        apply_better(spec->detail->tree, design, *typed);
    for (guint i = 0; i < design->claims->len && !spec_failed(spec); i++) {
        const Claim *claim = design->claims->pdata[i];
        int about = claim->metric != NONE ? claim->metric : metric_of_ratio(design, claim);
        for (guint m = 0; claim_has_direction(claim) && m < design->metrics->len; m++) {
            const Metric *metric = design_metric(design, m);
            gboolean may_print_unit = !has_run && !*metric->unit && spec->sources[m] <= SOURCE_JSON;
            if (metric->better_guessed && !may_print_unit &&
                (about == NONE ? metric->role == ROLE_PRIMARY : about == (int)m))
                refuse_guess(spec, claim, metric->name);
        }
    }
    return node_tree_check(spec->detail->tree, error);
}
