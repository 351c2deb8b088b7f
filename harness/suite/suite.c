#include "suite/suite.h"

#include <string.h>

#include "suite/parts.h"

enum { PACE_UNCHOSEN = PACE_COUNT };

typedef struct {
    Executor executor;
    SuiteRunner *runner;
    Study *study;
    guint8 *in_mean; // by case and metric: whether it is part of the geometric mean
    guint8 *paces;   // by case: a Pace, or PACE_UNCHOSEN
} Suite;

// A tool has one time for all its benchmarks, so a block is run once for each pace that it needs.
// This gathers each slot's results, and hands over its rows with the last of them.
typedef struct {
    RowSink sink;
    const Suite *suite;
    RowSink *outer;
    const guint8 *wanted; // by case and arm: which get a row
    SuiteResults *slots;
    guint next_slot;
    gboolean is_last, failed;
} SuiteSink;

static void release(Executor *executor)
{
    Suite *suite = (Suite *)executor;
    suite_runner_free(suite->runner);
    g_free(suite->in_mean);
    g_free(suite->paces);
    g_free(suite);
}

// Runs each arm once, to learn what benchmarks it has.
static gboolean survey(SuiteRunner *runner, Study *study, GError **error)
{
    for (guint arm = 0; arm < runner->arms; arm++)
        if (!(runner->programs[arm].surveyed = suite_runner_try(runner, arm, error)))
            return FALSE;
    g_autoptr(Names) benchmarks = suite_name_benchmarks(runner, error);
    // A study that has a folder is being resumed.
    if (!benchmarks ||
        (!study->source && !suite_complete_design(runner, benchmarks, study->design, error)))
        return FALSE;
    runner->cases = names_of(study->design->cases);
    return TRUE;
}

// Which benchmarks make up the geometric mean. The survey's rows begin the study, arm by arm, so a
// resumed run finds the same ones.
static void find_members(Suite *self, const Study *study)
{
    const Design *design = study->design;
    guint width = design->metrics->len;
    int geomean = design_geomean(design);
    self->in_mean = g_new0(guint8, (gsize)design->cases->len * width);
    if (geomean == NONE)
        return;
    memset(self->in_mean, TRUE, (gsize)geomean * width);
    for (guint i = 0; i < MIN(geomean * design->arms->len, study->trials->len); i++)
        for (guint m = 0; m < width; m++)
            self->in_mean[study_trial(study, i)->case_index * width + m] &=
                !study_trial(study, i)->status && study_value(study, i, m) > 0 &&
                design_metric(design, m)->role == ROLE_PRIMARY;
}

static gboolean is_member(const Suite *self, const Design *design, guint case_index)
{
    guint width = design->metrics->len;
    return memchr(self->in_mean + (gsize)case_index * width, TRUE, width) != NULL;
}

static void note_one_sided(Study *study, const GPtrArray *names, const char *what)
{
    g_autofree char *list = names_quote(names);
    g_autofree char *note = g_strdup_printf("%s, so not compared: %s.", what, list);
    if (names->len)
        study_keep_note(study, note);
}

// The study holds only the rows of the survey.
static void note_absences(Study *study, guint benchmarks)
{
    const Design *design = study->design;
    g_autoptr(GPtrArray) added = g_ptr_array_new(), removed = g_ptr_array_new();
    g_autoptr(GPtrArray) unread = g_ptr_array_new_with_free_func(g_free);
    for (guint c = 0; c < benchmarks; c++) {
        char *name = design_case(design, c)->name;
        for (guint arm = 0; arm < design->arms->len; arm++) {
            const char *status = study_status(study, arm * benchmarks + c);
            if (status_classify(status) != STATUS_ABSENT)
                continue;
            if (g_str_equal(status, STATUS_TEXT_ABSENT))
                g_ptr_array_add(arm ? removed : added, name);
            else
                g_ptr_array_add(unread, g_strjoin(": ", name, status, NULL));
            break;
        }
    }
    note_one_sided(study, added, "New");
    note_one_sided(study, removed, "Removed");
    note_one_sided(study, unread, "Without a result");
}

// A benchmark's wall clock runs on while it waits for its turn, so in turns its CPU time stands in.
// That will not do for one that has no CPU time, or whose name says that it has another clock.
static void keep_from_turns(Study *study)
{
    const Design *design = study->design;
    if (design_find(design->metrics, "cpu_time") == NONE) {
        study_add_event(study, (Event){EVENT_FALL_BACK, .case_index = NONE,
                                       .reason = "the suite gives no CPU time, as only Google "
                                                 "Benchmark does"});
        return;
    }
    for (guint c = 0; c < design->cases->len; c++)
        if (g_regex_match_simple("/((real|manual|process)_time|threads:(?!1\\b)\\d+)\\b",
                                 design_case(design, c)->name, 0, 0))
            study_add_event(study, (Event){EVENT_FALL_BACK, .case_index = (int)c,
                                           .reason = "it is timed by a clock other than its "
                                                     "own thread's"});
}

