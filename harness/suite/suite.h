// A suite is a program that prints many results. Each benchmark is a case, and one process gives a
// row of the study to every benchmark that is still open.
#pragma once

#include "live/live.h"

// Wraps `inner`, which knows a single case: the whole process. Each arm is first run once, as its
// warm-up, to learn its benchmarks. Those complete a new study's design; a resumed one keeps its
// own.
Executor *suite_executor_new(Executor *inner, Live *live, Study *study, GError **error);

// A PolicyMaker: the method's blocks, each for all the benchmarks that are due the same one.
Policy *suite_policy_make(guint64 seed, gboolean may_look);

// A benchmark program runs each benchmark for as long as it was told to, so its wall time hardly
// moves when its code gets slower. This is a Live.examine that warns of judging one by that time.
char *suite_warning(const Spec *spec, char **argv, const Finished *finished);

// For `aba plan`: appends the line on a suite's metrics. It is FALSE for any other experiment.
gboolean suite_describe_metrics(const Spec *spec, GString *out);
