// Variables in a shell script. A value that a shell could misread never enters the script's text:
// it is assigned to a shell variable up front, and only the reference depends on the quoting around
// it. Should that quoting ever be misjudged, the result is a wrong word and not a command run.
#include <string.h>

#include "base/text.h"
#include "spec/detail.h"

enum { HERE_TEXT = 'h', HERE_VERBATIM = 'v', COMMENT = '#', BARE = '(', ARITHMETIC = 'a' };

#define INERT G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+./:,@%"

typedef struct {
    const Spec *spec;
    Node *node;
    gboolean spelled_out; // the file calls the shell itself, as in [sh, -c, ...]
    GString *assignments;
    guint count;
    gsize scanned;    // how much of the script `nesting` accounts for
    GString *nesting; // what is open, innermost last: a quote, or one of the above
    char *here_end;   // the line that ends the here-document that is open or about to be
    char here_kind;
    gboolean several_heres; // announced on one line, which this scan does not follow
} Script;

static char innermost(const Script *script)
{
    return script->nesting->len ? script->nesting->str[script->nesting->len - 1] : BARE;
}

static void leave(Script *script)
{
    g_string_truncate(script->nesting, script->nesting->len - (script->nesting->len > 0));
}

// `at` follows a <<. Returns what follows the word that will end the here-document.
static const char *announce_here(Script *script, const char *at)
{
    at += strspn(at, "- \t");
    g_autofree char *word = g_strndup(at, strcspn(at, " \t\n;|&<>)"));
    script->several_heres |= script->here_end != NULL;
    g_free(script->here_end);
    script->here_end = g_shell_unquote(word, NULL);
    script->here_kind = strpbrk(word, "'\"\\") ? HERE_VERBATIM : HERE_TEXT;
    return at + strlen(word);
}

// `at` starts a line.
static void start_line(Script *script, const char *at)
{
    if (innermost(script) == COMMENT)
        leave(script);
    if (!script->here_end)
        return;
    if (innermost(script) == BARE)
        g_string_append_c(script->nesting, script->here_kind);
    at += strspn(at, "\t");
    if (innermost(script) == script->here_kind && g_str_has_prefix(at, script->here_end) &&
        at[strlen(script->here_end)] == '\n') {
        leave(script);
        g_clear_pointer(&script->here_end, g_free);
    }
}

// Takes in the piece of the script at `at`, and returns what follows it.
static const char *scan(Script *script, const char *at, gboolean starts_word)
{
    char inside = innermost(script);
    gboolean bare = inside == BARE || inside == '`';
    gboolean expands = bare || inside == '"' || inside == HERE_TEXT || inside == ARITHMETIC;
    if (*at == '\n') {
        start_line(script, at + 1);
    } else if (*at == (inside == BARE || inside == ARITHMETIC ? ')' : inside) &&
               strchr("'\"`)", *at)) {
        leave(script);
    } else if (expands && *at == '\\' && at[1]) {
        return at + 2;
    } else if ((expands && g_str_has_prefix(at, "$((")) ||
               (bare && starts_word && g_str_has_prefix(at, "(( "))) {
        g_string_append_printf(script->nesting, "%c%c", ARITHMETIC, ARITHMETIC);
        return at + 3;
    } else if (inside == ARITHMETIC && *at == '(') {
        g_string_append_c(script->nesting, ARITHMETIC);
    } else if (bare && g_str_has_prefix(at, "<<<")) {
        return at + 3;
    } else if (expands && g_str_has_prefix(at, "$(")) {
        g_string_append_c(script->nesting, BARE);
        return at + 2;
    } else if (bare && g_str_has_prefix(at, "<<") && !strstr(script->nesting->str, "((")) {
        return announce_here(script, at + 2);
    } else if ((expands && *at == '`') ||
               (bare && (strchr("'\"(", *at) || (*at == '#' && starts_word)))) {
        g_string_append_c(script->nesting, *at);
    }
    return at + 1;
}

static gboolean consists_of(const char *value, const char *characters)
{
    return !value[strspn(value, characters)];
}

static gboolean ends_with(const GString *out, const char *pattern)
{
    const char *newline = memrchr(out->str, '\n', out->len);
    return g_regex_match_simple(pattern, newline ? newline + 1 : out->str, G_REGEX_RAW, 0);
}

// Whether the value would lengthen the name of a shell variable.
static gboolean follows_name(const GString *out)
{
    const char *before = out->str + out->len;
    while (before > out->str && (g_ascii_isalnum(before[-1]) || before[-1] == '_'))
        before--;
    return before > out->str && before[-1] == '$';
}

