#include "supervisor/meter.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "supervisor/family.h"

typedef struct {
    CounterEvent event;
    int fd;
    CounterReading taken;
} OpenEvent;

static OpenEvent chosen[MOST_COUNTER_EVENTS];
static size_t chosen_count;
static bool exclude_kernel;

// When a parent and a child have identical events, the kernel swaps them at a context switch, and
// one of several children then goes uncounted. One event that is not inherited prevents that.
static void keep_own_events(void)
{
    static int fd = -1;
    struct perf_event_attr attributes = {.type = PERF_TYPE_SOFTWARE,
                                         .size = sizeof attributes,
                                         .config = PERF_COUNT_SW_DUMMY,
                                         .disabled = 1,
                                         .exclude_kernel = 1};
    if (fd < 0)
        fd = (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

// The events are the supervisor's own, and never enabled. Each child inherits a copy, which its
// exec enables, and which the kernel adds to ours.
static int open_events(void)
{
    int error = 0;
    for (OpenEvent *open = chosen; open < chosen + chosen_count; open++) {
        struct perf_event_attr attributes = {
            .type = open->event.type,
            .size = sizeof attributes,
            .config = open->event.config,
            .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
            .disabled = 1,
            .inherit = 1,
            .enable_on_exec = 1,
            .exclude_kernel = exclude_kernel,
            .exclude_hv = exclude_kernel,
        };
        open->fd = (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
        open->taken = (CounterReading){0};
        error = open->fd < 0 ? errno : error;
    }
    return error;
}

void meter_open(void)
{
    open_events();
}

void meter_close(void)
{
    for (size_t i = 0; i < chosen_count; i++)
        if (chosen[i].fd >= 0)
            close(chosen[i].fd);
}

int meter_choose_events(const CounterEvent *events, size_t count, bool *user_space_only)
{
    keep_own_events();
    chosen_count = count;
    for (size_t i = 0; i < count; i++)
        chosen[i].event = events[i];
    exclude_kernel = false;
    int error = open_events();
    meter_close();
    // At the usual perf_event_paranoid of 2, that is all that a user may count.
    if (error == EACCES) {
        exclude_kernel = true;
        error = open_events();
        meter_close();
    }
    *user_space_only = exclude_kernel;
    return error;
}

void meter_take_counts(Readout *readout)
{
    double enabled_ns[MOST_COUNTERS] = {0};
    for (OpenEvent *open = chosen; open < chosen + chosen_count; open++) {
        uint32_t counter = open->event.counter;
        CounterReading *sum = &readout->counters[counter];
        uint64_t now[3];
        if (read(open->fd, now, sizeof now) != sizeof now) {
            sum->count = NAN;
            continue;
        }
        CounterReading reading = {(double)now[0], (double)now[1], (double)now[2]};
        sum->count += reading.count - open->taken.count;
        sum->running_ns += reading.running_ns - open->taken.running_ns;
        // Each cluster's event is enabled all the time, and runs only while on that cluster.
        if (reading.enabled_ns - open->taken.enabled_ns > enabled_ns[counter])
            enabled_ns[counter] = reading.enabled_ns - open->taken.enabled_ns;
        open->taken = reading;
    }
    for (size_t counter = 0; counter < MOST_COUNTERS; counter++)
        readout->counters[counter].enabled_ns += enabled_ns[counter];
}

void meter_read_thread(pid_t pid, Readout *readout)
{
    char text[96];
    process_read_file(pid, "schedstat", text, sizeof text);
    char *at = text;
    readout->thread_cpu_s = (double)strtoull(at, &at, 10) / 1e9;
    readout->cpu_wait_s = (double)strtoull(at, &at, 10) / 1e9;
    // A kernel that keeps no such times has no file, or says that the thread never ran.
    if (strtoull(at, NULL, 10) == 0)
        readout->thread_cpu_s = readout->cpu_wait_s = NAN;
}

// The kernel adds a child's totals to its parent's on reaping it. Only root may read a zombie's.
// Returns the length of the file, which itself counts as read.
static double add_own_totals(Readout *readout, double sign)
{
    static int fd = -1;
    if (fd < 0)
        fd = open("/proc/self/io", O_RDONLY | O_CLOEXEC);
    char text[256] = "";
    ssize_t length = pread(fd, text, sizeof text - 1, 0);
    const char *in = strstr(text, "rchar:"), *out = strstr(text, "wchar:");
    readout->read_bytes += in ? sign * (double)strtoull(in + strlen("rchar:"), NULL, 10) : NAN;
    readout->written_bytes += out ? sign * (double)strtoull(out + strlen("wchar:"), NULL, 10) : NAN;
    return (double)length;
}

void meter_before_reaping(Readout *readout)
{
    double length = add_own_totals(readout, -1);
    readout->read_bytes -= length;
}

void meter_after_reaping(Readout *readout)
{
    add_own_totals(readout, 1);
}
