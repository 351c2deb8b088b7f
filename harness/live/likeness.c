// Compares what two revisions ran and read, to find those that are the very same.
#include "live/revision.h"

#include <elf.h>
#include <string.h>
#include <sys/stat.h>

#include "live/program.h"
#include "live/record.h"

// A build with -g holds its worktree's path, in its debugging sections and so in its build ID. This
// gives the rest of an ELF file's sections, or NULL for any other file, or one with data after
// them.
static GBytes *read_code(GBytes *file)
{
    gsize size;
    const char *bytes = g_bytes_get_data(file, &size);
    const Elf64_Ehdr *head = (const void *)bytes;
    if (size < sizeof *head || memcmp(bytes, ELFMAG, SELFMAG) != 0 ||
        head->e_ident[EI_CLASS] != ELFCLASS64 || head->e_shoff % 8 || head->e_shoff >= size ||
        size - head->e_shoff < head->e_shnum * sizeof(Elf64_Shdr))
        return NULL;
    g_autoptr(GByteArray) code = g_byte_array_new();
    gsize end = head->e_shoff + head->e_shnum * sizeof(Elf64_Shdr);
    const Elf64_Shdr *sections = (const void *)(bytes + head->e_shoff);
    for (const Elf64_Shdr *each = sections; each < sections + head->e_shnum; each++) {
        end = each->sh_type == SHT_NOBITS ? end : MAX(end, each->sh_offset + each->sh_size);
        if (!(each->sh_flags & SHF_ALLOC) || each->sh_type == SHT_NOTE)
            continue;
        g_byte_array_append(code, (const void *)each, sizeof *each);
        if (each->sh_type != SHT_NOBITS && each->sh_offset < size)
            g_byte_array_append(code, (const void *)(bytes + each->sh_offset),
                                MIN(each->sh_size, size - each->sh_offset));
    }
    return end == size && code->len ? g_byte_array_free_to_bytes(g_steal_pointer(&code)) : NULL;
}

// Each file may hold the path of its own worktree, as in an RPATH or __FILE__, and that is no
// difference. Worktrees' paths have one length, and are what `path` and `other_path` begin with.
static gboolean equal_but_for_trees(GBytes *one, GBytes *other, const char *path,
                                    const char *other_path)
{
    gsize size, other_size, tree = strlen(path) == strlen(other_path) ? strlen(path) : 0;
    const char *a = g_bytes_get_data(one, &size), *b = g_bytes_get_data(other, &other_size);
    while (tree && path[tree - 1] == other_path[tree - 1])
        tree--;
    if (size != other_size || !size)
        return size == other_size;
    gsize done = 0;
    for (const char *found; tree && (found = memmem(a + done, size - done, path, tree));) {
        gsize at = found - a;
        if (memcmp(a + done, b + done, at - done) != 0 || memcmp(b + at, other_path, tree) != 0)
            return g_bytes_equal(one, other);
        done = at + tree;
    }
    return memcmp(a + done, b + done, size - done) == 0;
}

gboolean revision_files_match(const char *one, const char *other, gboolean as_code)
{
    g_autoptr(GBytes) a = map_file(one);
    g_autoptr(GBytes) b = map_file(other);
    if (!a || !b || equal_but_for_trees(a, b, one, other))
        return a && b;
    g_autoptr(GBytes) a_code = as_code ? read_code(a) : NULL;
    g_autoptr(GBytes) b_code = as_code ? read_code(b) : NULL;
    return a_code && b_code && equal_but_for_trees(a_code, b_code, one, other);
}

static gboolean has_all_names(const char *folder, const char *other)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    struct stat status;
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *twin = g_build_filename(other, name, NULL);
        if (lstat(twin, &status) < 0)
            return FALSE;
    }
    return TRUE;
}

static gboolean looks_alike(const char *path, FileUse uses, const char *twin)
{
    struct stat a = {0}, b = {0};
    if (lstat(path, &a) != lstat(twin, &b) || a.st_mode != b.st_mode)
        return FALSE;
    if (S_ISDIR(a.st_mode))
        return !(uses & USE_LISTING) || (has_all_names(path, twin) && has_all_names(twin, path));
    g_autofree char *a_link = g_file_read_link(path, NULL), *b_link = g_file_read_link(twin, NULL);
    // The loader reads a library in order to map it, but a program that is read is data.
    gboolean as_code = uses & USE_LIBRARY || (uses & USE_CONTENTS) == USE_PROGRAM;
    // Go and pytest look up every file of a folder, but do not care how long a document is.
    gboolean is_prose = g_regex_match_simple("/README[^/]*$|\\.(md|rst)$", path, G_REGEX_RAW, 0);
    return uses & USE_CONTENTS
               ? revision_files_match(path, twin, as_code)
               : (is_prose || a.st_size == b.st_size) && g_strcmp0(a_link, b_link) == 0;
}

gboolean revision_looks_alike(GHashTable *files, const char *tree, const char *other)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, files);
    const char *path;
    for (const TracedFile *file; g_hash_table_iter_next(&each, (void **)&path, (void **)&file);) {
        const char *own = path_inside(tree, path);
        g_autofree char *twin = own ? g_build_filename(other, own, NULL) : NULL;
        if (own && !(file->uses & USE_OUTPUT) && !looks_alike(path, file->uses, twin))
            return FALSE;
    }
    return TRUE;
}

