// A tuning's pages, its CSV and its shell commands.
#include "report/tune/tune.h"

#include "base/text.h"
#include "model/builtin_metrics.h"
#include "report/experiment/experiment.h"
#include "report/format/quantity.h"

enum {
    MOST_LISTED = 20, // disqualified candidates of a case, on a terminal
    RUNNERS_UP = 3,   // of each case
};

static gboolean has_several_cases(const json_t *results)
{
    return json_array_size(json_object_get(results, "winners")) > 1;
}

// NULL for a lone case that nobody named, which needs no mention.
static const char *case_name(const json_t *results, const json_t *winner)
{
    const char *name = text_at(winner, "case");
    return has_several_cases(results) || !g_str_equal(name, "default") ? name : NULL;
}

// "C=2 ORK_KTILE=unset"; NULL while it is undecided.
static char *settings_text(const json_t *candidate)
{
    GString *out = g_string_new(NULL);
    const char *knob;
    json_t *value;
    json_object_foreach (json_object_get(candidate, "settings"), knob, value) {
        g_autofree char *quoted =
            text_shell_join((const char *[]){json_string_value(value) ?: "unset", NULL});
        g_string_append_printf(out, "%s%s=%s", out->len ? " " : "", knob, quoted);
    }
    return g_string_free(out, out->len == 0);
}

// "-12.0% (-14.1% to -9.8%)"
static char *change_text(const json_t *object)
{
    g_autofree char *change = quantity_change(change_from_json(object).value, 1);
    g_autofree char *interval = quantity_change_range(change_from_json(object), 1);
    return g_strdup_printf("%s (%s)", change, *interval ? interval : "no interval");
}

// `confidence` is that of the interval, if it is not the search's own; or NaN.
static void add_change(Table *table, const json_t *results, const json_t *object, double confidence)
{
    g_autofree char *title = quantity_interval_title(json_get_number(results, "confidence", NAN));
    g_autofree char *range = quantity_change_range(change_from_json(object), 1);
    g_autofree char *level = *range && !isnan(confidence) ? quantity_setting(confidence) : NULL;
    table_figure(table, "change", quantity_change(change_from_json(object).value, 1));
    table_figure(table, title, JOIN(" at ", range, level));
}

// Starts a row with the case, and with a candidate's settings under `title`.
static void add_candidate(Table *table, const char *case_name, const char *title,
                          const json_t *candidate)
{
    g_autofree char *settings = settings_text(candidate);
    table_add_row(table);
    table_text(table, "case", case_name);
    table_text(table, title, settings);
}

static void add_values(Table *table, const json_t *object, const char *unit, gboolean both)
{
    double values[] = {json_get_number(object, "default_value", NAN),
                       json_get_number(object, "value", NAN)};
    Scale scale = quantity_scale(unit, values, G_N_ELEMENTS(values));
    table_figure(table, "default", quantity_format_scaled(values[0], scale));
    table_figure(table, "tuned", both ? quantity_format_scaled(values[1], scale) : NULL);
}

static void add_winners(Page *page, const json_t *results)
{
    g_autoptr(Table) table = table_new();
    EACH_ELEMENT (winner, results, "winners") {
        gboolean confirmed = is_true_at(winner, "confirmed");
        add_candidate(table, case_name(results, winner), "winner", winner);
        add_values(table, winner, text_at(results, "unit"), confirmed);
        add_change(table, results, confirmed ? winner : NULL, NAN);
        g_autofree char *outcome =
            !json_get_text(winner, "arm", NULL)
                ? g_strdup("unfinished")
                : g_strconcat(confirmed ? "confirmed" : "default stays",
                              is_true_at(winner, "cached") ? " (cached)" : "", NULL);
        table_text(table, "outcome", outcome)->tone = confirmed ? TONE_GOOD : TONE_MUTED;
    }
    page_table(page, table);
}

// Of the built-in metrics, only those that a faster setting commonly costs are shown; JSON has all.
static gboolean is_worth_showing(const Design *design, const char *name, double before,
                                 double after)
{
    int metric = design_find(design->metrics, name);
    if (metric == NONE || !builtin_metric_at(design, metric))
        return before != after;
    return g_strv_contains((const char *[]){"wall_s", "max_rss_kb", NULL}, name) &&
           reaches_margin(design, after / before - 1);
}

