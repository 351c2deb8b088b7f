/* Follows a submit as the driver and the NPU do: from each core's first task to its program, and
 * from one program to the next by the link that ends it. Source: rknpu_job.c of driver 0.9.8. */
#include "watch/parts.h"

#include <inttypes.h>
#include <sys/param.h>
#include <unistd.h>

enum { CORES = 3 };

typedef struct {
    Watch *watch;
    WatchedWork *work;
    uint32_t domain;
    uint64_t kind, placement; /* digests of the job so far */
    DecodedJob job;
} JobWalk;

/* With a mask of 0 the driver picks one core, so callers give all three the same tasks. */
static const RknpuTaskRange *tasks_of(const RknpuSubmit *submit, int core)
{
    if (!((submit->core_mask ? submit->core_mask : 1) >> core & 1))
        return NULL;
    return &submit->ranges[__builtin_popcount(submit->core_mask) == CORES ? core + 2 : core];
}

uint64_t job_count_programs(const RknpuSubmit *submit)
{
    uint64_t count = 0;
    for (int core = 0; core < CORES; core++)
        count += tasks_of(submit, core) ? tasks_of(submit, core)->count : 0;
    return count;
}

/* Adds to the job's placement which memory an address is in. */
static WatchedBuffer *locate(JobWalk *walk, uint32_t address)
{
    WatchedBuffer *buffer = address ? buffers_find_address(walk->domain, address) : NULL;
    bool in_sram = buffer && address - buffer->made.dma_address < buffer->made.sram_size;
    walk->placement = regcmd_mix(walk->placement, buffer ? 1 + in_sram + 2 * buffer->direct : 0);
    if (!buffer)
        return NULL;
    /* Two buffers that both start in SRAM differ if one runs out of it. */
    walk->placement =
        regcmd_mix(walk->placement, in_sram ? buffer->made.size - buffer->made.sram_size : 0);
    walk->work->placement_unknown |= (buffer->made.flags & RKNPU_TRY_NBUF) != 0;
    walk->work->touched_sram_bytes += buffer->touched ? 0 : buffer->made.sram_size;
    buffer->touched = true;
    return buffer;
}

static void trace_range(Operand operand, const RegcmdRange *range, const WatchedBuffer *buffer)
{
    static const char *const names[OPERAND_COUNT] = {"commands", "weight", "input", "output"};
    if (range->known && buffer)
        dprintf(STDERR_FILENO,
                "[watch]   %-8s %8" PRIu64 " bytes at 0x%08" PRIx32 ", in buffer %" PRIu64 "\n",
                names[operand], range->bytes, range->address, buffer->number);
    else if (range->used)
        dprintf(STDERR_FILENO, "[watch]   %-8s not decoded\n", names[operand]);
}

/* A write past a buffer hangs the NPU until a power cycle. A strided output reaches further than
 * its size, so this can miss such a write, but it never accuses a sound job. */
static void check_output(JobWalk *walk, const RegcmdRange *range, const WatchedBuffer *buffer)
{
    walk->job.output_object = buffer ? buffer->made.object : 0;
    uint64_t room = buffer ? buffer->made.dma_address + buffer->made.size - range->address : 0;
    if (!range->known || !range->address || range->bytes <= room)
        return;
    walk->job.overruns = true;
    if (!walk->watch->refusal[0])
        snprintf(walk->watch->refusal, sizeof walk->watch->refusal,
                 "job %" PRIu64 " would write %" PRIu64 " bytes %s, which can hang the NPU, so it "
                 "was not submitted; `--trace` shows its programs",
                 (uint64_t)walk->watch->jobs, range->bytes - room,
                 buffer ? "past the end of its buffer" : "where there is no buffer");
}

static uint64_t steps_of(JobShape shape)
{
    return (uint64_t)shape.m * shape.k * shape.n;
}

static void add_program(JobWalk *walk, const Regcmd *program)
{
    if (steps_of(program->shape) > steps_of(walk->job.shape))
        walk->job.shape = program->shape;
    if (program->shape.known)
        walk->work->widths |= regcmd_bits(program->shape.precision);
    walk->kind = regcmd_mix(walk->kind, program->digest);
    if (program->depth > walk->work->depth)
        walk->work->depth = program->depth;
    locate(walk, program->ranges[OPERAND_COMMANDS].address);
    for (int index = 0; index < REGCMD_ADDRESS_REGISTERS; index++)
        locate(walk, program->addresses[index]);
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++) {
        const RegcmdRange *range = &program->ranges[operand];
        const WatchedBuffer *buffer = buffers_find_address(walk->domain, range->address);
        work_add_range(walk->work, operand, range, buffer);
        if (operand == OPERAND_OUTPUT)
            check_output(walk, range, buffer);
        if (walk->watch->trace)
            trace_range(operand, range, buffer);
    }
}

static bool read_task(uint64_t object, uint32_t index, RknpuTask *task)
{
    uint64_t words[sizeof *task / sizeof(uint64_t)];
    const volatile uint64_t *source =
        buffers_read(buffers_find_object(object), index * sizeof *task, sizeof *task);
    if (!source)
        return false;
    for (size_t word = 0; word < sizeof words / sizeof *words; word++)
        words[word] = source[word];
    memcpy(task, words, sizeof *task);
    return true;
}

static bool follow(JobWalk *walk, uint64_t task_object, const RknpuTaskRange *tasks, int core)
{
    RknpuTask first;
    if (tasks->count == 0 || !read_task(task_object, tasks->start, &first))
        return false;
    uint32_t address = (uint32_t)first.commands_address;
    size_t count = regcmd_count(first.command_count);
    RegcmdHistory history = {0};
    for (uint32_t index = 0; index < tasks->count; index++) {
        WatchedBuffer *buffer = buffers_find_address(walk->domain, address);
        const volatile uint64_t *commands =
            buffer
                ? buffers_read(buffer, address - buffer->made.dma_address, count * sizeof(uint64_t))
                : NULL;
        if (!commands)
            return false;
        if (walk->watch->trace)
            dprintf(STDERR_FILENO, "[watch] job %" PRIu64 ", core %d, program %" PRIu32 "\n",
                    walk->work->jobs, core, index + 1);
        Regcmd program = regcmd_decode(&history, commands, count, address);
        add_program(walk, &program);
        address = program.next_address;
        count = program.next_count;
    }
    return true;
}

DecodedJob job_decode(Watch *watch, const RknpuSubmit *submit)
{
    WatchedWork *work = &watch->work;
    work->jobs++;
    work->pingpong_jobs += (submit->flags & RKNPU_JOB_PINGPONG) != 0;
    work->core_mask |= submit->core_mask;
    work->cores_unknown |= submit->core_mask == 0;
    JobWalk walk = {watch, work, submit->iommu_domain, .kind = submit->flags};
    bool ranges_agree =
        !memcmp(submit->ranges, submit->ranges + 1, (CORES - 1) * sizeof *submit->ranges);
    /* The NPU adds a base address to some of those in the programs, and no source says to which. */
    bool whole = submit->base_address == 0 && (submit->core_mask || ranges_agree);
    for (int core = 0; core < CORES && whole; core++)
        if (tasks_of(submit, core))
            whole = follow(&walk, submit->task_object, tasks_of(submit, core), core);
    if (whole)
        work_add_job(work, walk.kind, walk.placement);
    else
        work->incomplete = true;
    walk.job.shape.programs = (uint16_t)MIN(job_count_programs(submit), UINT16_MAX);
    return walk.job;
}