// `go test` builds as it runs, and which of Go's own files it reads depends on what is cached. They
// can be passed over, since it reads all the program's sources every time, unless the program has C
// in it, whose headers it does not read. Returns a pattern for those files, or NULL.
static GRegex *find_go_tool_files(json_t *record)
{
    const char *path;
    json_t *entry;
    g_autofree char *root = NULL;
    json_object_foreach (json_object_get(record, "files"), path, entry) {
        const char *tools = strstr(path, "/pkg/tool/");
        if (!g_str_equal(json_get_text(entry, "use", ""), "program"))
            continue;
        if (program_is_called(path, "(^|-)(ld(\\.\\w+)?|lld|collect2|mold)$"))
            return NULL;
        if (!root && tools && g_str_has_suffix(path, "/link"))
            root = g_regex_escape_string(path, (int)(tools - path));
    }
    g_autofree char *pattern =
        g_strdup_printf("^%s/|^/usr/share/go-|/go-build\\d*/|/go/(pkg/mod|telemetry)/", root ?: "");
    return root ? g_regex_new(pattern, G_REGEX_RAW, 0, NULL) : NULL;
}

static gboolean has_outside_files_of(json_t *record, json_t *other)
{
    const char *path;
    json_t *entry, *files = json_object_get(record, "files");
    g_autoptr(GRegex) of_go = find_go_tool_files(other);
    json_object_foreach (json_object_get(other, "files"), path, entry)
        if (*path == '/' && !json_equal(entry, json_object_get(files, path)) &&
            !(of_go && g_regex_match(of_go, path, 0, NULL)))
            return FALSE;
    return TRUE;
}

// Two names for one commit are compared on purpose, to see the noise, and so do not count.
static gboolean is_like_baseline(const Spec *spec, const Study *study, const Variant *a)
{
    const Variant *b = a->baseline;
    json_t *commits = study->info.experiment.revisions;
    return !json_equal(json_object_get(commits, a->recipe->git),
                       json_object_get(commits, b->recipe->git)) &&
           !has_hooks(a->recipe) && !has_hooks(b->recipe) && !spec->relink &&
           a->recipe->load.kind == LOAD_NONE && b->recipe->load.kind == LOAD_NONE &&
           a->pins_key == b->pins_key && CPU_EQUAL(&a->cpus, &b->cpus) &&
           has_outside_files_of(record_of(study, a), record_of(study, b)) &&
           has_outside_files_of(record_of(study, b), record_of(study, a)) &&
           revision_looks_alike(a->seen.files, a->seen.tree, b->seen.tree) &&
           revision_looks_alike(b->seen.files, b->seen.tree, a->seen.tree);
}

static void note_if_identical(const Variants *variants, Study *study, const Variant *variant)
{
    for (guint i = variant->arm; i < variants->count; i += variants->arms)
        if (!variants->items[i].seen.identical)
            return;
    g_autoptr(json_t) patch =
        json_pack("{s{ss}}", "identical", variant->name, variant->baseline->name);
    json_object_update_recursive(study->info.observed, patch);
}

static gboolean is_comparable(const Variant *arm)
{
    const Sighting *base = &arm->baseline->seen;
    return arm != arm->baseline && arm->seen.tree && base->tree && base->whole &&
           arm->seen.traced && same_command(arm, arm->baseline);
}

gboolean revision_refuse_lone_failure(const Spec *spec, Study *study, const Variant *arm)
{
    g_autofree char *failure =
        is_comparable(arm) ? failure_beside(spec, &arm->seen, &arm->baseline->seen) : NULL;
    g_autofree char *reason = failure ? g_strdup_printf("'%s' %s", arm->name, failure) : NULL;
    if (reason)
        study_add_event(study, (Event){EVENT_REFUSE, .arm = (int)arm->arm, .reason = reason});
    return reason != NULL;
}

char *revision_compare(const Live *live, Study *study, const Variant *variant)
{
    const Spec *spec = live->control.spec;
    for (guint arm = 0; arm < live->variants->arms; arm++) {
        Variant *each = variants_get(live->variants, variant->case_index, arm);
        if ((each != variant && each->baseline != variant) || !is_comparable(each))
            continue;
        char *failure =
            each == variant ? failure_beside(spec, &each->seen, &each->baseline->seen) : NULL;
        if (failure)
            return failure;
        each->seen.alike_at_first = !revision_refuse_lone_failure(spec, study, each) &&
                                    each->seen.whole && is_like_baseline(spec, study, each);
    }
    return NULL;
}

// The arm that is waiting for a second trace of `variant`, which is that arm or its baseline.
static Variant *next_alike(const Variants *variants, const Variant *variant)
{
    for (guint arm = 0; arm < variants->arms; arm++) {
        Variant *each = variants_get(variants, variant->case_index, arm);
        if (each->seen.alike_at_first && (each == variant || each->baseline == variant))
            return each;
    }
    return NULL;
}

gboolean revision_needs_second_trace(const Variants *variants, const Variant *variant)
{
    return next_alike(variants, variant) != NULL;
}

// One side is enough: with the same files and the same state, the other takes the same path.
void revision_compare_again(const Variants *variants, Study *study, const Variant *variant,
                            gboolean whole)
{
    for (Variant *each; (each = next_alike(variants, variant));) {
        const Variant *other = each == variant ? each->baseline : each;
        each->seen.alike_at_first = FALSE;
        each->seen.identical = whole && revision_looks_alike(variant->seen.files,
                                                             variant->seen.tree, other->seen.tree);
        note_if_identical(variants, study, each);
    }
}
