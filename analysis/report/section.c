#include "report/section.h"

#include "report/origin.h"

Section *section_new(const SectionType *type, const Study *study, void *results, int status)
{
    return g_memdup2(&(Section){type, study, results, status}, sizeof(Section));
}

void section_free(Section *section)
{
    section->type->free(section->results);
    g_free(section);
}

GPtrArray *sections_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)section_free);
}

int sections_status(const GPtrArray *sections)
{
    int status = 0;
    for (guint i = 0; i < sections->len; i++)
        status = exit_status_worse(status, ((const Section *)sections->pdata[i])->status);
    return status;
}

void sections_add_index(Page *page, const GPtrArray *sections)
{
    g_autoptr(Table) table = table_new();
    for (guint i = 0; i < sections->len; i++) {
        const Section *section = sections->pdata[i];
        const Study *study = section->study;
        table_add_row(table);
        g_autofree char *title = origin_title(study);
        gboolean nameless = title && study_is_commands(study);
        table_text(table, "experiment", nameless ? title : study->design->name)->link =
            page->embedded ? 0 : i + 1;
        table_text(table, "question", nameless ? NULL : title);
        g_autofree char *answer = section->type->answer(section), *machine = origin_machine(study);
        table_text(table, "answer", answer);
        Cell *origin = table_text(table, "measured on", machine);
        if (study->info.credit)
            origin->detail = g_strconcat("not by aba: ", study->info.credit, NULL);
        else if (study->info.backend)
            origin->detail = g_strconcat("backend: ", study->info.backend, NULL);
    }
    page_table(page, table);
}

static json_t *array_at(json_t *object, const char *key)
{
    if (!json_object_get(object, key))
        json_object_set_new(object, key, json_array());
    return json_object_get(object, key);
}

static void join_json(json_t *all, const Section *section)
{
    json_t *own = section->type->json(section);
    json_array_append_new(array_at(all, section->type->json_list), own);
    for (const char *const *key = section->type->json_pooled; key && *key; key++) {
        json_array_extend(array_at(all, *key), json_object_get(own, *key));
        json_object_del(own, *key);
    }
}

static char *report_as_json(const GPtrArray *sections)
{
    const Section *first = sections->pdata[0];
    g_autoptr(json_t) object = sections->len == 1 ? first->type->json(first) : json_object();
    for (guint i = 0; sections->len > 1 && i < sections->len; i++)
        join_json(object, sections->pdata[i]);
    return json_to_text(object, TRUE);
}

static char *report_as_csv(const GPtrArray *sections, Style style)
{
    const Section *first = sections->pdata[0];
    g_auto(GStrv) titles = g_strsplit(first->type->csv_header, ",", -1);
    g_autoptr(Table) table = table_new();
    for (guint i = 0; titles[i]; i++)
        table_add_column(table, titles[i], ALIGN_LEFT);
    for (guint i = 0; i < sections->len; i++)
        if (((const Section *)sections->pdata[i])->type == first->type)
            first->type->csv_rows(table, sections->pdata[i]);
    Page *page = page_new(style);
    page_table(page, table);
    return page_finish(page, NULL);
}

char *sections_report(const GPtrArray *sections, Style style, const GPtrArray *all_figures)
{
    if (style.format == FORMAT_JSON)
        return report_as_json(sections);
    if (style.format == FORMAT_CSV)
        return report_as_csv(sections, style);
    const Section *first = sections->pdata[0];
    gboolean several = sections->len > 1;
    g_autofree char *title = several ? g_strdup("Questions and answers")
                                     : first->type->heading(first, FORMAT_HTML, FALSE);
    Page *page = page_new(style);
    if (several && style.format != FORMAT_TEXT) {
        page_heading(page, 2, title);
        sections_add_index(page, sections);
    }
    for (guint i = 0; i < sections->len; i++) {
        const Section *section = sections->pdata[i];
        if (several)
            page_anchor(page, i + 1);
        g_autofree char *heading = section->type->heading(section, style.format, several);
        page_heading(page, 2, heading);
        section->type->body(page, section, all_figures ? all_figures->pdata[i] : NULL);
    }
    return page_finish(page, title);
}

json_t *sections_plot_data(const GPtrArray *sections)
{
    json_t *all = json_array();
    for (guint i = 0; i < sections->len; i++) {
        const Section *section = sections->pdata[i];
        json_array_append_new(all, section->type->plot_data(section));
    }
    return all;
}
