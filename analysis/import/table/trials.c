// Turns the rows of a table into trials, once every column has its use.
#include "import/table/table.h"

// Where the numbers of one column go.
typedef struct {
    InputColumn *column;
    const char *name; // of the metric; "" when it goes by the unit alone
    guint arm;        // in a wide table
    int metric;       // that of the last value, with its unit and the factor from it; or NONE
    char unit[sizeof((InputCell){0}.unit)];
    double factor;
} Target;

typedef struct {
    InputTable *table;
    GPtrArray *values, *arms, *levels, *cases; // InputColumn *
    Target *targets;
    guint row;
    gboolean lists;         // blanks inside a cell part trials, and do not group thousands
    gboolean several_units; // among the columns of one quantity
    const char *unit;       // the first of them
    guint8 *passed;         // by label of the status column
    GString *name;          // scratch
    GError **error;
} TrialMaker;

#define refuse(maker, format, ...)                                                                 \
    error_input((maker)->error, "%s:%u: " format, (maker)->table->path,                            \
                table_line((maker)->table, (maker)->row), __VA_ARGS__)

static const char *label_of(const TrialMaker *maker, const InputColumn *column)
{
    const char *label = column->labels->pdata[column->codes[maker->row]];
    const char *written = table_cell(maker->table, column, maker->row);
    if (column->texts && *written && !g_str_equal(written, label) &&
        maker->table->samples->study->notes->len < 20)
        study_note(maker->table->samples->study, "'%s' was read as '%s'.", written, label);
    return *label ? label : "(none)";
}

static const char *join_labels(TrialMaker *maker, const GPtrArray *columns, const char *separator)
{
    if (columns->len <= 1)
        return columns->len ? label_of(maker, columns->pdata[0]) : SAMPLES_DEFAULT;
    g_string_truncate(maker->name, 0);
    for (guint i = 0; i < columns->len; i++)
        g_string_append(g_string_append(maker->name, i ? separator : ""),
                        label_of(maker, columns->pdata[i]));
    return maker->name->str;
}

static gboolean take_arm(TrialMaker *maker, Trial *trial)
{
    Samples *samples = maker->table->samples;
    const GPtrArray *factors = maker->levels->len ? maker->levels : maker->arms;
    const char *name = join_labels(maker, maker->arms, "+");
    const char **levels = g_newa(const char *, factors->len + 1);
    for (guint f = 0; f < factors->len; f++) {
        if (f == samples->study->design->factors->len)
            samples_add_factor(samples, COLUMN_AT(factors, f)->name);
        levels[f] = label_of(maker, factors->pdata[f]);
    }
    trial->arm = samples_arm(samples, name, factors->len ? levels : NULL);
    for (guint f = 0; f < factors->len && factors == maker->levels; f++) {
        const char *level = design_level(samples->study->design, trial->arm, f);
        if (!g_str_equal(levels[f], level))
            return refuse(maker, "arm '%s' has %s '%s' here, and '%s' above; correct one", name,
                          COLUMN_AT(factors, f)->heading, levels[f], level);
    }
    return TRUE;
}

// Finds the metric of that name. Where the unit does not convert to its own, it adds another.
static gboolean aim(TrialMaker *maker, Target *target, const char *name, const char *given)
{
    Samples *samples = maker->table->samples;
    g_autofree char *stem = NULL,
                    *unit = *given ? units_tidy(given) : units_from_heading(name, &stem);
    name = *name ? name : isnan(units_factor(unit, "s")) ? "value" : "time";
    g_autofree char *full = g_strdup(name), *prefix = g_strconcat(name, " (", NULL);
    for (int m = names_find(samples->metrics, name);
         m != NONE && m < (int)names_count(samples->metrics); m++) {
        Metric *metric = design_metric(samples->study->design, m);
        if (!g_str_equal(metric->name, name) && !g_str_has_prefix(metric->name, prefix))
            continue;
        if (!*metric->unit && *unit) {
            g_free(metric->unit);
            metric->unit = g_strdup(unit);
            better_infer(metric);
        }
        target->metric = m;
        target->factor = *unit ? units_factor(unit, metric->unit) : 1;
        if (!isnan(target->factor))
            return TRUE;
        g_free(full);
        full = g_strconcat(prefix, unit, ")", NULL);
    }
    if (!samples_has_room_for(samples, full))
        return refuse(maker,
                      "there are more metrics than the limit of %d; if they are cases, give "
                      "--case-column",
                      MOST_METRICS);
    target->metric = (int)samples_metric(samples, full, unit, ROLE_PRIMARY);
    target->factor = 1;
    return TRUE;
}

