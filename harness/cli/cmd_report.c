// aba report: tables, plots and pages from stored runs and other tools' files.
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/cli.h"
#include "report/trend/trend.h"

enum { STATUS_STALE = 1 };

// Where the report goes, as the flags have it.
typedef struct {
    char *paths[FORMAT_HTML + 1]; // by Format: NULL if it is not wanted, and "" for standard output
    char *folder;                 // that they are in
    const char *plots;            // the folder for the plots' own files, or NULL
} Outputs;

static void outputs_clear(Outputs *outputs)
{
    for (guint i = 0; i < G_N_ELEMENTS(outputs->paths); i++)
        g_free(outputs->paths[i]);
    g_free(outputs->folder);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Outputs, outputs_clear)

static gboolean names_folder(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return g_file_test(path, G_FILE_TEST_IS_DIR);
    return g_str_has_suffix(path, "/") || !strchr(name + 1, '.');
}

static gboolean choose_outputs(const Request *request, Outputs *outputs, GError **error)
{
    static const char *const names[] = {
        [FORMAT_TEXT] = "report.txt",       [FORMAT_JSON] = "report.json",
        [FORMAT_CSV] = "report.csv",        [FORMAT_MARKDOWN] = "report.md",
        [FORMAT_MEDIAWIKI] = "report.wiki", [FORMAT_HTML] = "report.html"};
    const char *out = request->output.path;
    if (out && !*out)
        return error_input(error, "--out needs the name of a file or a folder");
    gboolean is_folder = out && names_folder(out), given = request->output.format.given;
    Format chosen = given ? request_format(request) : FORMAT_MARKDOWN;
    if (out && !is_folder && !given && !format_from_path(out, &chosen))
        return error_input(error,
                           "--out: the ending of %s names no format; use .md, .wiki, .html, "
                           ".csv, .json or .txt, give --format, or end a folder with /",
                           out);
    outputs->folder = is_folder ? g_strdup(out) : g_path_get_dirname(out ?: ".");
    outputs->plots = request->output.plots ?: is_folder ? out : NULL;
    for (Format format = 0; format < G_N_ELEMENTS(names); format++) {
        if (is_folder && !given ? format == FORMAT_TEXT || format == FORMAT_JSON : format != chosen)
            continue;
        outputs->paths[format] =
            is_folder ? g_build_filename(out, names[format], NULL) : g_strdup(out ?: "");
        if (out && !overwrite_check_report(request, outputs->paths[format], error))
            return FALSE;
    }
    return TRUE;
}

static gboolean make_folder(const char *path, GError **error)
{
    return !path || g_mkdir_with_parents(path, 0777) == 0 ||
           error_input(error, "cannot make the folder %s: %s", path, g_strerror(errno));
}

static void tell(const char *subject, const char *what, const GPtrArray *names)
{
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "%s: %s", subject, what);
    for (guint i = 0; i < names->len; i++)
        g_string_append_printf(line, "%s%s", i ? ", " : " ", (char *)names->pdata[i]);
    g_autofree char *printable = text_printable(line->str, -1, FALSE);
    text_tell("%s", printable);
}

// What people read has a trend in place of its runs.
static GPtrArray *sections_shown(const Request *request, const GPtrArray *sections)
{
    return request->output.each_run ? g_ptr_array_ref((GPtrArray *)sections)
                                    : trends_gather(sections);
}

// The tables are written even when the plots fail, which is an error only if --plots asked for
// them.
static gboolean write_outputs(const Request *request, const Outputs *outputs,
                              const GPtrArray *sections, GError **error)
{
    if (!make_folder(outputs->folder, error) || !make_folder(outputs->plots, error))
        return FALSE;
    g_autoptr(GError) no_plots = NULL;
    g_autoptr(GPtrArray) shown = sections_shown(request, sections);
    gboolean has_plots = ((const Section *)sections->pdata[0])->type->plot_data != NULL;
    g_autoptr(GPtrArray) figures =
        has_plots && (outputs->plots || outputs->paths[FORMAT_HTML])
            ? plots_draw(shown, outputs->plots, outputs->folder, &no_plots)
            : NULL;
    for (Format format = 0; format < G_N_ELEMENTS(outputs->paths); format++) {
        const char *path = outputs->paths[format];
        if (!path)
            continue;
        // What programs read keeps every run, and has the trends as well.
        g_autoptr(GPtrArray) all =
            format == FORMAT_JSON || format == FORMAT_CSV ? trends_append(sections) : NULL;
        Style style = {format, !*path && print_style(request).colour};
        g_autofree char *text = sections_report(all ?: shown, style, all ? NULL : figures);
        if (!*path)
            fputs(text, stdout);
        else if (!file_replace(path, text, error))
            return FALSE;
    }
    if (no_plots && request->output.plots) {
        g_propagate_error(error, g_steal_pointer(&no_plots));
        return FALSE;
    }
    if (no_plots)
        text_warn("the report has no plots: %s", no_plots->message);
    return TRUE;
}

