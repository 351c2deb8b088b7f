// An experiment's Results, arranged for showing, and the parts of a report that are made from that.
// Only this folder and gate/ use it.
#pragma once

#include <math.h>

#include "report/experiment/experiment.h"
#include "report/format/quantity.h"

// The comparisons of one metric and case that share a baseline.
typedef struct {
    const Comparison **comparisons;
    guint count;
    guint metric, case_index, baseline;
    const Comparison *longest; // it ran the most trials, so it knows the baseline best
    Scale scale;
} Group;

typedef struct {
    const Results *results;
    const Design *design;
    GPtrArray *sorted;       // Comparison *, by metric, case, baseline and arm
    GArray *groups;          // Group, in that order
    const char *only_metric; // the name of the one that is judged; NULL when there are several
    GPtrArray *labels;       // char *: by arm; letters when `lettered`, otherwise the names
    GPtrArray *labels_alone; // see view_arm_alone
    gboolean lettered;
    int decimals;         // of a percentage
    Statistic statistic;  // of its findings; the geometric mean where they differ
    char *interval_title; // "95% interval"

    GArray *notes;       // Item: those on findings, numbered, and then those on the whole
    GHashTable *numbers; // a note's text to its number; 0 when it needs none
    guint notes_left_out;
} View;

// A `brief` view is for a terminal: long arm names become letters, and the notes are limited.
View *view_new(const Results *results, gboolean brief);
void view_free(View *view);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(View, view_free)

// Each arm was compared with the baseline in its own blocks, but a table shows one baseline for the
// whole group. This is that baseline with the arm's change applied, so that the row adds up.
double group_arm_value(const Group *group, const Comparison *comparison);

// The case's name, or NULL when the study has only the one that nobody named.
const char *view_case(const View *view, guint case_index);

// The metric's name, or NULL when no other is judged.
const char *view_metric(const View *view, guint metric);

// An arm's label where no column says what it is a level of: "cores=2" for "2".
static inline const char *view_arm_alone(const View *view, guint arm)
{
    return view->labels_alone->pdata[arm];
}

const char *view_arm_title(const View *view); // the only factor's name, or "arm"

char *view_times_size(const View *view); // the fit's "× (K * N)"

// As percentages, or in the metric's unit where a ratio has no meaning. Empty when there is none.
char *view_change(const View *view, const Finding *finding);
char *view_interval(const View *view, const Finding *finding);

// The verdict with the numbers of its notes: "void [2]".
char *view_verdict(const View *view, const Finding *finding);
Tone verdict_tone(Verdict verdict);

// Whether it is told in the metric's unit, and not as a percentage.
static inline gboolean finding_is_difference(const Finding *finding)
{
    return isfinite(finding->difference.value);
}

// Whether it shows a change, or is void.
static inline gboolean finding_stands_out(const Finding *finding)
{
    return finding->verdict != VERDICT_SAME && finding->verdict != VERDICT_INCONCLUSIVE;
}

// Whether its interval leaves out zero. Such a change is worth more digits, however small it is.
static inline gboolean finding_is_sure(const Finding *finding)
{
    Interval seen = finding_is_difference(finding) ? finding->difference : finding->change;
    return seen.low > 0 || seen.high < 0;
}

static inline const Summary *view_summary(const View *view, guint case_index, guint arm,
                                          guint metric)
{
    return results_summary(view->results, case_index, arm, metric);
}

static inline const Group *view_group(const View *view, guint index)
{
    return &g_array_index(view->groups, Group, index);
}

static inline const char *view_arm(const View *view, guint arm)
{
    return view->labels->pdata[arm];
}

// Starts a row whose first cell names the case, unless the row above is of that case too.
static inline void view_start_row(Table *table, const View *view, guint case_index)
{
    table_start_group(table, "case", view_case(view, case_index));
}

// rows.c: the figures of one case, metric and arm, whether it was compared or ran alone. The tables
// of verdicts and of values, the progress display and CSV are all made of these.
typedef struct {
    guint case_index, metric, arm;
    int baseline;             // NONE when it was not compared; itself in a baseline's row
    const Finding *finding;   // NULL when nothing was judged
    const ClaimResult *claim; // to show in place of the verdict, or NULL
    double baseline_value, spread;
    Interval value; // only an arm that ran alone has the interval's ends
    guint trials;
} ResultRow;

// ResultRow: the comparisons, or else the lone arm's values, or else the primary metrics' means.
GArray *rows_of_results(const Results *results);

// The titles of the columns that a table of such rows has; NULL leaves one out.
typedef struct {
    const char *arm, *metric, *baseline, *value;
    gboolean compact; // each row names its benchmark, and has no spread, trials or note numbers
    gboolean claims;  // the last column tells what became of the claims
} RowColumns;

