// What an experiment asks: its arms, cases and metrics, and the rules for judging them.
// It says nothing of commands, so stored runs and other tools' files have one too.
#pragma once

#include "base/json.h"

enum { NONE = -1, FEWEST_TRIALS = 3 };

// The newest statistical method. A later release must still judge by every earlier one.
enum { METHOD_VERSION = 3 };

// An open-ended run may always take 60 blocks, and more while time allows. Most of its error budget
// goes to the looks up to this many.
enum { OPEN_PLAN_BLOCKS = 90 };

#define DEFAULT_TAIL 0.1

typedef enum { ROLE_PRIMARY, ROLE_CONTROL, ROLE_INFO } Role;

// How the trials were ordered, which decides the test.
typedef enum {
    LAYOUT_BLOCKS,   // aba's own A-B-A blocks, in the order run, with planned looks
    LAYOUT_PAIRED,   // trials with one block number belong together; one look
    LAYOUT_UNPAIRED, // not interleaved, or not known to be; one look
} Layout;

// Whether the processes of a block run one after another, or together and in turns.
typedef enum {
    TURNS_NONE,
    TURNS_SLICED, // aba stops and continues them; see docs/sliced.md
    TURNS_LOOP,   // each waits for its turn between rounds of its own loop
    TURNS_COUNT,
} Turns;

typedef struct {
    const char *key;       // of the flag, the experiment and run.json, and the kind in trials.csv
    const char *adjective; // for blocks and trials: "sliced"
    const char *note;      // tells the reader of a report how the trials ran
} TurnsWords;
extern const TurnsWords turns_words[TURNS_COUNT]; // all NULL for TURNS_NONE

typedef struct {
    char *name;
    GPtrArray *levels; // char *; the first is the baseline's
} Factor;

typedef struct {
    char *name;
    guint *levels; // one per factor
    char *refusal; // why it may run no more, which voids its comparisons; or NULL
} Arm;

typedef struct {
    char *name;
    double size;   // its x in the design's fit, or NaN
    double weight; // its share of the whole job when one setting must serve all cases; default 1
    gboolean fell_back;  // it began in turns, and has gone over to plain blocks
    gboolean is_geomean; // it is the geometric mean of the other cases, and comes after them
} Case;

typedef struct {
    char *name;
    char *unit; // "" when unknown
    Role role;
    gboolean higher_is_better;
    gboolean better_guessed; // nothing said which way is better
    gboolean shown;   // aba was asked to measure it, so reports show it even without a verdict
    gboolean exact;   // a deterministic count, such as a size: one value is the whole truth
    double ceiling;   // the largest gain that the mechanism allows, as a fraction; or NaN
    double reference; // an outside figure to quote values against, in the same unit; or NaN
} Metric;

typedef enum {
    CLAIM_BETTER,
    CLAIM_WORSE,
    CLAIM_SAME,
    CLAIM_NOT_WORSE,
    CLAIM_NOT_BETTER,
    CLAIM_BETTER_BY, // `amount` is a fraction
    CLAIM_WORSE_BY,
    CLAIM_AT_LEAST, // `amount` is in the metric's unit
    CLAIM_AT_MOST,
    CLAIM_VOID,
} ClaimKind;

typedef struct {
    ClaimKind kind;
    double amount;
    char *text;                  // as written: "better by 30%"
    int case_index, arm, metric; // NONE stands for every one
    int ratio;                   // a named ratio that it is about in place of an arm, or NONE
    char *soc;                   // the hardware that it is about, or NULL
    char *case_name;             // names its case until a suite has listed its cases; or NULL
    char *runtime;               // a pattern for the versions that it is about, "1.*"; or NULL
    gboolean came_later;         // it was put to results that were stored without it
} Claim;

// Whether it is about an arm's own value, and so needs no comparison.
static inline gboolean claim_is_on_value(const Claim *claim)
{
    return claim->kind == CLAIM_AT_LEAST || claim->kind == CLAIM_AT_MOST;
}

// Whether a rare slowdown of the arm could make the claim false.
static inline gboolean claim_can_be_overturned(const Claim *claim)
{
    return claim->kind != CLAIM_WORSE && claim->kind != CLAIM_WORSE_BY &&
           claim->kind != CLAIM_NOT_BETTER && claim->kind != CLAIM_VOID;
}

// A named contrast: the product of the arms' values, each to the power of its weight.
// Weights +1 and -1 give one arm as a share of another; +1 -1 -1 +1, a ratio of two shares.
typedef struct {
    char *name;
    double *weights; // one per arm; they sum to zero
    int metric;      // NONE stands for every primary metric
} Ratio;