// Gives a study without trials the rows of the survey.
static void begin_study(Suite *suite)
{
    Study *study = suite->study;
    const Design *design = study->design;
    int geomean = design_geomean(design);
    guint benchmarks = design->cases->len - (geomean != NONE), width = design->metrics->len;
    gboolean fresh = study->trials->len == 0;
    for (guint arm = 0; fresh && arm < design->arms->len; arm++) {
        g_auto(SuiteResults) results = {0};
        suite_results_fill(&results, suite->runner, arm, suite->runner->programs[arm].surveyed,
                           design);
        for (guint c = 0; c < benchmarks; c++)
            study_add(study, (Trial){.case_index = c, .arm = arm, .kind = KIND_WARMUP},
                      results.statuses[c], results.values + (gsize)c * width);
    }
    find_members(suite, study);
    if (!fresh)
        return;
    note_absences(study, benchmarks);
    if (design->turns)
        keep_from_turns(study);
    guint members = 0;
    for (guint c = 0; c < benchmarks; c++)
        members += is_member(suite, design, c);
    g_autofree double *none = g_new(double, width);
    for (guint m = 0; m < width; m++)
        none[m] = NAN;
    for (guint arm = 0; geomean != NONE && !members && arm < design->arms->len; arm++)
        study_add(study, (Trial){.case_index = geomean, .arm = arm, .kind = KIND_WARMUP},
                  STATUS_TEXT_ABSENT, none);
    g_autofree char *note = g_strdup_printf(
        "The geometric mean is of the %u of %u benchmarks that every arm has above zero.", members,
        benchmarks);
    if (members && members < benchmarks)
        study_keep_note(study, note);
}

static void compute_mean(const Suite *self, const Design *design, SuiteResults *results)
{
    guint width = design->metrics->len, geomean = design_geomean(design);
    g_clear_pointer(&results->statuses[geomean], g_free);
    for (guint m = 0; m < width; m++) {
        double sum = 0, count = 0;
        for (guint c = 0; c < geomean; c++) {
            if (!self->in_mean[c * width + m])
                continue;
            sum += log(results->values[c * width + m]);
            count++;
            if (results->statuses[c] && !results->statuses[geomean])
                results->statuses[geomean] =
                    g_strdup_printf("error: it lacks %s", design_case(design, c)->name);
        }
        results->values[geomean * width + m] = count && isfinite(sum) ? exp(sum / count) : NAN;
    }
}

// A benchmark that had a result in the survey has failed if it has none now.
static char *later_status(const char *status)
{
    if (status_classify(status) != STATUS_ABSENT)
        return g_strdup(status);
    return g_strconcat("error: ", g_str_equal(status, STATUS_TEXT_ABSENT) ? "no result" : status,
                       NULL);
}

static void use_cpu_time(const Design *design, SuiteResults *results)
{
    int real = design_find(design->metrics, "real_time");
    int cpu = design_find(design->metrics, "cpu_time");
    if (real == NONE || cpu == NONE)
        return;
    double factor =
        units_factor(design_metric(design, cpu)->unit, design_metric(design, real)->unit);
    for (gsize c = 0, width = design->metrics->len; c < results->cases; c++)
        results->values[c * width + real] = results->values[c * width + cpu] * factor;
}

// A screen has no others to wait for, so its real time is sound. CPU time is steadier, but would
// hide a rare sleep.
static gboolean slept_in_screen(const Suite *self, const Row *whole)
{
    int asleep = design_find(self->runner->live->control.spec->design->metrics, "asleep_s");
    return whole->trial.kind == KIND_SCREEN && asleep != NONE && whole->values[asleep] > 0;
}

static gboolean on_starting(RowSink *sink, const Trial *trial, GError **error)
{
    RowSink *outer = ((SuiteSink *)sink)->outer;
    return outer->starting(outer, trial, error);
}

// A benchmark that fails spoils only its own case. The outcome keeps a status only when the process
// failed as a whole.
static gboolean split_row(RowSink *sink, Outcome *outcome, const Row *whole,
                          G_GNUC_UNUSED guint whole_count, GError **error)
{
    SuiteSink *self = (SuiteSink *)sink;
    const Design *design = self->suite->study->design;
    Trial trial = whole->trial;
    SuiteResults *results = &self->slots[self->next_slot++];
    g_autoptr(Samples) samples = suite_runner_take(self->suite->runner, outcome);
    suite_results_fill(results, self->suite->runner, trial.arm, samples, design);
    self->failed = outcome->status != NULL;
    if (!self->is_last && !self->failed)
        return TRUE;
    if (trial.took_turns && !slept_in_screen(self->suite, whole))
        use_cpu_time(design, results);
    if (design_geomean(design) != NONE)
        compute_mean(self->suite, design, results);
    g_autofree Row *rows = g_new(Row, design->cases->len);
    guint count = 0;
    for (gsize c = 0; c < design->cases->len; c++) {
        if (!self->wanted[c * design->arms->len + trial.arm])
            continue;
        g_autofree char *printed_status = results->statuses[c];
        results->statuses[c] = later_status(outcome->status ?: printed_status);
        trial.case_index = c;
        rows[count++] =
            (Row){trial, results->statuses[c], results->values + c * design->metrics->len};
    }
    return self->outer->add(self->outer, outcome, rows, count, error);
}

