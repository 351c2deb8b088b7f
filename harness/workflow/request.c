#include "workflow/request.h"

#include <getopt.h>
#include <string.h>

#include "base/strv.h"
#include "base/text.h"

static gboolean refuse_unknown(const Request *request, const char *word,
                               const struct option *options, GError **error)
{
    const char *command = request->started.command;
    g_auto(GStrv) names = g_new0(char *, 1);
    for (; options->name; options++)
        strv_add(&names, options->name);
    g_autofree char *name = g_strndup(word, strcspn(word, "="));
    const char *nearest = text_nearest(name + strspn(name, "-"), (const char **)names);
    if (nearest)
        return error_input(error, "aba %s has no flag %s; did you mean --%s?", command, name,
                           nearest);
    return error_input(error, "aba %s has no flag %s; see aba %s --help%s", command, name, command,
                       request_has_commands(request) ? ", and put each command in quotes" : "");
}

static void give(Request *request, GivenFlag given)
{
    void *field = G_STRUCT_MEMBER_P(request, given.flag->offset);
    given.text = given.text ? g_string_chunk_insert(request->texts, given.text) : NULL;
    g_array_append_val(request->given, given);
    if (given.flag->kind == TAKES_NOTHING)
        *(gboolean *)field = TRUE;
    else if (given.flag->kind == TAKES_TEXT)
        *(char **)field = given.text;
    else if (given.flag->kind == TAKES_NUMBER)
        *(OptionalNumber *)field = (OptionalNumber){TRUE, given.number};
    else
        strv_add(field, given.text);
}

// As in git, a side that is left out is HEAD.
static gboolean take_range(Request *request, const Flag *flag, const char *range, GError **error)
{
    g_auto(GStrv) ends = g_strsplit(range, strstr(range, "...") ? "..." : "..", 2);
    char *old = *ends[0] ? ends[0] : "HEAD", *new = *ends[1] ? ends[1] : "HEAD";
    give(request, (GivenFlag){flag, old, 0});
    give(request, (GivenFlag){flag, new, 0});
    return !strstr(range, "...") || error_input(error,
                                                "--%s takes two dots; to start from the fork, "
                                                "write --%s \"$(git merge-base %s %s)\" %s",
                                                flag->name, flag->name, old, new, new);
}

// A bare --shell means sh, and the next word is then a command. So that word is taken as the flag's
// value only if it is the name of a shell.
static char *take_shell_name(char **argv)
{
    static const char shell[] =
        "^(none|default|(\\S*/)?((ba|da|a|z|k|mk|c|tc|fi)?sh|nu)( --\\S+)*)$";
    return argv[optind] && g_regex_match_simple(shell, argv[optind], G_REGEX_RAW, 0)
               ? argv[optind++]
               : NULL;
}

static gboolean take_flag(Request *request, const Flag *flag, char **argv, GError **error)
{
    if (flag->instead)
        return error_input(error, "--%s is hyperfine's; %s", flag->name, flag->instead);
    if (flag->range && strstr(optarg, ".."))
        return take_range(request, flag, optarg, error);
    if (!optarg && g_str_equal(flag->name, "shell"))
        optarg = take_shell_name(argv);
    GivenFlag given = {flag, optarg ?: (char *)flag->implied, 0};
    g_autofree char *fault =
        flag->scalar ? scalar_parse(flag->scalar, given.text, &given.number) : NULL;
    if (fault)
        return error_input(error, "--%s: it %s", flag->name, fault);
    give(request, given);
    // getopt gives a flag one value; "-L a b" has two.
    for (guint n = 1; n < flag->words; n++) {
        if (!argv[optind])
            return error_input(error, "--%s takes %s", flag->name, flag->value);
        give(request, (GivenFlag){flag, argv[optind++], 0});
    }
    return TRUE;
}

// What getopt_long returns for a flag. Below 256 are the letters and its own codes.
static int code_of(const Flag *flag)
{
    return flag->letter ? flag->letter : 256 + (int)(flag - flag_table);
}

// getopt takes any prefix of a name, whose meaning a later flag could change.
static const Flag *find_flag(const Request *request, int code, const char *word)
{
    for (const Flag *flag = flag_table; flag->name; flag++)
        if (code_of(flag) == code && flag_is_for(flag, request->started.command))
            return word[1] != '-' || strcspn(word + 2, "=") == strlen(flag->name) ? flag : NULL;
    return NULL;
}

