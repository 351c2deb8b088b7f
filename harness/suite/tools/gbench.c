// Google Benchmark takes the default of each flag from the environment. That reaches it through any
// script and harms no other program, so a program that is not known yet is asked in this way too.
#include "suite/tools/adapter.h"

static void ask(Call *call)
{
    call_drop(call, "--benchmark_(out|out_format|repetitions)");
    call_set(call, "BENCHMARK_OUT", "%s", call->results);
    call_set(call, "BENCHMARK_OUT_FORMAT", "json");
    // When a script runs several programs, each replaces the file, and stdout is read instead.
    call_set(call, "BENCHMARK_FORMAT", "json");
    double seconds = g_environ_getenv(call->envp, "BENCHMARK_MIN_TIME")
                         ? 0
                         : call_shorten(call, "--benchmark_min_time", 0.004);
    // Versions before 1.8 take no unit, and later ones take seconds for granted.
    if (seconds)
        call_set(call, "BENCHMARK_MIN_TIME", "%g", seconds);
    if (seconds && !g_environ_getenv(call->envp, "BENCHMARK_MIN_WARMUP_TIME"))
        call_set(call, "BENCHMARK_MIN_WARMUP_TIME", "0.0001");
    g_autofree char *filter = call_filter(call, adapter_pattern, "|");
    if (!filter)
        return;
    call_drop(call, "--benchmark_filter");
    call_set(call, "BENCHMARK_FILTER", "%s", filter);
}

const Adapter gbench_adapter = {
    "Google Benchmark",
    .banner = "\"library_build_type\":|^Run on \\(\\d+ X .* CPU",
    .time_flag = "--benchmark_min_time",
    .ask = ask,
    .read = adapter_read_json,
};
