// From a case's estimates to its verdicts, with the checks that can void one or make it wait.
#include "verdict/parts.h"

// A control metric that moved at this level of significance, or by this share of the arm's change,
// is a reason to run more trials, though not yet to void the result.
static const double CONTROL_SUSPICION = 0.1, CONTROL_SHARE = 0.5;

// Voids the answer if the study was refused or one of its arms is spoiled, and says whether it did.
static gboolean check_trials(const TestPlan *tests, Answer *answer)
{
    static const struct {
        VoidCause cause;
        NoteKind kind;
    } classes[] = {
        [STATUS_REQUIRE] = {VOID_REQUIRE, NOTE_REQUIRE},
        [STATUS_ASSERT] = {VOID_ASSERT, NOTE_ASSERT},
        [STATUS_LOAD] = {VOID_LOAD, NOTE_LOAD},
        [STATUS_FAILED] = {VOID_FAILED, NOTE_FAILED},
    };
    const Study *study = tests->study;
    guint case_index = answer->estimate.of.case_index;
    int spoiled = test_plan_spoiled_arm(tests, answer_contrast(answer), case_index);
    const Arm *arm = spoiled == NONE ? NULL : design_arm(study->design, spoiled);
    guint status = arm ? trial_index_arm(tests->counted, case_index, spoiled)->status : 0;
    const char *text = study->statuses->pdata[status];
    StatusClass class = status_classify(text);
    // What fails in the baseline too is not the other arm's doing.
    guint baseline = status ? tests->contrasts->baselines[spoiled] : 0;
    gboolean in_both = status && class == STATUS_FAILED && (int)baseline != spoiled &&
                       trial_index_arm(tests->counted, case_index, baseline)->status == status;
    if (study->refusal && class != STATUS_ASSERT)
        answer_void(answer, VOID_REFUSED, (Note){NOTE_REFUSED, .names = {study->refusal}});
    else if (class == STATUS_VOID)
        answer_void(answer, VOID_REFUSED,
                    (Note){NOTE_REFUSED, .names = {text + strlen(STATUS_PREFIX_VOID)}});
    else if (status)
        answer_void(
            answer, classes[class].cause,
            (Note){classes[class].kind, .names = {in_both ? "both arms" : arm->name, text}});
    else if (arm)
        answer_void(answer, VOID_REFUSED, (Note){NOTE_REFUSED, .names = {arm->refusal}});
    return answer->verdict == VERDICT_VOID;
}

static gboolean interval_excludes_zero(const Estimate *estimate, double alpha)
{
    Interval interval = estimate_interval(estimate, alpha);
    return interval.low > 0 || interval.high < 0;
}

static void check_control(Answer *answer, const char *name, const Estimate *control, double alpha)
{
    if (!control->count ||
        (control->base == 0 && control->student.value == 0 && !(control->student.error > 0))) {
        if (answer->estimate.of.blocks)
            notes_add(answer->notes, (Note){control->count ? NOTE_CONTROL_ZERO : NOTE_CONTROL_EMPTY,
                                            .names = {name}});
        return;
    }
    double change = estimate_change(control, control->student.value);
    if (!reaches_margin(answer_design(answer), change))
        return;
    if (interval_excludes_zero(control, alpha)) {
        answer_void(answer, VOID_CONTROL, (Note){NOTE_CONTROL_MOVED, {change}, {name}});
    } else if (interval_excludes_zero(control, CONTROL_SUSPICION)) {
        answer->waiting = TRUE;
        if (verdict_differs(answer->verdict))
            notes_add(answer->notes, (Note){NOTE_CONTROL_IN_DOUBT, {change}, {name}});
    } else if (verdict_differs(answer->verdict) &&
               fabs(change) > CONTROL_SHARE * fabs(answer->interval.value)) {
        answer->waiting = TRUE;
    }
}

static void check_ceiling(Answer *answer, const Metric *metric, const Estimate *estimate)
{
    const Design *design = answer_design(answer);
    double own = as_gain(answer_metric(answer), answer->interval).value;
    if (own < 0 && reaches_margin(design, own))
        return;
    Interval gain = as_gain(metric, estimate_change_interval(estimate, answer->alphas.broken));
    if (!at_least(metric->ceiling, gain.low) && !isnan(gain.low)) {
        answer_void(answer, VOID_CEILING,
                    (Note){NOTE_OVER_CEILING, {gain.value, metric->ceiling}, {metric->name}});
    } else if (gain.value > 0 && !at_least(metric->ceiling, gain.value) &&
               answer->verdict != VERDICT_SAME) {
        answer->waiting = TRUE;
        notes_add(answer->notes, (Note){NOTE_CEILING_IN_DOUBT, {metric->ceiling}, {metric->name}});
    }
}

