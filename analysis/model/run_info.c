#include "model/run_info.h"

#include <string.h>

#include "base/strv.h"

static const char *const state_names[] = {"running", "interrupted", "failed", "done"};

typedef enum { FIELD_TEXT, FIELD_TEXTS, FIELD_COUNT, FIELD_JSON } FieldType;

typedef struct {
    const char *group, *key; // the group is "" at the top
    FieldType type;
    gsize offset;
} InfoField;

#define AT(member) offsetof(RunInfo, member)
static const InfoField fields[] = {
    {"", "format", FIELD_COUNT, AT(format)},
    {"", "aba", FIELD_TEXT, AT(aba_version)},
    {"", "date", FIELD_TEXT, AT(date)},
    {"", "title", FIELD_TEXT, AT(title)},
    {"", "backend", FIELD_TEXT, AT(backend)},
    {"", "runtime", FIELD_TEXT, AT(runtime)},
    {"", "source", FIELD_TEXT, AT(credit)},
    {"", "notes", FIELD_TEXTS, AT(notes)},
    {"machine", "hostname", FIELD_TEXT, AT(machine.hostname)},
    {"machine", "id", FIELD_TEXT, AT(machine.id)},
    {"machine", "cpu", FIELD_TEXT, AT(machine.cpu)},
    {"machine", "cpus", FIELD_COUNT, AT(machine.cpus)},
    {"machine", "soc", FIELD_TEXT, AT(machine.soc)},
    {"machine", "kernel", FIELD_TEXT, AT(machine.kernel)},
    {"machine", "kernel_build", FIELD_TEXT, AT(machine.kernel_build)},
    {"machine", "npu_driver", FIELD_TEXT, AT(machine.npu_driver)},
    {"machine", "architecture", FIELD_TEXT, AT(machine.architecture)},
    {"settings", "summary", FIELD_TEXT, AT(settings.summary)},
    {"settings", "cpus", FIELD_TEXT, AT(settings.cpus)},
    {"settings", "before", FIELD_JSON, AT(settings.before)},
    {"settings", "during", FIELD_JSON, AT(settings.during)},
    {"settings", "by_arm", FIELD_JSON, AT(settings.by_arm)},
    {"experiment", "path", FIELD_TEXT, AT(experiment.path)},
    {"experiment", "dir", FIELD_TEXT, AT(experiment.dir)},
    {"experiment", "sha256", FIELD_TEXT, AT(experiment.sha256)},
    {"experiment", "revisions", FIELD_JSON, AT(experiment.revisions)},
    {"experiment", "checkouts", FIELD_JSON, AT(experiment.checkouts)},
    {"experiment", "commands", FIELD_TEXTS, AT(experiment.commands)},
    {"experiment", "flags", FIELD_TEXTS, AT(experiment.flags)},
    {"experiment", "set", FIELD_TEXTS, AT(experiment.overrides)},
    {"tree", "commit", FIELD_TEXT, AT(tree.commit)},
    {"tree", "subject", FIELD_TEXT, AT(tree.subject)},
    {"started", "command", FIELD_TEXT, AT(started.command)},
    {"started", "arguments", FIELD_TEXTS, AT(started.arguments)},
    {"started", "repeat", FIELD_TEXTS, AT(started.repeat)},
    {"started", "directory", FIELD_TEXT, AT(started.directory)},
    {"", "programs", FIELD_JSON, AT(programs)},
    {"", "builds", FIELD_JSON, AT(builds)},
    {"", "observed", FIELD_JSON, AT(observed)},
};

// A new run has these keys, in this order, even where it has no value for one.
static const char new_run[] =
    "{'format': 0, 'method': 0, 'aba': null, 'date': null, 'state': null, 'seed': 0,"
    " 'error_budget': null, 'machine': {'hostname': null, 'id': null, 'cpu': null, 'cpus': null,"
    " 'soc': null, 'kernel': null, 'architecture': null}, 'backend': null, 'runtime': null,"
    " 'notes': [], 'experiment': {'path': null}, 'started': null, 'design': null}";

