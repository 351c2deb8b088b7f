#include "verdict/test_plan.h"

static gboolean covers_metric(const Design *design, int named, guint metric)
{
    return named == NONE ? design_metric(design, metric)->role == ROLE_PRIMARY
                         : named == (int)metric;
}

static int ratio_metric(const Design *design, int ratio)
{
    return ((const Ratio *)design->ratios->pdata[ratio])->metric;
}

static gboolean is_reported(const Design *design, const Contrast *contrast, guint metric)
{
    int named = contrast->ratio == NONE ? NONE : ratio_metric(design, contrast->ratio);
    return (contrast->kind != CONTRAST_OWN || contrasts_lone_arm(design)) &&
           covers_metric(design, named, metric);
}

gboolean test_plan_claims(const TestPlan *tests, const Claim *claim, const Question *question,
                          int case_index)
{
    const Design *design = tests->study->design;
    const Contrast *contrast = question->contrast;
    if ((claim->case_index != NONE && case_index != NONE && claim->case_index != case_index) ||
        claim->ratio != contrast->ratio)
        return FALSE;
    if (claim->ratio != NONE)
        return covers_metric(
            design, claim->metric != NONE ? claim->metric : ratio_metric(design, claim->ratio),
            question->metric);

    guint arm = contrast->terms[0].arm;
    if (contrast->kind != (claim_is_on_value(claim) ? CONTRAST_OWN : CONTRAST_COMPARISON) ||
        !covers_metric(design, claim->metric, question->metric))
        return FALSE;
    if (claim->arm != NONE)
        return claim->arm == (int)arm;
    // A claim that names no arm is about a baseline only if there are no comparisons.
    return tests->contrasts->baselines[arm] != arm ||
           g_array_index(tests->contrasts->all, Contrast, 0).kind != CONTRAST_COMPARISON;
}

gboolean test_plan_is_claimed(const TestPlan *tests, const Question *question, int case_index)
{
    const GPtrArray *claims = tests->study->design->claims;
    for (guint i = 0; i < claims->len; i++)
        if (test_plan_claims(tests, claims->pdata[i], question, case_index))
            return TRUE;
    return FALSE;
}

TestPlan *test_plan_new(const Study *study)
{
    const Design *design = study->design;
    TestPlan *self = g_new(TestPlan, 1);
    *self = (TestPlan){.study = study,
                       .counted = trial_index_new(study),
                       .contrasts = contrasts_new(design),
                       .questions = g_array_new(FALSE, FALSE, sizeof(Question)),
                       .method = method_for(design),
                       .looks = method_for(design)->looks(design),
                       .arms_may_lack_cases = design->suite};
    for (guint m = 0; m < design->metrics->len; m++)
        for (guint i = 0; i < self->contrasts->all->len; i++) {
            const Contrast *contrast = &g_array_index(self->contrasts->all, Contrast, i);
            Question question = {m, contrast, is_reported(design, contrast, m)};
            if (question.reported || test_plan_is_claimed(self, &question, NONE))
                g_array_append_val(self->questions, question);
        }
    return self;
}

void test_plan_free(TestPlan *tests)
{
    if (!tests)
        return;
    trial_index_free(tests->counted);
    contrasts_free(tests->contrasts);
    g_array_unref(tests->questions);
    g_free(tests);
}

void test_plan_share(TestPlan *tests)
{
    if (tests->asked_count > 0)
        return;
    const Design *design = tests->study->design;
    double reported = 0, claimed = 0;
    for (guint c = 0; c < design->cases->len; c++)
        for (guint i = 0; i < tests->questions->len; i++) {
            const Question *question = test_plan_question(tests, i);
            if (test_plan_asks(tests, question, c) && test_plan_has_data(tests, question, c))
                *(question->reported ? &reported : &claimed) += 1;
        }
    // A line has two figures, and two more that set it against its baseline's.
    for (guint arm = 0; arm < design->arms->len && design->fit.metric != NONE; arm++)
        reported += tests->contrasts->baselines[arm] == arm ? 2 : 4;
    tests->reported_count = MAX(reported, 1);
    tests->asked_count = MAX(reported + claimed, 1);
}

Alphas test_plan_alphas(const TestPlan *tests, gboolean reported, guint blocks, double part)
{
    return tests->method->alphas((Budget){tests->study->design, blocks, part,
                                          reported ? tests->reported_count : tests->asked_count,
                                          tests->asked_count});
}

gboolean test_plan_asks(const TestPlan *tests, const Question *question, guint case_index)
{
    return question->reported || test_plan_is_claimed(tests, question, (int)case_index);
}

gboolean test_plan_has_value(const TestPlan *tests, guint case_index, guint arm, guint metric)
{
    const ArmTrials *trials = trial_index_arm(tests->counted, case_index, arm);
    for (guint i = 0; i < trials->count; i++)
        if (isfinite(study_value(tests->study, arm_trials_entry(trials, i)->trial, metric)))
            return TRUE;
    return FALSE;
}

static gboolean arm_has_data(const TestPlan *tests, guint case_index, guint arm, guint metric)
{
    const ArmTrials *trials = trial_index_arm(tests->counted, case_index, arm);
    if (!trials->count)
        return (tests->study->design->layout == LAYOUT_BLOCKS && !trials->absence) ||
               trial_index_is_spoiled(tests->counted, case_index, arm);
    return test_plan_has_value(tests, case_index, arm, metric);
}

gboolean test_plan_has_data(const TestPlan *tests, const Question *question, guint case_index)
{
    for (guint t = 0; t < question->contrast->count; t++)
        if (!arm_has_data(tests, case_index, question->contrast->terms[t].arm, question->metric))
            return FALSE;
    return TRUE;
}

guint test_plan_blocks(const TestPlan *tests, const Question *question, guint case_index)
{
    guint blocks = G_MAXUINT;
    for (guint t = 0; t < question->contrast->count; t++)
        blocks = MIN(
            blocks,
            trial_index_arm(tests->counted, case_index, question->contrast->terms[t].arm)->count);
    return blocks;
}

int test_plan_spoiled_arm(const TestPlan *tests, const Contrast *contrast, guint case_index)
{
    for (guint t = 0; t < contrast->count; t++) {
        guint arm = contrast->terms[t].arm, baseline = tests->contrasts->baselines[arm];
        if (trial_index_is_spoiled(tests->counted, case_index, arm))
            return (int)arm;
        if (trial_index_is_spoiled(tests->counted, case_index, baseline))
            return (int)baseline;
    }
    return NONE;
}
