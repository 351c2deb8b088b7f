// The memory that aba shares with aba-load, which gets it as its stdin. aba reads the counters
// itself, at the very ends of the window that it measures, and never has to wait for an answer.
#pragma once

#include <limits.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

// A step of work takes some tens of microseconds, which is the grain of the counters. A step of
// copying reads this many bytes, and writes as many.
enum { WORK_STEP_BYTES = 256 * 1024 };

// One thread's counters. Each gauge has its cache line to itself.
typedef struct {
    _Alignas(128) _Atomic uint32_t turn; // the last one in which it has finished some work
    _Atomic uint64_t bytes;              // read plus written
    _Atomic double cpu_s;
    _Atomic double seen_s;          // when it last finished some work, by now_s()
    _Atomic double longest_pause_s; // between two such times; aba resets it
    uint64_t opening_bytes;         // aba's own notes of the counters, from the start of its window
    double opening_cpu_s;
} Gauge;

typedef struct {
    _Atomic uint32_t turn; // a futex: the threads work while it is odd, and sleep while it is even
    bool memory;           // copy memory, rather than spin
    uint32_t thread_count; // they take the CPUs that the process may use, in turn
    uint64_t buffer_bytes; // per thread
    _Atomic double step_s; // the least time for a step of copying; aba sets it between turns
    Gauge gauges[];
} Panel;

static inline size_t panel_bytes(uint32_t thread_count)
{
    return sizeof(Panel) + thread_count * sizeof(Gauge);
}

static inline void panel_next_turn(Panel *panel)
{
    panel->turn++;
    syscall(SYS_futex, &panel->turn, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

static inline void panel_sleep_through(Panel *panel, uint32_t turn)
{
    syscall(SYS_futex, &panel->turn, FUTEX_WAIT, turn, NULL, NULL, 0);
}
