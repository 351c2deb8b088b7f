// aba plan: what an experiment would run, and in which order.
#include <math.h>

#include "base/number.h"
#include "base/text.h"
#include "cli/cli.h"
#include "engine/loop.h"
#include "schedule/aba_policy.h"
#include "suite/suite.h"
#include "workflow/experiment.h"

enum { MOST_CELLS_SHOWN = 48, BLOCKS_SHOWN = 6, MOST_TRIALS_PLANNED = 200000 };

typedef struct {
    Executor executor;
    const Study *study;
} Pretence;

// Every value is 1, since a case without values would get no more blocks. A plan for a budget of
// days is cut short, since nobody reads to its end.
static gboolean pretend_trial(Executor *self, G_GNUC_UNUSED const Trial *trial, Outcome *outcome,
                              GError **error)
{
    const Study *study = ((Pretence *)self)->study;
    for (guint m = 0; m < study->design->metrics->len; m++)
        outcome->values[m] = 1;
    return study->trials->len <= MOST_TRIALS_PLANNED || error_run(error, "cut short");
}

static gboolean pretend(Executor *self, const Block *block, RowSink *sink, GError **error)
{
    guint metrics = ((Pretence *)self)->study->design->metrics->len;
    return executor_run_each(self, pretend_trial, metrics, block, sink, error);
}

// The trials that would run if nothing stopped early. Sets `whole` unless there are more.
static Study *plan(const Spec *spec, guint64 seed, gboolean *whole)
{
    Study *study = study_new(design_copy(spec->design));
    // What follows the last planned block depends on the clock.
    study->design->open_ended = FALSE;
    g_autoptr(Policy) policy = aba_policy_new_fixed(seed);
    Pretence pretence = {{.run = pretend}, study};
    Loop loop = {study, policy, &pretence.executor, .warmup = spec->warmup};
    *whole = spec->tuning || loop_run(&loop, NULL);
    return study;
}

static void append_hook(GString *out, const char *name, char **argv)
{
    g_autofree char *command = argv ? text_shell_join((const char *const *)argv) : NULL;
    if (command)
        g_string_append_printf(out, "    %s: %s\n", name, command);
}

static void append_recipe(GString *out, const Spec *spec, guint case_index, guint arm)
{
    g_autoptr(Recipe) recipe = spec_recipe(spec, case_index, arm);
    g_string_append_printf(out, "  %s:", design_arm(spec->design, arm)->name);
    for (guint i = 0; i < recipe->env->len; i++) {
        const Assignment *set = &g_array_index(recipe->env, Assignment, i);
        if (set->value)
            g_string_append_printf(out, " %s=%s", set->name, set->value);
    }
    g_autofree char *command = text_shell_join((const char *const *)recipe->argv);
    g_string_append_printf(out, " %s", command);
    if (recipe->git)
        g_string_append_printf(out, "  (at revision %s)", recipe->git);
    g_string_append(out, recipe->load.kind == LOAD_NONE ? "\n" : "  (beside a load)\n");
    append_hook(out, spec->relink ? "relink" : "build", recipe->build);
    for (guint i = 0; i < recipe->hooks->len; i++)
        append_hook(out, "setup", g_array_index(recipe->hooks, LevelHooks, i).setup);
}

static void append_arms(GString *out, const Spec *spec)
{
    const Design *design = spec->design;
    guint arms = design->arms->len, cells = arms * design->cases->len;
    for (guint i = 0; i < MIN(cells, MOST_CELLS_SHOWN); i++) {
        if (i % arms == 0 && design->cases->len > 1)
            g_string_append_printf(out, "Case %s\n", design_case(design, i / arms)->name);
        else if (i == 0)
            g_string_append(out, spec->tuning ? "Candidates\n" : "Arms\n");
        append_recipe(out, spec, i / arms, i % arms);
    }
    if (cells > MOST_CELLS_SHOWN)
        g_string_append_printf(out, "  and %u more\n", cells - MOST_CELLS_SHOWN);
}

static void append_metrics(GString *out, const Spec *spec)
{
    if (suite_describe_metrics(spec, out))
        return;
    g_string_append(out, "\nMetrics:");
    for (guint m = 0, shown = 0; m < spec->design->metrics->len; m++) {
        const Metric *metric = design_metric(spec->design, m);
        if (metric->role != ROLE_INFO)
            g_string_append_printf(out, "%s %s (%s)", shown++ ? "," : "", metric->name,
                                   metric->role == ROLE_CONTROL ? "control"
                                   : metric->higher_is_better   ? "higher is better"
                                                                : "lower is better");
    }
}

