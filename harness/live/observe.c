#include "live/observe.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "live/program.h"
#include "live/record.h"
#include "live/revision.h"

enum { MOST_ENDS = 20 };
static const double CALL_COST_S = 100e-6; // of tracing one system call, at worst

struct Observation {
    Attendant attendant;
    Live *live;
    const Spec *spec;
    Study *study;
    gint64 began_ns;
    gboolean has_old_trials; // from a release that kept no record
    // Of the trial in hand:
    gint64 trial_began_ns;
    gboolean slowed;     // tracing took a fair part of its timeout
    gboolean judged;     // its status comes from the trace, and not from how it ran
    gboolean was_traced; // it got as far as its process
    Openings *openings;
    char *replaced; // a program or library that the run had before it was resumed, and now lacks
};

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

static void keep_record(Observation *self, const Variant *variant, const char *unseen,
                        gint64 began_ns)
{
    const Sighting *seen = &variant->seen;
    json_t *files = record_files(seen->files, seen->tree, began_ns), *ends = json_array();
    g_autoptr(json_t) record = json_pack("{so so so*}", "files", files, "ends", ends, "unseen",
                                         unseen ? json_from_text(unseen) : NULL);
    for (guint i = 0; i < MIN(seen->ends->len, MOST_ENDS); i++) {
        const TracedEnd *end = &g_array_index(seen->ends, TracedEnd, i);
        g_autofree char *how = program_status(&(Finished){.wait_status = end->wait_status});
        g_autofree char *text = g_strconcat(end->name, ": ", how, NULL);
        json_array_append_new(ends, json_from_text(text));
    }
    // The input is recorded, but stays out of the sighting: every revision reads the same one.
    g_autoptr(GHashTable) input = trace_files_new();
    g_autofree char *name =
        variant->recipe->input ? g_canonicalize_filename(variant->recipe->input, NULL) : NULL;
    g_autofree char *path = name ? realpath(name, NULL) : NULL;
    if (path)
        trace_add_file(input, path, name, USE_READ);
    json_object_update_new(files, record_files(input, NULL, began_ns));

    g_auto(GStrv) words = program_inner_command(variant->recipe->argv);
    g_autofree char *program = program_find(words[0], variant->envp, NULL, NULL);
    RunInfo *info = &self->study->info;
    if (!seen->tree)
        json_object_set_new(info->programs = info->programs ?: json_object(), words[0],
                            json_from_text(record_sha256(program)));

    json_t *before = record_of(self->study, variant);
    self->replaced = self->replaced ?: find_replaced(before, record);
    if (!self->replaced && (seen->traced || !before))
        record_keep(self->study, variant, record);
}

// The address of a server that the trial reached and did not start itself, or NULL.
static const char *outside_server(const Trace *trace)
{
    const char *server = trace ? trace->server : NULL;
    return server && !g_hash_table_contains(trace->addresses, server) ? server : NULL;
}

// Adds the files of the servers that its own hooks left. Returns what was not seen, or NULL.
static char *add_servers(Sighting *seen, const Trace *trace, const GPtrArray *keepers)
{
    const char *unseen = NULL, *server = outside_server(trace);
    for (guint i = 1; i < keepers->len; i++) {
        const Keeper *keeper = keepers->pdata[i];
        trace_stop(keeper->trace);
        if (!keeper->trace || keeper_has_ended(keeper))
            continue;
        add_traced_files(seen->files, keeper->trace);
        unseen = unseen ?: keeper->trace->let_go;
        if (server && g_hash_table_contains(keeper->trace->addresses, server))
            server = NULL;
    }
    g_free(seen->server);
    seen->server = g_strdup(server);
    return server && !unseen ? g_strdup_printf("what the server at %s did", server)
                             : g_strdup(unseen);
}

