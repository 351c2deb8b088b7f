#include "report/sheet.h"

#include <math.h>

#include "report/notes.h"
#include "report/origin.h"
#include "verdict/results.h"

static void add_interval(Table *table, Interval interval)
{
    table_add_number(table, interval.value);
    table_add_number(table, interval.low);
    table_add_number(table, interval.high);
}

static void add_row(Table *table, const Results *results, const Comparison *row, gboolean judged)
{
    const Study *study = results->study;
    const Design *design = study->design;
    const Metric *metric = design_metric(design, row->finding.metric);
    table_add_row(table);
    table_add(table, design_case(design, row->finding.case_index)->name);
    table_add(table, metric->name);
    table_add(table, metric->unit);
    table_add(table, judged ? design_arm(design, row->baseline)->name : NULL);
    table_add(table, design_arm(design, row->arm)->name);
    table_add_number(table, row->baseline_value);
    table_add_number(table, row->arm_value);
    table_add(table, judged ? verdict_names[row->finding.verdict] : NULL);
    add_interval(table, row->finding.change);
    table_add_count(table, row->finding.trials);
    table_add_number(table, row->spread);
    g_autoptr(GPtrArray) notes = notes_of_finding(study, &row->finding);
    if (design_takes_turns(design, row->finding.case_index))
        g_ptr_array_add(notes, g_strdup("Trials were sliced."));
    g_ptr_array_add(notes, NULL);
    table_take(table, g_strjoinv(" ", (char **)notes->pdata));
    add_interval(table, row->finding.difference);
    table_add_number(table, row->arm_value / metric->reference);
    table_add(table, design->name);
    table_add(table, study->info.machine.hostname);
    table_add(table, study->info.backend);
    table_take(table, origin_date(study));
    table_add(table, study->info.credit);
    table_take(table, origin_title(study) ?: g_strdup(design->name));
    table_add(table, origin_arm_commit(study, row->arm) ?: study->info.tree.commit);
}

// The last two columns are empty in all other rows.
static void add_own_values(Table *table, const Results *results)
{
    for (guint i = 0; i < results->values->len; i++) {
        const OwnValue *own = &g_array_index(results->values, OwnValue, i);
        Comparison row = {own->finding, .baseline_value = NAN, .arm_value = own->value.value,
                          .spread = NAN};
        add_row(table, results, &row, FALSE);
        table->filled = table->columns->len - 2;
        table_add_number(table, own->value.low);
        table_add_number(table, own->value.high);
    }
}

static void add_means(Table *table, const Results *results)
{
    const Interval none = {NAN, NAN, NAN};
    for (guint i = 0; i < results->summaries->len; i++) {
        const Summary *summary = &g_array_index(results->summaries, Summary, i);
        Comparison row = {.finding = {.case_index = summary->case_index,
                                      .metric = summary->metric,
                                      .change = none,
                                      .difference = none,
                                      .trials = summary->count},
                          .arm = summary->arm,
                          .baseline_value = NAN,
                          .arm_value = summary->mean,
                          .spread = summary->deviation / fabs(summary->mean)};
        if (design_metric(results->study->design, summary->metric)->role == ROLE_PRIMARY)
            add_row(table, results, &row, FALSE);
    }
}

const char sheet_header[] =
    "case,metric,unit,baseline,arm,baseline_value,arm_value,verdict,change,low,high,trials,"
    "spread,notes,difference,difference_low,difference_high,of_reference,experiment,host,"
    "backend,date,source,title,commit,arm_low,arm_high";

void sheet_add_rows(Table *table, const Section *section)
{
    const Results *results = section->results;
    for (guint i = 0; i < results->comparisons->len; i++)
        add_row(table, results, &g_array_index(results->comparisons, Comparison, i), TRUE);
    add_own_values(table, results);
    if (results->comparisons->len == 0 && results->values->len == 0)
        add_means(table, results);
}
