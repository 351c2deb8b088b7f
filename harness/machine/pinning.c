// What an experiment's pins ask of each device, and putting that in force.
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "machine/private.h"

static const char *const groups[] = {"cpu", "big", "little", "npu", "gpu", "memory", NULL};

static gboolean is_named(const Machine *machine, const Device *device, const char *name)
{
    static const char *const kind_names[] = {"cpu", "npu", "gpu", "memory", NULL};
    if (!name || g_str_equal(name, device->name) || !g_strcmp0(name, kind_names[device->kind]))
        return TRUE;
    if (device->kind != DEVICE_CPU)
        return FALSE;
    cpu_set_t little;
    CPU_AND(&little, &device->cpus, &machine->little);
    return g_str_equal(name, CPU_COUNT(&little) ? "little" : "big");
}

gboolean pin_sets_governor(const Pin *pin)
{
    return pin->governor && !g_str_equal(pin->governor, "keep");
}

static gboolean pin_finds_device(const Machine *machine, const Pin *pin)
{
    for (guint i = 0; i < machine->devices->len; i++)
        if (is_named(machine, machine->devices->pdata[i], pin->device))
            return TRUE;
    return FALSE;
}

// What the pins ask of one device: a governor or NULL, and one of its own steps or NaN.
static Pin pin_for(const Machine *machine, const Device *device, const GArray *pins)
{
    Pin request = {.frequency_hz = NAN};
    for (guint i = 0; i < pins->len; i++) {
        const Pin *pin = &g_array_index(pins, Pin, i);
        if (!is_named(machine, device, pin->device))
            continue;
        if (pin->governor)
            request.governor = pin_sets_governor(pin) ? pin->governor : NULL;
        double step_hz = isnan(pin->frequency_hz) ? NAN : device_step_hz(device, pin->frequency_hz);
        if (!isnan(step_hz))
            request.frequency_hz = step_hz;
    }
    return request;
}

static gboolean refuse_device(const Machine *machine, const char *name, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const char *const *group = groups; *group; group++)
        if (pin_finds_device(machine, &(Pin){.device = (char *)*group}))
            g_ptr_array_add(names, (char *)*group);
    for (guint i = 0; i < machine->devices->len; i++)
        g_ptr_array_add(names, (char *)((Device *)machine->devices->pdata[i])->name);
    g_ptr_array_add(names, NULL);
    g_autofree char *hint = text_suggest(name, (const char *const *)names->pdata);
    return error_input(error, "system: this machine has no clock called '%s'; %s", name, hint);
}

// A pin that names no device is for those that have the frequency; one that does is for them all.
static gboolean check_frequency(const Machine *machine, const Pin *pin, GError **error)
{
    const Device *lacking = NULL;
    gboolean offered = FALSE;
    for (guint i = 0; i < machine->devices->len; i++) {
        const Device *device = machine->devices->pdata[i];
        if (!is_named(machine, device, pin->device))
            continue;
        if (!isnan(device_step_hz(device, pin->frequency_hz)))
            offered = TRUE;
        else if (!lacking)
            lacking = device;
    }
    if (!lacking || (offered && !pin->device))
        return TRUE;
    g_autofree char *steps = device_describe_steps(lacking);
    if (pin->frequency_hz == 0 || isinf(pin->frequency_hz))
        return error_input(error, "system.frequency: %s has %s", lacking->name, steps);
    return error_input(error, "system.frequency: %s cannot run at %.6g MHz; it offers %s",
                       lacking->name, pin->frequency_hz / 1e6, steps);
}

gboolean machine_check_pins(const Machine *machine, const GArray *pins, GError **error)
{
    for (guint i = 0; i < pins->len; i++) {
        const Pin *pin = &g_array_index(pins, Pin, i);
        gboolean fixed = !isnan(pin->frequency_hz);
        if (fixed && !machine->devices->len)
            return error_input(error,
                               "system.frequency: there is no clock to set, as %s has no cpufreq "
                               "policy or devfreq device",
                               machine->root);
        // A governor for a kind of device that this machine lacks is only a shortfall.
        if (pin->device && machine->devices->len && !pin_finds_device(machine, pin) &&
            (fixed || !g_strv_contains(groups, pin->device)))
            return refuse_device(machine, pin->device, error);
        if (fixed && !check_frequency(machine, pin, error))
            return FALSE;
    }
    return TRUE;
}

