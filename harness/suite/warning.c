#include "suite/suite.h"
#include "suite/tools/adapter.h"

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
