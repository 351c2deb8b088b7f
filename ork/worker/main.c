/* aba-ork: one measurement of the ork runtime or the NPU's memory, printed as name=value. */
#include <errno.h>
#include <stdio.h>

#include "worker/command.h"

static const WorkerCommand *const commands[] = {
    &command_matmul,     &command_chain,  &command_info,  &command_sram_probe,
    &command_sram_alloc, &command_cpu_bw, &command_watch, &command_guard,
};

static void print_help(void)
{
    puts("Usage: aba-ork COMMAND [OPTION...]\n\n"
         "Takes one measurement and prints it as name=value tokens, for aba to compare.\n"
         "Without an RK3588 and libork_npu.so, products run on the CPU (backend=host).\n\n"
         "Commands:");
    for (size_t index = 0; index < G_N_ELEMENTS(commands); index++)
        printf("  %-11s %s\n", commands[index]->name, commands[index]->summary);
    puts("\nExamples:");
    for (size_t index = 0; index < G_N_ELEMENTS(commands); index++)
        fputs(commands[index]->examples, stdout);
    puts("\n`aba-ork COMMAND --help` lists a command's options; --version prints the version.\n"
         "Exit status: 0 measured (even with correct=0), 2 refused, 3 could not measure.");
}

static bool dispatch(char **arguments, GError **error)
{
    const char *name = arguments[0];
    if (!name)
        return error_refuse(error, "no command given; see `aba-ork --help`");
    if (g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, name)) {
        print_help();
        return true;
    }
    if (g_str_equal(name, "--version")) {
        puts("aba-ork " ABA_VERSION);
        return true;
    }
    for (size_t index = 0; index < G_N_ELEMENTS(commands); index++)
        if (g_str_equal(name, commands[index]->name))
            return commands[index]->run(arguments, error);
    return error_refuse(error, "unknown command \"%s\"; see `aba-ork --help`", name);
}

static bool flush_output(GError **error)
{
    return fflush(stdout) == 0 ||
           error_fail(error, "cannot write the results: %s", g_strerror(errno));
}

int main(G_GNUC_UNUSED int count, char **arguments)
{
    g_autoptr(GError) error = NULL;
    stop_hold();
    bool ok = dispatch(arguments + 1, &error) && flush_output(&error);
    stop_release();
    if (ok)
        return 0;
    fprintf(stderr, "aba-ork: %s\n", error->message);
    return error->domain == ORK_ERROR ? error->code : EXIT_FAILED;
}
