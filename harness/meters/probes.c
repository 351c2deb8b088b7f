#include "meters/meters.h"

#include <glob.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/fsuid.h>
#include <unistd.h>

#include "base/file.h"
#include "base/number.h"
#include "machine/private.h"
#include "supervisor/basics.h"
#include "supervisor/family.h"

// After a slow look, as among many processes, the thread rests REST_PER_LOOK times as long.
enum { REST_PER_LOOK = 10, FEWEST_UPDATES = 10, MOST_SENSOR_BYTES = 1 << 20 };
static const double PERIOD_S = 0.005;
static const double HWMON_UPDATE_S = 0.1; // assumed where a chip does not say

typedef struct {
    Sensor sensor;   // borrowed; with a `metric` of NONE, it is a part of energy_j
    double wraps_at; // or NaN
    double update_s; // how often its value can change
    double last, first_s, last_s;
    double sum; // a counter's increase, or a gauge's integral over time
    const char *fault;
} Probe;

struct Probes {
    Live *live;
    gboolean of_tree, of_servers, of_energy;
    GArray *files;   // Probe
    GArray *keepers; // pid_t: of the hooks that may have left a server
    GThread *thread;
    GAsyncQueue *stop;
    double tree_kb, server_kb, server_cpu_s;
    double *values; // by metric
};

// Only root may read an energy counter. This changes one thread, and only under sudo.
static double read_sensor(const Sensor *sensor, gboolean as_root)
{
    setfsuid(as_root ? 0 : geteuid());
    g_autofree char *text = g_file_test(sensor->path, G_FILE_TEST_IS_REGULAR)
                                ? file_read(sensor->path, MOST_SENSOR_BYTES, &(gsize){0}, NULL)
                                : NULL;
    setfsuid(geteuid());
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *part = text && sensor->regex && g_regex_match(sensor->regex, text, 0, &match)
                                ? g_match_info_fetch(match, g_match_info_get_match_count(match) > 1)
                                : NULL;
    char *number = sensor->regex ? part : text;
    double value;
    return number && number_parse(g_strstrip(number), &value) ? value : NAN;
}

// A file may be empty for a moment while it is rewritten, so only the two ends must have a value.
static void read_probe(Probe *probe, gboolean as_root, gboolean at_end)
{
    double value = read_sensor(&probe->sensor, as_root || probe->sensor.metric == NONE);
    double time_s = now_s(), rise = value - probe->last;
    if (isnan(value) && at_end)
        probe->fault = "gave no number; it must be a readable file with just one, or need `regex`";
    if (isnan(value))
        return;
    if (probe->sensor.is_counter && rise < 0 && isnan(rise += probe->wraps_at))
        probe->fault = "went down, so it was reset or is no counter; for a level, use `gauge`";
    if (!isnan(rise))
        probe->sum +=
            probe->sensor.is_counter ? rise : (value - rise / 2) * (time_s - probe->last_s);
    probe->first_s = probe->first_s ?: time_s;
    probe->last = value;
    probe->last_s = time_s;
}

static double resident_kb(pid_t root)
{
    ProcessTree family = family_of(root, 0);
    double pages = 0;
    for (size_t i = 0; i < family.count; i++) {
        char text[128];
        process_read_file(family.members[i].pid, "statm", text, sizeof text);
        pages += g_ascii_strtod(strchrnul(text, ' '), NULL);
    }
    free(family.members);
    return pages * (double)sysconf(_SC_PAGESIZE) / 1024;
}

static void look(Probes *self, gboolean at_end)
{
    for (guint i = 0; i < self->files->len; i++)
        read_probe(&g_array_index(self->files, Probe, i), self->live->control.spec->as_root,
                   at_end);
    if (self->of_tree)
        self->tree_kb = fmax(self->tree_kb, resident_kb(self->live->control.supervisor->pid));
    double server_kb = 0;
    for (guint i = 0; i < self->keepers->len; i++)
        server_kb += resident_kb(g_array_index(self->keepers, pid_t, i));
    self->server_kb = fmax(self->server_kb, server_kb);
}

