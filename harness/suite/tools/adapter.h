// An adapter is all that aba knows of one benchmark tool: how to recognise it, ask it for results,
// shorten it and run a subset. To add a tool, write a file here and list it in adapters.c.
#pragma once

#include "import/formats.h"

// How long each benchmark runs. Many short trials beat a few long ones, because most noise comes
// between processes. A benchmark gets the first pace that gives the answer of the tool's own.
typedef enum { PACE_BRIEF, PACE_LONGER, PACE_OWN, PACE_COUNT } Pace;

// One process that is about to be launched. An adapter changes its words and its environment.
typedef struct {
    const char *tool; // the words that start the tool, or NULL when a script hides them
    GPtrArray *words; // char *: the user's words after those
    GPtrArray *added; // char *: aba's words, which go before the user's
    char **envp;
    // A search path in `envp` and the folder that aba has put last in it, for when the command sets
    // that variable anew; or NULL.
    const char *path_variable, *path_folder;
    const char *results; // a path of this process's own, where there is nothing yet
    const char *built;   // where this arm may keep a program that it builds as it runs; or NULL
    Pace pace;
    const GPtrArray *only; // char *: the tool's names for the benchmarks to run; NULL for all
    double slowest_s;      // one iteration of the slowest of them; 0 when that is not known
    gboolean shortened;    // see call_shorten
} Call;

typedef struct {
    const char *name;
    const char *command;   // a pattern for the words that start it, or NULL
    const char *inside[2]; // or else its programs hold one of these texts
    const char *banner;    // a pattern for what a run of it prints
    // A pattern for stdout. If a script printed this, the tool can be asked through its
    // environment.
    const char *in_script;
    const char *builds;    // a pattern for the line that stdout has for each program that it builds
    const char *time_flag; // with which the user sets a benchmark's time
    void (*ask)(Call *call);
    // `text` is the results file or, when the process left none, its stdout.
    Samples *(*read)(const char *text, const char *results, GError **error);
} Adapter;

extern const Adapter gbench_adapter, go_adapter, pytest_adapter, cargo_adapter, jmh_adapter,
    timeit_adapter, catch2_adapter, llama_adapter, other_adapter;

// The tool that `argv` starts, or NULL. The words from `*first` to before `*end` start it.
// `program` is the path of argv[0]. Paths are from `directory`, which may be NULL.
const Adapter *adapter_of_command(char **argv, const char *program, const char *directory,
                                  guint *first, guint *end);

// The tool whose banner is in `text`, or NULL.
const Adapter *adapter_of_output(const char *text);

// The rest is for adapters. `flags` is a pattern for a flag's names: "-r|--repeat".

gboolean call_has(const Call *call, const char *flags);
void call_drop(Call *call, const char *flags); // each with its value
void call_add(Call *call, const char *format, ...) G_GNUC_PRINTF(2, 3);
void call_set(Call *call, const char *variable, const char *format, ...) G_GNUC_PRINTF(3, 4);

// The seconds to give each benchmark, which are `brief_s` at the briefest pace. It is 0 at the
// tool's own pace, and when the user has set the time with one of `flags`.
double call_shorten(Call *call, const char *flags, double brief_s);

// The names in `only`, each passed through `spell` if that is given, between separators. NULL when
// all benchmarks run, which they also do when the list would be too long for a tool to take.
char *call_filter(const Call *call, char *(*spell)(const char *name), const char *separator);

// A regular expression for just that name, in any tool's dialect.
char *adapter_pattern(const char *name);

// A `read` for the JSON formats of `aba analyze`, amid any logging.
Samples *adapter_read_json(const char *text, const char *results, GError **error);

Samples *adapter_samples_new(void);

// Adds a benchmark's result, with a number after a name that is taken. `iterations` may be NaN.
void adapter_add_time(Samples *samples, const char *name, const char *selector, double nanoseconds,
                      double iterations);

// The groups (char **) of each match of `pattern`, in which ^ and $ are the ends of a line.
GPtrArray *adapter_matches(const char *pattern, const char *text);
