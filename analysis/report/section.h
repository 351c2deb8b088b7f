// One run's part of a report. Each kind of run has results of its own type, and a SectionType that
// says how to show them, so that whoever prints a report need not know which kinds there are.
#pragma once

#include "model/study.h"
#include "report/format/page.h"

typedef struct Section Section;

typedef struct {
    // What stands above its body, or NULL for nothing. It is also the title of a page of its own.
    char *(*heading)(const Section *section, Format format, gboolean one_of_several);
    char *(*answer)(const Section *section); // a sentence for an index
    // Everything under the heading. `figures` (Figure *) may be NULL.
    void (*body)(Page *page, const Section *section, const GPtrArray *figures);

    json_t *(*json)(const Section *section); // the object of --format json and of verdicts.json
    // In the one object that several share: the array that lists them, and the arrays of each
    // (NULL-terminated, or NULL) whose rows stand together beside it.
    const char *json_list;
    const char *const *json_pooled;

    const char *csv_header; // "case,metric,..."
    void (*csv_rows)(Table *table, const Section *section);

    json_t *(*plot_data)(const Section *section); // for analysis/plots
    GDestroyNotify free;                          // of the results
} SectionType;

struct Section {
    const SectionType *type;
    const Study *study;
    void *results; // of the kind that `type` shows
    int status;    // the exit status that they call for
};

// Takes the results, and borrows the study.
Section *section_new(const SectionType *type, const Study *study, void *results, int status);
void section_free(Section *section);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Section, section_free)

GPtrArray *sections_new(void); // an empty array that frees its sections

// The gravest exit status among them.
int sections_status(const GPtrArray *sections);

// A wrong result (1) outranks having no answer.
static inline int exit_status_worse(int a, int b)
{
    return a == 1 || b == 1 ? 1 : MAX(a, b);
}

// The report of one or more sections. As JSON it is one object, and as CSV one table, of those
// that have the first one's type.
// `all_figures` is NULL, or has an array of Figure * for each section.
char *sections_report(const GPtrArray *sections, Style style, const GPtrArray *all_figures);

// A table with the question and the answer of each.
void sections_add_index(Page *page, const GPtrArray *sections);

// An array with each section's plot data.
json_t *sections_plot_data(const GPtrArray *sections);

// update.c keeps the tables of a page that people write up to date.
typedef struct {
    char *text;        // the page as it should be
    GPtrArray *stale;  // char *: the names of the regions that this changes
    GPtrArray *unused; // char *: those that no folder was given for, and that stay as they are
} Update;

void update_free(Update *update);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Update, update_free)

typedef struct {
    const char *path;
    Format format;
    const GPtrArray *sections;
    gboolean each_run; // many runs in one region make no trend
    // The sections whose plots were saved, and an array of Figure * for each; or NULL.
    const GPtrArray *plotted, *all_figures;
} UpdateRequest;

// Reads the page and writes nothing. A region is named after a folder, an experiment or a --title,
// or is the `index` of them all. A section that would appear nowhere is an error.
Update *update_prepare(const UpdateRequest *request, GError **error) MUST_CHECK;
