#include <math.h>
#include <string.h>

#include "base/file.h"
#include "base/number.h"
#include "base/rng.h"
#include "base/text.h"
#include "model/design.h"

typedef struct {
    const char *text;
    double value; // NaN when it must be refused
} Example;

static void check_examples(gboolean (*parse)(const char *, double *), const Example *examples)
{
    for (; examples->text; examples++) {
        double value = NAN;
        g_test_message("'%s'", examples->text);
        g_assert_cmpint(parse(examples->text, &value), ==, !isnan(examples->value));
        if (!isnan(examples->value))
            g_assert_cmpfloat(value, ==, examples->value);
    }
}

static void test_numbers(void)
{
    check_examples(number_parse, (Example[]){{"0", 0},
                                             {"-1.5", -1.5},
                                             {"+.5", 0.5},
                                             {"010", 10},
                                             {"1e3", 1000},
                                             {"0.1234567890123456789", 0.1234567890123456789},
                                             {"", NAN},
                                             {".", NAN},
                                             {"1 ", NAN},
                                             {" 1", NAN},
                                             {"0x10", NAN},
                                             {"nan", NAN},
                                             {"inf", NAN},
                                             {"1e999", NAN},
                                             {"1e", NAN},
                                             {"1,5", NAN},
                                             {NULL, 0}});
    check_examples(number_parse_percent,
                   (Example[]){{"3%", 0.03}, {"50 %", 0.5}, {"3", NAN}, {"3%%", NAN}, {NULL, 0}});
    check_examples(number_parse_duration, (Example[]){{"5s", 5},
                                                      {"250ms", 0.25},
                                                      {"5 min", 300},
                                                      {"1h30min", 5400},
                                                      {"2", 2},
                                                      {"-1s", NAN},
                                                      {"5 parsecs", NAN},
                                                      {"1h30", NAN},
                                                      {"", NAN},
                                                      {NULL, 0}});
}

static void test_numbers_round_trip(void)
{
    Rng rng = rng_keyed(1, 0, 0);
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; i < 20000; i++) {
        double wide = ldexp(rng_uniform(&rng) - 0.3, (int)rng_below(&rng, 120) - 60);
        double value = i % 2 ? wide : rng_below(&rng, 2000000000) / 1e9;
        double read = NAN;
        number_append(g_string_truncate(text, 0), value);
        g_assert_true(number_parse(text->str, &read));
        g_assert_cmpfloat(read, ==, value);
        g_assert_cmpfloat(g_ascii_strtod(text->str, NULL), ==, value);
    }
    number_append(g_string_truncate(text, 0), 0.0012);
    number_append(g_string_append_c(text, ' '), 100);
    number_append(g_string_append_c(text, ' '), 1.25e-6);
    number_append(g_string_append_c(text, ' '), 1e-9);
    number_append(g_string_append_c(text, ' '), 999999.000000001);
    number_append(g_string_append_c(text, ' '), 1e6);
    number_append(g_string_append_c(text, ' '), 1e-10);
    number_append(g_string_append_c(text, ' '), -0.0);
    number_append(g_string_append_c(text, ' '), NAN);
    g_assert_cmpstr(text->str, ==,
                    "0.0012 100 0.00000125 0.000000001 999999.000000001 1000000 1e-10 0 ");
}

static void test_decoding(void)
{
    char marked[] = "\xEF\xBB\xBFµs", latin[] = "a\n\xB5s",
         wide[] = "\xFF\xFE"
                  "a\0";
    g_assert_true(file_check_text("t", marked, sizeof marked - 1, NULL));
    g_assert_cmpstr(marked, ==, "µs");
    g_autoptr(GError) error = NULL;
    g_assert_false(file_check_text("t", latin, sizeof latin - 1, &error));
    g_assert_true(g_pattern_match_simple("t:2: *iconv -f WINDOWS-1252 *", error->message));
    g_clear_error(&error);
    g_assert_false(file_check_text("t", wide, sizeof wide - 1, &error));
    g_assert_nonnull(strstr(error->message, "iconv -f UTF-16 "));
}

static void test_words(void)
{
    const char *keys[] = {"factors", "metrics", "margin", NULL};
    g_assert_cmpstr(text_nearest("facotrs", keys), ==, "factors");
    g_assert_cmpstr(text_nearest("Metric", keys), ==, "metrics");
    g_assert_null(text_nearest("question", keys));
    g_autofree char *line = text_shell_join((const char *[]){"A=1", "--k=2", "a b", "", NULL});
    g_assert_cmpstr(line, ==, "'A=1' --k=2 'a b' ''");
    g_autofree char *printable = text_printable("a\033[1m\n", -1, FALSE);
    g_assert_cmpstr(printable, ==, "a\\x1b[1m ");
}

static void test_json_numbers_are_exact(void)
{
    g_autoptr(json_t) list = json_pack("[fffo]", 0.03, -0.1, 0.1 + 0.2, json_from_number(NAN));
    g_autofree char *text = json_to_text(list, FALSE);
    g_autoptr(json_t) read = json_loads(text, 0, NULL);
    g_assert_true(json_equal(read, list));
}

// Stored runs resume on these draws. The first is SplitMix64's known output for a zero state.
static void test_rng_never_changes(void)
{
    g_assert_cmphex(rng_next(&(Rng){0}), ==, 0xE220A8397B1DCDAFU);
    Rng rng = rng_keyed(1, 2, 3);
    g_assert_cmphex(rng_next(&rng), ==, 0x12588D809DCE88A7U);
}

static void test_design_round_trip(void)
{
    g_autoptr(Design) design = design_new("d");
    for (int f = 0; f < 2; f++) {
        Factor *factor = design_add_factor(design, f ? "load" : "place");
        g_ptr_array_add(factor->levels, g_strdup("a"));
        g_ptr_array_add(factor->levels, g_strdup("b"));
    }
    for (guint arm = 0; arm < 4; arm++)
        design_add_arm(design, NULL, (guint[]){arm / 2, arm % 2});
    design_add_case(design, "small")->size = 3;
    design_add_metric(design, "t", "us", ROLE_PRIMARY)->ceiling = 0.05;
    design_add_claim(design, "better by 30%", NULL)->arm = 3;
    design->compare = 0;

    g_autoptr(Design) copy = design_copy(design);
    g_autoptr(json_t) before = design_to_json(design);
    g_autoptr(json_t) after = design_to_json(copy);
    g_assert_true(json_equal(before, after));
    g_assert_cmpstr(design_arm(copy, 2)->name, ==, "b+a");
    g_assert_cmpfloat(((Claim *)copy->claims->pdata[0])->amount, ==, 0.3);
    g_autofree guint *baselines = design_baselines(copy);
    guint expected[] = {0, 1, 0, 1};
    g_assert_cmpmem(baselines, sizeof expected, expected, sizeof expected);

    g_autoptr(GError) error = NULL;
    json_object_set_new(after, "min_blocks", json_integer(2));
    g_assert_null(design_from_json(after, &error));
    g_assert_error(error, ABA_ERROR, ERROR_INPUT);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/number/parse", test_numbers);
    g_test_add_func("/number/round-trip", test_numbers_round_trip);
    g_test_add_func("/text/decode", test_decoding);
    g_test_add_func("/text/words", test_words);
    g_test_add_func("/json/numbers", test_json_numbers_are_exact);
    g_test_add_func("/rng/stable", test_rng_never_changes);
    g_test_add_func("/design/round-trip", test_design_round_trip);
    return g_test_run();
}
