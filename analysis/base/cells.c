#include "base/cells.h"

#include <math.h>
#include <string.h>

#include "base/number.h"
#include "base/units.h"

enum { LONGEST_CELL = 96 };

static gboolean is_missing(const char *text)
{
    static const char *const markers[] = {"",     "-",       "--",      "–",     "—",    "?",
                                          "n/a",  "na",      "nan",     "-nan",  "null", "none",
                                          "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!"};
    for (guint i = 0; i < G_N_ELEMENTS(markers); i++)
        if (g_ascii_strcasecmp(text, markers[i]) == 0)
            return TRUE;
    return FALSE;
}

// Copies the cell with wide digits, special spaces and the minus sign as their ASCII kin.
static gboolean copy_plain(const char *text, char *plain)
{
    g_autofree char *normal =
        g_str_is_ascii(text) ? NULL : g_utf8_normalize(text, -1, G_NORMALIZE_NFKC);
    gsize length = 0;
    for (text = normal ? normal : text; *text && length < LONGEST_CELL; text++) {
        char kin = *text;
        if (kin & 0x80 && (g_str_has_prefix(text, "−") || g_str_has_prefix(text, "’"))) {
            kin = g_str_has_prefix(text, "−") ? '-' : '\'';
            text += 2;
        }
        plain[length++] = kin;
    }
    plain[length] = '\0';
    return !*text;
}

static gboolean starts_group(const char *text)
{
    return strspn(text + 1, "0123456789") == 3;
}

// Where the digits and the marks between them end.
static const char *numeral_end(const char *text)
{
    while (g_ascii_isdigit(*text) || (*text && strchr(".,", *text) && g_ascii_isdigit(text[1])) ||
           (*text && strchr(" '_", *text) && starts_group(text)))
        text++;
    return text;
}

// Finds the numeral's decimal mark, or `end`. NULL when its marks make no sense, as in a date.
static const char *find_decimal(const char *start, const char *end, char assumed, InputCell *cell)
{
    const char *first = start + strspn(start, "0123456789"), *last = end - 1;
    cell->whole = first >= end;
    if (cell->whole)
        return end;
    while (g_ascii_isdigit(*last))
        last--;
    gboolean may_group = first > start && first - start <= 3 && *start != '0';
    for (const char *mark = first; mark < last; mark += 4)
        if (!may_group || *mark != *first || !starts_group(mark))
            return NULL;
    gboolean groups = may_group && *last == *first && starts_group(last);
    if (!strchr(".,", *last))
        return groups ? end : NULL;
    if (groups && first == last) {
        cell->doubtful = *last;
        return !assumed || assumed == *last ? last : end;
    }
    if (first != last && *first == *last) {
        cell->decimal = *last == '.' ? ',' : '.';
        return groups ? end : NULL;
    }
    cell->decimal = *last;
    return last;
}

// Reads the number at the start of `text`, and returns what follows it; or NULL.
static const char *read_numeral(const char *text, char assumed, InputCell *cell)
{
    const char *start = text + (*text == '-' || *text == '+'), *end = numeral_end(start);
    const char *decimal = end > start ? find_decimal(start, end, assumed, cell) : NULL;
    if (!decimal)
        return NULL;
    char bare[LONGEST_CELL + 1], *to = bare;
    for (const char *from = text; from < end; from++)
        if (from < start || from == decimal || g_ascii_isdigit(*from))
            *to++ = from == decimal ? '.' : *from;
    g_strlcpy(to, end, bare + sizeof bare - to);
    const char *rest = number_parse_prefix(bare, &cell->value);
    // Thousands are never grouped before an exponent.
    if (rest && rest > to && cell->doubtful) {
        cell->doubtful = 0;
        cell->decimal = start[strspn(start, "0123456789")];
        if (assumed && assumed != cell->decimal)
            return read_numeral(text, 0, cell);
    }
    return rest ? end + (rest - to) : NULL;
}

// A unit that touches its number must be a known one, or labels such as "4x" would be numbers.
static gboolean read_unit(const char *rest, InputCell *cell)
{
    const char *unit = rest + strspn(rest, " \t");
    if (!*unit || *unit == '#')
        return TRUE;
    if (strpbrk(unit, "0123456789 \t,;:|+-()") ||
        g_strlcpy(cell->unit, unit, sizeof cell->unit) >= sizeof cell->unit)
        return FALSE;
    return unit > rest || units_is_known(unit);
}

