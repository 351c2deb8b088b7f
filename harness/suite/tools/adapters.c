// Telling which tool a command runs.
#include <string.h>
#include <unistd.h>

#include "suite/suite.h"
#include "suite/tools/adapter.h"

static const Adapter *const adapters[] = {&gbench_adapter, &go_adapter,    &pytest_adapter,
                                          &cargo_adapter,  &jmh_adapter,   &timeit_adapter,
                                          &catch2_adapter, &llama_adapter, NULL};

// A script may mention any tool, so only a compiled program or a jar is looked into.
static const Adapter *adapter_of_file(const char *path)
{
    gboolean is_jar = g_str_has_suffix(path, ".jar");
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) || (!is_jar && access(path, X_OK) < 0))
        return NULL;
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    gsize size = file ? g_mapped_file_get_length(file) : 0;
    if (size < 4 || (!is_jar && memcmp(g_mapped_file_get_contents(file), "\177ELF", 4) != 0))
        return NULL;
    for (const Adapter *const *adapter = adapters; *adapter; adapter++)
        for (guint i = 0; i < G_N_ELEMENTS((*adapter)->inside) && (*adapter)->inside[i]; i++)
            if (memmem(g_mapped_file_get_contents(file), size, (*adapter)->inside[i],
                       strlen((*adapter)->inside[i])))
                return *adapter;
    return NULL;
}

// How many of the first words are the tool's command.
static guint count_matched(const Adapter *adapter, char **words)
{
    g_autofree char *line = g_strjoinv("\n", words);
    g_autofree char *pattern = g_strdup_printf("\\A(?:.*/)?(?:%s)$", adapter->command);
    g_autoptr(GPtrArray) matches = adapter_matches(g_strdelimit(pattern, " ", '\n'), line);
    g_auto(GStrv) matched = g_strsplit(matches->len ? *(char **)matches->pdata[0] : "", "\n", -1);
    return g_strv_length(matched);
}

// Any words may come first, as in `taskset -c 3`, `env A=1` and `uv run`.
const Adapter *adapter_of_command(char **argv, const char *program, const char *directory,
                                  guint *first, guint *end)
{
    for (guint i = 0; argv[i]; i++) {
        *first = i;
        for (const Adapter *const *adapter = adapters; *adapter; adapter++)
            if ((*adapter)->command && (*end = i + count_matched(*adapter, argv + i)) > i)
                return *adapter;
        const char *word = i == 0 && program ? program : argv[i];
        g_autofree char *path = g_path_is_absolute(word)
                                    ? g_strdup(word)
                                    : g_build_filename(directory ?: ".", word, NULL);
        const Adapter *found = adapter_of_file(path);
        *end = i + 1;
        if (found)
            return found;
    }
    *first = *end = 0;
    return NULL;
}

const Adapter *adapter_of_output(const char *text)
{
    for (const Adapter *const *adapter = adapters; *adapter; adapter++)
        if (g_regex_match_simple((*adapter)->banner, text, G_REGEX_RAW | G_REGEX_MULTILINE, 0))
            return *adapter;
    return NULL;
}

// Tools that have no adapter, and commands that give a tool away when its output is not read.
static const struct {
    const char *tool, *pattern;
    gboolean in_command;
} more_signs[] = {
    {"go test", "\\bgo test .*-bench\\b| --?test\\.bench\\b", TRUE},
    {"llama-bench", "^(\\S*/)?llama-bench( |$)", TRUE},
    {"pyperf", "Mean \\+- std dev: ", FALSE},
    {"hyperfine", "^  Time \\(mean ", FALSE},
};

char *suite_warning(const Spec *spec, char **argv, const Finished *finished)
{
    // Such a program may have a long log, but its results begin soon.
    enum { MOST_BYTES_SEARCHED = 1 << 18 };
    gboolean times_process = FALSE;
    for (guint m = 0; m < spec->design->metrics->len; m++)
        times_process |= spec->sources[m] == SOURCE_BUILTIN &&
                         design_metric(spec->design, m)->role == ROLE_PRIMARY;
    if (!times_process)
        return NULL;
    g_autofree char *text = g_strdup_printf("%.*s\n%.*s", MOST_BYTES_SEARCHED, finished->out->str,
                                            MOST_BYTES_SEARCHED, finished->err->str);
    g_autofree char *command = g_strjoinv(" ", argv);
    const Adapter *adapter = adapter_of_output(text);
    const char *tool = adapter ? adapter->name : NULL;
    for (guint i = 0; !tool && i < G_N_ELEMENTS(more_signs); i++)
        if (g_regex_match_simple(more_signs[i].pattern, more_signs[i].in_command ? command : text,
                                 G_REGEX_RAW | G_REGEX_MULTILINE, 0))
            tool = more_signs[i].tool;
    return tool ? g_strdup_printf("The command prints results like those of %s. Such a program "
                                  "sets its own running time, so its wall time may mean nothing; "
                                  "aba compare --suite judges what it prints.",
                                  tool)
                : NULL;
}
