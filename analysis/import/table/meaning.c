// Tells what was measured from what was set. Numbers that repeat in a pattern were set, and the
// others measured. One column that was set may number the trials; arms.c gives the others a use.
#include "import/table/meaning.h"

#include "base/text.h"

enum { MOST_FACTORS = 32, LONG_COUNT = 10 };

static const char *const flag_of[USE_NOTHING + 1] = {
    [USE_TRIAL] = "--trial-column", [USE_STATUS] = "--status-column",
    [USE_VALUE] = "--metric",       [USE_ARM] = "--arm-column",
    [USE_CASE] = "--case-column",   [USE_NOTHING] = "--ignore-column"};

gboolean table_has_flag(const InputTable *table, const char *flag)
{
    return g_strv_contains((const char *const *)table->flags, flag);
}

guint table_count(const InputTable *table, Use uses)
{
    guint count = 0;
    EACH_COLUMN (table, column, uses)
        count++;
    return count;
}

void table_offer(InputTable *table, Use use, Use others, const InputColumn *column)
{
    char **flags = NULL;
    EACH_COLUMN (table, other, ANY_USE)
        if (other == column || other->use & others)
            strv_add(&flags, flag_of[use]), strv_add(&flags, other->name);
    g_ptr_array_add(table->offers, flags);
}

gboolean table_ask_among(InputTable *table, InputColumn *column, const char *doubt, const Use *use)
{
    table->question =
        table->question
            ?: table_keep(table, g_strdup_printf("column '%s' %s", column->name, doubt));
    for (; *use; use++) {
        if (*use <= USE_UNIT && table_has_flag(table, flag_of[*use]))
            continue;
        if (*use == USE_VALUE && column_is_numeric(column) &&
            !table_has_flag(table, "--arm-column"))
            table_offer(table, USE_ARM, USE_VALUE, column);
        if (*use != USE_VALUE || column_is_numeric(column))
            table_offer(table, *use, *use & USE_VALUE, column);
    }
    return FALSE;
}

guint table_divide(const InputTable *table, Use uses, const InputColumn *except, guint32 **group_of)
{
    g_autofree guint32 *groups = g_new0(guint32, table->height);
    guint count = 1;
    EACH_COLUMN (table, column, uses) {
        if (column == except || count == table->height)
            continue;
        g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
        count = 0;
        for (guint row = 0; row < table->height; row++) {
            guint32 code = column_code(column, row);
            void *key = GSIZE_TO_POINTER((gsize)groups[row] * column->labels->len + code);
            guint number =
                code > MOST_LABELS ? 0 : GPOINTER_TO_UINT(g_hash_table_lookup(numbers, key));
            groups[row] = number ? number - 1 : count++;
            if (!number && code <= MOST_LABELS)
                g_hash_table_insert(numbers, key, GUINT_TO_POINTER(count));
        }
    }
    if (group_of)
        *group_of = g_steal_pointer(&groups);
    return count;
}

gboolean column_follows(const InputTable *table, Use uses, const InputColumn *column)
{
    return table_divide(table, uses, column, NULL) == table_divide(table, uses, NULL, NULL);
}

// Trials seldom deviate by more than the first fraction. The second is too little to matter.
static const double NOISY = 0.15, SLIGHT = 0.01;

// The largest relative deviation among the values of one arm and case, when a column is ignored;
// at least NOISY if they rise or fall with it. The first of a long count may have run cold.
static double scatter_without(const InputTable *table, const InputColumn *ignored)
{
    g_autofree guint32 *group_of = NULL;
    guint count = table_divide(table, SETTINGS, ignored, &group_of);
    gboolean counts = ignored && ignored->numbers && ignored->labels->len >= LONG_COUNT;
    double most = 0;
    EACH_COLUMN (table, column, USE_VALUE) {
        g_autofree struct Sums {
            double n, x, y, xx, xy, yy;
        } *sums = g_new0(struct Sums, count);
        for (guint row = 0; row < table->height; row++) {
            struct Sums *s = &sums[group_of[row]];
            double x = counts ? column_value(ignored, row) : NAN,
                   y = log(fabs(column_value(column, row)) + 1e-30);
            if (!isnan(y) && !(counts && !column_code(ignored, row)))
                *s = (struct Sums){s->n + 1,      s->x + x,      s->y + y,
                                   s->xx + x * x, s->xy + x * y, s->yy + y * y};
        }
        for (const struct Sums *s = sums; s < sums + count; s++) {
            double all = s->yy - s->y * s->y / s->n;
            double line = pow(s->xy - s->x * s->y / s->n, 2) / (s->xx - s->x * s->x / s->n);
            // The slope is four standard errors from none, and large enough to matter.
            gboolean trends =
                line * (s->n - 2) > 16 * (all - line) && sqrt(12 * line / s->n) > SLIGHT;
            most = fmax(most, fmax(sqrt(all / s->n), trends * NOISY));
        }
    }
    return most;
}

