// YAML as a tree of text that remembers where each piece stood. Nothing is converted on the way,
// so `on`, `010` and `1.0` stay as they were written.
#pragma once

#include "base/error.h"

typedef enum { NODE_TEXT, NODE_LIST, NODE_MAP } NodeKind;

typedef struct Node Node;
struct Node {
    NodeKind kind;
    const char *origin; // the file or the flag that it came from; NULL for `aba compare`
    guint line, column; // from 1; 0 for a flag
    char *text;         // "" for a list or a map
    Node *key;          // for a value in a map
    GPtrArray *children;
    GHashTable *index; // of a map's children, by key
    gboolean plain;    // written without quotes
    gboolean is_null;  // null, ~ or nothing
    gboolean lone_key; // its key stood in { } with no value, as b does in {a: 1, b}
    gboolean literal;  // braces in it name no variables
    gboolean used;     // a trial or a hook depends on it
    gboolean noted;    // the user has been warned about it
    // Set by keys_check.
    const struct ValueShape *shape;
    double number;
};

// A pool owns nodes, which may then refer to each other freely.
GPtrArray *node_pool_new(void);

// A node at the same place as `place`.
Node *node_new(GPtrArray *pool, NodeKind kind, const char *text, const Node *place);
// Appends to a list, or to a map when `child` has a key.
void node_add(Node *parent, Node *child);
// Adds a new node, at the same place as `parent`, to a map; or with no `name`, to a list.
Node *node_put(GPtrArray *pool, Node *parent, const char *name, NodeKind kind, const char *text);

// One document; an empty one gives a null. `origin` must outlive the pool.
Node *node_parse(GPtrArray *pool, const char *text, const char *origin, GError **error) MUST_CHECK;

// These take NULL as an empty map, so that lookups can be chained.
Node *node_get(const Node *map, const char *name);
const char *node_get_text(const Node *map, const char *name); // or NULL
double node_get_number(const Node *map, const char *name, double fallback);

// A text counts as a list of itself, since most keys take either.
guint node_count(const Node *node);
Node *node_at(const Node *node, guint index);

static inline const char *node_name(const Node *node)
{
    return node->key->text;
}

void node_set_error(const Node *node, GError **error, const char *format, ...) G_GNUC_PRINTF(3, 4);

// Sets "file:line:column: message" and gives FALSE.
#define node_error(node, error, ...) (node_set_error(node, error, __VA_ARGS__), error_false())

// Sets "... unknown WHAT 'text'; did you mean ...?" and gives FALSE.
void node_set_unknown(const Node *node, const char *what, const char *const *choices,
                      GError **error);
#define node_unknown(...) (node_set_unknown(__VA_ARGS__), error_false())

// The mistakes that YAML and word processors invite, and what to say about each.

// The next step for libyaml's `problem`, met on `line`, which ends at a newline or a NUL.
const char *traps_explain_syntax(const char *problem, const char *line);

// What is wrong when `text` starts with a look-alike of a quote or a space; or NULL.
const char *traps_explain_character(const char *text);

// Why a list or a map may have been meant as text; or NULL.
const char *traps_explain_collection(const Node *node);