// Setting governors and frequency limits, and reading them back.

enum { SETTLE_US = 500000, SETTLE_STEP_US = 500, NAMES_SHOWN = 8 };

// Without the file's name, devices that were refused for one reason can share a line.
static const char *reason_alone(const GError *error, const char *path)
{
    g_autofree char *lead = g_strconcat(path, ": ", NULL);
    const char *found = strstr(error->message, lead);
    const char *reason = found ? found + strlen(lead) : error->message;
    gboolean needs_root = getuid() != 0 && strcasestr(reason, "permission denied");
    return g_intern_string(needs_root ? "no permission; run aba under sudo" : reason);
}

// Returns why it could not be written, or NULL. A refused value is not tried again.
static const char *setting_write(const Machine *machine, Setting *setting, const char *value)
{
    if (g_strcmp0(setting->refused, value) == 0)
        return setting->refusal;
    const char *before = g_intern_string(attribute_text(&setting->file));
    g_autoptr(GError) error = NULL;
    if (!machine->write(machine->context, setting->file.path, value, &error)) {
        setting->refused = g_intern_string(value);
        return setting->refusal = reason_alone(error, setting->file.path);
    }
    setting->found = setting->found ?: before;
    return NULL;
}

static void setting_release(const Machine *machine, Setting *setting)
{
    if (setting->found && !setting_write(machine, setting, setting->found))
        setting->found = NULL;
}

// Writes a setting's own value, which puts it in the journal, to be restored after the governor.
static void setting_keep(const Machine *machine, Setting *setting)
{
    const char *value = g_intern_string(attribute_text(&setting->file));
    if (value && !setting->found)
        setting_write(machine, setting, value);
}

// The kernel frees a governor's tunables when its last device leaves it, and makes them anew with
// their defaults. They are in a folder of its name, in the device's own or in the one above.
// Writing them first puts them in the journal, to be restored after the governor.
static void keep_tunables(const Machine *machine, Device *device, const char *governor)
{
    device->tunables = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *above = g_path_get_dirname(device->folder);
    for (const char **place = (const char *[]){above, device->folder, NULL}; *place; place++) {
        g_autoptr(GPtrArray) paths = sysfs_list(*place, governor, NULL);
        for (guint i = 0; i < paths->len; i++) {
            g_autofree char *value = sysfs_text(paths->pdata[i], NULL);
            if (!value || !machine->write(machine->context, paths->pdata[i], value, NULL))
                continue;
            g_ptr_array_add(device->tunables, g_strdup(paths->pdata[i]));
            g_ptr_array_add(device->tunables, g_steal_pointer(&value));
        }
    }
}

// For an arm that goes back to the first governor. One tunable may bound another, so there are two
// passes. Under any other governor the files are not there.
static void renew_tunables(const Machine *machine, const Device *device)
{
    for (guint i = 0; device->tunables && i < 2 * device->tunables->len; i += 2) {
        char **pair = (char **)device->tunables->pdata + i % device->tunables->len;
        g_autofree char *present = sysfs_text(pair[0], NULL);
        if (present && !g_str_equal(present, pair[1]))
            machine->write(machine->context, pair[0], pair[1], NULL);
    }
}

