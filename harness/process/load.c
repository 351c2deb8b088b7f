#include "process/load.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "base/install.h"
#include "base/number.h"
#include "base/text.h"
#include "load/panel.h"
#include "process/keeper.h"
#include "supervisor/basics.h"
#include "supervisor/family.h"

#define MIB ((guint64)1 << 20)
#define MOST_PARKED 4 // each may hold a lot of memory
#define WAKING_S 60.0
#define BUILTIN_RAMP_S 0.01
#define COMMAND_RAMP_S 0.3
// The kernel counts another process's CPU time in ticks, so a shorter window would say nothing.
#define COMMAND_LEAST_WINDOW_S 0.1

// A command is started for each trial. aba-load is started when first needed, and sleeps between
// trials with its buffers ready, in the supervisor's `parked`.
struct Load {
    Supervisor *supervisor;
    Keeper *keeper;
    cpu_set_t cpus;
    double opened_s;       // when the window in which it is measured began
    ResourceUsage opening; // a command's, at that time
    Panel *panel;          // NULL for a command
};

// Together the buffers are at least 8 times the last cache, and at most a quarter of the memory.
static guint64 default_buffer_bytes(guint thread_count)
{
    long cache_bytes = MAX(sysconf(_SC_LEVEL3_CACHE_SIZE), sysconf(_SC_LEVEL2_CACHE_SIZE));
    guint64 wanted = MAX(64 * MIB, 8 * (guint64)MAX(cache_bytes, 0) / thread_count);
    guint64 memory_bytes = (guint64)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    return MIN(wanted, memory_bytes / 4 / thread_count);
}

void load_free(Load *load)
{
    g_clear_pointer(&load->keeper, keeper_free);
    if (load->panel)
        munmap(load->panel, panel_bytes(load->panel->thread_count));
    g_free(load);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Load, load_free)

double load_cpu_s(const Load *load)
{
    double cpu_s = 0;
    for (guint i = 0; i < load->panel->thread_count; i++)
        cpu_s += load->panel->gauges[i].cpu_s;
    return cpu_s;
}

// Takes a built-in load from the supervisor, so that the next trial gets a new one.
static void discard(Load *load)
{
    load->supervisor->reaped_cpu_s += load_cpu_s(load);
    g_ptr_array_remove(load->supervisor->parked, load);
}

static Load *launch_builtin(Supervisor *supervisor, const Panel *wanted, Launch launch,
                            GError **error)
{
    g_autoptr(Load) load = g_memdup2(&(Load){supervisor, .cpus = *launch.cpus}, sizeof(Load));
    g_autofree char *program = install_helper("aba-load");
    launch.program = program;
    launch.argv = (char *[]){program, wanted->memory ? "memory" : "spin", NULL};
    launch.grace_s = 1; // whatever the trials need, it holds no device
    size_t bytes = panel_bytes(wanted->thread_count);
    int fd = memfd_create("aba-load", MFD_CLOEXEC);
    void *panel = MAP_FAILED;
    if (fd >= 0 && ftruncate(fd, (off_t)bytes) == 0)
        panel = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (panel == MAP_FAILED) {
        (void)error_run(error, "cannot share memory with the load: %s", g_strerror(errno));
    } else {
        load->panel = memcpy(panel, wanted, sizeof *wanted);
        load->keeper = keeper_launch(supervisor, &launch, fd, error);
    }
    if (fd >= 0)
        close(fd);
    return load->keeper ? g_steal_pointer(&load) : NULL;
}

static Load *find_builtin(Supervisor *supervisor, const LoadSpec *spec, const Launch *launch,
                          GError **error)
{
    Panel wanted = {
        .memory = spec->kind == LOAD_MEMORY,
        .thread_count = spec->threads ? spec->threads : (guint)CPU_COUNT(launch->cpus),
    };
    if (wanted.memory)
        wanted.buffer_bytes =
            spec->buffer_bytes ? spec->buffer_bytes : default_buffer_bytes(wanted.thread_count);
    for (guint i = 0; i < supervisor->parked->len; i++) {
        Load *load = supervisor->parked->pdata[i];
        if (load->panel->memory == wanted.memory &&
            load->panel->thread_count == wanted.thread_count &&
            load->panel->buffer_bytes == wanted.buffer_bytes &&
            CPU_EQUAL(&load->cpus, launch->cpus))
            return load;
    }
    if (supervisor->parked->len == MOST_PARKED) {
        Load *spare = supervisor->parked->pdata[MOST_PARKED - 1];
        // Giving its memory back takes a while, which must not fall into a trial.
        keeper_ask_to_stop(spare->keeper);
        if (keeper_wait(spare->keeper, INFINITY, error) == WAIT_INTERRUPTED)
            return NULL;
        discard(spare);
    }
    Load *load = launch_builtin(supervisor, &wanted, *launch, error);
    if (load)
        g_ptr_array_add(supervisor->parked, load);
    return load;
}

