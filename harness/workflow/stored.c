// Goes back to a stored run: to read it as a request says, or to resume the request that began it.
#include "workflow/experiment.h"

#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "base/strv.h"
#include "base/text.h"
#include "folder/folder.h"
#include "spec/bounds.h"

static gboolean check_search(const Request *request, const Study *study, GError **error)
{
    const Flag *reading = request_find(request, FLAG_STORED);
    if (request_is_gate(request))
        return error_input(error, "%s is a search, which makes no claims; read it with aba analyze",
                           study->source);
    if (reading || request->overrides.margin.given)
        return error_input(error,
                           "%s is a search, whose trials followed from its own rules; --%s cannot "
                           "change them afterwards",
                           study->source, reading ? reading->name : "margin");
    return TRUE;
}

// Scripts expect one kind of object or of row, and claims are about experiments.
static gboolean wants_one_kind(const Request *request)
{
    Format format = request_format(request);
    if (!request->output.format.given && request->output.path)
        format_from_path(request->output.path, &format);
    return format == FORMAT_JSON || format == FORMAT_CSV || request_is_gate(request);
}

static int experiments_first(const void *a, const void *b)
{
    return ((*(Study *const *)a)->info.workflow != NULL) -
           ((*(Study *const *)b)->info.workflow != NULL);
}

static gboolean sift(const Request *request, GPtrArray *studies, GError **error)
{
    g_ptr_array_sort(studies, experiments_first);
    const Study *first = studies->len ? studies->pdata[0] : NULL;
    for (guint i = studies->len; wants_one_kind(request) && i-- > 0;) {
        const Study *study = studies->pdata[i];
        if (g_strcmp0(study->info.workflow, first->info.workflow) == 0)
            continue;
        text_warn("%s is left out: claims, JSON and CSV hold one kind of run at a time",
                  study->source);
        g_ptr_array_remove_index(studies, i);
    }
    return !first || !first->info.workflow || check_search(request, first, error);
}

// Whether --expect makes a claim that turns round with a metric's direction.
static gboolean needs_direction(const char *expect)
{
    g_autoptr(Design) scratch = design_new("");
    const Claim *claim = expect ? design_add_claim(scratch, expect, NULL) : NULL;
    return claim && claim_has_direction(claim);
}

GPtrArray *stored_read(const Request *request, char **paths, GError **error)
{
    ReadOptions reading = request->reading;
    reading.by_identity = request_is_gate(request);
    reading.needs_direction = needs_direction(request->gate.expect);
    reading.typed = &request->started;
    g_autoptr(GPtrArray) studies = read_studies(paths, &reading, error);
    for (guint i = 0; studies && i < studies->len; i++) {
        Design *design = ((Study *)studies->pdata[i])->design;
        RunInfo *info = &((Study *)studies->pdata[i])->info;
        if (request->output.title && *request->output.title) {
            g_free(info->title);
            info->title = g_strdup(request->output.title);
        }
        if (info->workflow)
            continue;
        design->margin = optional_or(request->overrides.margin, design->margin);
        if (!experiment_expect(request, design, error))
            return NULL;
        if (request->gate.expect)
            ((Claim *)design->claims->pdata[design->claims->len - 1])->came_later = TRUE;
    }
    return studies && sift(request, studies, error) ? g_steal_pointer(&studies) : NULL;
}

Study *resume_read_info(const char *folder, GError **error)
{
    if (!folder_is_run(folder)) {
        error_input(error, "%s is not a run folder: it has no %s", folder,
                    folder_file_names[FOLDER_INFO]);
        return NULL;
    }
    g_autoptr(Study) study = folder_read_info(folder, error);
    if (!study || study->info.started.command)
        return g_steal_pointer(&study);
    g_autofree char *path = folder_file(folder, FOLDER_INFO);
    error_input(error, "%s does not say how it was started, so it cannot be resumed", path);
    return NULL;
}

static Request *read_request(const Study *study, GError **error)
{
    const Invocation *started = &study->info.started;
    g_auto(GStrv) argv = STRV_JOIN(STRV(started->command), started->arguments);
    return request_parse(argv, error);
}

static const char *keep_absolute(Request *request, const char *path)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    return g_string_chunk_insert(request->texts, absolute);
}

Request *resume_as_started(const Request *now, const Study *study, GError **error)
{
    g_autoptr(Request) then = read_request(study, error);
    if (!then)
        return NULL;
    const char *folder = now->operands[0], *directory = study->info.started.directory ?: ".";
    then->session.no_wait = then->run.retry_suspects = then->run.accept_changes = FALSE;
    then->tune.export &= !now->output.format.given;
    request_amend(then, now);
    then->run.resume = TRUE;
    then->run.seed.value = (double)study->info.seed;
    then->run.folder = g_str_equal(now->started.directory, directory)
                           ? g_string_chunk_insert(then->texts, folder)
                           : keep_absolute(then, folder);
    if (now->session.sysfs)
        then->session.sysfs = keep_absolute(then, now->session.sysfs);
    if (chdir(directory) != 0) {
        error_input(error, "cannot enter %s, where this run was started: %s", directory,
                    g_strerror(errno));
        return NULL;
    }
    g_setenv("PWD", directory, TRUE);
    return g_steal_pointer(&then);
}

Spec *resume_read_spec(const Request *then, const Study *study, GError **error)
{
    g_autofree char *path = folder_file(then->run.folder, FOLDER_EXPERIMENT);
    // The copy is UTF-8, which can take half as much again as the original did.
    g_autofree char *text = file_read_text(path, 2 * (gsize)MOST_FILE_BYTES, error);
    g_autofree char *label = g_strconcat(study->design->name, ".yaml", NULL);
    const char *dir = study->info.experiment.dir ?: ".";
    g_autoptr(Spec) spec = text ? spec_parse(text, label, dir, &then->overrides, error) : NULL;
    if (!spec || !spec->tuning || !extension_is_asked(&then->extension))
        return g_steal_pointer(&spec);
    error_input(
        error,
        "a search cannot be extended; run aba tune again, with --force and the larger limit");
    return NULL;
}

gboolean resume_check_sets(const Request *now, const char *folder, GError **error)
{
    static const char *const none[] = {NULL};
    g_autoptr(Study) study = resume_read_info(folder, error);
    g_autoptr(Request) then = study ? read_request(study, error) : NULL;
    return then && (g_strv_equal((const char *const *)then->overrides.sets ?: none,
                                 (const char *const *)now->overrides.sets ?: none) ||
                    error_input(error,
                                "the experiment has changed since %s began, so its trials would "
                                "not be comparable; undo the change, or start a new run",
                                folder));
}
