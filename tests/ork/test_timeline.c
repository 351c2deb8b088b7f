/* The watcher's sums over jobs that overlap, which the doubles never make. */
#include <glib.h>

#include "watch/parts.h"

static JobTimeline timeline;

static void add(int start_ms, int end_ms, uint8_t core_mask, JobEnd end)
{
    timeline.jobs[timeline.count++] = (TimedJob){timeline.start_ns + start_ms * 1000000LL,
                                                 timeline.start_ns + end_ms * 1000000LL,
                                                 {1, 32, 32, 1, 0, true},
                                                 end,
                                                 core_mask,
                                                 false,
                                                 false};
}

/* The program began 10,000 s ago, so the time that this test takes does not show. */
static void begin(void)
{
    timeline_start(&timeline);
    timeline.start_ns -= 10000 * 1000000000LL;
    timeline.kernel_lost = timeline.kernel_busy_ns = -1;
    timeline.count = 0;
}

static double printed(const char *token)
{
    g_autofree char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    timeline_print(&timeline, 3, out);
    fclose(out);
    g_assert_nonnull(strstr(text, token));
    return g_ascii_strtod(strstr(text, token) + strlen(token), NULL);
}

static void test_cores_that_work_together_count_once(void)
{
    begin();
    add(0, 1000000, 1, JOB_END_TIMED);
    add(500000, 1500000, 2, JOB_END_TIMED);
    add(600000, 900000, 4, JOB_END_TIMED);
    add(5000000, 6000000, 1, JOB_END_TIMED);
    g_assert_cmpfloat_with_epsilon(printed("npu_busy_share="), 0.25, 0.002);
    add(7000000, 0, 1, JOB_END_UNSEEN);
    add(7500000, 8000000, 1, JOB_END_BOUNDED);
    g_assert_cmpfloat_with_epsilon(printed("npu_busy_share_low="), 0.25, 0.002);
    g_assert_cmpfloat_with_epsilon(printed("npu_busy_share_high="), 0.35, 0.002);
}

static void test_only_jobs_far_over_their_like_are_stalls(void)
{
    begin();
    for (int job = 0; job < 9; job++)
        add(1000 * job, 1000 * job + 5, 1, JOB_END_TIMED);
    add(10000, 10045, 1, JOB_END_TIMED);
    add(11000, 11300, 1, JOB_END_TIMED);
    timeline.jobs[timeline.count - 1].cold = true;
    add(12000, 12300, 1, JOB_END_TIMED);
    timeline.jobs[timeline.count - 1].shape.m = 256;
    g_assert_cmpfloat(printed("stalls="), ==, 0);
    add(13000, 13300, 1, JOB_END_TIMED);
    add(13001, 13300, 2, JOB_END_BOUNDED);
    add(14000, 14060, 1, JOB_END_TIMED);
    g_assert_cmpfloat(printed("stalls="), ==, 2);
}

int main(int count, char **arguments)
{
    g_test_init(&count, &arguments, NULL);
    g_test_add_func("/timeline/overlap", test_cores_that_work_together_count_once);
    g_test_add_func("/timeline/stalls", test_only_jobs_far_over_their_like_are_stalls);
    return g_test_run();
}
