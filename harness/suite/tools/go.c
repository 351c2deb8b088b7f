// go test -bench, and the programs that go test -c builds. Go calls each benchmark once before it
// times any more calls, which is its warm-up.
#include <string.h>

#include "suite/tools/adapter.h"

#define FLAG(name) "--?(test\\.)?" name

// Go matches each part of a name between slashes apart, and without the GOMAXPROCS at its end.
static char *spell(const char *name)
{
    g_autofree char *whole = adapter_pattern(name);
    GString *pattern = g_string_new(whole);
    const char *dash = strrchr(whole, '-');
    if (dash && g_str_equal(dash + 1 + strspn(dash + 1, G_CSET_DIGITS), "$"))
        g_string_insert_c(g_string_insert(pattern, (gssize)pattern->len - 1, ")?"), dash - whole,
                          '(');
    g_string_replace(pattern, "/", "$/^", 0);
    return g_string_free(pattern, FALSE);
}

// The first alternative that begins to match decides. Were that "Encode/small", a plain Encode in
// another package would run and not be reported, so a name must come before those that extend it.
static int shallowest_first(const void *first, const void *second)
{
    int difference = 0;
    for (const char *at = *(char *const *)first; *at; at++)
        difference += *at == '/';
    for (const char *at = *(char *const *)second; *at; at++)
        difference -= *at == '/';
    return difference;
}

// GOFLAGS in the environment would hide those that `go env -w` has stored.
static void ask_through_script(Call *call)
{
    g_autofree char *path = g_build_filename(g_get_user_config_dir(), "go/env", NULL);
    g_autofree char *stored = NULL;
    const char *flags = g_environ_getenv(call->envp, "GOFLAGS") ?: "";
    if (g_file_get_contents(path, &stored, NULL, NULL) && strstr(stored, "GOFLAGS="))
        return;
    double seconds = strstr(flags, "benchtime") ? 0 : call_shorten(call, FLAG("benchtime"), 0.02);
    if (seconds)
        call_set(call, "GOFLAGS", "%s -benchtime=%gs", flags, seconds);
}

static void ask(Call *call)
{
    if (!call->tool) {
        ask_through_script(call);
        return;
    }
    g_autoptr(GPtrArray) only =
        call->only ? g_ptr_array_copy((GPtrArray *)call->only, NULL, NULL) : NULL;
    if (only)
        g_ptr_array_sort(only, shallowest_first);
    g_autofree char *filter = call_filter(&(Call){.only = only}, spell, "|");
    // go test passes on a flag in this form, and a program that it has built takes no other.
    if (filter || !call_has(call, FLAG("bench"))) {
        call_drop(call, FLAG("bench"));
        call_add(call, "-test.bench=%s", filter ?: ".");
    }
    double seconds = call_shorten(call, FLAG("benchtime"), 0.02);
    if (seconds)
        call_add(call, "-test.benchtime=%gs", seconds);
    if (!call_has(call, FLAG("run")))
        call_add(call, "-test.run=^$");
    call_drop(call, FLAG("count"));
    if (!strchr(call->tool, ' '))
        return;
    if (!call_has(call, "--?vet"))
        call_add(call, "-vet=off");
    // go test links its program anew each time, unless it finds the one that it has left there.
    if (call->built && !call_has(call, "--?o"))
        call_add(call, "-o=%s", call->built);
}

static Samples *read_results(const char *text, G_GNUC_UNUSED const char *results, GError **error)
{
    g_autoptr(Lines) lines = lines_of_text("its output", g_strdup(text));
    g_autoptr(Samples) samples = adapter_samples_new();
    if (!gobench_read(lines, samples, error))
        return NULL;
    // MB/s is ns/op over again, and would give each benchmark a second row.
    int speed = names_find(samples->metrics, "MB/s");
    if (speed != NONE && names_find(samples->metrics, "ns/op") != NONE)
        design_metric(samples->study->design, speed)->role = ROLE_INFO;
    return g_steal_pointer(&samples);
}

const Adapter go_adapter = {
    "go test",
    .command = "go( -C .*)? test( -C .*)?",
    .inside = {"testing/internal/testdeps"},
    .banner = "^goarch: |^Benchmark\\S*\\s+\\d+\\s+[\\d.e+]+ \\S+/|^--- FAIL: Benchmark",
    .in_script = "^ok\\s+\\S+\\s+[\\d.]+s$",
    .builds = "^(ok|FAIL|\\?) *\t",
    .time_flag = "-benchtime",
    .ask = ask,
    .read = read_results,
};
