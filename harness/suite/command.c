#include "suite/parts.h"

#include <string.h>

#include "base/strv.h"

// Linux takes no longer word or variable than 128 KiB.
enum { LONGEST_FILTER = 100000 };

SuiteCommand suite_command_new(Variant *variant)
{
    return (SuiteCommand){variant, g_strdupv(variant->recipe->argv), variant->envp};
}

void suite_command_clear(SuiteCommand *command)
{
    g_strfreev(command->argv);
}

static int find_word(char **argv, const char *pattern)
{
    for (int i = 0; argv[i]; i++)
        if (g_regex_match_simple(pattern, argv[i], 0, 0))
            return i;
    return NONE;
}

// The tools' regular expressions differ in what may be escaped, so each special character becomes
// a dot. A benchmark that is run needlessly does no harm.
static void append_name(GString *pattern, const char *name, gsize length, const char *slash)
{
    for (gsize i = 0; i < length; i++)
        if (name[i] == '/')
            g_string_append(pattern, slash);
        else
            g_string_append_c(pattern, strchr("\\^$[](){}*+?|", name[i]) ? '.' : name[i]);
}

// Go matches each part of a name between slashes apart, and without the GOMAXPROCS at its end.
static char *filter_of(SuiteChoice choice)
{
    GString *pattern = g_string_new(NULL);
    for (guint i = 0; choice.selectors && i < choice.selectors->len; i++) {
        const char *name = choice.selectors->pdata[i], *dash = strrchr(name, '-');
        gboolean go = choice.tool == TOOL_GO;
        gboolean has_procs = go && dash && strspn(dash + 1, "0123456789") == strlen(dash + 1);
        g_string_append(pattern, i ? "|^" : "^");
        append_name(pattern, name, has_procs ? (gsize)(dash - name) : strlen(name),
                    go ? "$/^" : "/");
        if (has_procs)
            g_string_append_printf(pattern, "(%s)?", dash);
        g_string_append_c(pattern, '$');
    }
    return g_string_free(pattern, !pattern->len || pattern->len > LONGEST_FILTER);
}

// "-" for go test, "-test." for what go test -c built, or NULL for any other command.
static const char *go_flag_prefix(char **argv)
{
    int go = find_word(argv, "^(\\S*/)?go$");
    if (go != NONE && find_word(argv + go, "^test$") != NONE)
        return "-";
    int binary = find_word(argv, "\\.test$");
    gboolean wrapped = find_word(argv, "^(\\S*/)?(env|nice|taskset|numactl|chrt)$") == 0;
    return find_word(argv, "^--?test\\.bench(=|$)") != NONE || binary == 0 ||
                   (wrapped && binary > 0)
               ? "-test."
               : NULL;
}

static gboolean has_go_flag(char **argv, const char *name)
{
    g_autofree char *pattern = g_strdup_printf("^--?(test\\.)?%s(=|$)", name);
    return find_word(argv, pattern) != NONE;
}

// The last of two flags wins, and what follows -args or -- is not Go's.
static char **go_command(char **argv, const char *prefix, const char *filter)
{
    int end = find_word(argv, "^(--?args|--)$");
    int bench = find_word(argv, "^--?(test\\.)?bench(=|$)");
    // A test binary reads no flag after its first other word, so ours follow the user's -bench.
    if (bench != NONE)
        end = bench + (strchr(argv[bench], '=') || !argv[bench + 1] ? 1 : 2);
    GPtrArray *words = g_ptr_array_new();
    for (int i = 0; argv[i] && i != end; i++)
        g_ptr_array_add(words, g_strdup(argv[i]));
    guint kept = words->len;
    if (filter || bench == NONE)
        g_ptr_array_add(words, g_strconcat(prefix, "bench=", filter ?: ".", NULL));
    if (!has_go_flag(argv, "benchtime"))
        g_ptr_array_add(words, g_strdup_printf("%sbenchtime=%.0fms", prefix, SUITE_GO_S * 1e3));
    if (!has_go_flag(argv, "run"))
        g_ptr_array_add(words, g_strconcat(prefix, "run=^$", NULL));
    for (char **word = argv + kept; *word; word++)
        g_ptr_array_add(words, g_strdup(*word));
    g_ptr_array_add(words, NULL);
    return (char **)g_ptr_array_free(words, FALSE);
}

static char **command_of(char **argv, Tool tool, const char *filter)
{
    const char *prefix = go_flag_prefix(argv);
    if (prefix)
        return go_command(argv, prefix, tool == TOOL_GO ? filter : NULL);
    if (find_word(argv, "^(\\S*/)?llama-bench$") != NONE &&
        find_word(argv, "^(-o|--output)$") == NONE)
        return STRV_JOIN(argv, STRV("-o", "json"));
    char **words = g_strdupv(argv);
    for (char **word = words; *word && filter && tool == TOOL_GBENCH; word++) {
        if (!g_str_has_prefix(*word, "--benchmark_filter="))
            continue;
        g_free(*word);
        *word = g_strconcat("--benchmark_filter=", filter, NULL);
    }
    return words;
}

static void assign(GArray *assignments, const char *name, const char *value)
{
    g_array_append_vals(assignments, &(Assignment){(char *)name, (char *)value}, 1);
}

// Google Benchmark takes the default of each flag from the environment. That reaches it through any
// script, harms no other program, and leaves the last word to the user's flags.
void suite_command_apply(const SuiteCommand *command, SuiteChoice choice,
                         Environments *environments)
{
    Recipe *recipe = command->variant->recipe;
    g_autofree char *filter = filter_of(choice);
    g_strfreev(recipe->argv);
    recipe->argv = command_of(command->argv, choice.tool, filter);

    g_autoptr(GArray) assignments = g_array_new(FALSE, FALSE, sizeof(Assignment));
    g_array_append_vals(assignments, recipe->env->data, recipe->env->len);
    assign(assignments, "BENCHMARK_FORMAT", "json");
    // Versions before 1.8 take no unit, and later ones take seconds for granted.
    if (!g_environ_getenv(command->envp, "BENCHMARK_MIN_TIME"))
        assign(assignments, "BENCHMARK_MIN_TIME", G_STRINGIFY(SUITE_GBENCH_S));
    if (choice.warms_up && !g_environ_getenv(command->envp, "BENCHMARK_MIN_WARMUP_TIME"))
        assign(assignments, "BENCHMARK_MIN_WARMUP_TIME", "0.0001");
    if (filter && choice.tool == TOOL_GBENCH)
        assign(assignments, "BENCHMARK_FILTER", filter);
    command->variant->envp = environments_add(environments, assignments);
}

char *suite_command_note(const SuiteCommand *command, Tool tool)
{
    gboolean gbench = tool == TOOL_GBENCH &&
                      find_word(command->argv, "--benchmark_min_time") == NONE &&
                      !g_environ_getenv(command->envp, "BENCHMARK_MIN_TIME");
    gboolean go = tool == TOOL_GO && go_flag_prefix(command->argv) &&
                  !has_go_flag(command->argv, "benchtime");
    if (!gbench && !go)
        return NULL;
    return g_strdup_printf("Each benchmark was given %.0f ms a trial; for one that takes longer to "
                           "settle, put %s in the command.",
                           1e3 * (go ? SUITE_GO_S : SUITE_GBENCH_S),
                           go ? "-benchtime" : "--benchmark_min_time");
}
