#include "verdict/results.h"

const char *const verdict_names[] = {"inconclusive", "better", "worse", "same", "void", NULL};
const char *const claim_state_names[] = {"holds", "broken", "undecided", NULL};

// A comparison, an effect and a value each begin with their finding.
static void finding_clear(void *finding)
{
    g_array_unref(((Finding *)finding)->notes);
}

static void effect_clear(void *effect)
{
    finding_clear(effect);
    g_free(((Effect *)effect)->name);
}

static GArray *array_new(guint element_size, GDestroyNotify clear)
{
    GArray *array = g_array_new(FALSE, FALSE, element_size);
    g_array_set_clear_func(array, clear);
    return array;
}

Results *results_new(const Study *study)
{
    Results results = {
        .study = study,
        .comparisons = array_new(sizeof(Comparison), finding_clear),
        .effects = array_new(sizeof(Effect), effect_clear),
        .values = array_new(sizeof(OwnValue), finding_clear),
        .lines = array_new(sizeof(Line), NULL),
        .summaries = array_new(sizeof(Summary), NULL),
        .claims = array_new(sizeof(ClaimResult), NULL),
        .looks = array_new(sizeof(Look), NULL),
        .notes = notes_new(),
    };
    return g_memdup2(&results, sizeof results);
}

void results_free(Results *results)
{
    if (!results)
        return;
    GArray *arrays[] = {results->comparisons, results->effects, results->values, results->lines,
                        results->summaries,   results->claims,  results->looks,  results->notes};
    for (guint i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_unref(arrays[i]);
    g_free(results);
}

static int compare_summaries(const void *left, const void *right)
{
    const Summary *a = left, *b = right;
    return a->case_index != b->case_index ? (int)(a->case_index - b->case_index)
           : a->arm != b->arm             ? (int)(a->arm - b->arm)
                                          : (int)(a->metric - b->metric);
}

const Summary *results_summary(const Results *results, guint case_index, guint arm, guint metric)
{
    const GArray *all = results->summaries;
    Summary key = {.case_index = case_index, .arm = arm, .metric = metric};
    return all->len ? bsearch(&key, all->data, all->len, sizeof key, compare_summaries) : NULL;
}

static gboolean expects_void(const Results *results, const Comparison *comparison)
{
    const Finding *finding = &comparison->finding;
    const GPtrArray *claims = results->study->design->claims;
    for (guint i = 0; i < claims->len && finding->cause == VOID_REQUIRE; i++) {
        // A failed requirement voids every metric of the arm, so the claim's metric is no matter.
        const Claim *claim = claims->pdata[i];
        if (claim->kind == CLAIM_VOID && claim->ratio == NONE &&
            (claim->case_index == NONE || claim->case_index == (int)finding->case_index) &&
            (claim->arm == NONE || claim->arm == (int)comparison->arm))
            return TRUE;
    }
    return FALSE;
}

static gboolean has_unexpected_void(const Results *results)
{
    for (guint i = 0; i < results->comparisons->len; i++) {
        const Comparison *comparison = &g_array_index(results->comparisons, Comparison, i);
        if (comparison->finding.verdict == VERDICT_VOID && !expects_void(results, comparison))
            return TRUE;
    }
    for (guint i = 0; i < results->notes->len; i++)
        if (g_array_index(results->notes, Note, i).kind == NOTE_FIXED_COST)
            return TRUE;
    return results->study->refusal != NULL;
}

int results_status(const Results *results)
{
    const Study *study = results->study;
    gboolean failed = FALSE;
    for (guint i = 0; i < study->trials->len && study->statuses->len > 1; i++) {
        const Trial *trial = study_trial(study, i);
        StatusClass class = trial->status ? status_classify(study_status(study, i)) : STATUS_OK;
        if (class == STATUS_ASSERT)
            return 1;
        // An unmet requirement is a void, which a claim may expect if a comparison carries it.
        failed |= class != STATUS_OK && class != STATUS_ABSENT && !trial->set_aside &&
                  (class != STATUS_REQUIRE || !results->comparisons->len);
    }
    return failed || has_unexpected_void(results) ? 3 : 0;
}
