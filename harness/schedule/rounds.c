#include "schedule/aba_policy.h"

BaselineGroups *groups_new(const Study *study, guint64 seed, gboolean may_look)
{
    BaselineGroups *self = g_new(BaselineGroups, 1);
    *self = (BaselineGroups){test_plan_new(study), seed, may_look, FALSE,
                             g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref)};
    guint arms = study->design->arms->len;
    const guint *baselines = self->tests->contrasts->baselines;
    g_autofree GArray **by_baseline = g_new(GArray *, arms);
    for (guint arm = 0; arm < arms; arm++)
        if (baselines[arm] == arm) {
            by_baseline[arm] = g_array_new(FALSE, FALSE, sizeof(guint));
            g_ptr_array_add(self->all, g_array_append_val(by_baseline[arm], arm));
        }
    for (guint arm = 0; arm < arms; arm++)
        if (baselines[arm] != arm)
            g_array_append_val(by_baseline[baselines[arm]], arm);
    return self;
}

void groups_free(BaselineGroups *groups)
{
    if (!groups)
        return;
    test_plan_free(groups->tests);
    g_ptr_array_unref(groups->all);
    g_free(groups);
}

static double baseline_trials(const BaselineGroups *groups)
{
    return groups->tests->method->baseline_trials(groups->tests->study->design);
}

CaseRounds rounds_new(const BaselineGroups *groups, guint first_case, guint cases)
{
    const TrialIndex *counted = groups->tests->counted;
    CaseRounds set = {
        .first_case = first_case,
        .cases = cases,
        .wanted = g_new(guint8, (gsize)cases * counted->arms),
        .screen_to = g_new(guint, (gsize)cases * counted->arms),
        .screened = NONE,
        .lanes = g_new(guint, (gsize)cases * groups->all->len),
        .round_trials = cases * (counted->arms + (baseline_trials(groups) - 1) * groups->all->len)};
    // The latest round may be only partly run, so it is planned again.
    for (guint c = first_case; c < first_case + cases; c++)
        set.round = MAX(set.round + 1, counted->timelines[c].ends->len) - 1;
    return set;
}

void rounds_clear(CaseRounds *set)
{
    g_free(set->wanted);
    g_free(set->screen_to);
    g_free(set->lanes);
}

// A lane is one baseline and its arms, in one case. `code` is an entry of CaseRounds.lanes.
static BlockPlace lane_at(const CaseRounds *set, const BaselineGroups *groups, guint code)
{
    guint offset = code / groups->all->len;
    const GArray *group = groups->all->pdata[code % groups->all->len];
    return (BlockPlace){.design = groups->tests->study->design,
                        .seed = groups->seed,
                        .case_index = set->first_case + offset,
                        .baseline = g_array_index(group, guint, 0),
                        .round = set->round,
                        .arms = (guint *)group->data + 1,
                        .arm_count = group->len - 1,
                        .wanted = set->wanted + (gsize)offset * groups->tests->counted->arms};
}

static gboolean has_run(const CaseRounds *set, const BaselineGroups *groups, const BlockPlace *lane)
{
    return trial_index_arm(groups->tests->counted, lane->case_index, lane->baseline)->count >
           set->round;
}

static gboolean has_spoiled_arm(const BaselineGroups *groups, const BlockPlace *lane)
{
    const TrialIndex *counted = groups->tests->counted;
    for (guint i = 0; i < lane->arm_count; i++)
        if (lane->wanted[lane->arms[i]] &&
            trial_index_is_spoiled(counted, lane->case_index, lane->arms[i]))
            return TRUE;
    return trial_index_is_spoiled(counted, lane->case_index, lane->baseline);
}

// A resume takes the look before its latest block again. An arm that has had that block cannot add
// to that look's screen, whatever a higher limit now asks for.
static int next_screened(const CaseRounds *set, const BaselineGroups *groups)
{
    const TrialIndex *counted = groups->tests->counted;
    for (guint i = 0; i < set->cases * counted->arms; i++) {
        guint c = set->first_case + i / counted->arms, arm = i % counted->arms;
        const ArmTrials *trials = trial_index_arm(counted, c, arm);
        if (set->screen_to[i] && !trial_index_is_spoiled(counted, c, arm) &&
            trials->count <= set->round && arm_trials_seen(trials, set->round) < set->screen_to[i])
            return (int)i;
    }
    return NONE;
}