// Returns the shortfall, or NULL.
static char *set_governor(const Machine *machine, Device *device, const char *governor)
{
    const char *present = attribute_text(&device->governor.file);
    if (g_strcmp0(present, governor) == 0)
        return NULL;
    const char *const *offered = (const char *const *)device->governors;
    if (offered && !g_strv_contains(offered, governor)) {
        const char *near = text_nearest(governor, offered);
        return near ? g_strdup_printf("no governor '%s' (did you mean '%s'?)", governor, near)
                    : g_strdup_printf("no governor '%s'", governor);
    }
    // Leaving `userspace` forgets its frequency.
    gboolean is_manual = g_strcmp0(present, "userspace") == 0;
    if (is_manual && !device->governor.found && attribute_number(&device->speed.file) > 0)
        setting_keep(machine, &device->speed);
    if (!is_manual && present && !device->tunables && !device->governor.found)
        keep_tunables(machine, device, present);
    // On amd-pstate, `performance` overwrites the energy preference for good.
    setting_keep(machine, &device->preference);
    const char *refusal = setting_write(machine, &device->governor, governor);
    if (refusal)
        return g_strdup(refusal);
    if (g_strcmp0(attribute_text(&device->governor.file), governor) != 0)
        return g_strdup_printf("the governor did not stay at '%s'", governor);
    return NULL;
}

static char *pin_governor(const Machine *machine, Device *device, const char *governor)
{
    char *shortfall = governor ? set_governor(machine, device, governor) : NULL;
    const char *held = shortfall ? NULL : governor;
    if (!held) {
        setting_release(machine, &device->governor);
        setting_release(machine, &device->speed);
    }
    if (!held || g_strcmp0(held, device->governor.found) == 0)
        renew_tunables(machine, device);
    // Or an arm with another governor would inherit the preference of the arm before it.
    if (g_strcmp0(held, "performance") != 0)
        setting_release(machine, &device->preference);
    if (g_strcmp0(device->hold.governor, held) != 0)
        device->hold.reached_hz = NAN;
    device->hold.governor = g_intern_string(held);
    return shortfall;
}

// cpufreq applies a limit from a work queue, after the write has returned.
static gboolean settles_at(Device *device, Attribute *file, double hz)
{
    gint64 deadline = g_get_monotonic_time() + SETTLE_US;
    while (!frequency_matches(device_hz(device, file), hz)) {
        if (g_get_monotonic_time() > deadline)
            return FALSE;
        g_usleep(SETTLE_STEP_US);
    }
    return TRUE;
}

static const char *set_limit(const Machine *machine, Device *device, Setting *limit, double hz)
{
    if (!limit->file.exists)
        return "it has no frequency limits";
    if (frequency_matches(device_hz(device, &limit->file), hz))
        return NULL;
    g_autofree char *value = g_strdup_printf("%.0f", hz / device->unit_hz);
    const char *refusal = setting_write(machine, limit, value);
    if (refusal)
        return refusal;
    return settles_at(device, &limit->file, hz) ? NULL : "the limit did not stay";
}

// Old kernels refuse a lower limit above the upper one, so the limit that is in the way goes first.
static const char *set_limits(const Machine *machine, Device *device, double floor_hz,
                              double ceiling_hz)
{
    const char *refusal = NULL;
    if (ceiling_hz > device_hz(device, &device->ceiling.file))
        refusal = set_limit(machine, device, &device->ceiling, ceiling_hz);
    if (!refusal)
        refusal = set_limit(machine, device, &device->floor, floor_hz);
    return refusal ?: set_limit(machine, device, &device->ceiling, ceiling_hz);
}

static double found_hz(Device *device, Setting *limit)
{
    return limit->found ? g_ascii_strtod(limit->found, NULL) * device->unit_hz
                        : device_hz(device, &limit->file);
}

static void release_limits(const Machine *machine, Device *device)
{
    if (!device->floor.found && !device->ceiling.found)
        return;
    double floor_hz = found_hz(device, &device->floor);
    if (!set_limits(machine, device, floor_hz, found_hz(device, &device->ceiling)))
        device->floor.found = device->ceiling.found = NULL;
}

static gboolean clock_follows(Device *device, double hz)
{
    gboolean always_on = device->kind == DEVICE_CPU || device->kind == DEVICE_MEMORY;
    return !device->live || device->wanders || !always_on || !device->clock.exists ||
           settles_at(device, &device->clock, hz);
}

