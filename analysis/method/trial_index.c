#include "method/trial_index.h"

TrialIndex *trial_index_new(const Study *study)
{
    const Design *design = study->design;
    TrialIndex counted = {
        .study = study,
        .cases = design->cases->len,
        .arms = design->arms->len,
        .by_arm = g_new0(ArmTrials, (gsize)design->cases->len * design->arms->len),
        .timelines = g_new0(Timeline, design->cases->len),
        .latest_anchor = NONE,
    };
    for (guint c = 0; c < design->cases->len; c++)
        counted.timelines[c] = (Timeline){.trials = g_array_new(FALSE, FALSE, sizeof(guint32)),
                                          .ends = g_array_new(FALSE, FALSE, sizeof(guint32)),
                                          .opening = NONE,
                                          .closing = NONE};
    return g_memdup2(&counted, sizeof counted);
}

void trial_index_free(TrialIndex *counted)
{
    if (!counted)
        return;
    for (guint c = 0; c < counted->cases; c++) {
        for (guint arm = 0; arm < counted->arms; arm++) {
            g_clear_pointer(&trial_index_arm(counted, c, arm)->entries, g_array_unref);
            g_clear_pointer(&trial_index_arm(counted, c, arm)->screens, g_array_unref);
        }
        g_array_unref(counted->timelines[c].trials);
        g_array_unref(counted->timelines[c].ends);
    }
    g_free(counted->by_arm);
    g_free(counted->timelines);
    g_free(counted);
}

static void add_entry(ArmTrials *arm, BlockEntry entry)
{
    if (!arm->entries)
        arm->entries = g_array_new(FALSE, FALSE, sizeof(BlockEntry));
    g_array_append_val(arm->entries, entry);
    arm->count++;
}

// A screen that comes before any counted block belongs to blocks that were set aside.
static void add_screen(ArmTrials *arm, guint32 trial)
{
    if (!arm->screens)
        arm->screens = g_array_new(FALSE, FALSE, sizeof(ScreenEntry));
    if (arm->count)
        g_array_append_vals(arm->screens, &(ScreenEntry){trial, arm->count}, 1);
}

guint arm_trials_seen(const ArmTrials *arm, guint blocks)
{
    guint screens = arm->screens ? arm->screens->len : 0;
    while (screens && g_array_index(arm->screens, ScreenEntry, screens - 1).blocks > blocks)
        screens--;
    return MIN(blocks, arm->count) + screens;
}

static void forget_open_block(Timeline *timeline)
{
    if (timeline->trials->len > timeline->counted)
        g_array_set_size(timeline->trials, timeline->counted);
    timeline->opening = NONE;
    timeline->broken = FALSE;
}

// Gives each arm of the open block its entry. A shared opening was counted with the block before.
static void close_block(TrialIndex *counted, Timeline *timeline, guint32 closing)
{
    guint32 end = timeline->trials->len, opening = timeline->opening;
    guint first = timeline->counted - (opening == timeline->closing);
    for (guint i = first; i < end; i++) {
        guint32 index = g_array_index(timeline->trials, guint32, i);
        const Trial *trial = study_trial(counted->study, index);
        ArmTrials *arm = trial_index_arm(counted, trial->case_index, trial->arm);
        if (trial->kind != KIND_MEASURE ||
            (arm->count && arm_trials_entry(arm, arm->count - 1)->opening == opening))
            continue;
        add_entry(arm, (BlockEntry){index, opening, closing});
        if (arm->count > timeline->ends->len)
            g_array_append_val(timeline->ends, end);
        else
            g_array_index(timeline->ends, guint32, arm->count - 1) = end;
    }
    timeline->counted = end;
    timeline->opening = NONE;
    counted->latest_anchor = timeline->closing = closing;
}

static void read_block_trial(TrialIndex *counted, guint32 index)
{
    const Trial *trial = study_trial(counted->study, index);
    Timeline *timeline = &counted->timelines[trial->case_index];
    if (trial->block != timeline->block || trial->after_gap)
        forget_open_block(timeline);
    timeline->block = trial->block;
    timeline->broken |= trial->status || trial->set_aside;
    if (timeline->broken || trial->kind == KIND_WARMUP)
        return;
    if (trial->kind == KIND_SCREEN) {
        add_screen(trial_index_arm(counted, trial->case_index, trial->arm), index);
        counted->latest_anchor = index;
        return;
    }
    g_array_append_val(timeline->trials, index);
    if (trial->kind != KIND_MEASURE)
        return;
    const Study *study = counted->study;
    gboolean sharing = study->design->method > 1;
    if (timeline->opening == NONE) {
        timeline->opening = index;
        if (sharing && counted->arms == 1)
            close_block(counted, timeline, index);
    } else if (study_trial(study, timeline->opening)->arm == trial->arm) {
        close_block(counted, timeline, index);
    } else if (sharing && timeline->closing != NONE &&
               study_trial(study, timeline->closing)->arm == trial->arm) {
        timeline->opening = timeline->closing;
        close_block(counted, timeline, index);
    }
}

