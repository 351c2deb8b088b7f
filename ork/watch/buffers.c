/* The NPU's buffers in this process, and the watcher's own way to the driver. */
#include "watch/parts.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <sys/mman.h>

/* A model has thousands of buffers, and each program has a dozen addresses to look up. */
static WatchedBuffer *buffers;
static size_t count, capacity;

typedef int Ioctl(int fd, unsigned long request, ...);

int driver_ioctl(int fd, unsigned long request, void *argument)
{
    static _Atomic(Ioctl *) next;
    if (!next)
        next = (Ioctl *)dlsym(RTLD_NEXT, "ioctl");
    return next(fd, request, argument);
}

static uint64_t place_of(uint32_t domain, uint64_t address)
{
    return (uint64_t)domain << 48 | address;
}

static void close_view(WatchedBuffer *buffer)
{
    if (buffer->view)
        munmap(buffer->view, buffer->made.size);
    buffer->view = NULL;
}

static void remove_at(size_t index)
{
    close_view(&buffers[index]);
    sorted_splice(buffers, &count, sizeof *buffers, index, index + 1, NULL);
}

void buffers_add(WatchedBuffer buffer)
{
    buffer.place = place_of(buffer.made.iommu_domain, buffer.made.dma_address);
    /* Closing the device frees its buffers unseen, and their addresses are given out again. */
    for (size_t index = count; index-- > 0;)
        if (buffers[index].made.object == buffer.made.object ||
            (buffers[index].place < buffer.place + buffer.made.size &&
             buffer.place < buffers[index].place + buffers[index].made.size))
            remove_at(index);
    if (count == capacity) {
        WatchedBuffer *grown = reallocarray(buffers, 2 * capacity + 64, sizeof *buffers);
        if (!grown)
            return;
        buffers = grown;
        capacity = 2 * capacity + 64;
    }
    size_t rank = sorted_rank(buffers, count, sizeof *buffers, buffer.place);
    sorted_splice(buffers, &count, sizeof *buffers, rank, rank, &buffer);
}

void buffers_remove(int fd, uint32_t handle)
{
    for (size_t index = count; index-- > 0;)
        if (buffers[index].fd == fd && buffers[index].made.handle == handle)
            remove_at(index);
}

WatchedBuffer *buffers_find_object(uint64_t object)
{
    /* Only the few task buffers are asked for, so where each was last found is worth keeping. */
    static size_t hints[61];
    size_t *hint = &hints[object % (sizeof hints / sizeof *hints)];
    for (size_t step = 0; step < count; step++, ++*hint) {
        *hint = *hint < count ? *hint : 0;
        if (buffers[*hint].made.object == object)
            return &buffers[*hint];
    }
    return NULL;
}

WatchedBuffer *buffers_find_address(uint32_t domain, uint64_t address)
{
    uint64_t place = place_of(domain, address);
    size_t rank = sorted_rank(buffers, count, sizeof *buffers, place);
    return rank && place - buffers[rank - 1].place < buffers[rank - 1].made.size
               ? &buffers[rank - 1]
               : NULL;
}

/* The whole buffer is mapped, since the driver maps all of its SRAM whatever length it is given. */
const volatile uint64_t *buffers_read(WatchedBuffer *buffer, uint64_t offset, uint64_t bytes)
{
    if (!buffer || offset % sizeof(uint64_t) != 0 || offset + bytes > buffer->made.size)
        return NULL;
    if (!buffer->view) {
        RknpuMap request = {.handle = buffer->made.handle};
        if (driver_ioctl(buffer->fd, RKNPU_MAP, &request) != 0)
            return NULL;
        void *view =
            mmap(NULL, buffer->made.size, PROT_READ, MAP_SHARED, buffer->fd, (off_t)request.offset);
        if (view == MAP_FAILED)
            return NULL;
        buffer->view = view;
    }
    return (const volatile uint64_t *)buffer->view + offset / sizeof(uint64_t);
}

void buffers_close_views(void)
{
    for (size_t index = 0; index < count; index++)
        close_view(&buffers[index]);
}
