/* The stand-ins for ioctl and getenv. WATCH_PRELOADED is 1 in libork_watch.so, and 0 in aba-ork. */
#include "watch/parts.h"

#include <dlfcn.h>
#include <drm.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <link.h>
#include <locale.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

typedef char *Getenv(const char *name);

static Getenv *next_getenv = secure_getenv;
static _Atomic(Watch *) attached;
static pid_t reporter;      /* the process that prints the report, when preloaded by hand */
static atomic_bool has_npu; /* this process has made a buffer with the rknpu driver */

static Watch *map_watch(int fd)
{
    void *memory = mmap(NULL, sizeof(Watch), PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_NORESERVE | (fd < 0 ? MAP_ANONYMOUS : 0), fd, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

Watch *watch_new(int fd)
{
    Watch *watch = fd < 0 || ftruncate(fd, sizeof(Watch)) == 0 ? map_watch(fd) : NULL;
    if (!watch)
        return NULL;
    /* The runtime destroys its buffers from a signal handler, which must not wait for the thread
     * that it interrupted; and a watched process may die at any moment. */
    pthread_mutexattr_t kind;
    pthread_mutexattr_init(&kind);
    pthread_mutexattr_settype(&kind, PTHREAD_MUTEX_ERRORCHECK);
    pthread_mutexattr_setpshared(&kind, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&watch->lock, &kind);
    pthread_mutexattr_destroy(&kind);
    variables_list(&watch->variables);
    return watch;
}

static Watch *watch_open(const char *path)
{
    int fd = open(path, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    Watch *watch = lseek(fd, 0, SEEK_END) == sizeof(Watch) ? map_watch(fd) : NULL;
    close(fd);
    return watch;
}

void watch_attach(Watch *watch)
{
    attached = watch;
}

/* Under `aba-ork watch` the library adds to that command's record. Preloaded by hand, it keeps its
 * own. The constructors of the program's libraries run before ours, so the first call that concerns
 * the NPU does this too. */
static void attach_preloaded(void)
{
    static atomic_bool done;
    if (!WATCH_PRELOADED || done || atomic_exchange(&done, true))
        return;
    const char *path = next_getenv(WATCH_FILE_VARIABLE);
    Watch *watch = path ? watch_open(path) : watch_new(-1);
    if (watch && !path) {
        watch->jobs_to_decode = LONG_MAX;
        timeline_start(&watch->timeline);
        reporter = getpid();
    }
    attached = watch;
}

__attribute__((constructor(101))) static void begin(void)
{
    next_getenv = (Getenv *)dlsym(RTLD_NEXT, "getenv");
    attach_preloaded();
}

__attribute__((destructor)) static void end(void)
{
    Watch *watch = attached;
    if (!WATCH_PRELOADED || !watch)
        return;
    variables_settle(&watch->variables);
    if (reporter != getpid() || watch->buffers == 0)
        return;
    /* The program may have chosen a locale with a decimal comma. */
    locale_t own = uselocale(newlocale(LC_ALL_MASK, "C", NULL));
    watch_report(watch, stderr);
    uselocale(own);
    const WatchedVariable *misread = variables_find_misread(&watch->variables);
    if (misread)
        fprintf(stderr, "aba-ork: warning: %s is only tested for presence, so \"%s\" turns it on\n",
                misread->name, misread->value);
    if (watch->refusal[0])
        fprintf(stderr, "aba-ork: %s\n", watch->refusal);
}

void watch_print(const Watch *watch, long calls, FILE *out)
{
    const WatchedWork *work = &watch->work;
    fprintf(out, "npu_used=%d\njobs_decoded=%" PRIu64 "\n", watch->jobs > 0, work->jobs);
    fprintf(out, "jobs=%" PRIu64 "\nprograms=%" PRIu64 "\n", howmany(watch->jobs, calls),
            howmany(watch->programs, calls));
    fprintf(out, "buffers=%" PRIu64 "\nbuffer_bytes=%" PRIu64 "\nbuffer_sram_bytes=%" PRIu64 "\n",
            watch->buffers, watch->buffer_bytes, watch->buffer_sram_bytes);
    work_print(work, calls, out);
    if (work->jobs && !work->incomplete)
        fprintf(out, "sram_unread_bytes=%" PRIu64 "\n",
                watch->buffer_sram_bytes - work->touched_sram_bytes);
}

void watch_report(const Watch *watch, FILE *out)
{
    watch_print(watch, 1, out);
    fprintf(out, "imported_bytes=%" PRIu64 "\nfailed_jobs=%" PRIu64 "\nresets=%" PRIu64 "\n",
            watch->imported_bytes, (uint64_t)watch->failed_jobs, (uint64_t)watch->resets);
    variables_print(&watch->variables, out);
    int cores = watch->work.cores_unknown ? 3 : __builtin_popcount(watch->work.core_mask);
    if (watch->timeline.count == watch->jobs)
        timeline_print(&watch->timeline, cores, out);
    else
        fprintf(out,
                WATCH_NOTE "Only %zu of the jobs were timed, so stalls and times are left out.\n",
                watch->timeline.count);
}

static bool lock(Watch *watch)
{
    int cause = pthread_mutex_lock(&watch->lock);
    if (cause == EOWNERDEAD) {
        watch->work.incomplete = true;
        cause = pthread_mutex_consistent(&watch->lock);
    }
    return cause == 0;
}

/* Other drivers give the same request numbers other meanings. */
static bool is_npu(int fd)
{
    char name[8] = "";
    struct drm_version version = {.name = name, .name_len = sizeof name - 1};
    return driver_ioctl(fd, DRM_IOCTL_VERSION, &version) == 0 && strcmp(name, "rknpu") == 0;
}

/* The runtime may be a library of its own, a part of libggml-ork.so, or a part of the program. */
static void find_file(const void *code, char path[PATH_MAX])
{
    Dl_info symbol;
    struct link_map *file = NULL;
    if (!dladdr1(code, &symbol, (void **)&file, RTLD_DL_LINKMAP) ||
        !realpath(file->l_name[0] ? file->l_name : "/proc/self/exe", path))
        path[0] = '\0';
}

static int create(Watch *watch, int fd, unsigned long request, void *argument, const void *caller)
{
    /* To import a buffer, the runtime passes its handle and no size. */
    bool is_import = ((const RknpuCreate *)argument)->size == 0;
    int result = driver_ioctl(fd, request, argument);
    if (result != 0 || !is_npu(fd))
        return result;
    if (!has_npu && !watch->runtime[0])
        find_file(caller, watch->runtime);
    if (!lock(watch))
        return 0;
    has_npu = true;
    RknpuCreate made = {0};
    memcpy(&made, argument, MIN(_IOC_SIZE(request), sizeof made));
    buffers_add((WatchedBuffer){
        .fd = fd, .made = made, .number = ++watch->buffers, .direct = watch->direct});
    watch->imported_bytes += is_import ? made.size : 0;
    watch->buffer_bytes += made.size;
    watch->buffer_sram_bytes += made.sram_size;
    if (watch->trace)
        dprintf(STDERR_FILENO,
                "[watch] buffer %" PRIu64 ": %" PRIu64 " bytes at 0x%08" PRIx64 ", %" PRIu64
                " in SRAM, flags %#x\n",
                watch->buffers, made.size, made.dma_address, made.sram_size, made.flags);
    pthread_mutex_unlock(&watch->lock);
    return 0;
}

/* The job is decoded first, since one that overruns its buffer must never reach the NPU. */
static int submit(Watch *watch, int fd, RknpuSubmit *request)
{
    watch->jobs++;
    watch->programs += job_count_programs(request);
    DecodedJob job = {0};
    TimedJob *timed = NULL;
    if (watch->jobs_to_decode > 0 && lock(watch)) {
        if (watch->jobs_to_decode-- > 0) {
            job = job_decode(watch, request);
            timed = timeline_begin_job(&watch->timeline, request, &job);
        }
        pthread_mutex_unlock(&watch->lock);
    }
    if (job.overruns)
        errno = EINVAL;
    int result = job.overruns ? -1 : driver_ioctl(fd, RKNPU_SUBMIT, request);
    bool failed = result != 0 && errno != EINTR;
    if (failed)
        watch->failed_jobs++;
    if (timed)
        timeline_end_submit(timed, request, failed);
    return result;
}

/* Takes note of any other request, before it is made. */
static void note(Watch *watch, int fd, uint32_t request, const void *argument)
{
    const RknpuSync *sync = argument;
    bool destroys = request == RKNPU_DESTROY;
    bool resets = request == RKNPU_ACTION && ((const RknpuAction *)argument)->action == RKNPU_RESET;
    bool fetches =
        request == RKNPU_SYNC && sync->direction == RKNPU_FROM_DEVICE && watch->jobs_to_decode > 0;
    if (!(destroys || resets || fetches) || !lock(watch))
        return;
    if (destroys)
        buffers_remove(fd, ((const RknpuDestroy *)argument)->handle);
    else
        timeline_end_jobs(resets ? 0 : sync->object);
    if (resets) {
        watch->resets++;
        /* Next the runtime may reopen the device, and a mapping of ours would keep the old one. */
        buffers_close_views();
    }
    pthread_mutex_unlock(&watch->lock);
}

/* Older drivers take a shorter MEM_CREATE, and a request's number holds its size. */
static bool is_create(uint32_t request)
{
    return (request & ~IOCSIZE_MASK) == (RKNPU_CREATE & ~IOCSIZE_MASK) &&
           _IOC_SIZE(request) >= offsetof(RknpuCreate, sram_size);
}

EXPORTED int ioctl(int fd, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    if (is_create(request))
        attach_preloaded();
    Watch *watch = argument ? attached : NULL;
    if (watch && is_create(request))
        return create(watch, fd, request, argument, __builtin_return_address(0));
    if (watch && has_npu && (uint32_t)request == RKNPU_SUBMIT)
        return submit(watch, fd, argument);
    if (watch && has_npu)
        note(watch, fd, request, argument);
    return driver_ioctl(fd, request, argument);
}

/* Allocators call this before dlsym can work, so until our constructor has run, it uses libc's
 * secure_getenv. */
EXPORTED char *getenv(const char *name)
{
    char *value = next_getenv(name);
    if (!value || strncmp(name, "ORK_", 4) != 0)
        return value;
    attach_preloaded();
    Watch *watch = attached;
    return watch ? variables_note(&watch->variables, name, value) : value;
}
