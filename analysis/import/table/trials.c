// Turns the rows of a table into trials, once every column has its use.
#include "import/table/table.h"

// Where the numbers of one column go.
typedef struct {
    InputColumn *column;
    const char *name; // of the metric; "" when it goes by the unit alone
    guint arm;        // in a wide table
    char decimal;
    const char *unit; // that of the last value, or NULL; with its metric, and the factor to that
    guint metric;
    double factor;
} Target;

typedef struct {
    InputTable *table;
    GError **error;
    GArray *targets;
    GString *name;                                         // scratch
    const InputColumn *counter, *outcomes, *names, *units; // any may be NULL
    guint8 *passed;                                        // by label of the outcomes
    const char *unit;       // the first among the columns of one quantity
    gboolean several_units; // among those
    gboolean lists;         // blanks inside a cell part trials, and do not group thousands
    guint row;
} TrialMaker;

#define refuse(maker, format, ...)                                                                 \
    error_input((maker)->error, "%s:%u: " format, (maker)->table->path,                            \
                table_line((maker)->table, (maker)->row), __VA_ARGS__)

static const char *label_of(const TrialMaker *maker, const InputColumn *column)
{
    return *column_cell(column, maker->row) ? column_cell(column, maker->row) : "(none)";
}

static const char *join_labels(TrialMaker *maker, Use use, const char *separator)
{
    GString *name = g_string_truncate(maker->name, 0);
    EACH_COLUMN (maker->table, column, use)
        g_string_append(name->len ? g_string_append(name, separator) : name,
                        label_of(maker, column));
    return name->len ? name->str : SAMPLES_DEFAULT;
}

static gboolean take_arm(TrialMaker *maker, Trial *trial)
{
    Samples *samples = maker->table->samples;
    const char **levels = g_newa(const char *, maker->table->width + 1),
               *name = join_labels(maker, USE_ARM, "+");
    Use factors = column_with(maker->table, USE_LEVEL) ? USE_LEVEL : USE_ARM;
    guint count = 0, f = 0;
    EACH_COLUMN (maker->table, column, factors) {
        if (!maker->row)
            samples_add_factor(samples, column->name);
        levels[count++] = label_of(maker, column);
    }
    trial->arm = samples_arm(samples, name, count ? levels : NULL);
    EACH_COLUMN (maker->table, column, USE_LEVEL) {
        const char *level = design_level(samples->study->design, trial->arm, f++);
        if (!g_str_equal(label_of(maker, column), level))
            return refuse(maker, "arm '%s' has %s '%s' here, and '%s' above; correct one", name,
                          column->heading, label_of(maker, column), level);
    }
    return TRUE;
}

// Finds the metric of that name. Where the unit does not convert to its own, it adds another.
static gboolean find_metric(TrialMaker *maker, Target *target, const char *name, const char *given)
{
    Samples *samples = maker->table->samples;
    g_autofree char *stem = NULL,
                    *unit = *given ? units_tidy(given) : units_from_heading(name, &stem);
    name = *name ? name : isnan(units_factor(unit, "s")) ? "value" : "time";
    g_autofree char *prefix = g_strconcat(name, " (", NULL),
                    *full = g_strconcat(prefix, unit, ")", NULL);
    int first = names_find(samples->metrics, name);
    for (guint m = first; m < names_count(samples->metrics); m++) {
        Metric *metric = design_metric(samples->study->design, target->metric = m);
        if ((int)m != first && !g_str_has_prefix(metric->name, prefix))
            continue;
        if (!*metric->unit && *unit) {
            g_free(metric->unit);
            metric->unit = g_strdup(unit);
            better_infer(metric);
        }
        if (!isnan(target->factor = *unit ? units_factor(unit, metric->unit) : 1))
            return TRUE;
    }
    target->metric = samples_metric(samples, first == NONE ? name : full, unit, ROLE_PRIMARY);
    target->factor = 1;
    return target->metric < MOST_METRICS ||
           refuse(
               maker,
               "there are more metrics than the limit of %d; if they are cases, give --case-column",
               MOST_METRICS);
}

