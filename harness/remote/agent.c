// The board's end of --host: it starts a job, and reports on it over one connection.
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/number.h"
#include "base/strv.h"
#include "process/user.h"
#include "remote/remote.h"
#include "remote/wire.h"

static int open_in(const char *job, const char *name, int flags)
{
    g_autofree char *path = g_build_filename(job, name, NULL);
    return open(path, flags | O_CLOEXEC, 0666);
}

static gboolean read_number(const char *job, const char *name, int *number)
{
    g_autofree char *path = g_build_filename(job, name, NULL);
    g_autofree char *text = file_read(path, 32, NULL, NULL);
    guint64 value;
    if (!text || !number_parse_count(text, G_MAXINT, &value))
        return FALSE;
    *number = (int)value;
    return TRUE;
}

// The file was given its size beforehand, so this works on a full disk too.
static void write_number(int fd, int number)
{
    char text[16];
    if (pwrite(fd, text, g_snprintf(text, sizeof text, "%010d", number), 0) > 0)
        fdatasync(fd);
}

static int reserve_number(const char *job, const char *name)
{
    int fd = open_in(job, name, O_WRONLY | O_CREAT | O_TRUNC);
    if (fd >= 0 && !file_write_all(fd, "----------", 10)) {
        close(fd);
        return -1;
    }
    return fd;
}

static JobState job_state(const char *job, int *wait_status)
{
    int lock = open_in(job, "lock", O_RDONLY);
    if (lock < 0)
        return JOB_NEW;
    gboolean held = flock(lock, LOCK_SH | LOCK_NB) != 0;
    close(lock);
    if (held)
        return JOB_RUNNING;
    return read_number(job, "status", wait_status) ? JOB_ENDED : JOB_LOST;
}

typedef struct {
    int lock, in, out, err, status, pid;
} Files;

