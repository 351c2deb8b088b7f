// Pinning against a writer that behaves as kernels do, which a tree of plain files cannot.
#include <ftw.h>
#include <math.h>
#include <stdio.h>

#include "machine/machine.h"
#include "machine/private.h"

#define POLICY "devices/system/cpu/cpufreq/policy0/"
#define NPU "class/devfreq/fdab0000.npu/"
#define COOLER "class/thermal/cooling_device0/"

typedef struct {
    char *root;
    Machine *machine;
    GString *writes; // "scaling_min_freq=600000 "
    GPtrArray *shortfalls;
    gboolean late, deaf; // a write takes effect after it has returned; or never
    GThread *worker;
} Board;

static void overwrite(const char *path, const char *value)
{
    FILE *file = fopen(path, "we");
    g_assert_nonnull(file);
    fputs(value, file);
    fclose(file);
}

static void put(const Board *board, const char *name, const char *value)
{
    g_autofree char *path = g_build_filename(board->root, name, NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    g_mkdir_with_parents(folder, 0777);
    overwrite(path, value);
}

static void *write_late(void *pointer)
{
    g_auto(GStrv) order = pointer;
    g_usleep(5000);
    overwrite(order[0], order[1]);
    return NULL;
}

static void join_worker(Board *board)
{
    if (board->worker)
        g_thread_join(g_steal_pointer(&board->worker));
}

// Like cpufreq before Linux 5.4, it refuses limits that cross.
static gboolean kernel_write(void *context, const char *path, const char *value, GError **error)
{
    Board *board = context;
    g_autofree char *name = g_path_get_basename(path);
    double khz = g_ascii_strtod(value, NULL);
    if ((g_str_equal(name, "scaling_min_freq") &&
         khz > sysfs_number(board->root, POLICY "scaling_max_freq")) ||
        (g_str_equal(name, "scaling_max_freq") &&
         khz < sysfs_number(board->root, POLICY "scaling_min_freq")))
        return error_run(error, "Invalid argument");
    g_string_append_printf(board->writes, "%s=%s ", name, value);
    join_worker(board);
    if (board->late)
        board->worker =
            g_thread_new("work", write_late, g_strdupv((char *[]){(char *)path, (char *)value, 0}));
    else if (!board->deaf)
        put(board, path + strlen(board->root), value);
    return TRUE;
}

static void reopen(Board *board)
{
    machine_free(board->machine);
    board->machine = machine_open(board->root, NULL);
}

static void set_up(Board *board, G_GNUC_UNUSED const void *unused)
{
    *board = (Board){.root = g_dir_make_tmp("aba-XXXXXX", NULL),
                     .writes = g_string_new(NULL),
                     .shortfalls = g_ptr_array_new_with_free_func(g_free)};
    put(board, POLICY "scaling_governor", "ondemand\n");
    put(board, POLICY "scaling_available_frequencies", "408000 600000 1200000 1800000 \n");
    put(board, POLICY "scaling_min_freq", "600000\n");
    put(board, POLICY "scaling_max_freq", "1200000\n");
    put(board, POLICY "scaling_cur_freq", "1200000\n");
    put(board, NPU "governor", "performance\n");
    put(board, NPU "available_frequencies", "1000000000 300000000\n");
    put(board, NPU "cur_freq", "1000000000\n");
    put(board, NPU "device/power/runtime_status", "active\n");
    put(board, COOLER "type", "cpufreq-cpu0\n");
    put(board, COOLER "cur_state", "0\n");
    reopen(board);
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
                        G_GNUC_UNUSED int kind, G_GNUC_UNUSED struct FTW *place)
{
    return remove(path);
}

static void tear_down(Board *board, G_GNUC_UNUSED const void *unused)
{
    join_worker(board);
    machine_free(board->machine);
    nftw(board->root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    g_string_free(board->writes, TRUE);
    g_ptr_array_unref(board->shortfalls);
    g_free(board->root);
}

static gboolean try_pin(Board *board, const char *governor, double cpu_mhz, GError **error)
{
    g_autoptr(GArray) pins = g_array_new(FALSE, FALSE, sizeof(Pin));
    g_array_append_vals(pins, (Pin[]){{NULL, (char *)governor, NAN}, {"cpu", NULL, cpu_mhz * 1e6}},
                        2);
    g_string_truncate(board->writes, 0);
    return machine_pin(board->machine, pins, kernel_write, board, board->shortfalls, error);
}

// Returns the writes that it took.
static const char *pin(Board *board, const char *governor, double cpu_mhz)
{
    g_autoptr(GError) error = NULL;
    try_pin(board, governor, cpu_mhz, &error);
    g_assert_no_error(error);
    return board->writes->str;
}

static void assert_reading(Board *board, const char *expected)
{
    g_autofree char *disturbance = NULL;
    json_decref(machine_read(board->machine, 0, &disturbance));
    g_assert_cmpstr(disturbance, ==, expected);
}

static void test_safe_order(Board *board, G_GNUC_UNUSED const void *unused)
{
    g_assert_cmpstr(pin(board, NULL, 1800), ==,
                    "scaling_max_freq=1800000 scaling_min_freq=1800000 ");
    g_assert_cmpstr(pin(board, NULL, 1800), ==, "");
    g_assert_cmpstr(pin(board, NULL, 0), ==, "scaling_min_freq=408000 scaling_max_freq=408000 ");
    g_assert_cmpstr(pin(board, NULL, NAN), ==, "scaling_max_freq=1200000 scaling_min_freq=600000 ");
    assert_reading(board, NULL);
}

static void test_late_limits(Board *board, G_GNUC_UNUSED const void *unused)
{
    board->late = TRUE;
    pin(board, NULL, 1800);
    g_assert_cmpfloat(sysfs_number(board->root, POLICY "scaling_min_freq"), ==, 1800000);
    assert_reading(board, NULL);
}

static void test_writes_that_do_not_stay(Board *board, G_GNUC_UNUSED const void *unused)
{
    board->deaf = TRUE;
    pin(board, "performance", NAN);
    g_assert_cmpuint(board->shortfalls->len, ==, 1);
    g_assert_cmpstr(board->shortfalls->pdata[0], ==,
                    "policy0: the governor did not stay at 'performance'");
    assert_reading(board, NULL);
    g_autoptr(GError) error = NULL;
    g_assert_false(try_pin(board, NULL, 1800, &error));
    g_assert_cmpstr(error->message, ==, "cannot fix policy0 at 1800 MHz: the limit did not stay");
}

static void test_thermal_cap_is_not_journalled(Board *board, G_GNUC_UNUSED const void *unused)
{
    put(board, COOLER "cur_state", "1\n");
    g_assert_cmpstr(pin(board, NULL, 408), ==, "");
    assert_reading(board, "throttled: cpufreq-cpu0 is at cooling state 1");
    put(board, COOLER "cur_state", "0\n");
    g_assert_cmpstr(pin(board, NULL, 408), ==, "scaling_min_freq=408000 scaling_max_freq=408000 ");
    assert_reading(board, NULL);
}

static void test_userspace_keeps_its_speed(Board *board, G_GNUC_UNUSED const void *unused)
{
    put(board, POLICY "scaling_governor", "userspace\n");
    put(board, POLICY "scaling_setspeed", "600000\n");
    reopen(board);
    g_assert_cmpstr(pin(board, "performance", NAN), ==,
                    "scaling_setspeed=600000 scaling_governor=performance ");
    g_assert_cmpstr(pin(board, "keep", NAN), ==,
                    "scaling_governor=userspace scaling_setspeed=600000 ");
}

static void test_energy_preference(Board *board, G_GNUC_UNUSED const void *unused)
{
    put(board, POLICY "energy_performance_preference", "power\n");
    reopen(board);
    g_assert_cmpstr(pin(board, "performance", NAN), ==,
                    "energy_performance_preference=power scaling_governor=performance ");
    put(board, POLICY "energy_performance_preference", "performance\n");
    g_assert_cmpstr(pin(board, "performance", NAN), ==, "");
    g_assert_cmpstr(pin(board, "keep", NAN), ==,
                    "scaling_governor=ondemand energy_performance_preference=power ");
    g_assert_cmpstr(pin(board, "keep", NAN), ==, "");
}

static void test_repinning_keeps_the_evidence(Board *board, G_GNUC_UNUSED const void *unused)
{
    pin(board, "performance", 600);
    put(board, POLICY "scaling_governor", "powersave\n");
    pin(board, "performance", 1200);
    assert_reading(board, "the governor of policy0 changed from performance to powersave");
    pin(board, "performance", 1200);
    assert_reading(board, NULL);
}

static void test_clocks_that_may_fall(Board *board, G_GNUC_UNUSED const void *unused)
{
    put(board, POLICY "scaling_driver", "intel_pstate\n");
    reopen(board);
    pin(board, "performance", NAN);
    put(board, POLICY "scaling_cur_freq", "408000\n");
    put(board, NPU "cur_freq", "200000000\n");
    assert_reading(board, NULL);
    put(board, NPU "cur_freq", "300000000\n");
    put(board, NPU "device/power/runtime_status", "suspended\n");
    assert_reading(board, NULL);
    put(board, NPU "device/power/runtime_status", "active\n");
    assert_reading(board, "the clock of fdab0000.npu went from 1000 to 300 MHz");
}

static void test_x86_counters(Board *board, G_GNUC_UNUSED const void *unused)
{
    const char *count = "devices/system/cpu/cpu1/thermal_throttle/core_throttle_count";
    put(board, count, "17\n");
    put(board, "class/thermal/cooling_device1/type", "TCC Offset\n");
    put(board, "class/thermal/cooling_device1/cur_state", "3\n");
    reopen(board);
    pin(board, "performance", NAN);
    assert_reading(board, NULL);
    put(board, count, "18\n");
    assert_reading(board, "throttled: the core of cpu1 was slowed for a while");
    assert_reading(board, NULL);
}

// The two big clusters of one RK3588 can have different top frequencies.
static void test_home_cpu(Board *board, G_GNUC_UNUSED const void *unused)
{
    const char *const tops[][2] = {{"4", "2352000"}, {"6", "2256000"}, {"8", "1800000"}};
    for (guint i = 0; i < G_N_ELEMENTS(tops); i++) {
        g_autofree char *stem = g_strconcat("devices/system/cpu/cpufreq/policy", tops[i][0], NULL);
        g_autofree char *governor = g_strconcat(stem, "/scaling_governor", NULL);
        g_autofree char *top = g_strconcat(stem, "/cpuinfo_max_freq", NULL);
        put(board, governor, "ondemand");
        put(board, top, tops[i][1]);
    }
    reopen(board);
    const struct {
        const char *list;
        int home;
    } cases[] = {{"0-8", 6}, {"0,4,8", 4}, {"0,8", 8}, {"0", 0}};
    for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
        cpu_set_t cpus;
        g_assert_true(cpulist_parse(cases[i].list, &cpus));
        g_assert_cmpint(machine_home_cpu(board->machine, &cpus), ==, cases[i].home);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
#define ADD(name) g_test_add("/pinning/" #name, Board, NULL, set_up, test_##name, tear_down)
    ADD(safe_order);
    ADD(late_limits);
    ADD(writes_that_do_not_stay);
    ADD(thermal_cap_is_not_journalled);
    ADD(userspace_keeps_its_speed);
    ADD(energy_preference);
    ADD(repinning_keeps_the_evidence);
    ADD(clocks_that_may_fall);
    ADD(x86_counters);
    ADD(home_cpu);
    return g_test_run();
}
