/* What the watcher's files share. Whoever calls these holds the Watch's lock. */
#pragma once

#include <stddef.h>
#include <string.h>

#include "abi/rknpu_abi.h"
#include "watch/watch.h"

/* For an array of items that each start with a uint64_t, by which it is sorted: how many of them
 * are at most `key`. */
static inline size_t sorted_rank(const void *items, size_t count, size_t size, uint64_t key)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = (low + count) / 2;
        if (*(const uint64_t *)((const char *)items + middle * size) <= key)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

/* Puts `item` in place of the items from `first` up to `end`, or for NULL only removes those. */
static inline void sorted_splice(void *items, size_t *count, size_t size, size_t first, size_t end,
                                 const void *item)
{
    char *at = (char *)items + first * size;
    memmove(item ? at + size : at, (char *)items + end * size, (*count - end) * size);
    if (item)
        memcpy(at, item, size);
    *count = *count - (end - first) + (item != NULL);
}

/* The ioctl that the process would have called without the watcher: libc's, as a rule. */
int driver_ioctl(int fd, unsigned long request, void *argument);

/* One of the NPU's buffers that this process has made and not destroyed. */
typedef struct {
    uint64_t place; /* its domain and address, by which buffers are sorted */
    int fd;
    RknpuCreate made; /* as the driver answered; the SRAM comes first in the buffer */
    uint64_t number;  /* from 1, over all watched processes */
    bool direct;      /* the caller asked for it, for inputs or outputs of its own */
    bool touched;     /* a decoded program points into it */
    void *view;       /* the watcher's own mapping, or NULL */
} WatchedBuffer;

/* If memory runs out the buffer is left out, and what points into it is not decoded. */
void buffers_add(WatchedBuffer buffer);
void buffers_remove(int fd, uint32_t handle);

/* Both return NULL for none. A result lasts until the next add or remove. */
WatchedBuffer *buffers_find_object(uint64_t object);
WatchedBuffer *buffers_find_address(uint32_t domain, uint64_t address);

/* The content of a buffer at `offset`, or NULL if it cannot be read. The words are volatile because
 * an uncached buffer takes only aligned loads. */
const volatile uint64_t *buffers_read(WatchedBuffer *buffer, uint64_t offset, uint64_t bytes);
void buffers_close_views(void);

enum { REGCMD_ADDRESS_REGISTERS = 9, REGCMD_REGISTERS = 21 };

/* The registers that the decoder reads. */
typedef struct {
    uint32_t values[REGCMD_REGISTERS];
    uint32_t written; /* a bit for each */
} RegisterFile;

/* What a job's programs have left in one core's registers. It starts as zeros. Rockchip's own
 * runtime writes two programs in full, and after that only what changes. */
typedef struct {
    RegisterFile latest, banks[2];
    unsigned programs;
} RegcmdHistory;

/* A range of the NPU's addresses. A program may use an operand although its job has not said
 * where that is or how large: then it is not `known`. */
typedef struct {
    bool used, known;
    uint32_t address;
    uint64_t bytes;
} RegcmdRange;

typedef struct {
    RegcmdRange ranges[OPERAND_COUNT];
    uint32_t depth; /* the K of a product, or 0 */
    JobShape shape;
    uint32_t addresses[REGCMD_ADDRESS_REGISTERS]; /* of all its data, in a fixed order, or 0 */
    uint32_t next_address;                        /* of the next program, or 0 */
    size_t next_count;                            /* of its commands */
    uint64_t digest;                              /* of every command, less the addresses */
} Regcmd;

/* Decodes one program. `address` is where the NPU finds `commands`. */
Regcmd regcmd_decode(RegcmdHistory *history, const volatile uint64_t *commands, size_t count,
                     uint32_t address);

/* How many commands the driver has the NPU fetch for a task's regcfg_amount. */
size_t regcmd_count(uint32_t amount);

/* Folds a value into a digest. The order matters. */
uint64_t regcmd_mix(uint64_t digest, uint64_t value);

/* The width of a precision in bits, or 0 if it is not published. */
uint32_t regcmd_bits(uint32_t precision);

/* `buffer` is the one that the range starts in, or NULL. */
void work_add_range(WatchedWork *work, Operand operand, const RegcmdRange *range,
                    const WatchedBuffer *buffer);

/* Adds a job that was followed to its end, by the digests of its programs and their placement. */
void work_add_job(WatchedWork *work, uint64_t kind, uint64_t placement);
void work_print(const WatchedWork *work, long calls, FILE *out);

/* Over all of the submit's cores. It reads no buffer. */
uint64_t job_count_programs(const RknpuSubmit *submit);

typedef struct {
    JobShape shape;
    uint64_t output_object; /* the buffer that its last program writes, or 0 */
    bool overruns;          /* it would write past a buffer, as the Watch's `refusal` tells */
} DecodedJob;

/* Adds the job to the Watch's work. With `trace`, each program gets lines on stderr. */
DecodedJob job_decode(Watch *watch, const RknpuSubmit *submit);

/* Call these just before and after the submit. The first returns NULL when the timeline is full,
 * and the second needs no lock. */
TimedJob *timeline_begin_job(JobTimeline *timeline, const RknpuSubmit *submit,
                             const DecodedJob *job);
void timeline_end_submit(TimedJob *job, const RknpuSubmit *submit, bool failed);

/* A job that does not block has no visible end. But it is over once the runtime fetches its output
 * from the buffer `object`, or resets the NPU, for which `object` is 0. */
void timeline_end_jobs(uint64_t object);

/* Prints the stalls, the NPU's share of the time, and the table of jobs by shape. */
void timeline_print(const JobTimeline *timeline, int cores, FILE *out);
