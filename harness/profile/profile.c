#include "profile/profile.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/install.h"
#include "base/text.h"
#include "folder/folder.h"
#include "live/parts.h"
#include "process/interrupt.h"
#include "process/user.h"
#include "report/format/quantity.h"
#include "supervisor/basics.h"
#include "verdict/judge.h"

enum { MOST_PROFILES = 8, ORDER_KEY = 0x70726f66 };
enum { USUAL_PAIRS = 16, FEWEST_PAIRS = 6, MOST_PAIRS = 500 };
// Longer trials are sampled less often. The period is not round, so as to keep step with no timer.
enum { SHORTEST_PERIOD_NS = 97000, SAMPLES_PER_TRIAL = 5000 };
// A comparison gets the first of these times, less if its change is larger than 5%, and up to the
// second to reach the usual number of pairs.
static const double USUAL_S = 10, LONGEST_S = 120;

// These make the runtimes write perf maps, and keep the frame pointers in their code.
static const char *const runtime_options[][2] = {
    {"NODE_OPTIONS", "--perf-basic-prof --interpreted-frames-native-stack"},
    {"JAVA_TOOL_OPTIONS", "-XX:+IgnoreUnrecognizedVMOptions -XX:+UnlockDiagnosticVMOptions "
                          "-XX:+DumpPerfMapAtExit -XX:+PreserveFramePointer"},
};

// aba's end of aba-sampler; see main.c.
typedef struct {
    GPid pid;
    FILE *channel;
    gboolean sees_kernel;
    double period_s;
} Sampler;

// The profile of one comparison, while it is taken.
typedef struct {
    Attendant attendant;
    RowSink sink;
    const ProfileRun *run;
    const Comparison *comparison;
    Sampler sampler;
    char **envp;
    double cpu_s;    // of the longest trial
    json_t *pair[2]; // the trials in hand, by side
    char *failure;
} Profiler;

static void sampler_stop(Sampler *sampler)
{
    if (sampler->channel)
        fclose(sampler->channel);
    if (sampler->pid > 0)
        TEMP_FAILURE_RETRY(waitpid(sampler->pid, NULL, 0));
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sampler, sampler_stop)

// Returns its answer, or NULL if it has gone.
static char *sampler_ask(Sampler *sampler, const char *request)
{
    g_autofree char *line = NULL;
    send(fileno(sampler->channel), request, strlen(request), MSG_NOSIGNAL);
    return getline(&line, &(size_t){0}, sampler->channel) > 0 ? g_strchomp(g_steal_pointer(&line))
                                                              : NULL;
}

static gboolean sampler_start(Sampler *sampler, Supervisor *supervisor, double period_ns,
                              GError **error)
{
    g_autofree char *program = install_helper("aba-sampler");
    g_autofree char *pid = g_strdup_printf("%d", supervisor->pid),
                    *period = g_strdup_printf("%.0f", period_ns);
    g_autoptr(GError) failure = NULL;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return error_run(error, "cannot start aba's sampler: %s", g_strerror(errno));
    sampler->channel = fdopen(ends[0], "r");
    g_spawn_async_with_fds(NULL, (char *[]){program, pid, period, NULL}, NULL,
                           G_SPAWN_DO_NOT_REAP_CHILD, user_child_setup_root, NULL, &sampler->pid,
                           ends[1], ends[1], -1, &failure);
    close(ends[1]);
    g_autofree char *greeting = sampler_ask(sampler, "");
    if (!greeting)
        return error_run(error, "cannot start aba's sampler: %s",
                         failure ? failure->message : "it ended at once");
    char *rest = greeting;
    int cause = (int)g_ascii_strtoll(rest, &rest, 10);
    sampler->sees_kernel = g_ascii_strtoll(rest, &rest, 10) != 0;
    sampler->period_s = g_ascii_strtod(rest, NULL) / 1e9;
    if (cause == EACCES || cause == EPERM)
        return error_run(
            error, "cannot profile: the kernel does not permit sampling.\n" PERF_PERMISSION_ADVICE);
    if (cause == ENOMEM)
        return error_run(error, "cannot profile: too little memory may be locked; raise ulimit -l, "
                                "or run aba under sudo");
    return !cause || error_run(error,
                               "cannot profile: %s; it takes x86-64 or aarch64, and a kernel with "
                               "CONFIG_PERF_EVENTS",
                               g_strerror(cause));
}

