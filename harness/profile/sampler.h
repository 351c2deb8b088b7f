// The parts of aba-sampler. It is a program of its own, so that aba never loads its libraries.
#pragma once

#include <linux/perf_event.h>

#include "base/json.h"

// The registers that a sample holds, in the kernel's order, and their numbers in DWARF.
#if defined(__aarch64__)
enum { SAMPLED_FP, SAMPLED_LINK, SAMPLED_SP, SAMPLED_PC, SAMPLED_COUNT };
enum { DWARF_FP = 29, DWARF_RETURN = 30, DWARF_SP = 31 };
enum { CALL_BYTES = 0 }; // that a call puts on the stack
#define SAMPLED_MASK (0xFULL << 29)
#else
enum { SAMPLED_FP, SAMPLED_SP, SAMPLED_PC, SAMPLED_COUNT, SAMPLED_LINK = SAMPLED_PC };
enum { DWARF_FP = 6, DWARF_SP = 7, DWARF_RETURN = 16 };
enum { CALL_BYTES = 8 };
#define SAMPLED_MASK (7ULL << 6)
#endif

// object.c: a program or a library, or the code that a runtime compiled in one process.

// One function in a stack. Its texts are interned.
typedef struct {
    const char *name, *object;
    const char *kind; // "native", "library" (the kernel, libc and allocators) or "compiled"
    const char *host; // the symbol whose machine code holds it, or NULL
} Frame;

// What is known of one address.
typedef struct {
    GArray *frames; // Frame: the symbol, then the functions inlined into it, outermost first
    // The caller's stack pointer is `offset` above the frame pointer or the stack pointer. The
    // other two say where, from there, registers were saved; 0 for one that was not.
    gboolean from_fp, outermost;
    gint64 offset, return_at, fp_at;
} Place;

typedef struct Object Object;

// Both give a reference. A file is held open, so it may be deleted afterwards.
Object *object_open(const char *path);
Object *object_for_runtime(guint pid); // reads /tmp/perf-PID.map
void object_unref(void *object);

// Reads it, unless that has been done. From then on the file may be overwritten too.
void object_load(Object *object);
const char *object_name(const Object *object);

// `offset` is into the file; for a runtime's code it is the address.
const Place *object_place(Object *object, guint64 offset);

// Adds each symbol's digest to the guint64 that `sums` has for its interned name, if any. A file
// that both arms `shared` cannot differ, so each of its sampled symbols just adds 1.
void object_add_digests(Object *object, GHashTable *sums, gboolean shared);

// digest.c

typedef struct {
    guint machine; // EM_X86_64 or EM_AARCH64
    const guint8 *bytes;
    guint64 start, size;
    guint64 fixed_start, fixed_end; // the addresses of a program that is not relocatable
    const char *(*name_at)(Object *object, guint64 address); // "" where there is no symbol
    Object *object;
} MachineCode;

// Equal for functions that differ only in where they, their callees and their data lie.
guint64 machine_code_digest(const MachineCode *code);

// stacks.c: from the kernel's records to the stacks of each trial.

// Keeps a copy of the record.
void stacks_receive(const struct perf_event_header *record, guint cpu, guint64 period_ns);

// The samples of process `root` and its descendants in that time, as "STACK:SAMPLES ...", or NULL
// if some were lost. `side` is 0 for the baseline and 1 for the arm, and `folder` is where the
// trial ran.
char *stacks_take(guint root, guint side, guint64 from_ns, guint64 until_ns, const char *folder);

// Forgets the processes seen so far, whose numbers may be used again.
void stacks_forget(void);

// The `functions` and the `stacks` that those numbers stand for.
json_t *stacks_describe(void);
