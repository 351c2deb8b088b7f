// What became of the claims, for people and for CI. `all_results` is an array of Results.
// A failed assert or trial, or a void that nothing expects, shows here even where no claim covers
// it.
#pragma once

#include "report/experiment/experiment.h"

// One line for each ruling, the notes, and a closing count; with `allow_undecided`, the possible
// loss after that. JSON is the usual object, with its `claims`.
char *report_claims(const GPtrArray *all_results, Style style, gboolean allow_undecided);

// For a CI job's summary, in Markdown: that closing count, and then each run's whole report.
char *report_gate_summary(const GPtrArray *all_results, gboolean allow_undecided);

// How large a loss the claims that lack trials leave possible, as a sentence; NULL without any.
char *report_possible_loss(const GPtrArray *all_results);

// A JUnit file: a suite for each experiment and a test case for each ruling. A broken claim is a
// failure. An undecided one is an error, or is skipped when a lack of trials is allowed.
char *report_junit(const GPtrArray *all_results, gboolean allow_undecided);

// GitHub workflow commands, one line for each claim that does not hold, and one for the notes.
char *report_annotations(const GPtrArray *all_results, gboolean allow_undecided);

// Whether the results were measured on more than one machine.
gboolean gate_has_several_hosts(const GPtrArray *all_results);
