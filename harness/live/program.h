// Finding a command's program, and putting the way it failed into words.
#pragma once

#include "process/supervisor.h"

// The path of the program `name`, as a shell with that environment and folder (or NULL) would find
// it; aba's own programs come from beside aba. Not finding it is an input error.
char *program_find(const char *name, char **envp, const char *directory, GError **error) MUST_CHECK;

// Whether it is one of the programs that are installed with aba.
gboolean program_is_ours(const char *name);

// Whether the last part of its path matches the regular expression.
gboolean program_is_called(const char *program, const char *pattern);

// The contents of a regular file, mapped into memory; or NULL.
GBytes *map_file(const char *path);

// Whether that file holds machine code.
gboolean program_is_compiled(const char *path);

// The words from the first program on in a shell's line, or a copy of any other command.
char **program_inner_command(char **argv);

// NULL when it succeeded; otherwise "exit 1", "signal 11", "timeout" or "cannot start".
char *program_status(const Finished *finished);

// The value that it last printed as NAME=value on stdout, or else on stderr; or NULL.
char *program_token(const Finished *finished, const char *name);

// Several lines: `what` failed, and why; the command; the end of its stderr.
// `status` is program_status, or some other cause.
char *program_describe(const char *what, const char *status, const Launch *launch,
                       const Finished *finished);

// Finds and runs a command that is not timed, and gives its stdout, until the supervisor's next.
// Its failing is an error that starts with `what`.
const GString *program_output(Supervisor *supervisor, const char *what, Launch launch,
                              GError **error) MUST_CHECK;
#define program_run(...) (program_output(__VA_ARGS__) != NULL)

// Appends the last lines of what a process printed, indented under a line that names `title`.
void program_append_tail(GString *out, const char *title, const GString *bytes);
