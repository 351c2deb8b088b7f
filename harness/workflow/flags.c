#include "workflow/flags.h"

#include <string.h>

#include "base/number.h"
#include "workflow/request.h"

// Every JSON reader keeps a whole number of this size exact.
static const Scalar seed = {"a whole number from 0 to 9007199254740991", scalar_parse_count,
                            .below = 0x1p53};
static const Scalar retries = {"a whole number from 0 to 1000", scalar_parse_count,
                               .below = MOST_RETRIES + 1};
static const Scalar any_margin = {"a percentage under 100%, such as 3%", number_parse_percent,
                                  .below = 1};
static const char *const style_names[] = {"auto",  "basic", "nocolor", "full",
                                          "color", "none",  NULL};
static const Scalar format = {"text, json, csv, markdown, mediawiki or html",
                              .choices = format_names};
static const Scalar plain_format = {"text or json",
                                    .choices = (const char *const[]){"text", "json", NULL}};

static const Scalar style = {"auto, basic, full, nocolor, color or none", .choices = style_names};
static const Scalar sort = {"auto, command or mean-time",
                            .choices = (const char *const[]){"auto", "command", "mean-time", NULL}};
static const Scalar time_unit = {
    "microsecond, millisecond or second",
    .choices = (const char *const[]){"microsecond", "millisecond", "second", NULL}};

#define FIELD(its_kind, member, count)                                                             \
    .kind = (its_kind), .offset = offsetof(Request, member), .words = (count)
#define SWITCH(member) FIELD(TAKES_NOTHING, member, 0)
#define TEXT(member) FIELD(TAKES_TEXT, member, 1)
#define NUMBER(member, how) FIELD(TAKES_NUMBER, member, 1), .scalar = &(how)
#define LIST(member, count) FIELD(TAKES_LIST, member, count)
#define EXPORT(kind) TEXT(exports.paths[kind]), .traits = FLAG_LOCAL | FLAG_EXPORT
#define GROUP(title)                                                                               \
    {                                                                                              \
        "", .commands = "", .heading = (title)                                                     \
    }

#define FROM_FILE " run check tune bisect plan "
#define COMMANDS " compare time "
#define ANY_COMMAND COMMANDS "bisect "
#define WITH_TRIALS FROM_FILE COMMANDS
#define LIVE " run check tune bisect resume " COMMANDS
#define STORED " analyze check report "

