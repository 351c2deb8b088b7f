#include "folder/private.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

#define IN_FLIGHT_NAME ".in-flight"

struct Folder {
    char *path;
    int fd; // holds the writer's lock
    int in_flight_fd;
    InFlight found_in_flight;
    LineFile trials, events;

    gint64 synced_us;
};

G_DEFINE_QUARK(aba_folder_write, folder_write_error)

static gboolean write_failed(const Folder *folder, GError **error)
{
    int cause = errno;
    g_autofree char *resume = folder_resume_command(folder->path);
    g_set_error(
        error, FOLDER_WRITE_ERROR, ERROR_RUN,
        "cannot write to %s: %s. The trials written so far are kept; make room, then run: %s",
        folder->path, g_strerror(cause), resume);
    return FALSE;
}

gboolean folder_check_free(const char *path, GError **error)
{
    if (!*path)
        return error_input(error, "--out is empty; name a folder");
    g_autoptr(GDir) dir = g_dir_open(path, 0, NULL);
    if (!dir && g_file_test(path, G_FILE_TEST_EXISTS))
        return error_input(
            error, "%s exists and is not a folder that aba can use; choose another --out", path);
    g_autofree char *resume = folder_is_run(path) ? folder_resume_command(path) : NULL;
    // The top of a disk has lost+found, and still counts as empty.
    for (const char *name; dir && (name = g_dir_read_name(dir));)
        if (strcmp(name, "lost+found") != 0)
            return error_input(error,
                               "%s is not empty, and aba never overwrites a run; choose another "
                               "--out%s%s",
                               path, resume ? ", or finish that run with: " : "", resume ?: "");
    return TRUE;
}

char *folder_fresh_path(const char *name)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *stamp = g_date_time_format(now, "%Y%m%d-%H%M%S");
    char *path = g_strdup_printf("aba-runs/%s-%s", name, stamp);
    for (guint n = 2; g_file_test(path, G_FILE_TEST_EXISTS); n++) {
        g_free(path);
        path = g_strdup_printf("aba-runs/%s-%s-%u", name, stamp, n);
    }
    return path;
}

static json_t *info_to_json(const Study *study)
{
    const Design *design = study->design;
    json_t *object = run_info_to_json(&study->info);
    // A stored design may have keys of a later release.
    json_object_update_new(object, json_pack("{si sf}", "method", design->method, "error_budget",
                                             round((1 - design->confidence) * 1e12) / 1e12));
    g_autoptr(json_t) ours = json_pack("{so}", "design", design_to_json(design));
    json_object_update_recursive(object, ours);
    return object;
}

static gboolean write_first_files(const char *path, const Study *study, const char *experiment_text,
                                  GError **error)
{
    g_autoptr(GString) header = g_string_new(NULL);
    rows_append_header(header, study->design);
    g_autoptr(json_t) info = info_to_json(study);
    g_autofree char *run = json_to_text(info, TRUE);
    // run.json comes last, since it is what makes the folder a run.
    const char *files[][2] = {
        {"experiment.yaml", experiment_text}, {"trials.csv", header->str}, {"run.json", run}};
    gboolean written = TRUE;
    for (guint i = 0; i < G_N_ELEMENTS(files) && written; i++) {
        g_autofree char *file = g_build_filename(path, files[i][0], NULL);
        written = file_replace(file, files[i][1], error);
    }
    for (guint i = 0; i < G_N_ELEMENTS(files) && !written; i++) {
        g_autofree char *file = g_build_filename(path, files[i][0], NULL);
        unlink(file);
    }
    return written;
}

static gboolean create_whole(const char *path, const Study *study, const char *experiment_text,
                             GError **error)
{
    g_autofree char *target = g_canonicalize_filename(path, NULL);
    g_autofree char *parent = g_path_get_dirname(target);
    g_autofree char *draft = g_build_filename(parent, ".aba-new-XXXXXX", NULL);
    if (g_mkdir_with_parents(parent, 0777) != 0 || !g_mkdtemp_full(draft, 0777)) {
        ErrorCode code = errno == ENOSPC || errno == EDQUOT ? ERROR_RUN : ERROR_INPUT;
        g_set_error(error, ABA_ERROR, code, "cannot create %s: %s; choose another place with --out",
                    path, g_strerror(errno));
        return FALSE;
    }
    if (!write_first_files(draft, study, experiment_text, error)) {
        rmdir(draft);
        return FALSE;
    }
    return rename(draft, target) == 0 ||
           error_run(error, "cannot create %s: %s", path, g_strerror(errno));
}

