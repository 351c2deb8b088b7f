// Gives each column its use. Numbers that repeat in a pattern were set, and the others measured.
// What was set numbers the trials, names the arms or divides the cases. Each step takes the one use
// that fits, or offers all that do.
#include "base/text.h"
#include "import/table/table.h"
#include "model/study.h"

enum { MOST_FACTORS = 32 };

// Sets of uses: those that tell cases apart, and those that tell arms apart too.
enum { CASES = 1 << USE_FACTOR | 1 << USE_CASE | 1 << USE_METRIC, SETTINGS = CASES | 1 << USE_ARM };

static const char *const flag_of[USE_OPEN] = {
    [USE_TRIAL] = "--trial-column", [USE_STATUS] = "--status-column",
    [USE_VALUE] = "--metric",       [USE_ARM] = "--arm-column",
    [USE_CASE] = "--case-column",   [USE_NOTHING] = "--ignore-column"};

static gboolean is_flagged(const InputTable *table, const char *flag)
{
    return g_strv_contains((const char *const *)table->flags, flag);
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

// Offers to give all those columns that use.
static void offer(InputTable *table, Use use, const GPtrArray *columns)
{
    char **flags = NULL;
    for (guint i = 0; i < columns->len; i++)
        strv_add(&flags, flag_of[use]), strv_add(&flags, COLUMN_AT(columns, i)->name);
    g_ptr_array_add(table->offers, flags);
    table->question = table->question ?: "nothing says which are the arms";
}

// Offers each use for that column, and gives FALSE. Values join the others as metrics or as arms.
#define ask(table, column, doubt, ...)                                                             \
    ask_among(table, column, doubt, (Use[]){__VA_ARGS__, USE_OPEN})
static gboolean ask_among(InputTable *table, InputColumn *column, const char *doubt,
                          const Use *uses)
{
    if (!table->question)
        table->question = table_keep(table, g_strdup_printf("column '%s' %s", column->name, doubt));
    for (; *uses != USE_OPEN; uses++) {
        if (*uses == USE_VALUE && !column_is_numeric(column))
            continue;
        g_autoptr(GPtrArray) columns =
            *uses == USE_VALUE ? columns_with(table, USE_VALUE) : g_ptr_array_new();
        g_ptr_array_add(columns, column);
        if (columns->len > 1 && !is_flagged(table, flag_of[USE_ARM]))
            offer(table, USE_ARM, columns);
        offer(table, *uses, columns);
    }
    return FALSE;
}

// Divides the rows by the labels of the columns with those uses, and gives the number of groups.
// `group_of` gets each row's, unless it is NULL.
static guint divide(const InputTable *table, guint uses, const InputColumn *except,
                    guint32 **group_of)
{
    g_autofree guint32 *groups = g_new0(guint32, table->height);
    guint count = 1;
    EACH_COLUMN (table, column) {
        if (column == except || !(uses & 1 << column->use) || count == table->height)
            continue;
        g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
        count = 0;
        for (guint row = 0; row < table->height; row++) {
            gsize key = (gsize)groups[row] * column->labels->len;
            key += column->codes ? column->codes[row] : 0;
            guint number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, GSIZE_TO_POINTER(key)));
            groups[row] = number ? number - 1 : count++;
            if (!number && column->codes)
                g_hash_table_insert(numbers, GSIZE_TO_POINTER(key), GUINT_TO_POINTER(count));
        }
    }
    if (group_of)
        *group_of = g_steal_pointer(&groups);
    return count;
}

static gboolean follows(const InputTable *table, guint uses, const InputColumn *column)
{
    return divide(table, uses, column, NULL) == divide(table, uses, NULL, NULL);
}

// How the values of one arm and case differ when a column is ignored, as fractions of their size.
typedef struct {
    double range, deviation; // the largest of any group
    gboolean trends;         // some group's values rise or fall with the column's numbers
} Scatter;

// Values within the first range hide little when pooled. Trials seldom deviate by the second.
static const double ALIKE = 0.03, NOISY = 0.15;