gboolean trial_index_follows(const Study *study, guint earlier, guint later)
{
    if (study_trial(study, later)->block > study_trial(study, earlier)->block + 1)
        return FALSE;
    for (guint i = earlier + 1; i <= later; i++)
        if (study_trial(study, i)->after_gap || study_trial(study, i)->kind == KIND_WARMUP)
            return FALSE;
    return TRUE;
}

gboolean trial_index_may_share(const TrialIndex *counted, guint case_index, guint baseline)
{
    const Study *study = counted->study;
    gint64 closing = counted->timelines[case_index].closing;
    if (closing == NONE || study_trial(study, closing)->arm != baseline ||
        study_trial(study, closing)->block != study_trial(study, study->trials->len - 1)->block)
        return FALSE;
    // A resume is on record before its first trial, among the events that follow the last one.
    for (guint i = study->events->len; i-- > 0;) {
        const Event *event = study_event(study, i);
        if (event->kind == EVENT_GAP)
            return event->trial <= study->trials->len;
        if (event->kind == EVENT_MACHINE)
            break;
    }
    return TRUE;
}

// A wrong result is a fact about the arm even in a block that was set aside, and outranks the rest.
static void read_status(TrialIndex *counted, guint index, ArmTrials *arm)
{
    const Trial *trial = study_trial(counted->study, index);
    StatusClass class = status_classify(study_status(counted->study, index));
    gboolean wrong = class == STATUS_ASSERT;
    if (class == STATUS_ABSENT)
        arm->absence = trial->status;
    else if (wrong ? status_classify(counted->study->statuses->pdata[arm->status]) != STATUS_ASSERT
                   : !arm->status && !trial->set_aside)
        arm->status = trial->status;
}

static int by_block(const void *first, const void *second, void *study)
{
    guint32 a = study_trial(study, ((const BlockEntry *)first)->trial)->block;
    guint32 b = study_trial(study, ((const BlockEntry *)second)->trial)->block;
    return (a > b) - (a < b);
}

static void sort_pairs(TrialIndex *counted)
{
    void *study = (void *)counted->study;
    for (gsize i = 0; i < (gsize)counted->cases * counted->arms; i++) {
        ArmTrials *arm = &counted->by_arm[i];
        for (guint e = 1; e < arm->count; e++)
            if (by_block(arm_trials_entry(arm, e - 1), arm_trials_entry(arm, e), study) > 0)
                g_array_sort_with_data(arm->entries, by_block, study);
    }
}

void trial_index_update(TrialIndex *counted)
{
    const Study *study = counted->study;
    for (; counted->read < study->trials->len; counted->read++) {
        guint32 index = counted->read;
        const Trial *trial = study_trial(study, index);
        ArmTrials *arm = trial_index_arm(counted, trial->case_index, trial->arm);
        if (trial->status)
            read_status(counted, index, arm);
        if (study->design->layout == LAYOUT_BLOCKS)
            read_block_trial(counted, index);
        else if (trial->kind == KIND_MEASURE && !trial->status && !trial->set_aside)
            add_entry(arm, (BlockEntry){index, index, index});
    }
    if (study->design->layout == LAYOUT_PAIRED)
        sort_pairs(counted);
}

GArray *trial_index_values(const TrialIndex *counted, const ArmTrials *arm, guint metric,
                           guint entries)
{
    entries = MIN(entries, arm->count);
    GArray *values = g_array_set_size(g_array_new(FALSE, FALSE, sizeof(double)), 2 * entries);
    double *out = (double *)values->data;
    guint count = 0;
    for (guint i = 0; i < entries; i++) {
        const BlockEntry *entry = arm_trials_entry(arm, i);
        out[count] = study_value(counted->study, entry->trial, metric);
        count += isfinite(out[count]) && !(i && entry->trial == entry[-1].closing);
        if (entry_is_anchor(entry)) {
            out[count] = study_value(counted->study, entry->closing, metric);
            count += isfinite(out[count]) != 0;
        }
    }
    return g_array_set_size(values, count);
}