void row_add(Table *table, const View *view, const ResultRow *row, Scale scale, RowColumns columns);
// The cells for change, interval and verdict.
void row_add_verdict(Table *table, const View *view, const Finding *finding);
char *row_value_sentence(const View *view, const ResultRow *row); // "99.8 ms (99.1 to 100.6 ms)"

// Each function that fills a table leaves it without rows when the study has nothing of its kind.
// This one is for `count` groups of one metric, which a `wide` page may show side by side.
void verdicts_table(Table *table, const View *view, const Group *groups, guint count,
                    gboolean wide);
void two_factor_table(Table *table, const View *view, const Group *groups, guint count);
void uncompared_table(Table *table, const View *view); // a lone arm's values, or plain summaries

// details.c: the tables that stand beside the verdicts.
void legend_table(Table *table, const View *view);  // the names behind the letters
void effects_table(Table *table, const View *view); // main effects and interactions
void ratios_table(Table *table, const View *view);
void fit_table(Table *table, const View *view);
void load_table(Table *table, const View *view);   // the measured work beside the concurrent load
void usage_table(Table *table, const View *view);  // a lone arm's CPU time and memory
void trials_table(Table *table, const View *view); // every counted trial, when there are few
void parts_table(Table *table, const View *view);  // for two arms: a time, and its parts
void other_metrics_table(Table *table, const View *view);

// benchmarks.c: a suite's results as one table, worst first, with the geometric mean under it.
// Markdown and HTML fold what did not change, and Markdown fits a pull-request comment.
gboolean benchmarks_are_listed(const Results *results);
void benchmarks_add(Page *page, const Results *results, gboolean with_claims);

// answer.c: one sentence that answers the experiment's question.
char *answer_sentence(const View *view);
void answer_append_name(GString *out, const char *name); // in quotes if it has a space

// moved.c: the built-in metrics that moved along with an arm that is better or worse. This is a
// description, made from plain means. It decides nothing and spends none of the error budget.
typedef struct {
    guint metric;
    const char *words; // "user time"
    double before, after;
} MovedMetric;

GArray *moved_with(const View *view, const Comparison *comparison); // MovedMetric
void moved_add(Page *page, const View *view); // a sentence for each comparison with which any moved
void counters_table(Table *table, const View *view); // those that the user asked for, moved or not

// ranking.c: the order of three or more arms. It is read off their intervals against the baseline,
// which all hold at once, so it spends none of the error budget.
typedef struct {
    const Group *group;
    guint arm;
    double value, relative; // the second as a multiple of the best arm's
    Interval loss;          // its change against the baseline, signed so that less is better
    // Its best and worst possible rank, from 1. They differ when it is tied with another arm.
    guint best, worst;
} RankedArm;

// RankedArm, group by group and the best first. Void arms and those with too few trials have none.
GArray *ranking_places(const View *view);
void ranking_table(Table *table, const View *view);

// notes.c: sentences (char *), each of which stands once in its list.
char *note_text(const Note *note);
// The finding's own notes and then the study's, for scripts that read only the findings.
GPtrArray *notes_of_finding(const Study *study, const Finding *finding);
GPtrArray *notes_of_results(const Results *results); // those about the whole
// Those about the whole, then the findings', each after the names of what it is about. This is for
// tables that have no room for note numbers. A terminal and Markdown get only the first few.
GPtrArray *notes_with_subjects(const Results *results);
void notes_add_with_subjects(Page *page, const Results *results);
void notes_add_left_out(Page *page, guint count, const char *formats_with_all);

// advice.c: the one next step, if the question is still open.
void advice_add(Page *page, const Results *results);
json_t *advice_to_json(const Results *results);

// rulings.c: what became of a claim, or trouble with the trials that no claim shows.
typedef struct {
    const char *case_name, *subject, *metric, *claim; // borrowed
    char *reason;
    ClaimState state;
    gboolean lacks_trials;
    const ClaimResult *result; // or NULL
} Ruling;

GArray *rulings_list(const Results *results);                      // Ruling
char *claim_reason(const Study *study, const ClaimResult *result); // "+7.4% (-4.0% to +20.1%)"
Tone claim_tone(ClaimState state);
// A row for the ruling, with `titled` columns or without. A NULL experiment or host has no column.
void ruling_add_row(Table *table, const Ruling *ruling, const char *experiment, const char *host,
                    gboolean titled);
// Whether a suite's table of benchmarks shows it, so that it needs no row of its own.
static inline gboolean ruling_is_listed(const Ruling *ruling, const Results *results)
{
    return benchmarks_are_listed(results) && ruling->result && ruling->result->arm != NONE;
}
// Appends `sentence` with the note's names and figures filled in; see notes.c.
void note_fill_in(GString *text, const char *sentence, const Note *note);

// data.c and plot_data.c: for programs.
extern const char results_csv_header[];
void results_csv_rows(Table *table, const Section *section);
json_t *plot_data_json(const Section *section);
