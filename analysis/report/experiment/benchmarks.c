// A suite's benchmarks as one table, worst first.
#include "report/experiment/view.h"

#include <string.h>

// GitHub takes 65,536 characters in a comment; the notes and the footer need some of them.
enum { COMMENT_ROOM = 45000, ROW_SIZE = 110 };

gboolean benchmarks_are_listed(const Results *results)
{
    return results->study->design->suite && results->study->design->arms->len > 1;
}

static int gravity(const ClaimResult *claim)
{
    return !claim ? 0 : claim->state == CLAIM_HOLDS ? 1 : claim->state == CLAIM_UNDECIDED ? 2 : 3;
}

static char *row_key(guint case_index, guint arm, guint metric)
{
    return g_strdup_printf("%u %u %u", case_index, arm, metric);
}

// What has no figure counts as the worst of all.
static double loss_of(const Design *design, const Finding *finding)
{
    if (!finding || finding->verdict == VERDICT_VOID)
        return INFINITY;
    double change = finding->change.value;
    if (finding_is_difference(finding))
        change = finding->difference.value == 0 ? 0 : copysign(1, finding->difference.value);
    return isnan(change)                                              ? INFINITY
           : design_metric(design, finding->metric)->higher_is_better ? 1 / (1 + change) - 1
                                                                      : change;
}

static int worst_first(const void *first, const void *second, void *design)
{
    double a = loss_of(design, ((const ResultRow *)first)->finding);
    double b = loss_of(design, ((const ResultRow *)second)->finding);
    return (a < b) - (a > b);
}

// Gives each row the gravest claim about it. A claim about a missing benchmark gets a row too.
static void attach_claims(GArray *rows, const Results *results)
{
    g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < rows->len; i++) {
        const ResultRow *row = &g_array_index(rows, ResultRow, i);
        g_hash_table_insert(places, row_key(row->case_index, row->arm, row->metric),
                            GUINT_TO_POINTER(i + 1));
    }
    for (guint i = 0; i < results->claims->len; i++) {
        const ClaimResult *claim = &g_array_index(results->claims, ClaimResult, i);
        g_autofree char *key = row_key(claim->case_index, claim->arm, claim->metric);
        guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, key));
        ResultRow missing = {claim->case_index, claim->metric,         claim->arm,
                             .claim = claim,    .baseline_value = NAN, .value = {NAN, NAN, NAN}};
        if (!place && claim->arm != NONE)
            g_array_append_val(rows, missing);
        else if (place && gravity(claim) > gravity(g_array_index(rows, ResultRow, place - 1).claim))
            g_array_index(rows, ResultRow, place - 1).claim = claim;
    }
}

static gboolean stands_out(const ResultRow *row)
{
    return gravity(row->claim) > 1 || !row->finding || finding_stands_out(row->finding);
}

static RowColumns columns_of(const View *view, gboolean with_claims)
{
    gboolean two = view->design->arms->len == 2;
    gboolean short_names = two && strlen(view_arm(view, 0)) <= 8 && strlen(view_arm(view, 1)) <= 8;
    return (RowColumns){.arm = two ? NULL : view_arm_title(view),
                        .metric = view->only_metric ? NULL : "metric",
                        .baseline = short_names ? view_arm(view, 0) : "baseline",
                        .value = short_names ? view_arm(view, 1) : "value",
                        .compact = TRUE,
                        .claims = with_claims};
}

