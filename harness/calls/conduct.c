// aba's side of the protocol in docs/loops.md. It runs in a thread of its own, while the main one
// waits for the supervisor. A process that dies or is timed out closes its socket, which ends any
// wait for it here.
#include "calls/parts.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/text.h"

enum { LONGEST_NAME = 200, MOST_LOOPS = 1000, LONGEST_LINE = 512 };

// A loop is tried out for long enough to meet a call that is slow now and then, unless that would
// take longer than this.
enum { TRYOUT_TURNS = 6, TRYOUT_CALLS = 150 };
static const double LONGEST_TRYOUT_S = 1;
static const double SHORTEST_TURN_S = 1e-5; // a turn counts as this, so that even turns of 0 end

static void record_free(void *data)
{
    LoopRecord *loop = data;
    g_free(loop->name);
    g_array_unref(loop->turns);
    g_free(loop);
}

Looper *looper_new(int socket, const char *wanted, guint64 calls, double tryout_s)
{
    Looper looper = {socket, wanted, calls, tryout_s,
                     .loops = g_ptr_array_new_with_free_func(record_free)};
    return g_memdup2(&looper, sizeof looper);
}

void looper_free(Looper *looper)
{
    close(looper->socket);
    g_ptr_array_unref(looper->loops);
    g_free(looper->fault);
    g_free(looper);
}

const LoopRecord *looper_find(const Looper *looper, const char *name)
{
    for (guint i = 0; i < looper->loops->len; i++)
        if (g_str_equal(((const LoopRecord *)looper->loops->pdata[i])->name, name))
            return looper->loops->pdata[i];
    return NULL;
}

// From now on its loops end at once, so that it can exit.
static gboolean give_up(Looper *looper, char *stolen_fault)
{
    looper->fault = stolen_fault;
    shutdown(looper->socket, SHUT_RDWR);
    return FALSE;
}

// The program waits for an answer to each line, so nothing can follow the newline.
static gboolean read_line(Looper *looper, char line[LONGEST_LINE])
{
    for (gsize length = 0; length < LONGEST_LINE;) {
        gssize got = recv(looper->socket, line + length, LONGEST_LINE - length, 0);
        if (got < 0 && errno == EINTR)
            continue;
        if (got <= 0)
            return FALSE;
        length += got;
        if (line[length - 1] == '\n') {
            line[length - 1] = '\0';
            return TRUE;
        }
    }
    return give_up(looper, g_strdup("it sent a line that is too long"));
}

static void answer(const Looper *looper, guint64 calls)
{
    char line[32];
    int length = g_snprintf(line, sizeof line, "%" G_GUINT64_FORMAT "\n", calls);
    send(looper->socket, line, length, MSG_NOSIGNAL);
}

// Reads " NUMBER" at `*at`, and moves past it. NaN if it is not there.
static double next_number(char **at)
{
    return **at == ' ' && g_ascii_isdigit((*at)[1]) ? (double)g_ascii_strtoull(*at, at, 10) : NAN;
}

static gboolean refuse_line(Looper *looper, const char *line)
{
    g_autofree char *shown = text_printable(line, -1, FALSE);
    return give_up(looper, g_strdup_printf("aba does not understand its line '%.60s'", shown));
}

// Waits for the process to reach its next loop. Returns FALSE when there is none.
static gboolean enter_loop(Looper *looper)
{
    char line[LONGEST_LINE];
    if (looper->fault || looper->inside || !read_line(looper, line))
        return FALSE;
    char *at = line + strlen("loop");
    double empty_ps = g_str_has_prefix(line, "loop") ? next_number(&at) : NAN;
    if (isnan(empty_ps) || *at++ != ' ' || !*at)
        return refuse_line(looper, line);
    if (strlen(at) > LONGEST_NAME || looper->loops->len == MOST_LOOPS)
        return give_up(looper,
                       g_strdup_printf("a program may have %d loops, with names of %d bytes",
                                       MOST_LOOPS, LONGEST_NAME));
    g_autofree char *name = text_printable(at, -1, FALSE);
    if (looper_find(looper, name))
        return give_up(looper, g_strdup_printf("two of its loops are called '%s'; give each a name "
                                               "of its own, and enter it once",
                                               name));
    LoopRecord loop = {g_steal_pointer(&name), empty_ps / 1e12,
                       .turns = g_array_new(FALSE, FALSE, sizeof(TurnTime))};
    g_ptr_array_add(looper->loops, g_memdup2(&loop, sizeof loop));
    return looper->inside = TRUE;
}

