// Results by key, one file each. A file is replaced whole and never edited, so writers need no
// lock.
#include "workflow/tune/tune.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/number.h"
#include "base/text.h"
#include "folder/folder.h"
#include "live/record.h"
#include "process/user.h"

enum { CACHE_FORMAT = 1, NAME_DIGITS = 32 };
static const double USUAL_CONFIDENCE = 0.95;

char *cache_locate(const char *given)
{
    if (given)
        return g_strdup(given);
    g_auto(GStrv) envp = user_environment(g_get_environ());
    const char *base = g_environ_getenv(envp, "XDG_CACHE_HOME");
    const char *home = g_environ_getenv(envp, "HOME");
    if (base && g_path_is_absolute(base))
        return g_build_filename(base, "aba", NULL);
    return g_build_filename(home && *home ? home : g_get_home_dir(), ".cache", "aba", NULL);
}

gboolean cache_prepare(const char *cache, GError **error)
{
    if (g_mkdir_with_parents(cache, 0777) == 0 &&
        faccessat(AT_FDCWD, cache, W_OK | X_OK, AT_EACCESS) == 0)
        return TRUE;
    return error_input(error, "cannot keep winners in '%s': %s; name another folder with --cache",
                       cache, g_strerror(errno));
}

// Where this release keeps the key: in its usual place, or beside a newer release's entry.
static char *entry_path(const char *cache, const json_t *key, double confidence, gboolean warns)
{
    g_autofree char *digest = key_digest(key);
    g_autoptr(GString) stem = g_string_new(NULL);
    g_string_printf(stem, "%s/%.*s", cache, NAME_DIGITS, digest);
    if (confidence != USUAL_CONFIDENCE)
        number_append(g_string_append_c(stem, '-'), confidence);
    g_autofree char *usual = g_strconcat(stem->str, ".json", NULL);
    g_autoptr(json_t) entry = json_read_file(usual, NULL);
    if (json_get_number(entry, "format", 0) <= CACHE_FORMAT)
        return g_steal_pointer(&usual);
    if (warns)
        text_warn("warning: the cache entry %s is in a newer format than this aba reads; it is "
                  "left alone, and not used",
                  usual);
    return g_strdup_printf("%s.format-%d.json", stem->str, CACHE_FORMAT);
}

static void put_aside(const char *path)
{
    g_autofree char *kept = g_strconcat(path, ".damaged", NULL);
    for (guint n = 2; g_file_test(kept, G_FILE_TEST_EXISTS); n++) {
        g_free(kept);
        kept = g_strdup_printf("%s.damaged-%u", path, n);
    }
    gboolean moved = rename(path, kept) == 0;
    text_warn("warning: the cache entry %s is damaged, and is not used%s%s", path,
              moved ? "; it is kept as " : "", moved ? kept : "");
}

// The oldest entries do not record their confidence, and have the usual file name whatever it was.
// It is then read from the run that they came from, if that still exists.
static double confidence_of(const json_t *entry)
{
    const char *folder = json_get_text(entry, "folder", NULL);
    if (json_object_get(entry, "confidence") || !folder)
        return json_get_number(entry, "confidence", USUAL_CONFIDENCE);
    g_autoptr(Study) origin = folder_read_info(folder, NULL);
    return origin ? origin->design->confidence : USUAL_CONFIDENCE;
}

