#include "report/experiment/view.h"

#include <string.h>

#include "base/text.h"

enum { WIDEST_COMMAND = 20, WIDEST_LEVELS = 40, LETTERS = 26 };

// How many notes a terminal shows; it has more room for those that say why a result is void.
enum { MOST_BRIEF_NOTES = 12, MOST_BRIEF_REASONS = 40 };

static int compare_numbers(const void *a, const void *b)
{
    return (*(const guint *)a > *(const guint *)b) - (*(const guint *)a < *(const guint *)b);
}

static int compare_groups(const void *left, const void *right)
{
    const Comparison *a = *(const Comparison *const *)left, *b = *(const Comparison *const *)right;
    if (a->finding.metric != b->finding.metric)
        return compare_numbers(&a->finding.metric, &b->finding.metric);
    return compare_numbers(&a->finding.case_index, &b->finding.case_index)
               ?: compare_numbers(&a->baseline, &b->baseline);
}

double group_arm_value(const Group *group, const Comparison *comparison)
{
    const Finding *finding = &comparison->finding;
    double base = group->longest->baseline_value;
    double value = finding_is_difference(finding) ? base + finding->difference.value
                                                  : base * (1 + finding->change.value);
    return isfinite(value) && base != comparison->baseline_value ? value : comparison->arm_value;
}

static Group make_group(const Design *design, const Comparison **first, guint count)
{
    Group group = {.comparisons = first,
                   .count = count,
                   .metric = first[0]->finding.metric,
                   .case_index = first[0]->finding.case_index,
                   .baseline = first[0]->baseline,
                   .longest = first[0]};
    g_autofree double *values = g_new(double, count + 1);
    for (guint i = 0; i < count; i++) {
        if (!isfinite(group.longest->baseline_value) ||
            (isfinite(first[i]->baseline_value) &&
             first[i]->finding.trials > group.longest->finding.trials))
            group.longest = first[i];
    }
    for (guint i = 0; i < count; i++)
        values[i] = group_arm_value(&group, first[i]);
    values[count] = group.longest->baseline_value;
    group.scale = quantity_scale(design_metric(design, group.metric)->unit, values, count + 1);
    for (guint i = 0; i < count; i++)
        if (finding_is_sure(&first[i]->finding))
            quantity_tell_apart(&group.scale, values[count], values[i]);
    return group;
}

static void make_groups(View *view)
{
    const GArray *comparisons = view->results->comparisons;
    for (guint i = 0; i < comparisons->len; i++)
        g_ptr_array_add(view->sorted, &g_array_index(comparisons, Comparison, i));
    g_ptr_array_sort(view->sorted, compare_groups); // which leaves the arms in their order
    const Comparison **rows = (const Comparison **)view->sorted->pdata;
    for (guint first = 0, end = 0; first < comparisons->len; first = end) {
        while (end < comparisons->len && compare_groups(&rows[first], &rows[end]) == 0)
            end++;
        Group group = make_group(view->design, rows + first, end - first);
        g_array_append_val(view->groups, group);
    }
}

static gboolean has_long_arm(const Design *design)
{
    guint widest = design->factors->len > 1 ? WIDEST_LEVELS : WIDEST_COMMAND;
    for (guint arm = 0; arm < design->arms->len; arm++) {
        g_autofree char *name = text_printable(design_arm(design, arm)->name, -1, FALSE);
        if (text_width(name) > widest)
            return TRUE;
    }
    return FALSE;
}

static void add_labels(View *view, guint arm)
{
    static const char *const bare[] = {"on", "off", "yes", "no", "true", "false", NULL};
    char *label = !view->lettered ? g_strdup(design_arm(view->design, arm)->name)
                  : view->design->arms->len <= LETTERS ? g_strdup_printf("%c", 'A' + arm)
                                                       : g_strdup_printf("#%u", arm + 1);
    const char *title = view_arm_title(view);
    gboolean needs_title =
        (!label[strspn(label, "0123456789.-")] || g_strv_contains(bare, label)) &&
        strcmp(title, "arm") != 0 && strcmp(title, "command") != 0;
    g_ptr_array_add(view->labels, label);
    g_ptr_array_add(view->labels_alone,
                    needs_title ? g_strjoin("=", title, label, NULL) : g_strdup(label));
}

// Findings in the order that the tables show them.
static const Finding *nth_finding(const View *view, guint index)
{
    guint compared = view->sorted->len, valued = compared + view->results->values->len;
    return index < compared ? &((Comparison *)view->sorted->pdata[index])->finding
           : index < valued
               ? &g_array_index(view->results->values, OwnValue, index - compared).finding
               : &g_array_index(view->results->effects, Effect, index - valued).finding;
}

static void add_note(View *view, const char *note, gboolean numbered, guint limit)
{
    if (g_hash_table_contains(view->numbers, note))
        return;
    char *text = g_strdup(note);
    guint number = numbered && view->notes->len < limit ? view->notes->len + 1 : 0;
    g_hash_table_insert(view->numbers, text, GUINT_TO_POINTER(number));
    if (numbered && !number) {
        view->notes_left_out++;
        return;
    }
    Item item = {number ? g_strdup_printf("[%u]", number) : NULL, text};
    g_array_append_val(view->notes, item);
}

