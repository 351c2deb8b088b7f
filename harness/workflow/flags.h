// Every flag, described once. Parsing, --help, spelling suggestions and --host all read this table.
#pragma once

#include "spec/keys.h"

typedef enum {
    FLAG_SWITCH, // a gboolean
    FLAG_TEXT,   // a string
    FLAG_NUMBER, // an OptionalNumber
    FLAG_LIST,   // may be repeated: a string array
} FlagKind;

typedef struct {
    const char *name;
    char letter;          // or 0
    const char *commands; // those that take it, each with a space on both sides
    const char *value, *help;
    FlagKind kind;
    gsize offset;         // in Request
    guint words;          // how many values it takes each time
    const Scalar *scalar; // how a number is written
    gboolean local;       // under --host it acts here, and is not passed on
    const char *implied;  // its value when it has none; another must then follow an =
    gboolean range;       // its two values may be one word, A..B
    const char *instead;  // it is another tool's flag, which is refused with this advice
} Flag;

extern const Flag flags[]; // ends with a NULL name

gboolean flag_is_for(const Flag *flag, const char *command);

// One value of a flag, as typed.
typedef struct {
    const Flag *flag;
    char *text; // NULL for a switch
    double number;
} GivenFlag;
