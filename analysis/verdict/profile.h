// Which functions took more or less time, from the pairs of sampled trials that a run has stored.
#pragma once

#include "method/estimate.h"

// "changed", "same", "new", "gone" or "unknown": what became of a function's machine code.
typedef struct {
    const char *name, *object, *kind, *code;
} ProfiledFunction;

// The time of one function, without that of the functions that it calls. A library's time is told
// apart by its callers, and includes all that the library does for them.
typedef struct {
    const ProfiledFunction *function;
    const ProfiledFunction *caller; // or NULL
    double before;                  // this and the next as shares of the baseline's whole time
    Interval change;
    gboolean found; // its interval leaves out zero
} ProfileRow;

typedef struct {
    GPtrArray *frames; // ProfiledFunction, outermost first
    guint row;         // among all rows
    guint row_depth;   // the frames from this one on are that row's
    double times[2];   // in a mean trial of the baseline and of the arm, as shares as above
} ProfileStack;

// One comparison. It borrows its texts from the study.
typedef struct {
    const char *case_name, *baseline, *arm;
    guint pairs;
    gboolean sees_kernel; // if not, the time there counts as waiting
    GArray *functions;    // ProfiledFunction
    GArray *stacks;       // ProfileStack
    GArray *rows;         // ProfileRow
    // ProfileRow, borrowed: first those whose code is not known to be the same, largest first.
    GPtrArray *findings;
    ProfileRow waiting, rest, total; // the findings and the first two add up to the third
} Profile;

// The study's profiles (Profile *), which share one chance of a false finding.
GPtrArray *profiles_judge(const Study *study);

// Whether `stored` is an array of profiles as harness/profile writes them. Each has `functions`,
// and `stacks` of their numbers, innermost first. Its `trials` alternate between baseline and arm:
// their `samples` ("STACK:COUNT ...") divide up the `busy` part of their `time`.
gboolean profiles_are_sound(json_t *stored);

// Whether the row is about code that is not the same, or about its calls to a library.
gboolean profile_row_is_blamed(const ProfileRow *row);
