/* The part of libork_npu.so's interface that aba-ork calls and the host library implements.
 * Source: oRKLLM/ork-driver, include/ork/{context,weights,run,dynamic}.h. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct OrkContext OrkContext;
typedef struct OrkWeight OrkWeight;

/* One product of a chain: c[m][N] = a[m][K] x weight[K][N], all row-major. */
typedef struct {
    OrkWeight *weight;
    int m;
    const void *a;
    void *c;
    int c_stride; /* elements between rows of c; 0 means N */
} OrkTask;

/* The task of an int4 or fp16 chain, and of an int8 chain before c_stride was added. */
typedef struct {
    OrkWeight *weight;
    int m;
    const void *a;
    void *c;
} OrkShortTask;

#define ORK_ASSERT_OFFSET(type, field, offset)                                                     \
    _Static_assert(offsetof(type, field) == (offset), #type "." #field " is misplaced")

_Static_assert(sizeof(OrkTask) == 40, "the ork ABI is 64-bit");
ORK_ASSERT_OFFSET(OrkTask, weight, 0);
ORK_ASSERT_OFFSET(OrkTask, m, 8);
ORK_ASSERT_OFFSET(OrkTask, a, 16);
ORK_ASSERT_OFFSET(OrkTask, c, 24);
ORK_ASSERT_OFFSET(OrkTask, c_stride, 32);
_Static_assert(sizeof(OrkShortTask) == 32, "the ork ABI is 64-bit");
ORK_ASSERT_OFFSET(OrkShortTask, weight, 0);
ORK_ASSERT_OFFSET(OrkShortTask, m, 8);
ORK_ASSERT_OFFSET(OrkShortTask, a, 16);
ORK_ASSERT_OFFSET(OrkShortTask, c, 24);

/* What a run or a chain returns. ORK_OK does not promise a correct result. */
enum {
    ORK_OK = 0,
    ORK_FAILED = -1,
    ORK_BAD_SHAPE = -2,
    ORK_BAD_CHAIN_DEPTH = -3,
    ORK_WEDGE_PRONE = -501,
};

enum {
    ORK_SHAPE_STEP = 32,       /* K and N are multiples of this */
    ORK_COLUMNS_PER_CORE = 64, /* a run uses at most N / 64 cores */
    ORK_CHAIN_MAX_TASKS = 1024,
    ORK_CHAIN_MAX_N = 8192,
    ORK_DEFAULT_SLICE = 1024,
    ORK_ONE_PIECE_K_STEP = 512, /* the NPU takes all of K in one program at multiples of this, */
    ORK_ONE_PIECE_MAX_K = 4096, /* up to this */
};

OrkContext *ork_npu_init(void);
void ork_npu_free(OrkContext *context);
const char *ork_npu_version(void);
const char *ork_npu_soc(const OrkContext *context);
int ork_npu_cores(const OrkContext *context);
int ork_npu_validated(const OrkContext *context);
void ork_npu_set_core_budget(OrkContext *context, int cores);

/* Each data type has these three operations. Operands are int8_t for int8 and int4 (-8 to 7), and
 * the outputs int32_t. For fp16 they are IEEE half floats, and the outputs float. */
typedef OrkWeight *OrkPack(OrkContext *context, int k, int n, const void *b);
typedef int OrkRun(OrkContext *context, OrkWeight *weight, int m, const void *a, void *c);
typedef int OrkRunChain(OrkContext *context, int count, const void *tasks);

OrkPack ork_i8_mm_pack, ork_i4_mm_pack, ork_f16_mm_pack;
OrkRun ork_i8_mm_run, ork_i4_mm_run, ork_f16_mm_run;
OrkRunChain ork_i8_mm_run_chain, ork_i4_mm_run_chain, ork_f16_mm_run_stream_chain;

void ork_mm_free(OrkContext *context, OrkWeight *weight);
void ork_w_free(OrkWeight *weight);

/* Only the host library has these two. The first names its CPU kernel, such as "avx2". The second
 * tells how many threads the last call used, and the depth of that weight's K-slices. */
const char *ork_host_kernel(void);
void ork_host_last_call(const OrkContext *context, int *threads, int *depth);
