#include <errno.h>
#include <ftw.h>
#include <string.h>
#include <sys/stat.h>

#include "base/strv.h"
#include "base/text.h"
#include "live/parts.h"
#include "live/program.h"
#include "suite/parts.h"

#define RESULTS_VARIABLE "{results}"
#define PLAIN_PATH "^/[\\w/.-]*$" // a shell's line can hold it without quotes

// A shell's line that ends in a plain command, as `cd build && ./bench --flag` does. The groups are
// what comes before that command, and the command.
#define LAST_COMMAND                                                                               \
    "(?s)\\A((?:.*(?:&&|;|\n))?\\s*+(?:\\w+=\\S*+\\s++)*+)"                                        \
    "((?:'[^']*'|\"(?:[^\"$`\\\\]|\\$(?=\"))*\"|\\$(?!\\S)|[^|&;<>$`*?()[{~#'\"\\\\\n])++)\\s*\\z"

typedef struct {
    char *results; // the path
    char **argv, **envp;
    Samples *samples;
    char *trouble; // why there are none, or NULL
} SuiteProcess;

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
                        G_GNUC_UNUSED int kind, G_GNUC_UNUSED struct FTW *place)
{
    remove(path);
    return 0;
}

static void remove_tree(const char *path)
{
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

static void process_free(void *data)
{
    SuiteProcess *process = data;
    remove_tree(process->results);
    g_free(process->results);
    g_strfreev(process->argv);
    g_strfreev(process->envp);
    samples_free(process->samples);
    g_free(process->trouble);
    g_free(process);
}

static char **with_results_path(char **words, const char *path)
{
    char **filled = g_new0(char *, g_strv_length(words) + 1);
    for (guint i = 0; words[i]; i++) {
        GString *word = g_string_new(words[i]);
        g_string_replace(word, RESULTS_VARIABLE, path, 0);
        filled[i] = g_string_free(word, FALSE);
    }
    return filled;
}

// Lets the adapter change `words`, and returns them if it did. `path` is that of the first word.
static char **ask_adapter(SuiteProgram *program, char **words, const char *path,
                          const char *directory, Call *call)
{
    guint first = 0, end = 0, count = g_strv_length(words);
    const Adapter *found = adapter_of_command(words, path, directory, &first, &end);
    program->adapter = program->adapter ?: found;
    g_auto(GStrv) start = g_strdupv(words);
    g_autoptr(GPtrArray) rest = call->words = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) added = call->added = g_ptr_array_new_with_free_func(g_free);
    for (guint i = end; i < count; i++)
        g_ptr_array_add(rest, g_steal_pointer(&start[i]));
    g_autofree char *tool = found ? g_strjoinv(" ", start + first) : NULL;
    call->tool = tool;
    const Adapter *adapter = program->adapter ?: &gbench_adapter;
    if (adapter->ask)
        adapter->ask(call);
    program->shortened |= call->shortened;
    // Nothing says where a script would want a flag.
    if (!found)
        g_ptr_array_set_size(added, 0);
    if (!added->len && rest->len == count - end)
        return NULL;
    g_ptr_array_add(added, NULL);
    g_ptr_array_add(rest, NULL);
    return STRV_JOIN(start, (char **)added->pdata, (char **)rest->pdata);
}

static void ask_in_command(SuiteProgram *program, char ***argv, const Launch *launch, Call *call)
{
    guint count = g_strv_length(*argv);
    char **script = *argv + count - 1;
    gboolean in_shell = count > 2 && g_regex_match_simple("^-[a-z]*c$", script[-1], 0, 0) &&
                        program_is_called(**argv, "^(ba|da|z)?sh$");
    g_autoptr(GPtrArray) matches = adapter_matches(LAST_COMMAND, in_shell ? *script : "");
    char **groups = matches->len ? matches->pdata[0] : NULL;
    g_auto(GStrv) inner = NULL;
    if (groups && g_shell_parse_argv(groups[2], NULL, &inner, NULL)) {
        g_autoptr(GPtrArray) moves = adapter_matches("(?:^|&&|;)\\s*cd ([\\w./-]+)", groups[1]);
        g_autofree char *folder = g_canonicalize_filename(launch->directory ?: ".", NULL);
        for (guint i = 0; i < moves->len; i++) {
            g_autofree char *before = folder;
            folder = g_canonicalize_filename(((char **)moves->pdata[i])[1], before);
        }
        g_auto(GStrv) changed = ask_adapter(program, inner, NULL, folder, call);
        g_autofree char *command = changed ? text_shell_join((const char **)changed) : NULL;
        g_free(*script);
        *script = g_strconcat(groups[1], command ?: groups[2], NULL);
        return;
    }
    char **changed = ask_adapter(program, *argv, launch->program, launch->directory, call);
    if (changed)
        g_strfreev(g_steal_pointer(argv));
    *argv = changed ?: *argv;
}

