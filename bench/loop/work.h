// The work that aba and its peers are given, so that all of them time the same code.
#pragma once

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Each step needs the one before, within a call and from one call to the next, so that one more
// byte in a hundred is one percent more time.
static __attribute__((noinline)) void hash(long bytes)
{
    static volatile unsigned char text[4096];
    static volatile uint64_t state;
    uint64_t sum = state;
    for (long i = 0; i < bytes; i++)
        sum = (sum ^ text[i]) * 1099511628211U;
    state = sum;
}

static int ascending(const void *one, const void *other)
{
    return *(const int *)one - *(const int *)other;
}

// Sorts the same 200 integers `percent` times in every hundred calls.
static void sort(long percent)
{
    static long owed;
    for (owed += percent; owed >= 100; owed -= 100) {
        int numbers[200];
        for (int i = 0; i < 200; i++)
            numbers[i] = i * i * 7919 % 1009;
        qsort(numbers, 200, sizeof *numbers, ascending);
    }
}

static void nap(long microseconds)
{
    usleep((useconds_t)microseconds);
}

// One call in `every` takes twenty times as long; with 0, none does.
static void rare(long every)
{
    static long calls;
    for (int i = every && ++calls % every == 0 ? 20 : 1; i > 0; i--)
        for (int j = 0; j < 10; j++)
            hash(4000);
}

typedef struct {
    const char *name;
    void (*call)(long amount);
} Work;

static const Work works[] = {
    {"hash", hash}, {"sort", sort}, {"sleep", nap}, {"rare", rare}, {0, 0}};
