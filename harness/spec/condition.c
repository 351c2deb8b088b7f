// Conditions and formulas: a tree of terms, its evaluation, and its parser.
#include <math.h>
#include <string.h>

#include "base/number.h"
#include "base/text.h"
#include "spec/detail.h"
#include "spec/node.h"
#include "spec/spec.h"

// Arithmetic goes by its own character, such as '+', and all of it comes after these. A comparison
// is the set of the outcomes that make it true.
enum { OP_LESS = 1, OP_EQUAL = 2, OP_MORE = 4, OP_UNEQUAL = OP_LESS | OP_MORE };
enum { OP_OR = 8, OP_AND, OP_NOT, OP_CONSTANT, OP_METRIC, OP_NEGATE, OP_MIN, OP_MAX, OP_ABS };

typedef enum { TYPE_NUMBER, TYPE_TEXT, TYPE_TRUTH } TermType;

typedef struct Expression {
    int operation;
    TermType type;
    const struct Expression *left, *right;
    double number; // of a constant; a truth is 0 or 1, and NaN is unknown
    guint metric;
    char *name;  // of a metric or a variable; or NULL
    char *word;  // a variable's or a quotation's text; NULL when unset
    char *shown; // as a message quotes it, with arithmetic on constants worked out
} Expression;

struct Condition {
    GPtrArray *terms; // all of them, in the order written
    const Expression *root;
    char *text; // as written
    gboolean has_metric;
    guint result; // for a formula, the metric that it gives
};

// An absent metric or a division by zero is unknown, and so is all that depends on it: such a
// condition does not hold, however it is negated.
// `values` are by metric, or NULL. NaN stands for unknown.
static double expression_evaluate(const Expression *term, const double *values)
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

// Precedence climbing, with the types checked and the constants folded on the way.

typedef enum { RANK_OR, RANK_AND, RANK_NOT, RANK_COMPARE, RANK_SUM, RANK_PRODUCT, RANK_SIGN } Rank;

static const struct {
    const char *symbol;
    int operation;
    Rank rank;
} operators[] = {
    {"or", OP_OR, RANK_OR},
    {"||", OP_OR, RANK_OR},
    {"and", OP_AND, RANK_AND},
    {"&&", OP_AND, RANK_AND},
    {"==", OP_EQUAL, RANK_COMPARE},
    {"!=", OP_UNEQUAL, RANK_COMPARE},
    {"<=", OP_LESS | OP_EQUAL, RANK_COMPARE},
    {">=", OP_MORE | OP_EQUAL, RANK_COMPARE},
    {"<", OP_LESS, RANK_COMPARE},
    {">", OP_MORE, RANK_COMPARE},
    {"+", '+', RANK_SUM},
    {"-", '-', RANK_SUM},
    {"*", '*', RANK_PRODUCT},
    {"/", '/', RANK_PRODUCT},
    {"%", '%', RANK_PRODUCT},
};

typedef struct {
    const Scope *scope;
    const GPtrArray *metrics;
    const Node *node;
    const char *at;
    Condition *condition;
    GError **error;
} ConditionParser;

static void term_free(void *data)
{
    Expression *term = data;
    g_free(term->name);
    g_free(term->word);
    g_free(term->shown);
    g_free(term);
}

static void condition_free(Condition *condition)
{
    g_ptr_array_unref(condition->terms);
    g_free(condition->text);
    g_free(condition);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Condition, condition_free)

G_GNUC_PRINTF(2, 3) static Expression *fail(const ConditionParser *parser, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    node_set_error(parser->node, parser->error, "in '%.200s': %s", parser->node->text, message);
    return NULL;
}

static Expression *expected(const ConditionParser *parser, const char *what)
{
    const char *trap = traps_explain_character(parser->at);
    if (trap)
        return fail(parser, "%s", trap);
    if (*parser->at == '=')
        return fail(parser, "'=' is not an operator; use ==, <= or >=");
    if (*parser->at)
        return fail(parser, "expected %s at '%.20s'", what, parser->at);
    return fail(parser, "expected %s at the end%s", what,
                strchr(parser->node->text, '(') && parser->node->plain
                    ? "; inside [ ] a comma ends an item, so put a condition that has one in quotes"
                    : "");
}

static gboolean is_name_char(char c)
{
    return g_ascii_isalnum(c) || c == '_' || c == '.';
}

