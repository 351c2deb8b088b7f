#include "jobs.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

enum { CNA = 0x0201, CORE = 0x0801, DPU = 0x1001, PC = 0x0101, COMMANDS = 108 };

double jobs_ioctl_us, jobs_hardware_ns;

DeviceMemory memory_new(int fd, size_t size, uint32_t flags, uint32_t domain)
{
    uint64_t made[6] = {(uint64_t)flags << 32, size, 0, 0, 0, 1ULL << 32 | domain};
    if (ioctl(fd, 0xC0306442, made) != 0)
        return (DeviceMemory){0};
    uint64_t mapping[2] = {(uint32_t)made[0]};
    if (ioctl(fd, 0xC0106443, mapping) != 0)
        return (DeviceMemory){0};
    void *memory = mmap(NULL, made[1], PROT_READ | PROT_WRITE, MAP_SHARED, fd, (off_t)mapping[1]);
    return (DeviceMemory){fd, (uint32_t)made[0], made[2], made[3], made[1], made[4], memory};
}

DeviceMemory memory_import(int fd, size_t size)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/dev/dma_heap/system", getenv("ABA_ORK_ROOT"));
    int heap = open(path, O_RDWR);
    uint64_t allocation[3] = {(size + 4095) / 4096 * 4096};
    if (heap < 0 || ioctl(heap, 0xC0184800, allocation) != 0)
        return (DeviceMemory){0};
    close(heap);
    uint32_t prime[3] = {0, 0, (uint32_t)allocation[1]};
    void *memory = mmap(NULL, allocation[0], PROT_READ | PROT_WRITE, MAP_SHARED, (int)prime[2], 0);
    ioctl(fd, 0xC0086440, (uint32_t[2]){25, 0});
    ioctl(fd, 0xC00C642E, prime);
    close((int)prime[2]);
    uint64_t made[6] = {prime[0], 0, 0, 0, 0, 1ULL << 32};
    if (ioctl(fd, 0xC0306442, made) != 0)
        abort();
    return (DeviceMemory){fd, prime[0], made[2], made[3], made[1], 0, memory};
}

void memory_free(DeviceMemory *memory)
{
    if (!memory->memory)
        return;
    munmap(memory->memory, memory->size);
    ioctl(memory->fd, 0xC0106444, (uint64_t[2]){memory->handle, memory->object});
    memory->memory = NULL;
}

void job_init(CoreJob *job, int fd, int core, size_t command_bytes, uint32_t command_flags)
{
    job->commands = memory_new(fd, command_bytes, command_flags, 0);
    job->tasks = memory_new(fd, 65536, 0x40b, 0);
    job->inputs = memory_new(fd, 4 << 20, 0x403, 0);
    job->outputs = memory_new(fd, 8 << 20, 0x403, 0);
    job->core_mask = 1U << core;
}

void job_clear(CoreJob *job)
{
    memory_free(&job->commands);
    memory_free(&job->tasks);
    memory_free(&job->inputs);
    memory_free(&job->outputs);
}

static uint64_t command(uint64_t block, uint64_t number, uint64_t value)
{
    return block << 48 | (value & 0xffffffff) << 16 | number;
}

static uint64_t row_bytes(const Tile *tile)
{
    return tile->precision == INT4 ? tile->depth / 2 : tile->depth * (tile->precision ? 2 : 1);
}

/* A batch of int4 declares four times its rows. */
static uint64_t declared_rows(const Tile *tile)
{
    return tile->precision == INT4 && tile->rows > 1 ? 4 * tile->rows : tile->rows;
}

/* The registers of a product, as a 1 x 1 convolution. The formats are those of src/regcmd_i4.h and
 * its siblings. */
static void write_program(uint64_t *program, const Tile *tile, uint64_t input, uint64_t output)
{
    uint64_t m = declared_rows(tile), k = tile->depth, n = tile->columns;
    static const uint32_t formats[][2] = {[INT8] = {1 << 29, 4U << 29},
                                          [INT4] = {0x360, 0x38000006},
                                          [FLOAT16] = {0x120, 0xa8000002}};
    const uint64_t shape[] = {
        command(DPU, 0x4004, 0xe),
        command(CNA, 0x100c, formats[tile->precision][0]),
        command(CNA, 0x1010, 16 * (m + 1)),
        command(CNA, 0x1014, 1 << 3 | 1),
        command(CNA, 0x1020, 1 << 16 | m),
        command(CNA, 0x1024, (k - 1) << 16 | k),
        command(CNA, 0x1028, 1),
        command(CNA, 0x102c, m),
        command(CNA, 0x1030, row_bytes(tile) * n),
        command(CNA, 0x1034, row_bytes(tile)),
        command(CNA, 0x1038, 1 << 24 | 1 << 16 | n),
        command(CNA, 0x1044, (k + 63) / 64),
        command(CNA, 0x1070, input),
        command(CNA, 0x107c, k / 16),
        command(CNA, 0x1084, 1 << 16 | m),
        command(CNA, 0x1088, k),
        command(CNA, 0x1110, tile->weight),
        command(CORE, 0x3014, (m - 1) << 16),
        command(CORE, 0x3018, n - 1),
        command(DPU, 0x4010, formats[tile->precision][1]),
        command(DPU, 0x4020, output),
        command(DPU, 0x4030, 0),
        command(DPU, 0x4034, m - 1),
        command(DPU, 0x403c, (n - 1) << 16 | (n - 1)),
        command(DPU, 0x4058, n - 1),
        command(DPU, 0x405c, (m - 1) << 16),
    };
    /* The rest of a real program sets stages that a plain product does not use. */
    for (size_t index = 0; index < COMMANDS; index++)
        program[index] = command(CNA, 0x1140 + 4 * (index % 16), 0);
    memcpy(program, shape, sizeof shape);
    program[COMMANDS] = 0;
    program[COMMANDS + 1] = command(PC, 0x0014, 0);
    program[COMMANDS + 2] = command(0x0041, 0, 0);
    program[COMMANDS + 3] = command(0x0081, 0x0008, 0xd);
}

