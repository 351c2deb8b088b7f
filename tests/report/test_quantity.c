#include <math.h>

#include "report/format/quantity.h"

static void test_units(void)
{
    static const struct {
        double value;
        const char *unit, *shown;
    } table[] = {
        {0.00123, "s", "1.23 ms"},
        {0.0009996, "s", "1.00 ms"},
        {0.000999, "s", "999 µs"},
        {9.996, "ms", "10.0 ms"},
        {17373, "us", "17.4 ms"},
        {4000, "s", "4000 s"},
        {0.31, "ns/op", "310 ps/op"},
        {2048, "KiB", "2.00 MiB"},
        {1000, "KiB", "1000 KiB"},
        {524288, "bytes", "512 KiB"},
        {0, "B/op", "0 B/op"},
        {23500, "MB/s", "23.5 GB/s"},
        {73.6, "tokens/s", "73.6 tokens/s"},
        {-0.25, "ms", "-250 µs"},
        {3, "", "3"},
        {67.52, "%", "67.5%"},
        {1.5e-9, "", "1.5e-09"},
        {1e300, "", "1e+300"},
        {1234567.8, "", "1234568"},
        {NAN, "s", ""},
        {INFINITY, "s", ""},
        {2, "s", "2.00 s"},
    };
    for (guint i = 0; i < G_N_ELEMENTS(table); i++) {
        g_autofree char *shown = quantity_format(table[i].value, table[i].unit);
        g_assert_cmpstr(shown, ==, table[i].shown);
    }
}

static void assert_second(const char *unit, double first, double second, const char *expected)
{
    Scale scale = quantity_scale(unit, (double[]){first, second}, 2);
    g_autofree char *shown = quantity_format_scaled(second, scale);
    g_assert_cmpstr(shown, ==, expected);
}

static void test_shared_unit(void)
{
    assert_second("us", 998, 1001, "1001 µs");
    assert_second("ms", 1.5, 45.678, "45.68 ms");
    assert_second("us", 2, 3e6, "3.00 s");
    assert_second("ms", NAN, 12.5, "12.5 ms");
}

static void test_changes(void)
{
    static const struct {
        double fraction;
        const char *shown;
    } table[] = {
        {0.074, "+7.4%"}, {-0.04, "-4.0%"}, {-0.0001, "0.0%"}, {2.707, "+271%"}, {NAN, ""}};
    for (guint i = 0; i < G_N_ELEMENTS(table); i++) {
        g_autofree char *shown = quantity_change(table[i].fraction, 1);
        g_assert_cmpstr(shown, ==, table[i].shown);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/quantity/units", test_units);
    g_test_add_func("/quantity/shared-unit", test_shared_unit);
    g_test_add_func("/quantity/changes", test_changes);
    return g_test_run();
}
