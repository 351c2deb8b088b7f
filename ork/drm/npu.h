/* The NPU as its kernel driver offers it: the device, its buffers, and sole use of it. */
#pragma once

#include <stdint.h>
#include <sys/param.h>

#include "abi/rknpu_abi.h"
#include "common/common.h"

typedef struct {
    int fd;               /* -1 when the machine has no NPU */
    char *path;           /* the NPU's node, or else the one that the runtime would open */
    char *foreign_driver; /* with no NPU: the other driver that answers at `path`, or NULL */
    GPtrArray *nodes;     /* the paths of all the NPU's nodes, card and render */
} DrmDevice;

/* Looks at $ORK_NPU_CARD if that is set, else at every node. Finding no NPU is not an error;
 * finding none while a node could not be opened is. */
DrmDevice *device_find(GError **error);
void device_free(DrmDevice *device);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DrmDevice, device_free)

/* The same, but finding no NPU is an error. */
DrmDevice *device_open(GError **error);

/* Fails, saying what was seen instead, when there is no NPU. */
bool device_require(const DrmDevice *device, GError **error) MUST_CHECK;

/* One ioctl; `purpose` completes "the driver would not ...". */
bool device_call(const DrmDevice *device, unsigned long request, void *argument,
                 const char *purpose, GError **error) MUST_CHECK;

/* One of the RKNPU_GET_* values. A driver without SRAM support has 0 bytes of it. */
bool device_get(const DrmDevice *device, uint32_t action, uint32_t *value,
                GError **error) MUST_CHECK;

/* Tries the DMA heap from which the runtime imports a model's weights. Returns why this user cannot
 * allocate from it, or NULL. */
char *device_heap_trouble(void);

enum { BUFFER_PAGE_BYTES = 4096 };

/* A buffer of the NPU's, mapped into this process. */
typedef struct {
    const DrmDevice *device;
    uint32_t handle;
    uint64_t object;
    uint64_t address; /* the IOVA, at which the NPU finds it */
    size_t size;
    size_t sram_bytes; /* in SRAM or NBUF; the driver calls a partial placement a success */
    void *memory;      /* device memory if uncached, where an unaligned access raises SIGBUS */
} Buffer;

static inline size_t buffer_round_kib(int size_kib)
{
    return roundup((size_t)size_kib * 1024, BUFFER_PAGE_BYTES);
}

/* The flag that asks for this SoC's on-chip memory: SRAM, or the RK3576's NBUF. */
uint32_t buffer_on_chip_flag(void);

typedef enum { MAPPING_UNCACHED, MAPPING_WRITE_COMBINED, MAPPING_CACHEABLE } BufferMapping;

/* The flags of MEM_CREATE, as in the ork authors' examples/test_sram_bw.c. */
uint32_t buffer_flags(BufferMapping mapping, bool on_chip);

/* Refuses flags that are unknown, or known to wedge the NPU. */
bool buffer_check_flags(uint32_t flags, GError **error) MUST_CHECK;

/* Creates and maps `size` bytes, a whole number of pages, in IOMMU domain 0. */
Buffer *buffer_new(const DrmDevice *device, size_t size, uint32_t flags, GError **error);
void buffer_free(Buffer *buffer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Buffer, buffer_free)

/* Cleans (RKNPU_TO_DEVICE) or invalidates (RKNPU_FROM_DEVICE) a cacheable buffer's lines. */
bool buffer_sync(const Buffer *buffer, uint32_t direction, GError **error) MUST_CHECK;

/* Sole use of a healthy NPU: two processes on it at once wedge the IOMMU. The locks are open
 * descriptors, which are kept until this process ends. */

/* aba sets this for its trials while it holds the lock for them. */
#define GUARD_HELD_VARIABLE "ABA_ORK_LOCK_HELD"

/* Takes the lock that the ork authors' tools take, unless it was inherited, and one on the NPU's
 * nodes, waiting up to $ORK_NPU_LOCK_WAIT seconds. Then fails if another process has NPU memory
 * mapped, or if the kernel logged a failed job in the last two minutes; both are checked as far as
 * this user may look. */
bool guard_acquire(const DrmDevice *device, GError **error) MUST_CHECK;

/* Takes the authors' lock for a whole run of aba, whose trials need not use the NPU. It prints a
 * line once it has the lock, and keeps it until stdin closes. aba sends SIGTERM first. Without
 * that, aba has died and its trial may still run, so the lock is kept until the NPU is idle. */
bool guard_hold(GError **error) MUST_CHECK;
