#include "model/study.h"

#include <math.h>
#include <string.h>

#include "base/strv.h"

const char *const kind_names[] = {"measure", "warmup", "spacer", "check", "screen", NULL};

static void event_clear(void *data)
{
    Event *event = data;
    g_free((char *)event->reason);
    g_free((char *)event->date);
    json_decref(event->readings);
}

Study *study_new(Design *design)
{
    Study study = {
        .design = design,
        .trials = g_array_new(FALSE, FALSE, sizeof(Trial)),
        .values = g_array_new(FALSE, FALSE, sizeof(double)),
        .statuses = g_ptr_array_new_with_free_func(g_free),
        .notes = g_ptr_array_new_with_free_func(g_free),
        .events = g_array_new(FALSE, FALSE, sizeof(Event)),
    };
    g_array_set_clear_func(study.events, event_clear);
    g_ptr_array_add(study.statuses, g_strdup("ok"));
    return g_memdup2(&study, sizeof study);
}

void study_free(Study *study)
{
    if (!study)
        return;
    design_free(study->design);
    g_array_unref(study->trials);
    g_array_unref(study->values);
    g_ptr_array_unref(study->statuses);
    g_ptr_array_unref(study->notes);
    g_free(study->refusal);
    g_free(study->source);
    g_free(study->reading);
    g_array_unref(study->events);
    json_decref(study->profiles);
    run_info_clear(&study->info);
    g_free(study);
}

StatusClass status_classify(const char *status)
{
    if (!status || strcmp(status, "ok") == 0)
        return STATUS_OK;
    if (g_str_has_prefix(status, "require"))
        return STATUS_REQUIRE;
    if (g_str_has_prefix(status, STATUS_PREFIX_VOID))
        return STATUS_VOID;
    if (g_str_has_prefix(status, "assert"))
        return STATUS_ASSERT;
    if (g_str_equal(status, STATUS_TEXT_ABSENT) || g_str_has_prefix(status, "skipped: ") ||
        g_str_has_prefix(status, "unread: "))
        return STATUS_ABSENT;
    return g_str_has_prefix(status, "load") ? STATUS_LOAD : STATUS_FAILED;
}

static guint16 intern_status(Study *study, const char *status)
{
    // Past this many distinct failures, a new one shares the text of an earlier one of its class.
    enum { MOST_STATUSES = 4096 };
    GPtrArray *known = study->statuses;
    for (guint i = 0; i < known->len; i++)
        if (known->len < MOST_STATUSES
                ? strcmp(known->pdata[i], status) == 0
                : status_classify(known->pdata[i]) == status_classify(status))
            return i;
    g_ptr_array_add(known, g_strdup(status));
    return known->len - 1;
}

void study_add(Study *study, Trial trial, const char *status, const double *values)
{
    trial.status = status ? intern_status(study, status) : 0;
    trial.took_turns &= trial.kind != KIND_SCREEN; // it had no other process to take turns with
    guint events = study->events->len;
    const Event *last = events ? study_event(study, events - 1) : NULL;
    trial.after_gap |= last && last->kind == EVENT_GAP && last->trial == study->trials->len + 1;
    if (trial.took_turns && study->design->turns)
        study_keep_note(study, turns_words[study->design->turns].note);
    g_array_append_val(study->trials, trial);
    g_array_append_vals(study->values, values, study->design->metrics->len);
}

void study_note(Study *study, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *note = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!g_ptr_array_find_with_equal_func(study->notes, note, g_str_equal, NULL))
        g_ptr_array_add(study->notes, g_steal_pointer(&note));
}

void study_keep_note(Study *study, const char *note)
{
    study_note(study, "%s", note);
    if (!study->info.notes || !g_strv_contains((const char **)study->info.notes, note))
        strv_add(&study->info.notes, note);
}

static void drop_note(Study *study, const char *note)
{
    guint at;
    if (g_ptr_array_find_with_equal_func(study->notes, note, g_str_equal, &at))
        g_ptr_array_remove_index(study->notes, at);
    g_auto(GStrv) kept = g_steal_pointer(&study->info.notes);
    for (char **each = kept; each && *each; each++)
        if (!g_str_equal(*each, note))
            strv_add(&study->info.notes, *each);
}

