// A bisection's folder is the run of its two ends. Each later run has a folder inside that, and
// bisect.json lists them.
#include "workflow/bisect/bisect.h"

#include "folder/folder.h"
#include "report/bisect/bisect.h"
#include "report/origin.h"

static const char RECORD_BISECTION[] = "bisect";
static const char *const purpose_names[] = {"ends", "probe", "confirm"};

static json_t *line_to_json(const BisectLine *line)
{
    json_t *commits = json_array();
    for (guint c = 0; c < line->commits->len; c++) {
        const BisectCommit *commit = line_commit(line, c);
        g_autofree char *parents = g_strjoinv(" ", commit->parents);
        json_array_append_new(
            commits, json_pack("{ss so ss so*}", "commit", commit->hash, "subject",
                               json_from_text(commit->subject), "parents", parents, "fault",
                               commit->fault ? json_from_text(commit->fault) : NULL));
    }
    return json_pack("{si si so}", "outer", line->outer, "merge", line->merge, "commits", commits);
}

json_t *bisection_to_json(const Bisection *bisection)
{
    json_t *lines = json_array(), *runs = json_array();
    for (guint i = 0; i < bisection->lines->len; i++)
        json_array_append_new(lines, line_to_json(bisection_line(bisection, i)));
    for (guint i = 0; i < bisection->runs->len; i++) {
        const BisectRun *run = bisection_run(bisection, i);
        json_array_append_new(runs, json_pack("{ss ss si si si sf}", "folder", run->folder,
                                              "purpose", purpose_names[run->pair.purpose], "line",
                                              run->line, "old", run->pair.old, "new", run->pair.new,
                                              "expected", run->pair.expected));
    }
    return json_pack("{so sb si so so}", "arm", json_from_text(bisection->arm), "finished",
                     bisection->finished, "next_folder", bisection->next_folder, "runs", runs,
                     "lines", lines);
}

gboolean bisection_save(const Bisection *bisection, const char *folder, GError **error)
{
    g_autoptr(json_t) record = bisection_to_json(bisection);
    return folder_write_record(folder, RECORD_BISECTION, record, error);
}

// G_MAXUINT unless it is a whole number below `limit`.
static guint read_index(const json_t *object, const char *key, gsize limit)
{
    const json_t *value = json_object_get(object, key);
    json_int_t index = json_is_integer(value) ? json_integer_value(value) : -1;
    return index >= 0 && (gsize)index < limit ? (guint)index : G_MAXUINT;
}

static gboolean read_line(Bisection *bisection, const json_t *object, double margin)
{
    GPtrArray *commits = g_ptr_array_new_with_free_func((GDestroyNotify)bisect_commit_free);
    gboolean ok = TRUE;
    EACH_ELEMENT (entry, object, "commits") {
        BisectCommit commit = {g_strdup(text_at(entry, "commit")),
                               g_strdup(text_at(entry, "subject")),
                               g_strsplit(text_at(entry, "parents"), " ", -1),
                               g_strdup(json_get_text(entry, "fault", NULL))};
        ok &= g_regex_match_simple("^[0-9a-f]{40,64}$", commit.hash, 0, 0);
        g_ptr_array_add(commits, g_memdup2(&commit, sizeof commit));
    }
    if (bisection->lines->len == 0)
        return bisection_add_line(bisection, commits, NONE, 0, margin)->commits->len >= 2 && ok;
    guint outer = read_index(object, "outer", bisection->lines->len);
    guint merge = read_index(
        object, "merge", outer == G_MAXUINT ? 0 : bisection_line(bisection, outer)->commits->len);
    bisection_add_line(bisection, commits, (int)outer, merge, margin);
    return ok && merge != G_MAXUINT && commits->len != 1;
}