static void add_other_metrics(Page *page, const Design *design, const json_t *results)
{
    g_autoptr(Table) table = table_new();
    EACH_ELEMENT (winner, results, "winners")
        EACH_ELEMENT (other, winner, "other_metrics") {
            double before = json_get_number(other, "default_value", NAN);
            double after = json_get_number(other, "value", NAN);
            if (!is_worth_showing(design, text_at(other, "metric"), before, after))
                continue;
            table_add_row(table);
            table_text(table, "case", case_name(results, winner));
            table_text(table, "other metric (median)", text_at(other, "metric"));
            add_values(table, other, text_at(other, "unit"), TRUE);
            table_figure(table, "change",
                         quantity_change(before > 0 ? after / before - 1 : NAN, 1));
        }
    page_table(page, table);
}

static void add_runners_up(Page *page, const json_t *results)
{
    g_autoptr(Table) table = table_new();
    EACH_ELEMENT (winner, results, "winners")
        EACH_ELEMENT (runner, winner, "runners_up") {
            if (runner_index == RUNNERS_UP)
                break;
            add_candidate(table, case_name(results, winner), "runner-up (unconfirmed)", runner);
            add_change(table, results, runner, NAN);
            table_figure(table, "trials", g_strdup_printf("%u", count_at(runner, "trials")));
        }
    page_table(page, table);
}

static void add_overall(Page *page, const json_t *results)
{
    const json_t *overall = json_object_get(results, "overall");
    if (!json_is_object(overall) || !has_several_cases(results))
        return;
    const json_t *leader = json_object_get(overall, "leader");
    g_autofree char *setting = settings_text(leader), *change = change_text(leader);
    if (!setting)
        page_say(page, TONE_STRONG, "Over all cases the default stays: no one setting beats it.");
    else if (is_true_at(overall, "confirmed"))
        page_say(page, TONE_STRONG, "Best over all cases, weighted: %s, with %s %s.", setting,
                 text_at(results, "metric"), change);
    else
        page_say(page, TONE_STRONG,
                 "Over all cases the default stays: the best other setting, %s, gave %s.", setting,
                 change);
}

static void add_end_to_end(Page *page, const json_t *results, const json_t *whole)
{
    g_autoptr(Table) table = table_new();
    table_add_row(table);
    table_text(table, "measured", "kernel");
    table_text(table, "metric", text_at(results, "metric"));
    add_change(table, results, json_object_get(results, "overall"), NAN);
    table_text(table, "verdict", "better");
    EACH_ELEMENT (row, whole, "comparisons") {
        gboolean named = !g_str_equal(text_at(row, "case"), "default");
        table_add_row(table);
        table_take(table, g_strdup_printf("end to end (%s%s%s)", text_at(whole, "experiment"),
                                          named ? ", " : "", named ? text_at(row, "case") : ""));
        table_add(table, text_at(row, "metric"));
        add_change(table, results, row, json_get_number(whole, "confidence", NAN));
        table_take(table, g_strconcat(text_at(row, "verdict"),
                                      is_true_at(whole, "cached") ? " (cached)" : "", NULL));
    }
    guint count = table->rows - 1;
    if (count)
        page_table(page, table);
    EACH_ELEMENT (row, whole, "comparisons") {
        const char *conclusion = text_at(row, "conclusion");
        if (*conclusion && count > 1)
            page_say(page, TONE_STRONG, "%s, %s: %s", text_at(row, "case"), text_at(row, "metric"),
                     conclusion);
        else
            page_paragraph(page, TONE_STRONG, conclusion);
    }
    page_paragraph(page, TONE_WARNING, text_at(whole, "reason"));
}

static void add_disqualified(Page *page, const json_t *results)
{
    g_autoptr(Table) table = table_new();
    guint all = 0;
    EACH_ELEMENT (winner, results, "winners")
        EACH_ELEMENT (candidate, winner, "disqualified") {
            all++;
            if (page->style.format == FORMAT_TEXT && candidate_index >= MOST_LISTED)
                continue;
            add_candidate(table, case_name(results, winner), "disqualified", candidate);
            table_text(table, "reason", text_at(candidate, "reason"))->tone = TONE_BAD;
        }
    page_table(page, table);
    if (all > table->rows)
        page_say(page, TONE_MUTED, "%u more were disqualified; --format json lists all.",
                 all - table->rows);
}