// `part` counts from 1 the quantities of a cell that has several.
static gboolean set_value(TrialMaker *maker, Target *target, const char *text, guint part)
{
    const InputTable *table = maker->table;
    const InputColumn *column = target->column, *names = table->single[USE_METRIC];
    InputCell cell;
    if (column->decimal == '.' && column->plain)
        cell.value = column->values[maker->row], *cell.unit = '\0';
    else
        cell = cell_read(text, column->decimal);
    const char *unit =
        *cell.unit ? cell.unit : table_cell(table, table->single[USE_UNIT], maker->row);
    if (!*unit && cell.value != 0 &&
        (column->unit_varies || (!*column->unit && maker->several_units) ||
         (column->unit_in_cells && column->most > 100 * column->least)))
        return refuse(maker,
                      "'%s' in column '%s' is ambiguous: it has no unit, and the values around it "
                      "have theirs; add it",
                      text, column->heading);
    unit = *unit ? unit : *column->unit ? column->unit : maker->unit;
    if (part || names || target->metric == NONE || !g_str_equal(unit, target->unit)) {
        g_autoptr(GString) name = g_string_new(names ? label_of(maker, names) : target->name);
        if (names && table->shape == SHAPE_LONG && maker->values->len > 1)
            g_string_append_printf(name, " %s", target->name);
        if (part)
            g_string_append_printf(name, "%s %u", name->len ? "" : "value", part);
        if (!part && !maker->cases->len && !table->single[USE_UNIT] && !names && *column->unit &&
            isnan(units_factor(unit, column->unit)))
            return refuse(maker,
                          "'%s' in column '%s' is in %s, which cannot be converted to %s; give "
                          "each quantity a column of its own",
                          text, column->heading, unit, column->unit);
        if (!aim(maker, target, name->str, unit))
            return FALSE;
        g_strlcpy(target->unit, part ? "\n" : unit, sizeof target->unit);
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
    const char *text = table_cell(table, target->column, maker->row);
    if (target->column->plain && *text)
        return *found = set_value(maker, target, text, 0);
    g_auto(Entry) entry = entry_read(text, maker->lists, target->column->counts_things);
    if (entry.kind == CELL_SUMMARY)
        return refuse(
            maker,
            "'%s' is a mean with its deviation, and there are no samples; export the value "
            "of every trial",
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

static gboolean take_row(TrialMaker *maker)
{
    InputTable *table = maker->table;
    const InputColumn *counter = table->single[USE_TRIAL], *outcomes = table->single[USE_STATUS];
    Trial trial = {.start_s = NAN,
                   .case_index =
                       samples_case(table->samples, join_labels(maker, maker->cases, " "))};
    if (table->shape != SHAPE_WIDE && !take_arm(maker, &trial))
        return FALSE;
    double value = counter && counter->whole && !counter->texts ? counter->values[maker->row] : NAN;
    if (counter && counter->unlabelled && !*table_cell(table, counter, maker->row))
        return refuse(maker, "column '%s' needs a number here; write one, or 'warmup'",
                      counter->name);
    if (counter)
        trial.block = 1 + (value >= 0 && counter->most < G_MAXINT ? (guint32)value
                           : counter->codes                       ? counter->codes[maker->row]
                                                                  : maker->row);
    const char *outcome =
        outcomes && !maker->passed[outcomes->codes[maker->row]] ? label_of(maker, outcomes) : NULL;
    const char *status = outcome;
    gboolean found = FALSE;
    for (guint i = 0; i < maker->values->len; i++) {
        Target *target = &maker->targets[i];
        trial.arm = table->shape == SHAPE_WIDE ? target->arm : trial.arm;
        trial.block = table->shape == SHAPE_ACROSS ? i + 1 : trial.block;
        if (!take_cell(maker, target, &trial, &status, &found))
            return FALSE;
        // The columns of one arm stand together, and make one trial.
        if (table->shape != SHAPE_ACROSS && i + 1 < maker->values->len &&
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

static gboolean check_labels(const InputTable *table, const InputColumn *column, GError **error)
{
    if (!column->codes)
        return error_input(error,
                           "%s: column '%s' has more names than the limit of %d; if they name "
                           "trials, give it to --trial-column",
                           table->path, column->name, MOST_LABELS);
    return !column->unlabelled || column->chosen || column->use == USE_STATUS ||
           error_input(error,
                       "%s:%u: column '%s' is empty, which could repeat the label above or be a "
                       "label of its own; fill it in, or give it to --%s-column to make it one",
                       table->path, column->unlabelled, column->name,
                       column->use == USE_CASE ? "case" : "arm");
}

static gboolean make_target(TrialMaker *maker, Target *target, const Marks *all)
{
    InputTable *table = maker->table;
    InputColumn *column = target->column;
    if (column->triples > 1 && column->triples == column->numbers && !maker->lists)
        return refuse(maker,
                      "'%s' in column '%s' is ambiguous: it could be one number or several; take "
                      "out the blanks, or put a comma before each",
                      table_cell(table, column, 0), column->heading);
    // Columns that are arms or trials of one quantity share a decimal mark.
    gboolean shared =
        table->shape == SHAPE_ACROSS || (table->shape == SHAPE_WIDE && !*column->quantity);
    g_autofree char *doubt = NULL;
    if (!marks_choose(shared ? all : &column->marks, all, table->delimiter, &column->decimal,
                      &doubt))
        return error_input(maker->error, "%s: %s", table->path, doubt);
    if (doubt)
        study_note(table->samples->study, "%s", doubt);
    if (shared) {
        maker->unit = *maker->unit ? maker->unit : column->unit;
        maker->several_units |= *column->unit && !g_str_equal(column->unit, maker->unit);
    }
    if (table->shape == SHAPE_WIDE) {
        target->name = column->quantity;
        target->arm = shared ? samples_new_arm(table->samples, column->arm)
                             : samples_arm(table->samples, column->arm, NULL);
    }
    if (table->shape != SHAPE_LONG)
        return TRUE;
    // "time (ms)" is called "time", but "time_ms" keeps its name.
    gboolean shorter = *column->stem && strpbrk(column->heading, "([") &&
                       names_find(table->samples->metrics, column->stem) == NONE;
    target->name = shorter ? column->stem : column->heading;
    g_strlcpy(target->unit, column->unit, sizeof target->unit);
    return table->single[USE_METRIC] || table->single[USE_UNIT] ||
           strstr(table_cell(table, column, 0), " / ") ||
           aim(maker, target, target->name, column->unit);
}

static int compare_arms(const void *left, const void *right, G_GNUC_UNUSED void *unused)
{
    return (int)((const Target *)left)->arm - (int)((const Target *)right)->arm;
}

// A status that aba does not know counts as a failure, which can never make a claim hold.
static guint8 *find_passed(const InputColumn *column)
{
    guint8 *passed = g_new0(guint8, column->labels->len);
    for (guint i = 0; i < column->labels->len; i++) {
        const char *status = column->labels->pdata[i];
        passed[i] = table_matches("^(-?$|✓|✔|✅)", status, NULL) ||
                    words_are(status, WORDS_SUCCESS "|true|yes|done|completed") ||
                    words_are(status, words_are(column->heading, WORDS_SUCCESS) ? "1" : "0|200");
    }
    return passed;
}

gboolean trials_take(InputTable *table, GError **error)
{
    enum { BUILT_INS_OF_ANY_RUN = 4 };
    g_autoptr(GPtrArray) values = columns_with(table, USE_VALUE),
                         arms = columns_with(table, USE_ARM),
                         levels = columns_with(table, USE_LEVEL),
                         cases = columns_with(table, USE_CASE);
    g_autofree Target *targets = g_new0(Target, values->len);
    g_autofree guint8 *passed =
        table->single[USE_STATUS] ? find_passed(table->single[USE_STATUS]) : NULL;
    g_autoptr(GString) name = g_string_new(NULL);
    TrialMaker maker = {table,      values,           arms,         levels,        cases, targets,
                        .unit = "", .passed = passed, .name = name, .error = error};
    Marks all = {0};
    EACH_COLUMN (table, column) {
        if (column->use == USE_VALUE)
            marks_merge(&all, &column->marks), maker.lists |= column->lists > 0;
        else if (column->use >= USE_STATUS && column->use <= USE_LEVEL && column->use != USE_UNIT &&
                 !check_labels(table, column, error))
            return FALSE;
    }
    for (guint i = 0; i < values->len; i++) {
        targets[i] = (Target){values->pdata[i], "", .metric = NONE};
        if (!make_target(&maker, &targets[i], &all))
            return FALSE;
    }
    g_qsort_with_data(targets, (int)values->len, sizeof(Target), compare_arms, NULL);
    for (; maker.row < table->height; maker.row++)
        if (!take_row(&maker))
            return FALSE;
    if (table->shape == SHAPE_LONG && values->len >= BUILT_INS_OF_ANY_RUN)
        samples_judge_as_run(table->samples);
    return TRUE;
}