static gboolean pin_frequency(const Machine *machine, Device *device, double hz, GError **error)
{
    Hold *hold = &device->hold;
    if (hold->fixed_hz != hz && !(isnan(hold->fixed_hz) && isnan(hz)))
        hold->reached_hz = NAN;
    hold->fixed_hz = hz;
    if (isnan(hz)) {
        release_limits(machine, device);
        return TRUE;
    }
    // Heat is no error: the gate sets the block aside, and the next call tries again. The upper
    // limit of a throttled device reads as the thermal cap, which must not be journalled as the
    // user's.
    if (!device->ceiling.found && heat_is_throttling(machine))
        return TRUE;
    const char *refusal = set_limits(machine, device, hz, hz);
    if (!refusal && !clock_follows(device, hz))
        refusal = "the clock did not follow its limits";
    if (!refusal || heat_is_throttling(machine))
        return TRUE;
    return error_run(error, "cannot fix %s at %.0f MHz: %s", device->name, hz / 1e6, refusal);
}

static void hold_ceiling(Device *device)
{
    Hold *hold = &device->hold;
    if (!isnan(hold->fixed_hz) || g_strcmp0(hold->governor, "performance") != 0)
        hold->ceiling_hz = NAN;
    else if (isnan(hold->ceiling_hz))
        hold->ceiling_hz = device_hz(device, &device->ceiling.file);
}

// One line for each reason, naming the devices that it applies to. `reasons` is by device.
static void add_reasons(const Machine *machine, GPtrArray *reasons, GPtrArray *shortfalls)
{
    for (guint i = 0; i < reasons->len; i++) {
        g_autofree char *reason = g_steal_pointer(&reasons->pdata[i]);
        if (!reason)
            continue;
        GString *text = g_string_new(((Device *)machine->devices->pdata[i])->name);
        guint count = 1;
        for (guint j = i + 1; j < reasons->len; j++) {
            if (g_strcmp0(reasons->pdata[j], reason) != 0)
                continue;
            g_clear_pointer(&reasons->pdata[j], g_free);
            if (++count <= NAMES_SHOWN)
                g_string_append_printf(text, ", %s", ((Device *)machine->devices->pdata[j])->name);
        }
        if (count > NAMES_SHOWN)
            g_string_append_printf(text, " and %u more", count - NAMES_SHOWN);
        g_string_append_printf(text, ": %s", reason);
        g_ptr_array_add(shortfalls, g_string_free(text, FALSE));
    }
}

static void add_absent(const Machine *machine, const GArray *pins, GPtrArray *shortfalls)
{
    for (guint i = 0; i < pins->len; i++) {
        const Pin *pin = &g_array_index(pins, Pin, i);
        if (!pin_sets_governor(pin) || pin_finds_device(machine, pin))
            continue;
        g_ptr_array_add(shortfalls, machine->devices->len
                                        ? g_strdup_printf("no %s clock to pin", pin->device)
                                        : g_strdup("no cpufreq or devfreq device to pin"));
    }
}

gboolean machine_pin(Machine *machine, const GArray *pins, SettingWriter write, void *context,
                     GPtrArray *shortfalls, GError **error)
{
    if (!machine_check_pins(machine, pins, error))
        return FALSE;
    // Look first, since pinning again would hide a change that disturbed the last trials.
    machine_watch(machine);
    // Straight after a disturbed reading no trial has run, and that disturbance is reported.
    if (machine->needs_repair)
        g_clear_pointer(&machine->pending, g_free);
    machine->needs_repair = FALSE;
    machine->write = write;
    machine->context = context;
    g_autoptr(GPtrArray) reasons = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < machine->devices->len; i++) {
        Device *device = machine->devices->pdata[i];
        Pin request = pin_for(machine, device, pins);
        g_ptr_array_add(reasons, pin_governor(machine, device, request.governor));
        if (!pin_frequency(machine, device, request.frequency_hz, error))
            return FALSE;
        hold_ceiling(device);
    }
    machine_watch(machine);
    add_reasons(machine, reasons, shortfalls);
    add_absent(machine, pins, shortfalls);
    return TRUE;
}
