// aba bisect: the commits at which a metric moved.
#include "workflow/experiment.h"

#include "base/strv.h"
#include "base/text.h"
#include "folder/folder.h"
#include "model/names.h"
#include "process/interrupt.h"
#include "report/bisect/bisect.h"
#include "report/functions.h"
#include "workflow/bisect/bisect.h"

// How often a branch's end may move to a neighbour, because it cannot be measured itself.
enum { MOST_MOVED_ENDS = 4 };

static gboolean choose_arm(PairRunner *runner, GError **error)
{
    const Design *design = runner->spec->design;
    const char *name = runner->request->bisect.arm;
    g_autofree guint *baselines = design_baselines(design);
    while (runner->arm + 1 < design->arms->len && baselines[runner->arm] == runner->arm)
        runner->arm++;
    if (!name)
        return TRUE;
    int arm = design_find(design->arms, name);
    g_autofree char *hint = names_suggest(name, design->arms);
    runner->arm = (guint)arm;
    return arm != NONE || error_input(error, "--arm: there is no arm '%s'; %s", name, hint);
}

static gboolean begin(PairRunner *runner, WorkflowResult *result, GError **error)
{
    const Design *design = runner->spec->design;
    char **operands = runner->request->operands;
    GPtrArray *commits = ancestry_between(operands[0], operands[1], error);
    if (!commits)
        return FALSE;
    gboolean has_choice = runner->spec->path && design->arms->len > 1;
    runner->bisection = bisection_new(has_choice ? design_arm(design, runner->arm)->name : NULL);
    bisection_add_line(runner->bisection, commits, NONE, 0, design->margin);
    BisectRun run = {0, {PAIR_ENDS, 0, commits->len - 1, 0}, g_strdup("."), 0};
    g_array_append_val(runner->bisection->runs, run);
    return pair_runner_ends(runner, (OptionalNumber){0}, result, error);
}

static gboolean spans_fault(const BisectLine *line, Pair pair)
{
    for (guint c = pair.old + 1; c < pair.new; c++)
        if (line_commit(line, c)->fault)
            return TRUE;
    return FALSE;
}

// Gives the commits that were left out another try. A confirmation across any of them is dropped,
// since the range may now be narrowed.
static void forgive_commits(Bisection *bisection)
{
    g_autofree guint *kept = g_new0(guint, bisection->lines->len);
    for (guint i = 0; i < bisection->runs->len;) {
        const BisectRun *run = bisection_run(bisection, i);
        const BisectLine *line = bisection_line(bisection, run->line);
        if (run->pair.purpose == PAIR_CONFIRM && spans_fault(line, run->pair)) {
            g_array_remove_index(line->evidence->results, kept[run->line]);
            g_array_remove_index(bisection->runs, i);
        } else {
            kept[run->line]++;
            i++;
        }
    }
    for (guint i = 0; i < bisection->lines->len; i++)
        for (guint c = 0; c < bisection_line(bisection, i)->commits->len; c++)
            g_clear_pointer(&line_commit(bisection_line(bisection, i), c)->fault, g_free);
}

// The last run is resumed in any case. If it was over, that builds and runs nothing.
static gboolean take_up(PairRunner *runner, WorkflowResult *result, GError **error)
{
    g_autoptr(Study) stored = folder_read(runner->request->run.folder, error);
    Bisection *bisection = runner->bisection = stored ? bisection_read(stored, error) : NULL;
    if (!bisection)
        return FALSE;
    if (runner->request->run.retry_suspects)
        forgive_commits(bisection);
    bisection->finished = FALSE;
    OptionalNumber more_trials = runner->request->extension.max_trials;
    more_trials.given &=
        evidence_result(bisection_line(bisection, 0)->evidence, 0)->verdict == VERDICT_INCONCLUSIVE;
    bisection_reopen(bisection);
    if (bisection->runs->len == 1)
        return pair_runner_ends(runner, more_trials, result, error);
    g_ptr_array_add(result->studies, runner->ends = g_steal_pointer(&stored));
    bisect_line_refresh(
        bisection_line(bisection, bisection_run(bisection, bisection->runs->len - 1)->line), NULL);
    return TRUE;
}

