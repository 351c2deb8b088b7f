#include "worker/measure.h"

#include <math.h>
#include <string.h>

typedef struct {
    const Library *library;
    const Operations *operations;
    OrkContext *context;
    Watch *watch;
    Workload *workload;
    const MeasurePlan *plan;
    void *input, *output; /* in the NPU's memory; NULL for a side that stays on the heap */
    GPtrArray *weights;   /* OrkWeight *: copies of one matrix, which the tasks take in turn */
    char *tasks;
    GArray *unhealed_us; /* double: the time of each call but the first that needed no healing */
    long healed;
    double call_us;           /* of the last call */
    double feed_us, fetch_us; /* totals */
} Caller;

static void caller_clear(Caller *caller)
{
    for (guint index = 0; index < caller->weights->len; index++) {
        if (caller->library->free_weight)
            caller->library->free_weight(caller->context, caller->weights->pdata[index]);
        else if (caller->library->forget_weight)
            caller->library->forget_weight(caller->weights->pdata[index]);
    }
    g_ptr_array_unref(caller->weights);
    if (caller->input)
        caller->library->dma_free(caller->context, caller->input);
    if (caller->output)
        caller->library->dma_free(caller->context, caller->output);
    g_array_unref(caller->unhealed_us);
    g_free(caller->tasks);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Caller, caller_clear)

static bool allocate(const Caller *caller, StagePlace place, size_t size, void **memory,
                     GError **error)
{
    const Library *library = caller->library;
    if (place == STAGE_HEAP)
        return true;
    if (!library->dma_alloc || !library->dma_free)
        return error_fail(error,
                          "%s cannot allocate the NPU's memory; --input and --output need an "
                          "RK3588, and a runtime that has ork_dma_alloc_flags",
                          library->path);
    caller->watch->direct = true;
    *memory = library->dma_alloc(caller->context, size,
                                 buffer_flags(caller->plan->mapping, place == STAGE_SRAM));
    caller->watch->direct = false;
    return *memory ||
           error_fail(error, "the runtime could not allocate %zu bytes; try a smaller shape", size);
}

/* Returns where the runtime is to find the input. An unaligned access to an uncached buffer raises
 * SIGBUS, but memcpy makes none here, where every address and size is a multiple of 16. */
static const char *feed(const Caller *caller, const char *a)
{
    if (!caller->input)
        return a;
    memcpy(caller->input, a, workload_input_bytes(caller->workload));
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    return caller->input;
}

static void fetch(const Caller *caller)
{
    const volatile int32_t *values = caller->output;
    size_t size = workload_output_bytes(caller->workload);
    int32_t *c = caller->workload->c;
    if (values && caller->plan->fetch == FETCH_BURST)
        memcpy(c, caller->output, size);
    else if (values)
        for (size_t index = 0; index < size / sizeof *values; index++)
            c[index] = values[index];
}

static OrkTask task_at(const Caller *caller, const char *a, size_t index)
{
    const MatmulShape *shape = &caller->workload->shape;
    size_t turn = (size_t)caller->workload->calls * shape->tasks + index;
    int32_t *c = caller->output ?: caller->workload->c;
    return (OrkTask){caller->weights->pdata[turn % shape->weights], shape->m,
                     a + index * shape->m * shape->k * type_rules[shape->type].value_bytes,
                     c + index * shape->m * shape->n, 0};
}

static const char *explain(const Caller *caller, int code)
{
    const Library *library = caller->library;
    if (code == ORK_BAD_SHAPE)
        return "it does not take this shape";
    if (code == ORK_BAD_CHAIN_DEPTH)
        return "a chain cannot take this K";
    if (code == ORK_WEDGE_PRONE)
        return "it refuses this shape as likely to wedge the NPU";
    if (library->host_kernel)
        return "out of memory or threads";
    /* Leave the NPU fit for whoever comes next. */
    if (library->recover && library->recover(caller->context, "aba-ork") == 1)
        return "a submit failed; the NPU was reset and works again";
    return "a submit failed and the NPU may be wedged; see `dmesg`, and reboot if it persists";
}

static int submit(const Caller *caller, const char *a)
{
    const MatmulShape *shape = &caller->workload->shape;
    if (caller->tasks)
        return caller->operations->run_chain(caller->context, shape->tasks, caller->tasks);
    int code = ORK_OK;
    for (int index = 0; index < shape->tasks && code == ORK_OK; index++) {
        const OrkTask task = task_at(caller, a, index);
        code = caller->operations->run(caller->context, task.weight, task.m, task.a, task.c);
    }
    return code;
}

/* A total that rises whenever the runtime meets a lost job. The first call resets even a healthy
 * NPU, so its resets are left out. */
static uint64_t signs_of_healing(const Caller *caller)
{
    return caller->watch->failed_jobs + (uint64_t)log_summary().recoveries +
           (caller->workload->calls > 0 ? caller->watch->resets : 0);
}

