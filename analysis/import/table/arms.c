// Finds the arms, the cases and the baseline, once meaning.c has found the values and the trials.
#include "import/table/meaning.h"

// Whether in the first rows the column is a ratio or difference of two others, to its last digit.
static gboolean is_derived(const InputTable *table, const InputColumn *column, const InputColumn *x,
                           const InputColumn *y)
{
    guint misfits = 0;
    for (guint row = 0; row < MIN(table->height, 50); row++) {
        const char *point = strpbrk(column_cell(column, row), ".,");
        double a = column_value(x, row), b = column_value(y, row),
               seen = fabs(column_value(column, row));
        double slack = 0.51 / pow(10, point ? (double)strspn(point + 1, "0123456789") : 0);
        double ways[] = {a / b, b / a, 100 * (a / b - 1), 100 * (b / a - 1), a - b};
        for (guint way = 0; way < G_N_ELEMENTS(ways); way++)
            misfits |= (guint) !(fabs(fabs(ways[way]) - seen) <= slack + seen / 5000) << way;
    }
    return misfits != 0x1F;
}

// What a column measures, as far as its unit and the names of metrics and of aba's own summaries
// tell. Columns that differ in this are not taken for arms without a question.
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

// Makes each column of values an arm. Where each side has several, as in "old time, new time, old
// mem, new mem", the rest of the heading names the metric.
static gboolean make_wide(InputTable *table)
{
    g_autoptr(Names) sides = names_new(), metrics = names_new();
    guint cut = 0;
    table->shape = SHAPE_WIDE;
    EACH_COLUMN (table, column, USE_VALUE) {
        g_autofree char *parted = g_strdelimit(words_part_camel(column->stem), "_", ' ');
        g_auto(GStrv) part = NULL;
        if (column->chosen ||
            !table_matches("(?i)^(.*?) *\\b(" WORDS_SIDES ")\\b *(.*)", parted, &part))
            continue;
        column->arm = table_keep(table, g_strdup(part[2]));
        column->quantity = *part[1] || *part[3]
                               ? table_keep(table, g_strconcat(part[1], part[3], NULL))
                               : column->unit;
        names_add(sides, column->arm), names_add(metrics, column->quantity), cut++;
    }
    if (cut == table_count(table, USE_VALUE) && cut > 3 && names_count(metrics) > 1 &&
        cut == names_count(sides) * names_count(metrics))
        return TRUE;
    EACH_COLUMN (table, column, USE_VALUE) {
        column->arm = *column->stem ? column->stem : column->name;
        column->quantity = *column->unit ? "" : quantity_of(table, column_with(table, USE_VALUE));
    }
    return TRUE;
}

// A number that never changes is a setting, but one that stands among the arms, or is of their
// size, may be an arm with a coarse clock.
static gboolean take_as_arms(InputTable *table, const InputColumn *first)
{
    EACH_COLUMN (table, column, USE_NOTHING)
        if (column->numbers && column->labels->len == 1 && !column->chosen &&
            (column > first || fabs(log(column->most / first->most)) < log(2)))
            return table_ask(table, column, "could be a setting or an arm", USE_NOTHING, USE_VALUE);
    return make_wide(table);
}

// The ways in which columns of values can belong together as arms.
enum { BY_SIDE, BY_QUANTITY, BY_LAST_WORD, BY_FIRST_WORD };