static void extend_paths(char **argv, const Call *call)
{
    if (!call->path_variable || !g_regex_match_simple(PLAIN_PATH, call->path_folder, 0, 0))
        return;
    g_autofree char *pattern = g_strdup_printf("\\b%s=[\\w/.:$-]+(?!\\S)", call->path_variable);
    g_autofree char *longer = g_strconcat("\\0:", call->path_folder, NULL);
    g_autoptr(GRegex) assignment = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    for (; *argv; argv++) {
        g_autofree char *before = *argv;
        *argv = g_regex_replace(assignment, before, -1, 0, longer, 0, NULL);
    }
}

// The tool's names for the benchmarks that are to run, or NULL when those are all that it has.
static GPtrArray *list_running(const SuiteRunner *self, const SuiteProgram *program,
                               double *slowest_s)
{
    g_autoptr(GPtrArray) only = g_ptr_array_new();
    const char *name = NULL;
    json_t *known = NULL;
    json_object_foreach (program->names, name, known) {
        int c = names_find(self->cases, json_get_text(known, "case", ""));
        if (c == NONE || !self->running[c])
            continue;
        g_ptr_array_add(only, (char *)json_get_text(known, "selector", ""));
        *slowest_s = MAX(*slowest_s, json_get_number(known, "seconds", 0));
    }
    return only->len < json_object_size(program->names) ? g_steal_pointer(&only) : NULL;
}

static gboolean on_launching(Attendant *attendant, const LiveTrial *trial, Launch *launch,
                             G_GNUC_UNUSED GError **error)
{
    SuiteRunner *self = (SuiteRunner *)attendant;
    SuiteProgram *program = &self->programs[trial->trial.arm];
    SuiteProcess *process = g_new0(SuiteProcess, 1);
    // Processes that are not alive together get the same path, and so the same words.
    process->results = g_strdup_printf("%s/%02u", self->folder, g_hash_table_size(self->processes));
    g_hash_table_insert(self->processes, GUINT_TO_POINTER(trial->number), process);
    g_autofree char *built = g_strdup_printf("%s/arm-%03u.test", self->folder, trial->trial.arm);
    Call call = {.envp = with_results_path(launch->envp, process->results),
                 .results = process->results,
                 .built = program->builds_one ? built : NULL,
                 .pace = self->pace};
    g_autoptr(GPtrArray) only = self->running ? list_running(self, program, &call.slowest_s) : NULL;
    call.only = only;
    process->argv = with_results_path(launch->argv, process->results);
    ask_in_command(program, &process->argv, launch, &call);
    extend_paths(process->argv, &call);
    launch->argv = process->argv;
    launch->envp = process->envp = call.envp;
    launch->read_whole = TRUE;
    return TRUE;
}

static char *valid_text(const GString *bytes)
{
    return g_utf8_make_valid(bytes->str, (gssize)bytes->len);
}

static void recognise_output(SuiteProgram *program, const char *file, const char *out,
                             const char *err)
{
    const Adapter *adapter = adapter_of_output(file) ?: adapter_of_output(out);
    program->adapter = adapter = adapter ?: adapter_of_output(err) ?: &other_adapter;
    program->shortened &= adapter == &gbench_adapter;
    program->ask_again =
        adapter->in_script &&
        g_regex_match_simple(adapter->in_script, out, G_REGEX_RAW | G_REGEX_MULTILINE, 0);
}

