// --loop: the program times the calls in a loop of its own, and aba tells it when and how many.
#pragma once

#include "live/live.h"

// Wraps `inner`, and gives every trial its call_s. Where the experiment lists no cases, it first
// runs each arm once, and the program's loops become the cases.
Executor *calls_executor_new(Executor *inner, Live *live, Study *study, GError **error);