static gboolean read_run(Bisection *bisection, const json_t *object)
{
    guint line = read_index(object, "line", bisection->lines->len);
    guint count = line == G_MAXUINT ? 0 : bisection_line(bisection, line)->commits->len;
    BisectRun run = {line,
                     {.old = read_index(object, "old", count),
                      .new = read_index(object, "new", count),
                      .expected = json_get_number(object, "expected", 0)},
                     g_strdup(text_at(object, "folder")),
                     0};
    while (run.pair.purpose < PAIR_CONFIRM &&
           !g_str_equal(purpose_names[run.pair.purpose], text_at(object, "purpose")))
        run.pair.purpose++;
    g_array_append_val(bisection->runs, run);
    // A line's first run, and no other, is of its two ends.
    gboolean opens = TRUE;
    for (guint i = 0; i + 1 < bisection->runs->len; i++)
        opens &= bisection_run(bisection, i)->line != line;
    gboolean spans =
        run.pair.purpose == PAIR_ENDS && run.pair.old == 0 && run.pair.new + 1 == count;
    gboolean in_order = run.pair.old < run.pair.new, in_line = run.pair.new < count;
    return in_order && in_line && opens == spans &&
           (bisection->runs->len == 1 ? line == 0
                                      : g_regex_match_simple("^\\d+$", run.folder, 0, 0));
}

static Bisection *from_json(const json_t *record, double margin)
{
    g_autoptr(Bisection) bisection = bisection_new(json_get_text(record, "arm", NULL));
    const json_t *lines = json_object_get(record, "lines"), *runs = json_object_get(record, "runs");
    bisection->finished = json_is_true(json_object_get(record, "finished"));
    bisection->next_folder = read_index(record, "next_folder", G_MAXINT);
    gboolean ok = json_array_size(runs) > 0 && bisection->next_folder != G_MAXUINT;
    for (gsize i = 0; ok && i < json_array_size(lines); i++)
        ok = read_line(bisection, json_array_get(lines, i), margin);
    for (gsize i = 0; ok && i < json_array_size(runs); i++)
        ok = read_run(bisection, json_array_get(runs, i));
    return ok ? g_steal_pointer(&bisection) : NULL;
}

static gboolean read_results(Bisection *bisection, const Study *ends, GError **error)
{
    for (guint i = 0; i < bisection->runs->len; i++) {
        g_autofree char *path =
            g_build_filename(ends->source, bisection_run(bisection, i)->folder, NULL);
        if (i > 0 && i + 1 == bisection->runs->len && !bisection->finished &&
            !folder_is_run(path)) {
            g_array_set_size(bisection->runs, i);
            break;
        }
        g_autoptr(Study) inner = i > 0 ? folder_read(path, error) : NULL;
        if (i > 0 && !inner)
            return FALSE;
        if ((inner ?: ends)->design->arms->len != 2)
            return error_input(error, "%s is not a run of two commits; restore it", path);
        bisection_take_result(bisection, i, inner ?: ends);
        bisection_run(bisection, i)->trials = origin_trials(inner ?: ends);
    }
    for (guint i = 0; i < bisection->lines->len; i++)
        bisect_line_refresh(bisection_line(bisection, i), NULL);
    return TRUE;
}

Bisection *bisection_read(const Study *ends, GError **error)
{
    GError *damage = NULL;
    g_autoptr(json_t) record = folder_read_record(ends->source, RECORD_BISECTION, &damage);
    if (damage) {
        g_propagate_error(error, damage);
        return NULL;
    }
    // Until the ends have been run, there is only the record that their folder was made with.
    g_autoptr(Bisection) bisection =
        from_json(record ?: ends->info.workflow_state, ends->design->margin);
    if (!bisection)
        error_input(error, "%s: %s.json is damaged; restore it, or bisect again", ends->source,
                    RECORD_BISECTION);
    return bisection && read_results(bisection, ends, error) ? g_steal_pointer(&bisection) : NULL;
}

json_t *bisection_stored_results(const Study *ends)
{
    g_autoptr(json_t) record = folder_read_record(ends->source, RECORD_BISECTION, NULL);
    g_autoptr(Bisection) bisection = from_json(record, ends->design->margin);
    g_autoptr(json_t) results = folder_read_record(ends->source, RECORD_VERDICTS, NULL);
    // A resume that was cut short leaves the results of the earlier search behind.
    if (!bisection || !bisection->finished || ends->info.state != RUN_DONE ||
        !is_true_at(results, "finished") || !*text_at(results, "answer"))
        return NULL;
    // Release 0.1 did not store this one.
    json_object_set_new(json_object_get(results, "ends"), "first",
                        json_string(line_commit(bisection_line(bisection, 0), 1)->hash));
    g_autoptr(json_t) of_reader = json_from_texts(ends->notes);
    json_array_extend(json_object_get(results, "notes"), of_reader);
    return g_steal_pointer(&results);
}