gboolean profile_check(Supervisor *supervisor, GError **error)
{
    g_auto(Sampler) sampler = {0};
    return sampler_start(&sampler, supervisor, SHORTEST_PERIOD_NS, error);
}

static gboolean on_launching(Attendant *attendant, G_GNUC_UNUSED const LiveTrial *trial,
                             Launch *launch, G_GNUC_UNUSED GError **error)
{
    Profiler *self = (Profiler *)attendant;
    if (!self->sampler.channel)
        return TRUE;
    char **envp = g_environ_setenv(g_strdupv(launch->envp), "PYTHONPERFSUPPORT", "1", FALSE);
    for (guint i = 0; i < G_N_ELEMENTS(runtime_options); i++) {
        const char *name = runtime_options[i][0];
        g_autofree char *options =
            g_strjoin(" ", runtime_options[i][1], g_environ_getenv(envp, name), NULL);
        envp = g_environ_setenv(envp, name, options, TRUE);
    }
    g_strfreev(self->envp);
    launch->envp = self->envp = envp;
    return TRUE;
}

static char *on_finished(Attendant *attendant, const LiveTrial *begun, const Finished *finished,
                         Measurement *measured)
{
    Profiler *self = (Profiler *)attendant;
    self->cpu_s = fmax(self->cpu_s, usage_cpu_s(&finished->usage));
    if (!self->sampler.channel)
        return NULL;
    // A program that times its own loop is profiled there alone, and by the call.
    gboolean loops = measured->span.calls > 0;
    TimedSpan span = loops ? measured->span : (TimedSpan){0, g_get_monotonic_time(), 1};
    guint side = begun->trial.arm == self->comparison->arm;
    g_autofree char *folder = g_strescape(begun->variant->directory ?: ".", NULL);
    g_autofree char *request =
        g_strdup_printf("%u %d %" G_GINT64_FORMAT " %" G_GINT64_FORMAT " %s\n", side, finished->pid,
                        span.from_us, span.until_us, folder);
    g_autofree char *samples = sampler_ask(&self->sampler, request);
    if (!samples || g_str_equal(samples, "lost"))
        return samples ? NULL : g_strdup("aba's sampler ended");
    double time_s = loops ? measured->call_s : measured->wall_s, busy_s = 0;
    for (const char *at = samples; (at = strchr(at, ':'));)
        busy_s += g_ascii_strtod(++at, NULL) * self->sampler.period_s / span.calls;
    json_decref(self->pair[side]);
    self->pair[side] =
        json_pack("{sf sf ss}", "time", time_s, "busy", fmin(busy_s, time_s), "samples", samples);
    return NULL;
}

static gboolean on_starting(G_GNUC_UNUSED RowSink *sink, G_GNUC_UNUSED const Trial *trial,
                            GError **error)
{
    return interrupt_check(error);
}

// A benchmark runs for a set time however slow it is, so its samples share the time of one call.
static void take_call_time(Profiler *self, const Row *row)
{
    const Design *design = self->run->study->design;
    guint metric = self->comparison->finding.metric;
    json_t **trial = &self->pair[row->trial.arm == self->comparison->arm];
    double time =
        pow(row->values[metric], design_metric(design, metric)->higher_is_better ? -1 : 1);
    // Unless the benchmark tells, it is taken to wait as much of its time as its process did.
    double busy = time * json_get_number(*trial, "busy", 0) / json_get_number(*trial, "time", 1);
    int cpu = design_find(design->metrics, "cpu_time");
    if (cpu != NONE && g_str_has_suffix(design_metric(design, metric)->name, "_time"))
        busy = fmin(row->values[cpu], time);
    if (!(time > 0) ||
        json_object_update_new(*trial, json_pack("{sf sf}", "time", time, "busy", busy)) != 0)
        g_clear_pointer(trial, json_decref);
}

