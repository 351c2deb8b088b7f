// llama.cpp's llama-bench. It warms up by itself, and logs only to stderr.
#include "suite/tools/adapter.h"

static void add_pair(Call *call, const char *flag, const char *value)
{
    call_add(call, "%s", flag);
    call_add(call, "%s", value);
}

// Its tests have no names to choose by, but those of either kind can be left out.
static void leave_out_unless(Call *call, const char *kind, const char *flags, const char *flag)
{
    g_autofree char *names = call_filter(call, NULL, "\n");
    if (!names || g_regex_match_simple(kind, names, G_REGEX_MULTILINE, 0))
        return;
    call_drop(call, flags);
    add_pair(call, flag, "0");
}

static void ask(Call *call)
{
    if (!call->tool)
        return;
    call_drop(call, "-o|--output");
    add_pair(call, "-o", "json");
    if (call_shorten(call, "-r|--repetitions", 1))
        add_pair(call, "-r", call->pace == PACE_BRIEF ? "1" : "3");
    leave_out_unless(call, "^pp", "-p|--n-prompt", "-p");
    leave_out_unless(call, "^tg", "-n|--n-gen", "-n");
}

const Adapter llama_adapter = {
    "llama-bench",
    .command = "llama-bench",
    .banner = "\\| +test \\| +t/s \\||\"avg_ts\":|avg_ts,stddev_ts",
    .time_flag = "-r",
    .ask = ask,
    .read = adapter_read_json,
};