// Offers as arms each set of columns of values that are alike in that way, unless it is them all.
static void offer_sets(InputTable *table, int way)
{
    guint count = table_count(table, USE_VALUE);
    EACH_COLUMN (table, column, USE_VALUE) {
        g_autofree char *parted = words_part_camel(column->stem);
        g_auto(GStrv) part = NULL;
        table_matches("(?s)^(?=([^ _]*)).*?([^ _]*)$", column->stem, &part);
        column->quantity =
            way == BY_SIDE       ? (words_include(parted, WORDS_SIDES "|on|off") ? "" : NULL)
            : way == BY_QUANTITY ? quantity_of(table, column)
                                 : table_keep(table, g_strdup(part[way == BY_FIRST_WORD ? 1 : 2]));
    }
    EACH_COLUMN (table, column, count > MOST_METRICS ? 0 : USE_VALUE) {
        g_auto(GStrv) flags = NULL;
        const char *key = column->quantity;
        EACH_COLUMN (table, other, key ? USE_VALUE : 0)
            if (other->quantity == key)
                strv_add(&flags, "--arm-column"), strv_add(&flags, other->name),
                    other->quantity = NULL;
        if (flags && flags[2] && g_strv_length(flags) < 2 * count)
            g_ptr_array_add(table->offers, g_steal_pointer(&flags));
    }
}

// The arms are the labels of a factor, or the headings of the values.
static gboolean choose_arms(InputTable *table)
{
    InputColumn *first = column_with(table, USE_VALUE),
                *second = column_next(table, first + 1, USE_VALUE), *named = NULL;
    gboolean open = second && table->shape == SHAPE_LONG, alike = TRUE, near = TRUE;
    guint sides = 0, names = 0, factors = table_count(table, USE_FACTOR);
    g_autoptr(GPtrArray) stems = g_ptr_array_new_with_free_func(g_free);
    EACH_COLUMN (table, column, USE_VALUE) {
        open &= !column->chosen;
        // It stays a metric, unless the columns turn out to be arms.
        if (second && column > second && is_derived(table, column, first, second)) {
            column->use = USE_OPEN, column->why = "worked out from other columns";
            continue;
        }
        g_ptr_array_add(stems, words_part_camel(column->stem));
        sides += words_include(stems->pdata[stems->len - 1], WORDS_SIDES "|on|off");
        alike &= quantity_of(table, column) == quantity_of(table, first);
        near &= *column->heading && (*column->unit || column->marks.doubtful ||
                                     !(fabs(log10(column->most / first->most)) > 1));
    }
    if (open && names_are_sides(stems)) {
        offer_sets(table, BY_SIDE);
        if (!table->offers->len && (alike || sides > 1))
            return take_as_arms(table, first);
        return table_offer(table, USE_ARM, USE_VALUE, NULL), FALSE;
    }
    EACH_COLUMN (table, column, USE_FACTOR)
        if (names_are_sides(column->labels))
            named = column, names++;
    if (names == 1)
        return named->use = USE_ARM, TRUE;
    if (table->samples->options->among_files || table->samples->options->one_trial)
        return TRUE; // The files are the arms.

    // Names are likelier arms than numbers are, and few levels likelier than many.
    for (guint pass = 0; pass < 4; pass++)
        EACH_COLUMN (table, column, USE_FACTOR)
            if (2U * !column->texts + (column->labels->len > 3) == pass)
                table_offer(table, USE_ARM, 0, column);
    if (factors == 2 || factors == 3)
        table_offer(table, USE_ARM, USE_FACTOR, NULL);
    InputColumn *only = factors == 1 ? column_with(table, USE_FACTOR) : NULL;
    for (int way = BY_QUANTITY; way <= BY_FIRST_WORD; way++)
        if (open && (alike || !only || !only->texts || !only->repeats))
            offer_sets(table, way);
    if (open && alike && near && !table->offers->len)
        return take_as_arms(table, first);
    if (open && (alike || table->offers->len > !!only))
        table_offer(table, USE_ARM, USE_VALUE, NULL);
    // Numbers may as well be the sizes of a table that lacks its arms.
    if (only && column_is_numeric(only))
        return table_ask(table, only, "could name the arms or the cases", USE_CASE, USE_VALUE);
    if (only && table->offers->len == 1)
        return g_ptr_array_set_size(table->offers, 0), only->use = USE_ARM, TRUE;
    if (!factors && table->offers->len)
        table_offer(table, USE_VALUE, USE_VALUE | USE_OPEN, NULL);
    return !table->offers->len;
}

