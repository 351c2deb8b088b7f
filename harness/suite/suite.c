#include "suite/suite.h"

#include <string.h>

#include "suite/parts.h"

// With fewer iterations than this in its time, a benchmark's cold first one weighs too much.
enum { FEWEST_ITERATIONS = 10 };

typedef struct {
    Executor executor;
    Executor *inner;
    const Study *study;
    const Spec *spec;
    Variants *variants;
    SuiteCommand *commands; // by arm
    SuiteNaming *namings;   // by arm
    GPtrArray *surveyed;    // Samples, by arm
    SuiteChoice choice;     // without its selectors
    Names *cases;
    json_t *selectors;    // by benchmark: what the program's filter calls it
    guint8 *in_mean;      // by case and metric: whether it is part of the geometric mean
    guint8 *running;      // by case: whether the filter in force lets it run
    const guint8 *wanted; // by case and arm: which get a row in the block at hand
} Suite;

// Takes the row of each whole process from the inner executor.
typedef struct {
    RowSink sink;
    Suite *suite;
    RowSink *outer; // gets the benchmarks' rows; NULL during the survey
} SuiteSink;

static void apply_choice(Suite *self, const GPtrArray *selectors)
{
    SuiteChoice choice = self->choice;
    choice.selectors = selectors;
    for (guint arm = 0; arm < self->variants->arms; arm++)
        suite_command_apply(&self->commands[arm], choice, self->variants->environments);
}

static void release(Executor *executor)
{
    Suite *suite = (Suite *)executor;
    for (guint arm = 0; arm < suite->variants->arms; arm++)
        suite_command_clear(&suite->commands[arm]);
    g_free(suite->commands);
    g_free(suite->namings);
    g_ptr_array_unref(suite->surveyed);
    names_free(suite->cases);
    json_decref(suite->selectors);
    g_free(suite->in_mean);
    g_free(suite->running);
    g_free(suite);
}

static gboolean on_starting(RowSink *sink, const Trial *trial, GError **error)
{
    RowSink *outer = ((SuiteSink *)sink)->outer;
    return !outer || outer->starting(outer, trial, error);
}

static gboolean keep_surveyed(RowSink *sink, Outcome *outcome, const Row *rows,
                              G_GNUC_UNUSED guint count, GError **error)
{
    Suite *self = ((SuiteSink *)sink)->suite;
    const char *name = design_arm(self->spec->design, rows->trial.arm)->name;
    Samples *samples = suite_output_read(outcome, name);
    if (!samples)
        return outcome->detail ? error_run(error, "%s", outcome->detail)
                               : error_run(error, "the first trial of '%s' does not count: %s",
                                           name, outcome->status);
    g_ptr_array_add(self->surveyed, samples);
    return TRUE;
}

static gboolean survey_arm(Suite *self, guint arm, GError **error)
{
    g_autoptr(GArray) slots = g_array_new(FALSE, FALSE, sizeof(Slot));
    slots_add(slots, arm, KIND_WARMUP);
    SuiteSink sink = {{on_starting, keep_surveyed}, self, NULL};
    return self->inner->run(self->inner, &(Block){.slots = slots}, &sink.sink, error);
}

static void list_benchmarks(Suite *self, guint arm, Names *benchmarks)
{
    const Samples *samples = self->surveyed->pdata[arm];
    const Study *from = samples->study;
    int time = design_find(from->design->metrics, "real_time");
    double to_s = time == NONE ? NAN : units_factor(design_metric(from->design, time)->unit, "s");
    for (guint i = 0; i < from->trials->len; i++) {
        const Trial *trial = study_trial(from, i);
        const char *own = design_case(from->design, trial->case_index)->name;
        g_autofree char *name = suite_output_name(samples, trial, self->namings[arm]);
        names_add(benchmarks, name);
        json_object_set_new(self->selectors, name,
                            json_from_text(json_get_text(samples->selectors, own, own)));
        self->choice.warms_up |=
            time != NONE && study_value(from, i, time) * to_s > SUITE_GBENCH_S / FEWEST_ITERATIONS;
    }
}

static gboolean survey(Suite *suite, Study *study, GError **error)
{
    guint arms = suite->variants->arms;
    gboolean with_scope = FALSE;
    for (guint arm = 0; arm < arms; arm++) {
        if (!survey_arm(suite, arm, error))
            return FALSE;
        const Samples *samples = suite->surveyed->pdata[arm];
        with_scope |= samples->qualified;
        suite->choice.tool =
            arm == 0 || samples->tool == suite->choice.tool ? samples->tool : TOOL_OTHER;
    }
    g_autoptr(Names) benchmarks = names_new();
    for (guint arm = 0; arm < arms; arm++) {
        suite->namings[arm] =
            (SuiteNaming){with_scope, ((Samples *)suite->surveyed->pdata[arm])->suffix};
        list_benchmarks(suite, arm, benchmarks);
    }
    // A study that has a folder is being resumed.
    if (!study->source &&
        !suite_design_complete(study->design, suite->spec, benchmarks, suite->surveyed, error))
        return FALSE;
    suite->cases = names_of(study->design->cases);
    suite->running = g_new0(guint8, study->design->cases->len);
    g_autofree char *note = suite_command_note(&suite->commands[0], suite->choice.tool);
    if (note)
        study_keep_note(study, note);
    return TRUE;
}

