/* When the NPU was busy, with which jobs, and which of them stalled. */
#include "watch/parts.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>
#include <time.h>

enum {
    CORE_MASKS = 8,
    STALL_FACTOR = 4,          /* the ork authors' own test, in tools/re/probe_gate.h */
    STALL_LEAST_NS = 50000000, /* the runtime waits at least this long for a lost job */
    IRQ_PATIENCE_NS = 20000000,
    ROWS_SHOWN = 20,
};

/* For each set of cores, this process's latest job. */
static struct {
    TimedJob *running; /* NULL unless it does not block and has not been seen to end */
    uint64_t output_object;
    int64_t timeout_ns;
    uint32_t domain; /* 1 more than its own, so that 0 is none */
} latest[CORE_MASKS];

static int64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

int64_t timeline_kernel_counter(const char *name)
{
    char path[PATH_MAX], text[32];
    snprintf(path, sizeof path, "%s/sys/module/rknpu/parameters/%s",
             secure_getenv("ABA_ORK_ROOT") ?: "", name);
    FILE *file = fopen(path, "re");
    if (!file)
        return -1;
    int64_t value = fgets(text, sizeof text, file) ? strtoll(text, NULL, 10) : -1;
    fclose(file);
    return value;
}

static int64_t kernel_unfinished(void)
{
    int64_t begun = timeline_kernel_counter("cnt_commit");
    int64_t done = timeline_kernel_counter("cnt_done");
    return begun < 0 || done < 0 ? -1 : MAX(0, begun - done);
}

void timeline_start(JobTimeline *timeline)
{
    timeline->kernel_lost = kernel_unfinished();
    timeline->kernel_busy_ns = timeline_kernel_counter("hw_ns_sum");
    timeline->start_ns = now_ns();
}

int64_t timeline_kernel_stalls(const JobTimeline *timeline)
{
    if (timeline->kernel_lost < 0)
        return -1;
    /* The last job's output can be read before its interrupt has been handled. */
    if (kernel_unfinished() > timeline->kernel_lost)
        nanosleep(&(struct timespec){0, IRQ_PATIENCE_NS}, NULL);
    return MAX(0, kernel_unfinished() - timeline->kernel_lost);
}

bool timeline_is_stall(double duration_ns, double median_ns)
{
    return duration_ns >= STALL_LEAST_NS && duration_ns > STALL_FACTOR * median_ns;
}

TimedJob *timeline_begin_job(JobTimeline *timeline, const RknpuSubmit *submit,
                             const DecodedJob *job)
{
    if (timeline->count == TIMELINE_MAX_JOBS)
        return NULL;
    TimedJob *timed = &timeline->jobs[timeline->count++];
    uint8_t mask = submit->core_mask % CORE_MASKS;
    *timed = (TimedJob){now_ns(), .shape = job->shape, .core_mask = mask,
                        .cold = latest[mask].domain != submit->iommu_domain + 1};
    latest[mask].running = submit->flags & RKNPU_JOB_NONBLOCK ? timed : NULL;
    latest[mask].output_object = job->output_object;
    latest[mask].timeout_ns = submit->timeout_ms ? submit->timeout_ms * 1000000LL : INT64_MAX;
    latest[mask].domain = submit->iommu_domain + 1;
    return timed;
}

void timeline_end_submit(TimedJob *job, const RknpuSubmit *submit, bool failed)
{
    if (!failed && (submit->flags & RKNPU_JOB_NONBLOCK))
        return;
    job->end_ns = now_ns();
    job->lost = failed;
    job->end = !failed && submit->hardware_ns > 0 ? JOB_END_TIMED : JOB_END_BOUNDED;
    if (job->end == JOB_END_TIMED)
        job->start_ns = MAX(job->start_ns, job->end_ns - submit->hardware_ns);
}

void timeline_end_jobs(uint64_t object)
{
    for (int mask = 0; mask < CORE_MASKS; mask++) {
        TimedJob *job = latest[mask].running;
        if (!job || job->end != JOB_END_UNSEEN || (object && object != latest[mask].output_object))
            continue;
        job->end_ns = now_ns();
        job->end = JOB_END_BOUNDED;
        job->lost = job->end_ns - job->start_ns >=
                    MAX(STALL_LEAST_NS, object ? latest[mask].timeout_ns : 0);
    }
}

