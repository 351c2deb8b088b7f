// Finds the arms: the labels of one factor, or the headings of the columns of values.
#include <string.h>

#include "folder/folder.h"
#include "import/table/table.h"
#include "model/better.h"

#define AT(columns, i) ((InputColumn *)(columns)->pdata[i])

static const char *const WHICH_ARMS = "nothing says which are the arms";

gboolean arms_are_sides(const GPtrArray *names, gboolean headings)
{
    guint old = 0, new = 0, versions = 0, count = names->len;
    gboolean baseline = FALSE;
    for (guint i = 0; i < count && count <= 16; i++) {
        const char *name = names->pdata[i];
        baseline |= words_are(name, WORDS_BASELINE);
        old += words_include(name, headings ? WORDS_OLD "|off" : WORDS_OLD);
        new += words_include(name, headings ? WORDS_NEW "|on" : WORDS_NEW);
        versions += table_matches("^v\\d[\\d.]*$|^\\d{1,4}\\.\\d+\\.\\d+$", name, NULL);
    }
    return count > 1 && (baseline || (old && new) || versions == count);
}

static GPtrArray *stems_of(const GPtrArray *columns)
{
    GPtrArray *stems = g_ptr_array_new();
    for (guint i = 0; i < columns->len; i++)
        g_ptr_array_add(stems, (char *)AT(columns, i)->stem);
    return stems;
}

gboolean arms_are_named(const InputTable *table)
{
    g_autoptr(GPtrArray) values = columns_with(table, USE_VALUE), stems = stems_of(values);
    gboolean named = table->shape == SHAPE_WIDE || arms_are_sides(stems, TRUE);
    EACH_COLUMN (table, column)
        named |= column->use == USE_ARM ||
                 (column->use == USE_FACTOR && arms_are_sides(column->labels, FALSE));
    return named;
}

// Headings that count up, as "run 1, run 2" do, are trials. Under another word they could be arms
// or phases, so their values must also be alike, and the arms must be known to be elsewhere.
static void mark_trials_across(InputTable *table, gboolean has_arm)
{
    g_autoptr(GPtrArray) numbered = g_ptr_array_new();
    g_autofree char *word = NULL;
    double least = INFINITY, most = 0, apart = 1;
    EACH_COLUMN (table, column) {
        g_auto(GStrv) part = NULL;
        if (column->use != USE_OPEN || !column->numbers || !table->has_header ||
            !table_matches("^(\\D*)(\\d{1,5})(\\D*)$", column->stem, &part) ||
            (word && !g_str_equal(word, part[1])))
            continue;
        word = word ? word : g_strdup(part[1]);
        least = fmin(least, entry_number(part[2])), most = fmax(most, entry_number(part[2]));
        g_ptr_array_add(numbered, column);
        apart = fmax(apart, fmax(column->most / AT(numbered, 0)->most,
                                 AT(numbered, 0)->most / column->most));
    }
    if (numbered->len < 2 || numbered->len == table->width || least > 1 ||
        most - least + 1 != numbered->len ||
        !(words_include(word, "run|trial") ||
          (apart < 1.3 && numbered->len > 2 && (has_arm || words_are(word, "t|r")))))
        return;
    table->shape = SHAPE_ACROSS;
    for (guint i = 0; i < numbered->len; i++)
        AT(numbered, i)->use = USE_VALUE, AT(numbered, i)->arm = "";
}

void arms_mark_columns(InputTable *table)
{
    enum { SAMPLE_ROWS = 1000 };
    g_autoptr(GPtrArray) arms = columns_with(table, USE_ARM);
    if (table->shape == SHAPE_LONG && !table->single[USE_TRIAL])
        mark_trials_across(table, arms->len > 0);
    if (arms->len != 1 || AT(arms, 0)->chosen)
        return;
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
    g_autoptr(GArray) found = folder_find_factors(sample, table->width, AT(arms, 0)->index, taken);
    for (guint f = 0; f < found->len; f++)
        table->columns[g_array_index(found, guint, f)].use = USE_LEVEL;
}

// Whether in every row the column is one ratio or difference of two others, as far as its digits
// go.
static gboolean is_derived(const InputTable *table, const InputColumn *column, const InputColumn *x,
                           const InputColumn *y)
{
    enum { MOST_CHECKED = 50 };
    guint ways = G_MAXUINT, checked = 0;
    double percent = strchr(column->heading, '%') || g_str_equal(column->unit, "%") ? 100 : 1;
    for (guint row = 0; ways && row < MIN(table->height, MOST_CHECKED); row++) {
        const char *text = table_cell(table, column, row), *point = strpbrk(text, ".,");
        double a = entry_number(table_cell(table, x, row)),
               b = entry_number(table_cell(table, y, row));
        double seen = fabs(entry_number(text));
        double slack =
            0.51 / pow(10, point ? (double)strspn(point + 1, "0123456789") : 0) + seen / 5000;
        double results[] = {percent * a / b,   percent * b / a,   a / b - 1, b / a - 1,
                            100 * (a / b - 1), 100 * (b / a - 1), a - b};
        checked += isfinite(seen + a / b);
        guint fits = 0;
        for (guint way = 0; way < G_N_ELEMENTS(results); way++)
            fits |= (guint) !(fabs(fabs(results[way]) - seen) > slack) << way;
        ways &= fits;
    }
    return ways && checked;
}

