#include "report/section.h"

#include <string.h>

#include "base/file.h"
#include "report/trend/trend.h"

enum { CODE_INDENT = 4, SHORTEST_FENCE = 3, PAGE_LIMIT = 1 << 28 };

// One pass over the page, which rewrites each region as it comes to the region's end. A region lies
// between the markers <!-- aba:begin NAME --> and <!-- aba:end NAME -->.
typedef struct {
    const UpdateRequest *request;
    Update *update;
    GHashTable *shown; // the sections that some region has
    GString *out;
    const char *text, *copied; // the page, and how far `out` has it
    guint line;
    char *region; // the name of the one that the scan is in, or NULL
    guint region_line;
    char fence; // the mark of the fenced block that the line is in, or 0
    gsize fence_length, fence_indent;
    const char *code_tag; // the element of code that the scan is in, or NULL
} Scan;

// Whether the line belongs to a fenced block of Markdown (CommonMark 4.5), as fence or content.
static gboolean in_fence(Scan *scan, const char *line, const char *end)
{
    gsize indent = strspn(line, " \t");
    const char *mark = line + indent;
    gsize length = *mark == '`' ? strspn(mark, "`") : strspn(mark, "~");
    if (scan->fence) {
        if (*mark == scan->fence && length >= scan->fence_length &&
            indent < scan->fence_indent + CODE_INDENT &&
            mark + length + strspn(mark + length, " \t\r") >= end)
            scan->fence = 0;
        return TRUE;
    }
    if (length < SHORTEST_FENCE ||
        (*mark == '`' && memchr(mark + length, '`', end - mark - length)))
        return FALSE;
    scan->fence = *mark;
    scan->fence_length = length;
    scan->fence_indent = indent;
    return TRUE;
}

static gboolean is_tag(const char *at, const char *name)
{
    gsize length = strlen(name);
    return g_ascii_strncasecmp(at, name, length) == 0 && (at[length] == '>' || at[length] == ' ');
}

// Wikitext shows markers as code inside these elements.
static void follow_tag(Scan *scan, const char *at, const char *end)
{
    static const char *const tags[] = {"pre", "nowiki", "syntaxhighlight", "source"};
    const char *close = memchr(at, '>', end - at);
    if (scan->code_tag) {
        if (at[1] == '/' && is_tag(at + 2, scan->code_tag))
            scan->code_tag = NULL;
        return;
    }
    for (guint i = 0; i < G_N_ELEMENTS(tags); i++)
        if (is_tag(at + 1, tags[i]) && close && close[-1] != '/')
            scan->code_tag = tags[i];
}

// What follows the code span that starts at `at`; or what follows its ticks, when it never closes.
static const char *skip_code_span(const char *at, const char *end)
{
    gsize ticks = strspn(at, "`");
    for (const char *next = at + ticks; (next = memchr(next, '`', end - next));) {
        gsize found = strspn(next, "`");
        next += found;
        if (found == ticks)
            return next;
    }
    return at + ticks;
}

static gboolean is_named(const Study *study, const char *name)
{
    g_autofree char *path = study->source ? g_canonicalize_filename(study->source, NULL) : NULL;
    g_autofree char *folder = path ? g_path_get_basename(path) : NULL;
    return g_strcmp0(folder, name) == 0 || strcmp(study->design->name, name) == 0 ||
           g_strcmp0(study->info.title, name) == 0;
}

// A region may hold only some of the runs that were plotted, and must not show the others' plot.
static const GPtrArray *figures_of_trend(const UpdateRequest *request, const Section *trend)
{
    if (!request->all_figures || request->format != FORMAT_MARKDOWN)
        return NULL;
    g_autoptr(json_t) wanted = trend->type->plot_data(trend);
    for (guint i = 0; i < request->plotted->len; i++) {
        const Section *other = request->plotted->pdata[i];
        g_autoptr(json_t) drawn = other->type == trend->type ? other->type->plot_data(other) : NULL;
        if (json_equal(drawn, wanted))
            return request->all_figures->pdata[i];
    }
    return NULL;
}

