// A condition or a formula as a tree of terms. condition_parse.c makes one, and condition.c gives
// its value.
#pragma once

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
    const char *text; // as written; borrowed from the spec
    gboolean has_metric;
    guint result; // for a formula, the metric that it gives
};

// `values` are by metric, or NULL. An absent metric or a division by zero is unknown (NaN), and so
// is all that depends on it: such a condition does not hold, however it is negated.
double expression_evaluate(const Expression *term, const double *values);
