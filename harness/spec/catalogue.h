// The installed experiments.
#pragma once

#include "base/error.h"

// Their names, sorted and NULL-terminated.
char **catalogue_names(void);

// The file of one of them.
char *catalogue_path(const char *name);

// The file that a word stands for: itself, WORD.yaml, or an installed experiment.
char *catalogue_locate(const char *word, GError **error) MUST_CHECK;

// The file WORD or WORD.yaml in `dir`, as a tuning file's `confirm` names one; or NULL.
char *catalogue_beside(const char *word, const char *dir);