// Asks which arms need this round, and lists their lanes in a shuffled order.
static void plan_round(CaseRounds *self, const BaselineGroups *groups)
{
    arms_needed(groups->tests,
                (ArmsNeeded){self->first_case, self->cases, self->round, groups->may_look},
                self->wanted, self->screen_to);
    self->screened = next_screened(self, groups);
    guint count = self->cases * groups->all->len;
    for (guint i = 0; i < count; i++)
        self->lanes[i] = i;
    BlockPlace key = {.seed = groups->seed, .case_index = groups->in_step ? 0 : self->first_case};
    Rng rng = schedule_stream(&key, STREAM_LANES, self->round);
    rng_shuffle(&rng, self->lanes, count);

    self->lane_count = self->next = 0;
    self->round_trials = 0;
    for (guint i = 0; i < count; i++) {
        BlockPlace lane = lane_at(self, groups, self->lanes[i]);
        guint others = 0;
        for (guint m = 0; m < lane.arm_count; m++)
            others += lane.wanted[lane.arms[m]];
        if (!others && !lane.wanted[lane.baseline] && !has_run(self, groups, &lane))
            continue;
        self->lanes[self->lane_count++] = self->lanes[i];
        self->round_trials += others + baseline_trials(groups);
    }
    self->planned = TRUE;
}

gboolean rounds_advance(CaseRounds *set, const BaselineGroups *groups, guint limit)
{
    while (set->round < limit && !rounds_is_finished(set)) {
        if (!set->planned) {
            plan_round(set, groups);
        } else if (set->screened != NONE) {
            set->screened = next_screened(set, groups);
            if (set->screened != NONE)
                return TRUE;
            set->planned = FALSE; // the same look is taken again, with what the screens saw
        } else if (set->next == set->lane_count) {
            set->round++;
            set->planned = FALSE;
        } else {
            BlockPlace lane = lane_at(set, groups, set->lanes[set->next]);
            if (has_run(set, groups, &lane))
                set->next++;
            else if (has_spoiled_arm(groups, &lane))
                set->planned = FALSE;
            else
                return TRUE;
        }
    }
    return FALSE;
}

BlockPlace rounds_next_place(const CaseRounds *set, const BaselineGroups *groups)
{
    const TrialIndex *counted = groups->tests->counted;
    if (set->screened != NONE) {
        const Design *design = counted->study->design;
        guint case_index = set->first_case + set->screened / counted->arms;
        // It has no round, so that cases which share processes can share it at any stage.
        return (BlockPlace){.design = design,
                            .case_index = case_index,
                            .baseline = set->screened % counted->arms,
                            .round = G_MAXUINT,
                            .screens = TRUE,
                            .simultaneous = design_takes_turns(design, case_index)};
    }
    BlockPlace lane = lane_at(set, groups, set->lanes[set->next]);
    if (counted->latest_anchor != NONE) {
        const Trial *latest = study_trial(counted->study, counted->latest_anchor);
        gboolean own = latest->case_index == lane.case_index && latest->arm == lane.baseline;
        lane.after = own ? AFTER_OWN_BLOCK : AFTER_OTHER_WORK;
    }
    lane.may_share = trial_index_may_share(counted, lane.case_index, lane.baseline);
    lane.simultaneous = design_takes_turns(lane.design, lane.case_index);
    return lane;
}

void block_lay_out(Block *block, const BlockPlace *place, const BaselineGroups *groups)
{
    block->simultaneous = place->simultaneous;
    block->case_index = place->case_index;
    // A stored search of method 1 is read by asking its policy, which then has no trials to give.
    if (place->screens)
        slots_add(block->slots, place->baseline, KIND_SCREEN);
    else if (groups->tests->method->schedule)
        groups->tests->method->schedule(place, block->slots);
}