static void add_case_notes(GPtrArray *items, const json_t *results, const json_t *winner)
{
    const char *name = case_name(results, winner);
    g_autofree char *about = g_strconcat(name ?: "", name ? ": " : "", NULL);
    g_autofree char *leader = settings_text(json_object_get(winner, "leader"));
    if (leader && !is_true_at(winner, "confirmed"))
        g_ptr_array_add(
            items, g_strdup_printf("%s%s led the race, but against the default its verdict was %s.",
                                   about, leader, text_at(winner, "verdict")));
    gsize merged = json_array_size(json_object_get(winner, "merged"));
    if (merged)
        g_ptr_array_add(items, g_strdup_printf("%s%zu of %u candidates resolved to the same "
                                               "setting as another, which was measured for both.",
                                               about, merged, count_at(winner, "candidates")));
    notes_from_json(items, winner, about);
}

static void add_notes(Page *page, const json_t *results)
{
    g_autoptr(GPtrArray) items = g_ptr_array_new_with_free_func(g_free);
    EACH_ELEMENT (winner, results, "winners")
        add_case_notes(items, results, winner);
    notes_from_json(items, json_object_get(results, "overall"), "overall: ");
    const json_t *whole = json_object_get(results, "end_to_end");
    notes_from_json(items, whole, "end to end: ");
    EACH_ELEMENT (row, whole, "comparisons")
        notes_from_json(items, row, "end to end: ");
    notes_from_json(items, results, NULL);
    page_notes(page, items);
}

static void add_body(Page *page, const Section *section, const GPtrArray *figures)
{
    const json_t *results = section->results;
    add_winners(page, results);
    add_overall(page, results);
    add_end_to_end(page, results, json_object_get(results, "end_to_end"));
    add_other_metrics(page, section->study->design, results);
    add_runners_up(page, results);
    add_disqualified(page, results);
    page_paragraph(page, TONE_WARNING, text_at(results, "trouble"));
    add_notes(page, results);
    section_add_ending(page, section, figures);
}

static void add_csv_row(Table *table, const json_t *results, const char *scope,
                        const json_t *candidate, const json_t *row, gboolean cached)
{
    table_add_row(table);
    table_add(table, text_at(results, "experiment"));
    table_add(table, scope);
    table_add(table, text_at(row, "case"));
    table_take(table, settings_text(candidate));
    table_add(table, json_get_text(row, "metric", text_at(results, "metric")));
    table_add_interval(table, change_from_json(row));
    table_add(table, text_at(row, "verdict"));
    table_add(table, cached ? "true" : "false");
}

// One row for each case, then for the best setting overall and for each end-to-end comparison.
static void add_csv_rows(Table *table, const Section *section)
{
    const json_t *results = section->results, *overall = json_object_get(results, "overall");
    gboolean all_cached = TRUE;
    EACH_ELEMENT (winner, results, "winners") {
        all_cached &= is_true_at(winner, "cached");
        add_csv_row(table, results, "case", winner, winner, is_true_at(winner, "cached"));
    }
    if (json_is_object(overall) && has_several_cases(results))
        add_csv_row(table, results, "overall", overall, overall, all_cached);
    const json_t *whole = json_object_get(results, "end_to_end");
    EACH_ELEMENT (row, whole, "comparisons")
        add_csv_row(table, results, "end to end", overall, row, is_true_at(whole, "cached"));
}

static char *heading_of(const Section *section, Format format G_GNUC_UNUSED,
                        gboolean one_of_several G_GNUC_UNUSED)
{
    return origin_title(section->study) ?: g_strdup(section->study->design->name);
}

