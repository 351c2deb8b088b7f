#include "engine/session.h"

#include "build/git.h"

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
    if (request->overrides && request->overrides->sets)
        info->experiment.overrides = g_strdupv(request->overrides->sets);
    info->experiment.text = g_strdup(request->spec->text);
    info->experiment.could_slice = spec_could_slice(request->spec);
    info->tree = git_describe_tree();
    info->experiment.checkouts = checkouts_of(request->spec);
    if (request->spec->path || !request->commands)
        return;
    g_autoptr(GStrvBuilder) commands = g_strv_builder_new();
    if (request->reference)
        g_strv_builder_add(commands, request->reference);
    g_strv_builder_addv(commands, (const char **)request->commands);
    info->experiment.commands = g_strv_builder_end(commands);
    info->experiment.flags = g_strdupv(request->command_flags);
}
