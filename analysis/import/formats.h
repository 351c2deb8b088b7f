// One reader for each format. Each fills an empty Samples from one file, or says why it cannot.
#pragma once

#include "base/lines.h"
#include "import/samples.h"

// Tells the format from the content, and reads the file.
Samples *formats_read(const char *path, const ReadOptions *options, GError **error) MUST_CHECK;

// Several files as one comparison: the first is old, and the others are new. It uses up the Samples
// in `files`, of which there are at least two, and leaves NULL in their places.
Samples *merge_files(GPtrArray *files, GError **error) MUST_CHECK;

// The name of a case with `scope` before it and without `suffix`; either may be NULL.
char *align_name(const char *name, const char *scope, const char *suffix);

// As formats_read, for what a program printed; `label` stands for the file in messages.
Samples *formats_read_output(const char *label, const char *text, const ReadOptions *options,
                             GError **error) MUST_CHECK;

gboolean bare_run_read(Lines *lines, Samples *samples, GError **error) MUST_CHECK;

// In a file that a program wrote, "sort" and "Sort" may be two arms or cases, each with several
// trials. If one has too few trials to judge, it is taken for a slip and joins the other.
void spellings_reconcile(Study *study);

// Sorts the trials, numbers their blocks from 1, and sets the layout and `compare`. On entry,
// trials that ran side by side share any `block` but 0. `timed` says that they are in the order in
// which they ran. With `rows_unordered`, the order of the rows may not choose the first arm. TRUE
// if the blocks are built around one arm, which is then the baseline.
gboolean layout_infer(Study *study, gboolean timed, gboolean rows_unordered);

// CSV, TSV, Markdown, and one number per line.
gboolean table_read(Lines *lines, Samples *samples, GError **error) MUST_CHECK;
char *table_describe(const Design *design); // its arms, cases and metrics in one line

gboolean gobench_is_result(const char *line);
gboolean gobench_read(Lines *lines, Samples *samples, GError **error) MUST_CHECK;

// The JSON values of a file, in an array: one, or one per line, with any log lines left out.
gboolean documents_start(const char *line);
json_t *documents_read(Lines *lines, Study *study, GError **error) MUST_CHECK;

gboolean criterion_is_header(const char *line);
gboolean criterion_read_csv(Lines *lines, Samples *samples, GError **error) MUST_CHECK;

// Errors of the JSON formats do not name the file: formats_read adds that. JMH's and llama-bench's
// readers take an array of benchmarks.
typedef gboolean JsonReader(const json_t *document, Samples *samples, GError **error);
JsonReader criterion_read, dotnet_read, gbench_read, hyperfine_read, jmh_read, llama_read,
    pyperf_read, pytest_read;

// If all the files (Samples) are llama-bench's, reads them again with the same settings as factors,
// so that the name of an arm means one thing in all.
gboolean llama_align(GPtrArray *files, GError **error) MUST_CHECK;
