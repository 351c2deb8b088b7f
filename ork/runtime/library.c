#include "runtime/runtime.h"

#include <dlfcn.h>
#include <errno.h>
#include <gnu/lib-names.h>
#include <link.h>
#include <string.h>

#define HOST_NAME "libork_host.so"

typedef struct {
    size_t offset;
    bool required;
    const char *name;
} LibrarySymbol;

static const LibrarySymbol symbols[] = {
    {offsetof(Library, init), true, "ork_npu_init"},
    {offsetof(Library, free), true, "ork_npu_free"},
    {offsetof(Library, version), true, "ork_npu_version"},
    {offsetof(Library, soc), true, "ork_npu_soc"},
    {offsetof(Library, cores), true, "ork_npu_cores"},
    {offsetof(Library, set_core_budget), true, "ork_npu_set_core_budget"},
    {offsetof(Library, free_weight), false, "ork_mm_free"},
    {offsetof(Library, forget_weight), false, "ork_w_free"},
    {offsetof(Library, validated), false, "ork_npu_validated"},
    {offsetof(Library, dma_alloc), false, "ork_dma_alloc_flags"},
    {offsetof(Library, dma_free), false, "ork_dma_free"},
    {offsetof(Library, host_kernel), false, "ork_host_kernel"},
    {offsetof(Library, host_last_call), false, "ork_host_last_call"},
    {offsetof(Library, recover), false, "ork_npu_recover"},
    {offsetof(Library, io_failures), false, "ork_io_failures"},
    {offsetof(Library, submit_timing), false, "ork_npu_floor_timing"},
    {offsetof(Library, core_timing), false, "ork_npu_mc_timing"},
    {offsetof(Library, phase_timing), false, "ork_npu_db_timing"},
    {offsetof(Library, poll_us), false, "ork_npu_db_poll"},
};

static void bind_operations(Library *library, void *handle, DataType type)
{
    void *addresses[OPERATION_COUNT];
    for (Operation operation = 0; operation < OPERATION_COUNT; operation++) {
        const char *const *names = type_rules[type].symbols[operation];
        void *by_new_name = dlsym(handle, names[0]);
        addresses[operation] = by_new_name ?: dlsym(handle, names[1]);
        library->has_old_names |= !by_new_name && addresses[operation];
    }
    _Static_assert(sizeof(Operations) == sizeof addresses, "one function for each operation");
    memcpy(&library->operations[type], addresses, sizeof addresses);
}

static bool bind_symbols(Library *library, void *handle, GError **error)
{
    for (size_t index = 0; index < G_N_ELEMENTS(symbols); index++) {
        const LibrarySymbol *symbol = &symbols[index];
        void *address = dlsym(handle, symbol->name);
        if (!address && symbol->required)
            return failure_set(error, FAILURE_FAILED, "%s is not an ork runtime: it has no %s",
                               library->path, symbol->name);
        memcpy((char *)library + symbol->offset, &address, sizeof address);
    }
    for (DataType type = 0; type < TYPE_COUNT; type++)
        bind_operations(library, handle, type);
    return true;
}

static Library *adopt(void *handle, GError **error)
{
    struct link_map *map = NULL;
    dlinfo(handle, RTLD_DI_LINKMAP, &map);
    g_autoptr(Library) library = g_new0(Library, 1);
    library->path = g_strdup(map->l_name);
    library->image = g_mapped_file_new(library->path, false, error);
    if (!library->image || !bind_symbols(library, handle, error))
        return NULL;
    return g_steal_pointer(&library);
}

static void *load(const char *file)
{
    /* libork_npu.so calls libm without linking to it. */
    dlopen(LIBM_SO, RTLD_NOW | RTLD_GLOBAL);
    return dlopen(file, RTLD_NOW);
}

Library *library_open(const char *path, GError **error)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    void *handle = load(absolute);
    if (handle)
        return adopt(handle, error);
    g_set_error(error, FAILURE,
                g_file_test(absolute, G_FILE_TEST_EXISTS) ? FAILURE_FAILED : FAILURE_REFUSED,
                "cannot load the runtime: %s", dlerror());
    return NULL;
}

Library *library_open_npu(GError **error)
{
    void *handle = load(LIBRARY_NPU_NAME);
    if (handle)
        return adopt(handle, error);
    /* The loader names the file that it missed, which may be one that the runtime needs. */
    const char *cause = dlerror();
    if (!g_str_has_prefix(cause, LIBRARY_NPU_NAME ": ") || !strstr(cause, g_strerror(ENOENT)))
        g_set_error(error, FAILURE, FAILURE_FAILED,
                    "cannot load " LIBRARY_NPU_NAME ": %s; rebuild it, or use --backend host",
                    cause);
    return NULL;
}

/* The libraries' folder relative to the installed program's, such as "../libexec/aba". */
static char *installed_route(void)
{
    g_auto(GStrv) from = g_strsplit(ORK_BIN_DIR, "/", -1);
    g_auto(GStrv) to = g_strsplit(ORK_LIBEXEC_DIR, "/", -1);
    size_t shared = 0;
    while (from[shared] && g_strcmp0(from[shared], to[shared]) == 0)
        shared++;
    GString *route = g_string_new(".");
    for (size_t index = shared; from[index]; index++)
        g_string_append(route, "/..");
    for (size_t index = shared; to[index]; index++)
        g_string_append_printf(route, "/%s", to[index]);
    return g_string_free(route, false);
}

char *library_find_own(const char *name, GError **error)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = program ? g_path_get_dirname(program) : g_strdup(ORK_BIN_DIR);
    g_autofree char *route = installed_route();
    g_autofree char *beside = g_build_filename(folder, name, NULL);
    g_autofree char *installed = g_build_filename(folder, route, name, NULL);
    if (g_file_test(beside, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&beside);
    if (g_file_test(installed, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&installed);
    g_set_error(error, FAILURE, FAILURE_FAILED, "%s is at neither %s nor %s; install aba again",
                name, beside, installed);
    return NULL;
}

Library *library_open_host(GError **error)
{
    g_autofree char *path = library_find_own(HOST_NAME, error);
    return path ? library_open(path, error) : NULL;
}

void library_free(Library *library)
{
    g_clear_pointer(&library->image, g_mapped_file_unref);
    g_free(library->path);
    g_free(library);
}

bool library_names_knob(const Library *library, const char *name)
{
    return memmem(g_mapped_file_get_contents(library->image),
                  g_mapped_file_get_length(library->image), name, strlen(name) + 1) != NULL;
}

bool library_task_bytes(const Library *library, int stated, int *bytes, GError **error)
{
    if (library->has_old_names && stated == 0)
        return failure_set(error, FAILURE_REFUSED,
                           "%s has the old symbol names, so a chain's task may be 32 or 40 bytes. "
                           "If ork_mm_task_i8 in its header has a cstride field, give "
                           "--task-bytes 40, else 32 (or set ABA_ORK_TASK_BYTES)",
                           library->path);
    if (!library->has_old_names && stated == sizeof(OrkShortTask))
        return failure_set(error, FAILURE_REFUSED,
                           "%s has the new symbol names, so its tasks are 40 bytes; "
                           "leave out --task-bytes",
                           library->path);
    *bytes = stated ? stated : (int)sizeof(OrkTask);
    return true;
}
