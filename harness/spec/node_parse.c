// From libyaml's events to nodes.
#include <string.h>
#include <yaml.h>

#include "spec/bounds.h"
#include "spec/node.h"

typedef struct {
    yaml_parser_t yaml;
    yaml_event_t event;
    NodeTree *tree;
    const char *text, *origin;
} YamlParser;

static Node place_of(const YamlParser *parser, yaml_mark_t mark)
{
    return (Node){parser->tree, .origin = parser->origin, .line = mark.line + 1,
                  .column = mark.column + 1};
}

static yaml_mark_t mark_at_offset(const char *text, gsize offset)
{
    yaml_mark_t mark = {0};
    for (gsize i = 0; i < offset && text[i]; i++) {
        mark.line += text[i] == '\n';
        mark.column = text[i] == '\n' ? 0 : mark.column + ((text[i] & 0xC0) != 0x80);
    }
    return mark;
}

static const char *find_line(const char *text, gsize line)
{
    for (; line > 0 && strchr(text, '\n'); line--)
        text = strchr(text, '\n') + 1;
    return text;
}

static void refuse_syntax(const YamlParser *parser)
{
    const yaml_parser_t *yaml = &parser->yaml;
    const char *problem = yaml->problem ? yaml->problem : "out of memory";
    yaml_mark_t mark = yaml->problem_mark;
    if (yaml->error == YAML_READER_ERROR)
        mark = mark_at_offset(parser->text, yaml->problem_offset);
    // What was left open is noticed lines later, but is put right where it starts.
    else if (yaml->context && yaml->context_mark.line < mark.line &&
             g_regex_match_simple("expected '[,:]'|end of stream", problem, 0, 0))
        mark = yaml->context_mark;
    Node place = place_of(parser, mark);
    node_refuse(&place, "this is not valid YAML (%s); %s", problem,
                traps_explain_syntax(problem, find_line(parser->text, mark.line)));
}

// Reads the next event. FALSE once there is a fault.
static gboolean advance(YamlParser *parser)
{
    yaml_event_delete(&parser->event);
    if (!parser->tree->fault && !yaml_parser_parse(&parser->yaml, &parser->event))
        refuse_syntax(parser);
    return !parser->tree->fault;
}

static void read_text(const yaml_event_t *event, Node *node)
{
    static const char *const nulls[] = {"", "~", "null", "Null", "NULL", NULL};
    node->plain = event->data.scalar.plain_implicit;
    node->is_null = node->plain && g_strv_contains(nulls, node->text);
    if (strlen(node->text) != event->data.scalar.length)
        node_refuse(node, "text cannot hold a NUL; to keep \\0 as it is, use single quotes");
    const char *colon = strstr(node->text, ":\u00A0"), *start = colon ? colon + 1 : node->text;
    const char *trap = traps_explain_character(start);
    if (node->plain && trap && !g_unichar_ispunct(g_utf8_get_char(start)))
        node_refuse(node, "%s", trap);
}

static Node *read_node(YamlParser *parser, guint depth);

static Node *read_key(YamlParser *parser, const Node *map, guint depth)
{
    Node *key = read_node(parser, depth);
    const Node *first = node_get(map, key->text);
    if (key->kind != NODE_TEXT)
        node_refuse(key, "a key must be text; put text that starts with { or [ in quotes");
    if (first)
        node_refuse(key, "duplicate key '%.200s', first given on line %u; remove or rename one",
                    key->text, first->key->line);
    return key;
}

static void read_children(YamlParser *parser, Node *parent, guint depth)
{
    gboolean map = parent->kind == NODE_MAP;
    gboolean flow = map && parser->event.data.mapping_start.style == YAML_FLOW_MAPPING_STYLE;
    yaml_event_type_t end = map ? YAML_MAPPING_END_EVENT : YAML_SEQUENCE_END_EVENT;
    while (advance(parser) && parser->event.type != end) {
        Node *key = map ? read_key(parser, parent, depth + 1) : NULL;
        if (map && !advance(parser))
            return;
        Node *value = read_node(parser, depth + 1);
        value->key = key;
        value->lone_key = flow && value->is_null && !*value->text;
        if (value->lone_key && key->plain && strchr(key->text, ':'))
            node_refuse(key, "'%.200s' is read as one word; put a space after the colon",
                        key->text);
        node_add(parent, value);
    }
}

static Node *read_node(YamlParser *parser, guint depth)
{
    const yaml_event_t *event = &parser->event;
    Node place = place_of(parser, event->start_mark);
    gboolean text = event->type == YAML_SCALAR_EVENT;
    NodeKind kind = event->type == YAML_SEQUENCE_START_EVENT ? NODE_LIST : NODE_MAP;
    Node *node = text ? node_new(&place, NODE_TEXT, (const char *)event->data.scalar.value)
                      : node_new(&place, kind, NULL);
    if (depth > MOST_NESTING)
        node_refuse(node, "the nesting is deeper than the limit of %d; check the brackets",
                    MOST_NESTING);
    if (text)
        read_text(event, node);
    // Every event that starts a node has its anchor first, and all but an alias their tag next.
    if (event->data.scalar.anchor)
        node_refuse(node, "YAML anchors and aliases (&name, *name) are not supported; write the "
                          "value out or use `vars`, and quote text that starts with & or *");
    else if (event->data.scalar.tag && !g_str_equal((char *)event->data.scalar.tag, YAML_STR_TAG))
        node_refuse(node, "YAML tags are not supported; quote text that starts with !");
    if (!text)
        read_children(parser, node, depth);
    return node;
}

Node *node_parse(NodeTree *tree, const char *text, const char *origin)
{
    YamlParser parser = {.tree = tree, .text = text, .origin = origin};
    if (!yaml_parser_initialize(&parser.yaml))
        g_error("out of memory");
    yaml_parser_set_input_string(&parser.yaml, (const guchar *)text, strlen(text));
    Node start = place_of(&parser, (yaml_mark_t){0});
    Node *root = node_new(&start, NODE_TEXT, "");
    root->is_null = TRUE;
    while (advance(&parser) && parser.event.type != YAML_STREAM_END_EVENT) {
        start = place_of(&parser, parser.event.start_mark);
        if (parser.event.type != YAML_DOCUMENT_START_EVENT || !advance(&parser))
            continue;
        Node *document = read_node(&parser, 0);
        if (root->is_null)
            root = document;
        else if (!document->is_null)
            node_refuse(&start,
                        "a second YAML document starts here; keep one experiment in each file");
    }
    yaml_event_delete(&parser.event);
    yaml_parser_delete(&parser.yaml);
    return tree->fault ? NULL : root;
}