// If an end of a branch cannot be measured, its neighbour becomes the end.
static gboolean move_end(BisectLine *line, gboolean *moved, GError **error)
{
    const BisectCommit *first = line_commit(line, 0);
    guint count = line->commits->len;
    *moved = line->evidence->results->len == 0 &&
             (first->fault ? first->parents[0] != NULL
                           : line_commit(line, count - 1)->fault && count > 2);
    if (!*moved)
        return TRUE;
    BisectCommit *earlier = first->fault ? ancestry_commit(first->parents[0], error) : NULL;
    if (first->fault && !earlier)
        return FALSE;
    if (earlier)
        g_ptr_array_insert(line->commits, 0, earlier);
    else
        g_ptr_array_remove_index(line->commits, count - 1);
    LineEvidence *old = line->evidence;
    line->evidence = evidence_new(line->commits->len, old->margin);
    evidence_free(old);
    return TRUE;
}

// Sets `done` unless the time ran out.
static gboolean search_line(PairRunner *runner, guint index, gboolean *done, GError **error)
{
    Bisection *bisection = runner->bisection;
    BisectLine *line = bisection_line(bisection, index);
    for (guint moves = 0; (*done = pair_runner_has_time(runner)) && line->commits->len;) {
        gboolean moved = FALSE;
        if (moves < MOST_MOVED_ENDS && !move_end(line, &moved, error))
            return FALSE;
        moves += moved;
        bisect_line_refresh(line, runner->built);
        BisectRun run = {.line = index};
        if (!bisect_next(line->evidence, &run.pair))
            break;
        run.folder = g_strdup_printf("%03u", bisection->next_folder++);
        g_array_append_val(bisection->runs, run);
        if (!bisection_save(bisection, runner->ends->source, error) ||
            !pair_runner_last(runner, error))
            return FALSE;
    }
    return TRUE;
}

// The first parent of the merge, and of each merge that it lies inside. Commits in their history
// were already there, so the merge did not bring them in.
static char **known_before(const Bisection *bisection, int index, guint merge)
{
    char **known = NULL;
    while (index != NONE) {
        const BisectLine *line = bisection_line(bisection, index);
        strv_add(&known, line_commit(line, merge - 1)->hash);
        merge = line->merge;
        index = line->outer;
    }
    return known;
}

static gboolean add_branches(Bisection *bisection, guint index, guint merge, GError **error)
{
    for (guint i = index + 1; i < bisection->lines->len; i++)
        if (bisection_line(bisection, i)->outer == (int)index &&
            bisection_line(bisection, i)->merge == merge)
            return TRUE;
    const BisectLine *line = bisection_line(bisection, index);
    g_auto(GStrv) known = known_before(bisection, (int)index, merge);
    for (char **parent = line_commit(line, merge)->parents; *parent; parent++) {
        if (g_str_equal(*parent, known[0]))
            continue;
        GPtrArray *commits = ancestry_branch(*parent, known, error);
        if (!commits)
            return FALSE;
        bisection_add_line(bisection, commits, (int)index, merge, line->evidence->margin);
    }
    return TRUE;
}

static gboolean search_lines(PairRunner *runner, GError **error)
{
    Bisection *bisection = runner->bisection;
    gboolean done = TRUE;
    for (guint i = 0; done && i < bisection->lines->len; i++) {
        if (!search_line(runner, i, &done, error))
            return FALSE;
        g_auto(FoundSteps) found =
            found_steps(bisection_line(bisection, i)->evidence, runner->ends->design->confidence);
        for (guint s = 0; done && s < found.steps->len; s++)
            if (step_names_commit(found_step(&found, s)) &&
                !add_branches(bisection, i, found_step(&found, s)->new, error))
                return FALSE;
    }
    bisection->finished = done;
    return TRUE;
}

