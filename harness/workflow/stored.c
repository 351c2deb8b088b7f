#include "workflow/stored.h"

#include "base/text.h"
#include "workflow/experiment.h"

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

GPtrArray *stored_read(const Request *request, char **paths, GError **error)
{
    ReadOptions reading = request->reading;
    reading.by_identity = request_is_gate(request);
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
    }
    return studies && sift(request, studies, error) ? g_steal_pointer(&studies) : NULL;
}
