// What the parts of the reader share. A fault in the experiment is kept in its tree (see node.h),
// so these functions take no GError. After a fault they still return something harmless.
#pragma once

#include "spec/bounds.h"
#include "spec/keys.h"
#include "spec/spec.h"

// Where a metric that a trial prints is found, or how it is computed.
typedef struct {
    const char *token;
    GRegex *regex;
    char **pointer; // the steps of a JSON pointer
    gboolean on_stderr, optional;
    const Node *formula;
} Locator;

struct SpecDetail {
    char *label;
    NodeTree *tree;
    Node *root;
    const Overrides *flags; // borrowed, and only while the spec is being read
    char **better;          // borrowed: the values of --better
    const Node *input;      // the flag's or the file's, or NULL
    gboolean factors_replaced;
    Node *sets, *built_ins; // variables: those of --set, and {dir}
    GHashTable *variables;  // the name of every variable
    GHashTable *used;       // those that something reads
    // By factor, a map of its levels. A list of values and a knob are spelled out as levels.
    Node *factors;
    Node *levels;             // a list of the levels of all factors
    Node *cases;              // by case, a map of its variables
    Node *case_labels;        // by case, a map of its name and weight as written
    GHashTable *case_indexes; // name to index + 1, and to 0 for a case that the flags dropped
    GHashTable *arm_indexes;  // name to index + 1
    GArray *locators;         // Locator, by metric
};

static inline gboolean spec_failed(const Spec *spec)
{
    return spec->detail->tree->fault != NULL;
}

// The value of a top-level key, or NULL.
static inline Node *spec_key(const Spec *spec, const char *name)
{
    return node_get(spec->detail->root, name);
}

static inline Node *spec_level(const Spec *spec, const guint *levels, guint factor)
{
    return node_at(node_at(spec->detail->factors, factor), levels[factor]);
}

// The place for a fault of that key; or no place, where a flag has stood in for the key.
static inline Node *spec_place(const Spec *spec, const char *name)
{
    return spec_key(spec, name) ?: spec->detail->built_ins;
}

// For a fault that is at no one place in the file.
#define spec_refuse(spec, ...) node_refuse((spec)->detail->built_ins, __VA_ARGS__)

// spec.c. A spec with no text and no nodes yet; and the reading of the nodes under `root`.
Spec *spec_new(const char *label, const char *dir);
gboolean spec_read(Spec *spec, Node *root, const Overrides *overrides, GError **error) MUST_CHECK;

// The steps of that reading. Each runs only if those before it found no fault.
void read_rules(Spec *spec);
void read_cases(Spec *spec);
void read_factors(Spec *spec);
void read_arms(Spec *spec);
void read_streams(Spec *spec);
void read_metrics(Spec *spec);
void read_hooks(Spec *spec);
void read_tuning(Spec *spec);
void read_contrasts(Spec *spec);
void check_conflicts(Spec *spec);
void check_built_ins(const Spec *spec, const GPtrArray *formulas); // those of one recipe
void read_claims(Spec *spec);
void read_warmup(Spec *spec);
void check_recipes(Spec *spec); // builds them all, and refuses whatever none of them used

// read_arms.c. Refuses a factor's or a metric's name that is already a column of trials.csv.
void column_check(const Spec *spec, const Node *name, const char *what);

// scope.c. The variables of one case and arm. A null one is unset: empty in text, and 0 in
// arithmetic.
typedef struct {
    const Spec *spec;
    const Node *layers[MOST_FACTORS + 8]; // maps of variables; the last that has a name wins
    guint layer_count;
    const char *case_name, *arm_name; // NULL where the text is the same for all of them
    gboolean shell;                   // commands that are text go to a shell
    gboolean constrains;              // it is for `constraints`, so metrics have no values yet
} Scope;

void variables_declare(const Spec *spec, const Node *map); // makes its names known as variables

Scope scope_of(const Spec *spec, int case_index, const Arm *arm); // NONE and NULL stand for all
void scope_add(Scope *scope, const Node *layer);                  // NULL adds nothing

// The variable of that name, which then counts as used. It is NULL if this scope lacks it, and that
// is a fault at `place` if the name is a variable elsewhere in the file.
const Node *scope_find(const Scope *scope, const Node *place, const char *name);

// Appends a variable's value, NULL when it is unset, to the text so far.
typedef void (*Inserter)(GString *out, const char *value, void *context);

// `text`, which is all or part of `node`, with its variables filled in.
char *scope_expand_with(const Scope *scope, const Node *node, const char *text, Inserter insert,
                        void *context);

// The same with values put in as they are. It is NULL when the text is nothing but unset variables.
char *scope_expand(const Scope *scope, const Node *node, const char *text);

// The whole text of a checked node, filled in and held to its shape. `number` may be NULL.
char *scope_read(const Scope *scope, const Node *node, double *number);

// command.c. A list is the words themselves. Text is split as a shell would split it, or with the
// scope's `shell` is handed to one. It gives NULL when `node` is NULL or an empty list.
char **command_build(const Scope *scope, const Node *node);

// The script for `sh -c`, from all or part of `node`, in which no variable's value is code. Each is
// one word too, except that plain words stay apart where the file has `spelled_out` the shell.
char *command_script(const Scope *scope, const Node *node, const char *text, gboolean spelled_out);

// recipe_system.c reads a recipe's `system` and `load`. A later `system` wins over an earlier one.
void recipe_read_system(Recipe *recipe, const Scope *scope, const Node *system);
void recipe_read_load(Recipe *recipe, const Scope *scope, const Node *node);

void readiness_clear(Readiness *ready);

// condition_parse.c. Appends to `conditions` the one or several that `node` holds; NULL holds none.
// Variables take their values now, and metrics when a condition is checked.
GPtrArray *conditions_new(void);
void conditions_add(GPtrArray *conditions, const Scope *scope, const Node *node);

// Appends to `formulas`, which came from conditions_new, the arithmetic that gives `metric`.
void formulas_add(GPtrArray *formulas, const Scope *scope, guint metric, const Node *node);

// The value of arithmetic over variables alone.
double condition_calculate(const Scope *scope, const Node *node);