// NULL when nothing belongs in the region. Adds the sections in it to `shown`.
static char *tables_for(const UpdateRequest *request, const char *name, GHashTable *shown)
{
    const GPtrArray *sections = request->sections;
    gboolean index = strcmp(name, "index") == 0;
    g_autoptr(GPtrArray) named = g_ptr_array_new();
    for (guint i = 0; i < sections->len; i++) {
        Section *section = sections->pdata[i];
        if (index || is_named(section->study, name)) {
            g_ptr_array_add(named, section);
            g_hash_table_add(shown, section);
        }
    }
    if (named->len == 0)
        return NULL;
    g_autoptr(GPtrArray) chosen = request->each_run ? g_ptr_array_ref(named) : trends_gather(named);
    Page *page = page_new((Style){.format = request->format});
    page->embedded = TRUE;
    if (index)
        sections_add_index(page, chosen);
    for (guint i = 0; !index && i < chosen->len; i++) {
        const Section *section = chosen->pdata[i];
        g_autofree char *heading = section->type->heading(section, request->format, TRUE);
        page_heading(page, 2, chosen->len > 1 ? heading : NULL);
        gboolean is_trend = !g_ptr_array_find(named, section, NULL);
        section->type->body(page, section, is_trend ? figures_of_trend(request, section) : NULL);
    }
    return page_finish(page, NULL);
}

