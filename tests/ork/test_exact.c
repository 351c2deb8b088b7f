/* The host library against a plain triple loop, and the worker's checks against planted errors. */
#include <glib.h>
#include <math.h>
#include <string.h>

#include "abi/ork_abi.h"
#include "hostlib/kernel.h"
#include "worker/workload.h"

typedef struct {
    int m, k, n;
    int8_t *a, *b;
    int32_t *expected, *c;
} Problem;

static void problem_clear(Problem *problem)
{
    g_free(problem->a);
    g_free(problem->b);
    g_free(problem->expected);
    g_free(problem->c);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Problem, problem_clear)

static int8_t *random_bytes(GRand *random, int count, int lowest, int highest)
{
    int8_t *bytes = g_new0(int8_t, count);
    for (int index = 0; index < count; index++)
        bytes[index] = (int8_t)g_rand_int_range(random, lowest, highest + 1);
    return bytes;
}

static Problem problem_new(int m, int k, int n, int lowest, int highest)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(m + k + n);
    Problem problem = {m, k, n, .expected = g_new0(int32_t, m * n)};
    problem.a = random_bytes(random, m * k, lowest, highest);
    problem.b = random_bytes(random, k * n, lowest, highest);
    problem.c = (int32_t *)random_bytes(random, m * n * 4, -128, 127);
    for (int row = 0; row < m; row++)
        for (int column = 0; column < n; column++)
            for (int step = 0; step < k; step++)
                problem.expected[row * n + column] +=
                    problem.a[row * k + step] * problem.b[step * n + column];
    return problem;
}

static void assert_solved(const Problem *problem)
{
    int size = problem->m * problem->n * (int)sizeof *problem->c;
    g_assert_cmpmem(problem->c, size, problem->expected, size);
}

/* Whole numbers up to 2048, by the definition of the format. */
static uint16_t *to_halves(const int8_t *values, int count)
{
    uint16_t *halves = g_new0(uint16_t, count);
    for (int index = 0; index < count; index++) {
        int exponent, fraction = (int)(2048 * frexp(ABS(values[index]), &exponent)) - 1024;
        if (values[index])
            halves[index] = (values[index] < 0) << 15 | (exponent + 14) << 10 | fraction;
    }
    return halves;
}

static void solve_with(const Kernel *kernel, DataType type, const Problem *problem, int slice_depth)
{
    int m = problem->m, k = problem->k, n = problem->n;
    g_autofree void *a = type == TYPE_F16 ? to_halves(problem->a, m * k) : NULL;
    g_autofree void *b = type == TYPE_F16 ? to_halves(problem->b, k * n) : NULL;
    Panels panels = {kernel, type, k, n, slice_depth, NULL};
    g_assert_true(panels_pack(&panels, b ?: problem->b));
    g_assert_true(panels_multiply(&panels, m, a ?: problem->a, problem->c, n, 0, n));
    panels_clear(&panels);
    for (int index = 0; type == TYPE_F16 && index < m * n; index++) {
        float value;
        memcpy(&value, &problem->c[index], sizeof value);
        g_assert_cmpfloat(value, ==, problem->expected[index]);
        problem->c[index] = (int32_t)value;
    }
    assert_solved(problem);
}

/* At these depths, sums of whole numbers up to 128 stay under 2^24, and so are exact in a float. */
static void test_kernel_on_ragged_shapes(const void *kernel)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 108; round++) {
        DataType type = round / 9 % TYPE_COUNT;
        int k = 32 * g_rand_int_range(random, 1, 12), n = 16 * g_rand_int_range(random, 1, 8);
        int limit = type == TYPE_I4 ? 8 : 128;
        g_auto(Problem) problem = problem_new(1 + round % 9, k, n, -limit, limit - 1);
        solve_with(kernel, type, &problem, 32 * g_rand_int_range(random, 1, k / 32 + 1));
    }
}

static void test_kernel_on_odd_halves(const void *kernel)
{
    const uint16_t a[32] = {0x3e00}; /* 1.5 */
    const uint16_t b[32 * 16] = {0x0001, 0x83ff, 0x3555, 0x7bff, 0xfc00};
    const float expected[16] = {0x1.8p-24F, -0x5fe8p-28F, 1.5F * 0x555p-12F, 98256, -INFINITY};
    float c[16];
    Panels panels = {kernel, TYPE_F16, 32, 16, 32, NULL};
    g_assert_true(panels_pack(&panels, b) && panels_multiply(&panels, 1, a, c, 16, 0, 16));
    panels_clear(&panels);
    g_assert_cmpmem(c, sizeof c, expected, sizeof expected);
}

/* Two products of -128 overflow 16 bits, and this depth comes within 2^20 of overflowing 32. */
static void test_kernel_at_the_extremes(const void *kernel)
{
    g_auto(Problem) problem = problem_new(1, 131040, 32, -128, -128);
    solve_with(kernel, TYPE_I8, &problem, problem.k);
    g_assert_cmpint(problem.c[31], ==, 2146959360);
}

