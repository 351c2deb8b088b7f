#include "live/record.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/text.h"
#include "live/program.h"

// Hashing a model's weights could take longer than the run. A file past these limits is known by
// its size and date, unless it lies in a worktree and the second limit still has room.
enum { MOST_FILE_BYTES = 32 << 20, MOST_HASHED_BYTES = 256 << 20 };
#define STAMP_PREFIX "size "
enum { MOST_NAMED = 3 };

static json_t *member(json_t *object, const char *key, json_t *(*make)(void))
{
    if (!json_object_get(object, key))
        json_object_set_new(object, key, make());
    return json_object_get(object, key);
}

static json_t *record_at(const Study *study, guint case_index, guint arm)
{
    json_t *observed = study->info.observed;
    json_t *index =
        json_array_get(json_array_get(json_object_get(observed, "cases"), case_index), arm);
    return json_is_integer(index)
               ? json_array_get(json_object_get(observed, "records"), json_integer_value(index))
               : NULL;
}

json_t *record_of(const Study *study, const Variant *variant)
{
    return record_at(study, variant->case_index, variant->arm);
}

void record_keep(Study *study, const Variant *variant, json_t *record)
{
    json_t *observed = study->info.observed = study->info.observed ?: json_object();
    json_t *records = member(observed, "records", json_array);
    json_t *cases = member(observed, "cases", json_array);
    gsize index = 0;
    while (index < json_array_size(records) && !json_equal(json_array_get(records, index), record))
        index++;
    if (index == json_array_size(records))
        json_array_append(records, record);
    while (json_array_size(cases) <= variant->case_index &&
           !json_array_append_new(cases, json_array()))
        continue;
    json_t *arms = json_array_get(cases, variant->case_index);
    while (json_array_size(arms) <= variant->arm && !json_array_append_new(arms, json_null()))
        continue;
    json_array_set_new(arms, variant->arm, json_integer((json_int_t)index));
}

static gint64 to_ns(struct timespec time)
{
    return (gint64)time.tv_sec * 1000000000 + time.tv_nsec;
}

// Files are dated by a coarse clock, which lags by a few milliseconds. This waits until it has
// caught up.
gint64 record_moment_ns(void)
{
    struct timespec now, coarse;
    clock_gettime(CLOCK_REALTIME, &now);
    for (int tries = 0; tries < 50; tries++, g_usleep(400))
        if (clock_gettime(CLOCK_REALTIME_COARSE, &coarse) < 0 || to_ns(coarse) >= to_ns(now))
            break;
    return to_ns(now);
}

gint64 record_ctime_ns(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 ? to_ns(file.st_ctim) : 0;
}

const char *record_sha256(const char *path)
{
    static GHashTable *known;
    known = known ?: g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    struct stat file;
    if (!path || stat(path, &file) < 0 || !S_ISREG(file.st_mode))
        return NULL;
    g_autofree char *version =
        g_strdup_printf("%ju %ju %jd %jd", (uintmax_t)file.st_dev, (uintmax_t)file.st_ino,
                        (intmax_t)file.st_size, (intmax_t)to_ns(file.st_ctim));
    if (!g_hash_table_contains(known, version)) {
        g_autoptr(GBytes) bytes = map_file(path);
        char *sum = bytes ? g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, bytes) : NULL;
        g_hash_table_insert(known, g_strdup(version), sum);
    }
    return g_hash_table_lookup(known, version);
}

static char *digest_of(const char *path, gboolean hashed)
{
    struct stat file;
    if (stat(path, &file) < 0)
        return g_strdup("gone");
    return g_strdup(hashed ? record_sha256(path) : NULL)
               ?: g_strdup_printf(STAMP_PREFIX "%jd, modified %jd", (intmax_t)file.st_size,
                                  (intmax_t)to_ns(file.st_mtim));
}

gboolean record_is_system_state(const char *path)
{
    return path_inside("/proc", path) || path_inside("/sys", path) ||
           (path_inside("/dev", path) && !path_inside("/dev/shm", path)) ||
           g_str_equal(path, "/etc/ld.so.cache") || g_str_has_suffix(path, " (deleted)");
}

json_t *record_files(GHashTable *traced, const char *worktree, gint64 began_ns)
{
    json_t *files = json_object();
    g_autoptr(GList) paths = g_list_sort(g_hash_table_get_keys(traced), (GCompareFunc)strcmp);
    gint64 room = MOST_HASHED_BYTES;
    for (const GList *each = paths; each; each = each->next) {
        const char *path = each->data, *own = path_inside(worktree, path);
        const TracedFile *file = g_hash_table_lookup(traced, path);
        if (!(file->uses & USE_CONTENTS) || file->uses & USE_OUTPUT || record_is_system_state(path))
            continue;
        struct stat status = {0};
        gboolean unknown = stat(path, &status) < 0;
        // A file that is gone was the trial's scratch, or a hook's, and no later trial can meet it.
        if (unknown && errno == ENOENT)
            continue;
        gboolean varies = unknown || to_ns(status.st_ctim) >= began_ns;
        gboolean hashed = status.st_size <= (own ? room : MIN(room, MOST_FILE_BYTES));
        room -= hashed ? status.st_size : 0;
        // It goes by the name that the trial used, so that a link which is moved is a change.
        g_autofree char *target = realpath(file->name, NULL);
        gboolean by_name = g_strcmp0(target, path) == 0 && !record_is_system_state(file->name) &&
                           !path_inside(worktree, file->name);
        g_autofree char *key =
            own ? g_strconcat("./", own, NULL) : g_strdup(by_name ? file->name : path);
        g_autofree char *digest = digest_of(path, hashed);
        // JSON holds only UTF-8. A file with another name is listed, but not looked up again.
        g_autofree char *valid = g_utf8_make_valid(key, -1);
        json_object_set_new(files, valid,
                            json_pack("{ss ss so*}", "use",
                                      file->uses & USE_PROGRAM   ? "program"
                                      : file->uses & USE_LIBRARY ? "library"
                                                                 : "read",
                                      "digest", digest, "varies",
                                      varies || !g_str_equal(key, valid) ? json_true() : NULL));
    }
    return files;
}