static gboolean settle_arms(InputTable *table)
{
    EACH_COLUMN (table, column, USE_VALUE) {
        if (table->shape == SHAPE_ACROSS && !column->arm)
            return table_ask(table, column, "stands beside the numbered trials", USE_NOTHING,
                             USE_CASE);
        if (table->shape == SHAPE_WIDE && !column->chosen)
            column->use = USE_NOTHING, column->why = "not named by --arm-column";
    }
    if (table->shape == SHAPE_WIDE ? !make_wide(table)
                                   : !column_with(table, USE_ARM) && !choose_arms(table))
        return table->question = table->question ?: "nothing says which are the arms", FALSE;
    EACH_COLUMN (table, column, USE_OPEN)
        column->use = table->shape == SHAPE_WIDE ? USE_NOTHING : USE_VALUE;
    return TRUE;
}

// The other factors are cases if the arms meet in them. One that goes with the arms, or with just a
// few rows, may be an outcome, such as PASS and FAIL, or a remark.
static gboolean settle_cases(InputTable *table)
{
    const InputColumn *first = column_with(table, USE_VALUE), *arm = column_with(table, USE_ARM);
    for (guint i = table->width + 1; i-- > 0;) {
        InputColumn *column = &table->columns[i];
        if (column->use != USE_FACTOR)
            continue;
        gboolean section = i == table->width, late = column > first && !section,
                 repeated = column_follows(table, SETTINGS, column);
        if (repeated && late && column_is_numeric(column) && table->shape == SHAPE_LONG &&
            !direction_of(column->heading, column->unit).guessed)
            column->use = USE_VALUE;
        else if (repeated && (section || (!late && column_follows(table, CASES, column))))
            column->use = USE_NOTHING, column->why = "it follows from other columns";
        else if (repeated && column->repeats && column->labels->len < 4 && !(column->least > 0))
            return table_ask(table, column, "could say which trials failed", USE_STATUS,
                             USE_NOTHING, USE_VALUE, USE_CASE);
        else if (repeated || (arm && column_follows(table, SETTINGS, arm) &&
                              table_divide(table, CASES, column, NULL) <
                                  table_divide(table, SETTINGS, column, NULL)))
            return table_ask(table, column, "goes with other columns", USE_NOTHING, USE_VALUE,
                             USE_CASE);
        else if (late ? !column->repeats || !column->even
                      : !column->even && !section && column->labels->len == 2)
            return table_ask(table, column, "divides the rows unevenly", USE_CASE, USE_NOTHING,
                             USE_STATUS);
    }
    // Rows such as "latency (ms)" and "copy (MB/s)" are metrics, which are not all better one way.
    gboolean nameless = (table->shape != SHAPE_LONG || table_count(table, USE_VALUE) == 1) &&
                        direction_of(first->heading, first->unit).guessed;
    EACH_COLUMN (table, column, USE_FACTOR) {
        column->use = USE_CASE;
        for (guint i = 0; nameless && column->texts && column->labels->len <= MOST_METRICS &&
                          i < column->labels->len;
             i++) {
            Direction direction = direction_of(column->labels->pdata[i], "");
            if (direction.higher && !direction.guessed && !column_with(table, USE_METRIC))
                column->use = USE_METRIC;
        }
    }
    return TRUE;
}

gboolean arms_find(InputTable *table)
{
    return settle_arms(table) && settle_cases(table);
}

// The first arm is the baseline unless a name says otherwise. What comes before "main" could be an
// earlier release or a branch.
gboolean arms_choose_baseline(InputTable *table)
{
    Study *study = table->samples->study;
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
    if (trunk && trunk != best && best_rank < 2 && !table_has_flag(table, "--baseline") &&
        !table->samples->options->among_files) {
        table->question = table->question ?: "two arms could be the baseline";
        g_ptr_array_add(table->offers, g_strdupv(STRV("--baseline", names[trunk])));
        g_ptr_array_add(table->offers, g_strdupv(STRV("--baseline", names[0])));
    } else if (best) {
        order_baseline_first(study, best);
    }
    return !table->offers->len;
}
