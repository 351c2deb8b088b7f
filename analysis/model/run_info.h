// When, where and how a study's trials were run. All of it is zero for other tools' data, and any
// text may be NULL. It owns what it points to.
#pragma once

#include "base/json.h"

// The layout of a run folder. A later release must still read every earlier one.
enum { FORMAT_VERSION = 1 };

typedef enum { RUN_RUNNING, RUN_INTERRUPTED, RUN_FAILED, RUN_DONE } RunState;

typedef struct {
    char *hostname, *id, *cpu, *soc, *kernel, *architecture;
    char *kernel_build, *npu_driver; // see machine_describe
    guint cpus;
} MachineInfo;

typedef struct {
    gboolean known; // FALSE until the clocks have been pinned, or found not to be
    gboolean pinned;
    char *summary;                    // "performance", or "not pinned: " and why
    char *cpus;                       // that the trials ran on: "4-7"
    json_t *before, *during, *by_arm; // governors and clocks by device, for people to read
} MachineSettings;

typedef struct {
    char *path, *dir, *sha256;
    json_t *revisions; // an object: each `git:` level's commit
    json_t *checkouts; // an object: the `git:` revision of each arm that has one
    // Where it has no file: the commands as typed, and the flags that say how each is run.
    char **commands, **flags;
    char *text;           // of its file; the run folder keeps this beside run.json
    gboolean could_slice; // it ran in plain blocks, and --sliced would be accepted
    char **overrides;     // the VAR=VALUE of each --set
} ExperimentInfo;

// The git checkout that aba was started in.
typedef struct {
    char *commit, *subject;
    gboolean dirty; // tracked files differed from that commit
} TreeInfo;

// The command line that began the run, from which it is resumed.
typedef struct {
    char *command;
    char **arguments;
    char **repeat; // the same without the flags that concern only this run, such as --out
    char *directory;
} Invocation;

typedef struct {
    guint format;
    char *aba_version;
    char *date;  // when it began: "2026-01-31T09:30:00Z"
    char *title; // as given with --title
    RunState state;
    guint64 seed;
    MachineInfo machine;
    MachineSettings settings;
    char *backend, *runtime; // what the trials said of themselves; differing answers are listed
    gboolean stand_in;       // that backend only imitates the machine's hardware
    char *credit;            // whose measurements these are, when aba did not take them
    char **notes;            // the study's notes that are stored; see study_keep_note
    ExperimentInfo experiment;
    TreeInfo tree;
    guint history_place; // not stored: see history_place_runs
    json_t *programs;    // an object: each program's SHA-256
    json_t *observed;    // what the trials were seen to use; see harness/live/record.h
    json_t *builds;      // an object: arms with different numbers ran different machine code
    Invocation started;
    char *workflow;         // NULL for a plain run, or such as "tune"
    json_t *workflow_state; // what that workflow needs to resume and to report
    json_t *stored;         // private: as it was read, so that unknown keys survive a rewrite
} RunInfo;

// Fills `format`, `aba_version` and `date` of a run that starts now, and makes `revisions`.
void run_info_begin(RunInfo *info);
void run_info_clear(RunInfo *info);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RunInfo, run_info_clear)

// To and from the fields of docs/run-folder.md, but for the design's. What is absent, or of another
// type, reads as zero. `info` must be clear before it is read into.
json_t *run_info_to_json(const RunInfo *info);
void run_info_from_json(RunInfo *info, json_t *object);

void machine_info_clear(MachineInfo *machine);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MachineInfo, machine_info_clear)
void machine_settings_clear(MachineSettings *settings);
void invocation_clear(Invocation *invocation);
Invocation invocation_copy(const Invocation *invocation);

// "its kernel was "6.1" and is now "6.6"", for the first thing known of `then` that differs; or
// NULL.
char *machine_info_difference(const MachineInfo *then, const MachineInfo *now);

char *run_date_now(void); // in the form of `date`
