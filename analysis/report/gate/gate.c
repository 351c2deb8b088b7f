#include "report/gate/gate.h"

#include <stdlib.h>

#include "report/experiment/view.h"
#include "report/functions.h"
#include "report/origin.h"

enum { STATES = CLAIM_UNDECIDED + 1 };

static int by_case(const void *key, const void *comparison)
{
    guint a = ((const ClaimResult *)key)->case_index;
    guint b = ((const Comparison *)comparison)->finding.case_index;
    return (a > b) - (a < b);
}

// For a row of CSV: the notes on the whole, and those on its own comparison.
static char *notes_of_ruling(const Results *results, const ClaimResult *claim)
{
    g_autoptr(GPtrArray) notes = notes_of_results(results);
    const Comparison *first = (const Comparison *)results->comparisons->data;
    guint count = results->comparisons->len;
    const Comparison *own =
        claim && count ? bsearch(claim, first, count, sizeof *first, by_case) : NULL;
    while (own && own > first && by_case(claim, own - 1) == 0)
        own--;
    for (; own && own < first + count && by_case(claim, own) == 0; own++)
        if ((int)own->arm == claim->arm && own->finding.metric == claim->metric)
            g_ptr_array_extend_and_steal(notes, notes_text(own->finding.notes));
    g_ptr_array_add(notes, NULL);
    return g_strjoinv(" ", (char **)notes->pdata);
}

gboolean gate_has_several_hosts(const GPtrArray *all_results)
{
    for (guint i = 1; i < all_results->len; i++)
        if (g_strcmp0(((const Results *)all_results->pdata[i])->study->info.machine.hostname,
                      ((const Results *)all_results->pdata[0])->study->info.machine.hostname) != 0)
            return TRUE;
    return FALSE;
}

static void add_rulings(Table *table, const Results *results, gboolean with_host, Format format)
{
    const Study *study = results->study;
    g_autoptr(GArray) rulings = rulings_list(results);
    for (guint i = 0; i < rulings->len; i++) {
        const Ruling *ruling = &g_array_index(rulings, Ruling, i);
        if (format != FORMAT_CSV && ruling_is_listed(ruling, results))
            continue;
        ruling_add_row(table, ruling, study->design->name,
                       with_host ? study->info.machine.hostname : NULL, format != FORMAT_TEXT);
        if (format == FORMAT_CSV)
            table_take(table, notes_of_ruling(results, ruling->result));
    }
}

static char *closing_count(const GPtrArray *all_results)
{
    guint counts[STATES] = {0};
    for (guint r = 0; r < all_results->len; r++) {
        g_autoptr(GArray) rulings = rulings_list(all_results->pdata[r]);
        for (guint i = 0; i < rulings->len; i++)
            counts[g_array_index(rulings, Ruling, i).state]++;
    }
    guint total = counts[CLAIM_HOLDS] + counts[CLAIM_BROKEN] + counts[CLAIM_UNDECIDED];
    if (total == 0)
        return g_strdup("There are no claims to check; state them with expect: in the file.");
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%u claim%s", total, total == 1 ? "" : "s");
    for (guint state = 0, listed = 0; state < STATES; state++)
        if (counts[state])
            g_string_append_printf(
                text, "%s %u %s", listed++ ? "," : ":", counts[state],
                state == CLAIM_HOLDS && counts[state] > 1 ? "hold" : claim_state_names[state]);
    return g_string_free(g_string_append_c(text, '.'), FALSE);
}

static void add_origins(Page *page, const GPtrArray *all_results)
{
    g_autoptr(Table) table = table_new();
    gboolean terminal = page_is_terminal(page);
    for (guint i = 0; i < all_results->len; i++) {
        const Study *study = ((const Results *)all_results->pdata[i])->study;
        table_add_row(table);
        g_autofree char *origin = origin_footer(study);
        table_text(table, terminal ? "" : "experiment", study->design->name)->tone = TONE_MUTED;
        Cell *cell = table_text(table, terminal ? "" : "measured on", origin);
        cell->tone = TONE_MUTED;
        if (study->info.credit)
            cell->detail = g_strconcat("not measured by aba: ", study->info.credit, NULL);
    }
    page_table(page, table);
}

