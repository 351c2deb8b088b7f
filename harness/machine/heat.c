#include "machine/private.h"

#include <math.h>
#include <string.h>

typedef struct {
    const char *name, *folder;
    Attribute temperature;
} Zone;

// A cooling device has a state, and perhaps a count of its changes. x86 has counts alone.
typedef struct {
    const char *name;
    Attribute state, count;
    double resting_state, last_count;
    gboolean was_active;
} Throttle;

static void zone_clear(void *zone)
{
    attribute_clear(&((Zone *)zone)->temperature);
}

static void throttle_clear(void *throttle)
{
    attribute_clear(&((Throttle *)throttle)->state);
    attribute_clear(&((Throttle *)throttle)->count);
}

static void find_zones(Machine *machine)
{
    g_autoptr(GPtrArray) folders = sysfs_list(machine->root, "class/thermal", "thermal_zone");
    for (guint i = 0; i < folders->len; i++) {
        const char *folder = g_intern_string(folders->pdata[i]);
        g_autofree char *type = sysfs_text(folder, "type");
        Zone zone = {g_intern_string(type), .folder = folder};
        for (guint j = 0; j < machine->zones->len; j++)
            if (zone.name == g_array_index(machine->zones, Zone, j).name)
                zone.name = NULL;
        zone.name = zone.name ?: strrchr(folder, '/') + 1;
        attribute_init(&zone.temperature, folder, "temp");
        g_array_append_val(machine->zones, zone);
    }
}

// Fans, backlights, radios and link speeds are cooling devices too, and slow no clock.
static gboolean slows_a_clock(const char *type)
{
    return g_regex_match_simple("cpufreq|devfreq|^(thermal-)?idle-|^Processor$|powerclamp", type,
                                G_REGEX_RAW, 0);
}

static void find_cooling_devices(Machine *machine)
{
    g_autoptr(GPtrArray) folders = sysfs_list(machine->root, "class/thermal", "cooling_device");
    for (guint i = 0; i < folders->len; i++) {
        g_autofree char *type = sysfs_text(folders->pdata[i], "type");
        if (!type || !slows_a_clock(type))
            continue;
        Throttle throttle = {g_intern_string(type), .last_count = NAN};
        attribute_init(&throttle.state, folders->pdata[i], "cur_state");
        attribute_init(&throttle.count, folders->pdata[i], "stats/total_trans");
        // An ACPI processor's state comes from the firmware, so only a rise is trusted.
        if (g_str_equal(throttle.name, "Processor"))
            throttle.resting_state = fmax(attribute_number(&throttle.state), 0);
        g_array_append_val(machine->throttles, throttle);
    }
}

static void find_counter(const Machine *machine, const char *cpu_folder, const char *scope)
{
    g_autofree char *file = g_strdup_printf("thermal_throttle/%s_throttle_count", scope);
    g_autofree char *name = g_strdup_printf("the %s of %s", scope, strrchr(cpu_folder, '/') + 1);
    Throttle throttle = {g_intern_string(name), .last_count = NAN};
    attribute_init(&throttle.count, cpu_folder, file);
    if (throttle.count.exists)
        g_array_append_val(machine->throttles, throttle);
}

static void find_counters(Machine *machine)
{
    g_autoptr(GPtrArray) folders = sysfs_list(machine->root, "devices/system/cpu", "cpu");
    double last_package = NAN;
    for (guint i = 0; i < folders->len; i++) {
        find_counter(machine, folders->pdata[i], "core");
        double package = sysfs_number(folders->pdata[i], "topology/physical_package_id");
        if (package != last_package)
            find_counter(machine, folders->pdata[i], "package");
        last_package = package;
    }
}

void heat_find(Machine *machine)
{
    machine->zones = g_array_new(FALSE, FALSE, sizeof(Zone));
    machine->throttles = g_array_new(FALSE, FALSE, sizeof(Throttle));
    g_array_set_clear_func(machine->zones, zone_clear);
    g_array_set_clear_func(machine->throttles, throttle_clear);
    find_zones(machine);
    find_cooling_devices(machine);
    find_counters(machine);
}

json_t *heat_temperatures(const Machine *machine)
{
    json_t *temperatures = json_object();
    for (guint i = 0; i < machine->zones->len; i++) {
        Zone *zone = &g_array_index(machine->zones, Zone, i);
        double celsius = attribute_number(&zone->temperature) / 1000;
        // A sensor that is switched off gives a value that no running chip has.
        if (celsius > -100 && celsius < 200)
            json_object_set_new(temperatures, zone->name, json_from_number(celsius));
    }
    return temperatures;
}

gboolean heat_is_throttling(const Machine *machine)
{
    for (guint i = 0; i < machine->throttles->len; i++) {
        Throttle *throttle = &g_array_index(machine->throttles, Throttle, i);
        if (attribute_number(&throttle->state) > throttle->resting_state)
            return TRUE;
    }
    return FALSE;
}

char *heat_throttled_since(const Machine *machine)
{
    g_autofree char *now = NULL, *earlier = NULL;
    for (guint i = 0; i < machine->throttles->len; i++) {
        Throttle *throttle = &g_array_index(machine->throttles, Throttle, i);
        double state = attribute_number(&throttle->state);
        double count = attribute_number(&throttle->count);
        gboolean active = state > throttle->resting_state;
        if (active && !now)
            now = g_strdup_printf(HEAT_THROTTLED "%s is at cooling state %.0f", throttle->name,
                                  state);
        if ((throttle->was_active || count > throttle->last_count) && !earlier)
            earlier = g_strdup_printf(HEAT_THROTTLED "%s was slowed for a while", throttle->name);
        throttle->was_active = active;
        if (!isnan(count))
            throttle->last_count = count;
    }
    return now ? g_steal_pointer(&now) : g_steal_pointer(&earlier);
}

double heat_trip_c(const Machine *machine)
{
    double lowest = NAN;
    for (guint i = 0; i < machine->zones->len; i++) {
        const char *folder = g_array_index(machine->zones, Zone, i).folder;
        for (guint trip = 0;; trip++) {
            g_autofree char *type_file = g_strdup_printf("trip_point_%u_type", trip);
            g_autofree char *temperature_file = g_strdup_printf("trip_point_%u_temp", trip);
            g_autofree char *type = sysfs_text(folder, type_file);
            if (!type)
                break;
            double celsius = sysfs_number(folder, temperature_file) / 1000;
            if (g_str_equal(type, "passive") && celsius > 0)
                lowest = fmin(lowest, celsius);
        }
    }
    return lowest;
}
