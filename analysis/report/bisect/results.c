// What a bisection found, as the JSON object that docs/bisect.md describes.
#include "report/bisect/bisect.h"

#include "model/better.h"
#include "report/experiment/experiment.h"
#include "report/format/quantity.h"
#include "search/staircase.h"
#include "verdict/judge.h"

typedef struct {
    const Study *ends;
    const Bisection *bisection;
    const Results *of_ends;
    const Metric *metric;
    json_t *steps, *creeps; // oldest first
    double unseen;          // the largest further step that the first line leaves room for; or NaN
    GPtrArray *notes;       // char *
} BisectResults;

static const PairResult *bisect_ends(const BisectResults *results)
{
    return evidence_result(bisection_line(results->bisection, 0)->evidence, 0);
}

// The hash of the merge that brought a line in, or NULL.
static const char *merge_of(const BisectResults *results, const BisectLine *line)
{
    return line->outer == NONE
               ? NULL
               : line_commit(bisection_line(results->bisection, line->outer), line->merge)->hash;
}

static json_t *commit_json(const BisectCommit *commit)
{
    return json_pack("{ss so}", "commit", commit->hash, "subject", json_from_text(commit->subject));
}

static json_t *span_json(const BisectResults *results, const BisectLine *line, FoundStep at)
{
    gboolean gain = (at.change.value > 0) == results->metric->higher_is_better;
    return change_to_json(json_pack("{ss ss si ss? ss}", "first",
                                    line_commit(line, at.old + 1)->hash, "last",
                                    line_commit(line, at.new)->hash, "commits", at.new - at.old,
                                    "merge", merge_of(results, line), "direction",
                                    verdict_names[gain ? VERDICT_BETTER : VERDICT_WORSE]),
                          at.change);
}

static const char *explain_range(const BisectLine *line, FoundStep step)
{
    guint unusable = 0, between = step.new - step.old - 1;
    for (guint c = step.old + 1; c < step.new; c++)
        unusable += line_commit(line, c)->fault != NULL;
    if (step.state == STEP_UNFINISHED)
        return "the search stopped before it could confirm this";
    if (step.state == STEP_UNCONFIRMED)
        return "fresh trials could not confirm this; a quieter machine, or a higher "
               "--max-trials, may";
    if (unusable == between)
        return between ? "only the last of these commits builds and runs" : NULL;
    return unusable ? "too many of these commits do not build or run to tell them apart"
                    : "the noise is too great to tell these commits apart";
}

static const char *folder_of(const Bisection *bisection, guint line, guint result)
{
    for (guint i = 0;; i++)
        if (bisection_run(bisection, i)->line == line && result-- == 0)
            return bisection_run(bisection, i)->folder;
}

static const char *explain_merge(const BisectLine *branch)
{
    if (!branch->evidence->results->len)
        return "it is a merge, whose branch has not been measured";
    if (evidence_result(branch->evidence, 0)->verdict == VERDICT_SAME)
        return "it is a merge, and its branch alone does not make the change";
    return "it is a merge, and no one commit of its branch was shown to make the change";
}

// A branch's own changes may add up to less than its merge makes.
static void note_merge(BisectResults *results, const BisectCommit *merge, Interval change,
                       gsize first_inside)
{
    double low = 1, high = 1;
    for (gsize i = first_inside; i < json_array_size(results->steps); i++) {
        low *= 1 + change_from_json(json_array_get(results->steps, i)).low;
        high *= 1 + change_from_json(json_array_get(results->steps, i)).high;
    }
    g_autofree char *size = quantity_change(change.value, 1);
    if (high < 1 + change.low || low > 1 + change.high)
        g_ptr_array_add(
            results->notes,
            g_strdup_printf(
                "The merge %.*s makes %s, which the steps in its branch do not add up to.",
                SHORT_COMMIT, merge->hash, size));
}

static void add_line(BisectResults *results, guint index);

// For a merge, the steps in its branches are added instead, if they have any.
static void add_step(BisectResults *results, guint index, FoundStep at)
{
    const Bisection *bisection = results->bisection;
    const BisectLine *line = bisection_line(bisection, index), *searched = NULL;
    gsize before = json_array_size(results->steps), branches = 0;
    for (guint i = index + 1; step_names_commit(&at) && i < bisection->lines->len; i++) {
        const BisectLine *branch = bisection_line(bisection, i);
        if (branch->outer != (int)index || branch->merge != at.new)
            continue;
        branches++;
        searched = branch->commits->len ? branch : searched;
        add_line(results, i);
    }
    if (json_array_size(results->steps) > before) {
        note_merge(results, line_commit(line, at.new), at.change, before);
        return;
    }
    // A branch that merges the outer line into itself gains that line's steps, which are not its
    // own.
    if (index > 0 && branches && !searched)
        return;
    gboolean confirmed = at.state == STEP_CONFIRMED;
    json_t *step = step_names_commit(&at) ? commit_json(line_commit(line, at.new))
                                          : json_pack("{sn sn}", "commit", "subject");
    json_object_update_new(step, span_json(results, line, at));
    json_object_update_new(
        step, json_pack("{sb ss? ss?}", "confirmed", confirmed, "why",
                        searched ? explain_merge(searched) : explain_range(line, at), "folder",
                        confirmed ? folder_of(bisection, index, at.result) : NULL));
    json_array_append_new(results->steps, step);
}

