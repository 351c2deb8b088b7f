/* The commands that probe the NPU's memory: `sram-probe`, `sram-alloc` and `cpu-bw`. */
#include "worker/command.h"

static void warn_of_empty_pool(void)
{
    failure_warn("this kernel gives the NPU no SRAM; it takes CONFIG_ROCKCHIP_RKNPU_SRAM and an "
                 "SRAM region for the NPU in the device tree");
}

/* This changes nothing, so it takes no lock and works beside a running job. */
static bool run_probe(char **arguments, GError **error)
{
    if (!options_parse(&command_sram_probe, arguments, NULL, NULL, error))
        return false;
    g_autoptr(DrmDevice) device = device_open(error);
    uint32_t total = 0, free_bytes = 0;
    if (!device || !device_get(device, RKNPU_GET_SRAM_TOTAL, &total, error) ||
        !device_get(device, RKNPU_GET_SRAM_FREE, &free_bytes, error) ||
        !metrics_device(device, error))
        return false;
    metrics_number("sram_total_bytes", total);
    metrics_number("sram_free_bytes", free_bytes);
    if (total == 0 && buffer_on_chip_flag() == RKNPU_TRY_SRAM)
        warn_of_empty_pool();
    return true;
}

static bool holds_data(const Buffer *buffer)
{
    volatile uint64_t *words = buffer->memory;
    size_t count = buffer->size / sizeof *words;
    for (size_t index = 0; index < count; index++)
        words[index] = ~index;
    for (size_t index = 0; index < count; index++)
        if (words[index] != ~index)
            return false;
    return true;
}

static bool try_allocating(const DrmDevice *device, size_t size, uint32_t flags, GError **error)
{
    uint32_t before = 0, during = 0, after = 0;
    if (!device_get(device, RKNPU_GET_SRAM_FREE, &before, error))
        return false;
    g_autoptr(Buffer) buffer = buffer_new(device, size, flags, error);
    if (!buffer || !device_get(device, RKNPU_GET_SRAM_FREE, &during, error))
        return false;
    size_t sram_bytes = buffer->sram_bytes;
    g_autofree char *address = g_strdup_printf("0x%08" G_GINT64_MODIFIER "x", buffer->address);
    bool is_sound = holds_data(buffer);
    g_clear_pointer(&buffer, buffer_free);
    if (!device_get(device, RKNPU_GET_SRAM_FREE, &after, error) || !metrics_device(device, error))
        return false;

    bool pooled = !(flags & RKNPU_TRY_NBUF) || (flags & RKNPU_TRY_SRAM);
    double drop = (double)before - during;
    bool landed = sram_bytes >= size, accounted = !pooled || drop == (double)size;
    if (pooled && before == 0)
        warn_of_empty_pool();
    else if (!landed)
        failure_warn("only %zu of %zu bytes landed on the chip; the rest is in DRAM", sram_bytes,
                     size);
    metrics_text("memory", pooled ? "sram" : "nbuf");
    metrics_text("iova", address);
    metrics_number("size_bytes", (double)size);
    metrics_number("sram_bytes", (double)sram_bytes);
    metrics_number("free_before_bytes", before);
    metrics_number("free_during_bytes", during);
    metrics_number("free_after_bytes", after);
    metrics_number("pool_drop_bytes", drop);
    metrics_number("landed", landed);
    metrics_number("restored", after == before);
    metrics_number("correct", landed && accounted && after == before && is_sound);
    return true;
}

static bool run_alloc(char **arguments, GError **error)
{
    int size_kib = 256, flags = -1;
    const Option options[] = {
        {OPTION_SIZE_KIB(&size_kib)},
        {"flags", "BITS", "Flags of MEM_CREATE (default 0x503; on an RK3576, 0x603)",
         .number = &flags, 0, G_MAXINT},
        {0},
    };
    if (!options_parse(&command_sram_alloc, arguments, options, NULL, error))
        return false;
    if (flags < 0)
        flags = RKNPU_NON_CONTIGUOUS | RKNPU_CACHEABLE | RKNPU_LIMIT_ALIGNMENT |
                (int)buffer_on_chip_flag();
    if (!buffer_check_flags(flags, error))
        return false;
    g_autoptr(DrmDevice) device = device_open(error);
    return device && guard_acquire(device, error) &&
           try_allocating(device, buffer_round_kib(size_kib), flags, error);
}

const WorkerCommand command_sram_probe = {
    "sram-probe",
    "Ask the driver how much SRAM the NPU has, and how much is free",
    "  aba-ork sram-probe\n",
    run_probe,
};

const WorkerCommand command_sram_alloc = {
    "sram-alloc",
    "Check that a buffer lands whole in SRAM, and that the pool gets it back",
    "  aba-ork sram-alloc --size-kib 640\n",
    run_alloc,
};

enum { MAPPING_CACHEABLE_FLUSH = MAPPING_CACHEABLE + 1 };
enum { MEMORY_DRAM, MEMORY_SRAM };
typedef enum { FLUSH_IOCTL, FLUSH_CVAC, FLUSH_NONE } CacheFlush;

/* Aligned and volatile: memcpy and memset may use accesses that raise SIGBUS on device memory. */
typedef uint64_t Pair __attribute__((vector_size(16)));

typedef struct {
    const Buffer *buffer;
    CacheFlush flush;
    uint64_t stamp; /* in every word, since the last write */
    bool correct;
} Stream;

typedef bool Pass(Stream *stream, GError **error);

