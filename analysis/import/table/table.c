// Reads a table if just one reading fits, and says how. If several do, it tries each, and asks with
// the commands that select them.
#include "import/table/table.h"

enum { MOST_READINGS = 12, MOST_TRIES = 80 };

// Reads the table into `samples` under those flags.
static gboolean attempt(InputTable *table, char **flags, Samples *samples, GError **error)
{
    table->flags = flags, table->samples = samples, table->shape = SHAPE_LONG;
    EACH_COLUMN (table, column, ANY_USE)
        column->use = USE_OPEN, column->chosen = FALSE, column->arm = column->why = NULL;
    if (!meaning_find(table, error) || !arms_find(table) || !trials_take(table, error))
        return FALSE;
    const InputColumn *trial = column_with(table, USE_TRIAL);
    gboolean blocks = trial && words_are(trial->heading, "block");
    gboolean anchored = layout_infer(samples->study, FALSE, blocks && table->shape == SHAPE_LONG);
    samples->assumes_pairs = samples->study->design->layout == LAYOUT_PAIRED && !blocks;
    return anchored || arms_choose_baseline(table);
}

static void append_list(GString *line, const char *noun, GPtrArray *texts, const char *quote)
{
    g_autofree char *list = names_join(texts, quote);
    if (texts->len)
        g_string_append_printf(line, "%s%s%s %s", line->len ? "; " : "", noun,
                               texts->len > 1 ? "s" : "", list);
    g_ptr_array_set_size(texts, 0);
}

char *table_describe(const Design *design)
{
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    g_autofree guint *baselines = design_baselines(design);
    GString *line = g_string_new(NULL);
    gboolean compares = design->arms->len > 1;
    for (guint arm = 0; arm < design->arms->len; arm++)
        g_ptr_array_add(texts,
                        g_strdup_printf("'%s'%s", design_arm(design, arm)->name,
                                        baselines[arm] == arm && compares ? " (baseline)" : ""));
    append_list(line, "arm", texts, "");
    g_string_append(line, !compares                           ? ""
                          : design->layout == LAYOUT_UNPAIRED ? ", unpaired"
                                                              : ", paired");
    for (guint c = 0; c < design->cases->len; c++)
        if (design->cases->len > 1 || !g_str_equal(design_case(design, c)->name, SAMPLES_DEFAULT))
            g_ptr_array_add(texts, g_strdup(design_case(design, c)->name));
    append_list(line, "case", texts, "'");
    for (guint m = 0; m < design->metrics->len; m++) {
        const Metric *metric = design_metric(design, m);
        gboolean judged = metric->role == ROLE_PRIMARY;
        g_ptr_array_add(texts,
                        g_strdup_printf("'%s' (%s%s%s%s)", metric->name, metric->unit,
                                        *metric->unit ? ", " : "",
                                        !judged                    ? "not judged"
                                        : metric->higher_is_better ? "higher is better"
                                                                   : "lower is better",
                                        judged && metric->better_guessed ? ", a guess" : ""));
    }
    append_list(line, "metric", texts, "");
    return g_string_free(line, FALSE);
}

static char *account(const InputTable *table)
{
    static const char *const shapes[] = {"values from column", "an arm in each of column",
                                         "a trial in each of column"};
    const char *const uses[] = {
        "trial numbers from column", "status from column",  "metrics from column",
        "units from column",         shapes[table->shape],  "arms from column",
        "cases from column",         "factors from column", "left out: column"};
    static const char *const skips[SKIPS] = {
        "lines above the table", "titles, comments and repeated headers",
        "totals and rows without a trial's number", "cells without a value", "remarks in brackets"};
    GString *line = g_string_new(NULL);
    g_string_printf(line, "%u row%s%s", table->height, table->height == 1 ? "" : "s",
                    table->has_header ? "" : " without a header");
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < G_N_ELEMENTS(uses); i++) {
        EACH_COLUMN (table, column, 1 << i)
            if (column->use == USE_NOTHING && column->why && column != table->section)
                g_ptr_array_add(names, g_strdup_printf("'%s' (%s)", column->name, column->why));
            else if (column->use != USE_NOTHING && (table->width > 1 || column->use != USE_VALUE))
                g_ptr_array_add(names, g_strdup_printf("'%s'", column->name));
        append_list(line, uses[i], names, "");
    }
    for (Skip skip = 0; skip < SKIPS; skip++)
        if (table->skipped[skip])
            g_string_append_printf(line, "; %s left out: %u, the first on line %u", skips[skip],
                                   table->skipped[skip], table->first_skipped[skip]);
    return g_string_free(line, FALSE);
}

typedef struct {
    const ReadOptions *options;
    guint given, tries; // how many of the flags' words are the user's; how many attempts were made
    Names *readings;    // their descriptions
    GString *text;
    GError *failure; // the first
} Inquiry;

