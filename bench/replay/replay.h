// An executor that runs nothing: each trial takes the next value of a noise series, times the
// change planted in its arm. The truth is then known, so a method can be held to its promises.
#pragma once

#include "schedule/executor.h"

typedef struct Replay Replay;
struct Replay {
    Executor executor;
    const double *noise; // borrowed; it wraps around at the end
    gsize length;
    gsize position; // of the next trial's value
    guint metrics;  // each reads the series at an offset of its own
    double trial_s; // how long a trial is said to take
    guint64 trials; // run so far
    // What a trial's value is, given its share of the noise; NULL leaves the noise as it is.
    double (*plant)(Replay *self, const Trial *trial, guint metric, double noise);
    void *data; // for `plant`
};

// A replay of one metric from `position`, a millisecond a trial. It owns nothing.
Replay replay_of(const double *noise, gsize length, gsize position);

// Its TrialRunner.
gboolean replay_trial(Executor *executor, const Trial *trial, Outcome *outcome, GError **error);

// A recorded series, one number a line, as an array of double.
GArray *replay_read_trace(const char *path, GError **error) MUST_CHECK;