// With `warm`, the rows of the column's first label are passed over.
static Scatter scatter_without(const InputTable *table, const InputColumn *ignored, gboolean warm)
{
    g_autofree guint32 *group_of = NULL;
    guint count = divide(table, SETTINGS, ignored, &group_of);
    Scatter most = {0};
    EACH_COLUMN (table, column) {
        if (column->use != USE_VALUE)
            continue;
        g_autofree struct Sums {
            double n, x, y, xx, xy, yy, low, high;
        } *sums = g_new0(struct Sums, count);
        for (guint row = 0; row < table->height; row++) {
            struct Sums *s = &sums[group_of[row]];
            double x = ignored ? ignored->values[row] : 0,
                   y = log(fabs(column->values[row]) + 1e-30);
            if (isnan(y) || (warm && ignored->codes && !ignored->codes[row]))
                continue;
            *s = (struct Sums){s->n + 1,
                               s->x + x,
                               s->y + y,
                               s->xx + x * x,
                               s->xy + x * y,
                               s->yy + y * y,
                               s->n ? fmin(s->low, y) : y,
                               s->n ? fmax(s->high, y) : y};
        }
        for (const struct Sums *s = sums; s < sums + count; s++) {
            double all = s->yy - s->y * s->y / s->n;
            double line = pow(s->xy - s->x * s->y / s->n, 2) / (s->xx - s->x * s->x / s->n);
            most.range = fmax(most.range, s->high - s->low);
            most.deviation = fmax(most.deviation, sqrt(all / s->n));
            // The slope is four standard errors from none, and large enough to matter.
            most.trends |= line * (s->n - 2) > 16 * (all - line) && sqrt(12 * line / s->n) > ALIKE;
        }
    }
    return most;
}

static gboolean is_counter(const InputColumn *column)
{
    return column->gapless && column->distinct > 2 && column->least <= 1 && !*column->unit;
}

// Its heading names a time, a rate or another cost. A size may as well be that of an input.
static gboolean is_measure(const InputColumn *column)
{
    return !direction_of(column->heading, column->unit).guessed &&
           !words_include(column->heading, "size|bytes");
}

// Dates, also as seconds since 1970 or days since 1900; times of day; hashes and UUIDs.
static gboolean is_id(const InputColumn *column)
{
    const char *first = column->labels->pdata[0];
    if (column_is_numeric(column))
        return (column->clock && (*column->unit || column->most < 50000)) ||
               (!*column->unit && column->least > 1.5e9 && column->most < 1.03 * column->least &&
                !is_measure(column) && table_matches("^1\\d{9}((\\d{3})*|\\.\\d+)$", first, NULL));
    return table_matches(
        "\\d{4}([-/.])\\d\\d?\\1\\d|\\d([-/])\\d\\d?\\2\\d\\d|\\d\\d\\.\\d\\d\\.\\d\\d|\\d:\\d\\d|"
        "\\d[ .-]+[^\\d ]{3,}[ -](20)?\\d\\d$| \\d\\d?, 20\\d\\d|"
        "\\d{8}[_T]\\d|^(?=.*\\d)[\\da-f]{7}[\\da-f-]*$",
        first, NULL);
}

// Whether some of the names are like "old" and some like "new", or they all are versions.
static gboolean are_sides(const GPtrArray *names)
{
    guint old = 0, new = 0, versions = 0;
    for (guint i = 0; i < names->len && names->len <= 16; i++) {
        old += words_include(names->pdata[i], WORDS_OLD "|off");
        new += words_include(names->pdata[i], WORDS_NEW) ||
               words_are(names->pdata[i], "baseline") ||
               table_matches(".[ _]on$", names->pdata[i], NULL);
        versions += table_matches("^v\\d[\\d.]*$|^\\d{1,4}\\.\\d+\\.\\d+$", names->pdata[i], NULL);
    }
    return names->len > 1 && ((old && new) || versions == names->len);
}

