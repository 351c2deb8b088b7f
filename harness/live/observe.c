#include "live/observe.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "base/text.h"
#include "live/program.h"
#include "live/record.h"
#include "live/revision.h"

enum { NOT_FOUND = 127, KILLED_BY = 128, MOST_ENDS = 20, LONGEST_QUOTE = 200 };
static const double CALL_COST_S = 100e-6; // of tracing one system call, at worst
#define NO_WARMUP "what the trials used, as there was no warm-up"
#define ACCEPT_LEFTOVERS "if that is meant, give --allow-leftovers"

// What is known of one variant.
typedef struct {
    GHashTable *files;  // TracedFile; NULL before its first trial
    GArray *ends;       // TracedEnd
    char *tree;         // its worktree, or NULL
    gboolean traced;    // it has had its traced trial
    gboolean whole;     // and all of that was seen
    gboolean idle;      // it used nothing of its worktree
    gboolean identical; // to its baseline
} Sighting;

struct Observation {
    Attendant attendant;
    Live *live;
    const Spec *spec;
    Study *study;
    Sighting *sightings; // by variant
    gint64 began_ns;
    gboolean has_old_trials; // from a release that kept no record
    // Of the trial in hand:
    gint64 trial_began_ns;
    gboolean tracing;
    gboolean slowed;     // tracing took a fair part of its timeout
    gboolean judged;     // its status comes from the trace, and not from how it ran
    gboolean was_traced; // it got as far as its process
    Attempt attempt;
    Openings *openings;
    char *replaced; // a program or library that the run had before it was resumed, and now lacks
};

static guint index_of(const Observation *self, const Variant *variant)
{
    return variant - self->live->variants->items;
}

static guint baseline_of(const Observation *self, guint index)
{
    const Variants *variants = self->live->variants;
    return index - index % variants->arms + variants->baselines[index % variants->arms];
}

static json_t *record_at(const Observation *self, guint index)
{
    guint arms = self->live->variants->arms;
    return record_of(self->study, index / arms, index % arms);
}

static char *describe_end(int wait_status)
{
    return program_status(&(Finished){.wait_status = wait_status});
}

// The shell reaps a job that dies before the hook returns, and then only the trace knows of it.
static char *find_death(Keeper *keeper)
{
    const Trace *trace = keeper->trace;
    trace_stop(keeper->trace);
    int status = keeper_death(keeper);
    for (guint i = 0; trace && i < trace->ends->len; i++) {
        const TracedEnd *end = &g_array_index(trace->ends, TracedEnd, i);
        if (end->background && !end->expected && end->wait_status != SIGTERM)
            status = end->wait_status;
    }
    const char *taken = trace ? trace->address_taken : NULL;
    if (taken && !g_hash_table_contains(trace->addresses, taken))
        return g_strdup_printf("found %s in use, so give each level an address of its own", taken);
    g_autofree char *end = status ? describe_end(status) : NULL;
    return end ? g_strdup_printf("has died (%s); " ACCEPT_LEFTOVERS, end) : NULL;
}

// A server may take over another's address without an error, by removing its socket first.
static char *find_shared_address(const Observation *self, const Keeper *own, GPtrArray *keepers)
{
    g_autoptr(GList) addresses = own->trace ? g_hash_table_get_keys(own->trace->addresses) : NULL;
    const GPtrArray *all = self->live->control.supervisor->keepers;
    for (guint i = 0; addresses && i < all->len; i++) {
        Keeper *other = all->pdata[i];
        if (!other->trace || other->trace->running || g_ptr_array_find(keepers, other, NULL))
            continue;
        for (const GList *each = addresses; each; each = each->next)
            if (g_hash_table_contains(other->trace->addresses, each->data))
                return g_strdup_printf("listens on %s as another level's does, so give each an "
                                       "address of its own",
                                       (char *)each->data);
    }
    return NULL;
}

