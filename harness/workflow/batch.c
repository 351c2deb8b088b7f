// aba check: several experiments, live or stored, that share one error budget for a broken claim.
#include "workflow/experiment.h"

#include <string.h>

#include "base/strv.h"
#include "base/text.h"
#include "folder/folder.h"
#include "process/interrupt.h"
#include "spec/catalogue.h"

char *batch_folder(const char *out, const char *name, GHashTable *taken)
{
    guint earlier = GPOINTER_TO_UINT(g_hash_table_lookup(taken, name));
    g_hash_table_insert(taken, g_strdup(name), GUINT_TO_POINTER(earlier + 1));
    return earlier ? g_strdup_printf("%s/%s-%u", out, name, earlier + 1)
                   : g_build_filename(out, name, NULL);
}

void batch_add_unrun(WorkflowResult *result, const Spec *spec, const char *reason)
{
    Study *study = study_new(design_copy(spec->design));
    study->refusal = g_strndup(reason, strcspn(reason, "\n"));
    experiment_add(result, study);
}

// Anything else is an experiment, by path or by name. A pipe cannot be looked into beforehand.
static gboolean is_stored(const char *operand)
{
    static const char *const endings[] = {".csv", ".tsv", ".json", ".jsonl", ".txt", ".md"};
    g_autofree char *lower = g_ascii_strdown(operand, -1);
    for (guint i = 0; i < G_N_ELEMENTS(endings); i++)
        if (g_str_has_suffix(lower, endings[i]))
            return TRUE;
    g_autofree char *file = catalogue_locate(operand, NULL);
    if (g_strcmp0(file, operand) != 0)
        return folder_has(operand, FOLDER_TRIALS);
    return !g_str_has_suffix(lower, ".yaml") && !g_str_has_suffix(lower, ".yml") &&
           g_file_test(file, G_FILE_TEST_IS_REGULAR) && !spec_is_meant(file);
}

// Everything is read before anything runs, so that a slip in the last file costs no time.
static GPtrArray *load(const Request *request, GPtrArray *specs, GError **error)
{
    g_auto(GStrv) stored = NULL;
    for (char **operand = request->operands; *operand; operand++) {
        if (is_stored(*operand)) {
            strv_add(&stored, *operand);
            continue;
        }
        Spec *spec = experiment_load(request, *operand, error);
        if (!spec)
            return NULL;
        g_ptr_array_add(specs, spec);
    }
    return stored ? stored_read(request, stored, error) : g_ptr_array_new();
}

static gboolean check_flags(const Request *request, guint live, guint stored, GError **error)
{
    const Flag *shaping = request_find(request, FLAG_LIVE);
    if (shaping && !live)
        return error_input(
            error, "--%s shapes a run, and has nothing to act on: these are all stored results",
            shaping->name);
    if (request->run.continuing ? !request->run.folder : request->run.retry_suspects)
        return error_input(error, "--continue needs --out, and --retry-suspects needs --continue");
    const Flag *reading = request_find(request, FLAG_STORED);
    return !reading || stored ||
           error_input(error, "--%s is for stored results; an experiment says this in its file",
                       reading->name);
}

static gboolean share_budget(GPtrArray *specs, GPtrArray *studies, GError **error)
{
    guint count = specs->len + studies->len, claims = 0;
    for (guint i = 0; i < count; i++) {
        Design *design = i < specs->len ? ((Spec *)specs->pdata[i])->design
                                        : ((Study *)studies->pdata[i - specs->len])->design;
        design->batch_size = MAX(design->batch_size, count);
        claims += design->claims->len;
        if (design->claims->len == 0 && count > 1)
            text_warn("%s makes no claim", design->name);
    }
    return claims > 0 || error_input(error, "there is no claim to check; add `expect: not worse` "
                                            "to the experiment, or give --expect 'not worse'");
}

// One experiment's failure does not keep the others from being checked.
static gboolean run_one(MachineSession *session, const RunRequest *run, WorkflowResult *result,
                        GError **error)
{
    guint before = result->studies->len;
    g_autoptr(GError) cause = NULL;
    if (experiment_run(session, run, result, &cause))
        return TRUE;
    if (cause->code == ERROR_INPUT || interrupt_signal()) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return FALSE;
    }
    text_warn("%s", cause->message);
    result->status = ERROR_RUN;
    if (result->studies->len == before)
        batch_add_unrun(result, run->spec, cause->message);
    return TRUE;
}

static gboolean run_batch(const Request *request, MachineSession *session, WorkflowResult *result,
                          GError **error)
{
    g_autoptr(GPtrArray) specs = g_ptr_array_new_with_free_func((GDestroyNotify)spec_free);
    g_autoptr(GPtrArray) stored = load(request, specs, error);
    if (!stored || !check_flags(request, specs->len, stored->len, error) ||
        !share_budget(specs, stored, error))
        return FALSE;
    while (stored->len)
        experiment_add(result, g_ptr_array_steal_index(stored, 0));

    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < specs->len; i++) {
        RunRequest run = experiment_request(request, specs->pdata[i]);
        g_autofree char *folder = run.folder && specs->len > 1
                                      ? batch_folder(run.folder, run.spec->design->name, taken)
                                      : g_strdup(run.folder);
        run.folder = folder;
        run.resume = request->run.continuing && folder_is_run(folder);
        if ((run.resume && !resume_check_sets(request, folder, error)) ||
            !run_one(session, &run, result, error)) {
            // Part of a batch would read as all of it.
            g_ptr_array_set_size(result->sections, 0);
            return FALSE;
        }
    }
    return TRUE;
}

const Workflow batch_workflow = {"check", .run = run_batch};
