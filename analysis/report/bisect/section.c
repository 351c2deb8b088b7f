// A bisection's pages and its CSV.
#include "report/bisect/bisect.h"

#include "report/experiment/experiment.h"
#include "report/format/quantity.h"
#include "report/functions.h"

// The measured commit that lies `back` commits before the one with this hash; or NULL.
static const json_t *find_commit(const json_t *results, const char *hash, guint back)
{
    EACH_ELEMENT (line, results, "lines")
        EACH_ELEMENT (commit, line, "commits")
            if (g_str_equal(text_at(commit, "commit"), hash))
                EACH_ELEMENT (earlier, line, "commits")
                    if (count_at(earlier, "position") + back == count_at(commit, "position"))
                        return earlier;
    return NULL;
}

// In git's notation, which leaves out the first commit that it names.
static char *range_text(const char *old, const char *new)
{
    return g_strdup_printf("%.*s..%.*s", SHORT_COMMIT, old, SHORT_COMMIT, new);
}

static char *commit_text(const json_t *results, const json_t *step)
{
    const char *last = text_at(step, "last");
    return *text_at(step, "commit")
               ? g_strndup(last, SHORT_COMMIT)
               : range_text(
                     text_at(find_commit(results, last, count_at(step, "commits")), "commit"),
                     last);
}

// It takes both texts.
static void add_row(Table *table, const json_t *results, char *commit, const json_t *step,
                    Tone tone, char *subject)
{
    g_autofree char *title = quantity_interval_title(json_get_number(results, "confidence", NAN));
    Interval change = change_from_json(step);
    table_add_row(table);
    table_text(table, "commit", NULL)->text = commit;
    table_figure(table, "change", quantity_change(change.value, 1))->tone = tone;
    table_figure(table, title, quantity_change_range(change, 1));
    table_text(table, "subject", NULL)->text = subject;
}

static Tone tone_of(const json_t *step)
{
    return g_str_equal(text_at(step, "direction"), "better") ? TONE_GOOD : TONE_BAD;
}

static char *subject_of(const json_t *step)
{
    guint count = count_at(step, "commits");
    if (*text_at(step, "commit"))
        return g_strdup(text_at(step, "subject"));
    return is_true_at(step, "confirmed")
               ? g_strdup_printf("one of %u commits", count)
               : g_strdup_printf("unconfirmed, in %u commit%s", count, count > 1 ? "s" : "");
}

static const char *end_commit(const json_t *results, const char *which)
{
    return text_at(json_object_get(json_object_get(results, "ends"), which), "commit");
}

static void add_steps(Page *page, const json_t *results)
{
    g_autoptr(Table) table = table_new();
    EACH_ELEMENT (step, results, "steps")
        add_row(table, results, commit_text(results, step), step,
                is_true_at(step, "confirmed") ? tone_of(step) : TONE_MUTED, subject_of(step));
    EACH_ELEMENT (creep, results, "creeps")
        add_row(table, results, commit_text(results, creep), creep, tone_of(creep),
                g_strdup_printf("a creep over %u commits", count_at(creep, "commits")));
    const json_t *ends = json_object_get(results, "ends");
    add_row(table, results, range_text(end_commit(results, "good"), end_commit(results, "bad")),
            ends, TONE_PLAIN, g_strconcat("the ends: ", text_at(ends, "verdict"), NULL));
    page_table(page, table);
}

static void add_notes(Page *page, const json_t *results)
{
    g_autoptr(GPtrArray) items = g_ptr_array_new_with_free_func(g_free);
    EACH_ELEMENT (step, results, "steps") {
        g_autofree char *name = commit_text(results, step);
        const char *merge = text_at(step, "merge");
        if (*text_at(step, "why"))
            g_ptr_array_add(items, g_strdup_printf("%s: %s.", name, text_at(step, "why")));
        if (*merge)
            g_ptr_array_add(
                items, g_strdup_printf("%s came in with the merge %.*s (%s).", name, SHORT_COMMIT,
                                       merge, text_at(find_commit(results, merge, 0), "subject")));
    }
    EACH_ELEMENT (line, results, "lines")
        EACH_ELEMENT (commit, line, "commits")
            if (*text_at(commit, "fault"))
                g_ptr_array_add(items, g_strdup_printf("%.*s (%s) was left out: %s.", SHORT_COMMIT,
                                                       text_at(commit, "commit"),
                                                       text_at(commit, "subject"),
                                                       text_at(commit, "fault")));
    double unseen = json_get_number(results, "unseen", NAN);
    g_autofree char *size = quantity_percent(unseen, 0);
    if (unseen > 1.5 * json_get_number(results, "margin", NAN))
        g_ptr_array_add(
            items, g_strdup_printf(
                       "In this noise, a further step of up to %s could have gone unseen.", size));
    notes_from_json(items, results, NULL);
    page_notes(page, items);
}

static void add_body(Page *page, const Section *section, const GPtrArray *figures)
{
    const json_t *results = section->results;
    page_paragraph(page, section->status ? TONE_WARNING : TONE_STRONG, text_at(results, "answer"));
    add_steps(page, results);
    add_notes(page, results);
    functions_add(page, section->study);
    section_add_ending(page, section, figures);
}

static void add_csv_row(Table *table, const json_t *results, const char *kind, const json_t *step)
{
    table_add_row(table);
    table_add(table, text_at(results, "experiment"));
    table_add(table, text_at(results, "case"));
    table_add(table, text_at(results, "metric"));
    table_add(table, kind);
    table_add(table, text_at(step, "commit"));
    table_add(table, text_at(step, "first"));
    table_add(table, json_get_text(step, "last", end_commit(results, "bad")));
    table_add_interval(table, change_from_json(step));
    table_add(table, text_at(step, "subject"));
}

static void add_csv_rows(Table *table, const Section *section)
{
    const json_t *results = section->results;
    EACH_ELEMENT (step, results, "steps")
        add_csv_row(table, results, is_true_at(step, "confirmed") ? "step" : "unconfirmed", step);
    EACH_ELEMENT (creep, results, "creeps")
        add_csv_row(table, results, "creep", creep);
    add_csv_row(table, results, "ends", json_object_get(results, "ends"));
}

static char *heading_of(const Section *section, Format format G_GNUC_UNUSED,
                        gboolean one_of_several G_GNUC_UNUSED)
{
    return g_strdup(text_at(section->results, "title"));
}

static char *answer_of(const Section *section)
{
    return g_strdup(text_at(section->results, "answer"));
}

static json_t *plot_data_of(const Section *section)
{
    json_t *object = section_copy_json(section);
    json_object_update_new(object, json_pack("{ss sn ss}", "kind", "bisect", "source", "footer",
                                             text_at(object, "origin")));
    return object;
}

Section *bisect_section(const Study *ends, json_t *results)
{
    static const SectionType type = {
        .heading = heading_of,
        .answer = answer_of,
        .body = add_body,
        .json = section_copy_json,
        .json_list = "bisections",
        .csv_header = "experiment,case,metric,kind,commit,first,last,change,low,high,subject",
        .csv_rows = add_csv_rows,
        .plot_data = plot_data_of,
        .free = (GDestroyNotify)json_decref,
    };
    // --title may have been given since the results were stored.
    if (ends->info.title)
        json_object_set_new(results, "title", json_from_text(ends->info.title));
    return section_of_json(&type, ends, functions_to_json(results, ends));
}
