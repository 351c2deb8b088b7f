#include "machine/private.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

enum { WATCH_US = 500000, DEVICES_SHOWN = 8 };
#define BUSY_CORES 0.15
#define HEADROOM_C 10
#define USUAL_TRIP_C 85

void checkup_add(json_t *findings, const char *topic, const char *fix, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *finding = g_strdup_vprintf(format, values);
    va_end(values);
    json_array_append_new(findings,
                          json_pack("{ss sb so so}", "topic", topic, "ok", fix == NULL, "finding",
                                    json_from_text(finding), "fix", json_from_text(fix)));
}

static void check_device(Device *device, const char *name, json_t *findings)
{
    const char *governor = attribute_text(&device->governor.file);
    g_autofree char *steps = device_describe_steps(device);
    if (device->governors &&
        !g_strv_contains((const char *const *)device->governors, "performance"))
        checkup_add(findings, "clocks",
                    "fix its frequency with `system: {frequency: ...}`, or build the kernel with "
                    "that governor",
                    "%s has no performance governor; it runs %s", name, governor);
    // access() goes by the real user, who is root under sudo.
    else if (access(device->governor.file.path, W_OK) == 0)
        checkup_add(findings, "clocks", NULL, "%s can be pinned (now %s; %s)", name, governor,
                    steps);
    else if (g_strcmp0(governor, "performance") == 0)
        checkup_add(findings, "clocks", NULL, "%s is at performance already", name);
    else
        checkup_add(findings, "clocks",
                    getuid() ? "run aba under sudo; trials still run as you"
                             : "mount sysfs read-write, or pin it from outside the container",
                    "%s cannot be pinned: no permission (now %s)", name, governor);
}

static void check_clocks(const Machine *machine, json_t *findings)
{
    guint policies = 0;
    for (guint i = 0; i < machine->devices->len; i++)
        policies += ((Device *)machine->devices->pdata[i])->kind == DEVICE_CPU;
    if (!policies)
        checkup_add(findings, "clocks",
                    "in a virtual machine, pin them on its host; on a board, use a kernel with "
                    "cpufreq. Until then runs say \"not pinned\"",
                    "there is no cpufreq policy, so the CPUs cannot be pinned");
    // Policies come first. A machine with one for each CPU gets one line for them all.
    guint first = policies > DEVICES_SHOWN ? policies : 0;
    g_autofree char *all = g_strdup_printf("each of %u cpufreq policies", policies);
    if (first)
        check_device(machine->devices->pdata[0], all, findings);
    for (guint i = first; i < machine->devices->len; i++) {
        Device *device = machine->devices->pdata[i];
        check_device(device, device->name, findings);
    }
}

static void check_cores(const Machine *machine, json_t *findings)
{
    if (!CPU_COUNT(&machine->big))
        return;
    g_autofree char *big = cpulist_format(&machine->big);
    g_autofree char *little = cpulist_format(&machine->little);
    checkup_add(findings, "cores", NULL,
                "big %s, little %s; `system: {cpus: big}` keeps trials on one kind", big, little);
}

static void check_heat(Machine *machine, json_t *findings)
{
    g_autofree char *throttled = heat_throttled_since(machine);
    double celsius = machine_temperature(machine), trip_c = heat_trip_c(machine);
    double limit_c = isnan(trip_c) ? USUAL_TRIP_C : trip_c;
    g_autofree char *fix = g_strdup_printf(
        "fit a heat sink or a fan, or wait between blocks with `system: {cool_to: %.0fC}`",
        limit_c - 1.5 * HEADROOM_C);
    g_autofree char *trip =
        isnan(trip_c) ? g_strdup("") : g_strdup_printf("; throttling starts at %.0f C", trip_c);
    if (throttled)
        checkup_add(findings, "heat", fix, "%s", throttled);
    if (!isnan(celsius))
        checkup_add(findings, "heat", celsius > limit_c - HEADROOM_C ? fix : NULL,
                    "the hottest zone is at %.0f C%s", celsius, trip);
    else if (!throttled)
        checkup_add(findings, "heat",
                    "load the sensor's driver, if there is one; otherwise watch for drift in the "
                    "run-order plot of `aba report`",
                    "there is no thermal zone, so heat cannot be seen");
}

static gboolean is_guest(const Machine *machine)
{
    g_autofree char *hypervisor = sysfs_text(machine->root, "hypervisor/type");
    g_autofree char *vendor = sysfs_text(machine->root, "class/dmi/id/sys_vendor");
    g_autofree char *board = sysfs_text(machine->root, "firmware/devicetree/base/compatible");
    g_autofree char *cpuinfo = machine_cpuinfo();
    return hypervisor || (board && strstr(board, "dummy-virt")) ||
           (vendor && g_regex_match_simple("QEMU|VMware|innotek|Parallels|Xen", vendor, 0, 0)) ||
           (cpuinfo && strstr(cpuinfo, " hypervisor"));
}

static void check_virtualisation(const Machine *machine, double stolen_cores, json_t *findings)
{
    gboolean contained = g_file_test("/.dockerenv", G_FILE_TEST_EXISTS) ||
                         g_file_test("/run/.containerenv", G_FILE_TEST_EXISTS) ||
                         g_file_test("/run/systemd/container", G_FILE_TEST_EXISTS);
    g_autofree char *quota = sysfs_text(machine->root, "fs/cgroup/cpu.max");
    if (is_guest(machine))
        checkup_add(findings, "virtualisation",
                    "use bare metal for small changes, or allow more trials; the host's clocks and "
                    "its other guests are out of sight",
                    "this is a virtual machine; its host took %.2f of a core", stolen_cores);
    else
        checkup_add(findings, "virtualisation", NULL,
                    contained ? "a container, on no hypervisor that shows" : "none that shows");
    if (quota && !g_str_has_prefix(quota, "max"))
        checkup_add(findings, "virtualisation",
                    "give the container whole CPUs (--cpuset-cpus) in place of a quota (--cpus)",
                    "a CPU quota (cpu.max is %s) can pause a trial in mid-run", quota);
}

void checkup_machine(Machine *machine, json_t *findings)
{
    g_free(heat_throttled_since(machine));
    CpuUsage before = usage_now(0);
    g_usleep(WATCH_US);
    CpuUsage after = usage_now(0);
    double span_s = after.at_s - before.at_s, busy = (after.busy_s - before.busy_s) / span_s;
    check_clocks(machine, findings);
    check_cores(machine, findings);
    check_heat(machine, findings);
    checkup_add(findings, "load",
                busy > BUSY_CORES
                    ? "stop them (`top` names them), or keep trials on idle CPUs with "
                      "`system: {cpus: ...}`"
                    : NULL,
                "other processes keep %.2f cores busy", busy);
    check_virtualisation(machine, (after.stolen_s - before.stolen_s) / span_s, findings);
}
