// The ways in which a trial fails although its own process exits well.
#include "live/parts.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#include "live/program.h"

enum { KILLED_BY = 128, LONGEST_QUOTE = 200 };
#define ACCEPT_LEFTOVERS "if that is meant, give --allow-leftovers"
#define ACCEPT_STATUS "if that is meant, give --ignore-failure="
#define LACKS_COMMAND "a command inside it was not found; " ACCEPT_STATUS "127"

// The shell reaps a job that dies before the hook returns, and then only the trace knows of it.
static char *find_death(Keeper *keeper)
{
    const Trace *trace = keeper->trace;
    trace_stop(keeper->trace);
    int status = keeper_death(keeper);
    for (guint i = 0; trace && i < trace->ends->len; i++) {
        const TracedEnd *end = &g_array_index(trace->ends, TracedEnd, i);
        if (end->background && !end->expected && end->wait_status != SIGTERM)
            status = end->wait_status;
    }
    const char *taken = trace ? trace->address_taken : NULL;
    if (taken && !g_hash_table_contains(trace->addresses, taken))
        return g_strdup_printf("found %s in use, so give each level an address of its own", taken);
    g_autofree char *end = program_status(&(Finished){.wait_status = status});
    return end ? g_strdup_printf("has died (%s); " ACCEPT_LEFTOVERS, end) : NULL;
}

// A server may take over another's address without an error, by removing its socket first.
static char *find_shared_address(const Live *live, const Keeper *own, GPtrArray *keepers)
{
    g_autoptr(GList) addresses = own->trace ? g_hash_table_get_keys(own->trace->addresses) : NULL;
    const GPtrArray *all = live->control.supervisor->keepers;
    for (guint i = 0; addresses && i < all->len; i++) {
        Keeper *other = all->pdata[i];
        if (!other->trace || other->trace->running || g_ptr_array_find(keepers, other, NULL))
            continue;
        for (const GList *each = addresses; each; each = each->next)
            if (g_hash_table_contains(other->trace->addresses, each->data))
                return g_strdup_printf("listens on %s as another level's does, so give each an "
                                       "address of its own",
                                       (char *)each->data);
    }
    return NULL;
}

char *failure_outside(const Live *live, const Finished *finished, GPtrArray *keepers)
{
    if (*finished->leftover)
        return g_strdup_printf("left '%s' running when its command ended, and that work would go "
                               "untimed; wait for it, or " ACCEPT_LEFTOVERS,
                               finished->leftover);
    for (guint i = 0; i < keepers->len && !live->control.spec->allows_leftovers; i++) {
        Keeper *keeper = keepers->pdata[i];
        g_autofree char *fault =
            keeper ? find_death(keeper) ?: find_shared_address(live, keeper, keepers) : NULL;
        if (!fault)
            continue;
        const char *err = g_strchomp(keeper->err->str), *newline = strrchr(err, '\n');
        return g_strdup_printf("needs a server that its setup started, which %s%s%.*s", fault,
                               *err ? ". Its stderr ends: " : "", LONGEST_QUOTE,
                               newline ? newline + 1 : err);
    }
    return NULL;
}

static gboolean is_crash(int wait_status)
{
    int number = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;
    return number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE ||
           number == SIGABRT || number == SIGSYS || number == SIGTRAP;
}

// The exit status as a shell would give it, which is what --ignore-failure takes.
static int code_of(const TracedEnd *end)
{
    int status = end->wait_status;
    return WIFSIGNALED(status) ? KILLED_BY + WTERMSIG(status) : WEXITSTATUS(status);
}

static gboolean is_excused(const Spec *spec, const TracedEnd *end)
{
    return spec->ignored_exits[code_of(end)] || (end->expected && !is_crash(end->wait_status));
}

// dash gives a signal's description on a line of its own, and bash after the process id.
static gboolean tells_of_signal(const char *err, int number)
{
    g_autofree char *pattern = g_strdup_printf(
        "^%1$s( \\(core dumped\\))?$|^\\S+: line \\d+: +\\d+ %1$s ", strsignal(number));
    return strstr(err, strsignal(number)) &&
           g_regex_match_simple(pattern, err, G_REGEX_RAW | G_REGEX_MULTILINE, 0);
}