// metric = a + b * size, across the cases, for each arm. The cases stop together.
typedef struct {
    int metric;        // NONE when there is no fit
    char *size_name;   // for labels
    int share_arm;     // the arm held to `min_share`, or NONE
    double min_share;  // all is void when b * size / (a + b * size) at the largest size is less
    gboolean crossing; // report the size at which each arm's line crosses its baseline's
} Fit;

typedef struct {
    char *name;
    char *question; // or NULL
    Layout layout;
    GPtrArray *factors, *arms, *cases, *metrics; // arm 0 is the baseline
    GPtrArray *claims, *ratios;
    Fit fit;
    int compare;   // the factor whose levels are compared within the others, or NONE
    double margin; // a fraction
    // The rarest slowdown that a claim must rule out, as a share of the trials; 1 for none. NaN
    // stands for DEFAULT_TAIL.
    double tail;
    double confidence; // 0.95; one minus this is the error budget
    guint method;      // the version of the method that schedules and judges it
    guint batch_size;  // how many experiments share the budget for calling a claim broken
    guint min_blocks, max_blocks;
    // The error budget is spread over the looks up to this many blocks, and some is kept for more.
    // It stays as it is when a run is extended. 0 stands for `max_blocks`.
    guint planned_blocks;
    gboolean open_ended; // no most was given, so open questions go on; see design_open_time_s
    // How near its estimate an interval's ends must be, as a fraction. Infinity stops at the
    // verdict, and NaN goes on after it while that is cheap.
    double precision;
    gboolean suite;         // each process gives many results, and each benchmark is a case
    gboolean allow_missing; // a benchmark that was removed leaves no claim undecided
    double time_budget_s;   // or NaN
    char *soc;              // the hardware that the experiment needs, or NULL
    Turns turns;
} Design;

// An empty design with the default rules.
Design *design_new(const char *name);
void design_free(Design *design);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Design, design_free)

// The design as run.json keeps it, under "design".
json_t *design_to_json(const Design *design);
Design *design_from_json(const json_t *object, GError **error) MUST_CHECK;
Design *design_copy(const Design *design);

// Whether it needs no warm-ups or spacers: every metric that is judged is exact, under method 3 on.
gboolean design_is_exact(const Design *design);

// For how long an open-ended run goes on past `max_blocks`, counted from its start.
double design_open_time_s(const Design *design);

// Each appends an entry with default values, copies its arguments and returns the entry.
// Add factors before arms, and arms before ratios. A NULL arm name is its levels joined by +.
Factor *design_add_factor(Design *design, const char *name);
Arm *design_add_arm(Design *design, const char *name, const guint *levels);
Case *design_add_case(Design *design, const char *name);
Metric *design_add_metric(Design *design, const char *name, const char *unit, Role role);
Ratio *design_add_ratio(Design *design, const char *name);
// The claim covers every comparison until narrowed. NULL when `text` is not a claim.
Claim *design_add_claim(Design *design, const char *text, GError **error) MUST_CHECK;
// Once a program has listed the cases, points each claim at the case that it names in `asked`, of
// which `design` is a copy. Returns a name that no case has, or NULL.
const char *design_place_claims(Design *design, const Design *asked);

#define GEOMEAN_NAME "geomean"
int design_geomean(const Design *design); // the index of the case that `is_geomean`, or NONE

int design_only_primary(const Design *design); // that metric; NONE if there are none or several

// The index of the entry called `name` among factors, arms, cases, metrics or ratios; or NONE.
int design_find(const GPtrArray *entries, const char *name);
// Their names, NULL-terminated and borrowed; free the array with g_free.
const char **design_names(const GPtrArray *entries);

// For each arm, the arm that it is compared with: arm 0, or under `compare` the arm that differs
// only by having that factor's first level. A baseline maps to itself. Free with g_free.
guint *design_baselines(const Design *design);

extern const char *const role_names[];   // by Role, NULL-terminated
extern const char *const layout_names[]; // by Layout, NULL-terminated

static inline Factor *design_factor(const Design *design, guint index)
{
    return design->factors->pdata[index];
}

static inline Arm *design_arm(const Design *design, guint index)
{
    return design->arms->pdata[index];
}

static inline Case *design_case(const Design *design, guint index)
{
    return design->cases->pdata[index];
}

static inline Metric *design_metric(const Design *design, guint index)
{
    return design->metrics->pdata[index];
}

static inline gboolean design_takes_turns(const Design *design, guint case_index)
{
    return design->turns && !design_case(design, case_index)->fell_back;
}

static inline const char *design_level(const Design *design, guint arm, guint factor)
{
    return design_factor(design, factor)->levels->pdata[design_arm(design, arm)->levels[factor]];
}
