/* The shapes that must be refused before anything is submitted. Source: oRKLLM/ork-driver,
 * src/npu.c and src/npu/core/dyn.c. */
#include "runtime/runtime.h"

#include <sys/param.h>

enum {
    ROWS_PER_PROGRAM = 64,
    PROGRAMS_PER_CORE = 65536 / 896, /* a core's command buffer, over the size of a program */
};

static bool check_multiple(const char *flag, int value, int step, GError **error)
{
    if (value % step == 0)
        return true;
    return error_refuse(error, "%s %d is not a multiple of %d; try %d", flag, value, step,
                        roundup(value, step));
}

bool shape_check(const MatmulShape *shape, bool chained, GError **error)
{
    const TypeRules *rules = &type_rules[shape->type];
    if (!check_multiple("--k", shape->k, ORK_SHAPE_STEP, error) ||
        !check_multiple("--n", shape->n, rules->n_step, error))
        return false;
    double row_bytes = shape->k * rules->bits / 8.0;
    double weight_bytes =
        (rules_has_full_copy(shape->type, shape->k) ? 2 : 1) * row_bytes * shape->n;
    double task_bytes = shape->m * (row_bytes + 4.0 * shape->n);
    double mib = (shape->weights * weight_bytes + shape->tasks * task_bytes) / (1 << 20);
    if (mib > KNOBS_IOVA_CEILING_MIB)
        return error_refuse(error,
                            "this shape needs %.0f MiB, and more than %d can wedge an NPU; "
                            "make it smaller",
                            mib, KNOBS_IOVA_CEILING_MIB);
    if (chained && shape->n > ORK_CHAIN_MAX_N)
        return error_refuse(error, "a chain takes --n up to %d, not %d", ORK_CHAIN_MAX_N, shape->n);
    if (chained && !rules_chain_takes(shape->type, shape->m, shape->k))
        return error_refuse(error, "a chain cannot take --k %d with --m %d: in %s it needs %s",
                            shape->k, shape->m, rules->name, rules->chain_limits);
    return true;
}

bool shape_check_programs(const MatmulShape *shape, int cores, GError **error)
{
    int programs = howmany(shape->tasks, cores) * howmany(shape->m, ROWS_PER_PROGRAM);
    if (shape->tasks == 1 || programs <= PROGRAMS_PER_CORE)
        return true;
    return error_refuse(error,
                        "this chain puts up to %d programs on one core, whose command buffer "
                        "holds %d; lower --tasks or --m",
                        programs, PROGRAMS_PER_CORE);
}
