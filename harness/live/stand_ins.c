// Finds an outside file that has taken the place of one that differs between two revisions. It may
// have been used by a trial, by the build, or by a server that was running before aba began.
#include "live/revision.h"

#include <stdlib.h>
#include <string.h>

#include "live/program.h"
#include "process/server_owner.h"

enum { LONGEST_COMPARED_TEXT = 4 << 20 };
#define IN_PLACE_OF " in place of its own "
#define DIFFERS ", which differs between the revisions; "
#define OR_RENAME ", or give a file that both are to share another name"
#define START_SERVER "start one for each revision in its `setup`, at an address of its own"

// By tree, the TracedFile that were opened during its first build. It lasts as long as the process,
// since a bisection's worktrees outlast its runs.
static GHashTable *builds;

typedef struct {
    const char *tree, *other, *users;
    GHashTable *used;  // TracedFile, of the trial
    GHashTable *built; // those of the build, where they count as used too; or NULL
} Search;

static char **read_lines(const char *path)
{
    g_autoptr(GBytes) bytes = map_file(path);
    gsize size = bytes ? g_bytes_get_size(bytes) : 0;
    g_autofree char *text = size && size < LONGEST_COMPARED_TEXT
                                ? g_strndup(g_bytes_get_data(bytes, NULL), size)
                                : NULL;
    return g_strsplit(text && strlen(text) == size ? text : "", "\n", -1);
}

// Two texts are versions of one file when at least half of their lines are the same.
static gboolean are_versions(const char *one, const char *other)
{
    g_auto(GStrv) a = read_lines(one);
    g_auto(GStrv) b = read_lines(other);
    g_autoptr(GHashTable) lines = g_hash_table_new(g_str_hash, g_str_equal);
    for (char **line = a; *line; line++)
        if (**line)
            g_hash_table_add(lines, *line);
    guint all = g_hash_table_size(lines), shared = 0;
    for (char **line = b; *line; line++) {
        all += **line != '\0';
        shared += g_hash_table_remove(lines, *line);
    }
    return shared && 4 * shared >= all;
}

// A file's name without the version that may follow ".so".
static char *plain_name(const char *path)
{
    char *name = g_path_get_basename(path), *version = strstr(name, ".so.");
    if (version)
        version[strlen(".so")] = '\0';
    return name;
}

static gboolean is_archive(const char *path)
{
    return g_str_has_suffix(path, ".a");
}

// A build opens an archive in order to make it, so that is no sign that anything was linked to it.
static gboolean is_unused_change(const Search *search, const char *own, const char *twin)
{
    g_autofree char *real = realpath(own, NULL);
    return real && !(input_uses(search->used, real) & USE_CONTENTS) &&
           !(search->built && !is_archive(own) && input_uses(search->built, real)) &&
           g_file_test(twin, G_FILE_TEST_IS_REGULAR) && !revision_files_match(own, twin, TRUE);
}

// Whether the outside file at `path` has taken the place of `own`, which has the same name.
static gboolean stands_in(const Search *search, const char *path, const char *own)
{
    const char *relative = path_inside(search->tree, own);
    g_autofree char *twin = g_build_filename(search->other, relative, NULL);
    if (!is_unused_change(search, own, twin) || revision_files_match(own, path, TRUE))
        return FALSE;
    return g_strcmp0(path_inside(search->users, path), relative) == 0 || is_archive(path) ||
           (program_is_compiled(path) && program_is_compiled(own)) ||
           revision_files_match(path, twin, TRUE) || are_versions(path, own);
}

