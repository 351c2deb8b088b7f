#include "model/better.h"

#include <math.h>
#include <string.h>

#include "base/units.h"
#include "base/words.h"
#include "model/names.h"

#define COSTS                                                                                      \
    "time|times|latency|latencies|lat|duration|elapsed|runtime|wall|delay|wait|pause|pauses|"      \
    "jitter|ttft|rtt|cycle|cycles|instructions|rss|alloc|allocs|allocated|allocation|allocations|" \
    "cost|energy|joule|joules|watt|watts|overhead|slowdown|loss|perplexity|cpi|" WORDS_MISHAPS
#define GAINS                                                                                      \
    "throughput|bandwidth|goodput|speed|speedup|accuracy|efficiency|hit rate|hit ratio|"           \
    "success rate|qps|rps|tps|iops|kbps|mbps|gbps|ipc|fps|flops|mips"
// These turn a cost into a gain, or may: "time saved", "free memory".
#define REVERSALS                                                                                  \
    "saved|saving|savings|free|available|reduction|avoided|improvement|uptime|between|life|score"

static const Direction surely_lower = {FALSE, FALSE}, surely_higher = {TRUE, FALSE};
static const Direction maybe_lower = {FALSE, TRUE}, maybe_higher = {TRUE, TRUE};

// "requestsPerSec" and "requests/sec" both give "requests per sec".
static char *spelled_out(const char *text)
{
    g_autofree char *parted = words_part_camel(text);
    g_autoptr(GString) words = g_string_new(parted);
    g_string_replace(words, "/", " per ", 0);
    return words_key(words->str);
}

static gboolean is_in(const char *unit, const char *other)
{
    return !isnan(units_factor(unit, other));
}

static Direction of_name(const char *name, const char *unit)
{
    gboolean cost = words_include(name, COSTS), gain = words_include(name, GAINS);
    if (words_include(name, REVERSALS) || (cost && gain))
        return maybe_higher;
    if (cost || gain)
        return gain ? surely_higher : surely_lower;
    if (is_in(unit, "GOPS") || is_in(unit, "GFLOPS") || is_in(unit, "fps"))
        return surely_higher;
    if (is_in(unit, "B") || words_include(name, "memory|mem|heap|size|bytes|op"))
        return surely_lower;
    return is_in(unit, "Hz") || words_include(name, "ops|rate|hits") ? maybe_higher : maybe_lower;
}

// So much of `amount` for each `base`. `name` says more about the amount.
static Direction of_rate(const char *name, const char *amount, const char *base)
{
    gboolean per_cost = is_in(base, "s") || words_are(base, "cycle|clock|joule|j|watt|w|dollar");
    if (!per_cost)
        return words_include(amount, COSTS) || is_in(amount, "B") ? surely_lower
                                                                  : of_name(name, "");
    if (words_include(amount, WORDS_MISHAPS) || words_include(name, WORDS_MISHAPS))
        return surely_lower;
    if (words_include(amount, "instructions|insn") && !is_in(base, "s"))
        return surely_higher;
    // "alloc rate (MB/s)" is a cost, but "allocs/s" is the work of an allocator.
    if (words_include(amount, COSTS) || words_include(name, "alloc|allocated|allocation|gc|leak"))
        return maybe_lower;
    gboolean work =
        words_include(
            amount, WORDS_WORK
            "|rows|lines|files|samples|it|iter|iters|iterations|elements|calls|reads|writes") ||
        units_is_known(amount);
    return work || words_include(name, GAINS) ? surely_higher : maybe_higher;
}

Direction direction_of(const char *name, const char *unit)
{
    g_autofree char *stem = NULL;
    g_autofree char *named_unit = units_from_heading(name, &stem);
    g_autofree char *words = spelled_out(name);
    g_auto(GStrv) parts = g_strsplit(*unit ? unit : *named_unit ? named_unit : " ", "/", 2);
    if (is_in(parts[0], "s")) {
        // "tests_s" may be the seconds that the tests took, or tests in a second.
        gboolean plural = g_regex_match_simple("[^isu]s[ _](s|sec)$", name, G_REGEX_CASELESS, 0);
        gboolean doubtful = (plural && !words_include(words, COSTS)) ||
                            (words_include(words, REVERSALS) && !words_include(words, "score"));
        return doubtful ? maybe_lower : surely_lower;
    }
    if (parts[1])
        return of_rate(words, parts[0], parts[1]);
    g_auto(GStrv) halves = g_strsplit(words, " per ", 2);
    if (!halves[0] || !halves[1])
        return of_name(words, parts[0]);
    halves[1][strcspn(halves[1], " ")] = '\0';
    return is_in(halves[0], "s") ? surely_lower : of_rate(words, halves[0], halves[1]);
}

void better_infer(Metric *metric)
{
    Direction direction = direction_of(metric->name, metric->unit);
    metric->higher_is_better = direction.higher;
    metric->better_guessed = direction.guessed;
}

char *better_guess_note(const Design *design, gboolean higher, const char *remedy)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint m = 0; m < design->metrics->len; m++) {
        const Metric *metric = design_metric(design, m);
        if (metric->role == ROLE_PRIMARY && metric->better_guessed &&
            metric->higher_is_better == higher)
            g_ptr_array_add(names, metric->name);
    }
    if (!names->len || design->arms->len < 2)
        return NULL;
    g_autofree char *list = names_quote(names);
    return g_strdup_printf("%s was assumed to be better for %s; if not, %s %s.",
                           higher ? "Higher" : "Lower", list, remedy, higher ? "lower" : "higher");
}
