#include "drm/npu.h"

#include <errno.h>
#include <sys/mman.h>

bool buffer_check_flags(uint32_t flags, GError **error)
{
    if (flags & ~(uint32_t)RKNPU_ALL_FLAGS)
        return error_refuse(error, "flags %#x have bits that the driver lacks", flags);
    if ((flags & RKNPU_KERNEL_MAPPING) && (flags & (RKNPU_TRY_SRAM | RKNPU_TRY_NBUF)))
        return error_refuse(
            error,
            "flags %#x would put a buffer for task descriptors (0x40b) on the chip, "
            "which wedges the NPU; leave out bit %#x",
            flags, RKNPU_KERNEL_MAPPING);
    if (flags & RKNPU_SECURE)
        return error_refuse(error,
                            "flags %#x ask for secure memory, which the CPU cannot check; "
                            "leave out bit %#x",
                            flags, RKNPU_SECURE);
    return true;
}

static bool map(Buffer *buffer, GError **error)
{
    RknpuMap request = {.handle = buffer->handle};
    if (!device_call(buffer->device, RKNPU_MAP, &request, "map a buffer", error))
        return false;
    void *memory = mmap(NULL, buffer->size, PROT_READ | PROT_WRITE, MAP_SHARED, buffer->device->fd,
                        (off_t)request.offset);
    if (memory == MAP_FAILED)
        return error_fail(error, "%s: cannot map %zu bytes: %s", buffer->device->path, buffer->size,
                          g_strerror(errno));
    buffer->memory = memory;
    return true;
}

static Buffer *create(const DrmDevice *device, size_t size, uint32_t flags, GError **error)
{
    RknpuCreate request = {.flags = flags, .size = size, .core_mask = 1};
    if (!buffer_check_flags(flags, error) ||
        !device_call(device, RKNPU_CREATE, &request, "create a buffer", error))
        return NULL;
    g_autoptr(Buffer) buffer = g_new(Buffer, 1);
    *buffer = (Buffer){
        device, request.handle, request.object, request.dma_address, size, request.sram_size, NULL};
    return map(buffer, error) ? g_steal_pointer(&buffer) : NULL;
}

/* The driver does not report what it placed in NBUF. It does map every such buffer from the start
 * of NBUF (rknpu_gem_mmap_cache), so the pages that a second buffer shares are the ones there. */
static bool measure_nbuf(Buffer *buffer, uint32_t flags, GError **error)
{
    g_autoptr(Buffer) twin = create(buffer->device, buffer->size, flags, error);
    if (!twin)
        return false;
    for (size_t offset = 0; offset < buffer->size; offset += BUFFER_PAGE_BYTES) {
        volatile uint64_t *own = (uint64_t *)((char *)buffer->memory + offset);
        volatile uint64_t *other = (uint64_t *)((char *)twin->memory + offset);
        uint64_t changed = ~*other;
        *own = changed;
        if (*other == changed)
            buffer->sram_bytes += BUFFER_PAGE_BYTES;
    }
    return true;
}

Buffer *buffer_new(const DrmDevice *device, size_t size, uint32_t flags, GError **error)
{
    g_autoptr(Buffer) buffer = create(device, size, flags, error);
    bool may_be_in_nbuf = buffer && (flags & RKNPU_TRY_NBUF) && buffer->sram_bytes == 0;
    return !may_be_in_nbuf || measure_nbuf(buffer, flags, error) ? g_steal_pointer(&buffer) : NULL;
}

uint32_t buffer_on_chip_flag(void)
{
    return g_str_equal(system_soc(), "rk3576") ? RKNPU_TRY_NBUF : RKNPU_TRY_SRAM;
}

uint32_t buffer_flags(BufferMapping mapping, bool on_chip)
{
    static const uint32_t flags[] = {
        [MAPPING_UNCACHED] = RKNPU_LIMIT_ALIGNMENT,
        [MAPPING_WRITE_COMBINED] = RKNPU_WRITE_COMBINE,
        [MAPPING_CACHEABLE] = RKNPU_CACHEABLE,
    };
    return RKNPU_NON_CONTIGUOUS | flags[mapping] | (on_chip ? buffer_on_chip_flag() : 0);
}

void buffer_free(Buffer *buffer)
{
    if (buffer->memory)
        munmap(buffer->memory, buffer->size);
    RknpuDestroy request = {.handle = buffer->handle, .object = buffer->object};
    g_autoptr(GError) error = NULL;
    if (!device_call(buffer->device, RKNPU_DESTROY, &request, "destroy a buffer", &error))
        failure_warn("%s", error->message);
    g_free(buffer);
}

bool buffer_sync(const Buffer *buffer, uint32_t direction, GError **error)
{
    RknpuSync request = {.direction = direction, .object = buffer->object, .size = buffer->size};
    return device_call(buffer->device, RKNPU_SYNC, &request, "flush a buffer", error);
}
