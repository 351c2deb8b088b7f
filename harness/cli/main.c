#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/cli.h"
#include "process/interrupt.h"
#include "process/user.h"

// If stderr were closed, trials.csv could get its number, and progress would be written into it.
static void fill_standard_streams(void)
{
    int fd;
    while ((fd = open("/dev/null", O_RDWR)) >= 0 && fd <= STDERR_FILENO)
        continue;
    close(fd);
}

static volatile sig_atomic_t pipe_closed;

static void on_closed_pipe(G_GNUC_UNUSED int number)
{
    pipe_closed = TRUE;
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    // A limit on file size should be a failed write, like a full disk, and not a death.
    signal(SIGXFSZ, SIG_IGN);
    // A reader that leaves early must not cost the run its cleanup hook or its files. Unlike
    // SIG_IGN, a handler is not passed on to other programs.
    signal(SIGPIPE, on_closed_pipe);
    fill_standard_streams();
    user_assume_invoker();

    g_autoptr(GError) error = NULL;
    int status = commands_dispatch(argv + 1, &error);
    gboolean unwritten = fflush(stdout) != 0 || ferror(stdout);
    if (unwritten && !pipe_closed && !error)
        error_run(&error, "cannot write the results: %s", g_strerror(errno));
    if (error) {
        text_warn("%s", error->message);
        // A wrong result outranks whatever went wrong after it.
        status = status == 1 ? 1 : error->domain == ABA_ERROR ? error->code : ERROR_RUN;
    }
    interrupt_resend();
    if (unwritten && status == 0) {
        signal(SIGPIPE, SIG_DFL);
        raise(SIGPIPE);
    }
    return status;
}
