#include "machine/private.h"

#include <gsl/gsl_sort_double.h>
#include <math.h>
#include <string.h>

#include "base/number.h"

typedef struct {
    const char *folder, *prefix;
    const char *governor, *governors, *steps, *floor, *ceiling, *clock, *speed;
    double unit_hz;
} DeviceLayout;

static const DeviceLayout cpufreq = {
    .folder = "devices/system/cpu/cpufreq",
    .prefix = "policy",
    .governor = "scaling_governor",
    .governors = "scaling_available_governors",
    .steps = "scaling_available_frequencies",
    .floor = "scaling_min_freq",
    .ceiling = "scaling_max_freq",
    .clock = "scaling_cur_freq",
    .speed = "scaling_setspeed",
    .unit_hz = 1000,
};

static const DeviceLayout devfreq = {
    .folder = "class/devfreq",
    .governor = "governor",
    .governors = "available_governors",
    .steps = "available_frequencies",
    .floor = "min_freq",
    .ceiling = "max_freq",
    .clock = "cur_freq",
    .speed = "userspace/set_freq",
    .unit_hz = 1,
};

static void device_free(void *pointer)
{
    Device *device = pointer;
    attribute_clear(&device->governor.file);
    attribute_clear(&device->floor.file);
    attribute_clear(&device->ceiling.file);
    attribute_clear(&device->speed.file);
    attribute_clear(&device->preference.file);
    g_clear_pointer(&device->tunables, g_ptr_array_unref);
    attribute_clear(&device->clock);
    attribute_clear(&device->power);
    g_array_unref(device->steps_hz);
    g_strfreev(device->governors);
    g_free(device);
}

static char **read_words(const char *folder, const char *name)
{
    g_autofree char *text = sysfs_text(folder, name);
    return text ? g_regex_split_simple("\\s+", text, G_REGEX_RAW, 0) : NULL;
}

static void read_steps(Device *device, const DeviceLayout *layout)
{
    GArray *steps = device->steps_hz = g_array_new(FALSE, FALSE, sizeof(double));
    g_auto(GStrv) words = read_words(device->folder, layout->steps);
    for (char **word = words; word && *word; word++) {
        double step;
        if (number_parse(*word, &step) && (step *= layout->unit_hz) > 0)
            g_array_append_val(steps, step);
    }
    gsl_sort((double *)steps->data, 1, steps->len);
    if (steps->len) {
        device->lowest_hz = g_array_index(steps, double, 0);
        device->highest_hz = g_array_index(steps, double, steps->len - 1);
        return;
    }
    device->lowest_hz = fmin(sysfs_number(device->folder, "cpuinfo_min_freq") * layout->unit_hz,
                             device_hz(device, &device->floor.file));
    device->highest_hz = fmax(sysfs_number(device->folder, "cpuinfo_max_freq") * layout->unit_hz,
                              device_hz(device, &device->ceiling.file));
}

static DeviceKind devfreq_kind(const char *name)
{
    if (strstr(name, "npu"))
        return DEVICE_NPU;
    if (strstr(name, "gpu") || strstr(name, "mali"))
        return DEVICE_GPU;
    if (strstr(name, "dmc") || strstr(name, "ddr") || strstr(name, "memory-controller"))
        return DEVICE_MEMORY;
    return DEVICE_OTHER;
}

static gboolean clock_wanders(const Device *device)
{
#if defined(__x86_64__) || defined(__i386__)
    if (device->live)
        return TRUE;
#endif
    g_autofree char *driver = sysfs_text(device->folder, "scaling_driver");
    return driver && g_regex_match_simple("^(intel|amd|acpi|cppc)", driver, G_REGEX_RAW, 0);
}

static void read_policy(Device *device)
{
    g_autofree char *cpus =
        sysfs_text(device->folder, "related_cpus") ?: sysfs_text(device->folder, "affected_cpus");
    // A policy is named after its first CPU.
    if (!cpulist_parse(cpus ? g_strdelimit(cpus, " ", ',') : device->name + strlen(cpufreq.prefix),
                       &device->cpus))
        CPU_ZERO(&device->cpus);
    device->wanders = clock_wanders(device);
}

static Device *device_new(const char *folder, const DeviceLayout *layout)
{
    Device *device = g_new0(Device, 1);
    device->folder = g_intern_string(folder);
    device->name = strrchr(device->folder, '/') + 1;
    device->kind = layout == &cpufreq ? DEVICE_CPU : devfreq_kind(device->name);
    device->unit_hz = layout->unit_hz;
    device->governors = read_words(folder, layout->governors);
    device->hold = (Hold){NULL, NAN, NAN, NAN};
    attribute_init(&device->governor.file, folder, layout->governor);
    attribute_init(&device->floor.file, folder, layout->floor);
    attribute_init(&device->ceiling.file, folder, layout->ceiling);
    attribute_init(&device->speed.file, folder, layout->speed);
    attribute_init(&device->preference.file, folder, "energy_performance_preference");
    attribute_init(&device->clock, folder, layout->clock);
    attribute_init(&device->power, folder, "device/power/runtime_status");
    device->live = sysfs_is_live(folder);
    read_steps(device, layout);
    if (device->kind == DEVICE_CPU)
        read_policy(device);
    return device;
}

