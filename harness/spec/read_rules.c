// The single values that rule a run, from the file and from the flags that override it.
#include <math.h>
#include <string.h>

#include "base/number.h"
#include "base/strv.h"
#include "spec/detail.h"
#include "spec/keys.h"

enum { MOST_BLOCKS_IN_TIME = 10000, DEFAULT_TIMEOUT_S = 600 };
// An open-ended suite gets through far more blocks than a command, as its benchmarks are short.
enum { SUITE_PLAN_BLOCKS = 400 };

static double choose(OptionalNumber flag, const Node *file, const char *key, double fallback)
{
    return optional_or(flag, node_get_number(file, key, fallback));
}

static OptionalNumber number_of(const Node *node)
{
    return (OptionalNumber){node != NULL, node ? node->number : 0};
}

// A bound that is given moves the other out of its way, unless that was given beside it.
static gboolean apply_bounds(Design *design, OptionalNumber min, OptionalNumber max,
                             const Node *place, GError **error)
{
    if (min.given && max.given && min.value > max.value)
        return node_error(place, error,
                          "the minimum of %.0f trials is above the maximum of %.0f; lower it, or "
                          "raise the maximum",
                          min.value, max.value);
    design->min_blocks = (guint)optional_or(min, design->min_blocks);
    design->max_blocks = (guint)optional_or(max, MAX(design->max_blocks, design->min_blocks));
    design->min_blocks = MIN(design->max_blocks, design->min_blocks);
    return TRUE;
}

static gboolean read_trials(Design *design, const Overrides *flags, const Node *trials,
                            gboolean tuning, GError **error)
{
    gboolean exact = trials && trials->kind == NODE_TEXT;
    const Node *min = exact ? trials : node_get(trials, "min");
    const Node *max = exact ? trials : node_get(trials, "max");
    design->time_budget_s = choose(flags->time_s, trials, "time", NAN);
    if (tuning)
        design->max_blocks = USUAL_TUNING_BLOCKS;
    if (!isnan(design->time_budget_s))
        design->max_blocks = MOST_BLOCKS_IN_TIME;
    if (!apply_bounds(design, number_of(min), number_of(max), min, error) ||
        !apply_bounds(design, flags->min_trials, flags->max_trials,
                      &(Node){.origin = "--min-trials"}, error))
        return FALSE;
    design->open_ended =
        !max && !flags->max_trials.given && !tuning && isnan(design->time_budget_s);
    design->planned_blocks =
        design->open_ended ? MAX(OPEN_PLAN_BLOCKS, 2 * design->min_blocks) : design->max_blocks;
    if (design->suite && design->open_ended)
        design->planned_blocks = MAX(design->planned_blocks, SUITE_PLAN_BLOCKS);
    else if (design->suite && !isnan(design->time_budget_s))
        design->planned_blocks =
            MIN(design->planned_blocks, 2 * MAX(design->min_blocks, SUITE_PLAN_BLOCKS));
    return TRUE;
}

gboolean read_rules(Spec *spec, const Overrides *flags, GError **error)
{
    const Node *root = spec->detail->root, *system = node_get(root, "system");
    // Stored results may be read with no margin, but a run could then never end in `same`.
    if (optional_or(flags->margin, 1) == 0)
        return error_input(error, "--margin: it must be %s, not '0%%'", scalar_margin.what);
    Design *design = spec->design;
    const char *question = node_get_text(root, "question"), *soc = node_get_text(system, "soc");
    design->question = question ? g_strstrip(g_strdup(question)) : NULL;
    design->soc = soc ? g_ascii_strdown(soc, -1) : NULL;
    design->margin = choose(flags->margin, root, "margin", design->margin);
    double tail = choose(flags->tail, root, "tail", NAN);
    design->tail = isinf(tail) ? 1 : tail;
    gboolean sliced = flags->sliced || node_get_number(root, "sliced", 0) != 0;
    spec->loop = flags->loop || node_get_number(root, "loop", 0) != 0;
    design->turns = sliced ? TURNS_SLICED : spec->loop ? TURNS_LOOP : TURNS_NONE;
    design->suite = flags->suite || node_get_number(root, "suite", 0) != 0;
    // A suite's executor fills this in, with another path for each process.
    if (design->suite) {
        SpecDetail *detail = spec->detail;
        detail->printed_metrics = flags->wanted_metrics ?: flags->suite_metrics;
        node_put(detail->pool, detail->built_ins, "results", NODE_TEXT, "{results}")->literal =
            TRUE;
        detail_declare(detail, detail->built_ins);
    }
    if (flags->suite_metrics && !design->suite)
        return error_input(error, "--metric chooses among a suite's metrics; add --suite");
    if ((spec->detail->better = flags->better) && !design->suite)
        return error_input(error, "--better is about a suite's metrics; add --suite");
    design->confidence = node_get_number(root, "confidence", design->confidence);
    gboolean tuning = node_get(root, "space") != NULL;
    spec->cases_unknown = design->suite || (spec->loop && !tuning && !node_get(root, "cases"));
    design->method = METHOD_VERSION;
    design->precision =
        choose(flags->precision, root, "precision", flags->gate || tuning ? INFINITY : NAN);
    spec->timeout_s = choose(flags->timeout_s, root, "timeout", DEFAULT_TIMEOUT_S);
    spec->grace_s = choose(flags->grace_s, root, "grace", NAN);
    spec->allows_leftovers =
        flags->allow_leftovers || node_get_number(root, "allow_leftovers", 0) != 0;
    spec->relink = flags->relink || node_get_number(root, "relink", 0) != 0;
    spec->strict = node_get_number(system, "strict", 0) != 0;
    spec->as_root = g_strcmp0(node_get_text(system, "user"), "root") == 0;
    spec->cool_to_c = node_get_number(system, "cool_to", NAN);
    return read_trials(design, flags, node_get(root, "trials"), tuning, error);
}