// The columns of values, less those worked out from others.
static GPtrArray *underived(const InputTable *table, const GPtrArray *values)
{
    enum { MOST_SOURCES = 6 };
    GPtrArray *kept = g_ptr_array_new();
    for (guint i = 0; i < values->len; i++) {
        const InputColumn *column = AT(values, i);
        gboolean relative = g_str_equal(column->unit, "x") || g_str_equal(column->unit, "%") ||
                            strchr(column->heading, '%');
        gboolean derived = relative && i > 1 &&
                           words_include(AT(values, 0)->stem, WORDS_OLD "|" WORDS_NEW) &&
                           !words_include(column->stem, WORDS_OLD "|" WORDS_NEW);
        for (guint y = 1; y < MIN(kept->len, MOST_SOURCES); y++)
            for (guint x = 0; x < y; x++)
                derived = derived || is_derived(table, column, AT(kept, x), AT(kept, y));
        if (!derived)
            g_ptr_array_add(kept, values->pdata[i]);
    }
    return kept;
}

// What a column measures, as far as its unit and heading tell: columns that differ in this cannot
// be arms of one comparison.
static const char *quantity_of(InputTable *table, const InputColumn *column)
{
    g_autofree char *parted = words_part_camel(column->stem), *key = words_key(parted);
    g_auto(GStrv) words = g_strsplit(key, " ", -1);
    const char *unit = column->unit_varies ? "" : column->unit;
    GString *quantity = g_string_new(!isnan(units_factor(unit, "s"))     ? "s"
                                     : !isnan(units_factor(unit, "B"))   ? "B"
                                     : !isnan(units_factor(unit, "B/s")) ? "B/s"
                                                                         : unit);
    for (char **word = words; *word; word++)
        if ((words[1] && words_key_is(*word, WORDS_STATISTIC) && !g_str_equal(*word, "std")) ||
            (!*unit && !direction_of(*word, "").guessed))
            g_string_append_printf(quantity, "%s%s", quantity->len ? " " : "", *word);
    return table_keep(table, g_string_free(quantity, FALSE));
}

// Cuts each heading after its first word, or before its last, into `arm` and `quantity`. TRUE if
// the halves make a full grid, as "old time, new time, old mem, new mem" do. `halves` gets the
// distinct names of each half.
static gboolean cut_headings(InputTable *table, const GPtrArray *values, gboolean at_last,
                             Names **halves)
{
    g_autoptr(Names) pairs = names_new();
    for (guint i = 0; i < values->len; i++) {
        InputColumn *column = AT(values, i);
        g_autofree char *parted = words_part_camel(column->stem);
        g_auto(GStrv) part = NULL;
        gboolean cut =
            table_matches(at_last ? "^(.+)[ _:]+(.+)$" : "^(.+?)[ _:]+(.+)$", parted, &part);
        column->arm = table_keep(table, g_strdup(cut ? part[1] : parted));
        column->quantity = table_keep(table, g_strdup(cut ? part[2] : column->unit));
        g_autofree char *pair = g_strconcat(column->arm, "\n", column->quantity, NULL);
        names_add(halves[0], column->arm);
        names_add(halves[1], column->quantity);
        names_add(pairs, pair);
    }
    return names_count(halves[0]) > 1 && names_count(halves[1]) > 1 &&
           names_count(pairs) == values->len &&
           names_count(halves[0]) * names_count(halves[1]) == values->len;
}

