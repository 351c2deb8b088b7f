#include "remote/remote.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/strv.h"
#include "folder/folder.h"
#include "remote/follower.h"
#include "spec/catalogue.h"
#include "workflow/experiment.h"

gboolean remote_is_asked(const Request *request)
{
    return request_find(request, FLAG_REMOTE) ||
           (request_is(request, "resume") && record_exists(request->operands[0]));
}

static void replace(char **kept, char *given)
{
    if (!given)
        return;
    g_free(*kept);
    *kept = given;
}

static gboolean apply_flags(RemoteRecord *record, const Request *request, GError **error)
{
    const char *config = request->remote.ssh_config;
    replace(&record->host, g_strdup(request->remote.host));
    replace(&record->recover, g_strdup(request->remote.recover));
    replace(&record->remote_aba, g_strdup(request->remote.aba));
    replace(&record->ssh_config, config ? g_canonicalize_filename(config, NULL) : NULL);
    if (!record->host)
        return error_input(error, "%s ran on this machine, so it takes no flags of --host's",
                           request->operands[0]);
    if (!*record->remote_aba)
        return error_input(error, "--remote-aba is empty; say how to start aba on the host");
    record->retries = (guint)optional_or(request->remote.retries, record->retries);
    record->wait_s = optional_or(request->remote.wait_s, record->wait_s);
    return TRUE;
}

// A file that is here is checked here, and sent over. Any other word is the board's to find.
static gboolean add_operand(const Request *request, const char *word, RemoteRecord *record,
                            GError **error)
{
    g_autofree char *found = catalogue_locate(word, NULL), *installed = catalogue_path(word);
    if (!found && g_file_test(word, G_FILE_TEST_IS_DIR))
        return error_input(error, "%s is a folder; stored runs are read here, without --host",
                           word);
    if (!found || g_str_equal(found, installed)) {
        strv_add(&record->operands, word);
        return TRUE;
    }
    // A tuning file may be given variables that only its `confirm` uses.
    g_autoptr(Spec) spec = request_is(request, "tune") ? spec_load(found, NULL, error)
                                                       : experiment_load(request, word, error);
    g_autofree char *path = g_canonicalize_filename(found, NULL);
    strv_add(&record->operands, path);
    strv_add(&record->sent, path);
    return spec != NULL;
}

static char **export_flags(const Request *request)
{
    char **words = NULL;
    for (guint i = 0; i < request->given->len; i++) {
        const GivenFlag *given = &g_array_index(request->given, GivenFlag, i);
        if (!(given->flag->traits & FLAG_EXPORT))
            continue;
        g_autofree char *path = g_str_equal(given->text, "-")
                                    ? g_strdup("-")
                                    : g_canonicalize_filename(given->text, NULL);
        g_autofree char *word = g_strconcat("--", given->flag->name, "=", path, NULL);
        strv_add(&words, word);
    }
    return words;
}

static RemoteRecord *record_for_start(const Request *request, GError **error)
{
    g_autoptr(RemoteRecord) record = record_new();
    if (!apply_flags(record, request, error))
        return NULL;
    for (char **word = request->operands; *word; word++)
        if (request_has_commands(request) ||
            (request_is(request, "bisect") && (word[1] || !experiment_is_named(*word))))
            strv_add(&record->operands, *word);
        else if (!add_operand(request, *word, record, error))
            return NULL;
    g_autofree char *seed = g_strdup_printf("--seed=%.0f", request->run.seed.value);
    g_auto(GStrv) given = request_pass_on(request, request->started.command);
    record->words = STRV_JOIN(STRV(request->started.command, seed), given);
    record->exports = export_flags(request);
    record->junit = request->gate.junit ? g_canonicalize_filename(request->gate.junit, NULL) : NULL;
    return g_steal_pointer(&record);
}

// A folder without a record was copied from the board; it goes back there as a new job.
static RemoteRecord *record_for_resume(const Request *request, GError **error)
{
    const char *folder = request->operands[0];
    if (!record_exists(folder) && !folder_is_run(folder)) {
        error_input(error,
                    "%s is not a run folder on this machine; for one on the board, copy it here "
                    "first, or run aba resume there",
                    folder);
        return NULL;
    }
    g_autoptr(RemoteRecord) record =
        record_exists(folder) ? record_read(folder, error) : record_new();
    return record && apply_flags(record, request, error) ? g_steal_pointer(&record) : NULL;
}

// What an experiment is called, going by its path or installed name.
static char *experiment_name(const char *operand)
{
    char *name = g_path_get_basename(operand);
    if (g_str_has_suffix(name, ".yaml") || g_str_has_suffix(name, ".yml"))
        *strrchr(name, '.') = '\0';
    return name;
}