// Notes what a variant's trial used. Returns why its revision was not measured, or NULL.
static char *take_sighting(Observation *self, Variant *variant, const Trace *trace,
                           const GPtrArray *keepers)
{
    Sighting *seen = &variant->seen;
    g_clear_pointer(&seen->files, g_hash_table_unref);
    g_clear_pointer(&seen->ends, g_array_unref);
    seen->files = trace_files_new();
    seen->began_ns = self->trial_began_ns;
    seen->ends = trace ? g_array_copy(trace->ends) : g_array_new(FALSE, FALSE, sizeof(TracedEnd));
    g_clear_pointer(&seen->lives, g_array_unref);
    seen->lives = trace ? g_array_ref(trace->lives) : NULL;
    seen->traced = trace || self->live->attempt == ATTEMPT_UNTRACED;
    const char *unseen = trace          ? trace->let_go
                         : seen->traced ? "what the trials used, as they fail when traced"
                                        : "what the trials used, as there was no warm-up";
    if (trace)
        add_traced_files(seen->files, trace);
    if (unseen)
        record_add_named(seen->files, variant);
    g_autofree char *of_servers = add_servers(seen, trace, keepers);
    unseen = unseen ?: of_servers;
    seen->whole = !unseen;
    gboolean opened_known = self->openings && openings_finish(g_steal_pointer(&self->openings),
                                                              unseen ? seen->files : NULL);
    // A server may have written its files at any time since its setup.
    keep_record(self, variant, unseen, keepers->len > 1 ? self->began_ns : self->trial_began_ns);
    if (!seen->tree)
        return NULL;
    return revision_find_misuse(self->live->variants, variant, opened_known)
               ?: left_out_check(variant)
               ?: shared_products_check(self->live->variants, variant)
               ?: revision_compare(self->live, self->study, variant);
}

static void add_second_trace(Observation *self, Variant *variant, const Finished *finished)
{
    const Trace *trace = finished->trace;
    if (trace)
        add_traced_files(variant->seen.files, trace);
    gboolean whole = trace && !finished->wait_status && !trace->let_go && !outside_server(trace);
    revision_compare_again(self->live->variants, self->study, variant, whole);
}

static gboolean on_launching(Attendant *attendant, const LiveTrial *trial, Launch *launch,
                             G_GNUC_UNUSED GError **error)
{
    Observation *self = (Observation *)attendant;
    Sighting *seen = &trial->variant->seen;
    gboolean untraced = self->live->attempt == ATTEMPT_UNTRACED;
    launch->awaits_leftovers = !self->spec->allows_leftovers;
    launch->traced = trial->traced;
    if ((trial->trial.kind != KIND_WARMUP && !trial->traced) || untraced)
        keeper_stop_traces(self->live->control.supervisor);
    if (!seen->tree && trial->variant->recipe->git)
        seen->tree = revision_tree(trial->variant->directory);
    launch->lookups_in = seen->tree;
    if (seen->tree && (trial->traced || untraced) && !self->openings &&
        self->live->attempt != ATTEMPT_SECOND_TRACE && self->live->attempt != ATTEMPT_CLOSING) {
        revision_note_work(seen->tree, self->trial_began_ns);
        self->openings = openings_watch(seen->tree, NULL);
    }
    return TRUE;
}

static char *on_finished(Attendant *attendant, const LiveTrial *trial, const Finished *finished,
                         G_GNUC_UNUSED Measurement *measured)
{
    Observation *self = (Observation *)attendant;
    Variant *variant = trial->variant;
    g_autoptr(GPtrArray) keepers = live_keepers(self->live, trial);
    g_autofree char *misuse = NULL, *status = NULL;
    self->was_traced = finished->trace && self->live->attempt == ATTEMPT_FIRST;
    if (!variant->seen.files || self->was_traced || self->live->attempt == ATTEMPT_UNTRACED) {
        misuse = take_sighting(self, variant, finished->trace, keepers)
                     ?: failure_of_accounts(self->spec, variant->recipe, finished->trace);
        status = failure_inside(self->spec, variant->seen.ends);
        variant->seen.was_quiet = !finished->err->len;
    }
    status = status ?: failure_told(self->spec, finished->err);
    variant->seen.spoke_later |= variant->seen.was_quiet && finished->err->len;
    if (self->live->attempt == ATTEMPT_CLOSING)
        closing_judge(self->spec, self->study, variant, finished);
    if (self->live->attempt == ATTEMPT_SECOND_TRACE)
        add_second_trace(self, variant, finished);
    g_autofree char *fault =
        shared_products_after(&variant->seen) ?: failure_outside(self->live, finished, keepers);
    self->slowed =
        finished->trace && (double)finished->trace->calls * CALL_COST_S > self->spec->timeout_s / 4;
    self->judged = (status || misuse || (fault && !*finished->leftover)) && !finished->wait_status;
    if (!status && (fault || misuse))
        status = g_strdup_printf(STATUS_PREFIX_VOID "'%s' %s", variant->name, fault ?: misuse);
    return status ? text_printable(status, -1, FALSE) : NULL;
}

