// A Google Benchmark program whose times are planted. MODE chooses its benchmarks, and COST the
// microseconds of the one that changes.
#include <benchmark/benchmark.h>

#include <cstdio>
#include <cstdlib>
#include <string>

static void take(benchmark::State &state, double us, bool logs)
{
    if (logs)
        puts("loading the table");
    for (auto _ : state)
        state.SetIterationTime(us * 1e-6);
}

static benchmark::internal::Benchmark *add(const std::string &name, double us, bool logs = false)
{
    return benchmark::RegisterBenchmark(name.c_str(), take, us, logs)->UseManualTime();
}

int main(int argc, char **argv)
{
    std::string mode = getenv("MODE");
    double cost = atof(getenv("COST"));
    srand(atoi(getenv("ABA_SEED")));
    if (mode == "chatty")
        add("quiet", 100), add("chatty", cost, true);
    if (mode == "display")
        add("shown", cost)->Repetitions(3)->DisplayAggregatesOnly();
    if (mode == "aggregates")
        add("shown", cost)->Repetitions(3)->ReportAggregatesOnly();
    for (int size = 64; mode == "hashes" && size <= 256; size *= 4)
        add("fnv", 4 * size)->Arg(size), add("djb", 3 * size)->Arg(size);
    for (int i = 0; mode == "many" && i < 1400; i++)
        add("BM_Lookup_in_a_flat_hash_map_of_strings/" + std::to_string(10000 + i), cost)
            ->Iterations(1);
    benchmark::Initialize(&argc, argv);
    benchmark::RunSpecifiedBenchmarks();
}
