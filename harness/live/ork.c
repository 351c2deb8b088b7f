#include "live/ork.h"

#include <math.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/install.h"
#include "base/number.h"
#include "base/strv.h"
#include "base/text.h"
#include "live/program.h"
#include "live/record.h"
#include "machine/machine.h"
#include "process/interrupt.h"
#include "process/user.h"
#include "supervisor/family.h"

#define ORK_WORKER "aba-ork"
#define LOCK_HELD_VARIABLE "ABA_ORK_LOCK_HELD"
#define NOTE_PREFIX "aba-ork: note: "
#define NPU_OBSTACLE "the NPU works on while its process is stopped"
#define SMALL_PRODUCT                                                                              \
    "env: {\"ORK_*\": null}\ncommand: aba-ork matmul --m 128 --k 1024 --n 1024 --cores 1"

gboolean ork_is_worker(char **argv)
{
    g_auto(GStrv) inner = program_inner_command(argv);
    return program_is_called(inner[0], "^" ORK_WORKER "$");
}

const char *ork_turn_obstacle(char **argv, const GArray *env)
{
    g_autofree char *line = g_strjoinv(" ", argv);
    gboolean for_npu = strstr(line, ORK_WORKER) != NULL;
    for (guint i = 0; i < env->len; i++) {
        const Assignment *assignment = &g_array_index(env, Assignment, i);
        for_npu |= assignment->value && g_str_has_prefix(assignment->name, "ORK_");
    }
    return for_npu ? NPU_OBSTACLE : NULL;
}

const char *ork_study_turn_obstacle(const Study *study)
{
    if (study->info.backend && strstr(study->info.backend, "npu"))
        return NPU_OBSTACLE;
    g_autoptr(json_t) files = record_lasting_files(study);
    const char *path;
    json_t *entry;
    json_object_foreach (files, path, entry)
        if (strstr(path, "/libork_npu.so") || strstr(path, "/librknnrt.so") ||
            strstr(path, "/librkllmrt.so"))
            return NPU_OBSTACLE;
    return NULL;
}

char **ork_identity_command(char **argv)
{
    if (!program_is_called(argv[0], "^" ORK_WORKER "$"))
        return NULL;
    char **command = g_strdupv(STRV(argv[0], "info"));
    for (guint i = 1; argv[i]; i++)
        if (g_regex_match_simple("^--(lib|backend)(=|$)", argv[i], G_REGEX_RAW, 0) ||
            g_regex_match_simple("^--(lib|backend)$", argv[i - 1], G_REGEX_RAW, 0))
            strv_add(&command, argv[i]);
    return command;
}

static gboolean is_board(const char *soc)
{
    return g_strcmp0(soc, "rk3588") == 0 || g_strcmp0(soc, "rk3576") == 0;
}

// Root runs only the worker that was installed with aba, whichever one a trial names.
static char **own_worker(const char *arguments)
{
    g_autofree char *dir = install_program_dir(), *path = g_build_filename(dir, ORK_WORKER, NULL);
    g_auto(GStrv) words = g_strsplit(arguments, " ", -1);
    return STRV_JOIN(STRV(path), words);
}

// The worker knows the authors' rules, so `aba-ork guard --hold` holds the lock on aba's behalf.
struct NpuLock {
    gboolean nested; // this aba is a trial of another, which holds the lock
    GPid holder;     // or 0
    int holder_stdin;
};

NpuLock *ork_lock_new(const char *sysfs)
{
    g_autofree char *soc = machine_soc(sysfs);
    if (!is_board(soc))
        return NULL;
    NpuLock *lock = g_new0(NpuLock, 1);
    lock->nested = g_getenv(LOCK_HELD_VARIABLE) != NULL;
    g_setenv(LOCK_HELD_VARIABLE, "1", TRUE);
    return lock;
}

static void end_holder(NpuLock *lock)
{
    if (!lock->holder)
        return;
    kill(lock->holder, SIGTERM);
    close(lock->holder_stdin);
    waitpid(lock->holder, NULL, 0);
    family_spare(lock->holder = 0);
}

void ork_lock_free(NpuLock *lock)
{
    end_holder(lock);
    if (!lock->nested)
        g_unsetenv(LOCK_HELD_VARIABLE);
    g_free(lock);
}

gboolean ork_lock_take(NpuLock *lock, GError **error)
{
    if (lock->holder || lock->nested)
        return TRUE;
    g_auto(GStrv) argv = own_worker("guard --hold");
    g_auto(GStrv) envp = g_environ_unsetenv(g_get_environ(), LOCK_HELD_VARIABLE);
    // An inherited lock is an open descriptor.
    GSpawnFlags flags =
        G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_LEAVE_DESCRIPTORS_OPEN | G_SPAWN_CLOEXEC_PIPES;
    struct pollfd reply = {.events = POLLIN};
    g_autoptr(GError) cause = NULL;
    if (!g_spawn_async_with_pipes(NULL, argv, envp, flags, user_child_setup_root, NULL,
                                  &lock->holder, &lock->holder_stdin, &reply.fd, NULL, &cause))
        return error_run(error, "cannot take the NPU's lock: %s", cause->message);
    char byte;
    gboolean taken = interrupt_poll(&reply, 1, INFINITY, error) == WAIT_READY &&
                     (read(reply.fd, &byte, 1) == 1 ||
                      error_run(error, "nothing was run, since aba could not get the NPU's lock"));
    close(reply.fd);
    if (!taken)
        end_holder(lock);
    // When a supervisor is killed, aba ends its own children, which it takes for that one's
    // orphans.
    family_spare(lock->holder);
    return taken;
}

