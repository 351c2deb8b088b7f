// Tells what was set from what was measured, by how the columns vary. Settings repeat in a pattern,
// divide the rows into groups, and mostly stand before the measurements.
#include <string.h>

#include "base/number.h"
#include "base/text.h"
#include "import/table/table.h"
#include "model/better.h"

// The rows, divided by the labels of some columns.
typedef struct {
    guint32 *of_row;
    guint count;
} Groups;

static void groups_clear(Groups *groups)
{
    g_free(groups->of_row);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Groups, groups_clear)

static Groups divide(const InputTable *table, const Groups *groups, const InputColumn *column)
{
    if (groups->count == 1 && column->codes && column->distinct == column->labels->len)
        return (Groups){g_memdup2(column->codes, table->height * sizeof(guint32)),
                        column->distinct};
    Groups finer = {g_new(guint32, table->height), 0};
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    for (guint row = 0; row < table->height; row++) {
        void *key = column->codes
                        ? GSIZE_TO_POINTER((gsize)groups->of_row[row] * column->labels->len +
                                           column->codes[row])
                        : NULL;
        guint number =
            column->codes ? GPOINTER_TO_UINT(g_hash_table_lookup(numbers, key)) : ++finer.count;
        if (!number)
            g_hash_table_insert(numbers, key, GUINT_TO_POINTER(number = ++finer.count));
        finer.of_row[row] = number - 1;
    }
    return finer;
}

// The groups that the factors found so far make, without `except`.
static Groups groups_of(const InputTable *table, const InputColumn *except)
{
    Groups groups = {g_new0(guint32, table->height), 1};
    EACH_COLUMN (table, column) {
        Use use = column->use;
        if (column != except &&
            (use == USE_FACTOR || use == USE_ARM || use == USE_CASE || use == USE_METRIC)) {
            g_auto(Groups) coarser = groups;
            groups = divide(table, &coarser, column);
        }
    }
    return groups;
}

guint meaning_count_groups(const InputTable *table, const InputColumn *except)
{
    g_auto(Groups) groups = groups_of(table, except);
    return groups.count;
}

// Takes each group's mean off its values, and gives the sum of squares that is left.
static double centre(double *logs, guint height, const guint32 *group_of, guint count)
{
    g_autofree double *sums = g_new0(double, count), *sizes = g_new0(double, count);
    double squares = 0;
    for (guint row = 0; row < height; row++)
        if (isfinite(logs[row]))
            sums[group_of[row]] += logs[row], sizes[group_of[row]]++;
    for (guint row = 0; row < height; row++) {
        logs[row] -= sums[group_of[row]] / sizes[group_of[row]];
        squares += isfinite(logs[row]) ? logs[row] * logs[row] : 0;
    }
    return squares;
}

// Both are fractions of the values, and the largest among the first few measurements.
typedef struct {
    double scatter; // within the groups
    double effect;  // the part that goes with the levels, less three times what chance would give
} Dependence;

// The levels use up `spent` degrees of freedom. The first trial of any `counter` is passed over,
// since it is often cold.
static Dependence depend(const InputTable *table, const Groups *groups, const Groups *levels,
                         guint spent, const InputColumn *counter)
{
    enum { MOST_CHECKED = 4 };
    g_autofree double *logs = g_new(double, table->height);
    g_autoptr(GPtrArray) values = columns_with(table, USE_VALUE);
    double left = (double)table->height - groups->count - spent;
    Dependence most = {0};
    for (guint i = 0; i < MIN(values->len, MOST_CHECKED); i++) {
        for (guint row = 0; row < table->height; row++) {
            double value = entry_number(table_cell(table, values->pdata[i], row));
            logs[row] = counter && !counter->codes[row] ? NAN : log(fabs(value));
        }
        double all = centre(logs, table->height, groups->of_row, groups->count);
        double within = centre(logs, table->height, levels->of_row, levels->count);
        double chance = left > 0 ? spent * within / left : 0;
        most.scatter = fmax(most.scatter, sqrt(all / table->height));
        most.effect = fmax(most.effect, sqrt((all - within - 3 * chance) / table->height));
    }
    return most;
}

static void set_use(InputTable *table, InputColumn *column, Use use, const char *why)
{
    if (use < USE_VALUE && table->single[use])
        return;
    column->use = use;
    column->why = why;
    if (use < USE_VALUE)
        table->single[use] = column;
}

