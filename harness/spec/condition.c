// The values of conditions and formulas, and what to say when one fails.
#include "spec/condition.h"

#include <math.h>

#include "base/number.h"

double expression_evaluate(const Expression *term, const double *values)
{
    if (term->operation == OP_CONSTANT)
        return term->number;
    if (term->operation == OP_METRIC)
        return values ? values[term->metric] : NAN;
    double a = expression_evaluate(term->left, values),
           b = term->right ? expression_evaluate(term->right, values) : 0;
    double decisive = term->operation == OP_OR ? 1 : term->operation == OP_AND ? 0 : NAN;
    if (a == decisive || b == decisive)
        return decisive;
    if (isnan(a) || isnan(b))
        return NAN;
    switch (term->operation) {
    case OP_OR:
    case OP_AND:
        return a;
    case OP_NOT:
        return a == 0;
    case '+':
        return a + b;
    case '-':
        return a - b;
    case '*':
        return a * b;
    case '/':
        return b == 0 ? NAN : a / b;
    case '%':
        return fmod(a, b);
    case OP_NEGATE:
        return -a;
    case OP_MIN:
        return fmin(a, b);
    case OP_MAX:
        return fmax(a, b);
    case OP_ABS:
        return fabs(a);
    default:
        return (term->operation & (a < b ? OP_LESS : a > b ? OP_MORE : OP_EQUAL)) != 0;
    }
}

const char *condition_text(const Condition *condition)
{
    return condition->root->shown;
}

// It quotes the metrics that were seen, or the variables when it has no metric.
static char *describe_failure(const Condition *condition, const double *values)
{
    GString *out = g_string_new(condition->has_metric ? condition->root->shown : condition->text);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < condition->terms->len; i++) {
        const Expression *term = condition->terms->pdata[i];
        if (!term->name || (term->operation == OP_METRIC) != condition->has_metric ||
            !g_hash_table_add(seen, term->name))
            continue;
        double value = condition->has_metric ? expression_evaluate(term, values) : NAN;
        g_string_append_printf(out, "%s%s %s%s", g_hash_table_size(seen) == 1 ? ", but " : ", ",
                               term->name, term->word || isfinite(value) ? "= " : "has no value",
                               term->word ? term->word : "");
        number_append(out, value);
    }
    return g_string_free(out, FALSE);
}

char *conditions_check(const GPtrArray *conditions, const double *values)
{
    for (guint i = 0; conditions && i < conditions->len; i++) {
        const Condition *condition = conditions->pdata[i];
        if (expression_evaluate(condition->root, values) != 1)
            return describe_failure(condition, values);
    }
    return NULL;
}

static gboolean lacks_input(const Condition *formula, const double *values)
{
    for (guint i = 0; i < formula->terms->len; i++) {
        const Expression *term = formula->terms->pdata[i];
        if (term->operation == OP_METRIC && isnan(values[term->metric]))
            return TRUE;
    }
    return FALSE;
}

gboolean formulas_judge(const GPtrArray *formulas, const Design *design, guint metric)
{
    g_autofree gboolean *judged = g_new(gboolean, design->metrics->len);
    for (guint m = 0; m < design->metrics->len; m++)
        judged[m] = design_metric(design, m)->role != ROLE_INFO;
    // A formula uses only those above it.
    for (guint i = formulas->len; i-- > 0;) {
        const Condition *formula = formulas->pdata[i];
        for (guint t = 0; judged[formula->result] && t < formula->terms->len; t++) {
            const Expression *term = formula->terms->pdata[t];
            if (term->operation == OP_METRIC)
                judged[term->metric] = TRUE;
        }
    }
    return judged[metric];
}

char *formulas_compute(const GPtrArray *formulas, const GPtrArray *metrics, double *values)
{
    if (formulas->len == 0)
        return NULL;
    // An arm without a load has no load_rate to show, but adds nothing to a total.
    g_autofree double *inputs = g_memdup2(values, metrics->len * sizeof *values);
    int load_rate = design_find(metrics, "load_rate");
    if (load_rate != NONE && isnan(inputs[load_rate]))
        inputs[load_rate] = 0;
    char *status = NULL;
    for (guint i = 0; i < formulas->len; i++) {
        const Condition *formula = formulas->pdata[i];
        double value = expression_evaluate(formula->root, inputs);
        values[formula->result] = inputs[formula->result] = isfinite(value) ? value : NAN;
        if (status || isfinite(value) || lacks_input(formula, inputs))
            continue;
        g_autofree char *seen = describe_failure(formula, inputs);
        status = g_strdup_printf("bad metric %s: undefined, as it is %s",
                                 ((Metric *)metrics->pdata[formula->result])->name, seen);
    }
    return status;
}