static void add_line(BisectResults *results, guint index)
{
    const BisectLine *line = bisection_line(results->bisection, index);
    g_auto(FoundSteps) found = found_steps(line->evidence, results->ends->design->confidence);
    for (guint s = 0; s < found.steps->len; s++)
        if (index == 0 || found_step(&found, s)->state == STEP_CONFIRMED)
            add_step(results, index, *found_step(&found, s));
    if (found.creeps && results->bisection->finished)
        json_array_append_new(results->creeps, span_json(results, line, found.creep));
    if (index == 0 && results->bisection->finished)
        results->unseen = found.unseen;
}

// What else differs between the ends, and why they gave nothing to search for.
static void note_ends(BisectResults *results)
{
    const Design *design = results->ends->design;
    const Bisection *bisection = results->bisection;
    const Finding *followed = NULL;
    for (guint i = 0; i < results->of_ends->comparisons->len; i++) {
        const Finding *finding =
            &g_array_index(results->of_ends->comparisons, Comparison, i).finding;
        const char *case_name = design_case(design, finding->case_index)->name;
        const char *metric = design_metric(design, finding->metric)->name;
        g_autofree char *size = quantity_change(finding->change.value, 1);
        if (g_str_equal(case_name, bisection->case_name) && g_str_equal(metric, bisection->metric))
            followed = finding;
        else if (verdict_differs(finding->verdict))
            g_ptr_array_add(
                results->notes,
                g_strdup_printf(
                    "The ends differ in %s%s%s too, by %s. The largest change was followed; "
                    "--metric and --case choose another.",
                    metric, design->cases->len > 1 ? " of " : "",
                    design->cases->len > 1 ? case_name : "", size));
    }
    if (!followed || !evidence_ends_differ(bisection_line(bisection, 0)->evidence))
        g_ptr_array_extend_and_steal(
            results->notes, notes_text(followed ? followed->notes : results->of_ends->notes));
}

static char *answer_without_search(const BisectResults *results, int *status)
{
    const PairResult *ends = bisect_ends(results);
    *status = ends->verdict == VERDICT_SAME ? 0 : results_status(results->of_ends) ?: ERROR_RUN;
    if (ends->verdict == VERDICT_SAME)
        return g_strdup("The two ends do not differ, so there is no commit to name.");
    if (ends->verdict == VERDICT_VOID)
        return g_strdup("The comparison of the two ends is void, so nothing was searched.");
    if (pair_differs(ends))
        return g_strdup("The two ends differ, but only a metric above zero can be bisected.");
    return g_strdup(results->bisection->finished
                        ? "The two ends could not be told apart, so no commit is named. aba resume "
                          "with --max-trials gives them more."
                        : "The search stopped before the two ends were told apart; aba resume goes "
                          "on with it.");
}

static char *describe_step(const BisectResults *results, const json_t *step)
{
    double change = change_from_json(step).value;
    g_autofree char *size = quantity_percent(fabs(change), 1);
    g_autofree char *who = *text_at(step, "commit")
                               ? g_strdup_printf("Commit %.*s (%s)", SHORT_COMMIT,
                                                 text_at(step, "commit"), text_at(step, "subject"))
                               : g_strdup_printf("One of %u commits", count_at(step, "commits"));
    return g_strdup_printf("%s made %s %s %s, which is %s.", who, results->metric->name, size,
                           change > 0 ? "higher" : "lower", text_at(step, "direction"));
}

static char *answer_of_search(const BisectResults *results, int *status)
{
    gsize count = json_array_size(results->steps), creeps = json_array_size(results->creeps),
          confirmed = 0;
    for (gsize i = 0; i < count; i++)
        confirmed += is_true_at(json_array_get(results->steps, i), "confirmed");
    *status = ERROR_RUN;
    if (!results->bisection->finished)
        return g_strdup("The search is not finished; aba resume goes on with it.");
    if (confirmed < count)
        return g_strdup(confirmed ? "Not every step could be confirmed."
                                  : "The ends differ, but no step could be confirmed.");
    if (!count && !creeps)
        return g_strdup("The ends seemed to differ, but further trials found no change between "
                        "them.");
    *status = 0;
    const char *metric = results->metric->name;
    if (!count)
        return g_strdup_printf("No one commit did it: %s crept over many.", metric);
    g_autofree char *sentence = count == 1
                                    ? describe_step(results, json_array_get(results->steps, 0))
                                    : g_strdup_printf("%s moved in %zu steps.", metric, count);
    return g_strconcat(sentence, creeps ? " It also crept over many commits." : NULL, NULL);
}

