#include "abi/rules.h"

#include <stdlib.h>
#include <sys/param.h>

#include "abi/ork_abi.h"

enum { FULL_COPY_MAX_K = 10752 };

const TypeRules type_rules[TYPE_COUNT] = {
    [TYPE_I8] = {"i8", .bits = 8, .value_bytes = 1, .n_step = 32, .slice_depth = 0,
                 "a multiple of 512 up to 4096, and no more than one K-slice if ORK_NO_BF or "
                 "ORK_KTILE is set",
                 .symbols = {{"ork_i8_mm_pack", "ork_mm_pack_i8"},
                             {"ork_i8_mm_run", "ork_mm_run_i8"},
                             {"ork_i8_mm_run_chain", "ork_mm_run_chain_i8"}}},
    [TYPE_I4] = {"i4", .bits = 4, .value_bytes = 1, .n_step = 64, .slice_depth = 10752,
                 "--m 1, and --k up to 10752",
                 .symbols = {{"ork_i4_mm_pack", "ork_mm_pack_i4"},
                             {"ork_i4_mm_run", "ork_mm_run_i4"},
                             {"ork_i4_mm_run_chain", "ork_mm_run_chain_i4"}}},
    [TYPE_F16] = {"f16", .bits = 16, .value_bytes = 2, .n_step = 16, .slice_depth = 2048,
                  "--k up to 2048",
                  .symbols = {{"ork_f16_mm_pack", "ork_mm_pack"},
                              {"ork_f16_mm_run", "ork_mm_run"},
                              {"ork_f16_mm_run_stream_chain", "ork_mm_run_stream_f16_chain"}}},
};

int rules_integer_knob(const char *name)
{
    const char *text = getenv(name);
    return text ? (int)strtol(text, NULL, 10) : 0;
}

int rules_slice_depth(DataType type, int k)
{
    int depth = type_rules[type].slice_depth ?: rules_integer_knob("ORK_KTILE");
    if (depth <= 0 || depth % ORK_SHAPE_STEP != 0)
        depth = ORK_DEFAULT_SLICE;
    return MIN(depth, k);
}

bool rules_has_full_copy(DataType type, int k)
{
    if (type != TYPE_I8)
        return false;
    bool forced_to_slice = getenv("ORK_KTILE") && rules_slice_depth(type, k) < k;
    return k <= FULL_COPY_MAX_K && !getenv("ORK_NO_BF") && !forced_to_slice;
}

bool rules_chain_takes(DataType type, int m, int k)
{
    bool in_one_piece = rules_has_full_copy(type, k) || rules_slice_depth(type, k) == k;
    if (type == TYPE_I8)
        return in_one_piece && k % ORK_ONE_PIECE_K_STEP == 0 && k <= ORK_ONE_PIECE_MAX_K;
    return in_one_piece && (type != TYPE_I4 || m == 1);
}

static int cores_in_budget(int cores, int budget)
{
    int forced = rules_integer_knob("ORK_NPU_MC");
    if (forced >= 1 && forced <= cores)
        return forced;
    return budget >= 1 && budget <= cores ? budget : cores;
}

int rules_run_cores(int cores, int budget, int n)
{
    return MAX(1, MIN(cores_in_budget(cores, budget), n / ORK_COLUMNS_PER_CORE));
}

int rules_chain_cores(DataType type, int cores, int budget, int tasks)
{
    if (type == TYPE_F16)
        return MIN(cores_in_budget(cores, budget), tasks);
    return type == TYPE_I4 || rules_integer_knob("ORK_CHAIN_NC") == 1 ? 1 : MIN(cores, tasks);
}
