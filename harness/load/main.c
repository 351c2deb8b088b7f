// aba-load: the built-in loads. It lives for a whole run, and sleeps unless its panel says to work.
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "load/panel.h"
#include "supervisor/basics.h"

typedef struct {
    Panel *panel;
    Gauge *gauge;
    int cpu;
    char *buffer; // it goes round the first half, copying to the second; NULL if it only spins
    size_t half_bytes, offset;
    void (*copy_step)(char *to, const char *from);
    double copied_s; // when its last copy was due
} Worker;

enum { LINE_BYTES = 64, PAGE_BYTES = 4096, AHEAD_BYTES = 2048 };
#define LONGEST_CATCH_UP_S 0.005

static pthread_barrier_t all_prepared;

static _Noreturn void fail(const char *what, int error)
{
    fprintf(stderr, "aba-load: cannot %s: %s\n", what, strerror(error));
    _exit(EXIT_FAILURE);
}

// Arithmetic in registers takes a CPU and its share of the power, and makes no memory traffic.
static void spin(void)
{
    static _Thread_local volatile double kept = 1;
    double value = kept;
    for (int i = 0; i < 16384; i++)
        value = value * 0.999 + 0.5;
    kept = value;
}

static void copy_with_libc(char *to, const char *from)
{
    memcpy(to, from, WORK_STEP_BYTES);
}

// The hardware's own prefetching stops at the end of each page.
static void copy_prefetching(char *to, const char *from)
{
    for (size_t at = 0; at < WORK_STEP_BYTES; at += LINE_BYTES) {
        __builtin_prefetch(from + at + AHEAD_BYTES, 0, 2);
        __builtin_prefetch(to + at + AHEAD_BYTES, 1, 2);
        memcpy(to + at, from + at, LINE_BYTES);
    }
}

#ifdef __SSE2__
// Stores that bypass the cache need not read the line first. libc has them only for one huge copy.
static void copy_streaming(char *to, const char *from)
{
    for (size_t pages = 0; pages < WORK_STEP_BYTES; pages += 4 * PAGE_BYTES)
        for (size_t line = pages; line < pages + PAGE_BYTES; line += LINE_BYTES)
            for (size_t at = line; at < line + 4 * PAGE_BYTES; at += PAGE_BYTES) {
                __builtin_prefetch(from + at + 4 * LINE_BYTES);
                for (size_t i = 0; i < LINE_BYTES / sizeof(__m128i); i++)
                    _mm_stream_si128((__m128i *)(to + at) + i, ((const __m128i *)(from + at))[i]);
            }
}
#endif

static void (*const ways[])(char *, const char *) = {
    copy_with_libc,
    copy_prefetching,
#ifdef __SSE2__
    copy_streaming,
#endif
};
enum { WAY_COUNT = sizeof ways / sizeof ways[0] };

static void copy(Worker *worker)
{
    char *from = worker->buffer + worker->offset;
    worker->copy_step(from + worker->half_bytes, from);
    worker->offset = (worker->offset + WORK_STEP_BYTES) % worker->half_bytes;
}

static void make_buffer(Worker *worker)
{
    size_t steps = worker->panel->buffer_bytes / 2 / WORK_STEP_BYTES;
    worker->half_bytes = (steps > 0 ? steps : 1) * WORK_STEP_BYTES;
    size_t bytes = 2 * worker->half_bytes + AHEAD_BYTES;
    worker->buffer = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (worker->buffer == MAP_FAILED)
        fail("get memory for its buffer", errno);
    madvise(worker->buffer, bytes, MADV_HUGEPAGE);
    // Pages that were never written would all be the one page of zeros, and so always in the cache.
    memset(worker->buffer, 0x5a, bytes);
}