static bool call_once(Caller *caller, GError **error)
{
    if (!stop_check(error))
        return false;
    Workload *workload = caller->workload;
    const char *a = workload_begin_call(workload);
    uint64_t signs = signs_of_healing(caller);
    double start_us = system_now_us();
    a = feed(caller, a);
    caller->feed_us += system_now_us() - start_us;
    /* The short layout of a task is the start of the long one, so only the stride differs. */
    for (size_t index = 0; caller->tasks && index < (size_t)workload->shape.tasks; index++) {
        const OrkTask task = task_at(caller, a, index);
        memcpy(caller->tasks + index * caller->plan->task_bytes, &task, caller->plan->task_bytes);
    }

    start_us = system_now_us();
    int code = submit(caller, a);
    double end_us = system_now_us();
    caller->call_us = end_us - start_us;

    if (caller->watch->refusal[0])
        return error_fail(error, "%s", caller->watch->refusal);
    if (code != ORK_OK)
        return error_fail(error, "the runtime returned %d: %s", code, explain(caller, code));
    fetch(caller);
    caller->fetch_us += system_now_us() - end_us;
    if (signs_of_healing(caller) != signs)
        caller->healed++;
    else if (workload->calls > 0)
        g_array_append_val(caller->unhealed_us, caller->call_us);
    workload_end_call(workload);
    return true;
}

static bool call_untimed(Caller *caller, long count, GError **error)
{
    for (long call = 0; call < count; call++)
        if (!call_once(caller, error))
            return false;
    return true;
}

static bool pack(Caller *caller, CallTimings *result, GError **error)
{
    const MatmulShape *shape = &caller->workload->shape;
    double start_us = system_now_us();
    while (caller->weights->len < (guint)shape->weights) {
        OrkWeight *weight = caller->operations->pack(caller->context, shape->k, shape->n,
                                                     workload_weight(caller->workload));
        if (!weight)
            return error_fail(error,
                              "the runtime could not pack a %d x %d weight; try a smaller one",
                              shape->k, shape->n);
        g_ptr_array_add(caller->weights, weight);
    }
    result->pack_us = (system_now_us() - start_us) / shape->weights;
    return true;
}

static int compare_times(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static void summarise(GArray *times_us, CallTimings *result)
{
    g_array_sort(times_us, compare_times);
    const double *sorted = &g_array_index(times_us, double, 0);
    guint count = times_us->len;
    double total_us = 0;
    for (guint index = 0; index < count; index++)
        total_us += sorted[index];
    result->calls = count;
    result->mean_us = total_us / count;
    result->median_us = (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
    result->min_us = sorted[0];
    result->max_us = sorted[count - 1];
}

static bool call_timed(Caller *caller, CallTimings *result, GError **error)
{
    g_autoptr(GArray) times_us = g_array_new(false, false, sizeof(double));
    const MeasurePlan *plan = caller->plan;
    caller->feed_us = caller->fetch_us = 0;
    if (plan->warmup_calls > 0)
        caller->watch->jobs_to_decode = 0;
    Counters before = counters_read(caller->library);
    double deadline_us = system_now_us() + 1e3 * plan->time_ms;
    guint most = plan->calls ? plan->calls : MEASURE_MAX_CALLS;
    do {
        if (!call_once(caller, error))
            return false;
        caller->watch->jobs_to_decode = 0;
        g_array_append_val(times_us, caller->call_us);
    } while (times_us->len < most && (plan->calls || system_now_us() < deadline_us));
    Counters after = counters_read(caller->library);

    summarise(times_us, result);
    result->feed_us = caller->input ? caller->feed_us / times_us->len : NAN;
    result->fetch_us = caller->output ? caller->fetch_us / times_us->len : NAN;
    for (int counter = 0; counter < COUNTER_COUNT; counter++)
        result->per_call.values[counter] =
            (after.values[counter] - before.values[counter]) / times_us->len;
    return true;
}

/* The work is described from calls at the end, since the runtime submits a first call twice. */
static bool call_watched(Caller *caller, CallTimings *result, GError **error)
{
    const MatmulShape *shape = &caller->workload->shape;
    Watch *watch = caller->watch;
    watch->jobs = watch->programs = 0;
    work_forget(&watch->work);
    watch->jobs_to_decode = G_MAXLONG;
    result->watched_calls =
        caller->library->host_kernel ? 0 : howmany(shape->weights, shape->tasks);
    return call_untimed(caller, result->watched_calls, error);
}

/* A lost job on one core leaves no trace but the time. Of two calls, the quicker is the median. */
static long count_stalls(const Caller *caller)
{
    g_array_sort(caller->unhealed_us, compare_times);
    const double *sorted = (const double *)caller->unhealed_us->data;
    guint count = caller->unhealed_us->len;
    long stalls = caller->healed;
    for (guint index = 0; index < count; index++)
        stalls += timeline_is_stall(1e3 * sorted[index], 1e3 * sorted[(count - 1) / 2]);
    return stalls;
}

bool measure_calls(const Session *session, Workload *workload, const MeasurePlan *plan,
                   CallTimings *result, GError **error)
{
    g_auto(Caller) caller = {
        .library = session->library,
        .operations = &session->library->operations[workload->shape.type],
        .context = session->context,
        .watch = session->watch,
        .workload = workload,
        .plan = plan,
        .weights = g_ptr_array_new(),
        .tasks = g_malloc_n(workload->shape.tasks, plan->task_bytes),
        .unhealed_us = g_array_new(false, false, sizeof(double)),
    };
    /* The first call is decoded, timed or not, so that a job which overruns a buffer is refused. */
    session->watch->jobs_to_decode = G_MAXLONG;
    if (!allocate(&caller, plan->input, workload_input_bytes(workload), &caller.input, error) ||
        !allocate(&caller, plan->output, workload_output_bytes(workload), &caller.output, error) ||
        !pack(&caller, result, error) || !call_untimed(&caller, plan->warmup_calls, error) ||
        !call_timed(&caller, result, error) || !call_watched(&caller, result, error))
        return false;
    /* On the CPU, a slow call is only the scheduler's doing. */
    result->stalls = session->library->host_kernel ? 0 : count_stalls(&caller);
    return true;
}
