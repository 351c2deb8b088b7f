#include "schedule/executor.h"

#include <math.h>

void outcome_clear(Outcome *outcome)
{
    g_free(outcome->status);
    g_free(outcome->detail);
    g_free(outcome->backend);
    g_free(outcome->runtime);
    g_free(outcome->note);
}

gboolean executor_run_each(Executor *self, TrialRunner runner, guint metrics, const Block *block,
                           RowSink *sink, GError **error)
{
    g_autofree double *values = g_new(double, metrics);
    for (guint i = 0; i < block->slots->len; i++) {
        for (guint m = 0; m < metrics; m++)
            values[m] = NAN;
        Trial trial = block_trial(block, i);
        g_auto(Outcome) outcome = {.values = values};
        if (!sink->starting(sink, &trial, error) || !runner(self, &trial, &outcome, error))
            return FALSE;
        trial.start_s = outcome.start_s;
        if (!sink->add(sink, &outcome, &(Row){trial, outcome.status, values}, 1, error))
            return FALSE;
        if (outcome.status)
            break;
    }
    return TRUE;
}