static gboolean is_counter(const InputColumn *column)
{
    return column->gapless && column->labels->len > 2 && column->least <= 1 && !*column->unit;
}

// Its unit is that of a time or a rate. A size may as well be that of an input.
static gboolean is_measure(const InputColumn *column)
{
    return !direction_of("", column->unit).guessed && isnan(units_factor(column->unit, "B"));
}

// Dates, also as seconds since 1970 or days since 1900; times of day; hashes and UUIDs.
static gboolean is_id(const InputTable *table, const InputColumn *column)
{
    const char *first = column_cell(column, 0);
    if (!column_is_numeric(column))
        return table_matches("\\d{4}([-/.])\\d\\d?\\1\\d|\\d([-/])\\d\\d?\\2\\d\\d|"
                             "\\d\\d\\.\\d\\d\\.\\d\\d|\\d:\\d\\d|\\d{8}[_T]\\d|"
                             "\\d[ .-]+[^\\d ]{3,}[ -](20)?\\d\\d$| \\d\\d?, 20\\d\\d|"
                             "^(?=.*\\d)[\\da-f]{7}[\\da-f-]*$",
                             first, NULL);
    if (*column->unit)
        return column->rising && table_matches("^\\d\\d:\\d\\d:\\d\\d", first, NULL);
    if (column->least >= 40000 && column->most < 50000)
        return column->rising && column == table->columns && table->height > 4;
    return column->least > 1.5e9 && column->most < 1.03 * column->least &&
           direction_of(column->heading, "").guessed &&
           table_matches("^1\\d{9}((\\d{3})*|\\.\\d+)$", first, NULL);
}

gboolean names_are_sides(const GPtrArray *names)
{
    guint old = 0, new = 0, versions = 0;
    for (guint i = 0; i < names->len && names->len <= 16; i++) {
        old += words_include(names->pdata[i], WORDS_OLD "|off");
        new += words_include(names->pdata[i], WORDS_NEW) ||
               table_matches("(?i)^baseline$|.[ _]on$", names->pdata[i], NULL);
        versions += table_matches("^v\\d[\\d.]*$|^\\d{1,4}\\.\\d+\\.\\d+$", names->pdata[i], NULL);
    }
    return names->len > 1 && ((old && new) || versions == names->len);
}

// By its exact heading, or else by the heading in another case or without its unit, or by number.
static InputColumn *find_column(const InputTable *table, const char *name)
{
    guint64 number = 0;
    InputColumn *found = number_parse_count(name, table->width, &number) && number
                             ? &table->columns[number - 1]
                             : NULL;
    EACH_COLUMN (table, column, ANY_USE) {
        if (g_str_equal(name, column->heading))
            return column;
        found = !g_ascii_strcasecmp(name, column->heading) || g_str_equal(name, column->stem)
                    ? column
                    : found;
    }
    return found;
}

