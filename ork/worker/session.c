/* Chooses the backend and starts it. Also the command `info`, which does only that. */
#include "worker/command.h"

#define RUNTIME_DEFAULT_NODE "/dev/dri/card1"

static bool start_host(Session *session, GError **error)
{
    /* The host library never leaves the CPUs it was given, which is all that this knob asks. */
    variables_note(&session->watch->variables, "ORK_NO_AFFINITY", "1");
    watch_attach(session->watch);
    session->context = session->library->init();
    return session->context || error_fail(error, "out of memory");
}

static bool fall_back_to_host(Session *session, GError **error)
{
    g_clear_pointer(&session->library, library_free);
    g_autofree char *path = library_find_own("libork_host.so", error);
    session->library = path ? library_open(path, error) : NULL;
    return session->library && start_host(session, error);
}

static bool start_npu(Session *session, const DrmDevice *device, GError **error)
{
    const Library *library = session->library;
    if (!knobs_refuse_unsafe(error) || !guard_acquire(device, error))
        return false;

    /* The runtime sends its ioctls to card1 without asking whose it is. */
    if (!g_str_equal(device->path, RUNTIME_DEFAULT_NODE)) {
        if (device->foreign_driver && !library_names_knob(library, "ORK_NPU_CARD"))
            return error_fail(error,
                              "the NPU is %s, but this runtime only opens card1, which has the "
                              "driver %s; update the runtime",
                              device->path, device->foreign_driver);
        g_setenv("ORK_NPU_CARD", device->path, true);
    }
    knobs_prepare_npu();
    log_listen();
    timeline_start(&session->watch->timeline);
    watch_attach(session->watch);
    session->context = library->init();
    if (session->context)
        return true;
    if (!device_require(device, error))
        return false;
    return error_fail(error, "%s could not start on %s; see its messages above and `dmesg`",
                      library->path, device->path);
}

static bool start_npu_or_fall_back(Session *session, const SessionRequest *request, GError **error)
{
    g_autoptr(DrmDevice) device = device_find(error);
    if (!device)
        return false;
    if (device->fd < 0 && request->backend == BACKEND_AUTO) {
        failure_warn("found %s but no NPU, so the host library runs", session->library->path);
        return fall_back_to_host(session, error);
    }
    /* A runtime that the user named may try without an NPU, unless it would find another driver. */
    bool may_try = request->library_path && !device->foreign_driver;
    return (may_try || device_require(device, error)) && start_npu(session, device, error);
}

static bool start(Session *session, const SessionRequest *request, GError **error)
{
    if (!(session->watch = watch_new(-1)))
        return error_fail(error, "out of memory");
    session->watch->trace = request->trace;
    if (!knobs_refuse_misleading(error))
        return false;
    g_autoptr(GError) cause = NULL;
    /* A library may read its knobs in a constructor. Our own look at them must not count. */
    watch_attach(session->watch);
    if (request->library_path)
        session->library = library_open(request->library_path, &cause);
    else if (request->backend != BACKEND_HOST)
        session->library = library_open_npu(&cause);
    watch_attach(NULL);
    if (cause) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    if (!session->library && request->backend == BACKEND_NPU)
        return error_fail(error, "found no " LIBRARY_NPU_NAME "; this needs an RK3588 and the ork "
                                 "runtime: install it, or name it with --lib or ABA_ORK_LIB");
    if (!session->library)
        return fall_back_to_host(session, error);

    bool is_host = session->library->host_kernel != NULL;
    if (request->backend == (is_host ? BACKEND_NPU : BACKEND_HOST))
        return error_refuse(error, "%s is %s, which --backend rules out; change one of the two",
                            session->library->path,
                            is_host ? "the host library" : "an NPU runtime");
    return is_host ? start_host(session, error) : start_npu_or_fall_back(session, request, error);
}

Session *session_open(const SessionRequest *request, GError **error)
{
    g_autoptr(Session) session = g_new0(Session, 1);
    return start(session, request, error) ? g_steal_pointer(&session) : NULL;
}

void session_free(Session *session)
{
    if (session->context)
        session->library->free(session->context);
    g_clear_pointer(&session->library, library_free);
    g_free(session);
}

void session_print(const Session *session)
{
    const Library *library = session->library;
    metrics_text("backend", library->host_kernel ? "host" : "npu");
    metrics_text("runtime", library->version());
    metrics_text("soc", library->soc(session->context));
    if (library->host_kernel)
        metrics_text("kernel", library->host_kernel());
}

static void print_knobs(const Library *library)
{
    static const char *const of_interest[] = {
        "ORK_KTILE",       "ORK_NO_BF",       "ORK_NPU_MC",      "ORK_CHAIN_NC",
        "ORK_WEIGHT_SRAM", "ORK_SRAM_REGCMD", "ORK_NO_PINGPONG", "ORK_SMALLTILE",
    };
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t index = 0; index < G_N_ELEMENTS(of_interest); index++)
        if (library_names_knob(library, of_interest[index]))
            g_string_append_printf(names, "%s%s", names->len ? "," : "", of_interest[index]);
    metrics_text("knobs", names->len ? names->str : "none");
}

static bool run_info(char **arguments, GError **error)
{
    SessionRequest request = {0};
    const Option options[] = {
        {OPTION_BACKEND(&request.backend)}, {OPTION_LIB(&request.library_path)}, {0}};
    if (!options_parse(&command_info, arguments, options, NULL, error))
        return false;
    g_autoptr(Session) session = session_open(&request, error);
    if (!session)
        return false;
    const Library *library = session->library;
    session_print(session);
    metrics_number("cores", library->cores(session->context));
    if (library->validated)
        metrics_number("validated", library->validated(session->context));
    metrics_text("library", library->path);
    metrics_text("symbols", library->has_old_names ? "old" : "new");
    print_knobs(library);
    g_autofree char *trouble = library->host_kernel ? NULL : device_heap_trouble();
    if (!library->host_kernel)
        metrics_number("dma_heap", !trouble);
    if (trouble)
        fprintf(stderr, WATCH_NOTE "%s\n", trouble);
    return true;
}

const WorkerCommand command_info = {
    "info",
    "Say which backend would run, and what it has; runs no product",
    "  aba-ork info\n"
    "  aba-ork info --backend npu --lib ork-driver/libork_npu.so\n",
    run_info,
};
