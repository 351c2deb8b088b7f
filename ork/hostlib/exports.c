/* The ork ABI on the CPU. It does the real product and has no SRAM, jobs or hardware time, so it
 * exports none of the runtime's counters. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "abi/ork_abi.h"
#include "hostlib/kernel.h"
#include "hostlib/pool.h"

struct OrkContext {
    Pool *pool;
    int budget;
    int last_threads, last_depth;
};

struct OrkWeight {
    Panels panels;
    bool fits_a_chain;
};

OrkContext *ork_npu_init(void)
{
    OrkContext *context = calloc(1, sizeof *context);
    if (context && (context->pool = pool_new()))
        return context;
    free(context);
    return NULL;
}

void ork_npu_free(OrkContext *context)
{
    if (context)
        pool_free(context->pool);
    free(context);
}

const char *ork_npu_version(void)
{
    return ABA_VERSION;
}

const char *ork_host_kernel(void)
{
    return kernel_available(0)->name;
}

void ork_host_last_call(const OrkContext *context, int *threads, int *depth)
{
    *threads = context->last_threads;
    *depth = context->last_depth;
}

const char *ork_npu_soc(const OrkContext *context __attribute__((unused)))
{
    return "host";
}

int ork_npu_cores(const OrkContext *context)
{
    return pool_cpu_count(context->pool);
}

int ork_npu_validated(const OrkContext *context __attribute__((unused)))
{
    return 1;
}

void ork_npu_set_core_budget(OrkContext *context, int cores)
{
    context->budget = cores;
}

static OrkWeight *pack(DataType type, OrkContext *context, int k, int n, const void *b)
{
    if (!context || !b || k < 1 || n < 1 || k % ORK_SHAPE_STEP || n % type_rules[type].n_step)
        return NULL;
    OrkWeight *weight = malloc(sizeof *weight);
    if (!weight)
        return NULL;
    int depth = rules_has_full_copy(type, k) ? k : rules_slice_depth(type, k);
    weight->panels = (Panels){kernel_available(0), type, k, n, depth, NULL};
    weight->fits_a_chain = rules_chain_takes(type, 1, k);
    if (panels_pack(&weight->panels, b))
        return weight;
    free(weight);
    return NULL;
}

void ork_w_free(OrkWeight *weight)
{
    if (weight)
        panels_clear(&weight->panels);
    free(weight);
}

void ork_mm_free(OrkContext *context __attribute__((unused)), OrkWeight *weight)
{
    ork_w_free(weight);
}

static bool task_is_valid(DataType type, const OrkTask *task)
{
    return task->weight && task->weight->panels.type == type && task->m >= 1 && task->a &&
           task->c && (task->c_stride == 0 || task->c_stride >= task->weight->panels.n);
}

static bool multiply(const OrkTask *task, int first, int count)
{
    const Panels *panels = &task->weight->panels;
    return panels_multiply(panels, task->m, task->a, task->c,
                           task->c_stride ? task->c_stride : panels->n, first,
                           MIN(count, panels->n - first));
}

static bool multiply_share(const void *task, int index)
{
    return multiply(task, index * ORK_COLUMNS_PER_CORE, ORK_COLUMNS_PER_CORE);
}

static bool multiply_whole(const void *tasks, int index)
{
    const OrkTask *task = (const OrkTask *)tasks + index;
    return multiply(task, 0, task->weight->panels.n);
}

static int spread(OrkContext *context, int threads, int parts, bool (*part)(const void *, int),
                  const OrkTask *tasks)
{
    context->last_threads = threads;
    context->last_depth = tasks->weight->panels.slice_depth;
    return pool_run(context->pool, threads, parts, part, tasks) ? ORK_OK : ORK_FAILED;
}

static int run(DataType type, OrkContext *context, const OrkTask *task)
{
    if (!context || !task_is_valid(type, task))
        return ORK_BAD_SHAPE;
    int n = task->weight->panels.n;
    int threads = rules_run_cores(ork_npu_cores(context), context->budget, n);
    int shares = howmany(n, ORK_COLUMNS_PER_CORE);
    return spread(context, threads, shares, multiply_share, task);
}

static int run_chain(DataType type, OrkContext *context, int count, const char *given, size_t size)
{
    if (!context || !given || count < 1 || count > ORK_CHAIN_MAX_TASKS)
        return ORK_BAD_SHAPE;
    OrkTask tasks[count];
    for (int index = 0; index < count; index++) {
        OrkTask *task = &tasks[index];
        task->c_stride = 0;
        memcpy(task, given + index * size, size);
        if (count == 1)
            return run(type, context, task);
        if (!task_is_valid(type, task) || task->weight->panels.n > ORK_CHAIN_MAX_N)
            return ORK_BAD_SHAPE;
        if (!task->weight->fits_a_chain || (type == TYPE_I4 && task->m > 1))
            return type == TYPE_I8 ? ORK_BAD_CHAIN_DEPTH : ORK_BAD_SHAPE;
    }
    int threads = rules_chain_cores(type, ork_npu_cores(context), context->budget, count);
    return spread(context, threads, count, multiply_whole, tasks);
}

#define DEFINE_OPERATIONS(type, pack_name, run_name, chain_name, Task)                             \
    OrkWeight *pack_name(OrkContext *context, int k, int n, const void *b)                         \
    {                                                                                              \
        return pack(type, context, k, n, b);                                                       \
    }                                                                                              \
    int run_name(OrkContext *context, OrkWeight *weight, int m, const void *a, void *c)            \
    {                                                                                              \
        return run(type, context, &(OrkTask){weight, m, a, c, 0});                                 \
    }                                                                                              \
    int chain_name(OrkContext *context, int count, const void *tasks)                              \
    {                                                                                              \
        return run_chain(type, context, count, tasks, sizeof(Task));                               \
    }

DEFINE_OPERATIONS(TYPE_I8, ork_i8_mm_pack, ork_i8_mm_run, ork_i8_mm_run_chain, OrkTask)
DEFINE_OPERATIONS(TYPE_I4, ork_i4_mm_pack, ork_i4_mm_run, ork_i4_mm_run_chain, OrkShortTask)
DEFINE_OPERATIONS(TYPE_F16, ork_f16_mm_pack, ork_f16_mm_run, ork_f16_mm_run_stream_chain,
                  OrkShortTask)
