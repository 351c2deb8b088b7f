/* The commands `matmul` and `chain`. */
#include <math.h>
#include <sched.h>

#include "worker/measure.h"

enum {
    DEFAULT_TIME_MS = 20,
    MAX_K = 131040, /* any deeper, and a sum of int8 products can overflow 32 bits */
    MAX_SIDE = 1 << 20,
    MAX_WEIGHTS = 1024,
};

typedef enum { SUBMIT_CHAINED, SUBMIT_SEPARATE } Submit;

typedef struct {
    MatmulShape shape;
    int submit;
    int cores;       /* 0 for all */
    int task_layout; /* 0 for 32 bytes, 1 for 40, -1 if not stated */
    int check;
    int seed;
    MeasurePlan plan;
    SessionRequest session;
} ProductRequest;

/* A chain of one task is a plain run. */
static bool is_chain(const ProductRequest *request)
{
    return request->submit == SUBMIT_CHAINED && request->shape.tasks > 1;
}

static bool parse(const WorkerCommand *command, char **arguments, ProductRequest *request,
                  GError **error)
{
    MatmulShape *shape = &request->shape;
    MeasurePlan *plan = &request->plan;
    const Option common[] = {
        {"type", TYPE_NAMES, "The type of both operands", .choice = &shape->type},
        {"m", "M", "Rows of the input", .number = &shape->m, 1, MAX_SIDE},
        {"k", "K", "Rows of the weight, a multiple of 32", .number = &shape->k, 1, MAX_K},
        {"n", "N", "Columns of the weight, a multiple of 32 (i4: 64, f16: 16)", .number = &shape->n,
         1, MAX_SIDE},
        {"weights", "COUNT", "Copies of the weight, read in turn", .number = &shape->weights, 1,
         MAX_WEIGHTS},
        {"cores", "COUNT", "The most cores to use", .number = &request->cores, 1, CPU_SETSIZE,
         "all"},
        {"time-ms", "MS", "Call for this long (default 20)", .number = &plan->time_ms, 1, 600000},
        {"calls", "COUNT", "Or time this many calls", .number = &plan->calls, 1, MEASURE_MAX_CALLS},
        {"warmup", "COUNT", "Untimed calls first", .number = &plan->warmup_calls, 0, 1000000},
        {"check", "auto|full|freivalds", "How to check the output", .choice = &request->check},
        {"seed", "SEED", "Seed of the data", .number = &request->seed, 0, G_MAXINT},
        {"input", "heap|dram|sram", "Where the input is kept", .choice = &plan->input},
        {"output", "heap|dram|sram", "Where the output is kept", .choice = &plan->output},
        {"mapping", "uncached|write-combined|cacheable", "How the CPU sees dram and sram",
         .choice = &plan->mapping},
        {"fetch", "burst|values", "How the CPU reads such an output", .choice = &plan->fetch},
        {OPTION_TRACE(&request->session.trace)},
        {OPTION_BACKEND(&request->session.backend)},
        {OPTION_LIB(&request->session.library_path)},
        {0},
    };
    const Option chain[] = {
        {"tasks", "COUNT", "Products in the chain", .number = &shape->tasks, 1,
         ORK_CHAIN_MAX_TASKS},
        {"submit", "chained|separate", "In one call, or one call each", .choice = &request->submit},
        {"task-bytes", "32|40", "Task size of a runtime with the old names", "ABA_ORK_TASK_BYTES",
         .choice = &request->task_layout},
        {0},
    };
    if (!options_parse(command, arguments, common, command == &command_chain ? chain : NULL, error))
        return false;
    if (plan->calls && plan->time_ms)
        return error_refuse(error, "give --calls or --time-ms, not both");
    plan->time_ms = plan->time_ms ?: DEFAULT_TIME_MS;
    return shape_check(shape, is_chain(request), error);
}

static bool check_operations(const Library *library, const ProductRequest *request, GError **error)
{
    const Operations *has = &library->operations[request->shape.type];
    bool runs = has->pack && has->run;
    return (runs && (has->run_chain || request->submit != SUBMIT_CHAINED)) ||
           error_fail(error, "%s cannot run %s %s; update it", library->path,
                      type_rules[request->shape.type].name, runs ? "chains" : "products");
}