// Whether the best setting made the whole program worse in some way, and better in none.
static gboolean harms_the_whole(const json_t *results)
{
    gboolean worse = FALSE, better = FALSE;
    EACH_ELEMENT (row, json_object_get(results, "end_to_end"), "comparisons") {
        worse |= g_str_equal(text_at(row, "verdict"), "worse");
        better |= g_str_equal(text_at(row, "verdict"), "better");
    }
    return worse && !better;
}

static char *answer_of(const Section *section)
{
    const json_t *results = section->results, *overall = json_object_get(results, "overall");
    if (*text_at(results, "trouble"))
        return g_strdup(text_at(results, "trouble"));
    g_autofree char *setting = settings_text(overall), *change = change_text(overall);
    if (setting && harms_the_whole(results))
        return g_strdup_printf("The default stays: %s is worse end to end.", setting);
    if (setting && is_true_at(overall, "confirmed"))
        return g_strdup_printf("%s is best%s, with %s %s.", setting,
                               has_several_cases(results) ? " over all cases" : "",
                               text_at(results, "metric"), change);
    guint confirmed = 0;
    EACH_ELEMENT (winner, results, "winners")
        confirmed += is_true_at(winner, "confirmed");
    if (!confirmed)
        return g_strdup("The default stays: no other setting was shown to be better.");
    return g_strdup_printf(
        "%u of %u cases have a better setting, but no one setting beats the default over all.",
        confirmed, section->study->design->cases->len);
}

static json_t *plot_data_of(const Section *section)
{
    json_t *object = section_copy_json(section);
    g_autofree char *title = heading_of(section, FORMAT_HTML, FALSE);
    json_object_update_new(object, json_pack("{ss so sn ss}", "kind", "tuning", "title",
                                             json_from_text(title), "source", "footer",
                                             json_get_text(object, "origin", "from the cache")));
    return object;
}

Section *tuning_section(const Study *study, json_t *results)
{
    static const SectionType type = {
        .heading = heading_of,
        .answer = answer_of,
        .body = add_body,
        .json = section_copy_json,
        .json_list = "searches",
        .csv_header = "experiment,scope,case,settings,metric,change,low,high,verdict,cached",
        .csv_rows = add_csv_rows,
        .plot_data = plot_data_of,
        .free = (GDestroyNotify)json_decref,
    };
    // The reader of the folder may have added notes since the results were stored.
    json_object_set_new(results, "notes", json_from_texts(study->notes));
    return section_of_json(&type, study, results);
}

// Whatever the text holds, it cannot leave the comment.
static void append_comment(GString *out, const char *text)
{
    g_autofree char *line = text_printable(text, -1, FALSE);
    g_string_append_printf(out, "# %s\n", line);
}

static void append_settings(GString *out, const json_t *candidate, gboolean as_comments)
{
    const char *knob;
    json_t *value;
    json_object_foreach (json_object_get(candidate, "settings"), knob, value) {
        g_autofree char *quoted = text_shell_join((const char *[]){json_string_value(value), NULL});
        g_autofree char *line = json_is_string(value)
                                    ? g_strdup_printf("export %s=%s", knob, quoted)
                                    : g_strconcat("unset ", knob, NULL);
        gboolean is_name =
            g_regex_match_simple("^[A-Za-z_][A-Za-z0-9_]*$", knob, G_REGEX_DOLLAR_ENDONLY, 0);
        if (!is_name)
            append_comment(out, "A shell has no variable of this name:");
        if (as_comments || !is_name)
            append_comment(out, line);
        else
            g_string_append_printf(out, "%s\n", line);
    }
}

char *tuning_exports(const json_t *results)
{
    const json_t *overall = json_object_get(results, "overall");
    GString *out = g_string_new(NULL);
    if (json_is_object(overall) && has_several_cases(results)) {
        EACH_ELEMENT (winner, results, "winners") {
            g_autofree char *title = g_strdup_printf("Best for %s:", text_at(winner, "case"));
            append_comment(out, title);
            append_settings(out, winner, TRUE);
        }
        append_comment(out, "Best over all cases:");
    }
    append_settings(out, overall, harms_the_whole(results));
    if (harms_the_whole(results)) {
        append_comment(out, "That is worse end to end, so the default stays:");
        append_settings(out, json_object_get(results, "default"), FALSE);
    }
    return g_string_free(out, FALSE);
}
