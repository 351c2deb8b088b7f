// Shows the tests, as JSON, what `aba plan` does not: every recipe, and what is read from an
// output.
//
//     spec-probe FILE OUTPUT-FILE FACTORS-OR-NOTHING [flags of aba plan]
#include <math.h>
#include <stdio.h>

#include "base/file.h"
#include "base/strv.h"
#include "model/design.h"
#include "workflow/request.h"

static json_t *from_words(char **words)
{
    json_t *list = words ? json_array() : json_null();
    for (; words && *words; words++)
        json_array_append_new(list, json_from_text(*words));
    return list;
}

static json_t *from_limit(double value)
{
    return isinf(value) ? json_string("inf") : json_from_number(value);
}

static json_t *from_env(const GArray *env)
{
    json_t *list = json_array();
    for (guint i = 0; i < env->len; i++) {
        const Assignment *entry = &g_array_index(env, Assignment, i);
        json_array_append_new(list, json_pack("[s, s?]", entry->name, entry->value));
    }
    return list;
}

static json_t *from_pins(const GArray *pins)
{
    json_t *list = json_array();
    for (guint i = 0; i < pins->len; i++) {
        const Pin *pin = &g_array_index(pins, Pin, i);
        json_array_append_new(list, json_pack("[s?, s?, o]", pin->device, pin->governor,
                                              from_limit(pin->frequency_hz)));
    }
    return list;
}

static json_t *from_load(const LoadSpec *load)
{
    static const char *const kinds[] = {"none", "spin", "memory", "command"};
    return json_pack("{ss, ss?, si, sI, so, so, so}", "kind", kinds[load->kind], "cpus", load->cpus,
                     "threads", load->threads, "buffer", (json_int_t)load->buffer_bytes, "argv",
                     from_words(load->argv), "ramp", json_from_number(load->ramp_s), "min_rate",
                     json_from_number(load->min_rate));
}

static json_t *from_recipe(const Spec *spec, guint case_index, guint arm, const double *values)
{
    g_autoptr(Recipe) recipe = spec_recipe(spec, case_index, arm);
    g_autofree char *unmet = conditions_check(recipe->requirements, values);
    g_autofree char *wrong = conditions_check(recipe->assertions, values);
    return json_pack("{so, so, so, so, so, ss?, ss?, so, ss?, ss?, sb}", "argv",
                     from_words(recipe->argv), "prepare", from_words(recipe->prepare), "env",
                     from_env(recipe->env), "load", from_load(&recipe->load), "pins",
                     from_pins(recipe->pins), "cpus", recipe->cpus, "git", recipe->git, "build",
                     from_words(recipe->build), "require", unmet, "assert", wrong, "allowed",
                     spec_allows(spec, case_index, arm));
}

static json_t *from_recipes(const Spec *spec, const double *values)
{
    json_t *cases = json_object();
    for (guint c = 0; c < spec->design->cases->len; c++) {
        json_t *arms = json_object();
        for (guint a = 0; a < spec->design->arms->len; a++)
            json_object_set_new(arms, design_arm(spec->design, a)->name,
                                from_recipe(spec, c, a, values));
        json_object_set_new(cases, design_case(spec->design, c)->name, arms);
    }
    return cases;
}

static json_t *from_tuning(const Tuning *tuning)
{
    if (!tuning)
        return json_null();
    json_t *knobs = json_array(), *effective = json_array();
    for (size_t k = 0; k < json_array_size(tuning->knobs); k++) {
        const json_t *knob = json_array_get(tuning->knobs, k);
        json_array_append_new(knobs, json_pack("[OOO]", json_object_get(knob, "name"),
                                               json_object_get(knob, "env"),
                                               json_object_get(knob, "values")));
    }
    for (guint i = 0; i < tuning->effective->len; i++)
        json_array_append_new(effective, json_integer(g_array_index(tuning->effective, guint, i)));
    return json_pack("{so, so, ss?, so}", "knobs", knobs, "effective", effective, "confirm",
                     tuning->confirm, "identity", from_words(tuning->identity));
}

static json_t *from_spec(const Spec *spec, const char *out, gsize length)
{
    guint count = spec->design->metrics->len;
    g_autofree double *values = g_new(double, count);
    for (guint m = 0; m < count; m++)
        values[m] = NAN;
    g_autofree char *status = spec_read_metrics(spec, spec->design->metrics,
                                                (Captured){out, length}, (Captured){0}, values);
    json_t *read = json_object();
    for (guint m = 0; m < count; m++)
        if (spec->sources[m] <= SOURCE_JSON)
            json_object_set_new(read, design_metric(spec->design, m)->name,
                                json_from_number(values[m]));
    return json_pack("{so, so, so, ss?, si, so, so, so, so, so, sb, sb, so, so}", "design",
                     design_to_json(spec->design), "recipes", from_recipes(spec, values), "values",
                     read, "status", status, "warmup", spec->warmup, "timeout",
                     from_limit(spec->timeout_s), "grace", from_limit(spec->grace_s), "setup",
                     from_words(spec->setup), "cleanup", from_words(spec->cleanup), "env",
                     from_env(spec->env), "strict", spec->strict, "as_root", spec->as_root,
                     "cool_to", json_from_number(spec->cool_to_c), "tuning",
                     from_tuning(spec->tuning));
}

static gboolean show(const char *path, const Overrides *overrides, const char *output,
                     GError **error)
{
    gsize length = 0;
    g_autofree char *out = file_read(output, G_MAXINT, &length, error);
    g_autoptr(Spec) spec = out ? spec_load(path, overrides, error) : NULL;
    if (!spec)
        return FALSE;
    g_autoptr(json_t) json = from_spec(spec, out, length);
    g_autofree char *text = json_to_text(json, FALSE);
    fputs(text, stdout);
    return TRUE;
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) words = STRV_JOIN(STRV("plan"), argv + MIN(argc, 4));
    g_autoptr(Request) request = argc > 3 ? request_parse(words, &error) : NULL;
    if (request && *argv[3])
        request->overrides.factors = argv[3];
    if (request && show(argv[1], &request->overrides, argv[2], &error))
        return 0;
    fprintf(stderr, "%s\n", error ? error->message : "give a file");
    return ERROR_INPUT;
}