static gboolean would_end_here(const Script *script, const GString *out, const char *value)
{
    const char *newline = memrchr(out->str, '\n', out->len);
    g_autofree char *text = g_strconcat(newline ? newline + 1 : out->str, value, NULL);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++)
        if (g_strcmp0(*line + strspn(*line, "\t"), script->here_end) == 0)
            return TRUE;
    return FALSE;
}

// Outside quotes in [sh, -c, ...], a value such as "-O2 -g" is several words, as its author would
// expect. After NAME= or > the second word would be a command, and {dir} is one path.
static gboolean is_plain_words(const Script *script, const GString *out, const char *value)
{
    const char *dir = script->spec->dir;
    return consists_of(value, INERT "= \t") && !(strchr(dir, ' ') && strstr(value, dir)) &&
           !ends_with(out, "((^|[\\s;&|(])\\w+=|[<>]\\s*)[^\\s;&|]*$");
}

static void note_if_like_code(const Script *script, const GString *out, const char *value)
{
    char inside = innermost(script);
    const char *special = inside == BARE || inside == '`' ? "|&;<>()$`\\\"'*?[~\n"
                          : inside == '\''                ? ""
                                                          : "$`";
    if (script->node->noted || script->node->tree->fault || !strpbrk(value, special) ||
        ends_with(out, "\\beval\\s+\"?$"))
        return;
    g_autofree char *shown = text_printable(value, (gssize)MIN(strlen(value), 60), FALSE);
    g_autofree char *message = g_strdup_printf(
        "the value '%s' reaches the shell as one word of text; to have it read as shell "
        "code, write eval \"{NAME}\"; to mean text, write '{NAME}'",
        shown);
    char *note = node_place(script->node, message);
    text_warn("warning: %s", note);
    g_ptr_array_add(script->spec->notes, note);
    script->node->noted = TRUE;
}

// Whether the value can go into the script as it is. It is a fault if no way would do.
static gboolean fits_as_it_is(Script *script, const GString *out, const char *value)
{
    char inside = innermost(script);
    gboolean in_here = inside == HERE_TEXT || inside == HERE_VERBATIM;
    gboolean ends_here = in_here && would_end_here(script, out, value);
    if (!ends_here && *value && consists_of(value, INERT) && !follows_name(out))
        return TRUE;
    if (inside == ARITHMETIC && !consists_of(value, G_CSET_DIGITS "+-*/% "))
        node_refuse(script->node, "a variable's value stands in the shell's arithmetic, and is not "
                                  "a number; give a number");
    else if (inside == HERE_VERBATIM && (ends_here || script->several_heres))
        node_refuse(script->node,
                    "a variable's value could end the here-document that it stands in; take the "
                    "quotes off the word after <<, or choose another word");
    else if (inside == ARITHMETIC || inside == HERE_VERBATIM)
        return TRUE;
    return script->spelled_out && (inside == BARE || inside == '`') && !follows_name(out) &&
           is_plain_words(script, out, value);
}

static void insert(GString *out, const char *value, void *context)
{
    Script *script = context;
    if (!value)
        return;
    for (const char *at = out->str + script->scanned; *at;)
        at = scan(script, at, at == out->str || strchr(" \t\n;|&(", at[-1]));
    if (fits_as_it_is(script, out, value)) {
        g_string_append(out, value);
    } else {
        if (script->spelled_out)
            note_if_like_code(script, out, value);
        char inside = innermost(script);
        g_autofree char *quoted = g_shell_quote(value);
        g_string_append_printf(script->assignments, "aba_%u=%s; ", ++script->count, quoted);
        const char *reference = inside == '"' || inside == HERE_TEXT ? "${aba_%u}"
                                : inside == '\''                     ? "'\"${aba_%u}\"'"
                                                                     : "\"${aba_%u}\"";
        g_string_append_printf(out, reference, script->count);
    }
    script->scanned = out->len;
}

char *command_script(const Scope *scope, const Node *node, const char *text, gboolean spelled_out)
{
    g_autoptr(GString) assignments = g_string_new(NULL), nesting = g_string_new(NULL);
    Script script = {scope->spec, (Node *)node, spelled_out, assignments, .nesting = nesting};
    g_autofree char *body = scope_expand_with(scope, node, text, insert, &script);
    g_free(script.here_end);
    return g_strconcat(assignments->str, body, NULL);
}
