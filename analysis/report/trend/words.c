#include "report/trend/trend.h"

#include <string.h>

#include "base/text.h"
#include "report/format/quantity.h"
#include "report/origin.h"

enum { COMMIT_IN_TABLE = 7, WIDEST_NAME = 40 };

char *trend_title(const Trend *trend)
{
    const Study *study = trend->latest;
    g_autofree char *title = origin_title(study);
    g_autofree char *first = origin_title(trend_study(trend, 0));
    char **commands = study->info.experiment.commands;
    // A title that names revisions is true of the whole only if they stay the same.
    if (commands && commands[0] && g_strcmp0(title, first) != 0)
        return g_strdup(commands[0]);
    return JOIN(": ", title && study_is_commands(study) ? NULL : study->design->name, title);
}

char *trend_date(const Trend *trend, guint run)
{
    const char *date = trend_study(trend, run)->info.date;
    gboolean shared = FALSE;
    for (guint other = MAX(run, 1) - 1; other <= run + 1 && other < trend->runs->len; other++)
        shared |= other != run && strncmp(date, trend_study(trend, other)->info.date, DAY) == 0;
    g_autofree char *text = g_strndup(date, shared ? MINUTE : DAY);
    return g_strdelimit(g_utf8_make_valid(text, -1), "T", ' ');
}

static gboolean is_dirty(const TrendPoint *point)
{
    return point->study->info.tree.dirty && !study_arm_commit(point->study, point->arm);
}

char *trend_short_commit(const TrendPoint *point)
{
    const char *mark = is_dirty(point) ? "+" : "";
    return point->commit ? g_strdup_printf("%.*s%s", COMMIT_IN_TABLE, point->commit, mark) : NULL;
}

static gboolean part_varies(const Trend *trend, guint part)
{
    const TrendSeries *const *all = (const TrendSeries **)trend->series->pdata;
    for (guint i = 1; i < trend->series->len; i++)
        if (strcmp(all[0]->names[part], all[i]->names[part]) != 0)
            return TRUE;
    return FALSE;
}

char *trend_series_label(const Trend *trend, const TrendSeries *series)
{
    GString *label = g_string_new(NULL);
    for (guint part = 0; part < PARTS; part++) {
        if (!part_varies(trend, part) && (part != PART_ARM || label->len))
            continue;
        g_autofree char *name = text_shorten(series->names[part], WIDEST_NAME);
        g_string_append_printf(label, "%s%s", label->len ? ", " : "", name);
    }
    return g_string_free(label, FALSE);
}

char *trend_change_text(const TrendSeries *series, double change)
{
    if (!series->differences)
        return quantity_change(change, series->design->margin < 0.01 ? 2 : 1);
    return quantity_format_signed(change, quantity_scale(series->metric->unit, &change, 1));
}

static void append_run(GString *out, const Trend *trend, const char *before,
                       const TrendPoint *point)
{
    g_autofree char *date = trend_date(trend, point->run);
    g_autofree char *commit = trend_short_commit(point);
    g_string_append_printf(out, "%s%s", before, date);
    if (commit)
        g_string_append_printf(out, " (%s)", commit);
}

static void append_finding(GString *out, const Trend *trend, const TrendMove *move)
{
    const Metric *metric = move->series->metric;
    g_autofree char *label = trend_series_label(trend, move->series);
    g_autofree char *before = trend_change_text(move->series, move->before);
    g_autofree char *after = trend_change_text(move->series, move->after);
    const char *way = (move->after > move->before) == metric->higher_is_better ? "better" : "worse";
    if (move->kind == MOVE_OWN_COMMITS)
        g_string_append_printf(out, ", %s was %s than its baseline, commit %.*s: %s.", label, way,
                               COMMIT_IN_TABLE, move_good_commit(move), after);
    else
        g_string_append_printf(out,
                               ", %s got %s: its change against the baseline moved from %s to %s.",
                               label, way, before, after);
}