static bool prepare_chain(const Session *session, ProductRequest *request, bool on_one_core,
                          GError **error)
{
    const Library *library = session->library;
    /* The other types have always had short tasks, and make room for as many as there are. */
    request->plan.task_bytes = sizeof(OrkShortTask);
    if (request->shape.type != TYPE_I8)
        return true;
    /* A runtime from before that knob runs every chain on one core. */
    int cores = on_one_core || !library_names_knob(library, "ORK_CHAIN_NC")
                    ? 1
                    : MIN(library->cores(session->context), request->shape.tasks);
    if (request->cores > 1 && request->cores < cores)
        return error_refuse(error,
                            "a chain runs on one core or on all; give --cores 1 or --cores all");
    static const int sizes[] = {sizeof(OrkShortTask), sizeof(OrkTask)};
    int stated = request->task_layout < 0 ? 0 : sizes[request->task_layout];
    return library_task_bytes(library, stated, &request->plan.task_bytes, error) &&
           (library->host_kernel || shape_check_programs(&request->shape, cores, error));
}

static double bytes_of_weight(const MatmulShape *shape)
{
    return (double)shape->k * shape->n * type_rules[shape->type].bits / 8;
}

static void print_speed(const MatmulShape *shape, const CallTimings *measured)
{
    double task_ns = 1e3 * measured->mean_us / shape->tasks;
    metrics_text("type", type_rules[shape->type].name);
    metrics_number("calls", (double)measured->calls);
    metrics_number("call_us", measured->mean_us);
    metrics_number("call_median_us", measured->median_us);
    metrics_number("call_min_us", measured->min_us);
    metrics_number("call_max_us", measured->max_us);
    metrics_number("task_us", measured->mean_us / shape->tasks);
    metrics_number("gops", 2.0 * shape->m * shape->k * shape->n / task_ns);
    metrics_number("weight_gbps", bytes_of_weight(shape) / task_ns);
    metrics_number("feed_us", measured->feed_us);
    metrics_number("fetch_us", measured->fetch_us);
    metrics_number("pack_us", measured->pack_us);
    for (Counter counter = 0; counter < COUNTER_COUNT; counter++)
        metrics_number(counter_names[counter], measured->per_call.values[counter]);
}

/* The host library has no SRAM and no jobs, and says itself how it ran. */
static void print_host_work(const Session *session, const MatmulShape *shape)
{
    int threads = 0, depth = 0;
    if (session->library->host_last_call)
        session->library->host_last_call(session->context, &threads, &depth);
    metrics_number("cores_used", threads ? (double)threads : NAN);
    metrics_number("ktile_used", depth ? (double)depth : NAN);
    metrics_number("weight_bytes", shape->weights * bytes_of_weight(shape));
    metrics_number("bits_used", type_rules[shape->type].bits);
    static const char *const lacking[] = {"pingpong_used", "sram_bytes", "regcmd_sram_bytes",
                                          "sram_unread_bytes"};
    for (size_t index = 0; index < G_N_ELEMENTS(lacking); index++)
        metrics_number(lacking[index], 0);
    metrics_text("inert_needs", "RK3588");
}

/* Whether the knob put something in SRAM, and yet the call read that operand from DRAM. */
static bool moved_in_vain(const Watch *watch, const char *knob, Operand operand)
{
    const OperandTraffic *read = &watch->work.traffic[operand];
    return variables_was_asked(&watch->variables, knob) && read->bytes > 0 &&
           read->sram_bytes == 0 && watch->buffer_sram_bytes > watch->work.touched_sram_bytes;
}

static void print_npu_work(const Watch *watch, const CallTimings *measured)
{
    if (moved_in_vain(watch, "ORK_WEIGHT_SRAM", OPERAND_WEIGHT))
        failure_warn("this call reads no weight from SRAM, though some is in use. If the runtime "
                     "keeps a second copy, set ORK_NO_BF=1, in every arm");
    if (moved_in_vain(watch, "ORK_SRAM_REGCMD", OPERAND_COMMANDS))
        failure_warn("the command buffer in SRAM is not the one that this call reads; "
                     "try a plain run on one core");
    watch_print(watch, measured->watched_calls, stdout);
    metrics_runtime_file(watch->runtime, stdout);
}