Observation *observation_new(Live *live, Study *study)
{
    Observation *self = g_new(Observation, 1);
    *self = (Observation){
        {.launching = on_launching, .finished = on_finished, .next = live->attendants},
        live,
        live->control.spec,
        study,
        .has_old_trials = study->trials->len && !study->info.observed};
    self->trial_began_ns = self->began_ns = record_moment_ns();
    live->attendants = &self->attendant;
    return self;
}

void observation_free(Observation *self)
{
    if (self->openings)
        openings_finish(self->openings, NULL);
    g_free(self->replaced);
    g_free(self);
}

// Whether tracing it can change no result. That holds for a warm-up, and for a run that judges
// only exact values, unless aba itself counts or computes one of them.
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

gboolean observation_begin_trial(Observation *self, const Trial *trial, Variant *variant)
{
    gboolean traced = (!variant->seen.traced && is_untimed(self, trial)) ||
                      self->live->attempt == ATTEMPT_SECOND_TRACE ||
                      self->live->attempt == ATTEMPT_CLOSING ||
                      self->live->attempt == ATTEMPT_CONFIRMING;
    self->judged = self->was_traced = FALSE;
    shared_products_before(&variant->seen);
    if (traced || !variant->seen.files)
        self->trial_began_ns = record_moment_ns();
    return traced;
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

gboolean observation_check_resume(const Observation *self, GError **error)
{
    return !self->replaced ||
           error_input(error,
                       "the trials now use %s, so they would not be comparable; put things back "
                       "as they were, or start a new run",
                       self->replaced);
}

// A search has too many candidates to run each again. It is enough to see each level once.
static gboolean has_unseen_level(const Design *design, const Variant *variant)
{
    const Variant *first = variant - variant->arm;
    for (guint f = 0; f < design->factors->len; f++) {
        gboolean seen = FALSE;
        for (guint other = 0; other < design->arms->len; other++)
            seen |= first[other].seen.traced && design_arm(design, other)->levels[f] ==
                                                    design_arm(design, variant->arm)->levels[f];
        if (!seen)
            return TRUE;
    }
    return FALSE;
}

gboolean observation_is_owed(const Observation *self, const Variant *variant)
{
    const Sighting *seen = &variant->seen;
    if (!seen->files || seen->traced || self->has_old_trials ||
        failure_is_recorded(self->study, variant))
        return FALSE;
    return seen->tree || (self->spec->tuning ? has_unseen_level(self->study->design, variant)
                                             : self->study->design->claims->len > 0);
}

void observation_finish(Observation *self, gboolean run_is_done)
{
    Study *study = self->study;
    g_autofree char *summary = self->spec->tuning ? NULL : record_summary(study);
    if (summary)
        json_object_set_new(study->info.observed, "summary", json_from_text(summary));
    // If the run stopped early, its resume looks for changed files, and refuses them.
    g_autoptr(json_t) files = run_is_done ? record_lasting_files(study) : NULL;
    const char *path = record_find_changed(files);
    if (!path)
        return;
    g_autofree char *shown = text_printable(path, -1, FALSE);
    g_autofree char *note = g_strdup_printf(
        "%s changed during the run, so the trials did not all use the same one.", shown);
    study_keep_note(study, note);
}
