// What became of each claim, in words.
#include "report/experiment/view.h"

enum { STATUS_BROKEN = 1 };

static void append_seen(GString *text, const Design *design, const ClaimResult *result)
{
    ClaimKind kind = result->claim->kind;
    gboolean on_value = claim_is_on_value(result->claim);
    // A ratio's value is one more than its change.
    double one = on_value && result->arm == NONE;
    Interval seen = {result->seen.value + one, result->seen.low + one, result->seen.high + one};
    Note figures = {.figures = {seen.value, seen.low, seen.high}};
    g_string_append(text, kind == CLAIM_VOID ? "every requirement was met; " : "");
    note_fill_in(text, on_value ? "{v0}" : "{c0}", &figures);
    if (isfinite(seen.low) && isfinite(seen.high) && seen.low != seen.high)
        note_fill_in(text, on_value ? " ({v1} to {v2})" : " ({c1} to {c2})", &figures);
    const char *unit = design_metric(design, result->metric)->unit;
    if (on_value && result->arm != NONE && *unit)
        g_string_append_printf(text, " %s", unit);
    if (!on_value && result->held)
        g_string_append(text, ", but the baseline may not return");
}

char *claim_reason(const Study *study, const ClaimResult *result)
{
    GString *text = g_string_new(NULL);
    if (result->missing_soc) {
        g_autofree char *chip = g_ascii_strup(result->missing_soc, -1);
        g_string_printf(text, "needs an %s, and was not measured on one; here: ", chip);
    }
    if (result->other_runtime)
        g_string_printf(text, "is about runtime %s, and the trials named %s; here: ",
                        result->claim->runtime, study->info.runtime ?: "none");
    if (result->obstacle.kind) {
        g_autofree char *obstacle = note_text(&result->obstacle);
        g_string_append_printf(text, "%s%s", result->cause ? "void. " : "", obstacle);
    } else if (isnan(result->seen.low)) {
        g_string_append(text, "too few trials");
    } else {
        append_seen(text, study->design, result);
    }
    return g_string_free(text, FALSE);
}

Tone claim_tone(ClaimState state)
{
    return state == CLAIM_HOLDS ? TONE_GOOD : state == CLAIM_BROKEN ? TONE_BAD : TONE_WARNING;
}

void ruling_add_row(Table *table, const Ruling *ruling, const char *experiment, const char *host,
                    gboolean titled)
{
    const char *cells[][2] = {{"state", claim_state_names[ruling->state]},
                              {"experiment", experiment},
                              {"host", host},
                              {"case", ruling->case_name},
                              {"arm", ruling->subject},
                              {"metric", ruling->metric},
                              {"claim", ruling->claim},
                              {"reason", ruling->reason}};
    table_add_row(table);
    for (guint i = 0; i < G_N_ELEMENTS(cells); i++)
        table_text(table, titled ? cells[i][0] : "", cells[i][1])->tone =
            i ? TONE_PLAIN : claim_tone(ruling->state);
}

static void ruling_clear(void *ruling)
{
    g_free(((Ruling *)ruling)->reason);
}

static Ruling ruling_of_claim(const Study *study, const ClaimResult *result)
{
    const Design *design = study->design;
    int ratio = result->claim->ratio;
    return (Ruling){
        .case_name = design->cases->len > 1 ? design_case(design, result->case_index)->name : NULL,
        .subject = result->arm != NONE ? design_arm(design, result->arm)->name
                   : ratio != NONE     ? ((Ratio *)design->ratios->pdata[ratio])->name
                                       : NULL,
        .metric = design_metric(design, result->metric)->name,
        .claim = result->claim->text,
        .reason = claim_reason(study, result),
        .state = result->state,
        .result = result,
        .lacks_trials = result->lacks_trials};
}

static char *trouble_reason(const Results *results, gboolean wrong_result)
{
    const Study *study = results->study;
    for (guint i = 0; i < study->trials->len; i++) {
        StatusClass class = status_classify(study_status(study, i));
        if (class == (wrong_result ? STATUS_ASSERT : STATUS_FAILED))
            return g_strdup(study_status(study, i));
    }
    for (guint i = 0; i < results->comparisons->len; i++) {
        const Finding *finding = &g_array_index(results->comparisons, Comparison, i).finding;
        if (finding->verdict == VERDICT_VOID && finding->notes && finding->notes->len > 0)
            return note_text(&g_array_index(finding->notes, Note, 0));
    }
    return g_strdup(study->refusal ?: "a result is void");
}

GArray *rulings_list(const Results *results)
{
    GArray *rulings = g_array_new(FALSE, FALSE, sizeof(Ruling));
    g_array_set_clear_func(rulings, ruling_clear);
    int status = results_status(results);
    gboolean explained = FALSE;
    for (guint i = 0; i < results->claims->len; i++) {
        Ruling ruling =
            ruling_of_claim(results->study, &g_array_index(results->claims, ClaimResult, i));
        explained |= ruling.state == CLAIM_UNDECIDED && !ruling.lacks_trials;
        g_array_append_val(rulings, ruling);
    }
    if (status == STATUS_BROKEN || (status != 0 && !explained)) {
        gboolean wrong = status == STATUS_BROKEN;
        Ruling ruling = {.claim = wrong ? "results are correct" : "trials are valid",
                         .reason = trouble_reason(results, wrong),
                         .state = wrong ? CLAIM_BROKEN : CLAIM_UNDECIDED};
        g_array_append_val(rulings, ruling);
    }
    return rulings;
}
