// Progress on stderr. A terminal gets a bar and the estimates so far, redrawn in place, and a log
// gets a line now and then.
#pragma once

#include "schedule/policy.h"

typedef struct {
    gboolean quiet, on_terminal, drawn;
    gint64 began_us, shown_us;
    guint first_trial; // those before it were run before a resume
    char **estimates;  // the lines under the bar; or NULL
    guint estimates_case;
    gint64 estimates_due_us;
} Progress;

Progress progress_begin(const Study *study, gboolean quiet);

// Call it between trials. It costs nothing unless it is time to draw.
void progress_update(Progress *progress, const Study *study, Policy *policy, const Trial *next);

// A line of its own, whether quiet or not.
void progress_say(Progress *progress, const char *format, ...) G_GNUC_PRINTF(2, 3);

// Wipes the display, and frees what it keeps.
void progress_clear(Progress *progress);
