// Messages between aba and its agent on the board. Each is one line of JSON, and then as many raw
// bytes as its "bytes" says. Nothing in them passes through a shell.
//
//   from the agent                              to the agent
//   hello  {protocol, version}                  open   {job}
//   file   {path, offset} + bytes               input  {path, mode} + bytes
//   stderr {offset} + bytes                     file   {path, offset} + bytes
//   state  {job, state, wait_status} + stdout   start  {words}
//   started                                     stop
//   error  {message}
#pragma once

#include "base/json.h"

enum { WIRE_PROTOCOL = 1 };

// A job is a command of aba's that runs on the board, detached from the connection that started it.
// Its folder holds the run folder, JOB_OUT, and the files stdout, stderr, status, pid and lock.
#define JOB_OUT "out"

typedef enum {
    JOB_NEW,     // never started
    JOB_RUNNING, // its keeper holds the lock
    JOB_ENDED,   // it has a wait status
    JOB_LOST,    // started, and then the board went down
} JobState;

typedef struct {
    int in, out; // not owned
    GString *received;
    json_t *header; // of the last line taken
    gsize consumed;
    gboolean closed; // by the other end, or by a failed write
} Wire;

// It is borrowed until the wire is next read.
typedef struct {
    const json_t *header;
    const char *type;
    const char *bytes;
    gsize length;
} Message;

Wire wire_new(int in, int out);
void wire_clear(Wire *wire);

// Takes `fields`, which may be NULL. A failure closes the wire.
void wire_send(Wire *wire, const char *type, json_t *fields, const char *bytes, gsize length);

// Waits for bytes, or for a signal. Returns whether any came.
gboolean wire_wait(Wire *wire, int timeout_ms);

// The next message that has come in whole. Other lines, as from a login script, are passed over.
gboolean wire_take(Wire *wire, Message *message);

// Paths and arguments are bytes, and JSON holds only UTF-8, so they travel percent-encoded.
json_t *wire_from_text(const char *text);
char *wire_to_text(const json_t *value); // or NULL
json_t *wire_from_words(char *const *words);
char **wire_to_words(const json_t *array); // NULL for none

// mirror.c keeps one folder in step with another. Logs (.csv and .jsonl) only grow, by whole lines,
// so the longer of two copies is the better. Documents (.json and .yaml) are replaced whole.

// The file that marks a folder as a mirror. It is not mirrored itself.
#define MIRROR_RECORD "remote.json"

// How much of each file has been sent; empty at first.
GHashTable *mirror_cursors_new(void);

// Sends "file" messages for what is new since the last call, in sub-folders too.
void mirror_send(const char *root, GHashTable *cursors, Wire *wire);

typedef enum {
    MIRROR_FOLLOW, // the sender is right; local lines that differ are saved in a copy
    MIRROR_REPAIR, // the folder is the original, and takes back only what it has lost
    MIRROR_UPLOAD, // the file is an input of the experiment, and is replaced whole
} MirrorRole;

// Stores a file under `folder`, making the folders above it. Its path cannot lead outside.
gboolean mirror_receive(const char *folder, const Message *message, MirrorRole role,
                        GError **error) MUST_CHECK;

// upload.c sends the files that an experiment needs to the board.

// Adds to `paths` (char *, absolute) the experiment file, what it names as {dir}/..., and the same
// for the file that its `confirm` names. Too much to send is an input error.
gboolean upload_add(GPtrArray *paths, const char *experiment, GError **error) MUST_CHECK;

// A name for the folder on the board that takes the files, each under its own absolute path. The
// same files from the same machine get the same name, since the tuner's cache goes by their paths.
char *upload_name(const GPtrArray *paths);

gboolean upload_send(const GPtrArray *paths, const char *name, Wire *wire,
                     GError **error) MUST_CHECK;