gboolean ork_check_command(char **argv, GError **error)
{
    for (; g_getenv(LOCK_HELD_VARIABLE) && *argv; argv++)
        if (g_regex_match_simple("npu_guard\\.sh\\b", *argv, G_REGEX_RAW, 0))
            return error_input(error, "aba holds the NPU's lock for the whole run, so npu_guard.sh "
                                      "would wait for it in vain; take that out of the command");
    return TRUE;
}

char **ork_guard_command(char **argv)
{
    if (!g_getenv(LOCK_HELD_VARIABLE))
        return NULL;
    g_autofree char *line = g_strjoinv(" ", argv);
    if (!g_regex_match_simple("\\b" ORK_WORKER " +(?!sram-probe)", line, G_REGEX_RAW, 0) ||
        g_regex_match_simple("--backend[= ]host\\b", line, G_REGEX_RAW, 0))
        return NULL;
    return own_worker("guard");
}

char *ork_trial_note(const Finished *finished, const char *arm)
{
    enum { LONGEST_LINE = 400, MOST_BYTES = 1200 };
    g_autoptr(GString) note = g_string_new(NULL);
    const char *at = finished->err->str;
    while (note->len < MOST_BYTES && (at = strstr(at, "\n" NOTE_PREFIX))) {
        at += sizeof NOTE_PREFIX;
        g_autofree char *line = text_printable(at, MIN(strcspn(at, "\n"), LONGEST_LINE), FALSE);
        g_string_append_printf(note, "%s ", line);
    }
    return note->len ? g_strdup_printf("%s(From one trial of '%s'.)", note->str, arm) : NULL;
}

char *ork_check_trial(const Finished *finished)
{
    g_autofree char *used = program_token(finished, "npu_used");
    return g_strcmp0(used, "0") == 0 ? g_strdup("the NPU is used, but nothing was submitted to it")
                                     : NULL;
}

gboolean ork_is_stand_in(const char *backend)
{
    return backend && strstr(backend, "host");
}

// One run of the worker, for `aba doctor`.
typedef struct {
    gboolean worked;
    char *out, *complaint;
} OrkProbe;

static void probe_clear(OrkProbe *probe)
{
    g_free(probe->out);
    g_free(probe->complaint);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OrkProbe, probe_clear)

// It runs as the user that trials would, unless `as_root`.
static OrkProbe probe_run(const char *arguments, gboolean as_root)
{
    g_auto(GStrv) argv = own_worker(arguments);
    g_auto(GStrv) envp = user_environment(g_get_environ());
    g_autofree char *said = NULL;
    g_autoptr(GError) error = NULL;
    OrkProbe probe = {0};
    int status;
    probe.worked = g_spawn_sync(NULL, argv, envp, G_SPAWN_LEAVE_DESCRIPTORS_OPEN,
                                as_root ? user_child_setup_root : user_child_setup, NULL,
                                &probe.out, &said, &status, &error) &&
                   status == 0;
    probe.complaint = text_printable(error ? error->message : g_strstrip(said), -1, FALSE);
    return probe;
}

static char *token(const OrkProbe *probe, const char *name)
{
    return spec_read_token(probe->out, strlen(probe->out), name) ?: g_strdup("unknown");
}

// NaN when the probe failed, or did not print it.
static double figure(const OrkProbe *probe, const char *name)
{
    g_autofree char *text = probe->worked ? token(probe, name) : NULL;
    double value;
    return text && number_parse(text, &value) ? value : NAN;
}

// Adds all that the probe printed to the last finding, for whoever reads a board's report.
static void attach_output(json_t *findings, const OrkProbe *probe)
{
    json_t *last = json_array_get(findings, json_array_size(findings) - 1);
    json_object_set_new(last, "stdout", json_from_text(probe->out));
    json_object_set_new(last, "stderr", json_from_text(probe->complaint));
}

