// The tables that stand beside the verdicts: effects, fits, loads, single trials and other metrics.
#include "report/experiment/view.h"

#include "base/units.h"
#include "model/builtin_metrics.h"

enum { MOST_METRICS_ACROSS = 20, MOST_TRIALS_ACROSS = 10, MOST_TRIAL_ROWS = 24 };

void legend_table(Table *table, const View *view)
{
    for (guint arm = 0; view->lettered && arm < view->design->arms->len; arm++) {
        table_add_row(table);
        table_text(table, "", view_arm(view, arm))->tone = TONE_STRONG;
        table_text(table, "", design_arm(view->design, arm)->name);
    }
}

static void add_effects(Table *table, const View *view, gboolean ratios)
{
    for (guint i = 0; i < view->results->effects->len; i++) {
        const Effect *effect = &g_array_index(view->results->effects, Effect, i);
        if ((effect->kind == EFFECT_RATIO) != ratios)
            continue;
        view_start_row(table, view, effect->finding.case_index);
        table_text(table, ratios ? "ratio" : "effect", effect->name);
        table_text(table, "metric", view_metric(view, effect->finding.metric));
        table_figure(table, "value",
                     ratios ? quantity_percent(1 + effect->finding.change.value, 1) : NULL);
        row_add_verdict(table, view, &effect->finding);
    }
}

void effects_table(Table *table, const View *view)
{
    add_effects(table, view, FALSE);
}

void ratios_table(Table *table, const View *view)
{
    add_effects(table, view, TRUE);
}

static void add_term(Table *table, const View *view, const Line *line, gboolean fixed)
{
    const Metric *metric = design_metric(view->design, view->design->fit.metric);
    Interval term = fixed ? line->fixed : line->per_size;
    Interval change = fixed ? line->fixed_change : line->per_size_change;
    Scale scale = quantity_scale(metric->unit, &term.value, 1);
    g_autofree char *slope = view_times_size(view);
    table_start_group(table, view_arm_title(view),
                      view->design->arms->len > 1 ? view_arm(view, line->arm) : NULL);
    table_text(table, "fit", fixed ? "fixed" : slope);
    table_figure(table, metric->name, quantity_format_scaled(term.value, scale));
    table_figure(table, view->interval_title, quantity_scaled_range(term, scale));
    table_figure(table, "change", quantity_change(change.value, view->decimals));
    table_figure(table, view->interval_title, quantity_change_range(change, view->decimals));
    table_figure(table, "share", quantity_percent(fixed ? 1 - line->share : line->share, 0));
}

void fit_table(Table *table, const View *view)
{
    for (guint i = 0; i < view->results->lines->len; i++) {
        add_term(table, view, &g_array_index(view->results->lines, Line, i), TRUE);
        add_term(table, view, &g_array_index(view->results->lines, Line, i), FALSE);
    }
}

static double median_of(const View *view, guint case_index, guint arm, guint metric)
{
    const Summary *summary = view_summary(view, case_index, arm, metric);
    return summary ? summary->median : NAN;
}

// A cell in the metric's own column; nothing for a metric of NONE.
static void add_median(Table *table, const View *view, const Summary *row, int metric)
{
    const Metric *about = metric == NONE ? NULL : design_metric(view->design, metric);
    if (about)
        table_figure(
            table, about->name,
            quantity_format(median_of(view, row->case_index, row->arm, metric), about->unit));
}

// The one arm that ran without a load and differs from the loaded one in a single factor; or NONE.
static int idle_twin(const View *view, const Summary *loaded)
{
    const Design *design = view->design;
    int twin = NONE;
    for (guint arm = 0; arm < design->arms->len; arm++) {
        guint differences = 0;
        for (guint f = 0; f < design->factors->len; f++)
            differences +=
                design_arm(design, arm)->levels[f] != design_arm(design, loaded->arm)->levels[f];
        if (differences != 1 || view_summary(view, loaded->case_index, arm, loaded->metric))
            continue;
        if (twin != NONE)
            return NONE;
        twin = (int)arm;
    }
    return twin;
}

