/* A double of libork_npu.so with the real one's habits. It makes its buffers and submits its
 * programs through the driver's double, which does the arithmetic.
 *
 * As it stands it is the runtime of October 2026 (1.0.165), whose per-core command buffers ask for
 * SRAM. AUGUST keeps them in DRAM and has no ladder, OLD_NAMES builds it as before the rename, and
 * EARLY as well with 32-byte tasks, only int8, no counters and fewer knobs. $DOUBLE_FAULT picks a
 * misbehaviour. */
#include <fcntl.h>
#include <math.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "jobs.h"

#ifdef OLD_NAMES
#define ork_i8_mm_pack ork_mm_pack_i8
#define ork_i8_mm_run ork_mm_run_i8
#define ork_i8_mm_run_chain ork_mm_run_chain_i8
#define ork_i4_mm_pack ork_mm_pack_i4
#define ork_i4_mm_run ork_mm_run_i4
#define ork_i4_mm_run_chain ork_mm_run_chain_i4
#define ork_f16_mm_pack ork_mm_pack
#define ork_f16_mm_run ork_mm_run
#define ork_f16_mm_run_stream_chain ork_mm_run_stream_f16_chain
#endif

#ifdef EARLY
#define LATE static __attribute__((unused))
#define LATE_KNOB(name) NULL
#else
#define LATE
#define LATE_KNOB(name) getenv(name)
#endif

#ifdef AUGUST
#define PER_CORE_FLAGS 0x403
#define VERSION "1.0.53+gdouble"
#define HAS_LADDER false
#else
#define VERSION "1.0.165"
#define HAS_LADDER !getenv("ORK_I4_NOLADDER")
#define PER_CORE_FLAGS (getenv("ORK_NO_SRAM_DB") ? 0x403 : 0x503)
#endif

enum { CORES = 3, MOST_SLICES = 128, MOST_COLUMNS = 8192, MOST_OWN = 64 };

typedef struct {
    int fd, budget;
    bool profile;
    long calls;
    bool has_struck; /* the fault has cost this call a job */
    CoreJob shared, cores[CORES];
    DeviceMemory own[MOST_OWN]; /* the caller's */
} Context;

typedef struct {
    int k, n, slice, precision;
    DeviceMemory slices[MOST_SLICES], full_copy;
} Weight;

typedef struct {
    Weight *weight;
    int m;
    const int8_t *a;
    int32_t *c;
#ifndef EARLY
    int c_stride;
#endif
} Task;

/* int4 and fp16 chains have always taken this. */
typedef struct {
    Weight *weight;
    int m;
    const int8_t *a;
    int32_t *c;
} ShortTask;

static double begin_us, end_us;

/* ggml-ork reads some knobs while it is being loaded. */
__attribute__((constructor)) static void read_early_knob(void)
{
    if (getenv("ORK_READ_AT_LOAD"))
        double_record("knob read at load");
}

/* The real handler tears buffers down wherever the call had got to. */
static void die_untidily(int signal_number)
{
    _exit(128 + signal_number);
}

Context *ork_npu_init(void)
{
    char card[PATH_MAX];
    snprintf(card, sizeof card, "%s/dev/dri/card1", getenv("ABA_ORK_ROOT"));
    const char *chosen = LATE_KNOB("ORK_NPU_CARD");
    int fd = open(chosen ? chosen : card, O_RDWR);
    if (fd < 0 || double_has_fault("init"))
        return NULL;
    Context *context = calloc(1, sizeof *context);
    context->fd = fd;
    context->profile = getenv("ORK_PROFILE") != NULL;
    job_init(&context->shared, fd, 0, 2 << 20, LATE_KNOB("ORK_SRAM_REGCMD") ? 0x503 : 0x403);
    for (int core = 0; core < CORES; core++)
        job_init(&context->cores[core], fd, core, 65536, PER_CORE_FLAGS);
    /* This one has the addresses of the shared commands, in another domain. */
    if (double_has_fault("domains"))
        context->own[0] = memory_new(fd, 2 << 20, 0x503, 1);
    /* Two knobs that aba has never heard of. */
    if (getenv("ORK_NEW_SWITCH") || double_number(getenv("ORK_NEW_COUNT"), 0) != 0)
        double_record("new knob on");
    if (double_number(LATE_KNOB("ORK_NO_SIGCLEAN"), 0) == 0)
        signal(SIGTERM, die_untidily);
    double_spend(0);
    double_record("init");
    return context;
}

