#include "replay.h"

#include "base/file.h"
#include "base/number.h"

enum { LARGEST_TRACE_BYTES = 256 << 20 };

gboolean replay_trial(Executor *executor, const Trial *trial, Outcome *outcome,
                      GError **error G_GNUC_UNUSED)
{
    Replay *self = (Replay *)executor;
    for (guint m = 0; m < self->metrics; m++) {
        gsize offset = m * (self->length / self->metrics);
        double noise = self->noise[(self->position + offset) % self->length];
        outcome->values[m] = self->plant ? self->plant(self, trial, m, noise) : noise;
    }
    self->position++;
    outcome->start_s = (double)self->trials++ * self->trial_s;
    return TRUE;
}

static gboolean run(Executor *self, const Block *block, RowSink *sink, GError **error)
{
    return executor_run_each(self, replay_trial, ((Replay *)self)->metrics, block, sink, error);
}

Replay replay_of(const double *noise, gsize length, gsize position)
{
    return (Replay){.executor = {.run = run},
                    .noise = noise,
                    .length = length,
                    .position = position,
                    .metrics = 1,
                    .trial_s = 0.001};
}

GArray *replay_read_trace(const char *path, GError **error)
{
    g_autofree char *text = file_read_text(path, LARGEST_TRACE_BYTES, error);
    if (!text)
        return NULL;
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", -1);
    g_autoptr(GArray) trace = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint i = 0; lines[i]; i++) {
        double value;
        if (!number_parse(g_strstrip(lines[i]), &value)) {
            g_set_error(error, ABA_ERROR, ERROR_INPUT,
                        "%s:%u: not a number; a trace has one on each line", path, i + 1);
            return NULL;
        }
        g_array_append_val(trace, value);
    }
    if (!trace->len) {
        g_set_error(error, ABA_ERROR, ERROR_INPUT, "%s: empty; a trace has one number on each line",
                    path);
        return NULL;
    }
    return g_steal_pointer(&trace);
}
