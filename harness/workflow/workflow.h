// A workflow carries out a request with any number of runs, and gives sections to report. To add
// one, write it in a folder of its own and give it a row in workflow.c. It prints only progress and
// warnings, and it never calls workflow.c.
#pragma once

#include "report/section.h"
#include "workflow/request.h"

// What a workflow found. There may be something to report after an error too.
typedef struct {
    GPtrArray *studies;  // Study *, which the sections borrow
    GPtrArray *sections; // Section *
    int status;          // the exit status, where that is worse than the sections' own
    // Standard output, when it is not the report. The report then goes to stderr, as progress does.
    char *text;
    Request *as_started; // of a resumed run: the request that says how to report; or NULL
} WorkflowResult;

typedef struct {
    const char *name; // its command, and RunInfo.workflow in the folders that it writes
    gboolean (*run)(const Request *request, MachineSession *session, WorkflowResult *result,
                    GError **error);
    // These two are for the folders that name it; any other folder is run_workflow's.
    // Goes on with the folder `request->run.folder`. The request is the one that began it, with the
    // flags of `aba resume` on top, and the current folder is where that was. `spec` comes from the
    // folder's copy of the experiment.
    gboolean (*resume)(const Request *request, const Spec *spec, MachineSession *session,
                       WorkflowResult *result, GError **error);
    // The section of a stored study, from its folder alone.
    Section *(*read)(const Study *study, GError **error);
} Workflow;

extern const Workflow run_workflow, compare_workflow, time_workflow, batch_workflow, tune_workflow,
    bisect_workflow;

// Carries out a command on this machine, and adds to a `result` from workflow_result_new.
gboolean workflow_run(const Request *request, WorkflowResult *result, GError **error) MUST_CHECK;

// Sets `result` to the stored runs and other tools' files among the operands. Clear it in any case.
gboolean workflow_read(const Request *request, WorkflowResult *result, GError **error) MUST_CHECK;

WorkflowResult workflow_result_new(void);
void workflow_result_clear(WorkflowResult *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WorkflowResult, workflow_result_clear)
