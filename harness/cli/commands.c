// The table of commands, with their parsing and help.
#include "cli/cli.h"

#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "process/interrupt.h"
#include "process/supervisor.h"
#include "remote/remote.h"

#define ANY G_MAXUINT

// A run that failed may still have something to report.
static int command_workflow(const Request *request, GError **error)
{
    g_auto(WorkflowResult) result = workflow_result_new();
    if (!exports_check(request, error) || !overwrite_check_outputs(request, error))
        return ERROR_INPUT;
    gboolean done = (remote_is_asked(request) ? remote_run : workflow_run)(request, &result, error);
    if (interrupt_signal())
        return ERROR_RUN;
    // The run itself may have put something at one of those paths.
    Request printed = *(result.as_started ?: request);
    if (!overwrite_check_outputs(&printed, done ? error : NULL)) {
        memset(printed.exports.paths, 0, sizeof printed.exports.paths);
        printed.gate.junit = NULL;
        done = FALSE;
    }
    return print_result(&printed, &result, done ? error : NULL);
}

static int command_analyze(const Request *request, GError **error)
{
    g_auto(WorkflowResult) result = {0};
    return workflow_read(request, &result, error) ? print_result(request, &result, error)
                                                  : ERROR_INPUT;
}

static int command_restore(G_GNUC_UNUSED const Request *request, GError **error)
{
    g_autoptr(GPtrArray) repairs = supervisor_repair(error);
    if (!repairs)
        return ERROR_RUN;
    for (guint i = 0; i < repairs->len; i++)
        puts(repairs->pdata[i]);
    if (repairs->len == 0)
        puts("Nothing to restore.");
    return 0;
}

typedef struct {
    const char *name;
    const char *operands; // as the help shows them
    guint fewest, most;   // operands
    const char *summary, *example;
    int (*run)(const Request *request, GError **error);
} Command;

static const Command commands[] = {
    {"run", "EXPERIMENT", 1, 1, "Run an experiment file, or an installed one by name",
     "aba run cores", command_workflow},
    {"compare", "'COMMAND A' 'COMMAND B'...", 1, ANY, "Compare commands; the first is the baseline",
     "aba compare 'gzip -1 -k -f data' 'gzip -9 -k -f data'", command_workflow},
    {"time", "'COMMAND'", 1, 1, "Time one command: its value, range, CPU time and memory",
     "aba time --precision 1% 'gzip -k -f data'", command_workflow},
    {"check", "EXPERIMENT-OR-FOLDER...", 1, ANY,
     "Run or re-read experiments, and hold them to their claims",
     "aba check --junit claims.xml perf/*.yaml", command_workflow},
    {"tune", "FILE", 1, 1, "Search a space of settings, and confirm the winner",
     "aba tune qwen2.5-7b-small", command_workflow},
    {"bisect", "GOOD BAD COMMAND-OR-EXPERIMENT", 3, 3,
     "Find the commits at which it got slower or faster",
     "aba bisect v1.2 HEAD --build make ./bench", command_workflow},
    {"plan", "EXPERIMENT", 1, 1, "Check an experiment file and show its schedule; run nothing",
     "aba plan cores --seed 1", command_plan},
    {"resume", "FOLDER", 1, 1, "Finish a run that was interrupted, or extend an undecided one",
     "aba resume aba-runs/cores-20261225-093000", command_workflow},
    {"analyze", "FOLDER-OR-FILE...", 1, ANY,
     "Give verdicts on stored runs, tables or other tools' results", "aba analyze old.txt new.txt",
     command_analyze},
    {"report", "FOLDER...", 1, ANY, "Make tables, plots and pages from stored runs",
     "aba report --update wiki/Results.md aba-runs/*", command_report},
    {"list", "", 0, 0, "List the installed experiments", "aba list", command_list},
    {"new", "NAME", 1, 1, "Write a commented experiment file to start from", "aba new cflags",
     command_new},
    {"doctor", "", 0, 0, "Say how fit this machine is for measuring, and what would help",
     "sudo aba doctor", command_doctor},
    {"restore", "", 0, 0, "Put back the settings that a dead run left changed", "sudo aba restore",
     command_restore},
    {0},
};

static const Command *command_find(const char *name, GError **error)
{
    const char *names[G_N_ELEMENTS(commands)] = {NULL};
    for (guint i = 0; commands[i].name; i++) {
        names[i] = commands[i].name;
        if (g_str_equal(names[i], name))
            return &commands[i];
    }
    g_autofree char *hint = text_suggest(name, names);
    error_input(error, "'%s' is not a command; %s", name, hint);
    return NULL;
}

