/* Finds the NPU among the DRM nodes. No driver's own ioctl is sent before its name is known. */
#include "drm/npu.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/dma-heap.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <xf86drm.h>

/* Opens a node and keeps it if it is the NPU's first. Returns 0, or the errno of open(). */
static int inspect(DrmDevice *device, const char *path)
{
    int fd = open(path, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return errno;
    drmVersion *version = drmGetVersion(fd);
    const char *driver = version && version->name ? version->name : "none";
    bool is_npu = g_str_equal(driver, "rknpu");
    if (is_npu)
        g_ptr_array_add(device->nodes, g_strdup(path));
    else if (g_str_equal(path, device->path))
        device->foreign_driver = g_strdup(driver);
    drmFreeVersion(version);
    if (is_npu && device->fd < 0)
        device->fd = fd;
    else
        close(fd);
    return 0;
}

static GPtrArray *list_nodes(const char *preferred)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(paths, g_strdup(preferred));
    g_autofree char *folder = system_path("/dev/dri");
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        bool is_node = g_str_has_prefix(name, "card") || g_str_has_prefix(name, "renderD");
        if (is_node && !g_str_equal(path, preferred))
            g_ptr_array_add(paths, g_steal_pointer(&path));
    }
    return paths;
}

DrmDevice *device_find(GError **error)
{
    const char *chosen = g_getenv("ORK_NPU_CARD");
    g_autoptr(DrmDevice) device = g_new0(DrmDevice, 1);
    device->fd = -1;
    device->path = chosen ? g_strdup(chosen) : system_path("/dev/dri/card1");
    device->nodes = g_ptr_array_new_with_free_func(g_free);

    g_autoptr(GPtrArray) paths = list_nodes(device->path);
    g_autoptr(GError) unopened = NULL;
    for (guint index = 0; index < paths->len; index++) {
        const char *path = paths->pdata[index];
        int cause = inspect(device, path);
        if (chosen && device->fd < 0) {
            (void)error_refuse(
                error,
                "ORK_NPU_CARD=%s is not the NPU (%s); give its node's full path, or unset it",
                chosen, cause ? g_strerror(cause) : device->foreign_driver);
            return NULL;
        }
        if (cause != 0 && cause != ENOENT && !unopened)
            (void)error_fail(
                &unopened,
                "cannot open %s, which may be the NPU: %s; join the groups video and render", path,
                g_strerror(cause));
    }
    if (device->fd >= 0) {
        g_free(device->path);
        device->path = g_strdup(device->nodes->pdata[0]);
    } else if (unopened) {
        g_propagate_error(error, g_steal_pointer(&unopened));
        return NULL;
    }
    return g_steal_pointer(&device);
}

void device_free(DrmDevice *device)
{
    if (device->fd >= 0)
        close(device->fd);
    g_ptr_array_unref(device->nodes);
    g_free(device->foreign_driver);
    g_free(device->path);
    g_free(device);
}

bool device_require(const DrmDevice *device, GError **error)
{
    if (device->fd >= 0)
        return true;
    g_autofree char *seen =
        device->foreign_driver
            ? g_strdup_printf(" (%s has the driver %s)", device->path, device->foreign_driver)
            : g_strdup("");
    return error_fail(error,
                      "no DRM node has the rknpu driver%s; this needs an RK3588 or RK3576 "
                      "with Rockchip's kernel",
                      seen);
}

DrmDevice *device_open(GError **error)
{
    g_autoptr(DrmDevice) device = device_find(error);
    return device && device_require(device, error) ? g_steal_pointer(&device) : NULL;
}

bool device_call(const DrmDevice *device, unsigned long request, void *argument,
                 const char *purpose, GError **error)
{
    if (drmIoctl(device->fd, request, argument) == 0)
        return true;
    return error_fail(error, "%s: the driver would not %s: %s", device->path, purpose,
                      g_strerror(errno));
}

bool device_get(const DrmDevice *device, uint32_t action, uint32_t *value, GError **error)
{
    RknpuAction query = {.action = action};
    /* Drivers from before SRAM support know neither question. */
    bool about_sram = action == RKNPU_GET_SRAM_TOTAL || action == RKNPU_GET_SRAM_FREE;
    if (drmIoctl(device->fd, RKNPU_ACTION, &query) != 0 && !(about_sram && errno == EINVAL))
        return error_fail(error, "%s: the driver would not answer action %u: %s", device->path,
                          action, g_strerror(errno));
    *value = query.value;
    return true;
}

char *device_heap_trouble(void)
{
    const char *name = g_getenv("ORK_DMA_HEAP");
    g_autofree char *folder = system_path("/dev/dma_heap");
    g_autofree char *path = g_build_filename(folder, name && *name ? name : "system", NULL);
    struct dma_heap_allocation_data page = {BUFFER_PAGE_BYTES, .fd_flags = O_RDWR | O_CLOEXEC};
    g_autoptr(FILE) heap = fopen(path, "r+e");
    if (!heap || ioctl(fileno(heap), DMA_HEAP_IOCTL_ALLOC, &page) != 0)
        return g_strdup_printf(
            "This user cannot allocate from %s (%s), so llama.cpp copies its "
            "weights where the ork authors' runs import them. Give the user "
            "access to it, or run the trials as root with `system: {user: root}`.",
            path, g_strerror(errno));
    close((int)page.fd);
    return NULL;
}
