// An experiment file, read and checked: its design, and what to run for each case and arm.
#pragma once

#include "machine/pin.h"
#include "model/builtin_metrics.h"
#include "model/study.h"
#include "process/load_spec.h"

typedef struct {
    gboolean given;
    double value;
} OptionalNumber;

static inline double optional_or(OptionalNumber number, double fallback)
{
    return number.given ? number.value : fallback;
}

// What the command line changes; zero leaves the file's. Errors name the flag.
typedef struct {
    // VAR=VALUE. A variable that the file does not use is an error, except with `confirm` or
    // `factors`: a tuning file and its end-to-end experiment share these, and one use is enough.
    char **sets;
    char **cases;  // the only cases to run
    gboolean gate; // only the claims matter, so by default it stops when they are decided
    OptionalNumber margin, tail, precision, time_s, min_trials, max_trials, warmup, grace_s,
        timeout_s;
    const char *factors; // YAML that replaces the file's `factors`, and drops what names its arms
    const char *input, *output, *ignore_failure;
    const char *from, *until;
    char **counters; // added to the file's; each may be several, with commas between
    gboolean allow_leftovers, relink, same_output, show_output, sliced, loop, suite;
    char **suite_metrics;  // those of a suite's to judge
    char **better;         // for a suite: "lower" or "higher", alone or after "METRIC="
    char **wanted_metrics; // as suite_metrics, but of no effect on any other experiment
} Overrides;

// By default a trial's stdout gets a pipe when something reads it, and is otherwise discarded.
typedef enum { OUTPUT_DEFAULT, OUTPUT_NULL, OUTPUT_PIPE, OUTPUT_INHERIT, OUTPUT_FILE } OutputKind;

typedef enum {
    SOURCE_TOKEN, // name=value in the output
    SOURCE_REGEX,
    SOURCE_JSON,
    SOURCE_BUILTIN,
    SOURCE_FORMULA,
    SOURCE_FILE, // see Sensor
} SourceKind;

typedef struct {
    char *name;
    char *value; // NULL unsets; then the name may be a pattern such as ORK_*
} Assignment;

typedef struct Condition Condition;

// A file from which a metric is read while a trial runs.
typedef struct {
    int metric;
    char *path;
    const GRegex *regex; // finds the number in it; or NULL if that is all that it holds
    gboolean is_counter; // the metric is its increase, and not its mean
} Sensor;

// How to tell that the server which a setup has started is ready. At most one is not NULL.
typedef struct {
    GRegex *line;
    char **argv;
} Readiness;

// A level's own `setup` and `cleanup`; either may be NULL.
typedef struct {
    guint factor;
    const char *level; // borrowed from the spec
    char **setup, **cleanup;
    GArray *env; // Assignment: the file's and this level's
    Readiness ready;
} LevelHooks;

// Everything about the trials of one case and arm, with variables filled in.
typedef struct {
    char **argv;                          // with `shell: true`, sh -c ...
    char **prepare, **conclude;           // or NULL
    GArray *env;                          // Assignment, to apply in order
    GPtrArray *requirements, *assertions; // Condition *
    GPtrArray *formulas;                  // Condition *: the computed metrics, in order
    LoadSpec load;
    GArray *pins;  // Pin: the file's, then the levels'
    char *cpus;    // or NULL
    char *git;     // a revision to check out, build and run in; or NULL
    char **build;  // run in that revision, or else in the user's own tree; or NULL
    GArray *hooks; // LevelHooks, in the order of the factors
    char *input;   // the file for its stdin, or NULL
} Recipe;

// What a tuning file has besides. Each key of `space` is a factor of the design, whose levels are
// its values ("unset" for null), and the arms are the candidates that meet the constraints.
typedef struct {
    json_t *knobs;   // by factor: {name, env, values}; a null value is unset
    char *confirm;   // the end-to-end experiment: a name or a path; or NULL
    char **identity; // a command that prints what, besides the machine, winners depend on; or NULL
    GArray *effective; // guint: metrics that tell which setting a candidate really resolved to
} Tuning;

typedef struct SpecDetail SpecDetail;