static char *find_server_fault(const Observation *self, GPtrArray *keepers)
{
    for (guint i = 0; i < keepers->len; i++) {
        Keeper *keeper = keepers->pdata[i];
        g_autofree char *fault =
            keeper ? find_death(keeper) ?: find_shared_address(self, keeper, keepers) : NULL;
        if (!fault)
            continue;
        const char *err = g_strchomp(keeper->err->str), *newline = strrchr(err, '\n');
        return g_strdup_printf("needs a server that its setup started, which %s%s%.*s", fault,
                               *err ? ". Its stderr ends: " : "", LONGEST_QUOTE,
                               newline ? newline + 1 : err);
    }
    return NULL;
}

static gboolean is_crash(int wait_status)
{
    int number = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;
    return number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE ||
           number == SIGABRT || number == SIGSYS || number == SIGTRAP;
}

// As a shell would give it, and --ignore-failure takes it.
static int code_of(const TracedEnd *end)
{
    int status = end->wait_status;
    return WIFSIGNALED(status) ? KILLED_BY + WTERMSIG(status) : WEXITSTATUS(status);
}

static gboolean is_excused(const Observation *self, const TracedEnd *end)
{
    return self->spec->ignored_exits[code_of(end)] ||
           (end->expected && !is_crash(end->wait_status));
}

// Many programs exit with 1 as an answer, as grep does. These three ways to end are no answer.
static char *find_inner_failure(const Observation *self, const GArray *ends, const GString *err)
{
    // dash starts no process for a simple command that it cannot find, and only says so.
    gboolean lacks_command =
        g_regex_match_simple("^[^\\s:]+: (line )?\\d+: .+: (command )?not found$", err->str,
                             G_REGEX_RAW | G_REGEX_MULTILINE, 0) &&
        !self->spec->ignored_exits[NOT_FOUND];
    for (guint i = 0; i < ends->len && !lacks_command; i++) {
        const TracedEnd *end = &g_array_index(ends, TracedEnd, i);
        if (is_excused(self, end))
            continue;
        lacks_command = code_of(end) == NOT_FOUND;
        if (!lacks_command &&
            (is_crash(end->wait_status) || (end->complained && WIFEXITED(end->wait_status))))
            return g_strdup_printf(
                "'%s' %s inside it; if that is meant, give --ignore-failure=%d", end->name,
                end->complained && WIFEXITED(end->wait_status) ? "failed" : "crashed",
                code_of(end));
    }
    return lacks_command ? g_strdup("a command inside it was not found; if that is meant, give "
                                    "--ignore-failure=127")
                         : NULL;
}

// One command at two revisions should end alike. A part that fails in one alone skips its work.
static char *find_new_failure(const Observation *self, const Sighting *arm,
                              const Sighting *baseline)
{
    for (guint i = 0; i < arm->ends->len; i++) {
        const TracedEnd *end = &g_array_index(arm->ends, TracedEnd, i);
        gboolean known = is_excused(self, end) || !WIFEXITED(end->wait_status);
        for (guint j = 0; j < baseline->ends->len; j++) {
            const TracedEnd *other = &g_array_index(baseline->ends, TracedEnd, j);
            known |= other->wait_status == end->wait_status && g_str_equal(other->name, end->name);
        }
        if (!known)
            return g_strdup_printf("has '%s' exit with %d, which its baseline does not; if that "
                                   "is meant, give --ignore-failure=%d",
                                   end->name, code_of(end), code_of(end));
    }
    return NULL;
}

static gboolean same_command(const Variant *one, const Variant *other)
{
    return g_strv_equal((const char **)one->recipe->argv, (const char **)other->recipe->argv) &&
           g_strv_equal((const char **)one->envp, (const char **)other->envp);
}

static gboolean has_hooks(const Recipe *recipe)
{
    return recipe->hooks->len || recipe->prepare || recipe->conclude;
}