#ifdef __aarch64__
/* Cleans each line to memory, and before a read also drops it, without entering the kernel. */
static bool flush_lines(const Buffer *buffer, uint32_t direction, G_GNUC_UNUSED GError **error)
{
    enum { LINE_BYTES = 64 }; /* on the Cortex-A53, A55, A72 and A76 */
    const char *end = (const char *)buffer->memory + buffer->size;
    for (const char *line = buffer->memory; line < end; line += LINE_BYTES) {
        if (direction == RKNPU_TO_DEVICE)
            __asm__ volatile("dc cvac, %0" : : "r"(line) : "memory");
        else
            __asm__ volatile("dc civac, %0" : : "r"(line) : "memory");
    }
    __asm__ volatile("dsb sy" : : : "memory");
    return true;
}
#else
static bool flush_lines(G_GNUC_UNUSED const Buffer *buffer, G_GNUC_UNUSED uint32_t direction,
                        GError **error)
{
    return error_refuse(error, "--flush cvac needs an aarch64 CPU; use --flush ioctl");
}
#endif

static bool flush(const Stream *stream, uint32_t direction, GError **error)
{
    if (stream->flush == FLUSH_CVAC)
        return flush_lines(stream->buffer, direction, error);
    return stream->flush == FLUSH_NONE || buffer_sync(stream->buffer, direction, error);
}

static bool write_pass(Stream *stream, GError **error)
{
    volatile Pair *pairs = stream->buffer->memory;
    const size_t count = stream->buffer->size / sizeof *pairs;
    stream->stamp++;
    const Pair value = {stream->stamp, stream->stamp};
#pragma GCC unroll 8
    for (size_t index = 0; index < count; index++)
        pairs[index] = value;
    /* Posted writes count only once they have left the core. */
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    return flush(stream, RKNPU_TO_DEVICE, error);
}

static bool read_pass(Stream *stream, GError **error)
{
    if (!flush(stream, RKNPU_FROM_DEVICE, error))
        return false;
    const volatile Pair *pairs = stream->buffer->memory;
    const size_t count = stream->buffer->size / sizeof *pairs;
    Pair even = {0}, odd = {0};
#pragma GCC unroll 4
    for (size_t index = 0; index < count; index += 2) {
        even += pairs[index];
        odd += pairs[index + 1];
    }
    stream->correct &= even[0] + even[1] + odd[0] + odd[1] == 2 * count * stream->stamp;
    return true;
}

/* One untimed pass takes the page faults. */
static bool time_passes(Stream *stream, Pass *pass, int time_ms, double *gbps, GError **error)
{
    if (!pass(stream, error))
        return false;
    double busy_us = 0, bytes = 0;
    while (busy_us < 1e3 * time_ms) {
        if (!stop_check(error))
            return false;
        double start_us = system_now_us();
        if (!pass(stream, error))
            return false;
        busy_us += system_now_us() - start_us;
        bytes += (double)stream->buffer->size;
    }
    *gbps = bytes / busy_us / 1e3;
    return true;
}

static bool run_bandwidth(char **arguments, GError **error)
{
    int memory = MEMORY_SRAM, mapping = MAPPING_WRITE_COMBINED, means = FLUSH_IOCTL;
    int size_kib = 256, time_ms = 20;
    const Option options[] = {
        {"memory", "dram|sram", "Where the buffer goes", .choice = &memory},
        {"mapping", "uncached|write-combined|cacheable|cacheable-flush", "How the CPU sees it",
         .choice = &mapping},
        {"flush", "ioctl|cvac", "How cacheable-flush flushes", .choice = &means},
        {OPTION_SIZE_KIB(&size_kib)},
        {"time-ms", "MS", "Write for this long, then read as long", .number = &time_ms, 1, 600000},
        {0},
    };
    if (!options_parse(&command_cpu_bw, arguments, options, NULL, error))
        return false;
    g_autoptr(DrmDevice) device = device_open(error);
    if (!device || !guard_acquire(device, error))
        return false;
    uint32_t flags = buffer_flags(MIN(mapping, MAPPING_CACHEABLE), memory == MEMORY_SRAM);
    g_autoptr(Buffer) buffer = buffer_new(device, buffer_round_kib(size_kib), flags, error);

    Stream stream = {buffer, mapping == MAPPING_CACHEABLE_FLUSH ? means : FLUSH_NONE,
                     .correct = true};
    double write_gbps = 0, read_gbps = 0;
    if (!buffer || !time_passes(&stream, write_pass, time_ms, &write_gbps, error) ||
        !time_passes(&stream, read_pass, time_ms, &read_gbps, error) ||
        !metrics_device(device, error))
        return false;
    if (mapping == MAPPING_CACHEABLE)
        failure_warn("with no flush this is the speed of the cache, not of the memory behind it; "
                     "the NPU would not see these writes");
    metrics_number("write_gbps", write_gbps);
    metrics_number("read_gbps", read_gbps);
    metrics_number("size_bytes", (double)buffer->size);
    metrics_number("sram_bytes", (double)buffer->sram_bytes);
    metrics_number("cache_speed", mapping == MAPPING_CACHEABLE);
    metrics_number("correct", stream.correct);
    return true;
}

const WorkerCommand command_cpu_bw = {
    "cpu-bw",
    "Time the CPU's writes to, and reads from, a mapping of the NPU's memory",
    "  aba-ork cpu-bw --memory sram --mapping cacheable-flush\n",
    run_bandwidth,
};
