// Follows a process and all its descendants with ptrace, from a thread of aba, and notes the files
// that they use and how they end.
//
// A seccomp filter would make this cheaper, but it could never be removed, and it would stop sudo
// from working. Plain ptrace can let go at any moment, and does so before anything that tracing
// would disturb: a setuid program, a debugger, a sanitizer's leak check or a container.
#pragma once

#include <glib.h>

typedef enum {
    USE_READ = 1,
    USE_LIBRARY = 2,
    USE_PROGRAM = 4,
    USE_OUTPUT = 8, // it was created or emptied before anything read it
    USE_LOOKUP = 16,
    USE_LISTING = 32,
    USE_CODE = USE_LIBRARY | USE_PROGRAM,
    USE_CONTENTS = USE_READ | USE_CODE,
} FileUse;

typedef struct {
    FileUse uses;
    char name[]; // the absolute path by which it was first asked for, which may hold links
} TracedFile;

// Returns 0 for a path that a table of TracedFile lacks.
static inline FileUse traced_uses(GHashTable *files, const char *path)
{
    const TracedFile *file = g_hash_table_lookup(files, path);
    return file ? file->uses : 0;
}

enum { EXIT_NOT_FOUND = 127 }; // what a shell gives for a command that it cannot find

// A process that did not exit with 0, or a command that its shell could not find.
typedef struct {
    char name[16];
    int wait_status;
    gboolean background; // a shell started it with &
    gboolean complained; // its stdout fed another process, and it wrote to the trial's stderr
    gboolean expected;   // its reader had gone, or its parent only tried whether a program exists
} TracedEnd;

// Any process that was seen to its end.
typedef struct {
    char name[16];
    double lasted_s;
} TracedLife;

typedef struct {
    GHashTable *files;     // TracedFile, by real path
    GArray *ends;          // TracedEnd
    GArray *lives;         // TracedLife, in the order of their ends
    GHashTable *addresses; // the set of ports and socket paths that were bound
    char *address_taken;   // the last one tried, if it was in use; or NULL
    char *let_go;          // what was not followed, such as "a debugger"; or NULL
    char *server;          // an address or named pipe through which work may have left; or NULL
    guint64 calls;         // system calls that were held up
    gboolean discards_children; // the kernel reaped some, and so forgot their usage
    int socket;                 // for the process that is to be traced (see RUN_TRACER)
    gboolean running;
} Trace;

// Waits in the background for a process to announce itself on `socket`. Paths that are only looked
// up are noted if they lie in the folder `lookups_in`, which may be NULL. The thread runs on `cpu`,
// unless that is negative.
Trace *trace_start(const char *lookups_in, int cpu);

// Lets go of the processes that are still alive. Until then, only `socket` and `running` may be
// read.
void trace_stop(Trace *trace);
void trace_free(Trace *trace);

// A table like `files`, and how a use is added to one.
GHashTable *trace_files_new(void);
void trace_add_file(GHashTable *files, const char *path, const char *name, FileUse use);

// The rest of `path` after `folder` and a slash; NULL when it is not inside, or `folder` is NULL.
const char *path_inside(const char *folder, const char *path);
