/* One thread of each kernel that this CPU can run, beside a scalar loop. The two take turns, and
 * each is given its best round. Fails if their results differ, or if the kernel that the host
 * library would choose is under four times as fast. */
#include <math.h>
#include <string.h>

#include "common/common.h"
#include "hostlib/kernel.h"
#include "scalar.h"

enum { ROUNDS = 9, TARGET_RATIO = 4 };

static int8_t *random_bytes(int count)
{
    int8_t *bytes = g_new(int8_t, count);
    for (int index = 0; index < count; index++)
        bytes[index] = (int8_t)g_random_int();
    return bytes;
}

/* Prints a row and returns the kernel's speed over the scalar loop's. */
static double race(const Kernel *kernel, int m, int k, int n)
{
    g_autofree int8_t *a = random_bytes(m * k), *b = random_bytes(k * n);
    g_autofree int32_t *by_loop = g_new(int32_t, m * n), *by_kernel = g_new(int32_t, m * n);
    Panels panels = {kernel, TYPE_I8, k, n, k, NULL};
    if (!panels_pack(&panels, b))
        g_error("out of memory");
    double loop_us = INFINITY, kernel_us = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        double start_us = system_now_us();
        scalar_multiply(m, k, n, a, b, by_loop);
        double middle_us = system_now_us();
        bool done = panels_multiply(&panels, m, a, by_kernel, n, 0, n);
        kernel_us = fmin(kernel_us, system_now_us() - middle_us);
        loop_us = fmin(loop_us, middle_us - start_us);
        if (!done || memcmp(by_loop, by_kernel, sizeof *by_loop * m * n) != 0)
            g_error("the %s kernel is wrong", kernel->name);
    }
    panels_clear(&panels);
    double kilo_operations = 2e-3 * m * k * n;
    printf("%-9s %4d %5d %5d %12.1f %12.1f %6.1fx\n", kernel->name, m, k, n,
           kilo_operations / loop_us, kilo_operations / kernel_us, loop_us / kernel_us);
    return loop_us / kernel_us;
}

int main(void)
{
    static const int shapes[][3] = {{1, 3072, 1024}, {128, 1024, 1024}, {256, 3584, 512}};
    g_random_set_seed(1);
    puts("kernel       M     K     N  scalar GOPS  kernel GOPS   ratio");
    double least = INFINITY;
    for (int rank = 0; kernel_available(rank); rank++) {
        for (size_t index = 0; index < G_N_ELEMENTS(shapes); index++) {
            const int *shape = shapes[index];
            double ratio = race(kernel_available(rank), shape[0], shape[1], shape[2]);
            if (rank == 0)
                least = fmin(least, ratio);
        }
    }
    printf("%s: at least %.1fx the scalar loop; the target is %dx\n", kernel_available(0)->name,
           least, TARGET_RATIO);
    return least >= TARGET_RATIO ? 0 : 1;
}
