// This machine's end of --host: it follows a job on the board from one connection to the next.
#pragma once

#include "base/error.h"
#include "remote/wire.h"

// What a mirrored folder keeps in remote.json, so that `aba resume` can find the board again.
typedef struct {
    char *host;
    char *ssh_config; // or NULL
    char *remote_aba; // the shell words that start aba there
    char *recover;    // a shell command, or NULL
    guint retries;    // how often it may be run
    double wait_s;    // for the board to come back
    char *job;        // the job's folder on the board
    char *files;      // the name of the folder beside it for what is sent over
    char **words;    // the command and its flags for the board; NULL for a folder that only resumes
    char **operands; // the experiments, or the commands to time
    char **sent;     // those of them that are files here, and are sent over; absolute paths
    char *junit;     // an absolute path here, or NULL
    char **exports;  // the --export flags, which act here, with absolute paths
} RemoteRecord;

RemoteRecord *record_new(void); // with the defaults, and a job folder of its own
void record_free(RemoteRecord *record);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RemoteRecord, record_free)

gboolean record_exists(const char *folder);
RemoteRecord *record_read(const char *folder, GError **error) MUST_CHECK;
gboolean record_write(const RemoteRecord *record, const char *folder, GError **error) MUST_CHECK;
void record_remove(const char *folder);

// The ssh command for a board. Keep-alives and a connection timeout are added only where the
// user's configuration has none. `patience_s` is how long ssh then puts up with silence.
char **link_command(const RemoteRecord *record, double *patience_s, GError **error) MUST_CHECK;

// Makes the command open connections of its own. A shared one (ControlMaster) has its own
// keep-alives, if any, and can hang long after the board has died.
void link_avoid_sharing(char ***command);

// One ssh process, with aba's agent at its far end.
typedef struct {
    Wire wire;
    GPid pid;
    int complaints; // a file that takes ssh's stderr
} Link;

gboolean link_open(Link *link, char **command, GError **error) MUST_CHECK;

// A child's wait status. If it takes too long, `victim`, which is it or its group, is killed.
int link_reap(GPid pid, GPid victim, double patience_s);

// Ends ssh. Returns its exit status, which is LINK_FAILED when the connection was at fault, and
// sets `said` to the last that it printed.
enum { LINK_FAILED = 255 };
int link_close(Link *link, char **said);

// What is carried from one connection to the next.
typedef struct {
    RemoteRecord *record;
    char *folder; // the local mirror
    char *resume_command;
    gboolean resume;  // the user asked to go on with a job that may have stopped
    gboolean extends; // and to give it more trials
    char **flags;     // for every start on the board, a resume too

    GPtrArray *uploads; // see upload_add
    char **command;     // see link_command
    double patience_s;
    gboolean met;  // the agent has answered at some time
    gboolean ours; // this aba has seen the job run, so its ending is not that of an earlier try
    gboolean upload_sent; // the files have been sent, and the board has started with them
    gboolean abandoned;   // the user will not wait for the job to stop
    guint restarts;
    GString *stderr_text; // of the job's present start
    gsize stderr_shown;
    int status;     // the job's exit status, once it is done
    char *out;      // and its stdout, with local paths for the board's
    char *said;     // ssh's last words
    int ssh_status; // and how it ended
} Follower;

typedef enum {
    CONNECTION_DONE,
    CONNECTION_DROPPED,    // the connection was made, and broke
    CONNECTION_UNANSWERED, // it was not made
    CONNECTION_FAILED,     // with an error that another try would not cure
} ConnectionEnd;

// Connects once, and follows the job for as long as the connection lasts.
ConnectionEnd connection_make(Follower *follower, GError **error);

// Starts the job or finds it again, mirrors its folder and relays its stderr, through dropped
// connections and restarts of the board.
// A signal (see interrupt.h) stops the job, and is an error. Clear `follower` in any case.
gboolean follower_run(Follower *follower, GError **error) MUST_CHECK;

void follower_clear(Follower *follower);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Follower, follower_clear)
