// Shortening a benchmark must not change its answer. So before the first block, each arm runs once
// at the tool's own settings, and a benchmark gets the briefest pace that agrees with that run.
#include <string.h>

#include "suite/parts.h"

// With fewer than this, a benchmark's cold first iteration is most of its result.
enum { FEWEST_ITERATIONS = 3 };

// The tries, each of only the benchmarks that have no pace yet. A disagreement must survive several
// of them, since noise can make one. A benchmark that never agrees keeps the tool's own pace.
static const Pace tries[] = {PACE_OWN,   PACE_BRIEF,  PACE_BRIEF,  PACE_BRIEF, PACE_OWN,
                             PACE_BRIEF, PACE_LONGER, PACE_LONGER, PACE_LONGER};

typedef struct {
    double least, most;
} Range;

typedef struct {
    const Design *design;
    guint arms;
    Range *seen[PACE_COUNT];   // by case, arm and metric
    guint8 *hasty[PACE_COUNT]; // by case: it managed too few iterations at that pace
} PaceEvidence;

static void add_results(PaceEvidence *self, Pace pace, guint arm, const SuiteResults *results)
{
    gsize width = self->design->metrics->len;
    for (gsize c = 0; c < results->cases; c++) {
        self->hasty[pace][c] |= results->iterations[c] < FEWEST_ITERATIONS;
        for (gsize m = 0; m < width; m++) {
            Range *range = &self->seen[pace][(c * self->arms + arm) * width + m];
            double value = results->values[c * width + m];
            *range = (Range){fmin(range->least, value), fmax(range->most, value)};
        }
    }
}

// One run is too noisy to hold to the margin, so it has twice that.
static gboolean agrees(const PaceEvidence *self, Pace pace, gsize case_index)
{
    gsize width = self->design->metrics->len, count = self->arms * width;
    double tolerance = 2 * MAX(self->design->margin, 0.05);
    for (gsize i = case_index * count; i < (case_index + 1) * count; i++) {
        Range brief = self->seen[pace][i], own = self->seen[PACE_OWN][i];
        double gap = fmax(brief.least - own.most, own.least - brief.most);
        if (design_metric(self->design, i % width)->role == ROLE_PRIMARY &&
            (gap > tolerance * fabs(own.least) || isnan(brief.least) != isnan(own.least)))
            return FALSE;
    }
    return !self->hasty[pace][case_index];
}

static gboolean try_paces(SuiteRunner *runner, PaceEvidence *evidence, const guint8 *cases,
                          guint8 *paces, GError **error)
{
    guint count = evidence->design->cases->len;
    g_autofree guint8 *running = g_new(guint8, count);
    runner->running = running;
    for (guint t = 0; t < G_N_ELEMENTS(tries); t++) {
        Pace pace = runner->pace = tries[t];
        for (guint c = 0; c < count; c++)
            running[c] = cases[c] && paces[c] == PACE_OWN &&
                         !evidence->hasty[pace == PACE_OWN ? PACE_BRIEF : pace][c];
        for (guint arm = 0; arm < runner->arms && memchr(running, TRUE, count); arm++) {
            g_autoptr(Samples) samples = suite_runner_try(runner, arm, error);
            if (!samples)
                return FALSE;
            g_auto(SuiteResults) results = {0};
            suite_results_fill(&results, runner, arm, samples, evidence->design);
            add_results(evidence, pace, arm, &results);
        }
        for (guint c = 0; c < count && pace != PACE_OWN; c++)
            if (running[c] && agrees(evidence, pace, c))
                paces[c] = pace;
    }
    return TRUE;
}

static void note_paces(Study *study, const Adapter *adapter, const guint8 *cases,
                       const guint8 *paces)
{
    g_autoptr(GPtrArray) slow = g_ptr_array_new();
    for (guint c = 0; c < study->design->cases->len; c++)
        if (cases[c] && paces[c] != PACE_BRIEF)
            g_ptr_array_add(slow, design_case(study->design, c)->name);
    g_autofree char *list = names_quote(slow);
    g_autofree char *note = g_strdup_printf(
        "With no %s in the command, runs were shortened, and checked against one at the usual "
        "settings of %s%s%s.",
        adapter->time_flag, adapter->name, slow->len ? ". These were given longer: " : "", list);
    study_keep_note(study, note);
}

gboolean suite_choose_paces(SuiteRunner *runner, Study *study, const guint8 *cases, guint8 *paces,
                            GError **error)
{
    const Design *design = study->design;
    const Adapter *shortened = NULL;
    for (guint arm = 0; arm < runner->arms; arm++)
        if (runner->programs[arm].shortened)
            shortened = runner->programs[arm].adapter;
    // Builds that were seen to be the same program are so at any pace.
    gboolean alike =
        runner->arms > 1 &&
        json_object_size(json_object_get(study->info.observed, "identical")) == runner->arms - 1;
    for (guint c = 0; c < design->cases->len; c++)
        paces[c] = !cases[c] ? paces[c] : alike && shortened ? PACE_BRIEF : PACE_OWN;
    if (!shortened || alike)
        return TRUE;
    Progress *progress = runner->live->control.progress;
    if (!progress->quiet)
        progress_say(progress, "running each arm once at the usual settings of %s",
                     shortened->name);
    PaceEvidence evidence = {design, .arms = runner->arms};
    gsize ranges = (gsize)design->cases->len * runner->arms * design->metrics->len;
    for (Pace pace = 0; pace < PACE_COUNT; pace++) {
        evidence.hasty[pace] = g_new0(guint8, design->cases->len);
        evidence.seen[pace] = g_new0(Range, ranges);
        for (gsize i = 0; i < ranges; i++)
            evidence.seen[pace][i] = (Range){NAN, NAN};
    }
    gboolean tried = try_paces(runner, &evidence, cases, paces, error);
    for (Pace pace = 0; pace < PACE_COUNT; pace++) {
        g_free(evidence.hasty[pace]);
        g_free(evidence.seen[pace]);
    }
    if (tried)
        note_paces(study, shortened, cases, paces);
    return tried;
}
