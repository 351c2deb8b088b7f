#include "spec/keys.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/number.h"
#include "base/text.h"
#include "machine/machine.h"

enum { MOST_COUNT = 100000000 };

static gboolean parse_name(const char *text, double *value)
{
    *value = 0;
    return *text != '\0';
}

static gboolean parse_boolean(const char *text, double *value)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on"};
    for (guint i = 0; i < G_N_ELEMENTS(words); i++) {
        *value = i % 2;
        if (g_ascii_strcasecmp(text, words[i]) == 0)
            return TRUE;
    }
    return FALSE;
}

gboolean scalar_parse_count(const char *text, double *value)
{
    guint64 count = 0;
    gboolean ok = number_parse_count(text, G_MAXUINT64, &count);
    *value = (double)count;
    return ok;
}

static gboolean parse_grace(const char *text, double *value)
{
    *value = INFINITY;
    return strcmp(text, "never") == 0 || number_parse_duration(text, value);
}

static gboolean parse_precision(const char *text, double *value)
{
    *value = INFINITY;
    return strcmp(text, "none") == 0 || (number_parse_percent(text, value) && *value < 1);
}

static gboolean parse_bytes(const char *text, double *value)
{
    return number_parse(text, value) || number_parse_quantity(text, "B", value);
}

static gboolean parse_frequency(const char *text, double *value)
{
    *value = strcmp(text, "max") == 0 ? INFINITY : 0;
    if (strcmp(text, "max") == 0 || strcmp(text, "min") == 0)
        return TRUE;
    return number_parse_quantity(text, "Hz", value) && (*value = round(*value)) > 0 &&
           *value < 1e15;
}

static gboolean parse_celsius(const char *text, double *value)
{
    return number_parse_quantity(text, "°C", value);
}

static gboolean parse_cpus(const char *text, double *value)
{
    cpu_set_t cpus;
    *value = 0;
    return strcmp(text, "big") == 0 || strcmp(text, "little") == 0 || cpulist_parse(text, &cpus);
}

#define NUMBER "[0-9.]+([eE][-+]?[0-9]+)? *"
#define DURATION "(" NUMBER "[a-z]* *)+"
#define MATCHING(pattern) "{\"type\": \"string\", \"pattern\": \"^(" pattern ")$\"}"
#define NUMBER_OR(pattern)                                                                         \
    "{\"type\": [\"number\", \"string\"], \"minimum\": 0, \"pattern\": \"^(" pattern ")$\"}"
#define COUNT_FROM(least) "{\"type\": \"integer\", \"minimum\": " #least "}"
#define ANY_TEXT "{\"type\": [\"string\", \"number\", \"boolean\"]}"

const Scalar scalar_text = {"text", .schema = ANY_TEXT};
const Scalar scalar_name = {"text that is not empty", parse_name, .schema = ANY_TEXT};
const Scalar scalar_boolean = {"true or false", parse_boolean,
                               .schema =
                                   "{\"enum\": [true, false, \"yes\", \"no\", \"on\", \"off\"]}"};
const Scalar scalar_count = {"a whole number, such as 2", scalar_parse_count,
                             .below = MOST_COUNT + 1, .schema = COUNT_FROM(0)};
const Scalar scalar_threads = {"a whole number from 1 to 4096", scalar_parse_count, 1, 4096 + 1,
                               .schema = COUNT_FROM(1)};
const Scalar scalar_trials = {"a whole number from 3 (fewer trials give no verdict) to 100000000",
                              scalar_parse_count, FEWEST_TRIALS, MOST_COUNT + 1,
                              .schema = COUNT_FROM(3)};
const Scalar scalar_positive = {"a number above zero, without a unit", number_parse, DBL_TRUE_MIN,
                                .schema = NUMBER_OR(NUMBER)};
const Scalar scalar_rate = {"a number from 0 up, without a unit", number_parse,
                            .schema = NUMBER_OR(NUMBER)};
const Scalar scalar_margin = {"a percentage above 0% and below 100%, with its sign, such as 3%",
                              number_parse_percent, DBL_TRUE_MIN, 1,
                              .schema = MATCHING(NUMBER "%")};