// The speed of the measured work, as a share of its speed alone.
static double share_of_solo(const View *view, const Summary *loaded, int metric)
{
    const Metric *about = design_metric(view->design, metric);
    double share = median_of(view, loaded->case_index, loaded->arm, metric) /
                   median_of(view, loaded->case_index, idle_twin(view, loaded), metric);
    return about->higher_is_better ? share : units_is_time(about->unit) ? 1 / share : NAN;
}

static int work_metric(const Design *design)
{
    for (guint m = 0; m < design->metrics->len; m++)
        if (design_metric(design, m)->role == ROLE_PRIMARY &&
            !g_str_has_prefix(design_metric(design, m)->name, "load_"))
            return (int)m;
    return NONE;
}

void load_table(Table *table, const View *view)
{
    int work = work_metric(view->design);
    int rate = design_find(view->design->metrics, "load_rate");
    int share = design_find(view->design->metrics, "load_share");
    for (guint i = 0; i < view->results->summaries->len; i++) {
        const Summary *summary = &g_array_index(view->results->summaries, Summary, i);
        if ((int)summary->metric != (rate != NONE ? rate : share))
            continue;
        view_start_row(table, view, summary->case_index);
        table_text(table, "under load", view_arm(view, summary->arm));
        add_median(table, view, summary, work);
        table_figure(table, "of solo speed",
                     work == NONE ? NULL : quantity_percent(share_of_solo(view, summary, work), 1));
        add_median(table, view, summary, rate);
        add_median(table, view, summary, share);
    }
}

void usage_table(Table *table, const View *view)
{
    static const char *const shown[][2] = {
        {"user_s", "user time"}, {"sys_s", "system time"}, {"max_rss_kb", "largest process"}};
    for (guint c = 0; view->results->values->len && c < view->design->cases->len; c++) {
        if (!view_summary(view, c, 0, design_find(view->design->metrics, shown[0][0])))
            continue;
        view_start_row(table, view, c);
        for (guint i = 0; i < G_N_ELEMENTS(shown); i++) {
            int metric = design_find(view->design->metrics, shown[i][0]);
            const Summary *all = view_summary(view, c, 0, metric);
            table_figure(table, shown[i][1],
                         all ? quantity_format(all->mean, design_metric(view->design, metric)->unit)
                             : NULL);
        }
    }
}

// Copies the counted values and returns how many, which is at most one more than fit across a page.
static guint gather_trials(const Study *study, const Summary *of, double *values)
{
    guint count = 0;
    for (guint i = 0; i < study->trials->len && count <= MOST_TRIALS_ACROSS; i++) {
        const Trial *trial = study_trial(study, i);
        if (trial->case_index == of->case_index && trial->arm == of->arm &&
            trial->kind == KIND_MEASURE && !trial->set_aside && trial->status == 0 &&
            isfinite(study_value(study, i, of->metric)))
            values[count++] = study_value(study, i, of->metric);
    }
    return count;
}

void trials_table(Table *table, const View *view)
{
    for (guint i = 0; i < view->results->summaries->len; i++) {
        const Summary *summary = &g_array_index(view->results->summaries, Summary, i);
        const Metric *metric = design_metric(view->design, summary->metric);
        if (metric->role != ROLE_PRIMARY)
            continue;
        double values[MOST_TRIALS_ACROSS + 1];
        guint count = gather_trials(view->results->study, summary, values);
        if (count > MOST_TRIALS_ACROSS || table->rows == MOST_TRIAL_ROWS) {
            table->rows = 0; // some of the trials would mislead
            return;
        }
        view_start_row(table, view, summary->case_index);
        table_text(table, view_arm_title(view), view_arm(view, summary->arm));
        table_text(table, "metric", view_metric(view, summary->metric));
        Scale scale = quantity_scale(metric->unit, values, count);
        for (guint v = 0; v < MOST_TRIALS_ACROSS; v++) {
            g_autofree char *title = g_strdup_printf("trial %u", v + 1);
            table_figure(table, title, v < count ? quantity_format_scaled(values[v], scale) : NULL);
        }
    }
}