typedef struct {
    char *path; // absolute; NULL when it came from no file
    char *dir;  // what {dir} stands for
    char *text; // as read, in clean UTF-8
    // Its metrics are the file's, then whichever built-in ones the file does not name, as info.
    // The load's three are there only when some arm has a load.
    Design *design;
    SourceKind *sources; // by metric
    guint warmup;
    double timeout_s, grace_s; // infinity for never
    char **setup, **cleanup;   // or NULL
    GArray *env;               // Assignment: the file's own, for those two hooks
    gboolean relink;           // the build runs before each trial, and moves the code
    gboolean strict;           // system.strict
    gboolean as_root;          // system.user is root
    double cool_to_c;          // or NaN
    GPtrArray *notes;          // char *: what it was warned of when it was read
    OutputKind output;
    char *output_path;         // for OUTPUT_FILE
    gboolean allows_leftovers; // a trial may leave processes running, and a setup's may die
    gboolean ignores_failure;
    guint8 ignored_exits[256]; // by exit status: whether it counts as success
    char **differ;             // tokens, of which one must differ from the baseline's; or NULL
    gboolean loop;             // the program times the calls in a loop of its own
    gboolean cases_unknown;    // the command lists them when it first runs
    char **agree;              // tokens, or "stdout", that must be equal in every arm; or NULL
    char **benchmarks;         // of such cases: the only ones to judge; or NULL
    Tuning *tuning;            // or NULL
    Readiness ready;           // of the file's own setup
    GRegex *from, *until;      // the lines at which a trial's clock starts and stops; or NULL
    GArray *sensors;           // Sensor
    SpecDetail *detail;
} Spec;

// `label` is the name of the file in errors; without folder and ending it names the design.
// `overrides` may be NULL.
Spec *spec_parse(const char *text, const char *label, const char *dir, const Overrides *overrides,
                 GError **error) MUST_CHECK;
Spec *spec_load(const char *path, const Overrides *overrides, GError **error) MUST_CHECK;

// Whether a plain file is meant as an experiment, sound or not: it has one of the top-level keys.
gboolean spec_is_meant(const char *path);
void spec_free(Spec *spec);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Spec, spec_free)

// It cannot fail: every case and arm was checked when the file was read. It borrows from the spec.
Recipe *spec_recipe(const Spec *spec, guint case_index, guint arm);
void recipe_free(Recipe *recipe);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recipe, recipe_free)

// Whether something of its own must be checked out, built or set up before its trials.
static inline gboolean recipe_has_stages(const Recipe *recipe)
{
    return recipe->git || recipe->build || recipe->hooks->len;
}

// `text` with its braces doubled, so that an experiment reads no variable in it.
char *spec_escape(const char *text);

// Whether any command, condition or other text of the file reads that variable.
gboolean spec_uses_variable(const Spec *spec, const char *name);

// Whether a tuning file's constraints let this candidate run in this case. A constraint on a case's
// variables can rule an arm out of some cases and not others. Arm 0 is always allowed.
gboolean spec_allows(const Spec *spec, guint case_index, guint arm);

// What a trial printed, which may be binary. A NULL text is empty.
typedef struct {
    const char *text;
    gsize length;
} Captured;

// Fills `values` (by metric) for the metrics that a trial prints, in the units of `metrics`: those
// of the spec's design, or of a copy. One without a unit takes the first that is printed with it.
// Returns NULL, or a status for trials.csv: "missing metric x", "bad metric x: 'n/a' is not a
// number".
char *spec_read_metrics(const Spec *spec, GPtrArray *metrics, Captured out, Captured err,
                        double *values);

// The keys of the file that say where its metrics are printed, as an object: {"t.regex": ...}.
json_t *spec_describe_sources(const Spec *spec);

// Whether it has the built-in metric of that name.
gboolean spec_measures(const Spec *spec, const char *name);

// Whether any metric is read from stdout, so that it cannot be thrown away.
gboolean spec_reads_stdout(const Spec *spec);

// Fills `values` for a recipe's computed metrics. One whose input has no value has none either.
// Returns NULL, or a status for one that is undefined, as after a division by zero.
char *formulas_compute(const GPtrArray *formulas, const GPtrArray *metrics, double *values);

// Whether a verdict rests on the metric, directly or through one of a recipe's formulas.
gboolean formulas_judge(const GPtrArray *formulas, const Design *design, guint metric);

// The text of the last name=value token of that name, or NULL.
char *spec_read_token(const char *out, gsize length, const char *name);

// With its variables filled in: "sram_bytes >= 524288".
const char *condition_text(const Condition *condition);

// NULL when all conditions hold for `values` (by metric). Otherwise the first that does not, with
// what was seen: "sram_bytes >= 524288, but sram_bytes = 0".
char *conditions_check(const GPtrArray *conditions, const double *values);

// Whether the claim turns round with its metric's direction, as `not worse` does.
static inline gboolean claim_has_direction(const Claim *claim)
{
    return claim->kind != CLAIM_SAME && claim->kind <= CLAIM_WORSE_BY;
}

// Applies --better to `design`, and refuses a claim about a metric whose direction is still a
// guess. Until the program `has_run`, a metric that it may print with a unit is let through.
// `design` is the spec's, or a run's copy of it.
gboolean spec_settle_directions(const Spec *spec, Design *design, gboolean has_run,
                                GError **error) MUST_CHECK;

// Whether it runs in plain blocks, and would surely be allowed --sliced.
gboolean spec_could_slice(const Spec *spec);