// If the headings make a grid, and its words or --metric say which half is the arm, splits them so.
// If nothing says, it offers both ways.
static gboolean split_headings(InputTable *table, const GPtrArray *values, gboolean has_factors)
{
    for (gboolean at_last = FALSE; at_last <= TRUE; at_last++) {
        g_autoptr(Names) first = names_new(), second = names_new();
        Names *halves[] = {first, second};
        if (!cut_headings(table, values, at_last, halves))
            continue;
        int metrics = NONE;
        for (int h = 0; h < 2; h++) {
            gboolean known = !has_factors;
            for (guint i = 0; i < names_count(halves[h]); i++) {
                known &= !direction_of(names_at(halves[h], i), "").guessed;
                metrics = table_flagged(table, "--metric", names_at(halves[h], i)) ? h : metrics;
            }
            metrics =
                metrics == NONE && (known || arms_are_sides(halves[!h]->list, FALSE)) ? h : metrics;
        }
        for (guint i = 0; metrics == 0 && i < values->len; i++) {
            const char *arm = AT(values, i)->quantity;
            AT(values, i)->quantity = AT(values, i)->arm, AT(values, i)->arm = arm;
        }
        for (int h = 1; h >= 0 && metrics == NONE && !table_flagged(table, "--metric", NULL); h--)
            for (guint i = 0; i < names_count(halves[h]); i++)
                table_offer(table, i ? NULL : WHICH_ARMS, "--metric", names_at(halves[h], i));
        return metrics != NONE;
    }
    return FALSE;
}

static gboolean make_wide(InputTable *table, const GPtrArray *arms, const char *why, gboolean split)
{
    table->shape = SHAPE_WIDE;
    EACH_COLUMN (table, column)
        if (column->use == USE_VALUE)
            column->use = USE_NOTHING, column->why = why;
    for (guint i = 0; i < arms->len; i++) {
        InputColumn *column = AT(arms, i);
        column->use = USE_VALUE;
        if (split)
            continue;
        column->arm = *column->stem ? column->stem : column->name;
        column->quantity = *column->unit ? "" : quantity_of(table, AT(arms, 0));
    }
    return TRUE;
}

static void offer_each(InputTable *table, const char *flag, const GPtrArray *columns)
{
    for (guint i = 0; i < columns->len; i++)
        table_offer(table, i ? NULL : WHICH_ARMS, flag, AT(columns, i)->name);
}

// Offers each set of columns that could hold the arms' values. TRUE if there is only the set of
// all, and they are alike enough to need no question.
static gboolean offer_columns(InputTable *table, const GPtrArray *values, gboolean subsets)
{
    g_autoptr(GPtrArray) stems = stems_of(values), sides = g_ptr_array_new();
    g_autoptr(Names) quantities = names_new();
    g_autofree guint *quantity = g_new0(guint, values->len + 1);
    gboolean near = TRUE, partial = FALSE, sided = arms_are_sides(stems, TRUE);
    for (guint i = 0; i < values->len; i++) {
        const InputColumn *column = AT(values, i), *first = AT(values, 0);
        quantity[i] = names_add(quantities, quantity_of(table, column));
        near &= *column->heading &&
                (*column->unit || sided || table->height < FEWEST_TRIALS ||
                 column->marks.doubtful || !(fabs(log10(column->most / first->most)) > 1));
        if (words_include(column->stem, WORDS_OLD "|" WORDS_NEW "|on|off"))
            g_ptr_array_add(sides, values->pdata[i]);
    }
    gboolean all_sides = sided && sides->len == values->len,
             some_sides = sided && sides->len > 1 && !all_sides;
    if (all_sides || some_sides)
        offer_each(table, "--arm-column", sides);
    for (guint q = 0;
         q < names_count(quantities) && !all_sides && (subsets || names_count(quantities) == 1);
         q++) {
        g_autoptr(GPtrArray) same = g_ptr_array_new();
        for (guint i = 0; i < values->len; i++)
            if (quantity[i] == q)
                g_ptr_array_add(same, values->pdata[i]);
        if (same->len > 1 && (!some_sides || same->len > sides->len))
            offer_each(table, "--arm-column", same), partial = same->len < values->len;
    }
    if (partial)
        offer_each(table, "--arm-column", values);
    return all_sides || (values->len > 1 && names_count(quantities) == 1 && near && !some_sides);
}

// Names are likelier arms than numbers are, and few levels likelier than many.
static int compare_factors(const void *left, const void *right)
{
    const InputColumn *a = *(InputColumn *const *)left, *b = *(InputColumn *const *)right;
    return (!a->texts - !b->texts) * MOST_ROWS + (int)a->distinct - (int)b->distinct;
}

// Offers each factor that has something to compare within the cases that the others make.
static void offer_factors(InputTable *table, GPtrArray *factors)
{
    guint groups = factors->len > 1 ? meaning_count_groups(table, NULL) : 0, offered = 0;
    InputColumn *last = NULL;
    for (guint i = 0; i < factors->len; i++) {
        if (factors->len > 1 && meaning_count_groups(table, AT(factors, i)) == groups)
            continue;
        last = AT(factors, i);
        offered++;
        table_offer(table, WHICH_ARMS, "--arm-column", last->name);
    }
    // The one that fits is nested in the others, which may be cases or only describe it.
    for (guint i = 0; offered == 1 && i < factors->len && factors->len > 1; i++)
        table_offer(table, i ? NULL : WHICH_ARMS,
                    AT(factors, i) == last ? "--arm-column" : "--case-column",
                    AT(factors, i)->name);
    if (offered != 1 && factors->len > 1 && factors->len <= 3)
        offer_each(table, "--arm-column", factors);
}

