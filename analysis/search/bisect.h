// Bisection. Pairs of commits are run against each other as ordinary experiments of two arms, and a
// staircase (staircase.h) that is fitted to all their results chooses the next pair.
#pragma once

#include "method/trial_index.h"
#include "search/search.h"

typedef enum {
    COMMIT_UNTRIED,
    COMMIT_BUILT,    // its worktree exists
    COMMIT_REMOVED,  // it was built, and its worktree has made room for another
    COMMIT_UNUSABLE, // it does not build, or its trials fail or are wrong
} CommitState;

typedef enum {
    PAIR_ENDS,    // whether there is anything to look for
    PAIR_PROBE,   // steers the search, and proves nothing
    PAIR_CONFIRM, // fresh trials across a step
} PairPurpose;

// Two commits to run against each other. They are indices in the line, and `old` is the lesser.
typedef struct {
    PairPurpose purpose;
    guint old, new;
    double expected; // the size of the step that it is about, so far, in logarithms
} Pair;

typedef struct {
    Pair pair;
    guint blocks;
    Student shift;   // log(new / old); its value is NaN when the trials gave none
    Verdict verdict; // for a probe, void or inconclusive
    Interval change; // the method's own, but for a probe
    gboolean spent;  // it had all the blocks that it may have
} PairResult;

// What is known of a line of commits, oldest first. The search sees nothing else.
typedef struct {
    guint count;
    CommitState *states;
    GArray *results; // PairResult, in the order run; the first is of the ends
    double margin;
} LineEvidence;

LineEvidence *evidence_new(guint count, double margin);
void evidence_free(LineEvidence *evidence);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LineEvidence, evidence_free)

static inline const PairResult *evidence_result(const LineEvidence *evidence, guint index)
{
    return &g_array_index(evidence->results, PairResult, index);
}

static inline gboolean pair_differs(const PairResult *result)
{
    return verdict_differs(result->verdict);
}

static inline gboolean pair_confirms(const PairResult *result)
{
    return result->pair.purpose == PAIR_CONFIRM && pair_differs(result) &&
           (result->change.value > 0) == (result->pair.expected > 0);
}

static inline gboolean evidence_ends_differ(const LineEvidence *evidence)
{
    return evidence->results->len && pair_differs(evidence_result(evidence, 0)) &&
           isfinite(evidence_result(evidence, 0)->shift.value);
}

// The confirmations that did not bear their step out.
guint evidence_count_refuted(const LineEvidence *evidence);

// What is followed. It goes by name, since the pairs' designs need not have the same cases.
typedef struct {
    const char *case_name, *metric;
} BisectTarget;

// Changes the rules of a design whose arms are the pair, to suit its purpose. `refuted` is the
// number of confirmations that have failed so far.
void pair_set_rules(Design *design, Pair pair, guint refuted);

// The method's estimate from all the blocks so far, with no regard to its planned looks.
PairResult pair_estimate(const TrialIndex *counted, Pair pair, BisectTarget target);

// What the pair's trials show, with their verdict.
PairResult pair_read(const Study *study, Pair pair, BisectTarget target);

// bisect_search.c.
enum {
    MOST_WORKTREES = 6,
    MOST_PROBE_BLOCKS = 60, // in one run
};

// Chooses the next pair. FALSE when there is nothing more to learn at a fair price. At most one
// commit of the pair is untried, unless they are the ends.
gboolean bisect_next(const LineEvidence *evidence, Pair *pair);

// Whether a run that has come this far is still worth more blocks.
gboolean bisect_still_wants(const LineEvidence *evidence, PairResult so_far);

// The built commit that is least likely to be wanted again, other than those of `pair`; or NONE.
int bisect_spare(const LineEvidence *evidence, Pair pair);

typedef enum {
    STEP_CONFIRMED,   // by fresh trials of `old` against `new`
    STEP_UNCONFIRMED, // fresh trials could not bear it out
    STEP_UNFINISHED,  // the search stopped short of it
} StepState;

// The metric moves at one of the commits after `old`, up to and including `new`.
typedef struct {
    guint old, new;
    StepState state;
    Interval change; // unless it is confirmed, from the trials that led the search here
    guint result;    // its confirmation, if it is confirmed
} FoundStep;

typedef struct {
    GArray *steps;   // FoundStep, oldest first
    gboolean creeps; // commits that are each under the margin add up to it
    FoundStep creep;
    double unseen; // the largest further step that the results leave room for, as a fraction
} FoundSteps;

// There is nothing unless the ends differ.
FoundSteps found_steps(const LineEvidence *evidence, double confidence);
void found_steps_clear(FoundSteps *found);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FoundSteps, found_steps_clear)

// A size in logarithms as a change.
Interval shift_as_change(Student shift, double confidence);

static inline const FoundStep *found_step(const FoundSteps *found, guint index)
{
    return &g_array_index(found->steps, FoundStep, index);
}

static inline gboolean step_names_commit(const FoundStep *step)
{
    return step->state == STEP_CONFIRMED && step->new == step->old + 1;
}

// bisection.c: a whole bisection, with the branches that it has followed merges into.
typedef struct {
    char *hash, *subject;
    char **parents;
    char *fault; // why it cannot be measured, or NULL
} BisectCommit;

// Commits of which each is a parent of the next: from GOOD to BAD, or the branch that a merge
// brought in, from where that forked.
typedef struct {
    GPtrArray *commits; // BisectCommit *; none for a branch that brought in nothing new
    int outer;          // the line that has the merge, or NONE
    guint merge;        // its index there
    LineEvidence *evidence;
} BisectLine;

typedef struct {
    guint line;
    Pair pair;
    char *folder; // inside the bisection's own; "." for the first
    guint trials;
} BisectRun;

typedef struct {
    char *arm;         // of the experiment, when that has several; or NULL
    GPtrArray *lines;  // BisectLine *; the first is from GOOD to BAD
    GArray *runs;      // BisectRun; the last may be unfinished
    guint next_folder; // runs that came to nothing have folders too
    gboolean finished;
    char *case_name, *metric; // what is followed; NULL until the ends have been read
} Bisection;

void bisect_commit_free(BisectCommit *commit);

Bisection *bisection_new(const char *arm);
void bisection_free(Bisection *bisection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bisection, bisection_free)

// Takes the commits.
BisectLine *bisection_add_line(Bisection *bisection, GPtrArray *commits, int outer, guint merge,
                               double margin);

// Adds the result of the run at `index` to its line's evidence. The first run decides what is
// followed: the largest change among its cases and metrics.
void bisection_take_result(Bisection *bisection, guint index, const Study *study);

// Takes the last run's result out of its evidence again.
void bisection_reopen(Bisection *bisection);

// Sets the states of a line's evidence. `built` is the set of hashes that have a worktree, or NULL.
void bisect_line_refresh(BisectLine *line, GHashTable *built);

static inline BisectLine *bisection_line(const Bisection *bisection, guint index)
{
    return bisection->lines->pdata[index];
}

static inline BisectRun *bisection_run(const Bisection *bisection, guint index)
{
    return &g_array_index(bisection->runs, BisectRun, index);
}

static inline BisectCommit *line_commit(const BisectLine *line, guint index)
{
    return line->commits->pdata[index];
}

static inline BisectTarget bisection_target(const Bisection *bisection)
{
    return (BisectTarget){bisection->case_name, bisection->metric};
}
