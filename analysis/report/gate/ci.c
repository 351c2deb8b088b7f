// The claims for CI services: a JUnit file, and GitHub's annotations.
#include "report/gate/gate.h"

#include <string.h>

#include "base/text.h"
#include "report/experiment/view.h"
#include "report/format/writer.h"
#include "report/origin.h"

// "one tile: sram call_us not better"
static char *ruling_name(const Ruling *ruling)
{
    GString *name = g_string_new(NULL);
    if (ruling->case_name)
        g_string_append_printf(name, "%s: ", ruling->case_name);
    if (ruling->subject)
        g_string_append_printf(name, "%s, ", ruling->subject);
    if (ruling->metric)
        g_string_append_printf(name, "%s: ", ruling->metric);
    return g_string_free(g_string_append(name, ruling->claim), FALSE);
}

static char *experiment_name(const Study *study, gboolean with_host)
{
    const char *host = with_host ? study->info.machine.hostname : NULL;
    return g_strconcat(study->design->name, host ? " on " : NULL, host, NULL);
}

typedef enum {
    OUTCOME_PASS,
    OUTCOME_FAILURE,
    OUTCOME_ERROR,
    OUTCOME_SKIPPED,
    OUTCOMES
} JunitOutcome;

static JunitOutcome outcome_of(const Ruling *ruling, gboolean allow_undecided)
{
    if (ruling->state != CLAIM_UNDECIDED)
        return ruling->state == CLAIM_HOLDS ? OUTCOME_PASS : OUTCOME_FAILURE;
    return allow_undecided && ruling->lacks_trials ? OUTCOME_SKIPPED : OUTCOME_ERROR;
}

static void append_attribute(GString *out, const char *name, const char *value)
{
    g_string_append_printf(out, " %s=\"", name);
    markup_append(out, value);
    g_string_append_c(out, '"');
}

static void append_counts(GString *out, const guint *counts)
{
    g_string_append_printf(out, " tests=\"%u\" failures=\"%u\" errors=\"%u\" skipped=\"%u\">\n",
                           counts[OUTCOME_PASS] + counts[OUTCOME_FAILURE] + counts[OUTCOME_ERROR] +
                               counts[OUTCOME_SKIPPED],
                           counts[OUTCOME_FAILURE], counts[OUTCOME_ERROR], counts[OUTCOME_SKIPPED]);
}

static void append_test_case(GString *out, const char *suite, const Ruling *ruling,
                             JunitOutcome outcome)
{
    static const char *const tags[] = {"system-out", "failure", "error", "skipped"};
    g_autofree char *name = ruling_name(ruling);
    g_autofree char *message =
        g_strjoin(": ", claim_state_names[ruling->state], ruling->reason, NULL);
    g_string_append(out, "    <testcase");
    append_attribute(out, "classname", suite);
    append_attribute(out, "name", name);
    g_string_append_printf(out, ">\n      <%s", tags[outcome]);
    if (outcome != OUTCOME_PASS)
        append_attribute(out, "message", message);
    g_string_append_c(out, '>');
    markup_append(out, message);
    g_string_append_printf(out, "</%s>\n    </testcase>\n", tags[outcome]);
}

static void append_suite(GString *out, const Results *results, const char *name,
                         gboolean allow_undecided, guint *totals)
{
    g_autoptr(GArray) rulings = rulings_list(results);
    g_autoptr(GString) cases = g_string_new(NULL);
    guint counts[OUTCOMES] = {0};
    for (guint i = 0; i < rulings->len; i++) {
        const Ruling *ruling = &g_array_index(rulings, Ruling, i);
        JunitOutcome outcome = outcome_of(ruling, allow_undecided);
        counts[outcome]++;
        totals[outcome]++;
        append_test_case(cases, name, ruling, outcome);
    }
    g_autofree char *footer = origin_footer(results->study);
    g_string_append(out, "  <testsuite");
    append_attribute(out, "name", name);
    append_counts(out, counts);
    g_string_append_printf(out, "%s    <system-out>", cases->str);
    g_autoptr(GPtrArray) notes = notes_with_subjects(results);
    for (guint i = 0; i < notes->len; i++) {
        markup_append(out, notes->pdata[i]);
        g_string_append_c(out, '\n');
    }
    markup_append(out, footer);
    g_string_append(out, "</system-out>\n  </testsuite>\n");
}