static gboolean apply_flags(InputTable *table, GError **error)
{
    g_autofree const char **headings = g_new0(const char *, table->width + 2);
    for (char **flag = table->flags; *flag; flag += 2) {
        Use use = 0;
        while (use < USE_OPEN && g_strcmp0(flag_of[use], *flag) != 0)
            use++;
        InputColumn *column = NULL;
        guint64 number = 0;
        EACH_COLUMN (table, other) {
            headings[other->index] = other->heading;
            if (column ? g_str_equal(flag[1], other->heading) && !g_str_equal(flag[1], column->name)
                       : !g_ascii_strcasecmp(flag[1], other->heading) ||
                             g_str_equal(flag[1], other->stem))
                column = other;
        }
        if (!column && number_parse_count(flag[1], table->width, &number) && number)
            column = &table->columns[number - 1];
        // --metric may also name a metric that is no column.
        if (use == USE_OPEN ||
            (use == USE_VALUE && (!column || column->chosen || !column->numbers)))
            continue;
        g_autofree char *hint = column ? NULL : text_suggest(flag[1], headings);
        if (!column)
            return error_input(error, "%s: %s has no column '%s'; %s", *flag, table->path, flag[1],
                               hint);
        if (column->chosen)
            return error_input(error, "%s: column '%s' of %s is named twice; give it one use",
                               *flag, flag[1], table->path);
        column->chosen = TRUE;
        set_use(table, column, use, *flag);
    }
    // Several --arm-column name the columns that hold the arms' values, unless they hold levels.
    g_autoptr(GPtrArray) arms = columns_with(table, USE_ARM);
    guint numeric = 0, levels = 0, others = 0;
    EACH_COLUMN (table, column) {
        *(column->use == USE_ARM ? &numeric : &others) += column_is_numeric(column);
        levels += column->use == USE_ARM && column->repeats && column->even;
    }
    if (arms->len > 1 && numeric == arms->len && (levels < numeric || !others))
        table->shape = SHAPE_WIDE;
    for (guint i = 0; table->shape == SHAPE_WIDE && i < arms->len; i++)
        COLUMN_AT(arms, i)->use = USE_VALUE;
    return TRUE;
}

// What aba's own words say that a column is.
static Use own_use(const InputTable *table, const InputColumn *column)
{
    const char *heading = column->heading;
    gboolean numeric = column_is_numeric(column);
    if (words_are(heading, "arm"))
        return is_flagged(table, flag_of[USE_ARM]) ? USE_OPEN : USE_ARM;
    if (words_are(heading, "case") && !are_sides(column->labels))
        return USE_CASE;
    if (words_are(column->stem, "old|new|before|after") || column->lists > column->texts)
        return USE_VALUE;
    if (!column->numbers && !column->texts)
        return USE_NOTHING;
    if (words_are(heading, "status|exit code") ||
        (words_are(heading, WORDS_SUCCESS) && !(column->most > 1) && column->whole))
        return USE_STATUS;
    if (words_are(heading, WORDS_TRIAL) && column->whole &&
        (!numeric || column->gapless || column->distinct < MAX(table->height, 3)))
        return USE_TRIAL;
    if (!numeric && words_are(heading, "unit|units"))
        return USE_UNIT;
    return !numeric && words_are(heading, "metric") ? USE_METRIC : USE_OPEN;
}

// Headings that count up, as "run 1, run 2" do, are trials. Under another word they could be arms
// or phases, so there must be three, and their values must be alike.
static void find_trials_across(InputTable *table)
{
    g_autoptr(GPtrArray) numbered = g_ptr_array_new();
    g_autofree char *word = NULL;
    double sum = 0, apart = 0;
    EACH_COLUMN (table, column) {
        g_auto(GStrv) part = NULL;
        if (column->chosen || !column->numbers ||
            !table_matches("^([^\\dv]*)(\\d{1,5})\\D*$", column->stem, &part) ||
            (word && !g_str_equal(word, part[1])))
            continue;
        word = word ?: g_strdup(part[1]);
        sum += g_ascii_strtod(part[2], NULL);
        g_ptr_array_add(numbered, column);
        apart = fmax(apart, fabs(log(column->most / COLUMN_AT(numbered, 0)->most)));
    }
    double count = numbered->len;
    if (count < 2 || count == table->width || fabs(2 * sum - count * count) != count ||
        !(words_include(word, WORDS_TRIAL) || (words_are(word, "t|r") && count > 2 && apart < 0.3)))
        return;
    table->shape = SHAPE_ACROSS;
    for (guint i = 0; i < numbered->len; i++)
        COLUMN_AT(numbered, i)->use = USE_VALUE, COLUMN_AT(numbered, i)->arm = "";
}

