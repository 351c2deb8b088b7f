// The single values that rule a run, from the file and from the flags that override it.
#include <math.h>
#include <string.h>

#include "base/number.h"
#include "base/strv.h"
#include "spec/detail.h"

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
static void apply_bounds(Design *design, OptionalNumber min, OptionalNumber max, const Node *place)
{
    if (min.given && max.given && min.value > max.value)
        node_refuse(place,
                    "the minimum of %.0f trials is above the maximum of %.0f; lower it, or "
                    "raise the maximum",
                    min.value, max.value);
    design->min_blocks = (guint)optional_or(min, design->min_blocks);
    design->max_blocks = (guint)optional_or(max, MAX(design->max_blocks, design->min_blocks));
    design->min_blocks = MIN(design->max_blocks, design->min_blocks);
}

static void read_trials(Design *design, const SpecDetail *detail, gboolean tuning)
{
    const Overrides *flags = detail->flags;
    const Node *trials = node_get(detail->root, "trials");
    gboolean exact = trials && trials->kind == NODE_TEXT;
    const Node *min = exact ? trials : node_get(trials, "min");
    const Node *max = exact ? trials : node_get(trials, "max");
    design->time_budget_s = choose(flags->time_s, trials, "time", NAN);
    if (tuning)
        design->max_blocks = USUAL_TUNING_BLOCKS;
    if (!isnan(design->time_budget_s))
        design->max_blocks = MOST_BLOCKS_IN_TIME;
    apply_bounds(design, number_of(min), number_of(max), min);
    apply_bounds(design, flags->min_trials, flags->max_trials,
                 &(Node){detail->tree, .origin = "--min-trials"});
    design->open_ended =
        !max && !flags->max_trials.given && !tuning && isnan(design->time_budget_s);
    design->planned_blocks =
        design->open_ended ? MAX(OPEN_PLAN_BLOCKS, 2 * design->min_blocks) : design->max_blocks;
    if (design->suite && design->open_ended)
        design->planned_blocks = MAX(design->planned_blocks, SUITE_PLAN_BLOCKS);
    else if (design->suite && !isnan(design->time_budget_s))
        design->planned_blocks =
            MIN(design->planned_blocks, 2 * MAX(design->min_blocks, SUITE_PLAN_BLOCKS));
}

void read_rules(Spec *spec)
{
    SpecDetail *detail = spec->detail;
    const Overrides *flags = detail->flags;
    const Node *root = detail->root, *system = node_get(root, "system");
    // Stored results may be read with no margin, but a run could then never end in `same`.
    if (optional_or(flags->margin, 1) == 0)
        spec_refuse(spec, "--margin: it must be %s, not '0%%'", scalar_margin.what);
    Design *design = spec->design;
    const char *question = node_get_text(root, "question"), *soc = node_get_text(system, "soc");
    design->question = question ? g_strstrip(g_strdup(question)) : NULL;
    design->soc = soc ? g_ascii_strdown(soc, -1) : NULL;
    design->margin = choose(flags->margin, root, "margin", design->margin);
    double tail = choose(flags->tail, root, "tail", NAN);
    design->tail = isinf(tail) ? 1 : tail;
    gboolean sliced = flags->sliced || node_is_true(root, "sliced");
    spec->loop = flags->loop || node_is_true(root, "loop");
    design->turns = sliced ? TURNS_SLICED : spec->loop ? TURNS_LOOP : TURNS_NONE;
    design->suite = flags->suite || node_is_true(root, "suite");
    // A suite's executor fills this in, with another path for each process.
    if (design->suite)
        node_put(detail->built_ins, "results", NODE_TEXT, "{results}")->literal = TRUE;
    variables_declare(spec, detail->built_ins);
    if (flags->suite_metrics && !design->suite)
        spec_refuse(spec, "--metric chooses among a suite's metrics; add --suite");
    if ((detail->better = flags->better) && !design->suite)
        spec_refuse(spec, "--better is about a suite's metrics; add --suite");
    design->confidence = node_get_number(root, "confidence", design->confidence);
    gboolean tuning = node_get(root, "space") != NULL;
    spec->cases_unknown = design->suite || (spec->loop && !tuning && !node_get(root, "cases"));
    design->method = METHOD_VERSION;
    design->precision =
        choose(flags->precision, root, "precision", flags->gate || tuning ? INFINITY : NAN);
    spec->timeout_s = choose(flags->timeout_s, root, "timeout", DEFAULT_TIMEOUT_S);
    spec->grace_s = choose(flags->grace_s, root, "grace", NAN);
    spec->allows_leftovers = flags->allow_leftovers || node_is_true(root, "allow_leftovers");
    spec->relink = flags->relink || node_is_true(root, "relink");
    spec->strict = node_is_true(system, "strict");
    spec->as_root = g_strcmp0(node_get_text(system, "user"), "root") == 0;
    spec->cool_to_c = node_get_number(system, "cool_to", NAN);
    read_trials(design, detail, tuning);
}

