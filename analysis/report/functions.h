// A study's profiles in a report. Without any, each of these adds nothing.
#pragma once

#include "model/study.h"
#include "report/format/page.h"

// A table for each, and in HTML a flame graph.
void functions_add(Page *page, const Study *study);

// Gives `object` the arrays `functions` and `profiles`, and returns it.
json_t *functions_to_json(json_t *object, const Study *study);

// Appends a line "OUTER;INNER BASELINE ARM" for each stack, as FlameGraph's difffolded.pl writes
// them. The two times are in millionths of the baseline's whole time.
void functions_fold(GString *out, const Study *study);
