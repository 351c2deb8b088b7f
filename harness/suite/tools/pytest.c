// pytest-benchmark, which is asked through the environment, so that any script may run it. It times
// a function to calibrate its rounds, and that is the warm-up.
#include <string.h>

#include "base/install.h"
#include "suite/tools/adapter.h"

static void ask(Call *call)
{
    g_autoptr(GString) options = g_string_new(g_environ_getenv(call->envp, "PYTEST_ADDOPTS"));
    double seconds = strstr(options->str, "--benchmark-max-time")
                         ? 0
                         : call_shorten(call, "--benchmark-max-time", 0.02);
    if (seconds)
        g_string_append_printf(options, " --benchmark-max-time=%g", seconds);
    call_drop(call, "--benchmark-json");
    call_set(call, "PYTEST_ADDOPTS", "%s --benchmark-only --benchmark-enable --benchmark-json=%s",
             options->str, call->results);

    // pytest finds the plugin by itself, and all still works where a script hides it.
    g_autofree char *plugin = install_data("harness/suite/pytest-plugin");
    const char *path = g_environ_getenv(call->envp, "PYTHONPATH") ?: "";
    call_set(call, "PYTHONPATH", "%s%s%s", path, *path ? ":" : "", plugin);
    call->path_variable = "PYTHONPATH";
    call->path_folder = g_intern_string(plugin);
    g_autofree char *filter = call_filter(call, NULL, "\n");
    call_set(call, "ABA_PYTEST_ONLY", "%s", filter ?: "");
}

const Adapter pytest_adapter = {
    "pytest-benchmark",
    .command = "py\\.?test(-3)?",
    .banner = "^Legend:\n  Outliers: ",
    .in_script = "^Legend:",
    .time_flag = "--benchmark-max-time",
    .ask = ask,
    .read = adapter_read_json,
};
