/* The matrices of a trial, and the proof that every call's output was right.
 *
 * A runtime that times out hands back what its buffers held, which is the last call's answer. So
 * calls alternate between two inputs. The first output for each is kept and checked at the end,
 * and every later one must equal it. */
#pragma once

#include <stdint.h>

#include "runtime/runtime.h"

enum { WORKLOAD_INPUTS = 2 };

typedef enum { CHECK_AUTO, CHECK_FULL, CHECK_FREIVALDS } CheckMethod;

/* The tasks' rows lie one after another, in a and in c. */
typedef struct {
    MatmulShape shape;
    uint32_t seed;
    int8_t *b;
    int8_t *a;                     /* WORKLOAD_INPUTS inputs */
    uint16_t *b_halves, *a_halves; /* the same numbers for fp16, or NULL */
    int32_t *c;                    /* where each call writes; for fp16 these hold floats */
    int32_t *kept;                 /* WORKLOAD_INPUTS outputs */
    long calls;
    bool plausible; /* every output was a whole number, and equal to the one that was kept */
} Workload;

/* Both operands are random whole numbers, since patterns hide wrong tilings. They cover all of int8
 * or int4. For fp16 they are -8 to 7, so that every sum is exact in a float, in any order. */
Workload *workload_new(const MatmulShape *shape, uint32_t seed, GError **error);
void workload_free(Workload *workload);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Workload, workload_free)

/* Of one call. */
size_t workload_input_bytes(const Workload *workload);
size_t workload_output_bytes(const Workload *workload);

/* The weight, as the runtime takes it. */
const void *workload_weight(const Workload *workload);

/* Overwrites c with garbage, and returns the input of the next call. */
const void *workload_begin_call(Workload *workload);
void workload_end_call(Workload *workload);

/* What CHECK_AUTO means here: the full product while that takes a few milliseconds. */
CheckMethod workload_choose_check(const Workload *workload, CheckMethod asked);
bool workload_is_correct(const Workload *workload, CheckMethod method);

/* The claim that c[m][n] is exactly a[m][k] x b[k][n]. Its checks share no code with the host
 * library. */
typedef struct {
    size_t m, k, n;
    const int8_t *a, *b;
    const int32_t *c;
} CheckProduct;

/* Works the product out: m x k x n steps. */
bool check_in_full(const CheckProduct *product);

/* Freivalds' test, in mk + kn + mn steps. It never fails a right product, and passes a wrong one
 * for at most one seed in 2^33. */
bool check_by_freivalds(const CheckProduct *product, uint32_t seed);