static void append_rules(GString *out, const Design *design)
{
    g_string_append_printf(out, "\nMargin %g%%, confidence %g%%, %u to %u trials of each arm",
                           design->margin * 100, design->confidence * 100, design->min_blocks,
                           design->max_blocks);
    g_autofree char *time =
        isnan(design->time_budget_s) ? NULL : number_format_duration(design->time_budget_s);
    g_string_append_printf(out, "%s%s\n", time ? ", within " : "", time ? time : "");
    g_autofree char *open_time = number_format_duration(design_open_time_s(design));
    if (design->open_ended)
        g_string_append_printf(
            out, "If still inconclusive, it goes on until the run has taken %s.\n", open_time);
    if (design->turns)
        g_string_append(
            out, "The trials of a block take turns, and plain blocks are added to check that.\n");
    if (isfinite(design->precision))
        g_string_append_printf(out, "Each interval is to be within %g%% of its estimate.\n",
                               design->precision * 100);
}

static void append_blocks(GString *out, const Study *study, guint64 seed, gboolean whole)
{
    const Design *design = study->design;
    g_string_append_printf(
        out, "\nSchedule for --seed %" G_GUINT64_FORMAT ", with spacers in brackets", seed);
    for (guint i = 0; i < study->trials->len && study_trial(study, i)->block <= BLOCKS_SHOWN; i++) {
        const Trial *trial = study_trial(study, i);
        gboolean opens = i == 0 || study_trial(study, i - 1)->block != trial->block;
        if (opens && trial->block)
            g_string_append_printf(out, "\n  block %u", trial->block);
        else if (opens)
            g_string_append(out, "\n  warm-up");
        if (opens && design->cases->len > 1)
            g_string_append_printf(out, ", %s", design_case(design, trial->case_index)->name);
        g_string_append_printf(out, trial->kind == KIND_SPACER ? "%s (%s)" : "%s %s",
                               opens ? ":" : ",", design_arm(design, trial->arm)->name);
    }
    g_string_append_printf(out,
                           "\n%s %u trials in all, and fewer when the answer is clear early.\n",
                           whole ? "At most" : "More than", study->trials->len);
}

static void print_text(const Spec *spec, const Study *study, guint64 seed, gboolean whole)
{
    g_autoptr(GString) out = g_string_new(spec->design->name);
    if (spec->design->question)
        g_string_append_printf(out, ": %s", spec->design->question);
    g_string_append(out, "\n\n");
    append_arms(out, spec);
    append_metrics(out, spec);
    append_rules(out, spec->design);
    if (spec->tuning)
        g_string_append_printf(out, "\n%u candidates race; their order depends on the results.\n",
                               spec->design->arms->len);
    else
        append_blocks(out, study, seed, whole);
    text_print(out->str);
}

static json_t *as_json(const Study *study, guint64 seed, gboolean whole)
{
    const Design *design = study->design;
    json_t *schedule = json_array();
    for (guint i = 0; i < study->trials->len; i++) {
        const Trial *trial = study_trial(study, i);
        json_array_append_new(
            schedule, json_pack("{si si so so ss}", "trial", i + 1, "block", trial->block, "case",
                                json_from_text(design_case(design, trial->case_index)->name), "arm",
                                json_from_text(design_arm(design, trial->arm)->name), "kind",
                                kind_names[trial->kind]));
    }
    return json_pack("{sI so sb so}", "seed", (json_int_t)seed, "design", design_to_json(design),
                     "whole", whole, "schedule", schedule);
}

int command_plan(const Request *request, GError **error)
{
    g_autoptr(Spec) spec = experiment_load(request, request->operands[0], error);
    if (!spec)
        return ERROR_INPUT;
    guint64 seed = (guint64)request->run.seed.value;
    gboolean whole = TRUE;
    g_autoptr(Study) study = plan(spec, seed, &whole);
    if (request_format(request) == FORMAT_JSON)
        print_json(as_json(study, seed, whole));
    else
        print_text(spec, study, seed, whole);
    return 0;
}
