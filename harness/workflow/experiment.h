// The steps that workflows are made of: loading an experiment, running it, and reading it back.
#pragma once

#include "verdict/results.h"
#include "workflow/workflow.h"

// experiment.c. Loads an experiment by path or name, with the request's overrides and --expect.
// Only aba tune and aba plan take a tuning file.
Spec *experiment_load(const Request *request, const char *name_or_path, GError **error) MUST_CHECK;

// Adds --expect, if given, to the design's claims.
gboolean experiment_expect(const Request *request, Design *design, GError **error) MUST_CHECK;

// Whether the last operand of aba bisect is an experiment. "./tool settings.yaml" is a command, and
// so is a program that has an installed experiment's name.
gboolean experiment_is_named(const char *word);

// How to run `spec` as the request says. It borrows from both.
RunRequest experiment_request(const Request *request, const Spec *spec);

// Runs it. If that gets as far as a folder, the study is added to `result` and `study` is set to
// it, after an error too; the error then says how to go on.
gboolean experiment_measure(MachineSession *session, const RunRequest *run, WorkflowResult *result,
                            Study **study, GError **error) MUST_CHECK;

// Judges a study that has just run, and writes its looks and verdicts to its folder. The results
// borrow the study, and are returned even when `error` says that they could not be written.
Results *experiment_conclude(Study *study, GError **error);

// Measures and concludes, and adds the section to `result`.
gboolean experiment_run(MachineSession *session, const RunRequest *run, WorkflowResult *result,
                        GError **error) MUST_CHECK;

// Takes a study that is not to be run, judges it, and adds it and its section to `result`.
void experiment_add(WorkflowResult *result, Study *study);

// stored.c. Reads run folders and other tools' files into an array of Study, with --margin and
// --expect applied. Searches come after experiments, and keep their own rules. For claims, JSON and
// CSV, only runs of the first one's kind are kept.
GPtrArray *stored_read(const Request *request, char **paths, GError **error) MUST_CHECK;

// The folder's study without its trials. It is an error if it does not say how it was started.
Study *resume_read_info(const char *folder, GError **error) MUST_CHECK;

// The request that began the run, with the flags of `aba resume` on top. It changes the current
// folder to where the run began, since its commands and paths are relative to that.
Request *resume_as_started(const Request *now, const Study *study, GError **error) MUST_CHECK;

// The folder's copy of the experiment, with that request's overrides.
Spec *resume_read_spec(const Request *then, const Study *study, GError **error) MUST_CHECK;

// Checks that the run in `folder` began with the same --set values.
gboolean resume_check_sets(const Request *now, const char *folder, GError **error) MUST_CHECK;

// batch.c. Under --out, each experiment of `aba check` gets a folder of its own name. `taken` is a
// table that frees its string keys, which the caller keeps from one call to the next.
char *batch_folder(const char *out, const char *name, GHashTable *taken);

// Adds a void result for a run that never got a folder, giving the first line of `reason`.
void batch_add_unrun(WorkflowResult *result, const Spec *spec, const char *reason);