// Fills the two tables, and returns how many rows had no room.
static guint add_rows(const Page *page, const View *view, const GArray *rows, RowColumns columns,
                      Table *shown, Table *folded)
{
    gssize room = page->style.format == FORMAT_MARKDOWN ? COMMENT_ROOM : G_MAXSSIZE;
    guint left_out = 0;
    enum { PASS_SHOWN, PASS_MEAN, PASS_FOLDED, PASSES };
    for (guint pass = 0; pass < PASSES; pass++)
        for (guint i = 0; i < rows->len; i++) {
            const ResultRow *row = &g_array_index(rows, ResultRow, i);
            const Case *benchmark = design_case(view->design, row->case_index);
            guint place = benchmark->is_geomean                     ? PASS_MEAN
                          : stands_out(row) || !page_can_fold(page) ? PASS_SHOWN
                                                                    : PASS_FOLDED;
            if (place != pass)
                continue;
            room -=
                ROW_SIZE + 2 * (gssize)(strlen(benchmark->name) + strlen(view_arm(view, row->arm)));
            double values[] = {row->baseline_value, row->value.value};
            Scale scale = quantity_scale(design_metric(view->design, row->metric)->unit, values, 2);
            if (row->finding && finding_is_sure(row->finding))
                quantity_tell_apart(&scale, values[0], values[1]);
            if (room < 0 && pass != PASS_MEAN)
                left_out++;
            else
                row_add(pass == PASS_FOLDED ? folded : shown, view, row, scale, columns);
        }
    return left_out;
}

// A cell has no room to say which of several claims failed, or why one has no figures.
static void add_reasons(Page *page, const View *view, const GArray *rows)
{
    enum { MOST_REASONS = 30 };
    const Design *design = view->design;
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0, above = G_MAXUINT; i < rows->len && texts->len < MOST_REASONS; i++) {
        const ResultRow *row = &g_array_index(rows, ResultRow, i);
        if (!row->claim || row->claim->state == CLAIM_HOLDS || row->case_index == above ||
            (row->finding && (row->claim->lacks_trials || row->claim->state == CLAIM_BROKEN) &&
             design->claims->len == 1))
            continue;
        above = row->case_index;
        g_autofree char *reason = claim_reason(view->results->study, row->claim);
        g_ptr_array_add(texts,
                        g_strdup_printf("%s: '%s' is %s: %s", design_case(design, above)->name,
                                        row->claim->claim->text,
                                        claim_state_names[row->claim->state], reason));
    }
    page_notes(page, texts);
}

static char *caption_of(const View *view, gboolean with_claims)
{
    const Design *design = view->design;
    GString *text = g_string_new(NULL);
    if (design->arms->len == 2)
        g_string_printf(text, "%s against %s", view_arm(view, 1), view_arm(view, 0));
    else
        g_string_printf(text, "Against %s", view_arm(view, 0));
    if (view->only_metric)
        g_string_append_printf(text, ", by %s", view->only_metric);
    g_autofree char *margin = quantity_setting(design->margin);
    if (with_claims && design->claims->len == 1)
        g_string_append_printf(text, ". The claim is '%s', with a margin of %s",
                               ((const Claim *)design->claims->pdata[0])->text, margin);
    return g_string_free(g_string_append_c(text, '.'), FALSE);
}

void benchmarks_add(Page *page, const Results *results, gboolean with_claims)
{
    g_autoptr(View) view = view_new(results, FALSE);
    g_autoptr(GArray) rows = rows_of_results(results);
    g_array_set_size(rows, results->comparisons->len);
    if (with_claims)
        attach_claims(rows, results);
    g_array_sort_with_data(rows, worst_first, (void *)view->design);
    g_autoptr(Table) shown = table_new(), folded = table_new();
    guint left_out = add_rows(page, view, rows, columns_of(view, with_claims), shown, folded);
    g_autofree char *caption = caption_of(view, with_claims);
    page_paragraph(page, TONE_PLAIN, caption);
    page_table(page, shown);
    add_reasons(page, view, rows);
    if (folded->rows) {
        page_fold(page, "%u more result%s", folded->rows, folded->rows == 1 ? "" : "s");
        page_table(page, folded);
        page_unfold(page);
    }
    if (left_out)
        page_say(page, TONE_WARNING,
                 "%u more results do not fit in a comment; every other --format has them.",
                 left_out);
    g_autoptr(GPtrArray) notes = notes_with_subjects(results);
    if (!notes->len)
        return;
    page_fold(page, "%u note%s", notes->len, notes->len == 1 ? "" : "s");
    notes_add_with_subjects(page, results);
    page_unfold(page);
}
