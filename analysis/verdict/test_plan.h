// The questions that a study must answer in each case, and their shares of the error budget.
#pragma once

#include "method/method.h"

typedef struct {
    guint metric;
    const Contrast *contrast;
    gboolean reported; // if not, it is asked only in the cases where a claim is about it
} Question;

typedef struct {
    const Study *study; // borrowed
    const Method *method;
    TrialIndex *counted;
    Contrasts *contrasts;
    GArray *questions; // Question, by metric, then in the order of the contrasts
    LookPlan looks;
    gboolean arms_may_lack_cases; // an arm's program says for itself which cases it has
    // Over all cases; set by test_plan_share. The second adds the questions that only claims ask.
    double reported_count, asked_count;
} TestPlan;

TestPlan *test_plan_new(const Study *study);
void test_plan_free(TestPlan *tests);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TestPlan, test_plan_free)

// Counts the questions among which the budget is divided. Those about a metric that an arm does
// not have are left out, so every case should have had its first blocks. Later calls do nothing.
void test_plan_share(TestPlan *tests);

// Whether the claim, or any, is about that question in that case; NONE stands for any case.
gboolean test_plan_claims(const TestPlan *tests, const Claim *claim, const Question *question,
                          int case_index);
gboolean test_plan_is_claimed(const TestPlan *tests, const Question *question, int case_index);

// What a question may spend at the look after `blocks`, which has that part in the plan.
Alphas test_plan_alphas(const TestPlan *tests, gboolean reported, guint blocks, double part);

// Whether it is reported, or claimed in that case.
gboolean test_plan_asks(const TestPlan *tests, const Question *question, guint case_index);

// Whether any counted trial of that arm gave the metric.
gboolean test_plan_has_value(const TestPlan *tests, guint case_index, guint arm, guint metric);

// FALSE when one of its arms ran and never gave the metric, or is missing from another tool's data.
gboolean test_plan_has_data(const TestPlan *tests, const Question *question, guint case_index);

// The blocks that all its arms have had.
guint test_plan_blocks(const TestPlan *tests, const Question *question, guint case_index);

// One of its arms, or of their baselines, that is spoiled (see trial_index_is_spoiled); or NONE.
int test_plan_spoiled_arm(const TestPlan *tests, const Contrast *contrast, guint case_index);

static inline const Question *test_plan_question(const TestPlan *tests, guint index)
{
    return &g_array_index(tests->questions, Question, index);
}

// Whether the design allows no more blocks than these.
static inline gboolean test_plan_ends_at(const TestPlan *tests, guint blocks)
{
    return blocks >= tests->looks.blocks[tests->looks.count - 1];
}

// Which arms need another block. Between planned looks it reads no value.
typedef struct {
    guint first_case, cases; // that stop together: one, or with a fit all
    guint blocks;            // that the arms still running there have had
    gboolean may_look;       // FALSE to go on as if no look ever settled anything
} ArmsNeeded;

// Sets `wanted`, by case from the first and then by arm. An arm that was dropped or is spoiled is
// never wanted. Trials of blocks after `needed.blocks` do not change the answer, unless they fail.
// In the same order, `screen_to` gets the trials that an arm must reach alone before this is asked
// again with the same blocks, or 0.
void arms_needed(TestPlan *tests, ArmsNeeded needed, guint8 *wanted, guint *screen_to);
