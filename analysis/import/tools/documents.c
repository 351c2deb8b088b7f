// JSON as benchmark tools really write it: amid log lines, one value per line, or with NaN in it.
#include <string.h>

#include "import/formats.h"

// A parsed value takes about 50 bytes, and an object five times that.
enum { MOST_VALUES = 4000000, VALUES_PER_OBJECT = 5 };

gboolean documents_start(const char *line)
{
    line += strspn(line, " \t");
    if (*line != '{' && *line != '[')
        return FALSE;
    // A log line can start with a bracket too: "[INFO]", "[ 50%]".
    const char *next = line + 1 + strspn(line + 1, " \t");
    return !*next || (*line == '{' ? strchr("\"}", *next) : strchr("{]", *next));
}

static gsize non_finite_length(const char *text)
{
    static const char *const words[] = {"nan", "infinity", "inf"};
    gsize sign = *text == '-';
    for (guint i = 0; i < G_N_ELEMENTS(words); i++)
        if (g_ascii_strncasecmp(text + sign, words[i], strlen(words[i])) == 0)
            return sign + strlen(words[i]);
    return 0;
}

static void blank_last_comma(GString *text)
{
    gsize end = text->len;
    while (end > 0 && g_ascii_isspace(text->str[end - 1]))
        end--;
    if (end > 0 && text->str[end - 1] == ',')
        text->str[end - 1] = ' ';
}

// Appends a line as strict JSON: null for NaN and infinity, and no comma before a closing bracket.
static void append_strict(GString *text, const char *line, int *depth, gsize *values)
{
    for (gboolean in_string = FALSE; *line && *values <= MOST_VALUES; line++) {
        gsize skip = in_string || !strchr("-nNiI", *line) ? 0 : non_finite_length(line);
        if (skip) {
            g_string_append(text, "null");
            line += skip - 1;
            continue;
        }
        if (!in_string && strchr("]}", *line)) {
            blank_last_comma(text);
            --*depth;
        }
        *depth += !in_string && strchr("[{", *line);
        if (!in_string)
            *values += *line == '{'   ? VALUES_PER_OBJECT
                       : *line == '[' ? 3
                                      : *line == ',' || *line == ':';
        in_string ^= *line == '"';
        if (in_string && *line == '\\' && line[1])
            g_string_append_c(text, *line++);
        g_string_append_c(text, *line);
    }
    g_string_append_c(text, '\n');
}

// pytest-benchmark saves millions of rounds under "data", one to a line. As values they would take
// far more memory than the file, so this appends those that come next as one string, with spaces
// between them. It returns the first line that is not one of them.
static char *pack_rounds(GString *text, Lines *lines)
{
    guint count = 0;
    gboolean more = TRUE;
    char *line = NULL;
    while ((line = lines_next(lines)) && more) {
        const char *number = line + strspn(line, " \t");
        gsize length = g_ascii_isdigit(*number) ? strspn(number, G_CSET_DIGITS ".e-+") : 0;
        if (!length || (number[length] && !g_str_equal(number + length, ",")))
            break;
        more = number[length] == ',';
        g_string_append_len(g_string_append_c(text, count++ ? ' ' : '"'), number, (gssize)length);
    }
    g_string_append(text, !count ? "" : more ? "\"," : "\"");
    for (; count; count--) // for the numbers of lines in errors
        g_string_append_c(text, '\n');
    return line;
}

static gboolean parse(const GString *text, guint first_line, const char *path, json_t *documents,
                      GError **error)
{
    json_error_t cause;
    json_t *document = json_loadb(text->str, text->len, JSON_DECODE_INT_AS_REAL, &cause);
    if (!document)
        return error_input(error, "%s:%u: not valid JSON: %s%s", path,
                           first_line + MAX(cause.line, 1) - 1, cause.text,
                           json_error_code(&cause) == json_error_premature_end_of_input
                               ? "; the file was cut short, so export it again"
                               : "");
    json_array_append_new(documents, document);
    return TRUE;
}

json_t *documents_read(Lines *lines, Study *study, GError **error)
{
    g_autoptr(json_t) documents = json_array();
    g_autoptr(GString) text = g_string_new(NULL);
    guint first_line = 0;
    int depth = 0;
    gsize values = 0;
    for (char *line; (line = lines_next(lines));) {
        if (!text->len && !documents_start(line))
            continue;
        first_line = text->len ? first_line : lines->number;
        append_strict(text, line, &depth, &values);
        if (g_str_has_suffix(line, " \"data\": [") && (line = pack_rounds(text, lines)))
            append_strict(text, line, &depth, &values);
        if (values > MOST_VALUES) {
            error_input(error,
                        "%s: its JSON goes past the limit of %d values; export fewer runs or "
                        "benchmarks to a file",
                        lines->path, MOST_VALUES);
            return NULL;
        }
        if (depth > 0)
            continue;
        if (!parse(text, first_line, lines->path, documents, error))
            return NULL;
        g_string_truncate(text, 0);
        depth = 0;
    }
    if (text->len && json_array_size(documents) && first_line == lines->number)
        study_note(study, "The last line of %s was cut short, and is left out.", lines->path);
    else if (text->len && !parse(text, first_line, lines->path, documents, error))
        return NULL;
    return g_steal_pointer(&documents);
}