// The method cannot mix blocks in turns with plain ones, so the former stop counting.
static void fall_back(Study *study, const Event *event)
{
    const Design *design = study->design;
    gboolean all = TRUE;
    for (guint c = 0; c < design->cases->len; c++) {
        design_case(design, c)->fell_back |=
            event->case_index == NONE || event->case_index == (int)c;
        all &= design_case(design, c)->fell_back;
    }
    if (all && design->turns)
        drop_note(study, turns_words[design->turns].note);
    for (guint i = 0; i < study->trials->len; i++) {
        Trial *trial = study_trial(study, i);
        trial->set_aside |= trial->took_turns && design_case(design, trial->case_index)->fell_back;
    }
    gboolean named = event->case_index != NONE && design->cases->len > 1;
    g_autofree char *note = g_strdup_printf(
        "The figures%s%s are from plain blocks, not %s ones: %s.", named ? " of " : "",
        named ? design_case(design, event->case_index)->name : "",
        turns_words[design->turns].adjective ?: "the first", event->reason ?: "the check failed");
    study_keep_note(study, note);
}

void study_add_events(Study *study, const Event *events, guint count)
{
    g_autoptr(GHashTable) blocks_aside = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < count; i++) {
        Event event = events[i];
        event.reason = g_strdup(event.reason);
        event.date = g_strdup(event.date);
        json_incref(event.readings);
        g_array_append_val(study->events, event);
        gboolean has_trial = event.trial >= 1 && event.trial <= study->trials->len;
        if (event.kind == EVENT_SET_ASIDE && event.block)
            g_hash_table_add(blocks_aside, GUINT_TO_POINTER(event.block));
        else if (event.kind == EVENT_SET_ASIDE && has_trial)
            study_trial(study, event.trial - 1)->set_aside = TRUE;
        else if (event.kind == EVENT_GAP && has_trial)
            study_trial(study, event.trial - 1)->after_gap = TRUE;
        else if (event.kind == EVENT_FALL_BACK)
            fall_back(study, &event);
        if (event.kind != EVENT_REFUSE)
            continue;
        char **refusal =
            event.arm == NONE ? &study->refusal : &design_arm(study->design, event.arm)->refusal;
        g_free(*refusal);
        *refusal = g_strdup(event.reason);
    }
    for (guint i = 0; i < study->trials->len && g_hash_table_size(blocks_aside); i++) {
        Trial *trial = study_trial(study, i);
        trial->set_aside |= g_hash_table_contains(blocks_aside, GUINT_TO_POINTER(trial->block));
    }
}

void study_add_event(Study *study, Event event)
{
    study_add_events(study, &event, 1);
}

gboolean study_ran_on(const Study *study, const char *soc)
{
    const RunInfo *info = &study->info;
    return info->machine.soc && g_ascii_strcasecmp(info->machine.soc, soc) == 0 && !info->stand_in;
}

gboolean study_starts_process(const Study *study, guint trial)
{
    const Trial *row = study_trial(study, trial);
    return !study->design->suite || trial == 0 || row->case_index <= row[-1].case_index ||
           row->arm != row[-1].arm || row->block != row[-1].block;
}

double study_budget_taken_s(const Study *study, guint trial)
{
    const Trial *row = study_trial(study, trial);
    const Design *design = study->design;
    gboolean superseded = (row->took_turns || row->kind == KIND_CHECK) && !design->suite &&
                          design_case(design, row->case_index)->fell_back;
    return superseded || trial + 1 == study->trials->len ? 0
                                                         : fmax(row[1].start_s - row->start_s, 0);
}

const char *study_case_flag(const Study *study)
{
    return study->design->suite ? "--suite" : NULL;
}

guint study_processes(const Study *study)
{
    if (!study->design->suite)
        return study->trials->len;
    guint count = 0;
    for (guint i = 0; i < study->trials->len; i++)
        count += study_starts_process(study, i);
    return count;
}

// Older runs have no `checkouts`, but --git names its arms after their revisions.
const char *study_arm_commit(const Study *study, guint arm)
{
    const ExperimentInfo *experiment = &study->info.experiment;
    const char *name = design_arm(study->design, arm)->name;
    const char *revision =
        experiment->checkouts ? json_get_text(experiment->checkouts, name, NULL) : name;
    return revision ? json_get_text(experiment->revisions, revision, NULL) : NULL;
}
