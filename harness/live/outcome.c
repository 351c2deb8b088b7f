// Judges a finished process: its exit, its metrics, its conditions, and what it printed beside
// what the other arms did.
#include "live/parts.h"

#include <string.h>
#include <sys/wait.h>

#include "base/strv.h"
#include "base/text.h"
#include "live/ork.h"
#include "live/program.h"

enum { LONGEST_SHOWN = 64, MOST_NOTES = 5 };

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

void outcome_fail(const Live *live, const Variant *variant, const char *what, const Launch *launch,
                  const Finished *finished, Outcome *outcome)
{
    const Design *design = live->control.spec->design;
    g_autoptr(GString) subject = g_string_new(NULL);
    g_string_printf(subject, "%s of '%s'", what, variant->name);
    if (design->cases->len > 1)
        g_string_append_printf(subject, " in case '%s'",
                               design_case(design, variant->case_index)->name);
    g_autofree char *detail = program_describe(subject->str, outcome->status, launch, finished);
    outcome->detail = g_strconcat(detail, advise(outcome->status, launch), NULL);
}

void outcome_set_status(Outcome *outcome, const char *kind, char *stolen_reason)
{
    g_autofree char *reason = stolen_reason;
    if (reason && !outcome->status)
        outcome->status = g_strconcat(kind, ": ", reason, NULL);
}

static char *shown(const char *text, gsize length)
{
    return text_printable(text, (gssize)MIN(length, LONGEST_SHOWN), FALSE);
}

// What the trial says of itself as `key=`, or NULL.
static char *read_word(const GString *out, const char *key)
{
    g_autofree char *token = spec_read_token(out->str, out->len, key);
    return token && *token ? shown(token, strlen(token)) : NULL;
}

static const char *first_missing(char **settings, char **others)
{
    while (*settings && g_strv_contains((const char *const *)others, *settings))
        settings++;
    return *settings;
}

// An arm whose change never reached the program would come out `same` without having been tried.
// A program may own up to variables that it never reads, as inert_env=NAME:VALUE+NAME:VALUE.
static char *check_inert(Variant *variant, const Finished *finished)
{
    g_autofree char *inert = program_token(finished, "inert_env");
    g_strfreev(variant->inert);
    char **own = variant->inert = g_strsplit(inert ?: "", "+", -1),
         **base = variant->baseline->inert;
    const char *setting = base ? first_missing(own, base) ?: first_missing(base, own) : NULL;
    if (!setting)
        return NULL;
    g_autofree char *name = shown(setting, strcspn(setting, ":"));
    g_autofree char *token = program_token(finished, "inert_needs") ?: g_strdup("");
    g_autofree char *needs = shown(token, strlen(token));
    return g_strdup_printf("the program never reads %s%s%s", name,
                           *needs ? ", which needs an " : "", needs);
}

// Or the experiment may name tokens, in `differ`, of which one must differ from the baseline's.
static char *check_differ(char **differ, Variant *variant, const Finished *finished)
{
    g_strfreev(variant->marks);
    char **own = variant->marks = g_new0(char *, g_strv_length(differ) + 1),
         **base = variant->baseline->marks;
    for (guint i = 0; differ[i]; i++)
        own[i] = program_token(finished, differ[i]) ?: g_strdup("");
    if (!base || base == own)
        return NULL;
    const char *absent = NULL;
    for (guint i = 0; own[i]; i++) {
        if (!*own[i] || !*base[i])
            absent = differ[i];
        else if (strcmp(own[i], base[i]) != 0)
            return NULL;
    }
    if (absent)
        return g_strdup_printf("%s differs from the baseline's, but it was not printed by both",
                               absent);
    g_autofree char *names = g_strjoinv(" or ", differ);
    return g_strdup_printf("%s differs from the baseline's, but %s the same", names,
                           differ[1] ? "they are" : "it is");
}

// A text that is equal only for equal outputs, and fit to be shown.
static char *describe_printed(const char *text, gsize length)
{
    if (length <= LONGEST_SHOWN && !memchr(text, '\0', length)) {
        g_autofree char *escaped = g_strescape(text, NULL);
        return g_strdup_printf("\"%s\"", escaped);
    }
    g_autofree char *digest =
        g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)text, length);
    return g_strdup_printf("%zu bytes with the SHA-256 %.16s", length, digest);
}

// Compares what `agree` names with the first trial of the case; in a search, the default's first.
static char *check_agree(const Spec *spec, Variant *variant, const Finished *finished)
{
    g_auto(GStrv) own = g_new0(char *, 1);
    for (char **name = spec->agree; *name; name++) {
        gboolean whole = g_str_equal(*name, "stdout");
        g_autofree char *token = whole ? NULL : program_token(finished, *name);
        if (!whole && !token)
            return g_strdup_printf("%s == that of the other arms, but it was not printed", *name);
        g_autofree char *text = whole ? describe_printed(finished->out->str, finished->out->len)
                                      : describe_printed(token, strlen(token));
        strv_add(&own, text);
    }
    Variant *first = variant - variant->arm;
    if (!first->agreed && (!spec->tuning || variant == first)) {
        first->agreed = g_strdupv(own);
        first->agreed_by = variant;
    }
    for (guint i = 0; first->agreed && own[i]; i++)
        if (!g_str_equal(own[i], first->agreed[i]))
            return g_strdup_printf("%s == that of %s'%s', but it was %s, and not %s",
                                   spec->agree[i],
                                   first->agreed_by == variant ? "an earlier trial of " : "",
                                   first->agreed_by->name, own[i], first->agreed[i]);
    return NULL;
}

