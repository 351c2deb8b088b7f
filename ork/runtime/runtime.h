/* The worker's side of a library with the ork ABI, which is libork_npu.so of any age or the host
 * library: loading it, its knobs, the shapes that it can take, and what it tells of its health. */
#pragma once

#include "abi/ork_abi.h"
#include "abi/rules.h"
#include "common/common.h"
#include "watch/watch.h"

#define LIBRARY_NPU_NAME "libork_npu.so"

/* One data type's functions, in the order of Operation. */
typedef struct {
    OrkPack *pack;
    OrkRun *run;
    OrkRunChain *run_chain;
} Operations;

typedef struct {
    char *path;
    GMappedFile *image;
    bool has_old_names; /* built before the rename of 2026-08-20 */

    typeof(ork_npu_init) *init;
    typeof(ork_npu_free) *free;
    typeof(ork_npu_version) *version;
    typeof(ork_npu_soc) *soc;
    typeof(ork_npu_cores) *cores;
    typeof(ork_npu_set_core_budget) *set_core_budget;

    /* Any of the rest may be NULL. */
    Operations operations[TYPE_COUNT];
    typeof(ork_mm_free) *free_weight;
    typeof(ork_w_free) *forget_weight;
    typeof(ork_npu_validated) *validated;
    void *(*dma_alloc)(OrkContext *context, size_t size, unsigned flags);
    void (*dma_free)(OrkContext *context, void *memory);
    typeof(ork_host_kernel) *host_kernel;
    typeof(ork_host_last_call) *host_last_call;
    int (*recover)(OrkContext *context, const char *label);
    long (*io_failures)(void);
    void (*submit_timing)(double *ioctl_us, double *hardware_ns, long long *last_ns, long *count);
    void (*core_timing)(int core, double *copy_us, double *submit_us, double *sum_us, long *count);
    void (*phase_timing)(double *begin_us, long *begins, double *end_us, long *ends);
    double (*poll_us)(void);
} Library;

/* Loads the file at `path`. A library stays mapped until the process ends. */
Library *library_open(const char *path, GError **error);

/* Loads libork_npu.so from the loader's search path. If there is none, returns NULL and sets no
 * error; one that is there and does not load is an error. */
Library *library_open_npu(GError **error);

/* The path of one of aba's own libraries: beside this program, or where it is installed. */
char *library_find_own(const char *name, GError **error);

void library_free(Library *library);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Library, library_free)

/* Whether the library holds this name as a string. If not, it cannot read that variable. */
bool library_names_knob(const Library *library, const char *name);

/* The size of an int8 chain's task. `stated` is what the user gave, or 0. A runtime with the old
 * names may use either size, so there the user must say. */
bool library_task_bytes(const Library *library, int stated, int *bytes, GError **error) MUST_CHECK;

/* The runtime's default for ORK_IOVA_CEIL_MB: filling the 4 GiB window wedges the NPU. */
enum { KNOBS_IOVA_CEILING_MIB = 3900 };

/* Refuses a knob whose value does the opposite of what it says, such as ORK_WEIGHT_SRAM=0. */
bool knobs_refuse_misleading(GError **error) MUST_CHECK;

/* Refuses any other knob that says "off" and that the runtime only tested for presence. */
bool knobs_refuse_misread(const WatchedVariables *variables, GError **error) MUST_CHECK;

/* Refuses a knob that is known to wedge or crash the NPU, or that hides it from the worker. */
bool knobs_refuse_unsafe(GError **error) MUST_CHECK;

/* Refuses a K-tile that would spoil the weights of the model that `command` loads. */
bool knobs_refuse_for_model(char **command, GError **error) MUST_CHECK;

/* Warns of each knob that is set and that the library has not asked for. */
void knobs_warn_of_inert(const WatchedVariables *variables, bool on_host);

/* An integer knob's value, or 0 if the library has not asked for it. */
int knobs_integer_if_read(const WatchedVariables *variables, const char *name);

/* Sets what the worker needs of the NPU runtime: its counters, its log of recoveries, a short
 * timeout, no signal handlers, and no pinning to CPUs that this process was not given. */
void knobs_prepare_npu(void);

/* `tasks` products of m x k by k x n, which read `weights` copies of the weight in rotation. */
typedef struct {
    int m, k, n;
    int tasks, weights;
    int type; /* DataType */
} MatmulShape;

/* Refuses a shape that no backend takes, before anything is loaded. */
bool shape_check(const MatmulShape *shape, bool chained, GError **error) MUST_CHECK;

/* Refuses a chain on that many cores whose programs would overrun a core's command buffer. */
bool shape_check_programs(const MatmulShape *shape, int cores, GError **error) MUST_CHECK;

/* The running totals of time that a runtime, or the ork authors' patched kernel, may keep. */
typedef enum {
    COUNTER_BEGIN_US,
    COUNTER_END_US,
    COUNTER_POLL_US,
    COUNTER_COPY_US,
    COUNTER_SUBMIT_US,
    COUNTER_ACCUMULATE_US,
    COUNTER_IOCTL_US,
    COUNTER_HARDWARE_US,
    COUNTER_COUNT,
} Counter;

/* NaN stands for a counter that nothing keeps. */
typedef struct {
    double values[COUNTER_COUNT];
} Counters;

Counters counters_read(const Library *library);

extern const char *const counter_names[COUNTER_COUNT]; /* of their metrics */

typedef struct {
    long recoveries; /* stalls that were healed by a reset and a resubmit */
    long troubles;   /* other errors and dumps */
} LogSummary;

/* From now on, listens to what the runtime prints on stderr. Every line is passed on. */
void log_listen(void);

/* What has been heard so far. */
LogSummary log_summary(void);