char *run_date_now(void)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    return g_date_time_format(now, "%Y-%m-%dT%H:%M:%SZ");
}

void run_info_begin(RunInfo *info)
{
    g_autofree char *keys = g_strdelimit(g_strdup(new_run), "'", '"');
    info->stored = json_loads(keys, 0, NULL);
    info->format = FORMAT_VERSION;
    info->aba_version = g_strdup(ABA_VERSION);
    info->date = run_date_now();
    info->experiment.revisions = json_object();
}

// Frees the fields that lie in `part`, which is `size` bytes of a RunInfo from `offset` on.
static void clear_part(void *part, gsize offset, gsize size)
{
    for (const InfoField *field = fields; field < fields + G_N_ELEMENTS(fields); field++) {
        if (field->offset < offset || field->offset >= offset + size)
            continue;
        void *member = G_STRUCT_MEMBER_P(part, field->offset - offset);
        if (field->type == FIELD_TEXT)
            g_free(*(char **)member);
        else if (field->type == FIELD_TEXTS)
            g_strfreev(*(char ***)member);
        else if (field->type == FIELD_JSON)
            json_decref(*(json_t **)member);
    }
    memset(part, 0, size);
}

void run_info_clear(RunInfo *info)
{
    g_free(info->experiment.text);
    g_free(info->workflow);
    json_decref(info->workflow_state);
    json_decref(info->stored);
    clear_part(info, 0, sizeof *info);
}

void machine_info_clear(MachineInfo *machine)
{
    clear_part(machine, AT(machine), sizeof *machine);
}

void machine_settings_clear(MachineSettings *settings)
{
    clear_part(settings, AT(settings), sizeof *settings);
}

void invocation_clear(Invocation *invocation)
{
    clear_part(invocation, AT(started), sizeof *invocation);
}

Invocation invocation_copy(const Invocation *invocation)
{
    return (Invocation){g_strdup(invocation->command), g_strdupv(invocation->arguments),
                        g_strdupv(invocation->repeat), g_strdup(invocation->directory)};
}

// NULL when the field has no value.
static json_t *field_to_json(const RunInfo *info, const InfoField *field)
{
    const void *member = G_STRUCT_MEMBER_P(info, field->offset);
    if (field->type == FIELD_COUNT)
        return *(guint *)member ? json_integer(*(guint *)member) : NULL;
    if (field->type == FIELD_JSON)
        return json_deep_copy(*(json_t **)member);
    if (field->type == FIELD_TEXT)
        return *(char **)member ? json_from_text(*(char **)member) : NULL;
    char **texts = *(char ***)member;
    json_t *array = texts ? json_array() : NULL;
    for (; texts && *texts; texts++)
        json_array_append_new(array, json_from_text(*texts));
    return array;
}

static void field_from_json(RunInfo *info, const InfoField *field, json_t *value)
{
    void *member = G_STRUCT_MEMBER_P(info, field->offset);
    if (field->type == FIELD_COUNT) {
        *(guint *)member = (guint)CLAMP(json_number_value(value), 0, G_MAXINT);
    } else if (field->type == FIELD_JSON) {
        *(json_t **)member = json_is_object(value) ? json_incref(value) : NULL;
    } else if (field->type == FIELD_TEXT) {
        *(char **)member = json_string_length(value) ? g_strdup(json_string_value(value)) : NULL;
    } else if (json_is_array(value)) {
        g_autoptr(GStrvBuilder) texts = g_strv_builder_new();
        for (gsize i = 0; i < json_array_size(value); i++)
            if (json_is_string(json_array_get(value, i)))
                g_strv_builder_add(texts, json_string_value(json_array_get(value, i)));
        *(char ***)member = g_strv_builder_end(texts);
    }
}

// Takes the value, and does nothing without one.
static void put(json_t *object, const char *group, const char *key, json_t *value)
{
    if (!value)
        return;
    if (*group && !json_is_object(json_object_get(object, group)))
        json_object_set_new(object, group, json_object());
    json_object_set_new(*group ? json_object_get(object, group) : object, key, value);
}

