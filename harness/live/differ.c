#include "live/parts.h"

#include <string.h>

#include "base/strv.h"
#include "base/text.h"
#include "live/program.h"

enum { LONGEST_SHOWN = 64 };

static char *shown(const char *text, gsize length)
{
    return text_printable(text, (gssize)MIN(length, LONGEST_SHOWN), FALSE);
}

static void remember(Variant *variant, char **differ, const Finished *finished)
{
    g_autofree char *inert = program_token(finished, "inert_env");
    g_strfreev(variant->inert);
    variant->inert = g_strsplit(inert ? inert : "", "+", -1);

    guint count = differ ? g_strv_length(differ) : 0;
    g_strfreev(variant->marks);
    variant->marks = g_new0(char *, count + 1);
    for (guint i = 0; i < count; i++) {
        char *mark = program_token(finished, differ[i]);
        variant->marks[i] = mark ? mark : g_strdup("");
    }
}

static const char *first_missing(char **settings, char **others)
{
    for (; *settings; settings++)
        if (!g_strv_contains((const char *const *)others, *settings))
            return *settings;
    return NULL;
}

// A program may own up to variables that are set and that it never reads, by printing
// inert_env=NAME:VALUE+NAME:VALUE.
static char *check_inert(const Variant *variant, const Variant *baseline, const Finished *finished)
{
    const char *setting = first_missing(variant->inert, baseline->inert);
    if (!setting && !(setting = first_missing(baseline->inert, variant->inert)))
        return NULL;
    g_autofree char *name = shown(setting, strcspn(setting, ":"));
    g_autofree char *token = program_token(finished, "inert_needs");
    g_autofree char *needs = token && *token ? shown(token, strlen(token)) : NULL;
    return g_strdup_printf("the program never reads %s%s%s", name, needs ? ", which needs an " : "",
                           needs ? needs : "");
}

static char *check_marks(char **differ, char **own, char **base)
{
    const char *absent = NULL;
    for (guint i = 0; own[i]; i++) {
        if (!*own[i] || !*base[i])
            absent = differ[i];
        else if (strcmp(own[i], base[i]) != 0)
            return NULL;
    }
    if (absent)
        return g_strdup_printf("%s differs from the baseline's, but it was not printed by both",
                               absent);
    g_autofree char *names = g_strjoinv(" or ", differ);
    return g_strdup_printf("%s differs from the baseline's, but %s the same", names,
                           differ[1] ? "they are" : "it is");
}

char *differ_check(const Spec *spec, Variant *variant, const Variant *baseline,
                   const Finished *finished)
{
    remember(variant, spec->differ, finished);
    if (variant == baseline || !baseline->inert)
        return NULL;
    char *reason = check_inert(variant, baseline, finished);
    return reason || !spec->differ ? reason
                                   : check_marks(spec->differ, variant->marks, baseline->marks);
}

// A text that is equal only for equal outputs, and fit to be shown.
static char *describe_printed(const char *text, gsize length)
{
    if (length <= LONGEST_SHOWN && !memchr(text, '\0', length)) {
        g_autofree char *escaped = g_strescape(text, NULL);
        return g_strdup_printf("\"%s\"", escaped);
    }
    g_autofree char *digest =
        g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)text, length);
    return g_strdup_printf("%zu bytes with the SHA-256 %.16s", length, digest);
}

char *agree_check(Live *live, const Trial *trial, const Finished *finished)
{
    const Spec *spec = live->control.spec;
    if (!spec->agree)
        return NULL;
    g_auto(GStrv) own = g_new0(char *, 1);
    for (char **name = spec->agree; *name; name++) {
        gboolean whole = g_str_equal(*name, "stdout");
        g_autofree char *token = whole ? NULL : program_token(finished, *name);
        if (!whole && !token)
            return g_strdup_printf("%s == that of the other arms, but it was not printed", *name);
        g_autofree char *text = whole ? describe_printed(finished->out->str, finished->out->len)
                                      : describe_printed(token, strlen(token));
        strv_add(&own, text);
    }
    Variant *first = variants_get(live->variants, trial->case_index, 0);
    if (!first->agreed && (!spec->tuning || trial->arm == 0)) {
        first->agreed = g_strdupv(own);
        first->agreed_by = trial->arm;
    }
    for (guint i = 0; first->agreed && own[i]; i++)
        if (!g_str_equal(own[i], first->agreed[i]))
            return g_strdup_printf(
                "%s == that of %s'%s', but it was %s, and not %s", spec->agree[i],
                first->agreed_by == trial->arm ? "an earlier trial of " : "",
                design_arm(spec->design, first->agreed_by)->name, own[i], first->agreed[i]);
    return NULL;
}