// Its measured commits, each against the line's first, and those that were left out.
static json_t *line_json(const BisectResults *results, const BisectLine *line)
{
    json_t *commits = json_array();
    gboolean measured =
        line->evidence->results->len && isfinite(evidence_result(line->evidence, 0)->shift.value);
    g_autoptr(Staircase) stairs = measured ? staircase_fit(line->evidence) : NULL;
    for (guint c = 0, index = 0; c < line->commits->len; c++) {
        const BisectCommit *commit = line_commit(line, c);
        Student level = {NAN, NAN, 0};
        if (measured && stairs->commits[index] == c)
            level = staircase_level(stairs, index++);
        else if (!commit->fault)
            continue;
        json_t *object = commit_json(commit);
        json_object_update_new(
            object, json_pack("{si so}", "position", c, "fault", json_from_text(commit->fault)));
        json_array_append_new(
            commits,
            change_to_json(object, shift_as_change(level, results->ends->design->confidence)));
    }
    return json_pack("{ss? si so}", "merge", merge_of(results, line), "length", line->commits->len,
                     "commits", commits);
}

static json_t *lines_json(const BisectResults *results)
{
    json_t *lines = json_array();
    for (guint i = 0; i < results->bisection->lines->len; i++) {
        const BisectLine *line = bisection_line(results->bisection, i);
        g_autoptr(json_t) object = line_json(results, line);
        if (line->evidence->results->len || json_array_size(json_object_get(object, "commits")))
            json_array_append(lines, object);
    }
    return lines;
}

static json_t *ends_json(const BisectResults *results)
{
    const BisectLine *line = bisection_line(results->bisection, 0);
    json_t *ends = json_pack("{so so ss}", "good", commit_json(line_commit(line, 0)), "bad",
                             commit_json(line_commit(line, line->commits->len - 1)), "verdict",
                             verdict_names[bisect_ends(results)->verdict]);
    change_to_json(ends, bisect_ends(results)->change);
    json_object_set_new(ends, "first", json_string(line_commit(line, 1)->hash));
    return ends;
}

static char *title_of(const Study *ends, const Bisection *bisection)
{
    const char *command = json_get_text(ends->info.workflow_state, "command", NULL);
    const char *arm = bisection->arm, *case_name = bisection->case_name;
    gboolean named = !g_str_equal(case_name, "default");
    return g_strdup_printf("Which commit changed %s%s%s%s%s?", command ?: ends->design->name,
                           arm ? ", arm " : "", arm ?: "", named ? ", case " : "",
                           named ? case_name : "");
}

json_t *bisect_results(const Study *ends, const Bisection *bisection)
{
    const Design *design = ends->design;
    const Metric *metric = design_metric(design, design_find(design->metrics, bisection->metric));
    g_autoptr(Results) of_ends = judge_study(ends);
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    BisectResults results = {ends,         bisection,    of_ends, metric,
                             json_array(), json_array(), NAN,     notes};
    note_ends(&results);
    add_line(&results, 0);
    for (guint i = 0; i < ends->notes->len; i++)
        g_ptr_array_add(notes, g_strdup(ends->notes->pdata[i]));
    guint trials = 0;
    for (guint i = 0; i < bisection->runs->len; i++)
        trials += bisection_run(bisection, i)->trials;
    int status;
    g_autofree char *answer = evidence_ends_differ(bisection_line(bisection, 0)->evidence)
                                  ? answer_of_search(&results, &status)
                                  : answer_without_search(&results, &status);
    g_autofree char *title = title_of(ends, bisection),
                    *origin = origin_footer_of_runs(ends, trials);
    return json_pack(
        "{so so so so so ss ss ss sf sf so so so so so so sb si so so si}", "experiment",
        json_from_text(design->name), "title", json_from_text(title), "answer",
        json_from_text(answer), "arm", json_from_text(bisection->arm), "case",
        json_from_text(bisection->case_name), "metric", metric->name, "unit", metric->unit,
        "better", better_name(metric), "margin", design->margin, "confidence", design->confidence,
        "ends", ends_json(&results), "steps", results.steps, "creeps", results.creeps, "unseen",
        json_from_number(results.unseen), "lines", lines_json(&results), "notes",
        json_from_texts(notes), "finished", bisection->finished, "trials", trials, "folder",
        json_from_text(ends->source), "origin", json_from_text(origin), "status", status);
}
