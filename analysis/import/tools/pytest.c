// pytest-benchmark's JSON. Each test is a case, and each round a trial. A round's value is already
// in seconds for one call.
#include "base/number.h"
#include "import/formats.h"

// `rounds` is a number, or several as documents_read packs them.
static gboolean add_rounds(const json_t *rounds, Trial trial, Samples *samples)
{
    if (!json_is_string(rounds)) {
        samples_set(samples, 0, json_is_null(rounds) ? NAN : json_number_value(rounds));
        samples_add(samples, trial, json_is_null(rounds) ? "unread: a round has no time" : NULL);
        return json_is_number(rounds) || json_is_null(rounds);
    }
    double seconds = 0;
    const char *next = json_string_value(rounds);
    while ((next = number_parse_prefix(next, &seconds))) {
        samples_set(samples, 0, seconds);
        samples_add(samples, trial, NULL);
        if (*next != ' ')
            return !*next;
        next++;
    }
    return FALSE;
}

static gboolean read_test(const json_t *test, Samples *samples, GError **error)
{
    // Two files may each have a test of one name.
    const char *name = json_get_text(test, "fullname", json_get_text(test, "name", "unnamed"));
    const json_t *stats = json_object_get(test, "stats"), *rounds = json_object_get(stats, "data");
    Trial trial = {.start_s = NAN, .case_index = samples_case(samples, name)};
    trial.arm = samples_arm(samples, SAMPLES_DEFAULT, NULL);
    guint first = samples->study->trials->len;
    samples_put_iterations(samples, json_get_number(stats, "rounds", NAN) *
                                        json_get_number(stats, "iterations", NAN));
    if (!json_array_size(rounds))
        samples_add(samples, trial,
                    json_object_get(test, "failed") // from aba's plugin
                        ? "error: it failed"
                        : "unread: it has only means; export the samples with --benchmark-json "
                          "FILE, or add --benchmark-save-data");
    for (gsize i = 0; i < json_array_size(rounds); i++) {
        guint before = samples->study->trials->len;
        if (!add_rounds(json_array_get(rounds, i), trial, samples))
            return error_input(error, "round %u of '%s' is not a number", before - first + 1, name);
    }
    return TRUE;
}

gboolean pytest_read(const json_t *document, Samples *samples, GError **error)
{
    const json_t *tests = json_object_get(document, "benchmarks");
    samples_metric(samples, "time", "s", ROLE_PRIMARY);
    samples_note_repeats(samples, "pytest-benchmark");
    for (gsize i = 0; i < json_array_size(tests); i++)
        if (!read_test(json_array_get(tests, i), samples, error))
            return FALSE;
    return TRUE;
}