static gboolean all_working(const Panel *panel)
{
    for (guint i = 0; i < panel->thread_count; i++)
        if (panel->gauges[i].turn != panel->turn)
            return FALSE;
    return TRUE;
}

static Load *start_builtin(Supervisor *supervisor, const LoadSpec *spec, const Launch *launch,
                           GError **error)
{
    Load *load = find_builtin(supervisor, spec, launch, error);
    if (!load)
        return NULL;
    double step_bytes = 2.0 * WORK_STEP_BYTES * load->panel->thread_count;
    load->panel->step_s = spec->paced ? step_bytes / (spec->rate * 1e9) : 0;
    panel_next_turn(load->panel);
    WaitResult result = WAIT_TIMED_OUT;
    for (double deadline_s = now_s() + WAKING_S;
         result == WAIT_TIMED_OUT && !all_working(load->panel) && now_s() < deadline_s;)
        result = keeper_wait(load->keeper, 0.0005, error);
    double ramp_s = isnan(spec->ramp_s) ? BUILTIN_RAMP_S : spec->ramp_s;
    if (result == WAIT_INTERRUPTED ||
        keeper_wait(load->keeper, ramp_s, error) == WAIT_INTERRUPTED) {
        discard(load);
        return NULL;
    }
    load->opened_s = now_s();
    for (guint i = 0; i < load->panel->thread_count; i++) {
        Gauge *gauge = &load->panel->gauges[i];
        gauge->opening_bytes = gauge->bytes;
        gauge->opening_cpu_s = gauge->cpu_s;
        gauge->longest_pause_s = 0;
    }
    return load;
}

Load *load_start(Supervisor *supervisor, const LoadSpec *spec, Launch launch, GError **error)
{
    launch.home_cpu = -1;
    launch.timeout_s = INFINITY;
    if (spec->kind != LOAD_COMMAND)
        return start_builtin(supervisor, spec, &launch, error);
    g_autoptr(Load) load = g_memdup2(&(Load){.supervisor = supervisor}, sizeof(Load));
    double ramp_s = isnan(spec->ramp_s) ? COMMAND_RAMP_S : spec->ramp_s;
    if (!(load->keeper = keeper_launch(supervisor, &launch, -1, error)) ||
        keeper_wait(load->keeper, ramp_s, error) == WAIT_INTERRUPTED)
        return NULL;
    load->opening = family_usage(load->keeper->pid);
    load->opened_s = now_s();
    return g_steal_pointer(&load);
}

static char *describe_death(const Reply *reply, GString *err)
{
    GString *text = g_string_new("the load ");
    if (reply->error)
        g_string_append_printf(text, "could not be started: %s", g_strerror(reply->error));
    else if (reply->stopped_by)
        g_string_append_printf(text, "stalled: it was suspended by SIG%s",
                               sigabbrev_np(reply->stopped_by));
    else if (WIFSIGNALED(reply->wait_status))
        g_string_append_printf(text, "died of signal %d (%s)", WTERMSIG(reply->wait_status),
                               g_strsignal(WTERMSIG(reply->wait_status)));
    else
        g_string_append_printf(text, "died: it exited with status %d before it was stopped",
                               WEXITSTATUS(reply->wait_status));
    const char *last_line = strrchr(g_strchomp(err->str), '\n');
    g_autofree char *said = text_printable(last_line ? last_line + 1 : err->str, -1, FALSE);
    if (*said) {
        g_autofree char *start = g_utf8_substring(said, 0, MIN(g_utf8_strlen(said, -1), 200));
        g_string_append_printf(text, " (%s)", start);
    }
    return g_string_free(text, FALSE);
}

