// For sections whose results are a JSON object, which may have been read from a damaged file. Every
// member has a harmless value when it is absent or of another type.
#pragma once

#include <math.h>

#include "report/origin.h"
#include "report/section.h"
#include "verdict/results.h"

// Loops over the array at `key`. It declares `element`, and its place as `element_index`.
#define EACH_ELEMENT(element, object, key)                                                         \
    for (gsize element##_index = 0, element##_go = TRUE; element##_go; element##_go = FALSE)       \
        for (json_t * (element);                                                                   \
             ((element) = json_array_get(json_object_get(object, key), element##_index));          \
             element##_index++)

static inline const char *text_at(const json_t *object, const char *key)
{
    return json_get_text(object, key, "");
}

static inline guint count_at(const json_t *object, const char *key)
{
    return (guint)CLAMP(json_get_number(object, key, 0), 0, G_MAXINT);
}

static inline gboolean is_true_at(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

// Reads what change_to_json has set.
static inline Interval change_from_json(const json_t *object)
{
    return (Interval){json_get_number(object, "change", NAN), json_get_number(object, "low", NAN),
                      json_get_number(object, "high", NAN)};
}

// Appends a copy of each of its `notes`, after `prefix` if that is not NULL.
static inline void notes_from_json(GPtrArray *notes, const json_t *object, const char *prefix)
{
    EACH_ELEMENT (note, object, "notes")
        if (json_is_string(note))
            g_ptr_array_add(notes, g_strconcat(prefix ?: "", json_string_value(note), NULL));
}

// The `json` of such a section's type.
static inline json_t *section_copy_json(const Section *section)
{
    return json_copy(section->results);
}

// Takes the results. Their folder may have been moved since they were stored.
static inline Section *section_of_json(const SectionType *type, const Study *study, json_t *results)
{
    json_object_set_new(results, "folder", json_from_text(study->source));
    return section_new(type, study, results, (int)MIN(count_at(results, "status"), ERROR_RUN));
}

// What closes such a section: its plots, how to repeat it, and the footer.
static inline void section_add_ending(Page *page, const Section *section, const GPtrArray *figures)
{
    const json_t *results = section->results;
    page_figures(page, figures);
    origin_add_recipe(page, section->study);
    g_autofree char *footer =
        g_strdup_printf("%s, %s is better · %s", text_at(results, "metric"),
                        text_at(results, "better"), json_get_text(results, "origin", "no search"));
    page_footer(page, footer);
}
