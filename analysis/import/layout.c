// Works out from a study's trials alone whether they were paired, or ran in A-B-A blocks.
#include <string.h>

#include "import/formats.h"

// What the blocks look like, by their measured trials.
typedef struct {
    guint blocks, trials;
    guint mixed_trials; // in blocks of more than one arm
    guint returning;    // blocks of the form A-B-A
    int anchor;         // the arm that closed the last block, if that was of this form; or NONE
    guint method;       // the newest, if some block has a shape that method 1 never gave it; or 0
    guint *opened;      // by arm: blocks that it opens
    guint *doubled;     // by arm: blocks in which it alone comes twice
    guint8 *varies;     // by factor: its level changes inside some block
} Census;

static gboolean blocks_are_in_order(const Study *study)
{
    Trial last = {0};
    for (guint i = 0; i < study->trials->len; i++) {
        const Trial *trial = study_trial(study, i);
        if (trial->block && (trial->block < last.block ||
                             (trial->block == last.block && trial->case_index != last.case_index)))
            return FALSE;
        last = trial->block ? *trial : last;
    }
    return TRUE;
}

static void number_blocks(Study *study)
{
    Trial last = {0};
    guint count = 0;
    for (guint i = 0; i < study->trials->len; i++) {
        Trial *trial = study_trial(study, i);
        if (!trial->block)
            continue;
        count += trial->block != last.block || trial->case_index != last.case_index;
        last = *trial;
        trial->block = count;
    }
}

// Counts the block that starts at trial `start`, and returns where it ends.
static guint count_block(const Study *study, guint start, guint *seen_in, Census *census)
{
    const Design *design = study->design;
    guint block = study_trial(study, start)->block, end = start;
    guint count = 0, distinct = 0, first = 0, last = 0, repeated = 0;
    gboolean spaced = FALSE;
    for (; end < study->trials->len && study_trial(study, end)->block == block; end++) {
        spaced |= count && study_trial(study, end)->kind == KIND_SPACER;
        if (study_trial(study, end)->kind != KIND_MEASURE)
            continue;
        last = study_trial(study, end)->arm;
        first = count++ ? first : last;
        repeated = seen_in[last] == block ? last : repeated;
        distinct += seen_in[last] != block;
        seen_in[last] = block;
        for (guint f = 0; last != first && f < design->factors->len; f++)
            census->varies[f] |=
                design_arm(design, last)->levels[f] != design_arm(design, first)->levels[f];
    }
    if (!block || !count)
        return end;
    gboolean one_doubled = distinct > 1 && count == distinct + 1;
    // Method 2 writes A-B-A as "B A" when the block before ended in A, and lets both use that
    // trial.
    gboolean shares = count == 2 && distinct == 2 && census->anchor == (int)last;
    if (shares)
        one_doubled = TRUE, first = repeated = last;
    census->anchor = one_doubled && first == last ? (int)last : NONE;
    if (shares || (spaced && census->anchor != NONE))
        census->method = METHOD_VERSION;
    census->blocks++;
    census->trials += count;
    census->mixed_trials += distinct > 1 ? count : 0;
    census->returning += one_doubled && first == last;
    census->opened[first]++;
    census->doubled[repeated] += one_doubled;
    return end;
}

static guint most_often(const guint *counts, guint length)
{
    guint best = 0;
    for (guint i = 1; i < length; i++)
        best = counts[i] > counts[best] ? i : best;
    return best;
}

// Under `compare`, one factor changes inside the blocks, and each opens with the same level of it.
static int find_compared_factor(const Design *design, const Census *census, const guint *baselines)
{
    int factor = NONE;
    for (guint f = 0; f < design->factors->len; f++) {
        if (census->varies[f] && factor != NONE)
            return NONE;
        factor = census->varies[f] ? (int)f : factor;
    }
    if (factor == NONE || design->factors->len < 2)
        return NONE;
    guint level = design_arm(design, most_often(baselines, design->arms->len))->levels[factor];
    for (guint arm = 0; arm < design->arms->len; arm++)
        if (baselines[arm] && design_arm(design, arm)->levels[factor] != level)
            return NONE;
    return factor;
}

static int compare_names(const void *left, const void *right, void *design)
{
    return strverscmp(design_arm(design, *(const guint *)left)->name,
                      design_arm(design, *(const guint *)right)->name);
}

static void sort_arms_by_name(Study *study)
{
    g_autoptr(GArray) order = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint arm = 0; arm < study->design->arms->len; arm++)
        g_array_append_val(order, arm);
    g_array_sort_with_data(order, compare_names, study->design);
    order_arms(study, (guint *)order->data);
}