static gboolean search(PairRunner *runner, GError **error)
{
    // No other aba may resume the folder while its inner runs go on.
    g_autoptr(Folder) lock = folder_open(runner->ends->source, error);
    if (!lock)
        return FALSE;
    gboolean resumes = runner->bisection->runs->len > 1;
    gboolean ok = (!resumes || pair_runner_last(runner, error)) && search_lines(runner, error);
    return bisection_save(runner->bisection, runner->ends->source, ok ? error : NULL) && ok;
}

static Section *work_out_section(const Study *ends, GError **error)
{
    g_autoptr(Bisection) bisection = bisection_read(ends, error);
    return bisection ? bisect_section(ends, bisect_results(ends, bisection)) : NULL;
}

// A finished search opens with the results that it stored. Any other is worked out from its trials.
static Section *bisect_read(const Study *ends, GError **error)
{
    json_t *stored = bisection_stored_results(ends);
    return stored ? bisect_section(ends, stored) : work_out_section(ends, error);
}

// The profiles of the steps that were confirmed say more than that of the ends, and take its place.
static gboolean adopt_profiles(Study *ends, json_t *results, GError **error)
{
    g_autoptr(json_t) profiles = json_array();
    EACH_ELEMENT (step, results, "steps") {
        g_autofree char *folder = g_build_filename(ends->source, text_at(step, "folder"), NULL);
        g_autoptr(Study) confirmation = *text_at(step, "folder") ? folder_read(folder, NULL) : NULL;
        json_array_extend(profiles, confirmation ? confirmation->profiles : NULL);
    }
    if (json_array_size(profiles) == 0)
        return TRUE;
    json_decref(ends->profiles);
    ends->profiles = g_steal_pointer(&profiles);
    functions_to_json(results, ends);
    return folder_write_record(ends->source, RECORD_PROFILE, ends->profiles, error);
}

// Whatever was found is reported, though something went wrong on the way.
static gboolean conclude(const PairRunner *runner, WorkflowResult *result, GError **error)
{
    const char *folder = runner->ends->source;
    Section *section = work_out_section(runner->ends, error);
    if (!section)
        return FALSE;
    g_ptr_array_add(result->sections, section);
    if (!session_options(runner->session)->quiet)
        text_tell("bisect: %u trials are in %s", count_at(section->results, "trials"), folder);
    return (!runner->ends->profiles || adopt_profiles(runner->ends, section->results, error)) &&
           folder_write_record(folder, RECORD_VERDICTS, section->results, error);
}

static gboolean bisect_spec(const Request *request, const Spec *spec, MachineSession *session,
                            WorkflowResult *result, GError **error)
{
    g_auto(PairRunner) runner = pair_runner_new(request, spec, session);
    gboolean ok = choose_arm(&runner, error) &&
                  (request->run.resume ? take_up : begin)(&runner, result, error) &&
                  search(&runner, error);
    if (!ok && error && (*error)->code == ERROR_INPUT)
        return FALSE;
    if (!ok)
        session_offer_resume(runner.ends, error);
    return runner.ends && !interrupt_signal() && conclude(&runner, result, ok ? error : NULL) && ok;
}

static gboolean bisect_run(const Request *request, MachineSession *session, WorkflowResult *result,
                           GError **error)
{
    CommandSet set = request->commands;
    char **last = request->operands + 2;
    gboolean is_file = experiment_is_named(*last);
    if (is_file &&
        (set.prepares || set.concludes || set.setup || set.cleanup || set.shell || set.cpus))
        return error_input(
            error, "hooks, --shell and --cpus go with a command; put them in %s as keys", *last);
    if (!is_file && (request->bisect.arm || request->overrides.sets))
        return error_input(
            error, "--arm and --set are for an experiment file, and '%s' is a command", *last);
    if (!is_file && !g_utf8_validate(*last, -1, NULL))
        return error_input(error, "the command is not UTF-8; put it in a script, and bisect that");
    set.revisions = STRV("good", "bad");
    g_autoptr(Spec) spec =
        is_file ? experiment_load(request, *last, error)
                : spec_from_commands("bisect", last, &set, &request->overrides, error);
    return spec && bisect_spec(request, spec, session, result, error);
}

const Workflow bisect_workflow = {"bisect", bisect_run, bisect_spec, bisect_read};