// Applies the control metrics and the ceilings to a comparison that has its verdict.
static void check_metrics(const TestPlan *tests, Answer *answer, EstimateCache *cache)
{
    const Design *design = answer_design(answer);
    guint controls = 0;
    for (guint m = 0; m < design->metrics->len; m++)
        controls += design_metric(design, m)->role == ROLE_CONTROL;
    for (guint m = 0; m < design->metrics->len && answer->verdict != VERDICT_VOID; m++) {
        const Metric *metric = design_metric(design, m);
        if (m == answer->estimate.of.metric || metric->role == ROLE_PRIMARY ||
            (metric->role == ROLE_INFO && isnan(metric->ceiling)))
            continue;
        Selection selection = answer->estimate.of;
        selection.metric = m;
        Estimate other = estimate_make(selection, tests->method->refine, cache);
        if (metric->role == ROLE_CONTROL)
            check_control(answer, metric->name, &other, answer->alphas.check / controls);
        if (!isnan(metric->ceiling) && answer->verdict != VERDICT_VOID)
            check_ceiling(answer, metric, &other);
    }
    if (!isnan(answer_metric(answer)->ceiling) && answer->verdict != VERDICT_VOID)
        check_ceiling(answer, answer_metric(answer), &answer->estimate);
}

// The costly interval is hardly ever narrower than this share of the cheap one.
static const double HOPEFUL = 0.8;

static void answer_clear(void *data)
{
    g_array_unref(((Answer *)data)->notes);
}

CaseEvaluation evaluation_new(const TestPlan *tests, guint case_index)
{
    CaseEvaluation evaluation = {tests, case_index, .cache = g_ptr_array_new(),
                                 .answers = g_array_new(FALSE, FALSE, sizeof(Answer)),
                                 .voided = g_new0(guint, tests->counted->arms)};
    g_array_set_clear_func(evaluation.answers, answer_clear);
    return evaluation;
}

void evaluation_clear(CaseEvaluation *evaluation)
{
    g_ptr_array_unref(evaluation->cache);
    g_array_unref(evaluation->answers);
    g_free(evaluation->voided);
}

static Answer *open_answer(CaseEvaluation *self, const Question *question, guint blocks)
{
    Selection selection = {self->tests->counted, self->case_index, question->metric,
                           question->contrast, .blocks = blocks};
    Answer answer = {.estimate = estimate_make(selection, self->tests->method->refine, self->cache),
                     .notes = notes_new()};
    g_array_append_val(self->answers, answer);
    return &g_array_index(self->answers, Answer, self->answers->len - 1);
}

static Interval interval_at(const Answer *answer, double alpha)
{
    if (answer_contrast(answer)->kind != CONTRAST_OWN)
        return estimate_change_interval(&answer->estimate, alpha);
    Interval own = estimate_interval(&answer->estimate, alpha);
    return answer->estimate.of.logs ? (Interval){exp(own.value), exp(own.low), exp(own.high)} : own;
}

static Verdict verdict_of(const Answer *answer)
{
    const Design *design = answer_design(answer);
    if (answer_contrast(answer)->kind == CONTRAST_OWN || isnan(answer->interval.low))
        return VERDICT_INCONCLUSIVE;
    Interval gain = as_gain(answer_metric(answer), answer->interval);
    if ((gain.low > 0 || gain.high < 0) && reaches_margin(design, gain.value))
        return gain.value > 0 ? VERDICT_BETTER : VERDICT_WORSE;
    if ((!reaches_margin(design, gain.low) && !reaches_margin(design, gain.high)) ||
        answer_is_of_one_program(answer))
        return VERDICT_SAME;
    return VERDICT_INCONCLUSIVE;
}

// An effect, a ratio or a value is void if a check voided the comparison of one of its arms.
static gboolean inherit_void(const CaseEvaluation *self, Answer *answer)
{
    const Contrast *contrast = answer_contrast(answer);
    for (guint t = 0; t < contrast->count && contrast->kind != CONTRAST_COMPARISON; t++) {
        guint voided = self->voided[contrast->terms[t].arm];
        const Answer *source = voided ? &g_array_index(self->answers, Answer, voided - 1) : NULL;
        if (source && answer_metric(source) == answer_metric(answer)) {
            answer_void(answer, source->cause, g_array_index(source->notes, Note, 0));
            return TRUE;
        }
    }
    return FALSE;
}

