/* A double of the rknpu driver 0.9.8, for LD_PRELOAD.
 *
 * A DRM node is a regular file that starts "drm DRIVER SRAM_BYTES NBUF_BYTES". Buffers are later
 * ranges of the same file, so open() and mmap() need no help. */
#include <drm.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "doubles.h"

enum { PAGE = 4096, MAX_OBJECTS = 1024, DOMAINS = 16, OBJECT_TAG = 0x7000 };

typedef struct {
    char driver[32];
    unsigned sram_bytes, nbuf_bytes;
} Node;

typedef struct {
    bool live, mapped, imported;
    int fd;
    uint32_t flags, domain;
    uint64_t size, sram_size, offset, address;
    void *memory; /* the NPU's view, once it has looked */
} Object;

static Object objects[MAX_OBJECTS]; /* by handle; 0 is none */
static uint64_t sram_used, file_end;
static double own_clock_us, *clock_us;
static bool loses_next_job;

void double_record(const char *format, ...)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/journal", getenv("ABA_ORK_ROOT"));
    FILE *journal = fopen(path, "a");
    if (!journal)
        abort();
    va_list arguments;
    va_start(arguments, format);
    vfprintf(journal, format, arguments);
    va_end(arguments);
    fputc('\n', journal);
    fclose(journal);
}

bool double_has_fault(const char *name)
{
    const char *fault = getenv("DOUBLE_FAULT");
    return fault && strcmp(fault, name) == 0;
}

double double_number(const char *text, double otherwise)
{
    return text ? strtod(text, NULL) : otherwise;
}

void double_lose_next_job(void)
{
    loses_next_job = true;
}