// The last `load_rate=N` that stands as a word of its own.
static void read_own_rate(const GString *out, double *rate, char **shortfall)
{
    static const char key[] = "load_rate=";
    const char *value = NULL, *end = out->str + out->len;
    for (const char *at = out->str; (at = memmem(at, end - at, key, strlen(key))); at++)
        if (at == out->str || g_ascii_isspace(at[-1]))
            value = at + strlen(key);
    if (!value)
        return;
    g_autofree char *word = text_printable(value, (gssize)strcspn(value, " \t\r\n"), FALSE);
    if (!number_parse(word, rate) && !*shortfall)
        *shortfall = g_strdup_printf("the load printed load_rate=%s, which is not a number", word);
}

// Waits for the end of the keeper's process. Its death, if it died, replaces any other shortfall.
static gboolean collect(Load *load, double *rate, char **shortfall, GError **error)
{
    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(GString) err = g_string_new(NULL);
    Reply reply;
    keeper_ask_to_stop(load->keeper);
    if (!keeper_collect(load->supervisor, load->keeper, &reply, out, err, error))
        return FALSE;
    if (reply.ended_itself || reply.stopped_by) {
        g_free(*shortfall);
        *shortfall = describe_death(&reply, err);
    }
    if (!load->panel) {
        load->supervisor->reaped_cpu_s += reply.all_cpu_s;
        read_own_rate(out, rate, shortfall);
    }
    return TRUE;
}

// The scheduler hands out a busy CPU in slices, and a host can hold a virtual one back for longer,
// so a loss counts only when it is both large and long: among half a dozen compilers an honest
// load still gets a seventh of its CPU. Lesser losses show in the load's rate.
static char *judge_starving(double got_s, double lost_s)
{
    double share = got_s / (got_s + lost_s);
    if (lost_s < 0.3 || share >= 0.05)
        return NULL;
    return g_strdup_printf("the load was starved: it got %.0f%% of its CPU time", 100 * share);
}

static char *judge_thread(const Load *load, const Gauge *gauge, double cpu_s, double window_s)
{
    if (gauge->turn != load->panel->turn)
        return g_strdup("the load never got going");
    double silent_s = load->opened_s + window_s - gauge->seen_s;
    double pause_s = fmin(fmax(gauge->longest_pause_s, silent_s), window_s);
    if (pause_s >= 0.5 && pause_s >= window_s / 4)
        return g_strdup_printf("the load stalled for %.1f s of %.1f s", pause_s, window_s);
    guint cpu_count = CPU_COUNT(&load->cpus);
    guint sharing = (load->panel->thread_count + cpu_count - 1) / cpu_count;
    return judge_starving(cpu_s, window_s / sharing - cpu_s);
}

static gboolean stop_builtin(Load *load, double *rate, char **shortfall, GError **error)
{
    double window_s = now_s() - load->opened_s, work = 0;
    for (guint i = 0; i < load->panel->thread_count; i++) {
        const Gauge *gauge = &load->panel->gauges[i];
        double cpu_s = gauge->cpu_s - gauge->opening_cpu_s;
        work += load->panel->memory ? (double)(gauge->bytes - gauge->opening_bytes) / 1e9 : cpu_s;
        if (!*shortfall)
            *shortfall = judge_thread(load, gauge, cpu_s, window_s);
    }
    panel_next_turn(load->panel);
    *rate = work / window_s;
    if (!keeper_has_ended(load->keeper) && !*shortfall)
        return TRUE;
    gboolean collected = collect(load, rate, shortfall, error);
    discard(load);
    return collected;
}

static gboolean stop_command(Load *stolen, double *rate, char **shortfall, GError **error)
{
    g_autoptr(Load) load = stolen;
    double left_s = load->opened_s + COMMAND_LEAST_WINDOW_S - now_s();
    if (keeper_wait(load->keeper, left_s, error) == WAIT_INTERRUPTED)
        return FALSE;
    ResourceUsage usage = family_usage(load->keeper->pid);
    double window_s = now_s() - load->opened_s;
    double cpu_s = MAX(usage.cpu_s - load->opening.cpu_s, 0);
    *rate = cpu_s / window_s;
    // A command may well sleep, or wait for a disk. Only one that never did has surely lost time.
    if (usage.runnable && usage.sleeps == load->opening.sleeps)
        *shortfall = judge_starving(cpu_s, window_s - cpu_s);
    return collect(load, rate, shortfall, error);
}

gboolean load_stop(Load *load, double *rate, char **shortfall, GError **error)
{
    return (load->panel ? stop_builtin : stop_command)(load, rate, shortfall, error);
}