Folder *folder_create(const char *path, const Study *study, const char *experiment_text,
                      GError **error)
{
    if (!folder_check_free(path, error))
        return NULL;
    gboolean created = g_file_test(path, G_FILE_TEST_IS_DIR)
                           ? write_first_files(path, study, experiment_text, error)
                           : create_whole(path, study, experiment_text, error);
    return created ? folder_open(path, error) : NULL;
}

static gboolean open_files(Folder *folder)
{
    if (!line_file_open(&folder->trials, folder->fd) ||
        !line_file_open(&folder->events, folder->fd))
        return FALSE;
    folder->in_flight_fd = openat(folder->fd, IN_FLIGHT_NAME, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    InFlight found;
    if (pread(folder->in_flight_fd, &found, sizeof found, 0) == sizeof found)
        folder->found_in_flight = found;
    return folder->in_flight_fd >= 0 && (fsync(folder->fd) == 0 || errno == EINVAL);
}

static gboolean keep_copy(const Folder *folder, const char *name, const char *why, GError **error)
{
    g_autofree char *path = g_build_filename(folder->path, name, NULL);
    g_autofree char *copy = file_keep_copy(path, error);
    if (copy)
        text_warn("warning: %s %s; what it held is in %s", name, why, copy);
    return copy != NULL;
}

// Cuts off what follows the whole lines, as must be done before adding one.
static gboolean cut(const Folder *folder, LineFile *file, GError **error)
{
    if (file->has_stray_lines &&
        !keep_copy(folder, file->name, "is damaged, and is cut short", error))
        return FALSE;
    file->has_hole = file->has_stray_lines = FALSE;
    return ftruncate(file->fd, file->length) == 0 || write_failed(folder, error);
}

// NUL bytes in the first line are not from a power cut: the file was saved as UTF-16. It is left as
// it is, for the reader to refuse.
static gboolean mend(Folder *folder, GError **error)
{
    if (line_file_starts_with(&folder->events, "\xFF\xFE"))
        return error_input(error, "%s/events.jsonl is UTF-16; save it as UTF-8", folder->path);
    return cut(folder, &folder->events, error) &&
           (!folder->trials.has_hole || !folder->trials.lines ||
            cut(folder, &folder->trials, error));
}

Folder *folder_open(const char *path, GError **error)
{
    g_autoptr(Folder) folder = g_new(Folder, 1);
    *folder = (Folder){.path = g_strdup(path),
                       .fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC),
                       .in_flight_fd = -1,
                       .trials = {"trials.csv", .csv = TRUE, .fd = -1},
                       .events = {"events.jsonl", .fd = -1}};
    if (folder->fd >= 0 && flock(folder->fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        error_run(error, "%s is still being written by another aba; let it finish, or stop it",
                  path);
        return NULL;
    }
    if (folder->fd < 0 || !open_files(folder)) {
        write_failed(folder, error);
        return NULL;
    }
    return mend(folder, error) ? g_steal_pointer(&folder) : NULL;
}

static void append_line(GString *out, const LineFile *file, const Study *study, guint index)
{
    if (file->csv) {
        rows_append_trial(out, study, index);
        return;
    }
    g_autoptr(json_t) object = event_to_json(study_event(study, index), study->design);
    g_autofree char *line = json_to_text(object, FALSE);
    g_string_append(out, line);
}

// Appends the study's trials or events that the file lacks, of which it has `count`.
static gboolean append_new(LineFile *file, const Study *study, guint count)
{
    for (; file->entries < count; file->entries++) {
        g_autoptr(GString) line = g_string_new(NULL);
        append_line(line, file, study, file->entries);
        if (!line_file_append(file, line->str))
            return FALSE;
    }
    return TRUE;
}

static gboolean write_anew(Folder *folder, LineFile *file, const Study *study, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (file->csv)
        rows_append_header(text, study->design);
    for (guint i = 0; i < file->entries; i++)
        append_line(text, file, study, i);
    g_autofree char *path = g_build_filename(folder->path, file->name, NULL);
    line_file_close(file);
    return file_replace(path, text->str, error) &&
           (line_file_open(file, folder->fd) || write_failed(folder, error));
}

// Lines that are added to a file which was replaced, as by `sed -i`, or deleted would be lost
// without a sign. The study still has them all.
static gboolean keep_whole(Folder *folder, LineFile *file, const Study *study, GError **error)
{
    g_autofree char *path = g_strconcat(folder->path, "/", file->name, NULL);
    if (line_file_is_at(file, path))
        return TRUE;
    struct stat opened, named;
    if (fstat(folder->fd, &opened) != 0 || stat(folder->path, &named) != 0 ||
        opened.st_dev != named.st_dev || opened.st_ino != named.st_ino ||
        !folder_is_run(folder->path)) {
        g_set_error(error, FOLDER_WRITE_ERROR, ERROR_RUN,
                    "%s was deleted or moved during the run, which stops here after %u trials. If "
                    "it was moved, resume it in its new place; if a command or a hook deletes it, "
                    "choose another place with --out",
                    folder->path, study->trials->len);
        return FALSE;
    }
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        text_warn("warning: %s was deleted during the run, and is written anew", path);
    else if (!keep_copy(folder, file->name, "was changed during the run, and is written anew",
                        error))
        return FALSE;
    return write_anew(folder, file, study, error);
}

gboolean folder_take_over(Folder *folder, Study *study, GError **error)
{
    folder->trials.entries = study->trials->len;
    folder->events.entries = study->events->len;
    g_ptr_array_set_size(study->notes, 0);
    for (char **note = study->info.notes; note && *note; note++)
        study_note(study, "%s", *note);
    g_autoptr(GString) table = g_string_new(NULL);
    rows_append_header(table, study->design);
    if (folder->trials.lines == study->trials->len + 1 &&
        line_file_starts_with(&folder->trials, table->str))
        return cut(folder, &folder->trials, error);

    if (study->trials->len &&
        !keep_copy(folder, "trials.csv", "was saved by another program, and is written anew",
                   error))
        return FALSE;
    return write_anew(folder, &folder->trials, study, error);
}

void folder_free(Folder *folder)
{
    if (!folder)
        return;
    // A record that an earlier death left stays until it has been taken.
    if (folder->in_flight_fd >= 0 && !folder->found_in_flight.trial)
        unlinkat(folder->fd, IN_FLIGHT_NAME, 0);
    if (folder->in_flight_fd >= 0)
        close(folder->in_flight_fd);
    line_file_close(&folder->trials);
    line_file_close(&folder->events);
    if (folder->fd >= 0)
        close(folder->fd);
    g_free(folder->path);
    g_free(folder);
}

InFlight folder_take_in_flight(Folder *folder)
{
    InFlight found = folder->found_in_flight;
    if (ftruncate(folder->in_flight_fd, 0) == 0)
        folder->found_in_flight = (InFlight){0};
    return found;
}

gboolean folder_sync(Folder *folder, GError **error)
{
    // Rows first: an event must never outlive the trials that it is about.
    if (!line_file_sync(&folder->trials) || !line_file_sync(&folder->events))
        return write_failed(folder, error);
    folder->synced_us = g_get_monotonic_time();
    return TRUE;
}

gboolean folder_start_trial(Folder *folder, InFlight trial, gboolean durably, GError **error)
{
    if (pwrite(folder->in_flight_fd, &trial, sizeof trial, 0) < 0)
        return write_failed(folder, error);
    if (!durably && g_get_monotonic_time() - folder->synced_us < G_USEC_PER_SEC)
        return TRUE;
    if (!folder_sync(folder, error))
        return FALSE;
    return fdatasync(folder->in_flight_fd) == 0 || errno == EINVAL || write_failed(folder, error);
}

gboolean folder_catch_up(Folder *folder, const Study *study, GError **error)
{
    if (folder->trials.entries < study->trials->len &&
        !keep_whole(folder, &folder->trials, study, error))
        return FALSE;
    gboolean must_last = FALSE;
    for (guint i = folder->events.entries; i < study->events->len; i++)
        must_last |= study_event(study, i)->kind != EVENT_MACHINE &&
                     study_event(study, i)->kind != EVENT_LOOK;
    if (!append_new(&folder->trials, study, study->trials->len) ||
        !append_new(&folder->events, study, study->events->len))
        return write_failed(folder, error);
    return !must_last || folder_sync(folder, error);
}

gboolean folder_save_info(Folder *folder, const Study *study, GError **error)
{
    g_autoptr(json_t) info = info_to_json(study);
    return keep_whole(folder, &folder->trials, study, error) &&
           keep_whole(folder, &folder->events, study, error) &&
           folder_write_record(folder->path, "run", info, error);
}

gboolean folder_write_record(const char *path, const char *name, const json_t *record,
                             GError **error)
{
    g_autofree char *file = g_strconcat(path, "/", name, ".json", NULL);
    return json_write_file(file, record, error);
}