static void print_knobs(const Session *session)
{
    const WatchedVariables *variables = &session->watch->variables;
    metrics_number("smalltile_used", knobs_integer_if_read(variables, "ORK_SMALLTILE"));
    metrics_number("smalltile_m_used", knobs_integer_if_read(variables, "ORK_SMALLTILE_M"));
    metrics_number("smalltile_n_used", knobs_integer_if_read(variables, "ORK_SMALLTILE_N"));
    knobs_warn_of_inert(variables, session->library->host_kernel != NULL);
    variables_print(variables, stdout);
}

static bool has_left(const cpu_set_t *given)
{
    cpu_set_t now, both;
    sched_getaffinity(0, sizeof now, &now);
    CPU_OR(&both, &now, given);
    return !CPU_EQUAL(&both, given);
}

static void print_health(const Session *session, long stalls, const cpu_set_t *given_cpus)
{
    const Library *library = session->library;
    int64_t by_kernel =
        library->host_kernel ? -1 : timeline_kernel_stalls(&session->watch->timeline);
    metrics_number("stalls", (double)MAX(stalls, by_kernel));
    metrics_number("kernel_stalls", by_kernel < 0 ? NAN : (double)by_kernel);
    LogSummary heard = log_summary();
    metrics_number("recoveries", (double)heard.recoveries);
    metrics_number("troubles", (double)heard.troubles);
    metrics_number("io_failures", library->io_failures ? (double)library->io_failures() : NAN);
    metrics_number("left_cpus", has_left(given_cpus));
}

static bool run(const WorkerCommand *command, char **arguments, MatmulShape shape, Submit submit,
                GError **error)
{
    ProductRequest request = {shape, .submit = submit, .task_layout = -1, .seed = 1,
                              .plan.warmup_calls = 1};
    if (!parse(command, arguments, &request, error))
        return false;
    cpu_set_t given_cpus;
    sched_getaffinity(0, sizeof given_cpus, &given_cpus);
    g_autoptr(Workload) workload = workload_new(&request.shape, request.seed, error);
    if (!workload)
        return false;
    /* An int8 chain ignores the core budget. */
    if (is_chain(&request) && request.shape.type == TYPE_I8 && request.cores == 1)
        g_setenv("ORK_CHAIN_NC", "1", true);
    bool on_one_core = rules_integer_knob("ORK_CHAIN_NC") == 1;
    g_autoptr(Session) session = session_open(&request.session, error);
    if (!session)
        return false;

    const Library *library = session->library;
    library->set_core_budget(session->context, request.cores);
    CallTimings measured;
    if (!check_operations(library, &request, error) ||
        (request.submit == SUBMIT_CHAINED &&
         !prepare_chain(session, &request, on_one_core, error)) ||
        !measure_calls(session, workload, &request.plan, &measured, error))
        return false;
    variables_settle(&session->watch->variables);
    if (!knobs_refuse_misread(&session->watch->variables, error))
        return false;

    session_print(session);
    print_speed(&request.shape, &measured);
    if (library->host_kernel)
        print_host_work(session, &request.shape);
    else
        print_npu_work(session->watch, &measured);
    print_knobs(session);
    print_health(session, measured.stalls, &given_cpus);
    CheckMethod method = workload_choose_check(workload, request.check);
    metrics_text("check", method == CHECK_FULL ? "full" : "freivalds");
    metrics_number("correct", workload_is_correct(workload, method));
    return true;
}

static bool run_matmul(char **arguments, GError **error)
{
    return run(&command_matmul, arguments, (MatmulShape){128, 1024, 1024, 1, 1, TYPE_I8},
               SUBMIT_SEPARATE, error);
}

static bool run_chain(char **arguments, GError **error)
{
    return run(&command_chain, arguments, (MatmulShape){1, 1024, 1024, 6, 1, TYPE_I8},
               SUBMIT_CHAINED, error);
}

const WorkerCommand command_matmul = {
    "matmul",
    "Time a product, C[M,N] = A[M,K] x B[K,N], and check it",
    "  aba-ork matmul --m 256 --k 512 --n 1024 --cores 1\n"
    "  aba-ork matmul --type i4 --k 3584 --n 512\n"
    "  ORK_NO_BF=1 ORK_WEIGHT_SRAM=1 aba-ork matmul --backend npu --k 512 --time-ms 200\n",
    run_matmul,
};

const WorkerCommand command_chain = {
    "chain",
    "Time several products that are submitted in one call, and check them",
    "  aba-ork chain --tasks 6 --cores 1\n"
    "  aba-ork chain --lib old/libork_npu.so --task-bytes 32\n",
    run_chain,
};