static gboolean apply_flags(InputTable *table, GError **error)
{
    g_autofree const char **headings = g_new0(const char *, table->width + 2);
    EACH_COLUMN (table, column, ANY_USE)
        headings[column - table->columns] = column->heading;
    for (char **flag = table->flags; *flag; flag += 2) {
        Use use = USE_NOTHING;
        while (use && g_strcmp0(flag_of[use], *flag) != 0)
            use /= 2;
        InputColumn *column = find_column(table, flag[1]);
        // --metric may also name a metric that is no column.
        if (!use || (use == USE_VALUE && (!column || column->chosen || !column->numbers)))
            continue;
        g_autofree char *hint = text_suggest(flag[1], headings);
        if (!column)
            return error_input(error, "%s: %s has no column '%s'; %s", *flag, table->path, flag[1],
                               hint);
        if (column->chosen)
            return error_input(error, "%s: column '%s' of %s is named twice; give it one use",
                               *flag, flag[1], table->path);
        column->chosen = TRUE, column->use = use, column->why = *flag;
    }
    // Several --arm-column name the columns that hold the arms' values, unless they hold levels.
    guint arms = table_count(table, USE_ARM), numeric = 0, levels = 0, others = 0;
    EACH_COLUMN (table, column, ANY_USE) {
        *(column->use == USE_ARM ? &numeric : &others) += column_is_numeric(column);
        levels += column->use == USE_ARM && column->repeats && column->even;
    }
    if (arms > 1 && numeric == arms && (levels < arms || !others))
        EACH_COLUMN (table, column, USE_ARM)
            column->use = USE_VALUE, table->shape = SHAPE_WIDE;
    return TRUE;
}

// What aba's own words say that a column is.
static Use own_use(const InputTable *table, const InputColumn *column)
{
    const char *heading = column->heading;
    gboolean numeric = column_is_numeric(column);
    if (words_are(heading, "arm"))
        return table_has_flag(table, "--arm-column") ? USE_OPEN : USE_ARM;
    if (words_are(heading, "case") && !names_are_sides(column->labels))
        return USE_CASE;
    if (words_are(column->stem, "old|new|before|after") || column->lists > column->texts)
        return USE_VALUE;
    if (!column->numbers && !column->texts)
        return USE_NOTHING;
    if (words_are(heading, "status|exit code") ||
        (words_are(heading, WORDS_SUCCESS) && !(column->most > 1) && column->whole))
        return USE_STATUS;
    if (words_are(heading, "trial|run|block")
            ? column->whole &&
                  (!numeric || column->gapless || column->labels->len < MAX(table->height, 3))
            : is_counter(column) &&
                  table_matches("(?i)^(trial|run)[ _.]*(n|no|nr|num|number|id|index)\\.?$|"
                                "^(rep|repetition|replicate)$",
                                heading, NULL))
        return USE_TRIAL;
    return numeric                            ? USE_OPEN
           : words_are(heading, "unit|units") ? USE_UNIT
           : words_are(heading, "metric")     ? USE_METRIC
                                              : USE_OPEN;
}

// Headings that count up, as "run 1, run 2" do, are trials. With just the first letter they could
// be arms or phases, so there must be three, and their values must be alike.
static void find_trials_across(InputTable *table)
{
    const InputColumn *first = NULL;
    const char *word = NULL;
    double count = 0, sum = 0, apart = 0;
    EACH_COLUMN (table, column, USE_OPEN | USE_VALUE) {
        g_auto(GStrv) part = NULL;
        if (column->chosen || !column->numbers ||
            !table_matches(
                "(?i)^(\\W*[tr]\\W*|\\D*(?<![a-z])(?:trial|run|block)[^a-z\\d]*)(\\d{1,5})\\D*$",
                column->stem, &part))
            continue;
        first = first ?: column, word = word ?: table_keep(table, g_strdup(part[1]));
        if (g_str_equal(word, part[1])) {
            column->arm = "", count++, sum += g_ascii_strtod(part[2], NULL);
            apart = fmax(apart, fabs(log(column->most / first->most)));
        }
    }
    if (!word || count < 2 || count == table->width || fabs(2 * sum - count * count) != count ||
        (strlen(word) < 3 && (count < 3 || apart > 0.3)))
        return;
    table->shape = SHAPE_ACROSS;
    EACH_COLUMN (table, column, ANY_USE)
        column->use = column->arm ? USE_VALUE : column->use;
}

