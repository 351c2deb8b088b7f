#include "model/builtin_metrics.h"

#include <math.h>

#define AT(member) offsetof(Measurement, member)
#define COUNTED(counter) STORED_DOUBLE, AT(counts[counter]), .when = WHEN_COUNTED

const BuiltinMetric builtin_metrics[] = {
    {"wall_s", "s", STORED_DOUBLE, AT(wall_s), .reserved = TRUE},
    {"user_s", "s", STORED_TIMEVAL, AT(usage.ru_utime), .reserved = TRUE, .needs_wait = TRUE},
    {"sys_s", "s", STORED_TIMEVAL, AT(usage.ru_stime), .reserved = TRUE, .needs_wait = TRUE},
    {"max_rss_kb", "KiB", STORED_LONG, AT(usage.ru_maxrss), .reserved = TRUE, .needs_wait = TRUE},
    {"load_rate", "", STORED_DOUBLE, AT(load_rate), .of_load = TRUE, .reserved = TRUE},
    {"load_solo", "", STORED_DOUBLE, AT(load_solo), .of_load = TRUE, .reserved = TRUE},
    {"load_share", "%", STORED_DOUBLE, AT(load_share), .of_load = TRUE, .reserved = TRUE},
    {"page_faults", "", STORED_DOUBLE, AT(page_faults), .needs_wait = TRUE},
    {"major_faults", "", STORED_LONG, AT(usage.ru_majflt), .needs_wait = TRUE},
    {"context_switches", "", STORED_DOUBLE, AT(context_switches), .needs_wait = TRUE},
    {"read_bytes", "B", STORED_DOUBLE, AT(read_bytes), .needs_wait = TRUE},
    {"written_bytes", "B", STORED_DOUBLE, AT(written_bytes), .needs_wait = TRUE},
    {"cpu_wait_s", "s", STORED_DOUBLE, AT(cpu_wait_s), .when = WHEN_ALWAYS},
    {"exit_code", "", STORED_DOUBLE, AT(exit_code), .when = WHEN_FAILURE_IS_IGNORED},
    {"asleep_s", "s", STORED_DOUBLE, AT(asleep_s), .when = WHEN_SLICED},
    {"call_s", "s", STORED_DOUBLE, AT(call_s), .when = WHEN_LOOPED},
    {"instructions", "", COUNTED(COUNTER_INSTRUCTIONS)},
    {"cycles", "", COUNTED(COUNTER_CYCLES)},
    {"cache_misses", "", COUNTED(COUNTER_CACHE_MISSES)},
    {"branch_misses", "", COUNTED(COUNTER_BRANCH_MISSES)},
    {"minor_faults", "", COUNTED(COUNTER_MINOR_FAULTS)},
    {"cpu_migrations", "", COUNTED(COUNTER_CPU_MIGRATIONS)},
    {"task_clock_s", "s", COUNTED(COUNTER_TASK_CLOCK)},
    {"tree_rss_kb", "KiB", STORED_DOUBLE, AT(tree_rss_kb), .when = WHEN_NAMED},
    {"server_cpu_s", "s", STORED_DOUBLE, AT(server_cpu_s), .when = WHEN_NAMED},
    {"server_rss_kb", "KiB", STORED_DOUBLE, AT(server_rss_kb), .when = WHEN_NAMED},
    {"energy_j", "J", STORED_DOUBLE, AT(energy_j), .when = WHEN_ASKED},
    {0},
};

const BuiltinMetric *builtin_metric_any(const char *name)
{
    for (const BuiltinMetric *metric = builtin_metrics; metric->name; metric++)
        if (g_str_equal(metric->name, name))
            return metric;
    return NULL;
}

const BuiltinMetric *builtin_metric_find(const char *name)
{
    const BuiltinMetric *metric = builtin_metric_any(name);
    return metric && metric->reserved ? metric : NULL;
}

const BuiltinMetric *builtin_metric_at(const Design *design, guint metric)
{
    const BuiltinMetric *found = builtin_metric_any(design_metric(design, metric)->name);
    return found && (found->reserved || design_find(design->metrics, "max_rss_kb") != NONE) ? found
                                                                                            : NULL;
}

PerfCounter builtin_metric_counter(const BuiltinMetric *metric)
{
    return (metric->offset - AT(counts)) / sizeof(double);
}

double builtin_metric_value(const BuiltinMetric *metric, const Measurement *measured)
{
    const void *member = G_STRUCT_MEMBER_P(measured, metric->offset);
    const struct timeval *time = member;
    if (metric->type == STORED_TIMEVAL)
        return time->tv_sec < 0 ? NAN : (double)time->tv_sec + (double)time->tv_usec / 1e6;
    return metric->type == STORED_LONG ? (double)*(const long *)member : *(const double *)member;
}