// The process's own status, unless the experiment ignores it. That gets a note, since a program
// that gives up early looks fast.
static void judge_exit(Live *live, const Variant *variant, const Finished *finished,
                       Outcome *outcome)
{
    int code = WEXITSTATUS(finished->wait_status);
    outcome->status = program_status(finished);
    if (!outcome->status || !g_str_has_prefix(outcome->status, "exit ") ||
        !live->control.spec->ignored_exits[code])
        return;
    g_clear_pointer(&outcome->status, g_free);
    Variant *first_case = variants_get(live->variants, 0, variant->arm);
    if (first_case->failure_noted || live->failures_noted++ >= MOST_NOTES)
        return;
    first_case->failure_noted = TRUE;
    outcome->note = g_strdup_printf(
        "'%s' exited with %d, which was ignored; make sure that it did all its work.",
        variant->name, code);
}

static char *find_note(Live *live, const LiveTrial *begun, const Finished *finished)
{
    Variant *variant = begun->variant;
    char *note = live->examine && !variant->examined
                     ? live->examine(live->control.spec, variant->recipe->argv, finished)
                     : NULL;
    variant->examined |= live->examine != NULL;
    if (note || live->has_ork_note || variant != live->variants->items ||
        begun->trial.kind == KIND_WARMUP)
        return note;
    live->has_ork_note = TRUE;
    return ork_trial_note(finished, variant->name);
}

// Returns a status if they cannot be read.
static char *read_metrics(Live *live, const Finished *finished, double *values)
{
    const Spec *spec = live->control.spec;
    if (finished->numbers_cut)
        return g_strdup("its stdout is past the 256 MiB that are searched for metrics; "
                        "send the rest of it to a file");
    Captured out = {finished->out->str, finished->out->len},
             err = {finished->err->str, finished->err->len};
    char *status =
        live->passes_output ? NULL : spec_read_metrics(spec, live->metrics, out, err, values);
    if (status || !finished->out_cut || !spec->agree)
        return status;
    return g_strdup(
        "its stdout is past the 256 MiB that can be compared; print a checksum instead");
}

static void check_conditions(Live *live, Variant *variant, const Launch *launch,
                             const Finished *finished, Outcome *outcome)
{
    const Spec *spec = live->control.spec;
    const Recipe *recipe = variant->recipe;
    g_autofree char *undefined = formulas_compute(recipe->formulas, live->metrics, outcome->values);
    outcome_set_status(outcome, "assert", conditions_check(recipe->assertions, outcome->values));
    if (spec->agree)
        outcome_set_status(outcome, "assert", check_agree(spec, variant, finished));
    outcome_set_status(outcome, "require", ork_check_trial(finished));
    outcome_set_status(outcome, "require", conditions_check(recipe->requirements, outcome->values));
    // A condition that failed, such as `jobs > 0`, explains a division by zero better.
    if (undefined && !outcome->status) {
        outcome->status = g_steal_pointer(&undefined);
        outcome_fail(live, variant, "a trial", launch, finished, outcome);
    }
    // A search has `effective`, by which it measures candidates that act alike only once.
    if (!spec->tuning)
        outcome_set_status(outcome, "require", check_inert(variant, finished));
    if (!spec->tuning && spec->differ)
        outcome_set_status(outcome, "require", check_differ(spec->differ, variant, finished));
}

void outcome_fill(Live *live, const LiveTrial *begun, const Launch *launch,
                  const Finished *finished, Measurement *measured, Outcome *outcome)
{
    const Spec *spec = live->control.spec;
    outcome->number = begun->number;
    judge_exit(live, begun->variant, finished, outcome);
    g_autofree char *clash = redirection_end(live, launch, finished);
    outcome->status = outcome->status ?: g_steal_pointer(&clash);
    for (Attendant *each = live->attendants; each; each = each->next) {
        g_autofree char *status =
            each->finished ? each->finished(each, begun, finished, measured) : NULL;
        outcome->status = outcome->status ?: g_steal_pointer(&status);
    }
    for (guint m = 0; m < MIN(spec->design->metrics->len, live->metrics->len); m++)
        if (spec->sources[m] == SOURCE_BUILTIN)
            outcome->values[m] = builtin_metric_value(
                builtin_metric_any(design_metric(spec->design, m)->name), measured);
        else if (spec->sources[m] == SOURCE_FILE && measured->from_files)
            outcome->values[m] = measured->from_files[m];
    outcome->note = outcome->note ?: find_note(live, begun, finished);
    outcome->status = outcome->status ?: read_metrics(live, finished, outcome->values);
    if (outcome->status)
        outcome_fail(live, begun->variant, "a trial", launch, finished, outcome);
    else
        check_conditions(live, begun->variant, launch, finished, outcome);
    outcome->backend = read_word(finished->out, "backend");
    outcome->runtime = read_word(finished->out, "runtime");
    outcome->stand_in = ork_is_stand_in(outcome->backend);
}
