#include "build/prerequisites.h"

#include <math.h>
#include <string.h>

#include "base/strv.h"
#include "live/program.h"
#include "live/record.h"
#include "live/revision.h"
#include "meters/meters.h"
#include "process/interrupt.h"

// One build, or one level's pair of hooks.
typedef struct {
    const LevelHooks *hooks; // NULL for a build
    const Variant *first;    // of those that need it
    const char *name;        // of that arm, or of the level
    char **envp;
    GHashTable *slots; // the set of slots that it competes in
    gboolean in_place;
    gboolean displaced; // another has undone it, at some time
    guint runs;
    Keeper *keeper; // holds what a setup left running
    BuildOutputs outputs;
    Relinker *relinker; // once a build has run under `relink`
    char *status;       // why a build's trials cannot be run; or NULL
} Prerequisite;

// Variants that run the same command differ only in their build or setup, so the right one must be
// in place before each trial. A slot (a GPtrArray of Prerequisite) lists those that compete so.
typedef struct {
    Prerequisite *build;
    GPtrArray *setups; // Prerequisite
    GPtrArray *build_slot, *setup_slot;
} Needed;

struct Prerequisites {
    Live *live;
    const Spec *spec;
    Variants *variants;
    Supervisor *supervisor;
    Progress *progress;
    Study *study;
    GPtrArray *all;     // Prerequisite, owned
    GHashTable *by_key; // Prerequisite
    GHashTable *slots;  // owned, by key
    GStringChunk *keys; // of both tables; equal keys are one pointer
    Needed *needed;     // by variant
    json_t *record;     // of the variant whose trial is next, once it has been seen to run
};

static void prerequisite_free(void *data)
{
    Prerequisite *item = data;
    g_hash_table_unref(item->slots);
    build_outputs_clear(&item->outputs);
    g_clear_pointer(&item->relinker, relinker_free);
    g_free(item->status);
    g_free(item);
}

// Equal for equal arguments, and in the same worktree. Any list may be NULL.
static const char *key_of(Prerequisites *self, const char *kind, const Variant *variant,
                          char **first, char **second, char **third)
{
    g_autoptr(GString) key = g_string_new(kind);
    char **lists[] = {STRV(variant->directory), first, second, third};
    for (guint i = 0; i < G_N_ELEMENTS(lists); i++) {
        g_string_append_c(key, '\n');
        for (char **word = lists[i]; word && *word; word++)
            g_string_append_printf(key, "%zu:%s", strlen(*word), *word);
    }
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key->str, -1);
    return g_string_chunk_insert_const(self->keys, digest);
}

static GPtrArray *slot_for(Prerequisites *self, const char *key)
{
    if (!g_hash_table_contains(self->slots, key))
        g_hash_table_insert(self->slots, (char *)key, g_ptr_array_new());
    return g_hash_table_lookup(self->slots, key);
}

// Makes one like `model`, unless there is one with that key, and enters it in `slot` (or NULL).
static Prerequisite *prerequisite_for(Prerequisites *self, const char *key, Prerequisite model,
                                      GPtrArray *slot)
{
    Prerequisite *item = g_hash_table_lookup(self->by_key, key);
    if (!item) {
        model.slots = g_hash_table_new(NULL, NULL);
        g_ptr_array_add(self->all, item = g_memdup2(&model, sizeof model));
        g_hash_table_insert(self->by_key, (char *)key, item);
    }
    if (slot && g_hash_table_add(item->slots, slot))
        g_ptr_array_add(slot, item);
    return item;
}

static Needed *needed_by(const Prerequisites *self, const Variant *variant)
{
    return &self->needed[variant - self->variants->items];
}

// Builds differ if their environments do, as with CFLAGS. Such a variable may be meant for the
// build alone, and their trials may run one program, so the slot's key leaves the environment out.
static void add_build(Prerequisites *self, const Variant *variant)
{
    const Recipe *recipe = variant->recipe;
    Needed *needed = needed_by(self, variant);
    needed->build_slot = slot_for(self, key_of(self, "builds", variant, recipe->argv, NULL, NULL));
    if (!recipe->build)
        return;
    Prerequisite model = {NULL, variant, recipe->git ?: variant->name, variant->envp,
                          .in_place = recipe->git != NULL};
    const char *key = key_of(self, "build", variant, recipe->build, variant->envp, NULL);
    needed->build = prerequisite_for(self, key, model, needed->build_slot);
    build_outputs_add_command(&needed->build->outputs, recipe->argv, variant->directory);
}

