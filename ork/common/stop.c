#include "common/common.h"

#include <signal.h>
#include <sys/wait.h>

static const int stop_signals[] = {SIGTERM, SIGINT, SIGHUP};
static sigset_t held;

enum { PATIENCE_S = 2 };

void stop_hold(void)
{
    sigemptyset(&held);
    for (size_t index = 0; index < G_N_ELEMENTS(stop_signals); index++) {
        struct sigaction inherited;
        sigaction(stop_signals[index], NULL, &inherited);
        if (inherited.sa_handler != SIG_IGN)
            sigaddset(&held, stop_signals[index]);
    }
    sigprocmask(SIG_BLOCK, &held, NULL);
    /* The runtime logs in the middle of a call, and whoever reads that may be gone. */
    signal(SIGPIPE, SIG_IGN);
    /* If this were inherited as ignored, there would be no child to wait for. */
    signal(SIGCHLD, SIG_DFL);
}

bool stop_check(GError **error)
{
    sigset_t waiting;
    sigpending(&waiting);
    for (size_t index = 0; index < G_N_ELEMENTS(stop_signals); index++)
        if (sigismember(&waiting, stop_signals[index]))
            return error_fail(error, "stopped by a signal");
    return true;
}

void stop_release(void)
{
    /* A runtime's own handler would touch the context that has been freed by now. */
    for (size_t index = 0; index < G_N_ELEMENTS(stop_signals); index++)
        if (sigismember(&held, stop_signals[index]))
            signal(stop_signals[index], SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &held, NULL);
}

void stop_release_in_child(G_GNUC_UNUSED void *unused)
{
    signal(SIGPIPE, SIG_DFL);
    stop_release();
}

int stop_wait_for(pid_t child)
{
    sigset_t awaited = held;
    sigaddset(&awaited, SIGCHLD);
    sigprocmask(SIG_BLOCK, &awaited, NULL);
    int status = 0, stop = 0;
    bool passed_on = false;
    while (waitpid(child, &status, WNOHANG) == 0) {
        int got = sigtimedwait(&awaited, NULL, &(struct timespec){PATIENCE_S, 0});
        if (got > 0 && got != SIGCHLD)
            stop = got;
        else if (got < 0 && stop && !passed_on)
            passed_on = kill(child, stop) == 0;
    }
    if (stop)
        raise(stop);
    return status;
}
