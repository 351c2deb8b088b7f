// A program whose parts grow with the macros that it is built with.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#ifdef LOOP
#include <aba.h>
#endif

#if __has_attribute(noclone)
#define NOT_INLINED __attribute__((noinline, noclone))
#else
#define NOT_INLINED __attribute__((noinline))
#endif
#ifndef PARSE
#define PARSE 1
#endif
#ifndef HELPER
#define HELPER NOT_INLINED
#endif
#ifdef PAD
__asm__(".text\n.skip 1232\n.data\n.skip 5000\n.section .rodata\n.skip 3000\n.text");
#endif

enum { STEPS = 2000000 };
static volatile unsigned long seed = 3;

#define CHAIN(steps)                                                                               \
    for (unsigned long i = 0, x = seed; i < (steps); i++) {                                        \
        x = x * x + 1;                                                                             \
        __asm__ volatile("" : "+r"(x));                                                            \
    }

NOT_INLINED static void *steady(void *scale)
{
    CHAIN(STEPS * (size_t)scale);
    return getenv("A name in the read-only data");
}

NOT_INLINED static void parse(void)
{
    CHAIN((unsigned long)(STEPS * PARSE));
}

HELPER static void helper(void)
{
    CHAIN(STEPS + 1);
}

#ifdef ALLOCATE
NOT_INLINED static void *checked_malloc(size_t size)
{
    return malloc(size) ?: (abort(), NULL);
}

NOT_INLINED static void copy_names(void)
{
    for (int i = 0; i < 400000; i++) {
        void *volatile name = checked_malloc(2000);
        free(name);
    }
}
#endif

int main(int argc, char **argv)
{
    void *scale = (void *)(argc > 1 ? strtoul(argv[1], NULL, 10) : 1);
#ifdef THREAD
    pthread_t thread;
    pthread_create(&thread, NULL, steady, scale);
    pthread_join(thread, NULL);
#endif
    steady(scale);
#ifdef LOOP
    while (aba_loop())
#endif
        parse();
    helper();
#ifdef ALLOCATE
    copy_names();
#endif
#ifdef SLEEP
    usleep(SLEEP);
#endif
    return 0;
}
