// Whole outputs against golden/. A file's name says what it shows: SAMPLE+SAMPLE[.claims].ENDING.
// After a change that is meant, run this with ABA_WRITE_GOLDEN=1 and read the diff.
#include <string.h>

#include "base/file.h"
#include "report/gate/gate.h"
#include "samples.h"

static char *render(const char *file)
{
    g_autofree char *names = g_strdelimit(g_strndup(file, strcspn(file, ".")), "+", ' ');
    g_autoptr(GPtrArray) all = samples_new(names);
    g_assert_cmpuint(all->len, >, 0);
    gboolean allowed = strstr(file, ".allowed.") != NULL;
    if (g_str_has_suffix(file, ".xml"))
        return report_junit(all, allowed);
    if (g_str_has_suffix(file, ".annotations"))
        return report_annotations(all, allowed);
    Style style = {.colour = strstr(file, ".colour.") != NULL};
    g_assert_true(format_from_path(file, &style.format));
    return strstr(file, ".claims.") ? report_claims(all, style, FALSE)
                                    : report_verdicts(all, style);
}

static void test_file(const void *name)
{
    g_autofree char *path = g_test_build_filename(G_TEST_DIST, "golden", name, NULL);
    g_autofree char *actual = render(name);
    if (g_getenv("ABA_WRITE_GOLDEN"))
        g_assert_true(file_replace(path, actual, NULL));
    g_autofree char *expected = file_read(path, G_MAXINT, NULL, NULL);
    g_assert_cmpstr(actual, ==, expected);
}

// Work that grew with the square of the comparisons would run into the test's time limit.
static void test_many(void)
{
    enum { CASES = 20000 };
    g_autoptr(GPtrArray) all = samples_many(CASES);
    for (Format format = 0; format_names[format]; format++) {
        g_autofree char *text = report_verdicts(all, (Style){.format = format});
        g_assert_nonnull(strstr(text, "Encode/320000"));
        g_assert_true((strstr(text, "more notes are left out") != NULL) == (format == FORMAT_TEXT));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_autofree char *folder = g_test_build_filename(G_TEST_DIST, "golden", NULL);
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    g_assert_nonnull(files);
    for (const char *name; (name = g_dir_read_name(files));) {
        g_autofree char *test = g_strconcat("/golden/", name, NULL);
        g_test_add_data_func_full(test, g_strdup(name), test_file, g_free);
    }
    g_test_add_func("/many", test_many);
    return g_test_run();
}
