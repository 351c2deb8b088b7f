// The files that flags tell aba to write. Each may replace an earlier output of its own kind, and
// nothing else: a slip such as `--junit *.yaml` must not cost the user a file.
#include <sys/stat.h>

#include "base/file.h"
#include "base/strv.h"
#include "cli/cli.h"
#include "folder/folder.h"

// The patterns know hyperfine's exports too. A page that only begins with such a table is not one.
#define PIPE_TABLE "\\A\\| Command \\| Mean(?!(?s:.*)\\n[^|\\n])"
static const char *const earlier_exports[EXPORT_KINDS] = {
    [EXPORT_JSON] = "\\A\\{\\s*\"results\":\\s*\\[\\s*(\\]|\\{\\s*\"command\")",
    [EXPORT_CSV] = "\\Acommand,mean,stddev,",
    [EXPORT_MARKDOWN] = PIPE_TABLE,
    [EXPORT_ASCIIDOC] = "\\A\\[cols=.*\\n\\|===\\n\\| Command(?s:.*)\\|===\\s*\\z",
    [EXPORT_ORGMODE] = PIPE_TABLE,
};
static const char earlier_junit[] = "\\A<\\?xml.*\\n<testsuites name=\"aba\"";

// In any format: the footer of text (which may wrap) and wikis, or the start of HTML, CSV or JSON.
static const char earlier_report[] =
    " · (.*\\n)?(\\d+ (trials?|runs)|no search)\\b.*(\\n\\w.*)?\\s*\\z"
    "|\\A<!DOCTYPE html>\\n(.*\\n){5}<style>\\nbody \\{ max-width: 60rem"
    "|\\A(case,metric,unit,baseline|experiment,(scope,case|case,metric)),"
    "|\\A\\{\\n  \"(experiments?|searches|bisections)\":";

gboolean overwrite_check(const Request *request, const char *path, const char *earlier,
                         GError **error)
{
    if (folder_owns(path, request->run.folder))
        return error_input(
            error,
            "%s belongs to a run folder, and aba would replace the data in it; name another path",
            path);
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode) || file.st_size == 0)
        return TRUE;
    g_auto(GStrv) read = STRV_JOIN(request->operands, STRV(request->overrides.input),
                                   STRV(request->commands.reference));
    if (file_is_named(path, read))
        return error_input(
            error, "this command reads %s, and aba would replace the data in it; name another path",
            path);
    g_autofree char *text = earlier ? file_read(path, MOST_JSON_BYTES, NULL, NULL) : NULL;
    return !earlier || (text && g_regex_match_simple(earlier, text, G_REGEX_RAW, 0)) ||
           error_input(error,
                       "%s exists, and is not an earlier output of the kind that would replace it; "
                       "name another path, or remove it",
                       path);
}

gboolean overwrite_check_report(const Request *request, const char *path, GError **error)
{
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return error_input(
            error,
            "--out: %s is not a plain file; without --out, the report goes to standard output",
            path);
    return overwrite_check(request, path, earlier_report, error);
}

gboolean overwrite_check_outputs(const Request *request, GError **error)
{
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint kind = 0; kind <= EXPORT_KINDS; kind++) {
        const char *path = kind < EXPORT_KINDS ? request->exports.paths[kind] : request->gate.junit;
        if (!path || g_str_equal(path, "-") || g_str_equal(path, "/dev/stdout") ||
            g_str_equal(path, "/dev/stderr") || g_str_equal(path, "/dev/null"))
            continue;
        if (!g_hash_table_add(taken, g_canonicalize_filename(path, NULL)))
            return error_input(error, "%s is named for two outputs; give each its own file", path);
        if (!overwrite_check(request, path,
                             kind < EXPORT_KINDS ? earlier_exports[kind] : earlier_junit, error))
            return FALSE;
    }
    return TRUE;
}
