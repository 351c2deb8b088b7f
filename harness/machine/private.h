// What the files of this folder share. A machine has few names and settings, so every `const char
// *` in these structs is interned.
#pragma once

#include "machine/machine.h"

// One small file of sysfs that is read again and again.
typedef struct {
    const char *path;
    int fd; // kept open where that is safe; else -1
    gboolean exists;
    char text[64];
} Attribute;

void attribute_init(Attribute *attribute, const char *folder, const char *name);
void attribute_clear(Attribute *attribute);

// The present value without the space around it, borrowed until the next read. NULL when the file
// is missing, unreadable or empty.
const char *attribute_text(Attribute *attribute);
double attribute_number(Attribute *attribute); // or NaN

// The same for a file that is read once. A NUL inside the file reads as a space.
char *sysfs_text(const char *folder, const char *name);
double sysfs_number(const char *folder, const char *name);

// The folder that machine_open reads as /sys.
char *sysfs_root(const char *sysfs, GError **error);

// Whether the kernel is behind `path`, as opposed to a copy made of plain files.
gboolean sysfs_is_live(const char *path);

// The paths (char *) in `root`/`folder` whose names are `prefix` and a number, in numeric order.
// With a NULL prefix, every path.
GPtrArray *sysfs_list(const char *root, const char *folder, const char *prefix);

// Temperatures, and the signs that the kernel or the chip has slowed a clock to shed heat.

// How every description of throttling starts.
#define HEAT_THROTTLED "throttled: "

void heat_find(Machine *machine);

// {zone: degrees Celsius}. Some sensors take milliseconds to read.
json_t *heat_temperatures(const Machine *machine);

gboolean heat_is_throttling(const Machine *machine); // at this moment

// What is throttling a clock now, or else what has since the last call; or NULL.
char *heat_throttled_since(const Machine *machine);

// The lowest temperature at which the kernel starts to throttle, or NaN.
double heat_trip_c(const Machine *machine);

// A device with a clock of its own: a cpufreq policy or a devfreq device.

typedef enum { DEVICE_CPU, DEVICE_NPU, DEVICE_GPU, DEVICE_MEMORY, DEVICE_OTHER } DeviceKind;

// A file that pinning may write.
typedef struct {
    Attribute file;
    const char *found;   // what it held before the first write; NULL while it is not changed
    const char *refused; // the value that it last would not take
    const char *refusal; // and why
} Setting;

// What a pinned device is held to. NULL or NaN where nothing is.
typedef struct {
    const char *governor;
    double fixed_hz;   // both limits
    double ceiling_hz; // under `performance`, the upper limit, which is then the clock
    double reached_hz; // the fastest that the clock has been seen at, up to the two above
} Hold;

typedef struct {
    const char *name, *folder;
    DeviceKind kind;
    cpu_set_t cpus;
    double unit_hz;               // cpufreq counts in kHz, devfreq in Hz
    char **governors;             // or NULL when it does not list them
    GArray *steps_hz;             // double, rising; empty when it takes any frequency in its range
    double lowest_hz, highest_hz; // or NaN
    gboolean live;                // the kernel is behind it
    gboolean wanders;             // its clock is a measured average, which falls when it idles
    Setting governor, floor, ceiling;
    Setting speed;       // the frequency of the `userspace` governor
    Setting preference;  // energy_performance_preference, of amd-pstate and intel_pstate
    GPtrArray *tunables; // char *: the first governor's files and their values, in pairs; or NULL
    Attribute clock, power;
    Hold hold;
} Device;

GPtrArray *devices_find(const char *root); // Device *

// A limit or the clock in Hz, or NaN.
double device_hz(const Device *device, Attribute *attribute);

// The frequency that the device offers for a Pin's `frequency_hz`, or NaN.
double device_step_hz(const Device *device, double wanted_hz);

// "528, 1068 and 1560 MHz", or "800 to 4200 MHz".
char *device_describe_steps(const Device *device);

json_t *device_settings(Device *device);

// Whether two frequencies are one and the same step.
gboolean frequency_matches(double first_hz, double second_hz);

// How the device has left its hold, or NULL.
char *device_check_hold(Device *device);

// Seconds of CPU time, summed over all CPUs.
typedef struct {
    double at_s; // when it was taken, on the monotonic clock
    double busy_s, stolen_s, own_s;
} CpuUsage;

struct Machine {
    char *root;
    GPtrArray *devices;        // Device *
    GArray *zones, *throttles; // see heat.c
    SettingWriter write;       // of the last machine_pin, with its context
    void *context;
    cpu_set_t big, little; // both empty when all CPUs are alike
    gboolean watching;     // throttle counts have their starting values
    char *pending;         // a disturbance that the next reading must report
    gboolean recorded;
    gboolean was_disturbed; // at the last reading
    gboolean needs_repair;  // the same, and machine_pin has not been called since
    CpuUsage usage;
};

void cores_classify(Machine *machine);
char *machine_cpuinfo(void); // or NULL

// Looks for a disturbance, and keeps the first for the next machine_read.
void machine_watch(Machine *machine);

CpuUsage usage_now(double own_cpu_s);