void ork_npu_free(Context *context)
{
    job_clear(&context->shared);
    for (int core = 0; core < CORES; core++)
        job_clear(&context->cores[core]);
    double_record("free");
    close(context->fd);
    free(context);
}

const char *ork_npu_version(void)
{
    return VERSION;
}

const char *ork_npu_soc(const Context *context)
{
    return "rk3588";
}

int ork_npu_cores(const Context *context)
{
    return CORES;
}

void ork_npu_set_core_budget(Context *context, int cores)
{
    context->budget = cores;
}

LATE void *ork_dma_alloc_flags(Context *context, size_t size, unsigned flags)
{
    DeviceMemory *vacant = context->own;
    while (vacant->memory)
        vacant++;
    *vacant = memory_new(context->fd, size, flags, 0);
    return vacant->memory;
}

LATE void ork_dma_free(Context *context, void *memory)
{
    for (DeviceMemory *own = context->own; own < context->own + MOST_OWN; own++)
        if (own->memory == memory)
            memory_free(own);
}

/* Where the NPU finds the caller's memory, or 0 if it cannot. */
static uint64_t address_of(const Context *context, const void *memory)
{
    for (const DeviceMemory *own = context->own; own < context->own + MOST_OWN; own++)
        if (own->memory && (uintptr_t)memory - (uintptr_t)own->memory < own->size)
            return own->address + ((uintptr_t)memory - (uintptr_t)own->memory);
    return 0;
}

static int slice_depth(void)
{
    int slice = (int)double_number(getenv("ORK_KTILE"), 0);
    return slice >= 32 && slice % 32 == 0 ? slice : 1024;
}

static size_t bytes_of(size_t values, int precision)
{
    return precision == INT4 ? values / 2 : precision == FLOAT16 ? 2 * values : values;
}

/* Flags of 0 ask for an import. Where the heap cannot be opened, that is silently a copy. */
static DeviceMemory pack_rows(int fd, const Weight *weight, const int8_t *b, size_t first,
                              size_t depth, uint32_t flags)
{
    size_t n = weight->n, size = bytes_of(depth * n, weight->precision);
    DeviceMemory packed = flags ? (DeviceMemory){0} : memory_import(fd, size);
    if (!packed.memory)
        packed = memory_new(fd, size, flags ?: 0x403, 0);
    for (size_t left = 0; left < n; left += 16) {
        for (size_t row = 0; row < depth; row++) {
            for (size_t column = left; column < left + 16; column++) {
                size_t to = column * depth + row, from = (first + row) * n + column;
                if (weight->precision == INT8)
                    packed.memory[to] = (char)b[from];
                else if (weight->precision == FLOAT16)
                    memcpy(packed.memory + 2 * to, b + 2 * from, 2);
                else if (row % 2)
                    packed.memory[to / 2] = (char)((b[from - n] & 15) | (b[from] & 15) << 4);
            }
        }
    }
    return packed;
}

static Weight *pack(Context *context, Weight shape, const int8_t *b, bool full_copy, uint32_t flags)
{
    int k = shape.k, slice = shape.slice;
    int n_step = shape.precision == INT4 ? 64 : shape.precision == FLOAT16 ? 16 : 32;
    if (k % 32 || shape.n % n_step || howmany(k, slice) > MOST_SLICES || double_has_fault("pack"))
        return NULL;
    Weight *weight = malloc(sizeof *weight);
    *weight = shape;
    for (int first = 0; first < k; first += slice)
        weight->slices[first / slice] =
            pack_rows(context->fd, weight, b, first, MIN(slice, k - first),
                      getenv("ORK_WEIGHT_SRAM") ? 0x503 : flags);
    if (full_copy && k <= 10752 && !getenv("ORK_NO_BF"))
        weight->full_copy = pack_rows(context->fd, weight, b, 0, k, flags);
    return weight;
}

Weight *ork_i8_mm_pack(Context *context, int k, int n, const int8_t *b)
{
    return pack(context, (Weight){.k = k, n, slice_depth(), INT8}, b,
                !(getenv("ORK_KTILE") && slice_depth() < k), 0x403);
}

LATE Weight *ork_i4_mm_pack(Context *context, int k, int n, const int8_t *b)
{
    return pack(context, (Weight){.k = k, n, 10752, INT4}, b, false, 0x403);
}

