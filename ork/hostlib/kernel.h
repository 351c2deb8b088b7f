/* The host library's product: a weight packed into panels, and the innermost loop over them, once
 * for each instruction set. The integer kernels are exact over the whole range of their type. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "abi/rules.h"

enum { KERNEL_ROWS = 4, KERNEL_COLUMNS = 16 };

/* Up to KERNEL_ROWS rows of A against a run of panels. A panel is KERNEL_COLUMNS columns of B.
 *
 * An int8 panel is laid out as [depth / group][KERNEL_COLUMNS][group]. An int4 panel is the same
 * with every 32 values folded into 16 bytes: the first 16 in the low nibbles, and the rest in the
 * high ones. An fp16 panel is [depth][KERNEL_COLUMNS]. */
typedef struct {
    DataType type;
    const int8_t *a;
    size_t a_stride; /* in bytes */
    int rows;
    const int8_t *panels;
    int panel_count;
    int depth;       /* a multiple of 32 */
    void *c;         /* int32_t, or float for fp16 */
    size_t c_stride; /* in values */
    void *scratch;   /* room for KERNEL_ROWS x depth floats */
} KernelStrip;

/* Both functions do c += a x panels. */
typedef struct {
    const char *name;
    int group; /* consecutive k that one lane multiplies at once */
    void (*add_integers)(const KernelStrip *strip);
    void (*add_floats)(const KernelStrip *strip);
} Kernel;

extern const Kernel kernel_portable, kernel_avx2, kernel_neon, kernel_neon_dot;

/* The kernels that this CPU can run, fastest first; NULL past the last. */
const Kernel *kernel_available(int rank);

/* A weight packed for one kernel: its K-slices one after another, and in each the panels from left
 * to right. */
typedef struct {
    const Kernel *kernel;
    DataType type;
    int k, n;
    int slice_depth;
    int8_t *bytes;
} Panels;

/* Packs row-major b[k][n] by the other fields of `panels`. k and slice_depth are multiples of 32,
 * and n of 16. False when out of memory. */
bool panels_pack(Panels *panels, const void *b);
void panels_clear(Panels *panels);

/* Sets columns first..first+count-1 (multiples of 16) of c[m][c_stride] to a[m][k] x weight.
 * Threads may work on different columns at once. False when out of memory. */
bool panels_multiply(const Panels *panels, int m, const void *a, void *c, size_t c_stride,
                     int first, int count);

/* Calls `tile` for each panel, with `rows` and `bits` as constants: once the tile is inlined and
 * its loops are unrolled, its sums stay in registers. */
#define KERNEL_INLINE static inline __attribute__((always_inline))
typedef void KernelTile(const KernelStrip *strip, const int8_t *panel, void *c, int rows, int bits);

KERNEL_INLINE void kernel_each_panel(const KernelStrip *strip, KernelTile *tile, int bits)
{
    for (size_t index = 0; index < (size_t)strip->panel_count; index++) {
        const int8_t *panel = strip->panels + index * strip->depth * KERNEL_COLUMNS * bits / 8;
        void *c = (int32_t *)strip->c + index * KERNEL_COLUMNS;
        if (strip->rows == 4)
            tile(strip, panel, c, 4, bits);
        else if (strip->rows == 3)
            tile(strip, panel, c, 3, bits);
        else if (strip->rows == 2)
            tile(strip, panel, c, 2, bits);
        else
            tile(strip, panel, c, 1, bits);
    }
}

KERNEL_INLINE void kernel_each_integer_panel(const KernelStrip *strip, KernelTile *tile)
{
    if (strip->type == TYPE_I4)
        kernel_each_panel(strip, tile, 4);
    else
        kernel_each_panel(strip, tile, 8);
}

#ifdef __aarch64__
#include <arm_neon.h>

/* The rest is shared by the two NEON kernels. */
void kernel_neon_add_floats(const KernelStrip *strip);

/* The 32 values of an integer panel that start at value `index`. */
KERNEL_INLINE int8x16x2_t kernel_neon_load(const int8_t *panel, int index, int bits)
{
    if (bits == 8)
        return vld1q_s8_x2(panel + index);
    int8x16_t both = vld1q_s8(panel + index / 2);
    return (int8x16x2_t){{vshrq_n_s8(vshlq_n_s8(both, 4), 4), vshrq_n_s8(both, 4)}};
}

/* Adds a tile's sums, four columns to a register, to c. */
KERNEL_INLINE void kernel_neon_store(const KernelStrip *strip, int32_t *c, int rows,
                                     int32x4_t sums[KERNEL_ROWS][4])
{
#pragma GCC unroll 4
    for (int row = 0; row < rows; row++) {
#pragma GCC unroll 4
        for (int quad = 0; quad < 4; quad++) {
            int32_t *target = c + row * strip->c_stride + 4 * quad;
            vst1q_s32(target, vaddq_s32(vld1q_s32(target), sums[row][quad]));
        }
    }
}
#endif