__attribute__((constructor)) static void share_clock(void)
{
    const char *path = getenv("DOUBLE_CLOCK");
    int fd = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (fd >= 0)
        clock_us = mmap(NULL, sizeof *clock_us, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
}

void double_spend(double microseconds)
{
    if (!clock_us) {
        struct timespec now;
        clock_gettime(CLOCK_MONOTONIC, &now);
        srand48(getpid());
        own_clock_us = (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
        clock_us = &own_clock_us;
    }
    *clock_us += microseconds * (1 + 0.004 * drand48());
}

int clock_gettime(clockid_t clock, struct timespec *now)
{
    if (clock != CLOCK_MONOTONIC || !clock_us)
        return (int)syscall(SYS_clock_gettime, clock, now);
    double_spend(0.05);
    int64_t ns = (int64_t)(*clock_us * 1e3);
    *now = (struct timespec){ns / 1000000000, ns % 1000000000};
    return 0;
}

static bool read_node(int fd, Node *node)
{
    char header[80] = {0};
    return pread(fd, header, sizeof header - 1, 0) > 0 &&
           sscanf(header, "drm %31s %u %u", node->driver, &node->sram_bytes, &node->nbuf_bytes) ==
               3;
}

static void copy_out(char *target, __kernel_size_t *length, const char *text)
{
    size_t size = strlen(text);
    if (target)
        memcpy(target, text, MIN(*length, size));
    *length = size;
}

static int report_version(const Node *node, struct drm_version *version)
{
    copy_out(version->name, &version->name_len, node->driver);
    copy_out(version->date, &version->date_len, "20240828");
    copy_out(version->desc, &version->desc_len, "a test double");
    return 0;
}

static int act(const Node *node, void *argument)
{
    uint32_t action = U32(argument, 0);
    if (action == 1)
        U32(argument, 4) = 908;
    else if (action == 6)
        double_spend(107000); /* a reset */
    else if (action == 25)
        return 0; /* the live domain */
    else if (action == 22 && !double_has_fault("old-driver"))
        U32(argument, 4) = node->sram_bytes;
    else if (action == 23 && !double_has_fault("old-driver"))
        U32(argument, 4) = node->sram_bytes - sram_used;
    else
        return EINVAL;
    return 0;
}

/* Every NBUF buffer starts at the same place, and no field tells of it. */
static uint64_t place(const Node *node, uint32_t flags, uint64_t size)
{
    if (file_end == 0)
        file_end = PAGE + node->nbuf_bytes;
    if ((flags & 0x200) && size <= node->nbuf_bytes / 2)
        return PAGE;
    file_end += size;
    return file_end - size;
}

/* Each domain hands out the same addresses, from a top that differs from process to process. */
static uint64_t find_address(uint32_t domain, uint64_t size)
{
    static uint64_t used[DOMAINS];
    used[domain] += size;
    return (1ULL << 32) - (uint64_t)(1 + getpid() % 4096) * PAGE - used[domain];
}

static Object *find(uint64_t handle)
{
    return handle < MAX_OBJECTS && objects[handle].live ? &objects[handle] : NULL;
}

static uint32_t vacant_handle(void)
{
    uint32_t handle = 1;
    while (handle < MAX_OBJECTS && objects[handle].live)
        handle++;
    return handle % MAX_OBJECTS;
}

/* PRIME_FD_TO_HANDLE, for a buffer from the DMA heap. */
static int import(void *argument)
{
    int fd = dup((int)U32(argument, 8));
    uint64_t size = lseek(fd, 0, SEEK_END);
    uint32_t handle = U32(argument, 0) = vacant_handle();
    if (!handle)
        return ENOMEM;
    objects[handle] =
        (Object){true, .imported = true, fd, .size = size, .address = find_address(0, size)};
    double_record("create by import size=%lu", size);
    return 0;
}

static int describe(uint32_t handle, void *argument)
{
    U32(argument, 0) = handle;
    U64(argument, 8) = objects[handle].size;
    U64(argument, 16) = OBJECT_TAG + handle;
    U64(argument, 24) = objects[handle].address;
    U64(argument, 32) = objects[handle].sram_size;
    return 0;
}

/* Given a live handle, rknpu_gem_create_ioctl makes nothing, and ignores the size. */
static int create(int fd, const Node *node, void *argument)
{
    if (find(U32(argument, 0)))
        return describe(U32(argument, 0), argument);
    uint32_t flags = U32(argument, 4), handle = vacant_handle();
    uint64_t size = roundup(U64(argument, 8), PAGE), wanted = roundup(U64(argument, 32), PAGE);
    if (size == 0 || U32(argument, 40) >= DOMAINS)
        return EINVAL;
    if (!handle)
        return ENOMEM;
    uint64_t in_sram = 0;
    if ((flags & 0x100) && !double_has_fault("pool-refuses"))
        in_sram = MIN(wanted ? MIN(wanted, size) : size, node->sram_bytes - sram_used);
    if (in_sram > 0 && (flags & 0x8))
        double_record("WEDGE task descriptors in SRAM");
    sram_used += in_sram;
    objects[handle] = (Object){.live = true,
                               .fd = fd,
                               .flags = flags,
                               .domain = U32(argument, 40),
                               .size = size,
                               .sram_size = in_sram,
                               .offset = place(node, flags, size),
                               .address = find_address(U32(argument, 40), size)};
    double_record("create flags=%#x size=%lu domain=%u", flags, size, U32(argument, 40));
    return describe(handle, argument);
}

/* The DRM core pads the shorter argument of an older header. */
static int create_short(int fd, const Node *node, void *argument)
{
    uint64_t padded[6] = {0};
    memcpy(padded, argument, 40);
    int cause = create(fd, node, padded);
    memcpy(argument, padded, 40);
    return cause;
}

static int map(int fd, void *argument)
{
    Object *object = find(U32(argument, 0));
    if (!object)
        return ENOENT;
    /* The DRM core maps no imported buffer. The fault treats every buffer so, after its owner. */
    if (object->imported || (object->mapped && double_has_fault("imported")))
        return EINVAL;
    object->mapped = true;
    U64(argument, 8) = object->offset;
    return lseek(fd, 0, SEEK_END) >= (off_t)file_end || ftruncate(fd, (off_t)file_end) == 0
               ? 0
               : ENOMEM;
}

static int destroy(void *argument)
{
    Object *object = find(U32(argument, 0));
    if (!object)
        return EINVAL;
    if (!double_has_fault("pool-leaks"))
        sram_used -= object->sram_size;
    if (object->memory)
        munmap(object->memory, object->size);
    if (object->imported)
        close(object->fd);
    object->live = false;
    double_record("destroy");
    return 0;
}

static int synchronise(void *argument)
{
    static uint32_t directions_seen;
    const Object *object = find(U64(argument, 8) - OBJECT_TAG);
    if (!object)
        double_record("WEDGE sync of a dead object");
    if (!object || !(object->flags & 0x2) || U64(argument, 16) + U64(argument, 24) > object->size)
        return EINVAL;
    if (U32(argument, 0) & ~directions_seen)
        double_record("sync direction=%u", U32(argument, 0));
    directions_seen |= U32(argument, 0);
    return 0;
}

static void *memory_of(Object *object)
{
    if (!object->memory)
        object->memory = mmap(NULL, object->size, PROT_READ | PROT_WRITE, MAP_SHARED, object->fd,
                              (off_t)object->offset);
    return object->memory;
}

void *double_translate(uint32_t domain, uint64_t address, uint64_t size, uint64_t *sram_size)
{
    for (Object *object = objects; object < objects + MAX_OBJECTS; object++) {
        uint64_t start = address - object->address;
        if (!object->live || object->domain != domain || start >= object->size ||
            size > object->size - start)
            continue;
        *sram_size = MIN(start + size, object->sram_size) - MIN(start, object->sram_size);
        return (char *)memory_of(object) + start;
    }
    return NULL;
}

/* The ork authors' patched kernel keeps totals in sysfs; a test makes the folder to ask for them.
 */
static void count(const char *name, double amount)
{
    static bool is_stock;
    char path[PATH_MAX], text[32] = "";
    snprintf(path, sizeof path, "%s/sys/module/rknpu/parameters/%s", getenv("ABA_ORK_ROOT"), name);
    int fd = is_stock ? -1 : open(path, O_RDWR | O_CREAT, 0644);
    is_stock = fd < 0;
    if (is_stock)
        return;
    if (pread(fd, text, sizeof text - 1, 0) >= 0)
        dprintf(fd, "%.0f\n", strtod(text, NULL) + amount);
    close(fd);
}

static int finish(void *argument, double busy_us)
{
    double_spend(busy_us);
    count("hw_ns_sum", 1e3 * busy_us);
    count("cnt_done", 1);
    U64(argument, 48) = U32(argument, 0) & 0x2 ? 0 : (uint64_t)(1e3 * busy_us);
    return 0;
}

/* A job is run at once, whether or not it blocks. One that does not block is told no time. */
static int submit(void *argument)
{
    uint32_t flags = U32(argument, 0), mask = U32(argument, 56);
    Object *tasks = find(U64(argument, 24) - OBJECT_TAG);
    if (double_has_fault("submit") || U32(argument, 12) == 0 || mask > 7)
        return EINVAL;
    count("cnt_commit", 1);
    if (loses_next_job || double_has_fault("loses-all")) {
        loses_next_job = false;
        double_record("lost timeout_ms=%u", U32(argument, 4));
        double_spend(flags & 0x2 ? 0 : 1e3 * U32(argument, 4));
        return flags & 0x2 ? 0 : ETIMEDOUT;
    }
    /* For programs other than plain products, which the double cannot work out. */
    if (double_has_fault("runs-nothing"))
        return finish(argument, double_number(getenv("DOUBLE_FIXED_US"), 5));
    double busy_us = 0;
    for (int core = 0; core < 3; core++) {
        if (!(mask >> core & 1))
            continue;
        const char *range = (char *)argument + 64 + (size_t)8 * (mask == 7 ? core + 2 : core);
        double spent_us =
            tasks && (tasks->flags & 0x8)
                ? double_execute(U32(argument, 32), core, flags,
                                 (char *)memory_of(tasks) + (size_t)40 * U32(range, 0),
                                 U32(range, 4))
                : -1;
        if (spent_us < 0) {
            double_record("WEDGE a job led the NPU astray");
            return ETIMEDOUT;
        }
        busy_us += spent_us;
    }
    return finish(argument, busy_us);
}

static int serve(int fd, const Node *node, uint32_t request, void *argument)
{
    if (request == DRM_IOCTL_VERSION)
        return report_version(node, argument);
    if (strcmp(node->driver, "rknpu") != 0) {
        double_record("WEDGE request %#x sent to %s", request, node->driver);
        return EINVAL;
    }
    switch (request) {
    case 0xC0086440:
        return act(node, argument);
    case 0xC0686441:
        return submit(argument);
    case 0xC00C642E:
        return import(argument);
    case 0xC0306442:
        return create(fd, node, argument);
    case 0xC0286442:
        return create_short(fd, node, argument);
    case 0xC0106443:
        return map(fd, argument);
    case 0xC0106444:
        return destroy(argument);
    case 0xC0206445:
        return synchronise(argument);
    default:
        return EINVAL;
    }
}

int ioctl(int fd, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    Node node;
    if (request == 0xC0184800) { /* DMA_HEAP_IOCTL_ALLOC */
        U32(argument, 8) = memfd_create("dmabuf", MFD_CLOEXEC);
        return ftruncate((int)U32(argument, 8), (off_t)U64(argument, 0));
    }
    if (_IOC_TYPE(request) != 'd' || !read_node(fd, &node))
        return (int)syscall(SYS_ioctl, fd, request, argument);
    errno = serve(fd, &node, request, argument);
    return errno ? -1 : 0;
}
