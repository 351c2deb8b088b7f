// A tuning's section. Its results are the JSON object that docs/tuning.md describes, and every
// format is made from that, so a stored search is shown exactly as it ended.
#pragma once

#include "report/stored_results.h"
#include "search/tune.h"

// `end_to_end` is the record of the end-to-end run, or NULL.
json_t *tuning_results(const Study *study, const TunePlan *plan, const TuneOutcome *outcome,
                       const json_t *end_to_end);

// Whether stored results are those of the whole study, and have all that a section shows.
gboolean tuning_is_finished(const json_t *results, const Study *study);

Section *tuning_section(const Study *study, json_t *results); // takes the results

// `export` and `unset` lines for the best setting overall; with several cases, each one's own
// winner as a comment. They are for the default if the best is worse end to end. Empty when the
// search has not finished.
char *tuning_exports(const json_t *results);

// The `other_metrics` of a case, which the cache keeps too.
json_t *others_to_json(const Standings *standings, const Design *design);
