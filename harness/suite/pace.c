// Shortening a benchmark must not change its answer. So before the first block, each arm runs at
// the tool's own settings, and a benchmark gets the briefest pace that agrees with that run.
#include <string.h>

#include "stats/summary.h"
#include "suite/parts.h"

// With fewer than this, a benchmark's cold first iteration is most of its result.
enum { FEWEST_ITERATIONS = 3 };

// Noise can make a disagreement, so one must survive several runs at the tool's own pace, and many
// if they scatter: those still cost far less than giving the benchmark that pace for every trial.
enum { FEWEST_RUNS = 3, MOST_OWN_RUNS = 11, MOST_SHORT_RUNS = FEWEST_RUNS + 2 * MOST_OWN_RUNS };

typedef struct {
    double values[MOST_SHORT_RUNS];
    guint count;
} PaceValues;

typedef struct {
    SuiteRunner *runner;
    const Design *design;
    double tolerance;
    PaceValues *seen[PACE_COUNT]; // by case, arm and metric
    guint8 *runs[PACE_COUNT];     // by case
    guint8 *open;                 // by case: it may yet get the pace that is being tried
    guint8 *running;              // by case
} PaceSearch;

static PaceValues *values_of(const PaceSearch *self, Pace pace, gsize case_index, guint arm,
                             guint metric)
{
    return &self->seen[pace][(case_index * self->runner->arms + arm) * self->design->metrics->len +
                             metric];
}

static double median_of(PaceValues *seen)
{
    return seen->count ? stats_median(seen->values, seen->count) : NAN;
}

static Moments range_of(const PaceValues *seen)
{
    return seen->count ? stats_moments(seen->values, seen->count)
                       : (Moments){.least = NAN, .most = NAN};
}

// Runs each arm once, with the benchmarks in `running`.
static gboolean try_pace(PaceSearch *self, Pace pace, GError **error)
{
    guint count = self->design->cases->len, width = self->design->metrics->len;
    self->runner->pace = pace;
    self->runner->running = self->running;
    for (guint arm = 0; arm < self->runner->arms && memchr(self->running, TRUE, count); arm++) {
        g_autoptr(Samples) samples = suite_runner_try(self->runner, arm, error);
        if (!samples)
            return FALSE;
        g_auto(SuiteResults) results = {0};
        suite_results_fill(&results, self->runner, arm, samples, self->design);
        for (gsize c = 0; c < count; c++) {
            self->open[c] &= pace == PACE_OWN || !(results.iterations[c] < FEWEST_ITERATIONS);
            for (guint m = 0; m < width; m++) {
                PaceValues *seen = values_of(self, pace, c, arm, m);
                if (isfinite(results.values[c * width + m]))
                    seen->values[seen->count++] = results.values[c * width + m];
            }
        }
    }
    for (guint c = 0; c < count; c++)
        self->runs[pace][c] += self->running[c];
    return TRUE;
}

static gboolean scatters(const PaceSearch *self, Pace pace, gsize case_index)
{
    for (guint m = 0; m < self->design->metrics->len; m++)
        for (guint arm = 0; arm < self->runner->arms; arm++) {
            Moments range = range_of(values_of(self, pace, case_index, arm, m));
            if (design_metric(self->design, m)->role == ROLE_PRIMARY &&
                range.most - range.least > self->tolerance * fabs(range.least))
                return TRUE;
        }
    return FALSE;
}

// Each arm's short runs must come near its long ones. A stray slow run can do that by chance, so
// the typical runs must also show the same change from one arm to the next at both paces.
static gboolean metric_agrees(const PaceSearch *self, Pace pace, gsize case_index, guint metric)
{
    double least_stretch = NAN, most_stretch = NAN;
    for (guint arm = 0; arm < self->runner->arms; arm++) {
        PaceValues *shortened = values_of(self, pace, case_index, arm, metric);
        PaceValues *own = values_of(self, PACE_OWN, case_index, arm, metric);
        Moments a = range_of(shortened), b = range_of(own);
        if (fmax(a.least - b.most, b.least - a.most) > self->tolerance * fabs(b.least) ||
            !shortened->count != !own->count)
            return FALSE;
        double stretch = fabs(median_of(own) / median_of(shortened));
        least_stretch = fmin(least_stretch, stretch);
        most_stretch = fmax(most_stretch, stretch);
    }
    return !(most_stretch > least_stretch * (1 + self->tolerance));
}

static void settle_agreeing(PaceSearch *self, Pace pace, guint8 *paces)
{
    for (guint c = 0; c < self->design->cases->len; c++) {
        gboolean agrees = self->open[c] && self->runs[PACE_OWN][c];
        for (guint m = 0; agrees && m < self->design->metrics->len; m++)
            agrees = design_metric(self->design, m)->role != ROLE_PRIMARY ||
                     metric_agrees(self, pace, c, m);
        paces[c] = agrees ? pace : paces[c];
        self->open[c] &= !agrees;
    }
}

// Gives `pace` to those of the open benchmarks for which it will do.
static gboolean offer_pace(PaceSearch *self, Pace pace, guint8 *paces, GError **error)
{
    guint count = self->design->cases->len;
    for (guint own_runs = 1; own_runs <= MOST_OWN_RUNS; own_runs++) {
        guint fewest = FEWEST_RUNS + own_runs - 1, most = FEWEST_RUNS + 2 * own_runs;
        do {
            for (guint c = 0; c < count; c++)
                self->running[c] = self->open[c] &&
                                   self->runs[pace][c] < (scatters(self, pace, c) ? most : fewest);
            if (!try_pace(self, pace, error))
                return FALSE;
        } while (memchr(self->running, TRUE, count));
        settle_agreeing(self, pace, paces);
        for (guint c = 0; c < count; c++)
            self->running[c] = self->open[c] && self->runs[PACE_OWN][c] < own_runs;
        if (!try_pace(self, PACE_OWN, error))
            return FALSE;
        settle_agreeing(self, pace, paces);
        for (guint c = 0; c < count && own_runs >= FEWEST_RUNS; c++)
            self->open[c] &= scatters(self, pace, c) || scatters(self, PACE_OWN, c);
    }
    return TRUE;
}

static gboolean search_paces(SuiteRunner *runner, const Design *design, const guint8 *cases,
                             guint8 *paces, GError **error)
{
    gsize count = design->cases->len;
    g_autofree guint8 *open = g_new(guint8, count), *running = g_new(guint8, count);
    // One run is too noisy to hold to the margin, so it has twice that.
    PaceSearch search = {runner, design, 2 * MAX(design->margin, 0.05), .open = open,
                         .running = running};
    for (Pace pace = 0; pace < PACE_COUNT; pace++) {
        search.seen[pace] = g_new0(PaceValues, count * runner->arms * design->metrics->len);
        search.runs[pace] = g_new0(guint8, count);
    }
    gboolean tried = TRUE;
    for (Pace pace = 0; tried && pace < PACE_OWN; pace++) {
        for (guint c = 0; c < count; c++)
            open[c] = cases[c] && paces[c] == PACE_OWN;
        tried = offer_pace(&search, pace, paces, error);
    }
    for (Pace pace = 0; pace < PACE_COUNT; pace++) {
        g_free(search.seen[pace]);
        g_free(search.runs[pace]);
    }
    return tried;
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
    gboolean tried = search_paces(runner, design, cases, paces, error);
    if (tried)
        note_paces(study, shortened, cases, paces);
    return tried;
}
