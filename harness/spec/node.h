// YAML as a tree of text that remembers where each piece stood. Nothing is converted on the way,
// so `on`, `010` and `1.0` stay as they were written.
#pragma once

#include "model/design.h"

typedef enum { NODE_TEXT, NODE_LIST, NODE_MAP } NodeKind;

// It owns nodes, which may then refer to each other freely. It also keeps the first fault that is
// found in them, and ignores later ones, so a reader need not stop wherever it finds one.
typedef struct {
    GPtrArray *nodes;
    GError *fault;
} NodeTree;

typedef struct Node Node;
struct Node {
    NodeTree *tree;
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

NodeTree *node_tree_new(void);
void node_tree_free(NodeTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NodeTree, node_tree_free)

// Gives FALSE if the tree has a fault, which then moves to `error`.
gboolean node_tree_check(NodeTree *tree, GError **error);

// A node at the same place as `place`.
Node *node_new(const Node *place, NodeKind kind, const char *text);
// A node for what a flag gave, in which braces name no variables. `flag` may be NULL.
Node *node_from_flag(NodeTree *tree, const char *flag, NodeKind kind, const char *text);
// Appends to a list, or to a map when `child` has a key.
void node_add(Node *parent, Node *child);
// Adds a new node, at the same place as `parent`, to a map; or with no `name`, to a list.
Node *node_put(Node *parent, const char *name, NodeKind kind, const char *text);

// One document; an empty one gives a null, and a fault gives NULL. `origin` must outlive the tree.
Node *node_parse(NodeTree *tree, const char *text, const char *origin);

// These take NULL as an empty map, so that lookups can be chained.
Node *node_get(const Node *map, const char *name);
const char *node_get_text(const Node *map, const char *name); // or NULL
double node_get_number(const Node *map, const char *name, double fallback);
gboolean node_is_true(const Node *map, const char *name);

// A text counts as a list of itself, since most keys take either.
guint node_count(const Node *node);
Node *node_at(const Node *node, guint index);

static inline const char *node_name(const Node *node)
{
    return node->key->text;
}

// "file:line:column: message", made printable.
char *node_place(const Node *node, const char *message);

// They give the tree its fault, if it has none yet. The second says "unknown WHAT 'text'".
void node_refuse(const Node *node, const char *format, ...) G_GNUC_PRINTF(2, 3);
void node_refuse_unknown(const Node *node, const char *what, const char *const *choices);

// The index of the arm, case or other entry that `name` names. It is NONE when `name` is NULL, and
// when there is no such entry, which is a fault.
int node_find(const Node *name, const GPtrArray *entries, const char *what);

// The node's text as a regular expression; NULL when `node` is, or is no pattern.
GRegex *node_pattern(const Node *node);

// The mistakes that YAML and word processors invite, and what to say about each.

// The next step for libyaml's `problem`, met on `line`, which ends at a newline or a NUL.
const char *traps_explain_syntax(const char *problem, const char *line);

// What is wrong when `text` starts with a look-alike of a quote or a space; or NULL.
const char *traps_explain_character(const char *text);

// Why a list or a map may have been meant as text; or NULL.
const char *traps_explain_collection(const Node *node);
