/* For cores without the dot product, such as the RK3576's. One int8 product fits 16 bits but the
 * sum of two does not, so each is widened at once. */
#include "hostlib/kernel.h"

#ifdef __aarch64__
#include <string.h>

KERNEL_INLINE void tile(const KernelStrip *strip, const int8_t *panel, void *c, int rows, int bits)
{
    int32x4_t sums[KERNEL_ROWS][4] = {0};
    for (int k = 0; k < strip->depth; k += 2) {
        int8x16x2_t b = kernel_neon_load(panel, k * KERNEL_COLUMNS, bits);
        int8x16_t left = b.val[0], right = b.val[1];
#pragma GCC unroll 4
        for (int row = 0; row < rows; row++) {
            int16_t pair;
            memcpy(&pair, strip->a + row * strip->a_stride + k, sizeof pair);
            int8x16_t a = vreinterpretq_s8_s16(vdupq_n_s16(pair));
            sums[row][0] = vpadalq_s16(sums[row][0], vmull_s8(vget_low_s8(a), vget_low_s8(left)));
            sums[row][1] = vpadalq_s16(sums[row][1], vmull_high_s8(a, left));
            sums[row][2] = vpadalq_s16(sums[row][2], vmull_s8(vget_low_s8(a), vget_low_s8(right)));
            sums[row][3] = vpadalq_s16(sums[row][3], vmull_high_s8(a, right));
        }
    }
    kernel_neon_store(strip, c, rows, sums);
}

static void add_integers(const KernelStrip *strip)
{
    kernel_each_integer_panel(strip, tile);
}

KERNEL_INLINE float32x4_t load_halves(const int8_t *halves, size_t index)
{
    return vcvt_f32_f16(vreinterpret_f16_s8(vld1_s8(halves + 2 * index)));
}

KERNEL_INLINE void float_tile(const KernelStrip *strip, const int8_t *panel, void *c, int rows,
                              int bits __attribute__((unused)))
{
    float32x4_t sums[KERNEL_ROWS][4] = {0};
    const float *inputs = strip->scratch;
    const size_t depth = strip->depth;
    for (size_t k = 0; k < depth; k++) {
#pragma GCC unroll 4
        for (size_t quad = 0; quad < 4; quad++) {
            float32x4_t b = load_halves(panel, k * KERNEL_COLUMNS + 4 * quad);
#pragma GCC unroll 4
            for (int row = 0; row < rows; row++)
                sums[row][quad] = vfmaq_n_f32(sums[row][quad], b, inputs[row * depth + k]);
        }
    }
#pragma GCC unroll 16
    for (int index = 0; index < 4 * rows; index++) {
        float *target = (float *)c + index / 4 * strip->c_stride + index % 4 * 4;
        vst1q_f32(target, vaddq_f32(vld1q_f32(target), sums[index / 4][index % 4]));
    }
}

void kernel_neon_add_floats(const KernelStrip *strip)
{
    for (int row = 0; row < strip->rows; row++)
        for (int k = 0; k < strip->depth; k += 4)
            vst1q_f32((float *)strip->scratch + row * strip->depth + k,
                      load_halves(strip->a + row * strip->a_stride, k));
    kernel_each_panel(strip, float_tile, 16);
}

const Kernel kernel_neon = {"neon", 2, add_integers, kernel_neon_add_floats};
#endif
