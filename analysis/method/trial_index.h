// Which trials of a study count, by case and arm. It reads each trial once, as the study grows.
//
// A block counts once the arm that opened it, its anchor, has closed it, and only if all its
// trials were ok and it was not set aside. The anchor is normally the baseline. From method 2 on,
// the trial that closed one block may open the next too, and a lone arm's trial is a block.
#pragma once

#include <math.h>

#include "model/study.h"

// An arm's part in one block, as indices of trials. Without blocks, all three are the same.
typedef struct {
    guint32 trial; // for the anchor, the opening
    guint32 opening, closing;
} BlockEntry;

// A trial of an arm alone.
typedef struct {
    guint32 trial;
    guint32 blocks; // the entries that the arm had by then
} ScreenEntry;

// One arm in one case.
typedef struct {
    // BlockEntry, in the order run (paired data: by block); NULL while there is none.
    GArray *entries;
    GArray *screens; // ScreenEntry; NULL while there is none
    guint count;
    guint16 status;  // of the trial that spoiled it, or 0
    guint16 absence; // of one that only gave no result (STATUS_ABSENT), or 0
} ArmTrials;

// The counted trials of one case, spacers too, in the order run.
typedef struct {
    GArray *trials;  // guint32
    GArray *ends;    // guint32: how many of them it takes to give every arm 1, 2, ... entries
    guint counted;   // the trials after these belong to a block that is still open
    guint32 block;   // that block
    gint64 opening;  // its first measured trial, or NONE
    gint64 closing;  // the trial that closed the block before, or NONE
    gboolean broken; // whether one of its trials does not count
} Timeline;

typedef struct {
    const Study *study; // borrowed
    guint read;         // trials so far
    guint cases, arms;
    ArmTrials *by_arm;    // case by case
    Timeline *timelines;  // by case
    gint64 latest_anchor; // the trial that closed the latest block, or NONE
} TrialIndex;

TrialIndex *trial_index_new(const Study *study);
void trial_index_free(TrialIndex *counted);

// Reads the trials that are new. Those read before must not have changed.
void trial_index_update(TrialIndex *counted);

// Whether nothing ran between two counted trials that are neighbours in their case's timeline: no
// other case, no block that was set aside, and no resume.
gboolean trial_index_follows(const Study *study, guint earlier, guint later);

// Whether the case's latest counted block, which `baseline` closed, is the last thing that
// happened.
gboolean trial_index_may_share(const TrialIndex *counted, guint case_index, guint baseline);

static inline ArmTrials *trial_index_arm(const TrialIndex *counted, guint case_index, guint arm)
{
    return &counted->by_arm[(gsize)case_index * counted->arms + arm];
}

static inline const BlockEntry *arm_trials_entry(const ArmTrials *arm, guint index)
{
    return &g_array_index(arm->entries, BlockEntry, index);
}

// The arm's trials up to the look after `blocks`, screens included.
guint arm_trials_seen(const ArmTrials *arm, guint blocks);

static inline gboolean entry_is_anchor(const BlockEntry *entry)
{
    return entry->trial == entry->opening && entry->opening != entry->closing;
}

// Whether the arm was refused, or one of its trials in that case was not ok.
static inline gboolean trial_index_is_spoiled(const TrialIndex *counted, guint case_index,
                                              guint arm)
{
    return trial_index_arm(counted, case_index, arm)->status ||
           design_arm(counted->study->design, arm)->refusal;
}

// The metric's values (double) in the arm's first `entries` entries, in order: both ends of each
// block that the arm anchors, a shared one once, and none where there is no value.
GArray *trial_index_values(const TrialIndex *counted, const ArmTrials *arm, guint metric,
                           guint entries);