// clang-format off
const Flag flag_table[] = {
    GROUP("What to run"),
    {"set", 0, FROM_FILE, "VAR=VALUE", "Give a variable another value",
     LIST(overrides.sets, 1), .traits = FLAG_COMMON | FLAG_LIVE},
    {"case", 0, FROM_FILE, "NAME", "Only this case; may be repeated",
     LIST(overrides.cases, 1), .traits = FLAG_COMMON | FLAG_LIVE},
    {"command-name", 'n', COMMANDS, "NAME",
     "Name the commands, in their order", LIST(commands.names, 1)},
    {"parameter-list", 'L', COMMANDS, "VAR A,B",
     "Values for {VAR}: the arms of one command, or cases for several",
     LIST(commands.lists, 2), .traits = FLAG_COMMON},
    {"parameter-scan", 'P', COMMANDS, "VAR MIN MAX",
     "As -L, with the numbers from MIN to MAX", LIST(commands.scans, 3)},
    {"parameter-step-size", 'D', COMMANDS, "STEP", "The step of -P (default: 1)", TEXT(commands.step)},
    {"reference", 0, " compare ", "CMD",
     "The baseline, in place of the first command", TEXT(commands.reference)},
    {"reference", 0, " time ", "CMD", .instead = "give it to aba compare", .words = 1},
    {"reference-name", 0, " compare ", "NAME", "Name that command", TEXT(commands.reference_name)},
    {"reference-name", 0, " time ", "NAME", .instead = "give it to aba compare", .words = 1},
    {"git", 0, " compare ", "OLD NEW",
     "Run one command in worktrees of two revisions; OLD..NEW will do",
     LIST(commands.revisions, 2), .range = TRUE, .traits = FLAG_COMMON},
    {"build", 0, " compare time ", "CMD",
     "Build each revision, or for each value of -L",
     TEXT(commands.build), .traits = FLAG_COMMON | FLAG_PER_COMMAND},
    {"build", 0, " bisect ", "CMD", "Build each commit, in its worktree",
     TEXT(commands.build), .traits = FLAG_COMMON | FLAG_PER_COMMAND},
    {"arm", 0, " bisect ", "NAME",
     "The file's arm to run at each commit (default: the first that is no baseline)", TEXT(bisect.arm)},

    GROUP("How each trial runs"),
    {"shell", 0, ANY_COMMAND, "SHELL", "Run the commands with sh or with SHELL, for pipes and redirections",
     TEXT(commands.shell), .implied = "default", .traits = FLAG_COMMON | FLAG_PER_COMMAND},
    {"shell-program", 'S', ANY_COMMAND, "SHELL", "The same as --shell=SHELL",
     TEXT(commands.shell), .traits = FLAG_PER_COMMAND},
    {"no-shell", 'N', COMMANDS, NULL,
     "Run them without a shell, as is the default", SWITCH(commands.no_shell)},
    {"setup", 's', ANY_COMMAND, "CMD", "Run once before all trials",
     TEXT(commands.setup), .traits = FLAG_PER_COMMAND},
    {"prepare", 'p', ANY_COMMAND, "CMD",
     "Run before each trial, untimed; give one, or one for each command",
     LIST(commands.prepares, 1), .traits = FLAG_COMMON | FLAG_PER_COMMAND},
    {"conclude", 'C', ANY_COMMAND, "CMD",
     "Run after each trial, untimed; give one, or one for each command",
     LIST(commands.concludes, 1), .traits = FLAG_PER_COMMAND},
    {"cleanup", 'c', ANY_COMMAND, "CMD", "Run once after all trials",
     TEXT(commands.cleanup), .traits = FLAG_PER_COMMAND},
    {"input", 0, WITH_TRIALS, "FILE", "Give each trial this file as its stdin",
     TEXT(overrides.input), .traits = FLAG_LIVE | FLAG_PER_COMMAND},
    {"output", 0, WITH_TRIALS, "WHERE",
     "Send stdout to null, pipe, inherit or a file (default: null, unless it is read)",
     TEXT(overrides.output), .traits = FLAG_LIVE | FLAG_PER_COMMAND},
    {"show-output", 0, WITH_TRIALS, NULL, "Show what the trials print",
     SWITCH(overrides.show_output), .traits = FLAG_LIVE},
    {"ignore-failure", 'i', WITH_TRIALS, "1,2", "Count trials that exit with a failure, or with one of these",
     TEXT(overrides.ignore_failure), .implied = "all-non-zero", .traits = FLAG_LIVE | FLAG_PER_COMMAND},
    {"allow-leftovers", 0, WITH_TRIALS, NULL, "Count trials that leave a process running",
     SWITCH(overrides.allow_leftovers), .traits = FLAG_LIVE | FLAG_PER_COMMAND},
    {"timeout", 0, WITH_TRIALS, "10min",
     "How long one trial may take",
     NUMBER(overrides.timeout_s, scalar_timeout), .traits = FLAG_LIVE | FLAG_PER_COMMAND},
    {"grace", 0, WITH_TRIALS, "5s",
     "The time from SIGTERM to SIGKILL, or never",
     NUMBER(overrides.grace_s, scalar_grace), .traits = FLAG_LIVE | FLAG_PER_COMMAND},
    {"cpus", 0, ANY_COMMAND, "4-7", "Keep the trials on these CPUs",
     TEXT(commands.cpus), .traits = FLAG_PER_COMMAND},

    GROUP("What is measured, and how"),
    {"suite", 0, " run check plan compare bisect ", NULL,
     "Judge each benchmark that the command prints, and not its wall time",
     SWITCH(overrides.suite), .traits = FLAG_COMMON | FLAG_LIVE},
    {"metric", 0, " compare ", "NAME",
     "With --suite: judge only this metric; may be repeated", LIST(overrides.suite_metrics, 1)},
    {"metric", 0, " bisect ", "NAME", "Follow this metric", LIST(reading.metrics, 1)},
    {"metrics", 0, WITH_TRIALS, "A,B",
     "Also count these: instructions, cycles, cache-misses, branch-misses",
     LIST(overrides.counters, 1), .traits = FLAG_LIVE | FLAG_PER_COMMAND},
    {"sliced", 0, " run check plan compare bisect ", NULL,
     "Let the commands take turns of 2 ms, so that they meet the same noise",
     SWITCH(overrides.sliced), .traits = FLAG_COMMON | FLAG_LIVE},
    {"loop", 0, WITH_TRIALS, NULL,
     "Time the calls in the program's own aba_loop(), by turns",
     SWITCH(overrides.loop), .traits = FLAG_LIVE | FLAG_PER_COMMAND},
    {"case", 0, COMMANDS, "NAME", "Only this loop or benchmark; may be repeated",
     LIST(overrides.cases, 1), .traits = FLAG_LIVE},
    {"python", 0, " compare time ", NULL,
     "The commands are Python snippets, to time as with --loop",
     SWITCH(commands.python), .traits = FLAG_PER_COMMAND},
    {"python-setup", 0, " compare time ", "CODE",
     "With --python: run this first in each process, untimed",
     TEXT(commands.python_setup), .traits = FLAG_PER_COMMAND},
    {"relink", 0, WITH_TRIALS, NULL,
     "Before each trial, link the build again with its code at new addresses",
     SWITCH(overrides.relink), .traits = FLAG_LIVE | FLAG_PER_COMMAND},
    {"profile", 0, " run check compare bisect resume ", NULL,
     "After the verdict, sample further trials, and say which functions changed",
     SWITCH(profile.wanted), .traits = FLAG_LIVE},
    {"profile-time", 0, " run check compare bisect resume ", "10s",
     "Profile each comparison for about this long", NUMBER(profile.time_s, scalar_budget), .traits = FLAG_LIVE},

    GROUP("When to stop"),
    {"margin", 0, WITH_TRIALS STORED, "3%",
     "The smallest change that matters", NUMBER(overrides.margin, any_margin)},
    {"tail", 0, " run check bisect plan tune " COMMANDS, "10%",
     "The rarest slowdown that a claim must rule out; or none",
     NUMBER(overrides.tail, scalar_precision), .traits = FLAG_LIVE},
    {"precision", 0, " run check bisect plan " COMMANDS, "2%",
     "Go on until each interval is this near its estimate; none stops at the verdict",
     NUMBER(overrides.precision, scalar_precision), .traits = FLAG_LIVE},
    {"precision", 0, " resume ", "2%",
     "Extend a run until its intervals are this narrow",
     NUMBER(extension.precision, scalar_precision), .traits = FLAG_LIVE},
    {"time", 0, WITH_TRIALS "doctor ", "5min",
     "Stop after about this long", NUMBER(overrides.time_s, scalar_budget), .traits = FLAG_COMMON | FLAG_LIVE},
    {"time", 0, " resume ", "5min",
     "Extend an undecided run by about this long",
     NUMBER(extension.time_s, scalar_budget), .traits = FLAG_COMMON | FLAG_LIVE},
    {"min-trials", 0, WITH_TRIALS, "3",
     "The fewest trials of each arm; never under 3",
     NUMBER(overrides.min_trials, scalar_trials), .traits = FLAG_LIVE},
    {"max-trials", 0, WITH_TRIALS, "60",
     "The most trials of each arm", NUMBER(overrides.max_trials, scalar_trials), .traits = FLAG_LIVE},
    {"max-trials", 0, " resume ", "N",
     "Extend an undecided run to this many trials of each arm in all",
     NUMBER(extension.max_trials, scalar_trials), .traits = FLAG_LIVE},
    {"min-runs", 'm', COMMANDS, "N", "The same as --min-trials",
     NUMBER(overrides.min_trials, scalar_trials), .traits = FLAG_LIVE},
    {"max-runs", 'M', COMMANDS, "N", "The same as --max-trials",
     NUMBER(overrides.max_trials, scalar_trials), .traits = FLAG_LIVE},
    {"runs", 'r', COMMANDS, "N",
     "Exactly this many trials of each arm", NUMBER(commands.runs, scalar_trials), .traits = FLAG_LIVE},
    {"warmup", 'w', WITH_TRIALS, "1",
     "Trials of each arm that do not count", NUMBER(overrides.warmup, scalar_count), .traits = FLAG_LIVE},
    {"min-benchmarking-time", 0, COMMANDS, "SECONDS",
     .instead = "aba runs until it has its answer; ask for more with --precision or --min-trials", .words = 1},

    GROUP("Claims"),
    {"expect", 0, " check " COMMANDS, "CLAIM",
     "A claim for every comparison, such as 'not worse'", TEXT(gate.expect), .traits = FLAG_COMMON},
    {"allow-undecided", 0, " check " COMMANDS, NULL,
     "Pass a claim that only lacks trials", SWITCH(gate.allow_undecided)},
    {"allow-missing", 0, " check compare ", NULL,
     "Pass although a benchmark was removed", SWITCH(gate.allow_missing)},
    {"junit", 0, " check " COMMANDS, "FILE",
     "Write the claims as JUnit XML", TEXT(gate.junit), .traits = FLAG_LOCAL},

    GROUP("Reading stored data"),
    {"baseline", 0, STORED, "ARM", "In stored data: the arm to compare with",
     TEXT(reading.baseline), .traits = FLAG_COMMON | FLAG_STORED},
    {"better", 0, STORED, "lower|higher",
     "In stored data: which way is better; METRIC=higher names one metric",
     LIST(reading.better, 1), .traits = FLAG_STORED},
    {"metric", 0, STORED, "NAME",
     "In stored data: judge only this metric; may be repeated",
     LIST(reading.metrics, 1), .traits = FLAG_STORED},
    {"arm-column", 0, STORED, "NAME",
     "In a table: the column that names the arm, or each that holds one",
     LIST(reading.arm_columns, 1), .traits = FLAG_STORED},
    {"case-column", 0, STORED, "NAME",
     "In a table: a column that names the case; may be repeated",
     LIST(reading.case_columns, 1), .traits = FLAG_STORED},
    {"trial-column", 0, STORED, "NAME",
     "In a table: the column that numbers or names the trials",
     TEXT(reading.trial_column), .traits = FLAG_STORED},
    {"status-column", 0, STORED, "NAME",
     "In a table: the column that says whether a trial passed",
     TEXT(reading.status_column), .traits = FLAG_STORED},
    {"ignore-column", 0, STORED, "NAME",
     "In a table: leave this column out; may be repeated",
     LIST(reading.ignored_columns, 1), .traits = FLAG_STORED},

    GROUP("Tuning"),
    {"cache", 0, " tune ", "DIR", "Keep winners there (default: ~/.cache/aba)", TEXT(tune.cache)},
    {"force", 0, " tune ", NULL, "Tune again, whatever the cache holds",
     SWITCH(tune.force), .traits = FLAG_COMMON},
    {"export", 0, " tune ", NULL, "Print the winners as shell commands",
     SWITCH(tune.export), .traits = FLAG_COMMON},

    GROUP("The report"),
    {"format", 0, LIVE "analyze report ", "FORMAT",
     "text, json, csv, markdown, mediawiki or html", NUMBER(output.format, format), .traits = FLAG_COMMON},
    {"format", 0, " plan list doctor ", "FORMAT", "text or json",
     NUMBER(output.format, plain_format), .traits = FLAG_COMMON},
    {"out", 'o', " report ", "PATH",
     "Write to this file, or every format and the plots to this folder", TEXT(output.path)},
    {"title", 0, " run tune bisect analyze report " COMMANDS, "TEXT",
     "What reports call it (default: its question, or its commands)", TEXT(output.title)},
    {"update", 0, " report ", "PAGE",
     "Rewrite the tables between the page's aba markers", TEXT(output.update), .traits = FLAG_COMMON},
    {"check", 0, " report ", NULL,
     "With --update: write nothing, and exit 1 if the page is stale", SWITCH(output.check)},
    {"each-run", 0, " report ", NULL,
     "Show each run whole, where many of one experiment would make a trend", SWITCH(output.each_run)},
    {"plots", 0, " report ", "DIR", "Write the plots there, as SVG and PNG",
     TEXT(output.plots), .traits = FLAG_COMMON},
    {"export-folded", 0, " analyze run check compare bisect ", "FILE",
     "Write the stacks of --profile, folded for flame graph tools", TEXT(profile.folded), .traits = FLAG_LOCAL},
    {"style", 0, COMMANDS, "auto|basic|nocolor|full|color|none",
     "Whether the report has colour; none prints no report and no progress", NUMBER(output.style, style)},
    {"quiet", 'q', LIVE, NULL, "Show no progress", SWITCH(session.quiet)},

    GROUP("hyperfine's exports"),
    {"export-json", 0, COMMANDS, "FILE",
     "Write every trial's time as hyperfine's JSON; - is standard output", EXPORT(EXPORT_JSON)},
    {"export-csv", 0, COMMANDS, "FILE", "Write a summary as hyperfine's CSV", EXPORT(EXPORT_CSV)},
    {"export-markdown", 0, COMMANDS, "FILE", "Write it as a Markdown table", EXPORT(EXPORT_MARKDOWN)},
    {"export-asciidoc", 0, COMMANDS, "FILE", "Write it as an AsciiDoc table", EXPORT(EXPORT_ASCIIDOC)},
    {"export-orgmode", 0, COMMANDS, "FILE", "Write it as an Org table", EXPORT(EXPORT_ORGMODE)},
    {"time-unit", 'u', COMMANDS, "microsecond|millisecond|second",
     "The unit of those three tables", NUMBER(exports.unit, time_unit)},
    {"sort", 0, COMMANDS, "auto|command|mean-time", "The order of their rows", NUMBER(exports.sort, sort)},
    {"debug-mode", 0, COMMANDS,
     .instead = "to see a schedule without running it, use aba plan on an experiment file"},

    GROUP("The run folder and the machine"),
    {"out", 'o', " run check tune bisect " COMMANDS, "DIR",
     "The run folder, new or empty (default: one under aba-runs/)",
     TEXT(run.folder), .traits = FLAG_LIVE | FLAG_LOCAL},
    {"seed", 0, WITH_TRIALS, "N",
     "Draw the schedule from this number", NUMBER(run.seed, seed), .traits = FLAG_LIVE | FLAG_LOCAL},
    {"continue", 0, " check ", NULL,
     "Finish the runs that are already in --out, and start the others", SWITCH(run.continuing)},
    {"retry-suspects", 0, " resume check ", NULL,
     "Run arms again that are suspected of wedging the machine", SWITCH(run.retry_suspects)},
    {"no-wait", 0, LIVE "doctor ", NULL, "Fail if another run has the machine", SWITCH(session.no_wait)},
    {"sysfs", 0, LIVE "doctor ", "DIR", "Use this tree in place of /sys", TEXT(session.sysfs)},

    GROUP("Another machine"),
    {"host", 0, LIVE, "HOST", "Run on that machine, through ssh",
     TEXT(remote.host), .traits = FLAG_REMOTE | FLAG_LOCAL},
    {"recover", 0, LIVE, "CMD",
     "Run this when the host stops answering", TEXT(remote.recover), .traits = FLAG_REMOTE | FLAG_LOCAL},
    {"recover-wait", 0, LIVE, "90s",
     "How long the host may take to come back",
     NUMBER(remote.wait_s, scalar_duration), .traits = FLAG_REMOTE | FLAG_LOCAL},
    {"retries", 0, LIVE, "N",
     "How often to try to get the host back",
     NUMBER(remote.retries, retries), .traits = FLAG_REMOTE | FLAG_LOCAL},
    {"remote-aba", 0, LIVE, "CMD",
     "How to start aba on the host (default: aba)", TEXT(remote.aba), .traits = FLAG_REMOTE | FLAG_LOCAL},
    {"ssh-config", 0, LIVE, "FILE",
     "Use this in place of ~/.ssh/config", TEXT(remote.ssh_config), .traits = FLAG_REMOTE | FLAG_LOCAL},
    {0},
};
// clang-format on

gboolean flag_is_for(const Flag *flag, const char *command)
{
    g_autofree char *word = g_strconcat(" ", command, " ", NULL);
    return strstr(flag->commands, word) != NULL;
}