static Samples *read_process(SuiteProgram *program, const char *results, const Finished *finished,
                             GError **error)
{
    g_autofree char *file = NULL;
    if (g_file_test(results, G_FILE_TEST_IS_REGULAR) &&
        !(file = file_read_text(results, MOST_JSON_BYTES, error)))
        return NULL;
    if (finished->out_cut) {
        error_run(error, "it printed more than the limit of %d MiB", MOST_WHOLE_BYTES >> 20);
        return NULL;
    }
    g_autofree char *out = valid_text(finished->out), *err = valid_text(finished->err);
    if (!program->adapter)
        recognise_output(program, file ?: "", out, err);
    const Adapter *adapter = program->adapter;
    if (adapter->builds && !program->surveyed) {
        g_autoptr(GPtrArray) programs = adapter_matches(adapter->builds, out);
        program->builds_one = programs->len == 1;
    }
    // A script that runs the tool several times leaves only the last one's results in the file.
    if (file && adapter->read == adapter_read_json) {
        g_autoptr(GPtrArray) in_out = adapter_matches(adapter->banner, out);
        g_autoptr(GPtrArray) in_err = adapter_matches(adapter->banner, err);
        g_autoptr(GPtrArray) in_file = adapter_matches(adapter->banner, file);
        if (in_out->len + in_err->len > MAX(in_file->len, 1))
            *file = '\0';
    }
    g_autoptr(Samples) samples = adapter->read(file && *file ? file : out, results, error);
    return samples && samples->study->trials->len ? g_steal_pointer(&samples) : NULL;
}

// Test runners tell of their failures on stdout, which the account of a failed trial leaves out.
static char *describe_trouble(const SuiteProgram *program, const Finished *finished,
                              const GError *cause)
{
    enum { SHOWN_BYTES = 1000 };
    gsize length = MIN(finished->out->len, SHOWN_BYTES);
    if (finished->wait_status) {
        g_autofree char *end =
            text_printable(finished->out->str + finished->out->len - length, (gssize)length, TRUE);
        return g_strconcat(length ? "\n  the end of its stdout:\n" : "", g_strchomp(end), NULL);
    }
    const char *advice =
        program->adapter && program->adapter != &other_adapter
            ? "Check that the command runs some benchmarks. Give aba the tool's own command, or "
              "let a script write the tool's JSON or XML to " RESULTS_VARIABLE "."
            : "A program that aba does not know must print NAME=value lines, or write "
              "to " RESULTS_VARIABLE " in a format that aba analyze reads.";
    return g_strconcat(cause ? "\n  " : "", cause ? cause->message : "", "\n  ", advice, NULL);
}

static char *on_finished(Attendant *attendant, const LiveTrial *trial, const Finished *finished,
                         G_GNUC_UNUSED Measurement *measured)
{
    SuiteRunner *self = (SuiteRunner *)attendant;
    SuiteProgram *program = &self->programs[trial->trial.arm];
    SuiteProcess *process = g_hash_table_lookup(self->processes, GUINT_TO_POINTER(trial->number));
    g_autoptr(GError) cause = NULL;
    process->samples = read_process(program, process->results, finished, &cause);
    if (process->samples && !finished->wait_status)
        return NULL;
    process->trouble = describe_trouble(program, finished, cause);
    return process->samples ? NULL : g_strdup("no results");
}

guint suite_count_failures(const Samples *samples)
{
    guint count = 0;
    for (guint i = 0; i < samples->study->trials->len; i++)
        count += status_classify(study_status(samples->study, i)) == STATUS_FAILED;
    return count;
}

