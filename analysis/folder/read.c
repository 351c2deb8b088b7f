// Run folders: run.json gives the design, trials.csv the trials, and events.jsonl what befell them.
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "folder/private.h"
#include "verdict/profile.h"

const char *const folder_file_names[] = {"run.json",      "trials.csv",      "events.jsonl",
                                         "verdicts.json", "experiment.yaml", NULL};

char *folder_file(const char *path, FolderFile file)
{
    return g_build_filename(path, folder_file_names[file], NULL);
}

gboolean folder_has(const char *path, FolderFile file)
{
    g_autofree char *full = folder_file(path, file);
    return g_file_test(full, G_FILE_TEST_EXISTS);
}

gboolean folder_is_run(const char *path)
{
    return folder_has(path, FOLDER_INFO);
}

gboolean folder_is_whole_run(const char *path)
{
    return folder_is_run(path) && folder_has(path, FOLDER_TRIALS) &&
           folder_has(path, FOLDER_EXPERIMENT);
}

gboolean folder_owns(const char *path, const char *planned)
{
    g_autofree char *whole = realpath(path, NULL) ?: g_canonicalize_filename(path, NULL);
    g_autofree char *folder = g_path_get_dirname(whole), *name = g_path_get_basename(whole);
    g_autofree char *own = planned ? g_canonicalize_filename(planned, NULL) : NULL;
    return g_strv_contains(folder_file_names, name) &&
           (folder_is_run(folder) || g_strcmp0(folder, own) == 0);
}

char **folder_resume_words(const char *path)
{
    g_autofree char *operand = g_strconcat(*path == '-' ? "./" : "", path, NULL);
    return g_strdupv((char *[]){"aba", "resume", operand, NULL});
}

char *folder_resume_command(const char *path)
{
    g_auto(GStrv) words = folder_resume_words(path);
    return text_shell_join((const char *const *)words);
}

char *folder_find(const char *path)
{
    static const char *const members[] = {"trials.csv", "run.json", "verdicts.json", NULL};
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return folder_is_run(path) || !folder_has(path, FOLDER_TRIALS) ? g_strdup(path) : NULL;
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *folder = g_path_get_dirname(path);
    gboolean is_member = g_strv_contains(members, name) && g_file_test(path, G_FILE_TEST_EXISTS) &&
                         folder_is_run(folder);
    return is_member ? g_steal_pointer(&folder) : NULL;
}

json_t *folder_read_record(const char *path, const char *name, GError **error)
{
    g_autofree char *file = g_strconcat(path, "/", name, ".json", NULL);
    return g_file_test(file, G_FILE_TEST_EXISTS) ? json_read_file(file, error) : NULL;
}

static gboolean read_events(Study *study, const char *path, GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return TRUE;
    g_autoptr(Lines) lines = lines_open(path, TRUE, error);
    if (!lines)
        return FALSE;
    g_autoptr(json_t) objects = json_array();
    g_autoptr(GArray) events = g_array_new(FALSE, FALSE, sizeof(Event));
    gboolean cut = FALSE;
    for (char *line; (line = lines_next(lines));) {
        // Of the many readings of the machine, advice needs only the few that tell its CPU use.
        if (!lines->unended && g_str_has_prefix(line, "{\"event\": \"machine\"") &&
            (!strstr(line, "\"foreign_cpu\"") || strstr(line, "\"foreign_cpu\": null")))
            continue;
        json_error_t cause;
        g_autoptr(json_t) event = json_loads(line, 0, &cause);
        // A damaged line is an error only where it may have changed a verdict.
        if (!event && !lines->unended &&
            g_regex_match_simple("\"(set_aside|gap|refuse|unslice)\"", line, G_REGEX_RAW, 0))
            return lines_error(lines, error, "not valid JSON: %s; repair the line", cause.text);
        cut = !event && lines->unended;
        Event typed;
        if (event_from_json(&typed, event, study->design) && json_array_append(objects, event) == 0)
            g_array_append_val(events, typed);
    }
    if (cut || lines->zero_tail)
        study_note(study, "The end of events.jsonl was cut short, and is left out.");
    study_add_events(study, (Event *)events->data, events->len);
    return TRUE;
}

static gboolean check_version(const json_t *run, const char *key, int ours, GError **error)
{
    double version = json_get_number(run, key, 1);
    return version <= ours ||
           error_input(error, "its %s is version %g, and this aba knows up to %d; update aba", key,
                       version, ours);
}

Study *folder_read_info(const char *folder, GError **error)
{
    g_autofree char *path = folder_file(folder, FOLDER_INFO);
    if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
        error_input(error, "%s: %s", folder,
                    g_file_test(folder, G_FILE_TEST_EXISTS)
                        ? "this is not a run folder: it has no run.json; name a run, or files"
                        : "there is no such folder");
        return NULL;
    }
    g_autoptr(json_t) run = json_read_file(path, error);
    if (!run)
        return NULL;
    Design *design = check_version(run, "format", FORMAT_VERSION, error) &&
                             check_version(run, "method", METHOD_VERSION, error)
                         ? design_from_json(json_object_get(run, "design"), error)
                         : NULL;
    if (!design) {
        g_prefix_error(error, "%s: ", path);
        return NULL;
    }
    Study *study = study_new(design);
    study->source = g_strdup(folder);
    design->method = (guint)MAX(json_get_number(run, "method", 1), 1);
    run_info_from_json(&study->info, run);
    g_autofree char *experiment = folder_file(folder, FOLDER_EXPERIMENT);
    study->info.experiment.text = file_read_text(experiment, MOST_JSON_BYTES, NULL);
    for (char **note = study->info.notes; note && *note; note++)
        study_note(study, "%s", *note);
    return study;
}

static gboolean read_profiles(Study *study, GError **error)
{
    g_autoptr(GError) cause = NULL;
    study->profiles = folder_read_record(study->source, RECORD_PROFILE, &cause);
    if (cause)
        return error_input(error, "%s; delete that file to read the run without it",
                           cause->message);
    return !study->profiles || profiles_are_sound(study->profiles) ||
           error_input(
               error, "%s/" RECORD_PROFILE ".json is damaged; delete it to read the run without it",
               study->source);
}

Study *folder_read(const char *folder, GError **error)
{
    g_autoptr(Study) study = folder_read_info(folder, error);
    if (!study)
        return NULL;
    gboolean finished = study->info.state == RUN_DONE;
    g_autofree char *trials = folder_file(folder, FOLDER_TRIALS);
    g_autofree char *events = folder_file(folder, FOLDER_EVENTS);
    // A run can die between writing run.json and starting trials.csv.
    if (finished || folder_has(folder, FOLDER_TRIALS)) {
        g_autoptr(Lines) lines = lines_open(trials, TRUE, error);
        if (!lines || !trials_read(study, lines, finished, error))
            return NULL;
    }
    if (!read_events(study, events, error) || !read_profiles(study, error))
        return NULL;
    if (!finished && study->design->method == 1) {
        study_note(study, "This run did not finish, and only aba 0.1 can finish one of method 1.");
    } else if (!finished) {
        g_autofree char *command = folder_resume_command(folder);
        study_note(study, "This run did not finish, or is still going; to finish it: %s", command);
    }
    return g_steal_pointer(&study);
}
