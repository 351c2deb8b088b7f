/* The lower half of the runtime's double: its buffers, and jobs of programs for one core. */
#pragma once

#include <stddef.h>

#include "doubles.h"

enum { PROGRAM_BYTES = 896, MOST_PROGRAMS = 65536 / PROGRAM_BYTES };

typedef struct {
    int fd;
    uint32_t handle;
    uint64_t object, address, size, sram_size;
    char *memory; /* NULL when it could not be made */
} DeviceMemory;

/* One program: rows x depth by depth x columns. */
typedef struct {
    int rows, depth, columns;
    uint64_t weight;
    const int8_t *a;
    int32_t *c;             /* floats for fp16 */
    int a_stride, c_stride; /* in values */
    int precision;
    uint64_t input, output; /* where the NPU finds a and c; 0 to go through the job's own buffers */
    bool adds;              /* to what c holds */
} Tile;

typedef struct {
    DeviceMemory commands, tasks, inputs, outputs;
    uint32_t core_mask;
    Tile tiles[MOST_PROGRAMS];
    int count;
    uint64_t input_bytes, output_bytes;
} CoreJob;

/* Sums over all submits. */
extern double jobs_ioctl_us, jobs_hardware_ns;

DeviceMemory memory_new(int fd, size_t size, uint32_t flags, uint32_t domain);

/* Memory from the DMA heap, as a .orkpack's weights get. Without the heap, `memory` is NULL. */
DeviceMemory memory_import(int fd, size_t size);
void memory_free(DeviceMemory *memory);

void job_init(CoreJob *job, int fd, int core, size_t command_bytes, uint32_t command_flags);
void job_clear(CoreJob *job);

/* Whether the tile can be added before the job is run. */
bool job_has_room(const CoreJob *job, const Tile *tile);
void job_add(CoreJob *job, const Tile *tile);

/* Whether the ioctl succeeded. If not, it warns and resets the NPU, as the runtime does. */
bool job_submit(CoreJob *job, uint32_t flags);
void jobs_reset(int fd);
int jobs_timeout_ms(void);

/* Fetches the job's outputs, and makes room for the next job. */
void job_fetch(const CoreJob *job);
void job_finish(CoreJob *job, bool copies_out);
