// python -m timeit, which has one benchmark and gives the best of its repeats.
#include "suite/tools/adapter.h"

#define RESULT "^(\\d+) loops?, best of \\d+: (\\S+) ([num]?sec) per loop"

static void ask(Call *call)
{
    call_add(call, "-vvv"); // for five digits in place of three
    double seconds = call->tool ? call_shorten(call, "-[nr]\\d*|--number|--repeat", 0.02) : 0;
    // The first of two repeats is the warm-up.
    if (seconds)
        call_add(call, "--repeat=2");
    if (seconds && call->slowest_s)
        call_add(call, "--number=%.0f", ceil(seconds / call->slowest_s));
}

static Samples *read_results(const char *text, G_GNUC_UNUSED const char *results,
                             G_GNUC_UNUSED GError **error)
{
    Samples *samples = adapter_samples_new();
    g_autoptr(GPtrArray) lines = adapter_matches(RESULT, text);
    for (guint i = 0; i < lines->len; i++) {
        char **groups = lines->pdata[i];
        adapter_add_time(samples, "timeit", "timeit",
                         g_ascii_strtod(groups[2], NULL) * units_factor(groups[3], "ns"),
                         g_ascii_strtod(groups[1], NULL));
    }
    return samples;
}

const Adapter timeit_adapter = {
    "timeit",   .command = "-m ?timeit", .banner = RESULT, .time_flag = "-n",
    .ask = ask, .read = read_results,
};