static void *keep_looking(void *data)
{
    Probes *self = data;
    double rest_s = PERIOD_S;
    while (!g_async_queue_timeout_pop(self->stop, (guint64)(rest_s * G_USEC_PER_SEC))) {
        double used_s = clock_s(CLOCK_THREAD_CPUTIME_ID);
        look(self, FALSE);
        rest_s = fmax(PERIOD_S, REST_PER_LOOK * (clock_s(CLOCK_THREAD_CPUTIME_ID) - used_s));
    }
    return NULL;
}

static double servers_cpu_s(const Probes *self)
{
    double cpu_s = 0;
    for (guint i = 0; i < self->keepers->len; i++)
        cpu_s += family_usage(g_array_index(self->keepers, pid_t, i)).cpu_s;
    return cpu_s;
}

void probes_start(Probes *self, const LiveTrial *trial)
{
    if (!probes_are_wanted(self))
        return;
    g_autoptr(GPtrArray) keepers = live_keepers(self->live, trial);
    g_array_set_size(self->keepers, 0);
    for (guint i = 0; self->of_servers && i < keepers->len; i++)
        if (keepers->pdata[i] && !keeper_has_ended(keepers->pdata[i]))
            g_array_append_val(self->keepers, ((Keeper *)keepers->pdata[i])->pid);
    for (guint i = 0; i < self->files->len; i++) {
        Probe *probe = &g_array_index(self->files, Probe, i);
        *probe = (Probe){probe->sensor, probe->wraps_at, probe->update_s, .last = NAN};
    }
    self->tree_kb = self->server_kb = 0;
    self->server_cpu_s = servers_cpu_s(self);
    look(self, TRUE);
    self->thread = g_thread_new("probes", keep_looking, self);
}

void probes_stop(Probes *self)
{
    if (!self->thread)
        return;
    g_async_queue_push(self->stop, self);
    g_thread_join(g_steal_pointer(&self->thread));
    look(self, TRUE);
    self->server_cpu_s = fmax(servers_cpu_s(self) - self->server_cpu_s, 0);
}

char *probes_fill(const Probes *self, Measurement *measured)
{
    if (self->of_servers && self->server_kb == 0)
        return g_strdup("no server was there to measure; have `setup` leave one running");
    // The kernel's figure for the largest process misses no peak, but is of the whole trial.
    double largest_kb = self->live->control.spec->from ? 0 : (double)measured->usage.ru_maxrss;
    measured->tree_rss_kb = fmax(self->tree_kb, largest_kb);
    measured->server_rss_kb = self->server_kb;
    measured->server_cpu_s = round(self->server_cpu_s * 1e9) / 1e9;
    measured->from_files = self->values;
    measured->energy_j = 0;
    for (guint i = 0; i < self->files->len; i++) {
        const Probe *probe = &g_array_index(self->files, Probe, i);
        const Sensor *sensor = &probe->sensor;
        if (probe->fault)
            return g_strdup_printf("%s %s", sensor->path, probe->fault);
        if (measured->wall_s < FEWEST_UPDATES * probe->update_s)
            return g_strdup_printf("too short for the sensor %s; give it work for at least %g s",
                                   sensor->path, FEWEST_UPDATES * probe->update_s);
        if (sensor->metric == NONE)
            measured->energy_j += probe->sum / 1e6;
        else
            self->values[sensor->metric] =
                probe->sum / (sensor->is_counter ? 1 : probe->last_s - probe->first_s);
    }
    return self->of_energy && measured->energy_j <= 0
               ? g_strdup("the energy sensor did not move, so it is too coarse or does not work")
               : NULL;
}

