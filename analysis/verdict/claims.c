// Whether each claim holds, is broken or is undecided.
#include "verdict/parts.h"

static ClaimState state_of(gboolean holds, gboolean broken)
{
    return holds ? CLAIM_HOLDS : broken ? CLAIM_BROKEN : CLAIM_UNDECIDED;
}

// For the claim that a figure is `limit` or more. Breaking a claim takes a `wide` interval, since
// that error is divided among all claims.
static ClaimState clears(Interval interval, Interval wide, double limit)
{
    return state_of(at_least(interval.low, limit),
                    !isnan(wide.high) && !at_least(wide.high, limit));
}

static gboolean surely_reaches_margin(const Design *design, Interval gain)
{
    return gain.low > 0 && reaches_margin(design, gain.low);
}

static gboolean surely_short_of_margin(const Design *design, Interval gain)
{
    return gain.high <= 0 || (gain.high > 0 && !reaches_margin(design, gain.high));
}

static gboolean shows_gain(const Design *design, Interval gain)
{
    return gain.low > 0 && reaches_margin(design, gain.value);
}

static gboolean shows_no_change(const Design *design, Interval gain)
{
    return !isnan(gain.low) && !reaches_margin(design, gain.low) &&
           !reaches_margin(design, gain.high);
}

static ClaimState weigh_value(const Claim *claim, const Answer *answer)
{
    // A ratio's value is one more than its change.
    double limit = claim->amount - (answer_contrast(answer)->kind == CONTRAST_RATIO);
    if (claim->kind == CLAIM_AT_LEAST)
        return clears(answer->for_holding, answer->for_breaking, limit);
    return clears(interval_negated(answer->for_holding), interval_negated(answer->for_breaking),
                  -limit);
}

static ClaimState weigh_intervals(const Claim *claim, const Answer *answer)
{
    const Design *design = answer_design(answer);
    if (claim->kind == CLAIM_VOID)
        return state_of(answer->cause == VOID_REQUIRE,
                        !answer->cause && !isnan(answer->interval.low));
    if (answer->verdict == VERDICT_VOID || answer->held)
        return CLAIM_UNDECIDED;
    Interval gain = as_gain(answer_metric(answer), answer->for_holding);
    Interval wide = as_gain(answer_metric(answer), answer->for_breaking);
    Interval loss = interval_negated(gain), wide_loss = interval_negated(wide);
    switch (claim->kind) {
    case CLAIM_BETTER:
        return state_of(shows_gain(design, gain), surely_short_of_margin(design, wide));
    case CLAIM_WORSE:
        return state_of(shows_gain(design, loss), surely_short_of_margin(design, wide_loss));
    case CLAIM_SAME:
        return state_of(shows_no_change(design, gain),
                        surely_reaches_margin(design, wide) ||
                            surely_reaches_margin(design, wide_loss));
    case CLAIM_NOT_WORSE:
        return state_of(surely_short_of_margin(design, loss),
                        surely_reaches_margin(design, wide_loss));
    case CLAIM_NOT_BETTER:
        return state_of(surely_short_of_margin(design, gain), surely_reaches_margin(design, wide));
    case CLAIM_BETTER_BY:
        return clears(gain, wide, claim->amount);
    case CLAIM_WORSE_BY:
        return clears(loss, wide_loss, claim->amount);
    default:
        return weigh_value(claim, answer);
    }
}

// `decisive`, if given, gets the interval that a broken claim failed in.
static ClaimState weigh(const Claim *claim, const Answer *answer, Interval *decisive)
{
    ClaimState state = weigh_intervals(claim, answer);
    Answer last = *answer;
    if (answer->has_typical && state != CLAIM_BROKEN) {
        last.for_holding = answer->typical_for_holding;
        last.for_breaking = answer->typical_for_breaking;
        ClaimState typical = weigh_intervals(claim, &last);
        state = typical == CLAIM_HOLDS ? state : typical;
    }
    if (decisive && state == CLAIM_BROKEN)
        *decisive = last.for_breaking;
    // A run cannot have screened for a claim that came after it, so a note says what it may miss.
    gboolean excused = claim->came_later && isnan(answer_design(answer)->tail);
    gboolean too_soon =
        state == CLAIM_HOLDS && answer->unscreened && claim_can_be_overturned(claim) && !excused;
    if (state != CLAIM_UNDECIDED && !too_soon)
        return state;
    gboolean denies_change = claim->kind == CLAIM_SAME || claim->kind == CLAIM_NOT_WORSE ||
                             claim->kind == CLAIM_NOT_BETTER;
    gboolean sound = answer->verdict != VERDICT_VOID && !answer->held;
    return state_of(denies_change && sound && answer_is_of_one_program(answer), FALSE);
}