static void add_setups(Prerequisites *self, const Variant *variant)
{
    const Recipe *recipe = variant->recipe;
    Needed *needed = needed_by(self, variant);
    needed->setup_slot = slot_for(
        self, key_of(self, "setups", variant, recipe->argv, variant->envp, recipe->prepare));
    needed->setups = g_ptr_array_new();
    for (guint i = 0; i < recipe->hooks->len; i++) {
        const LevelHooks *hooks = &g_array_index(recipe->hooks, LevelHooks, i);
        Prerequisite model = {hooks, variant, hooks->level, .envp = NULL};
        g_autofree char *kind = g_strdup_printf("setup %u %s", hooks->factor, hooks->level);
        const char *key =
            key_of(self, kind, variant, hooks->setup, hooks->cleanup, hooks->ready.argv);
        Prerequisite *item =
            prerequisite_for(self, key, model, hooks->setup ? needed->setup_slot : NULL);
        if (!item->envp)
            item->envp = environments_add(self->variants->environments, hooks->env);
        g_ptr_array_add(needed->setups, item);
    }
}

Prerequisites *prerequisites_new(Live *live, Study *study)
{
    Prerequisites self = {
        live,
        live->control.spec,
        live->variants,
        live->control.supervisor,
        live->control.progress,
        study,
        g_ptr_array_new_with_free_func(prerequisite_free),
        g_hash_table_new(NULL, NULL),
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
        g_string_chunk_new(1024),
        .needed = g_new0(Needed, live->variants->count)};
    return g_memdup2(&self, sizeof self);
}

void prerequisites_free(Prerequisites *self)
{
    for (guint i = 0; i < self->variants->count; i++)
        g_clear_pointer(&self->needed[i].setups, g_ptr_array_unref);
    g_free(self->needed);
    g_hash_table_unref(self->slots);
    g_hash_table_unref(self->by_key);
    g_string_chunk_free(self->keys);
    g_ptr_array_unref(self->all);
    g_free(self);
}

static Launch prerequisite_launch(const Prerequisites *self, const Prerequisite *item, char **argv)
{
    Launch launch = live_launch(self->live, item->first, argv, 0);
    launch.envp = environments_padded(self->variants->environments, item->envp,
                                      supervisor_marker(self->supervisor), 0, 0);
    launch.timeout_s = item->hooks ? launch.timeout_s : INFINITY;
    return launch;
}

static gboolean run_build(Prerequisites *self, Prerequisite *item, GError **error)
{
    const Recipe *recipe = item->first->recipe;
    if (!item->runs++ && !self->progress->quiet && !self->spec->tuning)
        progress_say(self->progress, "building %s", item->name);
    g_autofree char *what =
        g_strdup_printf(recipe->git ? "the build of %s" : "the build of '%s'", item->name);
    Launch launch = prerequisite_launch(self, item, recipe->build);
    gint64 began_ns = recipe->git ? record_moment_ns() : 0;
    gboolean was_built = item->relinker != NULL;
    if (self->spec->relink && !was_built)
        item->relinker = relinker_new(self->supervisor, what, self->study);
    // The first trial runs a plain build, and shows which programs the later ones must move.
    gboolean built = !item->relinker ? program_run(self->supervisor, what, launch, error)
                     : was_built && self->record
                         ? relinker_move(item->relinker, launch, self->record, error)
                         : relinker_build(item->relinker, launch, error);
    if (recipe->git)
        revision_note_work(launch.directory, began_ns);
    return built;
}

static gboolean run_first_build(Prerequisites *self, Prerequisite *item, GError **error)
{
    Launch launch = prerequisite_launch(self, item, item->first->recipe->build);
    Openings *openings = stand_ins_watch_build(&launch);
    gboolean built = run_build(self, item, error);
    stand_ins_keep_build(launch.directory, openings);
    return built;
}

static gboolean take_down(Prerequisites *self, Prerequisite *item, GError **error)
{
    item->in_place = FALSE;
    if (!item->hooks)
        return TRUE;
    g_autofree char *what = g_strdup_printf("the cleanup hook of '%s'", item->name);
    gboolean clean = !item->hooks->cleanup ||
                     program_run(self->supervisor, what,
                                 prerequisite_launch(self, item, item->hooks->cleanup), error);
    Keeper *keeper = g_steal_pointer(&item->keeper);
    return clean && (!keeper || keeper_end(self->supervisor, keeper, error));
}

static gboolean displace(Prerequisites *self, Prerequisite *item, GError **error)
{
    if (!self->live->prerequisites.alternate && !self->progress->quiet && !self->spec->relink)
        progress_say(self->progress,
                     item->hooks
                         ? "some arms differ only in `setup`, so it runs before each trial; "
                           "a port or a path for each would let it run once"
                         : "the builds share a program, so it is rebuilt before each trial; "
                           "a name for each would let it be built once");
    self->live->prerequisites.alternate = item->displaced = TRUE;
    return take_down(self, item, error);
}

