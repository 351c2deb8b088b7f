#include "base/words.h"

#include <string.h>

char *words_key(const char *text)
{
    g_autofree char *plain = g_utf8_normalize(text, -1, G_NORMALIZE_NFKC);
    GString *key = g_string_new(NULL);
    gboolean in_word = FALSE;
    for (const char *next = plain ? plain : ""; *next; next = g_utf8_next_char(next)) {
        gunichar c = g_utf8_get_char(next);
        if (g_unichar_isalnum(c) && !in_word && key->len)
            g_string_append_c(key, ' ');
        in_word = g_unichar_isalnum(c);
        if (in_word)
            g_string_append_unichar(key, g_unichar_tolower(c));
    }
    return g_string_free(key, FALSE);
}

char *words_part_camel(const char *text)
{
    GString *words = g_string_new(NULL);
    for (const char *c = text; *c; c++) {
        if (c > text && g_ascii_islower(c[-1]) && g_ascii_isupper(*c) && g_ascii_islower(c[1]))
            g_string_append_c(words, ' ');
        g_string_append_c(words, *c);
    }
    return g_string_free(words, FALSE);
}

char *words_without_emphasis(char *text)
{
    gsize length = strlen(text);
    for (; length > 2 && strchr("*`", text[0]) && text[length - 1] == text[0]; length -= 2)
        text++ [length - 1] = '\0';
    return text;
}

char *words_label_key(const char *label)
{
    g_autofree char *plain = g_utf8_normalize(label, -1, G_NORMALIZE_NFKC);
    char *start = g_strstrip(plain);
    if (start[0] == '-' || strstr(start, " -"))
        return g_strdup(start);
    start = words_without_emphasis(start);
    gsize length = strlen(start);
    length -= length > 1 && start[length - 1] == '.' && !strchr("0123456789.", start[length - 2]);
    return g_utf8_casefold(start, (gssize)length);
}

gboolean words_key_is(const char *key, const char *list)
{
    for (gsize entry = 0; *list; list += entry + (list[entry] == '|')) {
        entry = strcspn(list, "|");
        if (strncmp(list, key, entry) == 0 && !key[entry])
            return TRUE;
    }
    return FALSE;
}

gboolean words_are(const char *text, const char *list)
{
    g_autofree char *key = words_key(text);
    return words_key_is(key, list);
}

gboolean words_include(const char *text, const char *list)
{
    g_autofree char *key = words_key(text);
    g_auto(GStrv) words = g_strsplit(key, " ", -1);
    for (char **word = words; *word; word++) {
        g_autofree char *two = g_strjoin(" ", word[0], word[1], NULL);
        if (words_key_is(*word, list) || words_key_is(two, list))
            return TRUE;
    }
    return FALSE;
}
