// What is measured only on request: a part of a trial, its servers, its whole tree, and sensors.
#pragma once

#include "live/live.h"

typedef struct Meters Meters;

// Attends `live`'s trials, unless the experiment asks for none of this. It is an error to ask for
// energy on a machine with no sensor. The study may get a note.
Meters *meters_new(Live *live, const Machine *machine, Study *study, GError **error) MUST_CHECK;
void meters_free(Meters *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Meters, meters_free)

// Runs a hook as program_run does, and then waits until the server that it started is ready.
gboolean server_start(Supervisor *supervisor, const char *what, Launch launch,
                      const Readiness *ready, GError **error) MUST_CHECK;
