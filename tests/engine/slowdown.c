// A program that can be slow in many ways. Its folder has a file `us` that says how slow.
//     slowdown KIND [SOCKET]        works in that way
//     slowdown loop KIND [SOCKET]   does an eighth of that work in each call of a timed loop
//     slowdown serve SOCKET         answers the kind `server`
//     slowdown suite COMMAND        runs a command, and reports it as a Go benchmark would
// With LIBRARY_US defined, it is instead the library that the kind `library` loads.
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../harness/calls/client/aba.h"

static int us;

static long long cpu_us(void)
{
    return aba_clock_ns(CLOCK_THREAD_CPUTIME_ID) / 1000;
}

static void *spin(void *unused)
{
    for (long long end = cpu_us() + us; cpu_us() < end;)
        for (int i = 0; i < 10000; i++)
            aba_keep(i);
    return unused;
}

#ifdef LIBRARY_US
int library_work(int divisor)
{
    us = LIBRARY_US / divisor;
    return spin(NULL) != NULL;
}
#else
static int talk(const char *path, int serves, char divisor)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    if (!serves)
        return connect(fd, (struct sockaddr *)&address, sizeof address) < 0 ||
               write(fd, &divisor, 1) < 0 || read(fd, &divisor, 1) < 0 || close(fd) < 0;
    unlink(path);
    if (bind(fd, (struct sockaddr *)&address, sizeof address) < 0 || listen(fd, 8) < 0)
        return 1;
    if (fork())
        return 0;
    for (;;) {
        int client = accept(fd, NULL, NULL);
        if (read(client, &divisor, 1) == 1)
            usleep(us / divisor);
        close(client);
    }
}

// A parent that does not wait still learns from the pipe that the work is done.
static int work_in_child(const char *kind)
{
    int ends[2];
    if (pipe(ends) < 0)
        return 1;
    // The kernel then reaps the child, and adds its CPU time to nobody's.
    if (!strcmp(kind, "ignored"))
        signal(SIGCHLD, SIG_IGN);
    if (fork() == 0)
        _exit(spin(NULL) != NULL);
    char byte;
    close(ends[1]);
    return (!strcmp(kind, "child") ? wait(NULL) < 0 : read(ends[0], &byte, 1) != 0) ||
           close(ends[0]) < 0;
}

static int work(const char *kind, const char *operand, int divisor)
{
    static char block[4096];
    pthread_t thread;
    if (!strcmp(kind, "cpu"))
        return spin(NULL) != NULL;
    if (!strcmp(kind, "sleep"))
        return usleep(us);
    if (!strcmp(kind, "thread"))
        return pthread_create(&thread, NULL, spin, NULL) || pthread_join(thread, NULL);
    if (!strcmp(kind, "library"))
        return ((int (*)(int))dlsym(dlopen("./libwork.so", RTLD_NOW), "library_work"))(divisor);
    if (!strcmp(kind, "server") || !strcmp(kind, "serve"))
        return talk(operand, !strcmp(kind, "serve"), (char)divisor);
    if (strcmp(kind, "io") != 0)
        return work_in_child(kind);
    int fd = open("/proc/self/exe", O_RDONLY);
    for (long long end = cpu_us() + us; cpu_us() < end;)
        if (pread(fd, block, sizeof block, 0) < 0)
            return 1;
    return close(fd);
}

int main(int argc, char **argv)
{
    const char *operand = argv[argc - 1];
    if (!strcmp(argv[1], "suite")) {
        long long began_ns = aba_clock_ns(CLOCK_MONOTONIC);
        int status = system(operand);
        printf("BenchmarkWork 1 %lld ns/op\n", aba_clock_ns(CLOCK_MONOTONIC) - began_ns);
        return status != 0;
    }
    if (fscanf(fopen("us", "r"), "%d", &us) != 1)
        return 1;
    if (strcmp(argv[1], "loop") != 0)
        return work(argv[1], operand, 1);
    us /= 8;
    while (aba_loop())
        if (work(argv[2], operand, 8))
            return 1;
    return 0;
}
#endif