static gboolean is_about(const TestPlan *tests, const Claim *claim, const Answer *answer)
{
    const Selection *of = &answer->estimate.of;
    return test_plan_claims(tests, claim, &(Question){of->metric, of->contrast, FALSE},
                            (int)of->case_index);
}

static const char *missing_hardware(const Study *study, const Claim *claim)
{
    const char *socs[] = {claim->soc, study->design->soc};
    for (guint i = 0; i < G_N_ELEMENTS(socs); i++)
        if (socs[i] && !study_ran_on(study, socs[i]))
            return socs[i];
    return NULL;
}

static gboolean ran_on_other_runtime(const Study *study, const Claim *claim)
{
    if (!claim->runtime || !study->info.runtime)
        return claim->runtime != NULL;
    g_auto(GStrv) named = g_strsplit(study->info.runtime, ", ", -1);
    for (char **version = named; *version; version++)
        if (!g_pattern_match_simple(claim->runtime, *version))
            return TRUE;
    return FALSE;
}

ClaimStanding claims_weigh(const TestPlan *tests, const Answer *answer)
{
    const GPtrArray *claims = answer_design(answer)->claims;
    ClaimStanding standing = {.decided = TRUE};
    for (guint i = 0; i < claims->len; i++) {
        const Claim *claim = claims->pdata[i];
        if (!is_about(tests, claim, answer) || missing_hardware(tests->study, claim) ||
            ran_on_other_runtime(tests->study, claim))
            continue;
        ClaimState state = weigh(claim, answer, NULL);
        standing.decided &= state != CLAIM_UNDECIDED;
        standing.defended |= state == CLAIM_HOLDS && claim_can_be_overturned(claim);
    }
    return standing;
}

void claims_rule(const TestPlan *tests, const Answer *answer, Results *results)
{
    const GPtrArray *claims = answer_design(answer)->claims;
    const Contrast *contrast = answer_contrast(answer);
    for (guint i = 0; i < claims->len; i++) {
        const Claim *claim = claims->pdata[i];
        if (!is_about(tests, claim, answer))
            continue;
        const char *soc = missing_hardware(results->study, claim);
        gboolean elsewhere = soc || ran_on_other_runtime(results->study, claim);
        ClaimResult result = {
            .claim = claim,
            .case_index = answer->estimate.of.case_index,
            .metric = answer->estimate.of.metric,
            .arm = contrast->kind == CONTRAST_RATIO ? NONE : (int)contrast->terms[0].arm,
            .seen = answer->interval,
            .cause = answer->cause,
            .obstacle = answer->cause ? g_array_index(answer->notes, Note, 0) : (Note){0},
            .held = answer->held,
            // A run that was refused says why itself.
            .missing_soc = results->study->refusal ? NULL : soc,
            .other_runtime = elsewhere && !soc,
        };
        // The reports of earlier methods show the verdict's interval beside a broken claim.
        Interval *decisive = tests->method->screen ? &result.seen : NULL;
        result.state = elsewhere ? CLAIM_UNDECIDED : weigh(claim, answer, decisive);
        if (result.state == CLAIM_UNDECIDED && answer->unscreened && answer->defended)
            result.obstacle = (Note){NOTE_UNSCREENED,
                                     .figures = {answer->seen, design_tail(answer_design(answer))}};
        if (result.state == CLAIM_HOLDS)
            result.seen = answer->for_holding;
        result.lacks_trials = result.state == CLAIM_UNDECIDED && !elsewhere && !answer->cause;
        if (result.state == CLAIM_BROKEN &&
            design_takes_turns(answer_design(answer), result.case_index)) {
            result.state = CLAIM_UNDECIDED;
            result.unconfirmed = TRUE;
            result.obstacle = (Note){
                NOTE_TEXT,
                .names = {"broken in blocks that took turns, which only plain ones can confirm"}};
        }
        g_array_append_val(results->claims, result);
    }
}

void claims_rule_unmatched(Results *results)
{
    const Design *design = results->study->design;
    g_autoptr(GHashTable) ruled = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < results->claims->len; i++)
        g_hash_table_add(ruled, (void *)g_array_index(results->claims, ClaimResult, i).claim);
    for (guint i = 0; i < design->claims->len && design->metrics->len && design->cases->len; i++) {
        const Claim *claim = design->claims->pdata[i];
        if (g_hash_table_contains(ruled, claim))
            continue;
        ClaimResult result = {.claim = claim,
                              .case_index = MAX(claim->case_index, 0),
                              .metric = MAX(claim->metric, 0),
                              .arm = claim->arm,
                              .state = CLAIM_UNDECIDED,
                              .obstacle = {.kind = NOTE_NOTHING_MEASURED}};
        g_array_append_val(results->claims, result);
    }
}