static const char *arm_flag(const InputTable *table)
{
    return arms_are_named(table) ? "" : "--arm-column";
}

// Offers each of the flags, but any empty one, for that column.
static gboolean ask(InputTable *table, const InputColumn *column, const char *doubt, char **flags)
{
    const char *question =
        table_keep(table, g_strdup_printf("column '%s' %s", column->name, doubt));
    for (; *flags; flags++)
        if (**flags)
            table_offer(table, question, *flags, column->name);
    return FALSE;
}

static gboolean is_numeric(const InputColumn *column)
{
    return column->numbers > column->texts;
}

static gboolean is_counter(const InputColumn *column)
{
    gboolean recurs = column->even && 3 * column->distinct <= 2 * column->numbers;
    return column->gapless && column->distinct > 2 && !*column->unit &&
           (column->least <= 1 ? column->ordered || recurs || !column->index
                               : recurs && column->ordered);
}

// Its labels each come about equally often. Close numbers can do so by chance, so they need more.
static gboolean is_regular(const InputColumn *column)
{
    gboolean apart = column->spaced || column->texts ||
                     (column->whole && !column->gapless && column->numbers >= 5 * column->distinct);
    return column->repeats &&
           (apart ? column->even
                  : column->balanced && (column->whole || column->numbers > 2 * column->distinct));
}

// Its heading or unit names a time or a rate, or another cost whose numbers do not look chosen.
static gboolean is_measure(const InputColumn *column)
{
    Direction direction = direction_of(column->heading, column->unit);
    return units_is_time(column->unit) ||
           (!direction.guessed &&
            (direction.higher || !(column->round || column->spaced || column->repeats)));
}

// Dates, also as seconds since 1970 or a spreadsheet's days since 1900; times; hashes and UUIDs.
static gboolean is_id(const InputColumn *column)
{
    const char *first = column->labels->pdata[0];
    if (is_numeric(column))
        return column->ordered && !*column->unit &&
               (table_matches("^1[5-9]\\d{8}((\\d{3})*|\\.\\d+)$", first, NULL) ||
                (!column->index && column->distinct > 4 && column->least > 40000 &&
                 column->most < column->least + 2000 && column->most < 50000));
    return table_matches(
        "\\d{4}([-/.])\\d\\d?\\1\\d|\\d([-/])\\d\\d?\\2\\d\\d|\\d\\d\\.\\d\\d\\.\\d\\d|\\d:\\d\\d|"
        "\\d[ .-]+[^\\d ]{3,}[ -](20)?\\d\\d$| \\d\\d?, 20\\d\\d|"
        "\\d{8}[_T]\\d|^(?=.*\\d)[\\da-f]{7}[\\da-f-]*$",
        first, NULL);
}

static gboolean all_labels(const InputColumn *column, gboolean (*test)(const char *))
{
    for (guint i = 0; i < column->labels->len; i++)
        if (!test(column->labels->pdata[i]))
            return FALSE;
    return TRUE;
}

static gboolean is_outcome(const char *label)
{
    return words_are(label, WORDS_PASSED "|" WORDS_FAILED) ||
           table_matches("^(✓|✔|✅|✗|✘|❌)", label, NULL);
}

static gboolean is_status(const InputColumn *column)
{
    gboolean some_ok = FALSE;
    for (guint i = 0; i < MIN(column->labels->len, 8); i++)
        some_ok |= column_says_ok(column, column->labels->pdata[i]);
    if (words_are(column->heading, WORDS_PASSED "|" WORDS_FAILED))
        return is_numeric(column) ? column->whole && column->most <= 1
                                  : some_ok || column->distinct < 3;
    return all_labels(column, is_outcome) || (words_include(column->heading, "status|exit code") &&
                                              (some_ok || column_has(column, WORDS_FAILED)));
}

