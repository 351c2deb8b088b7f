/* The NPU behind the driver's double. It fetches each program, works out the product that its
 * registers describe, and keeps its own account of the memory that it used, for tests to hold the
 * watcher against. Weights lie column by column, where the real one's are tiled.
 *
 * A program takes a fixed time and a time for each byte of weight and row of input, one program
 * after another, on whatever core and from whatever memory. So no setting is faster here. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "doubles.h"

enum { COMMANDS, WEIGHT, INPUT, OUTPUT, USES };
enum { IN_DRAM = 1, IN_SRAM = 2 };

static struct {
    int memories[USES];
    uint32_t cores, flags, depth, bits;
} seen;

__attribute__((destructor)) static void record_use(void)
{
    static const char *const names[] = {"none", "dram", "sram", "both"};
    if (seen.cores)
        double_record(
            "used commands=%s weight=%s input=%s output=%s cores=%d k=%u pingpong=%d bits=%u",
            names[seen.memories[COMMANDS]], names[seen.memories[WEIGHT]],
            names[seen.memories[INPUT]], names[seen.memories[OUTPUT]],
            __builtin_popcount(seen.cores), seen.depth, (seen.flags & 0x4) != 0, seen.bits);
}

static void *use(int purpose, uint32_t domain, uint64_t address, uint64_t size)
{
    uint64_t sram_size = 0;
    void *memory = double_translate(domain, address, size, &sram_size);
    seen.memories[purpose] |= (sram_size > 0 ? IN_SRAM : 0) | (sram_size < size ? IN_DRAM : 0);
    return memory;
}

static int32_t dot(const int8_t *a, const int8_t *b, size_t count)
{
    int32_t sum = 0;
    for (size_t index = 0; index < count; index++)
        sum += (int16_t)a[index] * (int16_t)b[index];
    return sum;
}

/* int4 is summed in an int16, which saturates. */
static int16_t dot_nibbles(const int8_t *a, const int8_t *b, size_t bytes)
{
    int32_t sum = 0;
    for (size_t index = 0; index < bytes; index++)
        sum += (a[index] >> 4) * (b[index] >> 4) +
               ((int8_t)((uint8_t)a[index] << 4) >> 4) * ((int8_t)((uint8_t)b[index] << 4) >> 4);
    return (int16_t)MAX(INT16_MIN, MIN(INT16_MAX, sum));
}

static float from_half(uint16_t half)
{
    int exponent = half >> 10 & 31, fraction = half & 1023;
    float size =
        exponent ? (float)(1024 + fraction) * (float)(1U << exponent) : 2.0F * (float)fraction;
    return (half >> 15 ? -size : size) / 0x1p25F;
}

static float dot_halves(const uint16_t *a, const uint16_t *b, size_t count)
{
    float sum = 0;
    for (size_t index = 0; index < count; index++)
        sum += from_half(a[index]) * from_half(b[index]);
    return sum;
}

#define REGISTER(number) registers[(number) / 4]

static double multiply(uint32_t domain, const uint32_t *registers)
{
    size_t m = REGISTER(0x1020) & 0x7ff, k = REGISTER(0x1024) & 0xffff;
    size_t n = REGISTER(0x1038) & 0x3fff;
    uint32_t precision = REGISTER(0x100c) >> 4 & 7;
    uint32_t bits = precision == INT4 ? 4 : precision == FLOAT16 ? 16 : 8;
    uint32_t result = precision == INT4 ? INT16 : precision == FLOAT16 ? FLOAT32 : INT32;
    size_t row_bytes = k * bits / 8;
    /* A batch of int4 declares four times its rows. They are read from every second row, and
     * written to every fourth (src/npu/i4/chain.c). */
    size_t spread = precision == INT4 && m > 1 ? 2 : 1;
    const int8_t *b = use(WEIGHT, domain, REGISTER(0x1110), row_bytes * n);
    const int8_t *a = use(INPUT, domain, REGISTER(0x1070), m / spread * row_bytes);
    void *c = use(OUTPUT, domain, REGISTER(0x4020), m * n * (result == INT16 ? 2 : 4));
    if (!a || !b || !c || REGISTER(0x0008) != 0xd || REGISTER(0x1030) != row_bytes * n ||
        REGISTER(0x4010) >> 29 != result)
        return -1;
    m /= spread * spread;
    /* A test that looks at no large product can save the time of working it out. */
    bool skips = (double)(m * k * n) > double_number(getenv("DOUBLE_MOST_STEPS"), 1e18);
    for (size_t row = 0; row < m && !skips; row++) {
        for (size_t column = 0; column < n; column++) {
            const void *left = a + spread * row * row_bytes, *right = b + column * row_bytes;
            if (precision == INT4)
                ((int16_t *)c)[4 * row * n + column] = dot_nibbles(left, right, row_bytes);
            else if (precision == FLOAT16)
                ((float *)c)[row * n + column] = dot_halves(left, right, k);
            else
                ((int32_t *)c)[row * n + column] = dot(left, right, k);
        }
    }
    seen.bits |= bits;
    seen.depth = MAX(seen.depth, k);
    double spent_us =
        double_number(getenv("DOUBLE_FIXED_US"), 5) + (double)(row_bytes * n * m) / 25600;
    /* A fault, for the tests of the gates that catch a gain which cannot be. */
    if ((seen.memories[COMMANDS] | seen.memories[WEIGHT]) & IN_SRAM)
        spent_us *= double_number(getenv("DOUBLE_SRAM_FACTOR"), 1);
    return spent_us;
}

double double_execute(uint32_t domain, int core, uint32_t flags, const void *task, uint32_t count)
{
    static uint32_t registers[0x10000 / 4];
    if (!seen.cores)
        double_record("submit");
    seen.cores |= 1U << core;
    seen.flags |= flags;
    uint64_t address = U64(task, 32), pairs = (U32(task, 24) + 5) / 2;
    double busy_us = 0;
    for (uint32_t index = 0; index < count; index++) {
        const uint64_t *commands = use(COMMANDS, domain, address, 16 * pairs);
        if (!commands)
            return -1;
        REGISTER(0x0010) = 0;
        REGISTER(0x0008) = 0;
        for (uint64_t next = 0; next < 2 * pairs && !REGISTER(0x0008); next++)
            REGISTER(commands[next] & 0xffff) = (uint32_t)(commands[next] >> 16);
        double spent_us = multiply(domain, registers);
        if (spent_us < 0)
            return -1;
        busy_us += spent_us;
        address = REGISTER(0x0010);
        pairs = REGISTER(0x0014) + 1;
    }
    return busy_us;
}
