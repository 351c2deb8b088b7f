// A doubt about a result, or the reason why there is none, as a kind and its figures.
// report/notes.c has the sentence for each kind, which shows what its names and figures are.
#pragma once

#include <glib.h>

typedef enum {
    NOTE_NONE,
    NOTE_TEXT, // a sentence that came with the data

    // Why an answer is void.
    NOTE_REQUIRE,
    NOTE_ASSERT,
    NOTE_LOAD,
    NOTE_FAILED,
    NOTE_REFUSED,
    NOTE_NO_RETURN,
    NOTE_CONTROL_MOVED,
    NOTE_OVER_CEILING,
    NOTE_FIXED_COST,

    // What a check saw that is not enough to void it.
    NOTE_RETURN_SKEWS,
    NOTE_RETURN_IN_DOUBT,
    NOTE_CONTROL_ZERO,
    NOTE_CONTROL_EMPTY,
    NOTE_CONTROL_IN_DOUBT,
    NOTE_CEILING_IN_DOUBT,
    NOTE_FLIPS_WITH_CASE,
    NOTE_FLIPS_WITH_FACTOR,
    NOTE_FLIPS_WITH_FACTORS,

    // What the trials could not show.
    NOTE_TOO_FEW_TRIALS,
    NOTE_DETECTABLE_CHANGE,
    NOTE_DETECTABLE_DIFFERENCE,
    NOTE_RARE_SLOWDOWN,
    NOTE_COARSE,
    NOTE_IMPRECISE,

    // What is odd about the values.
    NOTE_TAIL_DECIDES,
    NOTE_TAIL_IN_DOUBT,
    NOTE_SLOW_SCREEN,
    NOTE_SLOW_FIRST,
    NOTE_DRIFT,
    NOTE_LONE_DRIFT,
    NOTE_HUMPS,
    NOTE_OUTLIER,
    NOTE_OUTLIERS,
    NOTE_LAYOUT,

    // About a study as a whole, or a claim.
    NOTE_MANY_INTERACTIONS,
    NOTE_ARM_VOID,
    NOTE_LONE_ARM,
    NOTE_LONE_RANGE,
    NOTE_NOTHING_MEASURED,
    NOTE_UNSCREENED,
    NOTE_NO_RESULT,
    NOTE_CASE_GONE,
    NOTE_METRIC_GONE,
} NoteKind;

typedef struct {
    NoteKind kind;
    double figures[3];
    const char *names[4]; // borrowed from the study
} Note;

static inline GArray *notes_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(Note));
}

static inline void notes_add(GArray *notes, Note note)
{
    g_array_append_val(notes, note);
}