// Finds the columns that spell the names under `arm`, as a run writes them.
static void find_levels(InputTable *table, const InputColumn *arm)
{
    enum { SAMPLE_ROWS = 1000 };
    g_autoptr(GPtrArray) sample = g_ptr_array_new_with_free_func(g_free);
    g_autofree gboolean *taken = g_new0(gboolean, table->width + 1);
    for (guint row = 0; row < MIN(table->height, SAMPLE_ROWS); row++) {
        const char **cells = g_new(const char *, table->width + 1);
        EACH_COLUMN (table, column) {
            cells[column->index] = table_cell(table, column, row);
            taken[column->index] = column->use != USE_OPEN;
        }
        g_ptr_array_add(sample, cells);
    }
    g_autoptr(GArray) found = folder_find_factors(sample, table->width, arm->index, taken);
    for (guint f = 0; f < found->len; f++)
        table->columns[g_array_index(found, guint, f)].use = USE_LEVEL;
}

// Whether numbers were set or measured; USE_OPEN if they could be either.
static Use use_of_numbers(const InputColumn *column)
{
    gboolean measure = is_measure(column), spaced = column->closest >= 1.1;
    gboolean patterned = column->repeats && column->even,
             often = column->numbers >= 4 * column->distinct;
    if (patterned && (spaced || (often && column->whole && !column->gapless && !measure)))
        return USE_FACTOR;
    if (!is_id(column) && (measure || words_include(column->stem, WORDS_OLD "|" WORDS_NEW)))
        return USE_VALUE;
    if (is_counter(column) || is_id(column))
        return USE_FACTOR;
    if (column->repeats)
        return column->closest < 1.02 && !(patterned && often) ? USE_VALUE : USE_OPEN;
    // A sweep has each value once.
    gboolean swept = column->whole ? column->closest > 1.04 && column->most >= 1.3 * column->least
                                   : spaced && !column->index && column->distinct > 2;
    return swept ? USE_OPEN : USE_VALUE;
}

// Sorts the open columns into values and factors.
static gboolean find_values(InputTable *table, GError **error)
{
    InputColumn *measured = NULL, *likeliest = NULL;
    guint factors = 0, best = 0, varying = 0;
    EACH_COLUMN (table, column)
        varying += column_is_numeric(column) && column->distinct > 1;
    EACH_COLUMN (table, column) {
        gboolean numeric = column_is_numeric(column), open = column->use == USE_OPEN;
        if (open && column->distinct > 1)
            column->use = numeric ? use_of_numbers(column) : USE_FACTOR;
        else if (open && numeric && (*column->unit || is_measure(column) || !varying))
            column->use = USE_VALUE;
        else if (open && !words_include(column->labels->pdata[0], WORDS_FAILURE))
            set_use(table, column, USE_NOTHING, "the same in every row");
        guint rank = 1 + (column->distinct > 1) + !is_counter(column) + 2 * is_measure(column);
        if (open && numeric && rank >= best)
            likeliest = column, best = rank;
        if (!measured && column->use == USE_VALUE && (column->distinct > 1 || !open))
            measured = column;
        factors += column->use == USE_FACTOR;
    }
    if (!measured && !(measured = likeliest))
        return error_input(error,
                           "%s: no column holds single measured numbers, so there are no samples; "
                           "export the value of every trial",
                           table->path);
    if (factors > MOST_FACTORS)
        return error_input(error, "%s: it has more factors than the limit of %d; leave some out",
                           table->path, MOST_FACTORS);
    measured->use = USE_VALUE;
    EACH_COLUMN (table, column) {
        if (column->use != USE_OPEN)
            continue;
        if (column->distinct == 1)
            return ask(table, column, "could say that the trials failed", USE_STATUS, USE_NOTHING);
        // Numbers that divide no rows cannot hide anything, and old and new leave no other values.
        column->use = USE_FACTOR;
        if (follows(table, SETTINGS | 1 << USE_TRIAL, column)
                ? !column->repeats || !column->even
                : !column->repeats && column > measured)
            column->use = USE_VALUE;
        else if (column > measured || !words_include(measured->stem, WORDS_OLD "|" WORDS_NEW))
            return ask(table, column, "could be a setting or a measurement", USE_CASE, USE_ARM,
                       USE_VALUE, USE_NOTHING);
    }
    return TRUE;
}

