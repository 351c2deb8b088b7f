#include "hostlib/kernel.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "abi/ork_abi.h"

/* Every row of A passes over this many columns before the next are read, so they stay in L2. */
enum { BLOCK_COLUMNS = 64, CACHE_LINE = 64 };

/* The depth of the slice that starts at row `top` of the weight. */
static int depth_at(const Panels *panels, int top)
{
    return MIN(panels->slice_depth, panels->k - top);
}

static int8_t *panel_at(const Panels *panels, int top, int column)
{
    size_t values = (size_t)top * panels->n + (size_t)column * depth_at(panels, top);
    return panels->bytes + values * type_rules[panels->type].bits / 8;
}

KERNEL_INLINE void interleave(int8_t *restrict to, const int8_t *restrict from, size_t stride,
                              int group)
{
    for (int k = 0; k < ORK_SHAPE_STEP; k += group)
        for (int column = 0; column < KERNEL_COLUMNS; column++)
#pragma GCC unroll 4
            for (int lane = 0; lane < group; lane++)
                to[k * KERNEL_COLUMNS + column * group + lane] = from[(k + lane) * stride + column];
}

/* A constant group lets the compiler use shuffles. */
static void pack_bytes(int8_t *to, const int8_t *from, size_t stride, int group)
{
    if (group == 4)
        interleave(to, from, stride, 4);
    else if (group == 2)
        interleave(to, from, stride, 2);
    else
        interleave(to, from, stride, 1);
}

/* Copies 32 rows of one panel. `from` is their top left corner in the weight. */
static void pack_rows(const Panels *panels, int8_t *to, const int8_t *from)
{
    size_t stride = (size_t)panels->n * type_rules[panels->type].value_bytes;
    if (panels->type == TYPE_I8) {
        pack_bytes(to, from, stride, panels->kernel->group);
    } else if (panels->type == TYPE_I4) {
        int8_t bytes[ORK_SHAPE_STEP * KERNEL_COLUMNS];
        pack_bytes(bytes, from, stride, panels->kernel->group);
        for (const int8_t *low = bytes; low < bytes + sizeof bytes; low += 32)
            for (int index = 0; index < 16; index++)
                *to++ = (int8_t)((low[index] & 0xf) | (low[index + 16] & 0xf) << 4);
    } else {
        const size_t row_bytes = KERNEL_COLUMNS * sizeof(uint16_t);
        for (size_t row = 0; row < ORK_SHAPE_STEP; row++)
            memcpy(to + row * row_bytes, from + row * stride, row_bytes);
    }
}

bool panels_pack(Panels *panels, const void *b)
{
    const TypeRules *rules = &type_rules[panels->type];
    const size_t n = panels->n;
    panels->bytes = aligned_alloc(CACHE_LINE, panels->k * n * rules->bits / 8);
    if (!panels->bytes)
        return false;
    for (int row = 0; row < panels->k; row += ORK_SHAPE_STEP) {
        int within = row % panels->slice_depth, skipped = within * KERNEL_COLUMNS * rules->bits / 8;
        for (int column = 0; column < panels->n; column += KERNEL_COLUMNS)
            pack_rows(panels, panel_at(panels, row - within, column) + skipped,
                      (const int8_t *)b + (row * n + column) * rules->value_bytes);
    }
    return true;
}

void panels_clear(Panels *panels)
{
    free(panels->bytes);
    panels->bytes = NULL;
}

bool panels_multiply(const Panels *panels, int m, const void *a, void *c, size_t c_stride,
                     int first, int count)
{
    const size_t value_bytes = type_rules[panels->type].value_bytes;
    const Kernel *kernel = panels->kernel;
    int32_t *outputs = c; /* a float has the same size, and the same zero */
    KernelStrip strip = {panels->type, .a_stride = panels->k * value_bytes, .c_stride = c_stride};
    strip.scratch = malloc(sizeof(float) * KERNEL_ROWS * panels->slice_depth);
    if (!strip.scratch)
        return false;
    for (int column = first; column < first + count; column += BLOCK_COLUMNS) {
        int width = MIN(BLOCK_COLUMNS, first + count - column);
        for (int row = 0; row < m; row++)
            memset(outputs + row * c_stride + column, 0, width * sizeof *outputs);
        strip.panel_count = width / KERNEL_COLUMNS;
        for (int top = 0; top < panels->k; top += panels->slice_depth) {
            strip.panels = panel_at(panels, top, column);
            strip.depth = depth_at(panels, top);
            for (int row = 0; row < m; row += KERNEL_ROWS) {
                strip.a = (const int8_t *)a + row * strip.a_stride + top * value_bytes;
                strip.c = outputs + row * c_stride + column;
                strip.rows = MIN(KERNEL_ROWS, m - row);
                (panels->type == TYPE_F16 ? kernel->add_floats : kernel->add_integers)(&strip);
            }
        }
    }
    free(strip.scratch);
    return true;
}
