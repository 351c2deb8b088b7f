// What the user asks of aba, with numbers as numbers. A command line fills it, and so does the one
// that a run folder has kept. To add a flag, add a field here and a row in flags.c.
#pragma once

#include "engine/session.h"
#include "import/read.h"
#include "report/format/page.h"
#include "spec/commands.h"
#include "workflow/flags.h"

typedef enum {
    EXPORT_JSON,
    EXPORT_CSV,
    EXPORT_MARKDOWN,
    EXPORT_ASCIIDOC,
    EXPORT_ORGMODE,
    EXPORT_KINDS,
} ExportKind;

enum { MOST_RETRIES = 1000 }; // of --retries

// The values of --style, which are hyperfine's.
enum { STYLE_AUTO, STYLE_BASIC, STYLE_NOCOLOR, STYLE_FULL, STYLE_COLOR, STYLE_NONE };

// The field of a flag that was not given is zero.
typedef struct {
    Invocation started;  // the command line, as typed
    char **operands;     // the words that are not flags; never NULL
    GArray *given;       // GivenFlag, in order
    GStringChunk *texts; // it owns the texts below

    char **command_flags; // those given with FLAG_PER_COMMAND, as words that give them again

    Overrides overrides; // changes to the experiment
    CommandSet commands; // the experiment itself, when there is no file
    ReadOptions reading; // how to read stored data
    SessionOptions session;
    struct {
        const char *folder;  // NULL for a new one under aba-runs/
        OptionalNumber seed; // when not given, its value is a fresh one
        gboolean resume;     // go on with the run in `folder`
        gboolean continuing, retry_suspects, accept_changes;
    } run;
    struct {
        gboolean wanted;
        OptionalNumber time_s;
        gboolean folded;
    } profile;
    Extension extension;
    struct {
        const char *expect, *junit;
        gboolean allow_undecided, allow_missing;
    } gate;
    struct {
        OptionalNumber format; // a Format
        const char *path, *update, *plots, *title;
        gboolean check, each_run;
        OptionalNumber style;
    } output;
    struct {
        const char *paths[EXPORT_KINDS];
        OptionalNumber unit, sort; // places in the flags' lists of choices
    } exports;
    struct {
        const char *cache;
        gboolean force, export;
    } tune;
    struct {
        const char *arm;
    } bisect;
    struct {
        const char *host, *recover, *aba, *ssh_config;
        OptionalNumber wait_s, retries;
    } remote;
} Request;

// Reads a command's name and the words that follow it.
Request *request_parse(char **argv, GError **error) MUST_CHECK;
void request_free(Request *request);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Request, request_free)

// Gives `request` the flags of `later`, over its own.
void request_amend(Request *request, const Request *later);

// The flags that another machine's aba needs for the same request, of those that `command` takes.
char **request_pass_on(const Request *request, const char *command);

// The first flag given that has `trait`, or NULL.
const Flag *request_find(const Request *request, FlagTrait trait);

static inline gboolean request_is(const Request *request, const char *command)
{
    return g_str_equal(request->started.command, command);
}

// Whether its operands are commands, and not files.
static inline gboolean request_has_commands(const Request *request)
{
    return request_is(request, "compare") || request_is(request, "time");
}

// Whether its claims decide what is printed, and the exit status.
static inline gboolean request_is_gate(const Request *request)
{
    return request->gate.expect || request_is(request, "check");
}

static inline Format request_format(const Request *request)
{
    return (Format)request->output.format.value;
}
