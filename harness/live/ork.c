#include "live/ork.h"

#include <string.h>

#include "base/install.h"
#include "base/number.h"
#include "base/text.h"
#include "live/program.h"
#include "machine/machine.h"
#include "process/user.h"
#include "spec/spec.h"

#define ORK_WORKER "aba-ork"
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

const char *ork_backend_turn_obstacle(const char *backend)
{
    return backend && strstr(backend, "npu") ? NPU_OBSTACLE : NULL;
}

char **ork_identity_command(char **argv)
{
    g_autofree char *name = g_path_get_basename(argv[0]);
    if (!g_str_equal(name, ORK_WORKER))
        return NULL;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, argv[0]);
    g_strv_builder_add(builder, "info");
    for (guint i = 1; argv[i]; i++)
        if (g_regex_match_simple("^--(lib|backend)(=|$)", argv[i], G_REGEX_RAW, 0) ||
            g_regex_match_simple("^--(lib|backend)$", argv[i - 1], G_REGEX_RAW, 0))
            g_strv_builder_add(builder, argv[i]);
    return g_strv_builder_end(builder);
}

static gboolean is_board(const char *soc)
{
    return g_strcmp0(soc, "rk3588") == 0 || g_strcmp0(soc, "rk3576") == 0;
}

// Root runs only the worker that was installed with aba, whichever one the trial names.
char **ork_guard_command(char **argv, const char *soc)
{
    if (!is_board(soc))
        return NULL;
    g_autofree char *line = g_strjoinv(" ", argv);
    if (!g_regex_match_simple("\\b" ORK_WORKER " +(?!sram-probe)", line, G_REGEX_RAW, 0) ||
        g_regex_match_simple("--backend[= ]host\\b", line, G_REGEX_RAW, 0))
        return NULL;
    g_autofree char *dir = install_program_dir();
    g_autofree char *program = g_build_filename(dir, ORK_WORKER, NULL);
    return g_strdupv((char *[]){program, "guard", NULL});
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

// Returns stdout; or NULL, with the reason in `complaint`.
static char *ask_ork(const char *command, char **complaint)
{
    g_autofree char *dir = install_program_dir();
    g_autofree char *program = g_build_filename(dir, ORK_WORKER, NULL);
    char *argv[] = {program, (char *)command, NULL};
    g_autofree char *out = NULL, *said = NULL;
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) envp = user_environment(g_get_environ());
    int status;
    if (g_spawn_sync(NULL, argv, envp, G_SPAWN_DEFAULT, user_child_setup, NULL, &out, &said,
                     &status, &error) &&
        status == 0)
        return g_steal_pointer(&out);
    *complaint = text_printable(error ? error->message : g_strstrip(said), -1, FALSE);
    return NULL;
}

static char *token(const char *out, const char *name)
{
    char *value = spec_read_token(out, strlen(out), name);
    return value ? value : g_strdup("unknown");
}

static gboolean check_runtime(gboolean on_board, json_t *findings)
{
    g_autofree char *complaint = NULL;
    g_autofree char *out = ask_ork("info", &complaint);
    if (!out) {
        checkup_add(findings, "runtime", "put that right, and try `aba-ork info`", "%s", complaint);
        return FALSE;
    }
    g_autofree char *backend = token(out, "backend"), *runtime = token(out, "runtime");
    g_autofree char *cores = token(out, "cores");
    if (!g_str_equal(backend, "host"))
        checkup_add(findings, "runtime", NULL, "ork runtime %s, with %s NPU cores", runtime, cores);
    else if (on_board)
        checkup_add(findings, "runtime",
                    "install the ork runtime's libork_npu.so, or name it with ABA_ORK_LIB",
                    "aba-ork runs on the host library (%s), and not on this board's NPU", runtime);
    else
        checkup_add(findings, "runtime", NULL,
                    "aba-ork runs on the host library (%s); NPU experiments need an RK3588 and "
                    "libork_npu.so",
                    runtime);
    return TRUE;
}

static void check_sram(gboolean on_board, json_t *findings)
{
    static const char *const kernel_changes =
        "build the kernel with CONFIG_ROCKCHIP_RKNPU_SRAM=y, and in the device tree give the NPU a "
        "`rockchip,sram` region, taken from the video decoder (rkvdec)";
    g_autofree char *complaint = NULL;
    g_autofree char *out = ask_ork("sram-probe", &complaint);
    if (!out && !on_board) {
        checkup_add(findings, "sram", NULL, "no NPU answers, so there is no SRAM to measure");
        return;
    }
    if (!out) {
        g_autofree char *fix = g_strconcat(
            "use a kernel with the rknpu driver, and join the render and video groups; for SRAM, ",
            kernel_changes, NULL);
        checkup_add(findings, "sram", fix, "%s", complaint);
        return;
    }
    g_autofree char *total = token(out, "sram_total_bytes"), *left = token(out, "sram_free_bytes");
    double total_bytes, free_bytes;
    if (number_parse(total, &total_bytes) && number_parse(left, &free_bytes) && total_bytes > 0)
        checkup_add(findings, "sram", NULL, "the NPU has %.0f KiB, of which %.0f KiB is free",
                    total_bytes / 1024, free_bytes / 1024);
    else
        checkup_add(findings, "sram", kernel_changes, "the NPU has 0 bytes of SRAM");
}

const char *ork_checkup(const char *soc, json_t *findings)
{
    gboolean on_board = is_board(soc);
    gboolean works = check_runtime(on_board, findings);
    check_sram(on_board, findings);
    return works ? SMALL_PRODUCT : SMALL_PRODUCT " --backend host";
}