// Leaves out the ids that are new in every row or add nothing, and the sections that nobody named
// and the values pay no heed to.
static void drop_ids(InputTable *table)
{
    EACH_COLUMN (table, column) {
        if (column->use != USE_FACTOR)
            continue;
        gboolean section = column + 1 == table->end;
        if (section ? table->titled : !is_id(column))
            continue;
        gboolean idle =
            column->distinct == table->height || follows(table, SETTINGS | 1 << USE_TRIAL, column);
        if (section && !idle) {
            Scatter pooled = scatter_without(table, column, FALSE);
            idle = 2 * divide(table, SETTINGS, NULL, NULL) > table->height ||
                   pooled.range < ALIKE ||
                   pooled.deviation < 2 * scatter_without(table, NULL, FALSE).deviation;
        }
        if (idle)
            set_use(table, column, USE_NOTHING, "dates or ids");
    }
}

// No two rows may be one trial. Where the factors give each row a group of its own, one of them may
// only count the trials: it does if it looks like a count and the values do not depend on it.
static gboolean find_trials(InputTable *table)
{
    enum { LONG_COUNT = 10 };
    InputColumn *trial = table->single[USE_TRIAL], *doubtful = NULL;
    g_autoptr(GPtrArray) factors = columns_with(table, USE_FACTOR),
                         values = columns_with(table, USE_VALUE);
    gboolean one_each = (trial || factors->len) &&
                        divide(table, SETTINGS | 1 << USE_TRIAL, NULL, NULL) == table->height;
    if (trial && !one_each && !words_are(trial->heading, "block")) {
        const char *doubt = "gives several rows the same trial of one arm and case";
        ask(table, trial, doubt, USE_NOTHING);
        if (table->end[-1].repeats && table->end[-1].use == USE_NOTHING)
            ask(table, table->end - 1, doubt, USE_CASE);
        return ask(table, trial, doubt, USE_CASE, USE_ARM);
    }
    if (trial || !one_each || table->shape == SHAPE_ACROSS || COLUMN_AT(values, 0)->lists)
        return TRUE;
    for (guint i = 0; i < factors->len; i++) {
        InputColumn *column = COLUMN_AT(factors, i);
        gboolean counts = is_counter(column) || is_id(column),
                 many = column->distinct >= LONG_COUNT;
        if (!counts && (column->distinct < 3 || !strpbrk(column->labels->pdata[0], "0123456789")))
            continue;
        Scatter found = scatter_without(table, column, many);
        gboolean index = counts && column->distinct == table->height &&
                         (!*column->heading || *column->heading == '#' ||
                          divide(table, SETTINGS, column, NULL) > 1);
        gboolean idle = found.range < ALIKE || (many && found.deviation < NOISY && !found.trends);
        if (counts && (index || idle) && !column->texts) {
            trial = trial && trial->distinct > column->distinct ? trial : column;
        } else if ((counts || idle) && (!doubtful || column->distinct >= doubtful->distinct)) {
            doubtful = column;
        }
    }
    if (trial)
        set_use(table, trial, USE_TRIAL, NULL);
    if (trial || !doubtful)
        return TRUE;
    const char *doubt = "could number the trials, or be a setting";
    return scatter_without(table, doubtful, FALSE).deviation < NOISY
               ? ask(table, doubtful, doubt, USE_TRIAL, USE_CASE, USE_ARM)
               : ask(table, doubtful, doubt, USE_CASE, USE_ARM, USE_TRIAL);
}

// Whether in the first rows the column is a ratio or difference of two others, to its last digit.
static gboolean is_derived(const InputTable *table, const InputColumn *column, const InputColumn *x,
                           const InputColumn *y)
{
    guint misfits = 0;
    for (guint row = 0; row < MIN(table->height, 50); row++) {
        const char *point = strpbrk(table_cell(table, column, row), ".,");
        double a = x->values[row], b = y->values[row], seen = fabs(column->values[row]);
        double slack = 0.51 / pow(10, point ? (double)strspn(point + 1, "0123456789") : 0);
        double ways[] = {a / b, b / a, 100 * (a / b - 1), 100 * (b / a - 1), a - b};
        for (guint way = 0; way < G_N_ELEMENTS(ways); way++)
            misfits |= (guint) !(fabs(fabs(ways[way]) - seen) <= slack + seen / 5000) << way;
    }
    return misfits != 0x1F;
}