// By case: whether the block needs that benchmark, for a row of its own or for the mean.
static guint8 *list_needed(const Suite *self, const Block *block)
{
    const Design *design = self->study->design;
    gsize arms = design->arms->len;
    guint8 *needed = g_new0(guint8, design->cases->len);
    for (gsize c = 0; c < design->cases->len; c++)
        needed[c] = memchr(block->wanted + c * arms, TRUE, arms) != NULL;
    int geomean = design_geomean(design);
    for (int c = 0; c < geomean; c++)
        needed[c] |= needed[geomean] && is_member(self, design, c);
    if (geomean != NONE)
        needed[geomean] = FALSE;
    return needed;
}

// This waits for the first block that needs a benchmark, since a run may need none.
static gboolean choose_paces(Suite *self, const guint8 *needed, GError **error)
{
    guint count = self->study->design->cases->len;
    g_autofree guint8 *unchosen = g_new(guint8, count);
    for (guint c = 0; c < count; c++)
        unchosen[c] = needed[c] && self->paces[c] == PACE_UNCHOSEN;
    gint64 began_us = g_get_monotonic_time();
    if (memchr(unchosen, TRUE, count) &&
        !suite_choose_paces(self->runner, self->study, unchosen, self->paces, error))
        return FALSE;
    // It is not charged to the time budget.
    self->runner->live->origin_us += g_get_monotonic_time() - began_us;
    return TRUE;
}

static gboolean run_block(Executor *executor, const Block *block, RowSink *outer, GError **error)
{
    Suite *self = (Suite *)executor;
    guint count = self->study->design->cases->len;
    g_autofree guint8 *needed = list_needed(self, block), *running = g_new(guint8, count);
    if (!choose_paces(self, needed, error))
        return FALSE;
    Block processes = *block;
    processes.case_index = 0;
    g_autofree SuiteResults *slots = g_new0(SuiteResults, block->slots->len);
    SuiteSink sink = {{on_starting, split_row}, self, outer, block->wanted, .slots = slots};
    gboolean ran = TRUE;
    for (Pace pace = 0; ran && !sink.is_last && !sink.failed; pace++) {
        for (guint c = 0; c < count; c++) {
            running[c] = needed[c] && self->paces[c] == pace;
            needed[c] &= !running[c];
        }
        self->runner->pace = pace;
        self->runner->running = running;
        sink.is_last = !memchr(needed, TRUE, count);
        sink.next_slot = 0;
        if (sink.is_last || memchr(running, TRUE, count))
            ran = suite_runner_run(self->runner, &processes, &sink.sink, error);
    }
    for (guint i = 0; i < block->slots->len; i++)
        suite_results_clear(&slots[i]);
    return ran;
}

Executor *suite_executor_new(Executor *inner, Live *live, Study *study, GError **error)
{
    SuiteRunner *runner = suite_runner_new(live, inner, error);
    if (!runner)
        return NULL;
    // The study has the metrics of the benchmarks, and a whole process has the experiment's.
    live->metrics = live->control.spec->design->metrics;
    live->awaits_results = live->passes_output = live->reads_stdout = TRUE;
    live->examine = NULL;
    if (!survey(runner, study, error)) {
        suite_runner_free(runner);
        return NULL;
    }
    guint count = study->design->cases->len;
    Suite *self = g_new(Suite, 1);
    *self = (Suite){{run_block, release},
                    runner,
                    study,
                    .paces = memset(g_malloc(count), PACE_UNCHOSEN, count)};
    begin_study(self);
    return &self->executor;
}

// Which way is better is left unsaid, since the command's output may tell.
gboolean suite_describe_metrics(const Spec *spec, GString *out)
{
    if (!spec->design->suite)
        return FALSE;
    g_string_append(out, "\nMetrics of each benchmark that the command prints:");
    guint shown = 0;
    for (guint m = 0; m < spec->design->metrics->len; m++) {
        const Metric *metric = design_metric(spec->design, m);
        if (metric->role != ROLE_INFO && spec->sources[m] != SOURCE_BUILTIN)
            g_string_append_printf(out, "%s %s%s", shown++ ? "," : "", metric->name,
                                   metric->role == ROLE_CONTROL ? " (control)" : "");
    }
    g_string_append(out, shown ? "" : " its format's default");
    return TRUE;
}
