#include "runtime/runtime.h"

#include <dlfcn.h>
#include <errno.h>
#include <gnu/lib-names.h>
#include <link.h>
#include <string.h>

static const struct {
    size_t offset;
    bool required;
    const char *name;
} symbols[] = {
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
        void *address = dlsym(handle, symbols[index].name);
        if (!address && symbols[index].required)
            return error_fail(error, "%s is not an ork runtime: it has no %s", library->path,
                              symbols[index].name);
        memcpy((char *)library + symbols[index].offset, &address, sizeof address);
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
    return library->image && bind_symbols(library, handle, error) ? g_steal_pointer(&library)
                                                                  : NULL;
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
    g_set_error(error, ORK_ERROR,
                g_file_test(absolute, G_FILE_TEST_EXISTS) ? EXIT_FAILED : EXIT_REFUSED,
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
        (void)error_fail(error,
                         "cannot load " LIBRARY_NPU_NAME ": %s; rebuild it, or use --backend host",
                         cause);
    return NULL;
}

char *library_find_own(const char *name, GError **error)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(program ?: ".");
    g_autofree char *beside = g_build_filename(folder, name, NULL);
    g_autofree char *installed = g_build_filename(folder, ORK_LIBEXEC_DIR, name, NULL);
    if (g_file_test(beside, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&beside);
    if (g_file_test(installed, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&installed);
    (void)error_fail(error, "%s is at neither %s nor %s; install aba again", name, beside,
                     installed);
    return NULL;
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
        return error_refuse(error,
                            "%s has the old symbol names, so a chain's task may be 32 or 40 bytes. "
                            "If ork_mm_task_i8 in its header has a cstride field, give "
                            "--task-bytes 40, else 32 (or set ABA_ORK_TASK_BYTES)",
                            library->path);
    if (!library->has_old_names && stated == sizeof(OrkShortTask))
        return error_refuse(error,
                            "%s has the new symbol names, so its tasks are 40 bytes; "
                            "leave out --task-bytes",
                            library->path);
    *bytes = stated ? stated : (int)sizeof(OrkTask);
    return true;
}
