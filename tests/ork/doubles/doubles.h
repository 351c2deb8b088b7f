/* What the doubles share. None includes a header from ork/:
 * they use the published offsets, so that a mistake there cannot agree with itself. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define U32(argument, offset) (*(uint32_t *)((char *)(argument) + (offset)))
#define U64(argument, offset) (*(uint64_t *)((char *)(argument) + (offset)))

/* Appends a line to $ABA_ORK_ROOT/journal. "WEDGE" starts one that would harm a real board. */
void double_record(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Whether $DOUBLE_FAULT names this fault. */
bool double_has_fault(const char *name);

/* From the first call on, the process's monotonic clock moves only by this and by being read, so
 * that timings are the same on a loaded machine. Processes share that clock from their start if
 * $DOUBLE_CLOCK names a file of 8 bytes. */
void double_spend(double microseconds);

/* The NPU will accept the next job and never start it. */
void double_lose_next_job(void);

/* As the NPU's registers number them. */
enum { INT8 = 0, INT16 = 1, FLOAT16 = 2, INT32 = 4, FLOAT32 = 5, INT4 = 6 };

/* A variable's value as a number. */
double double_number(const char *text, double otherwise);

/* The memory behind `size` bytes of the NPU's addresses, or NULL; and how much of it is SRAM. */
void *double_translate(uint32_t domain, uint64_t address, uint64_t size, uint64_t *sram_size);

/* Runs `count` linked programs on a core. Returns the microseconds spent, or -1 for a fault. */
double double_execute(uint32_t domain, int core, uint32_t flags, const void *task, uint32_t count);
