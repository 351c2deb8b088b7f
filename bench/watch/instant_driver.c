#include "instant_driver.h"

#include <drm.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/ioctl.h>

#include "abi/rknpu_abi.h"

static long calls;

long instant_driver_calls(void)
{
    return calls;
}

int ioctl(__attribute__((unused)) int fd, unsigned long request, ...)
{
    calls++;
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    struct drm_version *version = argument;
    RknpuMap *map = argument;
    if (request == DRM_IOCTL_VERSION)
        snprintf(version->name, version->name_len, "rknpu");
    else if (request == RKNPU_MAP)
        map->offset = map->handle;
    return 0;
}
