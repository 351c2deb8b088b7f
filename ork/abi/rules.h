/* The ork runtime's data types, and how it turns a shape and its environment into settings. The
 * host library follows these rules, and the worker uses them to refuse a shape that would do harm.
 * Source: oRKLLM/ork-driver, src/npu.c, src/npu/i4/chain.c and src/npu/f16/stream.c. */
#pragma once

#include <stdbool.h>

typedef enum { TYPE_I8, TYPE_I4, TYPE_F16, TYPE_COUNT } DataType;
#define TYPE_NAMES "i8|i4|f16"

typedef enum { OPERATION_PACK, OPERATION_RUN, OPERATION_CHAIN, OPERATION_COUNT } Operation;

typedef struct {
    const char *name;
    int bits;                                /* of a value in a packed weight */
    int value_bytes;                         /* of a value in the caller's arrays */
    int n_step;                              /* N is a multiple of this */
    int slice_depth;                         /* of a weight's K-slices; 0 where ORK_KTILE decides */
    const char *chain_limits;                /* in words, for a refusal */
    const char *symbols[OPERATION_COUNT][2]; /* since the rename of 2026-08-20, and before it */
} TypeRules;

extern const TypeRules type_rules[TYPE_COUNT];

/* An integer knob as the runtime reads it: unset or not a number is 0. */
int rules_integer_knob(const char *name);

/* At most k. For int8 it is ORK_KTILE if that is a multiple of 32, and otherwise 1024. */
int rules_slice_depth(DataType type, int k);

/* Whether packing also makes a copy that holds all of K in one piece. */
bool rules_has_full_copy(DataType type, int k);

/* Whether a chain of two or more tasks can take a weight of this depth, and inputs of m rows. */
bool rules_chain_takes(DataType type, int m, int k);

/* The cores that a run uses. A budget outside 1..cores means all; ORK_NPU_MC overrides it. */
int rules_run_cores(int cores, int budget, int n);

/* The cores that a chain of two or more tasks uses. Only an fp16 chain obeys the budget. */
int rules_chain_cores(DataType type, int cores, int budget, int tasks);