char *report_junit(const GPtrArray *all_results, gboolean allow_undecided)
{
    g_autoptr(GString) suites = g_string_new(NULL);
    guint totals[OUTCOMES] = {0};
    gboolean with_host = gate_has_several_hosts(all_results);
    for (guint i = 0; i < all_results->len; i++) {
        const Results *results = all_results->pdata[i];
        g_autofree char *name = experiment_name(results->study, with_host);
        append_suite(suites, results, name, allow_undecided, totals);
    }
    GString *out =
        g_string_new("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"aba\"");
    append_counts(out, totals);
    g_string_append_printf(out, "%s</testsuites>\n", suites->str);
    return g_string_free(out, FALSE);
}

// The escapes are those of escapeData and escapeProperty in GitHub's actions/toolkit.
static void append_command_text(GString *out, const char *raw, const char *special)
{
    g_autofree char *text = text_printable(raw, -1, TRUE);
    for (const char *c = text; *c; c++) {
        if (strchr(special, *c))
            g_string_append_printf(out, "%%%02X", *c);
        else
            g_string_append_c(out, *c);
    }
}

// GitHub finds a file by its path from the top of the checkout.
static const char *experiment_file(const Study *study)
{
    const char *path = study->info.experiment.path;
    const char *top = g_getenv("GITHUB_WORKSPACE");
    if (path && top && *top && g_str_has_prefix(path, top) && path[strlen(top)] == '/')
        return path + strlen(top) + 1;
    return path;
}

static void append_annotation(GString *out, const Study *study, const char *experiment,
                              const Ruling *ruling, JunitOutcome outcome)
{
    g_autofree char *name = ruling_name(ruling);
    g_autofree char *title =
        g_strdup_printf("%s: claim %s", experiment, claim_state_names[ruling->state]);
    g_autofree char *message = g_strdup_printf("%s; saw %s", name, ruling->reason);
    g_string_append(out, outcome == OUTCOME_SKIPPED ? "::warning " : "::error ");
    if (experiment_file(study)) {
        g_string_append(out, "file=");
        append_command_text(out, experiment_file(study), "%\n:,");
        g_string_append_c(out, ',');
    }
    g_string_append(out, "title=");
    append_command_text(out, title, "%\n:,");
    g_string_append(out, "::");
    append_command_text(out, message, "%\n");
    g_string_append_c(out, '\n');
}

char *report_annotations(const GPtrArray *all_results, gboolean allow_undecided)
{
    GString *out = g_string_new(NULL);
    gboolean with_host = gate_has_several_hosts(all_results);
    for (guint r = 0; r < all_results->len; r++) {
        const Results *results = all_results->pdata[r];
        g_autofree char *name = experiment_name(results->study, with_host);
        g_autoptr(GArray) rulings = rulings_list(results);
        for (guint i = 0; i < rulings->len; i++) {
            const Ruling *ruling = &g_array_index(rulings, Ruling, i);
            if (ruling->state != CLAIM_HOLDS)
                append_annotation(out, results->study, name, ruling,
                                  outcome_of(ruling, allow_undecided));
        }
        // GitHub shows only ten notices for a step.
        g_autoptr(GPtrArray) list = notes_with_subjects(results);
        g_ptr_array_add(list, NULL);
        g_autofree char *notes = g_strjoinv("\n", (char **)list->pdata);
        if (!*notes)
            continue;
        append_command_text(g_string_append(out, "::notice title="), name, "%\n:,");
        append_command_text(g_string_append(out, "::"), notes, "%\n");
        g_string_append_c(out, '\n');
    }
    return g_string_free(out, FALSE);
}
