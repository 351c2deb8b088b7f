/* What a runtime tells of its calls: its counters, and the lines that it logs. */
#include "runtime/runtime.h"

#include <math.h>
#include <string.h>

const char *const counter_names[COUNTER_COUNT] = {
    [COUNTER_BEGIN_US] = "begin_us",   [COUNTER_END_US] = "end_us",
    [COUNTER_POLL_US] = "poll_us",     [COUNTER_COPY_US] = "copy_us",
    [COUNTER_SUBMIT_US] = "submit_us", [COUNTER_ACCUMULATE_US] = "accumulate_us",
    [COUNTER_IOCTL_US] = "ioctl_us",   [COUNTER_HARDWARE_US] = "hw_us",
};

Counters counters_read(const Library *library)
{
    Counters counters;
    double *values = counters.values;
    for (int counter = 0; counter < COUNTER_COUNT; counter++)
        values[counter] = NAN;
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
    /* The kernel also times non-blocking submits, for which the runtime sees 0. */
    int64_t kernel_ns = library->host_kernel ? -1 : timeline_kernel_counter("hw_ns_sum");
    if (kernel_ns >= 0)
        values[COUNTER_HARDWARE_US] = (double)kernel_ns / 1e3;
    return counters;
}

static const char *const trouble_prefixes[] = {
    "[ork] WARNING: RKNPU_SUBMIT",
    "[ork] ERROR",
    "[NPU-DUMP ",
    "[DYN-DUMP ",
    "[MC-DIAG]",
    "[mc-recover]",
    "[F16-WEDGE",
    "CREATE FAIL:",
};

/* The stream's own lock guards these against the runtime's threads. */
static GString *line;
static LogSummary summary;

static void hear_line(const char *text)
{
    summary.recoveries += g_str_has_prefix(text, "[MC-RECOVER]");
    for (size_t index = 0; index < G_N_ELEMENTS(trouble_prefixes); index++)
        summary.troubles += g_str_has_prefix(text, trouble_prefixes[index]);
}

static ssize_t hear(void *real_stderr, const char *bytes, size_t size)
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
    FILE *listener = fopencookie(stderr, "w", (cookie_io_functions_t){.write = hear});
    if (!listener)
        g_error("out of memory");
    setvbuf(listener, NULL, _IONBF, 0);
    line = g_string_new(NULL);
    stderr = listener;
}

LogSummary log_summary(void)
{
    flockfile(stderr);
    LogSummary copy = summary;
    funlockfile(stderr);
    return copy;
}