LATE Weight *ork_f16_mm_pack(Context *context, int k, int n, const int8_t *b)
{
    return pack(context, (Weight){.k = k, n, 2048, FLOAT16}, b, false, 0x403);
}

/* A weight from a .orkpack is imported. ORK_KTILE is read, and changes nothing. */
Weight *double_load_packed(Context *context, int k, int n, const int8_t *b)
{
    if (slice_depth() != 1024)
        double_record("WEDGE a pack was read in slices of another depth");
    return pack(context, (Weight){.k = k, n, 1024, INT8}, b, true, 0);
}

void ork_w_free(Weight *weight)
{
    free(weight);
}

LATE void ork_mm_free(Context *context, Weight *weight)
{
    for (int slice = 0; slice < MOST_SLICES; slice++)
        memory_free(&weight->slices[slice]);
    memory_free(&weight->full_copy);
    free(weight);
}

static void pin_caller(void)
{
    if (LATE_KNOB("ORK_NO_AFFINITY"))
        return;
    cpu_set_t last;
    CPU_ZERO(&last);
    CPU_SET(sysconf(_SC_NPROCESSORS_ONLN) - 1, &last);
    sched_setaffinity(0, sizeof last, &last);
}

static bool strikes(const Context *context, const char *fault)
{
    return context->calls == (long)double_number(getenv("DOUBLE_FAULT_CALL"), 3) &&
           double_has_fault(fault);
}

/* How a job is submitted, and so what becomes of it when it is lost. */
typedef enum {
    POLLED,   /* does not block: silence until the timeout, and then a stale output */
    DOORBELL, /* does not block: a reset and a resubmit */
    BLOCKING, /* a warning, a reset and a failure */
    REDONE,   /* the same, and then fp16's silent second try */
} Manner;

static bool submit_once(Context *context, CoreJob *job, Manner manner)
{
    uint32_t flags = double_number(getenv("ORK_NO_PINGPONG"), 0) != 0 ? 0x1 : 0x5;
    flags |= manner < BLOCKING ? 0x2 : 0;
    bool is_lost = strikes(context, "stall") && !context->has_struck;
    if (is_lost)
        double_lose_next_job();
    context->has_struck |= is_lost;
    bool done = job_submit(job, flags);
    if (is_lost && manner == POLLED)
        double_spend(1e3 * jobs_timeout_ms());
    if (is_lost && manner == DOORBELL) {
        double_spend(50000);
        if (getenv("ORK_MC_DIAG"))
            fputs("[MC-RECOVER] attempt 0: op #0\n", stderr);
        jobs_reset(context->fd);
    }
    if (is_lost && manner == REDONE)
        fputs("[F16-WEDGE] core 0\n", stderr);
    if (is_lost && (manner == DOORBELL || manner == REDONE))
        done = job_submit(job, flags);
    job_fetch(job);
    return done;
}

/* The first call is submitted twice, to warm the NPU up. */
static bool run_job(Context *context, CoreJob *job, Manner manner)
{
    int times = strikes(context, "timeout") || !job->count ? 0 : context->calls == 1 ? 2 : 1;
    bool done = true;
    while (times-- > 0)
        done &= submit_once(context, job, manner);
    job_finish(job, !strikes(context, "unwritten"));
    return done;
}

/* How the columns from `first` to `end` of a task reach the NPU. */
typedef struct {
    CoreJob *job;
    int first, end;
    Manner manner;
    bool reads_full_copy, direct_input, direct_output;
    int most_rows, most_columns; /* of a program; 0 for the usual */
} Path;

static bool add_tile(Context *context, const Path *path, const Tile *tile)
{
    bool done = job_has_room(path->job, tile) || run_job(context, path->job, path->manner);
    job_add(path->job, tile);
    return done && (path->manner != POLLED || run_job(context, path->job, POLLED));
}