static int64_t duration_of(const TimedJob *job)
{
    return job->end_ns - job->start_ns;
}

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int by_start(const void *left, const void *right)
{
    return COMPARE(((const TimedJob *)left)->start_ns, ((const TimedJob *)right)->start_ns);
}

static int by_shape_and_duration(const void *left, const void *right)
{
    const TimedJob *a = left, *b = right;
    return memcmp(&a->shape, &b->shape, sizeof a->shape) ?: COMPARE(duration_of(a), duration_of(b));
}

/* A core runs its jobs in order, so one whose end was not seen was over when the next one was. */
static void bound_unseen_ends(TimedJob *jobs, size_t count, int64_t end_ns)
{
    int64_t next_end_ns[CORE_MASKS] = {0};
    for (TimedJob *job = jobs + count; job-- > jobs;) {
        if (job->end == JOB_END_UNSEEN)
            job->end_ns = MAX(job->start_ns, next_end_ns[job->core_mask] ?: end_ns);
        else if (job->core_mask)
            next_end_ns[job->core_mask] = job->end_ns;
    }
}

/* The jobs of one shape. */
typedef struct {
    JobShape shape;
    size_t count;
    int64_t total_ns; /* of those whose end was seen */
    JobEnd vaguest;
} ShapeRow;

/* Sums up the jobs that have the shape of the first, and marks those that stalled as lost. */
static ShapeRow sum_up_shape(TimedJob *jobs, size_t most)
{
    ShapeRow row = {jobs->shape, .vaguest = JOB_END_TIMED};
    while (row.count < most && memcmp(&jobs[row.count].shape, &row.shape, sizeof row.shape) == 0)
        row.count++;
    double median_ns = (double)duration_of(&jobs[(row.count - 1) / 2]);
    for (TimedJob *job = jobs; job < jobs + row.count; job++) {
        row.vaguest = MIN(row.vaguest, (JobEnd)job->end);
        if (job->end == JOB_END_UNSEEN)
            continue;
        row.total_ns += duration_of(job);
        job->lost |=
            row.shape.known && !job->cold && timeline_is_stall((double)duration_of(job), median_ns);
    }
    return row;
}

static int by_falling_time(const void *left, const void *right)
{
    return COMPARE(((const ShapeRow *)right)->total_ns, ((const ShapeRow *)left)->total_ns);
}

static void print_table(ShapeRow *rows, size_t count, FILE *out)
{
    static const char *const types[8] = {"i8", "i16", "f16", "bf16", "i32", "f32", "i4", "?"};
    qsort(rows, count, sizeof *rows, by_falling_time);
    double total_ns = 1;
    for (size_t index = 0; index < count; index++)
        total_ns += (double)rows[index].total_ns;
    fputs("[watch] type       M      K      N  programs     jobs      time_ms   share\n", out);
    for (const ShapeRow *row = rows; row < rows + MIN(count, ROWS_SHOWN); row++) {
        const JobShape *shape = &row->shape;
        fprintf(out, "[watch] %-5s %6" PRIu32 " %6d %6d %9d %8zu ",
                shape->known ? types[shape->precision] : "other", shape->m, shape->k, shape->n,
                shape->programs, row->count);
        if (row->vaguest == JOB_END_UNSEEN)
            fputs("    not seen\n", out);
        else
            fprintf(out, "%c %10.3f %6.1f%%\n", row->vaguest == JOB_END_TIMED ? ' ' : '<',
                    (double)row->total_ns / 1e6, 100 * (double)row->total_ns / total_ns);
    }
    if (count > ROWS_SHOWN)
        fprintf(out, "[watch] and %zu shapes that took less time\n", count - ROWS_SHOWN);
}

/* The time in which at least one of some jobs ran, and the number of separate stretches. */
typedef struct {
    double busy_ns;
    int64_t stretches, end_ns;
} Coverage;

