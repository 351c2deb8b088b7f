// --profile: after the verdict, further pairs of trials run through the same executor while
// aba-sampler watches. They are kept apart from the study's trials.
#pragma once

#include "live/live.h"

// Fails, with what to do about it, if the kernel does not let the trials be sampled.
gboolean profile_check(Supervisor *supervisor, GError **error) MUST_CHECK;

typedef struct {
    Live *live;
    Executor *executor; // the one that ran the study's trials
    const Policy *policy;
    Study *study;
    double time_s; // for each comparison, or NaN to choose
} ProfileRun;

// Gives the study its `profiles`, and notes on the comparisons that got none. It fails only when
// no more trials can be run.
gboolean profile_run(const ProfileRun *run, GError **error) MUST_CHECK;
