#include "report/functions.h"

#include <string.h>

#include "base/text.h"
#include "report/experiment/experiment.h"
#include "report/format/quantity.h"
#include "report/format/writer.h"
#include "verdict/profile.h"

enum { FLAME_WIDTH = 960, FLAME_ROW = 17, FLAME_LETTER = 7, LONGEST_NAME = 60 };

static char *title_of(const Profile *profile, const Study *study)
{
    gboolean several = study->design->cases->len > 1;
    return g_strconcat(profile->arm, " against ", profile->baseline, several ? " in " : NULL,
                       profile->case_name, NULL);
}

static void add_row(Table *table, const char *name, const ProfileRow *row)
{
    Tone tone = row->change.value > 0 ? TONE_BAD : TONE_GOOD;
    table_add_row(table);
    table_add(table, name);
    table_take(table, quantity_percent(row->before, 1));
    table_take(table, quantity_change(row->change.value, 2))->tone = row->found ? tone : TONE_PLAIN;
    table_take(table, quantity_change_range(row->change, 2));
}

// A long C++ or Rust name loses its template arguments first.
static char *short_name(const char *name)
{
    g_autoptr(GRegex) arguments = g_regex_new("(?<=\\w)(<(?:[^<>]++|(?1))*>)", 0, 0, NULL);
    g_autofree char *bare = g_regex_replace_literal(arguments, name, -1, 0, "", 0, NULL);
    return text_cut(strlen(name) > LONGEST_NAME && bare ? bare : name, LONGEST_NAME);
}

static void add_finding(Table *table, const ProfileRow *row)
{
    g_autofree char *name = short_name(row->function->name);
    g_autofree char *from = row->caller ? short_name(row->caller->name) : NULL;
    g_autofree char *both = JOIN(" from ", name, from);
    add_row(table, both, row);
    const char *code = (row->caller ?: row->function)->code;
    table_add(table, g_str_equal(code, "gone") ? "gone or inlined" : code);
    table_add(table, row->function->object);
    table_make_spare(table);
}

static void add_table(Page *page, const Profile *profile, double confidence)
{
    g_autoptr(Table) table = table_new();
    g_autofree char *interval = quantity_interval_title(confidence);
    table_add_column(table, "function", ALIGN_LEFT);
    table_add_column(table, "was", ALIGN_RIGHT);
    table_add_column(table, "change", ALIGN_RIGHT);
    table_add_column(table, interval, ALIGN_RIGHT);
    table_add_column(table, "code", ALIGN_LEFT);
    table_add_column(table, "object", ALIGN_LEFT);
    gboolean apart = FALSE;
    for (guint i = 0; i < profile->findings->len; i++) {
        if (!apart && !profile_row_is_blamed(profile->findings->pdata[i])) {
            apart = TRUE;
            table_add_row(table);
            table_add(table, "with the same code:")->tone = TONE_MUTED;
        }
        add_finding(table, profile->findings->pdata[i]);
    }
    add_row(table, "everything else", &profile->rest);
    add_row(table, profile->sees_kernel ? "waiting" : "waiting, or in the kernel",
            &profile->waiting);
    add_row(table, "in all", &profile->total);
    page_table(page, table);
    if (apart)
        page_paragraph(
            page, TONE_MUTED,
            "A function with the same code was called more or less often, was given other "
            "data, or has only moved, which alone can shift 1% of the time.");
    if (!profile->findings->len)
        page_paragraph(page, TONE_PLAIN,
                       "No function's change stands out from the noise; a longer --profile-time "
                       "finds smaller ones.");
}

static const char *frame_name(const ProfileStack *stack, guint depth)
{
    return depth < stack->frames->len ? ((ProfiledFunction *)stack->frames->pdata[depth])->name
                                      : NULL;
}

static int by_frames(const void *a, const void *b)
{
    guint depth = 0;
    while (frame_name(a, depth) && frame_name(a, depth) == frame_name(b, depth))
        depth++;
    return g_strcmp0(frame_name(a, depth), frame_name(b, depth));
}

typedef struct {
    const Profile *profile;
    GString *svg;
    double scale; // from the sum of both sides' times to pixels
    guint depth;  // the greatest so far
} FlameGraph;

static void draw_box(FlameGraph *graph, const char *name, double x, guint depth,
                     const double *times, double found)
{
    double width = (times[0] + times[1]) * graph->scale;
    g_autofree char *before = quantity_percent(times[0], 2), *after = quantity_percent(times[1], 2);
    g_autofree char *label =
        width > 4 * FLAME_LETTER ? text_cut(name, (guint)(width / FLAME_LETTER) - 1) : NULL;
    const char *colour = found > 0 ? "#f0955a" : found < 0 ? "#6db7e3" : "#dde1e6";
    markup_fill_in(graph->svg, "<g><title>%s: %s, then %s</title>", name, before, after);
    g_string_append_printf(graph->svg,
                           "<rect x=\"%.0f\" y=\"%u\" width=\"%.0f\" height=\"16\" fill=\"%s\" "
                           "stroke=\"#fff\"/><text x=\"%.0f\" y=\"%u\">",
                           x, depth * FLAME_ROW, width, colour, x + 3, depth * FLAME_ROW + 12);
    markup_fill_in(graph->svg, "%s</text></g>\n", label ?: "");
    graph->depth = MAX(graph->depth, depth + 1);
}