// The request that began the job, with the present one's flags on top.
static Request *as_started(const Request *now, const RemoteRecord *record, GError **error)
{
    g_auto(GStrv) argv = STRV_JOIN(record->words, record->exports, STRV("--"), record->operands);
    Request *then = request_parse(argv, error);
    if (then) {
        if (request_is(now, "resume"))
            request_amend(then, now);
        then->gate.junit = record->junit ? g_string_chunk_insert(then->texts, record->junit) : NULL;
    }
    return then;
}

static gboolean add_folder(const char *folder, WorkflowResult *result, GError **error)
{
    if (!folder_is_run(folder))
        return TRUE;
    Study *study = folder_read(folder, error);
    if (study)
        experiment_add(result, study);
    return study != NULL;
}

static gboolean add_batch(const Request *then, const char *out, WorkflowResult *result,
                          GError **error)
{
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (char **operand = then->operands; *operand; operand++) {
        g_autoptr(Spec) spec = experiment_load(then, *operand, NULL);
        g_autofree char *name = spec ? g_strdup(spec->design->name) : experiment_name(*operand);
        g_autofree char *folder = batch_folder(out, name, taken);
        if (!add_folder(folder, result, error)) {
            g_ptr_array_set_size(result->sections, 0);
            return FALSE;
        }
        if (!folder_is_run(folder) && spec)
            batch_add_unrun(result, spec, "it could not be run on the board");
    }
    return TRUE;
}

// Fills `result` as the command would have on this machine.
static gboolean read_results(const Request *request, const Follower *follower,
                             WorkflowResult *result, GError **error)
{
    static const char *const judged_here[] = {"run", "check", "compare", "time", NULL};
    const RemoteRecord *record = follower->record;
    result->status = follower->status;
    if (follower->status == ERROR_INPUT)
        return TRUE;
    // Other workflows may draw on more than their folder, such as the board's cache of winners.
    if (!record->words || !g_strv_contains(judged_here, record->words[0])) {
        result->text = g_strdup(follower->out);
        return TRUE;
    }
    const Request *then = result->as_started = as_started(request, record, error);
    gboolean read = then && (request_is(then, "check") && g_strv_length(then->operands) > 1
                                 ? add_batch(then, follower->folder, result, error)
                                 : add_folder(follower->folder, result, error));
    if (result->sections->len == 0)
        result->status = ERROR_RUN;
    return read;
}

// Runs that start together, one for each board, must not choose the same folder.
static char *claim_fresh_folder(const Request *request)
{
    g_autofree char *name = request_has_commands(request) || request_is(request, "bisect")
                                ? g_strdup(request->started.command)
                            : request->operands[1] ? g_strdup("suite")
                                                   : experiment_name(request->operands[0]);
    mkdir("aba-runs", 0777);
    for (;;) {
        g_autofree char *path = folder_fresh_path(name);
        if (mkdir(path, 0777) == 0 || errno != EEXIST)
            return g_steal_pointer(&path);
    }
}

static gboolean holds_only_record(const char *folder)
{
    g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
    guint count = 0;
    while (dir && g_dir_read_name(dir))
        count++;
    return count == (record_exists(folder) ? 1 : 0);
}

gboolean remote_run(const Request *request, WorkflowResult *result, GError **error)
{
    gboolean resume = request_is(request, "resume");
    g_auto(Follower) follower = {
        .record = resume ? record_for_resume(request, error) : record_for_start(request, error),
        .resume = resume,
        .extends = extension_is_asked(&request->extension),
        // The flags that `aba resume` takes go with every start; the others only with the first.
        .flags = request_pass_on(request, "resume")};
    if (!follower.record || (request->run.folder && !folder_check_free(request->run.folder, error)))
        return FALSE;
    const char *named = resume ? request->operands[0] : request->run.folder;
    gboolean existed = named && g_file_test(named, G_FILE_TEST_EXISTS);
    gboolean adopted = resume && !record_exists(named);
    const char *folder = follower.folder = named ? g_strdup(named) : claim_fresh_folder(request);
    follower.resume_command = folder_resume_command(folder);
    gboolean done = follower_run(&follower, error);
    gboolean read = done && read_results(request, &follower, result, error);

    // A run that never began leaves nothing behind, as on one machine.
    gboolean empty = (done || (!resume && !follower.met)) && holds_only_record(folder);
    if (empty || (adopted && done && follower.status == ERROR_INPUT))
        record_remove(folder);
    if (empty && !existed)
        rmdir(folder);
    return read;
}
