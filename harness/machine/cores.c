// The machine's CPUs: lists of them, their kinds, and the counters that each kind has.
#include <linux/perf_event.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "machine/private.h"

static gboolean parse_cpu(char *text, guint64 *cpu)
{
    return number_parse_count(g_strstrip(text), CPU_SETSIZE - 1, cpu);
}

gboolean cpulist_parse(const char *text, cpu_set_t *cpus)
{
    g_auto(GStrv) ranges = g_strsplit(text, ",", -1);
    CPU_ZERO(cpus);
    for (char **range = ranges; *range; range++) {
        g_auto(GStrv) ends = g_strsplit(*range, "-", 2);
        guint64 first = 0, last = 0;
        if (!ends[0] || !parse_cpu(ends[0], &first) || !parse_cpu(ends[ends[1] != NULL], &last) ||
            last < first)
            return FALSE;
        for (; first <= last; first++)
            CPU_SET(first, cpus);
    }
    return ranges[0] != NULL;
}

char *cpulist_format(const cpu_set_t *cpus)
{
    GString *text = g_string_new(NULL);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (!CPU_ISSET(cpu, cpus))
            continue;
        int first = cpu;
        while (cpu + 1 < CPU_SETSIZE && CPU_ISSET(cpu + 1, cpus))
            cpu++;
        g_string_append_printf(text, "%s%d", text->len ? "," : "", first);
        if (cpu > first)
            g_string_append_printf(text, "-%d", cpu);
    }
    return g_string_free(text, FALSE);
}

// Big and little cores, and which of them trials may use.

// Cores of one design differ by a few percent, as each is binned on its own.
#define DIFFERENT_DESIGN 1.07

static gboolean split_by(Machine *machine, const double *strength)
{
    double least = INFINITY, most = 0;
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (strength[cpu] > 0) {
            least = fmin(least, strength[cpu]);
            most = fmax(most, strength[cpu]);
        }
    }
    if (most < DIFFERENT_DESIGN * least)
        return FALSE;
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (strength[cpu] > 0)
            CPU_SET(cpu, strength[cpu] > (least + most) / 2 ? &machine->big : &machine->little);
    return TRUE;
}

// By the capacity that the kernel gives each CPU, or else by its top frequency.
void cores_classify(Machine *machine)
{
    double capacity[CPU_SETSIZE] = {0}, top_hz[CPU_SETSIZE] = {0};
    g_autoptr(GPtrArray) folders = sysfs_list(machine->root, "devices/system/cpu", "cpu");
    for (guint i = 0; i < folders->len; i++) {
        guint64 cpu = g_ascii_strtoull(strrchr(folders->pdata[i], 'u') + 1, NULL, 10);
        if (cpu < CPU_SETSIZE)
            capacity[cpu] = sysfs_number(folders->pdata[i], "cpu_capacity");
    }
    for (guint i = 0; i < machine->devices->len; i++) {
        const Device *device = machine->devices->pdata[i];
        for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
            if (CPU_ISSET(cpu, &device->cpus))
                top_hz[cpu] = device->highest_hz;
    }
    if (!split_by(machine, capacity))
        split_by(machine, top_hz);
}

// Isolated CPUs are missing from the inherited mask and yet usable, so the kernel is asked for all.
static void usable_cpus(cpu_set_t *usable)
{
    cpu_set_t own;
    memset(usable, 0xff, sizeof *usable);
    if (sched_getaffinity(0, sizeof own, &own) != 0)
        return;
    if (sched_setaffinity(0, sizeof *usable, usable) != 0 ||
        sched_getaffinity(0, sizeof *usable, usable) != 0)
        *usable = own;
    sched_setaffinity(0, sizeof own, &own);
}

gboolean machine_cpus(const Machine *machine, const char *list, cpu_set_t *cpus, GError **error)
{
    cpu_set_t usable, asked;
    usable_cpus(&usable);
    gboolean big = g_str_equal(list, "big"), little = g_str_equal(list, "little");
    if (little && !CPU_COUNT(&machine->little))
        return error_input(error, "cpus: this machine has no little cores; list CPUs by number");
    if (big || little)
        asked = little ? machine->little : CPU_COUNT(&machine->big) ? machine->big : usable;
    else if (!cpulist_parse(list, &asked))
        return error_input(error, "cpus: '%s' is not a list of CPUs; write 4-7, 0,2, big or little",
                           list);
    CPU_AND(cpus, &asked, &usable);
    if (big || little ? CPU_COUNT(cpus) > 0 : CPU_EQUAL(cpus, &asked))
        return TRUE;
    g_autofree char *wanted = cpulist_format(&asked), *offered = cpulist_format(&usable);
    return error_input(error, "cpus: cannot run on CPUs %s; this process may use %s", wanted,
                       offered);
}

// CPU 0 takes most interrupts, so the search starts from the other end.
int machine_home_cpu(const Machine *machine, const cpu_set_t *cpus)
{
    cpu_set_t big;
    CPU_AND(&big, cpus, &machine->big);
    const cpu_set_t *choice = CPU_COUNT(&big) ? &big : cpus;
    int cpu = CPU_SETSIZE - 1;
    while (cpu >= 0 && !CPU_ISSET(cpu, choice))
        cpu--;
    return cpu;
}

enum { PMU_TYPE_SHIFT = 32 }; // PERF_PMU_TYPE_SHIFT, which older headers lack

// Intel's hybrid units take a generic event with their type in its upper half. Arm's do so only
// from Linux 6.6, so they are given their own number for it.
static PmuEvent event_of(const char *pmu, guint32 type, guint64 generic, const char *arm_name)
{
    g_autofree char *events = g_build_filename(pmu, "events", NULL);
    g_autofree char *own = sysfs_text(events, arm_name);
    if (own && g_str_has_prefix(own, "event="))
        return (PmuEvent){type, g_ascii_strtoull(own + strlen("event="), NULL, 0)};
    return (PmuEvent){PERF_TYPE_HARDWARE, (guint64)type << PMU_TYPE_SHIFT | generic};
}

GArray *machine_pmu_events(const Machine *machine, guint64 generic, const char *arm_name)
{
    GArray *events = g_array_new(FALSE, FALSE, sizeof(PmuEvent));
    g_autoptr(GPtrArray) pmus = sysfs_list(machine->root, "bus/event_source/devices", NULL);
    for (guint i = 0; i < pmus->len; i++) {
        // Only the units of cores have `cpus`.
        g_autofree char *cpus = sysfs_text(pmus->pdata[i], "cpus");
        double type = sysfs_number(pmus->pdata[i], "type");
        if (!cpus || isnan(type))
            continue;
        PmuEvent event = event_of(pmus->pdata[i], (guint32)type, generic, arm_name);
        g_array_append_val(events, event);
    }
    // With several, a generic event would go to one of them and miss the time spent on the others.
    if (events->len < 2)
        g_array_append_vals(g_array_set_size(events, 0), &(PmuEvent){PERF_TYPE_HARDWARE, generic},
                            1);
    return events;
}