// What a column measures, as far as its unit and heading tell. Columns that differ in this are not
// taken for arms without a question.
static const char *quantity_of(InputTable *table, const InputColumn *column)
{
    g_autofree char *parted = words_part_camel(column->stem), *key = words_key(parted);
    g_auto(GStrv) words = g_strsplit(key, " ", -1);
    const char *unit = column->unit_varies ? "" : column->unit;
    GString *quantity = g_string_new(unit);
    for (char **base = STRV("s", "B", "B/s"); *base; base++)
        if (!isnan(units_factor(unit, *base)))
            g_string_assign(quantity, *base);
    for (char **word = words; *word; word++)
        if (table_matches("^(mean|median|stddev|min|max|p\\d\\d)$", *word, NULL) ||
            (!*unit && !direction_of(*word, "").guessed))
            g_string_append_printf(quantity, "%s%s", quantity->len ? " " : "", *word);
    return table_keep(table, g_string_free(quantity, FALSE));
}

// Makes each column an arm. Where each side has several, as in "old time, new time, old mem, new
// mem", the rest of the heading names the metric.
static gboolean make_wide(InputTable *table, const GPtrArray *columns)
{
    g_autoptr(Names) sides = names_new(), metrics = names_new();
    guint cut = 0;
    table->shape = SHAPE_WIDE;
    for (guint i = 0; i < columns->len; i++) {
        InputColumn *column = COLUMN_AT(columns, i);
        g_autofree char *parted = g_strdelimit(words_part_camel(column->stem), "_", ' ');
        g_auto(GStrv) part = NULL;
        if (column->chosen ||
            !table_matches("(?i)^(.*?) *\\b(" WORDS_OLD "|" WORDS_NEW ")\\b *(.*)", parted, &part))
            continue;
        column->arm = table_keep(table, g_strdup(part[2]));
        column->quantity = table_keep(table, g_strconcat(part[1], part[3], NULL));
        column->quantity = *column->quantity ? column->quantity : column->unit;
        names_add(sides, column->arm), names_add(metrics, column->quantity), cut++;
    }
    if (cut == columns->len && cut > 3 && names_count(metrics) > 1 &&
        cut == names_count(sides) * names_count(metrics))
        return TRUE;
    for (guint i = 0; i < columns->len; i++) {
        InputColumn *column = COLUMN_AT(columns, i);
        column->arm = *column->stem ? column->stem : column->name;
        column->quantity = *column->unit ? "" : quantity_of(table, COLUMN_AT(columns, 0));
    }
    return TRUE;
}

// Offers as arms each set of columns that share a quantity, a last word or a first word.
static void offer_columns(InputTable *table, const GPtrArray *values)
{
    for (int way = 0; way < 3 && values->len <= MOST_METRICS; way++) {
        g_autoptr(Names) keys = names_new();
        g_autoptr(GPtrArray) sets =
            g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
        for (guint i = 0; i < values->len; i++) {
            g_auto(GStrv) part = NULL;
            const char *stem = COLUMN_AT(values, i)->stem;
            table_matches("^(?=([^ _]*)).*?([^ _]*)$", stem, &part);
            guint set = names_add(keys, !way   ? quantity_of(table, COLUMN_AT(values, i))
                                        : part ? part[3 - way]
                                               : stem);
            if (set == sets->len)
                g_ptr_array_add(sets, g_ptr_array_new());
            g_ptr_array_add(sets->pdata[set], values->pdata[i]);
        }
        for (guint set = 0; set < sets->len; set++)
            if (((GPtrArray *)sets->pdata[set])->len > 1 && sets->len > 1)
                offer(table, USE_ARM, sets->pdata[set]);
    }
}

// Names are likelier arms than numbers are, and few levels likelier than many.
static int compare_factors(const void *left, const void *right)
{
    const InputColumn *a = *(InputColumn *const *)left, *b = *(InputColumn *const *)right;
    return (!a->texts - !b->texts) * MOST_ROWS + (int)a->distinct - (int)b->distinct;
}