static gboolean read_words(Request *request, int argc, char **argv, GError **error)
{
    g_autoptr(GArray) options = g_array_new(TRUE, TRUE, sizeof(struct option));
    g_autoptr(GString) letters = g_string_new("-:"); // keep the order, and print nothing
    for (const Flag *flag = flag_table; flag->name; flag++) {
        if (!flag_is_for(flag, request->started.command))
            continue;
        int takes = flag->implied ? optional_argument
                    : flag->words ? required_argument
                                  : no_argument;
        g_array_append_vals(options, &(struct option){flag->name, takes, NULL, code_of(flag)}, 1);
        if (flag->letter)
            g_string_append_printf(letters, "%c%s", flag->letter,
                                   takes == required_argument ? ":" : "");
    }
    optind = 0;
    for (int code, at = 1;
         (code = getopt_long(argc, argv, letters->str, (void *)options->data, NULL)) != -1;
         at = optind) {
        gboolean misused = code == '?' || code == ':';
        const Flag *flag = find_flag(request, misused ? optopt : code, argv[at]);
        if (code == 1)
            strv_add(&request->operands, optarg);
        else if (!flag)
            return refuse_unknown(request, argv[at], (void *)options->data, error);
        else if (misused)
            return error_input(error, "--%s takes %s", flag->name, flag->value ?: "no value");
        else if (!take_flag(request, flag, argv, error))
            return FALSE;
    }
    // As with time(1), the words after -- may be one command.
    if (request_is(request, "time") && argc - optind > 1) {
        g_autofree char *command = text_shell_join((const char *const *)argv + optind);
        strv_add(&request->operands, command);
        optind = argc;
    }
    while (optind < argc)
        strv_add(&request->operands, argv[optind++]);
    request->session.quiet |= request->output.style.value == STYLE_NONE;
    const Flag *remote = request_find(request, FLAG_REMOTE);
    return !remote || request->remote.host || request_is(request, "resume") ||
           error_input(error, "--%s goes with --host", remote->name);
}

static char *word_of(const GivenFlag *given)
{
    return g_strconcat("--", given->flag->name, given->text ? "=" : NULL, given->text, NULL);
}

// A hook that was given once for each command is left out, since it does not hold for all of them.
static char **list_command_flags(const Request *request)
{
    char **words = g_new0(char *, 1);
    for (guint i = 0; i < request->given->len; i++) {
        const GivenFlag *given = &g_array_index(request->given, GivenFlag, i);
        const Flag *flag = given->flag;
        g_autofree char *word = word_of(given);
        if (flag->traits & FLAG_PER_COMMAND &&
            (flag->kind != TAKES_LIST || !G_STRUCT_MEMBER(char **, request, flag->offset)[1]))
            strv_add(&words, word);
    }
    return words;
}

Request *request_parse(char **argv, GError **error)
{
    const char *seed_word = g_getenv("ABA_SEED_WORD");
    g_autoptr(Request) request = g_new(Request, 1);
    *request = (Request){
        .started = {g_strdup(argv[0]), g_strdupv(argv + 1), .directory = g_get_current_dir()},
        .operands = g_new0(char *, 1),
        .given = g_array_new(FALSE, FALSE, sizeof(GivenFlag)),
        .texts = g_string_chunk_new(256),
        .run.seed.value = seed_word ? g_str_hash(seed_word) : g_random_int()};
    if (!read_words(request, (int)g_strv_length(argv), argv, error))
        return NULL;
    g_auto(GStrv) flags = request_pass_on(request, request->started.command);
    request->started.repeat = STRV_JOIN(request->operands, flags);
    request->command_flags = list_command_flags(request);
    request->overrides.gate = request_is_gate(request);
    return g_steal_pointer(&request);
}

void request_free(Request *request)
{
    if (!request)
        return;
    for (guint i = 0; i < request->given->len; i++) {
        const GivenFlag *given = &g_array_index(request->given, GivenFlag, i);
        if (given->flag->kind == TAKES_LIST)
            g_clear_pointer((char ***)G_STRUCT_MEMBER_P(request, given->flag->offset), g_strfreev);
    }
    g_array_unref(request->given);
    g_string_chunk_free(request->texts);
    invocation_clear(&request->started);
    g_strfreev(request->operands);
    g_strfreev(request->command_flags);
    g_free(request);
}

void request_amend(Request *request, const Request *later)
{
    for (guint i = 0; i < later->given->len; i++)
        give(request, g_array_index(later->given, GivenFlag, i));
}

char **request_pass_on(const Request *request, const char *command)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (guint i = 0; i < request->given->len;) {
        const GivenFlag *given = &g_array_index(request->given, GivenFlag, i);
        const Flag *flag = given->flag;
        g_autofree char *word = word_of(given);
        guint count = MAX(flag->words, 1);
        for (guint n = 0; n < count && !(flag->traits & FLAG_LOCAL) && flag_is_for(flag, command);
             n++)
            g_strv_builder_add(words, n ? given[n].text : word);
        i += count;
    }
    return g_strv_builder_end(words);
}

const Flag *request_find(const Request *request, FlagTrait trait)
{
    for (guint i = 0; i < request->given->len; i++)
        if (g_array_index(request->given, GivenFlag, i).flag->traits & trait)
            return g_array_index(request->given, GivenFlag, i).flag;
    return NULL;
}
