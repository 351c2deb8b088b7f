// aba-sampler SUPERVISOR-PID PERIOD-NS: samples all that the supervisor launches from now on.
//
// Its first line is "ERRNO SEES-KERNEL PERIOD-NS". It answers each line "SIDE PID FROM-US UNTIL-US
// FOLDER" with that trial's samples or with "lost", "forget" with an empty line, and "describe"
// with JSON.
#include "profile/sampler.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "process/user.h"

enum { STACK_BYTES = 8192, LARGEST_RING = 8 << 20, SMALLEST_RING = 128 << 10 };
// A ring must hold the samples of this long, for which a busy machine may keep the sampler waiting.
enum { RING_NS = 25000000 };

static struct perf_event_attr attributes = {
    // Cycles would not measure time on cores whose clocks differ, and many machines count none.
    .type = PERF_TYPE_SOFTWARE,
    .config = PERF_COUNT_SW_CPU_CLOCK,
    .size = sizeof attributes,
    .sample_type =
        PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
    .sample_regs_user = SAMPLED_MASK,
    .sample_stack_user = STACK_BYTES,
    .sample_id_all = 1,
    .mmap = 1,
    .task = 1,
    // The supervisor's own event stays off. Each child inherits a copy, which its exec turns on.
    .disabled = 1,
    .inherit = 1,
    .enable_on_exec = 1,
    .exclude_hv = 1,
    .watermark = 1,
    .use_clockid = 1,
    .clockid = CLOCK_MONOTONIC,
};

// Inherited events can have a ring only if each is for one CPU.
static struct perf_event_mmap_page **rings;
static struct pollfd *watched; // the rings' events, then stdin
static guint ring_count;

// Returns an errno, with nothing left open, or 0.
static int open_rings(pid_t supervisor, guint cpus, gsize bytes)
{
    gsize mapped = bytes + getpagesize();
    attributes.sample_period = MAX(attributes.sample_period, RING_NS / (bytes / STACK_BYTES));
    attributes.wakeup_watermark = MIN(bytes / 4, SMALLEST_RING * 4);
    for (guint cpu = 0; cpu < cpus; cpu++) {
        int fd = (int)syscall(SYS_perf_event_open, &attributes, supervisor, cpu, -1, 0);
        if (fd < 0 && errno == ENODEV) // that CPU is offline
            continue;
        void *ring =
            fd < 0 ? MAP_FAILED : mmap(NULL, mapped, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
        if (ring == MAP_FAILED) {
            int cause = fd < 0 ? errno : ENOMEM;
            for (close(fd); ring_count > 0; close(watched[ring_count].fd))
                munmap(rings[--ring_count], mapped);
            return cause;
        }
        watched[ring_count] = (struct pollfd){.fd = fd, .events = POLLIN};
        rings[ring_count++] = ring;
    }
    return ring_count ? 0 : ENODEV;
}

static int attach(pid_t supervisor)
{
    guint cpus = sysconf(_SC_NPROCESSORS_CONF);
    rings = g_new(struct perf_event_mmap_page *, cpus);
    watched = g_new0(struct pollfd, cpus + 1);
    // Without an event that is not inherited, the kernel may swap a parent's events with a child's.
    struct perf_event_attr own = {PERF_TYPE_SOFTWARE, sizeof own, PERF_COUNT_SW_DUMMY,
                                  .disabled = 1, .exclude_kernel = 1};
    syscall(SYS_perf_event_open, &own, supervisor, -1, -1, 0);
    // A user may lock only so much memory, and as a rule may not see the kernel.
    for (gsize bytes = cpus > 16 ? LARGEST_RING / 4 : LARGEST_RING;;) {
        int cause = open_rings(supervisor, cpus, bytes);
        if (cause == EACCES && !attributes.exclude_kernel)
            attributes.exclude_kernel = 1;
        else if (cause == ENOMEM && bytes > SMALLEST_RING)
            bytes /= 2;
        else
            return cause;
    }
}

static void drain(guint index)
{
    static guint64 joined[(G_MAXUINT16 + 1) / 8]; // a record that wraps round the ring's end
    struct perf_event_mmap_page *ring = rings[index];
    const char *data = (char *)ring + ring->data_offset;
    while (ring->data_tail != __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE)) {
        gsize at = ring->data_tail % ring->data_size, before_end = ring->data_size - at;
        const struct perf_event_header *record = (const void *)(data + at);
        if (record->size > before_end) {
            memcpy(mempcpy(joined, record, before_end), data, record->size - before_end);
            record = (const void *)joined;
        }
        stacks_receive(record, index, attributes.sample_period);
        __atomic_store_n(&ring->data_tail, ring->data_tail + record->size, __ATOMIC_RELEASE);
    }
}

// Empties the rings until aba has sent a line.
static gboolean await_line(char *line, int size)
{
    watched[ring_count] = (struct pollfd){.fd = STDIN_FILENO, .events = POLLIN};
    while (fflush(stdout) == 0 && !watched[ring_count].revents) {
        poll(watched, ring_count + 1, -1);
        for (guint i = 0; i < ring_count; i++)
            drain(i);
    }
    return fgets(line, size, stdin) != NULL;
}

static char *answer(char *line)
{
    if (g_str_equal(line, "forget")) {
        stacks_forget();
        return g_strdup("");
    }
    if (g_str_equal(line, "describe")) {
        g_autoptr(json_t) description = stacks_describe();
        return json_dumps(description, JSON_COMPACT);
    }
    guint side = g_ascii_strtoull(line, &line, 10) != 0, root = g_ascii_strtoull(line, &line, 10);
    guint64 from_ns = 1000 * g_ascii_strtoull(line, &line, 10);
    guint64 until_ns = 1000 * g_ascii_strtoull(line, &line, 10);
    g_autofree char *folder = g_strcompress(g_strchug(line));
    return stacks_take(root, side, from_ns, until_ns, folder) ?: g_strdup("lost");
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("aba-sampler is started by aba, and is of no use by itself\n", stderr);
        return ERROR_INPUT;
    }
    g_unsetenv("DEBUGINFOD_URLS"); // elfutils would tell that server what is being measured
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    // The kernel would drop the samples beyond its limit, which it may lower by itself.
    g_autofree char *limit = NULL;
    g_file_get_contents("/proc/sys/kernel/perf_event_max_sample_rate", &limit, NULL, NULL);
    guint64 least_ns = 2000000000 / MAX(g_ascii_strtoull(limit ?: "100000", NULL, 10), 1);
    attributes.sample_period = MAX(g_ascii_strtoull(argv[2], NULL, 10), least_ns);
    int cause = attach((pid_t)g_ascii_strtoll(argv[1], NULL, 10));
    // Under sudo, the files that the trials name are read and removed as the user.
    if (user_invoker())
        user_child_setup(NULL);
    printf("%d %d %llu\n", cause, !attributes.exclude_kernel, attributes.sample_period);
    char line[4 * PATH_MAX + 80];
    while (!cause && await_line(line, sizeof line)) {
        g_autofree char *text = answer(g_strchomp(line));
        puts(text);
    }
    return 0;
}
