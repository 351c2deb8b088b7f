// aba's method and its peers', each run on one replay.
#pragma once

#include "situation.h"

typedef struct {
    gboolean counts[COUNTS];
    double width; // of the interval, as a multiple of the paired t interval's
    guint64 trials;
} Showing;

// The series of a situation. The second is NULL unless it has `arm_noise`.
typedef struct {
    const GArray *common, *arms;
    double mean_change; // what the arms' own series does to the arithmetic mean
} Noise;

// The product's own loop, policy and judge.
Showing method_aba(guint method, const Situation *situation, const Noise *noise, guint64 seed);

typedef enum {
    PEER_ABA,
    PEER_METHOD_2,     // aba's own earlier method
    PEER_WELCH,        // 100 trials of each arm in turn, and Welch's test: hyperfine's order
    PEER_MANN_WHITNEY, // the same trials, and the rank test of benchstat and Google Benchmark
    PEER_ROUND_ROBIN,  // tachometer: 50 rounds, then ten more at a time until significant
    PEERS,
} Peer;

// For the other tools. Each comparison is tested at 5%. They have no margin, so they never say
// `same`.
Showing method_peer(Peer peer, const Situation *situation, const Noise *noise, guint64 seed);
