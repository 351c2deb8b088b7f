// Experiments to start from: aba list shows the installed ones, and aba new writes a commented one.
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/cli.h"
#include "spec/catalogue.h"

int command_list(const Request *request, GError **error)
{
    g_auto(GStrv) names = catalogue_names();
    g_autoptr(json_t) entries = json_array();
    g_autoptr(Table) table = table_new();
    for (char **name = names; *name; name++) {
        g_autofree char *path = catalogue_path(*name);
        g_autoptr(Spec) spec = spec_load(path, NULL, error);
        if (!spec)
            return ERROR_INPUT;
        const char *command = spec->tuning ? "tune" : "run", *soc = spec->design->soc;
        json_array_append_new(
            entries, json_pack("{so ss so so so}", "name", json_from_text(*name), "command",
                               command, "question", json_from_text(spec->design->question), "soc",
                               json_from_text(soc), "path", json_from_text(path)));
        g_autofree char *machine = soc ? g_ascii_strup(soc, -1) : g_strdup("any");
        table_add_row(table);
        table_text(table, "aba", command);
        table_text(table, "name", *name);
        table_text(table, "machine", machine);
        table_text(table, "question", spec->design->question ?: "");
    }
    if (request_format(request) == FORMAT_JSON) {
        print_json(json_pack("{sO}", "experiments", entries));
        return 0;
    }
    Page *page = page_new(print_style(request));
    page_table(page, table);
    g_autofree char *text = page_finish(page, NULL);
    fputs(text, stdout);
    return 0;
}

static const char starting_file[] =
    "# This runs as it is. Change the question, the command and the factor to your own.\n"
    "# `aba plan FILE` checks it, and `man aba-experiment` describes every key.\n"
    "question: Does gzip -9 take longer than gzip -1?\n"
    "\n"
    "# One trial. {name} is a variable. Without `shell: true` there are no pipes or redirections.\n"
    "command: seq {lines} | gzip -{level} | wc -c\n"
    "shell: true\n"
    "\n"
    "# Defaults for the variables. `--set lines=1000000` changes one for a run.\n"
    "vars: {lines: 100000}\n"
    "\n"
    "# What varies. The first level is the baseline, and the others are compared with it.\n"
    "# A level can also set `command`, `env`, `load` or `git`.\n"
    "factors:\n"
    "  compression:\n"
    "    fast: {vars: {level: 1}}\n"
    "    small: {vars: {level: 9}}\n"
    "\n"
    "# Each case gets verdicts of its own.\n"
    "# cases: [{name: short, lines: 10000}, {name: long, lines: 200000}]\n"
    "\n"
    "# The default metric is wall_s. Others come from name=value on stdout, a regex or JSON.\n"
    "metrics:\n"
    "  wall_s: {}\n"
    "  bytes: {regex: '(\\d+)', unit: B, role: info}\n"
    "\n"
    "# A trial that breaks this has a wrong result, and its time counts for nothing.\n"
    "assert: [bytes > 20]\n"
    "\n"
    "# The smallest change that matters, and how long to look for it.\n"
    "# margin: 3%\n"
    "# trials: {min: 3, max: 60, time: 5min}\n"
    "\n"
    "# The claim that `aba check` holds the run to.\n"
    "# expect: worse\n";

static gboolean create(const char *name, const char *path, GError **error)
{
    if (!*name || g_str_has_suffix(name, "/"))
        return error_input(error, "give one name for the experiment, as in `aba new my-question`");
    FILE *file = fopen(path, "wxe");
    if (!file && errno == EEXIST)
        return error_input(error, "%s already exists; choose another name, or remove it", path);
    if (!file)
        return error_input(error, "cannot create %s: %s", path, g_strerror(errno));
    fputs(starting_file, file); // it fits the buffer, so a failure shows on closing
    if (fclose(file) == 0)
        return TRUE;
    int failure = errno;
    unlink(path);
    return error_run(error, "cannot write %s: %s", path, g_strerror(failure));
}

int command_new(const Request *request, GError **error)
{
    const char *name = request->operands[0];
    gboolean has_ending = g_str_has_suffix(name, ".yaml") || g_str_has_suffix(name, ".yml");
    g_autofree char *path = g_strconcat(name, has_ending ? "" : ".yaml", NULL);
    if (!create(name, path, error))
        return ERROR_INPUT;
    g_autofree char *next = text_shell_join((const char *const[]){"aba", "run", path, NULL});
    g_autofree char *advice = g_strdup_printf("Wrote %s. Edit it, then: %s", path, next);
    text_print(advice);
    return 0;
}