char *failure_told(const Spec *spec, const GString *err)
{
    if (!spec->ignored_exits[EXIT_NOT_FOUND] && strstr(err->str, "not found") &&
        g_regex_match_simple("^[^\\s:]+: (line )?\\d+: .+: (command )?not found$", err->str,
                             G_REGEX_RAW | G_REGEX_MULTILINE, 0))
        return g_strdup(LACKS_COMMAND);
    for (int number = 1; err->len && number <= SIGSYS; number++)
        if (is_crash(number) && !spec->ignored_exits[KILLED_BY + number] &&
            tells_of_signal(err->str, number))
            return g_strdup_printf("a process crashed inside it; " ACCEPT_STATUS "%d",
                                   KILLED_BY + number);
    return NULL;
}

// Many programs exit with 1 as an answer, as grep does. So only a crash counts, a command that was
// not found, and a part of a pipeline that complained.
char *failure_inside(const Spec *spec, const GArray *ends)
{
    for (guint i = 0; i < ends->len; i++) {
        const TracedEnd *end = &g_array_index(ends, TracedEnd, i);
        if (is_excused(spec, end))
            continue;
        if (code_of(end) == EXIT_NOT_FOUND)
            return g_strdup(LACKS_COMMAND);
        gboolean failed = end->complained && WIFEXITED(end->wait_status);
        if (failed || is_crash(end->wait_status))
            return g_strdup_printf("'%s' %s inside it; " ACCEPT_STATUS "%d", end->name,
                                   failed ? "failed" : "crashed", code_of(end));
    }
    return NULL;
}

char *failure_of_accounts(const Spec *spec, const Recipe *recipe, const Trace *trace)
{
    for (guint m = 0; trace && trace->discards_children && m < spec->design->metrics->len; m++) {
        const char *name = design_metric(spec->design, m)->name;
        if (spec->sources[m] == SOURCE_BUILTIN && builtin_metric_any(name)->needs_wait &&
            formulas_judge(recipe->formulas, spec->design, m))
            return g_strdup_printf("ignores SIGCHLD, so the kernel leaves its children out of %s; "
                                   "judge wall_s, tree_rss_kb or the counter task_clock_s instead",
                                   name);
    }
    return NULL;
}

static gboolean is_new_failure(const Spec *spec, const TracedEnd *end, const GArray *known)
{
    for (guint i = 0; i < known->len; i++) {
        const TracedEnd *other = &g_array_index(known, TracedEnd, i);
        if (other->wait_status == end->wait_status && g_str_equal(other->name, end->name))
            return FALSE;
    }
    return !is_excused(spec, end) && WIFEXITED(end->wait_status);
}

// One command at two revisions should end alike. A part that fails in one alone skips its work.
char *failure_beside(const Spec *spec, const Sighting *arm, const Sighting *baseline)
{
    for (guint i = 0; i < arm->ends->len; i++) {
        const TracedEnd *end = &g_array_index(arm->ends, TracedEnd, i);
        if (is_new_failure(spec, end, baseline->ends))
            return g_strdup_printf(
                "has '%s' exit with %d, which its baseline does not; " ACCEPT_STATUS "%d",
                end->name, code_of(end), code_of(end));
    }
    return NULL;
}

// The longest life is the trial's own. Any others of that name are its parts.
static gboolean did_most_work(const GArray *lives, const char *name)
{
    double named_s = 0;
    const TracedLife *longest = &g_array_index(lives, TracedLife, 0);
    for (guint i = 0; i < lives->len; i++) {
        const TracedLife *life = &g_array_index(lives, TracedLife, i);
        named_s += g_str_equal(life->name, name) ? life->lasted_s : 0;
        longest = life->lasted_s > longest->lasted_s ? life : longest;
    }
    named_s -= g_str_equal(longest->name, name) ? longest->lasted_s : 0;
    return named_s > longest->lasted_s / 2;
}

// A lesser part may well fail only from the second trial on, as mkdir does.
char *failure_since(const Spec *spec, const Sighting *first, const GArray *ends)
{
    for (guint i = 0; first->whole && i < ends->len; i++) {
        const TracedEnd *end = &g_array_index(ends, TracedEnd, i);
        if (is_new_failure(spec, end, first->ends) && did_most_work(first->lives, end->name))
            return g_strdup_printf("'%s' exits with %d, which it did not at first; undo what a "
                                   "trial leaves with --prepare, or " ACCEPT_STATUS "%d",
                                   end->name, code_of(end), code_of(end));
    }
    return NULL;
}

gboolean failure_is_recorded(const Study *study, const Variant *variant)
{
    for (guint i = 0; i < study->trials->len; i++)
        if (study_trial(study, i)->status && study_trial(study, i)->arm == variant->arm)
            return TRUE;
    return FALSE;
}
