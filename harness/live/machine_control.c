// Pins the machine, lets it cool, and reads it between blocks.
#include "live/live.h"

#include <math.h>
#include <time.h>

#include "process/interrupt.h"

static const double POLL_S = 0.25;

static gboolean write_setting(void *supervisor, const char *path, const char *value, GError **error)
{
    return supervisor_set(supervisor, path, value, error);
}

static gboolean pin(MachineControl *control, const Variant *variant, GPtrArray *shortfalls,
                    GError **error)
{
    control->pins_key = variant->pins_key;
    return machine_pin(control->machine, variant->recipe->pins, write_setting, control->supervisor,
                       shortfalls, error);
}

static char *join_distinct(const GPtrArray *texts, const char *separator)
{
    GString *joined = g_string_new(NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < texts->len; i++)
        if (g_hash_table_add(seen, texts->pdata[i]))
            g_string_append_printf(joined, "%s%s", i ? separator : "", (char *)texts->pdata[i]);
    return g_string_free(joined, FALSE);
}

// Tries each distinct set of pins once, and leaves the first variant's. Fills `during` by arm.
static gboolean try_pins(MachineControl *control, const Variants *variants, json_t *during,
                         GPtrArray *shortfalls, GError **error)
{
    g_autoptr(GHashTable) tried = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) outcomes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    gboolean alike = FALSE;
    for (guint i = 0; i < variants->count; i++) {
        if (!g_hash_table_add(tried, (void *)variants->items[i].pins_key))
            continue;
        if (!pin(control, &variants->items[i], shortfalls, error))
            return FALSE;
        json_t *settings = machine_settings(control->machine);
        alike |= !g_hash_table_add(outcomes, json_to_text(settings, FALSE));
        json_object_set_new(during, variants->items[i].name, settings);
    }
    if (alike && shortfalls->len > 0 && !supervisor_is_lost(control->supervisor)) {
        g_autofree char *why = join_distinct(shortfalls, "; ");
        return error_input(
            error, "the arms differ in their governors or clocks, which are not pinned: %s", why);
    }
    return machine_control_before_trial(control, &variants->items[0], error);
}

// The governors that the experiment asks for, or NULL when it leaves every clock alone.
static char *describe_pins(const Variants *variants)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    for (guint arm = 0; arm < variants->arms; arm++) {
        const GArray *pins = variants->items[arm].recipe->pins;
        for (guint i = 0; i < pins->len; i++) {
            const Pin *asked = &g_array_index(pins, Pin, i);
            if (pin_sets_governor(asked))
                g_ptr_array_add(words, asked->governor);
            if (!isnan(asked->frequency_hz))
                g_ptr_array_add(words, "fixed frequency");
        }
    }
    return words->len ? join_distinct(words, ", ") : NULL;
}

gboolean machine_control_begin(MachineControl *control, const Variants *variants, Study *study,
                               GError **error)
{
    g_autoptr(json_t) before = machine_settings(control->machine);
    g_autoptr(json_t) by_arm = json_object();
    g_autoptr(GPtrArray) shortfalls = g_ptr_array_new_with_free_func(g_free);
    if (!try_pins(control, variants, by_arm, shortfalls, error))
        return FALSE;
    // Without a supervisor the shortfalls say nothing of the machine, and no trial will run.
    if (supervisor_is_lost(control->supervisor))
        return TRUE;
    g_autofree char *why = join_distinct(shortfalls, "; ");
    if (shortfalls->len > 0 && control->spec->strict)
        return error_input(
            error, "not pinned: %s. The experiment has `strict: true`, so it is not run", why);
    if (!isnan(control->spec->cool_to_c) && isnan(machine_temperature(control->machine))) {
        if (control->spec->strict)
            return error_input(error,
                               "`cool_to` needs a thermal sensor, and this machine shows none");
        study_keep_note(study, "cool_to did not act: this machine shows no thermal sensor.");
    }

    g_autofree char *asked = describe_pins(variants);
    gboolean pinned = asked && shortfalls->len == 0;
    g_autofree char *summary =
        pinned ? g_strdup(asked)
               : g_strconcat("not pinned: ", asked ? why : "governors kept", NULL);
    MachineSettings *settings = &study->info.settings;
    if (settings->known && settings->pinned != pinned && study->trials->len)
        return error_input(error,
                           "the machine has changed: the run began with \"%s\", and would go on "
                           "with \"%s\". Resume it with the same rights, or start a new run",
                           settings->summary ? settings->summary : "", summary);
    machine_settings_clear(settings);
    *settings =
        (MachineSettings){.known = TRUE,
                          .pinned = pinned,
                          .summary = g_steal_pointer(&summary),
                          .cpus = cpulist_format(&variants->items[0].cpus),
                          .before = g_steal_pointer(&before),
                          .during = machine_settings(control->machine),
                          .by_arm = json_object_size(by_arm) > 1 ? g_steal_pointer(&by_arm) : NULL};
    return TRUE;
}

static double own_cpu_s(const MachineControl *control)
{
    return supervisor_cpu_s(control->supervisor) + (double)clock() / CLOCKS_PER_SEC;
}

// Forgets what happened while no block was running.
static void discard_reading(MachineControl *control)
{
    g_autofree char *disturbance = NULL;
    json_decref(machine_read(control->machine, own_cpu_s(control), &disturbance));
    if (disturbance)
        control->pins_key = NULL;
}

static gboolean is_too_hot(const MachineControl *control)
{
    return !isnan(control->spec->cool_to_c) &&
           machine_temperature(control->machine) > control->spec->cool_to_c;
}

gboolean machine_control_before_block(void *data, GError **error)
{
    MachineControl *control = data;
    // Throttling needs time to pass: wait twice as long after each block that it spoils.
    if (control->disturbed && !interrupt_sleep(ldexp(POLL_S, (int)control->disturbed - 1), error))
        return FALSE;
    double waited_s = 0;
    while (is_too_hot(control)) {
        if (waited_s >= control->spec->timeout_s)
            return error_run(
                error,
                "the machine did not cool to %.0f C within the timeout, and is at %.0f C; "
                "cool it better, or raise `cool_to`",
                control->spec->cool_to_c, machine_temperature(control->machine));
        if (waited_s == 0)
            progress_say(control->progress, "waiting to cool from %.0f C to %.0f C",
                         machine_temperature(control->machine), control->spec->cool_to_c);
        if (!interrupt_sleep(POLL_S, error))
            return FALSE;
        waited_s += POLL_S;
    }
    if (waited_s > 0 || control->disturbed)
        discard_reading(control);
    return TRUE;
}

gboolean machine_control_before_trial(MachineControl *control, const Variant *variant,
                                      GError **error)
{
    g_autoptr(GPtrArray) shortfalls = g_ptr_array_new_with_free_func(g_free);
    return control->pins_key == variant->pins_key || pin(control, variant, shortfalls, error);
}

json_t *machine_control_after_block(void *data, char **disturbance)
{
    MachineControl *control = data;
    json_t *readings = machine_read(control->machine, own_cpu_s(control), disturbance);
    control->disturbed = *disturbance ? MIN(control->disturbed + 1, 5) : 0;
    if (*disturbance)
        control->pins_key = NULL;
    return readings;
}