static bool add_task(Context *context, const Path *path, const Task *task)
{
    const Weight *weight = task->weight;
    int k = weight->k, n = weight->n, slice = path->reads_full_copy ? k : weight->slice;
    int most_rows = path->most_rows ?: slice > 2048 ? 64 : 256;
    int most_columns = path->most_columns ?: MOST_COLUMNS;
    size_t value_bytes = weight->precision == FLOAT16 ? 2 : 1;
    bool done = true;
    for (int column = path->first; column < path->end; column += most_columns) {
        for (int depth = 0; depth < k; depth += slice) {
            for (int row = 0; row < task->m; row += most_rows) {
                Tile tile = {MIN(most_rows, task->m - row),
                             MIN(slice, k - depth),
                             MIN(most_columns, path->end - column),
                             .a = task->a + ((size_t)row * k + depth) * value_bytes,
                             .c = task->c + (size_t)row * n + column,
                             .a_stride = k,
                             .c_stride = n,
                             .precision = weight->precision,
                             .adds = depth > 0};
                const DeviceMemory *copy =
                    path->reads_full_copy ? &weight->full_copy : &weight->slices[depth / slice];
                tile.weight =
                    copy->address + bytes_of((size_t)column * tile.depth, weight->precision);
                tile.input = path->direct_input ? address_of(context, tile.a) : 0;
                tile.output = path->direct_output ? address_of(context, tile.c) : 0;
                done &= add_tile(context, path, &tile);
            }
        }
    }
    return done;
}

static double now_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static double begin_call(Context *context)
{
    context->calls++;
    if (double_has_fault("slow") && usleep(50000) != 0)
        double_record("WEDGE a submit was interrupted");
    if (context->calls == 1)
        jobs_reset(context->fd);
    pin_caller();
    return now_us();
}

static int end_call(Context *context, const Task *last, bool done)
{
    if (double_has_fault("wrong") || strikes(context, "wrong-once"))
        last->c[(size_t)last->m * last->weight->n - 1] ^= 1;
    return done ? 0 : -1;
}

static bool run_cores(Context *context, Manner manner, double start_us)
{
    bool done = true;
    for (int core = 0; core < CORES; core++)
        done &= run_job(context, &context->cores[core], manner);
    double begun_us = now_us();
    if (context->profile) {
        /* Like the real library, this one calls libm and is not linked to it. */
        begin_us += exp(log(begun_us - start_us));
        end_us += now_us() - begun_us;
    }
    return done;
}

static int cores_for(const Context *context, int shares)
{
    int cores = (int)double_number(getenv("ORK_NPU_MC"), context->budget);
    return MAX(1, MIN(cores < 1 || cores > CORES ? CORES : cores, shares));
}

/* Gives each core a share of the columns, in whole steps. */
static bool split_columns(Context *context, const Task *task, Path path, int cores, int step)
{
    double start_us = begin_call(context);
    bool done = true;
    for (int core = 0, steps = howmany(task->weight->n, step); core < cores; core++) {
        path.job = &context->cores[core];
        path.first = core * steps / cores * step;
        path.end = MIN(task->weight->n, (core + 1) * steps / cores * step);
        done &= add_task(context, &path, task);
    }
    return run_cores(context, path.manner, start_us) && done;
}

int ork_i8_mm_run(Context *context, Weight *weight, int m, const int8_t *a, int32_t *c)
{
    int cores = cores_for(context, weight->n / 64);
    const Task task = {.weight = weight, .m = m, .a = a, .c = c};
    bool whole = weight->full_copy.memory && weight->k <= 4096;
    /* A knob that acts only once the program is well under way. */
    if (context->calls >= 40 && getenv("ORK_LATE_SWITCH"))
        whole = false;
    if (cores > 1) {
        /* A blocking submit's failure is ignored here (src/npu/core/colsplit.c). */
        Manner manner = getenv("ORK_COLSPLIT_SERIAL") ? DOORBELL : BLOCKING;
        split_columns(context, &task, (Path){.manner = manner, whole}, cores, 32);
        return end_call(context, &task, true);
    }
    begin_call(context);
    whole &= m > 1 && weight->k % 512 == 0;
    Path path = {&context->shared,
                 0,
                 weight->n,
                 POLLED,
                 whole,
                 whole,
                 .direct_output = whole && weight->n <= MOST_COLUMNS && getenv("ORK_ZC_OUT")};
    return end_call(context, &task, add_task(context, &path, &task));
}

LATE int ork_f16_mm_run(Context *context, Weight *weight, int m, const int8_t *a, int32_t *c)
{
    const Task task = {.weight = weight, .m = m, .a = a, .c = c};
    int cores = m == 1 ? 1 : cores_for(context, weight->n / 64);
    Path path = {.manner = cores == 1 ? POLLED : REDONE};
    return end_call(context, &task, split_columns(context, &task, path, cores, 16));
}

/* A program takes H rows and WB columns (src/npu/i4/chain.c). More rows than the data banks hold
 * give a wrong result, and nothing says so. More columns than a weight bank holds lose the job. The
 * ladder then heals it and remembers what worked, so that only the first call is slow. */