InputCell cell_read(const char *text, char decimal)
{
    // Nearly every cell of a large file is digits, perhaps with a point.
    gsize digits = strspn(text, G_CSET_DIGITS);
    gsize decimals = text[digits] == '.' ? strspn(text + digits + 1, G_CSET_DIGITS) : 0;
    gboolean doubtful = decimals == 3 && digits <= 3 && *text != '0';
    if (digits && digits < LONGEST_CELL && !text[digits + !!decimals + decimals] && decimal != ',')
        return (InputCell){CELL_NUMBER, g_ascii_strtod(text, NULL),
                           .decimal = decimals && !doubtful ? '.' : 0,
                           .doubtful = doubtful ? '.' : 0, .whole = !decimals};
    char copy[LONGEST_CELL + 1];
    InputCell cell = {.kind = CELL_TEXT};
    if (!copy_plain(text, copy))
        return cell;
    const char *plain = g_strstrip(copy);
    // A spreadsheet keeps a number as text with an apostrophe before it.
    const char *rest = read_numeral(plain + (*plain == '\''), decimal, &cell);
    if (rest && read_unit(rest, &cell)) {
        cell.kind = CELL_NUMBER;
        return cell;
    }
    if (rest && (strstr(rest, "±") || strstr(rest, "+/-") || strstr(rest, "+-")))
        return (InputCell){.kind = CELL_SUMMARY};
    return (InputCell){.kind = is_missing(plain) ? CELL_MISSING : CELL_TEXT};
}

InputCell marks_add(Marks *marks, const char *text)
{
    InputCell cell = cell_read(text, 0);
    if (cell.kind != CELL_NUMBER)
        return cell;
    marks->point |= cell.decimal == '.';
    marks->comma |= cell.decimal == ',';
    if (cell.doubtful && !marks->doubtful) {
        marks->doubtful = cell.doubtful;
        g_strlcpy(marks->example, text, sizeof marks->example);
    }
    // Values in units of their own cannot be compared by size.
    double size = *cell.unit ? NAN : fabs(cell.value);
    if (cell.doubtful) {
        marks->doubtful_sum += size;
        marks->doubtful_count++;
    } else if (cell.whole && cell.value != 0) {
        marks->whole_sum += size;
        marks->whole_count++;
    }
    return cell;
}

void marks_merge(Marks *marks, const Marks *more)
{
    marks->point |= more->point;
    marks->comma |= more->comma;
    if (!marks->doubtful) {
        marks->doubtful = more->doubtful;
        g_strlcpy(marks->example, more->example, sizeof marks->example);
    }
    marks->doubtful_sum += more->doubtful_sum;
    marks->doubtful_count += more->doubtful_count;
    marks->whole_sum += more->whole_sum;
    marks->whole_count += more->whole_count;
}

gboolean marks_choose(const Marks *column, const Marks *table, char delimiter, char *decimal,
                      char **doubt)
{
    gboolean has_proof = column->point || column->comma;
    const Marks *witness = has_proof ? column : table;
    gboolean proved = witness->point != witness->comma;
    char usual = delimiter == ';' ? ',' : '.';
    *decimal = proved ? (witness->point ? '.' : ',') : usual;
    if (!proved && !has_proof && column->doubtful == '.' && !column->whole_count)
        *decimal = '.';
    if (!column->doubtful || (has_proof ? proved : column->doubtful == '.' && delimiter == ','))
        return TRUE;

    // Whole numbers beside it show which reading is of their size: 987 and 1,012, or 2 and 1,987.
    double ratio =
        (column->whole_sum / column->whole_count) / (column->doubtful_sum / column->doubtful_count);
    gboolean groups = *decimal != column->doubtful;
    gboolean conflict = has_proof || (groups ? ratio < sqrt(1000) : ratio > sqrt(1000));
    const char *mark = column->doubtful == ',' ? "comma" : "point";
    if (conflict)
        *doubt = g_strdup_printf("'%s' is ambiguous: beside the other values, its %s could be a "
                                 "decimal mark or a thousands separator; save the numbers without "
                                 "thousands separators and with one kind of decimal mark",
                                 column->example, mark);
    else if (!proved && column->doubtful != usual)
        *doubt = g_strdup_printf("'%s' is ambiguous; its %s was read as a %s.", column->example,
                                 mark, groups ? "thousands separator" : "decimal mark");
    return !conflict;
}