// Returns "PATH in place of its own NAME" for one of the `outside` paths, or NULL.
static char *find_stand_in(const Search *search, const GPtrArray *outside)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < outside->len; i++) {
        g_ptr_array_add(names, plain_name(outside->pdata[i]));
        g_hash_table_add(known, names->pdata[i]);
    }
    char *found = NULL;
    FTS *walk = outside->len ? walk_begin(search->tree) : NULL;
    for (const FTSENT *entry; walk && (entry = walk_next(walk));) {
        g_autofree char *name = plain_name(entry->fts_name);
        for (guint i = 0; !found && g_hash_table_contains(known, name) && i < names->len; i++)
            if (g_str_equal(names->pdata[i], name) &&
                stands_in(search, outside->pdata[i], entry->fts_path))
                found = g_strconcat(outside->pdata[i], IN_PLACE_OF,
                                    path_inside(search->tree, entry->fts_path), NULL);
    }
    return found;
}

// The names in the tree that match `pattern`, of files that differ and that nothing used.
static GPtrArray *list_unused_changes(const Search *search, const char *pattern)
{
    g_autoptr(GRegex) is_wanted = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    GPtrArray *found = g_ptr_array_new_with_free_func(g_free);
    FTS *walk = walk_begin(search->tree);
    for (const FTSENT *entry; (entry = walk_next(walk));) {
        const char *relative = path_inside(search->tree, entry->fts_path);
        g_autofree char *twin = g_build_filename(search->other, relative, NULL);
        if (relative && g_regex_match(is_wanted, relative, 0, NULL) &&
            is_unused_change(search, entry->fts_path, twin))
            g_ptr_array_add(found, g_strdup(relative));
    }
    return found;
}

// An object's table of symbols has the name of its source, between two zero bytes.
static gboolean is_compiled_from(const char *path, const char *source)
{
    g_autoptr(GBytes) bytes = map_file(path);
    g_autofree char *name = g_path_get_basename(source), *entry = g_strconcat(" ", name, NULL);
    *entry = '\0';
    return bytes && g_bytes_get_size(bytes) &&
           memmem(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), entry, strlen(name) + 2);
}

// Like find_stand_in, for an outside object or archive that took the place of a source.
static char *find_compiled_stand_in(const Search *search, const GPtrArray *outside)
{
    g_autoptr(GPtrArray) sources = NULL;
    for (guint i = 0; i < outside->len; i++) {
        const char *path = outside->pdata[i];
        if (!is_archive(path) && !g_str_has_suffix(path, ".o"))
            continue;
        sources = sources ?: list_unused_changes(search, "\\.(c|cc|cpp|cxx|f|f90)$");
        for (guint s = 0; s < sources->len; s++)
            if (is_compiled_from(path, sources->pdata[s]))
                return g_strconcat(path, IN_PLACE_OF, sources->pdata[s], NULL);
    }
    return NULL;
}

// Tracing a build would double its time. So aba watches where another copy of the project is likely
// to lie: the user's tree, the compiler's own folders, and those that the build is told of.
Openings *stand_ins_watch_build(const Launch *launch)
{
    g_autofree char *tree = revision_tree(launch->directory),
                    *words = g_strjoinv(" ", launch->argv);
    g_autoptr(GString) told = g_string_new("/usr/include /usr/local/include /usr/local/lib");
    g_string_append_printf(told, " %s", words);
    for (char **variable = launch->envp; *variable; variable++)
        if (g_regex_match_simple(
                "^(CPATH|\\w*INCLUDE_PATH|LIBRARY_PATH|CMAKE_PREFIX_PATH|\\w*FLAGS)=", *variable,
                G_REGEX_RAW, 0))
            g_string_append_printf(told, " %s", *variable);
    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(folders, revision_tree(NULL));
    g_auto(GStrv) parts =
        g_regex_split_simple("[\\s'\"=:;,]+(?:-[IL])?", told->str, G_REGEX_RAW, 0);
    for (char **part = parts; *part; part++) {
        char *real = **part == '/' ? realpath(*part, NULL) : NULL;
        if (real)
            g_ptr_array_add(folders, real);
    }
    g_ptr_array_add(folders, NULL);
    return openings_watch(tree, (char **)folders->pdata);
}

