// Reads conditions and formulas by precedence climbing. It checks types and works out constants on
// the way.
#include "spec/condition.h"

#include <math.h>
#include <string.h>

#include "base/number.h"
#include "base/strv.h"
#include "base/text.h"
#include "spec/detail.h"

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
    const GPtrArray *metrics; // those that it may name, or NULL
    const Node *node;
    const char *at;
    Condition *condition;
} ConditionParser;

static void term_free(void *data)
{
    Expression *term = data;
    g_free(term->name);
    g_free(term->word);
    g_free(term->shown);
    g_free(term);
}

static void condition_free(void *condition)
{
    g_ptr_array_unref(((Condition *)condition)->terms);
    g_free(condition);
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

// Skips the rest of the text, so that the parser winds up, and gives a term to stand in.
G_GNUC_PRINTF(2, 3) static Expression *fail(ConditionParser *parser, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    node_refuse(parser->node, "in '%.200s': %s", parser->node->text, message);
    parser->at = "";
    return constant(parser, NAN);
}

static Expression *expected(ConditionParser *parser, const char *what)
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

static void check_type(ConditionParser *parser, const Expression *term, TermType type)
{
    if (term->type == type)
        return;
    if (type == TYPE_TRUTH)
        fail(parser, "%s is not a comparison; compare it with ==, !=, <, <=, > or >=",
             term->name ?: term->shown);
    else if (term->type == TYPE_TRUTH)
        fail(parser, "a comparison is not a number; join comparisons with `and`");
    else
        fail(parser,
             "%s%s%s is not a number; text can only be compared with other text, by == or !=",
             term->name ?: "", term->name ? " = " : "", term->shown);
}

// Takes `shown`. `right` is NULL for an operation on one term.
static Expression *combine(ConditionParser *parser, int operation, const Expression *left,
                           const Expression *right, char *shown)
{
    TermType type = operation <= OP_NOT ? TYPE_TRUTH : TYPE_NUMBER;
    Expression *term = add(parser, (Expression){operation, type, left, right, .shown = shown});
    right = right ?: left;
    gboolean constants = left->operation == OP_CONSTANT && right->operation == OP_CONSTANT;
    if ((operation == OP_EQUAL || operation == OP_UNEQUAL) && constants &&
        (left->type == TYPE_TEXT || right->type == TYPE_TEXT)) {
        term->operation = OP_CONSTANT;
        term->number = (g_strcmp0(left->word, right->word) == 0) == (operation == OP_EQUAL);
        return term;
    }
    TermType operands = operation >= OP_OR && operation <= OP_NOT ? TYPE_TRUTH : TYPE_NUMBER;
    check_type(parser, left, operands);
    check_type(parser, right, operands);
    return constants && type == TYPE_NUMBER ? constant(parser, expression_evaluate(term, NULL))
                                            : term;
}

// Constraints are read before the metrics, so this goes by the file's text.
static gboolean names_metric(const Spec *spec, const char *name)
{
    const Node *metrics = spec_key(spec, "metrics");
    gboolean named = node_get(metrics, name) || builtin_metric_find(name);
    for (guint i = 0; i < node_count(metrics); i++)
        named |= g_str_equal(name, node_at(metrics, i)->text);
    return named;
}

static Expression *unknown_name(ConditionParser *parser, const char *name)
{
    const Spec *spec = parser->scope->spec;
    if (parser->scope->constrains && names_metric(spec, name))
        return fail(parser,
                    "'%s' is a metric, and constraints are checked before anything runs; move "
                    "this condition to `require`, which rules a candidate out once it is measured",
                    name);
    g_autofree const char **metrics = parser->metrics ? design_names(parser->metrics) : NULL;
    g_autofree void **variables = g_hash_table_get_keys_as_array(spec->detail->variables, NULL);
    g_auto(GStrv) names = STRV_JOIN((char **)metrics, (char **)variables);
    const char *nearest = text_nearest(name, (const char *const *)names);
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
    char *word = variable->is_null ? NULL : scope_expand(parser->scope, variable, variable->text);
    double number = 0;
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
    const Node *variable =
        braced || metric == NONE ? scope_find(parser->scope, parser->node, name) : NULL;
    if (!variable && metric == NONE)
        return unknown_name(parser, name);
    Expression *term =
        variable ? variable_term(parser, variable)
                 : add(parser, (Expression){OP_METRIC, TYPE_NUMBER, .shown = g_strdup(name)});
    parser->condition->has_metric |= !variable;
    term->metric = metric;
    term->name = g_strdup(name);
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
    if (g_str_equal(name, "set"))
        return parse_set(parser);
    Expression *term = parse_rank(parser, RANK_OR);
    gboolean has_more = !g_str_equal(name, "abs");
    if (!has_more)
        term = combine(parser, OP_ABS, term, NULL, g_strdup_printf("abs(%s)", term->shown));
    else if (!take(parser, ","))
        return expected(parser, "a comma and a second value");
    for (; has_more; has_more = take(parser, ",")) {
        const Expression *next = parse_rank(parser, RANK_OR);
        term = combine(parser, g_str_equal(name, "min") ? OP_MIN : OP_MAX, term, next,
                       g_strdup_printf("%s(%s, %s)", name, term->shown, next->shown));
    }
    return take(parser, ")") ? term : expected(parser, "')'");
}

static Expression *parse_group(ConditionParser *parser)
{
    Expression *term = parse_rank(parser, RANK_OR);
    if (!take(parser, ")"))
        return expected(parser, "')'");
    if (term->operation == OP_CONSTANT && term->type != TYPE_TRUTH)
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
        return combine(parser, negated ? OP_NOT : OP_NEGATE, term, NULL,
                       g_strconcat(negated ? "not " : "-", term->shown, NULL));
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
    for (guint i = 0; i < G_N_ELEMENTS(operators);) {
        if (operators[i].rank < least || !take(parser, operators[i].symbol)) {
            i++;
            continue;
        }
        const Expression *right = parse_rank(parser, operators[i].rank + 1);
        left = combine(parser, operators[i].operation, left, right,
                       g_strjoin(" ", left->shown, operators[i].symbol, right->shown, NULL));
        i = 0;
    }
    return left;
}

// Appends the condition to `conditions`, and returns it.
static Condition *parse(GPtrArray *conditions, const Scope *scope, gboolean with_metrics,
                        const Node *node, TermType type)
{
    if (strlen(node->text) > MOST_CONDITION_BYTES)
        node_refuse(node, "this is longer than the limit of %d bytes; split it into a list",
                    MOST_CONDITION_BYTES);
    Condition *condition = g_new(Condition, 1);
    *condition = (Condition){g_ptr_array_new_with_free_func(term_free), .text = node->text};
    g_ptr_array_add(conditions, condition);
    ConditionParser parser = {scope, with_metrics ? scope->spec->design->metrics : NULL, node,
                              spec_failed(scope->spec) ? "" : node->text, condition};
    condition->root = parse_rank(&parser, RANK_OR);
    if (parser.at[strspn(parser.at, " \t\n")])
        expected(&parser, "an operator");
    check_type(&parser, condition->root, type);
    return condition;
}

GPtrArray *conditions_new(void)
{
    return g_ptr_array_new_with_free_func(condition_free);
}

void conditions_add(GPtrArray *conditions, const Scope *scope, const Node *node)
{
    for (guint i = 0; i < node_count(node) && !spec_failed(scope->spec); i++)
        parse(conditions, scope, !scope->constrains, node_at(node, i), TYPE_TRUTH);
}

double condition_calculate(const Scope *scope, const Node *node)
{
    g_autoptr(GPtrArray) owner = conditions_new();
    return expression_evaluate(parse(owner, scope, FALSE, node, TYPE_NUMBER)->root, NULL);
}

void formulas_add(GPtrArray *formulas, const Scope *scope, guint metric, const Node *node)
{
    Condition *formula = parse(formulas, scope, TRUE, node, TYPE_NUMBER);
    formula->result = metric;
    for (guint i = 0; i < formula->terms->len; i++) {
        const Expression *term = formula->terms->pdata[i];
        if (term->operation != OP_METRIC || scope->spec->sources[term->metric] != SOURCE_FORMULA)
            continue;
        if (term->metric == metric)
            node_refuse(node,
                        "the formula of '%s' uses itself; read the printed value under "
                        "another name, with `token: %s`",
                        term->name, term->name);
        else if (term->metric > metric)
            node_refuse(node, "'%s' is computed further down; move it above this metric",
                        term->name);
    }
}
