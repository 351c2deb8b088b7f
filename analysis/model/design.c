#include "model/design.h"

#include <math.h>
#include <string.h>

#include "base/cells.h"
#include "base/number.h"
#include "base/text.h"

const char *const role_names[] = {"primary", "control", "info", NULL};
const char *const layout_names[] = {"blocks", "paired", "unpaired", NULL};

const TurnsWords turns_words[TURNS_COUNT] = {
    [TURNS_SLICED] = {"sliced", "sliced",
                      "Trials were sliced: their processes took turns of about 2 ms, and each was "
                      "timed only while it ran. Plain blocks checked this."},
    [TURNS_LOOP] = {"loop", "looped",
                    "Trials were looped: their processes took turns, each running a few rounds of "
                    "its own loop at a time."},
};

static void factor_free(void *data)
{
    Factor *factor = data;
    g_free(factor->name);
    g_ptr_array_unref(factor->levels);
    g_free(factor);
}

static void arm_free(void *data)
{
    Arm *arm = data;
    g_free(arm->name);
    g_free(arm->levels);
    g_free(arm->refusal);
    g_free(arm);
}

static void case_free(void *data)
{
    g_free(((Case *)data)->name);
    g_free(data);
}

static void metric_free(void *data)
{
    Metric *metric = data;
    g_free(metric->name);
    g_free(metric->unit);
    g_free(metric);
}

static void claim_free(void *data)
{
    Claim *claim = data;
    g_free(claim->text);
    g_free(claim->soc);
    g_free(claim->case_name);
    g_free(claim->runtime);
    g_free(claim);
}

static void ratio_free(void *data)
{
    Ratio *ratio = data;
    g_free(ratio->name);
    g_free(ratio->weights);
    g_free(ratio);
}

Design *design_new(const char *name)
{
    Design design = {
        .name = g_strdup(name),
        .factors = g_ptr_array_new_with_free_func(factor_free),
        .arms = g_ptr_array_new_with_free_func(arm_free),
        .cases = g_ptr_array_new_with_free_func(case_free),
        .metrics = g_ptr_array_new_with_free_func(metric_free),
        .claims = g_ptr_array_new_with_free_func(claim_free),
        .ratios = g_ptr_array_new_with_free_func(ratio_free),
        .fit = {.metric = NONE, .share_arm = NONE, .min_share = NAN},
        .compare = NONE,
        .margin = 0.03,
        .tail = NAN,
        .confidence = 0.95,
        .method = 1, // other tools' A-B-A blocks are judged by it; an experiment sets the newest
        .batch_size = 1,
        .min_blocks = FEWEST_TRIALS,
        .max_blocks = 60,
        .precision = INFINITY,
        .time_budget_s = NAN,
    };
    return g_memdup2(&design, sizeof design);
}

void design_free(Design *design)
{
    if (!design)
        return;
    GPtrArray *lists[] = {design->factors, design->arms,   design->cases,
                          design->metrics, design->claims, design->ratios};
    for (guint i = 0; i < G_N_ELEMENTS(lists); i++)
        g_ptr_array_unref(lists[i]);
    g_free(design->name);
    g_free(design->question);
    g_free(design->fit.size_name);
    g_free(design->soc);
    g_free(design);
}

static void *add_copy(GPtrArray *entries, const void *entry, gsize size)
{
    void *copy = g_memdup2(entry, size);
    g_ptr_array_add(entries, copy);
    return copy;
}

gboolean design_is_exact(const Design *design)
{
    guint judged = 0, exact = 0;
    for (guint m = 0; m < design->metrics->len; m++) {
        const Metric *metric = design_metric(design, m);
        gboolean counts = metric->role != ROLE_INFO || !isnan(metric->ceiling);
        for (guint i = 0; i < design->claims->len; i++)
            counts |= ((const Claim *)design->claims->pdata[i])->metric == (int)m;
        for (guint i = 0; i < design->ratios->len; i++)
            counts |= ((const Ratio *)design->ratios->pdata[i])->metric == (int)m;
        judged += counts;
        exact += counts && metric->exact;
    }
    return design->method > 2 && judged && exact == judged;
}

