#include "live/environment.h"

#include <string.h>

#include "base/install.h"
#include "base/rng.h"
#include "process/user.h"

#define PAD_NAME "ABA_PAD"

// A page: that is the range over which the stack's place matters to the caches.
enum { PADDING_RANGE = 4096, PADDING_KEY = 0x706164, FILLER_SIZE = sizeof PAD_NAME "0000=" };

// Always ten digits, so that it takes the same room; and a signed 32-bit number to any reader.
enum { LEAST_SEED = 1000000000, SEED_KEY = 0x73656564 };

struct Environments {
    char **inherited;
    GStringChunk *strings;
    GPtrArray *made; // char **, whose strings are borrowed
    guint most_variables;
    gssize most_excess; // see excess()
    GPtrArray *padded;
    GString *pad;
    char seed[sizeof SEED_VARIABLE "=2147483647"];
};

// Lets a shell or a wrapper find aba-ork. The folder goes last in PATH, to hide none of the user's.
static char **add_own_folder(char **envp)
{
    g_autofree char *own = install_program_dir();
    const char *path = g_environ_getenv(envp, "PATH");
    g_auto(GStrv) folders = g_strsplit(path ? path : "", ":", -1);
    if (g_strv_contains((const char **)folders, own))
        return envp;
    g_autofree char *longer = g_strconcat(path ? path : "/usr/bin:/bin", ":", own, NULL);
    return g_environ_setenv(envp, "PATH", longer, TRUE);
}

Environments *environments_new(gboolean as_root)
{
    Environments *all = g_new0(Environments, 1);
    all->inherited = add_own_folder(as_root ? g_get_environ() : user_environment(g_get_environ()));
    all->strings = g_string_chunk_new(4096);
    all->made = g_ptr_array_new_with_free_func(g_free);
    all->most_excess = G_MINSSIZE;
    all->padded = g_ptr_array_new();
    all->pad = g_string_new(NULL);
    environments_draw_seed(all, 0, 0);
    return all;
}

void environments_free(Environments *all)
{
    g_strfreev(all->inherited);
    g_string_chunk_free(all->strings);
    g_ptr_array_unref(all->made);
    g_ptr_array_unref(all->padded);
    g_string_free(all->pad, TRUE);
    g_free(all);
}

// The bytes that an environment has beyond those of as many fillers.
static gssize excess(char **envp)
{
    gssize bytes = 0;
    for (; *envp; envp++)
        bytes += (gssize)strlen(*envp) + 1 - FILLER_SIZE;
    return bytes;
}

static void remove_matching(GPtrArray *variables, const char *name_pattern)
{
    g_autoptr(GPatternSpec) pattern = g_pattern_spec_new(name_pattern);
    for (guint i = variables->len; i-- > 0;) {
        const char *variable = variables->pdata[i];
        g_autofree char *name = g_strndup(variable, strcspn(variable, "="));
        if (g_pattern_spec_match_string(pattern, name))
            g_ptr_array_remove_index(variables, i);
    }
}

char **environments_add(Environments *all, const GArray *assignments)
{
    GPtrArray *variables = g_ptr_array_new();
    for (char **variable = all->inherited; *variable; variable++)
        if (!g_str_has_prefix(*variable, PAD_NAME) &&
            !g_str_has_prefix(*variable, SEED_VARIABLE "="))
            g_ptr_array_add(variables, *variable);
    for (guint i = 0; i < assignments->len; i++) {
        const Assignment *assignment = &g_array_index(assignments, Assignment, i);
        remove_matching(variables, assignment->name);
        g_autofree char *variable = g_strconcat(assignment->name, "=", assignment->value, NULL);
        if (assignment->value)
            g_ptr_array_add(variables, g_string_chunk_insert_const(all->strings, variable));
    }
    all->most_variables = MAX(all->most_variables, variables->len);
    g_ptr_array_add(variables, NULL);
    char **envp = (char **)g_ptr_array_free(variables, FALSE);
    all->most_excess = MAX(all->most_excess, excess(envp));
    g_ptr_array_add(all->made, envp);
    return envp;
}

void environments_draw_seed(Environments *all, guint64 seed, guint trial)
{
    Rng rng = rng_keyed(seed, SEED_KEY, trial);
    g_snprintf(all->seed, sizeof all->seed, SEED_VARIABLE "=%u",
               (guint)(LEAST_SEED + rng_below(&rng, G_MAXINT32 - LEAST_SEED)));
}

char **environments_padded(Environments *all, char **envp, const char *marker, guint64 seed,
                           guint block)
{
    GPtrArray *padded = all->padded;
    g_ptr_array_set_size(padded, 0);
    // In a run inside a trial, the marker takes the place of the outer run's.
    gsize marker_name_length = strcspn(marker, "=") + 1;
    guint kept = 0;
    for (char **variable = envp; *variable; variable++, kept++)
        if (strncmp(*variable, marker, marker_name_length) != 0)
            g_ptr_array_add(padded, *variable);
    g_ptr_array_add(padded, (char *)marker);
    if (!g_environ_getenv(envp, SEED_VARIABLE))
        g_ptr_array_add(padded, all->seed);
    for (guint n = 0; kept + n < all->most_variables; n++) {
        char filler[FILLER_SIZE];
        g_snprintf(filler, sizeof filler, PAD_NAME "%04x=", n & 0xFFFF);
        g_ptr_array_add(padded, g_string_chunk_insert_const(all->strings, filler));
    }
    Rng rng = rng_keyed(seed, PADDING_KEY, block);
    gsize padding = all->most_excess - excess(envp) + rng_below(&rng, PADDING_RANGE);
    gsize name_length = g_string_assign(all->pad, PAD_NAME "=")->len;
    memset(g_string_set_size(all->pad, name_length + padding)->str + name_length, 'x', padding);
    g_ptr_array_add(padded, all->pad->str);
    g_ptr_array_add(padded, NULL);
    return (char **)padded->pdata;
}
