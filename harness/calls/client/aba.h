/* Times a loop's body, for C and C++ on Linux. There is no library to link.
 *
 *     while (aba_loop())
 *         aba_keep(work());
 *
 * Run alone, the program prints the time of one call. Under `aba compare --loop`, it takes turns
 * with its rivals at the edge of this loop. Give several loops their own names with
 * aba_loop_named("name"). Use loops from one thread, one after another, and do not break out of
 * them. The manual's page on loops has the protocol. MIT licence. */
#ifndef ABA_H
#define ABA_H

#include <errno.h>
#include <sched.h> /* for struct timespec under a strict -std */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <time.h>

#ifndef CLOCK_MONOTONIC /* a strict -std hides the clocks */
int clock_gettime(int clock, struct timespec *now);
#endif

/* Makes the compiler work out a value that nothing uses, and forget what it knew of memory. */
#define aba_keep(value) __asm__ __volatile__("" : : "r,m"(value) : "memory")

/* Makes the compiler forget a variable's value, so that work on it cannot be done ahead of time. */
#define aba_hide(variable) __asm__ __volatile__("" : "+m,r"(variable) : : "memory")

/* The rest is private, but for the last two functions. */

struct aba_state {
    long long left, calls; /* of this turn; `calls` is 0 outside a loop */
    long long began_ns, cpu_ns, sleeps;
    long long alone_ns, alone_calls; /* the totals of a loop that times itself */
    const char *name;
};

/* Weak, so that all the files of a program share it. */
__attribute__((weak, visibility("hidden"))) struct aba_state aba_now;

enum { ABA_WALL_CLOCK = 1, ABA_CPU_CLOCK = 2 }; /* CLOCK_MONOTONIC, CLOCK_PROCESS_CPUTIME_ID */

static inline long long aba_clock_ns(int clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

/* A count that rises when the process waits for anything, a child included. */
static inline long long aba_sleeps(void)
{
    struct rusage own, children;
    getrusage(RUSAGE_SELF, &own);
    getrusage(RUSAGE_CHILDREN, &children);
    return own.ru_nvcsw + children.ru_minflt;
}

/* What a loop with nothing in it costs here, by which aba knows one that the compiler emptied. */
static inline long long aba_empty_ps(void)
{
    long long least = -1;
    for (int i = 0; i < 3; i++) {
        long long began = aba_clock_ns(ABA_WALL_CLOCK);
        for (aba_now.left = 1000; --aba_now.left > 0;)
            __asm__ __volatile__("" : : : "memory");
        long long spent = aba_clock_ns(ABA_WALL_CLOCK) - began;
        least = least < 0 || spent < least ? spent : least;
    }
    return least;
}

/* Sends a line, and returns the number of calls that aba answers with. */
static inline long long aba_ask(int socket, const char *line)
{
    char answer[32] = {0};
    if (send(socket, line, strlen(line), MSG_NOSIGNAL) < 0 && errno != EPIPE) {
        perror("aba_loop: cannot reach aba; whatever starts this program must leave "
               "the descriptor in ABA_LOOP open");
        exit(1);
    }
    while (recv(socket, answer, sizeof answer - 1, 0) < 0 && errno == EINTR)
        continue;
    return strtoll(answer, NULL, 10);
}

/* Without aba, turns double until they last 10 ms, and those are timed for 0.2 s. */
static inline long long aba_pace_alone(long long spent_ns)
{
    struct aba_state *now = &aba_now;
    if (!now->calls)
        return 1;
    if (spent_ns < 10000000 && !now->alone_calls && now->calls < 1LL << 32)
        return 2 * now->calls;
    now->alone_ns += spent_ns;
    now->alone_calls += now->calls;
    if (now->alone_ns < 200000000 && now->calls < 1LL << 32)
        return now->calls;
    printf("%s: %.2f ns a call\n", now->name, (double)now->alone_ns / (double)now->alone_calls);
    now->alone_ns = now->alone_calls = 0;
    return 0;
}

/* Ends a turn, or enters a loop. Returns whether there is another turn. */
static __attribute__((noinline, cold, unused)) int aba_next_turn(const char *name)
{
    struct aba_state *now = &aba_now;
    long long spent_ns = aba_clock_ns(ABA_WALL_CLOCK) - now->began_ns;
    long long held_ns = spent_ns - (aba_clock_ns(ABA_CPU_CLOCK) - now->cpu_ns);
    const char *socket = getenv("ABA_LOOP");
    char line[256];
    if (now->calls && strcmp(now->name, name) != 0)
        now->calls = 0;
    if (!now->calls)
        snprintf(line, sizeof line, "loop %lld %.201s\n", aba_empty_ps(), name);
    else if (aba_sleeps() != now->sleeps)
        snprintf(line, sizeof line, "turn %lld\n", spent_ns);
    else
        snprintf(line, sizeof line, "turn %lld %lld\n", spent_ns, held_ns > 0 ? held_ns : 0);
    now->name = name;
    now->left = now->calls =
        socket ? aba_ask((int)strtol(socket, NULL, 10), line) : aba_pace_alone(spent_ns);
    now->sleeps = aba_sleeps();
    now->cpu_ns = aba_clock_ns(ABA_CPU_CLOCK);
    now->began_ns = aba_clock_ns(ABA_WALL_CLOCK);
    return now->calls > 0;
}

/* Whether to run the loop's body once more. The name must stay valid until the loop has ended. */
static inline __attribute__((always_inline)) int aba_loop_named(const char *name)
{
    return __builtin_expect(--aba_now.left > 0, 1) || aba_next_turn(name);
}

static inline __attribute__((always_inline)) int aba_loop(void)
{
    return aba_loop_named("loop");
}

#endif
