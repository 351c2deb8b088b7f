// What else moved along with an arm that is better or worse.
#include "report/experiment/view.h"

#include "base/units.h"
#include "model/builtin_metrics.h"

enum { MOST_IN_SENTENCE = 4, MOST_ON_TERMINAL = 6, MOST_ON_PAGE = 40 };

// A mean has moved when it differs by this many standard errors, and this share of the larger one.
static const double MOVED_ERRORS = 3.5, MOVED_SHARE = 0.05;
// A time is worth naming when it makes up this much of the change in wall time.
static const double SHARE_OF_WALL = 0.15;

typedef struct {
    const char *name, *words;
    double least; // a smaller difference explains nothing
    gboolean counter;
} Companion;

// In the order in which they are told.
static const Companion companions[] = {
    {"user_s", "user time", 0, FALSE},
    {"sys_s", "system time", 0, FALSE},
    {"cpu_wait_s", "waiting for a CPU", 0, FALSE},
    {"instructions", "instructions", 1, TRUE},
    {"major_faults", "major faults", 1, FALSE},
    {"page_faults", "page faults", 50, FALSE},
    {"read_bytes", "bytes read", 65536, FALSE},
    {"written_bytes", "bytes written", 65536, FALSE},
    {"cache_misses", "cache misses", 1, TRUE},
    {"branch_misses", "branch misses", 1, TRUE},
    {"context_switches", "context switches", 20, FALSE},
    {"max_rss_kb", "memory of the largest process", 1024, FALSE},
    {"cycles", "cycles", 1, TRUE},
    {"cpu_migrations", "CPU migrations", 5, TRUE},
    {"minor_faults", NULL, 0, TRUE},
    {"task_clock_s", NULL, 0, TRUE},
};

// The arm's mean less the baseline's; NaN where either has too few values.
static Student difference_in(const View *view, const Comparison *comparison, const char *name)
{
    int metric = design_find(view->design->metrics, name);
    guint case_index = comparison->finding.case_index;
    const Summary *before = view_summary(view, case_index, comparison->baseline, metric);
    const Summary *after = before ? view_summary(view, case_index, comparison->arm, metric) : NULL;
    if (!after || MIN(before->count, after->count) < FEWEST_TRIALS)
        return (Student){NAN, NAN, NAN};
    return (Student){
        after->mean - before->mean,
        hypot(before->deviation / sqrt(before->count), after->deviation / sqrt(after->count)), NAN};
}

GArray *moved_with(const View *view, const Comparison *comparison)
{
    GArray *moved = g_array_new(FALSE, FALSE, sizeof(MovedMetric));
    if (!verdict_differs(comparison->finding.verdict))
        return moved;
    double wall_s = fabs(difference_in(view, comparison, "wall_s").value);
    for (const Companion *it = companions; it < companions + G_N_ELEMENTS(companions); it++) {
        Student difference = difference_in(view, comparison, it->name);
        if (!it->words || !(fabs(difference.value) > MOVED_ERRORS * difference.error))
            continue;
        guint metric = design_find(view->design->metrics, it->name);
        const Metric *about = design_metric(view->design, metric);
        double before =
            view_summary(view, comparison->finding.case_index, comparison->baseline, metric)->mean;
        MovedMetric move = {metric, it->words, before, before + difference.value};
        double least = units_is_time(about->unit)
                           ? fmax(SHARE_OF_WALL * wall_s, view->design->margin * before / 2)
                           : fmax(it->least, MOVED_SHARE * fmax(move.before, move.after));
        if (about->role != ROLE_PRIMARY && fabs(difference.value) >= least)
            g_array_append_val(moved, move);
    }
    return moved;
}