static gboolean choose_page_format(const Request *request, Format *format, GError **error)
{
    if (request->output.format.given)
        *format = request_format(request);
    else if (!format_from_path(request->output.update, format) || *format == FORMAT_TEXT)
        *format = FORMAT_MARKDOWN;
    if (*format != FORMAT_MARKDOWN && *format != FORMAT_MEDIAWIKI && *format != FORMAT_HTML)
        return error_input(error, "--update writes markdown, mediawiki or html, and not %s",
                           format_names[*format]);
    return TRUE;
}

static int rewrite_page(const Request *request, const UpdateRequest *page, GError **error)
{
    g_autoptr(Update) update = update_prepare(page, error);
    if (!update)
        return ERROR_INPUT;
    gboolean stale = update->stale->len > 0;
    if (update->unused->len > 0)
        tell(page->path, "left alone, since no folder was given for them:", update->unused);
    if (stale && request->output.check) {
        tell(page->path, "stale; run this again without --check to rewrite:", update->stale);
        return STATUS_STALE;
    }
    if (stale && !file_replace(page->path, update->text, error))
        return ERROR_RUN;
    tell(page->path, stale ? "rewrote" : "up to date", update->stale);
    return 0;
}

static int update_page(const Request *request, const GPtrArray *sections, GError **error)
{
    UpdateRequest page = {request->output.update, .sections = sections,
                          .each_run = request->output.each_run};
    const char *plots = request->output.plots;
    if (!choose_page_format(request, &page.format, error))
        return ERROR_INPUT;
    if (!plots)
        return rewrite_page(request, &page, error);
    // A page that is refused gets no plots, and one whose plots fail still gets its tables.
    g_autoptr(Update) tried = update_prepare(&page, error);
    if (!tried)
        return ERROR_INPUT;
    g_autoptr(GError) no_plots = NULL;
    g_autoptr(GPtrArray) shown = sections_shown(request, sections);
    g_autofree char *folder = g_path_get_dirname(page.path);
    g_autoptr(GPtrArray) figures =
        make_folder(plots, &no_plots) ? plots_draw(shown, plots, folder, &no_plots) : NULL;
    page.plotted = shown;
    page.all_figures = figures;
    int status = rewrite_page(request, &page, error);
    if (status != 0 || figures)
        return status;
    g_propagate_error(error, g_steal_pointer(&no_plots));
    return ERROR_RUN;
}

static gboolean check_flags(const Request *request, GError **error)
{
    if (request->output.check && !request->output.update)
        return error_input(error, "--check tells whether a page is stale; name it with --update");
    if (request->output.check && request->output.plots)
        return error_input(error, "--check writes nothing, so leave out --plots");
    if (request->output.update && request->output.path)
        return error_input(error, "--update and --out each say where the report goes; give one");
    return !request->output.update || overwrite_check(request, request->output.update, NULL, error);
}

int command_report(const Request *request, GError **error)
{
    g_auto(Outputs) outputs = {0};
    if (!check_flags(request, error) || !choose_outputs(request, &outputs, error))
        return ERROR_INPUT;
    g_auto(WorkflowResult) result = {0};
    if (!workflow_read(request, &result, error))
        return ERROR_INPUT;
    history_place_runs(result.studies);
    const GPtrArray *sections = result.sections;
    if (request->output.update)
        return update_page(request, sections, error);
    return write_outputs(request, &outputs, sections, error) ? 0 : ERROR_RUN;
}
