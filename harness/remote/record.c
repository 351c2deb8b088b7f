#include "remote/follower.h"

#include <unistd.h>

#include "workflow/request.h"

enum { DEFAULT_RETRIES = 3, DEFAULT_WAIT_S = 90 };

typedef struct {
    const char *key;
    gsize offset;
    gboolean is_list;
} RecordField;

#define TEXT(member)                                                                               \
    {                                                                                              \
#member, offsetof(RemoteRecord, member), FALSE                                             \
    }
#define LIST(member)                                                                               \
    {                                                                                              \
#member, offsetof(RemoteRecord, member), TRUE                                              \
    }
static const RecordField fields[] = {
    TEXT(host),  TEXT(ssh_config), TEXT(remote_aba), TEXT(recover), TEXT(job),     TEXT(files),
    LIST(words), LIST(operands),   LIST(sent),       TEXT(junit),   LIST(exports), {0},
};
#define MEMBER(record, field) G_STRUCT_MEMBER(void *, record, (field)->offset)

RemoteRecord *record_new(void)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *stamp = g_date_time_format(now, "%Y%m%d-%H%M%S");
    RemoteRecord *record = g_new0(RemoteRecord, 1);
    record->remote_aba = g_strdup("aba");
    record->retries = DEFAULT_RETRIES;
    record->wait_s = DEFAULT_WAIT_S;
    record->job = g_strdup_printf("aba-runs/remote/%s-%08x", stamp, g_random_int());
    return record;
}

void record_free(RemoteRecord *record)
{
    for (const RecordField *field = fields; field->key; field++)
        (field->is_list ? (GDestroyNotify)g_strfreev : g_free)(MEMBER(record, field));
    g_free(record);
}

gboolean record_exists(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, MIRROR_RECORD, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

RemoteRecord *record_read(const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, MIRROR_RECORD, NULL);
    g_autoptr(json_t) json = json_read_file(path, error);
    if (!json)
        return NULL;
    g_autoptr(RemoteRecord) record = g_new0(RemoteRecord, 1);
    for (const RecordField *field = fields; field->key; field++) {
        const json_t *value = json_object_get(json, field->key);
        MEMBER(record, field) = field->is_list ? (void *)wire_to_words(value) : wire_to_text(value);
    }
    double retries = json_get_number(json, "retries", DEFAULT_RETRIES);
    record->retries = (guint)CLAMP(retries, 0, MOST_RETRIES);
    record->wait_s = json_get_number(json, "wait_s", DEFAULT_WAIT_S);
    if (record->host && record->remote_aba && record->job)
        return g_steal_pointer(&record);
    error_input(error,
                "%s lacks its host, remote_aba or job; delete it, and name the board "
                "with --host",
                path);
    return NULL;
}

void record_remove(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, MIRROR_RECORD, NULL);
    unlink(path);
}

gboolean record_write(const RemoteRecord *record, const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, MIRROR_RECORD, NULL);
    g_autoptr(json_t) json = json_pack("{si so}", "retries", (int)record->retries, "wait_s",
                                       json_from_number(record->wait_s));
    for (const RecordField *field = fields; field->key; field++) {
        void *value = MEMBER(record, field);
        json_object_set_new(json, field->key,
                            field->is_list ? wire_from_words(value) : wire_from_text(value));
    }
    return json_write_file(path, json, error);
}
