#include "live/progress.h"

#include <math.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/number.h"
#include "base/text.h"
#include "report/experiment/experiment.h"
#include "verdict/judge.h"

// Drawing wakes the terminal, which then competes with the next trial. Within a block that would
// fall mostly on whichever arm follows the slowest, so there it waits much longer.
enum { REDRAW_US = 250000, REDRAW_IN_BLOCK_US = 2000000, LOG_LINE_US = 15000000 };
// The estimates take at most one part in this many of the run's time.
enum { ESTIMATES_SHARE = 50 };
enum { BAR_WIDTH = 20, MOST_ESTIMATES = 12 };

Progress progress_begin(const Study *study, gboolean quiet)
{
    gboolean on_terminal = isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    return (Progress){.quiet = quiet,
                      .on_terminal = on_terminal,
                      .began_us = g_get_monotonic_time(),
                      .first_trial = study->trials->len};
}

// NaN until there is a trial to go by.
static double time_left_s(const Progress *progress, const Study *study, Policy *policy)
{
    guint done = study->trials->len - progress->first_trial;
    if (done == 0)
        return NAN;
    double trial_s = (double)(progress->shown_us - progress->began_us) / 1e6 / done;
    double left_s = trial_s * (double)policy->trials_left(policy, study);
    double budget_left_s =
        study->design->time_budget_s - study_trial(study, study->trials->len - 1)->start_s;
    return fmax(fmin(left_s, budget_left_s), 0);
}

static char *status_text(const Study *study, const Policy *policy, const Trial *next, double left_s)
{
    const Design *design = study->design;
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "%s: trial %u", design->name, study_processes(study) + 1);
    g_autofree char *left = isnan(left_s) ? NULL : number_format_duration(fmax(left_s, 1));
    if (left)
        g_string_append_printf(line, ", up to %s left", left);
    g_string_append_printf(line, " (%s", next->kind == KIND_WARMUP ? "warming up " : "");
    if (design->cases->len > 1 && !policy->serves_many_cases)
        g_string_append_printf(line, "%s, ", design_case(design, next->case_index)->name);
    g_string_append_printf(line, "%s)", design_arm(design, next->arm)->name);
    return text_printable(line->str, -1, FALSE);
}

// A search has thousands of arms, and other workflows judge their trials in ways of their own.
static void update_estimates(Progress *progress, const Study *study, const Trial *next, guint most)
{
    if (progress->estimates_case != next->case_index)
        g_clear_pointer(&progress->estimates, g_strfreev);
    if (study->info.workflow || next->kind == KIND_WARMUP ||
        progress->shown_us < progress->estimates_due_us)
        return;
    g_autoptr(Results) results = judge_study(study);
    g_strfreev(progress->estimates);
    progress->estimates = so_far_lines(results, next->case_index, most);
    progress->estimates_case = next->case_index;
    progress->estimates_due_us =
        progress->shown_us + (g_get_monotonic_time() - progress->shown_us) * ESTIMATES_SHARE;
}

static void append_line(GString *frame, const char *text, guint width)
{
    g_autofree char *line = text_cut(text, width);
    g_string_append_printf(frame, "%s\033[K", line);
}

// The cursor is left at the top, so that whatever else is printed replaces the display and is not
// wiped with it.
static void draw(Progress *progress, const Study *study, const Policy *policy, const Trial *next,
                 double left_s)
{
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    // A line that fills the last column would wrap on some terminals.
    guint width = MAX(MIN(size.ws_col ?: TEXT_COLUMNS, TEXT_COLUMNS), 2) - 1;
    guint most = MIN(MAX(size.ws_row ?: 24, 2) - 2, MOST_ESTIMATES);
    update_estimates(progress, study, next, most);

    double spent_s = (double)(progress->shown_us - progress->began_us) / 1e6;
    double share = isnan(left_s) ? 0 : spent_s / (spent_s + left_s);
    g_autoptr(GString) frame = g_string_new("\r");
    guint bar = width > 3 * BAR_WIDTH ? BAR_WIDTH : 0;
    for (guint i = 0; i < bar; i++)
        g_string_append(frame, i + 0.5 < share * bar ? "█" : "░");
    g_autofree char *status = status_text(study, policy, next, left_s);
    append_line(g_string_append(frame, bar ? " " : ""), status, width - (bar ? bar + 1 : 0));
    guint rows = 0;
    for (; progress->estimates && progress->estimates[rows] && rows < most; rows++)
        append_line(g_string_append(frame, "\r\n"), progress->estimates[rows], width);
    g_string_append(frame, "\033[J\r");
    if (rows > 0)
        g_string_append_printf(frame, "\033[%uA", rows);
    fputs(frame->str, stderr);
    progress->drawn = TRUE;
}

static gboolean is_due(const Progress *progress, const Study *study, const Trial *next,
                       gint64 now_us)
{
    // A log gets its first line once there is a time to estimate from.
    if (progress->shown_us == 0)
        return progress->on_terminal || next->kind != KIND_WARMUP;
    gboolean in_block = next->block && study->trials->len &&
                        study_trial(study, study->trials->len - 1)->block == next->block;
    return now_us - progress->shown_us >= (!progress->on_terminal ? LOG_LINE_US
                                           : in_block             ? REDRAW_IN_BLOCK_US
                                                                  : REDRAW_US);
}

void progress_update(Progress *progress, const Study *study, Policy *policy, const Trial *next)
{
    gint64 now_us = g_get_monotonic_time();
    if (progress->quiet || !is_due(progress, study, next, now_us))
        return;
    progress->shown_us = now_us;
    double left_s = time_left_s(progress, study, policy);
    if (progress->on_terminal) {
        draw(progress, study, policy, next, left_s);
        return;
    }
    g_autofree char *status = status_text(study, policy, next, left_s);
    g_autofree char *line = text_cut(status, TEXT_COLUMNS);
    fprintf(stderr, "%s\n", line);
}

void progress_say(Progress *progress, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    progress_clear(progress);
    text_warn("%s", text);
}

void progress_clear(Progress *progress)
{
    if (progress->drawn)
        fputs("\r\033[J", stderr);
    progress->drawn = FALSE;
    g_clear_pointer(&progress->estimates, g_strfreev);
}
