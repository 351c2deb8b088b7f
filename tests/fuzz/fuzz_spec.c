// Any bytes as an experiment file: they are refused with a place, or give a design that can be
// stored, read back and run.
#include "base/file.h"
#include "fuzz.h"
#include "model/design.h"
#include "spec/spec.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_string_free(g_string_new_len((const char *)data, size), FALSE);
    if (!file_check_text("x.yaml", text, size, NULL))
        return 0;
    g_autoptr(GError) error = NULL;
    g_autoptr(Spec) spec = spec_parse(text, "x.yaml", "/a folder", NULL, &error);
    g_assert_true(!spec != !error);
    if (!spec) {
        g_assert_true(
            g_regex_match_simple("^x\\.yaml:\\d+:\\d+: [^\\n]+\\z", error->message, 0, 0));
        return 0;
    }
    g_autoptr(json_t) stored = design_to_json(spec->design);
    g_autoptr(Design) design = design_from_json(stored, &error);
    g_assert_no_error(error);
    g_autoptr(Recipe) recipe = spec_recipe(spec, design->cases->len - 1, design->arms->len - 1);
    g_assert_nonnull(recipe->argv[0]);
    g_assert_true(spec_allows(spec, design->cases->len - 1, 0));
    return 0;
}
