// peer WORK A B: the same two amounts of work as benchmarks "a" and "b" of Google Benchmark.
#include <benchmark/benchmark.h>

#include "work.h"

int main(int argc, char **argv)
{
    benchmark::Initialize(&argc, argv);
    for (const Work *work = works; argc == 4 && work->name; work++)
        for (int arm = 0; arm < 2 && strcmp(work->name, argv[1]) == 0; arm++) {
            long amount = strtol(argv[2 + arm], nullptr, 10);
            benchmark::RegisterBenchmark(arm ? "b" : "a", [=](benchmark::State &state) {
                for (auto _ : state)
                    work->call(amount);
            });
        }
    return benchmark::RunSpecifiedBenchmarks() != 2;
}