// What aba's own words, or the cells alone, say that a column is.
static Use own_use(const InputTable *table, const InputColumn *column)
{
    const char *heading = column->heading;
    gboolean numeric = is_numeric(column), countable = !numeric || column->whole;
    if (words_are(heading, "arm|case|benchmark") &&
        (words_are(heading, "arm") || !arms_are_sides(column->labels, FALSE)))
        return !words_are(heading, "arm")                   ? USE_CASE
               : table_flagged(table, "--arm-column", NULL) ? USE_OPEN
                                                            : USE_ARM;
    if (column->numbers + column->texts + column->summaries == 0 && column->distinct == 1 &&
        !words_are(column->stem, WORDS_OLD "|" WORDS_NEW))
        return USE_NOTHING;
    if (words_are(column->stem, "old|new|before|after") || column->lists > column->texts ||
        (numeric && words_include(column->stem, WORDS_OLD "|" WORDS_NEW) && column->distinct > 1 &&
         !is_regular(column)))
        return USE_VALUE;
    if (words_are(heading, "kind") && column_has(column, "measure"))
        return USE_KIND;
    if (is_status(column))
        return USE_STATUS;
    if (countable && words_are(heading, "block"))
        return USE_BLOCK;
    if (words_are(heading, "trial|run")
            ? countable && (!numeric || column->ordered || column->gapless ||
                            column->distinct < table->height)
            : table_matches("(?i)^(run|trial)[ _#-]*\\d+$", column->labels->pdata[0], NULL))
        return USE_TRIAL;
    if (!numeric && (words_are(heading, "unit|units") || all_labels(column, units_is_known)) &&
        column->labels->len < 9 &&
        (column->distinct == 1 || column[-(column->index > 0)].numbers ||
         words_are(heading, "unit|units")))
        return USE_UNIT;
    return !numeric && words_are(heading, "metric") ? USE_METRIC : USE_OPEN;
}

static InputColumn *find_column(const InputTable *table, const char *name)
{
    EACH_COLUMN (table, column)
        if (g_str_equal(name, column->heading))
            return column;
    EACH_COLUMN (table, column)
        if (g_ascii_strcasecmp(name, column->heading) == 0 || g_str_equal(name, column->stem))
            return column;
    return NULL;
}

static gboolean apply_flags(InputTable *table, GError **error)
{
    static const char *const flags[USE_OPEN] = {
        [USE_TRIAL] = "--trial-column", [USE_STATUS] = "--status-column",
        [USE_VALUE] = "--metric",       [USE_ARM] = "--arm-column",
        [USE_CASE] = "--case-column",   [USE_NOTHING] = "--ignore-column"};
    for (char **flag = table->flags; *flag; flag += 2) {
        Use use = 0;
        while (use < USE_OPEN && g_strcmp0(flags[use], *flag) != 0)
            use++;
        InputColumn *column = find_column(table, flag[1]);
        guint64 number = 0;
        if (use == USE_OPEN ||
            (use == USE_VALUE && (!column || column->chosen || !is_numeric(column))))
            continue;
        if (!column && number_parse_count(flag[1], table->width, &number) && number)
            column = &table->columns[number - 1];
        if (!column) {
            g_autofree const char **headings = g_new0(const char *, table->width + 2);
            EACH_COLUMN (table, other)
                headings[other->index] = other->heading;
            g_autofree char *hint = text_suggest(flag[1], headings);
            return error_input(error, "%s: %s has no column '%s'; %s", *flag, table->path, flag[1],
                               hint);
        }
        if (column->chosen)
            return error_input(error, "%s: column '%s' of %s is named twice; give it one use",
                               *flag, flag[1], table->path);
        column->chosen = TRUE;
        set_use(table, column, use, use == USE_NOTHING ? *flag : NULL);
    }
    // Several --arm-column name the columns that hold the arms' values, unless they hold levels.
    g_autoptr(GPtrArray) arms = columns_with(table, USE_ARM);
    guint numeric = 0, levels = 0, others = 0;
    EACH_COLUMN (table, column) {
        *(column->use == USE_ARM ? &numeric : &others) += is_numeric(column);
        levels += column->use == USE_ARM && column->repeats && (column->balanced || column->spaced);
    }
    if (arms->len > 1 && numeric == arms->len && (levels < numeric || !others))
        table->shape = SHAPE_WIDE;
    for (guint i = 0; table->shape == SHAPE_WIDE && i < arms->len; i++)
        ((InputColumn *)arms->pdata[i])->use = USE_VALUE;
    return TRUE;
}