// The builds, or the setups of its factor, that share a slot with `item` and are in place.
static GPtrArray *rivals_of(const Prerequisite *item)
{
    GPtrArray *rivals = g_ptr_array_new();
    GHashTableIter slots;
    g_hash_table_iter_init(&slots, item->slots);
    for (GPtrArray *slot; g_hash_table_iter_next(&slots, (void **)&slot, NULL);)
        for (guint i = 0; i < slot->len; i++) {
            Prerequisite *other = slot->pdata[i];
            if (other != item && other->in_place && !g_ptr_array_find(rivals, other, NULL) &&
                (!item->hooks || other->hooks->factor == item->hooks->factor))
                g_ptr_array_add(rivals, other);
        }
    return rivals;
}

// make does not see that its flags have changed, and would leave one arm with another's program.
static void suspect_build(Prerequisites *self, Prerequisite *item, const Prerequisite *before)
{
    if (before->outputs.wrote && builds_must_differ(item->first, before->first))
        item->status = g_strdup_printf("require: its build left the program as that of '%s' made "
                                       "it; force the build, as with make -B",
                                       before->name);
    else
        study_keep_note(self->study,
                        "Some arms share a program that their builds left as it was. If it should "
                        "differ, force the build, as with make -B; if not, use `setup`.");
}

static gboolean put_build(Prerequisites *self, Prerequisite *item, GError **error)
{
    g_autoptr(GPtrArray) rivals = rivals_of(item);
    build_outputs_changed(&item->outputs);
    g_autoptr(GError) cause = NULL;
    item->in_place = run_build(self, item, &cause);
    gboolean wrote = build_outputs_changed(&item->outputs);
    item->outputs.wrote |= wrote;
    if (item->in_place && !wrote && rivals->len && item->outputs.any && item->runs == 1)
        suspect_build(self, item, rivals->pdata[0]);
    for (guint i = 0; i < self->all->len; i++) {
        Prerequisite *other = self->all->pdata[i];
        if (other != item && !other->hooks && other->in_place && !other->first->directory &&
            (build_outputs_changed(&other->outputs) || g_ptr_array_find(rivals, other, NULL)) &&
            !displace(self, other, error))
            return FALSE;
    }
    if (!cause)
        return TRUE;
    if (!self->spec->tuning || interrupt_signal() || item->first == self->variants->items) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return FALSE;
    }
    // A candidate that does not build is out of the search, which goes on.
    progress_say(self->progress, "%s", cause->message);
    item->status = g_strdup("build: it failed");
    return TRUE;
}

static gboolean put_setup(Prerequisites *self, Prerequisite *item, GError **error)
{
    g_autoptr(GPtrArray) rivals = rivals_of(item);
    for (guint i = 0; i < rivals->len; i++)
        if (!displace(self, rivals->pdata[i], error))
            return FALSE;
    // Half a setup needs its cleanup as much as a whole one.
    item->in_place = TRUE;
    if (!item->hooks->setup)
        return TRUE;
    g_autofree char *what = g_strdup_printf("the setup hook of '%s'", item->name);
    Launch launch = prerequisite_launch(self, item, item->hooks->setup);
    launch.keep_children = TRUE;
    // The first run is a check, and if it alternates the second serves a warm-up. Neither is timed.
    launch.traced = item->runs++ < 2;
    gint64 began_ns = record_moment_ns();
    if (!server_start(self->supervisor, what, launch, &item->hooks->ready, error))
        return FALSE;
    item->keeper = keeper_latest(self->supervisor);
    if (launch.directory)
        revision_note_work(launch.directory, began_ns);
    return TRUE;
}

static gboolean put_in_place(Prerequisites *self, const Needed *needed, gboolean rebuild,
                             GError **error)
{
    for (guint i = 0; i < needed->setup_slot->len; i++) {
        Prerequisite *other = needed->setup_slot->pdata[i];
        if (other->in_place && !g_ptr_array_find(needed->setups, other, NULL) &&
            !displace(self, other, error))
            return FALSE;
    }
    Prerequisite *build = needed->build;
    if (build && !build->status && (rebuild || !build->in_place) && !put_build(self, build, error))
        return FALSE;
    for (guint i = 0; i < needed->setups->len; i++) {
        Prerequisite *setup = needed->setups->pdata[i];
        if (!setup->in_place && !put_setup(self, setup, error))
            return FALSE;
    }
    return TRUE;
}

// Someone who compares HEAD with another commit may well believe that their edits are measured.
static void note_unmeasured_edits(const Prerequisites *self)
{
    const RunInfo *info = &self->study->info;
    gboolean at_head = FALSE;
    for (guint i = 0; i < self->variants->count; i++) {
        const char *revision = self->variants->items[i].recipe->git;
        if (!revision || g_str_equal(revision, WORKING_TREE))
            return;
        at_head |= g_strcmp0(json_get_text(info->experiment.revisions, revision, ""),
                             info->tree.commit) == 0;
    }
    if (at_head && info->tree.dirty && !info->workflow)
        study_keep_note(self->study, "Your uncommitted changes were not measured; the revision . "
                                     "stands for them, as in --git HEAD .");
}

