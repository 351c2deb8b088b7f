/* What a runtime tells of its calls: its counters, and the lines that it logs. */
#include "runtime/runtime.h"

#include <math.h>
#include <string.h>

const char *counters_name(Counter counter)
{
    static const char *const names[COUNTER_COUNT] = {
        [COUNTER_BEGIN_US] = "begin_us",   [COUNTER_END_US] = "end_us",
        [COUNTER_POLL_US] = "poll_us",     [COUNTER_COPY_US] = "copy_us",
        [COUNTER_SUBMIT_US] = "submit_us", [COUNTER_ACCUMULATE_US] = "accumulate_us",
        [COUNTER_IOCTL_US] = "ioctl_us",   [COUNTER_HARDWARE_US] = "hw_us",
    };
    return names[counter];
}

static void read_runtime(const Library *library, double *values)
{
    long count = 0;
    if (library->phase_timing)
        library->phase_timing(&values[COUNTER_BEGIN_US], &count, &values[COUNTER_END_US], &count);
    if (library->poll_us)
        values[COUNTER_POLL_US] = library->poll_us();
    if (library->core_timing)
        library->core_timing(0, &values[COUNTER_COPY_US], &values[COUNTER_SUBMIT_US],
                             &values[COUNTER_ACCUMULATE_US], &count);
    if (library->submit_timing) {
        double hardware_ns = 0;
        long long last_ns = 0;
        library->submit_timing(&values[COUNTER_IOCTL_US], &hardware_ns, &last_ns, &count);
        values[COUNTER_HARDWARE_US] = hardware_ns / 1e3;
    }
}

/* The kernel also times non-blocking submits, for which the runtime sees 0. */
static void read_kernel(double *values)
{
    int64_t hardware_ns = timeline_kernel_counter("hw_ns_sum");
    if (hardware_ns >= 0)
        values[COUNTER_HARDWARE_US] = (double)hardware_ns / 1e3;
}

Counters counters_read(const Library *library)
{
    Counters counters;
    for (int counter = 0; counter < COUNTER_COUNT; counter++)
        counters.values[counter] = NAN;
    if (!library->host_kernel) {
        read_runtime(library, counters.values);
        read_kernel(counters.values);
    }
    return counters;
}

static const char *const recovery_prefixes[] = {"[MC-RECOVER]", NULL};
static const char *const trouble_prefixes[] = {
    "[ork] WARNING: RKNPU_SUBMIT",
    "[ork] ERROR",
    "[NPU-DUMP ",
    "[DYN-DUMP ",
    "[MC-DIAG]",
    "[mc-recover]",
    "[F16-WEDGE",
    "CREATE FAIL:",
    NULL,
};

/* The stream's own lock guards these against the runtime's threads. */
static FILE *real_stderr;
static GString *line;
static LogSummary summary;

static bool starts_with_any(const char *text, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (g_str_has_prefix(text, *prefixes))
            return true;
    return false;
}

static void hear_line(const char *text)
{
    if (starts_with_any(text, recovery_prefixes))
        summary.recoveries++;
    else if (starts_with_any(text, trouble_prefixes))
        summary.troubles++;
}

static ssize_t hear(G_GNUC_UNUSED void *cookie, const char *bytes, size_t size)
{
    for (size_t index = 0; index < size; index++) {
        if (bytes[index] == '\n') {
            hear_line(line->str);
            g_string_truncate(line, 0);
        } else {
            g_string_append_c(line, bytes[index]);
        }
    }
    fwrite(bytes, 1, size, real_stderr);
    return (ssize_t)size;
}

/* glibc lets a program assign to stderr (its manual, "Standard Streams"). Unlike a pipe, that
 * needs no thread and loses no line when the runtime crashes. */
void log_listen(void)
{
    FILE *listener = fopencookie(NULL, "w", (cookie_io_functions_t){.write = hear});
    if (!listener)
        g_error("out of memory");
    setvbuf(listener, NULL, _IONBF, 0);
    line = g_string_new(NULL);
    real_stderr = stderr;
    stderr = listener;
}

void log_stop_listening(void)
{
    if (!real_stderr)
        return;
    FILE *listener = stderr;
    stderr = real_stderr;
    fclose(listener);
    real_stderr = NULL;
    g_string_free(line, true);
}

LogSummary log_summary(void)
{
    flockfile(stderr);
    LogSummary copy = summary;
    funlockfile(stderr);
    return copy;
}
