// The built-in metrics of a finished process, and the choice of its performance counters.
#include "live/parts.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <math.h>
#include <sys/wait.h>

#include "supervisor/basics.h"

G_STATIC_ASSERT((int)COUNTER_COUNT <= (int)MOST_COUNTERS);

// Arm's names are those of the events that its driver gives for the generic ones.
static const struct {
    guint64 config;
    const char *arm_name; // NULL for an event that the kernel counts in software
} counters[COUNTER_COUNT] = {
    [COUNTER_INSTRUCTIONS] = {PERF_COUNT_HW_INSTRUCTIONS, "inst_retired"},
    [COUNTER_CYCLES] = {PERF_COUNT_HW_CPU_CYCLES, "cpu_cycles"},
    [COUNTER_CACHE_MISSES] = {PERF_COUNT_HW_CACHE_MISSES, "l1d_cache_refill"},
    [COUNTER_BRANCH_MISSES] = {PERF_COUNT_HW_BRANCH_MISSES, "br_mis_pred"},
    [COUNTER_MINOR_FAULTS] = {PERF_COUNT_SW_PAGE_FAULTS_MIN, NULL},
    [COUNTER_CPU_MIGRATIONS] = {PERF_COUNT_SW_CPU_MIGRATIONS, NULL},
    [COUNTER_TASK_CLOCK] = {PERF_COUNT_SW_TASK_CLOCK, NULL},
};

static void add_events(GArray *events, const Machine *machine, PerfCounter counter)
{
    guint64 config = counters[counter].config;
    if (!counters[counter].arm_name) {
        g_array_append_vals(events, &(CounterEvent){counter, PERF_TYPE_SOFTWARE, config}, 1);
        return;
    }
    g_autoptr(GArray) parts = machine_pmu_events(machine, config, counters[counter].arm_name);
    for (guint i = 0; i < MIN(parts->len, MOST_COUNTER_EVENTS / MOST_COUNTERS); i++) {
        const PmuEvent *part = &g_array_index(parts, PmuEvent, i);
        g_array_append_vals(events, &(CounterEvent){counter, part->type, part->config}, 1);
    }
}

static const char *explain_refusal(int number)
{
    switch (number) {
    case EACCES:
    case EPERM:
        return "the kernel does not permit it.\n" PERF_PERMISSION_ADVICE;
    case ENOSYS:
        return "this kernel has no perf events.\n  Use one built with CONFIG_PERF_EVENTS, or leave "
               "the counter out.";
    case ENOENT:
    case ENODEV:
    case EOPNOTSUPP:
    case EINVAL:
        return "this machine has no such hardware counter.\n"
               "  Many virtual machines have none: give yours a virtual PMU (QEMU: -cpu host),\n"
               "  use a bare-metal one, or leave the counter out. For steadier times without\n"
               "  counters, try --sliced.";
    default:
        return g_strerror(number);
    }
}

gboolean measurement_begin(Supervisor *supervisor, const Machine *machine, const Spec *spec,
                           Study *study, GError **error)
{
    g_autoptr(GArray) events = g_array_new(FALSE, FALSE, sizeof(CounterEvent));
    gboolean user_space_only = FALSE;
    for (guint m = 0; m < spec->design->metrics->len; m++) {
        const BuiltinMetric *metric = builtin_metric_any(design_metric(spec->design, m)->name);
        if (spec->sources[m] != SOURCE_BUILTIN || metric->when != WHEN_COUNTED)
            continue;
        // They are added one by one, so that a refusal is known to be this one's.
        PerfCounter counter = builtin_metric_counter(metric);
        add_events(events, machine, counter);
        int refusal;
        if (!supervisor_count(supervisor, (CounterEvent *)events->data, events->len, &refusal,
                              &user_space_only, error))
            return FALSE;
        // Only the kernel moves a process, so that count would always be 0.
        if (!refusal && user_space_only && counter == COUNTER_CPU_MIGRATIONS)
            refusal = EACCES;
        if (refusal)
            return error_run(error, "cannot count %s: %s", metric->name, explain_refusal(refusal));
    }
    if (user_space_only)
        study_keep_note(study, "The counters leave out work in the kernel; to count that too, run "
                               "under sudo or set kernel.perf_event_paranoid=1.");
    return TRUE;
}

// A counter that had the hardware for part of the time is scaled to the whole, as by perf-stat(1).
static double scaled(const CounterReading *reading)
{
    return reading->running_ns > 0
               ? round(reading->count * reading->enabled_ns / reading->running_ns)
               : NAN;
}

// The time spent neither on a CPU nor in the queue for one. A process that gave up its CPU only to
// exit had none, and what is left over is the supervisor's delay in waking.
static double asleep_s(const Finished *finished)
{
    double rest_s =
        finished->wall_s - usage_cpu_s(&finished->usage) - fmax(finished->readout.cpu_wait_s, 0);
    return finished->usage.ru_nvcsw > 1 ? round(fmax(rest_s, 0) * 1e6) / 1e6 : 0;
}

Measurement measurement_of(const Finished *finished)
{
    const struct rusage *usage = &finished->usage;
    const Readout *readout = &finished->readout;
    Measurement measured = {
        .wall_s = finished->wall_s,
        .usage = *usage,
        .load_rate = NAN,
        .load_solo = NAN,
        .load_share = NAN,
        .call_s = NAN,
        .tree_rss_kb = NAN,
        .server_cpu_s = NAN,
        .server_rss_kb = NAN,
        .energy_j = NAN,
        .asleep_s = asleep_s(finished),
        .page_faults = (double)(usage->ru_minflt + usage->ru_majflt),
        .context_switches = (double)(usage->ru_nvcsw + usage->ru_nivcsw),
        .read_bytes = readout->read_bytes,
        .written_bytes = readout->written_bytes,
        // The kernel counts from the fork, a little before the clock starts.
        .cpu_wait_s =
            readout->cpu_wait_s > finished->wall_s ? finished->wall_s : readout->cpu_wait_s,
        .exit_code = WIFEXITED(finished->wait_status) ? WEXITSTATUS(finished->wait_status) : NAN,
    };
    for (PerfCounter counter = 0; counter < COUNTER_COUNT; counter++)
        measured.counts[counter] = scaled(&readout->counters[counter]);
    measured.counts[COUNTER_TASK_CLOCK] /= 1e9;
    return measured;
}
