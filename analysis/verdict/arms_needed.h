// Which arms need another block. Between planned looks it reads no value.
#pragma once

#include "verdict/test_plan.h"

typedef struct {
    guint first_case, cases; // that stop together: one, or with a fit all
    guint blocks;            // that the arms still running there have had
    gboolean may_look;       // FALSE to go on as if no look ever settled anything
} ArmsNeeded;

// Sets `wanted`, by case from the first and then by arm. An arm that was dropped or is spoiled is
// never wanted. Trials of blocks after `needed.blocks` do not change the answer, unless they fail.
// In the same order, `screen_to` gets the trials that an arm must reach alone before this is asked
// again with the same blocks, or 0.
void arms_needed(TestPlan *tests, ArmsNeeded needed, guint8 *wanted, guint *screen_to);
