#include "report/origin.h"

#include <string.h>

#include "base/strv.h"
#include "base/text.h"

enum { MOST_IN_TITLE = 3, WIDEST_IN_TITLE = 60 };

char *origin_machine(const Study *study)
{
    const MachineInfo *machine = &study->info.machine;
    const char *host = machine->hostname;
    const char *kind = machine->soc ?: machine->cpu;
    return host && kind ? g_strdup_printf("%s (%s)", host, kind)
                        : g_strdup((host ?: kind) ?: "machine unknown");
}

char *origin_date(const Study *study)
{
    const char *date = study->info.date;
    return date ? g_strndup(date, strcspn(date, "T")) : NULL;
}

static void append_short(GString *out, const char *before, const char *name)
{
    g_autofree char *shortened = text_shorten(name, WIDEST_IN_TITLE);
    g_string_append_printf(out, "%s%s", before, shortened);
}

static void append_rivals(GString *out, const GPtrArray *levels)
{
    guint named = levels->len > MOST_IN_TITLE + 1 ? MOST_IN_TITLE : levels->len;
    for (guint i = 0; i < named; i++)
        append_short(out, i ? " vs " : "", levels->pdata[i]);
    if (named < levels->len)
        g_string_append_printf(out, " and %u more", levels->len - named);
}

// "gzip -1 vs gzip -9", "./bench: HEAD~1 vs HEAD", "gzip -{N}, by N".
static char *title_of_commands(const Study *study)
{
    const Design *design = study->design;
    char **commands = study->info.experiment.commands;
    GString *title = g_string_new(NULL);
    gboolean one_command = commands && commands[0] && !commands[1];
    if (one_command)
        append_short(title, "", commands[0]);
    for (guint f = 0; f < design->factors->len; f++) {
        const Factor *factor = design_factor(design, f);
        if (factor->levels->len < 2)
            continue;
        if (g_str_equal(factor->name, "command") || g_str_equal(factor->name, "revision"))
            append_rivals(g_string_append(title, title->len ? ": " : ""), factor->levels);
        else if (one_command)
            append_short(title, f ? " and " : ", by ", factor->name);
    }
    return g_string_free(title, title->len == 0);
}

char *origin_title(const Study *study)
{
    const RunInfo *info = &study->info;
    if (info->title || study->design->question)
        return g_strdup(info->title ?: study->design->question);
    return study_is_commands(study) ? title_of_commands(study) : NULL;
}

char *origin_commits(const Study *study)
{
    json_t *revisions = study->info.experiment.revisions;
    GString *text = g_string_new(NULL);
    gsize left = json_object_size(revisions);
    const char *revision;
    json_t *commit;
    json_object_foreach (revisions, revision, commit) {
        left--;
        g_string_append_printf(text, "%s is %s%.*s%s", revision, text->len ? "" : "commit ",
                               SHORT_COMMIT, json_string_value(commit) ?: "unknown",
                               left > 1 ? ", "
                               : left   ? " and "
                                        : ".");
    }
    return g_string_free(text, text->len == 0);
}

void origin_add_credit(Page *page, const Study *study)
{
    if (study->info.credit)
        page_say(page, TONE_WARNING, "Not measured by aba. Source: %s", study->info.credit);
}

void origin_add_recipe(Page *page, const Study *study)
{
    enum { LONGEST_FILE_SHOWN = 6000 }; // GitHub limits the size of a comment
    const RunInfo *info = &study->info;
    if (page_is_terminal(page) || !info->started.command)
        return;
    page_fold(page, "How to repeat this run");
    g_autofree char *tree =
        info->tree.commit
            ? g_strdup_printf(", in a checkout of commit %.*s%s", SHORT_COMMIT, info->tree.commit,
                              info->tree.dirty ? " that had uncommitted changes" : "")
            : NULL;
    g_autofree char *commits = origin_commits(study);
    page_say(page, TONE_PLAIN, "This was run with aba %s%s. %s", info->aba_version ?: "0.1",
             tree ?: "", commits ?: "");
    g_auto(GStrv) words = STRV_JOIN(STRV("aba", info->started.command),
                                    info->started.repeat ?: info->started.arguments);
    g_autofree char *line = g_strjoinv(" ", words);
    if (strlen(line) <= LONGEST_FILE_SHOWN)
        page_command(page, (const char *const *)words);
    else
        page_paragraph(page, TONE_PLAIN, "The run folder has the command, in run.json.");
    const char *text = info->experiment.path ? info->experiment.text : NULL;
    if (text && strlen(text) <= LONGEST_FILE_SHOWN)
        page_code(page, text);
    else if (text)
        page_paragraph(page, TONE_PLAIN,
                       "The run folder has the experiment file, as experiment.yaml.");
    page_unfold(page);
}

json_t *command_to_json(char **words)
{
    g_autofree char *line = words ? text_shell_join((const char *const *)words) : NULL;
    g_autofree char *hidden = line ? text_hide_secrets(line) : NULL;
    return json_from_text(hidden);
}

// Why nothing was pinned is too long for a footer; the run warns of it, and the JSON has it.
static char *governors(const MachineSettings *settings)
{
    const char *summary = settings->summary;
    if (summary && !g_str_has_prefix(summary, "not pinned"))
        return g_strconcat("governors: ", summary, NULL);
    return g_strdup(!summary && settings->pinned ? "pinned" : "not pinned");
}

static char *turns(const Design *design)
{
    guint kept = 0;
    for (guint c = 0; c < design->cases->len; c++)
        kept += design_takes_turns(design, c);
    const char *plain = kept ? "in part plain" : "then plain";
    return JOIN(", ", turns_words[design->turns].adjective,
                design->turns && kept < design->cases->len ? plain : NULL);
}

guint origin_trials(const Study *study)
{
    guint count = 0;
    for (guint i = 0; i < study->trials->len; i++)
        count += study_starts_process(study, i) && study_trial(study, i)->kind != KIND_WARMUP;
    return count;
}

char *origin_footer(const Study *study)
{
    return origin_footer_of_runs(study, origin_trials(study));
}

char *origin_footer_of_runs(const Study *study, guint trials)
{
    const RunInfo *info = &study->info;
    g_autofree char *machine = origin_machine(study), *date = origin_date(study);
    g_autofree char *pinning = governors(&info->settings), *way = turns(study->design);
    g_autofree char *backend = g_strconcat("backend: ", info->backend ?: "not reported", NULL);
    g_autofree char *count = g_strdup_printf("%u trial%s", trials, trials == 1 ? "" : "s");
    // Only an experiment for a chip has trials that should say what they ran on.
    return JOIN(" · ", machine, info->settings.known ? pinning : NULL,
                info->backend || study->design->soc ? backend : NULL, way, count, date);
}
