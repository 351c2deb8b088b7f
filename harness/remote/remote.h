// --host: any workflow on another machine. The board's aba carries it out, and this one mirrors its
// folder and reports.
#pragma once

#include "workflow/workflow.h"

// Whether the request has a flag of --host's, or resumes a mirrored folder.
gboolean remote_is_asked(const Request *request);

// As workflow_run, on the host.
gboolean remote_run(const Request *request, WorkflowResult *result, GError **error) MUST_CHECK;

// The board's end: `aba remote-agent`, which takes no words. It speaks the messages of wire.h on
// stdin and stdout until they close. The job that it starts outlives it.
gboolean agent_serve(char **words, GError **usage) MUST_CHECK;
