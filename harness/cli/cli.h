// The command line: what each command does with a request, and how results are printed.
#pragma once

#include "verdict/results.h"
#include "workflow/workflow.h"

// commands.c. Runs the command that `words` name, or prints its help. It and every command return
// the exit status; if they set `error` too, main() prints that and exits with the error's status.
int commands_dispatch(char **words, GError **error);

int command_plan(const Request *request, GError **error);
int command_report(const Request *request, GError **error);
int command_list(const Request *request, GError **error);
int command_new(const Request *request, GError **error);
int command_doctor(const Request *request, GError **error);

// print.c. Prints the report, and returns the exit status. Under `aba check` or --expect it prints
// the claims instead, and writes them for --junit and GitHub too.
int print_result(const Request *request, const WorkflowResult *result, GError **error);
Style print_style(const Request *request); // --format, and whether standard output wants colour
void print_json(json_t *value);            // takes it
// Goes on from the cursor, which is at column `indent`, and folds `text` between words.
void print_indented(const char *text, int indent);

// exports.c. Checks that the files of --export-* can be written, so that a mistyped path does not
// cost a run.
gboolean exports_check(const Request *request, GError **error) MUST_CHECK;
gboolean exports_take_stdout(const Request *request);
gboolean exports_write(const Request *request, const Results *results, GError **error) MUST_CHECK;

// overwrite.c. Refuses a path that holds a stored result or something that the request reads, or
// whose content does not match `earlier`, a regular expression. That may be NULL, for any content.
gboolean overwrite_check(const Request *request, const char *path, const char *earlier,
                         GError **error) MUST_CHECK;
gboolean overwrite_check_report(const Request *request, const char *path,
                                GError **error) MUST_CHECK;
// The same for the files of --export-* and --junit.
gboolean overwrite_check_outputs(const Request *request, GError **error) MUST_CHECK;

// history.c. Sets each study's `history_place`, which counts from 1 with parents before children.
// It stays 0 for a commit that is neither in this folder's repository nor where the runs began.
void history_place_runs(const GPtrArray *studies);

// plots.c. Returns an array of Figure * for each section, as sections_report takes them. With a
// `folder`, the plots are also saved there as SVG and PNG, and have paths from `page_folder`.
GPtrArray *plots_draw(const GPtrArray *sections, const char *folder, const char *page_folder,
                      GError **error) MUST_CHECK;
