#include "method/v2/v2.h"

#include "stats/summary.h"

typedef struct {
    guint anchor;         // the baseline of its blocks
    double level, weight; // in the contrast
    double count;         // its trials in the window at hand
} ArmFacts;

// An arm's level above its baseline, or a baseline's own. Only the ends of blocks stand for the
// baseline here, since no draw could have given their places to another arm.
static double rough_level(const Selection *selection, guint arm, guint32 last, guint *anchor)
{
    const ArmTrials *trials = trial_index_arm(selection->counted, selection->case_index, arm);
    g_autoptr(GArray) levels = g_array_new(FALSE, FALSE, sizeof(double));
    *anchor = arm;
    for (guint i = 0; i < trials->count && arm_trials_entry(trials, i)->closing <= last; i++) {
        const BlockEntry *entry = arm_trials_entry(trials, i);
        double level = selection_anchor_mean(selection, entry);
        if (!entry_is_anchor(entry))
            level = selection_value(selection, entry->trial) - level;
        if (isfinite(level))
            g_array_append_val(levels, level);
        *anchor = selection_anchor(selection, entry);
    }
    return stats_median((double *)levels->data, levels->len);
}

static ArmFacts *survey_arms(const Selection *selection, guint32 last)
{
    guint count = selection->counted->arms;
    ArmFacts *arms = g_new0(ArmFacts, count);
    for (guint arm = 0; arm < count; arm++)
        arms[arm].level = rough_level(selection, arm, last, &arms[arm].anchor);
    for (guint arm = 0; arm < count; arm++)
        arms[arm].level += arms[arm].anchor == arm ? 0 : arms[arms[arm].anchor].level;
    for (guint t = 0; t < selection->contrast->count; t++)
        arms[selection->contrast->terms[t].arm].weight += selection->contrast->terms[t].weight;
    return arms;
}

// The other arms' trials stay in the series, since they help to predict the noise.
static gboolean fill_series(Draws *self, const Selection *selection, const ArmFacts *arms,
                            guint32 last)
{
    const GArray *trials = selection->counted->timelines[selection->case_index].trials;
    double squares = 0;
    for (guint arm = 0; arm < selection->counted->arms; arm++) {
        squares += arms[arm].weight * arms[arm].weight;
        self->rough += arms[arm].weight * arms[arm].level;
    }
    for (guint i = 0; i < trials->len && g_array_index(trials, guint32, i) <= last; i++) {
        SeriesPoint point = {.trial = g_array_index(trials, guint32, i)};
        point.arm = study_trial(selection->counted->study, point.trial)->arm;
        const ArmFacts *arm = &arms[point.arm];
        point.value = selection_value(selection, point.trial);
        point.residual = point.value - arm->level;
        point.shift = arm->weight ? (arm->weight - arms[arm->anchor].weight) / squares : 0;
        if (isfinite(point.value))
            g_array_append_val(self->series, point);
        else if (arm->weight || self->chain)
            return FALSE;
    }
    return TRUE;
}

static void add_draw(Draws *self, guint first, double variance_factor)
{
    Draw draw = {first, self->places->len - first, variance_factor};
    g_array_append_val(self->all, draw);
}

// The points from `begin` up to `end` were shuffled. Those of the other arms are taken as given,
// which leaves the contrast's own in a uniformly random order.
static gboolean add_window(Draws *self, ArmFacts *arms, guint begin, guint end)
{
    guint first = self->places->len;
    double members = 0, sum = 0, squares = 0;
    for (guint i = begin; i < end; i++)
        arms[draws_point(self, i)->arm].count = 0;
    for (guint i = begin; i < end; i++) {
        arms[draws_point(self, i)->arm].count++;
        members += arms[draws_point(self, i)->arm].weight != 0;
    }
    for (guint i = begin; i < end; i++) {
        const ArmFacts *arm = &arms[draws_point(self, i)->arm];
        DrawPlace place = {i, 1 / members, arm->weight / arm->count};
        if (place.weight)
            g_array_append_val(self->places, place);
        sum += place.weight;
        squares += place.weight * place.weight;
    }
    if (members > 1)
        add_draw(self, first, squares * members / (members - 1));
    return fabs(sum) <= 1e-9 * sqrt(squares);
}

