// The parts of judging a study, which only this folder uses.
#pragma once

#include "verdict/results.h"
#include "verdict/test_plan.h"

// Answers the questions of one case. The policy and the final verdicts both come through here,
// with the same trials and the same shares of the budget, so they cannot disagree.
typedef struct {
    const TestPlan *tests;
    guint case_index;
    EstimateCache *cache;
    GArray *answers; // Answer, in the order given
    guint *voided;   // by arm: one more than the index of its latest comparison that a check voided
} CaseEvaluation;

CaseEvaluation evaluation_new(const TestPlan *tests, guint case_index);
void evaluation_clear(CaseEvaluation *evaluation);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CaseEvaluation, evaluation_clear)

// Takes the look that is planned after `blocks`, and returns NULL if the question needs more
// blocks. If not, it needs only the screens that the answer asks for. Call test_plan_share first,
// and ask in the plan's order: an effect is void if a comparison of its arms was.
const Answer *evaluation_look(CaseEvaluation *evaluation, const Question *question, guint blocks);

// The last word on a question. If a planned look settled it, that look stands; if not, the rest
// of its budget is spent. The answer is the evaluation's, and lasts until the next call.
Answer *evaluation_conclude(CaseEvaluation *evaluation, const Question *question);

// Holding claims against answers.

// Where the claims about an answer stand. One about other hardware or another runtime is left
// out: no number of trials would decide it, so none is spent on it.
typedef struct {
    gboolean decided;  // each holds or is broken
    gboolean defended; // one holds that a rare slowdown of the arm would overturn
} ClaimStanding;

ClaimStanding claims_weigh(const TestPlan *tests, const Answer *answer);

// Adds a result for each claim about the answer.
void claims_rule(const TestPlan *tests, const Answer *answer, Results *results);

// Adds an undecided result for each claim that has none, so that no claim passes unseen.
void claims_rule_unmatched(Results *results);

// A claim holds only on what was seen, so a benchmark that was skipped, unreadable or removed
// leaves the claims on it undecided. One that the baseline lacks is new, and has none. Call it
// after claims_rule.
void claims_rule_missing(const TestPlan *tests, Results *results);

// What each arm's values look like in one case: their summary, and what is odd about them.
typedef struct {
    guint count;
    double spread;     // the standard deviation, as a fraction of the mean
    double slow_first; // how much worse the first value is than the median, if it stands out; or 0
    double drift;      // the change from start to end, if it is real and matters; or 0
    double humps;      // how far the upper of two groups of values lies above the lower; or 0
    guint outliers;
} Diagnostics;

// Adds the case's summaries to the results. Returns its diagnostics, by arm and then by metric;
// free them with g_free. Only primary metrics are searched for oddities.
Diagnostics *diagnostics_case(const TrialIndex *counted, guint case_index, Results *results);

// Adds a note for each oddity of a comparison's two arms.
void diagnostics_note(const Diagnostics *baseline, const Diagnostics *arm, const Metric *metric,
                      GArray *notes);

// Adds the answer to a reported question, with its notes. `diagnostics` are those of its case.
void findings_add(Results *results, const Answer *answer, const Diagnostics *diagnostics);

// The design's fit of metric = a + b * size across the cases, for each arm.

// Whether, at the look planned after `blocks`, both parts of every line are known to within the
// margin of the line's value at the largest size.
gboolean fit_settles(const TestPlan *tests, guint blocks);

// Adds a line for each arm that has values at two sizes or more.
void fit_conclude(const TestPlan *tests, Results *results);

// Why the lines in `results` void everything, or NOTE_NONE: too little of the time grows with size.
Note fit_shortfall(const Results *results);

// Notes, on the comparisons concerned, each arm whose change flips its sign across the cases, and
// each factor whose effect flips across the levels of the others.
void flips_note(Results *results, const Contrasts *contrasts);