static LoopRecord *current_loop(const Looper *looper)
{
    return looper->loops->pdata[looper->loops->len - 1];
}

static void leave_loop(Looper *looper)
{
    answer(looper, 0);
    looper->inside = FALSE;
}

static gboolean give_turn(Looper *looper, guint64 calls, TurnTime *turn)
{
    char line[LONGEST_LINE];
    answer(looper, calls);
    if (!read_line(looper, line))
        return FALSE;
    if (g_str_has_prefix(line, "loop "))
        return give_up(looper, g_strdup_printf("another loop began inside '%s'; do not nest loops, "
                                               "or break out of one",
                                               current_loop(looper)->name));
    char *at = line + strlen("turn");
    double wall_ns = g_str_has_prefix(line, "turn") ? next_number(&at) : NAN;
    if (isnan(wall_ns))
        return refuse_line(looper, line);
    *turn = (TurnTime){(double)calls, wall_ns / 1e9, next_number(&at) / 1e9};
    return !*at || refuse_line(looper, line);
}

// Lets the turns grow to their full length, and keeps only those that have it.
static gboolean try_out(Looper *looper)
{
    LoopRecord *loop = current_loop(looper);
    GArray *turns = loop->turns;
    TurnTime turn;
    // The first call is cold, and may do work that is never done again.
    if (!give_turn(looper, 1, &turn))
        return FALSE;
    double fastest_s = INFINITY, spent_s = 0;
    guint64 calls = 1;
    while (turns->len < TRYOUT_TURNS || turns->len * calls < TRYOUT_CALLS) {
        if (!give_turn(looper, calls, &turn))
            return FALSE;
        fastest_s = fmin(fastest_s, turn.wall_s / turn.calls);
        if (pace_calls(fastest_s) >= 2 * calls) {
            calls = MIN(pace_calls(fastest_s), 16 * calls);
            g_array_set_size(turns, 0);
            continue;
        }
        g_array_append_val(turns, turn);
        if ((spent_s += turn.wall_s) > LONGEST_TRYOUT_S)
            break;
    }
    loop->first_turns = turns->len;
    while (spent_s < looper->tryout_s) {
        if (!give_turn(looper, calls, &turn))
            return FALSE;
        g_array_append_val(turns, turn);
        spent_s += fmax(turn.wall_s, SHORTEST_TURN_S);
    }
    return TRUE;
}

// Passes over the loops that are not wanted. Returns whether the process has reached the one that
// is.
static gboolean reach_wanted(Looper *looper)
{
    while (enter_loop(looper)) {
        if (g_strcmp0(current_loop(looper)->name, looper->wanted) == 0)
            return TRUE;
        if (!looper->wanted && !try_out(looper))
            return FALSE;
        leave_loop(looper);
    }
    return FALSE;
}

void loopers_conduct(GPtrArray *loopers, TurnPlan plan)
{
    g_autofree guint *order = g_new(guint, loopers->len);
    guint count = 0;
    for (guint i = 0; i < loopers->len; i++)
        if (reach_wanted(loopers->pdata[i]))
            order[count++] = i;
    for (guint round = 0; round < plan.warmups + plan.timed; round++) {
        rng_shuffle(&plan.order, order, count);
        for (guint i = 0; i < count;) {
            Looper *looper = loopers->pdata[order[i]];
            TurnTime turn;
            if (round == plan.warmups)
                looper->span = (TimedSpan){.from_us = g_get_monotonic_time()};
            if (!give_turn(looper, looper->calls, &turn)) {
                order[i] = order[--count];
                continue;
            }
            if (round >= plan.warmups)
                g_array_append_val(current_loop(looper)->turns, turn);
            looper->span.until_us = g_get_monotonic_time();
            looper->span.calls += turn.calls;
            i++;
        }
    }
    // No process tidies up while another is being timed. A closed socket ends its later loops.
    for (guint i = 0; i < count; i++) {
        Looper *looper = loopers->pdata[order[i]];
        leave_loop(looper);
        shutdown(looper->socket, SHUT_RDWR);
    }
}
