// What /proc shows of a server that aba did not start.
#pragma once

#include <glib.h>

typedef struct {
    char *program, *folder;
    GPtrArray *files; // char *: the real paths of the code that it has mapped, and of its arguments
} ServerOwner;

// `address` is as in Trace.server. All is NULL if no process that aba may look into listens there.
ServerOwner server_owner_find(const char *address);
void server_owner_clear(ServerOwner *owner);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ServerOwner, server_owner_clear)
