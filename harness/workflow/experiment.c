#include "workflow/experiment.h"

#include <string.h>

#include "base/text.h"
#include "folder/folder.h"
#include "report/experiment/experiment.h"
#include "spec/catalogue.h"
#include "verdict/judge.h"

// A run that was extended has recorded its earlier looks already.
static gboolean record_looks(Study *study, const Results *results, GError **error)
{
    guint arms = study->design->arms->len;
    g_autofree guint *recorded = g_new0(guint, (gsize)study->design->cases->len * arms);
    for (guint i = 0; i < study->events->len; i++) {
        const Event *event = study_event(study, i);
        if (event->kind == EVENT_LOOK && event->case_index != NONE)
            recorded[(gsize)event->case_index * arms + event->arm] = event->blocks;
    }
    g_autoptr(Folder) folder = folder_open(study->source, error);
    if (!folder || !folder_take_over(folder, study, error))
        return FALSE;
    for (guint i = 0; i < results->looks->len; i++) {
        const Look *look = &g_array_index(results->looks, Look, i);
        if (look->blocks > recorded[(gsize)look->case_index * arms + look->baseline])
            study_add_event(study, (Event){EVENT_LOOK, .case_index = (int)look->case_index,
                                           .arm = (int)look->baseline, .blocks = look->blocks,
                                           .alpha = look->alpha});
    }
    return folder_catch_up(folder, study, error) && folder_sync(folder, error);
}

Results *experiment_conclude(Study *study, GError **error)
{
    Results *results = judge_study(study);
    g_autoptr(json_t) verdicts = report_json(results);
    if (study->info.state != RUN_DONE || record_looks(study, results, error))
        (void)!folder_write_record(study->source, RECORD_VERDICTS, verdicts, error);
    return results;
}

gboolean experiment_expect(const Request *request, Design *design, GError **error)
{
    design->allow_missing = request->gate.allow_missing;
    if (!request->gate.expect)
        return TRUE;
    const Claim *claim = design_add_claim(design, request->gate.expect, error);
    if (claim && (design->arms->len > 1 || claim_is_on_value(claim)))
        return TRUE;
    if (claim)
        error_input(error,
                    "'%s' is about a comparison, and there is only one arm; claim a value, "
                    "as in '<= 0.5'",
                    claim->text);
    g_prefix_error(error, "--expect: ");
    return FALSE;
}

Spec *experiment_load(const Request *request, const char *name_or_path, GError **error)
{
    g_autofree char *path = catalogue_locate(name_or_path, error);
    g_autoptr(Spec) spec = path ? spec_load(path, &request->overrides, error) : NULL;
    if (spec && spec->tuning && !request_is(request, "tune") && !request_is(request, "plan")) {
        g_autofree char *tune =
            text_shell_join((const char *[]){"aba", "tune", name_or_path, NULL});
        error_input(error, "%s has a `space` to search; run it with: %s", path, tune);
        return NULL;
    }
    if (!spec || !experiment_expect(request, spec->design, error))
        return NULL;
    // A suite's metrics are not known until it has been asked, and a bisection drops the claims.
    gboolean settled = spec->design->suite || request_is(request, "bisect") ||
                       spec_settle_directions(spec, spec->design, FALSE, error);
    return settled ? g_steal_pointer(&spec) : NULL;
}

gboolean experiment_is_named(const char *word)
{
    if (g_str_has_suffix(word, ".yaml") || g_str_has_suffix(word, ".yml"))
        return !strchr(word, ' ') || g_file_test(word, G_FILE_TEST_IS_REGULAR);
    g_autofree char *program = g_find_program_in_path(word);
    g_autofree char *installed = strchr(word, '/') ? NULL : catalogue_path(word);
    return !program && installed && g_file_test(installed, G_FILE_TEST_IS_REGULAR);
}

RunRequest experiment_request(const Request *request, const Spec *spec)
{
    return (RunRequest){.spec = spec,
                        .folder = request->run.folder,
                        .resume = request->run.resume,
                        .seed = (guint64)request->run.seed.value,
                        .retry_suspects = request->run.retry_suspects,
                        .accept_changes = request->run.accept_changes,
                        .profile = request->profile.wanted || request->profile.time_s.given,
                        .profile_s = request->profile.time_s,
                        .started = &request->started,
                        .title = request->output.title,
                        .commands = request->operands,
                        .reference = request->commands.reference,
                        .command_flags = request->command_flags,
                        .overrides = &request->overrides};
}