// The fastest way to copy depends on the processor, and on how many threads are at it.
static void choose_way(Worker *worker)
{
    pthread_barrier_wait(&all_prepared);
    double cpu_s[WAY_COUNT] = {0};
    size_t best = 0;
    for (size_t turn = 0; turn < 4 * WAY_COUNT; turn++) {
        worker->copy_step = ways[turn % WAY_COUNT];
        double before_s = clock_s(CLOCK_THREAD_CPUTIME_ID);
        for (int step = 0; step < 64; step++)
            copy(worker);
        cpu_s[turn % WAY_COUNT] += clock_s(CLOCK_THREAD_CPUTIME_ID) - before_s;
    }
    for (size_t way = 1; way < WAY_COUNT; way++)
        if (cpu_s[way] < cpu_s[best])
            best = way;
    worker->copy_step = ways[best];
}

// A paced load spins between its copies, so that its CPUs are as busy at every rate. It makes up
// for a short delay only: a long burst would be another load than the one asked for.
static void step(Worker *worker)
{
    double now = worker->gauge->seen_s;
    if (worker->buffer && now - worker->copied_s >= worker->panel->step_s) {
        worker->copied_s += worker->panel->step_s;
        if (worker->copied_s < now - LONGEST_CATCH_UP_S)
            worker->copied_s = now - LONGEST_CATCH_UP_S;
        copy(worker);
        worker->gauge->bytes += 2 * WORK_STEP_BYTES;
    } else {
        spin();
    }
}

static void work_through(Worker *worker, uint32_t turn)
{
    Gauge *gauge = worker->gauge;
    gauge->seen_s = worker->copied_s = now_s();
    while (worker->panel->turn == turn) {
        step(worker);
        double now = now_s();
        if (now - gauge->seen_s > gauge->longest_pause_s)
            gauge->longest_pause_s = now - gauge->seen_s;
        gauge->seen_s = now;
        gauge->cpu_s = clock_s(CLOCK_THREAD_CPUTIME_ID);
        gauge->turn = turn;
    }
}

static void *run_worker(void *argument)
{
    Worker *worker = argument;
    cpu_set_t own;
    CPU_ZERO(&own);
    CPU_SET(worker->cpu, &own);
    if (sched_setaffinity(0, sizeof own, &own) < 0)
        fail("take its CPU", errno);
    if (worker->panel->memory) {
        make_buffer(worker);
        choose_way(worker);
    }
    for (;;) {
        uint32_t turn = worker->panel->turn;
        if (turn % 2)
            work_through(worker, turn);
        else
            panel_sleep_through(worker->panel, turn);
    }
    return NULL;
}

static Panel *map_panel(void)
{
    struct stat status;
    if (fstat(STDIN_FILENO, &status) < 0 || status.st_size < (off_t)panel_bytes(1))
        return NULL;
    Panel *panel = mmap(NULL, status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, STDIN_FILENO, 0);
    if (panel == MAP_FAILED || panel_bytes(panel->thread_count) != (size_t)status.st_size)
        return NULL;
    return panel;
}

static int next_cpu(const cpu_set_t *cpus, int cpu)
{
    do
        cpu = (cpu + 1) % CPU_SETSIZE;
    while (!CPU_ISSET(cpu, cpus));
    return cpu;
}

int main(void)
{
    Panel *panel = map_panel();
    if (!panel) {
        fputs("aba-load is started by aba, for `load: spin` and `load: memory`\n", stderr);
        return 2;
    }
    cpu_set_t cpus;
    if (sched_getaffinity(0, sizeof cpus, &cpus) < 0)
        fail("find its CPUs", errno);
    Worker *workers = resize(NULL, panel->thread_count, sizeof *workers);
    pthread_barrier_init(&all_prepared, NULL, panel->thread_count);
    int cpu = -1;
    for (uint32_t i = 0; i < panel->thread_count; i++) {
        cpu = next_cpu(&cpus, cpu);
        workers[i] = (Worker){panel, &panel->gauges[i], .cpu = cpu};
        pthread_t thread;
        int error = pthread_create(&thread, NULL, run_worker, &workers[i]);
        if (error)
            fail("start a thread", error);
    }
    for (;;)
        pause();
}
