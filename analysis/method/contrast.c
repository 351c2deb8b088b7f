#include "method/contrast.h"

static guint levels_of(const Design *design, guint factor)
{
    return design_factor(design, factor)->levels->len;
}

static const char *level_name(const Design *design, guint factor, guint level)
{
    return design_factor(design, factor)->levels->pdata[level];
}

// The arm's index in `by_combination`.
static guint combination(const Contrasts *self, const Design *design, guint arm)
{
    guint index = 0;
    for (guint f = 0; f < design->factors->len; f++)
        index += design_arm(design, arm)->levels[f] * self->strides[f];
    return index;
}

// Fills in the strides and combinations, and returns whether the design is a factorial.
static gboolean index_factorial(Contrasts *self, const Design *design)
{
    guint64 combinations = 1;
    guint varying = 0, arms = design->arms->len;
    for (guint f = design->factors->len; f-- > 0 && combinations <= arms;) {
        self->strides[f] = combinations;
        combinations *= levels_of(design, f);
        varying += levels_of(design, f) > 1;
    }
    if (varying < 2 || combinations != arms)
        return FALSE;
    g_autofree gboolean *seen = g_new0(gboolean, arms);
    for (guint arm = 0; arm < arms; arm++) {
        guint index = combination(self, design, arm);
        if (seen[index])
            return FALSE;
        seen[index] = TRUE;
        self->by_combination[index] = arm;
    }
    return TRUE;
}

gboolean contrasts_cover(const Design *design, guint factor)
{
    return design->compare == NONE || design->compare == (int)factor;
}

guint contrasts_partner(const Contrasts *contrasts, const Design *design, guint arm, guint factor)
{
    guint offset = design_arm(design, arm)->levels[factor] * contrasts->strides[factor];
    return contrasts->by_combination[combination(contrasts, design, arm) - offset];
}

// Takes the name; the terms are the caller's to fill.
static Contrast *add(Contrasts *self, ContrastKind kind, char *name, guint most_terms)
{
    Contrast contrast = {kind, name, NONE, 0, g_new(Term, most_terms)};
    g_array_append_val(self->all, contrast);
    return &g_array_index(self->all, Contrast, self->all->len - 1);
}

static void add_term(Contrast *contrast, guint arm, double weight)
{
    contrast->terms[contrast->count++] = (Term){arm, weight};
}

// A level against the first, averaged over the other factors.
static void add_main(Contrasts *self, const Design *design, guint f, guint level)
{
    guint pairs = design->arms->len / levels_of(design, f), stride = self->strides[f];
    char *name = g_strdup_printf("%s: %s vs %s", design_factor(design, f)->name,
                                 level_name(design, f, level), level_name(design, f, 0));
    Contrast *contrast = add(self, CONTRAST_MAIN, name, 2 * pairs);
    for (guint i = 0; i < pairs; i++) {
        guint first = i / stride * stride * levels_of(design, f) + i % stride;
        add_term(contrast, self->by_combination[first + level * stride], 1.0 / pairs);
        add_term(contrast, self->by_combination[first], -1.0 / pairs);
    }
}

static void append_side(GString *name, const Design *design, guint factor, guint level)
{
    g_string_append(name, design_factor(design, factor)->name);
    if (levels_of(design, factor) > 2)
        g_string_append_printf(name, ": %s", level_name(design, factor, level));
}

// How much one level changes the effect of another, averaged over the remaining factors.
static void add_interaction(Contrasts *self, const Design *design, const guint factors[2],
                            const guint levels[2])
{
    GString *name = g_string_new(NULL);
    append_side(name, design, factors[0], levels[0]);
    append_side(g_string_append(name, " x "), design, factors[1], levels[1]);
    guint corners = levels_of(design, factors[0]) * levels_of(design, factors[1]);
    g_assert(corners > 0);
    guint squares = design->arms->len / corners;
    Contrast *contrast = add(self, CONTRAST_INTERACTION, g_string_free(name, FALSE), 4 * squares);
    for (guint arm = 0; arm < design->arms->len; arm++) {
        double weight = 1.0 / squares;
        for (guint side = 0; side < 2; side++) {
            guint level = design_arm(design, arm)->levels[factors[side]];
            weight *= (level == levels[side]) - (level == 0);
        }
        if (weight != 0)
            add_term(contrast, arm, weight);
    }
}

// Returns how many there are between every two factors; adds them only if told to.
static guint walk_interactions(Contrasts *self, const Design *design, gboolean adding)
{
    guint count = 0;
    for (guint f = 0; f < design->factors->len; f++)
        for (guint g = f + 1; g < design->factors->len; g++) {
            if (!contrasts_cover(design, f) && !contrasts_cover(design, g))
                continue;
            count += (levels_of(design, f) - 1) * (levels_of(design, g) - 1);
            for (guint i = 1; adding && i < levels_of(design, f); i++)
                for (guint k = 1; k < levels_of(design, g); k++)
                    add_interaction(self, design, (guint[]){f, g}, (guint[]){i, k});
        }
    return count;
}

static void add_effects(Contrasts *self, const Design *design)
{
    for (guint f = 0; f < design->factors->len; f++)
        for (guint level = 1; level < levels_of(design, f) && contrasts_cover(design, f); level++)
            add_main(self, design, f, level);
    guint interactions = walk_interactions(self, design, FALSE);
    if (interactions > MOST_INTERACTIONS)
        self->left_out = interactions;
    else
        walk_interactions(self, design, TRUE);
}

static void add_ratio(Contrasts *self, const Design *design, guint index)
{
    const Ratio *ratio = design->ratios->pdata[index];
    Contrast *contrast = add(self, CONTRAST_RATIO, g_strdup(ratio->name), design->arms->len);
    contrast->ratio = (int)index;
    for (guint arm = 0; arm < design->arms->len; arm++)
        if (ratio->weights[arm] != 0)
            add_term(contrast, arm, ratio->weights[arm]);
    if (!contrast->count)
        g_array_remove_index(self->all, self->all->len - 1);
}

static void contrast_clear(void *data)
{
    Contrast *contrast = data;
    g_free(contrast->name);
    g_free(contrast->terms);
}

Contrasts *contrasts_new(const Design *design)
{
    Contrasts *self = g_new0(Contrasts, 1);
    self->all = g_array_new(FALSE, FALSE, sizeof(Contrast));
    g_array_set_clear_func(self->all, contrast_clear);
    self->baselines = design_baselines(design);
    self->strides = g_new0(guint, design->factors->len);
    self->by_combination = g_new0(guint, design->arms->len);
    self->factorial = index_factorial(self, design);

    for (guint arm = 0; arm < design->arms->len; arm++) {
        if (self->baselines[arm] == arm)
            continue;
        Contrast *contrast = add(self, CONTRAST_COMPARISON, NULL, 2);
        add_term(contrast, arm, 1);
        add_term(contrast, self->baselines[arm], -1);
    }
    if (self->factorial)
        add_effects(self, design);
    for (guint i = 0; i < design->ratios->len; i++)
        add_ratio(self, design, i);
    for (guint arm = 0;
         arm < design->arms->len && (design->claims->len || contrasts_lone_arm(design)); arm++)
        add_term(add(self, CONTRAST_OWN, NULL, 1), arm, 1);
    return self;
}

void contrasts_free(Contrasts *contrasts)
{
    if (!contrasts)
        return;
    g_array_unref(contrasts->all);
    g_free(contrasts->baselines);
    g_free(contrasts->strides);
    g_free(contrasts->by_combination);
    g_free(contrasts);
}
