#include "build/prerequisites.h"

#include <string.h>
#include <sys/stat.h>

#include "live/program.h"

void build_outputs_clear(BuildOutputs *outputs)
{
    g_clear_pointer(&outputs->programs, g_ptr_array_unref);
    g_clear_pointer(&outputs->stamp, g_free);
}

void build_outputs_add_command(BuildOutputs *outputs, char **argv, const char *directory)
{
    outputs->programs = outputs->programs ?: g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) words = program_inner_command(argv);
    for (char **word = words; *word; word++) {
        g_autofree char *path = directory && !g_path_is_absolute(*word)
                                    ? g_build_filename(directory, *word, NULL)
                                    : g_strdup(*word);
        if (strchr(*word, '/') &&
            !g_ptr_array_find_with_equal_func(outputs->programs, path, g_str_equal, NULL))
            g_ptr_array_add(outputs->programs, g_steal_pointer(&path));
    }
}

gboolean build_outputs_changed(BuildOutputs *outputs)
{
    GString *stamp = g_string_new(NULL);
    struct stat file;
    for (guint i = 0; i < outputs->programs->len; i++)
        if (stat(outputs->programs->pdata[i], &file) == 0 && S_ISREG(file.st_mode) &&
            file.st_mode & S_IXUSR)
            g_string_append_printf(stamp, "%u %ju %jd %jd.%ld\n", i, (uintmax_t)file.st_ino,
                                   (intmax_t)file.st_size, (intmax_t)file.st_ctim.tv_sec,
                                   file.st_ctim.tv_nsec);
    g_autofree char *before = outputs->stamp;
    outputs->any = stamp->len > 0;
    outputs->stamp = g_string_free(stamp, FALSE);
    return g_strcmp0(before, outputs->stamp) != 0;
}

static gboolean is_compiler_variable(const char *variable)
{
    return g_regex_match_simple("^(CC|CXX|FC|LDLIBS|[A-Z]*FLAGS)=", variable, G_REGEX_RAW, 0);
}

static gboolean has_own_compiler_variable(char **envp, char **others)
{
    for (; *envp; envp++)
        if (!g_strv_contains((const char *const *)others, *envp) && is_compiler_variable(*envp))
            return TRUE;
    return FALSE;
}

gboolean builds_must_differ(const Variant *one, const Variant *other)
{
    return !g_strv_equal((const char **)one->recipe->build, (const char **)other->recipe->build) ||
           has_own_compiler_variable(one->envp, other->envp) ||
           has_own_compiler_variable(other->envp, one->envp);
}

// What tells this variant's machine code from another's, or NULL if it runs none of the user's.
static char *describe_code(const Variant *variant)
{
    const Recipe *recipe = variant->recipe;
    g_autofree char *build = recipe->build ? g_strjoinv(" ", recipe->build) : NULL;
    g_auto(BuildOutputs) outputs = {0};
    build_outputs_add_command(&outputs, recipe->argv, variant->directory);
    g_autoptr(GString) code = g_string_new(build);
    // An interpreter from elsewhere is the same program at every revision.
    for (guint i = 0; i < outputs.programs->len; i++)
        if (program_is_compiled(outputs.programs->pdata[i]) &&
            (!recipe->git || path_inside(variant->directory, outputs.programs->pdata[i])))
            g_string_append_printf(code, "\n%s", (char *)outputs.programs->pdata[i]);
    for (char **variable = variant->envp; build && *variable; variable++)
        if (is_compiler_variable(*variable))
            g_string_append_printf(code, "\n%s", *variable);
    return code->len ? g_strconcat(code->str, "\n", variant->directory, NULL) : NULL;
}

static gboolean draws_own_layout(const Recipe *recipe)
{
    for (char **word = recipe->prepare; word && *word; word++)
        if (strstr(*word, SEED_VARIABLE))
            return TRUE;
    return FALSE;
}

json_t *builds_number_arms(const Spec *spec, const Variants *variants)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(json_t) by_arm = json_object();
    for (guint arm = 0; arm < variants->arms && !spec->relink && !spec->tuning; arm++) {
        const Variant *variant = &variants->items[arm];
        char *code = draws_own_layout(variant->recipe) ? NULL : describe_code(variant);
        if (!code)
            continue;
        guint number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, code));
        number = number ?: g_hash_table_size(numbers) + 1;
        g_hash_table_insert(numbers, code, GUINT_TO_POINTER(number));
        json_object_set_new(by_arm, variant->name, json_integer(number));
    }
    return g_hash_table_size(numbers) > 1 ? g_steal_pointer(&by_arm) : NULL;
}
