/* The ioctls of Rockchip's rknpu DRM driver that the probes use and the watcher reads.
 * Source: driver 0.9.8, rknpu_ioctl.h. Other drivers give these numbers other meanings. */
#pragma once

#include <linux/ioctl.h>

#include "abi/ork_abi.h"

typedef struct {
    uint32_t action;
    uint32_t value;
} RknpuAction;

/* Drivers before 0.9.6 end at sram_size; the DRM core cuts the argument to fit. */
typedef struct {
    uint32_t handle;
    uint32_t flags;
    uint64_t size;
    uint64_t object;
    uint64_t dma_address;
    uint64_t sram_size;
    int32_t iommu_domain;
    uint32_t core_mask;
} RknpuCreate;

typedef struct {
    uint32_t handle;
    uint32_t reserved;
    uint64_t offset;
} RknpuMap;

typedef struct {
    uint32_t handle;
    uint32_t reserved;
    uint64_t object;
} RknpuDestroy;

/* The driver takes `object` for a kernel pointer, unchecked: it must be a live buffer's. */
typedef struct {
    uint32_t direction;
    uint32_t reserved;
    uint64_t object;
    uint64_t offset;
    uint64_t size;
} RknpuSync;

typedef struct {
    uint32_t start, count;
} RknpuTaskRange;

/* One job. The driver ignores its own task_start on a chip with several cores. */
typedef struct {
    uint32_t flags, timeout_ms;
    uint32_t task_start, task_count, tasks_done;
    int32_t priority;
    uint64_t task_object;
    uint32_t iommu_domain, reserved;
    uint64_t base_address;
    int64_t hardware_ns;
    uint32_t core_mask;
    int32_t fence;
    RknpuTaskRange ranges[5]; /* by core; from the third on when the job has three cores */
} RknpuSubmit;

/* An entry of a job's task buffer: where one program is. */
typedef struct {
    uint32_t flags, operation, enable_mask, interrupt_mask, interrupt_clear, interrupt_status;
    uint32_t command_count, command_offset;
    uint64_t commands_address;
} RknpuTask;

#define RKNPU_ACTION _IOWR('d', 0x40, RknpuAction)
#define RKNPU_SUBMIT _IOWR('d', 0x41, RknpuSubmit)
#define RKNPU_CREATE _IOWR('d', 0x42, RknpuCreate)
#define RKNPU_MAP _IOWR('d', 0x43, RknpuMap)
#define RKNPU_DESTROY _IOWR('d', 0x44, RknpuDestroy)
#define RKNPU_SYNC _IOWR('d', 0x45, RknpuSync)

enum {
    RKNPU_GET_DRIVER_VERSION = 1, /* major x 10000 + minor x 100 + patch */
    RKNPU_RESET = 6,
    RKNPU_GET_SRAM_TOTAL = 22,
    RKNPU_GET_SRAM_FREE = 23,
};

enum {
    RKNPU_NON_CONTIGUOUS = 0x1,
    RKNPU_CACHEABLE = 0x2,
    RKNPU_WRITE_COMBINE = 0x4,
    RKNPU_KERNEL_MAPPING = 0x8, /* what task descriptors are made with */
    RKNPU_SECURE = 0x40,
    RKNPU_TRY_SRAM = 0x100,
    RKNPU_TRY_NBUF = 0x200,
    RKNPU_LIMIT_ALIGNMENT = 0x400,
    RKNPU_ALL_FLAGS = 0x7ff,
};

enum { RKNPU_TO_DEVICE = 1, RKNPU_FROM_DEVICE = 2 };
enum { RKNPU_JOB_NONBLOCK = 0x2, RKNPU_JOB_PINGPONG = 0x4 };

/* A request's number holds the size of its argument, so these check both. */
_Static_assert(RKNPU_ACTION == 0xC0086440, "8 bytes");
_Static_assert(RKNPU_SUBMIT == 0xC0686441, "104 bytes");
_Static_assert(RKNPU_CREATE == 0xC0306442, "48 bytes");
_Static_assert(RKNPU_MAP == 0xC0106443, "16 bytes");
_Static_assert(RKNPU_DESTROY == 0xC0106444, "16 bytes");
_Static_assert(RKNPU_SYNC == 0xC0206445, "32 bytes");
ORK_ASSERT_OFFSET(RknpuAction, value, 4);
ORK_ASSERT_OFFSET(RknpuSubmit, task_object, 24);
ORK_ASSERT_OFFSET(RknpuSubmit, iommu_domain, 32);
ORK_ASSERT_OFFSET(RknpuSubmit, core_mask, 56);
ORK_ASSERT_OFFSET(RknpuSubmit, ranges, 64);
ORK_ASSERT_OFFSET(RknpuTask, command_count, 24);
ORK_ASSERT_OFFSET(RknpuTask, commands_address, 32);
ORK_ASSERT_OFFSET(RknpuCreate, flags, 4);
ORK_ASSERT_OFFSET(RknpuCreate, size, 8);
ORK_ASSERT_OFFSET(RknpuCreate, object, 16);
ORK_ASSERT_OFFSET(RknpuCreate, dma_address, 24);
ORK_ASSERT_OFFSET(RknpuCreate, sram_size, 32);
ORK_ASSERT_OFFSET(RknpuCreate, iommu_domain, 40);
ORK_ASSERT_OFFSET(RknpuCreate, core_mask, 44);
ORK_ASSERT_OFFSET(RknpuMap, offset, 8);
ORK_ASSERT_OFFSET(RknpuDestroy, object, 8);
ORK_ASSERT_OFFSET(RknpuSync, object, 8);
ORK_ASSERT_OFFSET(RknpuSync, offset, 16);
ORK_ASSERT_OFFSET(RknpuSync, size, 24);