// The one primary metric, if it is a time, and then the program's other metrics in the same unit.
static GArray *find_parts(const Design *design)
{
    GArray *parts = g_array_new(FALSE, FALSE, sizeof(int));
    int whole = design_only_primary(design);
    if (whole == NONE || !units_is_time(design_metric(design, whole)->unit))
        return parts;
    g_array_append_val(parts, whole);
    for (int m = 0; m < (int)design->metrics->len; m++)
        if (m != whole && !builtin_metric_any(design_metric(design, m)->name) &&
            g_str_equal(design_metric(design, m)->unit, design_metric(design, whole)->unit))
            g_array_append_val(parts, m);
    return parts;
}

void parts_table(Table *table, const View *view)
{
    const Design *design = view->design;
    g_autoptr(GArray) parts = find_parts(design);
    if (design->arms->len != 2 || parts->len < 3)
        return;
    for (guint row = 0; row < design->cases->len * parts->len; row++) {
        guint c = row / parts->len, m = g_array_index(parts, int, row % parts->len);
        double pair[] = {median_of(view, c, 0, m), median_of(view, c, 1, m)};
        if (!(pair[0] > 0 && pair[1] > 0))
            continue;
        Scale scale = quantity_scale(design_metric(design, m)->unit, pair, 2);
        g_autofree char *other = quantity_format_scaled(pair[1], scale);
        view_start_row(table, view, c);
        table_text(table, "metric", design_metric(design, m)->name);
        table_figure(table, view_arm_alone(view, 0), quantity_format_scaled(pair[0], scale));
        table_figure(table, view_arm_alone(view, 1),
                     g_strdup_printf("%s (%.2f×)", other, pair[0] / pair[1]));
    }
}

// If the values of an arm and of the first arm do not overlap, both medians get enough digits to
// tell them apart.
static char *other_median(const View *view, guint case_index, guint arm, guint metric)
{
    double median = median_of(view, case_index, arm, metric);
    Scale scale = quantity_scale(design_metric(view->design, metric)->unit, &median, 1);
    const Summary *first = view_summary(view, case_index, 0, metric);
    for (guint other = MAX(arm, 1); first && other < (arm ? arm + 1 : view->design->arms->len);
         other++) {
        const Summary *own = view_summary(view, case_index, other, metric);
        if (own && (own->most < first->least || own->least > first->most))
            quantity_tell_apart(&scale, first->median, own->median);
    }
    return quantity_format_scaled(median, scale);
}

static const char *other_title(const View *view, guint metric)
{
    const char *name = design_metric(view->design, metric)->name;
    return g_str_equal(name, "max_rss_kb") ? "max_rss_kb (largest process)" : name;
}

void other_metrics_table(Table *table, const View *view)
{
    enum { MANY_METRICS = 8, FEW_ARMS = 4 };
    const Design *design = view->design;
    guint metrics[MOST_METRICS_ACROSS], count = 0, arms = design->arms->len;
    g_autofree gboolean *has_values = g_new0(gboolean, design->metrics->len);
    for (guint i = 0; i < view->results->summaries->len; i++)
        has_values[g_array_index(view->results->summaries, Summary, i).metric] = TRUE;
    for (guint m = 0; m < design->metrics->len && count < MOST_METRICS_ACROSS; m++)
        if (has_values[m] && design_metric(design, m)->role != ROLE_PRIMARY &&
            !g_str_has_prefix(design_metric(design, m)->name, "load_"))
            metrics[count++] = m;
    // A page has no room for a dozen metrics side by side, so a few arms go across in their place.
    gboolean turned = count > MANY_METRICS && arms <= FEW_ARMS && !view_case(view, 0);
    for (guint i = 0; turned && i < count; i++) {
        table_start_group(table, "metric", other_title(view, metrics[i]));
        for (guint arm = 0; arm < arms; arm++)
            table_figure(table, view_arm(view, arm), other_median(view, 0, arm, metrics[i]));
    }
    for (guint row = 0; !turned && row < design->cases->len * arms; row++) {
        gboolean any = FALSE;
        for (guint i = 0; i < count; i++)
            any |= view_summary(view, row / arms, row % arms, metrics[i]) != NULL;
        if (!any)
            continue;
        view_start_row(table, view, row / arms);
        table_text(table, view_arm_title(view), view_arm(view, row % arms));
        for (guint i = 0; i < count; i++)
            table_figure(table, other_title(view, metrics[i]),
                         other_median(view, row / arms, row % arms, metrics[i]));
    }
}
