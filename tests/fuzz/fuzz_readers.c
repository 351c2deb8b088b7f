// Any bytes as the files of aba analyze. A form feed divides the input into files: one is read
// alone, two as old and new, and three as a run folder's run.json, trials.csv and events.jsonl.
// What is read is also judged and reported, plainly and as a gate.
#include <glib/gstdio.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/strv.h"
#include "fuzz.h"
#include "import/formats.h"
#include "import/read.h"
#include "model/design.h"
#include "report/experiment/experiment.h"
#include "report/gate/gate.h"
#include "report/trend/trend.h"
#include "verdict/judge.h"

enum { MOST_PARTS = 3 };
static const char *const names[] = {"old", "new", "run.json", "trials.csv", "events.jsonl"};
static char *folder, *paths[G_N_ELEMENTS(names)];

static void remove_folder(void)
{
    for (guint i = 0; i < G_N_ELEMENTS(names); i++)
        g_remove(paths[i]);
    g_remove(folder);
}

static void make_folder(void)
{
    folder = g_dir_make_tmp("aba-fuzz-XXXXXX", NULL);
    g_assert(folder);
    for (guint i = 0; i < G_N_ELEMENTS(names); i++)
        paths[i] = g_build_filename(folder, names[i], NULL);
    atexit(remove_folder);
}

// What the judge and the reports rely on.
static void check_study(const Study *study)
{
    const Design *design = study->design;
    g_assert(study->values->len == study->trials->len * design->metrics->len);
    for (guint i = 0; i < study->trials->len; i++) {
        const Trial *trial = study_trial(study, i);
        g_assert(trial->arm < design->arms->len && trial->case_index < design->cases->len);
        g_assert(trial->kind <= KIND_SCREEN);
        for (guint m = 0; m < design->metrics->len; m++)
            g_assert(!isinf(study_value(study, i, m)));
    }
    design_free(design_copy(design));
}

static void judge_and_report(const Study *study, Format format)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func((GDestroyNotify)results_free);
    g_ptr_array_add(all, judge_study(study));
    g_autofree char *text = report_verdicts(all, (Style){.format = format});
    g_assert(g_utf8_validate(text, -1, NULL));
}

static void report_as_gate(Study *study, Format format)
{
    g_assert(design_add_claim(study->design, "not worse", NULL));
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func((GDestroyNotify)results_free);
    g_ptr_array_add(all, judge_study(study));
    char *texts[] = {report_claims(all, (Style){.format = format}, TRUE), report_junit(all, TRUE),
                     report_annotations(all, TRUE)};
    for (guint i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_assert(g_utf8_validate(texts[i], -1, NULL));
        g_free(texts[i]);
    }
}

// As though it had been run three times.
static void report_as_trend(const Study *study, Format format)
{
    g_autoptr(GPtrArray) sections = g_ptr_array_new_with_free_func((GDestroyNotify)section_free);
    while (sections->len < 3)
        g_ptr_array_add(sections, report_section(judge_study(study)));
    g_autoptr(GPtrArray) shown = trends_append(sections);
    g_autofree char *text = sections_report(shown, (Style){.format = format}, NULL);
    g_assert(g_utf8_validate(text, -1, NULL));
}

static void read_and_report(char **operands, ReadOptions options, Format format)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) studies = read_studies(operands, &options, &error);
    g_assert(!studies != !error);
    for (guint i = 0; studies && i < studies->len; i++) {
        Study *study = studies->pdata[i];
        check_study(study);
        if (options.by_identity)
            report_as_gate(study, format);
        else if (study->info.date)
            report_as_trend(study, format);
        else
            judge_and_report(study, format);
    }
}

static void read_as_suite_output(const char *bytes, gsize length)
{
    static const ReadOptions options = {.one_trial = TRUE};
    g_autofree char *text = g_utf8_make_valid(bytes, (gssize)length);
    g_autoptr(GError) error = NULL;
    g_autoptr(Samples) samples = formats_read_output("stdout", text, &options, &error);
    g_assert(!samples != !error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!folder)
        make_folder();
    const char *starts[MOST_PARTS + 1] = {(const char *)data}, *end = starts[0] + size;
    guint parts = 1;
    for (const char *feed;
         parts < MOST_PARTS && (feed = memchr(starts[parts - 1], '\f', end - starts[parts - 1]));)
        starts[parts++] = feed + 1;
    char **files = paths + (parts == MOST_PARTS ? 2 : 0);
    for (guint i = 0; i < parts; i++) {
        gssize length = (i + 1 < parts ? starts[i + 1] - 1 : end) - starts[i];
        g_assert(g_file_set_contents_full(files[i], starts[i], length, 0, 0600, NULL));
    }
    char *operands[] = {parts == MOST_PARTS ? folder : files[0], parts == 2 ? files[1] : NULL,
                        NULL};
    Format format = size % (FORMAT_HTML + 1);
    read_and_report(operands, (ReadOptions){.baseline = size % 4 == 0 ? "b" : NULL}, format);
    read_and_report(operands, (ReadOptions){.by_identity = TRUE}, format);
    if (parts == 1) {
        read_and_report(operands,
                        (ReadOptions){.arm_columns = STRV("2"), .case_columns = STRV("1")}, format);
        read_as_suite_output(starts[0], size);
    }
    return 0;
}
