// A bisection's section. Its results are the JSON object that docs/bisect.md describes, and every
// format is made from that, so a stored search is shown exactly as it ended.
#pragma once

#include "report/stored_results.h"
#include "search/bisect.h"

// All that it found, with merges resolved into the commits that they brought in.
json_t *bisect_results(const Study *ends, const Bisection *bisection);

Section *bisect_section(const Study *ends, json_t *results); // takes the results