// The arm's trial is at `point`, after `gap` baselines.
static void add_gap(Draws *self, guint point, guint gap, guint round, guint previous_gap)
{
    double chances[LONGEST_GAP];
    v2_gap_chances(round, previous_gap, chances);
    guint first = self->places->len;
    for (guint i = 0; i < LONGEST_GAP; i++) {
        DrawPlace place = {point - gap + i + 1, chances[i], (i + 1 == gap) - chances[i]};
        g_array_append_val(self->places, place);
    }
    add_draw(self, first, 1);
}

// The gap that was drawn for the block from `begin` up to `end`. This reverses count_leading() in
// schedule.c.
static guint find_gap(const Draws *self, guint begin, guint end)
{
    guint leading = end - 2 - begin;
    guint32 first = draws_point(self, begin)->trial;
    if (begin && trial_index_follows(self->study, draws_point(self, begin - 1)->trial, first))
        return leading + 1;
    return leading - (draws_trial(self, begin)->block > 1);
}

// Simultaneous trials met the same machine, and what they have in common is far larger than
// what sets them apart. Scores could not follow such steps, so they are taken out.
static void centre_block(Draws *self, guint begin, guint end)
{
    SeriesPoint *points = (SeriesPoint *)self->series->data;
    double residual = 0, shift = 0;
    for (guint i = begin; i < end; i++) {
        residual += points[i].residual;
        shift += points[i].shift;
    }
    for (guint i = begin; i < end; i++) {
        points[i].residual -= residual / (end - begin);
        points[i].shift -= shift / (end - begin);
    }
}

static gboolean add_blocks(Draws *self, ArmFacts *arms)
{
    for (guint begin = 0, end = 0, round = 0, gap = 0; begin < self->series->len;
         begin = end, round++) {
        const Trial *first = draws_trial(self, begin);
        while (end < self->series->len && draws_trial(self, end)->block == first->block)
            end++;
        gboolean fits = TRUE;
        if (first->took_turns) {
            self->simultaneous = TRUE;
            centre_block(self, begin, end);
            fits = add_window(self, arms, begin, end);
        } else if (!self->chain) {
            guint opening = begin;
            while (opening + 1 < end && draws_trial(self, opening)->kind != KIND_MEASURE)
                opening++;
            fits = add_window(self, arms, opening + 1, end - 1);
        } else if (end - begin >= 2 && draws_point(self, end - 2)->shift) {
            guint previous_gap = gap;
            gap = find_gap(self, begin, end);
            if (gap >= 1 && gap <= LONGEST_GAP)
                add_gap(self, end - 2, gap, round, previous_gap);
        }
        if (!fits)
            return FALSE;
    }
    return TRUE;
}

Draws draws_new(const Selection *selection)
{
    const Study *study = selection->counted->study;
    Draws self = {.study = study,
                  .series = g_array_new(FALSE, FALSE, sizeof(SeriesPoint)),
                  .places = g_array_new(FALSE, FALSE, sizeof(DrawPlace)),
                  .all = g_array_new(FALSE, FALSE, sizeof(Draw)),
                  .chain = v2_is_chain(study->design)};
    guint32 last = 0;
    for (guint t = 0; t < selection->contrast->count; t++)
        last = MAX(last,
                   arm_trials_entry(selection_arm(selection, t), selection->blocks - 1)->closing);
    g_autofree ArmFacts *arms = survey_arms(selection, last);
    if (!fill_series(&self, selection, arms, last) || design_is_exact(study->design) ||
        !add_blocks(&self, arms))
        g_array_set_size(self.all, 0);
    return self;
}

void draws_clear(Draws *draws)
{
    g_clear_pointer(&draws->series, g_array_unref);
    g_clear_pointer(&draws->places, g_array_unref);
    g_clear_pointer(&draws->all, g_array_unref);
}

// The last draw of a chain may have places where no trial was run. They count as zero.
double draw_contrast(const Draws *draws, guint index, guint lag, const double *figures,
                     double *variance)
{
    const Draw *draw = &g_array_index(draws->all, Draw, index);
    const DrawPlace *places = &g_array_index(draws->places, DrawPlace, draw->first);
    double contrast = 0, mean = 0, squares = 0;
    for (guint i = 0; i < draw->count; i++) {
        guint point = places[i].point + lag;
        double figure = point < draws->series->len ? figures[point] : 0;
        contrast += places[i].weight * figure;
        mean += places[i].chance * figure;
        squares += places[i].chance * figure * figure;
    }
    *variance = draw->variance_factor * MAX(squares - mean * mean, 0);
    return contrast;
}
