#include "worker/workload.h"

#include <string.h>

bool check_in_full(const CheckProduct *product)
{
    g_autofree int32_t *sums = g_new(int32_t, product->n);
    for (size_t row = 0; row < product->m; row++) {
        memset(sums, 0, product->n * sizeof *sums);
        for (size_t k = 0; k < product->k; k++) {
            const int8_t a = product->a[row * product->k + k];
            const int8_t *b = product->b + k * product->n;
            for (size_t column = 0; column < product->n; column++)
                sums[column] += a * b[column];
        }
        if (memcmp(sums, product->c + row * product->n, product->n * sizeof *sums) != 0)
            return false;
    }
    return true;
}

static uint64_t dot_bytes(const int8_t *row, const uint64_t *vector, size_t count)
{
    uint64_t sum = 0;
    for (size_t index = 0; index < count; index++)
        sum += (uint64_t)(int64_t)row[index] * vector[index];
    return sum;
}

/* Compares A(Br) with Cr modulo 2^64, for a random vector r. A wrong entry is off by less than
 * 2^32, so by a multiple of 2^31 at most; whatever the rest of r is, at most 2^31 of the 2^64
 * values of that column's r can cancel it. */
bool check_by_freivalds(const CheckProduct *product, uint32_t seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autofree uint64_t *r = g_new(uint64_t, product->n);
    g_autofree uint64_t *br = g_new(uint64_t, product->k);
    for (size_t column = 0; column < product->n; column++) {
        uint64_t high = g_rand_int(random);
        r[column] = high << 32 | g_rand_int(random);
    }
    for (size_t k = 0; k < product->k; k++)
        br[k] = dot_bytes(product->b + k * product->n, r, product->n);
    for (size_t row = 0; row < product->m; row++) {
        uint64_t cr = 0;
        for (size_t column = 0; column < product->n; column++)
            cr += (uint64_t)(int64_t)product->c[row * product->n + column] * r[column];
        if (cr != dot_bytes(product->a + row * product->k, br, product->k))
            return false;
    }
    return true;
}
