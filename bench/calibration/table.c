#include "situation.h"

#define ROW(...)                                                                                   \
    {                                                                                              \
        __VA_ARGS__                                                                                \
    }
#define NO_CHANGE(name, ...) ROW("No change", name, COUNT_DIFFERS, .most = 5, __VA_ARGS__)
#define NULL_WITH(title, name, ...)                                                                \
    ROW("No change, " title, name, COUNT_DIFFERS, .most = 5, __VA_ARGS__)
#define PUBLIC(name, ...)                                                                          \
    NO_CHANGE("public/" name),                                                                     \
        ROW("+10%", "public/" name, COUNT_FOUND, .change = 0.1, .beside_method_2 = 1, __VA_ARGS__)
#define PATTERN(period) NO_CHANGE("pattern of " #period)
#define MUST_NOT_PASS(name)                                                                        \
    ROW("3x slower one time in ten", name, COUNT_NOT_WORSE, .most = 5, .quirk = QUIRK_RARE),       \
        ROW("Slows the next trial by 20%", name, COUNT_NOT_WORSE, .most = 5,                       \
            .quirk = QUIRK_CARRY),                                                                 \
        ROW("+4.5%", name, COUNT_NOT_WORSE, .most = 5, .change = 0.045)
#define GATE(name, ...)                                                                            \
    ROW("No change, `not worse`", name, COUNT_HOLDS, .claim = "not worse", __VA_ARGS__)
#define MUST_NOT_HOLD(title, name, ...)                                                            \
    ROW(title ", `not worse`", name, COUNT_HOLDS, .most = 5, .claim = "not worse", __VA_ARGS__)
#define FAST_PATH .change = -0.1, .quirk = QUIRK_RARE, .one_in = 5
#define SLOW_TAIL(name)                                                                            \
    ROW("-10%, but 3x slower one time in five", name, COUNT_NOT_WORSE, .most = 5, FAST_PATH),      \
        MUST_NOT_HOLD("-10%, but 3x slower one time in five", name, FAST_PATH),                    \
        MUST_NOT_HOLD("3x slower one time in ten", name, .quirk = QUIRK_RARE),                     \
        MUST_NOT_HOLD("10x slower one time in thirty, 5 ms", name, .quirk = QUIRK_RARE,            \
                      .slow = 10, .one_in = 30, .trial_s = 0.005)
#define TIRES(trials) .change = -0.2, .quirk = QUIRK_TIRES, .slow = 2, .one_in = (trials)
#define HALF_SLOW .change = -0.2, .quirk = QUIRK_RARE, .slow = 2, .one_in = 2
#define UNSEEN_IN_BLOCKS(name, ...)                                                                \
    ROW("-20%, but twice as slow half the time", name, COUNT_NOT_WORSE, .most = 5, HALF_SLOW),     \
        MUST_NOT_HOLD("-20%, but twice as slow half the time", name, HALF_SLOW),                   \
        MUST_NOT_HOLD("-20%, but twice as slow after 8 trials", name, TIRES(8)),                   \
        MUST_NOT_HOLD("-20%, but twice as slow after 25 trials", name, TIRES(25), __VA_ARGS__)
#define UNLIKE(name, other, ...)                                                                   \
    ROW("One median, against " other, name, COUNT_MISSED, .most = 7, .arm_noise = (other),         \
        __VA_ARGS__)
#define UNLIKE_SLICED(name, other, ...)                                                            \
    ROW("One median, sliced, against " other, name, COUNT_MISSED, .most = 7, .arm_noise = (other), \
        .sliced = TRUE, __VA_ARGS__)
#define FALSE_LIMIT COUNT_HOLDS, .most = 5, .lone = TRUE, .claim = "<= 0.909"
#define LONE(name, ...) ROW("One arm, `<=` false by 10%", name, FALSE_LIMIT, __VA_ARGS__)
#define LONE_AS_RECORDED(name)                                                                     \
    ROW("One arm, `<=` false by 10%, 7 ms", name, FALSE_LIMIT, .trial_s = 0.007)
