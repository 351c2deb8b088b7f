// Processes that take turns. They are alive together and run one at a time, for about 2 ms
// each, so that all of them meet the same machine.
#pragma once

#include "supervisor/protocol.h"

// Launches one more, with descriptors by RUN_*, and gives it its first turn. Processes with
// RUN_TALK take turns by themselves, and are only waited for.
void turns_enlist(const SupervisorRequest *request, char *text, const int *fds);

// Gives turns until all have ended or timed out, or `channel` has anything to read. Then ends what
// is left of them. Returns a reply for each, in the order enlisted, for the caller to free.
Reply *turns_take(int channel, size_t *count);