static uint64_t output_size(const Tile *tile)
{
    return (tile->precision == INT4 ? 2 : 4) * declared_rows(tile) * tile->columns;
}

bool job_has_room(const CoreJob *job, const Tile *tile)
{
    return job->count < MOST_PROGRAMS &&
           job->input_bytes + declared_rows(tile) * row_bytes(tile) <= job->inputs.size &&
           job->output_bytes + output_size(tile) <= job->outputs.size;
}

static void copy_in(CoreJob *job, const Tile *tile)
{
    for (size_t row = 0; row < (size_t)tile->rows; row++) {
        const int8_t *from = tile->a + row * tile->a_stride * (tile->precision == FLOAT16 ? 2 : 1);
        char *to = job->inputs.memory + job->input_bytes;
        if (tile->precision != INT4)
            memcpy(to, from, row_bytes(tile));
        for (size_t index = 0; tile->precision == INT4 && index < row_bytes(tile); index++)
            to[index] = (char)((from[2 * index] & 15) | (from[2 * index + 1] & 15) << 4);
        job->input_bytes += row_bytes(tile) * (tile->precision == INT4 ? 2 : 1);
    }
}

void job_add(CoreJob *job, const Tile *tile)
{
    size_t offset = (size_t)job->count * PROGRAM_BYTES;
    uint64_t *program = (uint64_t *)(job->commands.memory + offset);
    write_program(program, tile, tile->input ?: job->inputs.address + job->input_bytes,
                  tile->output ?: job->outputs.address + job->output_bytes);
    if (double_has_fault("overrun"))
        program[20] = command(DPU, 0x4020, job->outputs.address + job->outputs.size - 16);
    if (job->count > 0) {
        program[-4] = command(PC, 0x0010, job->commands.address + offset);
        program[-3] = command(PC, 0x0014, (COMMANDS + 3) / 2);
    }
    char *task = job->tasks.memory + (size_t)40 * job->count;
    U32(task, 8) = 0xd;
    U32(task, 24) = tile->precision == INT4 ? 116 : COMMANDS;
    U64(task, 32) = job->commands.address + offset;
    if (!tile->input)
        copy_in(job, tile);
    job->output_bytes += output_size(tile);
    job->tiles[job->count++] = *tile;
}

static void copy_out(const Tile *tile, const void *sums)
{
    for (size_t row = 0; row < (size_t)tile->rows; row++) {
        int32_t *c = tile->c + row * tile->c_stride;
        if (!tile->adds)
            memset(c, 0, tile->columns * sizeof *c);
        for (size_t column = 0, at = row * tile->columns; column < (size_t)tile->columns;
             column++) {
            if (tile->precision == INT4)
                c[column] += ((const int16_t *)sums)[4 * at + column];
            else if (tile->precision == FLOAT16)
                ((float *)c)[column] += ((const float *)sums)[at + column];
            else
                c[column] += ((const int32_t *)sums)[at + column];
        }
    }
}

int jobs_timeout_ms(void)
{
    return (int)double_number(getenv("ORK_MM_TIMEOUT"), 60000);
}

void jobs_reset(int fd)
{
    ioctl(fd, 0xC0086440, (uint32_t[2]){6, 0});
}

bool job_submit(CoreJob *job, uint32_t flags)
{
    /* int4 has a timeout of its own, and never reads ORK_MM_TIMEOUT (src/npu/i4/run.c). */
    bool has_own_timeout = job->tiles->precision == INT4 && (flags & 0x2);
    uint64_t timeout = (uint64_t)(has_own_timeout ? 1500 : jobs_timeout_ms()) << 32;
    uint64_t range = (uint64_t)job->count << 32;
    uint64_t request[13] = {
        timeout | flags, range, 0, job->tasks.object, 0, 0, 0, job->core_mask, range, range, range};
    bool done = ioctl(job->tasks.fd, 0xC0686441, request) == 0;
    jobs_hardware_ns += (double)request[6];
    jobs_ioctl_us += (double)request[6] / 1e3;
    if (!done) {
        fputs("[ork] WARNING: RKNPU_SUBMIT ioctl failed\n", stderr);
        jobs_reset(job->tasks.fd);
    }
    return done;
}

void job_fetch(const CoreJob *job)
{
    ioctl(job->tasks.fd, 0xC0206445, (uint64_t[4]){2, job->outputs.object, 0, job->outputs.size});
}

void job_finish(CoreJob *job, bool copies_out)
{
    const char *sums = job->outputs.memory;
    for (const Tile *tile = job->tiles; tile < job->tiles + job->count; sums += output_size(tile++))
        if (copies_out && !tile->output)
            copy_out(tile, sums);
    job->count = 0;
    job->input_bytes = job->output_bytes = 0;
}
