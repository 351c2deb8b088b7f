// aba's end of one process's stdin, stdout and stderr.
#pragma once

#include <glib.h>

#include "process/supervisor.h"
#include "supervisor/protocol.h"

// What a process prints, in bounded memory: its start, and its end.
typedef struct {
    GString *text;
    gsize head_bytes, tail_bytes;
    gboolean cut;
    gsize seam;                          // where it was last cut
    gboolean keeps_numbers, numbers_cut; // see Launch and Finished
    int copy_to;                         // a descriptor that gets all of it as it comes, or -1
    int copy_errno;                      // why that failed, or 0
} Capture;

// Empties it for the next process.
void capture_reset(Capture *capture);

typedef struct {
    int fds[RUN_FD_COUNT]; // -1 where there is none
    int output_file;       // when it gets a copy of the pipe; or -1
    Capture out, err;
    Listener *listener; // or NULL
    gboolean heard_enough;
} Streams;

Streams *streams_new(void);
void streams_free(Streams *streams);

// Forgets the last process's text, and opens what `launch` asks for. After an error too, it must be
// closed.
gboolean streams_open(Streams *streams, const Launch *launch, GError **error) MUST_CHECK;
void streams_close(Streams *streams); // the text stays

// Opens the two ends of a pseudo-terminal that changes no byte, as pipe() would those of a pipe.
gboolean streams_open_terminal(int *ends, GError **error) MUST_CHECK;

// Reads what is in stdout (0) or stderr (1) now, and never waits.
void streams_drain(Streams *streams, int stream);

// The descriptors to send with `request`, which is told what they are. `trace` may be NULL.
Descriptors streams_describe(const Streams *streams, const Trace *trace,
                             SupervisorRequest *request);

// What became of the process, with the text borrowed from `streams`.
Finished streams_finish(Streams *streams, const Launch *launch, const Reply *reply);
