#include "live/parts.h"

#include <string.h>
#include <sys/wait.h>

#include "base/text.h"
#include "live/ork.h"
#include "live/program.h"

enum { LONGEST_WORD = 64 };

static const char *advise(const char *status, const Launch *launch)
{
    const BuiltinMetric *meant = g_str_has_prefix(status, "missing metric ")
                                     ? builtin_metric_any(status + strlen("missing metric "))
                                     : NULL;
    if (meant)
        return "\n  for aba's own count of that name, list it under `counters` too";
    return launch->metered && g_str_has_prefix(status, "exit ")
               ? "\n  if that status is no failure, give --ignore-failure"
               : "";
}

void outcome_fail(const Live *live, const Trial *trial, const char *what, const Launch *launch,
                  const Finished *finished, Outcome *outcome)
{
    const Design *design = live->control.spec->design;
    g_autoptr(GString) subject = g_string_new(NULL);
    g_string_printf(subject, "%s of '%s'", what, design_arm(design, trial->arm)->name);
    if (design->cases->len > 1)
        g_string_append_printf(subject, " in case '%s'",
                               design_case(design, trial->case_index)->name);
    g_autofree char *detail = program_describe(subject->str, outcome->status, launch, finished);
    outcome->detail = g_strconcat(detail, advise(outcome->status, launch), NULL);
}

void outcome_set_status(Outcome *outcome, const char *kind, char *stolen_reason)
{
    g_autofree char *reason = stolen_reason;
    if (reason && !outcome->status)
        outcome->status = g_strconcat(kind, ": ", reason, NULL);
}

// What the trial says of itself as `key=`, or NULL.
static char *read_word(const GString *out, const char *key)
{
    g_autofree char *token = spec_read_token(out->str, out->len, key);
    return token && *token ? text_printable(token, (gssize)MIN(strlen(token), LONGEST_WORD), FALSE)
                           : NULL;
}

// The process's own status, unless the experiment ignores it. That gets a note, since a program
// that gives up early looks fast.
static void judge_exit(Live *live, const Trial *trial, const Finished *finished, Outcome *outcome)
{
    enum { MOST_NOTES = 5 };
    const Spec *spec = live->control.spec;
    outcome->status = program_status(finished);
    if (!outcome->status || !g_str_has_prefix(outcome->status, "exit ") ||
        !spec->ignored_exits[WEXITSTATUS(finished->wait_status)])
        return;
    g_clear_pointer(&outcome->status, g_free);
    Variant *first_case = variants_get(live->variants, 0, trial->arm);
    if (first_case->failure_noted || live->failures_noted++ >= MOST_NOTES)
        return;
    first_case->failure_noted = TRUE;
    outcome->note = g_strdup_printf(
        "'%s' exited with %d, which was ignored; make sure that it did all its work.",
        design_arm(spec->design, trial->arm)->name, WEXITSTATUS(finished->wait_status));
}

static void judge_trial(Live *live, const Trial *trial, const Launch *launch,
                        const Finished *finished, Outcome *outcome)
{
    Variant *variant = variants_get(live->variants, trial->case_index, trial->arm);
    const Recipe *recipe = variant->recipe;
    if (live->examine && !variant->examined && !outcome->note) {
        outcome->note = live->examine(live->control.spec, recipe->argv, finished);
        variant->examined = TRUE;
    }
    if (variant == live->variants->items && trial->kind != KIND_WARMUP && !variant->noted &&
        !outcome->note) {
        outcome->note = ork_trial_note(finished, design_arm(live->control.spec->design, 0)->name);
        variant->noted = TRUE;
    }
    if (!outcome->status && finished->numbers_cut)
        outcome->status = g_strdup("its stdout is past the 256 MiB that are searched for metrics; "
                                   "send the rest of it to a file");
    if (!outcome->status && !live->passes_output)
        outcome->status = spec_read_metrics(
            live->control.spec, live->metrics, (Captured){finished->out->str, finished->out->len},
            (Captured){finished->err->str, finished->err->len}, outcome->values);
    if (!outcome->status && finished->out_cut && live->control.spec->agree)
        outcome->status = g_strdup(
            "its stdout is past the 256 MiB that can be compared; print a checksum instead");
    if (outcome->status) {
        outcome_fail(live, trial, "a trial", launch, finished, outcome);
        return;
    }
    g_autofree char *undefined = formulas_compute(recipe->formulas, live->metrics, outcome->values);
    outcome_set_status(outcome, "assert", conditions_check(recipe->assertions, outcome->values));
    outcome_set_status(outcome, "assert", agree_check(live, trial, finished));
    outcome_set_status(outcome, "require", ork_check_trial(finished));
    outcome_set_status(outcome, "require", conditions_check(recipe->requirements, outcome->values));
    // A condition that failed, such as `jobs > 0`, explains a division by zero better.
    if (undefined && !outcome->status) {
        outcome->status = g_steal_pointer(&undefined);
        outcome_fail(live, trial, "a trial", launch, finished, outcome);
    }
    // A search has `effective` for this, which measures such candidates once instead of voiding
    // them.
    if (!live->control.spec->tuning) {
        guint baseline = live->variants->baselines[trial->arm];
        outcome_set_status(outcome, "require",
                           differ_check(live->control.spec, variant,
                                        variants_get(live->variants, trial->case_index, baseline),
                                        finished));
    }
}

void outcome_fill(Live *live, const LiveTrial *begun, const Launch *launch,
                  const Finished *finished, Measurement *measured, Outcome *outcome)
{
    const Trial *trial = &begun->trial;
    outcome->number = begun->number;
    judge_exit(live, trial, finished, outcome);
    g_autofree char *clash = redirection_end(live, launch, finished);
    outcome->status = outcome->status ?: g_steal_pointer(&clash);
    for (Attendant *each = live->attendants; each; each = each->next) {
        g_autofree char *status =
            each->finished ? each->finished(each, begun, finished, measured) : NULL;
        if (!outcome->status)
            outcome->status = g_steal_pointer(&status);
    }
    measurement_fill(measured, live->control.spec, live->metrics, outcome->values);
    judge_trial(live, trial, launch, finished, outcome);
    outcome->backend = read_word(finished->out, "backend");
    outcome->runtime = read_word(finished->out, "runtime");
    outcome->stand_in = ork_is_stand_in(outcome->backend);
}
