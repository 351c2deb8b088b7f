#include "base/text.h"

#include <csv.h>
#include <string.h>

enum { LONGEST_WORD = 64, MOST_CHOICES_LISTED = 24 };

// Edit distance that ignores case and counts a swap of neighbours as one edit.
static guint distance(const char *a, guint a_length, const char *b, guint b_length)
{
    guint8 cost[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (guint i = 0; i <= a_length; i++) {
        for (guint j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            int differs = g_ascii_tolower(a[i - 1]) != g_ascii_tolower(b[j - 1]);
            int best = MIN(MIN(cost[i - 1][j], cost[i][j - 1]) + 1, cost[i - 1][j - 1] + differs);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[a_length][b_length];
}

const char *text_nearest(const char *word, const char *const *choices)
{
    gsize length = strlen(word);
    guint best = MIN(length / 3 + 1, 3) + 1;
    const char *nearest = NULL;
    for (; *choices && length <= LONGEST_WORD; choices++) {
        gsize choice_length = strlen(*choices);
        guint edits =
            choice_length > LONGEST_WORD ? best : distance(word, length, *choices, choice_length);
        if (edits < best && edits < MAX(length, choice_length)) {
            best = edits;
            nearest = *choices;
        }
    }
    return nearest;
}

char *text_suggest(const char *word, const char *const *choices)
{
    const char *nearest = text_nearest(word, choices);
    if (nearest)
        return g_strdup_printf("did you mean '%s'?", nearest);
    if (!choices[0])
        return g_strdup("there are none to choose from");
    GString *list = g_string_new("choose from: ");
    for (guint i = 0; choices[i] && i <= MOST_CHOICES_LISTED; i++)
        g_string_append_printf(list, "%s%s", i ? ", " : "",
                               i < MOST_CHOICES_LISTED ? choices[i] : "...");
    return g_string_free(list, FALSE);
}

char *text_printable(const char *bytes, gssize length, gboolean keep_lines)
{
    g_autofree char *valid = g_utf8_make_valid(bytes, length);
    GString *out = g_string_new(NULL);
    for (const char *next = valid; *next; next = g_utf8_next_char(next)) {
        gunichar c = g_utf8_get_char(next);
        if (!g_unichar_iscntrl(c) || (c == '\n' && keep_lines))
            g_string_append_unichar(out, c);
        else if (g_unichar_isspace(c))
            g_string_append_c(out, ' ');
        else
            g_string_append_printf(out, "\\x%02x", c);
    }
    return g_string_free(out, FALSE);
}

char *text_hide_secrets(const char *text)
{
    g_autoptr(GRegex) secret = g_regex_new(
        // A name with = or :, a bearer token's opening or a URL's user, and then the value.
        "(?i)((?:secret|(?<!per_|per-|first_|max_)token|passw(?:or)?d|(?:api|access|secret)[_-]?"
        "key)"
        "\"?(?:=|: *)[\"']?|bearer |://[^\\s/:@]+:(?=[^\\s/@]+@))"
        "(?![{[$])(?:(?<=\")[^\"\\n]+|(?<=')[^'\\n]+|(?<=:)[^\\s@'\"]+|[^\\s'\"}]+)",
        G_REGEX_RAW, 0, NULL);
    return g_regex_replace(secret, text, -1, 0, "\\1HIDDEN", 0, NULL);
}

void text_append_csv(GString *out, const char *field)
{
    gsize length = strlen(field);
    gboolean padded = length > 0 && (field[0] == ' ' || field[length - 1] == ' ');
    if (!padded && !strpbrk(field, ",\"\r\n")) {
        g_string_append_len(out, field, length);
        return;
    }
    g_autofree char *quoted = g_malloc(2 * length + 2);
    g_string_append_len(out, quoted, (gssize)csv_write(quoted, 2 * length + 2, field, length));
}

char *text_shell_join(const char *const *words)
{
    GString *line = g_string_new(NULL);
    for (guint i = 0; words[i]; i++) {
        // A first word with = in it would be read as an assignment.
        gboolean plain =
            *words[i] &&
            !words[i][strspn(words[i], G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-+./:,@%=")] &&
            (i > 0 || !strchr(words[i], '='));
        g_autofree char *quoted = plain ? NULL : g_shell_quote(words[i]);
        g_string_append_printf(line, "%s%s", i ? " " : "", plain ? words[i] : quoted);
    }
    return g_string_free(line, FALSE);
}
