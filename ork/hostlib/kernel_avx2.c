/* vpmaddubsw would take bytes directly, but it saturates; widening to 16 bits keeps sums exact. */
#include "hostlib/kernel.h"

#ifdef __AVX2__
#include <immintrin.h>

KERNEL_INLINE __m256i load_widened(const int8_t *bytes)
{
    return _mm256_cvtepi8_epi16(_mm_loadu_si128((const __m128i *)bytes));
}

KERNEL_INLINE void add_to(int32_t *c, __m256i sums)
{
    __m256i *target = (__m256i *)c;
    _mm256_storeu_si256(target, _mm256_add_epi32(_mm256_loadu_si256(target), sums));
}

/* The 32 values of a panel that start at value `index`, widened. */
KERNEL_INLINE void load_panel(const int8_t *panel, size_t index, int bits, __m256i halves[2])
{
    __m256i first = load_widened(panel + index * bits / 8);
    halves[0] = bits == 8 ? first : _mm256_srai_epi16(_mm256_slli_epi16(first, 12), 12);
    halves[1] = bits == 8 ? load_widened(panel + index + 16) : _mm256_srai_epi16(first, 4);
}

KERNEL_INLINE void integer_tile(const KernelStrip *strip, const int8_t *panel, void *c, int rows,
                                int bits)
{
    __m256i left[KERNEL_ROWS] = {0}, right[KERNEL_ROWS] = {0}, b[2];
    const int16_t *inputs = strip->scratch;
    const size_t depth = strip->depth;
    for (size_t k = 0; k < depth; k += 2) {
        load_panel(panel, k * KERNEL_COLUMNS, bits, b);
#pragma GCC unroll 4
        for (int row = 0; row < rows; row++) {
            __m256i a = _mm256_broadcastd_epi32(_mm_loadu_si32(inputs + row * depth + k));
            left[row] = _mm256_add_epi32(left[row], _mm256_madd_epi16(a, b[0]));
            right[row] = _mm256_add_epi32(right[row], _mm256_madd_epi16(a, b[1]));
        }
    }
#pragma GCC unroll 4
    for (int row = 0; row < rows; row++) {
        add_to((int32_t *)c + row * strip->c_stride, left[row]);
        add_to((int32_t *)c + row * strip->c_stride + 8, right[row]);
    }
}

static void add_integers(const KernelStrip *strip)
{
    for (int row = 0; row < strip->rows; row++)
        for (int k = 0; k < strip->depth; k += 16)
            _mm256_storeu_si256((__m256i *)((int16_t *)strip->scratch + row * strip->depth + k),
                                load_widened(strip->a + row * strip->a_stride + k));
    kernel_each_integer_panel(strip, integer_tile);
}

KERNEL_INLINE __m256 load_halves(const int8_t *halves, size_t index)
{
    return _mm256_cvtph_ps(_mm_loadu_si128((const __m128i *)(halves + 2 * index)));
}

KERNEL_INLINE void float_tile(const KernelStrip *strip, const int8_t *panel, void *c, int rows,
                              int bits __attribute__((unused)))
{
    __m256 left[KERNEL_ROWS] = {0}, right[KERNEL_ROWS] = {0};
    const float *inputs = strip->scratch;
    const size_t depth = strip->depth;
    for (size_t k = 0; k < depth; k++) {
        __m256 b_left = load_halves(panel, k * KERNEL_COLUMNS);
        __m256 b_right = load_halves(panel, k * KERNEL_COLUMNS + 8);
#pragma GCC unroll 4
        for (int row = 0; row < rows; row++) {
            __m256 a = _mm256_set1_ps(inputs[row * depth + k]);
            left[row] = _mm256_fmadd_ps(a, b_left, left[row]);
            right[row] = _mm256_fmadd_ps(a, b_right, right[row]);
        }
    }
#pragma GCC unroll 4
    for (int row = 0; row < rows; row++) {
        float *target = (float *)c + row * strip->c_stride;
        _mm256_storeu_ps(target, _mm256_add_ps(_mm256_loadu_ps(target), left[row]));
        _mm256_storeu_ps(target + 8, _mm256_add_ps(_mm256_loadu_ps(target + 8), right[row]));
    }
}

static void add_floats(const KernelStrip *strip)
{
    for (int row = 0; row < strip->rows; row++)
        for (int k = 0; k < strip->depth; k += 8)
            _mm256_storeu_ps((float *)strip->scratch + row * strip->depth + k,
                             load_halves(strip->a + row * strip->a_stride, k));
    kernel_each_panel(strip, float_tile, 16);
}

const Kernel kernel_avx2 = {"avx2", 2, add_integers, add_floats};
#endif
