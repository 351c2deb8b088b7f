// What adapters have in common.
#include <string.h>

#include "suite/tools/adapter.h"

// Linux takes a word of 128 KiB, and the std::regex in Google Benchmark somewhat less.
enum { LONGEST_FILTER = 50000, LONGER_BY = 10 };

static const ReadOptions one_trial = {.one_trial = TRUE};

static int find_flag(const Call *call, const char *flags)
{
    g_autofree char *pattern = g_strdup_printf("^(%s)(=|$)", flags);
    for (guint i = 0; i < call->words->len; i++)
        if (g_regex_match_simple(pattern, call->words->pdata[i], G_REGEX_RAW, 0))
            return (int)i;
    return NONE;
}

gboolean call_has(const Call *call, const char *flags)
{
    return find_flag(call, flags) != NONE;
}

void call_drop(Call *call, const char *flags)
{
    for (int i; (i = find_flag(call, flags)) != NONE;) {
        gboolean value_follows = !strchr(call->words->pdata[i], '=') &&
                                 i + 1 < (int)call->words->len &&
                                 *(char *)call->words->pdata[i + 1] != '-';
        g_ptr_array_remove_range(call->words, i, 1 + value_follows);
    }
}

void call_add(Call *call, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_ptr_array_add(call->added, g_strdup_vprintf(format, values));
    va_end(values);
}

void call_set(Call *call, const char *variable, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *value = g_strdup_vprintf(format, values);
    va_end(values);
    call->envp = g_environ_setenv(call->envp, variable, value, TRUE);
}

double call_shorten(Call *call, const char *flags, double brief_s)
{
    call->shortened = call->pace != PACE_OWN && !call_has(call, flags);
    return !call->shortened ? 0 : call->pace == PACE_LONGER ? LONGER_BY * brief_s : brief_s;
}

char *call_filter(const Call *call, char *(*spell)(const char *name), const char *separator)
{
    GString *filter = g_string_new(NULL);
    for (guint i = 0; call->only && i < call->only->len; i++) {
        g_autofree char *name = (spell ?: g_strdup)(call->only->pdata[i]);
        g_string_append_printf(filter, "%s%s", i ? separator : "", name);
    }
    return g_string_free(filter, !filter->len || filter->len > LONGEST_FILTER);
}

// The dialects differ in what may be escaped, so each special character becomes a dot. A benchmark
// that is run needlessly does no harm.
char *adapter_pattern(const char *name)
{
    g_autofree char *plain = g_strdelimit(g_strdup(name), "\\^$[](){}*+?|", '.');
    return g_strconcat("^", plain, "$", NULL);
}

Samples *adapter_read_json(const char *text, G_GNUC_UNUSED const char *results, GError **error)
{
    for (const char *line = text, *end; *line; line = end + (*end != '\0')) {
        end = strchrnul(line, '\n');
        g_autofree char *start = g_strndup(line, MIN(end - line, 100));
        if (documents_start(start))
            return formats_read_output("its output", line, &one_trial, error);
    }
    return NULL;
}

Samples *adapter_samples_new(void)
{
    return samples_new("its output", &one_trial);
}

void adapter_add_time(Samples *samples, const char *name, const char *selector, double nanoseconds,
                      double iterations)
{
    g_autofree char *unique = g_strdup(name);
    for (guint n = 2; names_find(samples->cases, unique) != NONE; n++) {
        g_free(unique);
        unique = g_strdup_printf("%s (%u)", name, n);
    }
    json_object_set_new(samples->selectors, unique, json_from_text(selector));
    samples_put(samples, "time", ROLE_PRIMARY, nanoseconds, "ns");
    samples_put_iterations(samples, iterations);
    samples_add_named(samples, unique, SAMPLES_DEFAULT,
                      isfinite(nanoseconds) ? NULL : "error: it failed");
}

GPtrArray *adapter_matches(const char *pattern, const char *text)
{
    GPtrArray *matches = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL))
        g_ptr_array_add(matches, g_match_info_fetch_all(match));
    return matches;
}
