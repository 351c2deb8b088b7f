// Prints what a workflow found, and writes the files that CI services read.
#include "cli/cli.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "report/functions.h"
#include "report/gate/gate.h"

Style print_style(const Request *request)
{
    const char *no_color = g_getenv("NO_COLOR");
    int asked = (int)request->output.style.value;
    gboolean suits = isatty(STDOUT_FILENO) && !(no_color && *no_color) &&
                     g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    return (Style){request_format(request),
                   asked == STYLE_AUTO ? suits : asked == STYLE_FULL || asked == STYLE_COLOR};
}

// An export may have taken standard output.
static void print_report(const Request *request, const char *text)
{
    if (request->output.style.value != STYLE_NONE)
        fputs(text, exports_take_stdout(request) ? stderr : stdout);
}

void print_indented(const char *text, int indent)
{
    g_autofree char *printable = text_printable(text, -1, FALSE);
    g_auto(GStrv) lines = text_wrap(printable, TEXT_COLUMNS - indent);
    for (guint i = 0; lines[i]; i++)
        printf("%*s%s\n", i ? indent : 0, "", lines[i]);
}

void print_json(json_t *value)
{
    g_autofree char *text = json_to_text(value, TRUE);
    fputs(text, stdout);
    json_decref(value);
}

static int claim_result_status(const ClaimResult *claim_result, gboolean allow_undecided)
{
    if (claim_result->state == CLAIM_UNDECIDED)
        return allow_undecided && claim_result->lacks_trials ? 0 : ERROR_RUN;
    return claim_result->state == CLAIM_BROKEN;
}

static gboolean write_junit(const char *path, const char *text, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_mkdir_with_parents(folder, 0777);
    return file_replace(path, text, error);
}

static gboolean tell_github(const Request *request, const GPtrArray *all_results, GError **error)
{
    if (g_strcmp0(g_getenv("GITHUB_ACTIONS"), "true") == 0) {
        g_autofree char *annotations =
            report_annotations(all_results, request->gate.allow_undecided);
        // The runner reads both streams, and stdout may be meant for another program.
        fputs(annotations, request_format(request) == FORMAT_TEXT ? stdout : stderr);
    }
    const char *path = g_getenv("GITHUB_STEP_SUMMARY");
    if (!path || !*path)
        return TRUE;
    g_autofree char *text = report_gate_summary(all_results, request->gate.allow_undecided);
    FILE *summary = fopen(path, "ae");
    if (summary)
        fprintf(summary, "\n%s", text);
    return (summary && fclose(summary) == 0) ||
           error_run(error, "cannot write the step summary %s: %s", path, g_strerror(errno));
}

static int print_claims(const Request *request, const GPtrArray *sections, GError **error)
{
    int status = 0;
    g_autoptr(GPtrArray) all_results = g_ptr_array_new();
    for (guint i = 0; i < sections->len; i++) {
        const Results *results = section_results(sections->pdata[i]);
        g_ptr_array_add(all_results, (Results *)results);
        // Claims that met no comparison have not been shown to hold.
        if (results->study->design->claims->len > 0 && results->claims->len == 0)
            status = exit_status_worse(status, ERROR_RUN);
        for (guint j = 0; j < results->claims->len; j++)
            status = exit_status_worse(
                status, claim_result_status(&g_array_index(results->claims, ClaimResult, j),
                                            request->gate.allow_undecided));
    }
    g_autofree char *text =
        report_claims(all_results, print_style(request), request->gate.allow_undecided);
    print_report(request, text);

    g_autofree char *loss =
        request->gate.allow_undecided ? report_possible_loss(all_results) : NULL;
    if (loss && (request_format(request) == FORMAT_JSON || request_format(request) == FORMAT_CSV))
        text_warn("%s", loss);
    g_autofree char *junit =
        request->gate.junit ? report_junit(all_results, request->gate.allow_undecided) : NULL;
    if ((junit && !write_junit(request->gate.junit, junit, error)) ||
        !tell_github(request, all_results, error))
        return exit_status_worse(status, ERROR_RUN);
    return status;
}

static int print_folded(const GPtrArray *sections, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < sections->len; i++)
        functions_fold(text, ((const Section *)sections->pdata[i])->study);
    fputs(text->str, stdout);
    return text->len || error_input(error, "there are no stacks to fold; run with --profile")
               ? 0
               : ERROR_INPUT;
}

int print_result(const Request *request, const WorkflowResult *result, GError **error)
{
    const GPtrArray *sections = result->sections;
    int status = exit_status_worse(result->status, sections_status(sections));
    // The times of a run that failed would pass for a whole one's.
    if (error && sections->len && request_has_commands(request) &&
        section_results(sections->pdata[0])->study->info.state == RUN_DONE &&
        !exports_write(request, section_results(sections->pdata[0]), error))
        error = NULL;
    if (request->profile.folded)
        return print_folded(sections, error);
    if (sections->len && request_is_gate(request))
        return exit_status_worse(status, print_claims(request, sections, error));
    Style style = result->text ? (Style){.format = FORMAT_TEXT} : print_style(request);
    g_autofree char *report = sections->len ? sections_report(sections, style, NULL) : g_strdup("");
    if (result->text && (status != 0 || !request->session.quiet))
        fputs(report, stderr);
    print_report(request, result->text ?: report);
    return status;
}