// `opened_known` says that no file of its tree was opened unseen. Work may still have reached the
// revision unseen, through what a hook started or an image that the build named for this arm.
static char *find_misuse(Observation *self, guint index, gboolean opened_known)
{
    const Variants *variants = self->live->variants;
    const Variant *variant = &variants->items[index];
    Sighting *own = &self->sightings[index];
    guint first = index - index % variants->arms, rivals = 0;
    g_autofree char *unused = NULL;
    for (guint i = first; i < first + variants->arms; i++) {
        if (i == index || (baseline_of(self, i) != index && baseline_of(self, index) != i))
            continue;
        const Variant *rival = &variants->items[i];
        g_autofree char *other = revision_tree(rival->directory);
        gboolean whole = own->whole || (opened_known && !has_hooks(variant->recipe) &&
                                        (!variant->recipe->build || same_command(variant, rival)));
        char *reason = revision_find_misuse(own->files, whole, own->tree,
                                            g_strcmp0(other, own->tree) ? other : NULL, &unused);
        if (reason)
            return reason;
        rivals++;
    }
    if (!rivals)
        g_free(revision_find_misuse(own->files, own->whole, own->tree, NULL, &unused));
    // One case among several may be a control, which is meant to use nothing of the revision.
    own->idle = unused != NULL;
    for (guint i = index - first; i < variants->count; i += variants->arms)
        if (!self->sightings[i].idle)
            return NULL;
    return g_steal_pointer(&unused);
}

// `go test` builds as it runs. What it reads of its cache and its own library depends on what is
// cached already, and it reads all the program's sources every time, so those can speak for it.
// That is not so with C in the program, whose headers it does not read. Returns a pattern for the
// files to pass over, or NULL.
static GRegex *find_go_tool_files(json_t *record)
{
    const char *path;
    json_t *entry;
    g_autofree char *root = NULL;
    json_object_foreach (json_object_get(record, "files"), path, entry) {
        const char *tools = strstr(path, "/pkg/tool/");
        if (!g_str_equal(json_get_text(entry, "use", ""), "program"))
            continue;
        if (program_is_called(path, "(^|-)(ld(\\.\\w+)?|lld|collect2|mold)$"))
            return NULL;
        if (!root && tools && g_str_has_suffix(path, "/link"))
            root = g_regex_escape_string(path, (int)(tools - path));
    }
    g_autofree char *pattern =
        g_strdup_printf("^%s/|^/usr/share/go-|/go-build\\d*/|/go/(pkg/mod|telemetry)/", root ?: "");
    return root ? g_regex_new(pattern, G_REGEX_RAW, 0, NULL) : NULL;
}

static gboolean has_outside_files_of(json_t *record, json_t *other)
{
    const char *path;
    json_t *entry, *files = json_object_get(record, "files");
    g_autoptr(GRegex) of_go = find_go_tool_files(other);
    json_object_foreach (json_object_get(other, "files"), path, entry)
        if (*path == '/' && !json_equal(entry, json_object_get(files, path)) &&
            !(of_go && g_regex_match(of_go, path, 0, NULL)))
            return FALSE;
    return TRUE;
}

// Two names for one commit are compared on purpose, to see the noise, and so do not count.
static gboolean are_identical(const Observation *self, guint arm, guint baseline)
{
    const Variant *a = &self->live->variants->items[arm],
                  *b = &self->live->variants->items[baseline];
    const Sighting *seen = &self->sightings[arm], *base = &self->sightings[baseline];
    json_t *commits = self->study->info.experiment.revisions;
    return !json_equal(json_object_get(commits, a->recipe->git),
                       json_object_get(commits, b->recipe->git)) &&
           !has_hooks(a->recipe) && !has_hooks(b->recipe) && !self->spec->relink &&
           a->recipe->load.kind == LOAD_NONE && b->recipe->load.kind == LOAD_NONE &&
           a->pins_key == b->pins_key && CPU_EQUAL(&a->cpus, &b->cpus) &&
           has_outside_files_of(record_at(self, arm), record_at(self, baseline)) &&
           has_outside_files_of(record_at(self, baseline), record_at(self, arm)) &&
           revision_looks_alike(seen->files, seen->tree, base->tree) &&
           revision_looks_alike(base->files, base->tree, seen->tree);
}