void stand_ins_keep_build(const char *directory, Openings *openings)
{
    builds = builds
                 ?: g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                          (GDestroyNotify)g_hash_table_unref);
    GHashTable *files = trace_files_new();
    openings_finish(openings, files);
    g_hash_table_insert(builds, revision_tree(directory), files);
}

// Anyone may have opened a file during one build, so it must have been opened during both. An
// installed program or shared library is left out, since the compiler itself may have run it.
static char *check_build(Search search)
{
    GHashTable *others = builds ? g_hash_table_lookup(builds, search.other) : NULL;
    search.built = others ? g_hash_table_lookup(builds, search.tree) : NULL;
    g_autoptr(GList) paths = search.built ? g_hash_table_get_keys(search.built) : NULL;
    g_autoptr(GPtrArray) outside = g_ptr_array_new();
    for (const GList *each = paths; each; each = each->next) {
        FileUse uses = traced_uses(others, each->data);
        if (!path_inside(search.tree, each->data) && !path_inside(search.other, each->data) &&
            (path_inside(search.users, each->data) ? uses : uses == USE_READ))
            g_ptr_array_add(outside, each->data);
    }
    g_autofree char *found =
        find_stand_in(&search, outside) ?: find_compiled_stand_in(&search, outside);
    return found ? g_strconcat("was built with ", found, DIFFERS,
                               "have the build reach it by a relative path" OR_RENAME, NULL)
                 : NULL;
}

// An interpreter has long since closed the sources that it read, so any in its language may be one.
static const char *source_pattern(const char *program)
{
    static const char *const languages[][2] = {
        {"/(python|pypy)[0-9.]*$", "\\.py$"},
        {"/(node(js)?|deno|bun)$", "\\.[cm]?[jt]sx?$"},
        {"/ruby[0-9.]*$", "\\.rb$"},
        {"/php[^/]*$", "\\.php$"},
        {"/perl[0-9.]*$", "\\.p[lm]$"},
        {"/java$", "\\.(jar|class)$"},
        {"/go-build", "\\.go$"},
    };
    for (guint i = 0; i < G_N_ELEMENTS(languages); i++)
        if (g_regex_match_simple(languages[i][0], program, G_REGEX_RAW, 0))
            return languages[i][1];
    return NULL;
}

static char *check_server(const Search *search, const char *address)
{
    g_auto(ServerOwner) server = server_owner_find(address);
    if (!server.program || path_inside(search->tree, server.folder))
        return NULL;
    g_autofree char *found = find_stand_in(search, server.files);
    if (found)
        return g_strconcat("reached a server at ", address, " that uses ", found,
                           DIFFERS START_SERVER, NULL);
    gboolean is_users = path_inside(search->users, server.folder) != NULL;
    for (guint i = 0; i < server.files->len; i++)
        is_users |= path_inside(search->users, server.files->pdata[i]) != NULL;
    const char *pattern = is_users ? source_pattern(server.program) : NULL;
    g_autoptr(GPtrArray) sources = pattern ? list_unused_changes(search, pattern) : NULL;
    if (!sources || !sources->len)
        return NULL;
    return g_strconcat("reached a server at ", address,
                       " that runs from your own tree, and never used its own ", sources->pdata[0],
                       DIFFERS START_SERVER, NULL);
}

char *stand_ins_check(const Sighting *seen, const char *other, const GPtrArray *outside)
{
    g_autofree char *users = revision_tree(NULL);
    Search search = {seen->tree, other, users, .used = seen->files};
    g_autofree char *found = find_stand_in(&search, outside);
    if (found)
        return g_strconcat("used ", found, DIFFERS,
                           "reach it by a relative path, in the command or a variable such as "
                           "PYTHONPATH" OR_RENAME,
                           NULL);
    return check_build(search) ?: seen->server ? check_server(&search, seen->server) : NULL;
}
