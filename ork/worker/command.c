#include "worker/command.h"

#include <math.h>

static char *describe(const Option *option)
{
    GString *help = g_string_new(option->help);
    if (option->choice && *option->choice >= 0) {
        g_auto(GStrv) words = g_strsplit(option->value, "|", -1);
        g_string_append_printf(help, " (default %s)", words[*option->choice]);
    } else if (option->number && *option->number == 0 && option->zero_word) {
        g_string_append_printf(help, " (default %s)", option->zero_word);
    } else if (option->number && *option->number >= option->min) {
        g_string_append_printf(help, " (default %d)", *option->number);
    }
    if (option->variable)
        g_string_append_printf(help, " [$%s]", option->variable);
    return g_string_free(help, false);
}

static bool store_number(const Option *option, const char *source, const char *text, GError **error)
{
    bool hexadecimal = g_str_has_prefix(text, "0x");
    gint64 number = 0;
    if (g_strcmp0(text, option->zero_word) != 0 &&
        !g_ascii_string_to_signed(hexadecimal ? text + 2 : text, hexadecimal ? 16 : 10, option->min,
                                  option->max, &number, NULL))
        return error_refuse(error, "%s takes a whole number from %d to %d%s%s, not \"%s\"", source,
                            option->min, option->max, option->zero_word ? " or " : "",
                            option->zero_word ? option->zero_word : "", text);
    *option->number = (int)number;
    return true;
}

static bool store_choice(const Option *option, const char *source, const char *text, GError **error)
{
    g_auto(GStrv) words = g_strsplit(option->value, "|", -1);
    for (int index = 0; words[index]; index++) {
        if (g_str_equal(words[index], text)) {
            *option->choice = index;
            return true;
        }
    }
    return error_refuse(error, "%s takes %s, not \"%s\"", source, option->value, text);
}

/* `given` is the command line's text for it, or NULL. */
static bool store(const Option *option, const char *given, GError **error)
{
    const char *inherited = option->variable ? g_getenv(option->variable) : NULL;
    const char *text = given ? given : inherited;
    if (!text || (!given && text[0] == '\0'))
        return true;
    g_autofree char *flag = g_strconcat("--", option->name, NULL);
    const char *source = given ? flag : option->variable;
    if (option->number)
        return store_number(option, source, text, error);
    if (option->choice)
        return store_choice(option, source, text, error);
    *option->text = g_intern_string(text);
    return true;
}

/* GLib's usage line has an ellipsis, which it prints as "?" in the C locale. */
static void print_as_ascii(const char *text)
{
    g_autoptr(GString) plain = g_string_new(text);
    g_string_replace(plain, "\u2026", "...", 0);
    fputs(plain->str, stdout);
}

bool options_parse(const WorkerCommand *command, char **arguments, const Option *options,
                   const Option *more, GError **error)
{
    g_autofree char *program = g_strconcat("aba-ork ", command->name, NULL);
    g_autofree char *examples = g_strconcat("Examples:\n", command->examples, NULL);
    g_set_prgname(program);
    g_set_print_handler(print_as_ascii);
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    for (; options && options->name; options++)
        g_ptr_array_add(all, (Option *)options);
    for (; more && more->name; more++)
        g_ptr_array_add(all, (Option *)more);
    g_autoptr(GPtrArray) given = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_set_size(given, (int)all->len);
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_summary(context, command->summary);
    g_option_context_set_description(context, examples);
    for (guint index = 0; index < all->len; index++) {
        const Option *option = all->pdata[index];
        g_autofree char *help = describe(option);
        /* As a file name, the text is taken byte for byte under any locale. */
        const GOptionEntry entries[] = {
            {option->name, 0, 0, option->flag ? G_OPTION_ARG_NONE : G_OPTION_ARG_FILENAME,
             option->flag ?: (void *)&given->pdata[index], g_intern_string(help), option->value},
            {0}};
        g_option_context_add_main_entries(context, entries, NULL);
    }

    g_auto(GStrv) rest = g_strdupv(arguments);
    g_autoptr(GError) cause = NULL;
    if (!g_option_context_parse_strv(context, &rest, &cause))
        return error_refuse(error, "%s; see `%s --help`", cause->message, program);
    if (rest[1])
        return error_refuse(error, "unexpected argument \"%s\"; see `%s --help`", rest[1], program);
    for (guint index = 0; index < all->len; index++)
        if (!store(all->pdata[index], given->pdata[index], error))
            return false;
    return true;
}

void metrics_number(const char *name, double value)
{
    if (isfinite(value))
        printf("%s=%.*g\n", name, value == floor(value) ? 15 : 7, value);
}

void metrics_text(const char *name, const char *value)
{
    printf("%s=", name);
    for (const char *next = value && *value ? value : "unknown"; *next; next++)
        putchar(g_ascii_isgraph(*next) ? *next : '_');
    putchar('\n');
}

bool metrics_device(const DrmDevice *device, GError **error)
{
    uint32_t code = 0;
    if (!device_get(device, RKNPU_GET_DRIVER_VERSION, &code, error))
        return false;
    g_autofree char *version =
        g_strdup_printf("%u.%u.%u", code / 10000, code / 100 % 100, code % 100);
    metrics_text("backend", "npu");
    metrics_text("soc", system_soc());
    metrics_text("device", device->path);
    metrics_text("driver", version);
    return true;
}

void metrics_runtime_file(const char *path, FILE *out)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
    if (!file)
        return;
    g_autoptr(GBytes) bytes = g_mapped_file_get_bytes(file);
    g_autofree char *digest = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, bytes);
    fprintf(out, "runtime_sha256=%.16s\n", digest);
}