LATE int ork_i4_mm_run(Context *context, Weight *weight, int m, const int8_t *a, int32_t *c)
{
    const Task task = {.weight = weight, .m = m, .a = a, .c = c};
    int k = MIN(weight->k, weight->slice), banks = (int)double_number(getenv("ORK_I4_DBNK"), 1);
    int safe_rows = MIN(64, banks * MAX(1, 16384 / k)), safe_columns = MAX(64, 131072 / k & ~63);
    Path path = {.manner = DOORBELL,
                 .most_rows = (int)double_number(getenv("ORK_I4_H"), safe_rows),
                 .most_columns = (int)double_number(getenv("ORK_I4_WB"), safe_columns)};
    if (MIN(path.most_columns, weight->n) > safe_columns && context->calls == 0) {
        if (!HAS_LADDER)
            return -1;
        setenv("DOUBLE_FAULT", "stall", true);
        setenv("DOUBLE_FAULT_CALL", "1", true);
    }
    int cores = m == 1 ? 1 : cores_for(context, howmany(weight->n, path.most_columns));
    bool done = split_columns(context, &task, path, cores, path.most_columns);
    if (MIN(m, path.most_rows) > safe_rows)
        c[(size_t)safe_rows * weight->n] ^= 1;
    return end_call(context, &task, done);
}

static int run_short_chain(Context *context, int count, const ShortTask *tasks, int cores)
{
    if (count < 1)
        return -2;
    double start_us = begin_call(context);
    bool done = true;
    Task task = {0};
    for (int index = 0; index < count; index++) {
        memcpy(&task, &tasks[index], sizeof *tasks);
        if (task.weight->k > task.weight->slice || (task.weight->precision == INT4 && task.m != 1))
            return -2;
        Path path = {&context->cores[index % cores], 0, task.weight->n, .manner = BLOCKING};
        done &= add_task(context, &path, &task);
    }
    return end_call(context, &task, run_cores(context, BLOCKING, start_us) && done);
}

LATE int ork_i4_mm_run_chain(Context *context, int count, const ShortTask *tasks)
{
    return count == 1 ? ork_i4_mm_run(context, tasks->weight, tasks->m, tasks->a, tasks->c)
                      : run_short_chain(context, count, tasks, 1);
}

LATE int ork_f16_mm_run_stream_chain(Context *context, int count, const ShortTask *tasks)
{
    return run_short_chain(context, count, tasks, cores_for(context, count));
}

int ork_i8_mm_run_chain(Context *context, int count, const Task *tasks)
{
    if (count == 1)
        return ork_i8_mm_run(context, tasks->weight, tasks->m, tasks->a, tasks->c);
    for (const Task *task = tasks; task < tasks + count; task++) {
        const Weight *weight = task->weight;
        if (task->m != tasks->m || !weight || weight->k != tasks->weight->k)
            return -2;
        if (weight->k % 512 != 0 || weight->k > 4096 ||
            (weight->k > weight->slice && !weight->full_copy.memory))
            return -3;
    }
    bool one =
        double_number(LATE_KNOB("ORK_CHAIN_NC"), 0) == 1 && !double_has_fault("chain-spreads");
#ifdef EARLY
    one = true;
#endif
    int cores = one ? 1 : MIN(CORES, count);
    if (howmany(count, cores) > MOST_PROGRAMS)
        double_record("WEDGE a core's command buffer overran");
    double start_us = begin_call(context);
    bool done = true;
    for (int index = 0; index < count; index++) {
        const Task *task = &tasks[index];
        Path path = {&context->cores[index * cores / count],
                     0,
                     task->weight->n,
                     DOORBELL,
                     task->weight->full_copy.memory != NULL,
                     .direct_output = task->m == 1};
        done &= add_task(context, &path, task);
    }
    return end_call(context, &tasks[count - 1], run_cores(context, DOORBELL, start_us) && done);
}

LATE int ork_npu_recover(Context *context, const char *label)
{
    double_record("recover");
    return 1;
}

LATE void ork_npu_floor_timing(double *ioctl_us, double *raw, long long *last, long *count)
{
    *ioctl_us = jobs_ioctl_us;
    *raw = jobs_hardware_ns;
    *last = *count = 0;
}

LATE void ork_npu_db_timing(double *begin, long *begins, double *end, long *ends)
{
    *begin = begin_us;
    *end = end_us;
    *begins = *ends = 0;
}
