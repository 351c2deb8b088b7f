#include "report/section.h"

#include <string.h>

#include "base/file.h"
#include "report/trend/trend.h"

// A part of the page that aba may rewrite: <!-- aba:begin NAME --> ... <!-- aba:end NAME -->
typedef struct {
    char *name;
    guint line;       // of the opening marker
    gsize start, end; // the bytes between the markers
} Region;

enum { CODE_INDENT = 4, SHORTEST_FENCE = 3 };

typedef struct {
    const char *text, *path;
    Format format;
    GArray *regions;
    gboolean open; // the last region has not ended
    guint line;
    char fence; // the mark of the fenced block that the line is in, or 0
    gsize fence_length, fence_indent;
    const char *code_tag; // the element of code that the scan is in, or NULL
} Scan;

static gboolean is_blank(const char *from, const char *to)
{
    return from + strspn(from, " \t\r") >= to;
}

// Whether the line belongs to a fenced block of Markdown (CommonMark 4.5), as fence or content.
static gboolean in_fence(Scan *scan, const char *line, const char *end)
{
    gsize indent = strspn(line, " \t");
    const char *mark = line + indent;
    gsize length = *mark == '`' ? strspn(mark, "`") : strspn(mark, "~");
    if (scan->fence) {
        if (*mark == scan->fence && length >= scan->fence_length &&
            indent < scan->fence_indent + CODE_INDENT && is_blank(mark + length, end))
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

static Region *last_region(const Scan *scan)
{
    return &g_array_index(scan->regions, Region, scan->regions->len - 1);
}

static gboolean take_marker(Scan *scan, char *words, gsize start, gsize end, GError **error)
{
    gsize length = strcspn(words, " \t");
    const char *name = g_strchug(words + length + (words[length] != '\0'));
    words[length] = '\0';
    gboolean begins = strcmp(words, "aba:begin") == 0;
    if (!begins && strcmp(words, "aba:end") != 0)
        return TRUE;
    if (!*name)
        return error_input(error, "%s:%u: %s needs the name of an experiment or a folder after it",
                           scan->path, scan->line, words);
    if (scan->open && (begins || strcmp(last_region(scan)->name, name) != 0))
        return error_input(error, "%s:%u: %s %s comes before the end of %s, begun on line %u",
                           scan->path, scan->line, words, name, last_region(scan)->name,
                           last_region(scan)->line);
    if (!begins && !scan->open)
        return error_input(error, "%s:%u: aba:end %s has no <!-- aba:begin %s --> before it",
                           scan->path, scan->line, name, name);
    if (begins) {
        Region region = {.name = g_strdup(name), .line = scan->line, .start = end};
        g_array_append_val(scan->regions, region);
    } else {
        last_region(scan)->end = start;
    }
    scan->open = begins;
    return TRUE;
}

static gboolean scan_line(Scan *scan, const char *at, const char *end, GError **error)
{
    gboolean markdown = scan->format == FORMAT_MARKDOWN;
    if (markdown && (in_fence(scan, at, end) || strspn(at, " ") >= CODE_INDENT || *at == '\t'))
        return TRUE;
    while (at < end) {
        const char *close = NULL;
        if (markdown && *at == '`') {
            at = skip_code_span(at, end);
        } else if (!scan->code_tag && strncmp(at, "<!--", 4) == 0 &&
                   (close = g_strstr_len(at + 4, end - at - 4, "-->"))) {
            g_autofree char *words = g_strstrip(g_strndup(at + 4, close - at - 4));
            if (!take_marker(scan, words, at - scan->text, close + 3 - scan->text, error))
                return FALSE;
            at = close + 3;
        } else {
            if (*at == '<' && scan->format == FORMAT_MEDIAWIKI)
                follow_tag(scan, at, end);
            at++;
        }
    }
    return TRUE;
}

static void region_clear(void *data)
{
    g_free(((Region *)data)->name);
}

// The regions in the page's order. Markers shown as code do not count, and unpaired ones are an
// error.
static GArray *markers_find(const char *text, Format format, const char *path, GError **error)
{
    g_autoptr(GArray) regions = g_array_new(FALSE, FALSE, sizeof(Region));
    g_array_set_clear_func(regions, region_clear);
    Scan scan = {.text = text, .path = path, .format = format, .regions = regions, .line = 1};
    const char *line = strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? text + 3 : text;
    for (; *line; scan.line++) {
        const char *end = strchrnul(line, '\n');
        if (!scan_line(&scan, line, end, error))
            return NULL;
        line = *end ? end + 1 : end;
    }
    if (!scan.open)
        return g_steal_pointer(&regions);
    const Region *last = last_region(&scan);
    error_input(error, "%s:%u: aba:begin %s has no end; add <!-- aba:end %s --> after it", path,
                last->line, last->name, last->name);
    return NULL;
}

// That of the line which `at` is in, or of the page's first line when that one has none.
static const char *line_end_at(const char *text, gsize at)
{
    const char *end = strchr(text + at, '\n');
    end = end ? end : strchr(text, '\n');
    return end && end > text && end[-1] == '\r' ? "\r\n" : "\n";
}

// What belongs between a region's markers for `content`, in the page's own line ends.
static char *markers_content(const char *text, const Region *region, const char *content)
{
    g_autofree char *padded = g_strconcat("\n\n", content, "\n", NULL);
    g_auto(GStrv) lines = g_strsplit(padded, "\n", -1);
    return g_strjoinv(line_end_at(text, region->start), lines);
}

enum { PAGE_LIMIT = 1 << 28 };

void update_free(Update *update)
{
    if (!update)
        return;
    g_free(update->text);
    g_ptr_array_unref(update->stale);
    g_ptr_array_unref(update->unused);
    g_free(update);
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
        if (index ? section->type->answer != NULL : is_named(section->study, name)) {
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
        if (chosen->len > 1 && section->type->answer)
            section_add_heading(page, section, TRUE);
        gboolean is_trend = !g_ptr_array_find(named, section, NULL);
        section->type->body(page, section, is_trend ? figures_of_trend(request, section) : NULL);
    }
    return page_finish(page, NULL);
}

static gboolean check_all_shown(const char *path, const GPtrArray *sections, GHashTable *shown,
                                GError **error)
{
    for (guint i = 0; i < sections->len; i++) {
        const Study *study = ((const Section *)sections->pdata[i])->study;
        const char *name = study->design->name;
        if (!g_hash_table_contains(shown, sections->pdata[i]))
            return error_input(error,
                               "%s has no place for %s; add the lines <!-- aba:begin %s --> and "
                               "<!-- aba:end %s -->, outside any code block",
                               path, study->source ? study->source : name, name, name);
    }
    return TRUE;
}

// While the tables stand, so does the plot that an earlier update linked to.
static gboolean differs_only_in_plots(const char *old, const char *new)
{
    g_autoptr(GRegex) link =
        g_regex_new("^!\\[.*\\)\\R\\R", G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autofree char *bare = g_regex_replace_literal(link, old, -1, 0, "", 0, NULL);
    return g_strcmp0(bare, new) == 0;
}

Update *update_prepare(const UpdateRequest *request, GError **error)
{
    const char *path = request->path;
    gsize length = 0, copied = 0;
    g_autofree char *before = file_read(path, PAGE_LIMIT, &length, error);
    if (before && strlen(before) != length) {
        error_input(error, "%s: this is UTF-16, or not text; save it as UTF-8", path);
        return NULL;
    }
    g_autoptr(GArray) regions = before ? markers_find(before, request->format, path, error) : NULL;
    if (!regions)
        return NULL;
    g_autoptr(GHashTable) shown = g_hash_table_new(NULL, NULL);
    g_autoptr(Update) update = g_new0(Update, 1);
    update->stale = g_ptr_array_new_with_free_func(g_free);
    update->unused = g_ptr_array_new_with_free_func(g_free);
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < regions->len; i++) {
        const Region *region = &g_array_index(regions, Region, i);
        g_autofree char *tables = tables_for(request, region->name, shown);
        g_autofree char *old = g_strndup(before + region->start, region->end - region->start);
        g_autofree char *new = tables ? markers_content(before, region, tables) : NULL;
        gboolean stale = new &&strcmp(old, new) != 0 && !differs_only_in_plots(old, new);
        if (!tables || stale)
            g_ptr_array_add(stale ? update->stale : update->unused, g_strdup(region->name));
        g_string_append_len(text, before + copied, region->start - copied);
        g_string_append(text, stale ? new : old);
        copied = region->end;
    }
    update->text = g_string_free(g_string_append(text, before + copied), FALSE);
    return check_all_shown(path, request->sections, shown, error) ? g_steal_pointer(&update) : NULL;
}
