// aba doctor: how fit this machine is for timing, and what would make it fitter.
#include "cli/cli.h"

#include <glib/gstdio.h>
#include <math.h>
#include <stdio.h>

#include "base/number.h"
#include "live/ork.h"
#include "machine/machine.h"
#include "process/interrupt.h"
#include "report/experiment/experiment.h"
#include "verdict/judge.h"

enum { INDENT = 22 };

static void print_findings(const json_t *findings, size_t first, gboolean colour)
{
    for (size_t i = first; i < json_array_size(findings); i++) {
        const json_t *finding = json_array_get(findings, i);
        const char *fix = json_get_text(finding, "fix", NULL);
        const char *ink = fix ? "\033[33m" : "\033[32m";
        printf("%s%-6s%s%-*s", colour ? ink : "", fix ? "warn" : "ok", colour ? "\033[0m" : "",
               INDENT - 6, json_get_text(finding, "topic", ""));
        print_indented(json_get_text(finding, "finding", ""), INDENT);
        if (fix) {
            printf("%*s", INDENT, "fix: ");
            print_indented(fix, INDENT);
        }
    }
    fflush(stdout);
}

#define DEFAULT_TIME_S 5
#define USUAL_MARGIN 0.03
// A change is found four times in five when it is (z(0.975) + z(0.8)) / z(0.975) half-widths.
#define HALF_WIDTHS_TO_DETECT ((1.960 + 0.842) / 1.960)

// The margin is so small that the run uses all of its time.
#define EXPERIMENT                                                                                 \
    "%s\n"                                                                                         \
    "factors: {copy: {first: {}, second: {}}}\n"                                                   \
    "metrics: {call_us: {unit: us}}\n"                                                             \
    "trials: {min: 3, max: 2000}\n"                                                                \
    "margin: 0.01%%\n"

static void remove_folder(const char *folder)
{
    g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_unlink(path);
    }
    g_rmdir(folder);
}

static gboolean run_in_scratch(const Request *request, const Spec *spec, Study **study,
                               GError **error)
{
    g_autofree char *folder = g_dir_make_tmp("aba-doctor-XXXXXX", NULL);
    if (!folder)
        return error_run(error, "cannot make a folder in %s; set TMPDIR", g_get_tmp_dir());
    g_autoptr(MachineSession) session =
        session_open(&(SessionOptions){request->session.sysfs, request->session.no_wait, TRUE});
    RunRequest run = {.spec = spec, .folder = folder, .seed = (guint64)request->run.seed.value};
    gboolean ran = session_run(session, &run, study, error);
    remove_folder(folder);
    return ran;
}

static json_t *describe(const Results *results, double seconds, json_t *findings)
{
    const Comparison *comparison = &g_array_index(results->comparisons, Comparison, 0);
    const Finding *finding = &comparison->finding;
    double half_width = (log1p(finding->change.high) - log1p(finding->change.low)) / 2;
    double detectable = expm1(HALF_WIDTHS_TO_DETECT * half_width);
    if (finding->verdict == VERDICT_VOID || !isfinite(detectable)) {
        g_autoptr(GPtrArray) notes = notes_text(finding->notes);
        checkup_add(findings, "noise", "deal with the findings above, and run aba doctor again",
                    "two identical commands could not be compared: %s",
                    notes->len ? (char *)notes->pdata[0] : "too few trials");
        return json_object();
    }
    // An interval narrows with the square root of the time spent.
    double needed_s = seconds * pow(log1p(detectable) / log1p(USUAL_MARGIN), 2);
    g_autofree char *spent = number_format_duration(MAX(seconds, 1));
    g_autofree char *needed = number_format_duration(MAX(needed_s, 1));
    g_autofree char *fix =
        g_strdup_printf("a change of 3%% takes about %s here: allow that with --time, or deal with "
                        "the findings above",
                        needed);
    checkup_add(findings, "noise", detectable > USUAL_MARGIN ? fix : NULL,
                "this machine can detect a change of %.1f%% in %s (%u trials of a command against "
                "itself, spread %.1f%%)",
                100 * detectable, spent, finding->trials, 100 * comparison->spread);
    return json_pack("{so so si so so}", "detectable", json_from_number(detectable), "seconds",
                     json_from_number(seconds), "blocks", (int)finding->trials, "spread",
                     json_from_number(comparison->spread), "seconds_for_3_percent",
                     json_from_number(needed_s));
}

// An A/A run of `workload`, the first lines of an experiment file. Returns its figures.
static json_t *measure_noise(const Request *request, const char *workload, json_t *findings,
                             GError **error)
{
    g_autofree char *text = g_strdup_printf(EXPERIMENT, workload);
    Overrides overrides = {
        .time_s = {TRUE, optional_or(request->overrides.time_s, DEFAULT_TIME_S)}};
    g_autoptr(Spec) spec = spec_parse(text, "doctor", g_get_tmp_dir(), &overrides, error);
    g_autoptr(Study) study = NULL;
    if (!spec || !run_in_scratch(request, spec, &study, error))
        return NULL;
    const MachineSettings *settings = &study->info.settings;
    checkup_add(findings, "governors", settings->pinned ? NULL : "see `clocks` above",
                "in a trial run: %s", settings->summary);
    g_autoptr(Results) results = judge_study(study);
    guint count = study->trials->len;
    double seconds = count ? study_trial(study, count - 1)->start_s : 0;
    return describe(results, seconds, findings);
}

int command_doctor(const Request *request, GError **error)
{
    gboolean as_text = request_format(request) == FORMAT_TEXT;
    g_autoptr(Machine) machine = machine_open(request->session.sysfs, error);
    if (!machine)
        return ERROR_INPUT;
    g_autoptr(json_t) identity = machine_describe(machine);
    g_autoptr(json_t) findings = json_array();
    const char *soc = json_get_text(identity, "soc", NULL);
    checkup_add(findings, "machine", NULL, "%s: %s%s%s, %.0f CPUs, Linux %s",
                json_get_text(identity, "hostname", ""), soc ?: "", soc ? ", " : "",
                json_get_text(identity, "cpu", "unknown CPU"), json_get_number(identity, "cpus", 0),
                json_get_text(identity, "kernel", ""));
    checkup_machine(machine, findings);
    const char *workload = ork_checkup(soc, findings);
    size_t shown = json_array_size(findings);
    if (as_text)
        print_findings(findings, 0, print_style(request).colour);

    g_autoptr(json_t) noise = measure_noise(request, workload, findings, error);
    if (as_text)
        print_findings(findings, shown, print_style(request).colour);
    else if (!interrupt_signal())
        print_json(
            json_pack("{sO sO sO?}", "machine", identity, "findings", findings, "noise", noise));
    return noise ? 0 : ERROR_RUN;
}
