// What a cached result depends on. A change in any of it is a miss.
#include "workflow/tune/tune.h"

#include <stdlib.h>

#include "base/text.h"
#include "live/environment.h"
#include "live/ork.h"
#include "live/program.h"
#include "live/record.h"
#include "machine/machine.h"

static json_t *words_to_json(char **words)
{
    json_t *array = words ? json_array() : json_null();
    for (; words && *words; words++)
        json_array_append_new(array, json_from_text(*words));
    return array;
}

static json_t *describe_conditions(const GPtrArray *conditions)
{
    json_t *array = json_array();
    for (guint i = 0; i < conditions->len; i++)
        json_array_append_new(array, json_from_text(condition_text(conditions->pdata[i])));
    return array;
}

static json_t *describe_load(const LoadSpec *load)
{
    return json_pack("[i o i I o o o]", load->kind, json_from_text(load->cpus), load->threads,
                     (json_int_t)load->buffer_bytes, words_to_json(load->argv),
                     json_from_number(load->ramp_s), json_from_number(load->min_rate));
}

json_t *recipe_describe(const Spec *spec, guint case_index, guint arm)
{
    g_autoptr(Recipe) recipe = spec_recipe(spec, case_index, arm);
    json_t *env = json_array(), *pins = json_array();
    for (guint i = 0; i < recipe->env->len; i++) {
        const Assignment *entry = &g_array_index(recipe->env, Assignment, i);
        json_array_append_new(
            env, json_pack("[oo]", json_from_text(entry->name), json_from_text(entry->value)));
    }
    for (guint i = 0; i < recipe->pins->len; i++) {
        const Pin *pin = &g_array_index(recipe->pins, Pin, i);
        double frequency_hz = pin->frequency_hz > G_MAXDOUBLE ? G_MAXDOUBLE : pin->frequency_hz;
        json_array_append_new(pins, json_pack("[ooo]", json_from_text(pin->device),
                                              json_from_text(pin->governor),
                                              json_from_number(frequency_hz)));
    }
    json_t *description =
        json_pack("{so so so so so so so so}", "command", words_to_json(recipe->argv), "prepare",
                  words_to_json(recipe->prepare), "env", env, "require",
                  describe_conditions(recipe->requirements), "assert",
                  describe_conditions(recipe->assertions), "load", describe_load(&recipe->load),
                  "pins", pins, "cpus", json_from_text(recipe->cpus));
    // These are left out when unused, so that cache entries which predate them still match.
    if (recipe->build)
        json_object_set_new(description, "build",
                            json_pack("[ob]", words_to_json(recipe->build), spec->relink));
    if (recipe->input)
        json_object_set_new(description, "input", json_from_text(recipe->input));
    if (recipe->load.paced)
        json_object_set_new(description, "rate", json_from_number(recipe->load.rate));
    if (spec->agree)
        json_object_set_new(description, "agree", words_to_json(spec->agree));
    if (spec->from)
        json_object_set_new(description, "from", json_from_text(g_regex_get_pattern(spec->from)));
    if (spec->until)
        json_object_set_new(description, "until", json_from_text(g_regex_get_pattern(spec->until)));
    for (guint i = 0; i < spec->sensors->len; i++) {
        const Sensor *sensor = &g_array_index(spec->sensors, Sensor, i);
        g_autofree char *name =
            g_strdup_printf("%s %d", sensor->is_counter ? "counter" : "gauge", sensor->metric);
        json_object_set_new(
            description, name,
            json_pack("[oo]", json_from_text(sensor->path),
                      json_from_text(sensor->regex ? g_regex_get_pattern(sensor->regex) : NULL)));
    }
    if (recipe->formulas->len)
        json_object_set_new(description, "formulas", describe_conditions(recipe->formulas));
    return description;
}

// Finds what a recipe does not show: the content of its programs, and their runtime. The answers
// are remembered, since most candidates share them.
typedef struct {
    const Spec *spec;
    MachineSession *session;
    Supervisor *supervisor; // once a command has had to run
    Environments *environments;
    GHashTable *outputs; // by command and environment
} KeyMaker;

char *key_digest(const json_t *key)
{
    char *text = json_dumps(key, JSON_COMPACT | JSON_SORT_KEYS);
    char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    free(text);
    return digest;
}

static char *run_command(KeyMaker *self, char **argv, char **envp, GError **error)
{
    const Spec *spec = self->spec;
    // It takes the machine, since opening a device beside another run can disturb or wedge it.
    if (!self->supervisor)
        self->supervisor = session_supervise(self->session, spec->design->name, error);
    if (!self->supervisor)
        return NULL;
    Launch launch = {.argv = argv,
                     .envp = environments_padded(self->environments, envp,
                                                 supervisor_marker(self->supervisor), 0, 0),
                     .home_cpu = -1,
                     .as_root = spec->as_root,
                     .timeout_s = spec->timeout_s,
                     .grace_s = spec->grace_s};
    const GString *out = program_output(self->supervisor, "the command", launch, error);
    if (!out)
        return NULL;
    // A runtime that is being worked on keeps its version number from build to build.
    g_autofree char *library = spec_read_token(out->str, out->len, "library");
    g_autofree char *text = text_printable(out->str, (gssize)out->len, TRUE);
    return g_strconcat(text, record_sha256(library), NULL);
}

