/* What every part of aba-ork needs: errors, the machine's files and clock, and stopping safely. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

/* An error's code is the exit status. These set `error` and are false, so that a caller can return
 * the call. A refusal is for bad usage, or a request that is unsafe or would mislead. A failure is
 * for a runtime or a device that is missing, busy or broken. */
enum { EXIT_REFUSED = 2, EXIT_FAILED = 3 };
#define ORK_ERROR g_quark_from_static_string("aba-ork-error")
#define error_exit(error, status, ...) (g_set_error(error, ORK_ERROR, status, __VA_ARGS__), false)
#define error_refuse(error, ...) error_exit(error, EXIT_REFUSED, __VA_ARGS__)
#define error_fail(error, ...) error_exit(error, EXIT_FAILED, __VA_ARGS__)
#define MUST_CHECK G_GNUC_WARN_UNUSED_RESULT

void failure_warn(const char *format, ...) G_GNUC_PRINTF(1, 2);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

/* An absolute path in /dev, /sys or /tmp, moved under $ABA_ORK_ROOT if that is set. */
char *system_path(const char *path);

/* "rk3588", "rk3576" or "unknown", from the device tree. */
const char *system_soc(void);

/* Monotonic, to the nanosecond. */
double system_now_us(void);

/* A process that dies during a submit wedges the NPU. So SIGTERM, SIGINT and SIGHUP are blocked,
 * and acted on between calls. */

/* Blocks the signals. Call it before any thread starts, so that all inherit the mask. */
void stop_hold(void);

/* Fails if one of the signals is waiting. */
bool stop_check(GError **error) MUST_CHECK;

/* Dies of the waiting signal, if there is one. */
void stop_release(void);

/* Gives a child its signals back, before it starts its program. */
void stop_release_in_child(void *unused);

/* Returns the child's wait status. A terminal or aba will have signalled the child too, and a
 * second signal would interrupt its cleanup. So a signal is passed on only if the child still runs
 * 2 s later. */
int stop_wait_for(pid_t child);
