// What the files of this folder share.
#pragma once

#include "live/parts.h"
#include "meters/meters.h"

// Drops lines from `unread`, up to and with the first that matches, and says whether one did. An
// unfinished line, such as a prompt, may match; if it does not, it stays.
gboolean lines_find(GString *unread, const GRegex *pattern);

// Probes read memory, CPU time and files, from a thread of their own, while a trial's clock runs.
typedef struct Probes Probes;

Probes *probes_new(Live *live, const Machine *machine, Study *study, GError **error) MUST_CHECK;
void probes_free(Probes *self);
gboolean probes_are_wanted(const Probes *self);

void probes_start(Probes *self, const LiveTrial *trial);
void probes_stop(Probes *self); // it does nothing unless they are running

// Adds what they read to the measurement. Returns a status if that cannot be trusted, or NULL.
char *probes_fill(const Probes *self, Measurement *measured);
