/* Watches what a process gives the NPU, by standing in for libc's ioctl and getenv.
 *
 * aba-ork has it built in, and libork_watch.so puts it into any other program, so it uses libc
 * alone. Its records lie in memory that a program shares with its children and with aba-ork, so
 * they hold no pointers. */
#pragma once

#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Names the file through which libork_watch.so finds the Watch that it is to add to. */
#define WATCH_FILE_VARIABLE "ABA_ORK_WATCH"

/* aba copies a line of stderr that starts with this into its report. */
#define WATCH_NOTE "aba-ork: note: "

enum { VARIABLES_MAX = 128 };

typedef struct {
    char name[64], value[256];
    atomic_bool asked;
    atomic_bool value_read, value_ignored; /* known only for a value that says "off" */
} WatchedVariable;

/* The ORK_* variables that are set, and what the runtime has done with each. */
typedef struct {
    WatchedVariable items[VARIABLES_MAX];
    int count;
} WatchedVariables;

/* Whether a value looks as if it turned a knob off. */
bool variables_says_off(const char *value);

/* Lists those that are set now. */
void variables_list(WatchedVariables *variables);

/* Notes that getenv found `value`. Returns the pointer that getenv should return, to equal text. */
char *variables_note(WatchedVariables *variables, const char *name, char *value);

/* Before the process ends: records which of the "off" values it has actually read. */
void variables_settle(WatchedVariables *variables);

bool variables_was_asked(const WatchedVariables *variables, const char *name);

/* One that says "off" and was only tested for presence, which turns it on; or NULL. */
const WatchedVariable *variables_find_misread(const WatchedVariables *variables);

/* Prints knobs_read, and inert_knobs and inert_env for those that nothing asked for. */
void variables_print(const WatchedVariables *variables, FILE *out);

typedef enum {
    OPERAND_COMMANDS,
    OPERAND_WEIGHT,
    OPERAND_INPUT,
    OPERAND_OUTPUT,
    OPERAND_COUNT,
} Operand;

enum { WORK_MAX_PIECES = 1 << 16, WORK_MAX_KINDS = 1 << 16, TIMELINE_MAX_JOBS = 1 << 22 };

typedef struct {
    uint64_t bytes, sram_bytes, direct_bytes;
    bool unknown; /* some program's share could not be decoded, so the sums are short */
} OperandTraffic;

/* A stretch of a buffer that has been read as a weight. The buffer's number is in the top bits. */
typedef struct {
    uint64_t start, end;
} WeightPiece;

/* A sorted set of digests. Their sum depends neither on their order nor on how often each came. */
typedef struct {
    size_t count;
    uint64_t members[WORK_MAX_KINDS];
} DigestSet;

/* What the decoded jobs add up to. */
typedef struct {
    uint64_t jobs, pingpong_jobs;
    uint32_t core_mask, depth;
    uint32_t widths; /* of the products' inputs in bits, ORed together */
    bool cores_unknown;
    bool incomplete;                       /* a job could not be followed to its end */
    bool placement_unknown;                /* the driver does not say where some buffer lies */
    OperandTraffic traffic[OPERAND_COUNT]; /* a weight's bytes count once, however often read */
    size_t piece_count;
    uint64_t touched_sram_bytes;         /* work_forget keeps this, and what follows */
    WeightPiece pieces[WORK_MAX_PIECES]; /* sorted; no two touch */
    DigestSet kinds, placements;         /* of jobs */
} WatchedWork;

/* Forgets the jobs so far. */
void work_forget(WatchedWork *work);

/* The largest product of a job, and how many programs the job has. All 0 if it was not decoded. */
typedef struct {
    uint32_t m;
    uint16_t k, n, programs;
    uint8_t precision; /* as the NPU's registers number them */
    uint8_t known;
} JobShape;

typedef enum {
    JOB_END_UNSEEN,
    JOB_END_BOUNDED, /* it ran at some time between its start and its end */
    JOB_END_TIMED,   /* the driver timed it, and it ran from its start to its end */
} JobEnd;

typedef struct {
    int64_t start_ns, end_ns;
    JobShape shape;
    uint8_t end; /* JobEnd */
    uint8_t core_mask;
    bool lost; /* its submit failed, or the runtime gave up waiting for it */
    bool cold; /* the first on its cores in this IOMMU domain, which may rightly be slow */
} TimedJob;

/* When each decoded job ran. */
typedef struct {
    int64_t start_ns;
    int64_t kernel_lost, kernel_busy_ns; /* the kernel's counters at the start, or -1 */
    size_t count;
    TimedJob jobs[TIMELINE_MAX_JOBS];
} JobTimeline;

void timeline_start(JobTimeline *timeline);

/* A counter of the ork authors' patched kernel, or -1 on a kernel without it. */
int64_t timeline_kernel_counter(const char *name);

/* The jobs that the kernel has begun since the start and never finished; -1 if it does not say. */
int64_t timeline_kernel_stalls(const JobTimeline *timeline);

/* Whether a call or a job took so much longer than similar ones that it must have stalled. */
bool timeline_is_stall(double duration_ns, double median_ns);

typedef struct {
    _Atomic uint64_t jobs, programs, failed_jobs, resets;
    _Atomic long jobs_to_decode; /* the others are only counted, which takes nanoseconds */
    bool trace;                  /* describe each buffer, and each decoded program, on stderr */
    bool direct;                 /* the buffers that are made now are the caller's own */
    WatchedVariables variables;
    pthread_mutex_t lock; /* guards the rest, and each process's buffers */
    uint64_t buffers, buffer_bytes, buffer_sram_bytes, imported_bytes;
    char runtime[PATH_MAX]; /* the file whose code made the first buffer */
    char refusal[256];      /* why a job was kept from the NPU, or "" */
    WatchedWork work;
    JobTimeline timeline;
} Watch;

/* Makes one in the file `fd`, or in memory for -1, and never frees it. NULL sets errno. */
Watch *watch_new(int fd);

/* From now on this process's calls are noted in `watch`, or nowhere for NULL. */
void watch_attach(Watch *watch);

/* Prints `name=value` lines, with counts divided by `calls`. What is not known is left out. */
void watch_print(const Watch *watch, long calls, FILE *out);

/* For a program that has ended: prints those, its knobs, its stalls, and where its time went. */
void watch_report(const Watch *watch, FILE *out);
