/* The subcommands of aba-ork, their options, and the metrics that they print. */
#pragma once

#include "drm/npu.h"

/* An option is described once: parsing, checking and --help read the same row.
 * The target's value before parsing is the default. Exactly one target is set. */
typedef struct {
    const char *name;
    const char *value; /* for --help; for a `choice`, the words to choose from: "a|b|c" */
    const char *help;
    const char *variable; /* in the environment, read when the option is absent */
    int *number;          /* from min to max; decimal, or hexadecimal after 0x */
    int min, max;
    const char *zero_word; /* stands for the number 0, such as "all" */
    int *choice;           /* the index of the word */
    const char **text;     /* lives as long as the process */
    gboolean *flag;        /* for an option that takes no value */
} Option;

typedef struct {
    const char *name;
    const char *summary;
    const char *examples;
    bool (*run)(char **arguments, GError **error); /* arguments[0] is the command's name */
} WorkerCommand;

/* `tables` ends with NULL, and each table with an empty row. --help prints and exits. */
bool options_parse(const WorkerCommand *command, char **arguments, const Option *const *tables,
                   GError **error) G_GNUC_WARN_UNUSED_RESULT;

extern const WorkerCommand command_matmul, command_chain, command_info;
extern const WorkerCommand command_sram_probe, command_sram_alloc, command_cpu_bw;
extern const WorkerCommand command_watch, command_guard;

/* The row that the commands which create a buffer share. */
#define OPTION_SIZE_KIB(target)                                                                    \
    {                                                                                              \
        "size-kib", "KIB", "Size of the buffer, rounded up to a page", .number = &(target), 1,     \
                                                                       1 << 20                     \
    }

/* The row that the commands which watch the NPU share. */
#define OPTION_TRACE(target)                                                                       \
    {                                                                                              \
        "trace", NULL, "Describe each buffer and program on stderr", .flag = &(target)             \
    }

/* Metrics are `name=value` tokens on stdout, one to a line. */

/* Prints nothing for NaN: a figure that nothing measured is absent, never 0. */
void metrics_number(const char *name, double value);

/* Says what a DRM probe ran on: backend, soc, device and driver. */
bool metrics_device(const DrmDevice *device, GError **error) G_GNUC_WARN_UNUSED_RESULT;

/* Anything that would split the token becomes an underscore. */
void metrics_text(const char *name, const char *value);

/* The start of the SHA-256 of the file that submitted the jobs, which tells builds apart. */
void metrics_runtime_file(const char *path, FILE *out);