gboolean experiment_measure(MachineSession *session, const RunRequest *run, WorkflowResult *result,
                            Study **study, GError **error)
{
    gboolean done = session_run(session, run, study, error);
    if (*study)
        g_ptr_array_add(result->studies, *study);
    if (!done)
        session_offer_resume(*study, error);
    else if (*study && !session_options(session)->quiet)
        text_tell("%s: %u trials are in %s", (*study)->design->name, study_processes(*study),
                  (*study)->source);
    return done;
}

gboolean experiment_run(MachineSession *session, const RunRequest *run, WorkflowResult *result,
                        GError **error)
{
    Study *study = NULL;
    gboolean done = experiment_measure(session, run, result, &study, error);
    g_autoptr(GError) unwritten = NULL;
    if (study)
        g_ptr_array_add(result->sections, report_section(experiment_conclude(study, &unwritten)));
    if (!done || !unwritten)
        return done;
    g_propagate_error(error, g_steal_pointer(&unwritten));
    session_offer_resume(study, error);
    return FALSE;
}

void experiment_add(WorkflowResult *result, Study *study)
{
    g_ptr_array_add(result->studies, study);
    g_ptr_array_add(result->sections, report_section(judge_study(study)));
}

static gboolean run_spec(const Request *request, const Spec *spec, MachineSession *session,
                         WorkflowResult *result, GError **error)
{
    RunRequest run = experiment_request(request, spec);
    run.extension = request->extension;
    return experiment_run(session, &run, result, error);
}

static gboolean run_file(const Request *request, MachineSession *session, WorkflowResult *result,
                         GError **error)
{
    g_autoptr(Spec) spec = experiment_load(request, request->operands[0], error);
    return spec && run_spec(request, spec, session, result, error);
}

// hyperfine starts a shell unless told not to, so its users expect these to be expanded.
static void warn_of_shell_syntax(const Request *request)
{
    if (request->commands.shell || request->commands.no_shell || request->commands.python)
        return;
    // Quoted and escaped text is passed over.
    g_autoptr(GRegex) syntax = g_regex_new(
        "(?:'[^']*'|\"[^\"$]*\"|\\\\.)(*SKIP)(*FAIL)|[*?]|\\$\\{?\\w+\\}?|(?<!\\S)~", 0, 0, NULL);
    for (char **command = request->operands; *command; command++) {
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match(syntax, *command, 0, &match))
            continue;
        g_autofree char *found = g_match_info_fetch(match, 0);
        text_warn("warning: commands run without a shell, so '%s' is passed on as it is; give "
                  "--shell to expand it, or -N if that is meant",
                  found);
        return;
    }
}

// Two habits from hyperfine that would otherwise be misread without a sign.
static gboolean check_habits(const Request *request, GError **error)
{
    for (guint i = 0; i < request->given->len; i++) {
        const GivenFlag *given = &g_array_index(request->given, GivenFlag, i);
        if (g_str_equal(given->flag->name, "output") &&
            !g_str_equal(given->text, request->overrides.output))
            return error_input(error,
                               "--output is for all commands; give it once, or redirect each "
                               "command's output with --shell");
    }
    for (char **word = request->started.arguments; *word; word++)
        if (strstr(*word, "HYPERFINE_ITERATION") && !g_getenv("HYPERFINE_ITERATION")) {
            text_warn("warning: HYPERFINE_ITERATION is not set; ABA_SEED differs in each trial");
            break;
        }
    return TRUE;
}

static gboolean run_commands(const Request *request, MachineSession *session,
                             WorkflowResult *result, GError **error)
{
    for (char **word = request->started.arguments; *word; word++)
        if (!g_utf8_validate(*word, -1, NULL))
            return error_input(error, "'%s' is not UTF-8; put it in a script, and compare that",
                               *word);
    if ((request->gate.junit || request->gate.allow_undecided) && !request->gate.expect)
        return error_input(
            error, "--junit and --allow-undecided are about a claim; add --expect 'not worse'");
    if (!check_habits(request, error))
        return FALSE;
    g_autoptr(Spec) spec = spec_from_commands(request->started.command, request->operands,
                                              &request->commands, &request->overrides, error);
    if (spec)
        warn_of_shell_syntax(request);
    return spec && experiment_expect(request, spec->design, error) &&
           run_spec(request, spec, session, result, error);
}

static Section *read_section(const Study *study, G_GNUC_UNUSED GError **error)
{
    return report_section(judge_study(study));
}

const Workflow run_workflow = {"run", run_file, run_spec, read_section};
const Workflow compare_workflow = {"compare", .run = run_commands};
const Workflow time_workflow = {"time", .run = run_commands};