static void note_if_identical(Observation *self, guint arm)
{
    const Variants *variants = self->live->variants;
    for (guint i = arm; i < variants->count; i += variants->arms)
        if (!self->sightings[i].identical)
            return;
    g_autoptr(json_t) patch =
        json_pack("{s{ss}}", "identical", design_arm(self->study->design, arm)->name,
                  design_arm(self->study->design, variants->baselines[arm])->name);
    json_object_update_recursive(self->study->info.observed, patch);
}

// Compares each pair of revisions that this variant completes. Returns why one is void, or NULL.
static char *compare_revisions(Observation *self, guint index)
{
    const Variants *variants = self->live->variants;
    guint first = index - index % variants->arms;
    for (guint arm = first; arm < first + variants->arms; arm++) {
        guint baseline = baseline_of(self, arm);
        Sighting *seen = &self->sightings[arm], *base = &self->sightings[baseline];
        if (arm == baseline || (arm != index && baseline != index) || !seen->tree || !base->tree ||
            !base->whole || !seen->traced ||
            !same_command(&variants->items[arm], &variants->items[baseline]))
            continue;
        g_autofree char *failure = find_new_failure(self, seen, base);
        const char *name = design_arm(self->study->design, arm - first)->name;
        g_autofree char *reason = failure ? g_strdup_printf("'%s' %s", name, failure) : NULL;
        if (reason && arm == index)
            return g_steal_pointer(&failure);
        if (reason)
            study_add_event(self->study,
                            (Event){EVENT_REFUSE, .arm = (int)(arm - first), .reason = reason});
        seen->identical = !reason && seen->whole && are_identical(self, arm, baseline);
        note_if_identical(self, arm - first);
    }
    return NULL;
}

// Python reads a module's cached bytecode in place of its source, once some trial has written it.
static void add_traced_files(GHashTable *files, const Trace *trace)
{
    g_autoptr(GRegex) cached =
        g_regex_new("__pycache__/([^./]+)\\.[^/]+\\.pyc$", G_REGEX_RAW, 0, NULL);
    GHashTableIter each;
    g_hash_table_iter_init(&each, trace->files);
    const char *path;
    for (const TracedFile *file; g_hash_table_iter_next(&each, (void **)&path, (void **)&file);) {
        g_autofree char *source = g_regex_replace(cached, path, -1, 0, "\\1.py", 0, NULL);
        gboolean is_cache = !g_str_equal(source, path) && g_file_test(source, G_FILE_TEST_EXISTS);
        trace_add_file(files, is_cache ? source : path, is_cache ? source : file->name, file->uses);
    }
}

// A library found earlier on a search path replaces another without any file having changed.
static char *find_replaced(json_t *before, json_t *now)
{
    const char *path;
    json_t *entry, *files = json_object_get(now, "files");
    if (json_object_get(now, "unseen") || json_object_get(before, "unseen"))
        return NULL;
    json_object_foreach (json_object_get(before, "files"), path, entry) {
        if (*path != '/' || json_object_get(entry, "varies") || json_object_get(files, path))
            continue;
        const char *other;
        json_t *rival;
        json_object_foreach (files, other, rival)
            if (*other == '/' && g_str_has_suffix(other, strrchr(path, '/')) &&
                !json_object_get(json_object_get(before, "files"), other) &&
                !json_equal(json_object_get(entry, "digest"), json_object_get(rival, "digest")))
                return g_strdup_printf("%s in place of %s", other, path);
    }
    return NULL;
}