GPtrArray *devices_find(const char *root)
{
    GPtrArray *devices = g_ptr_array_new_with_free_func(device_free);
    const DeviceLayout *layouts[] = {&cpufreq, &devfreq};
    for (guint i = 0; i < G_N_ELEMENTS(layouts); i++) {
        g_autoptr(GPtrArray) folders = sysfs_list(root, layouts[i]->folder, layouts[i]->prefix);
        for (guint j = 0; j < folders->len; j++) {
            Device *device = device_new(folders->pdata[j], layouts[i]);
            // The files of a policy whose CPUs are all offline cannot be read.
            if (attribute_text(&device->governor.file))
                g_ptr_array_add(devices, device);
            else
                device_free(device);
        }
    }
    return devices;
}

double device_hz(const Device *device, Attribute *attribute)
{
    return attribute_number(attribute) * device->unit_hz;
}

gboolean frequency_matches(double first_hz, double second_hz)
{
    return fabs(first_hz - second_hz) <= 0.005 * second_hz;
}

double device_step_hz(const Device *device, double wanted_hz)
{
    if (wanted_hz == 0)
        return device->lowest_hz;
    if (isinf(wanted_hz))
        return device->highest_hz;
    if (!device->steps_hz->len)
        return wanted_hz < device->lowest_hz || wanted_hz > device->highest_hz ? NAN : wanted_hz;
    double nearest = device->lowest_hz;
    for (guint i = 0; i < device->steps_hz->len; i++) {
        double step = g_array_index(device->steps_hz, double, i);
        if (fabs(step - wanted_hz) < fabs(nearest - wanted_hz))
            nearest = step;
    }
    return frequency_matches(wanted_hz, nearest) ? nearest : NAN;
}

char *device_describe_steps(const Device *device)
{
    guint count = device->steps_hz->len;
    if (!count && (isnan(device->lowest_hz) || isnan(device->highest_hz)))
        return g_strdup("no list of frequencies");
    if (!count)
        return g_strdup_printf("%.0f to %.0f MHz", device->lowest_hz / 1e6,
                               device->highest_hz / 1e6);
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < count; i++) {
        if (i)
            g_string_append(text, i + 1 < count ? ", " : " and ");
        g_string_append_printf(text, "%.0f", g_array_index(device->steps_hz, double, i) / 1e6);
    }
    return g_string_free(g_string_append(text, " MHz"), FALSE);
}

json_t *device_settings(Device *device)
{
    json_t *settings =
        json_pack("{so}", "governor", json_from_text(attribute_text(&device->governor.file)));
    const char *preference = attribute_text(&device->preference.file);
    if (preference)
        json_object_set_new(settings, "energy_performance_preference", json_from_text(preference));
    const char *keys[] = {"min_hz", "max_hz", "clock_hz"};
    Attribute *files[] = {&device->floor.file, &device->ceiling.file, &device->clock};
    for (guint i = 0; i < G_N_ELEMENTS(keys); i++) {
        double hz = device_hz(device, files[i]);
        if (!isnan(hz))
            json_object_set_new(settings, keys[i], json_from_number(hz));
    }
    return settings;
}

static char *describe_move(const Device *device, const char *what, double from_hz, double to_hz)
{
    return g_strdup_printf("the %s of %s went from %.0f to %.0f MHz", what, device->name,
                           from_hz / 1e6, to_hz / 1e6);
}

static char *check_limits(Device *device)
{
    Hold *hold = &device->hold;
    double held_hz = isnan(hold->fixed_hz) ? hold->ceiling_hz : hold->fixed_hz;
    if (isnan(held_hz))
        return NULL;
    double ceiling_hz = device_hz(device, &device->ceiling.file);
    if (!isnan(ceiling_hz) && !frequency_matches(ceiling_hz, held_hz)) {
        // A cap that has been lifted disturbs one block; after that it is the normal state.
        if (ceiling_hz > hold->ceiling_hz)
            hold->ceiling_hz = ceiling_hz;
        return describe_move(device, "upper limit", held_hz, ceiling_hz);
    }
    double floor_hz = isnan(hold->fixed_hz) ? NAN : device_hz(device, &device->floor.file);
    if (!isnan(floor_hz) && !frequency_matches(floor_hz, held_hz))
        return describe_move(device, "lower limit", held_hz, floor_hz);
    return NULL;
}

// An accelerator that has powered down parks its clock, often below its lowest step.
static gboolean is_parked(Device *device, double clock_hz)
{
    if (device->kind == DEVICE_CPU || device->kind == DEVICE_MEMORY)
        return FALSE;
    const char *power = attribute_text(&device->power);
    return clock_hz == 0 || clock_hz < device->lowest_hz ||
           (power && g_str_has_prefix(power, "suspend"));
}

// The clock is compared with the most that it has been seen to reach. So one that never followed
// the pin, as in a tree of plain files, raises no alarm.
static char *check_clock(Device *device)
{
    Hold *hold = &device->hold;
    gboolean fastest = g_strcmp0(hold->governor, "performance") == 0;
    if (device->wanders || (isnan(hold->fixed_hz) && !fastest))
        return NULL;
    double clock_hz = device_hz(device, &device->clock);
    if (isnan(clock_hz))
        return NULL;
    if (clock_hz < 0.98 * hold->reached_hz && !is_parked(device, clock_hz))
        return describe_move(device, "clock", hold->reached_hz, clock_hz);
    hold->reached_hz =
        fmin(fmax(hold->reached_hz, clock_hz), fmin(hold->fixed_hz, hold->ceiling_hz));
    return NULL;
}

char *device_check_hold(Device *device)
{
    const char *held = device->hold.governor;
    const char *governor = held ? attribute_text(&device->governor.file) : NULL;
    if (governor && strcmp(governor, held) != 0)
        return g_strdup_printf("the governor of %s changed from %s to %s", device->name, held,
                               governor);
    return check_limits(device) ?: check_clock(device);
}
