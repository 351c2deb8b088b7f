// aba's method and its peers', each run on one replay.
#pragma once

#include "situation.h"

typedef struct {
    gboolean counts[COUNTS];
    guint64 trials;
} Showing;

// The product's own loop, policy and judge.
Showing method_aba(guint method, const Situation *situation, const GArray *noise, guint64 seed);

typedef enum {
    PEER_METHOD_2,     // aba's own earlier method
    PEER_WELCH,        // 100 trials of each arm in turn, and Welch's test: hyperfine's order
    PEER_MANN_WHITNEY, // the same trials, and the rank test of benchstat and Google Benchmark
    PEER_ROUND_ROBIN,  // tachometer: 50 rounds, then ten more at a time until significant
    PEERS,
} Peer;

// Each comparison is tested at 5%. The peers have no margin, so they never say `same`.
Showing method_peer(Peer peer, const Situation *situation, const GArray *noise, guint64 seed);
