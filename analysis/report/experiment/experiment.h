// An experiment's Results as a section of a report. Nothing here decides anything.
#pragma once

#include "report/section.h"
#include "verdict/results.h"

// Takes the results.
Section *report_section(Results *results);

// The section's Results, or NULL when it is of another type.
const Results *section_results(const Section *section);

// sections_report for an array of Results.
char *report_verdicts(const GPtrArray *all_results, Style style);

// The object of --format json and of verdicts.json; docs/json.md describes every field.
json_t *report_json(const Results *results);

json_t *interval_to_json(Interval interval); // with the members `value`, `low` and `high`
void table_add_interval(Table *table, Interval interval); // those three, as cells of CSV

// Sets the members `change`, `low` and `high`, and returns the object.
static inline json_t *change_to_json(json_t *object, Interval change)
{
    json_object_set_new(object, "change", json_from_number(change.value));
    json_object_set_new(object, "low", json_from_number(change.low));
    json_object_set_new(object, "high", json_from_number(change.high));
    return object;
}

// The sentences (char *) for `notes` (Note), each once. `notes` may be NULL.
GPtrArray *notes_text(const GArray *notes);

// For a terminal to redraw while a run goes: at most `most` lines with the estimates of one case,
// on its first primary metric. They have no verdict, because only the planned looks may give one.
char **so_far_lines(const Results *results, guint case_index, guint most);
