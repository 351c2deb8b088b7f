// The machine under test, as sysfs shows it: what it is, its clocks, and whether it held still.
#pragma once

#include <sched.h>

#include "base/error.h"
#include "base/json.h"
#include "machine/pin.h"

typedef struct Machine Machine;

// `sysfs` stands for /sys; NULL means $ABA_SYSFS, or else /sys.
Machine *machine_open(const char *sysfs, GError **error) MUST_CHECK;
void machine_free(Machine *machine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Machine, machine_free)

// What does not change from boot to boot: {hostname, id, cpu, cpus, soc, kernel, architecture}.
// `soc` is "rk3588", say, or null. `id` tells two boards of one name apart.
// Builds of one kernel share its release, so `kernel_build` adds the date and the build ID.
// `npu_driver`, only with Rockchip's driver, is its build ID and the parameters that can be set.
json_t *machine_describe(const Machine *machine);

// The `soc` alone, which is quicker than opening the machine. NULL for none.
char *machine_soc(const char *sysfs);

// Each clocked device's settings as they are now: {"policy0": {"governor": ..., ...}, ...}.
json_t *machine_settings(const Machine *machine);

gboolean pin_sets_governor(const Pin *pin);

// Changes one file so that it will be put back; see supervisor_set.
typedef gboolean (*SettingWriter)(void *context, const char *path, const char *value,
                                  GError **error);

// Whether the pins (Pin) make sense here: an unknown device or frequency is an input error.
gboolean machine_check_pins(const Machine *machine, const GArray *pins, GError **error) MUST_CHECK;

// Brings every device to what the pins ask, and reads it back. What an earlier call set and this
// one does not ask for goes back to how it was found. It writes only what differs, so it can be
// called whenever the arm changes. Appends to `shortfalls` (char *) whatever is not pinned, and
// why: nothing to pin, no permission, a value that did not stay. A fixed frequency that cannot be
// set is an error, since the arm would not be what its name says.
gboolean machine_pin(Machine *machine, const GArray *pins, SettingWriter write, void *context,
                     GPtrArray *shortfalls, GError **error) MUST_CHECK;

// "4-7", "0,2", "big" or "little", as a set. CPUs that this process cannot use are an input error.
gboolean machine_cpus(const Machine *machine, const char *list, cpu_set_t *cpus,
                      GError **error) MUST_CHECK;

// The one of `cpus` on which trials should start: a big core, and not CPU 0 if there is a choice.
int machine_home_cpu(const Machine *machine, const cpu_set_t *cpus);

// Clocks, temperatures, throttle state and foreign CPU use since the last reading, as an object
// for events.jsonl; NULL when there is nothing new to record. `own_cpu_s` is the CPU time that the
// run's own processes have used so far. Sets `disturbance` when the machine is throttled or was
// since the last reading, or when something pinned has changed. Cheap enough for every block.
json_t *machine_read(Machine *machine, double own_cpu_s, char **disturbance);

// The hottest thermal zone in degrees Celsius, or NaN.
double machine_temperature(const Machine *machine);

// Sets of CPUs as users and the kernel write them: "0-3,6".

gboolean cpulist_parse(const char *text, cpu_set_t *cpus) MUST_CHECK;
char *cpulist_format(const cpu_set_t *cpus);

// The performance monitoring units of a processor that has one for each kind of core.

typedef struct {
    guint32 type;
    guint64 config;
} PmuEvent;

// The events (PmuEvent), as perf_event_open(2) takes them, that together count a PERF_COUNT_HW_*
// event on every core. `arm_name` is what Arm's units call it.
GArray *machine_pmu_events(const Machine *machine, guint64 generic, const char *arm_name);

// How fit a machine is for timing, for `aba doctor`.

// Appends {topic, ok, finding, fix} to the array `findings`. A NULL `fix` means that all is well.
void checkup_add(json_t *findings, const char *topic, const char *fix, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

// Clocks, cores, heat, other load and virtualisation. It changes nothing, and takes half a second.
void checkup_machine(Machine *machine, json_t *findings);
