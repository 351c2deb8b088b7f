#include "spec/detail.h"

#include <string.h>

#include "spec/node.h"

static const char blanks[] = " \t\n";

static const char *shell_setting(const Node *node)
{
    return node->origin ? "`shell: true`" : "--shell";
}

static gboolean check_assignment(const Node *node, GError **error)
{
    const char *start = node->text + strspn(node->text, blanks);
    const char *end = start + strspn(start, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
    if (*end != '=' || end == start || g_ascii_isdigit(*start))
        return TRUE;
    return node_error(node, error,
                      "only a shell reads '%.*s=' before a command; set it under `env`, or use %s",
                      (int)(end - start), start, shell_setting(node));
}

// `at` is outside any quotes.
static gboolean check_bare(const Node *node, const char *at, GError **error)
{
    gboolean starts_word = at == node->text || strchr(blanks, at[-1]);
    const char *trap = traps_explain_character(at);
    if (trap && (starts_word || !g_unichar_ispunct(g_utf8_get_char(at))))
        return node_error(node, error, "%s", trap);
    if (*at == '\n' && at[strspn(at, blanks)] && at > node->text + strspn(node->text, blanks))
        return node_error(node, error,
                          "a command of several lines needs a shell; use %s, "
                          "or end each line but the last with \\",
                          shell_setting(node));
    int length = g_str_has_prefix(at, "$(") ? 2 : (int)strspn(at, "|&;<>`");
    return length == 0 || node_error(node, error,
                                     "'%.*s' needs a shell, and commands run without one; use %s, "
                                     "or quote it to pass it as text",
                                     length, at, shell_setting(node));
}

// Refuses what a shell would act on, since passing it on as an argument would mislead.
static gboolean check_needs_no_shell(const Node *node, GError **error)
{
    char quote = '\0';
    for (const char *at = node->text; *at; at++) {
        if (*at == '\\' && quote != '\'' && at[1])
            at++;
        else if (quote && *at == quote)
            quote = '\0';
        else if (!quote && (*at == '\'' || *at == '"'))
            quote = *at;
        else if (!quote && !check_bare(node, at, error))
            return FALSE;
    }
    if (quote)
        return node_error(node, error,
                          "a %c in the command is never closed; close it, or put \\ before it",
                          quote);
    return check_assignment(node, error);
}

static gboolean is_shell(const char *word)
{
    static const char *const shells[] = {"sh", "ash", "bash", "dash", "ksh", "mksh", "zsh", NULL};
    const char *slash = strrchr(word, '/');
    return g_strv_contains(shells, slash ? slash + 1 : word);
}

// Whether the word after these is a shell's script, as after `env X=1 bash -o pipefail -ec`.
static gboolean script_comes_next(const GPtrArray *words)
{
    char **word = (char **)words->pdata;
    gboolean has_c = FALSE;
    for (guint i = words->len; i-- > 0;) {
        if (is_shell(word[i]))
            return has_c;
        gboolean is_option = *word[i] == '-' || *word[i] == '+';
        if (is_option && i + 1 == words->len && g_str_has_suffix(word[i], "o"))
            return FALSE;
        if (!is_option && !(i > 0 && strchr("-+", *word[i - 1]) &&
                            (g_str_has_suffix(word[i - 1], "o") || g_str_equal(word[i - 1], "-O"))))
            return FALSE;
        has_c |= *word[i] == '-' && word[i][1] != '-' && strchr(word[i], 'c');
    }
    return FALSE;
}

// A script that is one variable and nothing else can only be meant as code.
static gboolean is_lone_variable(const char *text)
{
    return *text == '{' && g_strcmp0(strpbrk(text + 1, "{} \n"), "}") == 0;
}

static gboolean add_word(const Scope *scope, const Node *node, const char *text, GPtrArray *words,
                         GError **error)
{
    char *word = NULL;
    gboolean is_script = strchr(text, '{') && script_comes_next(words) && !is_lone_variable(text);
    if (is_script ? !(word = command_script(scope, node, text, TRUE, error))
                  : !scope_expand(scope, node, text, &word, error))
        return FALSE;
    if (word)
        g_ptr_array_add(words, word);
    return TRUE;
}

// Splitting comes before filling in, which is what keeps a value in one argument.
static gboolean add_split(const Scope *scope, const Node *node, GPtrArray *words, GError **error)
{
    g_auto(GStrv) parts = NULL;
    g_autoptr(GError) cause = NULL;
    if (!check_needs_no_shell(node, error))
        return FALSE;
    if (!g_shell_parse_argv(node->text, NULL, &parts, &cause))
        return cause->code == G_SHELL_ERROR_EMPTY_STRING ||
               node_error(
                   node, error,
                   "the command cannot be split into words; check its quotes and backslashes");
    for (char **part = parts; *part; part++)
        if (!add_word(scope, node, *part, words, error))
            return FALSE;
    return TRUE;
}

static gboolean add_script(const Scope *scope, const Node *node, GPtrArray *words, GError **error)
{
    if (!node->text[strspn(node->text, blanks)])
        return TRUE;
    char *script = command_script(scope, node, node->text, FALSE, error);
    if (!script)
        return FALSE;
    g_ptr_array_add(words, g_strdup("sh"));
    g_ptr_array_add(words, g_strdup("-c"));
    g_ptr_array_add(words, script);
    return TRUE;
}

gboolean command_build(const Scope *scope, const Node *node, char ***argv, GError **error)
{
    if (node_count(node) == 0)
        return TRUE;
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    gboolean ok = node->kind == NODE_LIST ||
                  (scope->shell ? add_script : add_split)(scope, node, words, error);
    for (guint i = 0; ok && node->kind == NODE_LIST && i < node_count(node); i++)
        ok = add_word(scope, node_at(node, i), node_at(node, i)->text, words, error);
    if (!ok)
        return FALSE;
    if (words->len == 0 || !*(char *)words->pdata[0])
        return node_error(node, error, "the command is empty; name a program to run");
    g_ptr_array_add(words, NULL);
    *argv = (char **)g_ptr_array_free(g_steal_pointer(&words), FALSE);
    return TRUE;
}