// The survey's rows begin the study, arm by arm. A resumed run reads the same members from them.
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

// Gives a study without trials the rows of the survey.
static void begin_study(Suite *suite, Study *study)
{
    const Design *design = study->design;
    int geomean = design_geomean(design);
    guint benchmarks = design->cases->len - (geomean != NONE), width = design->metrics->len;
    gboolean fresh = study->trials->len == 0;
    for (guint arm = 0; fresh && arm < design->arms->len; arm++) {
        g_auto(SuiteResults) results = suite_results_new(suite->surveyed->pdata[arm],
                                                         suite->namings[arm], design, suite->cases);
        for (guint c = 0; c < benchmarks; c++)
            study_add(study, (Trial){.case_index = c, .arm = arm, .kind = KIND_WARMUP},
                      results.statuses[c], results.values + (gsize)c * width);
    }
    find_members(suite, study);
    if (!fresh)
        return;
    note_absences(study, benchmarks);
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

static gboolean is_open(const Suite *self, guint case_index)
{
    guint arms = self->variants->arms;
    return memchr(self->wanted + (gsize)case_index * arms, TRUE, arms) != NULL;
}

static void select_benchmarks(Suite *suite, const Block *block)
{
    const Design *design = suite->study->design;
    int geomean = design_geomean(design);
    suite->wanted = block->wanted;
    gboolean mean_is_open = geomean != NONE && is_open(suite, geomean), changed = FALSE;
    guint benchmarks = design->cases->len - (geomean != NONE);
    g_autoptr(GPtrArray) selectors = g_ptr_array_new();
    for (guint c = 0; c < benchmarks; c++) {
        const char *name = design_case(design, c)->name;
        gboolean runs = is_open(suite, c) || (mean_is_open && is_member(suite, design, c));
        changed |= runs != suite->running[c];
        suite->running[c] = runs;
        if (runs)
            g_ptr_array_add(selectors, (char *)json_get_text(suite->selectors, name, name));
    }
    if (changed)
        apply_choice(suite, selectors->len < benchmarks ? selectors : NULL);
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

// A benchmark that fails spoils only its own case. The outcome keeps a status only when the process
// failed as a whole.
static gboolean split_row(RowSink *sink, Outcome *outcome, const Row *whole,
                          G_GNUC_UNUSED guint whole_count, GError **error)
{
    const Suite *suite = ((SuiteSink *)sink)->suite;
    const Design *design = suite->study->design;
    Trial trial = whole->trial;
    guint width = design->metrics->len;
    g_autoptr(Samples) samples = suite_output_read(outcome, design_arm(design, trial.arm)->name);
    if (!samples)
        samples = samples_new("", NULL);
    g_auto(SuiteResults) results =
        suite_results_new(samples, suite->namings[trial.arm], design, suite->cases);
    if (design_geomean(design) != NONE)
        compute_mean(suite, design, &results);
    g_autofree Row *rows = g_new(Row, design->cases->len);
    guint count = 0;
    for (guint c = 0; c < design->cases->len; c++) {
        if (!suite->wanted[(gsize)c * design->arms->len + trial.arm])
            continue;
        g_autofree char *printed_status = results.statuses[c];
        results.statuses[c] = later_status(outcome->status ?: printed_status);
        trial.case_index = c;
        rows[count++] = (Row){trial, results.statuses[c], results.values + (gsize)c * width};
    }
    RowSink *outer = ((SuiteSink *)sink)->outer;
    return outer->add(outer, outcome, rows, count, error);
}

static gboolean run_block(Executor *executor, const Block *block, RowSink *outer, GError **error)
{
    Suite *self = (Suite *)executor;
    select_benchmarks(self, block);
    Block processes = *block;
    processes.case_index = 0;
    SuiteSink sink = {{on_starting, split_row}, self, outer};
    return self->inner->run(self->inner, &processes, &sink.sink, error);
}

Executor *suite_executor_new(Executor *inner, Live *live, Study *study, GError **error)
{
    Variants *variants = live->variants;
    Suite *self = g_new(Suite, 1);
    *self = (Suite){{run_block, release},
                    .inner = inner,
                    .study = study,
                    .spec = live->control.spec,
                    .variants = variants,
                    .commands = g_new(SuiteCommand, variants->arms),
                    .namings = g_new0(SuiteNaming, variants->arms),
                    .surveyed = g_ptr_array_new_with_free_func((GDestroyNotify)samples_free),
                    .selectors = json_object()};
    // The study has the metrics of the benchmarks, and a whole process has the experiment's.
    live->metrics = self->spec->design->metrics;
    live->passes_output = live->reads_stdout = TRUE;
    live->examine = NULL;
    for (guint arm = 0; arm < variants->arms; arm++)
        self->commands[arm] = suite_command_new(variants_get(variants, 0, arm));
    apply_choice(self, NULL);
    if (!survey(self, study, error)) {
        release(&self->executor);
        return NULL;
    }
    begin_study(self, study);
    return &self->executor;
}