// Only packages and memory are added up: powercap's other zones are parts of those, or repeat them.
// Source: Linux's power/powercap/powercap.rst and hwmon/sysfs-interface.rst.
static void add_energy_files(Probes *self, const char *root, const char *pattern)
{
    g_autofree char *full = g_build_filename(root, "class", pattern, NULL);
    glob_t found;
    glob(full, GLOB_BRACE, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *path = found.gl_pathv[i];
        g_autofree char *folder = g_path_get_dirname(path), *name = sysfs_text(folder, "name");
        gboolean is_zone = g_str_has_suffix(path, "energy_uj");
        if (is_zone && !g_regex_match_simple("^(package|dram)", name ?: "", G_REGEX_RAW, 0))
            continue;
        double update_s = sysfs_number(folder, "update_interval") / 1000;
        Probe probe = {
            {NONE, (char *)g_intern_string(path), .is_counter = path[strlen(folder) + 1] == 'e'},
            sysfs_number(folder, "max_energy_range_uj"),
            .update_s = is_zone           ? PERIOD_S
                        : isnan(update_s) ? HWMON_UPDATE_S
                                          : fmax(update_s, PERIOD_S)};
        g_array_append_val(self->files, probe);
    }
    globfree(&found);
}

static gboolean find_energy(Probes *self, const char *root, Study *study, GError **error)
{
    add_energy_files(self, root, "powercap/intel-rapl:*/energy_uj");
    gboolean has_zones = self->files->len > 0;
    if (!has_zones)
        add_energy_files(self, root, "hwmon/*/{energy,power}[0-9]*_input");
    g_autoptr(GString) paths = g_string_new(NULL);
    for (guint i = 0; i < self->files->len; i++) {
        const Sensor *sensor = &g_array_index(self->files, Probe, i).sensor;
        g_string_append_printf(paths, "%s%s", i ? ", " : "", sensor->path);
        if (isnan(read_sensor(sensor, TRUE)))
            return error_run(error, "cannot read %s for energy; run aba under sudo", sensor->path);
    }
    // Nothing says what each hwmon sensor covers, or whether they overlap.
    if (!has_zones && self->files->len != 1)
        return error_run(error,
                         "cannot measure energy: this machine has %s%s. Name a sensor's file "
                         "in a metric's `counter` or `gauge`",
                         paths->len ? "several sensors: " : "no powercap or hwmon sensor",
                         paths->str);
    g_autofree char *note =
        g_strdup_printf("energy_j is all that %s saw, idle power and other work too.", paths->str);
    study_keep_note(study, note);
    return TRUE;
}

Probes *probes_new(Live *live, const Machine *machine, Study *study, GError **error)
{
    const Spec *spec = live->control.spec;
    Probes *self = g_new(Probes, 1);
    *self = (Probes){live,
                     .of_tree = spec_measures(spec, "tree_rss_kb"),
                     .of_servers = spec_measures(spec, "server_cpu_s") ||
                                   spec_measures(spec, "server_rss_kb"),
                     .of_energy = spec_measures(spec, "energy_j"),
                     .files = g_array_new(FALSE, FALSE, sizeof(Probe)),
                     .keepers = g_array_new(FALSE, FALSE, sizeof(pid_t)),
                     .stop = g_async_queue_new(),
                     .values = g_new0(double, spec->design->metrics->len)};
    if (self->of_energy && !find_energy(self, machine->root, study, error)) {
        probes_free(self);
        return NULL;
    }
    for (guint i = 0; i < spec->sensors->len; i++) {
        Sensor sensor = g_array_index(spec->sensors, Sensor, i);
        Probe probe = {sensor, NAN, .update_s = sensor.is_counter ? 0 : PERIOD_S};
        g_array_append_val(self->files, probe);
    }
    return self;
}

gboolean probes_are_wanted(const Probes *self)
{
    return self->of_tree || self->of_servers || self->files->len;
}

void probes_free(Probes *self)
{
    probes_stop(self);
    g_array_unref(self->files);
    g_array_unref(self->keepers);
    g_async_queue_unref(self->stop);
    g_free(self->values);
    g_free(self);
}