static void keep_record(Observation *self, guint index, const char *unseen, gint64 began_ns)
{
    const Variant *variant = &self->live->variants->items[index];
    const Sighting *seen = &self->sightings[index];
    g_autoptr(json_t) record =
        json_pack("{so s[] so*}", "files", record_files(seen->files, seen->tree, began_ns), "ends",
                  "unseen", unseen ? json_from_text(unseen) : NULL);
    for (guint i = 0; i < MIN(seen->ends->len, MOST_ENDS); i++) {
        const TracedEnd *end = &g_array_index(seen->ends, TracedEnd, i);
        g_autofree char *how = describe_end(end->wait_status);
        g_autofree char *text = g_strconcat(end->name, ": ", how, NULL);
        json_array_append_new(json_object_get(record, "ends"), json_from_text(text));
    }
    // Each trial reads it alike, whichever revision it is at, so it is no part of `files`.
    g_autoptr(GHashTable) input = trace_files_new();
    g_autofree char *name =
        variant->recipe->input ? g_canonicalize_filename(variant->recipe->input, NULL) : NULL;
    g_autofree char *path = name ? realpath(name, NULL) : NULL;
    if (path)
        trace_add_file(input, path, name, USE_READ);
    json_object_update_new(json_object_get(record, "files"), record_files(input, NULL, began_ns));

    g_auto(GStrv) words = program_inner_command(variant->recipe->argv);
    g_autofree char *program = program_find(words[0], variant->envp, NULL, NULL);
    RunInfo *info = &self->study->info;
    if (!seen->tree)
        json_object_set_new(info->programs = info->programs ?: json_object(), words[0],
                            json_from_text(record_sha256(program)));

    json_t *before = record_at(self, index);
    self->replaced = self->replaced ?: find_replaced(before, record);
    guint arms = self->live->variants->arms;
    if (!self->replaced && (seen->traced || !before))
        record_keep(self->study, index / arms, index % arms, record);
}

// Notes what a variant's trial used. Returns why its revision was not measured, or NULL.
static char *take_sighting(Observation *self, guint index, const Trace *trace, GPtrArray *keepers)
{
    const Variant *variant = &self->live->variants->items[index];
    Sighting *seen = &self->sightings[index];
    g_hash_table_remove_all(seen->files);
    g_array_set_size(seen->ends, 0);
    g_autofree char *unseen = g_strdup(trace ? trace->let_go
                                       : self->attempt == ATTEMPT_UNTRACED
                                           ? "what the trials used, as they fail when traced"
                                           : NO_WARMUP);
    if (trace) {
        add_traced_files(seen->files, trace);
        g_array_append_vals(seen->ends, trace->ends->data, trace->ends->len);
    }
    if (unseen)
        record_add_named(seen->files, variant->recipe->argv, variant->envp, variant->directory);
    gboolean served = FALSE;
    for (guint i = 1; i < keepers->len; i++) {
        const Keeper *keeper = keepers->pdata[i];
        trace_stop(keeper->trace);
        if (!keeper->trace || keeper_has_ended(keeper))
            continue;
        add_traced_files(seen->files, keeper->trace);
        unseen = unseen ?: g_strdup(keeper->trace->let_go);
        served |= g_hash_table_contains(keeper->trace->addresses,
                                        trace && trace->server ? trace->server : "");
    }
    if (!unseen && trace && trace->server && !served &&
        !g_hash_table_contains(trace->addresses, trace->server))
        unseen = g_strdup_printf("what the server at %s did", trace->server);
    seen->traced = trace || self->attempt == ATTEMPT_UNTRACED;
    seen->whole = !unseen;
    gboolean opened_known = self->openings && openings_finish(g_steal_pointer(&self->openings),
                                                              unseen ? seen->files : NULL);
    // A server may have written its files at any time since its setup.
    keep_record(self, index, unseen, keepers->len > 1 ? self->began_ns : self->trial_began_ns);
    return seen->tree ? find_misuse(self, index, opened_known) ?: compare_revisions(self, index)
                      : NULL;
}

