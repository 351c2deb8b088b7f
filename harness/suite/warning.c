#include "suite/suite.h"

#include <string.h>

static const struct {
    const char *tool;
    const char *printed, *command; // patterns; the second may be NULL
} signs[] = {
    {"Google Benchmark",
     "^Benchmark +Time +CPU +Iterations|^name,iterations,real_time,|\"library_build_type\":|"
     "^Run on \\(\\d+ X .* CPU",
     NULL},
    {"go test -bench", "^Benchmark\\S*\\s+\\d+\\s+[\\d.e+]+ ns/op",
     "\\bgo test .*-bench\\b| --?test\\.bench\\b"},
    {"llama-bench", "\\| +test \\| +t/s \\||\"avg_ts\":|avg_ts,stddev_ts",
     "^(\\S*/)?llama-bench( |$)"},
    {"JMH", "^# JMH version", NULL},
    {"Criterion", "\\stime: +\\[[\\d.]+ \\S+ [\\d.]+ \\S+ [\\d.]+ \\S+\\]", NULL},
    {"cargo bench", "^test \\S+ +\\.\\.\\. bench:", NULL},
    {"pytest-benchmark", "^-+ benchmark.*: \\d+ tests -+", NULL},
    {"pyperf", "Mean \\+- std dev: ", NULL},
    {"hyperfine", "^  Time \\(mean ", NULL},
};

// Such a program may have a long log, but its results begin soon.
enum { MOST_BYTES_SEARCHED = 1 << 18 };

static gboolean shows(const char *pattern, const char *text)
{
    return pattern && g_regex_match_simple(pattern, text, G_REGEX_RAW | G_REGEX_MULTILINE, 0);
}

char *suite_warning(const Spec *spec, char **argv, const Finished *finished)
{
    gboolean times_process = FALSE;
    for (guint m = 0; m < spec->design->metrics->len; m++)
        times_process |= spec->sources[m] == SOURCE_BUILTIN &&
                         design_metric(spec->design, m)->role == ROLE_PRIMARY;
    if (!times_process)
        return NULL;
    g_autofree char *text = g_strdup_printf("%.*s\n%.*s", MOST_BYTES_SEARCHED, finished->out->str,
                                            MOST_BYTES_SEARCHED, finished->err->str);
    g_autofree char *command = g_strjoinv(" ", argv);
    for (guint i = 0; i < G_N_ELEMENTS(signs); i++)
        if (shows(signs[i].printed, text) || shows(signs[i].command, command))
            return g_strdup_printf(
                "The command prints results like those of %s. Such a program sets its own running "
                "time, so its wall time may mean nothing; aba compare --suite judges what it "
                "prints.",
                signs[i].tool);
    return NULL;
}
