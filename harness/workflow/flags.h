// Every flag, described once. Code that needs a set of flags asks for those with a trait, and keeps
// no list of its own.
#pragma once

#include "spec/keys.h"

typedef enum {
    TAKES_NOTHING, // a gboolean
    TAKES_TEXT,    // a string
    TAKES_NUMBER,  // an OptionalNumber
    TAKES_LIST,    // may be repeated: a string array
} FlagKind;

typedef enum {
    FLAG_COMMON = 1 << 0,      // --help lists it first; no command has more than ten of these
    FLAG_LIVE = 1 << 1,        // it shapes a run, so it is refused where nothing is run
    FLAG_STORED = 1 << 2,      // it says how to read stored data, and is refused without any
    FLAG_PER_COMMAND = 1 << 3, // it says how each command runs; reports give it to repeat one
    FLAG_REMOTE = 1 << 4,      // it is --host, or goes with it
    FLAG_LOCAL = 1 << 5,       // under --host it acts here, and is not passed on
    FLAG_EXPORT = 1 << 6,      // it names one of hyperfine's exports
    FLAG_NO_TIMES = 1 << 7, // with it, whole commands are not timed, so there is nothing to export
} FlagTrait;

typedef struct {
    const char *name;
    char letter;          // or 0
    const char *commands; // those that take it, each with a space on both sides
    const char *value, *help;
    FlagKind kind;
    gsize offset;         // in Request
    guint words;          // how many values it takes each time
    const Scalar *scalar; // how a number is written
    guint traits;         // FlagTrait bits
    const char *implied;  // its value when it has none; another must then follow an =
    gboolean range;       // its two values may be one word, A..B
    const char *instead;  // it is another tool's flag, which is refused with this advice
    const char *heading;  // if set, this row is no flag, but starts a group of them in --help
} Flag;

extern const Flag flag_table[]; // ends with a NULL name

gboolean flag_is_for(const Flag *flag, const char *command);

// One value of a flag, as typed.
typedef struct {
    const Flag *flag;
    char *text; // NULL for a switch
    double number;
} GivenFlag;