// A digest of the inherited variables that the trials may read: those whose names occur in their
// commands or in the files that they used. Those that only describe a login are left out.
static json_t *digest_environment(const json_t *key, json_t *files)
{
    enum { LARGEST_SEARCHED = 64 << 20 };
    g_autofree char *commands = json_to_text(key, FALSE);
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_ptr_array_add(texts, g_bytes_new_static(commands, strlen(commands)));
    const char *path;
    json_t *entry;
    json_object_foreach (files, path, entry) {
        g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
        if (file && g_mapped_file_get_length(file) &&
            g_mapped_file_get_length(file) < LARGEST_SEARCHED)
            g_ptr_array_add(texts, g_mapped_file_get_bytes(file));
    }
    g_auto(GStrv) names = g_listenv();
    g_autoptr(json_t) mentioned = json_object();
    for (char **name = names; *name; name++) {
        gboolean found = FALSE;
        if (g_regex_match_simple("^(_|(ABA|SUDO|SSH|XDG|DBUS)_.*|TERM.*|TMUX.*|(OLD)?PWD|SHLVL|"
                                 "COLUMNS|LINES|DISPLAY|USER|LOGNAME|HOME|MAIL|PATH|SHELL)$",
                                 *name, G_REGEX_RAW, 0))
            continue;
        for (guint i = 0; i < texts->len && !found; i++) {
            gsize size;
            const void *text = g_bytes_get_data(texts->pdata[i], &size);
            found = memmem(text, size, *name, strlen(*name)) != NULL;
        }
        if (found)
            json_object_set_new(mentioned, *name, json_from_text(g_getenv(*name)));
    }
    g_autofree char *digest = key_digest(mentioned);
    return json_string(digest);
}

// What the key leaves out of how trials are read: where their metrics are, and which of them count.
static json_t *describe_reading(const Spec *spec)
{
    g_autofree char *exits = g_compute_checksum_for_data(G_CHECKSUM_SHA256, spec->ignored_exits,
                                                         sizeof spec->ignored_exits);
    return json_pack("[o i s]", spec_describe_sources(spec), spec->output, exits);
}

// An entry of release 0.1 records neither the environment nor the reading.
static gboolean is_current(const json_t *entry, const json_t *key, const Spec *spec)
{
    json_t *files = json_object_get(entry, "files");
    g_autoptr(json_t) environment = digest_environment(key, files),
                      reading = describe_reading(spec);
    return confidence_of(entry) == spec->design->confidence && !record_find_changed(files) &&
           json_equal(json_object_get(entry, "environment") ?: environment, environment) &&
           json_equal(json_object_get(entry, "reading") ?: reading, reading);
}

static json_t *read_entry(const char *path, const json_t *key, CacheCheck check, const Spec *spec)
{
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return NULL;
    g_autoptr(json_t) entry = json_read_file(path, NULL);
    json_t *result = json_object_get(entry, "result");
    if (json_get_number(entry, "format", 0) == CACHE_FORMAT &&
        json_equal(json_object_get(entry, "key"), key) && check(result, spec->design))
        return is_current(entry, key, spec) ? json_incref(result) : NULL;
    put_aside(path);
    return NULL;
}

json_t *cache_get(const char *cache, const json_t *key, CacheCheck check, const Spec *spec)
{
    g_autofree char *own = entry_path(cache, key, spec->design->confidence, TRUE);
    json_t *result = read_entry(own, key, check, spec);
    if (result || spec->design->confidence == USUAL_CONFIDENCE)
        return result;
    g_autofree char *usual = entry_path(cache, key, USUAL_CONFIDENCE, FALSE);
    return read_entry(usual, key, check, spec);
}

gboolean cache_put(const char *cache, const json_t *key, const json_t *result, const Spec *spec,
                   const Study *study, GError **error)
{
    double confidence = study->design->confidence;
    g_autofree char *path = entry_path(cache, key, confidence, FALSE);
    g_autofree char *origin = g_canonicalize_filename(study->source, NULL);
    // What has changed already was the cleanup hook's to remove, and would make every lookup miss.
    g_autoptr(json_t) files = record_lasting_files(study);
    for (const char *gone; (gone = record_find_changed(files));)
        json_object_del(files, gone);
    g_autoptr(json_t) entry = json_pack(
        "{si ss so sf sO sO sO so so}", "format", CACHE_FORMAT, "aba", ABA_VERSION, "folder",
        json_from_text(origin), "confidence", confidence, "key", key, "result", result, "files",
        files, "environment", digest_environment(key, files), "reading", describe_reading(spec));
    return cache_prepare(cache, error) && json_write_file(path, entry, error);
}