// The arms are the labels of a factor, or the headings of the values.
static gboolean choose_arms(InputTable *table, GPtrArray *values)
{
    g_autoptr(GPtrArray) factors = columns_with(table, USE_FACTOR), kept = g_ptr_array_new(),
                         stems = g_ptr_array_new(), sides = g_ptr_array_new();
    gboolean alike = TRUE, near = TRUE, free = table->shape == SHAPE_LONG;
    for (guint i = 0; i < values->len; i++) {
        InputColumn *column = COLUMN_AT(values, i), *first = COLUMN_AT(values, 0);
        free &= !column->chosen;
        if (i > 1 && is_derived(table, column, first, COLUMN_AT(values, 1)))
            continue;
        g_ptr_array_add(kept, column);
        const char *stem = table_keep(table, words_part_camel(column->stem));
        g_ptr_array_add(stems, (char *)stem);
        if (words_include(stem, WORDS_OLD "|" WORDS_NEW "|on|off"))
            g_ptr_array_add(sides, column);
        alike &= g_str_equal(quantity_of(table, column), quantity_of(table, first));
        near &= *column->heading && (*column->unit || column->marks.doubtful ||
                                     !(fabs(log10(column->most / first->most)) > 1));
    }
    free &= kept->len > 1;
    gboolean sided = free && are_sides(stems), some_sides = sided && sides->len > 1;
    InputColumn *named = NULL;
    guint names = 0;
    for (guint i = 0; i < factors->len && !sided; i++)
        if (are_sides(COLUMN_AT(factors, i)->labels))
            named = COLUMN_AT(factors, i), names++;
    if (names == 1)
        return named->use = USE_ARM, TRUE;
    if (!sided && (table->samples->options->among_files || table->samples->options->one_trial))
        return TRUE; // The files are the arms.

    g_ptr_array_sort(factors, compare_factors);
    for (guint i = 0; i < factors->len && !sided; i++) {
        GPtrArray one = {&factors->pdata[i], 1};
        offer(table, USE_ARM, &one);
    }
    if (factors->len > 1 && factors->len <= 3 && !sided)
        offer(table, USE_ARM, factors);
    if (some_sides)
        offer(table, USE_ARM, sides);
    InputColumn *only = factors->len == 1 && !sided ? COLUMN_AT(factors, 0) : NULL;
    if (free && (alike || !only || !only->texts || !only->repeats))
        offer_columns(table, kept);
    if (some_sides ? sides->len == kept->len
                   : free && alike && (near || sided) && !table->offers->len) {
        for (guint i = 0; i < values->len; i++)
            if (!g_ptr_array_find(kept, values->pdata[i], NULL))
                set_use(table, values->pdata[i], USE_NOTHING, "worked out from other columns");
        return make_wide(table, kept);
    }
    if (free && (alike || sided || table->offers->len > !!only))
        offer(table, USE_ARM, kept);
    // Numbers may as well be the sizes, and benchmarks the cases, of a table that lacks its arms.
    if (only && (column_is_numeric(only) || words_are(only->heading, "benchmark")))
        return ask(table, only, "could name the arms or the cases", USE_CASE, USE_VALUE);
    if (only && table->offers->len == 1)
        return only->use = USE_ARM, TRUE;
    if (!factors->len && table->offers->len)
        offer(table, USE_VALUE, values);
    return !table->offers->len;
}

static gboolean find_arms(InputTable *table)
{
    EACH_COLUMN (table, column) {
        if (column->use == USE_VALUE && table->shape == SHAPE_ACROSS && !column->arm)
            return ask(table, column, "stands beside the numbered trials", USE_NOTHING, USE_CASE);
        if (column->use == USE_VALUE && table->shape == SHAPE_WIDE && !column->chosen)
            set_use(table, column, USE_NOTHING, "not named by --arm-column");
    }
    g_autoptr(GPtrArray) values = columns_with(table, USE_VALUE),
                         arms = columns_with(table, USE_ARM);
    const char *question = table->question;
    if (table->shape == SHAPE_WIDE ? !make_wide(table, values)
                                   : !arms->len && !choose_arms(table, values))
        return FALSE;
    g_ptr_array_set_size(table->offers, 0);
    table->question = question;
    return TRUE;
}

// Rows such as "latency (ms)" and "copy (MB/s)" are metrics, which are not all better one way.
static gboolean names_metrics(const InputColumn *column)
{
    for (guint i = 0; column->texts && column->distinct <= MOST_METRICS && i < column->distinct;
         i++) {
        Direction direction = direction_of(column->labels->pdata[i], "");
        if (direction.higher && !direction.guessed)
            return TRUE;
    }
    return FALSE;
}

