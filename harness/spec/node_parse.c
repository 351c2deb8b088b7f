// From libyaml's events to nodes.
#include <string.h>
#include <yaml.h>

#include "spec/bounds.h"
#include "spec/node.h"

typedef struct {
    yaml_parser_t yaml;
    yaml_event_t event;
    GPtrArray *pool;
    const char *text, *origin;
    GError **error;
} YamlParser;

static Node place_of(const YamlParser *parser, yaml_mark_t mark)
{
    return (Node){.origin = parser->origin, .line = mark.line + 1, .column = mark.column + 1};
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

static gboolean syntax_error(const YamlParser *parser)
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
    return node_error(&place, parser->error, "this is not valid YAML (%s); %s", problem,
                      traps_explain_syntax(problem, find_line(parser->text, mark.line)));
}

static gboolean advance(YamlParser *parser)
{
    yaml_event_delete(&parser->event);
    return yaml_parser_parse(&parser->yaml, &parser->event) || syntax_error(parser);
}

// Every event that starts a node has its anchor first, and all but an alias their tag next.
static gboolean check_decoration(YamlParser *parser, const Node *place)
{
    const yaml_char_t *tag = parser->event.data.scalar.tag;
    if (parser->event.data.scalar.anchor)
        return node_error(place, parser->error,
                          "YAML anchors and aliases (&name, *name) are not supported; write the "
                          "value out or use `vars`, and quote text that starts with & or *");
    if (tag && strcmp((const char *)tag, YAML_STR_TAG) != 0)
        return node_error(place, parser->error,
                          "YAML tags are not supported; quote text that starts with !");
    return TRUE;
}

static gboolean read_text(YamlParser *parser, Node *node)
{
    static const char *const nulls[] = {"", "~", "null", "Null", "NULL", NULL};
    const yaml_event_t *event = &parser->event;
    node->plain = event->data.scalar.plain_implicit;
    node->is_null = node->plain && g_strv_contains(nulls, node->text);
    if (strlen(node->text) != event->data.scalar.length)
        return node_error(node, parser->error,
                          "text cannot hold a NUL; to keep \\0 as it is, use single quotes");
    const char *colon = strstr(node->text, ":\u00A0");
    const char *trap = traps_explain_character(colon ? colon + 1 : node->text);
    if (node->plain && trap && !g_unichar_ispunct(g_utf8_get_char(colon ? colon + 1 : node->text)))
        return node_error(node, parser->error, "%s", trap);
    return check_decoration(parser, node);
}

static Node *read_node(YamlParser *parser, guint depth);

static gboolean check_key(YamlParser *parser, const Node *map, const Node *key)
{
    if (key->kind != NODE_TEXT)
        return node_error(key, parser->error,
                          "a key must be text; put text that starts with { or [ in quotes");
    const Node *first = node_get(map, key->text);
    if (first)
        return node_error(key, parser->error,
                          "duplicate key '%.200s', first given on line %u; remove or rename one",
                          key->text, first->key->line);
    return TRUE;
}

static gboolean read_children(YamlParser *parser, Node *parent, guint depth)
{
    gboolean map = parent->kind == NODE_MAP;
    gboolean flow = map && parser->event.data.mapping_start.style == YAML_FLOW_MAPPING_STYLE;
    while (advance(parser)) {
        if (parser->event.type == (map ? YAML_MAPPING_END_EVENT : YAML_SEQUENCE_END_EVENT))
            return TRUE;
        Node *key = map ? read_node(parser, depth + 1) : NULL;
        if (map && (!key || !check_key(parser, parent, key) || !advance(parser)))
            return FALSE;
        Node *value = read_node(parser, depth + 1);
        if (!value)
            return FALSE;
        value->key = key;
        value->lone_key = flow && value->is_null && !*value->text;
        if (value->lone_key && key->plain && strchr(key->text, ':'))
            return node_error(key, parser->error,
                              "'%.200s' is read as one word; put a space after the colon",
                              key->text);
        node_add(parent, value);
    }
    return FALSE;
}

static Node *read_node(YamlParser *parser, guint depth)
{
    const yaml_event_t *event = &parser->event;
    Node place = place_of(parser, event->start_mark);
    gboolean text = event->type == YAML_SCALAR_EVENT,
             list = event->type == YAML_SEQUENCE_START_EVENT;
    Node *node = node_new(parser->pool,
                          text   ? NODE_TEXT
                          : list ? NODE_LIST
                                 : NODE_MAP,
                          text ? (const char *)event->data.scalar.value : NULL, &place);
    gboolean ok = FALSE;
    if (depth > MOST_NESTING)
        node_set_error(node, parser->error,
                       "the nesting is deeper than the limit of %d; check the brackets",
                       MOST_NESTING);
    else
        ok = text ? read_text(parser, node)
                  : check_decoration(parser, node) && read_children(parser, node, depth);
    return ok ? node : NULL;
}

static Node *read_stream(YamlParser *parser)
{
    Node top = place_of(parser, (yaml_mark_t){0});
    Node *root = node_new(parser->pool, NODE_TEXT, "", &top);
    root->is_null = TRUE;
    while (advance(parser)) {
        if (parser->event.type == YAML_STREAM_END_EVENT)
            return root;
        if (parser->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        Node start = place_of(parser, parser->event.start_mark);
        Node *document = advance(parser) ? read_node(parser, 0) : NULL;
        if (!document)
            return NULL;
        if (root->is_null) {
            root = document;
        } else if (!document->is_null) {
            node_set_error(&start, parser->error,
                           "a second YAML document starts here; keep one experiment in each file");
            return NULL;
        }
    }
    return NULL;
}

Node *node_parse(GPtrArray *pool, const char *text, const char *origin, GError **error)
{
    YamlParser parser = {.pool = pool, .text = text, .origin = origin, .error = error};
    if (!yaml_parser_initialize(&parser.yaml))
        g_error("out of memory");
    yaml_parser_set_input_string(&parser.yaml, (const guchar *)text, strlen(text));
    Node *root = read_stream(&parser);
    yaml_event_delete(&parser.event);
    yaml_parser_delete(&parser.yaml);
    return root;
}
