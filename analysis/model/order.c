#include "model/study.h"

#include <string.h>

typedef struct {
    const Trial *trials; // NULL unless sorting by block
    const double *keys;
} Sorting;

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_trials(const void *left, const void *right, void *data)
{
    const Sorting *sorting = data;
    guint a = *(const guint *)left, b = *(const guint *)right;
    const Trial *trials = sorting->trials;
    if (trials && trials[a].case_index != trials[b].case_index)
        return COMPARE(trials[a].case_index, trials[b].case_index);
    if (trials && trials[a].block != trials[b].block)
        return COMPARE(trials[a].block, trials[b].block);
    return sorting->keys ? COMPARE(sorting->keys[a], sorting->keys[b]) : 0;
}

// Item i becomes the old item order[i]. It follows cycles, since a copy could double the memory.
static void permute(void *items, gsize size, const guint *order, guint count)
{
    char *bytes = items;
    g_autofree char *held = g_malloc(size + 1);
    g_autofree guint8 *placed = g_new0(guint8, count);
    for (guint start = 0; start < count && size; start++) {
        if (placed[start])
            continue;
        memcpy(held, bytes + start * size, size);
        guint at = start;
        for (; placed[at] = TRUE, order[at] != start; at = order[at])
            memcpy(bytes + at * size, bytes + order[at] * size, size);
        memcpy(bytes + at * size, held, size);
    }
}

void order_trials(Study *study, GArray *keys, gboolean by_block)
{
    Sorting sorting = {by_block ? (Trial *)study->trials->data : NULL,
                       keys ? (double *)keys->data : NULL};
    guint count = study->trials->len, sorted = 1;
    while (sorted < count && compare_trials(&(guint){sorted - 1}, &sorted, &sorting) <= 0)
        sorted++;
    if (sorted >= count)
        return;
    g_autofree guint *from = g_new(guint, count);
    for (guint i = 0; i < count; i++)
        from[i] = i;
    g_qsort_with_data(from, (int)count, sizeof *from, compare_trials, &sorting);
    permute(study->trials->data, sizeof(Trial), from, count);
    permute(study->values->data, study->design->metrics->len * sizeof(double), from, count);
    if (keys)
        permute(keys->data, sizeof(double), from, count);
}

// Reorders the entries, and returns the new index of each old one.
static guint *reorder(GPtrArray *entries, const guint *order)
{
    guint *places = g_new0(guint, entries->len);
    for (guint i = 0; i < entries->len; i++)
        places[order[i]] = i;
    permute(entries->pdata, sizeof(void *), order, entries->len);
    return places;
}

static void order_levels(Design *design, guint factor)
{
    GPtrArray *levels = design_factor(design, factor)->levels;
    g_autofree guint *order = g_new0(guint, levels->len);
    g_autofree guint8 *seen = g_new0(guint8, levels->len);
    guint count = 0;
    // The levels of the arms, and then any that no arm has.
    for (guint i = 0; i < design->arms->len + levels->len; i++) {
        guint level =
            i < design->arms->len ? design_arm(design, i)->levels[factor] : i - design->arms->len;
        if (!seen[level])
            order[count++] = level;
        seen[level] = TRUE;
    }
    g_autofree guint *places = reorder(levels, order);
    for (guint arm = 0; arm < design->arms->len; arm++)
        design_arm(design, arm)->levels[factor] = places[design_arm(design, arm)->levels[factor]];
}

void order_arms(Study *study, const guint *order)
{
    Design *design = study->design;
    g_autofree guint *places = reorder(design->arms, order);
    for (guint i = 0; i < study->trials->len; i++)
        study_trial(study, i)->arm = places[study_trial(study, i)->arm];
    for (guint i = 0; i < design->ratios->len; i++)
        permute(((Ratio *)design->ratios->pdata[i])->weights, sizeof(double), order,
                design->arms->len);
    if (design->fit.share_arm != NONE)
        design->fit.share_arm = (int)places[design->fit.share_arm];
    for (guint factor = 0; factor < design->factors->len; factor++)
        order_levels(design, factor);
}

void order_cases(Study *study, const guint *order)
{
    g_autofree guint *places = reorder(study->design->cases, order);
    for (guint i = 0; i < study->trials->len; i++)
        study_trial(study, i)->case_index = places[study_trial(study, i)->case_index];
}

void order_baseline_first(Study *study, guint arm)
{
    guint count = study->design->arms->len;
    g_autofree guint *order = g_new0(guint, count);
    for (guint i = 0; i < count; i++)
        order[i] = i == 0 ? arm : i - (i <= arm);
    order_arms(study, order);
}
