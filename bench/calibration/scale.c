// The CPU time of the policy and of judge_study, as rows, cases and arms grow tenfold.
#include <stdio.h>
#include <time.h>

#include "engine/loop.h"
#include "noise.h"
#include "schedule/aba_policy.h"
#include "situation.h"
#include "verdict/judge.h"

static double now_s(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

static void time_judge(const Study *study)
{
    double start_s = now_s();
    results_free(judge_study(study));
    printf("  judged as %s in %.3f s\n", layout_names[study->design->layout], now_s() - start_s);
}

static void measure(Situation situation, const GArray *noise)
{
    g_autoptr(Study) study = study_new(situation_design(&situation, METHOD_VERSION));
    study->design->margin = 0; // so that `same` never ends the run
    study->design->confidence = 1 - 1e-9;
    Policy *policy = aba_policy_new(1);
    Stage stage;
    stage_init(&stage, &situation, study->design, noise, 1);
    double start_s = now_s();
    if (!loop_run(&(Loop){.study = study, .policy = policy, .executor = &stage.replay.executor},
                  NULL))
        g_error("a replay failed");
    printf("%s: %u trials scheduled and replayed at %.2f us each, looks included\n",
           situation.title, study->trials->len, 1e6 * (now_s() - start_s) / study->trials->len);
    policy_free(policy);
    time_judge(study);
    study->design->layout = LAYOUT_UNPAIRED;
    time_judge(study);
}

int main(void)
{
    g_autoptr(GArray) noise = noise_new("Gaussian", NULL, 1, NULL);
    const Situation sizes[] = {
        {.title = "2 arms", .max_blocks = 25000},
        {.title = "2 arms", .max_blocks = 250000},
        {.title = "1,000 cases", .cases = 1000},
        {.title = "10,000 cases", .cases = 10000},
        {.title = "2 x 100 arms", .arms = 200, .factorial = TRUE},
        {.title = "2 x 1,000 arms", .arms = 2000, .factorial = TRUE},
    };
    for (guint i = 0; i < G_N_ELEMENTS(sizes); i++)
        measure(sizes[i], noise);
    return 0;
}
