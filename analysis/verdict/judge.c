#include "verdict/judge.h"

#include "verdict/parts.h"

// Lists the looks that each baseline's group had: the planned ones, and then its `last`.
static void add_looks(const TestPlan *tests, guint case_index, const Look *last, Results *results)
{
    const LookPlan *plan = &tests->looks;
    for (guint arm = 0; arm < tests->counted->arms; arm++) {
        for (guint i = 0; i < plan->count && plan->blocks[i] < last[arm].blocks; i++) {
            Look look = {case_index, arm, plan->blocks[i],
                         test_plan_alphas(tests, TRUE, plan->blocks[i], plan->parts[i]).verdict};
            g_array_append_val(results->looks, look);
        }
        if (last[arm].blocks >= FEWEST_TRIALS)
            g_array_append_val(results->looks, last[arm]);
    }
}

// Keeps the latest look of each baseline's group in `last`.
static void track_look(const TestPlan *tests, const Answer *answer, Look *last)
{
    const Selection *of = &answer->estimate.of;
    Look look = {of->case_index, tests->contrasts->baselines[of->contrast->terms[0].arm],
                 of->blocks, answer->alphas.verdict};
    Look *latest = &last[look.baseline];
    if (look.blocks > latest->blocks ||
        (look.blocks == latest->blocks && look.alpha > latest->alpha))
        *latest = look;
}

static void judge_case(const TestPlan *tests, guint case_index, Note shortfall, Results *results)
{
    g_autofree Diagnostics *diagnostics = diagnostics_case(tests->counted, case_index, results);
    g_autofree Look *last = g_new0(Look, tests->counted->arms);
    g_auto(CaseEvaluation) evaluation = evaluation_new(tests, case_index);
    for (guint i = 0; i < tests->questions->len; i++) {
        const Question *question = test_plan_question(tests, i);
        if (!test_plan_asks(tests, question, case_index) ||
            !test_plan_has_data(tests, question, case_index))
            continue;
        Answer *answer = evaluation_conclude(&evaluation, question);
        if (shortfall.kind && answer->verdict != VERDICT_VOID)
            answer_void(answer, VOID_REQUIRE, shortfall);
        claims_rule(tests, answer, results);
        if (question->reported)
            findings_add(results, answer, diagnostics);
        if (tests->looks.count)
            track_look(tests, answer, last);
    }
    add_looks(tests, case_index, last, results);
}

// With no comparison to carry it, the reason for having no answer must still be shown.
static void note_without_comparisons(const TestPlan *tests, Note shortfall, Results *results)
{
    const Study *study = tests->study;
    if (shortfall.kind || study->refusal)
        notes_add(results->notes,
                  shortfall.kind ? shortfall : (Note){NOTE_TEXT, .names = {study->refusal}});
    for (guint c = 0; c < study->design->cases->len; c++)
        for (guint arm = 0; arm < tests->counted->arms; arm++) {
            guint status = trial_index_arm(tests->counted, c, arm)->status;
            if (status)
                notes_add(results->notes,
                          (Note){NOTE_ARM_VOID, .names = {design_arm(study->design, arm)->name,
                                                          study->statuses->pdata[status]}});
        }
}

Results *judge_study(const Study *study)
{
    g_autoptr(TestPlan) tests = test_plan_new(study);
    trial_index_update(tests->counted);
    test_plan_share(tests);

    Results *results = results_new(study);
    fit_conclude(tests, results);
    Note shortfall = fit_shortfall(results);
    for (guint c = 0; c < study->design->cases->len; c++)
        judge_case(tests, c, shortfall, results);
    claims_rule_missing(tests, results);
    claims_rule_unmatched(results);
    flips_note(results, tests->contrasts);
    if (tests->contrasts->left_out)
        notes_add(results->notes,
                  (Note){NOTE_MANY_INTERACTIONS, .figures = {tests->contrasts->left_out}});
    if (!results->comparisons->len)
        note_without_comparisons(tests, shortfall, results);
    return results;
}
