// A design with its trials: all that a verdict or a report may depend on, whether the trials are
// running now, were stored, or come from another tool.
#pragma once

#include "model/design.h"
#include "model/run_info.h"

// A check is a plain trial in a run that takes turns. It tests the turns, and does not count.
// A screen is a trial of an arm alone, outside the A-B-A blocks, which looks for rare slowdowns.
typedef enum { KIND_MEASURE, KIND_WARMUP, KIND_SPACER, KIND_CHECK, KIND_SCREEN } TrialKind;
extern const char *const kind_names[]; // by TrialKind, NULL-terminated

// What a status means. Its text, in trials.csv, starts with the word in quotes.
typedef enum {
    STATUS_OK,      // "ok"
    STATUS_REQUIRE, // "require: sram_bytes >= 524288, but sram_bytes = 0"
    STATUS_ASSERT,  // "assert: correct == 1, but correct = 0"
    STATUS_LOAD,    // "load: it died": the concurrent load did not do its part
    STATUS_VOID,    // "void: 'new' used nothing of its own worktree": it did not do what was meant
    STATUS_FAILED,  // anything else: "exit 1", "signal 11", "timeout", "missing metric x"
    // A benchmark gave no result, and did not fail: "skipped: no GPU", "unread: line 7 is cut
    // short", or "absent" for one that the arm does not have.
    STATUS_ABSENT,
} StatusClass;

#define STATUS_TEXT_ABSENT "absent"
#define STATUS_PREFIX_VOID "void: "

typedef struct {
    double start_s; // since the run began, gaps left out; NaN when unknown
    guint32 block;  // counts from 1 over the whole run; 0 for warm-ups and unpaired data
    guint32 case_index;
    guint32 arm;
    guint16 status;        // 0 is ok; see study_status
    guint8 kind;           // TrialKind; a spacer has the number of the block that follows it
    guint8 set_aside : 1;  // its block was broken or disturbed, and counts for nothing
    guint8 after_gap : 1;  // the first trial after a resume: no neighbour of the one before
    guint8 took_turns : 1; // with the others of its block, as the design's `turns` says
} Trial;

// What happens in a run besides its trials. Each kind uses only the fields named beside it.
typedef enum {
    EVENT_MACHINE,   // `readings` after `block`; only those with a CPU use are read back
    EVENT_LOOK,      // a planned look at `case_index`, against baseline `arm`: `blocks`, `alpha`
    EVENT_SET_ASIDE, // `block`, or else the warm-up `trial`, counts for nothing: `reason`
    EVENT_GAP,       // `trial` is the first after a resume on `date`
    EVENT_DEATH,     // aba died with `trial`, of `case_index` and `arm`, in flight
    EVENT_REFUSE,    // `arm`, or with NONE the whole run, is void; a NULL `reason` lifts that
    EVENT_FALL_BACK, // `case_index`, or with NONE every case, restarts in plain blocks: `reason`
} EventKind;

typedef struct {
    EventKind kind;
    guint block, trial; // both count from 1
    int case_index, arm;
    guint blocks;
    double alpha;
    const char *reason, *date;
    json_t *readings; // an object
} Event;

typedef struct {
    Design *design;
    GArray *trials;      // Trial, in the order run
    GArray *values;      // double: one per metric for each trial; NaN where there is none
    GPtrArray *statuses; // char *
    GPtrArray *notes;    // char *: doubts about the data as a whole, shown with every result
    char *refusal;       // why nothing here can answer the question, which voids all; or NULL
    char *source;        // the folder or file it came from, or NULL
    char *reading;       // how it was read, if from a table; or NULL
    GArray *events;      // Event, in order
    json_t *profiles;    // the samples of --profile, for verdict/profile.h; or NULL
    RunInfo info;
} Study;

// Takes the design. Its metrics must be complete before the first trial is added.
Study *study_new(Design *design);
void study_free(Study *study);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Study, study_free)

// Appends a trial with one value per metric. A NULL status is ok; `trial.status` is ignored.
void study_add(Study *study, Trial trial, const char *status, const double *values);

void study_note(Study *study, const char *format, ...) G_GNUC_PRINTF(2, 3); // once each
// A note that is also stored with the run.
void study_keep_note(Study *study, const char *note);

// Applies an event and keeps a copy of it, so that a live run and a stored one see the same study.
// Add it after the trials that it is about; only a gap may come just before its trial.
void study_add_event(Study *study, Event event);
// The same for many, in one pass over the trials.
void study_add_events(Study *study, const Event *events, guint count);

// A suite's process gives a row for each benchmark. Whether this row is the first of its process.
gboolean study_starts_process(const Study *study, guint trial);
guint study_processes(const Study *study);

// The flag without which another run of the same command would not have its cases; or NULL.
const char *study_case_flag(const Study *study);

// The time from a trial's start to the next one's; 0 for the last. A case that falls back to plain
// blocks gets its whole budget again, so its earlier trials then count as 0, unless their processes
// also served other cases.
double study_budget_taken_s(const Study *study, guint trial);

StatusClass status_classify(const char *status);

// Whether the trials ran on that SoC's own hardware: not elsewhere, and not on a stand-in.
gboolean study_ran_on(const Study *study, const char *soc);

static inline Trial *study_trial(const Study *study, guint index)
{
    return &g_array_index(study->trials, Trial, index);
}

static inline const Event *study_event(const Study *study, guint index)
{
    return &g_array_index(study->events, Event, index);
}

static inline double study_value(const Study *study, guint trial, guint metric)
{
    return g_array_index(study->values, double,
                         (gsize)trial * study->design->metrics->len + metric);
}

static inline const char *study_status(const Study *study, guint trial)
{
    return study->statuses->pdata[study_trial(study, trial)->status];
}

// The commit that an arm with a `git:` level was checked out at; or NULL.
const char *study_arm_commit(const Study *study, guint arm);

// Whether it was given as commands and flags, and not as a file.
static inline gboolean study_is_commands(const Study *study)
{
    return study->info.started.command && !study->info.experiment.path;
}

// order.c puts a study's trials, arms and cases in another order, and keeps every reference true.

// `keys` holds one double per trial, and is sorted with them; it may be NULL with `by_block`.
// The order is that of the keys, or with `by_block` that of case, block and key. Ties stay put.
void order_trials(Study *study, GArray *keys, gboolean by_block);

// `order` lists every present index once, in the new order. Levels follow the arms, so the first
// arm has the first level of each factor. Claims must have been removed.
void order_arms(Study *study, const guint *order);
void order_cases(Study *study, const guint *order);

// Makes `arm` the first, which is the baseline.
void order_baseline_first(Study *study, guint arm);
