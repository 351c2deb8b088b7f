#include "worker/workload.h"

#include <math.h>
#include <string.h>

enum { FULL_CHECK_MAX_STEPS = 1 << 22, SPOILED_BYTE = 0x5a };

static size_t rows_per_call(const Workload *workload)
{
    return (size_t)workload->shape.tasks * workload->shape.m;
}

static size_t input_count(const Workload *workload)
{
    return rows_per_call(workload) * workload->shape.k;
}

size_t workload_input_bytes(const Workload *workload)
{
    return input_count(workload) * type_rules[workload->shape.type].value_bytes;
}

static size_t output_count(const Workload *workload)
{
    return rows_per_call(workload) * workload->shape.n;
}

size_t workload_output_bytes(const Workload *workload)
{
    return output_count(workload) * sizeof *workload->c;
}

/* Marsaglia's xorshift, eight bytes a step: with GRand, filling the 68 MB of a large weight
 * would take longer than the product. `count` is a multiple of 8. */
static void fill(int8_t *bytes, size_t count, DataType type, GRand *random)
{
    uint64_t state = (uint64_t)g_rand_int(random) << 32 | 1;
    for (size_t offset = 0; offset < count; offset += sizeof state) {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        /* This copies the sign of each low nibble into the high one. */
        uint64_t nibbles = (state & 0x0f0f0f0f0f0f0f0f) | (state & 0x0808080808080808) * 0x1e;
        memcpy(bytes + offset, type == TYPE_I8 ? &state : &nibbles, sizeof state);
    }
}

/* Returns NULL when out of memory. */
static uint16_t *to_halves(const int8_t *values, size_t count)
{
    static const uint16_t from_minus_8[16] = {0xc800, 0xc700, 0xc600, 0xc500, 0xc400, 0xc200,
                                              0xc000, 0xbc00, 0x0000, 0x3c00, 0x4000, 0x4200,
                                              0x4400, 0x4500, 0x4600, 0x4700};
    uint16_t *halves = g_try_new(uint16_t, count);
    for (size_t index = 0; halves && index < count; index++)
        halves[index] = from_minus_8[values[index] + 8];
    return halves;
}

static bool make_data(Workload *workload)
{
    const MatmulShape *shape = &workload->shape;
    size_t weights = (size_t)shape->k * shape->n, inputs = WORKLOAD_INPUTS * input_count(workload);
    workload->b = g_try_new(int8_t, weights);
    workload->a = g_try_new(int8_t, inputs);
    workload->c = g_try_new(int32_t, output_count(workload));
    workload->kept = g_try_new(int32_t, WORKLOAD_INPUTS * output_count(workload));
    if (!workload->b || !workload->a || !workload->c || !workload->kept)
        return false;
    g_autoptr(GRand) random = g_rand_new_with_seed(workload->seed);
    fill(workload->b, weights, shape->type, random);
    fill(workload->a, inputs, shape->type, random);
    if (shape->type != TYPE_F16)
        return true;
    workload->b_halves = to_halves(workload->b, weights);
    workload->a_halves = to_halves(workload->a, inputs);
    return workload->b_halves && workload->a_halves;
}

Workload *workload_new(const MatmulShape *shape, uint32_t seed, GError **error)
{
    g_autoptr(Workload) workload = g_new(Workload, 1);
    *workload = (Workload){.shape = *shape, .seed = seed, .plausible = true};
    if (make_data(workload))
        return g_steal_pointer(&workload);
    (void)error_fail(error, "out of memory; try a smaller shape");
    return NULL;
}

void workload_free(Workload *workload)
{
    g_free(workload->b);
    g_free(workload->a);
    g_free(workload->b_halves);
    g_free(workload->a_halves);
    g_free(workload->c);
    g_free(workload->kept);
    g_free(workload);
}

const void *workload_weight(const Workload *workload)
{
    return workload->b_halves ?: (const void *)workload->b;
}

const void *workload_begin_call(Workload *workload)
{
    memset(workload->c, SPOILED_BYTE, workload_output_bytes(workload));
    const char *inputs = workload->a_halves ?: (const void *)workload->a;
    return inputs + workload->calls % WORKLOAD_INPUTS * workload_input_bytes(workload);
}

/* Turns fp16's outputs into integers, in place. False if one is not a whole number in range. */
static bool floats_to_integers(int32_t *outputs, size_t count)
{
    for (size_t index = 0; index < count; index++) {
        float value;
        memcpy(&value, &outputs[index], sizeof value);
        if (!(fabsf(value) <= 1 << 24) || (float)(int32_t)value != value)
            return false;
        outputs[index] = (int32_t)value;
    }
    return true;
}

void workload_end_call(Workload *workload)
{
    if (workload->shape.type == TYPE_F16 &&
        !floats_to_integers(workload->c, output_count(workload)))
        workload->plausible = false;
    int32_t *kept = workload->kept + workload->calls % WORKLOAD_INPUTS * output_count(workload);
    size_t size = workload_output_bytes(workload);
    if (workload->calls < WORKLOAD_INPUTS)
        memcpy(kept, workload->c, size);
    else if (memcmp(kept, workload->c, size) != 0)
        workload->plausible = false;
    workload->calls++;
}

CheckMethod workload_choose_check(const Workload *workload, CheckMethod asked)
{
    if (asked != CHECK_AUTO)
        return asked;
    size_t steps = output_count(workload) * workload->shape.k;
    return steps <= FULL_CHECK_MAX_STEPS ? CHECK_FULL : CHECK_FREIVALDS;
}

bool workload_is_correct(const Workload *workload, CheckMethod method)
{
    const CheckProduct product = {
        .m = MIN(workload->calls, WORKLOAD_INPUTS) * rows_per_call(workload),
        .k = workload->shape.k,
        .n = workload->shape.n,
        .a = workload->a,
        .b = workload->b,
        .c = workload->kept,
    };
    if (!workload->plausible)
        return false;
    return method == CHECK_FULL ? check_in_full(&product)
                                : check_by_freivalds(&product, workload->seed + 1);
}
