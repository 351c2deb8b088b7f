// JMH, as `java -jar benchmarks.jar`. It refuses a flag that is given twice.
#include "suite/tools/adapter.h"

static void ask(Call *call)
{
    if (!call->tool)
        return;
    call_drop(call, "--?(rf|rff|f)");
    call_add(call, "-rf=json");
    call_add(call, "-rff=%s", call->results);
    call_add(call, "-f=1");
    // A fresh JVM needs most of its time to warm up.
    double seconds = call_shorten(call, "--?(wi|w|i|r)", 0.1);
    if (seconds) {
        call_add(call, "-wi=5");
        call_add(call, "-w=%.0fms", 1e3 * seconds);
        call_add(call, "-i=2");
        call_add(call, "-r=%.0fms", 1e3 * seconds);
    }
    // A pattern to include would add to the user's, so all the other benchmarks are excluded.
    g_autofree char *filter = call_filter(call, adapter_pattern, "|");
    if (filter)
        call_add(call, "-e=^(?!%s)", filter);
}

const Adapter jmh_adapter = {
    "JMH",
    .command = "org\\.openjdk\\.jmh\\.Main",
    .inside = {"META-INF/BenchmarkList"},
    .banner = "^# Run complete\\. Total time: ",
    .time_flag = "-w or -r",
    .ask = ask,
    .read = adapter_read_json,
};
