// A study under construction, for data that comes without a design: arms, cases and metrics join
// it as they are met.
#pragma once

#include <math.h>

#include "base/units.h"
#include "import/read.h"
#include "model/better.h"
#include "model/names.h"

// The tools whose results need more than their names to be matched, or that have a filter.
typedef enum { TOOL_OTHER, TOOL_GBENCH, TOOL_GO, TOOL_LLAMA } Tool;

typedef struct {
    Study *study;
    const ReadOptions *options; // borrowed
    Names *arms, *cases, *metrics;
    GPtrArray *levels;      // Names, by factor
    GArray *pending;        // double: the values of the next trial
    gboolean own_format;    // the trials of one run of aba, which are never merged with others
    gboolean assumes_pairs; // trials were paired by their numbers alone
    Tool tool;
    // What all its cases share, and another file's may not: Go's package, which their names leave
    // out, and the GOMAXPROCS that ends them. Either may be NULL.
    char *scope, *suffix;
    gboolean qualified;     // it has several packages, so the names include them
    gboolean arms_in_doubt; // they may come from what a benchmark printed
    json_t *selectors;      // by case: the tool's own name for it, where that differs
    json_t *document;       // llama-bench's tests, to be read again beside other files; or NULL
} Samples;

// The name of the case, and of the arm, of data that has no others.
#define SAMPLES_DEFAULT "default"

Samples *samples_new(const char *source, const ReadOptions *options);
void samples_free(Samples *samples);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Samples, samples_free)

// Factors come before the first arm. Without any, there is one, called "arm".
void samples_add_factor(Samples *samples, const char *name);

// These give the index of an entry, and add it if it is new.
// An arm has one of `levels` for each factor; with NULL, its name is its level.
guint samples_arm(Samples *samples, const char *name, const char *const *levels);
guint samples_case(Samples *samples, const char *name);
guint samples_metric(Samples *samples, const char *name, const char *unit, Role role);

// Adds an arm even if its name is taken, as "name (2)".
guint samples_new_arm(Samples *samples, const char *name);

// Every trial has a place for every metric, so their number is bounded.
enum { MOST_METRICS = 256 };

typedef enum { BETTER_UNKNOWN, BETTER_LOWER, BETTER_HIGHER } Better;

// For a format that says which way is better; otherwise the metric's name and unit decide.
static inline void samples_set_better(Samples *samples, guint index, Better better)
{
    Metric *metric = design_metric(samples->study->design, index);
    metric->higher_is_better = better == BETTER_HIGHER;
    metric->better_guessed = FALSE;
    if (better == BETTER_UNKNOWN)
        better_infer(metric);
}

// Set the values of a trial, then add it. Those that were not set are NaN; a NULL status is ok.
static inline void samples_set(Samples *samples, guint metric, double value)
{
    g_array_index(samples->pending, double, metric) = isinf(value) ? NAN : value;
}
void samples_add(Samples *samples, Trial trial, const char *status);

// The same by name. A value in `unit` is converted to that of the metric, which is added if it is
// new. Gives the metric, or NONE when there is no room for another.
int samples_put(Samples *samples, const char *metric, Role role, double value, const char *unit);
void samples_add_named(Samples *samples, const char *case_name, const char *arm,
                       const char *status);

// A suite wants to know how often a benchmark ran in a trial, to tell one that had too little time.
#define ITERATIONS_METRIC "iterations"
static inline void samples_put_iterations(Samples *samples, double count)
{
    if (samples->options->one_trial)
        samples_put(samples, ITERATIONS_METRIC, ROLE_INFO, count, "");
}

// As in a run: wall_s is judged when nothing else is measured, and the other built-ins never.
void samples_judge_as_run(Samples *samples);

// Notes that the samples of a benchmark came from one process of `tool`.
void samples_note_repeats(Samples *samples, const char *tool);

// Completes the design, notes the doubts that all such data has, and hands over the study.
Study *samples_finish(Samples *samples);
