#include "engine/session.h"

#include "build/git.h"

static const char *only_one(char **list)
{
    return list && list[0] && !list[1] ? list[0] : NULL;
}

// The flags that hold for every command, so that one of them can be measured again on its own.
static char **shared_flags(const CommandSet *set, const Overrides *overrides)
{
    const char *pairs[][2] = {{"--build", set->build},
                              {"--shell", set->shell},
                              {"--setup", set->setup},
                              {"--cleanup", set->cleanup},
                              {"--prepare", only_one(set->prepares)},
                              {"--conclude", only_one(set->concludes)},
                              {"--cpus", set->cpus},
                              {"--input", overrides->input},
                              {"--output", overrides->output},
                              {"--ignore-failure", overrides->ignore_failure}};
    GPtrArray *words = g_ptr_array_new();
    for (guint i = 0; i < G_N_ELEMENTS(pairs); i++)
        if (pairs[i][1])
            g_ptr_array_add(words, g_strconcat(pairs[i][0], "=", pairs[i][1], NULL));
    if (overrides->relink)
        g_ptr_array_add(words, g_strdup("--relink"));
    g_ptr_array_add(words, NULL);
    return (char **)g_ptr_array_free(words, FALSE);
}

static json_t *checkouts_of(const Spec *spec)
{
    g_autoptr(json_t) checkouts = json_object();
    for (guint arm = 0; !spec->tuning && arm < spec->design->arms->len; arm++) {
        g_autoptr(Recipe) recipe = spec_recipe(spec, 0, arm);
        if (recipe->git)
            json_object_set_new(checkouts, design_arm(spec->design, arm)->name,
                                json_from_text(recipe->git));
    }
    return json_object_size(checkouts) ? g_steal_pointer(&checkouts) : NULL;
}

void provenance_record(RunInfo *info, const RunRequest *request)
{
    info->title = request->title && *request->title ? g_strdup(request->title) : NULL;
    info->tree = git_describe_tree();
    info->experiment.checkouts = checkouts_of(request->spec);
    if (request->spec->path || !request->commands)
        return;
    const char *reference = request->command_set->reference;
    g_autoptr(GStrvBuilder) commands = g_strv_builder_new();
    if (reference)
        g_strv_builder_add(commands, reference);
    g_strv_builder_addv(commands, (const char **)request->commands);
    info->experiment.commands = g_strv_builder_end(commands);
    info->experiment.flags = shared_flags(request->command_set, request->overrides);
}