// The stacks are sorted, and agree in their frames above `depth`.
static void draw_level(FlameGraph *graph, const ProfileStack *first, const ProfileStack *end,
                       guint depth, double x)
{
    for (const ProfileStack *next = first; first < end; first = next) {
        double times[2] = {0, 0}, found = 0;
        for (; next < end && frame_name(next, depth) == frame_name(first, depth); next++) {
            const ProfileRow *row = &g_array_index(graph->profile->rows, ProfileRow, next->row);
            times[0] += next->times[0];
            times[1] += next->times[1];
            found += row->found && next->row_depth == depth ? row->change.value : 0;
        }
        if (frame_name(first, depth) && (times[0] + times[1]) * graph->scale >= 2) {
            draw_box(graph, frame_name(first, depth), x, depth, times, found);
            draw_level(graph, first, next, depth + 1, x);
        }
        x += (times[0] + times[1]) * graph->scale;
    }
}

static void add_flame_graph(Page *page, const Profile *profile)
{
    g_array_sort(profile->stacks, by_frames);
    const ProfileStack *stacks = (ProfileStack *)profile->stacks->data;
    double all = 0;
    for (guint s = 0; s < profile->stacks->len; s++)
        all += stacks[s].times[0] + stacks[s].times[1];
    if (!(all > 0))
        return;
    g_autoptr(GString) boxes = g_string_new(NULL);
    FlameGraph graph = {profile, boxes, FLAME_WIDTH / all, 0};
    draw_level(&graph, stacks, stacks + profile->stacks->len, 0, 0);
    g_autofree char *svg = g_strdup_printf(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 %d %u\" font-family=\"monospace\" "
        "font-size=\"11\">\n%s</svg>\n",
        FLAME_WIDTH, graph.depth * FLAME_ROW, boxes->str);
    char *caption =
        "Callers are above the functions that they call, and widths are the mean of both "
        "arms. Only findings are coloured: orange took more time, and blue less.";
    page_figure(page, &(Figure){.caption = caption, .svg = svg});
}

void functions_add(Page *page, const Study *study)
{
    g_autoptr(GPtrArray) profiles = profiles_judge(study);
    for (guint i = 0; i < profiles->len; i++) {
        const Profile *profile = profiles->pdata[i];
        g_autofree char *title = title_of(profile, study);
        page_say(
            page, TONE_PLAIN,
            "Functions of %s, as shares of the baseline's time, from %u pairs of sampled trials:",
            title, profile->pairs);
        add_table(page, profile, study->design->confidence);
        if (page->style.format == FORMAT_HTML)
            add_flame_graph(page, profile);
    }
}

static json_t *changed_json(const ProfiledFunction *function)
{
    return !function || g_str_equal(function->code, "unknown")
               ? json_null()
               : json_boolean(!g_str_equal(function->code, "same"));
}

static json_t *about(const Profile *profile, json_t *members)
{
    json_t *object = json_pack("{ss ss ss}", "case", profile->case_name, "baseline",
                               profile->baseline, "arm", profile->arm);
    json_object_update_new(object, members);
    return object;
}

static json_t *row_json(json_t *object, const ProfileRow *row)
{
    json_object_set_new(object, "before", json_from_number(row->before));
    return change_to_json(object, row->change);
}

json_t *functions_to_json(json_t *object, const Study *study)
{
    if (!study->profiles)
        return object;
    g_autoptr(GPtrArray) profiles = profiles_judge(study);
    json_t *functions = json_array(), *sums = json_array();
    for (guint i = 0; i < profiles->len; i++) {
        const Profile *profile = profiles->pdata[i];
        for (guint f = 0; f < profile->findings->len; f++) {
            const ProfileRow *row = profile->findings->pdata[f];
            json_t *members =
                json_pack("{ss ss so ss? so}", "name", row->function->name, "object",
                          row->function->object, "code_changed", changed_json(row->function),
                          "caller", row->caller ? row->caller->name : NULL, "caller_changed",
                          changed_json(row->caller));
            json_array_append_new(functions, about(profile, row_json(members, row)));
        }
        json_t *members = json_pack("{si so so so}", "pairs", profile->pairs, "everything_else",
                                    row_json(json_object(), &profile->rest), "waiting",
                                    row_json(json_object(), &profile->waiting), "total",
                                    row_json(json_object(), &profile->total));
        json_array_append_new(sums, about(profile, members));
    }
    json_object_update_new(object, json_pack("{so so}", "functions", functions, "profiles", sums));
    return object;
}

static void append_frame(GString *out, const char *name, const char *after)
{
    g_autofree char *printable = text_printable(name, -1, FALSE);
    g_string_append_printf(out, "%s%s", g_strdelimit(printable, ";", ','), after);
}

void functions_fold(GString *out, const Study *study)
{
    g_autoptr(GPtrArray) profiles = profiles_judge(study);
    for (guint i = 0; i < profiles->len; i++) {
        const Profile *profile = profiles->pdata[i];
        g_autofree char *title = title_of(profile, study);
        for (guint s = 0; s < profile->stacks->len; s++) {
            const ProfileStack *stack = &g_array_index(profile->stacks, ProfileStack, s);
            if (stack->times[0] + stack->times[1] == 0)
                continue;
            append_frame(out, title, ";");
            for (guint depth = 0; depth < stack->frames->len; depth++)
                append_frame(out, frame_name(stack, depth),
                             depth + 1 < stack->frames->len ? ";" : " ");
            g_string_append_printf(out, "%.0f %.0f\n", 1e6 * stack->times[0],
                                   1e6 * stack->times[1]);
        }
    }
}