static void files_clear(Files *files)
{
    const int all[] = {files->lock, files->in, files->out, files->err, files->status, files->pid};
    for (guint i = 0; i < G_N_ELEMENTS(all); i++)
        if (all[i] > 0)
            close(all[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Files, files_clear)

G_NORETURN static void become_aba(char **argv)
{
    signal(SIGINT, SIG_DFL);
    signal(SIGPIPE, SIG_DFL);
    // Under sudo the agent writes as the invoking user, and the run needs root back to pin.
    user_child_setup_root(NULL);
    execv(argv[0], argv);
    g_printerr("aba: cannot start %s: %s\n", argv[0], g_strerror(errno));
    _exit(ERROR_RUN);
}

// The keeper holds the lock for as long as aba runs, and notes how it ended.
G_NORETURN static void keep(const Files *files, char **argv)
{
    dup2(files->in, STDIN_FILENO);
    dup2(files->out, STDOUT_FILENO);
    dup2(files->err, STDERR_FILENO);
    pid_t pid = fork();
    if (pid == 0)
        become_aba(argv);
    int status = W_EXITCODE(ERROR_RUN, 0);
    if (pid > 0) {
        write_number(files->pid, pid);
        while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
            continue;
    }
    fdatasync(files->out);
    write_number(files->status, status);
    _exit(0);
}

static gboolean detach(const Files *files, char **argv)
{
    pid_t middle = fork();
    if (middle == 0) {
        pid_t keeper = setsid() < 0 ? -1 : fork();
        if (keeper == 0)
            keep(files, argv);
        _exit(keeper < 0);
    }
    int status;
    return middle > 0 && waitpid(middle, &status, 0) == middle && status == 0;
}

// The agent of a dropped connection may be looking at the lock this very moment.
static gboolean take_lock(int lock)
{
    for (int tries = 0; tries < 50; tries++) {
        if (flock(lock, LOCK_EX | LOCK_NB) == 0)
            return TRUE;
        g_usleep(10000);
    }
    return FALSE;
}

// Runs this aba with `words`. Nothing happens if the job is running already.
static gboolean job_start(const char *job, char **words, GError **error)
{
    g_auto(Files) files = {0};
    if (g_mkdir_with_parents(job, 0777) != 0 ||
        (files.lock = open_in(job, "lock", O_RDWR | O_CREAT)) < 0)
        return error_run(error, "cannot make %s: %s", job, g_strerror(errno));
    if (!take_lock(files.lock))
        return TRUE;
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_auto(GStrv) argv = STRV_JOIN(STRV(self ? self : "aba"), words);
    if ((files.status = reserve_number(job, "status")) < 0 ||
        (files.pid = reserve_number(job, "pid")) < 0 ||
        (files.in = open("/dev/null", O_RDONLY | O_CLOEXEC)) < 0 ||
        (files.out = open_in(job, "stdout", O_WRONLY | O_CREAT | O_TRUNC)) < 0 ||
        (files.err = open_in(job, "stderr", O_WRONLY | O_CREAT | O_TRUNC | O_APPEND)) < 0 ||
        !detach(&files, argv))
        return error_run(error, "cannot start a run in %s: %s", job, g_strerror(errno));
    return TRUE;
}

// Interrupts the job as Ctrl-C would. Returns FALSE when it is too early to; try again.
static gboolean job_stop(const char *job)
{
    int wait_status, pid;
    if (job_state(job, &wait_status) != JOB_RUNNING)
        return TRUE;
    if (!read_number(job, "pid", &pid) || pid <= 1)
        return FALSE;
    kill(pid, SIGINT);
    return TRUE;
}

// The agent shares the board with the trials, so it looks rarely, and sleeps in between.
enum { LOOK_INTERVAL_MS = 200, HEARTBEAT_US = 1000000, LARGEST_OUTPUT = 64 << 20 };

typedef struct {
    Wire wire;
    char *job, *out;
    GHashTable *cursors;
    off_t stderr_sent;
    JobState told;
    gint64 told_us; // 0 when the state is due
    gboolean stopping;
} Agent;

static void agent_clear(Agent *agent)
{
    wire_clear(&agent->wire);
    g_hash_table_unref(agent->cursors);
    g_free(agent->job);
    g_free(agent->out);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Agent, agent_clear)

static void send_stderr(Agent *agent)
{
    int fd = open_in(agent->job, "stderr", O_RDONLY);
    if (fd < 0)
        return;
    char chunk[16384];
    for (ssize_t got; (got = pread(fd, chunk, sizeof chunk, agent->stderr_sent)) > 0;) {
        wire_send(&agent->wire, "stderr",
                  json_pack("{sI}", "offset", (json_int_t)agent->stderr_sent), chunk, got);
        agent->stderr_sent += got;
    }
    close(fd);
}

static void report(Agent *agent)
{
    // The state is taken first, so that all that a finished job wrote goes out before the news.
    int wait_status = 0;
    JobState state = job_state(agent->job, &wait_status);
    mirror_send(agent->out, agent->cursors, &agent->wire);
    send_stderr(agent);
    gint64 now_us = g_get_monotonic_time();
    if (state == agent->told && agent->told_us && now_us - agent->told_us < HEARTBEAT_US)
        return;
    agent->told = state;
    agent->told_us = now_us;
    g_autofree char *path = g_build_filename(agent->job, "stdout", NULL);
    gsize length = 0;
    g_autofree char *out =
        state == JOB_ENDED ? file_read(path, LARGEST_OUTPUT, &length, NULL) : NULL;
    wire_send(&agent->wire, "state",
              json_pack("{so si si}", "job", wire_from_text(agent->job), "state", (int)state,
                        "wait_status", wait_status),
              out, length);
}

static gboolean start(Agent *agent, const Message *message, GError **error)
{
    g_auto(GStrv) words = wire_to_words(json_object_get(message->header, "words"));
    // What was just sent over or given back must survive the next power cut.
    int fd = open(agent->job, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd >= 0) {
        syncfs(fd);
        close(fd);
    }
    if (!job_start(agent->job, words, error))
        return FALSE;
    wire_send(&agent->wire, "started", NULL, NULL, 0);
    g_hash_table_remove_all(agent->cursors);
    agent->stderr_sent = agent->told_us = 0;
    return TRUE;
}

static gboolean handle(Agent *agent, const Message *message, GError **error)
{
    if (!agent->job) {
        g_autofree char *job = wire_to_text(json_object_get(message->header, "job"));
        if (!job || !g_str_equal(message->type, "open"))
            return error_run(error, "the agent was given no job");
        agent->job = g_canonicalize_filename(job, NULL);
        agent->out = g_build_filename(agent->job, JOB_OUT, NULL);
    }
    if (g_str_equal(message->type, "input")) {
        g_autofree char *jobs = g_path_get_dirname(agent->job);
        return mirror_receive(jobs, message, MIRROR_UPLOAD, error);
    }
    if (g_str_equal(message->type, "start"))
        return start(agent, message, error);
    agent->stopping |= g_str_equal(message->type, "stop");
    int wait_status;
    if (g_str_equal(message->type, "file") && job_state(agent->job, &wait_status) != JOB_RUNNING)
        return mirror_receive(agent->out, message, MIRROR_REPAIR, error);
    return TRUE;
}

gboolean agent_serve(char **words, GError **usage)
{
    if (words[0] || isatty(STDIN_FILENO))
        return error_input(
            usage,
            "aba remote-agent is started by --host, through ssh; try: aba run cores --host BOARD");
    signal(SIGPIPE, SIG_IGN);
    g_auto(Agent) agent = {wire_new(STDIN_FILENO, STDOUT_FILENO), .cursors = mirror_cursors_new()};
    wire_send(&agent.wire, "hello",
              json_pack("{si ss}", "protocol", WIRE_PROTOCOL, "version", ABA_VERSION), NULL, 0);
    g_autoptr(GError) error = NULL;
    while (!agent.wire.closed) {
        wire_wait(&agent.wire, LOOK_INTERVAL_MS);
        for (Message message; wire_take(&agent.wire, &message);)
            if (!error && !handle(&agent, &message, &error))
                wire_send(&agent.wire, "error",
                          json_pack("{so}", "message", json_from_text(error->message)), NULL, 0);
        // After an error the other end may be busy sending, and hanging up on it would pass for a
        // dropped connection.
        if (error)
            continue;
        if (agent.stopping && job_stop(agent.job))
            agent.stopping = FALSE;
        if (agent.job)
            report(&agent);
    }
    return TRUE;
}