void read_warmup(Spec *spec)
{
    gboolean needless = spec->tuning || design_is_exact(spec->design);
    spec->warmup =
        (guint)choose(spec->detail->flags->warmup, spec->detail->root, "warmup", !needless);
    // The warm-up shows which programs there are to relink.
    spec->warmup = MAX(spec->warmup, (guint)spec->relink);
}

// Where a trial's input comes from and its output goes, and which exit statuses count as success.

// A flag's value as a node, so that it is checked like the key that it overrides.
static const Node *choose_node(const Spec *spec, const char *key, const char *flag,
                               const char *value)
{
    return value ? node_from_flag(spec->detail->tree, flag, NODE_TEXT, value) : spec_key(spec, key);
}

static void read_output(Spec *spec, const Overrides *flags)
{
    const Node *node =
        choose_node(spec, "output", "--output", flags->show_output ? "inherit" : flags->output);
    if (flags->show_output && flags->output)
        spec_refuse(spec, "--show-output is --output inherit; give one of the two");
    if (!node)
        return;
    const char *text = node->text;
    if (!*text)
        node_refuse(node, "it is empty; give null, pipe, inherit or a file's path");
    spec->output = g_str_equal(text, "null") || g_str_equal(text, "~") ? OUTPUT_NULL
                   : g_str_equal(text, "pipe")                         ? OUTPUT_PIPE
                   : g_str_equal(text, "inherit")                      ? OUTPUT_INHERIT
                                                                       : OUTPUT_FILE;
    // A misspelt word would otherwise become a file, and the disk would be timed.
    if (spec->output == OUTPUT_FILE && !strpbrk(text, "/."))
        node_refuse(node, "'%.200s' is not null, pipe or inherit; for a file, write ./%.200s", text,
                    text);
    Scope scope = scope_of(spec, NONE, NULL);
    spec->output_path = spec->output == OUTPUT_FILE ? scope_expand(&scope, node, text) : NULL;
}

static void ignore_status(Spec *spec, const Node *place, const char *text)
{
    guint64 status = 0;
    if (number_parse_count(text, G_N_ELEMENTS(spec->ignored_exits) - 1, &status) && status)
        spec->ignored_exits[status] = spec->ignores_failure = TRUE;
    else
        node_refuse(place, "'%.200s' is not an exit status; give numbers from 1 to 255", text);
}

static void read_ignored_exits(Spec *spec, const char *flag)
{
    const Node *node = choose_node(spec, "ignore_failure", "--ignore-failure", flag);
    if (flag ? g_str_equal(flag, "all-non-zero") : node && node->kind == NODE_TEXT) {
        spec->ignores_failure = flag || node->number != 0;
        memset(spec->ignored_exits, spec->ignores_failure, sizeof spec->ignored_exits);
        return;
    }
    g_auto(GStrv) listed = g_strsplit(flag ?: "", ",", -1);
    for (char **text = listed; *text; text++)
        ignore_status(spec, node, g_strstrip(*text));
    for (guint i = 0; !flag && i < node_count(node); i++)
        ignore_status(spec, node_at(node, i), node_at(node, i)->text);
}

// NULL for none.
static char **read_names(const Node *list)
{
    char **names = node_count(list) ? g_new0(char *, node_count(list) + 1) : NULL;
    for (guint i = 0; names && i < node_count(list); i++)
        names[i] = g_strdup(node_at(list, i)->text);
    return names;
}

void read_streams(Spec *spec)
{
    const Overrides *flags = spec->detail->flags;
    spec->differ = read_names(spec_key(spec, "differ"));
    spec->agree = read_names(spec_key(spec, "agree"));
    if (flags->same_output)
        strv_add(&spec->agree, "stdout");
    spec->detail->input = choose_node(spec, "input", "--input", flags->input);
    spec->from = node_pattern(choose_node(spec, "from", "--from", flags->from));
    spec->until = node_pattern(choose_node(spec, "until", "--until", flags->until));
    read_output(spec, flags);
    read_ignored_exits(spec, flags->ignore_failure);
}
