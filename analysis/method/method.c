#include "method/method.h"

#include "method/v1/v1.h"
#include "method/v3/v3.h"

static const Method *const methods[] = {NULL, &method_v1, &method_v2, &method_v3};

double looks_part(const LookPlan *plan, guint blocks)
{
    for (guint i = 0; i < plan->count && plan->blocks[i] <= blocks; i++)
        if (plan->blocks[i] == blocks)
            return plan->parts[i];
    return 0;
}

double looks_left(const LookPlan *plan, guint blocks)
{
    double left = 1;
    for (guint i = 0; i + 1 < plan->count && plan->blocks[i] < blocks; i++)
        left -= plan->parts[i];
    return left;
}

static LookPlan no_planned_look(const Design *design G_GNUC_UNUSED)
{
    return (LookPlan){0};
}

static const Method single_look = {
    .looks = no_planned_look, .alphas = v1_alphas, .blocks_for_same = V1_BLOCKS_FOR_SAME};

const Method *method_for(const Design *design)
{
    g_assert(design->method < G_N_ELEMENTS(methods) && methods[design->method]);
    return design->layout == LAYOUT_BLOCKS ? methods[design->method] : &single_look;
}
