/* The runtime's ORK_* environment variables. */
#include "runtime/runtime.h"

#include <sched.h>
#include <string.h>
#include <unistd.h>

/* The runtime tests these with a bare getenv(). Others like them are caught once it has run. */
static const char *const presence_knobs[] = {
    "ORK_WEIGHT_SRAM", "ORK_NO_BF",           "ORK_SRAM_REGCMD",     "ORK_PROFILE",
    "ORK_NO_AFFINITY", "ORK_DEBUG_RESET",     "ORK_MC_DIAG",         "ORK_NO_GOV_WARN",
    "ORK_NO_SRAM_DB",  "ORK_COLSPLIT_NB",     "ORK_COLSPLIT_SERIAL", "ORK_CONSOLIDATE_I8",
    "ORK_ZC_OUT",      "ORK_NO_SLICE_RESCUE", "ORK_JOB_NONBLOCK",    "ORK_I4_BLOCKING",
};

/* It reads these with atoi(). */
static const char *const integer_knobs[] = {
    "ORK_NO_PINGPONG", "ORK_CHAIN_NC",    "ORK_KTILE",    "ORK_NPU_MC",
    "ORK_MM_TIMEOUT",  "ORK_NO_SIGCLEAN", "ORK_USE_ORKD", "ORK_IOVA_CEIL_MB",
};

static const struct {
    const char *name, *harm;
} unsafe_knobs[] = {
    {"ORK_BIMPORT_DOM", "can wedge the NPU"},
    {"ORK_RC_UNCACHED", "makes the runtime die of SIGBUS"},
};

static bool refuse_off(const char *name, const char *value, GError **error)
{
    return error_refuse(error,
                        "%s=%s turns the knob on: the runtime only asks whether it is set. "
                        "Unset it (in an experiment file, `%s: null`)",
                        name, value, name);
}

bool knobs_refuse_misread(const WatchedVariables *variables, GError **error)
{
    const WatchedVariable *misread = variables_find_misread(variables);
    return !misread || refuse_off(misread->name, misread->value, error);
}

bool knobs_refuse_misleading(GError **error)
{
    for (size_t index = 0; index < G_N_ELEMENTS(presence_knobs); index++) {
        const char *name = presence_knobs[index], *value = g_getenv(name);
        if (value && variables_says_off(value))
            return refuse_off(name, value, error);
    }
    for (size_t index = 0; index < G_N_ELEMENTS(integer_knobs); index++) {
        const char *name = integer_knobs[index], *value = g_getenv(name);
        if (value && !g_ascii_string_to_signed(value, 10, 0, G_MAXINT, NULL, NULL))
            return error_refuse(error,
                                "%s=%s is not a whole number, and the runtime reads a word as 0; "
                                "give a number or unset it",
                                name, value);
    }
    int ktile = rules_integer_knob("ORK_KTILE");
    if (g_getenv("ORK_KTILE") && (ktile == 0 || ktile % ORK_SHAPE_STEP != 0))
        failure_warn("ORK_KTILE=%d acts as ORK_KTILE=%d, not as the default; "
                     "give a multiple of %d or unset it",
                     ktile, ORK_DEFAULT_SLICE, ORK_SHAPE_STEP);
    return true;
}

bool knobs_refuse_unsafe(GError **error)
{
    for (size_t index = 0; index < G_N_ELEMENTS(unsafe_knobs); index++)
        if (g_getenv(unsafe_knobs[index].name))
            return error_refuse(error, "%s %s; unset it", unsafe_knobs[index].name,
                                unsafe_knobs[index].harm);
    if (rules_integer_knob("ORK_IOVA_CEIL_MB") > KNOBS_IOVA_CEILING_MIB)
        return error_refuse(error,
                            "ORK_IOVA_CEIL_MB above %d lets the address window fill up, which can "
                            "wedge the NPU; lower it or unset it",
                            KNOBS_IOVA_CEILING_MIB);
    if (rules_integer_knob("ORK_USE_ORKD") != 0)
        return error_refuse(error,
                            "with ORK_USE_ORKD the work is done in the daemon, where neither this "
                            "process's knobs nor its counters reach; stop orkd and unset it");
    return true;
}

/* llama.cpp's backend builds a .orkpack for the first .gguf on its command line, and from then on
 * loads it. The loader cuts slices of 1024, and the runtime goes on to read them by ORK_KTILE. */
bool knobs_refuse_for_model(char **command, GError **error)
{
    bool has_pack = g_getenv("ORK_ORKPACK_PATH") || g_getenv("ORK_PERSIST");
    for (char **word = command; *word; word++)
        has_pack |= strstr(*word, ".gguf") || strstr(*word, ".orkpack") ||
                    g_str_has_suffix(*word, "llama-bench");
    int depth = rules_slice_depth(TYPE_I8, G_MAXINT);
    if (!has_pack || depth == ORK_DEFAULT_SLICE)
        return true;
    return error_refuse(error,
                        "ORK_KTILE=%d would make the model's products wrong, and nothing would "
                        "show it: a .orkpack holds slices of %d. Unset it for llama.cpp",
                        depth, ORK_DEFAULT_SLICE);
}

void knobs_warn_of_inert(const WatchedVariables *variables, bool on_host)
{
    for (int index = 0; index < variables->count; index++)
        if (!variables->items[index].asked)
            failure_warn("%s does nothing: %s", variables->items[index].name,
                         on_host ? "it needs an RK3588, and this is the host library"
                                 : "the runtime never reads it for this call");
}

int knobs_integer_if_read(const WatchedVariables *variables, const char *name)
{
    return variables_was_asked(variables, name) ? rules_integer_knob(name) : 0;
}

/* The runtime pins its caller to the last CPU and its workers to the two before it. */
static bool owns_last_cpus(void)
{
    cpu_set_t own;
    if (sched_getaffinity(0, sizeof own, &own) != 0)
        return true;
    long count = sysconf(_SC_NPROCESSORS_ONLN);
    for (long cpu = MAX(0, count - 3); cpu < count; cpu++)
        if (!CPU_ISSET(cpu, &own))
            return false;
    return true;
}

void knobs_prepare_npu(void)
{
    g_setenv("ORK_PROFILE", "1", false);
    g_setenv("ORK_MC_DIAG", "1", false);
    g_setenv("ORK_MM_TIMEOUT", "3000", false); /* the runtime waits 60 s for a lost job */
    g_setenv("ORK_NO_SIGCLEAN", "1", true);
    if (!owns_last_cpus())
        g_setenv("ORK_NO_AFFINITY", "1", false);
}
