/* Chooses the backend and starts it. */
#pragma once

#include "runtime/runtime.h"
#include "worker/command.h"

typedef enum { BACKEND_AUTO, BACKEND_NPU, BACKEND_HOST } Backend;

typedef struct {
    int backend;
    const char *library_path;
    int trace;
} SessionRequest;

/* The rows of --backend and --lib. */
#define SESSION_BACKEND_OPTION(request)                                                            \
    {                                                                                              \
        "backend", "auto|npu|host", "What computes the product", "ABA_ORK_BACKEND",                \
            .choice = &(request).backend                                                           \
    }
#define SESSION_OPTIONS(request)                                                                   \
    SESSION_BACKEND_OPTION(request),                                                               \
    {                                                                                              \
        "lib", "PATH", "The runtime to load", "ABA_ORK_LIB", .text = &(request).library_path       \
    }

typedef struct {
    Library *library;
    OrkContext *context;
    Guard *guard; /* NULL on the host */
    Watch *watch; /* from just before the library is loaded */
} Session;

/* BACKEND_NPU never falls back. BACKEND_AUTO takes the host library when there is no runtime or
 * no NPU, and never because either failed. */
Session *session_open(const SessionRequest *request, GError **error);
void session_free(Session *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Session, session_free)

/* Prints backend, runtime, soc and, on the host, kernel. */
void session_print(const Session *session);