static void test_threads_give_the_same_sums(void)
{
    OrkContext *context = ork_npu_init();
    for (int budget = 0; budget <= 3; budget++) {
        g_auto(Problem) problem = problem_new(7, 1056, 352, -128, 127);
        OrkWeight *weight = ork_i8_mm_pack(context, problem.k, problem.n, problem.b);
        ork_npu_set_core_budget(context, budget);
        for (int repeat = 0; repeat < 20; repeat++) {
            g_assert_cmpint(ork_i8_mm_run(context, weight, 7, problem.a, problem.c), ==, ORK_OK);
            assert_solved(&problem);
        }
        ork_mm_free(context, weight);
    }
    ork_npu_free(context);
}

static void test_chain_honours_the_stride(void)
{
    g_auto(Problem) problem = problem_new(4, 512, 32, -128, 127);
    OrkContext *context = ork_npu_init();
    OrkWeight *weight = ork_i8_mm_pack(context, 512, 32, problem.b);
    int32_t side_by_side[2][64];
    const OrkTask tasks[] = {
        {weight, 2, problem.a, &side_by_side[0][0], 64},
        {weight, 2, problem.a + 2 * 512, &side_by_side[0][32], 64},
    };
    g_assert_cmpint(ork_i8_mm_run_chain(context, 2, tasks), ==, ORK_OK);
    for (int row = 0; row < 4; row++)
        memcpy(problem.c + row * 32, &side_by_side[row % 2][row / 2 * 32], 32 * sizeof(int32_t));
    assert_solved(&problem);
    ork_mm_free(context, weight);
    ork_npu_free(context);
}

static void test_bad_shapes_get_the_runtimes_codes(void)
{
    g_auto(Problem) problem = problem_new(1, 64, 32, -3, 3);
    OrkContext *context = ork_npu_init();
    g_assert_null(ork_i8_mm_pack(context, 48, 32, problem.b));
    OrkWeight *weight = ork_i8_mm_pack(context, 64, 32, problem.b);
    const OrkTask task = {weight, 1, problem.a, problem.c, 0}, tasks[] = {task, task};
    g_assert_cmpint(ork_i8_mm_run(context, weight, 0, problem.a, problem.c), ==, -2);
    g_assert_cmpint(ork_i8_mm_run_chain(context, 0, tasks), ==, -2);
    g_assert_cmpint(ork_i8_mm_run_chain(context, 2, tasks), ==, -3);
    g_assert_cmpint(ork_i8_mm_run_chain(context, 1, tasks), ==, 0);
    ork_mm_free(context, weight);
    ork_npu_free(context);
    ork_npu_free(NULL);
}

static void test_checks_catch_every_flipped_bit(void)
{
    g_auto(Problem) problem = problem_new(3, 64, 32, -128, 127);
    const CheckProduct product = {3, 64, 32, problem.a, problem.b, problem.expected};
    g_assert_true(check_in_full(&product));
    for (int entry = 0; entry < 3 * 32; entry++) {
        g_assert_true(check_by_freivalds(&product, entry));
        for (int bit = 0; bit < 32; bit++) {
            ((uint32_t *)problem.expected)[entry] ^= 1U << bit;
            g_assert_false(check_in_full(&product));
            g_assert_false(check_by_freivalds(&product, entry));
            ((uint32_t *)problem.expected)[entry] ^= 1U << bit;
        }
    }
}

static void test_freivalds_catches_errors_that_cancel_in_a_sum(void)
{
    g_auto(Problem) problem = problem_new(3, 64, 32, -128, 127);
    const CheckProduct product = {3, 64, 32, problem.a, problem.b, problem.expected};
    problem.expected[0] += 5;
    problem.expected[1] -= 5;
    for (int seed = 0; seed < 100; seed++)
        g_assert_false(check_by_freivalds(&product, seed));
}

int main(int count, char **arguments)
{
    g_test_init(&count, &arguments, NULL);
    const Kernel *kernel;
    for (int rank = 0; (kernel = kernel_available(rank)); rank++) {
        g_autofree char *ragged = g_strdup_printf("/kernel/%s/ragged", kernel->name);
        g_autofree char *extremes = g_strdup_printf("/kernel/%s/extremes", kernel->name);
        g_autofree char *halves = g_strdup_printf("/kernel/%s/halves", kernel->name);
        g_test_add_data_func(halves, kernel, test_kernel_on_odd_halves);
        g_test_add_data_func(ragged, kernel, test_kernel_on_ragged_shapes);
        g_test_add_data_func(extremes, kernel, test_kernel_at_the_extremes);
    }
    g_test_add_func("/host/threads", test_threads_give_the_same_sums);
    g_test_add_func("/host/chain", test_chain_honours_the_stride);
    g_test_add_func("/host/bad-shapes", test_bad_shapes_get_the_runtimes_codes);
    g_test_add_func("/check/flipped-bits", test_checks_catch_every_flipped_bit);
    g_test_add_func("/check/cancelling", test_freivalds_catches_errors_that_cancel_in_a_sum);
    return g_test_run();
}