static void append_baseline(GString *out, const Trend *trend, const TrendMove *move)
{
    double levels[] = {move->before, move->after};
    Scale scale = quantity_scale(move->series->metric->unit, levels, 2);
    g_autofree char *before = quantity_format_scaled(move->before, scale);
    g_autofree char *after = quantity_format_scaled(move->after, scale);
    g_autofree char *label = trend_series_label(trend, move->series);
    gboolean alone = move->kind == MOVE_BASELINE_ALONE, compared = move->at->comparison != NULL;
    g_string_append(out, compared ? ", the baseline" : ", the value");
    if (trend->series->len > 1)
        g_string_append_printf(out, " of %s", label);
    g_string_append_printf(out, "%s moved, from %s to %s. That is not a finding: %s.",
                           alone ? " alone" : "", before, after,
                           alone ? "the arm's own value stayed where it was"
                                 : "stored runs cannot tell the machine from the code");
}

// What else is known to differ between the runs on either side.
static void append_suspects(GString *out, const TrendMove *move)
{
    const RunInfo *then = &move->good->study->info;
    const RunInfo *now = &move->bad->study->info;
    g_autofree char *machine = machine_info_difference(&then->machine, &now->machine);
    if (machine)
        g_string_append_printf(out, " The machine changed there too: %s.", machine);
    else if (g_strcmp0(then->settings.summary, now->settings.summary) != 0)
        g_string_append(out, " The governors changed there too.");
    if (g_strcmp0(then->runtime, now->runtime) != 0)
        g_string_append(out, " The runtime changed there too.");
    if (then->experiment.path && g_strcmp0(then->experiment.sha256, now->experiment.sha256) != 0)
        g_string_append(out, " The experiment file changed there too.");
}

static void append_commits(GString *out, const TrendMove *move)
{
    const char *good = move_good_commit(move), *bad = move->bad->commit;
    if (!good || !bad)
        g_string_append(out, " These runs recorded no commits; find those of the two dates, and "
                             "give them to aba bisect.");
    else if (is_dirty(move->good) || is_dirty(move->bad))
        g_string_append(out, " Changes that were not committed (+) may be the cause.");
    else if (g_str_equal(good, bad))
        g_string_append(out, " Both are of one commit, so the cause lies outside the repository.");
}

char *trend_move_sentence(const Trend *trend, const TrendMove *move)
{
    GString *out = g_string_new(NULL);
    append_run(out, trend, move->good == move->bad ? "On " : "Between ", move->good);
    if (move->good != move->bad)
        append_run(out, trend, " and ", move->bad);
    (move_is_finding(move) ? append_finding : append_baseline)(out, trend, move);
    append_suspects(out, move);
    if (move_is_finding(move))
        append_commits(out, move);
    return g_string_free(out, FALSE);
}

// The arm's command as it was typed, where that and the shared flags are the whole of it.
static const char *plain_command(const Study *study, guint arm)
{
    const Design *design = study->design;
    char **commands = study->info.experiment.commands;
    if (!commands || (design->cases->len > 1 && design_geomean(design) == NONE) ||
        design->factors->len != 1)
        return NULL;
    guint index = study_arm_commit(study, arm) ? 0 : arm;
    gboolean by_command = g_strv_length(commands) == design->arms->len;
    return (by_command || index < arm) && index < g_strv_length(commands) &&
                   !strchr(commands[index], '\n')
               ? commands[index]
               : NULL;
}

// Its own file, as seen from where the run began; or else the copy in its folder.
static char *experiment_file(const Study *study)
{
    const char *path = study->info.experiment.path, *from = study->info.started.directory;
    if (!path)
        return g_build_filename(study->source ?: ".", "experiment.yaml", NULL);
    gboolean within = from && g_str_has_prefix(path, from) && path[strlen(from)] == '/';
    return g_strdup(within ? path + strlen(from) + 1 : path);
}