// The first column that is surely measured; or else the most varied numbers, preferably the last.
static InputColumn *find_measurement(const InputTable *table)
{
    InputColumn *best = NULL;
    guint best_score = 0;
    EACH_COLUMN (table, column) {
        gboolean patterned = is_regular(column), varies = column->distinct > 1;
        if (column->use == USE_VALUE)
            return column;
        if (column->use != USE_OPEN || !is_numeric(column) || is_id(column))
            continue;
        if (varies && !patterned && column->clocks < column->numbers &&
            (is_measure(column) || (!column->whole && !column->round && !column->repeats)))
            return column;
        gboolean swept = !column->index && column->whole && column->round && column->ordered;
        guint score = is_counter(column) || column->clocks || swept
                          ? 1
                          : 1 + column->distinct + is_measure(column) * table->height;
        if (score >= best_score)
            best = column, best_score = score;
    }
    return best;
}

static gboolean looks_set(const InputColumn *column, const InputColumn *measured)
{
    gboolean before = column < measured;
    // Two columns of few, close whole numbers of one size both come from a coarse timer.
    if (measured->repeats && column->gapless && column->least > 1 && !is_measure(measured) &&
        measured->most < 3 * column->most && column->most < 3 * measured->most)
        return FALSE;
    if (is_counter(column) && !is_measure(column))
        return before || column->least <= 1;
    if (is_regular(column))
        return column->spaced || !is_measure(column) || column->numbers >= 4 * column->distinct;
    if (is_measure(column) || !column->codes || column->distinct < 2)
        return FALSE;
    // Beside a measurement that repeats too, repeating shows little.
    if (column->repeats)
        return !measured->repeats || (column->spaced && (column->ordered || !column->gapless));
    // A sweep has each value once.
    gboolean unlike = column->whole && (!measured->whole || is_measure(measured) ||
                                        measured->lists || (column->round && !measured->round));
    return before && (column->round || column->spaced) && column->most >= 2 * column->least &&
           (column->ordered
                ? unlike || (column->round && column->distinct > 3)
                : unlike && (!column->index || (column->round && column->least >= 100)));
}

// The order in which columns get to divide the rows; one that comes too late only follows from the
// others. Ids and row numbers are last, and otherwise the coarser column is the likelier setting.
static gint64 rank_of(const InputColumn *column, const InputColumn *measured)
{
    gint64 tier = column > measured;
    if (is_id(column) || (is_counter(column) && !column->repeats))
        tier = 3;
    else if (is_numeric(column) && column->repeats && !is_regular(column))
        tier = 2;
    return tier * MOST_ROWS + column->distinct;
}

static int compare_candidates(const void *left, const void *right, void *measured)
{
    return (int)(rank_of(*(InputColumn *const *)left, measured) -
                 rank_of(*(InputColumn *const *)right, measured));
}

// Whether it mentions a failure, or has just two labels that could mean "passed" and "failed".
static gboolean could_be_status(const InputColumn *column, gboolean after, gboolean divides)
{
    if ((after || column_has(column, WORDS_PASSED)) && column_has(column, WORDS_FAILED))
        return TRUE;
    if (!column->repeats || column->distinct != 2)
        return FALSE;
    if (is_numeric(column))
        return !divides && column->least == 0 && !is_measure(column);
    return after && !column->blanks && !(divides && is_regular(column));
}

// Of numbers that divide no group: whether they are results all the same, and not a setting again.
static gboolean is_result(const InputColumn *column, const InputColumn *measured,
                          gboolean unrepeated)
{
    if (!column->repeats)
        return !is_counter(column) && !(column->round && column->most >= 100 && !measured->whole);
    return measured->repeats || (unrepeated && !is_regular(column)) ||
           (column > measured && !direction_of(column->heading, column->unit).guessed);
}

