/* The subcommands of aba-ork, their options, and the metrics that they print. */
#pragma once

#include "drm/npu.h"
#include "runtime/runtime.h"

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

/* Each table ends with an empty row, or is NULL. --help prints and exits. */
bool options_parse(const WorkerCommand *command, char **arguments, const Option *options,
                   const Option *more, GError **error) MUST_CHECK;

extern const WorkerCommand command_matmul, command_chain, command_info;
extern const WorkerCommand command_sram_probe, command_sram_alloc, command_cpu_bw;
extern const WorkerCommand command_watch, command_guard;

/* The options that several commands share. */
#define OPTION_SIZE_KIB(to)                                                                        \
    "size-kib", "KIB", "Size of the buffer, rounded up to a page", .number = (to), 1, 1 << 20
#define OPTION_TRACE(to) "trace", NULL, "Describe each buffer and program on stderr", .flag = (to)
#define OPTION_BACKEND(to)                                                                         \
    "backend", "auto|npu|host", "What computes the product", "ABA_ORK_BACKEND", .choice = (to)
#define OPTION_LIB(to) "lib", "PATH", "The runtime to load", "ABA_ORK_LIB", .text = (to)

/* Metrics are `name=value` tokens on stdout, one to a line. */

/* Prints nothing for NaN: a figure that nothing measured is absent, never 0. */
void metrics_number(const char *name, double value);

/* Says what a DRM probe ran on: backend, soc, device and driver. */
bool metrics_device(const DrmDevice *device, GError **error) MUST_CHECK;

/* Anything that would split the token becomes an underscore. */
void metrics_text(const char *name, const char *value);

/* The start of the SHA-256 of the file that submitted the jobs, which tells builds apart. */
void metrics_runtime_file(const char *path, FILE *out);

/* session.c chooses the backend and starts it. */

typedef enum { BACKEND_AUTO, BACKEND_NPU, BACKEND_HOST } Backend;

typedef struct {
    int backend;
    const char *library_path;
    int trace;
} SessionRequest;

typedef struct {
    Library *library;
    OrkContext *context;
    Watch *watch; /* from just before the library is loaded */
} Session;

/* BACKEND_NPU never falls back. BACKEND_AUTO takes the host library when there is no runtime or
 * no NPU, and never because either failed. */
Session *session_open(const SessionRequest *request, GError **error);
void session_free(Session *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Session, session_free)

/* Prints backend, runtime, soc and, on the host, kernel. */
void session_print(const Session *session);