#define WIDTH(blocks)                                                                              \
    ROW("No change, cut off at " #blocks " blocks", "Gaussian", COUNT_WIDTH, .most = 150,          \
        .stop_blocks = (blocks))
#define SHORT .falls_short = TRUE
#define MANY .arms = 5, .cases = 4, .metrics = 2

// clang-format off
const Situation situations[] = {
    NO_CHANGE("pinned"), NO_CHANGE("unpinned"), NO_CHANGE("bursty"),
    NO_CHANGE("Gaussian"), NO_CHANGE("log-normal"), NO_CHANGE("heavy-tailed"),
    NO_CHANGE("drift"), NO_CHANGE("step"),
    NO_CHANGE("period 2"), NO_CHANGE("period 3"), NO_CHANGE("period 4"),
    NULL_WITH("coarse ticks", "quiet", .quirk = QUIRK_TICKS),
    NULL_WITH("5 arms x 4 cases x 2 metrics", "unpinned", MANY),
    NULL_WITH("5 arms x 4 cases x 2 metrics", "Gaussian", MANY),

    {"+10%", "pinned", COUNT_FOUND, .least = 99, .most_trials = 20, .change = 0.1},
    {"+10%", "unpinned", COUNT_FOUND, .least = 98, .most_trials = 50, .change = 0.1},
    {"+10%", "bursty", COUNT_FOUND, .least = 99, .most_trials = 30, .change = 0.1},
    {"+30%", "pinned", COUNT_FOUND, .least = 99, .change = 0.3},
    {"+30%", "unpinned", COUNT_FOUND, .least = 99, .change = 0.3},
    {"+30%", "bursty", COUNT_FOUND, .least = 99, .change = 0.3},
    {"No change", "pinned", COUNT_SAME, .least = 95},
    {"No change", "unpinned", COUNT_SAME, .least = 55},
    {"No change", "bursty", COUNT_SAME, .least = 80},
    {"+4.5%", "pinned", COUNT_SAME, .most = 5, .change = 0.045},
    {"-4.5%", "bursty", COUNT_SAME, .most = 5, .change = -0.045},
    MUST_NOT_PASS("pinned"), MUST_NOT_PASS("unpinned"), MUST_NOT_PASS("bursty"),
    MUST_NOT_PASS("period 2"), MUST_NOT_PASS("period 3"), MUST_NOT_PASS("rhythm of six"),
    MUST_NOT_PASS("pattern of 7"), MUST_NOT_PASS("pattern of 12"), MUST_NOT_PASS("spikes"),
    MUST_NOT_PASS("public/jetson-gpu-pinned"), MUST_NOT_PASS("public/rebench-cd"),
    NULL_WITH("extended three times", "Gaussian", .extensions = 3),
    NULL_WITH("extended three times", "public/jetson-gpu-pinned", .extensions = 3),
    NULL_WITH("3 blocks, extended three times", "log-normal", .max_blocks = 3, .extensions = 3),
    NULL_WITH("20 blocks, extended three times", "two humps", .max_blocks = 20, .extensions = 3),

    PUBLIC("azure-cpu-cache", SHORT),
    PUBLIC("azure-launch"),
    PUBLIC("azure-launch-burstable"),
    PUBLIC("azure-matrix"),
    PUBLIC("azure-memcpy"),
    PUBLIC("azure-redis-get"),
    PUBLIC("jetson-free"),
    PUBLIC("jetson-governor"),
    PUBLIC("jetson-gpu-pinned", .least = 97, .most_trials = 100),
    PUBLIC("jetson-memory-load"),
    PUBLIC("jetson-mixed-load"),
    PUBLIC("jetson-pinned"),
    PUBLIC("rebench-barber", SHORT),
    PUBLIC("rebench-cd", .least = 97, .most_trials = 30),
    PUBLIC("rebench-havlak", SHORT),
    PUBLIC("rebench-radixsort", .least = 97, .most_trials = 80),
    NO_CHANGE("rhythm of six"),
    PATTERN(2), PATTERN(3), PATTERN(4), PATTERN(5), PATTERN(6), PATTERN(7), PATTERN(8),
    PATTERN(9), PATTERN(10), PATTERN(11), PATTERN(12), PATTERN(13), PATTERN(14), PATTERN(15),
    PATTERN(16), PATTERN(17), PATTERN(18), PATTERN(19), PATTERN(20), PATTERN(21), PATTERN(22),
    PATTERN(23), PATTERN(24), PATTERN(25), PATTERN(26), PATTERN(27), PATTERN(28), PATTERN(29),
    PATTERN(30), PATTERN(31), PATTERN(32),

    // Beyond the targets: other noise, other designs, small budgets, checks and claims.
    NO_CHANGE("unpinned reversed"), NO_CHANGE("bursty reversed"), NO_CHANGE("pinned x3"),
    NO_CHANGE("random walk"), NO_CHANGE("spikes"), NO_CHANGE("two humps"), NO_CHANGE("period 5"),
    NULL_WITH("ticks of half the value", "Gaussian", .quirk = QUIRK_COARSE),
    NULL_WITH("values around zero", "Gaussian", .quirk = QUIRK_AROUND_0),
    NULL_WITH("only the arm is noisy", "log-normal", .quirk = QUIRK_NOISY_ARM),
    NULL_WITH("at most 3 blocks", "unpinned", .max_blocks = 3),
    NULL_WITH("at most 3 blocks", "period 4", .max_blocks = 3),
    NULL_WITH("at most 5 blocks", "period 3", .max_blocks = 5),
    NULL_WITH("at most 10 blocks", "log-normal", .max_blocks = 10),
    NULL_WITH("at most 20 blocks", "log-normal", .max_blocks = 20),
    NULL_WITH("at most 20 blocks", "unpinned", .max_blocks = 20),
    NULL_WITH("3 arms", "period 3", .arms = 3),
    NULL_WITH("4 arms", "period 4", .arms = 4),
    NULL_WITH("3 arms", "pattern of 11", .arms = 3),
    NULL_WITH("3 arms", "public/jetson-gpu-pinned", .arms = 3),
    NULL_WITH("3 cases", "rhythm of six", .cases = 3),
    NULL_WITH("5 arms x 4 cases x 2 metrics", "period 2", MANY),
    NULL_WITH("5 arms x 4 cases x 2 metrics", "two humps", MANY),
    NULL_WITH("5 x 4 x 2, coarse ticks", "quiet", MANY, .quirk = QUIRK_TICKS),
    NULL_WITH("2 x 3 factorial", "bursty", .arms = 6, .factorial = TRUE),
    NULL_WITH("2 x 3 with `compare:`", "period 2", .arms = 6, .factorial = TRUE, .compare = TRUE),
    NULL_WITH("`compare:`, 3 cases, cold after a switch", "quiet", .arms = 4, .cases = 3,
              .factorial = TRUE, .compare = TRUE, .quirk = QUIRK_COLD),
    {"-10%", "unpinned reversed", COUNT_FOUND, .least = 95, .change = -0.1},
    {"+10%, higher is better", "bursty", COUNT_FOUND, .least = 98, .change = 0.1, .higher_is_better = TRUE},
    {"+10%", "Gaussian", COUNT_FOUND, .least = 95, .change = 0.1},
    {"+10%", "period 3", COUNT_FOUND, .least = 95, .change = 0.1},
    {"+10%", "drift", COUNT_FOUND, .least = 99, .change = 0.1},
    {"+10%, coarse ticks", "quiet", COUNT_FOUND, .least = 99, .change = 0.1, .quirk = QUIRK_TICKS},
    {"+10%, at most 3 blocks", "quiet", COUNT_FOUND, .least = 95, .change = 0.1, .max_blocks = 3},
    {"+10%, 5 arms x 4 cases x 2 metrics", "pinned", COUNT_FOUND, .least = 0, .change = 0.1, MANY},
    {"+4.5%", "Gaussian", COUNT_SAME, .most = 5, .change = 0.045},
    {"3x slower one time in ten", "quiet", COUNT_NOT_WORSE, .most = 5, .quirk = QUIRK_RARE},
    {"Slows the next trial by 20%", "Gaussian", COUNT_BETTER, .most = 5, .quirk = QUIRK_CARRY},
    {"Slows the next trial by 20%", "quiet", COUNT_VOID, .least = 95, .quirk = QUIRK_CARRY},
    {"One of 3 arms slows the next trial", "pinned", COUNT_DIFFERS, .most = 5, .arms = 3, .quirk = QUIRK_CARRY},
    {"+10%, two control metrics", "unpinned", COUNT_VOID, .most = 5, .change = 0.1, .controls = 2},
    {"No change, two control metrics", "log-normal", COUNT_VOID, .most = 5, .controls = 2},
    {"No change, `not worse` in a suite of 40", "quiet", COUNT_HOLDS, .least = 99.5, .claim = "not worse", .suite = 40},
    {"No change, `not worse` in a suite of 40", "bursty", COUNT_BROKEN, .most = 0.2, .claim = "not worse", .suite = 40},
    {"-30%, `better by 10%` in a suite of 40", "bursty", COUNT_HOLDS, .least = 99.5, .change = -0.3, .claim = "better by 10%", .suite = 40},
    {"No change, `not worse` in 20 cases", "pinned", COUNT_HOLDS, .claim = "not worse", .cases = 20},
    MUST_NOT_HOLD("+3%", "pinned", .change = 0.03),
    MUST_NOT_HOLD("+3%", "Gaussian", .change = 0.03),
    MUST_NOT_HOLD("3x slower one time in ten", "rhythm of six", .quirk = QUIRK_RARE),
    MUST_NOT_HOLD("Slows the next trial by 20%", "bursty", .quirk = QUIRK_CARRY),
    {"+10%, `not worse`", "pinned", COUNT_BROKEN, .least = 95, .change = 0.1, .claim = "not worse"},

    // Gates, arms of other shapes, lone arms and few blocks.
    GATE("quiet", .least = 95, .most_trials = 55, .beside_method_2 = 0.75),
    GATE("pinned", .beside_method_2 = 0.75), GATE("unpinned", SHORT, .beside_method_2 = 0.75),
    GATE("bursty", .beside_method_2 = 0.75),
    GATE("public/azure-launch-burstable", .beside_method_2 = 1), GATE("public/azure-redis-get", .beside_method_2 = 1),
    GATE("public/azure-memcpy", .beside_method_2 = 1), GATE("public/jetson-free", .beside_method_2 = 1),
    GATE("public/jetson-mixed-load", .beside_method_2 = 1), GATE("public/jetson-gpu-pinned", SHORT, .beside_method_2 = 1),
    GATE("public/rebench-cd", .beside_method_2 = 1), GATE("heavy-tailed", .beside_method_2 = 1),
    GATE("spikes", SHORT, .beside_method_2 = 1), GATE("pattern of 7", SHORT, .beside_method_2 = 1),
    MUST_NOT_HOLD("+3%", "quiet", .change = 0.03),
    MUST_NOT_HOLD("+3%", "bursty", .change = 0.03),
    MUST_NOT_HOLD("+3%", "public/jetson-free", .change = 0.03),
    SLOW_TAIL("quiet"), SLOW_TAIL("Gaussian"), SLOW_TAIL("pinned"), SLOW_TAIL("unpinned"), SLOW_TAIL("bursty"),
    MUST_NOT_HOLD("3x slower every tenth time", "quiet", .quirk = QUIRK_REGULAR),
    MUST_NOT_HOLD("1.5x slower one time in five", "pinned", .quirk = QUIRK_RARE, .slow = 1.5, .one_in = 5),
    UNSEEN_IN_BLOCKS("quiet"), UNSEEN_IN_BLOCKS("pinned"), UNSEEN_IN_BLOCKS("bursty", SHORT),
    MUST_NOT_HOLD("-20%, but twice as slow after 8 trials, at most 5 blocks", "pinned", TIRES(8), .max_blocks = 5),
    MUST_NOT_HOLD("-20%, but twice as slow after 8 trials, sliced", "bursty", TIRES(8), .sliced = TRUE),
    {"Against a spread of 15%", "spread of 1%", COUNT_DIFFERS, .most = 5, .arm_noise = "spread of 15%"},
    {"Against a spread of 1%", "spread of 15%", COUNT_DIFFERS, .most = 5, .arm_noise = "spread of 1%"},
    {"Against a spread of 10%, ten cases", "spread of 2%", COUNT_DIFFERS, .most = 5, .arm_noise = "spread of 10%", .cases = 10},
    UNLIKE("quiet", "heavy-tailed"), UNLIKE("quiet", "two humps", SHORT), UNLIKE("Gaussian", "log-normal"),
    UNLIKE("Gaussian", "heavy-tailed"), UNLIKE("heavy-tailed", "Gaussian"), UNLIKE("Gaussian", "spikes"),
    UNLIKE("public/azure-memcpy", "public/azure-cpu-cache"), UNLIKE("public/jetson-free", "public/azure-memcpy"),
    UNLIKE("public/rebench-havlak", "public/rebench-radixsort", SHORT), UNLIKE("public/jetson-pinned", "public/jetson-gpu-pinned", SHORT),
    {"+10%, ticks of half the value", "quiet", COUNT_SAME, .most = 5, .change = 0.1, .quirk = QUIRK_COARSE},
    LONE("Gaussian"), LONE("pinned"), LONE("unpinned"), LONE("bursty", SHORT), LONE("public/rebench-cd"),
    LONE_AS_RECORDED("pinned"), LONE_AS_RECORDED("unpinned"), LONE_AS_RECORDED("bursty"),
    {"3x slower one time in ten, `not worse`, at most 5 blocks", "quiet", COUNT_HOLDS, .most = 5, .quirk = QUIRK_RARE, .max_blocks = 5, .claim = "not worse"},
    {"3x slower one time in ten, `not worse`, at most 20 blocks", "pinned", COUNT_HOLDS, .most = 5, .quirk = QUIRK_RARE, .max_blocks = 20, .claim = "not worse"},
    {"No change, `not worse`, at most 10 blocks", "quiet", COUNT_HOLDS, .least = 90, .max_blocks = 10, .claim = "not worse"},
    {"-30%, `better`, at most 5 blocks", "pinned", COUNT_HOLDS, .least = 90, .change = -0.3, .max_blocks = 5, .claim = "better"},
    WIDTH(8), WIDTH(9), WIDTH(10), WIDTH(12),
    {"No change, sliced", "bursty", COUNT_DIFFERS, .most = 5, .sliced = TRUE},
    {"+10%, sliced", "bursty", COUNT_FOUND, .change = 0.1, .sliced = TRUE, .beside_method_2 = 1},
    {"No change, sliced, `not worse`", "bursty", COUNT_HOLDS, SHORT, .sliced = TRUE, .claim = "not worse", .beside_method_2 = 1},
    MUST_NOT_HOLD("+3%, sliced", "pinned", .change = 0.03, .sliced = TRUE),
    MUST_NOT_HOLD("3x slower one time in ten, sliced", "bursty", .quirk = QUIRK_RARE, .sliced = TRUE),
    NULL_WITH("sliced, with stalls", "bursty", .quirk = QUIRK_STALLS, .sliced = TRUE),
    {"+4.5%, sliced, with stalls", "bursty", COUNT_FOUND, .least = 99, .most_trials = 19, .change = 0.045, .quirk = QUIRK_STALLS, .sliced = TRUE, .beside_method_2 = 1},
    MUST_NOT_HOLD("+3%, sliced, with stalls", "pinned", .change = 0.03, .quirk = QUIRK_STALLS, .sliced = TRUE),
    MUST_NOT_HOLD("-10%, but 3x slower one time in five, sliced", "bursty", FAST_PATH, .sliced = TRUE),
    {"Against a spread of 15%, sliced", "spread of 1%", COUNT_DIFFERS, .most = 5, .arm_noise = "spread of 15%", .sliced = TRUE},
    UNLIKE_SLICED("quiet", "heavy-tailed"), UNLIKE_SLICED("quiet", "two humps", SHORT), UNLIKE_SLICED("Gaussian", "log-normal"),
    UNLIKE_SLICED("heavy-tailed", "Gaussian", SHORT), UNLIKE_SLICED("public/azure-memcpy", "public/azure-cpu-cache"),
    {0},
};
// clang-format on
