#include "workflow/experiment.h"

static const Workflow *const workflows[] = {
    &run_workflow,   &compare_workflow, &time_workflow,
    &batch_workflow, &tune_workflow,    &bisect_workflow,
};

static const Workflow *find(const char *name)
{
    for (guint i = 0; i < G_N_ELEMENTS(workflows); i++)
        if (g_str_equal(workflows[i]->name, name))
            return workflows[i];
    return NULL;
}

static const Workflow *find_writer(const Study *study, GError **error)
{
    const Workflow *workflow = study->info.workflow ? find(study->info.workflow) : &run_workflow;
    if (workflow && workflow->read)
        return workflow;
    error_input(error, "%s was written by aba %s, which this release lacks; install a newer one",
                study->source, study->info.workflow);
    return NULL;
}

WorkflowResult workflow_result_new(void)
{
    return (WorkflowResult){.studies = g_ptr_array_new_with_free_func((GDestroyNotify)study_free),
                            .sections = sections_new()};
}

void workflow_result_clear(WorkflowResult *result)
{
    g_clear_pointer(&result->sections, g_ptr_array_unref);
    g_clear_pointer(&result->studies, g_ptr_array_unref);
    g_clear_pointer(&result->text, g_free);
    g_clear_pointer(&result->as_started, request_free);
}

static gboolean resume(const Request *request, WorkflowResult *result, GError **error)
{
    g_autoptr(Study) study = resume_read_info(request->operands[0], error);
    const Workflow *workflow = study ? find_writer(study, error) : NULL;
    const Request *then = result->as_started =
        workflow ? resume_as_started(request, study, error) : NULL;
    g_autoptr(Spec) spec = then ? resume_read_spec(then, study, error) : NULL;
    g_autoptr(MachineSession) session = spec ? session_open(&then->session) : NULL;
    return spec && workflow->resume(then, spec, session, result, error);
}

gboolean workflow_run(const Request *request, WorkflowResult *result, GError **error)
{
    if (request_is(request, "resume"))
        return resume(request, result, error);
    g_autoptr(MachineSession) session = session_open(&request->session);
    return find(request->started.command)->run(request, session, result, error);
}

gboolean workflow_read(const Request *request, WorkflowResult *result, GError **error)
{
    *result = (WorkflowResult){.studies = stored_read(request, request->operands, error),
                               .sections = sections_new()};
    for (guint i = 0; result->studies && i < result->studies->len; i++) {
        const Workflow *workflow = find_writer(result->studies->pdata[i], error);
        Section *section = workflow ? workflow->read(result->studies->pdata[i], error) : NULL;
        if (!section)
            return FALSE;
        g_ptr_array_add(result->sections, section);
    }
    return result->studies != NULL;
}
