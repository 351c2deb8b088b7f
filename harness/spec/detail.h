// What the parts of the reader share. Each read_ function takes the checked tree in `detail->root`
// and fills in its part of the Spec.
#pragma once

#include "spec/scope.h"
#include "spec/spec.h"

// Where a metric that a trial prints is found, or how it is computed.
typedef struct {
    char *token;
    GRegex *regex;
    char **pointer; // the steps of a JSON pointer
    gboolean on_stderr, optional;
    const Node *formula;
} Locator;

struct SpecDetail {
    char *label;
    GPtrArray *pool;
    Node *root;
    const Node *input; // the flag's or the file's, or NULL
    gboolean factors_replaced;
    char **printed_metrics; // borrowed: to judge, though the file does not list them; or NULL
    char **better;          // borrowed: the values of --better
    Node *sets, *built_ins; // variables: those of --set, and {dir}
    GHashTable *variables;  // the name of every variable
    GHashTable *used;       // those that something reads
    // By factor, a map of its levels. A list of values and a knob are spelled out as levels.
    GPtrArray *factors;
    GPtrArray *levels;        // those of all factors
    GPtrArray *cases;         // by case, a map of its variables
    GPtrArray *case_labels;   // by case, a map of its name and weight as written
    GHashTable *case_indexes; // name to index + 1, and to 0 for a case that the flags dropped
    GHashTable *arm_indexes;  // name to index + 1
    GArray *locators;         // Locator, by metric
};

// A spec with no text and no tree yet; and the reading of its tree, whose nodes are in its pool.
Spec *spec_new(const char *label, const char *dir);
gboolean spec_read(Spec *spec, Node *root, const Overrides *overrides, GError **error) MUST_CHECK;

gboolean read_cases(Spec *spec, const Overrides *flags, GError **error) MUST_CHECK;
gboolean read_factors(Spec *spec, GError **error) MUST_CHECK;
gboolean read_space(Spec *spec, GError **error) MUST_CHECK;
gboolean read_arms(Spec *spec, GError **error) MUST_CHECK;
gboolean read_streams(Spec *spec, const Overrides *flags, GError **error) MUST_CHECK;
gboolean read_metrics(Spec *spec, const Overrides *flags, GError **error) MUST_CHECK;
gboolean check_output(const Spec *spec, GError **error) MUST_CHECK; // against the metrics
gboolean read_tuning(Spec *spec, GError **error) MUST_CHECK;
gboolean read_warmup(Spec *spec, const Overrides *flags); // after the claims; it cannot fail
gboolean read_rules(Spec *spec, const Overrides *flags, GError **error) MUST_CHECK;
gboolean read_hooks(Spec *spec, GError **error) MUST_CHECK;
gboolean read_contrasts(Spec *spec, GError **error) MUST_CHECK;
gboolean read_claims(Spec *spec, GError **error) MUST_CHECK;

gboolean check_conflicts(Spec *spec, GError **error) MUST_CHECK;

// Builds the recipes of every case and arm, and then refuses whatever none of them used.
gboolean check_recipes(const Spec *spec, GError **error) MUST_CHECK;
Recipe *recipe_build(const Spec *spec, guint case_index, guint arm, GError **error) MUST_CHECK;

// The parts of a recipe that `system` and `load` give. A later `system` wins over an earlier one.
gboolean recipe_read_system(Recipe *recipe, const Scope *scope, const Node *system,
                            GError **error) MUST_CHECK;
gboolean recipe_read_load(Recipe *recipe, const Scope *scope, const Node *node,
                          GError **error) MUST_CHECK;

gboolean recipe_read_input(Recipe *recipe, const Scope *scope, const Node *node,
                           GError **error) MUST_CHECK;

// A regular expression; `*regex` stays NULL when `node` is.
gboolean pattern_read(const Node *node, GRegex **regex, GError **error) MUST_CHECK;
void readiness_clear(Readiness *ready);

// The variables of a case (or NONE) and an arm (or NULL).
Scope detail_scope(const Spec *spec, int case_index, const Arm *arm);
// Makes the names in `map` known as variables.
void detail_declare(SpecDetail *detail, const Node *map);

static inline Node *detail_level(const Spec *spec, const guint *levels, guint factor)
{
    return node_at(spec->detail->factors->pdata[factor], levels[factor]);
}

// Adds a factor whose levels each set `name`, under `key` ("vars" or "env"), to one of `values`.
gboolean factor_add_values(Spec *spec, const Node *values, const char *key,
                           GError **error) MUST_CHECK;

// Refuses a factor's or a metric's name that is already a column of trials.csv.
gboolean column_check(const Spec *spec, const Node *name, const char *what,
                      GError **error) MUST_CHECK;

// The index of what `name` names, or NONE with an error.
int detail_find(const GPtrArray *entries, const Node *name, const char *what, GError **error);
int detail_find_arm(const Spec *spec, const Node *name, GError **error);
// The only primary metric, or NONE when there are several.
int detail_sole_metric(const Design *design);

// Sets `*failure` to the first constraint that these levels break in this case, or to NULL.
gboolean space_check(const Spec *spec, guint case_index, const guint *levels, char **failure,
                     GError **error) MUST_CHECK;

// From a command as written to the arguments of a process.

// A list is the words themselves. Text is split as a shell would split it, or with the scope's
// `shell` is handed to one. `*argv` stays NULL when `node` is NULL or an empty list.
gboolean command_build(const Scope *scope, const Node *node, char ***argv,
                       GError **error) MUST_CHECK;

// The script for `sh -c`, from all or part of `node`, in which no variable's value is code. Each is
// one word too, except that plain words stay apart where the file has `spelled_out` the shell.
char *command_script(const Scope *scope, const Node *node, const char *text, gboolean spelled_out,
                     GError **error) MUST_CHECK;

// Conditions and arithmetic over metrics and variables.

GPtrArray *conditions_new(void);

// Appends to `conditions` the one or several that `node` holds; NULL holds none. Variables
// take their values now, and `metrics` (Metric *, or NULL for none) when it is checked.
gboolean conditions_add(GPtrArray *conditions, const Scope *scope, const GPtrArray *metrics,
                        const Node *node, GError **error) MUST_CHECK;

// Appends to `formulas`, which came from conditions_new, the arithmetic that gives `metric`.
gboolean formulas_add(GPtrArray *formulas, const Scope *scope, const Spec *spec, guint metric,
                      const Node *node, GError **error) MUST_CHECK;

// The value of arithmetic over variables alone.
gboolean condition_calculate(const Scope *scope, const Node *node, double *value,
                             GError **error) MUST_CHECK;
