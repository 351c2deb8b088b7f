#include "method/v2/v2.h"

#include "model/builtin_metrics.h"

enum { STREAM_GAP = FIRST_METHOD_STREAM, STREAM_ORDER };

// A load is measured alone before each block, which may disturb the block's first trial. In a
// chain that is often the arm's.
static gboolean has_load(const Design *design)
{
    for (guint m = 0; m < design->metrics->len; m++) {
        const BuiltinMetric *builtin = builtin_metric_find(design_metric(design, m)->name);
        if (builtin && builtin->of_load)
            return TRUE;
    }
    return FALSE;
}

// The cases of a fit alternate block by block, so a block cannot share its baseline with the next.
gboolean v2_is_chain(const Design *design)
{
    return design->arms->len == 2 && design->fit.metric == NONE && !has_load(design);
}

// The third gap differs from the second, so that even three blocks cannot keep step with a rhythm.
void v2_gap_chances(guint round, guint previous_gap, double chances[LONGEST_GAP])
{
    static const double usual[LONGEST_GAP] = {0.4, 0.4, 0.2};
    double total = 0;
    for (guint i = 0; i < LONGEST_GAP; i++)
        total += chances[i] = round == 2 && i + 1 == previous_gap ? 0 : usual[i];
    for (guint i = 0; i < LONGEST_GAP; i++)
        chances[i] /= total;
}

static guint draw_gap(const BlockPlace *place, guint round)
{
    double chances[LONGEST_GAP];
    v2_gap_chances(round, round == 2 ? draw_gap(place, 1) : 0, chances);
    Rng rng = schedule_stream(place, STREAM_GAP, round);
    double left = rng_uniform(&rng) - chances[0];
    guint gap = 1;
    while (left > 0 && gap < LONGEST_GAP)
        left -= chances[gap++];
    return gap;
}

// With k arms against one baseline, the baseline is best run about √k times as often as each.
static guint spacers_inside(guint arms)
{
    return MAX(2, (guint)lround(sqrt(arms)));
}

static void add_window(const BlockPlace *place, GArray *slots)
{
    g_autoptr(GArray) order = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint i = 0; i < place->arm_count; i++)
        if (place->wanted[place->arms[i]])
            g_array_append_val(order, place->arms[i]);
    Rng rng = schedule_stream(place, STREAM_ORDER, place->round);
    // A fit reads the ends of its blocks, which must not keep step with a rhythm either.
    guint spacers =
        spacers_inside(order->len) + (place->design->fit.metric != NONE ? rng_below(&rng, 2) : 0);
    for (guint n = place->simultaneous || !order->len ? 0 : spacers; n > 0; n--)
        g_array_append_val(order, place->baseline);
    rng_shuffle(&rng, (guint *)order->data, order->len);
    for (guint i = 0; i < order->len; i++) {
        guint arm = g_array_index(order, guint, i);
        slots_add(slots, arm, arm == place->baseline ? KIND_SPACER : KIND_MEASURE);
    }
}

// How many baselines to run before the arms. One that closed the last block is not counted.
static guint count_leading(const BlockPlace *place, gboolean chain)
{
    if (place->simultaneous)
        return 1;
    guint gap = chain ? draw_gap(place, place->round) : 1;
    // A window that begins with a spacer would be read as one that has not opened yet.
    if (place->may_share)
        return chain ? gap - 1 : 1;
    // One more takes the cold start after other work.
    return gap + (place->after != AFTER_NOTHING);
}

void v2_schedule(const BlockPlace *place, GArray *slots)
{
    if (place->design->arms->len > 1) {
        gboolean chain = v2_is_chain(place->design) && place->arm_count && !place->simultaneous;
        for (guint n = count_leading(place, chain); n > 0; n--)
            slots_add(slots, place->baseline, n > 1 ? KIND_SPACER : KIND_MEASURE);
        if (!chain)
            add_window(place, slots);
        else if (place->wanted[place->arms[0]])
            slots_add(slots, place->arms[0], KIND_MEASURE);
    }
    slots_add(slots, place->baseline, KIND_MEASURE);
}

double v2_baseline_trials(const Design *design)
{
    if (design->arms->len == 1)
        return 1;
    if (!v2_is_chain(design))
        return 2 + spacers_inside(design->arms->len - 1);
    double chances[LONGEST_GAP], mean = 0;
    v2_gap_chances(0, 0, chances);
    for (guint i = 0; i < LONGEST_GAP; i++)
        mean += (i + 1) * chances[i];
    return mean;
}