// Adds the reading in `study` to the question, unless the user's other flags do not fit it. The
// command must run as printed, so for a claim it also says which way is better.
static void add_reading(Inquiry *inquiry, const InputTable *table, Study *study, char **flags)
{
    g_auto(GStrv) added = g_strdupv(flags + inquiry->given), metrics = NULL;
    ReadOptions options = *inquiry->options;
    for (char **flag = flags; *flag; flag += 2)
        if (g_str_equal(*flag, "--metric"))
            strv_add(&metrics, flag[1]);
        else if (g_str_equal(*flag, "--baseline"))
            options.baseline = flag[1];
    options.metrics = metrics;
    if (!options.among_files &&
        ((study->design->arms->len < 2 && options.needs_direction) ||
         !options_apply(study, &options, inquiry->failure ? NULL : &inquiry->failure)))
        return;
    g_auto(GStrv) directions =
        options.needs_direction ? options_for_guesses(study->design, FALSE) : NULL;
    g_autofree char *design = table_describe(study->design);
    const InputColumn *status = column_with(table, USE_STATUS);
    g_autofree char *line =
        g_strconcat(design, status ? "; failures from " : NULL, status ? status->name : NULL, NULL);
    if (names_find(inquiry->readings, line) != NONE)
        return;
    g_auto(GStrv) all = STRV_JOIN(added, directions);
    g_autofree char *command = options_command(&options, all);
    g_string_append_printf(inquiry->text, "\n%u. %s:\n    %s",
                           names_add(inquiry->readings, line) + 1, line, command);
}

// Tries each offer of the last attempt, up to the reading numbered `last`. One that raises another
// question is followed in turn, but leaves half of the room to the offers after it.
static void explore(Inquiry *inquiry, InputTable *table, char **flags, guint last)
{
    g_autoptr(GPtrArray) offers = table->offers;
    table->offers = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    for (guint i = 0, found; i < offers->len && (found = names_count(inquiry->readings)) < last &&
                             inquiry->tries++ < MOST_TRIES;
         i++) {
        g_auto(GStrv) more = STRV_JOIN(flags, offers->pdata[i]);
        g_autoptr(Samples) samples = samples_new(table->path, inquiry->options);
        if (attempt(table, more, samples, inquiry->failure ? NULL : &inquiry->failure))
            add_reading(inquiry, table, samples->study, more);
        else
            explore(inquiry, table, more, i + 1 < offers->len ? (found + last + 1) / 2 : last);
    }
}

static gboolean ask(InputTable *table, char **flags, const ReadOptions *options, GError **error)
{
    g_autoptr(Names) readings = names_new();
    g_autoptr(GString) text = g_string_new(NULL);
    Inquiry inquiry = {options, g_strv_length(flags), 0, readings, text, NULL};
    explore(&inquiry, table, flags, MOST_READINGS);
    g_autoptr(GError) failure = inquiry.failure;
    if (!text->len && failure)
        return error_input(error, "%s", failure->message);
    if (!text->len)
        return error_input(error, "%s: %s; choose with --arm-column and --case-column", table->path,
                           table->question);
    return error_input(error, "%s: %s. Run the reading that you mean:%s", table->path,
                       table->question, text->str);
}

static char **flags_of(const ReadOptions *options)
{
    const struct {
        const char *flag;
        char **values;
    } given[] = {{"--arm-column", options->arm_columns},
                 {"--case-column", options->case_columns},
                 {"--ignore-column", options->ignored_columns},
                 {"--trial-column", STRV(options->trial_column)},
                 {"--status-column", STRV(options->status_column)},
                 {"--baseline", STRV(options->baseline)},
                 {"--metric", options->metrics}};
    char **flags = g_new0(char *, 1);
    for (guint i = 0; i < G_N_ELEMENTS(given); i++)
        for (char **value = given[i].values; value && *value; value++)
            strv_add(&flags, given[i].flag), strv_add(&flags, *value);
    return flags;
}

static void table_clear(InputTable *table)
{
    for (InputColumn *column = table->columns; column && column <= table->section; column++) {
        g_clear_pointer(&column->known, g_hash_table_unref);
        g_ptr_array_unref(column->labels);
        g_array_unref(column->codes);
        g_free(column->values);
    }
    g_free(table->columns);
    g_string_chunk_free(table->strings);
    g_array_unref(table->lines);
    g_ptr_array_unref(table->offers);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(InputTable, table_clear)

gboolean table_read(Lines *lines, Samples *samples, GError **error)
{
    Study *study = samples->study;
    g_auto(InputTable) table = {study->source, samples, g_string_chunk_new(1 << 20),
                                g_array_new(FALSE, FALSE, sizeof(guint32)),
                                .offers =
                                    g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev)};
    if (!sheet_read(&table, lines, error))
        return FALSE;
    columns_survey(&table);
    g_auto(GStrv) flags = flags_of(samples->options);
    if (!attempt(&table, flags, samples, error))
        return table.offers->len && ask(&table, flags, samples->options, error);
    if (lines->zero_tail)
        study_note(study, "%s ends in NUL bytes, as after a power cut; check its last row.",
                   table.path);
    study->reading = account(&table);
    return TRUE;
}