// Finds the columns that spell the names under `arm`, as a run writes them.
static void find_levels(InputTable *table, const InputColumn *arm)
{
    enum { SAMPLE_ROWS = 200 };
    g_autoptr(GPtrArray) sample = g_ptr_array_new_with_free_func(g_free);
    g_autofree gboolean *taken = g_new0(gboolean, table->width);
    for (guint row = 0; row < MIN(table->height, SAMPLE_ROWS); row++) {
        const char **cells = g_new(const char *, table->width);
        for (guint i = 0; i < table->width; i++) {
            const char *cell = column_cell(&table->columns[i], row);
            cells[i] = table->columns[i].texts ? table_keep(table, words_label_key(cell)) : cell;
            taken[i] = table->columns[i].use != USE_OPEN;
        }
        g_ptr_array_add(sample, cells);
    }
    g_autoptr(GArray) found =
        folder_find_factors(sample, table->width, arm - table->columns, taken);
    for (guint f = 0; f < found->len; f++)
        table->columns[g_array_index(found, guint, f)].use = USE_LEVEL;
}

// Whether numbers were set or measured; USE_OPEN if they could be either.
static Use use_of_numbers(const InputTable *table, const InputColumn *column)
{
    gboolean measure = is_measure(column), spaced = column->closest >= 1.1;
    gboolean patterned = column->repeats && column->even,
             often = column->numbers >= 4 * column->labels->len;
    if (is_id(table, column) ||
        (patterned && (spaced || (often && column->whole && !column->gapless && !measure))))
        return USE_FACTOR;
    if (measure || words_include(column->stem, WORDS_SIDES))
        return USE_VALUE;
    if (is_counter(column))
        return USE_FACTOR;
    if (column->repeats)
        return column->closest < 1.02 && !(patterned && often) ? USE_VALUE : USE_OPEN;
    // A sweep has each value once.
    gboolean swept = column->whole ? column->closest > 1.04 && column->most >= 1.3 * column->least
                                   : spaced && column == table->columns && column->labels->len > 2;
    return swept ? USE_OPEN : USE_VALUE;
}

// Sorts the open columns into values and factors. Some column must have been measured.
static gboolean find_values(InputTable *table, GError **error)
{
    InputColumn *measured = column_with(table, USE_VALUE), *likeliest = NULL;
    guint best = 0, varying = 0;
    EACH_COLUMN (table, column, ANY_USE)
        varying += column_is_numeric(column) && column->labels->len > 1;
    EACH_COLUMN (table, column, USE_OPEN) {
        gboolean numeric = column_is_numeric(column), varies = column->labels->len > 1;
        gboolean named = !direction_of(column->heading, column->unit).guessed ||
                         words_are(column->heading, WORDS_SIDES);
        if (varies)
            column->use = numeric ? use_of_numbers(table, column) : USE_FACTOR;
        else if (numeric && (*column->unit || named || !varying))
            column->use = USE_VALUE;
        else if (!words_include(column_cell(column, 0), WORDS_FAILURE))
            column->use = USE_NOTHING, column->why = "the same in every row";
        guint rank = 1 + varies + !is_counter(column) + 2 * is_measure(column);
        if (numeric && rank >= best)
            likeliest = column, best = rank;
        if (column->use == USE_VALUE && varies && (!measured || column < measured))
            measured = column;
    }
    if (!measured && !(measured = likeliest))
        return error_input(error,
                           "%s: no column holds single measured numbers, so there are no samples; "
                           "export the value of every trial",
                           table->path);
    if (table_count(table, USE_FACTOR) > MOST_FACTORS)
        return error_input(error, "%s: it has more factors than the limit of %d; leave some out",
                           table->path, MOST_FACTORS);
    measured->use = USE_VALUE;
    EACH_COLUMN (table, column, USE_OPEN) {
        if (column->labels->len == 1)
            return table_ask(table, column, "could say that the trials failed", USE_STATUS,
                             USE_NOTHING);
        // Numbers that divide no rows cannot hide anything, and old and new leave no other values.
        column->use = USE_FACTOR;
        if (column_follows(table, SETTINGS | USE_TRIAL, column)
                ? !column->repeats || !column->even
                : !column->repeats && column > measured)
            column->use = USE_VALUE;
        else if (column > measured || !words_include(measured->stem, WORDS_SIDES))
            return table_ask(table, column, "could be a setting or a measurement", USE_CASE,
                             USE_ARM, USE_VALUE, USE_NOTHING);
    }
    return TRUE;
}

