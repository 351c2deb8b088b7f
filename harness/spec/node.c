#include "spec/node.h"

#include <string.h>

#include "base/text.h"

static void node_free(void *data)
{
    Node *node = data;
    g_clear_pointer(&node->children, g_ptr_array_unref);
    g_clear_pointer(&node->index, g_hash_table_unref);
    g_free(node->text);
    g_free(node);
}

NodeTree *node_tree_new(void)
{
    return g_memdup2(&(NodeTree){g_ptr_array_new_with_free_func(node_free), NULL},
                     sizeof(NodeTree));
}

void node_tree_free(NodeTree *tree)
{
    g_ptr_array_unref(tree->nodes);
    g_clear_error(&tree->fault);
    g_free(tree);
}

gboolean node_tree_check(NodeTree *tree, GError **error)
{
    if (!tree->fault)
        return TRUE;
    g_propagate_error(error, g_steal_pointer(&tree->fault));
    return FALSE;
}

Node *node_new(const Node *place, NodeKind kind, const char *text)
{
    Node *node = g_new(Node, 1);
    *node = (Node){place->tree, kind,          place->origin,
                   place->line, place->column, .text = g_strdup(text ?: "")};
    g_ptr_array_add(place->tree->nodes, node);
    return node;
}

Node *node_from_flag(NodeTree *tree, const char *flag, NodeKind kind, const char *text)
{
    Node *node = node_new(&(Node){tree, .origin = flag}, kind, text);
    node->literal = TRUE;
    return node;
}

void node_add(Node *parent, Node *child)
{
    if (!parent->children)
        parent->children = g_ptr_array_new();
    g_ptr_array_add(parent->children, child);
    if (parent->kind == NODE_MAP && !parent->index)
        parent->index = g_hash_table_new(g_str_hash, g_str_equal);
    if (parent->index)
        g_hash_table_insert(parent->index, child->key->text, child);
}

Node *node_put(Node *parent, const char *name, NodeKind kind, const char *text)
{
    Node *node = node_new(parent, kind, text);
    node->key = name ? node_new(parent, NODE_TEXT, name) : NULL;
    node_add(parent, node);
    return node;
}

Node *node_get(const Node *map, const char *name)
{
    return map && map->index ? g_hash_table_lookup(map->index, name) : NULL;
}

const char *node_get_text(const Node *map, const char *name)
{
    const Node *node = node_get(map, name);
    return node ? node->text : NULL;
}

double node_get_number(const Node *map, const char *name, double fallback)
{
    const Node *node = node_get(map, name);
    return node ? node->number : fallback;
}

gboolean node_is_true(const Node *map, const char *name)
{
    return node_get_number(map, name, 0) != 0;
}

guint node_count(const Node *node)
{
    if (node && node->kind == NODE_TEXT)
        return 1;
    return node && node->children ? node->children->len : 0;
}

Node *node_at(const Node *node, guint index)
{
    return node->kind == NODE_TEXT ? (Node *)node : node->children->pdata[index];
}

char *node_place(const Node *node, const char *message)
{
    g_autofree char *shown = text_printable(message, -1, FALSE);
    if (node->line)
        return g_strdup_printf("%s:%u:%u: %s", node->origin, node->line, node->column, shown);
    return node->origin ? g_strdup_printf("%s: %s", node->origin, shown) : g_strdup(shown);
}

void node_refuse(const Node *node, const char *format, ...)
{
    if (node->tree->fault)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *placed = node_place(node, message);
    error_input(&node->tree->fault, "%s", placed);
}

void node_refuse_unknown(const Node *node, const char *what, const char *const *choices)
{
    g_autofree char *hint = text_suggest(node->text, choices);
    node_refuse(node, "unknown %s '%.200s'; %s", what, node->text, hint);
}

int node_find(const Node *name, const GPtrArray *entries, const char *what)
{
    int index = name ? design_find(entries, name->text) : NONE;
    if (name && index == NONE && !name->tree->fault) {
        g_autofree const char **names = design_names(entries);
        node_refuse_unknown(name, what, names);
    }
    return index;
}

