#include "common/common.h"

#include <string.h>
#include <time.h>

void failure_warn(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fprintf(stderr, "aba-ork: warning: %s\n", text);
}

char *system_path(const char *path)
{
    const char *root = g_getenv("ABA_ORK_ROOT");
    return g_build_filename(root ? root : "/", path, NULL);
}

const char *system_soc(void)
{
    static const char *const known[] = {"rk3588", "rk3576"};
    gsize size = 0;
    g_autofree char *path = system_path("/sys/firmware/devicetree/base/compatible"), *names = NULL;
    g_file_get_contents(path, &names, &size, NULL);
    for (size_t index = 0; names && index < G_N_ELEMENTS(known); index++)
        if (memmem(names, size, known[index], strlen(known[index])))
            return known[index];
    return "unknown";
}

double system_now_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}
