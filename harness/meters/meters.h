// What is measured only on request: a part of a trial, its servers, its whole tree, and sensors.
#pragma once

#include "live/parts.h"

typedef struct Meters Meters;

// Attends `live`'s trials, unless the experiment asks for none of this. It is an error to ask for
// energy on a machine with no sensor. The study may get a note.
Meters *meters_new(Live *live, const Machine *machine, Study *study, GError **error) MUST_CHECK;
void meters_free(Meters *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Meters, meters_free)

// Runs a hook as program_run does, and then waits until the server that it started is ready.
gboolean server_start(Supervisor *supervisor, const char *what, Launch launch,
                      const Readiness *ready, GError **error) MUST_CHECK;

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