static gboolean check_operands(const Command *command, const Request *request, GError **error)
{
    guint count = g_strv_length(request->operands);
    if (count < command->fewest)
        return error_input(error, "aba %s needs %s; for example: %s", command->name,
                           command->operands, command->example);
    if (count > 1 && request_is(request, "time"))
        return error_input(error, "aba time takes one command; put it in quotes or after --, and "
                                  "for several use aba compare");
    return count <= command->most ||
           error_input(error, "aba %s takes %s%s, so '%s' is one word too many", command->name,
                       command->most ? "one " : "only flags", command->operands,
                       request->operands[command->most]);
}

// Prints `help` beside `usage`, or under it when that is long.
static void print_entry(const char *usage, const char *help)
{
    enum { INDENT = 30 };
    if (strlen(usage) > INDENT - 2) {
        puts(usage);
        usage = "";
    }
    printf("%-*s", INDENT, usage);
    print_indented(help, INDENT);
}

static void print_flag(const Flag *flag)
{
    char letter[] = {'-', flag->letter, ',', '\0'};
    g_autofree char *value = flag->implied ? g_strdup_printf("[=%s]", flag->value)
                                           : g_strconcat(flag->value ? " " : "", flag->value, NULL);
    g_autofree char *usage =
        g_strdup_printf("  %3s --%s%s", flag->letter ? letter : "", flag->name, value);
    print_entry(usage, flag->help);
}

static gboolean is_listed(const Flag *flag, const Command *command)
{
    return flag_is_for(flag, command->name) && !flag->instead;
}

static void command_help(const Command *command)
{
    enum { MOST_UNGROUPED = 12 };
    printf("%s.\n\nUsage: aba %s [FLAG...] %s\n\nExample:\n  %s\n\n", command->summary,
           command->name, command->operands, command->example);
    guint count = 0;
    for (const Flag *flag = flag_table; flag->name; flag++)
        count += is_listed(flag, command);
    gboolean grouped = count > MOST_UNGROUPED;
    puts(grouped ? "Most used:" : "Flags:");
    for (const Flag *flag = flag_table; flag->name; flag++)
        if (is_listed(flag, command) && (!grouped || flag->traits & FLAG_COMMON))
            print_flag(flag);
    print_entry("  -h, --help", "Show this help");
    const char *heading = NULL;
    for (const Flag *flag = flag_table; grouped && flag->name; flag++) {
        heading = flag->heading ?: heading;
        if (!is_listed(flag, command) || flag->traits & FLAG_COMMON)
            continue;
        if (heading)
            printf("\n%s:\n", g_steal_pointer(&heading));
        print_flag(flag);
    }
}

static void print_usage(FILE *stream)
{
    fputs("aba answers \"did this change make it faster?\"\n\nUsage: aba COMMAND [FLAG...]\n\n",
          stream);
    for (const Command *command = commands; command->name; command++)
        fprintf(stream, "  %-8s  %s\n", command->name, command->summary);
    fputs("\nEach command has --help; aba --version gives the version.\n"
          "Exit status: 0 done; 1 a claim or an assert is broken; 2 bad usage or input;"
          "\n3 cannot tell.\n\nExample:\n  aba compare 'gzip -1 -k -f data' 'gzip -9 -k -f data'\n",
          stream);
}

static gboolean asks_for_help(char **words)
{
    for (; *words && !g_str_equal(*words, "--"); words++)
        if (g_str_equal(*words, "--help") || g_str_equal(*words, "-h"))
            return TRUE;
    return FALSE;
}

int commands_dispatch(char **words, GError **error)
{
    if (!words[0]) {
        print_usage(stderr);
        return ERROR_INPUT;
    }
    if (g_str_equal(words[0], "--version") || g_str_equal(words[0], "-V")) {
        puts("aba " ABA_VERSION);
        return 0;
    }
    if (g_str_equal(words[0], "remote-agent"))
        return agent_serve(words + 1, error) ? 0 : ERROR_INPUT;
    gboolean help_first = g_strv_contains((const char *[]){"help", "--help", "-h", NULL}, words[0]);
    if (help_first && !words[1]) {
        print_usage(stdout);
        return 0;
    }
    const Command *command = command_find(words[help_first], error);
    if (!command)
        return ERROR_INPUT;
    if (help_first || asks_for_help(words + 1)) {
        command_help(command);
        return 0;
    }
    g_autoptr(Request) request = request_parse(words, error);
    return request && check_operands(command, request, error) ? command->run(request, error)
                                                              : ERROR_INPUT;
}