// Gives a column of labels, or of numbers that look set, its use; or USE_OPEN after a question.
static Use weigh(InputTable *table, InputColumn *column, const InputColumn *measured,
                 const Groups *groups, const Groups *finer)
{
    const InputColumn *trial = table->single[USE_TRIAL];
    gboolean divides = finer->count > groups->count, after = column > measured;
    gboolean numeric = is_numeric(column), counts = is_counter(column),
             is_section = column + 1 == table->end;
    column->why = is_section      ? NULL
                  : is_id(column) ? "dates or ids"
                  : divides       ? "remarks"
                                  : "it follows from other columns";
    if (trial && (is_id(column) || (numeric && !column->repeats && !counts))) {
        g_auto(Groups) trials = divide(table, groups, trial);
        if (trials.count == table->height && (!column->repeats || trial->repeats))
            return is_id(column) ? USE_NOTHING : USE_VALUE;
    }
    if (!table->single[USE_STATUS] && !is_section && could_be_status(column, after, divides)) {
        ask(table, column, "could say which trials failed",
            STRV("--ignore-column", "--status-column", divides ? "--case-column" : "",
                 divides ? arm_flag(table) : ""));
        return USE_OPEN;
    }
    if (!divides)
        return numeric && is_result(column, measured, groups->count == table->height) ? USE_VALUE
                                                                                      : USE_NOTHING;
    if (is_section ? table->titled : is_regular(column) || counts)
        return USE_FACTOR;

    // It has no clear pattern, so the values decide. Without repeats they cannot.
    Dependence values = depend(table, groups, finer, finer->count - groups->count, NULL);
    gboolean matters = table->height >= finer->count + 2
                           ? values.effect > 0.02
                           : column->repeats && column->even && column->whole && !is_section;
    gboolean once_each = column->distinct - (column->blanks > 0) >= table->height - column->blanks;
    if (is_section || is_id(column))
        return matters ? USE_FACTOR : USE_NOTHING;
    if (!numeric && after && once_each &&
        (column->blanks || (groups->count > 1 && values.scatter < 0.1)))
        return USE_NOTHING;
    if (numeric && column->repeats && (after || !column->spaced) && !matters)
        return USE_VALUE;
    if (!after || (!numeric && !column->blanks))
        return USE_FACTOR;
    ask(table, column, "divides the rows unevenly",
        STRV("--ignore-column", "--case-column", arm_flag(table)));
    return USE_OPEN;
}

// How much speaks against taking a factor for the trials' numbers or names. Under CLEARLY_TRIALS it
// goes 1, 2, 3 and the values pay it no heed. Infinity if it is surely a setting.
static const double CLEARLY_TRIALS = 0.1;

static double doubt_as_trials(const InputTable *table, const InputColumn *column)
{
    g_autoptr(GPtrArray) values = columns_with(table, USE_VALUE);
    g_auto(Groups) others = groups_of(table, column);
    gboolean counts = is_counter(column), unique = column->distinct == table->height;
    gboolean is_index =
        (unique && others.count > 1) || !*column->heading || g_str_equal(column->heading, "#");
    if (!column->codes || (counts && is_index))
        return counts ? 0 : INFINITY;
    Groups levels = {column->codes, column->labels->len};
    Dependence found = depend(table, &others, &levels, column->distinct - 1,
                              counts && column->distinct >= 8 ? column : NULL);
    // Effects that differ from case to case cancel out, and show only as scatter.
    double effect = MAX(found.effect, 0.4 * found.scatter);
    if (counts)
        return effect;
    gboolean names = unique && !is_numeric(column);
    gboolean needed = others.count == 1 && (values->len == 1 || !is_numeric(column));
    if (needed || others.count == table->height || (!names && effect > CLEARLY_TRIALS / 2))
        return INFINITY;
    return CLEARLY_TRIALS + effect;
}

// Where each group has a single row, one factor may only tell the trials apart.
static gboolean find_trials(InputTable *table)
{
    InputColumn *best = NULL;
    double least = INFINITY;
    for (int counters = TRUE; counters >= FALSE && !best; counters--) {
        EACH_COLUMN (table, column) {
            if (column->use != USE_FACTOR || column->distinct < 3 ||
                is_counter(column) != counters ||
                (column->distinct < table->height &&
                 !strpbrk(column->labels->pdata[0], "0123456789")))
                continue;
            double doubt = doubt_as_trials(table, column);
            if (doubt < least)
                best = column, least = doubt;
        }
    }
    if (best && least >= CLEARLY_TRIALS)
        return ask(table, best, "could number the trials, or be a setting",
                   least < 2 * CLEARLY_TRIALS
                       ? STRV("--trial-column", "--case-column", arm_flag(table))
                       : STRV(arm_flag(table), "--case-column", "--trial-column"));
    if (best)
        set_use(table, best, USE_TRIAL, NULL);
    return TRUE;
}

