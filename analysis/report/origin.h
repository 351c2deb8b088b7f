// Where a study's figures come from, as run.json tells it.
#pragma once

#include "model/study.h"
#include "report/format/page.h"

char *origin_machine(const Study *study); // "rock5b (rk3588)"
char *origin_date(const Study *study);    // "2026-03-14"; NULL when it is not known

// What the run is called: its --title, its question, or else words made from its commands. NULL
// when it has only its experiment's name.
char *origin_title(const Study *study);

enum { SHORT_COMMIT = 10 }; // the digits of a commit that are shown

// "HEAD~1 is commit 3f2a9c01de and HEAD is 77b0e4a2c9."; NULL when no arm was checked out.
char *origin_commits(const Study *study);

// Says whose measurements they are, unless they are aba's.
void origin_add_credit(Page *page, const Study *study);

// What a reader needs to repeat the run: its command, commits and experiment file. A terminal does
// not show this. Values that are named like passwords or tokens are hidden.
void origin_add_recipe(Page *page, const Study *study);

// A command as one line for a shell, with such values hidden too; null for NULL.
json_t *command_to_json(char **words);

// Machine, governors, backend, trials and date on one line.
char *origin_footer(const Study *study);
// The same for several runs, of which `study` is the first.
char *origin_footer_of_runs(const Study *study, guint trials);
guint origin_trials(const Study *study); // without its warm-ups