static gboolean take(ConditionParser *parser, const char *symbol)
{
    parser->at += strspn(parser->at, " \t\n");
    gsize length = strlen(symbol);
    if (strncmp(parser->at, symbol, length) != 0 ||
        (is_name_char(*symbol) && is_name_char(parser->at[length])))
        return FALSE;
    parser->at += length;
    return TRUE;
}

// A bare name, or any text up to the brace that closes one; NULL when there is neither.
static char *take_name(ConditionParser *parser, gboolean *braced)
{
    *braced = take(parser, "{");
    const char *start = parser->at, *end = start;
    while (*end && (*braced ? *end != '}' : is_name_char(*end)))
        end++;
    if (end == start || (*braced && !*end))
        return NULL;
    parser->at = end + *braced;
    return g_strndup(start, end - start);
}

// Takes the term's strings.
static Expression *add(ConditionParser *parser, Expression term)
{
    Expression *copy = g_memdup2(&term, sizeof term);
    g_ptr_array_add(parser->condition->terms, copy);
    return copy;
}

static Expression *constant(ConditionParser *parser, double number)
{
    GString *shown = g_string_new(isfinite(number) ? "" : "undefined");
    number_append(shown, number);
    return add(parser, (Expression){OP_CONSTANT, TYPE_NUMBER, .number = number,
                                    .shown = g_string_free(shown, FALSE)});
}

// Takes the word.
static Expression *text_constant(ConditionParser *parser, char *word)
{
    return add(parser, (Expression){OP_CONSTANT, TYPE_TEXT, .number = NAN, .word = word,
                                    .shown = g_strdup_printf("\"%s\"", word)});
}

static gboolean check_type(ConditionParser *parser, const Expression *term, TermType type)
{
    if (term->type == type)
        return TRUE;
    if (type == TYPE_TRUTH)
        fail(parser, "%s is not a comparison; compare it with ==, !=, <, <=, > or >=",
             term->name ? term->name : term->shown);
    else if (term->type == TYPE_TRUTH)
        fail(parser, "a comparison is not a number; join comparisons with `and`");
    else
        fail(parser,
             "%s%s%s is not a number; text can only be compared with other text, by == or !=",
             term->name ? term->name : "", term->name ? " = " : "", term->shown);
    return FALSE;
}

// Takes `shown`. `right` is NULL for an operation on one term.
static Expression *combine(ConditionParser *parser, int operation, const Expression *left,
                           const Expression *right, char *shown)
{
    TermType type = operation <= OP_NOT ? TYPE_TRUTH : TYPE_NUMBER;
    Expression *term = add(parser, (Expression){operation, type, left, right, .shown = shown});
    gboolean constants =
        left->operation == OP_CONSTANT && (!right || right->operation == OP_CONSTANT);
    if ((operation == OP_EQUAL || operation == OP_UNEQUAL) && constants && right &&
        (left->type == TYPE_TEXT || right->type == TYPE_TEXT)) {
        term->operation = OP_CONSTANT;
        term->number = (g_strcmp0(left->word, right->word) == 0) == (operation == OP_EQUAL);
        return term;
    }
    TermType operands = operation >= OP_OR && operation <= OP_NOT ? TYPE_TRUTH : TYPE_NUMBER;
    if (!check_type(parser, left, operands) || (right && !check_type(parser, right, operands)))
        return NULL;
    if (constants && term->type == TYPE_NUMBER)
        return constant(parser, expression_evaluate(term, NULL));
    return term;
}

static gboolean names_metric(const Node *metrics, const char *name)
{
    for (guint i = 0; i < node_count(metrics); i++)
        if (g_str_equal(name, metrics->kind == NODE_MAP ? node_name(node_at(metrics, i))
                                                        : node_at(metrics, i)->text))
            return TRUE;
    return builtin_metric_find(name) != NULL;
}