static gboolean on_rows(RowSink *sink, Outcome *outcome, const Row *rows, guint count,
                        G_GNUC_UNUSED GError **error)
{
    Profiler *self = (Profiler *)((char *)sink - offsetof(Profiler, sink));
    const char *status = outcome->status ?: count ? rows->status : NULL;
    if (status && !self->failure)
        self->failure = g_strconcat("a sampled trial failed: ", status, NULL);
    if (!status && count && self->run->policy->serves_many_cases)
        take_call_time(self, rows);
    return TRUE;
}

// Adds its trials to `trials`, unless samples were lost.
static gboolean run_pair(Profiler *self, guint number, json_t *trials, GError **error)
{
    const Study *study = self->run->study;
    guint case_index = self->comparison->finding.case_index, arms = study->design->arms->len;
    guint order[] = {self->comparison->baseline, self->comparison->arm};
    Rng rng = rng_keyed(study->info.seed, ORDER_KEY, number);
    rng_shuffle(&rng, order, 2);
    g_autoptr(GArray) slots = g_array_new(FALSE, FALSE, sizeof(Slot));
    g_autofree guint8 *wanted = g_new0(guint8, (gsize)study->design->cases->len * arms);
    for (guint i = 0; i < 2; i++) {
        slots_add(slots, order[i], KIND_MEASURE);
        wanted[case_index * arms + order[i]] = TRUE;
    }
    Block block = {study->trials->len + number + 1, case_index, slots,
                   design_takes_turns(study->design, case_index),
                   .wanted = self->run->policy->serves_many_cases ? wanted : NULL};
    gboolean ran = self->run->executor->run(self->run->executor, &block, &self->sink, error);
    if (self->sampler.channel)
        g_free(sampler_ask(&self->sampler, "forget\n"));
    gboolean counts = self->pair[0] && self->pair[1];
    for (guint side = 0; side < 2; side++) {
        g_autoptr(json_t) trial = g_steal_pointer(&self->pair[side]);
        if (counts)
            json_array_append(trials, trial);
    }
    return ran;
}

static gboolean run_pairs(Profiler *self, json_t *trials, GError **error)
{
    Interval change = self->comparison->finding.change;
    double surely = fmax(fmax(change.low, -change.high), 0.05), time_s = self->run->time_s;
    double longest_s = isnan(time_s) ? LONGEST_S : time_s;
    time_s = isnan(time_s) ? USUAL_S * fmax(0.05 / surely, 0.4) : time_s;
    gint64 began_us = g_get_monotonic_time();
    // The first pair is not sampled. It shows how often the others should be.
    if (!run_pair(self, 0, trials, error) ||
        !sampler_start(&self->sampler, self->run->live->control.supervisor,
                       fmax(SHORTEST_PERIOD_NS, self->cpu_s * 1e9 / SAMPLES_PER_TRIAL), error))
        return FALSE;
    for (guint number = 1; !self->failure && number <= MOST_PAIRS; number++) {
        double spent_s = (double)(g_get_monotonic_time() - began_us) / 1e6;
        gsize pairs = json_array_size(trials) / 2;
        if (spent_s >= (pairs < USUAL_PAIRS ? longest_s : time_s) && pairs >= FEWEST_PAIRS)
            break;
        if (number > 2 * pairs + USUAL_PAIRS)
            self->failure = g_strdup("the machine is too busy for the samples to be read in time");
        else if (!run_pair(self, number, trials, error))
            return FALSE;
    }
    return TRUE;
}

// "pkg.Parse/big-8" and "BM_parse<int>/64" are run by functions with "Parse" and "BM_parse" in
// their names.
static json_t *benchmark_stem(const char *name)
{
    g_auto(GStrv) parts =
        g_regex_split_simple("^(?:[^<[]*(?:\\.|::)(?=Benchmark|test_))?(\\w+)", name, 0, 0);
    return json_from_text(parts[0] ? parts[1] : NULL);
}