static gboolean on_launching(Attendant *attendant, const LiveTrial *trial, Launch *launch,
                             G_GNUC_UNUSED GError **error)
{
    Observation *self = (Observation *)attendant;
    Sighting *seen = &self->sightings[index_of(self, trial->variant)];
    launch->awaits_leftovers = !self->spec->allows_leftovers;
    launch->traced = self->tracing;
    if ((trial->trial.kind != KIND_WARMUP && !self->tracing) || self->attempt == ATTEMPT_UNTRACED)
        keeper_stop_traces(self->live->control.supervisor);
    if (!seen->tree && trial->variant->recipe->git)
        seen->tree = revision_tree(trial->variant->directory);
    launch->lookups_in = seen->tree;
    if (seen->tree && (self->tracing || self->attempt == ATTEMPT_UNTRACED) && !self->openings) {
        revision_note_work(seen->tree, self->trial_began_ns);
        self->openings = openings_watch(seen->tree);
    }
    return TRUE;
}

static char *printable(char *stolen_text)
{
    g_autofree char *text = stolen_text;
    return text ? text_printable(text, -1, FALSE) : NULL;
}

static char *on_finished(Attendant *attendant, const LiveTrial *trial, const Finished *finished,
                         G_GNUC_UNUSED Measurement *measured)
{
    Observation *self = (Observation *)attendant;
    guint index = index_of(self, trial->variant);
    Sighting *seen = &self->sightings[index];
    g_autoptr(GPtrArray) keepers = live_keepers(self->live, trial);
    g_autofree char *misuse = NULL, *failure = NULL, *fault = NULL;
    self->was_traced = finished->trace && self->attempt == ATTEMPT_FIRST;
    if (!seen->files || self->was_traced || self->attempt == ATTEMPT_UNTRACED) {
        seen->files = seen->files ?: trace_files_new();
        seen->ends = seen->ends ?: g_array_new(FALSE, FALSE, sizeof(TracedEnd));
        misuse = take_sighting(self, index, finished->trace, keepers);
        failure = find_inner_failure(self, seen->ends, finished->err);
    }
    self->slowed =
        finished->trace && (double)finished->trace->calls * CALL_COST_S > self->spec->timeout_s / 4;
    if (*finished->leftover)
        fault = g_strdup_printf("left '%s' running when its command ended, and that work would go "
                                "untimed; wait for it, or " ACCEPT_LEFTOVERS,
                                finished->leftover);
    else if (!self->spec->allows_leftovers)
        fault = find_server_fault(self, keepers);
    self->judged = (failure || misuse || (fault && !*finished->leftover)) && !finished->wait_status;
    const char *name = design_arm(self->study->design, trial->trial.arm)->name;
    return printable(failure ? g_steal_pointer(&failure)
                     : fault || misuse
                         ? g_strdup_printf(STATUS_PREFIX_VOID "'%s' %s", name, fault ?: misuse)
                         : NULL);
}

Observation *observation_new(Live *live, Study *study)
{
    Observation *self = g_new(Observation, 1);
    *self = (Observation){
        {.launching = on_launching, .finished = on_finished, .next = live->attendants},
        live,
        live->control.spec,
        study,
        g_new0(Sighting, live->variants->count),
        .has_old_trials = study->trials->len && !study->info.observed};
    self->trial_began_ns = self->began_ns = record_moment_ns();
    live->attendants = &self->attendant;
    return self;
}

void observation_free(Observation *self)
{
    for (guint i = 0; i < self->live->variants->count; i++) {
        g_clear_pointer(&self->sightings[i].files, g_hash_table_unref);
        g_clear_pointer(&self->sightings[i].ends, g_array_unref);
        g_free(self->sightings[i].tree);
    }
    if (self->openings)
        openings_finish(self->openings, NULL);
    g_free(self->sightings);
    g_free(self->replaced);
    g_free(self);
}

