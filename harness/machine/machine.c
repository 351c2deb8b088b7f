#include <math.h>
#include <string.h>
#include <unistd.h>

#include "machine/private.h"
#include "supervisor/basics.h"

static gboolean has_folder(const char *root, const char *name)
{
    g_autofree char *path = g_build_filename(root, name, NULL);
    return g_file_test(path, G_FILE_TEST_IS_DIR);
}

char *sysfs_root(const char *sysfs, GError **error)
{
    const char *variable = g_getenv("ABA_SYSFS");
    const char *given = sysfs ?: (variable && *variable ? variable : NULL);
    if (given && !g_file_test(given, G_FILE_TEST_IS_DIR)) {
        error_input(error, "%s: '%s' is not a folder; give one that is laid out like /sys",
                    sysfs ? "--sysfs" : "ABA_SYSFS", given);
        return NULL;
    }
    // The journal outlives this process and its working directory, so paths are absolute.
    g_autofree char *root = g_canonicalize_filename(given ? given : "/sys", NULL);
    gboolean nested =
        has_folder(root, "sys") && !has_folder(root, "devices") && !has_folder(root, "class");
    return g_build_filename(root, nested ? "sys" : NULL, NULL);
}

Machine *machine_open(const char *sysfs, GError **error)
{
    char *root = sysfs_root(sysfs, error);
    if (!root)
        return NULL;
    Machine *machine = g_new0(Machine, 1);
    machine->root = root;
    machine->devices = devices_find(machine->root);
    heat_find(machine);
    cores_classify(machine);
    return machine;
}

void machine_free(Machine *machine)
{
    if (!machine)
        return;
    g_ptr_array_unref(machine->devices);
    g_array_unref(machine->zones);
    g_array_unref(machine->throttles);
    g_free(machine->pending);
    g_free(machine->root);
    g_free(machine);
}

double machine_temperature(const Machine *machine)
{
    g_autoptr(json_t) temperatures = heat_temperatures(machine);
    double hottest = NAN;
    const char *zone;
    json_t *celsius;
    json_object_foreach (temperatures, zone, celsius)
        hottest = fmax(hottest, json_number_value(celsius));
    return hottest;
}

// Boost and idle states. aba leaves them alone, but two runs that differ in them do not compare.

#define CPUS "devices/system/cpu"

// A state counts as enabled if any of the policy's CPUs may enter it.
static void add_idle_states(const Machine *machine, int cpu, json_t *states)
{
    g_autofree char *folder = g_strdup_printf(CPUS "/cpu%d/cpuidle", cpu);
    g_autoptr(GPtrArray) paths = sysfs_list(machine->root, folder, "state");
    for (guint i = 0; i < paths->len; i++) {
        g_autofree char *name = sysfs_text(paths->pdata[i], "name");
        if (name && !json_is_true(json_object_get(states, name)))
            json_object_set_new(states, name,
                                json_boolean(sysfs_number(paths->pdata[i], "disable") != 1));
    }
}

// Adds `boost` and `idle_states` to a cpufreq policy's settings, where the kernel has them.
static void power_describe(const Machine *machine, const Device *policy, json_t *settings)
{
    // The switch for all CPUs overrules a policy's own. intel_pstate's works the other way round.
    double all = fmin(sysfs_number(machine->root, CPUS "/cpufreq/boost"),
                      1 - sysfs_number(machine->root, CPUS "/intel_pstate/no_turbo"));
    double boost = fmin(all, sysfs_number(policy->folder, "boost"));
    if (!isnan(boost))
        json_object_set_new(settings, "boost", json_boolean(boost > 0));
    g_autoptr(json_t) states = json_object();
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &policy->cpus))
            add_idle_states(machine, cpu, states);
    if (json_object_size(states) > 0)
        json_object_set(settings, "idle_states", states);
}

json_t *machine_settings(const Machine *machine)
{
    json_t *settings = json_object();
    for (guint i = 0; i < machine->devices->len; i++) {
        Device *device = machine->devices->pdata[i];
        json_t *own = device_settings(device);
        if (device->kind == DEVICE_CPU)
            power_describe(machine, device, own);
        json_object_set_new(settings, device->name, own);
    }
    return settings;
}

// Readings between blocks, and the machine gate.

// Between full readings, only what can disturb a block is looked at.
#define READING_INTERVAL_S 1.0
// /proc/stat counts in ticks of 10 ms, which say little about a shorter span.
#define SHORTEST_USAGE_S 0.1

CpuUsage usage_now(double own_cpu_s)
{
    enum { USER, NICE, SYSTEM, IDLE, WAIT, INTERRUPT, SOFT_INTERRUPT, STOLEN, FIELDS };
    CpuUsage usage = {now_s(), NAN, NAN, own_cpu_s};
    g_autofree char *text = NULL;
    if (!g_file_get_contents("/proc/stat", &text, NULL, NULL) || !g_str_has_prefix(text, "cpu "))
        return usage;
    double seconds[FIELDS];
    char *cursor = text + strlen("cpu ");
    for (guint i = 0; i < FIELDS; i++)
        seconds[i] = g_ascii_strtod(cursor, &cursor) / (double)sysconf(_SC_CLK_TCK);
    // Interrupts are left out: most are the trials' own.
    usage.busy_s = seconds[USER] + seconds[NICE] + seconds[SYSTEM];
    usage.stolen_s = seconds[STOLEN];
    return usage;
}

static void keep_first(char **first, char *found)
{
    if (*first)
        g_free(found);
    else
        *first = found;
}

void machine_watch(Machine *machine)
{
    if (!machine->watching)
        machine->usage = usage_now(0);
    machine->watching = TRUE;
    keep_first(&machine->pending, heat_throttled_since(machine));
    for (guint i = 0; i < machine->devices->len; i++)
        keep_first(&machine->pending, device_check_hold(machine->devices->pdata[i]));
}

static json_t *read_clocks(Machine *machine)
{
    json_t *clocks = json_object();
    for (guint i = 0; i < machine->devices->len; i++) {
        Device *device = machine->devices->pdata[i];
        double hz = device_hz(device, &device->clock);
        if (!isnan(hz))
            json_object_set_new(clocks, device->name, json_from_number(hz));
    }
    return clocks;
}

static json_t *in_cores(double cpu_s, double span_s)
{
    if (span_s < SHORTEST_USAGE_S || isnan(cpu_s))
        return json_null();
    return json_from_number(round(100 * fmax(cpu_s, 0) / span_s) / 100);
}

json_t *machine_read(Machine *machine, double own_cpu_s, char **disturbance)
{
    machine_watch(machine);
    char *found = *disturbance = g_steal_pointer(&machine->pending);
    gboolean due = !machine->recorded || now_s() - machine->usage.at_s >= READING_INTERVAL_S;
    if (!due && !found && !machine->was_disturbed)
        return NULL;
    machine->recorded = TRUE;
    machine->was_disturbed = machine->needs_repair = found != NULL;
    CpuUsage before = machine->usage, after = machine->usage = usage_now(own_cpu_s);
    double span_s = after.at_s - before.at_s;
    double foreign_s = after.busy_s - before.busy_s - (after.own_s - before.own_s);
    return json_pack("{so so sb so so so*}", "clocks_hz", read_clocks(machine), "temperatures_c",
                     heat_temperatures(machine), "throttled",
                     found && g_str_has_prefix(found, HEAT_THROTTLED), "foreign_cpu",
                     in_cores(foreign_s, span_s), "stolen_cpu",
                     in_cores(after.stolen_s - before.stolen_s, span_s), "disturbance",
                     found ? json_from_text(found) : NULL);
}
