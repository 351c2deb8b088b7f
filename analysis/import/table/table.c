// Reads a table if just one reading fits, and says how. If several do, it tries each, and asks with
// the commands that select them.
#include "import/table/table.h"

enum { MOST_READINGS = 12, MOST_TRIES = 80 };

// Reads the table into `samples` under those flags.
static gboolean attempt(InputTable *table, char **flags, Samples *samples, GError **error)
{
    table->flags = flags, table->samples = samples, table->shape = SHAPE_LONG;
    memset(table->single, 0, sizeof table->single);
    EACH_COLUMN (table, column)
        column->use = USE_OPEN, column->chosen = FALSE, column->arm = column->why = NULL;
    if (!meaning_find(table, error) || !trials_take(table, error))
        return FALSE;
    Study *study = samples->study;
    const InputColumn *trial = table->single[USE_TRIAL];
    if (!study->trials->len)
        return error_input(error, "%s: there are no samples in it", table->path);
    gboolean blocks = trial && words_are(trial->heading, "block");
    gboolean anchored = layout_infer(study, FALSE, blocks && table->shape == SHAPE_LONG);
    samples->assumes_pairs = study->design->layout == LAYOUT_PAIRED && !blocks;
    return anchored || meaning_choose_baseline(table, study);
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
    static const char *const uses[] = {"trial numbers from column",
                                       "status from column",
                                       "metrics from column",
                                       "units from column",
                                       NULL,
                                       "arms from column",
                                       "cases from column",
                                       "factors from column",
                                       "left out: column"};
    static const char *const shapes[] = {"values from column", "an arm in each of column",
                                         "a trial in each of column"};
    static const char *const skips[SKIPS] = {
        "lines above the table", "titles, comments and repeated headers",
        "totals and rows without a trial's number", "cells without a value", "remarks in brackets"};
    GString *line = g_string_new(NULL);
    g_string_printf(line, "%u row%s%s", table->height, table->height == 1 ? "" : "s",
                    table->has_header ? "" : " without a header");
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (Use use = 0; use <= USE_NOTHING; use++) {
        EACH_COLUMN (table, column)
            if (column->use == use && (use == USE_NOTHING ? column->why && column + 1 < table->end
                                                          : table->width > 1 || use != USE_VALUE))
                g_ptr_array_add(names, use == USE_NOTHING
                                           ? g_strdup_printf("'%s' (%s)", column->name, column->why)
                                           : g_strdup_printf("'%s'", column->name));
        append_list(line, uses[use] ? uses[use] : shapes[table->shape], names, "");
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
    const InputColumn *status = table->single[USE_STATUS];
    g_autofree char *line =
        g_strconcat(design, status ? "; failures from " : NULL, status ? status->name : NULL, NULL);
    if (names_find(inquiry->readings, line) != NONE)
        return;
    g_auto(GStrv) all = STRV_JOIN(added, directions);
    g_autofree char *command = options_command(&options, all);
    g_string_append_printf(inquiry->text, "\n%u. %s:\n    %s",
                           names_add(inquiry->readings, line) + 1, line, command);
}

// Tries each offer of the last attempt. One that raises another question is followed in turn.
static void explore(Inquiry *inquiry, InputTable *table, char **flags)
{
    g_autoptr(GPtrArray) offers = table->offers;
    table->offers = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    for (guint i = 0; i < offers->len && names_count(inquiry->readings) < MOST_READINGS &&
                      inquiry->tries++ < MOST_TRIES;
         i++) {
        g_auto(GStrv) more = STRV_JOIN(flags, offers->pdata[i]);
        g_autoptr(Samples) samples = samples_new(table->path, inquiry->options);
        if (attempt(table, more, samples, inquiry->failure ? NULL : &inquiry->failure))
            add_reading(inquiry, table, samples->study, more);
        else
            explore(inquiry, table, more);
    }
}

static gboolean ask(InputTable *table, char **flags, const ReadOptions *options, GError **error)
{
    g_autoptr(Names) readings = names_new();
    g_autoptr(GString) text = g_string_new(NULL);
    Inquiry inquiry = {options, g_strv_length(flags), 0, readings, text, NULL};
    explore(&inquiry, table, flags);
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
    EACH_COLUMN (table, column)
        column_clear(column);
    g_free(table->columns);
    g_string_chunk_free(table->strings);
    g_string_free(table->text, TRUE);
    g_array_unref(table->cells);
    g_ptr_array_unref(table->offers);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(InputTable, table_clear)

// A run's trials.csv that was saved in another form, such as under a title, as plain CSV; or NULL.
static Lines *as_run(const InputTable *table)
{
    GString *text = g_string_new(NULL);
    for (guint row = 0; row <= table->height; row++) {
        for (const InputColumn *column = table->columns; column + 1 < table->end; column++) {
            g_autoptr(GString) cell =
                g_string_new(row ? table_cell(table, column, row - 1) : column->heading);
            g_string_replace(cell, "\"", "\"\"", 0);
            g_string_append_printf(text, "\"%s\"%c", cell->str,
                                   column + 2 < table->end ? table->delimiter == ';' ? ';' : ','
                                                           : '\n');
        }
        g_autoptr(Lines) header = row ? NULL : lines_of_text(table->path, g_strdup(text->str));
        if (header && !folder_is_trials(header))
            return g_string_free(text, TRUE), NULL;
    }
    return lines_of_text(table->path, g_string_free(text, FALSE));
}

gboolean table_read(Lines *lines, Samples *samples, GError **error)
{
    Study *study = samples->study;
    g_auto(InputTable) table = {
        study->source, g_string_chunk_new(1024), .text = g_string_new_len("", 1),
        .cells = g_array_new(FALSE, TRUE, sizeof(guint32)),
        .offers = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev)};
    if (!sheet_read(&table, lines, study, error))
        return FALSE;
    g_autoptr(Lines) run = as_run(&table);
    if (run)
        return bare_run_read(run, samples, error);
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