static Expression *unknown_name(ConditionParser *parser, const char *name)
{
    const Node *file = parser->scope->constrained;
    if (file && names_metric(node_get(file, "metrics"), name))
        return fail(parser,
                    "'%s' is a metric, and constraints are checked before anything runs; move "
                    "this condition to `require`, which rules a candidate out once it is measured",
                    name);
    if (g_hash_table_contains(parser->scope->known, name)) {
        scope_set_absent(parser->scope, parser->node, name, parser->error);
        return NULL;
    }
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; parser->metrics && i < parser->metrics->len; i++)
        g_ptr_array_add(names, ((Metric *)parser->metrics->pdata[i])->name);
    g_autoptr(GList) variables = g_hash_table_get_keys(parser->scope->known);
    for (GList *variable = variables; variable; variable = variable->next)
        g_ptr_array_add(names, variable->data);
    g_ptr_array_add(names, NULL);
    const char *nearest = text_nearest(name, (const char *const *)names->pdata);
    const char *what = parser->metrics ? "metric or variable" : "variable";
    if (nearest)
        return fail(parser, "unknown %s '%s'; did you mean '%s'?", what, name, nearest);
    if (parser->metrics)
        return fail(parser,
                    "unknown %s '%s'; if trials print it, add `%s: {role: info}` under `metrics`",
                    what, name, name);
    return fail(parser, "unknown %s '%s'; define it under `vars`, or put text in quotes", what,
                name);
}

static Expression *variable_term(ConditionParser *parser, const Node *variable)
{
    char *word = NULL;
    double number = 0;
    if (!variable->is_null &&
        !scope_expand(parser->scope, variable, variable->text, &word, parser->error))
        return NULL;
    if (word && !number_parse(word, &number))
        return text_constant(parser, word);
    Expression *term = constant(parser, number);
    term->word = word;
    return term;
}

// Where a metric and a variable share a name, the braces mean the variable.
static Expression *name_term(ConditionParser *parser, const char *name, gboolean braced)
{
    int metric = parser->metrics ? design_find(parser->metrics, name) : NONE;
    const Node *variable = braced || metric == NONE ? scope_find(parser->scope, name) : NULL;
    if (!variable &&
        (metric == NONE || (braced && g_hash_table_contains(parser->scope->known, name))))
        return unknown_name(parser, name);
    Expression *term =
        variable ? variable_term(parser, variable)
                 : add(parser, (Expression){OP_METRIC, TYPE_NUMBER, .shown = g_strdup(name)});
    parser->condition->has_metric |= !variable;
    if (term) {
        term->metric = metric;
        term->name = g_strdup(name);
    }
    return term;
}

static Expression *parse_rank(ConditionParser *parser, Rank least);

static Expression *parse_set(ConditionParser *parser)
{
    gboolean braced = FALSE;
    g_autofree char *name = take_name(parser, &braced);
    if (!name || !take(parser, ")"))
        return expected(parser, "one variable, as in set(NAME),");
    const Expression *variable = name_term(parser, name, TRUE);
    if (!variable)
        return NULL;
    if (variable->operation == OP_METRIC)
        return fail(parser, "set() takes a variable, and '%s' is a metric", name);
    return add(parser, (Expression){OP_CONSTANT, TYPE_TRUTH, .number = variable->word != NULL,
                                    .shown = g_strdup_printf("set(%s)", name)});
}

// After the opening parenthesis.
static Expression *parse_call(ConditionParser *parser, const char *name)
{
    static const char *const functions[] = {"min", "max", "abs", "set", NULL};
    if (!g_strv_contains(functions, name)) {
        g_autofree char *hint = text_suggest(name, functions);
        return fail(parser, "unknown function '%s'; %s", name, hint);
    }
    if (strcmp(name, "set") == 0)
        return parse_set(parser);
    Expression *term = parse_rank(parser, RANK_OR);
    if (term && strcmp(name, "abs") == 0) {
        term = combine(parser, OP_ABS, term, NULL, g_strdup_printf("abs(%s)", term->shown));
    } else if (term) {
        if (!take(parser, ","))
            return expected(parser, "a comma and a second value");
        do {
            const Expression *next = parse_rank(parser, RANK_OR);
            term = next ? combine(parser, strcmp(name, "min") == 0 ? OP_MIN : OP_MAX, term, next,
                                  g_strdup_printf("%s(%s, %s)", name, term->shown, next->shown))
                        : NULL;
        } while (term && take(parser, ","));
    }
    return !term || take(parser, ")") ? term : expected(parser, "')'");
}

static Expression *parse_group(ConditionParser *parser)
{
    Expression *term = parse_rank(parser, RANK_OR);
    if (term && !take(parser, ")"))
        return expected(parser, "')'");
    if (!term || (term->operation == OP_CONSTANT && term->type != TYPE_TRUTH))
        return term;
    g_autofree char *bare = term->shown;
    term->shown = g_strdup_printf("(%s)", bare);
    return term;
}