static gboolean is_settled(const TestPlan *tests, const Answer *answer)
{
    return answer->verdict == VERDICT_VOID || answer->hopeless ||
           (!answer->waiting && claims_weigh(tests, answer).decided &&
            ((answer_is_of_one_program(answer) && isinf(answer_design(answer)->precision)) ||
             tests->method->settles(answer)));
}

// An arm is screened once the blocks have answered the question for its typical trial, or are
// used up.
static void screen(const TestPlan *tests, Answer *answer)
{
    gboolean due =
        is_settled(tests, answer) || test_plan_ends_at(tests, answer->estimate.of.blocks);
    answer->defended = claims_weigh(tests, answer).defended;
    tests->method->screen(answer);
    answer->decided = answer->claimed && claims_weigh(tests, answer).decided;
    answer->screen_to = due ? answer->screen_to : 0;
    answer->baseline_screens = due && !answer->screen_to ? answer->baseline_screens : 0;
    answer->verdict = answer->held ? VERDICT_INCONCLUSIVE : verdict_of(answer);
}

// Fills in the answer afresh from its estimate, at those levels.
static void decide(CaseEvaluation *self, const Question *question, Answer *answer, Alphas alphas)
{
    const TestPlan *tests = self->tests;
    *answer = (Answer){answer->estimate, alphas, .mean_change = NAN, .rarest = NAN,
                       .notes = g_array_set_size(answer->notes, 0)};
    answer->claimed = test_plan_is_claimed(tests, question, (int)self->case_index);
    answer->interval = answer->for_holding = answer->for_breaking =
        interval_at(answer, alphas.verdict);
    if (answer->claimed && alphas.holds != alphas.verdict)
        answer->for_holding = interval_at(answer, alphas.holds);
    if (answer->claimed && alphas.broken != alphas.verdict)
        answer->for_breaking = interval_at(answer, alphas.broken);
    answer->verdict = verdict_of(answer);
    if (check_trials(tests, answer) || inherit_void(self, answer) || !answer->estimate.count)
        return;
    // One program leaves the same behind in either arm, and has no slow trials of its own to find.
    gboolean one_program = answer_is_of_one_program(answer);
    if (tests->method->check && question->contrast->kind != CONTRAST_OWN && !one_program)
        tests->method->check(answer);
    if (question->contrast->kind == CONTRAST_COMPARISON) {
        check_metrics(tests, answer, self->cache);
        if (answer->cause)
            self->voided[question->contrast->terms[0].arm] = self->answers->len;
    }
    if (tests->method->screen && !answer->cause && !one_program)
        screen(tests, answer);
}

const Answer *evaluation_look(CaseEvaluation *evaluation, const Question *question, guint blocks)
{
    const TestPlan *tests = evaluation->tests;
    Answer *answer = open_answer(evaluation, question, blocks);
    Alphas alphas =
        test_plan_alphas(tests, question->reported, blocks, looks_part(&tests->looks, blocks));
    // Most looks settle nothing, and a cheap interval that errs on the narrow side can tell.
    Estimate whole = answer->estimate;
    if (whole.costly) {
        answer->estimate.interval = NULL;
        answer->estimate.student.error *= HOPEFUL;
        decide(evaluation, question, answer, alphas);
        if (!answer_wants_screens(answer) && !is_settled(tests, answer))
            return NULL;
        answer->estimate = whole;
    }
    decide(evaluation, question, answer, alphas);
    return answer_wants_screens(answer) || is_settled(tests, answer) ? answer : NULL;
}

Answer *evaluation_conclude(CaseEvaluation *evaluation, const Question *question)
{
    const TestPlan *tests = evaluation->tests;
    const LookPlan *looks = &tests->looks;
    guint blocks = test_plan_blocks(tests, question, evaluation->case_index);
    Answer *answer = open_answer(evaluation, question, blocks);
    double planned = looks_part(looks, blocks);
    Alphas last = test_plan_alphas(tests, question->reported, blocks, looks_left(looks, blocks));
    if (planned > 0)
        decide(evaluation, question, answer,
               test_plan_alphas(tests, question->reported, blocks, planned));
    if (planned == 0 || (!test_plan_ends_at(tests, blocks) &&
                         last.verdict != answer->alphas.verdict && !is_settled(tests, answer)))
        decide(evaluation, question, answer, last);
    return answer;
}