// `part` counts from 1 the quantities of a cell that has several.
static gboolean set_value(TrialMaker *maker, Target *target, const char *text, guint part)
{
    InputTable *table = maker->table;
    const InputColumn *column = target->column;
    InputCell cell = column->plain && target->decimal == '.'
                         ? (InputCell){.value = column_value(column, maker->row)}
                         : cell_read(text, target->decimal);
    const char *unit =
        *cell.unit || !maker->units ? cell.unit : column_cell(maker->units, maker->row);
    if (!*unit && cell.value != 0 &&
        (column->unit_varies || (!*column->unit && maker->several_units) ||
         (column->unit_in_cells && column->most > 100 * column->least)))
        return refuse(maker,
                      "'%s' in column '%s' is ambiguous: it has no unit, and the values around it "
                      "have theirs; add it",
                      text, column->heading);
    unit = *unit ? unit : *column->unit ? column->unit : maker->unit;
    if (part || maker->names || g_strcmp0(unit, target->unit) != 0) {
        g_autoptr(GString) name =
            g_string_new(maker->names ? label_of(maker, maker->names) : target->name);
        if (maker->names && table->shape == SHAPE_LONG && maker->targets->len > 1)
            g_string_append_printf(name, " %s", target->name);
        if (part)
            g_string_append_printf(name, "%s %u", name->len ? "" : "value", part);
        else if (!column_with(table, USE_CASE | USE_UNIT | USE_METRIC) && *column->unit &&
                 isnan(units_factor(unit, column->unit)))
            return refuse(maker,
                          "'%s' in column '%s' is in %s, which cannot be converted to %s; give "
                          "each quantity a column of its own",
                          text, column->heading, unit, column->unit);
        if (!find_metric(maker, target, name->str, unit))
            return FALSE;
        target->unit = part ? NULL : table_keep(table, g_strdup(unit));
    }
    samples_set(table->samples, target->metric, cell.value * target->factor);
    return fabs(cell.value * target->factor) < 1e150 ||
           refuse(maker, "'%s' is past the limit of 1e150; give it in a larger unit", text);
}

// Sets a cell's values. Of a list of trials, it adds all but the last.
static gboolean take_cell(TrialMaker *maker, Target *target, const Trial *trial,
                          const char **status, gboolean *found)
{
    InputTable *table = maker->table;
    const char *text = column_cell(target->column, maker->row);
    if (target->column->plain && *text)
        return *found = set_value(maker, target, text, 0);
    g_auto(Entry) entry = entry_read(text, maker->lists, target->column->counts_things);
    if (entry.kind == CELL_SUMMARY)
        return refuse(maker,
                      "'%s' is a mean with its deviation, and there are no samples; export the "
                      "value of every trial",
                      text);
    if (entry.kind == CELL_TEXT && !*status)
        return refuse(maker,
                      "'%s' in column '%s' is not a number; correct it, or leave the cell empty",
                      text, target->column->heading);
    // Columns of unequal length end in blanks, which are no loss unless rows are paired.
    if (!entry.numbers && !*status && (table->shape != SHAPE_WIDE || trial->block || *text))
        table_skip(table, SKIP_MISSING, table_line(table, maker->row));
    if (entry.remark && words_include(entry.remark, WORDS_FAILURE))
        *status = text;
    else if (entry.remark)
        table_skip(table, SKIP_REMARK, table_line(table, maker->row));
    for (guint i = 0; entry.numbers && entry.numbers[i]; i++) {
        if (i && !entry.metrics)
            samples_add(table->samples, *trial, *status);
        if (!set_value(maker, target, entry.numbers[i], entry.metrics ? i + 1 : 0))
            return FALSE;
    }
    *found |= entry.numbers || *status;
    return TRUE;
}

// A stray blank among labels could repeat the one above, or be a label of its own.
static gboolean check_labels(TrialMaker *maker)
{
    EACH_COLUMN (maker->table, column,
                 USE_TRIAL | USE_STATUS | USE_METRIC | USE_ARM | USE_CASE | USE_LEVEL) {
        if (column->labels->len > MOST_LABELS && column->use != USE_TRIAL)
            return refuse(maker,
                          "column '%s' has more names than the limit of %d; if they name trials, "
                          "give it to --trial-column",
                          column->name, MOST_LABELS);
        if (!column->blanks || column->even || column->use == USE_STATUS ||
            *column_cell(column, maker->row))
            continue;
        if (column->use == USE_TRIAL)
            return refuse(maker, "column '%s' needs a number here; write one, or 'warmup'",
                          column->name);
        if (!column->chosen)
            return refuse(maker,
                          "column '%s' is empty, which could repeat the label above or be a label "
                          "of its own; fill it in, or give it to --%s-column to make it one",
                          column->name, column->use == USE_CASE ? "case" : "arm");
    }
    return TRUE;
}