static void gather_notes(View *view, gboolean brief)
{
    guint findings = view->sorted->len + view->results->effects->len + view->results->values->len;
    // A note on the whole needs no number, even where findings repeat it.
    g_autoptr(GPtrArray) general = notes_of_results(view->results);
    for (guint i = 0; i < findings; i++) {
        const Finding *finding = nth_finding(view, i);
        g_autoptr(GPtrArray) notes = notes_text(finding->notes);
        for (guint n = 0; n < notes->len; n++) {
            gboolean is_reason = n == 0 && finding->verdict == VERDICT_VOID;
            guint limit = is_reason ? MOST_BRIEF_REASONS : MOST_BRIEF_NOTES;
            if (!g_ptr_array_find_with_equal_func(general, notes->pdata[n], g_str_equal, NULL))
                add_note(view, notes->pdata[n], findings > 1, brief ? limit : G_MAXUINT);
        }
    }
    for (guint i = 0; i < general->len; i++)
        add_note(view, general->pdata[i], FALSE, G_MAXUINT);
}

View *view_new(const Results *results, gboolean brief)
{
    View *view = g_new0(View, 1);
    view->results = results;
    view->design = results->study->design;
    view->sorted = g_ptr_array_new();
    view->groups = g_array_new(FALSE, FALSE, sizeof(Group));
    view->labels = g_ptr_array_new_with_free_func(g_free);
    view->labels_alone = g_ptr_array_new_with_free_func(g_free);
    int only = design_only_primary(view->design);
    view->only_metric = only == NONE ? NULL : design_metric(view->design, only)->name;
    view->lettered = brief && !results->values->len && has_long_arm(view->design);
    view->decimals = view->design->margin < 0.01 ? 2 : 1;
    view->interval_title = quantity_interval_title(view->design->confidence);
    view->notes = g_array_new(FALSE, FALSE, sizeof(Item));
    view->numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    make_groups(view);
    for (guint i = 0; i < view->sorted->len + results->values->len; i++) {
        Statistic own = nth_finding(view, i)->statistic;
        view->statistic = i == 0 || own == view->statistic ? own : STATISTIC_GEOMETRIC_MEAN;
    }
    for (guint arm = 0; arm < view->design->arms->len; arm++)
        add_labels(view, arm);
    gather_notes(view, brief);
    return view;
}

void view_free(View *view)
{
    for (guint i = 0; i < view->notes->len; i++)
        g_free(g_array_index(view->notes, Item, i).label);
    g_array_unref(view->notes);
    g_hash_table_unref(view->numbers);
    g_ptr_array_unref(view->labels);
    g_ptr_array_unref(view->labels_alone);
    g_array_unref(view->groups);
    g_ptr_array_unref(view->sorted);
    g_free(view->interval_title);
    g_free(view);
}

const char *view_case(const View *view, guint case_index)
{
    const char *name = design_case(view->design, case_index)->name;
    return view->design->cases->len == 1 && strcmp(name, "default") == 0 ? NULL : name;
}

const char *view_metric(const View *view, guint metric)
{
    const char *name = design_metric(view->design, metric)->name;
    return name == view->only_metric ? NULL : name;
}

const char *view_arm_title(const View *view)
{
    return view->design->factors->len == 1 ? design_factor(view->design, 0)->name : "arm";
}

static char *format_change(const View *view, const Finding *finding, double change,
                           double difference)
{
    Scale percent = {.factor = 100, .decimals = view->decimals};
    if (finding_is_sure(finding))
        quantity_tell_apart(&percent, finding->change.value, 0);
    if (!finding_is_difference(finding))
        return quantity_change(change, percent.decimals);
    // The largest of the three sets the digits: an end near zero deserves no more of them.
    Interval all = finding->difference;
    double largest = fabs(all.value);
    if (isfinite(all.low) && isfinite(all.high))
        largest = fmax(fabs(all.low), fabs(all.high));
    const char *unit = design_metric(view->design, finding->metric)->unit;
    return quantity_format_signed(difference, quantity_scale(unit, &largest, 1));
}

char *view_change(const View *view, const Finding *finding)
{
    return format_change(view, finding, finding->change.value, finding->difference.value);
}

char *view_interval(const View *view, const Finding *finding)
{
    return quantity_range(
        format_change(view, finding, finding->change.low, finding->difference.low),
        format_change(view, finding, finding->change.high, finding->difference.high));
}

char *view_verdict(const View *view, const Finding *finding)
{
    g_autoptr(GArray) marks = g_array_new(FALSE, FALSE, sizeof(guint));
    g_autoptr(GPtrArray) notes = notes_text(finding->notes);
    for (guint i = 0; i < notes->len; i++) {
        guint number = GPOINTER_TO_UINT(g_hash_table_lookup(view->numbers, notes->pdata[i]));
        if (number)
            g_array_append_val(marks, number);
    }
    g_array_sort(marks, compare_numbers);
    GString *text = g_string_new(verdict_names[finding->verdict]);
    for (guint i = 0; i < marks->len; i++)
        g_string_append_printf(text, "%s%u", i ? "," : " [", g_array_index(marks, guint, i));
    return g_string_free(g_string_append(text, marks->len ? "]" : ""), FALSE);
}

char *view_times_size(const View *view)
{
    const char *size = view->design->fit.size_name ?: "size";
    return g_strdup_printf(strpbrk(size, " +-") ? "× (%s)" : "× %s", size);
}

Tone verdict_tone(Verdict verdict)
{
    static const Tone tones[VERDICT_VOID + 1] = {
        [VERDICT_BETTER] = TONE_GOOD, [VERDICT_WORSE] = TONE_BAD, [VERDICT_VOID] = TONE_WARNING};
    return tones[verdict];
}