char **trend_bisect_command(const Trend *trend, const TrendMove *move)
{
    const char *good = move_good_commit(move), *bad = move->bad->commit;
    if (!move_is_finding(move) || !good || !bad || g_str_equal(good, bad))
        return NULL;
    const TrendPoint *point = move->bad;
    const Study *study = point->study;
    const Design *design = study->design;
    g_autofree char *from = g_strndup(good, SHORT_COMMIT), *to = g_strndup(bad, SHORT_COMMIT);
    g_autofree char *file = experiment_file(study);
    const char *command = plain_command(study, point->arm);
    gboolean one_case = design->cases->len > 1 && (int)point->case_index != design_geomean(design);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "aba", "bisect", from, to, NULL);
    if (command && study->info.experiment.flags)
        g_strv_builder_addv(words, (const char **)study->info.experiment.flags);
    g_strv_builder_add(words, command ?: file);
    if (!command && design->arms->len > 2)
        g_strv_builder_add_many(words, "--arm", design_arm(design, point->arm)->name, NULL);
    if (study_case_flag(study))
        g_strv_builder_add(words, study_case_flag(study));
    if (one_case)
        g_strv_builder_add_many(words, "--case", move->series->names[PART_CASE], NULL);
    if (part_varies(trend, PART_METRIC))
        g_strv_builder_add_many(words, "--metric", move->series->names[PART_METRIC], NULL);
    for (char **setting = study->info.experiment.overrides; setting && *setting; setting++)
        g_strv_builder_add_many(words, "--set", *setting, NULL);
    return g_strv_builder_end(words);
}

static void append_latest(GString *out, const TrendSeries *series)
{
    const TrendPoint *point = series_latest(series);
    g_autofree char *value = quantity_format(point->base, series->metric->unit);
    g_autofree char *change = trend_change_text(series, trend_change(series, point).value);
    if (point->comparison)
        g_string_append_printf(out, "; the latest verdict is %s",
                               verdict_names[point->comparison->finding.verdict]);
    else
        g_string_append_printf(out, "; the latest value is %s", value);
    if (*change)
        g_string_append_printf(out, " (%s)", change);
}

char *trend_answer(const Trend *trend)
{
    GString *out = g_string_new(NULL);
    const char *first = trend_study(trend, 0)->info.date, *last = first;
    gboolean by_date = TRUE;
    for (guint run = 1; run < trend->runs->len; run++) {
        const char *date = trend_study(trend, run)->info.date;
        by_date &= strcmp(date, last) >= 0;
        first = strcmp(date, first) < 0 ? date : first;
        last = strcmp(date, last) > 0 ? date : last;
    }
    if (strncmp(first, last, DAY) == 0)
        g_string_printf(out, "In %u runs on %.*s, ", trend->runs->len, DAY, first);
    else
        g_string_printf(out, "In %u runs from %.*s to %.*s, ", trend->runs->len, DAY, first, DAY,
                        last);
    if (!by_date)
        g_string_append(out, "taken in the order of their commits, ");
    if (trend->series->len == 0)
        return g_string_free(g_string_append(out, "nothing could be compared."), FALSE);
    guint findings = 0, moved = 0;
    gboolean compared = FALSE;
    for (guint i = 0; i < trend->series->len; i++) {
        const TrendSeries *series = trend->series->pdata[i];
        findings += series->findings;
        moved += series->findings > 0;
        compared |= series_latest(series)->comparison != NULL;
    }
    if (!compared)
        g_string_append(out, "there is no baseline to tell the code from the machine");
    else if (findings == 0)
        g_string_append_printf(out, "no %s was seen to move",
                               trend->moves->len ? "arm" : "change against the baseline");
    else if (trend->series->len > 1)
        g_string_append_printf(out, "%u of %u comparisons moved", moved, trend->series->len);
    else if (findings == 1)
        g_string_append(out, "the change against the baseline moved once");
    else
        g_string_append_printf(out, "the change against the baseline moved %u times", findings);
    if (compared && findings == 0 && trend->moves->len)
        g_string_append(out, ", though the baseline did");
    if (trend->series->len == 1)
        append_latest(out, trend->series->pdata[0]);
    return g_string_free(g_string_append_c(out, '.'), FALSE);
}

char *trend_footer(const Trend *trend)
{
    const Study *study = trend->latest;
    const MachineInfo *machine = &study->info.machine;
    gboolean one_host =
        g_strcmp0(machine->hostname, trend_study(trend, 0)->info.machine.hostname) == 0;
    g_autofree char *where = one_host
                                 ? origin_machine(study)
                                 : g_strdup_printf("several machines (%s)", machine->cpu ?: "?");
    g_autofree char *confidence = quantity_setting(study->design->confidence);
    g_autofree char *margin = quantity_setting(study->design->margin);
    const char *backend = study->info.backend;
    return g_strdup_printf("%s%s%s · %u runs · %s intervals · margin %s", where,
                           backend ? " · backend: " : "", backend ?: "", trend->runs->len,
                           confidence, margin);
}
