/* What the watcher adds to a submit, beside the cheapest ioctl that enters the kernel. The jobs
 * read in turn the 4,096 weights of a large model. */
#include "watch/watch.h"

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "abi/rknpu_abi.h"
#include "common/common.h"
#include "instant_driver.h"

enum { ROUNDS = 9, CALLS = 20000, WEIGHTS = 4096, BYTES = 1 << 16, COMMANDS = 112, MOST = 16 };
enum { TASKS_AT = BYTES, PROGRAMS_AT = 2 * BYTES, DATA_AT = 3 * BYTES, WEIGHTS_AT = 4 * BYTES };

static uint64_t command(uint64_t number, uint64_t value)
{
    return 1ULL << 48 | value << 16 | number;
}

static void write_program(uint64_t *program, uint64_t next_address)
{
    static const uint32_t settings[][2] = {
        {0x1110, WEIGHTS_AT}, {0x100c, 0},  {0x1020, 0x10001}, {0x1024, 1024},
        {0x1030, BYTES},      {0x1038, 64}, {0x1070, DATA_AT}, {0x4010, 4U << 29},
        {0x4020, DATA_AT},    {0x4030, 0},  {0x4034, 0},       {0x403c, 63},
    };
    for (size_t index = 0; index < COMMANDS; index++)
        program[index] = index < G_N_ELEMENTS(settings)
                             ? command(settings[index][0], settings[index][1])
                             : command(0x1140, index);
    program[COMMANDS - 4] = command(0x0010, next_address);
    program[COMMANDS - 3] = command(0x0014, COMMANDS / 2 - 1);
    program[COMMANDS - 1] = command(0x0008, 0xd);
}

/* With no programs, the ioctl goes to the kernel, which refuses it. */
static double best_ns(uint64_t *first_program, uint32_t programs)
{
    RknpuSubmit submit = {.task_object = TASKS_AT, .core_mask = 1, .ranges = {{0, programs}}};
    double best = G_MAXDOUBLE;
    for (int round = 0; round < ROUNDS; round++) {
        double start_us = system_now_us();
        for (uint64_t call = 0; call < CALLS; call++) {
            *first_program = command(0x1110, WEIGHTS_AT + call % WEIGHTS * BYTES);
            if (programs == 0)
                syscall(SYS_ioctl, -1, RKNPU_SUBMIT, &submit);
            else
                ioctl(-1, RKNPU_SUBMIT, &submit);
        }
        best = MIN(best, (system_now_us() - start_us) * 1e3 / CALLS);
    }
    return best;
}

int main(void)
{
    Watch *watch = watch_new(-1);
    int fd = memfd_create("device", 0);
    if (!watch || ftruncate(fd, DATA_AT) != 0)
        return 1;
    char *memory = mmap(NULL, DATA_AT, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    uint64_t *programs = (uint64_t *)(memory + PROGRAMS_AT);
    *(RknpuTask *)(memory + TASKS_AT) =
        (RknpuTask){.command_count = COMMANDS - 4, .commands_address = PROGRAMS_AT};
    for (size_t index = 0; index < MOST; index++)
        write_program(programs + index * COMMANDS, PROGRAMS_AT + (index + 1) * COMMANDS * 8);
    watch_attach(watch);
    for (uint64_t at = BYTES; at < WEIGHTS_AT + (uint64_t)WEIGHTS * BYTES; at += BYTES)
        ioctl(fd, RKNPU_CREATE, &(RknpuCreate){at, .size = BYTES, .object = at, .dma_address = at});

    double kernel_ns = best_ns(programs, 0), costs_ns[3] = {best_ns(programs, 1)};
    watch->jobs_to_decode = G_MAXLONG;
    costs_ns[1] = best_ns(programs, 1);
    costs_ns[2] = best_ns(programs, MOST);
    const char *const kinds[] = {"only counted", "of 1 program", "of 16 programs"};
    for (int index = 0; index < 3; index++)
        printf("a submit %s costs %.0f ns, %.2f times an ioctl that the kernel refuses (%.0f ns)\n",
               kinds[index], costs_ns[index], costs_ns[index] / kernel_ns, kernel_ns);
    return watch->work.incomplete || watch->timeline.count != 2UL * ROUNDS * CALLS ||
           watch->work.traffic[OPERAND_WEIGHT].bytes != (uint64_t)WEIGHTS * BYTES ||
           instant_driver_calls() < 3L * ROUNDS * CALLS;
}
