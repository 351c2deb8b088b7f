// The claims for CI services: a JUnit file, and GitHub's annotations.
#include "report/gate/gate.h"

#include <string.h>

#include "base/text.h"
#include "report/experiment/view.h"
#include "report/format/writer.h"
#include "report/origin.h"

// "one tile: sram, call_us: not better"
static char *ruling_name(const Ruling *ruling)
{
    g_autofree char *about = JOIN(", ", ruling->subject, ruling->metric);
    return JOIN(": ", ruling->case_name, about, ruling->claim);
}

static char *experiment_name(const Study *study, gboolean with_host)
{
    return JOIN(" on ", study->design->name, with_host ? study->info.machine.hostname : NULL);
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
    markup_fill_in(out, "    <testcase classname=\"%s\" name=\"%s\">\n      <%s", suite, name,
                   tags[outcome]);
    if (outcome != OUTCOME_PASS)
        markup_fill_in(out, " message=\"%s\"", message);
    markup_fill_in(out, ">%s</%s>\n    </testcase>\n", message, tags[outcome]);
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
    markup_fill_in(out, "  <testsuite name=\"%s\"", name);
    append_counts(out, counts);
    g_string_append_printf(out, "%s    <system-out>", cases->str);
    g_autoptr(GPtrArray) notes = notes_with_subjects(results);
    for (guint i = 0; i < notes->len; i++)
        markup_fill_in(out, "%s\n", (char *)notes->pdata[i]);
    markup_fill_in(out, "%s</system-out>\n  </testsuite>\n", footer);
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

// `file` may be NULL.
static void append_command(GString *out, const char *level, const char *file, const char *title,
                           const char *message)
{
    g_string_append_printf(out, "::%s ", level);
    if (file)
        append_command_text(g_string_append(out, "file="), file, "%\n:,");
    append_command_text(g_string_append(out, file ? ",title=" : "title="), title, "%\n:,");
    append_command_text(g_string_append(out, "::"), message, "%\n");
    g_string_append_c(out, '\n');
}

static void append_ruling(GString *out, const Study *study, const char *experiment,
                          const Ruling *ruling, gboolean allow_undecided)
{
    g_autofree char *name = ruling_name(ruling);
    g_autofree char *title =
        g_strdup_printf("%s: claim %s", experiment, claim_state_names[ruling->state]);
    g_autofree char *message = g_strdup_printf("%s; saw %s", name, ruling->reason);
    JunitOutcome outcome = outcome_of(ruling, allow_undecided);
    if (outcome != OUTCOME_PASS)
        append_command(out, outcome == OUTCOME_SKIPPED ? "warning" : "error",
                       experiment_file(study), title, message);
}

char *report_annotations(const GPtrArray *all_results, gboolean allow_undecided)
{
    GString *out = g_string_new(NULL);
    gboolean with_host = gate_has_several_hosts(all_results);
    for (guint r = 0; r < all_results->len; r++) {
        const Results *results = all_results->pdata[r];
        g_autofree char *name = experiment_name(results->study, with_host);
        g_autoptr(GArray) rulings = rulings_list(results);
        for (guint i = 0; i < rulings->len; i++)
            append_ruling(out, results->study, name, &g_array_index(rulings, Ruling, i),
                          allow_undecided);
        // GitHub shows only ten notices for a step.
        g_autoptr(GPtrArray) list = notes_with_subjects(results);
        g_ptr_array_add(list, NULL);
        g_autofree char *notes = g_strjoinv("\n", (char **)list->pdata);
        if (*notes)
            append_command(out, "notice", NULL, name, notes);
    }
    return g_string_free(out, FALSE);
}