char *report_possible_loss(const GPtrArray *all_results)
{
    double worst = NAN;
    for (guint r = 0; r < all_results->len; r++) {
        const Results *results = all_results->pdata[r];
        for (guint i = 0; i < results->claims->len; i++) {
            const ClaimResult *claim = &g_array_index(results->claims, ClaimResult, i);
            if (!claim->lacks_trials || claim->claim->kind >= CLAIM_AT_LEAST)
                continue;
            double loss =
                -as_gain(design_metric(results->study->design, claim->metric), claim->seen).low;
            worst = fmax(worst, isnan(loss) || claim->held ? INFINITY : loss);
        }
    }
    if (isnan(worst))
        return NULL;
    if (worst <= 0)
        return g_strdup("What is undecided was let pass; it leaves no loss possible.");
    g_autofree char *size = isinf(worst) ? g_strdup("any size") : quantity_percent(worst, 1);
    return g_strdup_printf("What is undecided was let pass: a loss of %s is still possible.", size);
}

static void add_details(Page *page, const Results *results, gboolean one_of_several)
{
    g_autoptr(GPtrArray) notes = notes_with_subjects(results);
    gboolean listed = benchmarks_are_listed(results);
    if (one_of_several && (listed || notes->len))
        page_say(page, TONE_PLAIN, "%s%s:", listed ? "" : "Notes on ",
                 results->study->design->name);
    if (listed)
        benchmarks_add(page, results, TRUE);
    else
        notes_add_with_subjects(page, results);
    const char *observed = json_get_text(results->study->info.observed, "summary", NULL);
    if (observed)
        page_say(page, TONE_MUTED, "%s%s%s", one_of_several ? results->study->design->name : "",
                 one_of_several ? ": " : "", observed);
    // A comment on a pull request stays short while its claims hold.
    gboolean explains = page->style.format != FORMAT_MARKDOWN;
    for (guint i = 0; i < results->claims->len; i++)
        explains |= g_array_index(results->claims, ClaimResult, i).state == CLAIM_BROKEN;
    if (explains)
        functions_add(page, results->study);
    advice_add(page, results);
    origin_add_recipe(page, results->study);
}

static void add_closing(Page *page, const GPtrArray *all_results, gboolean allow_undecided)
{
    g_autofree char *closing = closing_count(all_results);
    page_paragraph(page, TONE_STRONG, closing);
    g_autofree char *loss = allow_undecided ? report_possible_loss(all_results) : NULL;
    page_paragraph(page, TONE_WARNING, loss);
}

char *report_gate_summary(const GPtrArray *all_results, gboolean allow_undecided)
{
    Page *page = page_new((Style){.format = FORMAT_MARKDOWN});
    add_closing(page, all_results, allow_undecided);
    g_autofree char *reports = report_verdicts(all_results, page->style);
    g_string_append_printf(page->out, "\n%s", reports);
    return page_finish(page, NULL);
}

char *report_claims(const GPtrArray *all_results, Style style, gboolean allow_undecided)
{
    static const char *const csv_titles[] = {"state",  "experiment", "host",   "case", "arm",
                                             "metric", "claim",      "reason", "notes"};
    if (style.format == FORMAT_JSON)
        return report_verdicts(all_results, style);
    gboolean csv = style.format == FORMAT_CSV,
             with_host = csv || gate_has_several_hosts(all_results);
    g_autoptr(Table) table = table_new();
    for (guint i = 0; csv && i < G_N_ELEMENTS(csv_titles); i++)
        table_add_column(table, csv_titles[i], ALIGN_LEFT);
    for (guint i = 0; i < all_results->len; i++)
        add_rulings(table, all_results->pdata[i], with_host, style.format);
    Page *page = page_new(style);
    page_table(page, table);
    if (csv)
        return page_finish(page, NULL);
    for (guint i = 0; i < all_results->len; i++)
        add_details(page, all_results->pdata[i], all_results->len > 1);
    add_origins(page, all_results);
    add_closing(page, all_results, allow_undecided);
    return page_finish(page, "Claims");
}