double design_open_time_s(const Design *design)
{
    enum { USUAL_S = 30, FOR_SUITE_S = 175, FOR_PRECISION_S = 600 };
    return !isnan(design->time_budget_s) ? design->time_budget_s
           : isfinite(design->precision) ? FOR_PRECISION_S
           : design->suite               ? FOR_SUITE_S
                                         : USUAL_S;
}

Factor *design_add_factor(Design *design, const char *name)
{
    Factor factor = {g_strdup(name), g_ptr_array_new_with_free_func(g_free)};
    return add_copy(design->factors, &factor, sizeof factor);
}

Arm *design_add_arm(Design *design, const char *name, const guint *levels)
{
    GString *joined = g_string_new(name);
    for (guint f = 0; !name && f < design->factors->len; f++)
        g_string_append_printf(joined, "%s%s", f ? "+" : "",
                               (char *)design_factor(design, f)->levels->pdata[levels[f]]);
    Arm arm = {.name = g_string_free(joined, FALSE),
               .levels = g_memdup2(levels, design->factors->len * sizeof *levels)};
    return add_copy(design->arms, &arm, sizeof arm);
}

Case *design_add_case(Design *design, const char *name)
{
    Case entry = {.name = g_strdup(name), .size = NAN, .weight = 1};
    return add_copy(design->cases, &entry, sizeof entry);
}

Metric *design_add_metric(Design *design, const char *name, const char *unit, Role role)
{
    Metric metric = {.name = g_strdup(name),
                     .unit = g_strdup(unit ? unit : ""),
                     .role = role,
                     .ceiling = NAN,
                     .reference = NAN};
    return add_copy(design->metrics, &metric, sizeof metric);
}

Ratio *design_add_ratio(Design *design, const char *name)
{
    Ratio ratio = {g_strdup(name), g_new0(double, design->arms->len), NONE};
    return add_copy(design->ratios, &ratio, sizeof ratio);
}

static gboolean parse_claim(const char *text, Claim *claim)
{
    static const char *const openings[] = {
        "better",    "worse",    "same", "not worse", "not better",
        "better by", "worse by", ">=",   "<=",        "void"};
    for (ClaimKind kind = 0; kind < G_N_ELEMENTS(openings); kind++) {
        if (!g_str_has_prefix(text, openings[kind]))
            continue;
        const char *rest = text + strlen(openings[kind]);
        rest += strspn(rest, " ");
        claim->kind = kind;
        if (kind == CLAIM_BETTER_BY || kind == CLAIM_WORSE_BY)
            return number_parse_percent(rest, &claim->amount) && claim->amount >= 0;
        if (kind == CLAIM_AT_LEAST || kind == CLAIM_AT_MOST)
            return number_parse(rest, &claim->amount);
        if (!*rest)
            return TRUE;
    }
    return FALSE;
}

// The nearest spelling of a claim can be its opposite, so a suggestion must keep the direction.
static char *suggest_claim(const char *text)
{
    static const char *const examples[] = {
        "better",       "worse",   "same", "not worse", "not better", "better by 30%",
        "worse by 30%", ">= 1000", "<= 5", "void",      NULL};
    g_auto(GStrv) parts = g_regex_split_simple(
        "^\\s*(?:=?([<>])=?|(better|worse)(?: by)?)\\s*(-?[\\d.]+(?:[,_' ]\\d+)*(?:\\.\\d+)?)(.*)$",
        text, G_REGEX_RAW, 0);
    if (g_strv_length(parts) < 5) {
        const char *nearest = text_nearest(text, examples);
        gboolean safe =
            nearest && !strpbrk(nearest, G_CSET_DIGITS) &&
            !strstr(nearest, "not") == !g_regex_match_simple("^\\w+ |^no", text, G_REGEX_RAW, 0);
        g_autofree char *all = g_strjoinv(", ", (char **)examples);
        return safe ? text_suggest(text, examples) : g_strconcat("choose from: ", all, NULL);
    }
    InputCell cell = cell_read(parts[3], '.');
    g_autoptr(GString) figure = g_string_new(cell.kind == CELL_NUMBER ? "" : "NUMBER");
    number_append(figure, cell.kind == CELL_NUMBER ? cell.value : NAN);
    gboolean has_unit = *g_strstrip(parts[4]) && (*parts[1] || *parts[4] != '%');
    if (*parts[1] && has_unit)
        return g_strdup_printf("write '%s= NUMBER', in the metric's own unit", parts[1]);
    if (*parts[1])
        return g_strdup_printf("did you mean '%s= %s'?", parts[1], figure->str);
    return has_unit || cell.value < 0
               ? g_strdup_printf("give a percentage above zero, as in '%s by 30%%'", parts[2])
               : g_strdup_printf("did you mean '%s by %s%%'?", parts[2], figure->str);
}

