#include "method/v1/v1.h"

enum {
    FEWEST_MODELLED = 8,   // blocks
    MOST_MODELLED = 10000, // beyond which pairing is precise enough, and several times cheaper
    // Blocks that are enough to tell how noisy the baseline is, and to trust their own scatter.
    BASELINE_SAMPLE = 256,
    SELF_RELIANT = 12,
    MOST_STEPS_BACK = 3, // two spacers, and the end of the block before
};

// The model takes the noise to be the machine's. It is not used on an arm whose variance is this
// many times what the baseline's implies, nor when its error is this many times that of pairing,
// which means that another arm's noise has spoiled it.
static const double NOISY_ARM = 4, SPOILED_MODEL = 1.5;

// The regression of all the counted trials of one case on their arms.
typedef struct {
    Selection of;           // its contrast is ignored, since one model serves them all
    Regression *regression; // or NULL
    // One more than the group of each arm, and then of each arm's settling trials; 0 for none.
    guint8 groups[2 * REGRESSION_MOST_GROUPS];
    guint group_count;
} CaseModel;

// The first spacer after a switch from other work takes the cold start, so it is unlike the rest.
static gboolean is_settling(const Study *study, guint index)
{
    const Trial *trial = study_trial(study, index);
    if (trial->kind != KIND_SPACER || index == 0)
        return FALSE;
    const Trial *before = study_trial(study, index - 1);
    return before->case_index != trial->case_index || before->arm != trial->arm;
}

// Fills at most twice as many rows as there are trials. Returns how many, or 0 for too many groups.
static gsize fill_series(CaseModel *self, const guint32 *trials, guint count, double *values,
                         guint8 *groups)
{
    const Study *study = self->of.counted->study;
    gsize rows = 0;
    for (guint i = 0; i < count; i++) {
        const Trial *trial = study_trial(study, trials[i]);
        gboolean fresh = i > 0 && (trials[i] != trials[i - 1] + 1 || trial->after_gap);
        gboolean settling = is_settling(study, trials[i]);
        if (fresh)
            values[rows++] = NAN;
        if (fresh && settling)
            continue;
        double value = selection_value(&self->of, trials[i]);
        guint8 *group = &self->groups[trial->arm + (settling ? self->of.counted->arms : 0)];
        if (isfinite(value) && !*group) {
            if (self->group_count == REGRESSION_MOST_GROUPS)
                return 0;
            *group = ++self->group_count;
        }
        groups[rows] = *group - 1;
        values[rows++] = isfinite(value) ? value : NAN;
    }
    return rows;
}

// Of the trials up to every arm's entry number `blocks`.
static CaseModel model_fit(const Selection *selection)
{
    CaseModel self = {.of = *selection};
    if (selection->counted->arms > REGRESSION_MOST_GROUPS)
        return self;
    const Timeline *timeline = &selection->counted->timelines[selection->case_index];
    guint count = g_array_index(timeline->ends, guint32, selection->blocks - 1);
    g_autofree double *values = g_new(double, 2 * (gsize)count);
    g_autofree guint8 *groups = g_new(guint8, 2 * (gsize)count);
    gsize rows = fill_series(&self, (const guint32 *)timeline->trials->data, count, values, groups);
    if (rows > 0 && self.group_count > 1)
        self.regression = regression_new(&(Series){values, groups, rows, self.group_count});
    return self;
}

static void model_free(void *model)
{
    g_free(((CaseModel *)model)->regression);
    g_free(model);
}

static const CaseModel *model_get(const Selection *selection, EstimateCache *cache)
{
    for (guint i = cache->len; i-- > 0;) {
        const CaseModel *model = cache->pdata[i];
        if (model->of.metric == selection->metric && model->of.blocks == selection->blocks &&
            model->of.logs == selection->logs)
            return model;
    }
    CaseModel model = model_fit(selection);
    g_ptr_array_set_free_func(cache, model_free);
    g_ptr_array_add(cache, g_memdup2(&model, sizeof model));
    return cache->pdata[cache->len - 1];
}

// The error is NaN where the regression cannot be used: there is no noise, there are too many arms,
// or too few trials directly follow others of the same case.
static Student case_model_contrast(const Selection *selection, EstimateCache *cache)
{
    const CaseModel *model = model_get(selection, cache);
    const Contrast *contrast = selection->contrast;
    Student none = {NAN, NAN, NAN};
    if (!model->regression)
        return none;
    double weights[REGRESSION_MOST_GROUPS] = {0};
    for (guint i = 0; i < contrast->count; i++) {
        guint group = model->groups[contrast->terms[i].arm];
        if (!group || 3 * regression_rows(model->regression, group - 1) < 2 * selection->blocks)
            return none;
        weights[group - 1] = contrast->terms[i].weight;
    }
    return regression_contrast(model->regression, weights);
}

static gboolean follows_same_arm(const Study *study, guint index)
{
    const Trial *trial = study_trial(study, index);
    if (index == 0 || trial->after_gap)
        return FALSE;
    const Trial *before = study_trial(study, index - 1);
    return before->case_index == trial->case_index && before->arm == trial->arm &&
           before->kind != KIND_WARMUP && !before->status && !before->set_aside;
}

// Half the mean square of the differences across each block and of the steps that lead up to it.
// The steps expose a rhythm that the two ends of a block happen to share.
static double baseline_variance(const Selection *selection, const ArmTrials *arm)
{
    double squares = 0, count = 0;
    for (guint i = 0; i < MIN(selection->blocks, BASELINE_SAMPLE); i++) {
        const BlockEntry *entry = arm_trials_entry(arm, i);
        guint later = entry->closing, earlier = entry->opening;
        for (guint steps = 0; steps <= MOST_STEPS_BACK; steps++, later = earlier--) {
            double difference =
                selection_value(selection, later) - selection_value(selection, earlier);
            if (isfinite(difference)) {
                squares += difference * difference;
                count++;
            }
            if (!follows_same_arm(selection->counted->study, earlier))
                break;
        }
    }
    return count > 0 ? squares / count / 2 : 0;
}

void v1_refine(Estimate *estimate, EstimateCache *cache)
{
    const Selection *selection = &estimate->of;
    guint count = estimate->count;
    if (selection->contrast->kind == CONTRAST_OWN)
        return;
    // What a block's variance would be if each trial were only as noisy as the baseline's are.
    double implied = 0;
    for (guint t = 0; t < selection->contrast->count; t++)
        implied += pairing_variance(selection, t,
                                    baseline_variance(selection, selection_arm(selection, t)));
    gboolean noisy_arm = count * pow(estimate->student.error, 2) > NOISY_ARM * implied;
    if (count < SELF_RELIANT)
        estimate_raise_error(estimate, implied);
    if (count >= FEWEST_MODELLED && count <= MOST_MODELLED && !noisy_arm) {
        Student modelled = case_model_contrast(selection, cache);
        if (modelled.error < SPOILED_MODEL * estimate->student.error)
            estimate->student = modelled;
    }
    if (estimate->constant)
        estimate->interval = estimate_rounded_interval;
}