gboolean read_warmup(Spec *spec, const Overrides *flags)
{
    const Node *root = spec->detail->root;
    gboolean needless = node_get(root, "space") || design_is_exact(spec->design);
    spec->warmup = (guint)choose(flags->warmup, root, "warmup", !needless);
    // The warm-up shows which programs there are to relink.
    spec->warmup = MAX(spec->warmup, (guint)spec->relink);
    return TRUE;
}

// Where a trial's input comes from and its output goes, and which exit statuses count as success.

// A flag's value as a node, so that it is checked like the key that it overrides.
static const Node *choose_node(const Spec *spec, const char *key, const char *flag,
                               const char *value)
{
    if (!value)
        return node_get(spec->detail->root, key);
    Node *node = node_new(spec->detail->pool, NODE_TEXT, value, &(Node){.origin = flag});
    node->literal = TRUE;
    return node;
}

static gboolean read_output(Spec *spec, const Overrides *flags, GError **error)
{
    const Node *node = choose_node(spec, "output", "--output", flags->output);
    if (flags->show_output && flags->output)
        return error_input(error, "--show-output is --output inherit; give one of the two");
    const char *text = flags->show_output ? "inherit" : node ? node->text : NULL;
    if (!text)
        return TRUE;
    if (!*text)
        return node_error(node, error, "it is empty; give null, pipe, inherit or a file's path");
    spec->output = g_str_equal(text, "null") || g_str_equal(text, "~") ? OUTPUT_NULL
                   : g_str_equal(text, "pipe")                         ? OUTPUT_PIPE
                   : g_str_equal(text, "inherit")                      ? OUTPUT_INHERIT
                                                                       : OUTPUT_FILE;
    // A misspelt word would otherwise become a file, and the disk would be timed.
    if (spec->output == OUTPUT_FILE && !strpbrk(text, "/."))
        return node_error(node, error,
                          "'%.200s' is not null, pipe or inherit; for a file, write ./%.200s", text,
                          text);
    Scope scope = detail_scope(spec, NONE, NULL);
    return spec->output != OUTPUT_FILE ||
           scope_expand(&scope, node, text, &spec->output_path, error);
}

static gboolean ignore_status(Spec *spec, const Node *place, const char *text, GError **error)
{
    guint64 status = 0;
    if (!number_parse_count(text, G_N_ELEMENTS(spec->ignored_exits) - 1, &status) || !status)
        return node_error(place, error,
                          "'%.200s' is not an exit status; give numbers from 1 to 255", text);
    spec->ignored_exits[status] = spec->ignores_failure = TRUE;
    return TRUE;
}

static gboolean read_ignored_exits(Spec *spec, const char *flag, GError **error)
{
    const Node *node = choose_node(spec, "ignore_failure", "--ignore-failure", flag);
    if (flag ? g_str_equal(flag, "all-non-zero") : node && node->kind == NODE_TEXT) {
        spec->ignores_failure = flag || node->number != 0;
        memset(spec->ignored_exits, spec->ignores_failure, sizeof spec->ignored_exits);
        return TRUE;
    }
    g_auto(GStrv) listed = g_strsplit(flag ? flag : "", ",", -1);
    for (char **text = listed; *text; text++)
        if (!ignore_status(spec, node, g_strstrip(*text), error))
            return FALSE;
    for (guint i = 0; !flag && i < node_count(node); i++)
        if (!ignore_status(spec, node_at(node, i), node_at(node, i)->text, error))
            return FALSE;
    return TRUE;
}

static void read_agree(Spec *spec, const Overrides *flags)
{
    const Node *names = node_get(spec->detail->root, "agree");
    for (guint i = 0; i < node_count(names); i++)
        strv_add(&spec->agree, node_at(names, i)->text);
    if (flags->same_output)
        strv_add(&spec->agree, "stdout");
}

gboolean read_streams(Spec *spec, const Overrides *flags, GError **error)
{
    read_agree(spec, flags);
    spec->detail->input = choose_node(spec, "input", "--input", flags->input);
    return pattern_read(choose_node(spec, "from", "--from", flags->from), &spec->from, error) &&
           pattern_read(choose_node(spec, "until", "--until", flags->until), &spec->until, error) &&
           read_output(spec, flags, error) &&
           read_ignored_exits(spec, flags->ignore_failure, error);
}

gboolean check_output(const Spec *spec, GError **error)
{
    if (spec->output == OUTPUT_NULL && spec->agree)
        return error_input(error, "the trials' output is to be compared, so it cannot go to null; "
                                  "remove `output` or --output");
    return spec->output != OUTPUT_NULL || !spec_reads_stdout(spec) ||
           error_input(error, "metrics are read from the trials' stdout, so it cannot go to null; "
                              "remove `output` or --output");
}

gboolean recipe_read_input(Recipe *recipe, const Scope *scope, const Node *node, GError **error)
{
    return !node || node->is_null || g_str_equal(node->text, "null") ||
           scope_expand(scope, node, node->text, &recipe->input, error);
}