// The reason that an arm or its baseline gave for a missing result, such as a skip; or NOTE_NONE.
static Note stated_absence(const TestPlan *tests, guint case_index, guint arm)
{
    const Study *study = tests->study;
    const guint sides[] = {arm, tests->contrasts->baselines[arm]};
    for (guint i = 0; i < G_N_ELEMENTS(sides); i++) {
        const ArmTrials *trials = trial_index_arm(tests->counted, case_index, sides[i]);
        guint absence = trials->status ?: trials->absence;
        const char *status = study->statuses->pdata[absence];
        if (absence && !g_str_equal(status, STATUS_TEXT_ABSENT))
            return (Note){NOTE_NO_RESULT,
                          .names = {design_arm(study->design, sides[i])->name, status}};
    }
    return (Note){0};
}

// Says that the arm has lost a benchmark or a metric that its baseline has; or NOTE_NONE. In a
// suite such a benchmark gets no blocks, so the arms' first processes must show who lacks it.
static Note removal(const TestPlan *tests, guint case_index, guint arm, guint metric)
{
    const Design *design = tests->study->design;
    guint baseline = tests->contrasts->baselines[arm];
    const ArmTrials *own = trial_index_arm(tests->counted, case_index, arm);
    gboolean gone = tests->arms_may_lack_cases && own->absence
                        ? !trial_index_arm(tests->counted, case_index, baseline)->absence
                        : test_plan_has_value(tests, case_index, baseline, metric) &&
                              !test_plan_has_value(tests, case_index, arm, metric);
    if (!gone || design->allow_missing)
        return (Note){0};
    return (Note){own->count ? NOTE_METRIC_GONE : NOTE_CASE_GONE,
                  .names = {design_arm(design, arm)->name, design_metric(design, metric)->name}};
}

// A claim on the geometric mean covers every benchmark here, since a missing one would change it.
static gboolean covers(const TestPlan *tests, const Claim *claim, const Question *question,
                       guint case_index)
{
    int geomean = design_geomean(tests->study->design);
    return test_plan_claims(tests, claim, question, (int)case_index) ||
           (geomean != NONE && test_plan_claims(tests, claim, question, geomean));
}

// One line for each claim and arm is enough to name a case, however many metrics it had.
static void rule_case(const TestPlan *tests, const Claim *claim, guint case_index, Results *results)
{
    guint first = results->claims->len;
    for (guint i = 0; i < tests->questions->len; i++) {
        const Question *question = test_plan_question(tests, i);
        if (!covers(tests, claim, question, case_index) ||
            test_plan_has_data(tests, question, case_index) || claim->ratio != NONE)
            continue;
        guint arm = question->contrast->terms[0].arm;
        Note why = stated_absence(tests, case_index, arm);
        why = why.kind ? why : removal(tests, case_index, arm, question->metric);
        gboolean named = FALSE;
        for (guint r = first; r < results->claims->len && why.kind != NOTE_METRIC_GONE; r++)
            named |= g_array_index(results->claims, ClaimResult, r).arm == (int)arm;
        ClaimResult result = {.claim = claim,
                              .case_index = case_index,
                              .metric = question->metric,
                              .arm = (int)arm,
                              .state = CLAIM_UNDECIDED,
                              .seen = {NAN, NAN, NAN},
                              .obstacle = why};
        if (why.kind && !named)
            g_array_append_val(results->claims, result);
    }
}

// The samples that are missing may be the slow ones.
static void doubt_partial_results(const TestPlan *tests, Results *results)
{
    for (guint i = 0; i < results->claims->len; i++) {
        ClaimResult *result = &g_array_index(results->claims, ClaimResult, i);
        if (result->arm == NONE || result->state == CLAIM_BROKEN || result->cause)
            continue;
        Note why = stated_absence(tests, result->case_index, result->arm);
        if (!why.kind)
            continue;
        result->state = CLAIM_UNDECIDED;
        result->lacks_trials = FALSE;
        result->obstacle = why;
    }
}

void claims_rule_missing(const TestPlan *tests, Results *results)
{
    const Design *design = tests->study->design;
    // An experiment's own trials fail when they lack a metric that they should have.
    if (design->layout == LAYOUT_BLOCKS && !tests->arms_may_lack_cases)
        return;
    doubt_partial_results(tests, results);
    for (guint c = 0; c < design->cases->len; c++)
        for (guint i = 0; i < design->claims->len; i++)
            rule_case(tests, design->claims->pdata[i], c, results);
}
