// Checksums of the programs that a recipe runs, by which a rebuild is noticed.
#pragma once

#include "spec/spec.h"

typedef GHashTable Fingerprints; // remembers each file's checksum

Fingerprints *fingerprints_new(void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Fingerprints, g_hash_table_unref)

// Borrowed; NULL when it is not a file that can be read.
const char *fingerprints_of_file(Fingerprints *known, const char *path);

// Adds the command's program to `checksums`, by name; null for one that is not there. For an
// interpreter that includes its script, and for a shell's command line it is the first program.
void fingerprints_add_command(Fingerprints *known, char **command, char **envp, json_t *checksums);