const Scalar scalar_confidence = {"a percentage from 50% to below 100%, with its sign, such as 95%",
                                  number_parse_percent, 0.5, 1, .schema = MATCHING(NUMBER "%")};
const Scalar scalar_precision = {"a percentage above 0% and below 100%, such as 2%, or `none`",
                                 parse_precision, DBL_TRUE_MIN,
                                 .schema = MATCHING(NUMBER "%|none")};
const Scalar scalar_ceiling = {"a percentage above 0%, with its sign, such as 5%",
                               number_parse_percent, DBL_TRUE_MIN, .schema = MATCHING(NUMBER "%")};
const Scalar scalar_duration = {"a duration, such as 500ms or 2s", number_parse_duration,
                                .schema = NUMBER_OR(DURATION)};
const Scalar scalar_budget = {"a duration above zero, such as 30s or 5min", number_parse_duration,
                              DBL_TRUE_MIN, .schema = NUMBER_OR(DURATION)};
const Scalar scalar_timeout = {"a duration above zero, such as 30s or 10min, or `never`",
                               parse_grace, DBL_TRUE_MIN, .schema = NUMBER_OR(DURATION "|never")};
const Scalar scalar_grace = {"a duration, such as 5s, or `never`", parse_grace,
                             .schema = NUMBER_OR(DURATION "|never")};
const Scalar scalar_bytes = {"a size of at least 4KiB, such as 64MiB", parse_bytes, 4096, 1e15,
                             .schema = NUMBER_OR(NUMBER "[kKmMgG]?[iI]?[bB]?")};
const Scalar scalar_frequency = {"a frequency with its unit, such as 1800MHz, or `max` or `min`",
                                 parse_frequency,
                                 .schema = MATCHING(NUMBER "[kKmMgG]?[hH][zZ]|max|min")};
const Scalar scalar_celsius = {"a temperature with its unit, such as 60C", parse_celsius,
                               DBL_TRUE_MIN, 150, .schema = MATCHING(NUMBER "°?[cC]")};
const Scalar scalar_cpus = {"CPU numbers and ranges, such as 4-7 or \"0,2\", or `big` or `little`",
                            parse_cpus, .schema = NUMBER_OR("[-0-9, ]+|big|little")};
const Scalar scalar_role = {"primary, control or info", .choices = role_names};
const Scalar scalar_better = {"lower or higher",
                              .choices = (const char *const[]){"lower", "higher", NULL}};
const Scalar scalar_stream = {"stdout or stderr",
                              .choices = (const char *const[]){"stdout", "stderr", NULL}};
const Scalar scalar_user = {"caller or root",
                            .choices = (const char *const[]){"caller", "root", NULL}};
const Scalar scalar_load_kind = {"none, idle, spin or memory",
                                 .choices =
                                     (const char *const[]){"none", "spin", "memory", "idle", NULL}};

char *scalar_parse(const Scalar *scalar, const char *text, double *value)
{
    for (guint i = 0; scalar->choices && scalar->choices[i]; i++) {
        *value = i;
        if (g_str_equal(scalar->choices[i], text))
            return NULL;
    }
    if (!scalar->choices &&
        (!scalar->parse || (scalar->parse(text, value) && *value >= scalar->least &&
                            (scalar->below == 0 || *value < scalar->below))))
        return NULL;
    const char *nearest = scalar->choices ? text_nearest(text, scalar->choices) : NULL;
    g_autofree char *hint = nearest ? g_strdup_printf("; did you mean '%s'?", nearest) : NULL;
    return g_strdup_printf("must be %s, not '%.200s'%s", scalar->what, text, hint ?: "");
}

double scalar_read(const Scalar *scalar, const Node *node, const char *name, const char *text)
{
    double value = 0;
    g_autofree char *fault = scalar_parse(scalar, text, &value);
    if (fault && node->line)
        node_refuse(node, "`%s` %s", name, fault);
    else if (fault)
        node_refuse(node, "it %s", fault);
    return fault ? 0 : value;
}
