// Every key of an experiment file, described once. The checks, the suggestions, the JSON Schema
// and the manual's tables all come from here.
#pragma once

#include "spec/node.h"

// A kind of single value.
typedef struct {
    const char *what;                                   // completes "`margin` must be ..."
    gboolean (*parse)(const char *text, double *value); // or NULL for any text
    double least, below;        // the range of what `parse` gives; a `below` of 0 sets no limit
    const char *const *choices; // in place of `parse`; gives the index
    const char *schema;         // the same rule, for editors
} Scalar;

extern const Scalar scalar_text, scalar_name, scalar_boolean, scalar_count, scalar_threads,
    scalar_trials, scalar_positive, scalar_rate, scalar_margin, scalar_confidence, scalar_precision,
    scalar_ceiling, scalar_duration, scalar_budget, scalar_timeout, scalar_grace, scalar_bytes,
    scalar_frequency, scalar_celsius, scalar_cpus, scalar_role, scalar_better, scalar_user,
    scalar_load_kind, scalar_stream;

gboolean scalar_parse_count(const char *text, double *value);

// Sets `value` and gives NULL; or gives what is wrong with `text`: "must be ..., not 'x'".
char *scalar_parse(const Scalar *scalar, const char *text, double *value);

// The value of `text`, which is that of `node` with any variables filled in, or 0 after a fault.
// `name` is its key in the message.
double scalar_read(const Scalar *scalar, const Node *node, const char *name, const char *text);

typedef enum { ANY_FILE, EXPERIMENT_FILE, TUNING_FILE } FileKind;

typedef struct ValueShape ValueShape;

typedef struct {
    const char *name;
    const ValueShape *shape;
    const char *fallback; // the default, in words; or NULL
    const char *help;
    FileKind file; // where it acts
    gboolean required;
} Key;

// What a value may be: any of the forms that are not NULL.
struct ValueShape {
    const char *what;         // completes "`env` must be ..."; NULL for the scalar's own words
    const Scalar *scalar;     // a single value
    const ValueShape *items;  // a list
    const Key *keys;          // a map of these keys, ended by one with no name
    const ValueShape *values; // a map of the user's own names
    const char *section;      // with `keys`: their table in the manual
    gboolean variables; // the single value may hold {variables}, and is read once they are known
    gboolean nullable;  // the single value may be null
    gboolean verbatim;  // it is only shown, so curly quotes in it are no mistake
};

extern const ValueShape keys_file;

// Holds a tree to the table. It gives each node its shape and its number, and turns a null into
// the empty list or map that it stands for.
void keys_check(Node *root);
