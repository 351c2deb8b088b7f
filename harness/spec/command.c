// From a command as it is written to the arguments of a process.
#include <string.h>

#include "base/strv.h"
#include "spec/detail.h"

static const char blanks[] = " \t\n";

// `at` is outside any quotes. `setting` is what would give the command a shell.
static void check_bare(const Node *node, const char *at, const char *setting)
{
    gboolean starts_word = at == node->text || strchr(blanks, at[-1]);
    const char *trap = traps_explain_character(at);
    if (trap && (starts_word || !g_unichar_ispunct(g_utf8_get_char(at))))
        node_refuse(node, "%s", trap);
    if (*at == '\n' && at[strspn(at, blanks)] && at > node->text + strspn(node->text, blanks))
        node_refuse(node,
                    "a command of several lines needs a shell; use %s, or end each line but the "
                    "last with \\",
                    setting);
    int length = g_str_has_prefix(at, "$(") ? 2 : (int)strspn(at, "|&;<>`");
    if (length)
        node_refuse(node,
                    "'%.*s' needs a shell, and commands run without one; use %s, or quote it to "
                    "pass it as text",
                    length, at, setting);
}

// Refuses what a shell would act on, since passing it on as an argument would mislead.
static void check_needs_no_shell(const Node *node)
{
    const char *setting = node->origin ? "`shell: true`" : "--shell";
    char quote = '\0';
    for (const char *at = node->text; *at && !node->tree->fault; at++) {
        if (*at == '\\' && quote != '\'' && at[1])
            at++;
        else if (quote && *at == quote)
            quote = '\0';
        else if (!quote && (*at == '\'' || *at == '"'))
            quote = *at;
        else if (!quote)
            check_bare(node, at, setting);
    }
    if (quote)
        node_refuse(node, "a %c in the command is never closed; close it, or put \\ before it",
                    quote);
    const char *start = node->text + strspn(node->text, blanks);
    int length = (int)strspn(start, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
    if (length && start[length] == '=' && !g_ascii_isdigit(*start))
        node_refuse(node,
                    "only a shell reads '%.*s=' before a command; set it under `env`, or use %s",
                    length, start, setting);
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

// A word that is nothing but unset variables is left out.
static void add_word(const Scope *scope, const Node *node, const char *text, GPtrArray *words)
{
    // A script that is one variable and nothing else can only be meant as code.
    gboolean is_variable = *text == '{' && g_strcmp0(strpbrk(text + 1, "{} \n"), "}") == 0;
    char *word = strchr(text, '{') && !is_variable && script_comes_next(words)
                     ? command_script(scope, node, text, TRUE)
                     : scope_expand(scope, node, text);
    if (word)
        g_ptr_array_add(words, word);
}

// Splitting comes before filling in, which is what keeps a value in one argument.
static void add_split(const Scope *scope, const Node *node, GPtrArray *words)
{
    g_auto(GStrv) parts = NULL;
    g_autoptr(GError) cause = NULL;
    check_needs_no_shell(node);
    if (!g_shell_parse_argv(node->text, NULL, &parts, &cause) &&
        cause->code != G_SHELL_ERROR_EMPTY_STRING)
        node_refuse(node,
                    "the command cannot be split into words; check its quotes and backslashes");
    for (char **part = parts; part && *part; part++)
        add_word(scope, node, *part, words);
}

char **command_build(const Scope *scope, const Node *node)
{
    if (node_count(node) == 0)
        return NULL;
    if (scope->shell && node->text[strspn(node->text, blanks)]) {
        g_autofree char *script = command_script(scope, node, node->text, FALSE);
        return STRV_JOIN(STRV("sh", "-c", script));
    }
    GPtrArray *words = g_ptr_array_new();
    if (node->kind == NODE_TEXT)
        add_split(scope, node, words);
    for (guint i = 0; node->kind == NODE_LIST && i < node_count(node); i++)
        add_word(scope, node_at(node, i), node_at(node, i)->text, words);
    if (words->len == 0 || !*(char *)words->pdata[0])
        node_refuse(node, "the command is empty; name a program to run");
    g_ptr_array_add(words, NULL);
    return (char **)g_ptr_array_free(words, FALSE);
}