// Where only exact values are judged, tracing cannot change a trial's, unless aba counts them.
static gboolean is_untimed(const Observation *self, const Trial *trial)
{
    const Design *design = self->spec->design;
    if (trial->kind == KIND_WARMUP || trial->took_turns || !design_is_exact(design))
        return trial->kind == KIND_WARMUP;
    for (guint m = 0; m < design->metrics->len; m++)
        if (design_metric(design, m)->exact &&
            (self->spec->sources[m] == SOURCE_BUILTIN || self->spec->sources[m] == SOURCE_FORMULA))
            return FALSE;
    return TRUE;
}

void observation_begin_trial(Observation *self, const Trial *trial)
{
    const Sighting *seen =
        &self->sightings[trial->case_index * self->live->variants->arms + trial->arm];
    self->tracing =
        (!seen->traced && is_untimed(self, trial)) || self->attempt == ATTEMPT_CONFIRMING;
    self->judged = self->was_traced = FALSE;
    if (self->tracing || !seen->files)
        self->trial_began_ns = record_moment_ns();
}

gboolean observation_is_tracing(const Observation *self)
{
    return self->tracing;
}

// A wrong result is wrong however slowly it came, but a limit on a time may be broken by tracing.
static gboolean may_come_from_tracing(const Observation *self, const char *status)
{
    return status_classify(status) == STATUS_ASSERT ? !strstr(status, "==")
           : g_str_equal(status, "timeout")         ? self->slowed
                                                    : !self->judged;
}

gboolean observation_wants_untraced(const Observation *self, const char *status)
{
    return self->was_traced &&
           (status ? may_come_from_tracing(self, status) : self->live->times_warmups);
}

void observation_set_attempt(Observation *self, Attempt attempt)
{
    self->attempt = attempt;
}

gboolean observation_check_resume(const Observation *self, GError **error)
{
    return !self->replaced ||
           error_input(error,
                       "the trials now use %s, so they would not be comparable; put things back "
                       "as they were, or start a new run",
                       self->replaced);
}

// A search has too many candidates to run each again. It is enough to see each level once.
static gboolean has_unseen_level(const Observation *self, guint index)
{
    const Design *design = self->study->design;
    guint arm = index % design->arms->len, first = index - arm;
    for (guint f = 0; f < design->factors->len; f++) {
        gboolean seen = FALSE;
        for (guint other = 0; other < design->arms->len; other++)
            seen |= self->sightings[first + other].traced &&
                    design_arm(design, other)->levels[f] == design_arm(design, arm)->levels[f];
        if (!seen)
            return TRUE;
    }
    return FALSE;
}

gboolean observation_is_owed(Observation *self, guint case_index, guint arm)
{
    guint index = case_index * self->live->variants->arms + arm;
    const Sighting *seen = &self->sightings[index];
    if (!seen->files || seen->traced || self->has_old_trials)
        return FALSE;
    for (guint i = 0; i < self->study->trials->len; i++)
        if (study_trial(self->study, i)->status && study_trial(self->study, i)->arm == arm)
            return FALSE;
    return seen->tree || (self->spec->tuning ? has_unseen_level(self, index)
                                             : self->study->design->claims->len > 0);
}

void observation_finish(Observation *self, gboolean run_is_done)
{
    Study *study = self->study;
    g_autofree char *summary = self->spec->tuning ? NULL : record_summary(study);
    if (summary)
        json_object_set_new(study->info.observed, "summary", json_from_text(summary));
    // A run that stopped early leaves that to its resume, which refuses.
    g_autoptr(json_t) files = run_is_done ? record_lasting_files(study) : NULL;
    const char *path = record_find_changed(files);
    if (!path)
        return;
    g_autofree char *note = printable(g_strdup_printf(
        "%s changed during the run, so the trials did not all use the same one.", path));
    study_keep_note(study, note);
}