// The other factors are cases if the arms meet in them. One that goes with the arms, or with just a
// few rows, may be an outcome, such as PASS and FAIL, or a remark.
static gboolean find_cases(InputTable *table)
{
    g_autoptr(GPtrArray) values = columns_with(table, USE_VALUE),
                         arms = columns_with(table, USE_ARM);
    const InputColumn *first = COLUMN_AT(values, 0);
    gboolean nameless = (table->shape != SHAPE_LONG || values->len == 1) &&
                        direction_of(first->heading, first->unit).guessed;
    for (guint i = table->width + 1; i-- > 0;) {
        InputColumn *column = &table->columns[i];
        if (column->use != USE_FACTOR)
            continue;
        gboolean late = column > first && i < table->width,
                 repeated = follows(table, SETTINGS, column);
        gboolean parts_arms =
            arms->len && follows(table, SETTINGS, COLUMN_AT(arms, 0)) &&
            divide(table, CASES, column, NULL) < divide(table, SETTINGS, column, NULL);
        if (repeated && late && column_is_numeric(column) && is_measure(column) &&
            table->shape == SHAPE_LONG)
            column->use = USE_VALUE;
        else if (repeated && (i == table->width || (!late && follows(table, CASES, column))))
            set_use(table, column, USE_NOTHING, "it follows from other columns");
        else if (repeated && column->repeats && column->distinct < 4 && !(column->least > 0))
            return ask(table, column, "could say which trials failed", USE_STATUS, USE_NOTHING,
                       USE_VALUE, USE_CASE);
        else if (repeated || parts_arms)
            return ask(table, column, "goes with other columns", USE_NOTHING, USE_VALUE, USE_CASE);
        else if ((late && !column->repeats) ||
                 (!column->even && i < table->width && (late || column->distinct == 2)))
            return ask(table, column, "divides the rows unevenly", USE_CASE, USE_NOTHING,
                       USE_STATUS);
    }
    EACH_COLUMN (table, column)
        if (column->use == USE_FACTOR)
            set_use(table, column,
                    nameless && !table->single[USE_METRIC] && names_metrics(column) ? USE_METRIC
                                                                                    : USE_CASE,
                    NULL);
    return TRUE;
}

gboolean meaning_find(InputTable *table, GError **error)
{
    if (!apply_flags(table, error))
        return FALSE;
    g_autoptr(GHashTable) headings = g_hash_table_new(g_str_hash, g_str_equal);
    for (InputColumn *column = table->columns; column + 1 < table->end; column++) {
        if (column->chosen)
            continue;
        if (*column->heading && !g_hash_table_add(headings, (char *)column->heading))
            return error_input(error, "%s: two columns are called '%s'; give each its own name",
                               table->path, column->heading);
        set_use(table, column, own_use(table, column),
                *column->heading ? "no single values" : NULL);
        if (column->use == USE_ARM && column->blanks == table->height)
            return error_input(error, "%s: column '%s' is empty; write each row's arm in it",
                               table->path, column->name);
    }
    g_autoptr(GPtrArray) arms = columns_with(table, USE_ARM);
    if (table->shape == SHAPE_LONG && !table->single[USE_TRIAL])
        find_trials_across(table);
    if (arms->len == 1 && !COLUMN_AT(arms, 0)->chosen)
        find_levels(table, COLUMN_AT(arms, 0));
    if (!find_values(table, error))
        return FALSE;
    drop_ids(table);
    return find_trials(table) && find_arms(table) && find_cases(table);
}

// The first arm is the baseline unless a name says otherwise. What comes before "main" could be an
// earlier release or a branch.
gboolean meaning_choose_baseline(InputTable *table, Study *study)
{
    g_autofree const char **names = design_names(study->design->arms);
    guint count = study->design->arms->len, best = 0, best_rank = 0, trunk = 0;
    for (guint arm = 0; arm < count; arm++) {
        guint rank = words_are(names[arm], WORDS_OLD)       ? 3
                     : count != 2                           ? 0
                     : words_include(names[arm], WORDS_OLD) ? 2
                                                            : !words_include(names[arm], WORDS_NEW);
        if (rank > best_rank)
            best = arm, best_rank = rank;
        trunk = words_are(names[arm], "main|master|trunk") ? arm : trunk;
    }
    if (trunk && trunk != best && best_rank < 2 && !is_flagged(table, "--baseline") &&
        !table->samples->options->among_files) {
        table->question = table->question ?: "two arms could be the baseline";
        g_ptr_array_add(table->offers, g_strdupv(STRV("--baseline", names[trunk])));
        g_ptr_array_add(table->offers, g_strdupv(STRV("--baseline", names[0])));
        return FALSE;
    }
    if (best)
        order_baseline_first(study, best);
    return TRUE;
}