Claim *design_add_claim(Design *design, const char *text, GError **error)
{
    Claim claim = {.case_index = NONE, .arm = NONE, .metric = NONE, .ratio = NONE};
    gboolean of_mean = g_str_has_prefix(text, GEOMEAN_NAME " ");
    if (of_mean && !design->suite) {
        error_input(error, "'%s' is about a geometric mean, which only a run with --suite has",
                    text);
        return NULL;
    }
    claim.case_index = of_mean ? design_geomean(design) : NONE;
    if (!parse_claim(text + (of_mean ? strlen(GEOMEAN_NAME " ") : 0), &claim)) {
        g_autofree char *hint = suggest_claim(text);
        error_input(error, "'%s' is not a claim; %s", text, hint);
        return NULL;
    }
    claim.text = g_strdup(text);
    claim.case_name = of_mean ? g_strdup(GEOMEAN_NAME) : NULL;
    return add_copy(design->claims, &claim, sizeof claim);
}

const char *design_place_claims(Design *design, const Design *asked)
{
    for (guint i = 0; i < design->claims->len; i++) {
        const char *name = ((const Claim *)asked->claims->pdata[i])->case_name;
        Claim *claim = design->claims->pdata[i];
        if (name && (claim->case_index = design_find(design->cases, name)) == NONE)
            return name;
    }
    return NULL;
}

int design_geomean(const Design *design)
{
    int last = (int)design->cases->len - 1;
    return last > 0 && design_case(design, last)->is_geomean ? last : NONE;
}

int design_only_primary(const Design *design)
{
    int primary = NONE, count = 0;
    for (guint m = 0; m < design->metrics->len; m++)
        if (design_metric(design, m)->role == ROLE_PRIMARY && count++ == 0)
            primary = (int)m;
    return count == 1 ? primary : NONE;
}

// Every named entry starts with its name.
static const char *entry_name(const GPtrArray *entries, guint index)
{
    return *(char **)entries->pdata[index];
}

int design_find(const GPtrArray *entries, const char *name)
{
    for (guint i = 0; i < entries->len; i++)
        if (g_strcmp0(entry_name(entries, i), name) == 0)
            return (int)i;
    return NONE;
}

const char **design_names(const GPtrArray *entries)
{
    const char **names = g_new0(const char *, entries->len + 1);
    for (guint i = 0; i < entries->len; i++)
        names[i] = entry_name(entries, i);
    return names;
}

static char *other_levels(const Design *design, guint arm)
{
    GString *key = g_string_new(NULL);
    for (guint f = 0; f < design->factors->len; f++)
        if ((int)f != design->compare)
            g_string_append_printf(key, "%u,", design_arm(design, arm)->levels[f]);
    return g_string_free(key, FALSE);
}

guint *design_baselines(const Design *design)
{
    guint *baselines = g_new0(guint, design->arms->len);
    if (design->compare == NONE)
        return baselines;
    g_autoptr(GHashTable) by_levels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint arm = 0; arm < design->arms->len; arm++)
        if (design_arm(design, arm)->levels[design->compare] == 0)
            g_hash_table_insert(by_levels, other_levels(design, arm), GUINT_TO_POINTER(arm + 1));
    for (guint arm = 0; arm < design->arms->len; arm++) {
        g_autofree char *key = other_levels(design, arm);
        guint found = GPOINTER_TO_UINT(g_hash_table_lookup(by_levels, key));
        baselines[arm] = found ? found - 1 : arm;
    }
    return baselines;
}