// A search keeps its plan in started.tuning; every other workflow has a key of its own.
json_t *run_info_to_json(const RunInfo *info)
{
    json_t *object = info->stored ? json_deep_copy(info->stored) : json_object();
    if (info->settings.known)
        put(object, "settings", "pinned", json_boolean(info->settings.pinned));
    for (const InfoField *field = fields; field < fields + G_N_ELEMENTS(fields); field++)
        put(object, field->group, field->key, field_to_json(info, field));
    put(object, "", "state", json_string(state_names[info->state]));
    put(object, "", "seed", json_integer((json_int_t)info->seed));
    put(object, "tree", "dirty", info->tree.commit ? json_boolean(info->tree.dirty) : NULL);
    put(object, "experiment", "could_slice", info->experiment.could_slice ? json_true() : NULL);
    put(object, "", "stand_in", info->stand_in ? json_true() : NULL);
    if (g_strcmp0(info->workflow, "tune") == 0) {
        put(object, "started", "tuning", json_deep_copy(info->workflow_state));
    } else if (info->workflow) {
        put(object, "workflow", "name", json_from_text(info->workflow));
        put(object, "workflow", "state", json_deep_copy(info->workflow_state));
    }
    return object;
}

// Folders from release 0.1 have their --set values only among the arguments.
static void recover_overrides(RunInfo *info)
{
    for (char **word = info->started.arguments; word && *word; word++)
        if (g_str_has_prefix(*word, "--set="))
            strv_add(&info->experiment.overrides, *word + strlen("--set="));
        else if (g_str_equal(*word, "--set") && word[1])
            strv_add(&info->experiment.overrides, *++word);
}

void run_info_from_json(RunInfo *info, json_t *object)
{
    info->stored = json_incref(object);
    for (const InfoField *field = fields; field < fields + G_N_ELEMENTS(fields); field++) {
        const json_t *group = *field->group ? json_object_get(object, field->group) : object;
        field_from_json(info, field, json_object_get(group, field->key));
    }
    for (RunState state = 0; state < G_N_ELEMENTS(state_names); state++)
        if (g_str_equal(json_get_text(object, "state", ""), state_names[state]))
            info->state = state;
    if (!info->experiment.overrides)
        recover_overrides(info);
    info->seed = (guint64)json_integer_value(json_object_get(object, "seed"));
    info->tree.dirty = json_is_true(json_object_get(json_object_get(object, "tree"), "dirty"));
    info->experiment.could_slice =
        json_is_true(json_object_get(json_object_get(object, "experiment"), "could_slice"));
    const json_t *settings = json_object_get(object, "settings");
    info->settings.known = settings != NULL;
    info->settings.pinned = json_is_true(json_object_get(settings, "pinned"));
    // The first folders lack this key, and show a stand-in only by the backend's name.
    info->stand_in = json_is_true(json_object_get(object, "stand_in")) ||
                     (info->format <= 1 && info->backend && strstr(info->backend, "host"));
    const json_t *workflow = json_object_get(object, "workflow");
    gboolean search = !workflow && g_strcmp0(info->started.command, "tune") == 0;
    info->workflow = g_strdup(search ? "tune" : json_get_text(workflow, "name", NULL));
    info->workflow_state =
        json_incref(search ? json_object_get(json_object_get(object, "started"), "tuning")
                           : json_object_get(workflow, "state"));
}

char *machine_info_difference(const MachineInfo *then, const MachineInfo *now)
{
    for (const InfoField *field = fields; field < fields + G_N_ELEMENTS(fields); field++) {
        g_autoptr(json_t) was = field_to_json(&(RunInfo){.machine = *then}, field);
        g_autoptr(json_t) is = field_to_json(&(RunInfo){.machine = *now}, field);
        if (!was || json_equal(was, is))
            continue;
        g_autofree char *old_text = json_to_text(was, FALSE), *new_text = json_to_text(is, FALSE);
        return g_strdup_printf("its %s was %s and is now %s", field->key, g_strchomp(old_text),
                               g_strchomp(new_text));
    }
    return NULL;
}
