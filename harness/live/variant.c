#include "live/variant.h"

#include <string.h>

#include "live/ork.h"
#include "live/program.h"
#include "process/user.h"

static const char *intern_pins(const GArray *pins)
{
    g_autoptr(GString) key = g_string_new(NULL);
    for (guint i = 0; i < pins->len; i++) {
        const Pin *pin = &g_array_index(pins, Pin, i);
        g_string_append_printf(key, "%s %s %a\n", pin->device ? pin->device : "",
                               pin->governor ? pin->governor : "", pin->frequency_hz);
    }
    return g_intern_string(key->str);
}

static cpu_set_t without(const cpu_set_t *all, const cpu_set_t *taken)
{
    cpu_set_t both, rest;
    CPU_AND(&both, all, taken);
    CPU_XOR(&rest, all, &both);
    return rest;
}

// The CPUs of trials that name none. Loads keep off them. Arms without a load get the same ones,
// or the CPUs that a loaded arm lacks would look like an effect of the load.
static gboolean default_cpus(const Variants *variants, const Machine *machine,
                             const cpu_set_t *allowed, cpu_set_t *cpus, GError **error)
{
    gboolean unplaced_load = FALSE;
    *cpus = *allowed;
    for (guint i = 0; i < variants->count; i++) {
        const LoadSpec *load = &variants->items[i].recipe->load;
        cpu_set_t named;
        unplaced_load |= load->kind != LOAD_NONE && !load->cpus;
        if (load->kind == LOAD_NONE || !load->cpus)
            continue;
        if (!machine_cpus(machine, load->cpus, &named, error))
            return FALSE;
        *cpus = without(cpus, &named);
    }
    if (!unplaced_load || !CPU_EQUAL(cpus, allowed))
        return TRUE;
    CPU_ZERO(cpus);
    for (int n = (CPU_COUNT(allowed) + 1) / 2; n > 0; n--) {
        cpu_set_t rest = without(allowed, cpus);
        int best = machine_home_cpu(machine, &rest);
        CPU_SET(best, cpus);
    }
    return TRUE;
}

static gboolean place(Variant *variant, const Machine *machine, const cpu_set_t *allowed,
                      cpu_set_t cpus, GError **error)
{
    const Recipe *recipe = variant->recipe;
    if (recipe->cpus && !machine_cpus(machine, recipe->cpus, &cpus, error))
        return FALSE;
    cpu_set_t load_cpus = without(allowed, &cpus);
    if (recipe->load.cpus && !machine_cpus(machine, recipe->load.cpus, &load_cpus, error))
        return FALSE;
    cpu_set_t common;
    CPU_AND(&common, &cpus, &load_cpus);
    if (CPU_COUNT(&cpus) == 0 || (recipe->load.kind != LOAD_NONE &&
                                  (CPU_COUNT(&load_cpus) == 0 || CPU_COUNT(&common) > 0))) {
        g_autofree char *list = cpulist_format(allowed);
        return error_input(error,
                           "a trial and its load each need CPUs of their own, out of %s here; "
                           "divide them with `system: {cpus: ...}` and `load: {cpus: ...}`",
                           list);
    }
    variant->cpus = cpus;
    variant->load_cpus = load_cpus;
    variant->home_cpu = machine_home_cpu(machine, &cpus);
    return TRUE;
}

Variants *variants_new(const Spec *spec, const Machine *machine, GError **error)
{
    g_autoptr(Variants) variants = g_new0(Variants, 1);
    variants->arms = spec->design->arms->len;
    variants->count = spec->design->cases->len * variants->arms;
    variants->items = g_new0(Variant, variants->count);
    g_autofree guint *baselines = design_baselines(spec->design);
    variants->environments = environments_new(spec->as_root);
    variants->hook_envp = environments_add(variants->environments, spec->env);
    for (guint i = 0; i < variants->count; i++) {
        Variant *variant = &variants->items[i];
        guint case_index = variant->case_index = i / variants->arms;
        guint arm = variant->arm = i % variants->arms;
        variant->name = design_arm(spec->design, arm)->name;
        variant->baseline = variants_get(variants, case_index, baselines[arm]);
        variant->keepers = g_ptr_array_new();
        variant->recipe = spec_recipe(spec, case_index, arm);
        variant->envp = environments_add(variants->environments, variant->recipe->env);
        variant->pins_key = intern_pins(variant->recipe->pins);
        if (user_invoker() && !spec->as_root)
            variant->guard = ork_guard_command(variant->recipe->argv);
    }

    cpu_set_t allowed, cpus;
    CPU_ZERO(&allowed);
    sched_getaffinity(0, sizeof allowed, &allowed);
    if (!default_cpus(variants, machine, &allowed, &cpus, error))
        return NULL;
    for (guint i = 0; i < variants->count; i++)
        if (!ork_check_command(variants->items[i].recipe->argv, error) ||
            !machine_check_pins(machine, variants->items[i].recipe->pins, error) ||
            !place(&variants->items[i], machine, &allowed, cpus, error))
            return NULL;
    return g_steal_pointer(&variants);
}

void variants_free(Variants *variants)
{
    for (Variant *each = variants->items; each < variants->items + variants->count; each++) {
        recipe_free(each->recipe);
        g_free(each->program);
        g_free(each->prepare_program);
        g_free(each->conclude_program);
        g_free(each->load_program);
        g_strfreev(each->guard);
        g_clear_pointer(&each->left_out, g_ptr_array_unref);
        g_clear_pointer(&each->seen.files, g_hash_table_unref);
        g_clear_pointer(&each->seen.ends, g_array_unref);
        g_clear_pointer(&each->seen.lives, g_array_unref);
        g_free(each->seen.tree);
        g_free(each->seen.server);
        g_free(each->seen.lost_product);
        g_ptr_array_unref(each->keepers);
        g_strfreev(each->inert);
        g_strfreev(each->marks);
        g_strfreev(each->agreed);
    }
    g_free(variants->items);
    environments_free(variants->environments);
    g_free(variants);
}

static gboolean find(const Variant *variant, char **argv, char **program, GError **error)
{
    if (argv && !*program)
        *program = program_find(argv[0], variant->envp, variant->directory, error);
    return !argv || *program;
}

gboolean variants_find_programs(Variants *variants, gboolean built, GError **error)
{
    for (guint i = 0; i < variants->count; i++) {
        Variant *variant = &variants->items[i];
        const Recipe *recipe = variant->recipe;
        if (recipe_has_stages(recipe) && !built)
            continue;
        // `prepare`, or a build that is yet to run, may be what makes the program.
        if ((recipe->prepare || (recipe->build && !recipe->git)) && strchr(recipe->argv[0], '/') &&
            !variant->program)
            variant->program = g_strdup(recipe->argv[0]);
        if (!find(variant, recipe->argv, &variant->program, error) ||
            !find(variant, recipe->prepare, &variant->prepare_program, error) ||
            !find(variant, recipe->conclude, &variant->conclude_program, error) ||
            !find(variant, recipe->load.argv, &variant->load_program, error))
            return FALSE;
    }
    return TRUE;
}