Samples *suite_runner_take(SuiteRunner *runner, Outcome *outcome)
{
    SuiteProcess *process =
        g_hash_table_lookup(runner->processes, GUINT_TO_POINTER(outcome->number));
    if (!process)
        return NULL;
    guint failures = process->samples ? suite_count_failures(process->samples) : 0;
    // A survey in which everything failed has nothing to compare, and its stderr says why.
    if (failures && outcome->status && g_str_has_prefix(outcome->status, "exit ") &&
        (runner->cases || failures < process->samples->study->trials->len)) {
        g_clear_pointer(&outcome->status, g_free);
        g_clear_pointer(&outcome->detail, g_free);
    }
    if (outcome->detail && process->trouble) {
        g_autofree char *detail = outcome->detail;
        outcome->detail = g_strconcat(detail, process->trouble, NULL);
    }
    Samples *samples = outcome->status ? NULL : g_steal_pointer(&process->samples);
    g_hash_table_remove(runner->processes, GUINT_TO_POINTER(outcome->number));
    return samples;
}

gboolean suite_runner_run(SuiteRunner *runner, const Block *block, RowSink *sink, GError **error)
{
    gboolean ran = runner->inner->run(runner->inner, block, sink, error);
    // After a failure, the other processes that were alive with it are never taken.
    g_hash_table_remove_all(runner->processes);
    return ran;
}

typedef struct {
    RowSink sink;
    SuiteRunner *runner;
    Samples *samples;
    char *failure;
} TrySink;

static gboolean ignore_start(G_GNUC_UNUSED RowSink *sink, G_GNUC_UNUSED const Trial *trial,
                             G_GNUC_UNUSED GError **error)
{
    return TRUE;
}

static gboolean keep_samples(RowSink *sink, Outcome *outcome, G_GNUC_UNUSED const Row *rows,
                             G_GNUC_UNUSED guint count, G_GNUC_UNUSED GError **error)
{
    TrySink *self = (TrySink *)sink;
    self->samples = suite_runner_take(self->runner, outcome);
    self->failure = g_strdup(outcome->detail ?: outcome->status);
    return TRUE;
}

Samples *suite_runner_try(SuiteRunner *runner, guint arm, GError **error)
{
    g_autoptr(GArray) slots = g_array_new(FALSE, FALSE, sizeof(Slot));
    slots_add(slots, arm, KIND_WARMUP);
    TrySink sink = {{ignore_start, keep_samples}, .runner = runner};
    if (!suite_runner_run(runner, &(Block){.slots = slots}, &sink.sink, error))
        return NULL;
    g_autofree char *failure = sink.failure;
    if (runner->programs[arm].ask_again) {
        runner->programs[arm].ask_again = FALSE;
        samples_free(sink.samples);
        return suite_runner_try(runner, arm, error);
    }
    if (!sink.samples)
        error_run(error, "%s", failure);
    return sink.samples;
}

SuiteRunner *suite_runner_new(Live *live, Executor *inner, GError **error)
{
    const char *place = g_get_tmp_dir();
    char *folder = g_build_filename(g_regex_match_simple(PLAIN_PATH, place, 0, 0) ? place : "/tmp",
                                    "aba-suite-XXXXXX", NULL);
    if (!g_mkdtemp(folder)) {
        error_run(error, "cannot make %s: %s; set TMPDIR", folder, g_strerror(errno));
        g_free(folder);
        return NULL;
    }
    SuiteRunner *self = g_new(SuiteRunner, 1);
    *self = (SuiteRunner){{on_launching, NULL, on_finished, live->attendants},
                          live,
                          inner,
                          g_new0(SuiteProgram, live->variants->arms),
                          live->variants->arms,
                          folder,
                          .processes = g_hash_table_new_full(NULL, NULL, NULL, process_free)};
    live->attendants = &self->attendant;
    return self;
}

void suite_runner_free(SuiteRunner *runner)
{
    for (Attendant **link = &runner->live->attendants; *link; link = &(*link)->next)
        if (*link == &runner->attendant) {
            *link = runner->attendant.next;
            break;
        }
    for (guint arm = 0; arm < runner->arms; arm++) {
        samples_free(runner->programs[arm].surveyed);
        json_decref(runner->programs[arm].names);
    }
    g_hash_table_unref(runner->processes);
    remove_tree(runner->folder);
    names_free(runner->cases);
    g_free(runner->folder);
    g_free(runner->programs);
    g_free(runner);
}