// What the file's `identity` command prints, or else the worker's own, or else "". Borrowed.
static const char *identify_runtime(KeyMaker *self, const Recipe *recipe, GError **error)
{
    const Tuning *tuning = self->spec->tuning;
    g_auto(GStrv) inner = program_inner_command(recipe->argv);
    g_auto(GStrv) argv =
        tuning && tuning->identity ? g_strdupv(tuning->identity) : ork_identity_command(inner);
    if (!argv)
        return "";
    char **envp = environments_add(self->environments, recipe->env);
    g_autofree char *command = text_shell_join((const char *const *)argv);
    g_autofree char *variables = text_shell_join((const char *const *)envp);
    g_autofree char *question = g_strconcat(variables, "\n", command, NULL);
    char *output = g_hash_table_lookup(self->outputs, question);
    if (output)
        return output;
    if ((output = run_command(self, argv, envp, error)))
        g_hash_table_insert(self->outputs, g_steal_pointer(&question), output);
    else
        g_prefix_error(error, "cannot tell the runtime's identity, which the cache needs: ");
    return output;
}

// An entry is filed under its first program, and an interpreter's script, so that two builds each
// keep their own. Whether it still holds is decided by the files that it lists.
static void add_program(char **command, char **envp, json_t *checksums)
{
    g_auto(GStrv) argv = program_inner_command(command);
    g_autofree char *program = program_find(argv[0], envp, NULL, NULL);
    g_autofree char *name = g_utf8_make_valid(argv[0], -1);
    json_object_set_new(checksums, name, json_from_text(record_sha256(program)));
    if (!program_is_called(argv[0], "^((ba|da|z)?sh|python[0-9.]*|perl|ruby|node|lua[0-9.]*)$"))
        return;
    char **script = argv + 1;
    while (*script && **script == '-')
        script++;
    const char *checksum = record_sha256(*script);
    if (checksum) {
        g_autofree char *script_name = g_utf8_make_valid(*script, -1);
        json_object_set_new(checksums, script_name, json_string(checksum));
    }
}

static json_t *describe_metrics(const Spec *spec)
{
    json_t *metrics = json_object();
    for (guint m = 0; m < spec->design->metrics->len; m++) {
        const Metric *metric = design_metric(spec->design, m);
        if (metric->role != ROLE_INFO)
            json_object_set_new(metrics, metric->name,
                                json_pack("{ss ss sb so}", "role", role_names[metric->role], "unit",
                                          metric->unit, "higher", metric->higher_is_better,
                                          "ceiling", json_from_number(metric->ceiling)));
    }
    for (guint i = 0; spec->tuning && i < spec->tuning->effective->len; i++) {
        guint m = g_array_index(spec->tuning->effective, guint, i);
        if (design_metric(spec->design, m)->role == ROLE_INFO)
            json_object_set_new(metrics, design_metric(spec->design, m)->name,
                                json_string("effective"));
    }
    return metrics;
}

// The default's recipe is written out for whoever reads the cache; the others are a checksum.
static json_t *key_of_case(KeyMaker *self, guint case_index, const char *machine, GError **error)
{
    const Spec *spec = self->spec;
    g_autoptr(Recipe) first = spec_recipe(spec, case_index, 0);
    const char *runtime = identify_runtime(self, first, error);
    if (!runtime)
        return NULL;
    json_t *programs = json_object();
    g_autoptr(json_t) space = json_array();
    for (guint arm = 0; arm < spec->design->arms->len; arm++) {
        if (spec->tuning && !spec_allows(spec, case_index, arm))
            continue;
        g_autoptr(Recipe) recipe = spec_recipe(spec, case_index, arm);
        char **envp = environments_add(self->environments, recipe->env);
        // A program that is yet to be built has no checksum, so its build command stands for it.
        add_program(recipe->build ?: recipe->argv, envp, programs);
        if (recipe->prepare)
            add_program(recipe->prepare, envp, programs);
        json_array_append_new(space, json_pack("[so]", design_arm(spec->design, arm)->name,
                                               recipe_describe(spec, case_index, arm)));
    }
    g_autofree char *space_digest = key_digest(space);
    return json_pack("{so so so so ss so so sf}", "machine", json_from_text(machine), "runtime",
                     json_from_text(runtime), "programs", programs, "default",
                     recipe_describe(spec, case_index, 0), "space", space_digest, "setup",
                     words_to_json(spec->setup), "metrics", describe_metrics(spec), "margin",
                     spec->design->margin);
}

// Cases that run the same thing are searched apart, and may end apart, so each keeps its own entry.
static void mark_repeat(json_t *key, const json_t *earlier_keys)
{
    json_int_t repeats = 0;
    for (gsize i = 0; i < json_array_size(earlier_keys); i++)
        repeats += json_equal(json_object_get(json_array_get(earlier_keys, i), "space"),
                              json_object_get(key, "space"));
    if (repeats)
        json_object_set_new(key, "repeat", json_integer(repeats));
}

json_t *keys_of_cases(const Spec *spec, MachineSession *session, GError **error)
{
    g_autoptr(Machine) machine = machine_open(session_options(session)->sysfs, error);
    if (!machine)
        return NULL;
    g_autoptr(json_t) description = machine_describe(machine);
    const char *model = json_get_text(description, "soc", json_get_text(description, "cpu", ""));
    g_autoptr(Environments) environments = environments_new(spec->as_root);
    g_autoptr(GHashTable) outputs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    KeyMaker self = {spec, session, NULL, environments, outputs};
    json_t *keys = json_array();
    for (guint c = 0; keys && c < spec->design->cases->len; c++) {
        json_t *key = key_of_case(&self, c, model, error);
        // Whether an NPU's setting is safe can depend on a fix in the kernel.
        if (json_object_get(description, "npu_driver"))
            json_object_set_new(key, "kernel",
                                json_pack("[OO]", json_object_get(description, "kernel_build"),
                                          json_object_get(description, "npu_driver")));
        mark_repeat(key, keys);
        if (json_array_append_new(keys, key) != 0)
            g_clear_pointer(&keys, json_decref);
    }
    g_clear_pointer(&self.supervisor, supervisor_free);
    return keys;
}
