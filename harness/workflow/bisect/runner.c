// Runs pairs of commits, and leaves out a commit that cannot be measured.
#include "workflow/bisect/bisect.h"

#include <errno.h>
#include <string.h>
#include <sys/statvfs.h>

#include "base/rng.h"
#include "base/text.h"
#include "folder/folder.h"
#include "model/names.h"
#include "process/interrupt.h"
#include "report/format/quantity.h"
#include "report/origin.h"
#include "workflow/experiment.h"

static const char *const purposes[] = {"ends", "probe", "confirmation"};

PairRunner pair_runner_new(const Request *request, const Spec *spec, MachineSession *session)
{
    double budget_s = optional_or(request->extension.time_s, spec->design->time_budget_s);
    g_autoptr(json_t) commits = json_object();
    return (PairRunner){request,
                        spec,
                        session,
                        .deadline_us = budget_s < 1e9
                                           ? g_get_monotonic_time() + (gint64)(budget_s * 1e6)
                                           : G_MAXINT64,
                        .worktrees = worktrees_new(commits),
                        .built = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
}

void pair_runner_clear(PairRunner *runner)
{
    bisection_free(runner->bisection);
    worktrees_free(runner->worktrees);
    g_hash_table_unref(runner->built);
}

static BisectRun *last_run(const PairRunner *runner)
{
    return bisection_run(runner->bisection, runner->bisection->runs->len - 1);
}

static BisectLine *last_line(const PairRunner *runner)
{
    return bisection_line(runner->bisection, last_run(runner)->line);
}

// The commit of the last run's arm.
static BisectCommit *commit_of(const PairRunner *runner, guint arm)
{
    Pair pair = last_run(runner)->pair;
    return line_commit(last_line(runner), arm ? pair.new : pair.old);
}

// Makes the named metrics the primary ones.
static gboolean choose_metrics(Design *design, const char *const *names, GError **error)
{
    for (const char *const *name = names; *name; name++) {
        if (design_find(design->metrics, *name) != NONE)
            continue;
        g_autofree char *hint = names_suggest(*name, design->metrics);
        return error_input(error, "--metric: there is no metric '%s'; %s", *name, hint);
    }
    for (guint m = 0; m < design->metrics->len; m++) {
        Metric *metric = design_metric(design, m);
        if (g_strv_contains(names, metric->name))
            metric->role = ROLE_PRIMARY;
        else if (metric->role == ROLE_PRIMARY)
            metric->role = ROLE_INFO;
    }
    return TRUE;
}

static Spec *spec_of_last(const PairRunner *runner, GError **error)
{
    const Bisection *bisection = runner->bisection;
    const char *old = commit_of(runner, 0)->hash, *new = commit_of(runner, 1)->hash;
    int digits = strncmp(old, new, SHORT_COMMIT) == 0 ? (int)strlen(old) : SHORT_COMMIT;
    g_autofree char *old_name = g_strndup(old, digits), *new_name = g_strndup(new, digits);
    RevisionPair pair = {
        runner->arm, {old, new}, {old_name, new_name}, runner->request->commands.build};
    gboolean first = bisection->runs->len == 1;
    Overrides overrides = runner->request->overrides;
    if (runner->request->extension.max_trials.given)
        overrides.max_trials = runner->request->extension.max_trials;
    if (runner->request->extension.precision.given)
        overrides.precision = runner->request->extension.precision;
    char *only_case[] = {bisection->case_name, NULL};
    char **metrics = first ? runner->request->reading.metrics : (char *[]){bisection->metric, NULL};
    const Design *ends = first ? NULL : runner->ends->design;
    int case_index = ends ? design_find(ends->cases, bisection->case_name) : NONE;
    if (ends && ends->cases->len > 1 && case_index != design_geomean(ends))
        overrides.cases = only_case;
    overrides.wanted_metrics = metrics;
    g_autoptr(Spec) spec = spec_at_revisions(runner->spec, pair, &overrides, error);
    if (!spec || (metrics && !choose_metrics(spec->design, (const char *const *)metrics, error)))
        return NULL;
    // Where the ends failed the check on taking turns, the commits between them would too.
    if (ends && !design_takes_turns(ends, case_index))
        spec->design->turns = TURNS_NONE;
    guint refuted = 0;
    for (guint i = 0; i < bisection->lines->len; i++)
        refuted += evidence_count_refuted(bisection_line(bisection, i)->evidence);
    pair_set_rules(spec->design, last_run(runner)->pair, refuted);
    spec->path = g_strdup(runner->spec->path);
    return g_steal_pointer(&spec);
}

static void drop_worktree(PairRunner *runner, const char *hash)
{
    worktrees_drop(runner->worktrees, hash);
    g_hash_table_remove(runner->built, hash);
}

// The worktree to remove. Those of other lines go first.
static char *spare_hash(const PairRunner *runner)
{
    BisectLine *line = last_line(runner);
    g_autoptr(GList) hashes =
        g_list_sort(g_hash_table_get_keys(runner->built), (GCompareFunc)strcmp);
    for (GList *hash = hashes; hash; hash = hash->next) {
        guint c = 0;
        while (c < line->commits->len && !g_str_equal(line_commit(line, c)->hash, hash->data))
            c++;
        Pair pair = last_run(runner)->pair;
        if (c == line->commits->len ||
            (line->evidence->states[c] != COMMIT_BUILT && c != pair.old && c != pair.new))
            return g_strdup(hash->data);
    }
    return g_strdup(line_commit(line, bisect_spare(line->evidence, last_run(runner)->pair))->hash);
}

static void make_room(PairRunner *runner)
{
    guint needed = 0;
    for (guint arm = 0; arm < 2; arm++)
        needed += !g_hash_table_contains(runner->built, commit_of(runner, arm)->hash);
    while (g_hash_table_size(runner->built) + needed > MOST_WORKTREES) {
        bisect_line_refresh(last_line(runner), runner->built);
        g_autofree char *hash = spare_hash(runner);
        drop_worktree(runner, hash);
    }
}

// On the disk that holds the worktrees.
static double free_bytes(void)
{
    struct statvfs disk;
    if (statvfs(g_get_tmp_dir(), &disk) != 0 || !disk.f_blocks)
        return NAN;
    return disk.f_files && !disk.f_favail ? 0 : (double)disk.f_bavail * (double)disk.f_frsize;
}

// `fresh` is set to the arm whose worktree was the last that this run made, or NONE.
static gboolean measure(PairRunner *runner, RunRequest run, Study **study, int *fresh,
                        GError **error)
{
    const Bisection *bisection = runner->bisection;
    make_room(runner);
    g_autoptr(Policy) policy =
        pair_policy_new(run.spec->design, last_line(runner)->evidence, last_run(runner)->pair,
                        bisection_target(bisection), run.seed);
    run.deadline_us = runner->deadline_us;
    run.policy = policy;
    run.worktrees = runner->worktrees;
    double room = free_bytes();
    guint had = g_hash_table_size(runner->built);
    gboolean done = session_run(runner->session, &run, study, error);
    *fresh = NONE;
    for (guint arm = 0; arm < 2; arm++) {
        const char *hash = commit_of(runner, arm)->hash;
        if (worktrees_has(runner->worktrees, hash) &&
            g_hash_table_add(runner->built, g_strdup(hash)))
            *fresh = (int)arm;
    }
    if (done && *fresh != NONE)
        runner->build_bytes = fmax(
            runner->build_bytes, (room - free_bytes()) / (g_hash_table_size(runner->built) - had));
    return done;
}

static void take_result(PairRunner *runner, const Study *study)
{
    bisection_take_result(runner->bisection, runner->bisection->runs->len - 1, study);
    const LineEvidence *evidence = last_line(runner)->evidence;
    const PairResult *result = evidence_result(evidence, evidence->results->len - 1);
    g_autofree char *change = quantity_change(expm1(result->shift.value), 1);
    if (!session_options(runner->session)->quiet && *change)
        text_tell("%s: %.*s to %.*s: %s in %u trials", purposes[result->pair.purpose], SHORT_COMMIT,
                  commit_of(runner, 0)->hash, SHORT_COMMIT, commit_of(runner, 1)->hash, change,
                  origin_trials(study));
}

gboolean pair_runner_ends(PairRunner *runner, OptionalNumber more_trials, WorkflowResult *result,
                          GError **error)
{
    g_autoptr(Spec) spec = spec_of_last(runner, error);
    if (!spec)
        return FALSE;
    RunRequest run = experiment_request(runner->request, spec);
    g_autoptr(json_t) state = run.workflow_state = bisection_to_json(runner->bisection);
    if (!spec->path && !run.resume)
        json_object_set_new(state, "command", json_from_text(runner->request->operands[2]));
    run.workflow = "bisect";
    run.extension.max_trials = more_trials;
    run.commands = NULL;
    int fresh;
    gboolean done = measure(runner, run, &runner->ends, &fresh, error);
    if (runner->ends) {
        g_ptr_array_add(result->studies, runner->ends);
        take_result(runner, runner->ends);
    }
    return done;
}

// The arm whose commit spoiled the run, or NONE. A load that fails is no commit's fault.
static int find_fault(const Study *study, const char *case_name, char **fault)
{
    int case_index = design_find(study->design->cases, case_name);
    for (guint i = 0; i < study->trials->len; i++) {
        const Trial *trial = study_trial(study, i);
        const char *status = study_status(study, i);
        if (trial->status && !trial->set_aside && (int)trial->case_index == case_index &&
            status_classify(status) != STATUS_LOAD) {
            *fault = g_strconcat("a trial failed: ", status, NULL);
            return (int)trial->arm;
        }
    }
    for (int arm = 0; arm < 2; arm++)
        if (design_arm(study->design, arm)->refusal) {
            *fault = g_strdup(design_arm(study->design, arm)->refusal);
            return arm;
        }
    return NONE;
}

// "the build of 3f2a... failed: exit 1" is about a commit that the report names anyway.
static char *build_fault(const GError *cause, const char *hash)
{
    g_autoptr(GString) text =
        g_string_new_len(cause->message, (gssize)strcspn(cause->message, "\n"));
    g_autofree char *subject = g_strconcat("the build of ", hash, NULL);
    g_string_replace(text, subject, "its build", 1);
    return g_strdup(text->str);
}

static gboolean is_measured(const PairRunner *runner, guint arm)
{
    Pair pair = last_run(runner)->pair;
    return last_line(runner)->evidence->states[arm ? pair.new : pair.old] != COMMIT_UNTRIED;
}

// Why the trials are of no use though none failed, or NULL.
static const char *find_obstacle(const Study *study)
{
    for (guint i = 0; i < study->trials->len && !study->refusal; i++)
        if (status_classify(study_status(study, i)) == STATUS_LOAD)
            return study_status(study, i);
    return study->refusal;
}

// A build need not say why it failed, so too little room for one counts as a full disk too.
static gboolean is_disk_full(const PairRunner *runner, const GError *cause)
{
    return strstr(cause->message, g_strerror(ENOSPC)) ||
           strstr(cause->message, g_strerror(EDQUOT)) ||
           free_bytes() < fmax(runner->build_bytes, 1 << 20);
}

// The arm whose commit is at fault for a run that gave no result, or NONE.
static int blame(const PairRunner *runner, const Study *study, const GError *cause, int fresh,
                 char **fault)
{
    // With no trials at all, a commit that is new to the search probably failed to build, unless
    // the
    // error is about the run's folder.
    g_autofree char *folder =
        g_build_filename(runner->ends->source, last_run(runner)->folder, NULL);
    if (!study && fresh != NONE && !is_measured(runner, fresh) && cause->domain == ABA_ERROR &&
        !strstr(cause->message, folder)) {
        *fault = build_fault(cause, commit_of(runner, fresh)->hash);
        return fresh;
    }
    int arm = study ? find_fault(study, runner->bisection->case_name, fault) : NONE;
    // If their outputs disagree, the wrong one is the commit that has not agreed with another
    // before.
    if (arm != NONE && strstr(*fault, " == that of ") && is_measured(runner, arm) &&
        !is_measured(runner, !arm))
        return !arm;
    if (arm != NONE || cause || find_obstacle(study) || !pair_runner_has_time(runner))
        return arm;
    Pair pair = last_run(runner)->pair;
    pair.purpose = PAIR_PROBE;
    if (isfinite(pair_read(study, pair, bisection_target(runner->bisection)).shift.value))
        return NONE;
    *fault = g_strdup_printf("it gave no %s above zero", runner->bisection->metric);
    return is_measured(runner, 1) ? 0 : 1;
}

static gboolean set_aside(PairRunner *runner, guint arm, const char *fault, const GError *cause,
                          GError **error)
{
    BisectCommit *commit = commit_of(runner, arm);
    const BisectLine *main_line = bisection_line(runner->bisection, 0);
    gboolean is_end = commit == line_commit(main_line, 0) ||
                      commit == line_commit(main_line, main_line->commits->len - 1);
    g_array_set_size(runner->bisection->runs, runner->bisection->runs->len - 1);
    if (is_end)
        return error_run(error, "%.*s, which ran well before, did not this time: %s", SHORT_COMMIT,
                         commit->hash, cause ? cause->message : fault);
    if (!session_options(runner->session)->quiet)
        text_warn("leaving out %.*s: %s", SHORT_COMMIT, commit->hash,
                  cause ? cause->message : fault);
    commit->fault = g_strdup(fault);
    drop_worktree(runner, commit->hash);
    return TRUE;
}

gboolean pair_runner_last(PairRunner *runner, GError **error)
{
    g_autoptr(Spec) spec = spec_of_last(runner, error);
    if (!spec)
        return FALSE;
    // The progress line is about this run and not the whole search, so it gets the run's name.
    g_free(spec->design->name);
    spec->design->name = g_strdup(purposes[last_run(runner)->pair.purpose]);
    const char *name = last_run(runner)->folder;
    g_autofree char *folder = g_build_filename(runner->ends->source, name, NULL);
    Rng seeds = rng_keyed(runner->ends->info.seed, g_ascii_strtoull(name, NULL, 10), 0);
    RunRequest run = {spec, folder, .resume = folder_is_run(folder), .seed = rng_next(&seeds) >> 11,
                      .retry_suspects = runner->request->run.retry_suspects};
    RunRequest asked = experiment_request(runner->request, spec);
    run.profile = asked.profile && last_run(runner)->pair.purpose == PAIR_CONFIRM;
    run.profile_s = asked.profile_s;
    run.accept_changes = asked.accept_changes;
    g_autoptr(Study) study = NULL;
    g_autoptr(GError) cause = NULL;
    g_autofree char *fault = NULL;
    int fresh;
    measure(runner, run, &study, &fresh, &cause);
    g_assert(study || cause);
    if (cause && !interrupt_signal() && is_disk_full(runner, cause)) {
        g_array_set_size(runner->bisection->runs, runner->bisection->runs->len - 1);
        return error_run(
            error, "a disk is full, so no commit is blamed for this; make room in %s and %s: %s",
            g_get_tmp_dir(), runner->ends->source, cause->message);
    }
    int arm = interrupt_signal() ? NONE : blame(runner, study, cause, fresh, &fault);
    if (arm != NONE)
        return set_aside(runner, arm, fault, cause, error);
    if (cause) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return FALSE;
    }
    if (find_obstacle(study)) {
        g_array_set_size(runner->bisection->runs, runner->bisection->runs->len - 1);
        return error_run(error, "the trials in %s are void: %s", folder, find_obstacle(study));
    }
    take_result(runner, study);
    return TRUE;
}