static void add_if_file(GHashTable *traced, const char *word, const char *directory, FileUse use)
{
    g_autofree char *name = word ? g_canonicalize_filename(word, directory) : NULL;
    g_autofree char *path = name ? realpath(name, NULL) : NULL;
    if (path && g_file_test(path, G_FILE_TEST_IS_REGULAR))
        trace_add_file(traced, path, name, program_is_compiled(path) ? USE_PROGRAM : use);
}

void record_add_named(GHashTable *traced, const Variant *variant)
{
    const char *directory = variant->directory;
    g_auto(GStrv) inner = program_inner_command(variant->recipe->argv);
    g_autofree char *program = program_find(inner[0], variant->envp, directory, NULL);
    add_if_file(traced, program, NULL, USE_PROGRAM);
    for (char **word = inner + 1; *word; word++) {
        add_if_file(traced, *word, directory, USE_READ);
        g_auto(GStrv) parts = g_strsplit_set(*word, " =:;|&<()'\"", -1);
        for (char **part = parts; *part; part++)
            add_if_file(traced, *part, directory, USE_READ);
    }
}

gboolean record_file_changed(const char *path, const json_t *entry)
{
    const char *then = json_get_text(entry, "digest", "");
    if (*path != '/' || json_object_get(entry, "varies"))
        return FALSE;
    g_autofree char *now = digest_of(path, !g_str_has_prefix(then, STAMP_PREFIX));
    return !g_str_equal(now, then);
}

json_t *record_lasting_files(const Study *study)
{
    json_t *lasting = json_object(), *record, *entry;
    gsize index;
    const char *path;
    json_array_foreach (json_object_get(study->info.observed, "records"), index, record)
        json_object_foreach (json_object_get(record, "files"), path, entry)
            if (*path == '/' && !json_object_get(entry, "varies"))
                json_object_set(lasting, path, entry);
    return lasting;
}

const char *record_find_changed(json_t *files)
{
    const char *path;
    json_t *entry;
    json_object_foreach (files, path, entry)
        if (record_file_changed(path, entry))
            return path;
    return NULL;
}

void record_let_vary(Study *study, const char *path)
{
    json_t *record;
    gsize index;
    json_array_foreach (json_object_get(study->info.observed, "records"), index, record)
        json_object_set_new(json_object_get(json_object_get(record, "files"), path), "varies",
                            json_true());
}

// Adds those of one arm's files that the other lacks, or has with other contents.
static void add_differences(json_t *differing, json_t *record, json_t *other)
{
    const char *path;
    json_t *entry, *others = json_object_get(other, "files");
    json_object_foreach (json_object_get(record, "files"), path, entry)
        if (!json_equal(json_object_get(entry, "digest"),
                        json_object_get(json_object_get(others, path), "digest")))
            json_object_set(differing, path, entry);
}

// A revision's own files come first. Among those and among the rest, programs come before
// libraries.
static void append_files(GString *line, json_t *files)
{
    const char *uses[] = {"program", "library", "read"}, *path;
    gsize named = 0, count = json_object_size(files);
    json_t *entry;
    for (gboolean outside = FALSE; outside <= TRUE; outside++)
        for (guint i = 0; i < G_N_ELEMENTS(uses); i++)
            json_object_foreach (files, path, entry) {
                if (named == MOST_NAMED || (*path == '/') != outside ||
                    !g_str_equal(json_get_text(entry, "use", ""), uses[i]))
                    continue;
                if (named++)
                    g_string_append(line, named < count ? ", " : " and ");
                g_string_append(line, path);
            }
    if (named < count)
        g_string_append_printf(line, " and %zu more", count - named);
}

char *record_summary(const Study *study)
{
    g_autofree guint *baselines = design_baselines(study->design);
    g_autoptr(json_t) differing = json_object();
    const char *unseen = NULL;
    guint pairs = 0, arms = study->design->arms->len;
    for (guint i = 0; i < study->design->cases->len * arms; i++) {
        json_t *record = record_at(study, i / arms, i % arms);
        json_t *baseline = record_at(study, i / arms, baselines[i % arms]);
        unseen = unseen ?: json_get_text(record, "unseen", NULL);
        if (!record || !baseline || baselines[i % arms] == i % arms)
            continue;
        pairs++;
        add_differences(differing, baseline, record);
        add_differences(differing, record, baseline);
    }
    g_autoptr(GString) line = g_string_new(NULL);
    if (json_object_size(json_object_get(study->info.observed, "identical")) + 1 == arms && pairs) {
        g_string_append(line,
                        "The builds ran and read the very same bytes, so neither can be slower.");
    } else if (json_object_size(differing)) {
        append_files(g_string_append(line, "The arms' files differ in "), differing);
        g_string_append_c(line, '.');
    } else if (pairs && !unseen) {
        g_string_append(line, "The arms ran and read the same files.");
    }
    if (unseen)
        g_string_append_printf(line, "%saba did not see %s.", line->len ? " " : "", unseen);
    return line->len ? text_printable(line->str, (gssize)line->len, FALSE) : NULL;
}
