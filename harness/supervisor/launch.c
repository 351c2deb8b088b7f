#include "supervisor/job.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "supervisor/basics.h"

typedef struct {
    const SupervisorRequest *request;
    const char *groups, *program, *folder;
    char **argv, **envp;
    const int *fds;
    pid_t parent;
} ChildCommand;

static char *take_word(char **text)
{
    char *word = *text;
    *text += strlen(word) + 1;
    return word;
}

static char **take_words(char **text, uint32_t count)
{
    char **words = resize(NULL, count + 1, sizeof *words);
    for (uint32_t i = 0; i < count; i++)
        words[i] = take_word(text);
    words[count] = NULL;
    return words;
}

// A child starts on its parent's CPU, and stays there until the scheduler has a reason to move it.
static void settle(const SupervisorRequest *request)
{
    static cpu_set_t present;
    cpu_set_t wanted = request->cpus;
    if (request->home_cpu >= 0) {
        CPU_ZERO(&wanted);
        CPU_SET(request->home_cpu, &wanted);
    }
    if (!CPU_EQUAL(&wanted, &present) && sched_setaffinity(0, sizeof wanted, &wanted) == 0)
        present = wanted;
}

// System calls, since libc's wrappers would act on the threads of the parent, whose memory this is.
static bool change_user(const ChildCommand *command)
{
    const SupervisorRequest *request = command->request;
    return syscall(SYS_setgroups, request->group_count, command->groups) == 0 &&
           syscall(SYS_setresgid, request->gid, request->gid, request->gid) == 0 &&
           syscall(SYS_setresuid, request->uid, request->uid, request->uid) == 0;
}

static void await_tracer(int socket)
{
    pid_t pid = getpid();
    if (send(socket, &pid, sizeof pid, MSG_NOSIGNAL) == sizeof pid)
        recv(socket, &pid, sizeof pid, 0);
}

// Runs in the child of vfork, and returns only when a step has failed.
static Step become(const ChildCommand *command, struct timespec *started)
{
    const SupervisorRequest *request = command->request;
    const int *fds = command->fds;
    if (setpgid(0, 0) < 0 || (fds[RUN_IN] >= 0 && dup2(fds[RUN_IN], STDIN_FILENO) < 0) ||
        (fds[RUN_OUT_WRITE] >= 0 && dup2(fds[RUN_OUT_WRITE], STDOUT_FILENO) < 0) ||
        dup2(fds[RUN_ERR_WRITE], STDERR_FILENO) < 0)
        return STEP_FORK;
    if (fds[RUN_TRACER] >= 0)
        await_tracer(fds[RUN_TRACER]);
    if (fds[RUN_TALK] >= 0 &&
        (dup2(fds[RUN_TALK], TALK_DESCRIPTOR) < 0 || fcntl(TALK_DESCRIPTOR, F_SETFD, 0) < 0))
        return STEP_FORK;
    if (request->change_user && !change_user(command))
        return STEP_USER;
    if (*command->folder && chdir(command->folder) < 0)
        return STEP_FOLDER;
    // After the change of user, which would clear it.
    if (prctl(PR_SET_PDEATHSIG, SIGTERM) < 0 || getppid() != command->parent)
        return STEP_FORK;
    if (sched_setaffinity(0, sizeof request->cpus, &request->cpus) < 0)
        return STEP_CPUS;
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    clock_gettime(CLOCK_MONOTONIC, started);
    execve(command->program, command->argv, command->envp);
    return STEP_EXEC;
}

// The child writes to `child` through the memory that it shares with its parent until exec.
__attribute__((noinline)) static void spawn(const ChildCommand *command, Child *child)
{
    // NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
    pid_t pid = vfork();
    if (pid == 0) {
        volatile Child *shared = child;
        shared->failed_step = become(command, &child->started);
        shared->error = errno;
        _exit(127);
    }
    // NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
    if (pid < 0)
        *child = (Child){.error = errno, .failed_step = STEP_FORK};
    else
        child->pid = pid;
}

Child launch_child(const SupervisorRequest *request, char *text, const int *fds)
{
    ChildCommand command = {request, .groups = text, .fds = fds};
    text += request->group_count * sizeof(gid_t);
    command.program = take_word(&text);
    command.folder = take_word(&text);
    command.argv = take_words(&text, request->argument_count);
    command.envp = take_words(&text, request->variable_count);
    command.parent = getpid();

    settle(request);
    Child child = {0};
    clock_gettime(CLOCK_MONOTONIC, &child.started);
    spawn(&command, &child);
    free(command.argv);
    free(command.envp);
    return child;
}
