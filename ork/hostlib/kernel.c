/* The kernel in plain C, and the choice among kernels. */
#include "hostlib/kernel.h"

#include <string.h>
#include <sys/auxv.h>

KERNEL_INLINE int integer_at(const int8_t *panel, int k, int column, int bits)
{
    if (bits == 8)
        return panel[k * KERNEL_COLUMNS + column];
    uint8_t both = panel[k / 2 * KERNEL_COLUMNS + column];
    return (int8_t)(k % 2 ? both : both << 4) >> 4;
}

KERNEL_INLINE void integer_tile(const KernelStrip *strip, const int8_t *panel, void *c, int rows,
                                int bits)
{
    for (int row = 0; row < rows; row++) {
        const int8_t *a = strip->a + row * strip->a_stride;
        int32_t sums[KERNEL_COLUMNS] = {0};
        for (int k = 0; k < strip->depth; k++)
            for (int column = 0; column < KERNEL_COLUMNS; column++)
                sums[column] += a[k] * integer_at(panel, k, column, bits);
        for (int column = 0; column < KERNEL_COLUMNS; column++)
            ((int32_t *)c)[row * strip->c_stride + column] += sums[column];
    }
}

/* Moved to a float's fields, a half is 2^112 times too small, whether or not it is subnormal. */
static float half_at(const int8_t *halves, int index)
{
    uint16_t half = ((const uint16_t *)halves)[index];
    uint32_t bits = (uint32_t)(half & 0x7fff) << 13 | ((half & 0x7c00) == 0x7c00 ? 0x7f800000 : 0);
    float size;
    memcpy(&size, &bits, sizeof size);
    return size * (half & 0x8000 ? -0x1p112F : 0x1p112F);
}

KERNEL_INLINE void float_tile(const KernelStrip *strip, const int8_t *panel, void *c, int rows,
                              int bits __attribute__((unused)))
{
    for (int row = 0; row < rows; row++) {
        float *sums = (float *)c + row * strip->c_stride;
        for (int k = 0; k < strip->depth; k++) {
            float a = half_at(strip->a + row * strip->a_stride, k);
            for (int column = 0; column < KERNEL_COLUMNS; column++)
                sums[column] += a * half_at(panel, k * KERNEL_COLUMNS + column);
        }
    }
}

static void add_integers(const KernelStrip *strip)
{
    kernel_each_integer_panel(strip, integer_tile);
}

static void add_floats(const KernelStrip *strip)
{
    kernel_each_panel(strip, float_tile, 16);
}

const Kernel kernel_portable = {"portable", 1, add_integers, add_floats};

const Kernel *kernel_available(int rank)
{
    const Kernel *kernels[3];
    int count = 0;
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) /* these imply F16C */
        kernels[count++] = &kernel_avx2;
#elif defined(__aarch64__)
    if (getauxval(AT_HWCAP) & HWCAP_ASIMDDP)
        kernels[count++] = &kernel_neon_dot;
    if (getauxval(AT_HWCAP) & HWCAP_ASIMD)
        kernels[count++] = &kernel_neon;
#endif
    kernels[count++] = &kernel_portable;
    return rank < count ? kernels[rank] : NULL;
}