gboolean prerequisites_check_out(Prerequisites *self, Worktrees *worktrees, GError **error)
{
    note_unmeasured_edits(self);
    gboolean any = FALSE;
    for (guint i = 0; i < self->variants->count; i++)
        any |= recipe_has_stages(self->variants->items[i].recipe);
    for (guint i = 0; any && i < self->variants->count; i++) {
        Variant *variant = &self->variants->items[i];
        const Recipe *recipe = variant->recipe;
        gboolean fresh = FALSE;
        if (recipe->git) {
            const char *build = key_of(self, "", variant, recipe->build,
                                       recipe->build ? variant->envp : NULL, NULL);
            variant->directory = worktrees_get(worktrees, recipe->git, build, &fresh, error);
            if (!variant->directory)
                return FALSE;
        }
        if (!g_strcmp0(recipe->git, WORKING_TREE) && !variant->left_out)
            variant->left_out = git_left_out();
        add_build(self, variant);
        add_setups(self, variant);
        if (fresh && recipe->build && !run_first_build(self, self->needed[i].build, error))
            return FALSE;
    }
    return TRUE;
}

// Setups that run side by side may still claim one port, and nothing would show it.
static void note_shared_commands(Prerequisites *self)
{
    for (guint i = 0; i < self->variants->count && !self->live->prerequisites.alternate; i++) {
        const Needed *arm = &self->needed[i],
                     *base = needed_by(self, self->variants->items[i].baseline);
        if (arm->build_slot == base->build_slot && arm->setup_slot->len && base->setup_slot->len &&
            arm->setup_slot->pdata[0] != base->setup_slot->pdata[0])
            study_keep_note(self->study,
                            "The levels' setups were in place side by side, and the arms run one "
                            "command; its environment must tell it which to use.");
    }
}

static gboolean make_ready(void *data, const Variant *variant, char **status, GError **error)
{
    Prerequisites *self = data;
    if (!self->all->len)
        return TRUE;
    // The baseline often follows itself, and the other arms never do. If a setup that alternates
    // stayed in place between those trials, only the baseline would meet a warm server.
    const Needed *needed = needed_by(self, variant);
    for (guint i = needed->setups->len; i-- > 0;) {
        Prerequisite *setup = needed->setups->pdata[i];
        if (setup->in_place && setup->displaced && !take_down(self, setup, error))
            return FALSE;
    }
    self->record = record_of(self->study, variant);
    gboolean rebuild =
        (self->spec->relink && self->record) || (needed->build && needed->build->displaced);
    if (!put_in_place(self, needed, rebuild, error))
        return FALSE;
    g_ptr_array_set_size(variant->keepers, 0);
    for (guint i = 0; i < needed->setups->len; i++) {
        const Prerequisite *setup = needed->setups->pdata[i];
        if (setup->keeper)
            g_ptr_array_add(variant->keepers, setup->keeper);
    }
    *status = needed->build ? g_strdup(needed->build->status) : NULL;
    return TRUE;
}

gboolean prerequisites_begin(Prerequisites *self, GError **error)
{
    self->live->prerequisites.ready = make_ready;
    self->live->prerequisites.data = self;
    for (guint i = 0; self->all->len && i < self->variants->count; i++)
        if (!self->needed[i].build && self->needed[i].build_slot->len)
            return error_input(error,
                               "'%s' has no `build`, and runs the command that the build of '%s' "
                               "makes; give it a `build` too, or give the programs two names",
                               self->variants->items[i].name,
                               ((Prerequisite *)self->needed[i].build_slot->pdata[0])->name);
    if (!self->all->len || self->spec->tuning)
        return TRUE;
    for (guint i = 0; i < self->variants->count; i++)
        if (!put_in_place(self, &self->needed[i], FALSE, error))
            return FALSE;
    note_shared_commands(self);
    return TRUE;
}

void prerequisites_end(Prerequisites *self)
{
    for (guint i = self->all->len; i-- > 0;) {
        Prerequisite *item = self->all->pdata[i];
        g_autoptr(GError) untidy = NULL;
        // What it left running stays for the file's own cleanup hook, and ends with the run.
        item->keeper = NULL;
        // A worktree is thrown away, but the user's own tree must not keep a padded program.
        gboolean padded =
            item->relinker && !item->first->directory && relinker_has_moved(item->relinker);
        if (padded ? !relinker_build(item->relinker,
                                     prerequisite_launch(self, item, item->first->recipe->build),
                                     &untidy)
                   : item->in_place && !take_down(self, item, &untidy))
            progress_say(self->progress, "warning: %s", untidy->message);
    }
}
