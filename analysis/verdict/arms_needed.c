// Which arms need another block, or a screen. test_plan.h declares it.
#include "verdict/parts.h"

static gboolean is_running(const TestPlan *tests, const Question *question, guint case_index,
                           guint blocks)
{
    return test_plan_blocks(tests, question, case_index) >= blocks &&
           test_plan_spoiled_arm(tests, question->contrast, case_index) == NONE &&
           test_plan_asks(tests, question, case_index) &&
           (!tests->arms_may_lack_cases || test_plan_has_data(tests, question, case_index));
}

// The trials that each arm of some cases must reach alone, or 0.
typedef struct {
    guint *own;         // for its own sake
    guint *as_baseline; // to explain another arm's screen
} Screens;

static void want_screens(const Answer *answer, Screens screens)
{
    const Selection *of = &answer->estimate.of;
    for (guint t = 0; t < of->contrast->count; t++) {
        guint arm = of->contrast->terms[t].arm;
        guint seen = arm_trials_seen(selection_arm(of, t), of->blocks);
        if (of->contrast->terms[t].weight > 0)
            screens.own[arm] = MAX(screens.own[arm], answer->screen_to);
        else if (answer->baseline_screens)
            screens.as_baseline[arm] =
                MAX(screens.as_baseline[arm], seen + answer->baseline_screens);
    }
}

// Marks the arms of one case that need a block or a screen. Returns whether any needs a block.
static gboolean want_open(const TestPlan *tests, guint case_index, guint blocks, gboolean looking,
                          guint8 *wanted, Screens screens)
{
    g_auto(CaseEvaluation) evaluation = evaluation_new(tests, case_index);
    gboolean any = FALSE;
    for (guint i = 0; i < tests->questions->len; i++) {
        const Question *question = test_plan_question(tests, i);
        if (!is_running(tests, question, case_index, blocks) ||
            (looking && !test_plan_has_data(tests, question, case_index)))
            continue;
        const Answer *answer = looking ? evaluation_look(&evaluation, question, blocks) : NULL;
        // A lone arm's blocks are already trials of it alone.
        gboolean open = !answer || (answer->screen_to && tests->counted->arms == 1);
        open &= !test_plan_ends_at(tests, blocks);
        for (guint t = 0; t < question->contrast->count; t++)
            wanted[question->contrast->terms[t].arm] |= open;
        if (answer && !open)
            want_screens(answer, screens);
        any |= open;
    }
    return any;
}

// Marks every arm that has kept up and is not spoiled.
static void want_all(const TestPlan *tests, ArmsNeeded needed, guint8 *wanted)
{
    const TrialIndex *counted = tests->counted;
    for (guint c = needed.first_case; c < needed.first_case + needed.cases; c++)
        for (guint arm = 0; arm < counted->arms; arm++)
            *wanted++ = trial_index_arm(counted, c, arm)->count >= needed.blocks &&
                        !trial_index_is_spoiled(counted, c, arm) &&
                        !trial_index_is_spoiled(counted, c, tests->contrasts->baselines[arm]);
}

void arms_needed(TestPlan *tests, ArmsNeeded needed, guint8 *wanted, guint *screen_to)
{
    guint arms = tests->counted->arms;
    gboolean looking = needed.may_look && looks_part(&tests->looks, needed.blocks) > 0, any = FALSE;
    if (looking)
        test_plan_share(tests);
    memset(wanted, 0, (gsize)needed.cases * arms);
    memset(screen_to, 0, (gsize)needed.cases * arms * sizeof *screen_to);
    g_autofree guint *as_baseline = g_new0(guint, (gsize)needed.cases * arms);
    for (guint i = 0; i < needed.cases; i++) {
        gsize first = (gsize)i * arms;
        any |= want_open(tests, needed.first_case + i, needed.blocks, looking, wanted + first,
                         (Screens){screen_to + first, as_baseline + first});
    }
    // A design that asks nothing still has summaries to fill, and asserts to check.
    gboolean all = !tests->questions->len && needed.blocks < tests->looks.blocks[0];
    if (tests->study->design->fit.metric != NONE)
        all = any || !looking || !fit_settles(tests, needed.blocks);
    if (all && !test_plan_ends_at(tests, needed.blocks))
        want_all(tests, needed, wanted);
    // An arm that goes on in blocks anyway is screened when it stops, but a baseline cannot wait.
    for (gsize i = 0; i < (gsize)needed.cases * arms; i++)
        screen_to[i] = MAX(wanted[i] ? 0 : screen_to[i], as_baseline[i]);
}