/* Jobs must come in the order of their starts. */
static void cover(Coverage *coverage, const TimedJob *job)
{
    if (coverage->stretches == 0 || job->start_ns > coverage->end_ns) {
        coverage->stretches++;
        coverage->end_ns = job->start_ns;
    }
    coverage->busy_ns += (double)MAX(0, job->end_ns - coverage->end_ns);
    coverage->end_ns = MAX(coverage->end_ns, job->end_ns);
}

/* By Amdahl's law, a kernel that took no time at all would save the NPU's share and no more. */
static void print_share(double low_ns, double high_ns, double wall_ns, double span_ns, FILE *out)
{
    double high = MIN(1, high_ns / wall_ns), low = MIN(high, low_ns / wall_ns);
    bool is_known = high - low <= 0.02 * high;
    fprintf(out, "npu_busy_share_low=%.6f\nnpu_busy_share_high=%.6f\n", low, high);
    if (is_known)
        fprintf(out, "npu_busy_share=%.6f\n" WATCH_NOTE "The NPU was busy for ", (low + high) / 2);
    else
        fprintf(out, WATCH_NOTE "The NPU was busy for %.1f%% to ", 100 * low);
    fprintf(out,
            "%.1f%% of the program's %.3g s, loading included, so a faster kernel could save at "
            "most %.1f%% of that "
            "time, or %.1f%% of the time from the first job to the last.\n",
            100 * high, wall_ns / 1e9, 100 * high, 100 * MIN(1, high_ns / span_ns));
}

static void print_totals(const JobTimeline *timeline, TimedJob *jobs, int cores, int64_t end_ns,
                         FILE *out)
{
    Coverage timed = {0}, all = {0}, lost = {0};
    qsort(jobs, timeline->count, sizeof *jobs, by_start);
    for (const TimedJob *job = jobs; job < jobs + timeline->count; job++) {
        cover(&all, job);
        if (job->end == JOB_END_TIMED)
            cover(&timed, job);
        if (job->lost)
            cover(&lost, job);
    }
    /* One stall holds up the jobs of all cores, so jobs that overlap count as one. */
    int64_t kernel_stalls = timeline_kernel_stalls(timeline);
    fprintf(out, "stalls=%" PRId64 "\n", MAX(lost.stretches, kernel_stalls));
    if (kernel_stalls >= 0)
        fprintf(out, "kernel_stalls=%" PRId64 "\n", kernel_stalls);
    if (timeline->count == 0)
        return;
    /* The authors' kernel adds up the time of every job that ends, on whichever core. */
    double kernel_ns = (double)(timeline_kernel_counter("hw_ns_sum") - timeline->kernel_busy_ns);
    if (timeline->kernel_busy_ns >= 0 && kernel_ns > 0) {
        timed.busy_ns = MAX(timed.busy_ns, kernel_ns / cores);
        all.busy_ns = MIN(all.busy_ns, kernel_ns + lost.busy_ns);
    }
    print_share(timed.busy_ns, all.busy_ns, (double)MAX(1, end_ns - timeline->start_ns),
                (double)MAX(1, all.end_ns - jobs->start_ns), out);
}

void timeline_print(const JobTimeline *timeline, int cores, FILE *out)
{
    int64_t end_ns = now_ns();
    size_t count = timeline->count, row_count = 0;
    TimedJob *jobs = calloc(count + 1, sizeof *jobs);
    ShapeRow *rows = calloc(count + 1, sizeof *rows);
    if (jobs && rows) {
        memcpy(jobs, timeline->jobs, count * sizeof *jobs);
        bound_unseen_ends(jobs, count, end_ns);
        qsort(jobs, count, sizeof *jobs, by_shape_and_duration);
        for (size_t done = 0; done < count; done += rows[row_count++].count)
            rows[row_count] = sum_up_shape(jobs + done, count - done);
        print_totals(timeline, jobs, cores, end_ns, out);
        if (row_count > 0)
            print_table(rows, row_count, out);
    }
    free(jobs);
    free(rows);
}