// Whether CPU time and waiting for a CPU surely explain less than half of a change in wall time.
// Only the main thread's wait is known, so the rest may be its wait for other threads or children.
static gboolean was_off_cpu(const View *view, const Comparison *comparison)
{
    if (!verdict_differs(comparison->finding.verdict) ||
        !g_str_equal(design_metric(view->design, comparison->finding.metric)->name, "wall_s"))
        return FALSE;
    Student user = difference_in(view, comparison, "user_s");
    Student system = difference_in(view, comparison, "sys_s");
    Student wait = difference_in(view, comparison, "cpu_wait_s");
    double most = fabs(user.value + system.value) + fmax(fabs(wait.value), 0) +
                  MOVED_ERRORS * hypot(user.error, system.error);
    return most < fabs(difference_in(view, comparison, "wall_s").value) / 2;
}

static char *format_mean(double mean, const char *unit)
{
    return quantity_format(*unit ? mean : round(mean), unit);
}

static char *sentence_for(const View *view, const Comparison *comparison)
{
    g_autoptr(GArray) moved = moved_with(view, comparison);
    gboolean off_cpu = was_off_cpu(view, comparison);
    if (moved->len == 0 && !off_cpu)
        return NULL;
    GString *out = g_string_new("What moved with ");
    answer_append_name(out,
                       view->design->arms->len > 2 ? view_arm_alone(view, comparison->arm) : "it");
    if (view->design->cases->len > 1)
        g_string_append_printf(out, " in %s", view_case(view, comparison->finding.case_index));
    g_string_append(out, off_cpu ? ": the time that its main thread spent asleep or blocked" : ":");
    for (guint i = 0; i < MIN(moved->len, MOST_IN_SENTENCE); i++) {
        const MovedMetric *move = &g_array_index(moved, MovedMetric, i);
        const char *unit = design_metric(view->design, move->metric)->unit;
        g_autofree char *before = format_mean(move->before, unit);
        g_autofree char *after = format_mean(move->after, unit);
        g_string_append_printf(out, "%s %s (%s to %s)", i || off_cpu ? "," : "", move->words,
                               before, after);
    }
    return g_string_free(g_string_append_c(out, '.'), FALSE);
}

void moved_add(Page *page, const View *view)
{
    guint most = page_is_terminal(page) ? MOST_ON_TERMINAL : MOST_ON_PAGE;
    g_autoptr(GHashTable) told = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < view->sorted->len && g_hash_table_size(told) <= most; i++) {
        char *line = sentence_for(view, view->sorted->pdata[i]);
        // An arm's several primary metrics have the same companions.
        if (line && g_hash_table_add(told, line))
            page_paragraph(page, TONE_PLAIN,
                           g_hash_table_size(told) <= most
                               ? line
                               : "--format json tells what moved with the others.");
    }
}

void counters_table(Table *table, const View *view)
{
    const Design *design = view->design;
    guint *metrics = g_newa(guint, design->metrics->len + 1), count = 0, arms = design->arms->len;
    for (guint m = 0; m < design->metrics->len; m++) {
        const Metric *metric = design_metric(design, m);
        gboolean shown = metric->shown;
        for (const Companion *it = companions; it < companions + G_N_ELEMENTS(companions); it++)
            shown |= it->counter && g_str_equal(it->name, metric->name);
        if (shown && metric->role == ROLE_INFO)
            metrics[count++] = m;
    }
    g_autofree guint *baselines = design_baselines(design);
    for (guint row = 0; count > 0 && row < design->cases->len * arms; row++) {
        view_start_row(table, view, row / arms);
        table_text(table, view_arm_title(view), view_arm(view, row % arms));
        for (guint i = 0; i < count; i++) {
            const Metric *metric = design_metric(design, metrics[i]);
            const Summary *own = view_summary(view, row / arms, row % arms, metrics[i]);
            const Summary *base = view_summary(view, row / arms, baselines[row % arms], metrics[i]);
            Cell *cell =
                table_figure(table, metric->name,
                             (builtin_metric_any(metric->name) ? format_mean : quantity_format)(
                                 own ? own->mean : NAN, metric->unit));
            if (own && base && base != own && base->mean > 0)
                cell->detail = quantity_change(own->mean / base->mean - 1, view->decimals);
        }
    }
}
