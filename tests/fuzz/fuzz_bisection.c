// Any bytes as a bisection's bisect.json: it is refused as damaged, or can be reported.
#include <glib/gstdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "folder/folder.h"
#include "fuzz.h"
#include "workflow/experiment.h"

static const char info[] = "{\"format\": 1, \"method\": 2, \"design\": {"
                           "\"factors\": [{\"name\": \"f\", \"levels\": [\"a\", \"b\"]}],"
                           "\"arms\": [{\"levels\": [0]}, {\"levels\": [1]}],"
                           "\"cases\": [{\"name\": \"c\"}], \"metrics\": [{\"name\": \"t\"}]}}";
static const char *const inner_runs[] = {"001", "002", "003", "004"};
static char *folder;

static void put(const char *name, const char *text, gssize length)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_assert_true(g_file_set_contents_full(path, text, length, 0, 0600, NULL));
}

static void remove_folder(void)
{
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    for (const char *name; (name = g_dir_read_name(files));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_remove(path);
    }
    g_remove(folder);
}

// Every run in it is a link to that of the ends, in which the second commit takes twice as long.
static void make_folder(void)
{
    folder = g_dir_make_tmp("aba-fuzz-XXXXXX", NULL);
    g_assert_nonnull(folder);
    atexit(remove_folder);
    g_autoptr(GString) trials = g_string_new("trial,block,case,arm,kind,status,start_s,f,t\n");
    for (guint i = 0; i < 3 * 8; i++) {
        char arm = i % 3 == 1 ? 'b' : 'a';
        g_string_append_printf(trials, "%u,%u,c,%c,measure,ok,%u,%c,%u\n", i + 1, i / 3 + 1, arm, i,
                               arm, (arm == 'b' ? 2000 : 1000) + i * 7 % 5);
    }
    put("run.json", info, -1);
    put("trials.csv", trials->str, -1);
    for (guint i = 0; i < G_N_ELEMENTS(inner_runs); i++) {
        g_autofree char *path = g_build_filename(folder, inner_runs[i], NULL);
        g_assert_cmpint(symlink(".", path), ==, 0);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!folder)
        make_folder();
    put("bisect.json", (const char *)data, (gssize)size);
    g_autoptr(GError) error = NULL;
    g_autoptr(Study) ends = folder_read(folder, &error);
    g_assert_no_error(error);
    g_autoptr(GPtrArray) sections = g_ptr_array_new_with_free_func((GDestroyNotify)section_free);
    Section *section = bisect_workflow.read(ends, &error);
    g_assert_true(!section != !error);
    if (!section)
        return 0;
    g_ptr_array_add(sections, section);
    for (Format format = 0; format_names[format]; format++) {
        g_autofree char *text = sections_report(sections, (Style){.format = format}, NULL);
        g_assert_true(g_utf8_validate(text, -1, NULL));
    }
    return 0;
}