static gboolean profile_comparison(const ProfileRun *run, const Comparison *comparison,
                                   json_t *profiles, GError **error)
{
    Live *live = run->live;
    const Design *design = run->study->design;
    const char *name = design_case(design, comparison->finding.case_index)->name;
    const char *arm = design_arm(design, comparison->arm)->name;
    Profiler self = {{on_launching, NULL, on_finished, NULL},
                     {on_starting, on_rows},
                     run,
                     .comparison = comparison};
    progress_clear(live->control.progress);
    if (!live->control.progress->quiet)
        text_tell("%s: profiling %s%s%s", design->name, design->cases->len > 1 ? name : "",
                  design->cases->len > 1 ? ", " : "", arm);
    g_autoptr(json_t) trials = json_array();
    // It comes last, to see what the others have made of each measurement.
    Attendant **last = &live->attendants;
    while (*last)
        last = &(*last)->next;
    *last = &self.attendant;
    gboolean ran = run_pairs(&self, trials, error);
    *last = NULL;
    g_autofree char *description =
        ran && !self.failure ? sampler_ask(&self.sampler, "describe\n") : NULL;
    json_t *profile = json_loads(description ?: "", 0, NULL);
    json_object_update_new(
        profile, json_pack("{ss ss ss sb so sO}", "case", name, "baseline",
                           design_arm(design, comparison->baseline)->name, "arm", arm, "kernel",
                           self.sampler.sees_kernel, "benchmark",
                           run->policy->serves_many_cases ? benchmark_stem(name) : json_null(),
                           "trials", trials));
    g_autofree char *note =
        g_strdup_printf("'%s' has no profile: %s.", arm, self.failure ?: "aba's sampler ended");
    if (json_array_append_new(profiles, profile) != 0 && ran)
        study_keep_note(run->study, note);
    sampler_stop(&self.sampler);
    g_strfreev(self.envp);
    g_free(self.failure);
    return ran && interrupt_check(error);
}

static int by_change(const void *first, const void *second)
{
    const Finding *a = *(Finding *const *)first, *b = *(Finding *const *)second;
    double larger = fabs(b->change.value) - fabs(a->change.value);
    return verdict_differs(b->verdict) - verdict_differs(a->verdict) ?: (larger > 0) - (larger < 0);
}

// One for each case and arm, the largest change first. Of many benchmarks, only those that changed.
static GPtrArray *choose_comparisons(const ProfileRun *run, const Results *results)
{
    const Design *design = run->study->design;
    g_autofree guint8 *seen = g_new0(guint8, (gsize)design->cases->len * design->arms->len);
    GPtrArray *chosen = g_ptr_array_new();
    for (guint i = 0; i < results->comparisons->len; i++) {
        Comparison *comparison = &g_array_index(results->comparisons, Comparison, i);
        const Finding *found = &comparison->finding;
        guint8 *place = &seen[found->case_index * design->arms->len + comparison->arm];
        if (*place || found->verdict == VERDICT_VOID ||
            (run->policy->serves_many_cases &&
             (!verdict_differs(found->verdict) ||
              (int)found->case_index == design_geomean(design) ||
              !quantity_is_speed(design_metric(design, found->metric)->unit))))
            continue;
        *place = TRUE;
        g_ptr_array_add(chosen, comparison);
    }
    g_ptr_array_sort(chosen, by_change);
    return chosen;
}

gboolean profile_run(const ProfileRun *run, GError **error)
{
    g_autoptr(Results) results = judge_study(run->study);
    g_autoptr(GPtrArray) chosen = choose_comparisons(run, results);
    g_autoptr(json_t) profiles = json_array();
    for (guint i = 0; i < MIN(chosen->len, MOST_PROFILES); i++)
        if (!profile_comparison(run, chosen->pdata[i], profiles, error))
            return FALSE;
    g_autofree char *note = g_strdup_printf("Only the %d largest of %u changes were profiled.",
                                            MOST_PROFILES, chosen->len);
    if (chosen->len > MOST_PROFILES || !chosen->len)
        study_keep_note(run->study, chosen->len ? note : "There was no change to profile.");
    json_decref(run->study->profiles);
    run->study->profiles = g_steal_pointer(&profiles);
    return folder_write_record(run->study->source, RECORD_PROFILE, run->study->profiles, error);
}