// The cases, or else the arms, in the order of their first trials; any without one come last.
static void sort_by_appearance(Study *study, gboolean cases)
{
    guint count = (cases ? study->design->cases : study->design->arms)->len, found = 0;
    g_autofree guint *order = g_new0(guint, count);
    g_autofree guint8 *seen = g_new0(guint8, count);
    for (guint i = 0, trials = study->trials->len; found < count; i++) {
        const Trial *trial = i < trials ? study_trial(study, i) : NULL;
        guint entry = !trial ? i - trials : cases ? trial->case_index : trial->arm;
        if (!seen[entry])
            order[found++] = entry;
        seen[entry] = TRUE;
    }
    (cases ? order_cases : order_arms)(study, order);
}

// A run that went past the default limit of blocks had a higher one.
static void fit_block_limit(Study *study)
{
    Design *design = study->design;
    g_autofree guint *counts = g_new0(guint, design->cases->len);
    g_autofree guint *baselines = design_baselines(design);
    guint groups = 0, last = 0;
    for (guint arm = 0; arm < design->arms->len; arm++)
        groups += baselines[arm] == arm;
    for (guint i = 0; i < study->trials->len; i++) {
        const Trial *trial = study_trial(study, i);
        counts[trial->case_index] += trial->block > last;
        last = MAX(last, trial->block);
    }
    guint most = counts[most_often(counts, design->cases->len)];
    design->max_blocks = MAX(design->max_blocks, (most + groups - 1) / MAX(groups, 1));
}

static void judge_as_blocks(Study *study, guint method)
{
    Design *design = study->design;
    design->layout = LAYOUT_BLOCKS;
    fit_block_limit(study);
    if (method) {
        design->method = method;
        design->open_ended = TRUE;
        design->planned_blocks = OPEN_PLAN_BLOCKS;
        design->precision = NAN;
    }
    study_note(
        study,
        "Without its run.json, this run is judged by method %u, which its blocks fit, with the "
        "default settings and no block set aside; --margin, --metric and --better adjust that.",
        design->method);
}

// The arm that the blocks are built around, if there is one: it comes twice in them.
static const char *find_anchor(Design *design, const Census *census)
{
    guint arms = design->arms->len, total = 0, anchor = most_often(census->doubled, arms);
    for (guint arm = 0; arm < arms; arm++)
        total += census->doubled[arm];
    if (!total || 2 * total + 1 < census->blocks)
        return NULL;
    if (census->doubled[anchor] == total)
        return design_arm(design, anchor)->name;
    design->compare = find_compared_factor(design, census, census->doubled);
    // Of the groups' baselines, the first by name stands for the whole.
    const char *name = NULL;
    for (guint arm = 0; arm < arms && design->compare != NONE; arm++)
        if (census->doubled[arm] && (!name || strverscmp(design_arm(design, arm)->name, name) < 0))
            name = design_arm(design, arm)->name;
    return name;
}

static gboolean choose_layout(Study *study, const Census *census, gboolean timed,
                              gboolean unordered)
{
    Design *design = study->design;
    // A column that puts all of a case's trials into one block says nothing about pairs.
    gboolean paired = 2 * census->mixed_trials > census->trials &&
                      (census->blocks > design->cases->len ||
                       census->trials <= (guint64)census->blocks * (design->arms->len + 1));
    design->layout = paired ? LAYOUT_PAIRED : LAYOUT_UNPAIRED;
    for (guint i = 0; !paired && i < study->trials->len; i++)
        study_trial(study, i)->block = 0;

    if (paired && !timed && census->mixed_trials < census->trials)
        study_note(study,
                   "Trials that have no partner in another arm are left out of the test: %u.",
                   census->trials - census->mixed_trials);

    const char *anchor = paired ? find_anchor(design, census) : NULL;
    gboolean one_opener =
        census->opened[most_often(census->opened, design->arms->len)] == census->blocks;
    if (anchor || (unordered && paired && !timed && !one_opener))
        sort_arms_by_name(study);
    else if (unordered || timed)
        sort_by_appearance(study, FALSE);
    if (anchor)
        order_baseline_first(study, design_find(design->arms, anchor));
    if (anchor && timed && 2 * census->returning + 1 >= census->blocks)
        judge_as_blocks(study, census->method);
    return anchor != NULL;
}

gboolean layout_infer(Study *study, gboolean timed, gboolean rows_unordered)
{
    const Design *design = study->design;
    if (timed)
        sort_by_appearance(study, TRUE);
    if (!timed || !blocks_are_in_order(study))
        order_trials(study, NULL, TRUE);
    number_blocks(study);

    g_autofree guint *seen_in = g_new0(guint, design->arms->len);
    g_autofree guint *opened = g_new0(guint, design->arms->len);
    g_autofree guint *doubled = g_new0(guint, design->arms->len);
    g_autofree guint8 *varies = g_new0(guint8, design->factors->len);
    Census census = {.anchor = NONE, .opened = opened, .doubled = doubled, .varies = varies};
    for (guint start = 0; start < study->trials->len;)
        start = count_block(study, start, seen_in, &census);
    return choose_layout(study, &census, timed, rows_unordered);
}
