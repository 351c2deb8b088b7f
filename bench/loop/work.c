// work hash BYTES | sort PERCENT | sleep MICROSECONDS | rare EVERY: the pairs that `run` compares.
// With TIME_ITSELF set, it loops for 20 ms and prints ns= instead, as programs do without --loop.
#include "work.h"
#include "aba.h"

static inline void repeat(void (*work)(long), long amount)
{
    if (!getenv("TIME_ITSELF")) {
        while (aba_loop())
            work(amount);
        return;
    }
    long long began_ns = aba_clock_ns(CLOCK_MONOTONIC), spent_ns = 0, calls = 0;
    for (; spent_ns < 20000000; spent_ns = aba_clock_ns(CLOCK_MONOTONIC) - began_ns)
        for (int i = 0; i < 100; i++, calls++)
            work(amount);
    printf("ns=%.3f\n", (double)spent_ns / (double)calls);
}

int main(int argc, char **argv)
{
    if (argc == 3 && strcmp(argv[1], "nothing") == 0)
        while (aba_loop())
            aba_keep(argc);
    for (const Work *work = works; argc == 3 && work->name; work++)
        if (strcmp(work->name, argv[1]) == 0) {
            repeat(work->call, strtol(argv[2], NULL, 10));
        }
    return argc != 3;
}
