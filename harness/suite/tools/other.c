// Any other program. It may give JSON that `aba analyze` reads, or NAME=value lines. In the results
// file it may also give a table: on stdout, too many logs look like one.
#include "model/better.h"
#include "suite/tools/adapter.h"

// Results are judged together when they are of one kind, and so may have a geometric mean.
static void add_line(Samples *samples, const char *name, double value, const char *printed_unit)
{
    g_autofree char *stem = NULL;
    g_autofree char *unit =
        *printed_unit ? units_tidy(printed_unit) : units_from_heading(name, &stem);
    Direction direction = direction_of(name, unit);
    const char *metric = units_is_time(unit) ? "time"
                         : *unit             ? unit
                         : direction.higher  ? "score"
                                             : "value";
    gboolean is_new = names_find(samples->metrics, metric) == NONE;
    int index = samples_put(samples, metric, ROLE_PRIMARY, value, unit);
    if (index == NONE)
        return;
    Metric *known = design_metric(samples->study->design, index);
    // The lines share one direction, so it is certain only if each of them says the same.
    known->better_guessed =
        direction.guessed ||
        (!is_new && (known->better_guessed || known->higher_is_better != direction.higher));
    known->higher_is_better = direction.higher;
    samples_add_named(samples, name, SAMPLES_DEFAULT, NULL);
}

static Samples *read_results(const char *text, const char *results, GError **error)
{
    static const ReadOptions options = {.one_trial = TRUE};
    Samples *samples = adapter_read_json(text, results, error);
    if (samples)
        return samples;
    g_autoptr(GPtrArray) lines = adapter_matches(
        "^([^\\s=]+)=(-?\\d*\\.?\\d+(?:[eE][-+]?\\d+)?) ?([^\\s\\d=.,:][^\\s=]*|)[ \r]*$", text);
    gboolean is_table = g_file_test(results, G_FILE_TEST_IS_REGULAR) &&
                        g_regex_match_simple("^[^\\d{[].*[,;\t|].*\n.", text, G_REGEX_RAW, 0);
    if (!lines->len && !is_table)
        return NULL;
    g_clear_error(error);
    if (!lines->len)
        return formats_read_output("{results}", text, &options, error);
    samples = adapter_samples_new();
    for (guint i = 0; i < lines->len; i++) {
        char **groups = lines->pdata[i];
        add_line(samples, groups[1], g_ascii_strtod(groups[2], NULL), groups[3] ?: "");
    }
    return samples;
}

const Adapter other_adapter = {"the program", .read = read_results};