static Expression *parse_operand(ConditionParser *parser)
{
    gboolean negated = take(parser, "not");
    if (negated || take(parser, "-")) {
        const Expression *term = parse_rank(parser, negated ? RANK_NOT : RANK_SIGN);
        return term ? combine(parser, negated ? OP_NOT : OP_NEGATE, term, NULL,
                              g_strconcat(negated ? "not " : "-", term->shown, NULL))
                    : NULL;
    }
    if (take(parser, "("))
        return parse_group(parser);
    const char *start = parser->at;
    if (*start == '"' || *start == '\'') {
        const char *end = strchr(start + 1, *start);
        if (!end)
            return fail(parser, "a %c is never closed; close it", *start);
        parser->at = end + 1;
        return text_constant(parser, g_strndup(start + 1, end - start - 1));
    }
    double number = 0;
    const char *end = number_parse_prefix(start, &number);
    if (end && is_name_char(*end))
        return fail(parser, "'%.20s' is not a number; write it in decimal, without a unit", start);
    if (end) {
        parser->at = end;
        return constant(parser, number);
    }
    gboolean braced = FALSE;
    g_autofree char *name = take_name(parser, &braced);
    if (!name)
        return expected(parser, "a number or a name");
    return !braced && take(parser, "(") ? parse_call(parser, name)
                                        : name_term(parser, name, braced);
}

static Expression *parse_rank(ConditionParser *parser, Rank least)
{
    Expression *left = parse_operand(parser);
    for (guint i = 0; left && i < G_N_ELEMENTS(operators);) {
        if (operators[i].rank < least || !take(parser, operators[i].symbol)) {
            i++;
            continue;
        }
        const Expression *right = parse_rank(parser, operators[i].rank + 1);
        if (!right)
            return NULL;
        left = combine(parser, operators[i].operation, left, right,
                       g_strjoin(" ", left->shown, operators[i].symbol, right->shown, NULL));
        i = 0;
    }
    return left;
}

static Condition *parse(const Scope *scope, const GPtrArray *metrics, const Node *node,
                        TermType type, GError **error)
{
    if (strlen(node->text) > MOST_CONDITION_BYTES) {
        node_set_error(node, error,
                       "this is longer than the limit of %d bytes; split it into a list",
                       MOST_CONDITION_BYTES);
        return NULL;
    }
    g_autoptr(Condition) condition = g_new(Condition, 1);
    *condition =
        (Condition){g_ptr_array_new_with_free_func(term_free), .text = g_strdup(node->text)};
    ConditionParser parser = {scope, metrics, node, node->text, condition, error};
    condition->root = parse_rank(&parser, RANK_OR);
    if (condition->root && parser.at[strspn(parser.at, " \t\n")])
        condition->root = expected(&parser, "an operator");
    if (!condition->root || !check_type(&parser, condition->root, type))
        return NULL;
    return g_steal_pointer(&condition);
}

gboolean conditions_add(GPtrArray *conditions, const Scope *scope, const GPtrArray *metrics,
                        const Node *node, GError **error)
{
    for (guint i = 0; i < node_count(node); i++) {
        Condition *condition = parse(scope, metrics, node_at(node, i), TYPE_TRUTH, error);
        if (!condition)
            return FALSE;
        g_ptr_array_add(conditions, condition);
    }
    return TRUE;
}

gboolean condition_calculate(const Scope *scope, const Node *node, double *value, GError **error)
{
    g_autoptr(Condition) condition = parse(scope, NULL, node, TYPE_NUMBER, error);
    if (condition)
        *value = expression_evaluate(condition->root, NULL);
    return condition != NULL;
}

GPtrArray *conditions_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)condition_free);
}

gboolean formulas_add(GPtrArray *formulas, const Scope *scope, const Spec *spec, guint metric,
                      const Node *node, GError **error)
{
    Condition *formula = parse(scope, spec->design->metrics, node, TYPE_NUMBER, error);
    if (!formula)
        return FALSE;
    formula->result = metric;
    g_ptr_array_add(formulas, formula);
    for (guint i = 0; i < formula->terms->len; i++) {
        const Expression *term = formula->terms->pdata[i];
        if (term->operation != OP_METRIC || term->metric < metric ||
            spec->sources[term->metric] != SOURCE_FORMULA)
            continue;
        return term->metric == metric
                   ? node_error(node, error,
                                "the formula of '%s' uses itself; read the printed value under "
                                "another name, with `token: %s`",
                                term->name, term->name)
                   : node_error(node, error,
                                "'%s' is computed further down; move it above this metric",
                                term->name);
    }
    return TRUE;
}