static gboolean take_row(TrialMaker *maker)
{
    InputTable *table = maker->table;
    const InputColumn *counter = maker->counter, *outcomes = maker->outcomes;
    Trial trial = {NAN,
                   .case_index = samples_case(table->samples, join_labels(maker, USE_CASE, " "))};
    if (!check_labels(maker) || (table->shape != SHAPE_WIDE && !take_arm(maker, &trial)))
        return FALSE;
    if (counter && counter->whole && !counter->texts && counter->most < G_MAXINT &&
        column_value(counter, maker->row) >= 0)
        trial.block = 1 + (guint32)column_value(counter, maker->row);
    else if (counter)
        trial.block = 1 + column_code(counter, maker->row);
    const char *outcome = outcomes && !maker->passed[column_code(outcomes, maker->row)]
                              ? label_of(maker, outcomes)
                              : NULL;
    const char *status = outcome;
    gboolean found = FALSE;
    for (guint i = 0; i < maker->targets->len; i++) {
        Target *target = &g_array_index(maker->targets, Target, i);
        trial.arm = table->shape == SHAPE_WIDE ? target->arm : trial.arm;
        trial.block = table->shape == SHAPE_ACROSS ? i + 1 : trial.block;
        if (!take_cell(maker, target, &trial, &status, &found))
            return FALSE;
        // The columns of one arm stand together, and make one trial.
        if (table->shape != SHAPE_ACROSS && i + 1 < maker->targets->len &&
            target[1].arm == target->arm)
            continue;
        if (found)
            samples_add(table->samples, trial, status);
        status = outcome, found = FALSE;
    }
    return table->samples->study->values->len <= MOST_CELLS ||
           refuse(maker, "trials times metrics go past the limit of %d; judge the table in parts",
                  MOST_CELLS);
}

static gboolean add_target(TrialMaker *maker, InputColumn *column, const Marks *all)
{
    InputTable *table = maker->table;
    Target target = {column, .name = table->shape == SHAPE_WIDE ? column->quantity : ""};
    if (column->triples > 1 && column->triples == column->numbers && !maker->lists)
        return refuse(maker,
                      "'%s' in column '%s' is ambiguous: it could be one number or several; take "
                      "out the blanks, or put a comma before each",
                      column_cell(column, 0), column->heading);
    // Columns that are arms or trials of one quantity share a decimal mark.
    gboolean shared = table->shape != SHAPE_LONG && !*target.name;
    g_autofree char *doubt = NULL;
    if (!marks_choose(shared ? all : &column->marks, all, table->delimiter, &target.decimal,
                      &doubt))
        return error_input(maker->error, "%s: %s", table->path, doubt);
    if (doubt)
        study_note(table->samples->study, "%s", doubt);
    maker->unit = shared && !*maker->unit ? column->unit : maker->unit;
    maker->several_units |= shared && *column->unit && column->unit != maker->unit;
    if (table->shape == SHAPE_WIDE)
        target.arm = shared ? samples_new_arm(table->samples, column->arm)
                            : samples_arm(table->samples, column->arm, NULL);
    // "time (ms)" is called "time", but "time_ms" keeps its name.
    gboolean shorter = *column->stem && strpbrk(column->heading, "([") &&
                       names_find(table->samples->metrics, column->stem) == NONE;
    if (table->shape == SHAPE_LONG)
        target.name = shorter ? column->stem : column->heading;
    g_array_append_val(maker->targets, target);
    return table->shape != SHAPE_LONG || maker->names || maker->units ||
           strstr(column_cell(column, 0), " / ") ||
           find_metric(maker, &target, target.name, column->unit);
}

static int compare_arms(const void *left, const void *right)
{
    return (int)((const Target *)left)->arm - (int)((const Target *)right)->arm;
}

gboolean trials_take(InputTable *table, GError **error)
{
    enum { BUILT_INS_OF_ANY_RUN = 4 };
    const InputColumn *outcomes = column_with(table, USE_STATUS);
    g_autoptr(GArray) targets = g_array_new(FALSE, FALSE, sizeof(Target));
    g_autoptr(GString) name = g_string_new(NULL);
    g_autofree guint8 *passed = outcomes ? g_new0(guint8, outcomes->labels->len) : NULL;
    // A status that aba does not know counts as a failure, which can never make a claim hold.
    for (guint i = 0; outcomes && i < outcomes->labels->len; i++)
        passed[i] =
            table_matches("^(-?$|✓|✔|✅)", outcomes->labels->pdata[i], NULL) ||
            words_are(outcomes->labels->pdata[i], WORDS_SUCCESS "|true|yes|done|completed") ||
            words_are(outcomes->labels->pdata[i],
                      words_are(outcomes->heading, WORDS_SUCCESS) ? "1" : "0|200");
    TrialMaker maker = {table,
                        error,
                        targets,
                        name,
                        column_with(table, USE_TRIAL),
                        outcomes,
                        column_with(table, USE_METRIC),
                        column_with(table, USE_UNIT),
                        passed,
                        .unit = ""};
    Marks all = {0};
    EACH_COLUMN (table, column, USE_VALUE)
        marks_merge(&all, &column->marks), maker.lists |= column->lists > 0;
    EACH_COLUMN (table, column, USE_VALUE)
        if (!add_target(&maker, column, &all))
            return FALSE;
    g_array_sort(targets, compare_arms);
    for (; maker.row < table->height; maker.row++)
        if (!take_row(&maker))
            return FALSE;
    if (table->shape == SHAPE_LONG && targets->len >= BUILT_INS_OF_ANY_RUN)
        samples_judge_as_run(table->samples);
    return table->samples->study->trials->len ||
           error_input(error, "%s: there are no samples in it", table->path);
}
