// A-B-A blocks until every comparison and claim is decided, or the budget is spent.
// A policy serves one study, which may only grow.
#pragma once

#include "schedule/policy.h"
#include "verdict/test_plan.h"

// A PolicyMaker.
Policy *aba_policy_make(guint64 seed, gboolean may_look);

static inline Policy *aba_policy_new(guint64 seed)
{
    return aba_policy_make(seed, TRUE);
}

// The same blocks if nothing stopped early. It reads no values, so `aba plan` can show it.
static inline Policy *aba_policy_new_fixed(guint64 seed)
{
    return aba_policy_make(seed, FALSE);
}

// The rest is for policies that choose in their own way which cases run next.

// Each baseline with the arms that are compared with it, and the rules that all cases share.
typedef struct {
    TestPlan *tests;
    guint64 seed;
    gboolean may_look;
    gboolean in_step; // all cases draw the same order, so that they can share blocks
    GPtrArray *all;   // GArray of guint: a baseline, then the arms that are compared with it
} BaselineGroups;

BaselineGroups *groups_new(const Study *study, guint64 seed, gboolean may_look);
void groups_free(BaselineGroups *groups);

// A set of cases that advance in rounds and stop together: one case, or with a fit all of them. A
// round is one block for each baseline that still has work, in shuffled order.
typedef struct {
    guint first_case, cases;
    guint round;         // how many are complete
    gboolean planned;    // whether the rest is worked out for the next one
    guint8 *wanted;      // by case and arm
    guint *screen_to;    // the same: the trials that it must reach alone before the round, or 0
    int screened;        // the index, among those, of the arm that runs alone next; or NONE
    guint *lanes;        // its blocks in order, each as case x groups + group
    guint lane_count;    // 0 when the set is finished
    guint next;          // the first lane that has not had its block
    double round_trials; // about how many trials a round takes
} CaseRounds;

// Picks up wherever the counted trials stand.
CaseRounds rounds_new(const BaselineGroups *groups, guint first_case, guint cases);
void rounds_clear(CaseRounds *set);

// Catches up with the counted trials. Returns whether there is a block to run before `limit` rounds
// are complete; the look after that many is not taken yet.
gboolean rounds_advance(CaseRounds *set, const BaselineGroups *groups, guint limit);

// What the method must know to lay out that block.
BlockPlace rounds_next_place(const CaseRounds *set, const BaselineGroups *groups);
void block_lay_out(Block *block, const BlockPlace *place, const BaselineGroups *groups);

static inline gboolean rounds_is_finished(const CaseRounds *set)
{
    return set->planned && set->lane_count == 0 && set->screened == NONE;
}

// Where cases share processes, the set with the lowest rank goes first. Screens wait a while for
// other sets to join them.
static inline guint rounds_rank(const CaseRounds *set)
{
    enum { SCREEN_EVERY = 8 }; // rounds
    return set->screened == NONE ? 2 * set->round : 2 * (set->round | (SCREEN_EVERY - 1)) + 1;
}

typedef struct {
    Policy policy;
    guint64 seed;
    gboolean may_look;
    BaselineGroups *groups; // NULL until the study is known
    CaseRounds *sets;
    guint count;
    guint refused;     // arms, when the sets were set up
    guint limit, turn; // the number of rounds that this pass goes up to, and the set that is next
    double *spent_s;   // by set
    double elapsed_s;
    guint timed; // the trials whose time has been counted
} AbaPolicy;

// For a policy that begins with one of these, and replaces `next`.
AbaPolicy aba_policy_init(guint64 seed, gboolean may_look);
void aba_policy_clear(AbaPolicy *self);

// Reads what the study has gained since the last call.
void aba_policy_catch_up(AbaPolicy *self, const Study *study);

// Whether the set has another block to run, the time budget aside.
gboolean aba_policy_is_open(AbaPolicy *self, CaseRounds *set, const Design *design);

// Whether the set runs its next block whatever the time: it has had too few, or its round has
// begun.
gboolean aba_policy_must_go_on(const AbaPolicy *self, const CaseRounds *set);
