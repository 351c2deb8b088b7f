#include "engine/session.h"

#include <math.h>

#include "base/text.h"
#include "folder/folder.h"
#include "live/ork.h"

enum { USUAL_GRACE_S = 5 };

struct MachineSession {
    SessionOptions options;
    Lock lock;
    gboolean locked;
    NpuLock *npu; // NULL on a machine with no NPU
};

MachineSession *session_open(const SessionOptions *options)
{
    MachineSession *session = g_new(MachineSession, 1);
    *session = (MachineSession){.options = *options, .npu = ork_lock_new(options->sysfs)};
    session->options.sysfs = g_strdup(options->sysfs);
    return session;
}

void session_free(MachineSession *session)
{
    if (!session)
        return;
    g_clear_pointer(&session->npu, ork_lock_free);
    if (session->locked)
        lock_release(&session->lock);
    g_free((char *)session->options.sysfs);
    g_free(session);
}

const SessionOptions *session_options(const MachineSession *session)
{
    return &session->options;
}

Supervisor *session_supervise(MachineSession *session, const char *label, GError **error)
{
    LockMode mode = session->options.no_wait ? LOCK_TRY : LOCK_WAIT;
    session->locked = session->locked || lock_take(&session->lock, mode, error);
    if (!session->locked || (session->npu && !ork_lock_take(session->npu, error)))
        return NULL;
    // SIGKILL during a job can wedge the NPU until the next boot, and any command may be using it.
    return supervisor_start(&session->lock, label, session->npu ? INFINITY : USUAL_GRACE_S, error);
}

void session_offer_resume(const Study *study, GError **error)
{
    if (!study || !error || (*error)->domain == FOLDER_WRITE_ERROR)
        return;
    g_autoptr(GError) cause = g_steal_pointer(error);
    g_autofree char *resume = folder_resume_command(study->source);
    (void)error_run(error, "%s\nThe trials so far are kept. To go on from them: %s", cause->message,
                    resume);
}