// Returns whether the worker runs on an NPU.
static gboolean check_runtime(const OrkProbe *info, gboolean on_board, json_t *findings)
{
    if (!info->worked) {
        checkup_add(findings, "runtime", "put that right, and try `aba-ork info`", "%s",
                    info->complaint);
        return FALSE;
    }
    g_autofree char *backend = token(info, "backend"), *runtime = token(info, "runtime");
    if (!g_str_equal(backend, "host"))
        checkup_add(findings, "runtime", NULL, "ork runtime %s, with %.0f NPU cores", runtime,
                    figure(info, "cores"));
    else if (on_board)
        checkup_add(findings, "runtime",
                    "install the ork runtime's libork_npu.so, or name it with ABA_ORK_LIB",
                    "aba-ork runs on the host library (%s), and not on this board's NPU", runtime);
    else
        checkup_add(findings, "runtime", NULL,
                    "aba-ork runs on the host library (%s); NPU experiments need an RK3588 and "
                    "libork_npu.so",
                    runtime);
    attach_output(findings, info);
    return !g_str_equal(backend, "host");
}

static gboolean check_lock(json_t *findings)
{
    g_auto(OrkProbe) guard = probe_run("guard", TRUE);
    checkup_add(
        findings, "lock", guard.worked ? NULL : "run aba doctor again once the NPU is free", "%s",
        guard.worked ? "the NPU's lock can be taken, and no other user is seen" : guard.complaint);
    return guard.worked;
}

// Returns whether the product was exact.
static gboolean check_type(const char *type, int bits, json_t *findings)
{
    enum { K = 512, N = 192 };
    static const char *const report = "send us the output of `sudo aba doctor --format json`";
    g_autofree char *arguments =
        g_strdup_printf("matmul --type %s --m 4 --k %d --n %d --calls 3 --check full", type, K, N);
    g_auto(OrkProbe) run = probe_run(arguments, FALSE);
    gboolean exact = figure(&run, "correct") == 1 && figure(&run, "stalls") == 0;
    if (run.worked)
        checkup_add(findings, "product", exact ? NULL : report, "%s is %s, with %.0f stalls", type,
                    figure(&run, "correct") == 1 ? "exact" : "WRONG", figure(&run, "stalls"));
    else
        checkup_add(findings, "product", report, "%s failed: %s", type, run.complaint);
    attach_output(findings, &run);
    gboolean decoded =
        figure(&run, "bits_used") == bits && figure(&run, "weight_bytes") == K * N * bits / 8.0;
    if (run.worked)
        checkup_add(findings, "decoding", decoded ? NULL : report,
                    "the watcher %s the type and the weight of the %s product",
                    decoded ? "finds" : "does not find", type);
    return exact;
}

static void check_sram(gboolean on_board, gboolean is_free, json_t *findings)
{
    static const char *const kernel_changes =
        "build the kernel with CONFIG_ROCKCHIP_RKNPU_SRAM=y, and in the device tree give the NPU a "
        "`rockchip,sram` region, taken from the video decoder (rkvdec)";
    g_auto(OrkProbe) pool = probe_run("sram-probe", FALSE);
    double total_kib = figure(&pool, "sram_total_bytes") / 1024;
    g_autofree char *fix = g_strconcat(
        "use a kernel with the rknpu driver, and join the render and video groups; for SRAM, ",
        kernel_changes, NULL);
    if (!pool.worked && !on_board)
        checkup_add(findings, "sram", NULL, "no NPU answers, so there is no SRAM to measure");
    else if (!pool.worked)
        checkup_add(findings, "sram", fix, "%s", pool.complaint);
    else if (total_kib > 0)
        checkup_add(findings, "sram", NULL, "the NPU has %.0f KiB, of which %.0f KiB is free",
                    total_kib, figure(&pool, "sram_free_bytes") / 1024);
    else
        checkup_add(findings, "sram", kernel_changes, "the NPU has 0 bytes of SRAM");
    if (!on_board || !is_free || !(total_kib > 0))
        return;
    g_auto(OrkProbe) buffer = probe_run("sram-alloc", FALSE);
    gboolean landed = figure(&buffer, "correct") == 1;
    checkup_add(findings, "sram", landed ? NULL : "see what `aba-ork sram-alloc` says",
                "a buffer %s in SRAM", landed ? "lands whole" : "does not land whole");
    attach_output(findings, &buffer);
}

const char *ork_checkup(const char *soc, json_t *findings)
{
    gboolean on_board = is_board(soc), works = FALSE;
    gboolean is_free = !on_board || check_lock(findings);
    if (is_free) {
        g_auto(OrkProbe) info = probe_run("info", FALSE);
        works = info.worked;
        if (check_runtime(&info, on_board, findings)) {
            gboolean imports = figure(&info, "dma_heap") == 1;
            checkup_add(findings, "heap",
                        imports ? NULL
                                : "give the user access to /dev/dma_heap/system, or run trials as "
                                  "root with `system: {user: root}`",
                        imports ? "trials can allocate from the DMA heap"
                                : "trials cannot allocate from the DMA heap, so llama.cpp would "
                                  "silently copy its weights");
            works = check_type("i8", 8, findings);
            works &= check_type("i4", 4, findings);
            works &= check_type("f16", 16, findings);
        }
    }
    check_sram(on_board, is_free, findings);
    return works ? SMALL_PRODUCT : SMALL_PRODUCT " --backend host";
}
