/* For cores with SDOT, such as both clusters of the RK3588. */
#include "hostlib/kernel.h"

#ifdef __ARM_FEATURE_DOTPROD
#include <string.h>

KERNEL_INLINE void tile(const KernelStrip *strip, const int8_t *panel, void *c, int rows, int bits)
{
    int32x4_t sums[KERNEL_ROWS][4] = {0};
    for (int k = 0; k < strip->depth; k += 4) {
        const int8x16x2_t b[2] = {kernel_neon_load(panel, k * KERNEL_COLUMNS, bits),
                                  kernel_neon_load(panel, k * KERNEL_COLUMNS + 32, bits)};
#pragma GCC unroll 4
        for (int row = 0; row < rows; row++) {
            int32_t four;
            memcpy(&four, strip->a + row * strip->a_stride + k, sizeof four);
            int8x16_t a = vreinterpretq_s8_s32(vdupq_n_s32(four));
#pragma GCC unroll 4
            for (int quad = 0; quad < 4; quad++)
                sums[row][quad] = vdotq_s32(sums[row][quad], a, b[quad / 2].val[quad % 2]);
        }
    }
    kernel_neon_store(strip, c, rows, sums);
}

static void add_integers(const KernelStrip *strip)
{
    kernel_each_integer_panel(strip, tile);
}

const Kernel kernel_neon_dot = {"neon-dot", 4, add_integers, kernel_neon_add_floats};
#endif