static gboolean choose_arms(InputTable *table, GPtrArray *factors, const GPtrArray *all)
{
    g_autoptr(GPtrArray) values = underived(table, all), stems = stems_of(values),
                         sides = g_ptr_array_new();
    gboolean metrics = table->shape == SHAPE_ACROSS, labelled = FALSE,
             sided = arms_are_sides(stems, TRUE);
    const ReadOptions *options = table->samples->options;
    for (guint i = 0; i < all->len; i++)
        metrics |= AT(all, i)->chosen;
    for (guint i = 0; i < factors->len; i++) {
        labelled |= AT(factors, i)->texts && AT(factors, i)->distinct < table->height;
        if (arms_are_sides(AT(factors, i)->labels, FALSE) ||
            words_are(AT(factors, i)->heading, "variant"))
            g_ptr_array_add(sides, factors->pdata[i]);
    }
    sided &= !metrics;
    if (!sided && sides->len == 1)
        return AT(sides, 0)->use = USE_ARM, TRUE;
    if (!sided && (options->among_files || options->one_trial))
        return TRUE; // The files are the arms.
    if (labelled && !sided)
        offer_factors(table, factors);
    guint before = table->offers->len;
    if (!metrics && split_headings(table, values, factors->len > 0))
        return make_wide(table, values, "worked out from other columns", TRUE);
    gboolean grid = table->offers->len > before;
    gboolean plain =
        !metrics && offer_columns(table, values, !labelled || factors->len > 1 || sided);
    if (plain && !grid && (sided || !factors->len))
        return make_wide(table, values, "worked out from other columns", FALSE);
    if (!labelled || sided)
        offer_factors(table, factors);
    // Under the heading "benchmark" there may well be rivals, and beside it the sizes that they
    // ran.
    EACH_COLUMN (table, column)
        if (column->use == USE_CASE && !column->chosen && column->repeats && factors->len &&
            !labelled)
            table_offer(table, WHICH_ARMS, "--arm-column", column->name);
    if (factors->len == 1 && table->offers->len == 1 && !sided)
        return AT(factors, 0)->use = USE_ARM, TRUE;
    if (!factors->len && table->offers->len && !sided)
        offer_each(table, "--metric", all);
    return !table->offers->len;
}

// Rows such as "latency (ms)" and "copy (MB/s)" are metrics, which are not all better one way.
static gboolean names_metrics(const InputColumn *column)
{
    for (guint i = 0;
         column->texts && column->labels->len <= MOST_METRICS && i < column->labels->len; i++) {
        Direction direction = direction_of(column->labels->pdata[i], "");
        if (direction.higher && !direction.guessed)
            return TRUE;
    }
    return FALSE;
}

gboolean arms_find(InputTable *table)
{
    g_autoptr(GPtrArray) factors = columns_with(table, USE_FACTOR),
                         values = columns_with(table, USE_VALUE),
                         arms = columns_with(table, USE_ARM), kept = g_ptr_array_new();
    g_ptr_array_sort(factors, compare_factors);
    for (guint i = 0; i < values->len; i++) {
        InputColumn *column = AT(values, i);
        if (table->shape == SHAPE_WIDE ? column->chosen : table->shape == SHAPE_LONG || column->arm)
            g_ptr_array_add(kept, column);
        else if (table->shape == SHAPE_ACROSS &&
                 !words_include(column->heading, WORDS_STATISTIC "|warmup|warm up"))
            return table_offer(table, "a column stands beside the numbered trials",
                               "--ignore-column", column->name);
        else
            column->use = USE_NOTHING, column->why = table->shape == SHAPE_WIDE
                                                         ? "not named by --arm-column"
                                                         : "not one of the numbered trials";
    }
    if (table->shape == SHAPE_WIDE ? !make_wide(table, kept, NULL, FALSE)
                                   : !arms->len && !choose_arms(table, factors, kept))
        return FALSE;
    g_ptr_array_set_size(table->offers, 0);
    gboolean nameless = (table->shape != SHAPE_LONG || kept->len == 1) &&
                        direction_of(AT(kept, 0)->heading, AT(kept, 0)->unit).guessed;
    EACH_COLUMN (table, column) {
        if (column->use == USE_FACTOR && nameless && !table->single[USE_METRIC] &&
            names_metrics(column))
            table->single[column->use = USE_METRIC] = column;
        else if (column->use == USE_FACTOR)
            column->use = USE_CASE;
    }
    return TRUE;
}