// Leaves out the ids that are new in every row or add nothing, and the sections that nobody named
// and that the values do not depend on.
static void drop_ids(InputTable *table)
{
    EACH_COLUMN (table, column, USE_FACTOR) {
        gboolean section = column == table->section;
        if (section ? table->titled : !is_id(table, column))
            continue;
        if (column->labels->len == table->height ||
            column_follows(table, SETTINGS | USE_TRIAL, column) ||
            (section &&
             (2 * table_divide(table, SETTINGS, NULL, NULL) > table->height ||
              scatter_without(table, column) < fmax(SLIGHT, 2 * scatter_without(table, NULL)))))
            column->use = USE_NOTHING, column->why = "dates or ids";
    }
}

// No two rows may be one trial. Where the factors give each row a group of its own, one of them may
// only count the trials. A short count cannot be told from a setting with a small effect.
static gboolean find_trials(InputTable *table)
{
    InputColumn *trial = column_with(table, USE_TRIAL), *count = NULL;
    gboolean one_each = column_with(table, USE_TRIAL | USE_FACTOR) &&
                        table_divide(table, SETTINGS | USE_TRIAL, NULL, NULL) == table->height;
    const char *doubt = "gives several rows the same trial of one arm and case";
    if (trial && !one_each && !words_are(trial->heading, "block")) {
        table_ask(table, trial, doubt, USE_NOTHING);
        if (table->section->repeats && table->section->use == USE_NOTHING)
            table_ask(table, table->section, doubt, USE_CASE);
        return table_ask(table, trial, doubt, USE_CASE, USE_ARM);
    }
    if (trial || !one_each || table->shape == SHAPE_ACROSS || column_with(table, USE_VALUE)->lists)
        return TRUE;
    EACH_COLUMN (table, column, USE_FACTOR)
        if ((!count || column->labels->len >= count->labels->len) &&
            (is_counter(column) || is_id(table, column) ||
             (column->labels->len > 2 && strpbrk(column_cell(column, 0), "0123456789") &&
              scatter_without(table, column) < SLIGHT)))
            count = column;
    if (!count)
        return TRUE;
    double scatter = scatter_without(table, count);
    gboolean index =
        count->labels->len == table->height &&
        (strchr("#", *count->heading) || table_divide(table, SETTINGS, count, NULL) > 1);
    if (!count->texts && (is_counter(count) || is_id(table, count)) &&
        (index || (scatter < NOISY && count->labels->len >= LONG_COUNT)))
        return count->use = USE_TRIAL, TRUE;
    doubt = "could number the trials, or be a setting";
    return scatter <= NOISY ? table_ask(table, count, doubt, USE_TRIAL, USE_CASE, USE_ARM)
                            : table_ask(table, count, doubt, USE_CASE, USE_ARM, USE_TRIAL);
}

gboolean meaning_find(InputTable *table, GError **error)
{
    if (!apply_flags(table, error))
        return FALSE;
    g_autoptr(GHashTable) headings = g_hash_table_new(NULL, NULL);
    EACH_COLUMN (table, column, USE_OPEN) {
        Use use = column == table->section ? USE_OPEN : own_use(table, column);
        if (*column->heading && column != table->section &&
            !g_hash_table_add(headings, (char *)column->heading))
            return error_input(error, "%s: two columns are called '%s'; give each its own name",
                               table->path, column->heading);
        if (use == USE_ARM && column->blanks == table->height)
            return error_input(error, "%s: column '%s' is empty; write each row's arm in it",
                               table->path, column->name);
        if (use > USE_UNIT || !column_with(table, use))
            column->use = use, column->why = *column->heading ? "no single values" : NULL;
    }
    if (table->shape == SHAPE_LONG && !column_with(table, USE_TRIAL))
        find_trials_across(table);
    if (table_count(table, USE_ARM) == 1 && !column_with(table, USE_ARM)->chosen)
        find_levels(table, column_with(table, USE_ARM));
    if (!find_values(table, error))
        return FALSE;
    drop_ids(table);
    return find_trials(table);
}