GRegex *node_pattern(const Node *node)
{
    if (!node)
        return NULL;
    if (!*node->text)
        node_refuse(node, "the pattern is empty; give words that the line has");
    if (strchr(node->text, '\b'))
        node_refuse(node,
                    "inside double quotes \\b is a backspace; put the pattern in single quotes");
    g_autoptr(GError) cause = NULL;
    GRegex *regex = g_regex_new(node->text, G_REGEX_RAW | G_REGEX_MULTILINE, 0, &cause);
    if (!regex)
        node_refuse(node, "%s; correct the pattern", cause->message);
    return regex;
}

static const char *const quote_variable =
    "YAML reads a bare { as the start of a map, so put text with {variables} in quotes";
static const char *const quote_colon =
    "YAML reads ': ' as the end of a key, so put text that holds one in quotes";

const char *traps_explain_character(const char *text)
{
    switch (g_utf8_get_char_validated(text, -1)) {
    case 0x2018:
    case 0x2019:
    case 0x201C:
    case 0x201D:
    case 0x201E:
        return "a curly quote does not quote; type a straight one (\" or ')";
    case 0x00A0:
    case 0x2007:
    case 0x202F:
    case 0x3000:
        return "a non-breaking space does not separate or indent; type an ordinary space";
    case 0x200B:
    case 0xFEFF:
        return "there is an invisible zero-width character here; delete it";
    default:
        return NULL;
    }
}

const char *traps_explain_syntax(const char *problem, const char *line)
{
    // The first row that fits both libyaml's words and the line wins.
    const struct {
        const char *problem, *line, *advice;
    } traps[] = {
        {"", "^```", "this line is a Markdown fence, left from copying; delete it and its pair"},
        {"invalid Unicode", "", "write the character itself, or as \\U and eight digits"},
        {"escape|hexdecimal", "",
         "a backslash is special inside double quotes, so use single quotes, as in '\\d+'"},
        {"", "^ *\\t", "YAML cannot be indented with tabs; use spaces"},
        {"control char", "", "delete it, or write it as an escape inside double quotes"},
        {"end of stream|document indicator", "", "add the closing quote"},
        {"", "(:\\s|-\\s|[\\[,])\\s*>=?\\s*[-\\d.]",
         "YAML reads a bare > as the start of folded text, so use quotes, as in \">= 5\""},
        {"", "^[^\"']*\\{\\w+\\}", quote_variable},
        {"mapping values", ":\\s.*:(\\s|$)", quote_colon},
        {"mapping values", "", "check the indentation, and the colon and space of the key above"},
        {"alphabetic|cannot start", "", "put text that starts with one of * & ! % @ ` in quotes"},
        {"expected ','", "", "close the bracket, and quote text that holds any of , : [ ] { }"},
        {"expected ':'", "", "write a key as `name: value`, with a space after the colon"},
        {"", ":\\s+(\"[^\"]*\"|'[^']*')\\s*[^\\s#,\\]}]",
         "text that starts with a quote must end with it, so quote the whole of it"},
    };
    g_autofree char *text = g_utf8_make_valid(line, (gssize)MIN(strcspn(line, "\n"), 1000));
    for (const char *next = text; *next; next = g_utf8_next_char(next))
        if (traps_explain_character(next))
            return traps_explain_character(next);
    for (guint i = 0; i < G_N_ELEMENTS(traps); i++)
        if (g_regex_match_simple(traps[i].problem, problem, 0, 0) &&
            g_regex_match_simple(traps[i].line, text, 0, 0))
            return traps[i].advice;
    return "check that the keys of one map line up, and that brackets and quotes are closed";
}

const char *traps_explain_collection(const Node *node)
{
    if (node->kind != NODE_MAP || node_count(node) != 1)
        return NULL;
    if (node_at(node, 0)->lone_key)
        return quote_variable;
    return strchr(node_name(node_at(node, 0)), ' ') ? quote_colon : NULL;
}