// A plot that an earlier update linked to is kept for as long as the tables do not change.
static gboolean differs_only_in_plots(const char *old, const char *new)
{
    g_autoptr(GRegex) link =
        g_regex_new("^!\\[.*\\)\\R\\R", G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autofree char *bare = g_regex_replace_literal(link, old, -1, 0, "", 0, NULL);
    return g_strcmp0(bare, new) == 0;
}

// The line end that follows `at`, or the page's first if none does.
static const char *line_end_at(const char *text, const char *at)
{
    const char *end = strchr(at, '\n') ?: strchr(text, '\n');
    return end && end > text && end[-1] == '\r' ? "\r\n" : "\n";
}

// Appends what the region should hold, which is what it holds now unless that is stale.
static void rewrite_region(Scan *scan, const char *end)
{
    g_autofree char *old = g_strndup(scan->copied, end - scan->copied);
    g_autofree char *tables = tables_for(scan->request, scan->region, scan->shown);
    g_autofree char *padded = g_strconcat("\n\n", tables, "\n", NULL);
    g_auto(GStrv) lines = g_strsplit(padded, "\n", -1);
    g_autofree char *wanted = g_strjoinv(line_end_at(scan->text, scan->copied), lines);
    gboolean stale = tables && strcmp(old, wanted) != 0 && !differs_only_in_plots(old, wanted);
    if (!tables || stale)
        g_ptr_array_add(stale ? scan->update->stale : scan->update->unused, g_strdup(scan->region));
    g_string_append(scan->out, stale ? wanted : old);
}

// `words` are those of the comment that lies from `start` to `end`.
static gboolean take_marker(Scan *scan, char *words, const char *start, const char *end,
                            GError **error)
{
    gsize length = strcspn(words, " \t");
    const char *name = g_strchug(words + length + (words[length] != '\0'));
    words[length] = '\0';
    gboolean begins = strcmp(words, "aba:begin") == 0;
    if (!begins && strcmp(words, "aba:end") != 0)
        return TRUE;
    if (!*name)
        return error_input(error, "%s needs the name of an experiment or a folder after it", words);
    if (scan->region && (begins || strcmp(scan->region, name) != 0))
        return error_input(error, "%s %s comes before the end of %s, begun on line %u", words, name,
                           scan->region, scan->region_line);
    if (!begins && !scan->region)
        return error_input(error, "aba:end %s has no <!-- aba:begin %s --> before it", name, name);
    if (begins)
        g_string_append_len(scan->out, scan->copied, end - scan->copied);
    else
        rewrite_region(scan, start);
    g_free(scan->region);
    scan->region = begins ? g_strdup(name) : NULL;
    scan->region_line = scan->line;
    scan->copied = begins ? end : start;
    return TRUE;
}

static gboolean scan_line(Scan *scan, const char *at, const char *end, GError **error)
{
    gboolean markdown = scan->request->format == FORMAT_MARKDOWN;
    if (markdown && (in_fence(scan, at, end) || strspn(at, " ") >= CODE_INDENT || *at == '\t'))
        return TRUE;
    while (at < end) {
        const char *close = NULL;
        if (markdown && *at == '`') {
            at = skip_code_span(at, end);
        } else if (!scan->code_tag && strncmp(at, "<!--", 4) == 0 &&
                   (close = g_strstr_len(at + 4, end - at - 4, "-->"))) {
            g_autofree char *words = g_strstrip(g_strndup(at + 4, close - at - 4));
            if (!take_marker(scan, words, at, close + 3, error))
                return FALSE;
            at = close + 3;
        } else {
            if (*at == '<' && scan->request->format == FORMAT_MEDIAWIKI)
                follow_tag(scan, at, end);
            at++;
        }
    }
    return TRUE;
}

// Markers that are shown as code do not count, and unpaired ones are an error.
static gboolean scan_page(Scan *scan, GError **error)
{
    const char *line = g_str_has_prefix(scan->text, "\xEF\xBB\xBF") ? scan->text + 3 : scan->text;
    for (scan->line = 1; *line; scan->line++) {
        const char *end = strchrnul(line, '\n');
        if (!scan_line(scan, line, end, error))
            return FALSE;
        line = *end ? end + 1 : end;
    }
    scan->line = scan->region_line;
    return !scan->region ||
           error_input(error, "aba:begin %s has no end; add <!-- aba:end %s --> after it",
                       scan->region, scan->region);
}

static gboolean check_all_shown(const UpdateRequest *request, GHashTable *shown, GError **error)
{
    for (guint i = 0; i < request->sections->len; i++) {
        const Section *section = request->sections->pdata[i];
        const char *name = section->study->design->name;
        if (!g_hash_table_contains(shown, section))
            return error_input(error,
                               "%s has no place for %s; add the lines <!-- aba:begin %s --> and "
                               "<!-- aba:end %s -->, outside any code block",
                               request->path, section->study->source ?: name, name, name);
    }
    return TRUE;
}

void update_free(Update *update)
{
    g_free(update->text);
    g_ptr_array_unref(update->stale);
    g_ptr_array_unref(update->unused);
    g_free(update);
}

Update *update_prepare(const UpdateRequest *request, GError **error)
{
    gsize length = 0;
    g_autofree char *text = file_read(request->path, PAGE_LIMIT, &length, error);
    if (text && strlen(text) != length)
        error_input(error, "%s: this is UTF-16, or not text; save it as UTF-8", request->path);
    if (!text || strlen(text) != length)
        return NULL;
    g_autoptr(GHashTable) shown = g_hash_table_new(NULL, NULL);
    g_autoptr(Update) update = g_new0(Update, 1);
    update->stale = g_ptr_array_new_with_free_func(g_free);
    update->unused = g_ptr_array_new_with_free_func(g_free);
    Scan scan = {request, update, shown, g_string_new(NULL), .text = text, .copied = text};
    gboolean sound = scan_page(&scan, error);
    if (!sound)
        g_prefix_error(error, "%s:%u: ", request->path, scan.line);
    g_free(scan.region);
    update->text = g_string_free(g_string_append(scan.out, scan.copied), FALSE);
    return sound && check_all_shown(request, shown, error) ? g_steal_pointer(&update) : NULL;
}