// Two rows may not claim to be one trial.
static gboolean check_trials(InputTable *table, const Groups *groups)
{
    InputColumn *trial = table->single[USE_TRIAL], *section = table->end - 1;
    g_auto(Groups) trials = divide(table, groups, trial);
    if (trials.count == table->height || table->single[USE_BLOCK])
        return TRUE;
    g_auto(Groups) apart = divide(table, &trials, section);
    const char *doubt = "gives several rows the same trial of one arm and case";
    if (apart.count == table->height && !section->chosen && section->repeats)
        ask(table, section,
            "(the parts that titles or gaps set apart) tells rows of one trial apart",
            STRV("--case-column"));
    return ask(table, trial, doubt, STRV("--ignore-column", "--case-column", arm_flag(table)));
}

gboolean meaning_find(InputTable *table, GError **error)
{
    if (!apply_flags(table, error))
        return FALSE;
    g_autoptr(GHashTable) headings = g_hash_table_new(g_str_hash, g_str_equal);
    for (InputColumn *column = table->columns; column + 1 < table->end; column++) {
        if (*column->heading && !column->chosen &&
            !g_hash_table_add(headings, (char *)column->heading))
            return error_input(error, "%s: two columns are called '%s'; give each its own name",
                               table->path, column->heading);
        if (!column->chosen)
            set_use(table, column, own_use(table, column), *column->heading ? "empty" : NULL);
    }
    arms_mark_columns(table);
    InputColumn *measured = find_measurement(table);
    if (!measured)
        return error_input(error,
                           "%s: no column holds single measured numbers, so there are no samples; "
                           "export the value of every trial",
                           table->path);
    // In rows copied from a run's trials.csv, every number that is left was measured.
    gboolean of_a_run = table->single[USE_KIND] != NULL;
    g_autoptr(GPtrArray) candidates = g_ptr_array_new();
    EACH_COLUMN (table, column) {
        gboolean numeric = is_numeric(column);
        if (column->use != USE_OPEN)
            continue;
        if (column->summaries > column->numbers + column->texts)
            set_use(table, column, USE_NOTHING, "means and deviations");
        else if (column != measured && column->ordered &&
                 (column->clocks == column->numbers && !measured->clocks ? column < measured
                                                                         : is_id(column)))
            set_use(table, column, USE_NOTHING, "dates or times");
        else if (words_are(column->heading, "start s"))
            set_use(table, column, USE_NOTHING, "start times");
        else if (column != measured && column->distinct == 1 &&
                 (!numeric || (measured->distinct > 1 && !*column->unit && !is_measure(column))))
            set_use(table, column, USE_NOTHING,
                    column + 1 < table->end ? "the same in every row" : NULL);
        else if (column != measured && (!numeric || (!of_a_run && looks_set(column, measured))))
            g_ptr_array_add(candidates, column);
        else
            set_use(table, column, USE_VALUE, NULL);
    }
    g_ptr_array_sort_with_data(candidates, compare_candidates, measured);
    g_auto(Groups) groups = groups_of(table, NULL);
    for (guint i = 0; i < candidates->len; i++) {
        InputColumn *column = candidates->pdata[i];
        Groups finer = divide(table, &groups, column);
        column->use = weigh(table, column, measured, &groups, &finer);
        groups_clear(column->use == USE_FACTOR ? &groups : &finer);
        groups = column->use == USE_FACTOR ? finer : groups;
        if (column->use == USE_OPEN)
            return FALSE;
    }
    gboolean unrepeated = groups.count == table->height, spread = FALSE;
    if (table->single[USE_TRIAL]
            ? !check_trials(table, &groups)
            : unrepeated && table->shape != SHAPE_ACROSS && !find_trials(table))
        return FALSE;
    EACH_COLUMN (table, column) {
        if (!column->chosen && words_include(column->stem, WORDS_SPREAD) && column > measured &&
            words_include(column[-1].stem, WORDS_STATISTIC) && column->most < column[-1].most)
            set_use(table, column, USE_NOTHING, "deviations"), spread = TRUE;
        spread |= column->summaries > 0;
    }
    return !spread || !unrepeated || measured->lists || table->single[USE_TRIAL] ||
           table->shape == SHAPE_ACROSS ||
           error_input(error,
                       "%s: this table has means and deviations but no samples, so there is "
                       "nothing to test; export the value of every trial",
                       table->path);
}
