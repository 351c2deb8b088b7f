#include "noise.h"

#include <math.h>

#include <gsl/gsl_cdf.h>

#include "base/rng.h"
#include "replay.h"

enum { LENGTH = 240000, CYCLE = 600, LONGEST_PATTERN = 32 };

typedef struct {
    Rng rng;
    guint t;
    double state;
    guint period;
    double pattern[LONGEST_PATTERN];
} Source;

static double normal(Source *source)
{
    return gsl_cdf_ugaussian_Pinv(rng_uniform(&source->rng));
}

static double quiet(Source *source)
{
    return 1 + 0.01 * normal(source);
}

static double gaussian(Source *source)
{
    return 1 + 0.1 * normal(source);
}

// Its "period" is the spread, in percent.
static double spread(Source *source)
{
    return exp(0.01 * source->period * normal(source));
}

static double log_normal(Source *source)
{
    return exp(0.5 * normal(source));
}

// Pareto, with no variance.
static double heavy_tailed(Source *source)
{
    return 1 + 0.05 * pow(rng_uniform(&source->rng), -1 / 1.5);
}

// 0.5% a trial, turning round now and then to stay in range.
static double drift(Source *source)
{
    return exp(0.005 * abs((int)(source->t % (8 * CYCLE)) - 4 * CYCLE)) * quiet(source);
}

static double step(Source *source)
{
    return (source->t % 300 < 150 ? 1 : 1.5) * quiet(source);
}

static double walk(Source *source)
{
    source->state = 0.999 * source->state + 0.05 * normal(source);
    return exp(source->state);
}

static double spikes(Source *source)
{
    return (rng_uniform(&source->rng) < 0.05 ? 3 : 1) * quiet(source);
}

static double two_humps(Source *source)
{
    return (rng_uniform(&source->rng) < 0.4 ? 1.5 : 1) * quiet(source);
}

static double periodic(Source *source)
{
    return (source->t % source->period ? 1 : 1.3) * quiet(source);
}

// Values from 4 to 7 that repeat, with a new pattern now and then.
static double pattern(Source *source)
{
    g_assert(source->period > 0 && source->period <= LONGEST_PATTERN);
    for (guint i = 0; source->t % (2 * CYCLE) == 0 && i < source->period; i++)
        source->pattern[i] = 4 + 3 * rng_uniform(&source->rng);
    return source->pattern[source->t % source->period] * quiet(source);
}

// A model of the noise with four lags finds a difference in this one a third of the time.
static double rhythm_of_six(Source *source)
{
    return (const double[]){3.95, 4.06, 6.10, 3.87, 6.43, 7.10}[source->t % 6] * quiet(source);
}

static const struct {
    const char *name;
    double (*next)(Source *source);
    guint period; // 0 for the number that ends the name
} synthetic[] = {
    {"quiet", quiet, 0},       {"Gaussian", gaussian, 0},   {"log-normal", log_normal, 0},
    {"drift", drift, 0},       {"step", step, 0},           {"heavy-tailed", heavy_tailed, 0},
    {"random walk", walk, 0},  {"spikes", spikes, 0},       {"two humps", two_humps, 0},
    {"period 2", periodic, 2}, {"period 3", periodic, 3},   {"period 4", periodic, 4},
    {"period 5", periodic, 5}, {"pattern of ", pattern, 0}, {"rhythm of six", rhythm_of_six, 0},
    {"spread of ", spread, 0},
};

static int find_synthetic(const char *name)
{
    for (guint i = 0; i < G_N_ELEMENTS(synthetic); i++)
        if (g_str_has_prefix(name, synthetic[i].name))
            return (int)i;
    return NONE;
}

gboolean noise_is_recorded(const char *name)
{
    return find_synthetic(name) == NONE;
}

static GArray *read_recorded(const char *name, const char *traces, GError **error)
{
    g_autofree char *path = g_strdup_printf("%s/%.*s.txt", traces, (int)strcspn(name, " "), name);
    g_autoptr(GArray) trace = replay_read_trace(path, error);
    if (!trace)
        return NULL;
    GArray *series = g_array_sized_new(FALSE, FALSE, sizeof(double), trace->len);
    for (guint i = 0; i < trace->len; i++) {
        guint from = g_str_has_suffix(name, " reversed") ? trace->len - 1 - i : i;
        double value =
            pow(g_array_index(trace, double, from), g_str_has_suffix(name, " x3") ? 3 : 1);
        g_array_append_val(series, value);
    }
    return series;
}

GArray *noise_new(const char *name, const char *traces, guint64 seed, GError **error)
{
    int index = find_synthetic(name);
    if (index == NONE)
        return read_recorded(name, traces, error);
    GArray *series = g_array_sized_new(FALSE, FALSE, sizeof(double), LENGTH);
    guint number = (guint)strtoul(name + strlen(synthetic[index].name), NULL, 10);
    Source source = {rng_keyed(seed, index, number), .period = synthetic[index].period ?: number};
    for (; source.t < LENGTH; source.t++) {
        double value = synthetic[index].next(&source);
        g_array_append_val(series, value);
    }
    return series;
}
